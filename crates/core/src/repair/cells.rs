//! Repairing any other zone: shift the outputs in each box that violates, and nowhere else.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use rayon::prelude::*;

use super::patch::{Change, Patch, gap};
use super::zone::Zone;
use super::{check_size, in_time, no_room, out_of_budget, shift};
use crate::error::Result;
use crate::limits;
use crate::model::ensemble::Ensemble;
use crate::space::{InputBox, Interval, merge_boxes};
use crate::verify::{Deadline, Query, StopReason, bound_outputs, refine};

pub(super) fn patch(model: &Ensemble, zone: &Zone, deadline: &Deadline) -> Result<Patch> {
    let mut query = Query::new(model, &deadline.rest());
    query.budget.boxes = limits::PATCH_BOXES.max as usize;
    let most_cuts = query.budget.nodes;
    let found = query.all_unsafe(std::slice::from_ref(&zone.case));
    check_size(found.unsafe_boxes.len()).map_err(|error| error.within(zone.names()))?;
    if let Some(reason) = found.stopped {
        return Err(out_of_budget(&zone.names(), reason));
    }
    let boxes = merge_boxes(found.unsafe_boxes, || deadline.is_past());
    let (cuts, count) = (AtomicU64::new(0), AtomicUsize::new(boxes.len()));
    let count_a_cut = |parts: usize| {
        if cuts.fetch_add(1, Ordering::Relaxed) >= most_cuts {
            return Err(out_of_budget(&zone.names(), StopReason::NodeBudget));
        }
        check_size(count.fetch_add(parts - 1, Ordering::Relaxed))
    };
    let each = |inputs| patch_box(model, zone, inputs, deadline, count_a_cut);
    boxes
        .into_par_iter()
        .map(each)
        .try_reduce(Patch::default, |mut all, next| all.append(next).map(|()| all))
}

fn patch_box(
    model: &Ensemble,
    zone: &Zone,
    inputs: InputBox,
    deadline: &Deadline,
    count_a_cut: impl Fn(usize) -> Result<()>,
) -> Result<Patch> {
    let violation = zone.case.violation.without_absent(model.absent());
    let mut patch = Patch::default();
    let mut pending = vec![inputs];
    while let Some(inputs) = pending.pop() {
        in_time(deadline)?;
        let bounds = bound_outputs(model, &inputs);
        let gap = gap(model, &bounds);
        if let Some(shift) = shift::avoiding(&violation, &bounds, gap)? {
            let part = changed_part(&bounds, &shift, gap / 2.0);
            patch.changes.extend((part.hi > 0.0).then(|| Change { inputs: inputs.clone(), part }));
            patch.shifts.push((inputs, shift));
            continue;
        }
        // The outputs vary too much here for one shift to suit them all.
        let parts =
            refine(model, &inputs).ok_or_else(|| no_room(&zone.names(), &inputs.middle()))?;
        count_a_cut(parts.len())?;
        pending.extend(parts);
    }
    Ok(patch)
}

/// The part of a box where `shift` changes the lowest output, as far as `bounds` show.
fn changed_part(bounds: &[Interval], shift: &[f64], rounding: f64) -> Interval {
    let contenders = |times: f64| {
        let moved = |output: usize, end: f64| end + times * shift[output];
        let ceiling =
            (0..bounds.len()).map(|y| moved(y, bounds[y].hi)).fold(f64::INFINITY, f64::min);
        (0..bounds.len())
            .filter(|&y| moved(y, bounds[y].lo) <= ceiling + times * rounding)
            .collect::<Vec<_>>()
    };
    let (before, after) = (contenders(0.0), contenders(1.0));
    let has_one_winner = before.len() == 1 && before == after;
    if has_one_winner || before.iter().chain(&after).all(|&output| shift[output] == 0.0) {
        Interval::point(0.0)
    } else if before.iter().any(|output| after.contains(output)) {
        Interval::new(0.0, 1.0)
    } else {
        Interval::point(1.0)
    }
}
