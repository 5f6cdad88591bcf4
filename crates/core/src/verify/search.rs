//! The depth-first search that the engines share.
//!
//! It is branch and bound over a fixed number of work queues, each of which examines a fixed number
//! of cells per round. Work is stolen only between rounds. So the witness and the count of nodes
//! depend on neither the number of threads nor their timing, and memory follows the depth.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use rayon::prelude::*;

use super::measure::Measure;
use super::options::Budget;
use super::proof::trace::{Outline, Trace};
use super::verdict::{Stats, StopReason};
use crate::space::InputBox;

/// A cell: a box of inputs, with what an engine knows about it.
pub(super) trait Subproblem: Send + Sized {
    const QUEUES: usize = 16;
    /// How many cells each queue examines in a round.
    const NODES_PER_ROUND: u64 = 256;

    fn inputs(&self) -> InputBox;

    /// The same, to be asked for after it is examined. That is seldom, so an engine may put it off.
    fn inputs_later(&self) -> impl FnOnce() -> InputBox + use<Self> {
        let inputs = self.inputs();
        move || inputs
    }

    fn examine(self, stats: &mut Stats) -> Finding<Self>;

    /// What a proof records of it. `None` if the checker could not follow how it is examined.
    fn outline(&self) -> Option<Outline> {
        Some(Outline { sides: self.inputs(), clause: None })
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aim {
    /// Stop at the first unsafe box.
    Witness,
    /// Find all unsafe inputs, in disjoint boxes.
    Everything,
}

#[derive(Default)]
pub struct Found {
    pub unsafe_boxes: Vec<InputBox>,
    /// Why some inputs are left undecided, unless a witness ended the search.
    pub stopped: Option<StopReason>,
    /// At most this share of the starting boxes is.
    pub undecided_share: f64,
    /// If the budget asks for them, boxes that hold every input not proved safe.
    pub unproved: Vec<InputBox>,
    pub stats: Stats,
    /// Empty unless the budget asks for it.
    pub trace: Trace,
}

/// Searches `roots`, which are the cells of the boxes `origins`.
pub(super) fn search<C: Subproblem>(
    roots: Vec<C>,
    origins: &[&InputBox],
    aim: Aim,
    budget: &mut Budget,
) -> Found {
    let measure = Measure::over(origins);
    let traced = budget.is_traced.then(|| AtomicU32::new(roots.len() as u32));
    let entry = |(root, cell)| Entry { cell, root, depth: 0, node: root as u32 };
    let entries = roots.into_iter().enumerate().map(entry);
    let mut queues = vec![WorkQueue::new(entries.rev().collect())];
    let mut found = Found::default();
    let mut undecided = vec![0.0; origins.len()];
    let lists_unproved = budget.lists_unproved;
    let mut leave = |root: usize, inputs: InputBox, found: &mut Found| {
        undecided[root] += measure.share(&inputs);
        found.unproved.extend(lists_unproved.then_some(inputs));
    };
    let has_witness = |found: &Found| aim == Aim::Witness && !found.unsafe_boxes.is_empty();
    while !queues.is_empty() {
        let is_full = found.unsafe_boxes.len() > budget.boxes;
        if let Some(reason) = budget.stop_reason().or(is_full.then_some(StopReason::NodeBudget)) {
            found.stopped = Some(reason);
            break;
        }
        run_round(&mut queues, aim, budget, traced.as_ref());
        for queue in &mut queues {
            budget.nodes = budget.nodes.saturating_sub(queue.stats.nodes);
            found.stats.absorb(std::mem::take(&mut queue.stats));
            found.trace.absorb(&mut queue.trace);
            found.unsafe_boxes.append(&mut queue.unsafe_boxes);
            if has_witness(&found) && !lists_unproved {
                return Found { stopped: None, ..found };
            }
            for (root, inputs) in queue.unsure.drain(..) {
                leave(root, inputs, &mut found);
                found.stopped = Some(StopReason::CheckerUnsure);
            }
        }
        if has_witness(&found) || budget.ends_when_unsure && found.stopped.is_some() {
            break;
        }
        steal_work(&mut queues);
    }
    if found.stopped.is_some() || has_witness(&found) {
        for entry in queues.iter().flat_map(|queue| queue.stack.iter().rev()) {
            leave(entry.root, entry.cell.inputs(), &mut found);
        }
        let capped = origins.iter().zip(undecided).map(|(&all, part)| measure.share(all).min(part));
        found.undecided_share = capped.sum::<f64>().min(1.0);
    }
    Found { stopped: found.stopped.filter(|_| !has_witness(&found)), ..found }
}

struct Entry<C> {
    cell: C,
    root: usize,
    depth: usize,
    /// Its number in the trace.
    node: u32,
}

/// A stack of cells, and what it found in the current round.
struct WorkQueue<C> {
    stack: VecDeque<Entry<C>>,
    unsafe_boxes: Vec<InputBox>,
    unsure: Vec<(usize, InputBox)>,
    stats: Stats,
    trace: Trace,
}

impl<C: Subproblem> WorkQueue<C> {
    fn new(stack: VecDeque<Entry<C>>) -> Self {
        let (unsafe_boxes, unsure, stats, trace) = Default::default();
        Self { stack, unsafe_boxes, unsure, stats, trace }
    }

    /// `traced` counts the nodes of the trace, if one is kept.
    fn step(&mut self, budget: &Budget, traced: Option<&AtomicU32>) {
        let Some(Entry { cell, root, depth, node }) = self.stack.pop_back() else { return };
        self.stats.nodes += 1;
        self.stats.depth = self.stats.depth.max(depth);
        let is_at_the_limit = depth >= budget.depth;
        let own = (is_at_the_limit || budget.lists_unproved).then(|| cell.inputs_later());
        match cell.examine(&mut self.stats) {
            Finding::Split(_) if is_at_the_limit => {
                self.unsure.extend(own.map(|own| (root, own())))
            }
            Finding::Safe => {}
            Finding::Unsafe(inputs) => {
                self.unsafe_boxes.push(inputs);
                self.unsure.extend(own.filter(|_| budget.lists_unproved).map(|own| (root, own())));
            }
            Finding::Unsure(inputs) => self.unsure.push((root, inputs)),
            Finding::Split(parts) => {
                let mut nodes = traced.map_or(Vec::new(), |count| {
                    self.trace.divide((root, node), parts.iter().map(C::outline).collect(), count)
                });
                let deeper =
                    |cell| Entry { cell, root, depth: depth + 1, node: nodes.pop().unwrap_or(0) };
                self.stack.extend(parts.into_iter().rev().map(deeper));
            }
        }
    }
}

fn run_round<C: Subproblem>(
    queues: &mut [WorkQueue<C>],
    aim: Aim,
    budget: &Budget,
    traced: Option<&AtomicU32>,
) {
    // Only the first queue with a witness counts, so the queues after it may stop early. What they
    // then leave unproved would depend on the threads' timing.
    let first_with_witness = AtomicUsize::new(usize::MAX);
    let run = |(number, queue): (usize, &mut WorkQueue<C>)| {
        let quota = budget.nodes.saturating_sub(number as u64 * C::NODES_PER_ROUND);
        while queue.stats.nodes < quota.min(C::NODES_PER_ROUND)
            && !queue.stack.is_empty()
            && number < first_with_witness.load(Ordering::Relaxed)
            && !budget.is_late()
        {
            queue.step(budget, traced);
            if aim == Aim::Witness && !queue.unsafe_boxes.is_empty() {
                if !budget.lists_unproved {
                    first_with_witness.fetch_min(number, Ordering::Relaxed);
                }
                break;
            }
        }
    };
    if budget.parallel && queues.len() > 1 && rayon::current_num_threads() > 1 {
        queues.par_iter_mut().enumerate().with_max_len(1).for_each(run);
    } else {
        queues.iter_mut().enumerate().for_each(run);
    }
}

/// Gives each free queue the shallowest cell that another can spare, as that has most work in it.
fn steal_work<C: Subproblem>(queues: &mut Vec<WorkQueue<C>>) {
    queues.retain(|queue| !queue.stack.is_empty());
    let wanted = C::QUEUES.min(2 * queues.len());
    while queues.len() < wanted {
        let donors = queues.iter_mut().filter(|queue| queue.stack.len() > 1);
        let Some(donor) = donors.min_by_key(|queue| queue.stack[0].depth) else { break };
        let taken = donor.stack.pop_front().into_iter().collect();
        queues.push(WorkQueue::new(taken));
    }
}
