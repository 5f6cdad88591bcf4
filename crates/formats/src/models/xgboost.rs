//! XGBoost's `save_model`, as JSON or UBJSON.

use std::collections::HashMap;

use acasxu_core::model::ensemble::{Precision, Summation, damaged};
use acasxu_core::space::last_float_where;
use acasxu_core::{Ensemble, Error, Node, OutputKind, Result, Split, Tree, limits};
use serde::Deserialize;

use super::content::ReadOptions;
use super::json::{Json, Real};
use super::link::Link;
use super::source::{
    Meaning, SourceModel, each_tree, multi_label, position, same_lengths, unsupported,
};
use super::{threshold, ubjson};

#[derive(Deserialize)]
struct File {
    learner: Learner,
}

#[derive(Deserialize)]
struct Learner {
    #[serde(default)]
    attributes: Parameters,
    #[serde(default)]
    feature_names: Vec<String>,
    gradient_booster: Booster,
    learner_model_param: Parameters,
    objective: Objective,
}

/// XGBoost stores every parameter as a string.
#[derive(Default, Deserialize)]
#[serde(transparent)]
struct Parameters(HashMap<String, String>);

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct Booster {
    name: String,
    model: Option<Trees>,
    /// DART wraps an ordinary booster, and gives each of its trees a weight.
    gbtree: Option<Box<Booster>>,
    weight_drop: Option<Vec<Real>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trees {
    trees: Option<Vec<StoredTree>>,
    tree_info: Vec<usize>,
    iteration_indptr: Vec<usize>,
    gbtree_model_param: Parameters,
    weight_drop: Option<Vec<Real>>,
}

#[derive(Deserialize)]
struct StoredTree {
    left_children: Vec<i64>,
    right_children: Vec<i64>,
    split_indices: Vec<i64>,
    split_conditions: Vec<Real>,
    #[serde(default)]
    split_type: Vec<i64>,
    #[serde(default)]
    base_weights: Vec<Real>,
    leaf_weights: Option<Vec<Real>>,
    tree_param: Parameters,
}

pub(super) fn read_json(json: &Json, options: ReadOptions) -> Result<SourceModel> {
    json.parse::<File>()?.learner.into_source(options)
}

pub(super) fn read_ubjson(bytes: &[u8], options: ReadOptions) -> Result<SourceModel> {
    ubjson::parse::<File>(bytes)?.learner.into_source(options)
}

impl Parameters {
    fn number(&self, key: &str) -> Result<Option<usize>> {
        let parse =
            |text: &String| text.parse().map_err(|_| damaged(format!("`{key}` is `{text:.40}`")));
        self.0.get(key).map(parse).transpose()
    }

    /// Early releases leave some counts out, or store 0 for 1.
    fn count(&self, key: &str) -> Result<usize> {
        Ok(self.number(key)?.unwrap_or(1).max(1))
    }
}

impl Learner {
    fn into_source(self, options: ReadOptions) -> Result<SourceModel> {
        let parameters = &self.learner_model_param;
        let classes = parameters.count("num_class")?;
        let outputs = classes.max(parameters.count("num_target")?);
        limits::OUTPUTS.check(outputs)?;
        let stored = self.gradient_booster.into_trees()?;
        let mut trees = stored.build()?;
        let mut doubt = None;
        if let Some(best) = self.attributes.number("best_iteration")?.filter(|_| !options.all_trees)
        {
            let (kept, all) = (stored.trees_up_to(best, outputs)?, trees.len());
            // scikit-learn's wrappers mark their files, and predict with the best round.
            let is_marked = self.attributes.0.contains_key("scikit_learn");
            doubt = (kept < all && !is_marked).then(|| two_meanings(best, kept, all));
            trees.truncate(kept);
        }
        let objective = self.objective.name.as_str();
        let base = Base::of(objective)?;
        let start =
            base.margins(parameters.0.get("base_score").map_or("", |text| text), outputs)?;
        let summation = Summation { precision: Precision::Single, start, steps: Vec::new() };
        let inputs = parameters.number("num_feature")?.unwrap_or(0);
        let ensemble = Ensemble::with_summation(inputs, trees, summation, OutputKind::Costs)?;
        let classifies = classes > 1 || objective.starts_with("binary:");
        let link = match (objective, base) {
            _ if objective.starts_with("multi:") => Some(Link::Softmax),
            ("binary:hinge", _) => Some(Link::Other("the step of binary:hinge")),
            (_, Base::Logit) => Some(Link::Sigmoid),
            (_, Base::Log) => Some(Link::Exp),
            (_, Base::Plain) => None,
        };
        let source = match base {
            _ if !classifies => SourceModel::regression(ensemble, link),
            _ if outputs > 1 && objective.starts_with("binary:") => return Err(multi_label()),
            _ if outputs > 1 => SourceModel::new(ensemble, Meaning::ClassScores),
            Base::Logit => SourceModel::new(ensemble, sigmoid_above_half()),
            _ => SourceModel::new(ensemble, Meaning::MARGIN),
        };
        Ok(SourceModel { input_names: self.feature_names, link, doubt, ..source })
    }
}

fn two_meanings(best: usize, kept: usize, all: usize) -> Error {
    unsupported(format!(
        "training stopped early, so the file has two meanings: XGBClassifier takes the {kept} trees \
         up to best_iteration, and Booster.predict all {all}, as does \
         --all-trees"
    ))
    .fix(format!(
        "add --all-trees (all_trees = true), or save only the best rounds: \
         booster[:{}].save_model(\"m.json\")",
        best + 1
    ))
}

/// The label comes from a sigmoid in `f32`, which stays at one half a little past zero.
fn sigmoid_above_half() -> Meaning {
    let cut = last_float_where(|margin| 1.0 / (1.0 + libm::exp(-margin) as f32) <= 0.5);
    Meaning::Binary { cut, probability: false }
}

/// How an objective turns its `base_score` into a margin.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    Plain,
    Logit,
    Log,
}

