//! The trees of an ONNX operator, from its parallel lists of nodes and leaves.

use std::collections::{HashMap, HashSet};

use acasxu_core::model::ensemble::{Precision, damaged};
use acasxu_core::{Node, Result, Split, Tree, limits};
use indexmap::IndexMap;

use super::proto::Operator;
use crate::models::source::{each_tree, position, same_lengths, unsupported};
use crate::models::threshold;

/// The tests, in the order of their numbers in `TreeEnsemble`.
const MODES: [&str; 7] = [
    "BRANCH_LEQ",
    "BRANCH_LT",
    "BRANCH_GTE",
    "BRANCH_GT",
    "BRANCH_EQ",
    "BRANCH_NEQ",
    "BRANCH_MEMBER",
];

/// One stored test, with the nodes for when it is true and when it is false.
fn branch(
    mode: &str,
    input: i64,
    stored: f64,
    [yes, no]: [usize; 2],
    precision: Precision,
) -> Result<Node> {
    let (strict, low, high) = match mode {
        "BRANCH_LEQ" => (false, yes, no),
        "BRANCH_LT" => (true, yes, no),
        "BRANCH_GTE" => (true, no, yes),
        "BRANCH_GT" => (false, no, yes),
        _ if MODES.contains(&mode) => {
            return Err(unsupported(format!("categorical splits ({mode}) are not supported"))
                .fix("train on numeric columns only"));
        }
        _ => return Err(damaged(format!("`{mode:.40}` is not a kind of node"))),
    };
    let threshold = match (precision, strict) {
        (Precision::Single, false) => threshold::single_at_most(stored as f32),
        (Precision::Single, true) => threshold::single_below(stored as f32),
        (Precision::Double, false) => stored,
        (Precision::Double, true) => stored.next_down(),
    };
    Ok(Node::Branch { split: Split { input: position(input, "input")?, threshold }, low, high })
}

/// The lists of integers called `prefix` and then each of `names`. All must have this `length`.
fn lists<'a, const N: usize>(
    operator: &'a Operator,
    prefix: &str,
    names: [&str; N],
    length: usize,
) -> Result<[&'a [i64]; N]> {
    let lists = names.map(|name| operator.ints(&format!("{prefix}_{name}")));
    match lists.iter().position(|list| list.len() != length) {
        Some(at) => {
            Err(damaged(format!("`{prefix}_{}` does not have {length} entries", names[at])))
        }
        None => Ok(lists),
    }
}

/// What a leaf adds, as pairs of an output and a value.
type Weights = Vec<(usize, f64)>;

/// A tree whose leaves are as wide as the outputs that any of them adds to.
fn tree(nodes: &[Node], leaves: &[Weights], precision: Precision) -> Result<Tree> {
    let outputs = || leaves.iter().flatten().map(|&(output, _)| output);
    let first = outputs().min().unwrap_or(0);
    let width = outputs().max().unwrap_or(0) - first + 1;
    limits::OUTPUTS.check(width)?;
    limits::LEAF_VALUES.check(leaves.len() * width)?;
    let mut values = vec![0.0; leaves.len() * width];
    for (row, weights) in values.chunks_exact_mut(width).zip(leaves) {
        for &(output, weight) in weights {
            if row[output - first] != 0.0 {
                return Err(damaged(format!("a leaf has two weights for output {output}")));
            }
            let single = precision == Precision::Single;
            row[output - first] = if single { f64::from(weight as f32) } else { weight };
        }
    }
    Ok(Tree::new(nodes, &values, width)?.for_output(first))
}

