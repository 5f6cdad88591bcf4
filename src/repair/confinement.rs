//! The proof that a repair changes the advisory only where a property was violated.
//!
//! It reads the added trees themselves, not the plan that they were built from.

use super::out_of_budget;
use super::zone::Zone;
use crate::error::{Error, Result};
use crate::model::ensemble::Ensemble;
use crate::property::{Case, Condition, Inequality};
use crate::space::{InputBox, Interval};
use crate::verify::{EquivalenceClass, Query, VerifyOptions, bound_outputs, equivalence_classes};

/// A patch can have a great many boxes, and each case holds its own copy of a condition.
const BOXES_AT_ONCE: usize = 1000;

pub(super) fn prove(
    original: &Ensemble,
    repaired: &Ensemble,
    zones: &[&Zone],
    options: &VerifyOptions,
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
    let fine: Vec<Condition> =
        zones.iter().map(|zone| zone.case.violation.negated()).collect::<Result<_>>()?;

    let case = |class: EquivalenceClass| {
        let holds_it = |zone: &&Zone| class.inputs.without(&zone.case.inputs).is_empty();
        let zone = zones.iter().position(holds_it).ok_or_else(|| unconfined(&class.inputs))?;
        let mut violation = fine[zone].clone();
        // Such a zone is patched as a whole, inputs that were fine included, so the shifts matter.
        if zones[zone].forbidden(base.outputs()).is_some() {
            violation =
                Condition::all([displaced_by(&class.output), violation])?.without_contradictions();
        }
        Ok(Case { inputs: class.inputs, violation })
    };
    let is_patched = |class: &EquivalenceClass| class.output.iter().any(|&shift| shift != 0.0);
    let mut cases =
        equivalence_classes(&patches, &everything)?.filter(is_patched).map(case).peekable();
    let mut query = Query::new(original, options);
    while cases.peek().is_some() {
        let batch: Vec<Case> = cases.by_ref().take(BOXES_AT_ONCE).collect::<Result<_>>()?;
        let found = query.first_unsafe(&batch);
        match (found.unsafe_boxes.first(), found.stopped) {
            (Some(inputs), _) => return Err(unconfined(inputs)),
            (None, Some(reason)) => return Err(out_of_budget("the model", reason)),
            (None, None) => {}
        }
    }
    Ok(())
}

/// The advisory is one that `shifts` could displace. Sums are monotone, so an advisory stays unless
/// it is raised or another is lowered.
fn displaced_by(shifts: &[f64]) -> Condition {
    let others = |output: usize| (0..shifts.len()).filter(move |&other| other != output);
    let may_lose =
        |&output: &usize| shifts[output] > 0.0 || others(output).any(|y| shifts[y] < 0.0);
    let is_advised =
        |output| others(output).map(|other| Inequality::preferred(output, other)).collect();
    Condition { clauses: (0..shifts.len()).filter(may_lose).map(is_advised).collect() }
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
        let zones = Zone::all(&properties).unwrap();
        let is_confined = |end| {
            let repaired = model.clone().with_more_trees([bump(end, [-9.0, 0.0])]).unwrap();
            prove(&model, &repaired, &[&zones[0]], &VerifyOptions::default()).is_ok()
        };
        assert_eq!([1.0, 2.0, 4.0].map(is_confined), [true, false, false]);
    }
}
