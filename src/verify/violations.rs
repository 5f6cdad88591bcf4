//! How bad a violation is: where it occurs, how often, and by how much.

use super::extremes::maximum_margin;
use super::measure::Measure;
use super::options::VerifyOptions;
use super::query::{Query, engine_fault};
use super::search::Found;
use crate::error::Result;
use crate::model::ensemble::Ensemble;
use crate::property::{Case, Property, disjoint_cases};
use crate::space::{InputBox, Interval, merge_boxes};

/// The inputs that violate a property.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Violations {
    /// Disjoint boxes in which every input violates it.
    pub boxes: Vec<InputBox>,
    /// Whether they hold all such inputs. If not, the budget ran out.
    pub complete: bool,
    /// Bounds on the violating share of the property's boxes, by volume over the inputs that those
    /// leave free. The two are equal when the list is complete.
    pub share: Interval,
    /// Bounds on how far the outputs go past the requirement at worst, in the outputs' units.
    /// It is 0 for a tie, negative if nothing violates, and infinite if an absent output decides.
    pub worst_margin: Interval,
    /// An input with the lower of those two margins.
    pub worst_input: Vec<f64>,
}

/// Lists the violations of `property`. The list, the share and the worst margin each have the
/// budget of `options`; memory grows with the list.
pub fn violations(
    model: &Ensemble,
    property: &Property,
    options: &VerifyOptions,
) -> Result<Violations> {
    property.check_fits(model.inputs(), model.outputs())?;
    let cases = disjoint_cases(property.cases())?;
    let Listing { boxes, complete, share } = list(model, &cases, options);
    let is_confirmed = |input: &Vec<f64>| property.is_violated_by(input, &model.predict(input));
    if let Some(input) = boxes.iter().map(InputBox::middle).find(|input| !is_confirmed(input)) {
        return Err(engine_fault(&input));
    }
    let mut query = Query::new(model, options);
    let worst = property.cases().iter().map(|case| maximum_margin(&mut query, case, 0.0));
    let worst = worst.collect::<Result<Vec<_>>>()?;
    let first = worst.iter().fold(&worst[0], |a, b| if b.margin.lo > a.margin.lo { b } else { a });
    let most = worst.iter().map(|each| each.margin.hi).fold(first.margin.hi, f64::max);
    let (worst_margin, worst_input) = (Interval::new(first.margin.lo, most), first.input.clone());
    Ok(Violations { boxes, complete, share, worst_margin, worst_input })
}

/// The unsafe inputs of some cases, as in [`Violations`].
pub(crate) struct Listing {
    pub boxes: Vec<InputBox>,
    pub complete: bool,
    pub share: Interval,
}

/// The boxes of `cases` must be disjoint.
pub(crate) fn list(model: &Ensemble, cases: &[Case], options: &VerifyOptions) -> Listing {
    let origins: Vec<&InputBox> = cases.iter().map(|case| &case.inputs).collect();
    let measure = Measure::over(&origins);
    let bounds = |found: &Found| {
        let listed = found.unsafe_boxes.iter().fold(0.0, |sum, inputs| sum + measure.share(inputs));
        Interval::new(listed.min(1.0), (listed + found.undecided_share).min(1.0))
    };
    let mut best = Query::new(model, options).all_unsafe(cases);
    let mut share = bounds(&best);
    // A search that ran out spent itself on fine detail in one corner. Ever deeper passes over the
    // whole box bound the share far better.
    let mut query = Query::new(model, options);
    for depth in (4..).step_by(4) {
        if best.stopped.is_none() || query.budget.nodes == 0 || query.budget.is_late() {
            break;
        }
        query.budget.depth = depth;
        let found = query.all_unsafe(cases);
        let next = bounds(&found);
        if found.stopped.is_none() {
            (best, share) = (found, next);
        } else if next.lo > share.lo {
            (best, share) = (found, Interval::new(next.lo, next.hi.min(share.hi).max(next.lo)));
        } else {
            share.hi = next.hi.min(share.hi).max(share.lo);
        }
    }
    Listing { complete: best.stopped.is_none(), boxes: merge_boxes(best.unsafe_boxes), share }
}
