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
///
/// Without the region that is hard to see: a model of 2_9 whose weak turns are read as strong ones
/// is much like a poor model of 4_1. So a gain must be larger then.
pub(super) fn better_turns(
    adapter: &Adapter,
    answers: &Answers,
    region: Option<Region>,
) -> Option<Renaming> {
    if answers.alertness() < LEARNED || answers.clear_share() < 0.3 {
        return None;
    }
    let confusions = answers.confusions();
    let score = |confusion: &Confusion, renaming| {
        let (same, chance) = confusion.best_turns(renaming);
        confusion.recalls(renaming) + same - chance / 2.0
    };
    let anywhere = |renaming| confusions.iter().map(|of| score(of, renaming)).fold(0.0, f64::max);
    let (usual, firmness) = (anywhere(Advisory::ALL), answers.firmness());
    let gain = |renaming| match region.map(references) {
        None => {
            let firmer = answers.renamed(renaming).firmness() - firmness;
            anywhere(renaming) - usual + firmer / 4.0 - 0.1
        }
        Some(own) => {
            let here = |renaming| own.map(|at| score(&confusions[at], renaming));
            let (other, [network, demo]) = (here(renaming)[0], here(Advisory::ALL));
            // The model may also be an honest one of another region.
            other - network.max(demo).max(usual - 0.3)
        }
    };
    let noise = match adapter.kind() {
        // The lowest of several close costs is often the wrong one, even in a fair regression.
        OutputKind::Costs => 0.3,
        // One that hardly ever turns has hardly learned to tell the turns apart.
        OutputKind::Scores if answers.turn_share() < 0.1 => region.map_or(0.4, |_| 0.15),
        OutputKind::Scores => 0.0,
    };
    let margin = |turns: Vec<Advisory>| {
        let renaming: Renaming = [&Advisory::ALL[..1], &turns].concat().try_into().ok()?;
        let is_sorted = renamed(adapter, renaming).advisories.is_sorted_by_key(|own| own.name());
        let margin = gain(renaming) - noise - if is_sorted { 0.08 } else { 0.2 };
        (margin > 0.0).then_some((margin, renaming))
    };
    let better = orders(&Advisory::ALL[1..]).into_iter().filter_map(margin);
    better.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, renaming)| renaming)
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
