//! How a graph picks a class, and the names of classes and inputs wherever exporters put them.

use std::collections::HashMap;

use super::graph::{Graph, PASS_THROUGH};
use super::proto::{BFLOAT16, DOUBLE, FLOAT, FLOAT16, Operator, Property};
use crate::data::names::plain_name;

pub(super) const CLASS_KEYS: [&str; 5] =
    ["classes", "classnames", "classlabels", "labels", "names"];
pub(super) const INPUT_KEYS: [&str; 4] = ["featurenames", "featurenamesin", "features", "columns"];

/// Whether `operator` treats its input as the scores of classes.
pub(super) fn picks(operator: &Operator) -> bool {
    matches!(&*operator.op_type, "Softmax" | "LogSoftmax" | "ArgMax" | "ArgMin" | "ZipMap")
}

/// Whether `operator` leaves the scores in their places and their order, or only names the winner.
pub(super) fn repackages(graph: &Graph, operator: &Operator) -> bool {
    let name = &*operator.op_type;
    let keeps_order = match name {
        "Log" | "Exp" => true,
        // The other norm divides by the highest score, which may be negative.
        "Normalizer" => matches!(operator.text("norm"), Some("L1" | "L2")),
        "Cast" => {
            let reals = [FLOAT, DOUBLE, FLOAT16, BFLOAT16].map(i64::from);
            operator.int("to").is_some_and(|to| reals.contains(&to)) || takes_label(graph, operator)
        }
        _ => false,
    };
    keeps_order
        || picks(operator)
        || PASS_THROUGH.contains(&name)
        || renaming(graph, operator).is_some()
}

/// Whether `operator` comes after the choice of a class.
fn takes_label(graph: &Graph, operator: &Operator) -> bool {
    let labels =
        graph.stored.node.iter().filter(|op| chooses(op)).filter_map(|op| op.output.first());
    labels.flat_map(|label| graph.after(label)).any(|later| std::ptr::eq(later, operator))
}

/// Whether the first output of `operator` is a class.
fn chooses(operator: &Operator) -> bool {
    operator.op_type.ends_with("Classifier") || operator.op_type.starts_with("ArgM")
}

/// The new name for each label, if `operator` looks labels up.
pub(super) fn renaming(graph: &Graph, operator: &Operator) -> Option<Vec<(String, String)>> {
    let list = |stem: &str| -> Vec<String> {
        let numbers = operator.ints(&format!("{stem}_int64s")).iter().map(i64::to_string);
        let tensor = operator.tensor(&format!("{stem}_tensor")).and_then(|tensor| tensor.names());
        let texts = operator.texts(&format!("{stem}_strings")).iter().cloned();
        numbers.chain(texts).chain(tensor.into_iter().flatten()).collect()
    };
    let numbered = |names: Vec<String>| (0..).map(|n: usize| n.to_string()).zip(names).collect();
    Some(match &*operator.op_type {
        "ArrayFeatureExtractor" | "Gather" => {
            numbered(graph.constants.get(operator.input.first()?.as_str())?.names()?)
        }
        "LabelEncoder" if list("keys").is_empty() => numbered(list("classes")),
        "LabelEncoder" => list("keys").into_iter().zip(list("values")).collect(),
        "CategoryMapper" => {
            let numbers = operator.ints("cats_int64s").iter().map(i64::to_string);
            numbers.zip(operator.texts("cats_strings").iter().cloned()).collect()
        }
        _ => return None,
    })
}

/// What the end of a graph says about its outputs.
pub(super) struct Ending {
    /// The highest wins.
    pub gives_scores: bool,
    /// The name of each class, or none.
    pub labels: Vec<String>,
}

impl Ending {
    pub fn of(graph: &Graph) -> Self {
        let last = |test: &dyn Fn(&Operator) -> bool| graph.stored.node.iter().rfind(|op| test(op));
        let is_final = |operator: &&Operator| {
            let mut after = operator.output.iter().flat_map(|output| graph.after(output));
            after.all(|operator| repackages(graph, operator))
        };
        let chooser = last(&chooses);
        let gives_scores = match chooser.filter(is_final) {
            Some(chooser) => chooser.op_type != "ArgMin",
            None => last(&picks).filter(is_final).is_some(),
        };
        let mut labels = chooser.map(|chooser| given_labels(graph, chooser)).unwrap_or_default();
        let mapped = last(&|op| op.op_type == "ZipMap").map(Operator::labels).unwrap_or_default();
        if labels.is_empty() || are_numbers(&labels) && !are_numbers(&mapped) {
            labels = mapped;
        }
        Self { gives_scores, labels }
    }
}

/// The label that the graph gives for each class that `chooser` can pick.
fn given_labels(graph: &Graph, chooser: &Operator) -> Vec<String> {
    let mut labels = chooser.labels();
    for pairs in graph.after(&chooser.output[0]).into_iter().filter_map(|op| renaming(graph, op)) {
        if labels.is_empty() {
            labels = (0..pairs.len()).map(|class| class.to_string()).collect();
        }
        let names: HashMap<String, String> = pairs.into_iter().collect();
        labels = labels.into_iter().map(|old| names.get(&old).cloned().unwrap_or(old)).collect();
    }
    labels
}

fn are_numbers(labels: &[String]) -> bool {
    labels.iter().all(|label| label.parse::<f64>().is_ok())
}

/// Gives `names` those in the model's metadata under one of `keys`, unless it has better ones.
/// They must be `count`, where that is known.
pub(super) fn from_metadata(
    metadata: &[Property],
    keys: &[&str],
    count: Option<usize>,
    names: &mut Vec<String>,
) {
    let entries = metadata.iter().filter(|entry| keys.contains(&&*plain_name(&entry.key)));
    let mut lists = entries.map(|entry| listed_names(&entry.value));
    let Some(list) = lists.find(|list| count.map_or(list.len() > 1, |n| n == list.len())) else {
        return;
    };
    // Where the graph numbers its classes, the list is by those numbers.
    let by_number = names.iter().map(|name| list.get(name.parse::<usize>().ok()?).cloned());
    match by_number.collect::<Option<Vec<_>>>() {
        Some(named) if !named.is_empty() => *names = named,
        _ if are_numbers(names) => *names = list,
        _ => {}
    }
}

/// The names in `a,b`, in `["a", "b"]`, in `['a' 'b']`, in `{0: 'a', 1: 'b'}` or in its reverse.
fn listed_names(text: &str) -> Vec<String> {
    let bare = |item: &str| item.trim_matches(|c: char| " \t\r[](){}'\"".contains(c)).to_owned();
    let items = text.split(|c| ",;\n".contains(c) || c == ' ' && !text.contains([',', ';', '\n']));
    let mut named: Vec<(usize, String)> = Vec::new();
    for (at, item) in items.filter(|item| !bare(item).is_empty()).enumerate() {
        let pair = item.split_once(':').map(|(key, value)| (bare(key), bare(value)));
        let numbered = pair.and_then(|(key, value)| match (key.parse(), value.parse()) {
            (Ok(number), _) => Some((number, value)),
            (_, number) => Some((number.ok()?, key)),
        });
        named.push(numbered.unwrap_or((at, bare(item))));
    }
    named.sort_by_key(|&(number, _)| number);
    named.into_iter().map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_list_of_names_reads_the_same_in_any_spelling() {
        for text in ["a,b", r#"["a", "b"]"#, "['a' 'b']", "{1: 'b', 0: 'a'}", r#"{"b": 1, "a": 0}"#]
        {
            assert_eq!(super::listed_names(text), ["a", "b"], "{text}");
        }
    }
}
