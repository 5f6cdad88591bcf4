//! LightGBM: what its text and JSON files have in common.

pub(super) mod json;
pub(super) mod text;

use acasxu_core::model::ensemble::{Step, Summation, damaged};
use acasxu_core::{Ensemble, Error, Node, OutputKind, Result, Split, Tree, limits};

use serde_json::Value;

use super::source::{Link, Meaning, SourceModel, unsupported};
use super::threshold;

/// LightGBM reads every input of at most this size as zero.
const NEAR_ZERO: f64 = 1e-35_f32 as f64;

/// Objectives whose outputs are the predicted quantities themselves.
const PLAIN_OBJECTIVES: [&str; 8] =
    ["", "custom", "regression", "regression_l1", "huber", "fair", "quantile", "mape"];

/// A model from either kind of file.
struct Model {
    last_input: usize,
    input_names: Vec<String>,
    outputs: usize,
    /// Its name and then its options, with spaces between.
    objective: String,
    averaged: bool,
    /// For each column of pandas categories in the training data, its categories.
    categories: Value,
    trees: Vec<Tree>,
}

impl Model {
    fn into_source(self) -> Result<SourceModel> {
        let Self { last_input, input_names, outputs, objective, averaged, categories, trees } =
            self;
        if let Some(first) = categories.get(0) {
            return Err(unsupported(format!(
                "it was trained on pandas categories, such as {:.60}, and splits on their codes",
                first.to_string()
            ))
            .fix("train on numeric columns only: convert each with `astype(float)`"));
        }
        limits::OUTPUTS.check(outputs)?;
        if outputs == 0 || !trees.len().is_multiple_of(outputs) {
            return Err(damaged(format!("{} trees are not rounds of {outputs}", trees.len())));
        }
        let divisor = if averaged { trees.len() / outputs } else { 1 };
        let summation = Summation::plain(outputs).then(Step::Divide(divisor as f64));
        let trees = trees.into_iter().enumerate().map(|(n, tree)| tree.for_output(n % outputs));
        let inputs = last_input.saturating_add(1);
        let ensemble =
            Ensemble::with_summation(inputs, trees.collect(), summation, OutputKind::Costs)?;
        let link = link(&objective);
        let source = match objective.split(' ').next() {
            _ if outputs > 1 => SourceModel::new(ensemble, Meaning::ClassScores),
            Some("binary" | "cross_entropy") => SourceModel::new(ensemble, Meaning::MARGIN),
            _ if link.is_none() && !PLAIN_OBJECTIVES.contains(&objective.as_str()) => {
                SourceModel::new(ensemble.with_kind(OutputKind::Scores), Meaning::Regression)
            }
            _ => SourceModel::regression(ensemble, link),
        };
        Ok(SourceModel { input_names, link, ..source })
    }
}

fn link(objective: &str) -> Option<Link> {
    let is_plain_sigmoid = objective.split(' ').any(|option| option == "sigmoid:1");
    Some(match objective.split(' ').next().unwrap_or_default() {
        _ if PLAIN_OBJECTIVES.contains(&objective) => return None,
        "lambdarank" | "rank_xendcg" => return None,
        "multiclass" => Link::Softmax,
        "cross_entropy" => Link::Sigmoid,
        "binary" | "multiclassova" if is_plain_sigmoid => Link::Sigmoid,
        "binary" | "multiclassova" => Link::Other("a scaled logistic function"),
        "poisson" | "gamma" | "tweedie" => Link::Exp,
        _ => Link::Other("the link function of its objective"),
    })
}

/// The nodes of one tree, and the splits at which inputs near zero count as missing.
#[derive(Default)]
struct Nodes {
    nodes: Vec<Node>,
    /// A branch's number, and whether missing values go low there.
    zero_is_missing: Vec<(usize, bool)>,
}

fn split(input: usize, stored: f64) -> Split {
    let as_read = |x: f64| if x.abs() <= NEAR_ZERO { 0.0 } else { x };
    Split { input, threshold: threshold::exact(stored, stored, |x| as_read(x) <= stored) }
}

impl Nodes {
    fn build(self, values: &[f64]) -> Result<Tree> {
        // This also rules out a cycle, which unfolding could not survive.
        let plain = Tree::new(&self.nodes, values, 1)?;
        let Self { mut nodes, zero_is_missing } = self;
        let count = nodes.len();
        for (number, missing_goes_low) in zero_is_missing {
            if let branch @ Node::Branch { split, low, high } = nodes[number]
                && missing_goes_low != (0.0 <= split.threshold)
            {
                // The band round zero goes against the threshold, so two splits cut it out first.
                let at = |threshold| Split { threshold, ..split };
                let (usual, upper) = (nodes.len(), nodes.len() + 1);
                let missing = if missing_goes_low { low } else { high };
                nodes.extend([
                    branch,
                    Node::Branch { split: at(NEAR_ZERO), low: missing, high: usual },
                ]);
                let split = at((-NEAR_ZERO).next_down());
                nodes[number] = Node::Branch { split, low: usual, high: upper };
            }
        }
        if nodes.len() == count { Ok(plain) } else { Tree::unfolded(|n| nodes[n], values, 1) }
    }
}

fn categorical() -> Error {
    unsupported("LightGBM's categorical splits are not supported")
        .fix("train on numeric columns only, without categorical_feature")
}

fn linear_leaves() -> Error {
    unsupported("LightGBM's linear leaves are not supported").fix("train with linear_tree=false")
}
