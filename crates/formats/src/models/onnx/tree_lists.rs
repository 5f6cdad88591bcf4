//! The trees of an ONNX operator, from its parallel lists of nodes and leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use acasxu_core::model::ensemble::{Precision, damaged};
use acasxu_core::{Error, Node, Result, Split, Tree, limits};
use indexmap::IndexMap;

use super::proto::Operator;
use super::wire_lists::{Ints, WireLists};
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
        _ => return Err(unknown_mode(mode)),
    };
    let threshold = match (precision, strict) {
        (Precision::Single, false) => threshold::single_at_most(stored as f32),
        (Precision::Single, true) => threshold::single_below(stored as f32),
        (Precision::Double, false) => stored,
        (Precision::Double, true) => stored.next_down(),
    };
    Ok(Node::Branch { split: Split { input: position(input, "input")?, threshold }, low, high })
}

fn unknown_mode(mode: &str) -> Error {
    damaged(format!("`{mode:.40}` is not a kind of node"))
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
        Some(at) => Err(wrong_length(prefix, names[at], length)),
        None => Ok(lists),
    }
}

fn wrong_length(prefix: &str, name: &str, length: usize) -> Error {
    damaged(format!("`{prefix}_{name}` does not have {length} entries"))
}

/// What a leaf adds to an output.
struct Weight {
    leaf: usize,
    output: usize,
    value: f64,
}

/// A tree whose leaves are as wide as the outputs that any of them adds to.
fn tree(nodes: &[Node], leaves: usize, weights: &[Weight], precision: Precision) -> Result<Tree> {
    let outputs = || weights.iter().map(|weight| weight.output);
    let first = outputs().min().unwrap_or(0);
    let width = outputs().max().unwrap_or(0) - first + 1;
    limits::OUTPUTS.check(width)?;
    limits::LEAF_VALUES.check(leaves * width)?;
    let mut values = vec![0.0; leaves * width];
    for &Weight { leaf, output, value } in weights {
        let value = if precision == Precision::Single { f64::from(value as f32) } else { value };
        if std::mem::replace(&mut values[leaf * width + output - first], value) != 0.0 {
            return Err(damaged(format!("a leaf has two weights for output {output}")));
        }
    }
    Ok(Tree::new(nodes, &values, width)?.for_output(first))
}

/// An operator's trees, and which outputs they have weights for.
#[derive(Default)]
pub(super) struct Listed {
    pub trees: Vec<Tree>,
    /// The outputs that have a weight in some leaf.
    pub named: BTreeSet<usize>,
    /// Those that have one in every leaf of some tree. ONNX Runtime takes a missing weight for no
    /// score at all, where the standard takes it for zero.
    pub always_scored: BTreeSet<usize>,
}

/// The trees of `TreeEnsembleClassifier`, whose leaf lists start with "class", or of
/// `TreeEnsembleRegressor`, whose leaf lists start with "target".
pub(super) fn keyed(
    operator: &Operator,
    lists: &WireLists,
    prefix: &str,
    precision: Precision,
) -> Result<Listed> {
    if !operator.ints("nodes_treeids").is_empty() {
        // The lists could not be taken out, and would otherwise pass for those of no trees.
        return Err(damaged("it has a field of a kind that ONNX does not use"));
    }
    let reals = |name: &str| operator.reals(name).map(|tensor| Reals(tensor, lists.floats(name)));
    let values = reals(&format!("{prefix}_weights"))?;
    let mut weighted = by_tree(lists, prefix, ["nodeids", "ids"], values.len())?;
    let (modes, thresholds) = (modes(lists)?, reals("nodes_values")?);
    let names = ["nodeids", "featureids", "truenodeids", "falsenodeids"];
    let members = by_tree(lists, "nodes", names, modes.len())?;
    same_lengths(&[("nodes_modes", modes.len()), ("nodes_values", thresholds.len())])?;
    let stray = || damaged("a weight belongs to no node");
    let mut listed = Listed::default();
    let trees = each_tree(members, |_, (tree_id, runs)| {
        let members = Vec::from_iter(entries(runs));
        let numbers = Numbers::of(members.iter().map(|&(_, [id, ..])| id))?;
        let link = |id: i64| match numbers.get(id) {
            Some(Tree::ROOT) => Err(damaged("a link leads to the first node, as in a cycle")),
            Some(number) => Ok(number),
            None => Err(damaged(format!("a link leads to node {id}, which does not exist"))),
        };
        let (mut nodes, mut leaves) = (Vec::with_capacity(members.len()), 0);
        for (at, [_, input, yes, no]) in members {
            nodes.push(match MODES.get(usize::from(modes[at])) {
                Some(mode) => {
                    branch(mode, input, thresholds.get(at), [link(yes)?, link(no)?], precision)?
                }
                None => Node::Leaf(leaves),
            });
            leaves += usize::from(usize::from(modes[at]) == MODES.len());
        }
        let (mut weights, mut counts) = (Vec::new(), BTreeMap::<usize, usize>::new());
        for (at, [id, output]) in entries(weighted.swap_remove(&tree_id).unwrap_or_default()) {
            let output = position(output, "output")?;
            *counts.entry(output).or_default() += 1;
            if let Node::Leaf(leaf) = nodes[numbers.get(id).ok_or_else(stray)?] {
                weights.push(Weight { leaf, output, value: values.get(at) });
            }
        }
        listed.named.extend(counts.keys());
        counts.retain(|_, count| *count >= leaves);
        listed.always_scored.extend(counts.keys());
        tree(&nodes, leaves, &weights, precision)
    })?;
    if weighted.is_empty() { Ok(Listed { trees, ..listed }) } else { Err(stray()) }
}

