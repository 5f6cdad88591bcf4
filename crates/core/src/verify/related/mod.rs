//! Properties that relate inputs to each other, or to outputs.
//!
//! The engine for networks takes such constraints into its own bounds. For any other model the box
//! is cut along the constraints, and the model's own engine is asked about each part.

mod cell;
#[cfg(test)]
mod tests;

use super::networks::Network;
use super::provable::Provable;
use super::query::Query;
use super::search::{Aim, Found, search};
use super::verdict::StopReason;
use crate::model::ensemble::{Ensemble, Split};
use crate::model::network::{NetworkModel, Tie};
use crate::property::{Case, Property};
use cell::{Problem, RelatedCell};

/// Looks for one input that violates `property`.
pub(super) fn search_related(query: &mut Query, property: &Property) -> Found {
    let (cases, polytopes) = (property.full_cases(), property.polytopes());
    let mut ties = polytopes[0].ties();
    for own in polytopes[1..].iter().map(|polytope| polytope.ties()) {
        ties.retain(|tie| own.contains(tie));
    }
    let Query { model, options, budget } = query;
    let rewired;
    let inner = match *model {
        Provable::Network(network) => {
            let own = specialised(network.model, property, &ties);
            if let Some(network) = own.as_ref().and_then(Network::new) {
                return network.search(cases, polytopes, Aim::Witness, options.seed, budget);
            }
            *model
        }
        Provable::Trees(trees) => {
            rewired = tied(trees, &ties);
            rewired.as_ref().map_or(*model, Provable::Trees)
        }
        Provable::Derived(_) => *model,
    };
    let problem = |(case, polytope)| Problem {
        model: *model,
        inner,
        case,
        polytope,
        options,
        budget: budget.clone(),
    };
    let problems = Vec::from_iter(cases.iter().zip(polytopes).map(problem));
    let roots = problems.iter().map(RelatedCell::whole).collect();
    let mut found = search(roots, &Case::boxes(cases), Aim::Witness, budget);
    if found.stopped == Some(StopReason::CheckerUnsure) {
        found.stopped = budget.stop_reason().or(Some(StopReason::Rounding));
    }
    found
}

/// `model` with tied inputs as one, and with the inputs that a condition names among its outputs.
/// `None` if its engine cannot take the constraints.
fn specialised(model: &NetworkModel, property: &Property, ties: &[Tie]) -> Option<NetworkModel> {
    let (cases, absent) = (property.full_cases(), model.absent());
    let terms =
        cases.iter().flat_map(|case| case.violation.inequalities()).flat_map(|it| &it.terms);
    let mut echoed =
        Vec::from_iter(terms.filter_map(|term| term.0.checked_sub(property.outputs())));
    echoed.sort_unstable();
    echoed.dedup();
    let own = model.specialised(ties, &echoed)?;
    let columns = own.columns();
    for (case, polytope) in cases.iter().zip(property.polytopes()) {
        // What the network is given says nothing of how far past its limits an input is. A tie
        // within one column needs no plane.
        let needs_plane = |terms: &&Vec<(usize, f64)>| match terms[..] {
            [(a, x), (b, y)] if columns[a].0 == columns[b].0 => {
                x * columns[a].1.range != -y * columns[b].1.range
            }
            _ => true,
        };
        let constrained = polytope.constraints().iter().map(|each| &each.terms).filter(needs_plane);
        let is_clamped = |input: usize| {
            let limits = own.input_ports()[columns[input].0].limits;
            limits.intersect(case.inputs[input]) != case.inputs[input]
        };
        let mut related = constrained.flatten().map(|term| term.0).chain(echoed.iter().copied());
        let is_always_unsafe =
            case.violation.without_absent(&absent).clauses.iter().any(Vec::is_empty);
        if is_always_unsafe || related.any(is_clamped) {
            return None;
        }
    }
    Some(own)
}

/// The same trees, which test the leader wherever they tested an input that equals it.
fn tied(trees: &Ensemble, ties: &[Tie]) -> Option<Ensemble> {
    let mut leaders = Vec::from_iter(0..trees.inputs());
    for tie in ties.iter().filter(|tie| !tie.is_negated) {
        leaders[tie.follower] = tie.leader;
    }
    (0..leaders.len()).for_each(|input| leaders[input] = leaders[leaders[input]]);
    let rewire = |split: Split| Split { input: leaders[split.input], ..split };
    (!ties.is_empty()).then(|| trees.clone().map_splits(rewire).ok())?
}
