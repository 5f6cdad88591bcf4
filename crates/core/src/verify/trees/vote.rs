//! The reference engine: Algorithm 1 of the paper.

use std::ops::Deref;
use std::sync::Arc;

use super::checker::{Check, Checker};
use super::reach::{Walker, bound_outputs_by_tree};
use crate::model::ensemble::{Ensemble, Tree};
use crate::space::{InputBox, Interval};
use crate::verify::options::{TreeOrder, jitter};
use crate::verify::search::{Finding, Subproblem};
use crate::verify::verdict::Stats;

struct Task<'a> {
    model: &'a Ensemble,
    checker: Box<dyn Checker + 'a>,
    watched: Vec<bool>,
    order: TreeOrder,
    seed: u64,
}

pub(in crate::verify) struct VoteCell<'a> {
    task: Arc<Task<'a>>,
    inputs: InputBox,
}

impl<'a> VoteCell<'a> {
    pub fn new(
        model: &'a Ensemble,
        inputs: InputBox,
        checker: impl Deref<Target: Checker> + Send + Sync + 'a,
        order: TreeOrder,
        seed: u64,
    ) -> Self {
        let is_watched = |output: usize| checker.watches(output) && !model.absent()[output];
        let watched = (0..model.outputs()).map(is_watched).collect();
        let checker = Box::new(move |x: &InputBox, y: &[Interval]| checker.check(x, y));
        Self { task: Arc::new(Task { model, checker, watched, order, seed }), inputs }
    }
}

impl Subproblem for VoteCell<'_> {
    fn inputs(&self) -> InputBox {
        self.inputs.clone()
    }

    fn examine(self, stats: &mut Stats) -> Finding<Self> {
        self.refine(stats, |part| part)
    }
}

impl VoteCell<'_> {
    /// Examines the cell for any engine: `wrap` makes that engine's cell of each part.
    pub fn refine<C>(self, stats: &mut Stats, wrap: impl Fn(Self) -> C) -> Finding<C> {
        let Self { task, inputs } = self;
        let mut undecided: Vec<(&Tree, f64)> = Vec::new();
        let mut undecided_leaves = 0;
        let outputs = bound_outputs_by_tree(task.model, &inputs, |tree, added, leaves| {
            let watched = tree.outputs().zip(added).filter(|&(output, _)| task.watched[output]);
            let spread: f64 = watched.map(|(_, bounds)| bounds.width()).sum();
            if spread > 0.0 {
                undecided.push((tree, spread));
                undecided_leaves += leaves;
            }
        });
        stats.saw(undecided.len(), undecided_leaves);

        match task.checker.check(&inputs, &outputs) {
            Check::Pass => return Finding::Safe,
            Check::Fail => return Finding::Unsafe(inputs),
            Check::Unsure => {}
        }
        let next = match task.order {
            TreeOrder::Stored => undecided.first(),
            TreeOrder::Spread => undecided.iter().min_by(|a, b| b.1.total_cmp(&a.1)),
        };
        let Some((tree, _)) = next else { return check_middle(&task, inputs) };
        let mut parts = Walker::within(inputs).parts(tree);
        let first = jitter(task.seed, undecided.len()) * parts.len() as f64;
        parts.rotate_left(first as usize);
        let cell = |inputs| wrap(Self { task: Arc::clone(&task), inputs });
        Finding::Split(parts.into_iter().map(cell).collect())
    }
}

/// A checker that looks at the inputs too can be unsure of exact outputs. One input may still fail.
fn check_middle<C>(task: &Task, inputs: InputBox) -> Finding<C> {
    let middle = InputBox::point(&inputs.middle());
    match task.checker.check(&middle, &InputBox::point(&task.model.predict(&inputs.middle()))) {
        Check::Fail => Finding::Unsafe(middle),
        Check::Pass | Check::Unsure => Finding::Unsure(inputs),
    }
}
