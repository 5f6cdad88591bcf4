//! Which operators are the standard's own, and which make a graph no function of its input.

use acasxu_core::Result;

use super::graph::Graph;
use super::proto::{Model, Operator};
use super::row::Row;
use crate::models::source::unsupported;

/// The newest version of the standard operators whose specification we follow.
pub(super) const NEWEST_OPSET: i64 = 29;

const ML_OPERATORS: [&str; 12] = [
    "ArrayFeatureExtractor",
    "CategoryMapper",
    "Imputer",
    "LabelEncoder",
    "LinearClassifier",
    "Normalizer",
    "SVMClassifier",
    "Scaler",
    "TreeEnsemble",
    "TreeEnsembleClassifier",
    "TreeEnsembleRegressor",
    "ZipMap",
];

const RANDOM_OPERATORS: [&str; 6] = [
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
];

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// The version of the standard operators that `model` uses.
pub(super) fn opset(model: &Model) -> i64 {
    let standard = model.opset_import.iter().rfind(|set| is_standard(&set.domain));
    standard.map_or(NEWEST_OPSET, |set| set.version)
}

/// Renames each operator that only shares its name with one of the standard's, so that nothing
/// takes it for that one.
pub(super) fn mark_foreign(model: &mut Model) {
    let own = Vec::from_iter(model.functions.iter().map(|each| (&each.domain, &each.name)));
    for operator in model.graph.iter_mut().flat_map(|graph| &mut graph.node) {
        let Operator { domain, op_type, .. } = &*operator;
        let is_at_home = match ML_OPERATORS.contains(&op_type.as_str()) {
            true => domain == "ai.onnx.ml",
            false => is_standard(domain),
        };
        if !is_at_home || own.contains(&(domain, op_type)) {
            operator.op_type = format!("{domain}::{op_type}");
        }
    }
}

/// Whether we know what each attribute of `operator` does to a dense layer.
pub(super) fn has_known_attributes(operator: &Operator) -> bool {
    let known: &[&str] = match &*operator.op_type {
        "Add" | "Sub" | "Mul" | "Div" => &["axis", "broadcast"],
        "BatchNormalization" => &["epsilon", "is_test", "momentum", "spatial", "training_mode"],
        "Cast" => &["to", "saturate", "round_mode"],
        "Clip" => &["max", "min"],
        "Concat" | "Gather" => &["axis"],
        "Conv" => &["auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"],
        "Dropout" => &["is_test", "ratio", "seed"],
        "Flatten" => &["axis"],
        "Gemm" => &["alpha", "beta", "broadcast", "transA", "transB"],
        "LeakyRelu" => &["alpha"],
        "Reshape" => &["allowzero", "shape"],
        "Scaler" => &["offset", "scale"],
        "Slice" => &["axes", "ends", "starts"],
        "Split" => &["axis", "num_outputs", "split"],
        "Squeeze" | "Unsqueeze" => &["axes"],
        "Transpose" => &["perm"],
        _ => &[],
    };
    let mut names = operator.attribute.iter().map(|attribute| attribute.name.as_str());
    names.all(|name| known.contains(&name) || name == "consumed_inputs")
}

/// Refuses a graph whose answer is random, depends on the other rows of a batch, or breaks ties
/// in a way that we do not.
pub(super) fn check_inference(graph: &Graph) -> Result<()> {
    for operator in &graph.stored.node {
        let name = operator.op_type.as_str();
        if RANDOM_OPERATORS.contains(&name) {
            return Err(unsupported(format!("its `{name}` operator makes its answers random"))
                .fix("export the part that gives the scores, without drawing from them"));
        }
        if operator.int("select_last_index").is_some_and(|last| last != 0) {
            return Err(unsupported(format!(
                "its `{name}` operator gives a tie to the last class"
            ))
            .fix("export it without select_last_index"));
        }
        if is_training(graph, operator)? {
            return Err(unsupported(format!(
                "its `{name}` operator is in training mode, so one input has no fixed answer"
            ))
            .fix("export it for inference: in PyTorch, call `model.eval()` first"));
        }
    }
    Ok(())
}

fn is_training(graph: &Graph, operator: &Operator) -> Result<bool> {
    let is_set = |flag: &str| operator.int(flag).is_some_and(|value| value != 0);
    let is_given = |name: &String| !name.is_empty();
    Ok(match &*operator.op_type {
        "Dropout" | "BatchNormalization" if graph.opset < 7 => !is_set("is_test"),
        "Dropout" if operator.input.get(2).is_some_and(is_given) => {
            let mode = Row::new(graph, Vec::new(), 1).argument(operator, 2)?;
            mode.is_none_or(|mode| mode.values != [0.0])
        }
        // Before version 14 only the outputs for the running statistics say so.
        "BatchNormalization" => {
            is_set("training_mode") || operator.output[1..].iter().any(is_given)
        }
        _ => false,
    })
}
