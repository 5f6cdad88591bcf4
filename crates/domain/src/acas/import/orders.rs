//! Whether a model's four turns are in another order than they are taken to be.

use acasxu_core::{OutputKind, Result};

use super::check::LEARNED;
use super::probes::{Answers, Confusion, Renaming, references};
use super::{Adapter, Reading, refusal};
use crate::acas::{Advisory, Region};

pub(super) fn renamed(adapter: &Adapter, renaming: Renaming) -> Adapter {
    let advisories = adapter.advisories.iter().map(|own| renaming[own.index()]).collect();
    Adapter { advisories, ..adapter.clone() }
}

/// Another order of the four turns, if one is clearly better.
pub(super) fn better_turns(
    adapter: &Adapter,
    answers: &Answers,
    region: Option<Region>,
) -> Option<Renaming> {
    if answers.alertness() < LEARNED || answers.clear_share() < 0.3 {
        return None;
    }
    let (confusions, kind) = (answers.confusions(), adapter.kind());
    let margin = |turns: Vec<Advisory>| {
        let renaming: Renaming = [&Advisory::ALL[..1], &turns].concat().try_into().ok()?;
        let gain = match region {
            Some(region) => gain_in(region, &confusions, kind, renaming),
            None => gain_anywhere(answers, &confusions, kind, renaming),
        };
        // An encoder of labels sorts them, so that order needs less evidence than the 22 others.
        let is_sorted = renamed(adapter, renaming).advisories.is_sorted_by_key(|own| own.name());
        let margin = gain - if is_sorted { 0.0 } else { 0.12 };
        // A model that always prefers one turn fits any order that makes it the commonest.
        let mut agreements = confusions.iter().map(|of| of.best_turns(renaming));
        let mut has_evidence =
            || is_sorted || agreements.any(|(same, chance)| same > chance + 0.15);
        (margin > 0.0 && has_evidence()).then_some((margin, renaming))
    };
    let better = orders(&Advisory::ALL[1..]).into_iter().filter_map(margin);
    better.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, renaming)| renaming)
}

/// How much better `renaming` fits the network of `region`, beyond what chance gives.
fn gain_in(region: Region, all: &[Confusion], kind: OutputKind, renaming: Renaming) -> f64 {
    let chance = if kind == OutputKind::Costs { 0.08 } else { 0.12 };
    let score = |of: &Confusion, renaming| of.best_turns(renaming).0 + of.turn_recall(renaming);
    let [network, demo] = references(region).map(|at| &all[at]);
    // The model may also be an honest one of another region.
    let elsewhere = all.iter().map(|of| score(of, Advisory::ALL) - 0.3);
    let usual = elsewhere.chain([network, demo].map(|of| score(of, Advisory::ALL)));
    score(network, renaming) - usual.fold(f64::MIN, f64::max) - chance
}

/// The same with no region known, where it is hard to see: a model of 2_9 whose weak turns are read
/// as strong ones is much like a poor model of 4_1.
fn gain_anywhere(
    answers: &Answers,
    all: &[Confusion],
    kind: OutputKind,
    renaming: Renaming,
) -> f64 {
    let best = |renaming| {
        let score = |of: &Confusion| {
            let (same, chance) = of.best_turns(renaming);
            of.recalls(renaming) + same - chance / 2.0
        };
        all.iter().map(score).fold(0.0, f64::max)
    };
    let chance = match kind {
        // The lowest of several close costs is often the wrong one, even in a fair regression.
        OutputKind::Costs => 0.48,
        // One that hardly ever turns has hardly learned to tell the turns apart.
        OutputKind::Scores if answers.turn_share() < 0.1 => 0.58,
        OutputKind::Scores => 0.18,
    };
    let firmer = answers.renamed(renaming).firmness() - answers.firmness();
    best(renaming) - best(Advisory::ALL) + firmer / 4.0 - chance
}

impl Reading {
    /// Refuses the order of the turns if another is clearly better for a model of `region`.
    pub fn check_in(&self, region: Region) -> Result<()> {
        let answers = self.answers.as_ref();
        match answers.and_then(|answers| better_turns(&self.adapter, answers, Some(region))) {
            Some(other) => Err(refusal::between(&self.adapter, &renamed(&self.adapter, other))),
            None => Ok(()),
        }
    }
}

/// Every order of `items`, with those that move the fewest first.
pub(super) fn orders<T: Copy + PartialEq>(items: &[T]) -> Vec<Vec<T>> {
    let mut all = vec![Vec::new()];
    for &item in items {
        let insertions = |order: Vec<T>| {
            (0..=order.len()).map(move |at| [&order[..at], &[item], &order[at..]].concat())
        };
        all = all.into_iter().flat_map(insertions).collect();
    }
    all.sort_by_key(|order| order.iter().zip(items).filter(|(a, b)| a != b).count());
    all
}
