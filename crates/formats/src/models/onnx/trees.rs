//! What an ONNX tree operator computes, as ONNX Runtime does it on one thread.

use acasxu_core::model::ensemble::{Precision, Step, Summation, damaged};
use acasxu_core::{Ensemble, Error, OutputKind, Result, Split, Tree, limits};

use super::classes::Ending;
use super::graph::Graph;
use super::proto::Operator;
use super::row::Row;
use super::scaler::Scaler;
use super::tail::{self, OWN_FILE, Tail};
use super::tree_lists::{self, Listed};
use super::wire_lists::WireLists;
use crate::models::link::Link;
use crate::models::source::{Meaning, Metadata, SourceModel, position, unsupported};

/// In the order of their numbers in `TreeEnsemble`.
const AGGREGATES: [&str; 4] = ["AVERAGE", "SUM", "MIN", "MAX"];
const TRANSFORMS: [&str; 5] = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"];

pub(super) fn read(
    graph: &Graph,
    operator: &Operator,
    lists: &WireLists,
    ours: Option<Metadata>,
) -> Result<SourceModel> {
    let scaler = Scaler::before(graph, operator)?;
    tail::check_outputs(graph, operator)?;
    let transform = choice(operator, "post_transform", &TRANSFORMS, "NONE", &["SOFTMAX_ZERO"])?;
    let trees = Trees { graph, operator, lists, precision: scaler.precision, transform };
    let source = match &*operator.op_type {
        "TreeEnsembleClassifier" => trees.classifier()?,
        _ => trees.regressor(ours.is_some())?,
    };
    let mut ensemble = scaler.fold_into(source.ensemble)?;
    if !graph.columns.is_sorted() {
        ensemble = ensemble.map_splits(|at| Split { input: graph.columns[at.input], ..at })?;
    }
    let source = match ours {
        Some(metadata) => metadata.around(ensemble),
        None => SourceModel { ensemble, input_names: graph.input_names.clone(), ..source },
    };
    Ok(SourceModel { types: Some(graph.types()), ..source })
}

/// An attribute that is one of `names`, or its number.
fn choice(
    operator: &Operator,
    attribute: &str,
    names: &[&'static str],
    default: &'static str,
    refused: &[&str],
) -> Result<&'static str> {
    let chosen = match (operator.text(attribute), operator.int(attribute)) {
        (Some(text), _) => names.iter().find(|name| **name == text),
        (None, Some(number)) => usize::try_from(number).ok().and_then(|number| names.get(number)),
        (None, None) => Some(&default),
    };
    match chosen {
        Some(name) if refused.contains(name) => {
            Err(unsupported(format!("{attribute} = {name} is not supported")).fix(OWN_FILE))
        }
        Some(name) => Ok(name),
        None => Err(damaged(format!("`{attribute}` has an unknown value"))),
    }
}

fn missing_weights() -> Error {
    unsupported("an output has no weight for some inputs, and runtimes differ on what it is then")
        .fix(OWN_FILE)
}

struct Trees<'a> {
    graph: &'a Graph<'a>,
    operator: &'a Operator,
    lists: &'a WireLists<'a>,
    precision: Precision,
    transform: &'static str,
}

