//! A record of where a search cut its boxes.
//!
//! The cuts are worked out from the boxes of a cell's parts, so an engine need not explain itself.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::model::ensemble::Split;
use crate::space::InputBox;

/// A longer trace is given up, which bounds its memory.
const MAX_NODES: u32 = 20_000_000;

/// What a trace needs to know of one part of a cell.
pub(in crate::verify) struct Outline {
    /// For a network, this is in the values of its input neurons.
    pub sides: InputBox,
    /// If it begins a search for one clause alone, that clause's place in the engine's condition.
    pub clause: Option<usize>,
}

/// Nodes are numbered as they are made, after one for each case.
#[derive(Default)]
pub struct Trace {
    /// A node, its cut, and its low half. The high half has the next number.
    pub(super) cuts: Vec<(u32, Split, u32)>,
    /// A case, one of its clauses, and the node at which the search for that began.
    pub(super) clauses: Vec<(usize, usize, u32)>,
    /// Why it is not whole.
    pub(super) gap: Option<&'static str>,
}

impl Trace {
    /// Notes that `node` of `case` gave way to `parts`, and returns their nodes.
    pub(in crate::verify) fn divide(
        &mut self,
        (case, node): (usize, u32),
        parts: Option<Vec<Outline>>,
        count: &AtomicU32,
    ) -> Vec<u32> {
        let Some(parts) = parts else {
            return self.give_up("the search used bounds that the checker does not have");
        };
        if count.load(Ordering::Relaxed) > MAX_NODES {
            return self.give_up("the search made more than 10 million cuts");
        }
        let mut nodes = vec![node; parts.len()];
        let mut rest = Vec::with_capacity(parts.len());
        for (place, Outline { sides, clause }) in parts.iter().enumerate() {
            if let Some(clause) = *clause {
                nodes[place] = count.fetch_add(1, Ordering::Relaxed);
                self.clauses.push((case, clause, nodes[place]));
            } else {
                rest.push((place, sides));
            }
        }
        let mut groups = vec![(node, &mut rest[..])];
        while let Some((node, group)) = groups.pop() {
            if group.len() < 2 {
                group.iter().for_each(|&(place, _)| nodes[place] = node);
                continue;
            }
            let Some((split, below)) = separate(group) else {
                return self.give_up("the search did more than cut its boxes");
            };
            let (low, (lower, higher)) =
                (count.fetch_add(2, Ordering::Relaxed), group.split_at_mut(below));
            self.cuts.push((node, split, low));
            groups.extend([(low, lower), (low + 1, higher)]);
        }
        nodes
    }

    fn give_up(&mut self, why: &'static str) -> Vec<u32> {
        self.gap = Some(why);
        Vec::new()
    }

    /// Takes over all that `other` has noted.
    pub(in crate::verify) fn absorb(&mut self, other: &mut Self) {
        self.cuts.append(&mut other.cuts);
        self.clauses.append(&mut other.clauses);
        self.gap = self.gap.or(other.gap);
    }
}

/// The cut that parts `boxes` most evenly and goes through none, and how many lie below it.
/// Those are moved to the front.
fn separate(boxes: &mut [(usize, &InputBox)]) -> Option<(Split, usize)> {
    let sort = |boxes: &mut [(usize, &InputBox)], input: usize| {
        boxes.sort_unstable_by(|a, b| a.1[input].lo.total_cmp(&b.1[input].lo));
    };
    let (mut best, count) = (None::<(Split, usize)>, boxes.len());
    for input in 0..boxes[0].1.len() {
        sort(boxes, input);
        let mut threshold = f64::NEG_INFINITY;
        for (below, pair) in (1..).zip(boxes.windows(2)) {
            threshold = threshold.max(pair[0].1[input].hi);
            let is_evener =
                |(_, most): (_, usize)| below.min(count - below) > most.min(count - most);
            if threshold < pair[1].1[input].lo && best.is_none_or(is_evener) {
                best = Some((Split { input, threshold }, below));
            }
        }
    }
    best.inspect(|(split, _)| sort(boxes, split.input))
}
