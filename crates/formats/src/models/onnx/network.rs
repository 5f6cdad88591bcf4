//! An ONNX graph as a network: dense ReLU layers where it can be shown to be those.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::model::network::Layer;
use acasxu_core::{NetworkModel, Result, limits};
use prost::Message;

use super::arrays::size;
use super::classes::Ending;
use super::ending::{self, Given};
use super::graph::Graph;
use super::heads;
use super::layers::Layers;
use super::operators::NEWEST_OPSET;
use super::proto::{self, BFLOAT16, DOUBLE, FLOAT, FLOAT16, Operator};
use super::row::Row;
use crate::models::content::{NetworkFile, OtherGraph};
use crate::models::link::Link;

/// The operators from the input to an output, each with the value that it takes on the way.
type Path<'a> = Vec<(&'a str, &'a Operator)>;

/// What keeps a graph from being dense layers, and how many operators were followed up to it.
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
    let mut paths = Vec::new();
    for output in &graph.stored.output {
        limits::OUTPUTS.check(paths.len() + 1)?;
        match path_to(graph, &output.name)? {
            Ok(path) => paths.push(path),
            Err(obstacle) => return Ok(Err(obstacle)),
        }
    }
    let mut best = None;
    for row in first_rows(graph, paths.first().ok_or_else(|| damaged("the graph has no output"))?) {
        match attempt(&row, &paths)? {
            Ok(dense) => return Ok(Ok(dense)),
            Err(new) => best = best.filter(|Obstacle(_, far)| *far >= new.1).or(Some(new)),
        }
    }
    Ok(Err(best.unwrap_or(Obstacle("an input of no usable shape".into(), 0))))
}

fn path_to<'a>(graph: &Graph<'a>, mut value: &'a str) -> Attempt<Path<'a>> {
    let mut path = Vec::new();
    while value != graph.input {
        if path.len() > graph.stored.node.len() {
            return Err(damaged("the graph has a cycle"));
        }
        let Some(operator) = graph.maker(value).filter(|_| graph.varies(value)) else {
            return Ok(Err(Obstacle("an output that no chain of layers gives".into(), 0)));
        };
        let mut varying = operator.input.iter().filter(|input| graph.varies(input));
        value = match (varying.next(), varying.next(), ending::paired(graph, operator)) {
            (.., Some(probability)) => probability,
            (Some(only), None, _) => only,
            _ => return Ok(Err(Obstacle(format!("{} that joins two paths", named(operator)), 0))),
        };
        path.push((value, operator));
    }
    path.reverse();
    Ok(Ok(path))
}

/// The shapes that one row may have, the likeliest first.
fn first_rows<'a>(graph: &'a Graph<'a>, path: &Path) -> Vec<Row<'a>> {
    let whole: Vec<usize> = graph.input_shape.iter().map(|length| length.unwrap_or(1)).collect();
    let mut shapes = vec![(whole.clone(), 1)];
    if let [batch, row @ ..] = &whole[..]
        && !row.is_empty()
    {
        shapes.insert(0, ([&[1], row].concat(), *batch));
    }
    // Where the input's width is left open, the first matrix tells it.
    let first = path.iter().find(|(_, operator)| matches!(&*operator.op_type, "MatMul" | "Gemm"));
    if let Some((_, first)) = first.filter(|_| graph.inputs.is_none()) {
        let matrix = Row::new(graph, Vec::new(), 1).argument(first, 1).ok().flatten();
        let lengths = matrix.into_iter().flat_map(|matrix| matrix.shape);
        shapes.extend(lengths.map(|width| (vec![1, width], 1)));
    }
    shapes.dedup();
    shapes.retain(|(shape, _)| size(shape) > 0 && limits::INPUTS.check(size(shape)).is_ok());
    shapes.into_iter().map(|(shape, batch)| Row::new(graph, shape, batch)).collect()
}

fn attempt<'a>(first: &Row<'a>, paths: &[Path<'a>]) -> Attempt<Dense> {
    // Each chain of layers, with the operators that it stands for.
    let mut chains: Vec<(&[(&str, &Operator)], Layers)> = Vec::new();
    let mut outputs = Vec::new();
    for path in paths {
        let ends_there = |(body, layers): &(&[(&str, &Operator)], Layers)| {
            let is_same =
                |((_, a), (_, b)): (&(_, &Operator), &(_, &Operator))| std::ptr::eq(*a, *b);
            let next = path.get(body.len());
            body.len() <= path.len()
                && body.iter().zip(path).all(is_same)
                && next.is_none_or(|(_, operator)| ending::starts_at(operator, &layers.row))
        };
        let chain = chains.iter().position(ends_there).unwrap_or(chains.len());
        if chain == chains.len() {
            let spent = chains.iter().map(|(_, layers)| layers.weights).max().unwrap_or(0);
            let (mut layers, mut taken) = (Layers::new(first.clone(), spent), 0);
            for &(value, operator) in path {
                if ending::starts_at(operator, &layers.row) {
                    break;
                } else if layers.take(value, operator)?.is_none() {
                    return Ok(Err(Obstacle(named(operator), taken)));
                }
                taken += 1;
            }
            chains.push((&path[..taken], layers));
        }
        let (body, layers) = &chains[chain];
        let (mut row, mut given) = (layers.row.clone(), Given::Scores(None));
        for &(value, operator) in &path[body.len()..] {
            row.arrive(value);
            if given.take(&mut row, value, operator)?.is_none() {
                return Ok(Err(Obstacle(named(operator), body.len())));
            }
        }
        outputs.push(given);
    }
    joined(first.graph, chains.into_iter().map(|(_, layers)| layers).collect(), &outputs)
}

/// One network from the `chains` that lead to the graph's `outputs`.
fn joined(graph: &Graph, mut chains: Vec<Layers>, outputs: &[Given]) -> Attempt<Dense> {
    let stop = |obstacle: &str| Ok(Err(Obstacle(obstacle.into(), usize::MAX)));
    let are_plain = outputs.iter().all(|&given| given == Given::Scores(None));
    if chains.len() > 1 && !(are_plain && chains.len() == outputs.len()) {
        return stop("several outputs that are not all plain sums");
    }
    for chain in &mut chains {
        if chain.finish()?.is_none() {
            return stop("no layer");
        }
    }
    let is_double = chains.iter().any(|chain| chain.adds_in_double);
    if is_double && chains.iter().any(|chain| chain.was_single) {
        return stop("steps in both single and double precision");
    }
    let mut links = outputs.iter().filter_map(|&given| match given {
        Given::Scores(link) => Some(link),
        Given::Label => None,
    });
    let first = links.next().flatten();
    let link = match links.all(|link| link == first) {
        true => first,
        false if chains[0].row.width() == 1 => return stop("several outputs of one score"),
        false => Some(Link::Other("several outputs of the same scores")),
    };
    let mut input_factors = chains[0].input_factors.take();
    let mut all = chains.into_iter().map(|chain| chain.layers);
    let first = all.next().expect("there is an output");
    let mut layers = all.try_fold(first, heads::beside)?;
    if !graph.columns.is_sorted() {
        let Layer { weights, inputs, .. } = &mut layers[0];
        for row in weights.chunks_mut(*inputs).chain(input_factors.as_deref_mut()) {
            let joined = row.to_vec();
            graph.columns.iter().zip(joined).for_each(|(&input, value)| row[input] = value);
        }
    }
    let network = match is_double {
        true => NetworkModel::of_double_layers(layers)?,
        false => NetworkModel::of_layers(layers.into_iter().map(|each| each.rounded()).collect())?,
    };
    Ok(Ok(Dense { network, input_factors, link }))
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
