//! What gives the true costs in a region: physical units in, five costs out.

use std::path::Path;
use std::sync::Arc;

use acasxu_core::{Error, Model, NetworkModel, Result};
use acasxu_formats::{Content, ReadOptions, read_model};
use serde::{Deserialize, Serialize};

use super::demo::DemoPolicy;
use super::import::{ImportOptions, LoadedModel};
use super::{Advisory, Input, Region};

const SHAPE: [usize; 2] = [Input::COUNT, Advisory::COUNT];

/// What evaluates a network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    /// Our own kernel, for dense ReLU networks in ONNX or `.nnet`.
    #[default]
    Native,
    /// ONNX Runtime, for any ONNX graph. Its library is found through `ORT_DYLIB_PATH`.
    Ort,
}

/// The network in a file, which is read and checked as any model is.
pub fn load(path: impl AsRef<Path>, backend: Backend) -> Result<Model> {
    let read = || {
        let mut file = match read_model(path.as_ref(), ReadOptions::default())?.1 {
            Content::Network(file) if !file.gives_scores => file,
            _ => {
                return Err(Error::new("it is not a network that gives costs")
                    .fix("use an ONNX or .nnet network that does not end in a softmax"));
            }
        };
        if backend == Backend::Ort {
            let parameters = file.network.as_ref().map_or(0, NetworkModel::parameters);
            file.network = Ok(NetworkModel::of_graph(file.bytes.clone(), SHAPE, parameters)?);
        }
        file.dense()?;
        let model = LoadedModel::of(Content::Network(file), &ImportOptions::default())?.model;
        model.check_has_region().map(|()| model)
    };
    read().map_err(|error| error.in_file(&path))
}

/// A small geometric policy that needs no files. It is not ACAS Xu.
pub fn demo(region: Region) -> Model {
    Model::Function(Arc::new(DemoPolicy::new(region)))
}
