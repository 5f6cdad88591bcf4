//! What a model file holds, before anything is assumed about its use.

use super::source::SourceModel;
use crate::error::{Error, ErrorKind, Result};
use crate::model::network::NetworkModel;

/// Choices for a file that has more than one meaning.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ReadOptions {
    /// Keep the trees after the best round of a training that stopped early.
    pub all_trees: bool,
}

pub(crate) enum Content {
    Trees(Box<SourceModel>),
    Network(Box<NetworkFile>),
}

/// A neural network as its file has it.
pub(crate) struct NetworkFile {
    /// Dense layers, or else the graph that could not be read as such.
    pub network: Result<NetworkModel, OtherGraph>,
    /// It ends in a softmax, so its highest output wins. Dense layers stop before that.
    pub gives_scores: bool,
    /// The name of each class, or none if the file has none.
    pub labels: Vec<String>,
    /// The usual extension of its format.
    pub extension: &'static str,
}

/// An ONNX file that only ONNX Runtime can run.
pub(crate) struct OtherGraph {
    pub bytes: Vec<u8>,
    /// What keeps it from our own kernel, such as "a `Tanh` operator".
    pub obstacle: String,
    pub parameters: usize,
}

impl Content {
    pub fn into_trees(self) -> Result<SourceModel> {
        let Self::Trees(source) = self else {
            let error = Error::new("it is a neural network, and this needs trees");
            return Err(error.of_kind(ErrorKind::Unsupported).fix("use a tree model"));
        };
        Ok(*source)
    }
}

impl NetworkFile {
    pub fn into_dense(self) -> Result<NetworkModel> {
        self.network.map_err(|OtherGraph { obstacle, .. }| {
            Error::new(format!("the graph has {obstacle}, so it is not dense ReLU layers"))
                .of_kind(ErrorKind::Unsupported)
                .fix("run it on ONNX Runtime: `backend = \"ort\"` for an oracle, or without --raw")
        })
    }
}

impl OtherGraph {
    /// Starts ONNX Runtime on the graph, which must have this many inputs and outputs.
    pub fn open(self, shape: [usize; 2]) -> Result<NetworkModel> {
        let why = format!("the graph has {}, so it needs ONNX Runtime", self.obstacle);
        NetworkModel::of_graph(self.bytes, shape, self.parameters)
            .map_err(|error| error.within(why))
    }
}
