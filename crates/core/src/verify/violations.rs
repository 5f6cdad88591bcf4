//! How bad a violation is: where it occurs, how often, and by how much.

use std::time::Instant;

use super::deadline::Deadline;
use super::estimate::Estimate;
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
/// Enough for a share of a tenth to be known to within half a point.
const SAMPLES: usize = 20_000;
/// Under a timeout alone, a search for the exact list or margin gets one of this many parts of it.
/// Most end at once, and of the rest few end in any time that a user would wait.
const EXACT_PARTS: usize = 32;
/// And a pass that takes more than one of this many parts must halve the gap between the bounds.
/// One that takes four times as long is the last, since each costs about ten times the one before.
const PASS_PARTS: usize = 128;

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
    /// The same share among random inputs, if those bounds are far apart.
    pub estimate: Option<Estimate>,
    /// Bounds on how far the outputs go past the requirement at worst, in the outputs' units.
    /// It is 0 for a tie, negative if nothing violates, and infinite if an absent output decides.
    pub worst_margin: Interval,
    /// An input with the lower of those two margins.
    pub worst_input: Vec<f64>,
}

/// Lists the violations of `property`. The list, the share and the worst margin share the timeout
/// of `options`, and each has its node budget; memory grows with the list. With only a timeout, it
/// stops early once the bounds narrow too slowly, and a longer timeout makes it more patient.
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
    let mut query =
        Query::new(model, &deadline.part(if is_timed(options) { EXACT_PARTS } else { 3 }));
    let MaximumMargin { margin: worst_margin, input: worst_input, .. } =
        maximum_margin(&mut query, property.cases(), 0.0)?;
    let mut found = Violations {
        boxes: Vec::new(),
        complete: false,
        obstacle: None,
        share: Interval::new(0.0, 1.0),
        estimate: None,
        worst_margin,
        worst_input,
    };
    let cases = match disjoint_cases(property.cases(), &|| deadline.check()) {
        Err(error) if error.kind() == ErrorKind::TooLarge => {
            return Ok(Violations { obstacle: Some(error), ..found });
        }
        Err(_) if deadline.is_past() => return Ok(found),
        cases => cases?,
    };
    Listing { boxes: found.boxes, complete: found.complete, share: found.share } =
        list(model, &cases, &deadline.rest());
    let index = BoxIndex::new(property.boxes());
    let violating = |rows: &[f64]| -> Result<Vec<bool>> {
        let outputs = model.predictor().predict_rows(rows)?;
        let pairs = rows.chunks(model.inputs()).zip(outputs.chunks(model.outputs()));
        Ok(pairs.map(|(input, output)| property.is_violated_in(&index, input, output)).collect())
    };
    if Estimate::is_wanted(found.share) {
        let count = |rows: &[f64]| Ok(violating(rows)?.into_iter().filter(|&is| is).count());
        found.estimate = Some(Estimate::sample(&Case::boxes(&cases), SAMPLES, &deadline, count)?);
    }
    // The middle of each box is replayed by plain prediction, for as long as there is time.
    for some in found.boxes.chunks(CONFIRMED_AT_ONCE) {
        let rows: Vec<f64> = some.iter().flat_map(InputBox::middle).collect();
        if let Some(place) = violating(&rows)?.iter().position(|&is| !is) {
            return Err(engine_fault(&some[place].middle()));
        } else if deadline.is_past() {
            break;
        }
    }
    Ok(found)
}

/// Whether only the clock limits a search, so that its result may depend on the clock.
fn is_timed(options: &VerifyOptions) -> bool {
    options.timeout.is_some() && options.node_budget.is_none()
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
    let mut first =
        Query::new(model, &deadline.part(if is_timed(options) { EXACT_PARTS } else { 2 }));
    first.budget.nodes = if is_slanted { first.budget.nodes.min(1) } else { first.budget.nodes };
    let mut best = first.all_unsafe(cases);
    let mut share = bounds(&best);
    // A search that ran out spent itself on fine detail in one corner. Ever deeper passes over the
    // whole box bound the share far better. They leave some time for merging.
    let mut query = Query::new(model, &deadline.part(2));
    let patience = deadline.part(PASS_PARTS).timeout.filter(|_| is_timed(options));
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
        let (start, gap) = (Instant::now(), share.width());
        let found = query.all_unsafe(cases);
        let next = bounds(&found);
        if found.stopped.is_none() {
            (best, share) = (found, next);
        } else if next.lo > share.lo {
            (best, share) = (found, Interval::new(next.lo, next.hi.min(share.hi).max(next.lo)));
        } else {
            share.hi = next.hi.min(share.hi).max(share.lo);
        }
        let allowed = if share.lo > 0.0 && share.width() > gap / 2.0 { 1 } else { 4 };
        if patience.is_some_and(|time| start.elapsed() > allowed * time) {
            break;
        }
    }
    let boxes = merge_boxes(best.unsafe_boxes, || deadline.is_past());
    Listing { complete: best.stopped.is_none(), boxes, share }
}
