//! What VoTE and Silva need of a model, beyond what their formats can spell.

use acasxu_core::model::ensemble::{Step, Summation};
use acasxu_core::{Ensemble, Result, Split, Tree};

use super::Target;
use crate::models::forest;
use crate::models::source::{Meaning, SourceModel};

/// Silva takes `exp` of each sum, which overflows a little past 709.
const LARGEST_SCORE: f64 = 512.0;

pub(super) const SUBNORMALS: &str = "VoTE's parser stops at a number within 2.3e-308 of zero, so \
    such thresholds and leaves move out of that range; a tree's path changes only for an input in it";

/// The model that picks the same class by its highest output, and a note on how it differs.
pub fn highest_wins(
    mut source: SourceModel,
    target: Target,
) -> Result<(SourceModel, Option<String>)> {
    let mut changes = Vec::new();
    if source.meaning.lowest_wins() {
        source.ensemble = source.ensemble.negated();
        (source.meaning, source.counts, source.link) = (Meaning::ClassScores, None, None);
        changes.push("negated".to_owned());
    }
    let is_sum = source.counts.is_none() && !matches!(source.meaning, Meaning::Binary { .. });
    let halvings = (bound(&source.ensemble) / LARGEST_SCORE).log2().ceil() as i32;
    if target == Target::Silva && is_sum && halvings > 0 {
        // A power of two changes no rounding, and so no winner.
        let factor = libm::scalbn(1.0, -halvings);
        source.ensemble = with_values(&source.ensemble, |value| value * factor)?;
        changes.push(format!("divided by {}, so that Silva's exp does not overflow", 1.0 / factor));
    }
    let note = (!changes.is_empty()).then(|| format!("the outputs are {}", changes.join(" and ")));
    Ok((source, note))
}

/// No output is further from zero.
fn bound(ensemble: &Ensemble) -> f64 {
    let Summation { start, steps, .. } = ensemble.summation();
    let sum =
        largest(start) + ensemble.trees().iter().map(|tree| largest(tree.values())).sum::<f64>();
    steps.iter().fold(sum, |bound, step| match step {
        Step::Add(terms) => bound + largest(terms),
        other => other.apply(0, bound).abs(),
    })
}

pub(super) fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| most.max(value.abs()))
}

/// The ensemble with `change` applied to every leaf value and bias.
fn with_values(ensemble: &Ensemble, change: impl Fn(f64) -> f64) -> Result<Ensemble> {
    let trees = ensemble.trees().iter().map(|tree| forest::map_leaves(tree, |_, v| change(v)));
    let mut summation = ensemble.summation().clone();
    let biases = summation.steps.iter_mut().flat_map(|step| match step {
        Step::Add(terms) => &mut terms[..],
        _ => &mut [],
    });
    biases.chain(&mut summation.start).for_each(|bias| *bias = change(*bias));
    let trees = trees.collect::<Result<_>>()?;
    Ensemble::with_summation(ensemble.inputs(), trees, summation, ensemble.kind())?
        .with_absent(ensemble.absent().to_vec())
}

pub(super) fn has_subnormals(tree: &Tree) -> bool {
    tree.splits().any(|split| split.threshold.is_subnormal())
        || tree.values().iter().any(|value| value.is_subnormal())
}

/// The nearest model with no subnormal number. It sends zero, and every normal input, the same way.
pub(super) fn without_subnormals(ensemble: &Ensemble) -> Result<Ensemble> {
    with_values(ensemble, flushed)?.map_splits(|Split { input, threshold }| {
        let is_below_zero = threshold.is_subnormal() && threshold < 0.0;
        Split {
            input,
            threshold: if is_below_zero { -f64::MIN_POSITIVE } else { flushed(threshold) },
        }
    })
}

/// `value`, or zero if it is subnormal.
pub(super) fn flushed(value: f64) -> f64 {
    if value.is_subnormal() { 0.0 } else { value }
}