/// Numbers that are stored as a tensor, or else as floats. Those stay as small as they are.
struct Reals(Vec<f64>, Vec<f32>);

impl Reals {
    fn len(&self) -> usize {
        if self.0.is_empty() { self.1.len() } else { self.0.len() }
    }

    fn get(&self, at: usize) -> f64 {
        self.0.get(at).copied().unwrap_or_else(|| self.1[at].into())
    }
}

/// For each node, the place of its test in [`MODES`]. That of a leaf is past the end.
fn modes(lists: &WireLists) -> Result<Vec<u8>> {
    let place = |text: &[u8]| {
        let found = MODES.iter().chain(&["LEAF"]).position(|mode| mode.as_bytes() == text);
        found.map(|place| place as u8).ok_or_else(|| unknown_mode(&String::from_utf8_lossy(text)))
    };
    lists.texts("nodes_modes").map(place).collect()
}

/// Neighbouring entries of one tree: their places, and `N` lists from there on.
type Run<'a, const N: usize> = (Range<usize>, [Ints<'a>; N]);

/// The entries of each tree in the lists called `prefix` and then each of `names`. All must have
/// this `length`.
fn by_tree<'a, const N: usize>(
    lists: &WireLists<'a>,
    prefix: &str,
    names: [&str; N],
    length: usize,
) -> Result<IndexMap<i64, Vec<Run<'a, N>>>> {
    let list = |name: &str| lists.ints(&format!("{prefix}_{name}"));
    let (mut ids, mut columns) = (list("treeids").peekable(), names.map(list));
    let (mut runs, mut first) = (IndexMap::<i64, Vec<_>>::new(), 0);
    while let Some(id) = ids.next() {
        let count = 1 + std::iter::from_fn(|| ids.next_if_eq(&id)).count();
        runs.entry(id).or_default().push((first..first + count, columns.clone()));
        first += count;
        if first > length {
            break;
        }
        if let Some(short) = columns.iter_mut().position(|column| column.nth(count - 1).is_none()) {
            return Err(wrong_length(prefix, names[short], length));
        }
    }
    match columns.iter_mut().position(|column| column.next().is_some()) {
        _ if first != length => Err(wrong_length(prefix, "treeids", length)),
        Some(long) => Err(wrong_length(prefix, names[long], length)),
        None => Ok(runs),
    }
}

/// The place of each entry of `runs`, and its numbers.
fn entries<const N: usize>(runs: Vec<Run<N>>) -> impl Iterator<Item = (usize, [i64; N])> {
    runs.into_iter().flat_map(|(places, mut columns)| {
        places.map(move |at| (at, columns.each_mut().map(|column| column.next().unwrap_or(0))))
    })
}

/// The ids of a tree's nodes in rising order, each with the node's number.
struct Numbers(Vec<(i64, usize)>);

impl Numbers {
    fn of(ids: impl Iterator<Item = i64>) -> Result<Self> {
        let mut sorted = Vec::from_iter(ids.zip(0..));
        sorted.sort_unstable();
        match sorted.is_sorted_by(|a, b| a.0 < b.0) {
            true => Ok(Self(sorted)),
            false => Err(damaged("two nodes have the same number")),
        }
    }

    fn get(&self, id: i64) -> Option<usize> {
        // Most writers count from zero and leave no gap.
        let usual = self.0.get(id as usize).filter(|pair| pair.0 == id);
        let search = || Some(&self.0[self.0.binary_search_by_key(&id, |pair| pair.0).ok()?]);
        usual.or_else(search).map(|pair| pair.1)
    }
}

/// The trees of `TreeEnsemble`, which lists splits and leaves apart.
pub(super) fn indexed(operator: &Operator, precision: Precision) -> Result<Vec<Tree>> {
    let (modes, thresholds) = (operator.reals("nodes_modes")?, operator.reals("nodes_splits")?);
    same_lengths(&[("nodes_modes", modes.len()), ("nodes_splits", thresholds.len())])?;
    let names = ["featureids", "truenodeids", "trueleafs", "falsenodeids", "falseleafs"];
    let [inputs, yes, yes_is_leaf, no, no_is_leaf] = lists(operator, "nodes", names, modes.len())?;
    let values = operator.reals("leaf_weights")?;
    let [outputs] = lists(operator, "leaf", ["targetids"], values.len())?;
    let mut seen = vec![false; inputs.len()];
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
                let output = position(outputs[at], "output")?;
                leaves.push(Weight { leaf: leaves.len(), output, value: values[at] });
            } else if !std::mem::replace(&mut seen[at], true) {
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
        tree(&nodes, leaves.len(), &leaves, precision)
    })
}
