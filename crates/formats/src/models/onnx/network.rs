//! An ONNX graph as a network: dense ReLU layers where it is a chain of them.

use acasxu_core::{NetworkModel, Predictor, Result};
use prost::Message;

use super::arrays::{axis, size};
use super::classes::{self, Ending};
use super::graph::{Graph, PASS_THROUGH};
use super::layers::Layers;
use super::proto::{self, BFLOAT16, DOUBLE, FLOAT, FLOAT16, Operator};
use crate::models::content::{NetworkFile, OtherGraph, Tail};

pub(super) fn read(graph: &Graph, bytes: &[u8]) -> Result<NetworkFile> {
    let (Walk { layers, obstacle, .. }, last) = best_walk(graph)?;
    let is_real = |kind| [FLOAT, DOUBLE, FLOAT16, BFLOAT16].contains(&kind);
    let weights = graph.constants.values().filter(|tensor| is_real(tensor.data_type));
    let parameters = weights.filter_map(|t| t.len()).fold(0, usize::saturating_add);
    let network = match obstacle {
        None => Ok(NetworkModel::of_layers(layers.layers)?),
        Some(obstacle) => Err(OtherGraph { obstacle, parameters }),
    };
    let Ending { gives_scores, mut labels } = Ending::of(graph);
    if let Ok(network) = &network {
        labels.truncate(network.outputs());
    }
    let notes = network.is_ok().then(|| precision_note(graph)).flatten().into_iter().collect();
    let mut file = NetworkFile::new(network, "onnx", bytes);
    if file.network.is_err() {
        file.bytes.extend(scores_as_output(graph));
    }
    let (input_names, input_factors) = (graph.input_names.clone(), layers.input_factors);
    let tail = tail(graph, last);
    Ok(NetworkFile { gives_scores, tail, labels, input_names, input_factors, notes, ..file })
}

/// How far dense layers reach into a graph.
struct Walk {
    layers: Layers,
    operators: usize,
    obstacle: Option<String>,
}

/// A graph does not say which axis of its input counts the rows, so each is tried. The value
/// where the layers end comes with it.
fn best_walk<'a>(graph: &Graph<'a>) -> Result<(Walk, &'a str)> {
    let (chain, last) = graph.chain(graph.input)?;
    let end = chain.iter().position(|(_, operator)| classes::picks(operator));
    let (body, last) = end.map_or((&chain[..], last), |at| (&chain[..at], chain[at].0));
    let mut best: Option<Walk> = None;
    for (shape, batch) in row_shapes(graph, body)? {
        let mut walk = Walk { layers: Layers::new(shape, batch), operators: 0, obstacle: None };
        for &(value, operator) in body {
            if walk.layers.take(graph, value, operator)?.is_none() {
                walk.obstacle = Some(named(operator));
                break;
            }
            walk.operators += 1;
        }
        walk.obstacle = walk.obstacle.or_else(|| after_layers(graph, last, &walk.layers.shape));
        if walk.obstacle.is_none() {
            return Ok((walk, last));
        }
        best = best.filter(|best| best.operators >= walk.operators).or(Some(walk));
    }
    Ok((best.expect("there is always a shape to try"), last))
}

/// The shapes that one row may have, the likeliest first, each with the rows in a batch.
fn row_shapes(graph: &Graph, body: &[(&str, &Operator)]) -> Result<Vec<(Vec<usize>, usize)>> {
    let whole: Vec<usize> = graph.input_shape.iter().map(|length| length.unwrap_or(1)).collect();
    let without = |axis: usize| {
        let mut shape = whole.clone();
        let batch = std::mem::replace(&mut shape[axis], 1);
        (shape, batch)
    };
    let mut shapes = vec![(whole.clone(), 1)];
    if whole.len() > 1 {
        shapes.insert(0, without(0));
        shapes.push(without(whole.len() - 1));
    }
    // Where the input's width is left open, the first matrix tells it.
    let first = body.iter().find(|(_, operator)| matches!(&*operator.op_type, "MatMul" | "Gemm"));
    if let Some((_, first)) = first.filter(|_| graph.inputs.is_none()) {
        let lengths = graph.argument(first, 1)?.map(|matrix| matrix.shape).unwrap_or_default();
        shapes.extend(lengths.into_iter().map(|width| (vec![1, width], 1)));
    }
    shapes.dedup();
    let first = shapes[0].clone();
    shapes.retain(|(shape, _)| {
        size(shape) > 0 && acasxu_core::limits::INPUTS.check(size(shape)).is_ok()
    });
    Ok(if shapes.is_empty() { vec![first] } else { shapes })
}

