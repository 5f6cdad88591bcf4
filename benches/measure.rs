//! Times one piece of work and prints JSON, for comparison with other tools.
//!
//! ```text
//! measure oracle NETWORK --rows 2000000
//! measure samples NETWORK --train train.npy --test test.npy
//! measure train NETWORK --set trees=100 --set sample.near_boundaries=500000
//! measure predict MODEL NETWORK --rows 1000000
//! ```

use std::path::PathBuf;
use std::process::ExitCode;

use acasxu::{
    Dataset, Error, Evaluation, ImportOptions, Input, Predictor, Region, Result, Specification,
};
use acasxu_domain::Feature;
use acasxu_domain::acas::oracle;
use acasxu_domain::acas::oracle::Backend;
use acasxu_domain::acas::sampler::{Sampler, Samples};
use acasxu_domain::acas::training::{self, ExtraSamples};
use acasxu_domain::train::{Boosted, FitContext, ModelLearner, Network};
use acasxu_formats::data::samples::SampleFormat;
use clap::{Args, Parser, Subcommand};
use serde_json::{Value, json};

const ORACLE_BATCH_ROWS: usize = 4096;

#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    work: Work,
    /// How many threads may work
    #[arg(long, global = true, default_value_t = 1)]
    threads: usize,
}

#[derive(Subcommand)]
enum Work {
    /// Evaluate a network in batches of 4096, on one thread
    Oracle(Source),
    /// Write the rows that `train` uses: five inputs, five costs and the advisory
    Samples {
        #[command(flatten)]
        source: Source,
        /// The .npy file for the training rows
        #[arg(long)]
        train: PathBuf,
        /// The .npy file for the test rows
        #[arg(long)]
        test: PathBuf,
    },
    /// Train a boosted model or a network, then evaluate it on as many other rows
    Train {
        #[command(flatten)]
        source: Source,
        /// A key of a [model.NAME] table, such as depth=8 or sample.uniform=1000
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
    },
    /// Predict the test rows with a model in any format, on one thread
    Predict {
        model: PathBuf,
        #[command(flatten)]
        source: Source,
    },
}

/// The samples of one region.
#[derive(Args)]
struct Source {
    /// The region's network, in ONNX or .nnet
    network: PathBuf,
    #[arg(long, default_value = "1_1")]
    region: Region,
    /// How many rows to work on. As many again are drawn for testing
    #[arg(long, default_value_t = 1_000_000)]
    rows: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Evaluate the network with ONNX Runtime
    #[arg(long)]
    ort: bool,
}

impl Source {
    fn oracle(&self) -> Result<acasxu::Model> {
        oracle::load(&self.network, if self.ort { Backend::Ort } else { Backend::Native })
    }

