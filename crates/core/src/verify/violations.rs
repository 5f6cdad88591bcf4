//! How bad a violation is: where it occurs, how often, and by how much.

use super::deadline::Deadline;
use super::extremes::{MaximumMargin, maximum_margin};
use super::measure::Measure;
use super::options::VerifyOptions;
use super::provable::Provable;
use super::query::{Query, engine_fault};
use super::search::Found;
use crate::error::{Error, ErrorKind, Result};
use crate::property::{Case, Property, disjoint_cases};
use crate::space::{BoxIndex, InputBox, Interval, merge_boxes};

/// The boxes that are confirmed between two looks at the clock.
const CONFIRMED_AT_ONCE: usize = 256;
/// The most boxes that are listed for a network, and the most cuts that make one.
const NETWORK_BOXES: usize = 200_000;
const NETWORK_DEPTH: usize = 64;

/// The inputs that violate a property.
#[derive(Clone, Debug, PartialEq)]
pub struct Violations {
    /// Disjoint boxes in which every input violates it.
    pub boxes: Vec<InputBox>,
    /// Whether they hold all such inputs. If not, the budget ran out, or a network's violations
    /// have a face that boxes can only approach.
    pub complete: bool,
    /// Why none was listed, if the property's own boxes are past a limit.
    pub obstacle: Option<Error>,
    /// Bounds on the violating share of the property's boxes, by volume over the inputs that those
    /// leave free. The two are equal when the list is complete.
    pub share: Interval,
    /// Bounds on how far the outputs go past the requirement at worst, in the outputs' units.
    /// It is 0 for a tie, negative if nothing violates, and infinite if an absent output decides.
    pub worst_margin: Interval,
    /// An input with the lower of those two margins.
    pub worst_input: Vec<f64>,
}

/// Lists the violations of `property`. The list, the share and the worst margin share the timeout
/// of `options`, and each has its node budget; memory grows with the list.
///
/// ```
/// # use acasxu_core::*;
/// # fn example(model: &Ensemble, property: &Property) -> Result<()> {
/// let found = violations(model, property, &VerifyOptions::default())?;
/// println!("{} boxes hold at least {} of the inputs", found.boxes.len(), found.share.lo);
/// # Ok(()) }
/// ```
pub fn violations<'a>(
    model: impl Into<Provable<'a>>,
    property: &Property,
    options: &VerifyOptions,
) -> Result<Violations> {
    let model = model.into();
    property.check_fits(model.inputs(), model.outputs())?;
    property.check_is_boxed("a list of violations")?;
    let deadline = Deadline::starting_now(options);
    let worst = |options| maximum_margin(&mut Query::new(model, &options), property.cases(), 0.0);
    let (mut found, first_turn) = (worst(deadline.part(3))?, deadline.part(2).timeout);
    let nothing = || Listing { boxes: Vec::new(), complete: false, share: Interval::new(0.0, 1.0) };
    let (Listing { boxes, complete, share }, obstacle) =
        match disjoint_cases(property.cases(), &|| deadline.check()) {
            Err(error) if error.kind() == ErrorKind::TooLarge => (nothing(), Some(error)),
            Err(_) if deadline.is_past() => (nothing(), None),
            cases => (list(model, &cases?, &deadline.rest()), None),
        };
    confirm(model, property, &boxes, &deadline)?;
    // A quick list leaves the margin more time than it had.
    let has_more = options.node_budget.is_none() && deadline.rest().timeout > first_turn;
    if has_more && !found.is_finished {
        found = worst(deadline.rest())?;
    }
    let MaximumMargin { margin: worst_margin, input: worst_input, .. } = found;
    Ok(Violations { boxes, complete, obstacle, share, worst_margin, worst_input })
}

/// Replays the middle of each box by plain prediction, for as long as there is time.
fn confirm(
    model: Provable,
    property: &Property,
    boxes: &[InputBox],
    deadline: &Deadline,
) -> Result<()> {
    let index = BoxIndex::new(property.boxes());
    for some in boxes.chunks(CONFIRMED_AT_ONCE) {
        let rows: Vec<f64> = some.iter().flat_map(InputBox::middle).collect();
        let outputs = model.predictor().predict_rows(&rows)?;
        for (input, output) in rows.chunks(model.inputs()).zip(outputs.chunks(model.outputs())) {
            if !property.is_violated_in(&index, input, output) {
                return Err(engine_fault(input));
            }
        }
        if deadline.is_past() {
            break;
        }
    }
    Ok(())
}

/// The unsafe inputs of some cases, as in [`Violations`].
pub struct Listing {
    pub boxes: Vec<InputBox>,
    pub complete: bool,
    pub share: Interval,
}

/// The boxes of `cases` must be disjoint.
pub fn list<'a>(
    model: impl Into<Provable<'a>>,
    cases: &[Case],
    options: &VerifyOptions,
) -> Listing {
    let model = model.into();
    let (origins, deadline) = (Case::boxes(cases), Deadline::starting_now(options));
    let measure = Measure::over(&origins);
    let bounds = |found: &Found| {
        let listed = found.unsafe_boxes.iter().fold(0.0, |sum, inputs| sum + measure.share(inputs));
        Interval::new(listed.min(1.0), (listed + found.undecided_share).min(1.0))
    };
    // No list of boxes fills a slanted face, so a network's is kept short and made in passes.
    let is_slanted = !model.is_stepwise();
    let mut first = Query::new(model, &deadline.part(2));
    first.budget.nodes = if is_slanted { first.budget.nodes.min(1) } else { first.budget.nodes };
    let mut best = first.all_unsafe(cases);
    let mut share = bounds(&best);
    // A search that ran out spent itself on fine detail in one corner. Ever deeper passes over the
    // whole box bound the share far better. They leave some time for merging.
    let mut query = Query::new(model, &deadline.part(2));
    for depth in (4..).step_by(4) {
        if best.stopped.is_none() || query.budget.nodes == 0 || query.budget.is_late() {
            break;
        }
        if is_slanted {
            if best.unsafe_boxes.len() > NETWORK_BOXES / 4 || depth > NETWORK_DEPTH {
                break;
            }
            query.budget.boxes = NETWORK_BOXES;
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
    let boxes = merge_boxes(best.unsafe_boxes, || deadline.is_past());
    Listing { complete: best.stopped.is_none(), boxes, share }
}
