//! VoTE's JSON: each tree as parallel lists with an entry for every node.

use acasxu_core::model::ensemble::{Step, Summation, damaged};
use acasxu_core::{Ensemble, Error, Node, OutputKind, Result, Split, Tree, limits};
use serde::{Deserialize, Serialize};

use super::forest;
use super::json::{Json, Real};
use super::source::{Link, Meaning, Provenance, SourceModel, each_tree, position, same_lengths};

#[derive(Serialize, Deserialize)]
struct File<Number> {
    #[serde(default)]
    post_process: PostProcess,
    /// Our own addition, for what the format has no place for.
    acasxu: Option<Extras>,
    trees: Vec<StoredTree<Number>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum PostProcess {
    #[default]
    None,
    Divisor,
    Softmax,
    Sigmoid,
}

#[derive(Serialize, Deserialize)]
struct Extras {
    meaning: Option<Meaning>,
    #[serde(default)]
    input_names: Vec<String>,
    kind: OutputKind,
    labels: Vec<String>,
    provenance: Provenance,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredTree<Number> {
    nb_inputs: usize,
    nb_outputs: usize,
    #[serde(default)]
    normalize: bool,
    left: Vec<i64>,
    right: Vec<i64>,
    feature: Vec<i64>,
    threshold: Vec<Number>,
    value: Vec<Vec<Number>>,
}

pub(super) fn read(json: &Json) -> Result<SourceModel> {
    let File::<Real> { post_process, acasxu, trees } = json.parse()?;
    let Some(&StoredTree { nb_inputs: inputs, nb_outputs: outputs, .. }) = trees.first() else {
        return Err(damaged("there are no trees"));
    };
    limits::OUTPUTS.check(outputs)?;
    let are_counts: Vec<bool> = trees.iter().map(|tree| tree.normalize).collect();
    let stored = each_tree(trees, |_, tree| tree.build(inputs, outputs))?;
    let (trees, counts) = forest::normalise(stored, &are_counts)?;
    let mut summation = Summation::plain(outputs);
    if post_process == PostProcess::Divisor {
        summation = summation.then(Step::Divide(trees.len() as f64));
    }
    let link = match post_process {
        PostProcess::Softmax => Some(Link::Softmax),
        PostProcess::Sigmoid => Some(Link::Sigmoid),
        _ => None,
    };
    let scores = link.is_some() || are_counts.contains(&true);
    let kind = if scores { OutputKind::Scores } else { OutputKind::Costs };
    let meaning = match (outputs, post_process) {
        (1, PostProcess::Sigmoid) => Meaning::MARGIN,
        (1, _) => Meaning::Regression,
        _ => Meaning::Unsigned,
    };
    let ensemble = Ensemble::with_summation(inputs, trees, summation, kind)?;
    let source = match acasxu {
        Some(Extras { meaning: stated, input_names, kind, labels, provenance }) => {
            let source = SourceModel::new(ensemble.with_kind(kind), stated.unwrap_or(meaning));
            SourceModel { labels, input_names, provenance, ..source }
        }
        None => SourceModel::new(ensemble, meaning),
    };
    Ok(SourceModel { counts, link, ..source })
}

impl StoredTree<Real> {
    fn build(self, inputs: usize, outputs: usize) -> Result<Tree> {
        if (self.nb_inputs, self.nb_outputs) != (inputs, outputs) {
            return Err(damaged("its numbers of inputs and outputs differ from the first tree's"));
        }
        same_lengths(&[
            ("left", self.left.len()),
            ("right", self.right.len()),
            ("feature", self.feature.len()),
            ("threshold", self.threshold.len()),
            ("value", self.value.len()),
        ])?;
        let mut values = Vec::new();
        let nodes = self.value.iter().enumerate().map(|(n, row)| {
            if self.left[n] >= 0 || self.right[n] >= 0 {
                let input = position(self.feature[n], "input")?;
                return Ok(Node::Branch {
                    split: Split { input, threshold: self.threshold[n].0 },
                    low: position(self.left[n], "node")?,
                    high: position(self.right[n], "node")?,
                });
            }
            if row.len() != outputs || row.is_empty() {
                return Err(damaged(format!("node {n} has {} values, not {outputs}", row.len())));
            }
            values.extend(row.iter().map(|value| value.0));
            Ok(Node::Leaf(values.len() / outputs - 1))
        });
        Tree::new(&nodes.collect::<Result<Vec<_>>>()?, &values, outputs)
    }
}

/// The file for a model that is a plain sum of its trees, or their mean.
pub(super) fn write(source: &SourceModel) -> Result<Vec<u8>> {
    let ensemble = &source.ensemble;
    let trees = source.counts.as_deref().unwrap_or(ensemble.trees());
    let stored = trees.iter().map(|tree| StoredTree {
        normalize: source.counts.is_some(),
        ..StoredTree::of(tree, ensemble.inputs(), ensemble.outputs())
    });
    let is_mean = !ensemble.summation().steps.is_empty();
    let file = File {
        post_process: match source.link {
            _ if is_mean => PostProcess::Divisor,
            Some(Link::Softmax) => PostProcess::Softmax,
            Some(Link::Sigmoid) => PostProcess::Sigmoid,
            _ => PostProcess::None,
        },
        acasxu: Some(Extras {
            meaning: Some(source.meaning),
            input_names: source.input_names.clone(),
            kind: ensemble.kind(),
            labels: source.labels.clone(),
            provenance: source.provenance.clone(),
        }),
        trees: stored.collect(),
    };
    serde_json::to_vec(&file).map_err(Error::new)
}

impl StoredTree<f64> {
    fn of(tree: &Tree, nb_inputs: usize, nb_outputs: usize) -> Self {
        let mut stored = Self { nb_inputs, nb_outputs, ..Self::default() };
        for node in (0..tree.node_count()).map(|number| tree.node(number)) {
            let ([left, right, feature], threshold, value) = match node {
                Node::Branch { split, low, high } => {
                    let links = [low, high, split.input].map(|link| link as i64);
                    (links, split.threshold, vec![-1.0; nb_outputs])
                }
                Node::Leaf(leaf) => {
                    ([-1; 3], -1.0, (0..nb_outputs).map(|k| tree.value(leaf, k)).collect())
                }
            };
            stored.left.push(left);
            stored.right.push(right);
            stored.feature.push(feature);
            stored.threshold.push(threshold);
            stored.value.push(value);
        }
        stored
    }
}
