//! An ONNX graph as a network: sums and piecewise linear activations, where it can be shown to be.

use std::collections::HashMap;

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{ErrorKind, NetworkModel, Result, limits};
use prost::Message;

use super::arrays::size;
use super::classes::Ending;
use super::ending::{self, Given};
use super::graph::Graph;
use super::layers::Layers;
use super::operators::NEWEST_OPSET;
use super::proto::{self, BFLOAT16, DOUBLE, FLOAT, FLOAT16, Operator};
use super::row::Row;
use crate::models::content::{NetworkFile, OtherGraph};
use crate::models::link::Link;

const TOO_LARGE: &str = "too many values to lay out as dense layers";

/// What keeps a graph from our own kernel, and how many operators were followed up to it.
struct Obstacle(String, usize);

type Attempt<T> = Result<std::result::Result<T, Obstacle>>;

struct Dense {
    network: NetworkModel,
    input_factors: Option<Vec<f64>>,
    link: Option<Link>,
}

pub(super) fn read(graph: &Graph, bytes: &[u8]) -> Result<NetworkFile> {
    let Ending { gives_scores, labels } = Ending::of(graph);
    let mut file = match best_attempt(graph)? {
        Ok(Dense { network, input_factors, link }) => {
            NetworkFile { input_factors, link, ..NetworkFile::new(Ok(network), "onnx", bytes) }
        }
        Err(Obstacle(obstacle, _)) => {
            let is_real = |kind| [FLOAT, DOUBLE, FLOAT16, BFLOAT16].contains(&kind);
            let weights = graph.constants.values().filter(|tensor| is_real(tensor.data_type));
            let parameters = weights.filter_map(|t| t.len()).fold(0, usize::saturating_add);
            NetworkFile::new(Err(OtherGraph { obstacle, parameters }), "onnx", bytes)
        }
    };
    if file.network.is_err() || matches!(file.link, Some(Link::Other(_))) {
        file.bytes.extend(scores_as_output(graph));
    }
    file.gives_scores = gives_scores || file.has_one_score();
    (file.labels, file.input_names) = (labels, graph.input_names.clone());
    file.labels.truncate(file.classes().unwrap_or(usize::MAX));
    Ok(NetworkFile { types: Some(graph.types()), ..file })
}

/// A graph does not say whether the first axis of its input counts rows, so both are tried.
fn best_attempt(graph: &Graph) -> Attempt<Dense> {
    if graph.opset > NEWEST_OPSET {
        return Ok(Err(Obstacle(format!("version {} of ONNX's operators", graph.opset), 0)));
    }
    limits::OUTPUTS.check(graph.stored.output.len())?;
    if graph.stored.output.is_empty() {
        return Err(damaged("the graph has no output"));
    }
    let (steps, mut best) = (steps(graph)?, None);
    for row in first_rows(graph, &steps) {
        match attempt(row, &steps)? {
            Ok(dense) => return Ok(Ok(dense)),
            Err(new) => best = best.filter(|Obstacle(_, far)| *far >= new.1).or(Some(new)),
        }
    }
    Ok(Err(best.unwrap_or(Obstacle("an input of no usable shape".into(), 0))))
}

/// The operators between the input and the outputs, each after those whose values it takes.
fn steps<'a>(graph: &Graph<'a>) -> Result<Vec<&'a Operator>> {
    let all = &graph.stored.node;
    let makers =
        all.iter().zip(0..).flat_map(|(it, at)| it.output.iter().map(move |name| (&**name, at)));
    let makers: HashMap<&str, usize> =
        makers.filter(|(name, _)| !name.is_empty() && *name != graph.input).collect();
    // For each operator that has been reached, whether all that it takes has been dealt with.
    let (mut is_done, mut steps) = (vec![None; all.len()], Vec::new());
    let outputs = graph.stored.output.iter().rev().filter_map(|output| makers.get(&*output.name));
    let mut pending = Vec::from_iter(outputs.map(|&at| (at, false)));
    while let Some((at, is_ready)) = pending.pop() {
        match (is_done[at], is_ready) {
            (_, true) => {
                is_done[at] = Some(true);
                steps.extend(
                    all[at].output.iter().any(|name| graph.varies(name)).then_some(&all[at]),
                );
            }
            (Some(true), _) => {}
            (Some(false), _) => return Err(damaged("the graph has a cycle")),
            (None, _) => {
                is_done[at] = Some(false);
                pending.push((at, true));
                let inputs = all[at].input.iter().rev().filter_map(|name| makers.get(&**name));
                pending.extend(inputs.map(|&at| (at, false)));
            }
        }
    }
    Ok(steps)
}

/// The shapes that one row may have, the likeliest first.
fn first_rows<'a>(graph: &'a Graph<'a>, steps: &[&Operator]) -> Vec<Row<'a>> {
    let whole: Vec<usize> = graph.input_shape.iter().map(|length| length.unwrap_or(1)).collect();
    let mut shapes = vec![(whole.clone(), 1)];
    if let [batch, row @ ..] = &whole[..]
        && !row.is_empty()
    {
        shapes.insert(0, ([&[1], row].concat(), *batch));
    }
    // Where the input's width is left open, the first matrix tells it.
    let first = steps.iter().find(|operator| matches!(&*operator.op_type, "MatMul" | "Gemm"));
    if let Some(first) = first.filter(|_| graph.inputs.is_none()) {
        let matrix = Row::new(graph, Vec::new(), 1).argument(first, 1).ok().flatten();
        let lengths = matrix.into_iter().flat_map(|matrix| matrix.shape);
        shapes.extend(lengths.map(|width| (vec![1, width], 1)));
    }
    shapes.dedup();
    shapes.retain(|(shape, _)| size(shape) > 0 && limits::INPUTS.check(size(shape)).is_ok());
    shapes.into_iter().map(|(shape, batch)| Row::new(graph, shape, batch)).collect()
}

