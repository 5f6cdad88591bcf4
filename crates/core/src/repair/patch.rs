//! Shifts of the outputs on disjoint boxes, and the one tree that makes them.

use super::{check_size, in_time};
use crate::error::Result;
use crate::model::ensemble::{Ensemble, Node, Precision, Split, Step, Tree};
use crate::space::{InputBox, Interval};
use crate::verify::Deadline;

#[derive(Default)]
pub(super) struct Patch {
    /// Each box with what it adds to each output.
    pub shifts: Vec<(InputBox, Vec<f64>)>,
    pub changes: Vec<Change>,
}

impl Patch {
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        self.shifts.append(&mut other.shifts);
        self.changes.append(&mut other.changes);
        check_size(self.shifts.len())
    }
}

/// A box, and bounds on the part of it where the advisory changes.
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub inputs: InputBox,
    pub part: Interval,
}

/// How far past a bound to push outputs of this size: enough to survive rounding, and to be
/// proved without looking at every cell.
pub(super) fn gap(model: &Ensemble, bounds: &[Interval]) -> f64 {
    magnitude(bounds) * if model.summation().precision == Precision::Single { 1e-3 } else { 1e-4 }
}

/// The largest size of a finite end of `bounds`, or 1 if that is more.
pub(super) fn magnitude(bounds: &[Interval]) -> f64 {
    let ends = bounds.iter().flat_map(|side| [side.lo, side.hi]).filter(|end| end.is_finite());
    ends.fold(1.0, |size, end| end.abs().max(size))
}

/// The leaf that moves an output by `shift`. It is an `f32`, so that every format can hold it.
pub(super) fn leaf_value(model: &Ensemble, shift: f64) -> f64 {
    let unscaled = model.summation().steps.iter().fold(shift, |value, step| match step {
        Step::Multiply(factor) => value / factor,
        Step::Divide(divisor) => value * divisor,
        Step::Add(_) | Step::RoundToSingle => value,
    });
    f64::from(unscaled as f32)
}

/// `model` with a last tree that makes the shifts. Elsewhere it adds zero, which changes no bit.
pub(super) fn apply(model: &Ensemble, patch: &Patch, deadline: &Deadline) -> Result<Ensemble> {
    let shifts = &patch.shifts;
    if shifts.is_empty() {
        return Ok(model.clone());
    }
    // Row 0 is for the inputs outside all boxes.
    let leaves = shifts.iter().flat_map(|(_, shift)| shift).map(|&shift| leaf_value(model, shift));
    let values: Vec<f64> = std::iter::repeat_n(0.0, model.outputs()).chain(leaves).collect();
    let mut nodes = vec![Node::Leaf(0)];
    let everything = InputBox::new(vec![Interval::FINITE; model.inputs()]);
    let mut pending = vec![(Tree::ROOT, everything, (0..shifts.len()).collect::<Vec<_>>())];
    while let Some((node, cell, inside)) = pending.pop() {
        in_time(deadline)?;
        let boxes: Vec<&InputBox> = inside.iter().map(|&at| &shifts[at].0).collect();
        let Some(split) = best_split(&cell, &boxes) else {
            nodes[node] = Node::Leaf(inside.first().map_or(0, |at| at + 1));
            continue;
        };
        nodes[node] = Node::Branch { split, low: nodes.len(), high: nodes.len() + 1 };
        for side in <[Interval; 2]>::from(cell[split.input].split(split.threshold)) {
            let meets = |&at: &usize| !shifts[at].0[split.input].intersect(side).is_empty();
            let mut half = cell.clone();
            half[split.input] = side;
            pending.push((nodes.len(), half, inside.iter().copied().filter(meets).collect()));
            nodes.push(Node::Leaf(0));
        }
    }
    model.clone().with_more_trees([Tree::new(&nodes, &values, model.outputs())?])
}

/// The face of one of `boxes` inside `cell` that parts them most evenly and cuts fewest in two.
fn best_split(cell: &InputBox, boxes: &[&InputBox]) -> Option<Split> {
    let mut best: Option<(usize, Split)> = None;
    for (input, side) in cell.iter().enumerate() {
        let sorted = |end: fn(Interval) -> f64| {
            let mut ends: Vec<f64> = boxes.iter().map(|inputs| end(inputs[input])).collect();
            ends.sort_unstable_by(f64::total_cmp);
            ends
        };
        let (below, tops) = (sorted(|side| side.lo.next_down()), sorted(|side| side.hi));
        let faces = below.chunk_by(f64::eq).chain(tops.chunk_by(f64::eq)).map(|same| same[0]);
        for threshold in faces.filter(|&face| side.lo <= face && face < side.hi) {
            let low = below.partition_point(|&face| face < threshold);
            let high = boxes.len() - tops.partition_point(|&top| top <= threshold);
            // A face with all boxes on one side frees the other side at once, so it comes first.
            let cost =
                if low.min(high) == 0 { 0 } else { low.max(high) + 4 * (low + high - boxes.len()) };
            if best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, Split { input, threshold }));
            }
        }
    }
    best.map(|(_, split)| split)
}