impl Base {
    fn of(objective: &str) -> Result<Self> {
        match objective.split_once(':').unwrap_or_default() {
            ("binary" | "reg", "logistic") => Ok(Self::Logit),
            ("count", "poisson") | ("reg", "gamma" | "tweedie") | ("survival", "cox" | "aft") => {
                Ok(Self::Log)
            }
            ("multi", "softprob" | "softmax")
            | ("binary", "logitraw" | "hinge")
            | ("reg", "squarederror" | "linear" | "squaredlogerror" | "absoluteerror")
            | ("reg", "pseudohubererror" | "quantileerror")
            | ("rank", "pairwise" | "ndcg" | "map") => Ok(Self::Plain),
            _ => Err(unsupported(format!(
                "the XGBoost objective `{objective:.40}` is not supported"
            ))
            .fix("train with multi:softprob, binary:logistic or reg:squarederror")),
        }
    }

    /// `base_score` is one number for all outputs, or a list in brackets.
    fn margins(self, base_score: &str, outputs: usize) -> Result<Vec<f64>> {
        let ln = |value: f32| libm::log(f64::from(value)) as f32;
        let margin = |text: &str| {
            let score: f32 = text.trim().parse().ok()?;
            Some(f64::from(match self {
                Self::Plain => score,
                Self::Logit => -ln(1.0 / score - 1.0),
                Self::Log => ln(score),
            }))
        };
        let margins: Option<Vec<f64>> =
            base_score.trim_matches(['[', ']']).split(',').map(margin).collect();
        match margins {
            Some(one) if one.len() == 1 => Ok(one.repeat(outputs)),
            Some(each) if each.len() == outputs => Ok(each),
            _ => Err(damaged(format!("`base_score` does not fit its {outputs} outputs"))),
        }
    }
}

impl Booster {
    fn into_trees(self) -> Result<Trees> {
        if self.name == "gblinear" {
            return Err(unsupported("the XGBoost model is linear (gblinear): it has no trees")
                .fix("train with booster=\"gbtree\""));
        }
        let mut trees = self.gbtree.map_or(self.model, |inner| inner.model).unwrap_or_default();
        trees.weight_drop = self.weight_drop.or(trees.weight_drop);
        if self.name == "dart" && trees.weight_drop.is_none() {
            return Err(damaged("the DART model has no `weight_drop`"));
        }
        Ok(trees)
    }
}

impl Trees {
    fn build(&self) -> Result<Vec<Tree>> {
        let trees = self.trees.as_ref().ok_or_else(|| {
            unsupported("the XGBoost file has no trees, like one from save_config")
                .fix("save the model with save_model(\"model.json\")")
        })?;
        let weights = self.weight_drop.clone().unwrap_or_else(|| vec![Real(1.0); trees.len()]);
        same_lengths(&[
            ("trees", trees.len()),
            ("tree_info", self.tree_info.len()),
            ("weight_drop", weights.len()),
        ])?;
        each_tree(trees, |n, tree| {
            Ok(tree.build(weights[n].single())?.for_output(self.tree_info[n]))
        })
    }

    /// How many trees the rounds up to and including `round` have.
    fn trees_up_to(&self, round: usize, outputs: usize) -> Result<usize> {
        let rounds = round.saturating_add(1);
        if self.iteration_indptr.is_empty() {
            let parallel = self.gbtree_model_param.count("num_parallel_tree")?;
            return Ok(rounds.saturating_mul(parallel).saturating_mul(outputs));
        }
        Ok(self.iteration_indptr.get(rounds).copied().unwrap_or(usize::MAX))
    }
}

impl StoredTree {
    fn build(&self, weight: f32) -> Result<Tree> {
        if self.split_type.iter().any(|&kind| kind != 0) {
            return Err(unsupported("XGBoost's categorical splits are not supported")
                .fix("train on numeric columns only, without enable_categorical"));
        }
        same_lengths(&[
            ("left_children", self.left_children.len()),
            ("right_children", self.right_children.len()),
            ("split_indices", self.split_indices.len()),
            ("split_conditions", self.split_conditions.len()),
        ])?;
        let width = self.tree_param.count("size_leaf_vector")?;
        let values = match &self.leaf_weights {
            _ if width == 1 => &self.split_conditions,
            Some(values) => values,
            None => &self.base_weights,
        };
        let rows_by_right_child = width > 1 && self.leaf_weights.is_some();
        let node = |n: usize| -> Result<Node> {
            let (left, right) = (self.left_children[n], self.right_children[n]);
            Ok(match left {
                -1 if rows_by_right_child => Node::Leaf(position(right, "leaf")?),
                -1 => Node::Leaf(n),
                _ => {
                    let input = position(self.split_indices[n], "input")?;
                    let threshold = threshold::single_below(self.split_conditions[n].single());
                    let (low, high) = (position(left, "node")?, position(right, "node")?);
                    Node::Branch { split: Split { input, threshold }, low, high }
                }
            })
        };
        let mut nodes = Vec::with_capacity(self.left_children.len());
        for number in 0..self.left_children.len() {
            nodes.push(node(number)?);
        }
        let values: Vec<f64> = values.iter().map(|v| f64::from(v.single() * weight)).collect();
        Tree::new(&nodes, &values, width)
    }
}