    fn with_samples(
        &self,
        work: impl FnOnce(&Sampler<'_>, Samples, f64) -> Result<Value>,
    ) -> Result<Value> {
        let oracle = self.oracle()?;
        let applicable =
            Specification::built_in().into_iter().filter(|s| s.applies_to(self.region));
        let properties: Vec<_> = applicable.map(|specification| specification.property).collect();
        let sampler = Sampler::new(&oracle, self.region, self.seed)
            .rejecting(&properties)
            .watching(&properties);
        let (samples, seconds) = timed(|| sampler.draw(self.rows.saturating_mul(2), 0.5))?;
        work(&sampler, samples, seconds)
    }
}

fn main() -> ExitCode {
    let Options { work, threads } = Options::parse();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::new);
    match pool.and_then(|pool| pool.install(|| measure(work))) {
        Ok(figures) => {
            println!("{figures}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn measure(work: Work) -> Result<Value> {
    match work {
        Work::Oracle(source) => source.with_samples(|_, samples, _| {
            prediction(&source.oracle()?, &samples.test, ORACLE_BATCH_ROWS)
        }),
        Work::Predict { model, source } => {
            let loaded = acasxu::load_model(&model, &ImportOptions::default())?;
            source
                .with_samples(|_, samples, _| prediction(&loaded.model, &samples.test, source.rows))
        }
        Work::Samples { source, train, test } => source.with_samples(|_, samples, seconds| {
            SampleFormat::Npy.write(train, &samples.train)?;
            SampleFormat::Npy.write(test, &samples.test)?;
            Ok(json!({ "cpu_seconds": seconds, "report": samples.report }))
        }),
        Work::Train { source, set } => {
            let (learner, extra) = settings(&set)?;
            source.with_samples(|sampler, samples, sample_seconds| {
                let start = std::time::Instant::now();
                let fit = |data: &Dataset, context: &FitContext| learner.fit_model(data, context);
                let (rows, inputs) = (&samples.train, &Feature::USUAL);
                let (trained, seconds) = timed(|| {
                    training::train_by(&fit, inputs, rows, sampler, &extra, None, &|_| ())
                })?;
                let wall_seconds = start.elapsed().as_secs_f64();
                let model = &trained.model;
                let (evaluation, evaluate_seconds) =
                    timed(|| Evaluation::measure(model, model.kind(), &samples.test))?;
                Ok(json!({
                    "cpu_seconds": seconds,
                    "wall_seconds": wall_seconds,
                    "accuracy": evaluation.accuracy,
                    "sample_cpu_seconds": sample_seconds,
                    "evaluate_cpu_seconds": evaluate_seconds,
                    "evaluation": evaluation,
                    "extra_samples": trained.report,
                }))
            })
        }
    }
}

fn settings(assignments: &[String]) -> Result<(Box<dyn ModelLearner>, ExtraSamples)> {
    let mut table: toml::Table = assignments.join("\n").parse().map_err(Error::new)?;
    let extra =
        table.remove("sample").map(toml::Value::try_into).transpose().map_err(Error::new)?;
    let learner: Box<dyn ModelLearner> = match table.remove("learner") {
        Some(name) if name.as_str() == Some("network") => {
            Box::new(table.try_into::<Network>().map_err(Error::new)?)
        }
        Some(name) if name.as_str() != Some("boosted") => {
            return Err(
                Error::new(format!("{name} is not timed here")).fix("use boosted or network")
            );
        }
        _ => Box::new(table.try_into::<Boosted>().map_err(Error::new)?),
    };
    Ok((learner, extra.unwrap_or_default()))
}

/// Times `model` on the rows of `test`, `batch_rows` at a time.
fn prediction(model: &dyn Predictor, test: &Dataset, batch_rows: usize) -> Result<Value> {
    let rows: Vec<f64> = test.rows().iter().copied().map(f64::from).collect();
    let batches = rows.chunks(batch_rows * Input::COUNT).map(|batch| model.predict_rows(batch));
    let (outputs, seconds) = timed(|| batches.collect::<Result<Vec<_>>>())?;
    let given = outputs.iter().flat_map(|batch| batch.chunks(model.outputs()));
    let is_right = |(costs, label): &(&[f64], &u8)| {
        let first_lowest = costs.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1));
        first_lowest.is_some_and(|(output, _)| output == usize::from(**label))
    };
    let count = test.len() as f64;
    Ok(json!({
        "cpu_seconds": seconds,
        "rows": test.len(),
        "rows_per_second": count / seconds,
        "accuracy": given.zip(test.labels()).filter(is_right).count() as f64 / count,
    }))
}

/// The result of `work`, and the CPU seconds that all threads spent on it.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let before = cpu_seconds()?;
    Ok((work()?, cpu_seconds()? - before))
}

#[cfg(unix)]
fn cpu_seconds() -> Result<f64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;
    let usage = getrusage(UsageWho::RUSAGE_SELF).map_err(Error::new)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

#[cfg(not(unix))]
fn cpu_seconds() -> Result<f64> {
    Err(Error::new("CPU time is measured only on Unix"))
}
