//! Repairing a zone that only forbids advisories: raise them throughout it by the worst margin.

use super::in_time;
use super::patch::{Change, Patch, gap};
use super::zone::Zone;
use crate::error::Result;
use crate::model::ensemble::Ensemble;
use crate::property::{Case, Condition, Inequality, Requirement};
use crate::space::Interval;
use crate::verify::{Deadline, Listing, Query, bound_outputs, list, maximum_margin};

/// The margin may be overstated by this part of it, which makes it far cheaper to prove.
const TOLERANCE: f64 = 0.05;
/// When these run out, the margin and the share are looser but still true. Being counted in
/// nodes, they give the same model on every machine.
const MARGIN_NODES: u64 = 2_000_000;
const SHARE_NODES: u64 = 200_000;

pub(super) fn patch(
    model: &Ensemble,
    zone: &Zone,
    forbidden: &[usize],
    deadline: &Deadline,
) -> Result<Patch> {
    let inputs = &zone.case.inputs;
    let within = |nodes| deadline.rest().with_node_budget(nodes);
    let violation = Requirement::NotLowest(forbidden.to_vec()).violation(model.outputs())?;
    let case = Case { inputs: inputs.clone(), violation };
    let mut query = Query::new(model, &within(MARGIN_NODES));
    let margin = maximum_margin(&mut query, std::slice::from_ref(&case), TOLERANCE)?.margin.hi;
    let raise = margin * (1.0 + TOLERANCE) + gap(model, &bound_outputs(model, inputs));
    let is_raised = |output: usize| forbidden.contains(&output) && !model.absent()[output];
    let shift = (0..model.outputs()).map(|output| if is_raised(output) { raise } else { 0.0 });

    // The advisory changes exactly where it was a forbidden one.
    let allowed = || (0..model.outputs()).filter(|output| !forbidden.contains(output));
    let wins = |&bad: &usize| allowed().map(|good| Inequality::preferred(bad, good)).collect();
    let violation = Condition { clauses: forbidden.iter().map(wins).collect() };
    let Listing { boxes, complete, share } =
        list(model, &[Case { violation, ..case }], &within(SHARE_NODES));
    in_time(deadline)?;
    let changes = if complete {
        boxes.into_iter().map(|inputs| Change { inputs, part: Interval::point(1.0) }).collect()
    } else {
        vec![Change { inputs: inputs.clone(), part: share }]
    };
    Ok(Patch { shifts: vec![(inputs.clone(), shift.collect())], changes })
}
