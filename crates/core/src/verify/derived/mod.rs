//! The engine for models with derived inputs: branch and bound on the inputs that they come from.
//!
//! A cell is safe if the inner model's own engine proves a box around its derived inputs. What that
//! engine finds unsafe may come from no input of the cell. It then shows where to cut.

mod cell;
mod geometry;
#[cfg(test)]
mod tests;

use super::options::Budget;
use super::search::{Aim, Found, search};
use super::verdict::StopReason;
use crate::model::{Derivation, DerivedModel, Predictor};
use crate::property::Case;
use crate::space::InputBox;
use cell::{DerivedCell, Problem};
use geometry::Geometry;

/// The inner model's own engine.
pub(super) struct Inner<'a> {
    pub search: &'a (dyn Fn(&[Case], Aim, &mut Budget) -> Found + Sync),
    /// Whether what it finds unsafe has faces along the axes, as the leaves of trees do.
    pub is_stepwise: bool,
}

/// Whether each input reaches the inner model as it is, so that boxes correspond exactly.
fn is_direct(model: &DerivedModel) -> bool {
    let derivations = model.derivations();
    !derivations.iter().any(|each| each.is_wave())
        && (0..model.inputs()).all(|input| derivations.contains(&Derivation::Input(input)))
}

pub(super) fn search_derived(
    model: &DerivedModel,
    inner: &Inner,
    cases: &[Case],
    aim: Aim,
    budget: &mut Budget,
) -> Found {
    let geometry = &Geometry::of(model);
    if is_direct(model) {
        let enclosed = |Case { inputs, violation }: &Case| Case {
            inputs: model.enclose(inputs),
            violation: violation.clone(),
        };
        let mut found = (inner.search)(&Vec::from_iter(cases.iter().map(enclosed)), aim, budget);
        let all = InputBox::hull(Case::boxes(cases)).expect("there is a case");
        for own in found.unsafe_boxes.iter_mut().chain(&mut found.unproved) {
            *own = geometry.narrowed(&all, own);
        }
        return found;
    }
    let problem = |case| Problem { geometry, inner, case, aim, budget: budget.clone() };
    let problems = Vec::from_iter(cases.iter().map(problem));
    let roots = problems.iter().map(DerivedCell::whole).collect();
    let mut found = search(roots, &Case::boxes(cases), aim, budget);
    if found.stopped == Some(StopReason::CheckerUnsure) {
        found.stopped = Some(StopReason::Rounding);
    }
    found
}
