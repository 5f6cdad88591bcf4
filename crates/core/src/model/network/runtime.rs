//! Any ONNX graph, run by ONNX Runtime. Its library is loaded when first needed.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::{Tensor, TensorElementType};

use super::batch_dimension;
use crate::error::{Error, Result};
use crate::limits;

const BATCH_ROWS: usize = 4096;

static ENVIRONMENT: LazyLock<Result<Environment>> = LazyLock::new(|| {
    let library = std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty());
    let library: PathBuf =
        library.unwrap_or_else(|| format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}").into()).into();
    let missing = |cause: &dyn Display| {
        Error::new(format!("ONNX Runtime cannot be loaded: {cause}")).in_file(&library).fix(
            "run `pip install onnxruntime` and set ORT_DYLIB_PATH to the library in the \
             package's `capi` folder, or use `backend = \"native\"`",
        )
    };
    let builder = ort::init_from(&library).map_err(|error| missing(&error))?;
    let environment = builder.with_telemetry(false).build().map_err(|error| missing(&error))?;
    environment.set_log_level(LogLevel::Fatal);
    Ok(environment)
});

/// A graph with one input tensor, and outputs of floats that have a row for each row of that.
pub struct RuntimeGraph {
    model: Vec<u8>,
    /// A session runs one batch at a time, so each thread takes its own.
    idle: Mutex<Vec<Session>>,
    /// The input's shape for one row.
    shape: Vec<i64>,
    double: bool,
    batch_rows: usize,
    /// Whether it takes `batch_rows` rows and no fewer.
    is_fixed: bool,
    inputs: usize,
    outputs: usize,
}

impl RuntimeGraph {
    /// Loads a graph, which must have the numbers of inputs and outputs that are `wanted`.
    pub fn new(model: Vec<u8>, wanted: Option<[usize; 2]>) -> Result<Self> {
        let session = open(&model)?;
        let unfit = || {
            let count = wanted.map_or(String::new(), |[inputs, _]| format!("{inputs} "));
            Error::new(format!("the graph does not take one tensor of {count}floats"))
                .fix("export a graph with one such input")
        };
        let [input] = session.inputs() else { return Err(unfit()) };
        let shape = input.dtype().tensor_shape().ok_or_else(unfit)?;
        let mut shape: Vec<i64> = shape.iter().map(|&length| length.max(1)).collect();
        let row = shape.iter().skip(usize::from(shape.len() > 1));
        let width = row.fold(1_usize, |size, &length| size.saturating_mul(length as usize));
        let [inputs, outputs] = wanted.unwrap_or([width, 0]);
        limits::INPUTS.check(inputs)?;
        let fits = |shape: &[i64]| {
            shape.iter().try_fold(1_i64, |size, &n| size.checked_mul(n)) == Some(inputs as i64)
        };
        let is_fixed = shape.len() > 1 && (2..=1 << 20).contains(&shape[0]) && fits(&shape[1..]);
        let fixed_rows = if is_fixed { std::mem::replace(&mut shape[0], 1) as usize } else { 1 };
        if shape.is_empty() || !fits(&shape) {
            return Err(unfit());
        }
        let double = input.dtype().tensor_type() == Some(TensorElementType::Float64);
        let freed =
            batch_dimension::free(&model, input.name()).filter(|_| shape[0] == 1 && !is_fixed);
        let with = |model, idle, batch_rows, outputs| Self {
            model,
            idle: Mutex::new(idle),
            shape: shape.clone(),
            double,
            batch_rows,
            is_fixed,
            inputs,
            outputs,
        };
        let mut by_row = with(model, vec![session], fixed_rows, outputs);
        if wanted.is_none() {
            by_row.outputs = by_row.count_outputs()?;
        }
        // A graph may rely on having one row, so batches are used only if they give the same.
        let probe: Vec<f64> = (0..3 * inputs).map(|i| (i * 7 % 11) as f64 / 22.0 - 0.25).collect();
        let expected = by_row.run(&probe)?;
        let close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-5 * b.abs().max(1.0);
        let agrees = |graph: &Self| {
            graph.run(&probe).is_ok_and(|found| found.iter().zip(&expected).all(close))
        };
        let batched = freed.map(|model| with(model, Vec::new(), BATCH_ROWS, by_row.outputs));
        Ok(batched.filter(agrees).unwrap_or(by_row))
    }

