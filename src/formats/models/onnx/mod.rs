//! ONNX: tree ensembles in and out, and dense networks in.

pub(super) mod export;
mod graph;
mod network;
mod proto;
mod tail;
mod tree_lists;
mod trees;

use prost::Message;

use super::content::Content;
use super::source::{Metadata, unsupported};
use crate::error::Result;
use crate::model::ensemble::damaged;
use graph::Graph;

const TREE_OPERATORS: [&str; 3] =
    ["TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor"];

/// Whether `bytes` start with the field for the version of ONNX, as every writer's do.
pub(super) fn recognises(bytes: &[u8]) -> bool {
    matches!(bytes, [0x08, 1..0x40, ..])
}

pub(super) fn read(bytes: &[u8]) -> Result<Content> {
    let cut_short = |cause: &dyn std::fmt::Display| {
        damaged(format!("the ONNX file is truncated or damaged ({cause})"))
            .fix("copy it again, or export it again")
    };
    let model = proto::Model::decode(bytes).map_err(|error| cut_short(&error))?;
    let Some(stored) = model.graph.as_ref().filter(|_| !model.opset_import.is_empty()) else {
        return Err(cut_short(&"it has no graph or no operator set"));
    };
    let graph = Graph::of(stored)?;
    let mut trees = stored.node.iter().filter(|op| TREE_OPERATORS.contains(&op.op_type.as_str()));
    let Some(first) = trees.next() else {
        return network::read(&graph, bytes);
    };
    if trees.next().is_some() {
        return Err(unsupported("the graph has several tree ensembles, which is not supported")
            .fix("export one model that has all outputs"));
    }
    let metadata = model.metadata_props.iter().find(|property| property.key == Metadata::KEY);
    let metadata = metadata.map(|property| super::json::parse(&property.value)).transpose()?;
    Ok(Content::Trees(Box::new(trees::read(&graph, first, metadata)?.checked()?)))
}
