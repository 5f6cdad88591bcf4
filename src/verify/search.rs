//! The depth-first search that both engines share.
//!
//! It runs in a fixed number of lanes, each a stack that examines a fixed number of cells per
//! round. Work moves between lanes only between rounds. So the witness and the count of nodes
//! depend on neither the number of threads nor their timing, and memory follows the depth.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::measure::Measure;
use super::options::Budget;
use super::verdict::{Stats, StopReason};
use crate::space::InputBox;

const LANES: usize = 16;
const NODES_PER_ROUND: u64 = 256;

/// A box of inputs, with what an engine knows about it.
pub(super) trait Cell: Send + Sized {
    fn inputs(&self) -> InputBox;

    fn examine(self, stats: &mut Stats) -> Finding<Self>;
}

pub(super) enum Finding<C> {
    /// No input in the cell is unsafe.
    Safe,
    /// Every input in this box is. Under [`Aim::Everything`] the box is the whole cell.
    Unsafe(InputBox),
    /// Nothing more can be learned about this box.
    Unsure(InputBox),
    /// The cell is safe if all of these are. The most suspect comes first.
    Split(Vec<C>),
}

impl<C> Finding<C> {
    pub fn map<D>(self, wrap: impl FnMut(C) -> D) -> Finding<D> {
        match self {
            Self::Safe => Finding::Safe,
            Self::Unsafe(inputs) => Finding::Unsafe(inputs),
            Self::Unsure(inputs) => Finding::Unsure(inputs),
            Self::Split(parts) => Finding::Split(parts.into_iter().map(wrap).collect()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aim {
    /// Stop at the first unsafe box.
    Witness,
    /// Find all unsafe inputs, in disjoint boxes.
    Everything,
}

#[derive(Default)]
pub(crate) struct Found {
    pub unsafe_boxes: Vec<InputBox>,
    /// Why some inputs are left undecided, unless a witness ended the search.
    pub stopped: Option<StopReason>,
    /// At most this share of the starting boxes is.
    pub undecided_share: f64,
    pub stats: Stats,
}

/// Searches `roots`, which are the cells of the boxes `origins`.
pub(super) fn search<C: Cell>(
    roots: Vec<C>,
    origins: &[&InputBox],
    aim: Aim,
    budget: &mut Budget,
) -> Found {
    let measure = Measure::over(origins);
    let entries = roots.into_iter().enumerate().map(|(root, cell)| Entry { cell, root, depth: 0 });
    let mut lanes = vec![Lane::new(entries.rev().collect())];
    let mut found = Found::default();
    let mut undecided = vec![0.0; origins.len()];
    while !lanes.is_empty() {
        if let Some(reason) = budget.stop_reason() {
            found.stopped = Some(reason);
            break;
        }
        run_round(&mut lanes, aim, budget);
        for lane in &mut lanes {
            budget.nodes -= lane.stats.nodes;
            found.stats.absorb(std::mem::take(&mut lane.stats));
            found.unsafe_boxes.append(&mut lane.unsafe_boxes);
            if aim == Aim::Witness && !found.unsafe_boxes.is_empty() {
                return Found { stopped: None, ..found };
            }
            for (root, inputs) in lane.unsure.drain(..) {
                undecided[root] += measure.share(&inputs);
                found.stopped = Some(StopReason::CheckerUnsure);
            }
        }
        share_work(&mut lanes);
    }
    if found.stopped.is_some() {
        for entry in lanes.iter().flat_map(|lane| &lane.stack) {
            undecided[entry.root] += measure.share(&entry.cell.inputs());
        }
        let capped = origins.iter().zip(undecided).map(|(&all, part)| measure.share(all).min(part));
        found.undecided_share = capped.sum::<f64>().min(1.0);
    }
    found
}

struct Entry<C> {
    cell: C,
    root: usize,
    depth: usize,
}

/// A stack of cells, and what it found in the current round.
struct Lane<C> {
    stack: VecDeque<Entry<C>>,
    unsafe_boxes: Vec<InputBox>,
    unsure: Vec<(usize, InputBox)>,
    stats: Stats,
}

impl<C: Cell> Lane<C> {
    fn new(stack: VecDeque<Entry<C>>) -> Self {
        Self { stack, unsafe_boxes: Vec::new(), unsure: Vec::new(), stats: Stats::default() }
    }

    fn step(&mut self, deepest: usize) {
        let Some(Entry { cell, root, depth }) = self.stack.pop_back() else { return };
        self.stats.nodes += 1;
        self.stats.depth = self.stats.depth.max(depth);
        let at_the_limit = (depth >= deepest).then(|| cell.inputs());
        match cell.examine(&mut self.stats) {
            Finding::Split(_) if let Some(inputs) = at_the_limit => {
                self.unsure.push((root, inputs))
            }
            Finding::Safe => {}
            Finding::Unsafe(inputs) => self.unsafe_boxes.push(inputs),
            Finding::Unsure(inputs) => self.unsure.push((root, inputs)),
            Finding::Split(parts) => {
                let deeper = |cell| Entry { cell, root, depth: depth + 1 };
                self.stack.extend(parts.into_iter().rev().map(deeper));
            }
        }
    }
}

fn run_round<C: Cell>(lanes: &mut [Lane<C>], aim: Aim, budget: &Budget) {
    // Only the first lane with a witness counts, so the lanes after it may stop early.
    let first_with_witness = AtomicUsize::new(usize::MAX);
    let run = |(number, lane): (usize, &mut Lane<C>)| {
        let quota = budget.nodes.saturating_sub(number as u64 * NODES_PER_ROUND);
        while lane.stats.nodes < quota.min(NODES_PER_ROUND)
            && !lane.stack.is_empty()
            && number < first_with_witness.load(Ordering::Relaxed)
            && !budget.is_late()
        {
            lane.step(budget.depth);
            if aim == Aim::Witness && !lane.unsafe_boxes.is_empty() {
                first_with_witness.fetch_min(number, Ordering::Relaxed);
            }
        }
    };
    if budget.parallel && lanes.len() > 1 && rayon::current_num_threads() > 1 {
        lanes.par_iter_mut().enumerate().with_max_len(1).for_each(run);
    } else {
        lanes.iter_mut().enumerate().for_each(run);
    }
}

/// Gives each free lane the shallowest cell that another can spare, as that has most work in it.
fn share_work<C: Cell>(lanes: &mut Vec<Lane<C>>) {
    lanes.retain(|lane| !lane.stack.is_empty());
    let wanted = LANES.min(2 * lanes.len());
    while lanes.len() < wanted {
        let donors = lanes.iter_mut().filter(|lane| lane.stack.len() > 1);
        let Some(donor) = donors.min_by_key(|lane| lane.stack[0].depth) else { break };
        let taken = donor.stack.pop_front().into_iter().collect();
        lanes.push(Lane::new(taken));
    }
}
