//! Making an ensemble meet its properties by adding trees. `docs/repair.md` has the method.

mod cells;
mod confinement;
mod forbid;
mod patch;
mod shift;
#[cfg(test)]
mod tests;
mod unmask;
mod zone;

use self::patch::{Change, Patch};
use self::zone::Zone;
use crate::error::{Error, ErrorKind, Result};
use crate::model::ensemble::Ensemble;
use crate::property::Property;
use crate::space::{InputBox, Interval};
use crate::verify::{Engine, Measure, Query, StopReason, Verdict, VerifyOptions, verify};

/// A model that meets its properties, and how it differs from the original.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Repair {
    /// The original's trees, followed by the added ones.
    pub model: Ensemble,
    /// How many were added. With none, the model is the original.
    pub added_trees: usize,
    /// The outputs that the original lacked and a property needs.
    pub added_outputs: Vec<usize>,
    changes: Vec<Change>,
}

impl Repair {
    /// Bounds on the share of `inputs`, by volume, where the advisory changed.
    pub fn changed_share(&self, inputs: &InputBox) -> Interval {
        self.changed_share_of(&[inputs])
    }

    /// The same for several disjoint boxes.
    pub(crate) fn changed_share_of(&self, boxes: &[&InputBox]) -> Interval {
        let mut share = Interval::point(0.0);
        let measure = std::cell::LazyCell::new(|| Measure::over(boxes));
        for (Change { inputs, part }, within) in
            self.changes.iter().flat_map(|change| boxes.iter().map(move |&within| (change, within)))
        {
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
/// differs from the original's only for inputs that violated one. Each proof has the budget of
/// `options`; one that runs out is an error, as are properties that contradict each other.
pub fn repair(
    model: &Ensemble,
    properties: &[Property],
    options: &VerifyOptions,
) -> Result<Repair> {
    for property in properties {
        property.check_fits(model.inputs(), model.outputs())?;
    }
    // The patches depend on the order of the search, which must not vary with the user's engine.
    let planning = VerifyOptions { engine: Engine::Fast, seed: 0, ..*options };
    let zones = Zone::all(properties)?;
    let mut violated = violated_zones(model, &zones, &planning)?;
    violated.iter().try_for_each(|zone| zone.check_consistent(model.outputs()))?;
    let added_outputs = unmask::needed(model, &violated)?;
    let base = unmask::with_outputs(model, &added_outputs)?;
    if !added_outputs.is_empty() {
        violated = violated_zones(&base, &zones, &planning)?;
    }

    let plan = |&zone: &&Zone| match zone.forbidden(base.outputs()) {
        Some(forbidden) => forbid::patch(&base, zone, forbidden),
        None => cells::patch(&base, zone, &planning),
    };
    let patches: Vec<Patch> = violated.iter().map(plan).collect::<Result<_>>()?;
    let repaired = patch::apply(&base, &patches)?;
    let added_trees = repaired.trees().len() - model.trees().len();
    if added_trees > 0 {
        confinement::prove(model, &repaired, &violated, &planning)?;
        properties.iter().try_for_each(|property| prove(&repaired, property, options))?;
    }
    let changes = patches.into_iter().flat_map(|patch| patch.changes).collect();
    Ok(Repair { model: repaired, added_trees, added_outputs, changes })
}

fn violated_zones<'a>(
    model: &Ensemble,
    zones: &'a [Zone<'a>],
    options: &VerifyOptions,
) -> Result<Vec<&'a Zone<'a>>> {
    let mut violated = Vec::new();
    for zone in zones {
        let found = Query::new(model, options).first_unsafe(std::slice::from_ref(&zone.case));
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
