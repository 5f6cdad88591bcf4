//! Making an ensemble meet its properties by adding trees. `docs/repair.md` has the method.

mod cells;
mod confinement;
mod forbid;
mod patch;
mod ranking;
mod shift;
#[cfg(test)]
mod tests;
mod unmask;
mod zone;

use self::patch::{Change, Patch};
use self::ranking::Ranking;
use self::zone::Zone;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::model::ensemble::Ensemble;
use crate::property::Property;
use crate::space::{BoxIndex, InputBox, Interval};
use crate::verify::{Deadline, Engine, Measure, Query, StopReason, Verdict, VerifyOptions, verify};

/// A model that meets its properties, and how it differs from the original.
#[derive(Clone, Debug)]
pub struct Repair {
    /// The original's trees, followed by the added ones.
    pub model: Ensemble,
    /// How many were added. With none, the model is the original.
    pub added_trees: usize,
    /// The outputs that the original lacked and a property needs.
    pub added_outputs: Vec<usize>,
    changes: Vec<Change>,
    /// Boxes that hold all inputs whose outputs were changed.
    patched: Vec<InputBox>,
}

impl Repair {
    /// Bounds on the share of `inputs`, by volume, where the advisory changed.
    pub fn changed_share(&self, inputs: &InputBox) -> Interval {
        self.changed_share_of(&[inputs])
    }

    /// The boxes that were patched, and those in them where the advisory changed.
    pub fn boxes(&self) -> Vec<&InputBox> {
        self.patched.iter().chain(self.changes.iter().map(|change| &change.inputs)).collect()
    }

    /// As [`Self::changed_share`], for several disjoint boxes.
    pub fn changed_share_of(&self, boxes: &[&InputBox]) -> Interval {
        let mut share = Interval::point(0.0);
        let measure = std::cell::LazyCell::new(|| Measure::over(boxes));
        let index = BoxIndex::new(boxes.iter().copied());
        let pairs = self
            .changes
            .iter()
            .flat_map(|change| index.meeting(&change.inputs).map(move |at| (change, boxes[at])));
        for (Change { inputs, part }, within) in pairs {
            let Some(both) = inputs.intersect(within) else { continue };
            let is_uniform = both == *inputs || part.lo == 1.0;
            let part = if is_uniform { *part } else { Interval::new(0.0, 1.0) };
            share.lo += part.lo * measure.share(&both);
            share.hi += part.hi * measure.share(&both);
        }
        Interval::new(share.lo.min(1.0), share.hi.min(1.0))
    }
}

/// Adds trees to `model` until it meets all of `properties`.
///
/// Two things are proved before it returns: that the result meets them, and that its lowest output
/// differs from the original's only for inputs that violated one. The whole repair has the timeout
/// of `options` once for each property, and each proof has its node budget. Running out of either
/// is an error, as are properties that contradict each other.
///
/// ```
/// # use acasxu_core::*;
/// # fn example(model: &Ensemble, properties: &[Property]) -> Result<()> {
/// let repaired = repair(model, properties, &VerifyOptions::default())?;
/// println!("it took {} more trees", repaired.added_trees);
/// # Ok(()) }
/// ```
pub fn repair(
    model: &Ensemble,
    properties: &[Property],
    options: &VerifyOptions,
) -> Result<Repair> {
    for property in properties {
        property.check_fits(model.inputs(), model.outputs())?;
        property.check_is_boxed("a repair")?;
    }
    let deadline = Deadline::for_each_of(properties.len(), options);
    // The patches depend on the order of the search, which must not vary with the user's engine.
    let planning = VerifyOptions { engine: Engine::Fast, seed: 0, ..deadline.rest() };
    let planning = &Deadline::starting_now(&planning);
    let zones = Zone::all(properties, planning)?;
    let mut violated = violated_zones(model, &zones, planning)?;
    for alike in violated.chunk_by(|a, b| a.case.violation == b.case.violation) {
        in_time(planning)?;
        alike[0].check_consistent(model.outputs())?;
    }
    let added_outputs = unmask::needed(model, &violated)?;
    let base = unmask::with_outputs(model, &added_outputs)?;
    if !added_outputs.is_empty() {
        violated = violated_zones(&base, &zones, planning)?;
    }

    let mut patch = Patch::default();
    for alike in violated.chunk_by(|a, b| a.case.violation == b.case.violation) {
        let ranking = Ranking::of(&alike[0].case.violation, base.outputs());
        for zone in alike {
            let forbidden = match &ranking {
                Some(ranking) if ranking.suffices(&base, zone, planning) => {
                    Some(&ranking.forbidden)
                }
                _ => None,
            };
            patch.append(match forbidden {
                Some(forbidden) => forbid::patch(&base, zone, forbidden, planning)?,
                None => cells::patch(&base, zone, planning)?,
            })?;
        }
    }
    let repaired = patch::apply(&base, &patch, planning)?;
    let added_trees = repaired.trees().len() - model.trees().len();
    if added_trees > 0 {
        confinement::prove(model, &repaired, &violated, planning)?;
        properties.iter().try_for_each(|property| prove(&repaired, property, &deadline.rest()))?;
    }
    let Patch { shifts, changes } = patch;
    let patched = shifts.into_iter().map(|(inputs, _)| inputs).collect();
    Ok(Repair { model: repaired, added_trees, added_outputs, changes, patched })
}

fn violated_zones<'a>(
    model: &Ensemble,
    zones: &'a [Zone<'a>],
    deadline: &Deadline,
) -> Result<Vec<&'a Zone<'a>>> {
    let mut violated = Vec::new();
    for zone in zones {
        let mut query = Query::new(model, &deadline.rest());
        let found = query.first_unsafe(std::slice::from_ref(&zone.case));
        if let Some(reason) = found.stopped {
            return Err(out_of_budget(&zone.names(), reason));
        }
        violated.extend((!found.unsafe_boxes.is_empty()).then_some(zone));
    }
    Ok(violated)
}

fn prove(model: &Ensemble, property: &Property, options: &VerifyOptions) -> Result<()> {
    match verify(model, property, options)?.verdict {
        Verdict::Holds => Ok(()),
        Verdict::Unknown(undecided) => Err(out_of_budget(property.name(), undecided.reason)),
        Verdict::Violated(witness) => Err(no_room(property.name(), &witness.input)),
    }
}

fn in_time(deadline: &Deadline) -> Result<()> {
    deadline.check().map_err(|error| error.within("the repair is unfinished"))
}

/// Refuses a patch whose memory would otherwise grow for as long as there is time.
fn check_size(boxes: usize) -> Result<()> {
    limits::PATCH_BOXES.check(boxes).map_err(|error| {
        error.within("the repair is unfinished").fix(
            "make the property's boxes smaller, or require an advisory, which takes one patch a box",
        )
    })
}

fn no_room(names: &str, input: &[f64]) -> Error {
    Error::new(format!("{names} cannot be met with room for rounding at {input:?}"))
        .fix("leave the outputs more room between the bounds that the properties set")
}

fn out_of_budget(names: &str, reason: StopReason) -> Error {
    let is_cancelled = reason == StopReason::Cancelled;
    Error::new(format!("the repair of {names} is unfinished, as {reason}"))
        .of_kind(if is_cancelled { ErrorKind::Cancelled } else { ErrorKind::OutOfBudget })
        .fix("allow a longer timeout or a larger node budget")
}
