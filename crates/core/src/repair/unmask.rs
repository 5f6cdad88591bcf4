//! Giving a model outputs that it lacks, at a cost too high to be chosen until a patch says so.

use super::patch::{leaf_value, magnitude};
use super::shift::is_avoidable;
use super::zone::Zone;
use crate::error::Result;
use crate::model::ensemble::{Ensemble, Tree};
use crate::space::{InputBox, Interval};
use crate::verify::bound_outputs;

/// The absent outputs without which some of `zones` cannot be repaired.
pub(super) fn needed(model: &Ensemble, zones: &[&Zone]) -> Result<Vec<usize>> {
    let can_do_without = |absent: &[bool]| -> Result<bool> {
        let mut alike = zones.chunk_by(|a, b| a.case.violation == b.case.violation);
        alike.try_fold(true, |all, zones| {
            let zone = zones[0];
            Ok(all && is_avoidable(&zone.case.violation.without_absent(absent), model.outputs())?)
        })
    };
    if can_do_without(model.absent())? {
        return Ok(Vec::new());
    }
    let (mut absent, mut needed) = (vec![false; model.outputs()], Vec::new());
    for output in (0..model.outputs()).rev().filter(|&output| model.absent()[output]) {
        absent[output] = true;
        if !can_do_without(&absent)? {
            absent[output] = false;
            needed.insert(0, output);
        }
    }
    Ok(needed)
}

/// `model` with these outputs present, each above all that it had, for every input.
pub(super) fn with_outputs(model: &Ensemble, outputs: &[usize]) -> Result<Ensemble> {
    if outputs.is_empty() {
        return Ok(model.clone());
    }
    let mut absent = model.absent().to_vec();
    outputs.iter().for_each(|&output| absent[output] = false);
    let unmasked = model.clone().with_absent(absent)?;
    let bounds = bound_outputs(&unmasked, &InputBox::new(vec![Interval::FINITE; model.inputs()]));
    let height = 3.0 * magnitude(&bounds);
    let mut values = vec![0.0; model.outputs()];
    outputs.iter().for_each(|&output| values[output] = leaf_value(model, height));
    unmasked.with_more_trees([Tree::constant(&values)?])
}
