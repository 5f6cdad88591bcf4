//! Keeping a model's own rule for ties when its outputs are put in another order.

use std::collections::HashSet;

use super::{Ensemble, Step};
use crate::error::Result;

impl Ensemble {
    /// For negated class scores that are about to be moved to `places`: the ensemble in which a
    /// tie still goes to the output that comes first now.
    ///
    /// An output that will come before an earlier one gains a unit in the last place of a double.
    /// That turns no other comparison, unless two scores differ by no more than a few such units.
    pub fn with_ties_kept_at(self, places: &[usize]) -> Result<Self> {
        let are_votes = self.trees().iter().all(|tree| tree.values().iter().all(|&v| v <= 0.0));
        if places.is_sorted() || !(are_votes || self.shares_a_leaf_value()) {
            return Ok(self);
        }
        let mut largest = Vec::from_iter(self.summation.start.iter().map(|start| start.abs()));
        for tree in self.trees() {
            let size = tree.values().iter().fold(0.0, |most: f64, value| most.max(value.abs()));
            largest[tree.outputs()].iter_mut().for_each(|sum| *sum += size);
        }
        let largest = largest.into_iter().fold(0.0, f64::max);
        let largest = self.summation.steps.iter().fold(largest, |size, step| match step {
            Step::Add(terms) => size + terms.iter().fold(0.0, |most: f64, t| most.max(t.abs())),
            other => other.apply(0, size),
        });
        // Two shares of a whole can tie only at a half or less, where doubles lie closer together.
        let highest_tie = if are_votes && self.gives_shares() { 0.5 } else { largest };
        let unit = highest_tie - highest_tie.next_down();
        let mut terms = vec![0.0; places.len()];
        for output in 1..places.len() {
            let overtakes = places[output] < places[output - 1];
            terms[output] = terms[output - 1] + if overtakes { unit } else { 0.0 };
        }
        self.then(Step::Add(terms))
    }

    /// Whether it is the mean of trees whose leaves each share out one vote.
    fn gives_shares(&self) -> bool {
        let is_whole = |votes: &[f64]| votes.iter().sum::<f64>() > -1.0 - 1e-9;
        self.summation.start.iter().all(|&start| start == 0.0)
            && self.summation.steps == [Step::Divide(self.trees().len() as f64)]
            && self
                .trees()
                .iter()
                .all(|tree| (0..tree.leaf_count()).all(|n| is_whole(tree.leaf(n))))
    }

    /// Without this, two sums are equal only by a freak of rounding.
    fn shares_a_leaf_value(&self) -> bool {
        // The first rounds tell, and a large model is not slowed by the question.
        let mut seen = vec![HashSet::new(); self.outputs()];
        for tree in self.trees().iter().take(4 * self.outputs()) {
            let cells = tree.values().iter().zip(tree.outputs().cycle());
            for (value, output) in cells.filter(|(value, _)| **value != 0.0) {
                seen[output].insert(value.to_bits());
            }
        }
        let mut all = HashSet::new();
        !seen.into_iter().flatten().all(|value| all.insert(value))
    }
}