/// What follows the layers' `last` value and may change which output wins, if anything does.
fn after_layers(graph: &Graph, last: &str, shape: &[usize]) -> Option<String> {
    let after = graph.after(last);
    let is_across_the_row = |operator: &Operator| {
        let at =
            operator.int("axis").filter(|_| classes::picks(operator) && operator.input[0] == last);
        let length = |at| axis(at, shape.len()).and_then(|at| shape.get(at).copied());
        at.is_none_or(|at| length(at) == Some(size(shape)))
    };
    match after.iter().find(|op| !classes::repackages(graph, op) || !is_across_the_row(op)) {
        Some(_) if graph.users(last).len() > 1 => Some("a fork".into()),
        Some(operator) => Some(named(operator)),
        None => (after.is_empty() && !graph.is_output(last)).then(|| "a dead end".into()),
    }
}

/// What is done to the layers' `last` value. What is then done to a class's label does not count.
fn tail(graph: &Graph, last: &str) -> Tail {
    let after = graph.after(last);
    let labels = after.iter().filter(|op| op.op_type.starts_with("ArgM")).flat_map(|op| &op.output);
    let on_labels = Vec::from_iter(labels.flat_map(|label| graph.after(label)));
    let kind = |operator: &Operator| match (&*operator.op_type, operator.int("to")) {
        ("Cast", Some(to)) if [FLOAT, DOUBLE].contains(&(to as i32)) => Tail::None,
        (name, _) if PASS_THROUGH.contains(&name) => Tail::None,
        _ if classes::picks(operator) => Tail::Softmax,
        _ => Tail::Other,
    };
    let is_on_scores =
        |operator: &&Operator| !on_labels.iter().any(|op| std::ptr::eq(*op, *operator));
    after.into_iter().filter(is_on_scores).map(kind).max().unwrap_or_default()
}

fn named(operator: &Operator) -> String {
    format!("a `{:.40}` operator", operator.op_type)
}

/// Our kernel computes in single precision. Weights that are only stored in half lose nothing.
fn precision_note(graph: &Graph) -> Option<String> {
    let casts = graph.after(graph.input).into_iter().filter(|operator| operator.op_type == "Cast");
    let mut kinds = casts.filter_map(|cast| cast.int("to")).chain([graph.input_type.into()]);
    let precision = kinds.find_map(|kind| match kind as i32 {
        FLOAT16 | BFLOAT16 => Some("half"),
        DOUBLE => Some("double"),
        _ => None,
    })?;
    Some(format!(
        "the graph computes in {precision} precision, and acasxu in single: its answers and \
         verdicts are about the same weights in single precision"
    ))
}

/// Bytes that, put after a model's own, make the scores that a `ZipMap` wraps an output too.
fn scores_as_output(graph: &Graph) -> Vec<u8> {
    let maps = graph.stored.node.iter().filter(|operator| operator.op_type == "ZipMap");
    let hidden = maps.filter_map(|map| map.input.first()).filter(|name| !graph.is_output(name));
    let output: Vec<_> =
        hidden.map(|name| proto::Value { name: name.clone(), value_type: None }).collect();
    let graph = (!output.is_empty()).then(|| proto::Graph { output, ..Default::default() });
    proto::Model { graph, ..Default::default() }.encode_to_vec()
}