/// The trees of `TreeEnsembleClassifier`, whose leaf lists start with "class", or of
/// `TreeEnsembleRegressor`, whose leaf lists start with "target".
pub(super) fn keyed(operator: &Operator, prefix: &str, precision: Precision) -> Result<Vec<Tree>> {
    let mut weights = keyed_weights(operator, prefix)?;

    let (modes, thresholds) = (operator.texts("nodes_modes"), operator.reals("nodes_values")?);
    let names = ["treeids", "nodeids", "featureids", "truenodeids", "falsenodeids"];
    let [tree_ids, ids, inputs, yes, no] = lists(operator, "nodes", names, modes.len())?;
    same_lengths(&[("nodes_modes", modes.len()), ("nodes_values", thresholds.len())])?;
    let mut members: IndexMap<i64, Vec<usize>> = IndexMap::new();
    tree_ids.iter().enumerate().for_each(|(at, &id)| members.entry(id).or_default().push(at));
    let trees = each_tree(members, |_, (tree_id, members)| {
        let numbers: HashMap<i64, usize> = members.iter().map(|&at| ids[at]).zip(0..).collect();
        if numbers.len() != members.len() {
            return Err(damaged("two nodes have the same number"));
        }
        let link = |id: i64| match numbers.get(&id) {
            Some(&Tree::ROOT) => Err(damaged("a link leads to the first node, as in a cycle")),
            Some(&number) => Ok(number),
            None => Err(damaged(format!("a link leads to node {id}, which does not exist"))),
        };
        let (mut nodes, mut leaves) = (Vec::new(), Vec::new());
        for at in members {
            let own = weights.remove(&(tree_id, ids[at])).unwrap_or_default();
            if modes[at] == "LEAF" {
                nodes.push(Node::Leaf(leaves.len()));
                leaves.push(own);
            } else {
                let links = [link(yes[at])?, link(no[at])?];
                nodes.push(branch(&modes[at], inputs[at], thresholds[at], links, precision)?);
            }
        }
        tree(&nodes, &leaves, precision)
    })?;
    if weights.is_empty() { Ok(trees) } else { Err(damaged("a weight belongs to no node")) }
}

/// The weights of each leaf, by its tree's id and its own.
fn keyed_weights(operator: &Operator, prefix: &str) -> Result<HashMap<(i64, i64), Weights>> {
    let values = operator.reals(&format!("{prefix}_weights"))?;
    let [trees, nodes, outputs] =
        lists(operator, prefix, ["treeids", "nodeids", "ids"], values.len())?;
    let mut weights: HashMap<_, Weights> = HashMap::new();
    for (at, value) in values.into_iter().enumerate() {
        let weight = (position(outputs[at], "output")?, value);
        weights.entry((trees[at], nodes[at])).or_default().push(weight);
    }
    Ok(weights)
}

/// The trees of `TreeEnsemble`, which lists splits and leaves apart.
pub(super) fn indexed(operator: &Operator, precision: Precision) -> Result<Vec<Tree>> {
    let (modes, thresholds) = (operator.reals("nodes_modes")?, operator.reals("nodes_splits")?);
    same_lengths(&[("nodes_modes", modes.len()), ("nodes_splits", thresholds.len())])?;
    let names = ["featureids", "truenodeids", "trueleafs", "falsenodeids", "falseleafs"];
    let [inputs, yes, yes_is_leaf, no, no_is_leaf] = lists(operator, "nodes", names, modes.len())?;
    let values = operator.reals("leaf_weights")?;
    let [outputs] = lists(operator, "leaf", ["targetids"], values.len())?;
    let mut seen = HashSet::new();
    each_tree(operator.ints("tree_roots"), |_, &root| {
        let (mut nodes, mut leaves) = (Vec::new(), Vec::new());
        // The place in the lists of each node so far, and whether it is among the leaves.
        let mut places = vec![(root, false)];
        while let Some(&(place, is_leaf)) = places.get(nodes.len()) {
            let count = if is_leaf { values.len() } else { inputs.len() };
            let Some(at) = usize::try_from(place).ok().filter(|&at| at < count) else {
                return Err(damaged(format!("a link leads to node {place}, which does not exist")));
            };
            if is_leaf {
                nodes.push(Node::Leaf(leaves.len()));
                leaves.push(vec![(position(outputs[at], "output")?, values[at])]);
            } else if seen.insert(at) {
                let mode = MODES.get(modes[at] as usize).unwrap_or(&"?");
                let links = [places.len(), places.len() + 1];
                nodes.push(branch(mode, inputs[at], thresholds[at], links, precision)?);
                places.extend([(yes[at], yes_is_leaf[at] != 0), (no[at], no_is_leaf[at] != 0)]);
            } else {
                return Err(damaged(format!("node {at} is reached twice, as in a cycle")));
            }
        }
        // This is how the operator spells a tree with no split.
        if places.len() == 3 && places[1] == places[2] {
            nodes = vec![Node::Leaf(0)];
        }
        tree(&nodes, &leaves, precision)
    })
}