/// A value that comes after the sums and activations.
#[derive(Clone)]
struct Ended<'a> {
    /// The last value that had neurons.
    scores: &'a str,
    shape: Vec<usize>,
    given: Given,
}

fn attempt<'a>(first: Row<'a>, steps: &[&'a Operator]) -> Attempt<Dense> {
    let (graph, mut layers) = (first.graph, Layers::new(first)?);
    let mut ended: HashMap<&str, Ended> = HashMap::new();
    for (taken, &operator) in steps.iter().enumerate() {
        let stop = |obstacle| Ok(Err(Obstacle(obstacle, taken)));
        let paired = ending::paired(graph, operator).filter(|p| ended.contains_key(p));
        let mut varying =
            operator.input.iter().map(String::as_str).filter(|name| graph.varies(name));
        let Some(value) = paired.or(varying.next()) else { return stop(named(operator)) };
        let is_joined = paired.is_none() && varying.next().is_some();
        let so_far = match (layers.neurons_of(value), ended.get(value)) {
            (Some(neurons), _) => {
                let shape = neurons.shape.clone();
                layers.row.shape.clone_from(&shape);
                let ends = ending::starts_at(operator, &layers.row);
                ends.then_some(Ended { scores: value, shape, given: Given::Scores(None) })
            }
            (None, None) => return stop(named(operator)),
            (None, so_far) => so_far.cloned(),
        };
        if let Some(Ended { scores, shape, mut given }) = so_far {
            // The `1 - p` of a pair is taken together with its `Concat`.
            let users = graph.users(&operator.output[0]);
            if operator.op_type == "Sub"
                && users.iter().any(|it| ending::paired(graph, it).is_some())
            {
                continue;
            }
            layers.row.shape = shape;
            if is_joined || given.take(&mut layers.row, value, operator)?.is_none() {
                return stop(named(operator));
            }
            layers.row.arrive(&operator.output[0]);
            ended.insert(
                &operator.output[0],
                Ended { scores, shape: layers.row.shape.clone(), given },
            );
            continue;
        }
        match layers.take(operator) {
            Ok(Some(())) => {}
            Ok(None) if is_joined => {
                return stop(format!("{} that joins two paths", named(operator)));
            }
            Ok(None) => return stop(named(operator)),
            Err(error) if error.kind() == ErrorKind::TooLarge && layers.has_grown => {
                return stop(TOO_LARGE.into());
            }
            Err(error) => return Err(error),
        }
    }
    joined(layers, &ended)
}

/// One network for all the outputs of the graph.
fn joined(mut layers: Layers, ended: &HashMap<&str, Ended>) -> Attempt<Dense> {
    let (graph, mut outputs) = (layers.row.graph, Vec::new());
    let stop = |obstacle: &str| Ok(Err(Obstacle(obstacle.into(), usize::MAX)));
    for output in &graph.stored.output {
        let own = ended.get(&*output.name).map(|it| (it.scores, it.given));
        let (scores, given) = own.unwrap_or((&output.name, Given::Scores(None)));
        let Some(neurons) = layers.neurons_of(scores) else {
            return stop("an output that no layers give");
        };
        outputs.push((&neurons.values[..], given));
    }
    let plain = outputs.iter().filter(|(_, given)| *given == Given::Scores(None)).count();
    let neurons = match outputs[0].0 {
        first if plain <= 1 && outputs.iter().all(|(own, _)| *own == first) => first.to_vec(),
        _ if plain == outputs.len() => {
            limits::OUTPUTS.check(outputs.iter().map(|(own, _)| own.len()).sum::<usize>())?;
            outputs.iter().flat_map(|(own, _)| *own).copied().collect()
        }
        _ => return stop("several outputs that are not all plain sums"),
    };
    let mut links = outputs.iter().filter_map(|&(_, given)| match given {
        Given::Scores(link) => Some(link),
        Given::Label => None,
    });
    let first = links.next().flatten();
    let link = match links.all(|link| link == first) {
        true => first,
        false if neurons.len() == 1 => return stop("several outputs of one score"),
        false => Some(Link::Other("several outputs of the same scores")),
    };
    let (mut input_factors, has_grown) = (layers.input_factors.take(), layers.has_grown);
    if let Some(factors) = &mut input_factors {
        let joined = factors.clone();
        graph.columns.iter().zip(joined).for_each(|(&input, factor)| factors[input] = factor);
    }
    match layers.finish(&neurons) {
        Ok(Some(network)) => Ok(Ok(Dense { network, input_factors, link })),
        Ok(None) => stop("steps in both single and double precision"),
        Err(error) if error.kind() == ErrorKind::TooLarge && has_grown => stop(TOO_LARGE),
        Err(error) => Err(error),
    }
}

fn named(operator: &Operator) -> String {
    format!("a `{:.40}` operator", operator.op_type)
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
