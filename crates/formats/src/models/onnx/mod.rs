//! ONNX: tree ensembles and networks, in and out.

mod arrays;
mod classes;
pub(super) mod export;
pub(super) mod external;
mod graph;
mod layers;
mod network;
pub(super) mod own_network;
mod proto;
mod scaler;
mod tail;
mod tensor;
mod tree_lists;
mod trees;

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Predictor, Result};
use prost::Message;

use super::content::Content;
use super::source::{Metadata, unsupported};
use classes::{CLASS_KEYS, INPUT_KEYS, from_metadata};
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
    if let Some(own) = own_network::read(&model) {
        return own.into_content("onnx", bytes);
    }
    let graph = Graph::of(stored)?;
    let mut trees = stored.node.iter().filter(|op| TREE_OPERATORS.contains(&op.op_type.as_str()));
    let Some(first) = trees.next() else {
        let mut file = network::read(&graph, bytes)?;
        let dense = file.network.as_ref().ok();
        let (inputs, outputs) = (dense.map(Predictor::inputs), dense.map(Predictor::outputs));
        from_metadata(&model.metadata_props, &CLASS_KEYS, outputs, &mut file.labels);
        from_metadata(&model.metadata_props, &INPUT_KEYS, inputs, &mut file.input_names);
        return Ok(Content::Network(Box::new(file)));
    };
    if trees.next().is_some() {
        return Err(unsupported("the graph has several tree ensembles, which is not supported")
            .fix("export one model that has all outputs"));
    }
    let metadata = model.metadata_props.iter().find(|property| property.key == Metadata::KEY);
    let metadata = metadata.map(|property| super::json::parse(&property.value)).transpose()?;
    let mut source = trees::read(&graph, first, metadata)?;
    let (inputs, classes) = (source.ensemble.inputs(), source.classes());
    from_metadata(&model.metadata_props, &CLASS_KEYS, Some(classes), &mut source.labels);
    from_metadata(&model.metadata_props, &INPUT_KEYS, Some(inputs), &mut source.input_names);
    Ok(Content::Trees(Box::new(source.checked()?)))
}
