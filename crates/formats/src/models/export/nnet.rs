//! Writing Stanford's `.nnet`. What the format has no place for goes into a comment.

use std::fmt::Display;

use acasxu_core::Result;

use crate::Shortest;
use crate::models::dense::{DenseSource, NetworkFacts};
use crate::models::json;

const COMMENT: &str = "// acasxu ";

/// The file of a network with a ReLU on all layers but the last, and one scaling for all outputs.
pub(super) fn write(source: &DenseSource) -> Vec<u8> {
    let DenseSource { layers, inputs, outputs, facts } = source;
    let widths = [inputs.len()].into_iter().chain(layers.iter().map(|layer| layer.biases.len()));
    let widest = widths.clone().max().unwrap_or_default();
    let scalings = || inputs.iter().map(|(scaling, _)| scaling).chain(outputs.first());
    let mut text = format!("{COMMENT}{}\n", serde_json::json!(facts));
    text += &line([layers.len(), inputs.len(), outputs.len(), widest]);
    text += &line(widths);
    // A flag that the format no longer uses.
    text += &line([0]);
    text += &line(inputs.iter().map(|(_, limits)| Shortest(limits.lo)));
    text += &line(inputs.iter().map(|(_, limits)| Shortest(limits.hi)));
    text += &line(scalings().map(|scaling| Shortest(scaling.mean)));
    text += &line(scalings().map(|scaling| Shortest(scaling.range)));
    for layer in layers {
        let rows = layer.weights.chunks(layer.inputs).chain(layer.biases.chunks(1));
        text.extend(rows.map(|row| line(row.iter().map(|value| format!("{value:e}")))));
    }
    text.into_bytes()
}

fn line(values: impl IntoIterator<Item: Display>) -> String {
    values.into_iter().map(|value| format!("{value},")).chain(["\n".into()]).collect()
}

/// What our comment says, in a file that has one.
pub fn facts(text: &str) -> Result<NetworkFacts> {
    let comments = text.lines().map(str::trim).take_while(|l| l.is_empty() || l.starts_with("//"));
    let ours = comments.filter_map(|line| line.strip_prefix(COMMENT)).find(|l| l.starts_with('{'));
    ours.map_or_else(|| Ok(NetworkFacts::default()), json::parse)
}