impl Trees<'_> {
    fn link(&self) -> Option<Link> {
        match self.transform {
            "NONE" => None,
            "SOFTMAX" => Some(Link::Softmax),
            "LOGISTIC" => Some(Link::Sigmoid),
            _ => Some(Link::Other("the probit function")),
        }
    }

    /// The trees' sum, divided by `divisor`, plus `base`.
    fn sum(
        &self,
        trees: Vec<Tree>,
        outputs: usize,
        divisor: usize,
        base: Vec<f64>,
    ) -> Result<Ensemble> {
        limits::OUTPUTS.check(outputs)?;
        let summation = Summation { precision: self.precision, ..Summation::plain(outputs) };
        let tested = trees.iter().flat_map(Tree::splits).map(|split| split.input.saturating_add(1));
        let inputs = self.graph.inputs.unwrap_or_else(|| tested.max().unwrap_or(1));
        let sum = Ensemble::with_summation(inputs, trees, summation, OutputKind::Costs)?;
        let mean = tail::rounded(sum, Step::Divide(divisor as f64), self.precision)?;
        if base.is_empty() {
            Ok(mean)
        } else {
            tail::rounded(mean, Step::Add(base), self.precision)
        }
    }

    fn regressor(&self, is_ours: bool) -> Result<SourceModel> {
        let Self { graph, operator, precision, .. } = *self;
        let is_indexed = operator.op_type == "TreeEnsemble";
        let Listed { trees, always_scored, .. } = match is_indexed {
            true => {
                Listed { trees: tree_lists::indexed(operator, precision)?, ..Listed::default() }
            }
            false => tree_lists::keyed(operator, self.lists, "target", precision)?,
        };
        let outputs = position(operator.int("n_targets").unwrap_or(1), "output")?;
        let aggregate =
            choice(operator, "aggregate_function", &AGGREGATES, "SUM", &["MIN", "MAX"])?;
        let divisor = if aggregate == "AVERAGE" { trees.len() } else { 1 };
        let base = operator.reals("base_values")?;
        if base
            .iter()
            .zip(0..)
            .any(|(&bias, output)| bias != 0.0 && !always_scored.contains(&output))
        {
            return Err(missing_weights());
        }
        let mut ensemble = self.sum(trees, outputs, divisor, base)?;
        if !is_indexed && precision == Precision::Double {
            ensemble = ensemble.then(Step::RoundToSingle)?;
        }
        let batch =
            graph.input_shape.first().copied().flatten().filter(|_| graph.input_shape.len() > 1);
        let (link, row) = (self.link(), Row::new(graph, vec![1, outputs], batch.unwrap_or(1)));
        let precision = if is_indexed { precision } else { Precision::Single };
        Tail { ensemble, precision, link, row, is_ours }.follow(operator)
    }

    fn classifier(&self) -> Result<SourceModel> {
        tail::check_after_classifier(self.graph, self.operator)?;
        let listed = tree_lists::keyed(self.operator, self.lists, "class", self.precision)?;
        let (labels, base) = (Ending::of(self.graph).labels, self.operator.reals("base_values")?);
        let source = match self.operator.labels().len() {
            2 => self.binary(listed.trees, base)?,
            classes => self.multiclass(listed, classes, base)?,
        };
        Ok(SourceModel { labels, ..source })
    }

    fn multiclass(&self, listed: Listed, classes: usize, base: Vec<f64>) -> Result<SourceModel> {
        // With no base value, a class that no leaf names has no score, and cannot win.
        let Listed { trees, named, always_scored } = listed;
        let has_base = !base.is_empty();
        let has_negative = trees.iter().flat_map(Tree::values).any(|&weight| weight < 0.0);
        if !has_base && has_negative && !always_scored.is_superset(&named) {
            return Err(missing_weights());
        }
        let ensemble = self.sum(trees, classes, 1, base)?;
        let absent = (0..classes).map(|class| !has_base && !named.contains(&class));
        let source =
            SourceModel::new(ensemble.with_absent(absent.collect())?, Meaning::ClassScores);
        Ok(SourceModel { link: self.link(), ..source })
    }

    /// One score decides between the two classes, however it is stored.
    fn binary(&self, mut trees: Vec<Tree>, mut base: Vec<f64>) -> Result<SourceModel> {
        let has_two_scores = trees.iter().any(|tree| tree.outputs().end > 1);
        let mirrors = |tree: &Tree| {
            tree.outputs().end <= 2
                && (0..tree.leaf_count()).all(|leaf| tree.value(leaf, 0) == -tree.value(leaf, 1))
        };
        if !has_two_scores {
            base.dedup();
        }
        if base.len() > usize::from(!has_two_scores) {
            return Err(unsupported(
                "a two-class model with two scores and a bias (base_values) is not supported: \
                 ONNX Runtime and the library that trained it disagree on what it predicts",
            )
            .fix(format!("{OWN_FILE}, such as CatBoost's .cbm or JSON")));
        }
        if has_two_scores {
            if !trees.iter().all(mirrors) {
                return Err(unsupported(
                    "a two-class model with two unrelated scores is not supported",
                )
                .fix(OWN_FILE));
            }
            let second =
                |tree: &Tree| tree.with_leaves(0..1, |leaf, row| row[0] = tree.value(leaf, 1));
            trees = trees.iter().map(second).collect::<Result<_>>()?;
        }
        let is_positive =
            !has_two_scores && trees.iter().flat_map(Tree::values).all(|&weight| weight >= 0.0);
        let probability = is_positive && self.transform == "NONE";
        let meaning = Meaning::Binary { cut: if probability { 0.5 } else { 0.0 }, probability };
        let doubt = (is_positive && !probability).then(|| {
            unsupported(
                "the second class wins above 0, as in ONNX's reference; since no leaf is negative, \
                 ONNX Runtime differs, and gives that label only above 0.5",
            )
            .fix(OWN_FILE)
        });
        let link = match self.link() {
            _ if probability => None,
            Some(Link::Sigmoid) => Some(Link::Pair),
            _ => Some(Link::Other("a rule for two classes on which runtimes differ")),
        };
        Ok(SourceModel { doubt, link, ..SourceModel::new(self.sum(trees, 1, 1, base)?, meaning) })
    }
}
