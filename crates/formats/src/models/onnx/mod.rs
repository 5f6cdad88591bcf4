//! ONNX: tree ensembles and networks, in and out.

mod arrays;
mod classes;
mod convolution;
mod ending;
pub(super) mod export;
pub(super) mod external;
mod graph;
mod layers;
mod moves;
mod network;
mod operators;
pub(super) mod own_network;
mod proto;
mod row;
mod scaler;
pub(super) mod size;
mod tail;
mod tensor;
mod tree_lists;
mod trees;
mod wire_lists;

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
    size::check(std::io::Cursor::new(bytes))?;
    let mut lists = wire_lists::WireLists::default();
    let rest = lists.take_from(bytes);
    let model = proto::Model::decode(rest.as_deref().unwrap_or(bytes));
    let mut model = model.map_err(|error| cut_short(&error))?;
    operators::mark_foreign(&mut model);
    let Some(stored) = model.graph.as_ref().filter(|_| !model.opset_import.is_empty()) else {
        return Err(cut_short(&"it has no graph or no operator set"));
    };
    if let Some(own) = own_network::read(&model) {
        return own.into_content("onnx", bytes);
    }
    let graph = Graph::of(stored, operators::opset(&model))?;
    operators::check_inference(&graph)?;
    let mut trees = stored.node.iter().filter(|op| TREE_OPERATORS.contains(&op.op_type.as_str()));
    let Some(first) = trees.next() else {
        let mut file = network::read(&graph, bytes)?;
        let (inputs, outputs) = (file.network.as_ref().ok().map(Predictor::inputs), file.classes());
        from_metadata(&model.metadata_props, &CLASS_KEYS, outputs, &mut file.labels);
        from_metadata(&model.metadata_props, &INPUT_KEYS, inputs, &mut file.input_names);
        return Ok(Content::Network(Box::new(file)));
    };
    if trees.next().is_some() {
        return Err(unsupported(
            "the graph combines several tree ensembles, as the export of AdaBoost, bagging, voting, \
             stacking or a multi-output wrapper does, and that is not supported",
        )
        .fix(
            "use a random forest, extra trees or gradient boosting in its place; in Python, \
             `acasxu.load` also reads a fitted MultiOutputRegressor of those",
        ));
    }
    let metadata = model.metadata_props.iter().find(|property| property.key == Metadata::KEY);
    let metadata = metadata.map(|property| super::json::parse(&property.value)).transpose()?;
    let mut source = trees::read(&graph, first, &lists, metadata)?;
    let (inputs, classes) = (source.ensemble.inputs(), source.classes());
    from_metadata(&model.metadata_props, &CLASS_KEYS, Some(classes), &mut source.labels);
    from_metadata(&model.metadata_props, &INPUT_KEYS, Some(inputs), &mut source.input_names);
    Ok(Content::Trees(Box::new(source.checked()?)))
}
