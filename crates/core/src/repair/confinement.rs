//! The proof that a repair changes the advisory only where a property was violated.
//!
//! It reads the added trees themselves, not the plan that they were built from.

use num_bigint::BigUint;
use rayon::prelude::*;

use super::ranking::Ranking;
use super::zone::Zone;
use super::{in_time, out_of_budget};
use crate::error::{Error, Result};
use crate::model::ensemble::Ensemble;
use crate::property::Case;
use crate::space::{BoxIndex, InputBox, Interval};
use crate::verify::{Deadline, EquivalenceClass, Query, bound_outputs, equivalence_classes};

/// A patch can have a great many boxes, so only this many are held at a time.
const BOXES_AT_ONCE: usize = 1000;

pub(super) fn prove(
    original: &Ensemble,
    repaired: &Ensemble,
    zones: &[&Zone],
    deadline: &Deadline,
) -> Result<()> {
    let everything = InputBox::new(vec![Interval::FINITE; original.inputs()]);
    let mut patches = &repaired.trees()[original.trees().len()..];
    let mut base = original.clone();
    if original.absent() != repaired.absent() {
        base =
            base.with_absent(repaired.absent().to_vec())?.with_more_trees([patches[0].clone()])?;
        patches = &patches[1..];
        check_added_outputs_never_win(original, &base, &everything)?;
    }
    let patches = Ensemble::new(base.inputs(), base.outputs(), patches.to_vec(), base.kind())?;
    let index = BoxIndex::new(zones.iter().map(|zone| &zone.case.inputs));
    let mut forbidden: Vec<Vec<usize>> = Vec::new();
    for alike in zones.chunk_by(|a, b| a.case.violation == b.case.violation) {
        in_time(deadline)?;
        let ranking = Ranking::of(&alike[0].case.violation, base.outputs());
        let outputs = ranking.map_or(Vec::new(), |ranking| ranking.forbidden);
        forbidden.extend(std::iter::repeat_n(outputs, alike.len()));
    }

    let check = |EquivalenceClass { inputs, output: shifts }: EquivalenceClass| {
        in_time(deadline)?;
        let holds_it = |&zone: &usize| inputs.without(&zones[zone].case.inputs).is_empty();
        let zone = index.meeting(&inputs).find(holds_it).ok_or_else(|| unconfined(&inputs))?;
        // Sums are monotone, so raising forbidden outputs displaces only a forbidden advisory.
        let is_harmless = |(output, &shift): (usize, &f64)| {
            shift == 0.0 || shift > 0.0 && forbidden[zone].contains(&output)
        };
        if shifts.iter().enumerate().all(is_harmless) {
            return Ok(());
        }
        let violation = zones[zone].case.violation.clone();
        check_all_violate(original, Case { inputs, violation }, deadline)
    };
    let is_patched = |class: &EquivalenceClass| class.output.iter().any(|&shift| shift != 0.0);
    let mut classes = equivalence_classes(&patches, &everything)?.filter(is_patched).peekable();
    while classes.peek().is_some() {
        let batch = Vec::from_iter(classes.by_ref().take(BOXES_AT_ONCE));
        let checked: Vec<Result<()>> = batch.into_par_iter().map(check).collect();
        checked.into_iter().collect::<Result<()>>()?;
    }
    Ok(())
}

/// The violating boxes are disjoint, so they fill the case's if they hold as many inputs. Searching
/// for an input that does not violate would take the negated condition, which can be vast.
fn check_all_violate(model: &Ensemble, case: Case, deadline: &Deadline) -> Result<()> {
    let mut query = Query::new(model, &deadline.rest());
    query.budget.parallel = false;
    let found = query.all_unsafe(std::slice::from_ref(&case));
    if let Some(reason) = found.stopped {
        return Err(out_of_budget("the model", reason));
    }
    let count = |inputs: &InputBox| inputs.iter().map(|side| side.floats()).product::<BigUint>();
    let is_filled = found.unsafe_boxes.iter().map(count).sum::<BigUint>() == count(&case.inputs);
    if is_filled { Ok(()) } else { Err(unconfined(&case.inputs)) }
}

fn check_added_outputs_never_win(
    original: &Ensemble,
    base: &Ensemble,
    inputs: &InputBox,
) -> Result<()> {
    let (before, after) = (bound_outputs(original, inputs), bound_outputs(base, inputs));
    let ceiling = before.iter().map(|side| side.hi).fold(f64::INFINITY, f64::min);
    let added = base.trees()[original.trees().len()].values();
    let is_harmless = |output: usize| match original.absent()[output] {
        true => after[output].lo > ceiling,
        false => added.chunks(base.outputs()).all(|leaf| leaf[output] == 0.0),
    };
    if (0..base.outputs()).all(is_harmless) { Ok(()) } else { Err(unconfined(inputs)) }
}

fn unconfined(inputs: &InputBox) -> Error {
    Error::new(format!(
        "the repair could change the advisory at {:?}, where no property is violated",
        inputs.middle()
    ))
    .fix("train the model with every advisory that its properties mention")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::OutputKind;
    use crate::model::ensemble::{Node, Split, Tree};
    use crate::property::{Property, Relation, Requirement};

    /// A tree that adds `inside` for inputs above 0 and up to `end`.
    fn bump(end: f64, inside: [f64; 2]) -> Tree {
        let branch =
            |threshold, low, high| Node::Branch { split: Split { input: 0, threshold }, low, high };
        let nodes =
            [branch(0.0, 1, 2), Node::Leaf(0), branch(end, 3, 4), Node::Leaf(1), Node::Leaf(0)];
        Tree::new(&nodes, &[0.0, 0.0, inside[0], inside[1]], 2).unwrap()
    }

    #[test]
    fn a_patch_that_reaches_too_far_is_caught() {
        let model = Ensemble::new(1, 2, vec![bump(1.0, [5.0, 0.0])], OutputKind::Costs).unwrap();
        let inputs = InputBox::new([Interval::new(0f64.next_up(), 3.0)]);
        let cheap = Requirement::Linear(vec![(0, 1.0)], Relation::AtMost, 1.0);
        let properties = [Property::new("cheap", [inputs], &cheap, 2).unwrap()];
        let deadline = Deadline::starting_now(&crate::VerifyOptions::default());
        let zones = Zone::all(&properties, &deadline).unwrap();
        let is_confined = |end| {
            let repaired = model.clone().with_more_trees([bump(end, [-9.0, 0.0])]).unwrap();
            prove(&model, &repaired, &[&zones[0]], &deadline).is_ok()
        };
        assert_eq!([1.0, 2.0, 4.0].map(is_confined), [true, false, false]);
    }
}
