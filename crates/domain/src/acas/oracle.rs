//! What gives the true costs in a region: physical units in, five costs out.

use std::path::Path;
use std::sync::Arc;

use acasxu_core::{Error, Model, NetworkModel, Predictor, Result};
use acasxu_formats::{Content, ReadOptions, read_model, read_whole};
use serde::{Deserialize, Serialize};

use super::demo::DemoPolicy;
use super::import::in_physical_units;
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

/// The network in a file. Its units are told as an imported network's are.
pub fn load(path: impl AsRef<Path>, backend: Backend) -> Result<Model> {
    let path = path.as_ref();
    let network = match backend {
        Backend::Native => dense(path),
        Backend::Ort => NetworkModel::of_graph(read_whole(path)?, SHAPE, 0)
            .and_then(|network| in_physical_units(network, None)),
    };
    network.map(Model::Network).map_err(|error| error.in_file(path))
}

/// A small geometric policy that needs no files. It is not ACAS Xu.
pub fn demo(region: Region) -> Model {
    Model::Function(Arc::new(DemoPolicy::new(region)))
}

fn dense(path: &Path) -> Result<NetworkModel> {
    let (factors, network) = match read_model(path, ReadOptions::default())?.1 {
        Content::Network(file) if !file.gives_scores => {
            (file.input_factors.clone(), file.into_dense()?)
        }
        _ => {
            return Err(Error::new("it is not a network that gives costs")
                .fix("use an ONNX or .nnet network that does not end in a softmax"));
        }
    };
    match [network.inputs(), network.outputs()] {
        SHAPE => in_physical_units(network, factors.as_deref()),
        [inputs, outputs] => {
            Err(Error::new(format!("the network has {inputs} inputs and {outputs} outputs"))
                .fix("use one with ACAS Xu's five inputs and five costs"))
        }
    }
}
