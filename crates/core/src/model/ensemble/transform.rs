//! Exact changes to an ensemble's sign, inputs and outputs.

use super::tree::negate;
use super::{Ensemble, Shape, Split, Step, Summation, Tree};
use crate::error::Result;
use crate::limits;
use crate::model::predictor::OutputKind;

impl Ensemble {
    /// Every output with its sign turned. Rounding is symmetric, so nothing else changes.
    #[must_use]
    pub fn negated(mut self) -> Self {
        self.trees.iter_mut().for_each(Tree::negate);
        negate(&mut self.summation.start);
        for step in &mut self.summation.steps {
            if let Step::Add(terms) = step {
                negate(terms);
            }
        }
        self
    }

    #[must_use]
    pub fn with_kind(self, kind: OutputKind) -> Self {
        Self { kind, ..self }
    }

    /// The same trees, with one more operation on the finished sums.
    pub fn then(self, step: Step) -> Result<Self> {
        let Self { inputs, trees, summation, absent, kind } = self;
        Self::with_summation(inputs, trees.into_vec(), summation.then(step), kind)?
            .with_absent(absent)
    }

    /// Rewrites every split, as for a change of units or of the inputs' order.
    pub fn map_splits(mut self, mut change: impl FnMut(Split) -> Split) -> Result<Self> {
        self.trees.iter_mut().for_each(|tree| tree.map_splits(&mut change));
        self.check_shape()?;
        Ok(self)
    }

    /// As [`Self::map_splits`], for splits on another number of `inputs`.
    pub(crate) fn with_inputs(
        self,
        inputs: usize,
        change: impl FnMut(Split) -> Split,
    ) -> Result<Self> {
        Self { inputs, ..self }.map_splits(change)
    }

    /// Without the branches that no input takes. Oblivious trees stay whole, as they are faster so.
    pub(crate) fn pruned(mut self) -> Result<Self> {
        for tree in self.trees.iter_mut().filter(|tree| matches!(tree.shape(), Shape::Nodes(_))) {
            *tree = tree.reachable()?;
        }
        Ok(self)
    }

    /// Moves output `k` to `places[k]` among `outputs`. A place that none takes is absent.
    ///
    /// # Panics
    /// Unless `places` has a different place below `outputs` for each output.
    pub fn with_outputs_at(self, places: &[usize], outputs: usize) -> Result<Self> {
        assert_eq!(places.len(), self.outputs(), "one place for each output");
        if places.iter().copied().eq(0..outputs) {
            return Ok(self);
        }
        let span = |tree: &Tree| {
            let taken = &places[tree.outputs()];
            taken.iter().fold(taken[0]..taken[0], |s, &at| s.start.min(at)..s.end.max(at + 1))
        };
        let values = self.trees.iter().map(|tree| tree.leaf_count() * span(tree).len());
        limits::LEAF_VALUES.check(values.sum::<usize>())?;
        let trees = self.trees.into_vec().into_iter().map(|tree| {
            let span = span(&tree);
            tree.with_leaves(span.clone(), |leaf, row| {
                for (&place, &value) in places[tree.outputs()].iter().zip(tree.leaf(leaf)) {
                    row[place - span.start] = value;
                }
            })
        });
        let steps = self.summation.steps.into_iter().map(|step| match step {
            Step::Add(terms) => Step::Add(placed(&terms, places, vec![0.0; outputs])),
            other => other,
        });
        let summation = Summation {
            precision: self.summation.precision,
            start: placed(&self.summation.start, places, vec![0.0; outputs]),
            steps: steps.collect(),
        };
        Self::with_summation(self.inputs, trees.collect::<Result<_>>()?, summation, self.kind)?
            .with_absent(placed(&self.absent, places, vec![true; outputs]))
    }

    /// Its trees as a sum from zero in `f64`, and the steps that must follow that sum.
    ///
    /// A bias before the leaves, or straight after them, becomes a tree with no split. This is the
    /// same function, unless the ensemble adds in `f32`.
    pub fn as_plain_sum(&self) -> Result<(Vec<Tree>, &[Step])> {
        let mut trees = Vec::new();
        if self.summation.start.iter().any(|&value| value != 0.0) {
            trees.push(Tree::constant(&self.summation.start)?);
        }
        for tree in self.trees() {
            trees.push(if tree.is_plain() { tree.clone() } else { tree.reachable()? });
        }
        let mut steps = self.summation.steps.as_slice();
        while let [Step::Add(terms), later @ ..] = steps {
            trees.push(Tree::constant(terms)?);
            steps = later;
        }
        if trees.is_empty() {
            trees.push(Tree::constant(&self.summation.start)?);
        }
        Ok((trees, steps))
    }
}

fn placed<T: Copy>(values: &[T], places: &[usize], mut all: Vec<T>) -> Vec<T> {
    for (&place, &value) in places.iter().zip(values) {
        all[place] = value;
    }
    all
}
