//! The nearest model that a format can hold, and what is lost on the way to it.

use std::borrow::Cow;

use acasxu_core::model::ensemble::{Precision, Step, Summation};
use acasxu_core::{Ensemble, Result, Tree, limits};

use super::{Target, peers};
use crate::models::forest;
use crate::models::source::{Link, Meaning, Metadata, SourceModel};

/// Only our own format, and VoTE's with a sigmoid, have a place for the cut between two classes.
/// The others get two scores.
pub(super) fn with_class_outputs(
    source: &SourceModel,
    target: Target,
) -> Result<Cow<'_, SourceModel>> {
    let keeps_margin =
        target == Target::Native || target == Target::Vote && source.link == Some(Link::Sigmoid);
    if keeps_margin || !matches!(source.meaning, Meaning::Binary { .. }) {
        return Ok(Cow::Borrowed(source));
    }
    let ensemble = source.clone().into_class_outputs()?;
    Ok(Cow::Owned(SourceModel {
        meaning: Meaning::ClassScores,
        ..Metadata::of(source).around(ensemble)
    }))
}

/// The model that will be written, and the causes of any difference from `source`.
pub(super) fn lower(
    source: &SourceModel,
    target: Target,
) -> Result<(Cow<'_, SourceModel>, Vec<String>)> {
    if target == Target::Native || holds_counts(source, target) {
        return Ok((Cow::Borrowed(source), Vec::new()));
    }
    let original = &source.ensemble;
    let (trees, steps) = original.as_plain_sum()?;
    let mut sum = Sum { trees, steps: steps.to_vec(), causes: Vec::new() };
    if original.summation().precision == Precision::Single || steps.contains(&Step::RoundToSingle) {
        sum.causes
            .push("the model rounds its sums to single precision, and the file does not".into());
        sum.steps.retain(|step| *step != Step::RoundToSingle);
    }
    let mut absent = original.absent().to_vec();
    if target != Target::Onnx {
        let leaves: usize = sum.trees.iter().map(Tree::leaf_count).sum();
        limits::LEAF_VALUES.check(leaves * original.outputs())?;
        let is_mean = sum.steps == [Step::Divide(sum.trees.len() as f64)];
        if !(target == Target::Vote && is_mean && !absent.contains(&true)) {
            sum.fold_steps()?;
        }
        sum.price_out(source)?;
        absent.fill(false);
    }
    let summation = Summation { steps: sum.steps, ..Summation::plain(original.outputs()) };
    let ensemble =
        Ensemble::with_summation(original.inputs(), sum.trees, summation, original.kind())?;
    let mut ensemble = ensemble.with_absent(absent)?;
    if target == Target::Vote && ensemble.trees().iter().any(peers::has_subnormals) {
        ensemble = peers::without_subnormals(&ensemble)?;
        sum.causes.push(peers::SUBNORMALS.into());
    }
    let written = SourceModel { link: source.link, ..Metadata::of(source).around(ensemble) };
    Ok((Cow::Owned(written), sum.causes))
}

/// Whether the model is a forest that can be written with its class counts.
fn holds_counts(source: &SourceModel, target: Target) -> bool {
    let Some(counts) = &source.counts else { return false };
    let is_mean = counts.len() == 1 || !source.ensemble.summation().steps.is_empty();
    let are_whole = || counts.iter().flat_map(Tree::values).all(|&n| f64::from(n as u32) == n);
    counts.iter().flat_map(Tree::splits).all(|split| split.threshold.is_finite())
        && (target == Target::Vote && !counts.iter().any(peers::has_subnormals)
            || target == Target::Silva && is_mean && are_whole())
}

struct Sum {
    trees: Vec<Tree>,
    steps: Vec<Step>,
    causes: Vec<String>,
}

impl Sum {
    /// Moves every step into the trees.
    fn fold_steps(&mut self) -> Result<()> {
        for step in std::mem::take(&mut self.steps) {
            let (verb, by) = match step {
                Step::Multiply(by) => ("multiplies", by),
                Step::Divide(by) => ("divides", by),
                Step::Add(terms) => {
                    self.trees.push(Tree::constant(&terms)?);
                    continue;
                }
                Step::RoundToSingle => continue,
            };
            self.causes
                .push(format!("the model {verb} its sums by {by}, and the file {verb} each leaf"));
            for tree in &mut self.trees {
                *tree = forest::map_leaves(tree, |_, value| step.apply(0, value))?;
            }
        }
        Ok(())
    }

    /// Gives each absent output a constant with which it can never win.
    fn price_out(&mut self, source: &SourceModel) -> Result<()> {
        let absent = source.ensemble.absent();
        if !absent.contains(&true) {
            return Ok(());
        }
        let bound: f64 = self.trees.iter().map(|tree| peers::largest(tree.values())).sum();
        let mut price = 1e6;
        while price <= 4.0 * bound {
            price *= 10.0;
        }
        if !source.meaning.lowest_wins() {
            price = -price;
        }
        let prices: Vec<f64> =
            absent.iter().map(|&absent| if absent { price } else { 0.0 }).collect();
        self.trees.push(Tree::constant(&prices)?);
        let names = source.class_names().into_iter().zip(absent).filter(|(_, absent)| **absent);
        let names = names.map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        self.causes.push(format!(
            "the format cannot mark class {names} as absent, so it gets {price:e}, which never wins"
        ));
        Ok(())
    }
}