    /// How many inputs and outputs a row has.
    pub fn shape(&self) -> [usize; 2] {
        [self.inputs, self.outputs]
    }

    /// How many rows it takes in one call of ONNX Runtime.
    pub fn batch_rows(&self) -> usize {
        self.batch_rows
    }

    fn count_outputs(&self) -> Result<usize> {
        let session = &mut self.idle.lock().unwrap_or_else(PoisonError::into_inner)[0];
        let tensors = self.tensors(session, &vec![0.0; self.batch_rows * self.inputs]);
        let count = tensors.map_err(refused)?.iter().map(Vec::len).sum::<usize>() / self.batch_rows;
        limits::OUTPUTS.check(count)?;
        match count {
            0 => Err(Error::new("the graph gives no tensor of floats")
                .fix("export it with its scores as an output")),
            _ => Ok(count),
        }
    }

    /// The outputs for `rows`, row after row.
    pub fn run(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = idle().pop();
        let mut session = waiting.map_or_else(|| open(&self.model), Ok)?;
        let mut outputs = Vec::with_capacity(rows.len() / self.inputs * self.outputs);
        for batch in rows.chunks(self.batch_rows * self.inputs) {
            let mut padded = batch.to_vec();
            if self.is_fixed {
                padded.resize(self.batch_rows * self.inputs, 0.0);
            }
            let tensors = self.tensors(&mut session, &padded).map_err(refused)?;
            let found = self.joined(tensors, padded.len() / self.inputs).ok_or_else(|| {
                Error::new(format!("what the graph gives is not {} numbers", self.outputs)).fix(
                    "export a graph with an output for each advisory, or with --raw for each Y",
                )
            })?;
            outputs.extend(&found[..batch.len() / self.inputs * self.outputs]);
        }
        idle().push(session);
        Ok(outputs)
    }

    /// Each row of all the `tensors`, one after another. If that is too many values, the first
    /// tensor that has enough: a classifier may give its scores and also their softmax.
    fn joined(&self, tensors: Vec<Vec<f64>>, rows: usize) -> Option<Vec<f64>> {
        let are_rows = tensors.iter().all(|tensor| tensor.len().is_multiple_of(rows));
        let size: usize = tensors.iter().map(Vec::len).sum();
        if tensors.len() == 1 || !are_rows || size != rows * self.outputs {
            return tensors.into_iter().find(|tensor| tensor.len() == rows * self.outputs);
        }
        let parts = (0..rows).flat_map(|row| {
            tensors.iter().map(move |all| &all[row * (all.len() / rows)..][..all.len() / rows])
        });
        Some(parts.flatten().copied().collect())
    }

    /// The outputs that are floats, in the graph's order. A classifier's labels are not.
    fn tensors(&self, session: &mut Session, batch: &[f64]) -> ort::Result<Vec<Vec<f64>>> {
        let mut shape = self.shape.clone();
        shape[0] *= (batch.len() / self.inputs) as i64;
        let input = if self.double {
            Tensor::from_array((shape, batch.to_vec()))?.into_dyn()
        } else {
            Tensor::from_array((shape, Vec::from_iter(batch.iter().map(|&x| x as f32))))?.into_dyn()
        };
        let outputs = session.run(ort::inputs![input])?;
        let floats =
            outputs.values().filter_map(|output| match output.try_extract_tensor::<f32>() {
                Ok((_, values)) => Some(values.iter().copied().map(f64::from).collect()),
                Err(_) => Some(output.try_extract_tensor::<f64>().ok()?.1.to_vec()),
            });
        Ok(floats.collect())
    }
}

fn open(model: &[u8]) -> Result<Session> {
    let builder = Session::builder(ENVIRONMENT.as_ref().map_err(Error::clone)?).map_err(refused)?;
    let mut builder = builder.with_intra_threads(1).map_err(refused)?;
    builder.commit_from_memory(model).map_err(refused)
}

fn refused(error: impl Display) -> Error {
    Error::new(format!("ONNX Runtime cannot run it: {error}"))
        .fix("check that it is a whole ONNX file with its weights inside")
}
