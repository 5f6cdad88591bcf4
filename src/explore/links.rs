//! The addresses of what a run found: its witnesses, and its worst encounters.

use acasxu_domain::{Encounter, Input, NETWORK};
use acasxu_plot as plot;
use form_urlencoded::Serializer;

use crate::results::VerdictRecord;

/// A map reaches this many times further ahead than to the side, as the paper's does.
pub(super) const ELONGATION: f64 = 3.0;
/// The inputs that are the same all over a map.
pub(super) const FIXED: [Input; 3] = [Input::Psi, Input::OwnSpeed, Input::IntruderSpeed];

pub(super) fn witness_input(verdict: &VerdictRecord) -> Option<[f64; Input::COUNT]> {
    verdict.witness.as_ref()?.input.as_slice().try_into().ok()
}

/// What the address calls the witness of a verdict, if it has one.
pub(super) fn witness_name(verdict: &VerdictRecord) -> Option<String> {
    verdict.witness.as_ref()?;
    Some(plot::witness_stem(&verdict.model, verdict.region?, &verdict.property))
}

/// The query of the view through a verdict's witness, with the oracle to compare.
pub(super) fn witness_query(verdict: &VerdictRecord) -> Option<String> {
    let input = witness_input(verdict)?;
    let (rho, theta) = (input[Input::Rho.index()], input[Input::Theta.index()]);
    let reach = 1.3 * rho * theta.cos().abs().max(ELONGATION * theta.sin().abs());
    let mut query = Serializer::new(String::new());
    query.append_pair("region", &verdict.region?.to_string());
    query.append_pair("a", NETWORK);
    if verdict.model != NETWORK {
        query.append_pair("b", &verdict.model);
    }
    for fixed in FIXED {
        query.append_pair(fixed.name(), &fixed.domain().nearest(input[fixed.index()]).to_string());
    }
    query.append_pair("reach", &((reach / 1000.0).ceil().max(1.0) * 1000.0).to_string());
    Some(query.append_pair("witness", &witness_name(verdict)?).finish())
}

/// The query that flies `model` from exactly this start, beside the oracle.
pub(super) fn encounter_query(model: &str, start: &Encounter) -> String {
    let mut query = Serializer::new(String::new());
    query.append_pair("view", "encounter");
    if model != NETWORK {
        query.append_pair("b", model);
    }
    let inputs = Input::ALL.map(Input::name).into_iter().zip(start.inputs());
    let course = [("tau", start.tau.into()), ("tau_rate", start.tau_rate.into())];
    let end = start.seconds.map(|seconds| ("seconds", seconds.into()));
    for (key, value) in inputs.chain(course).chain([("turn", start.intruder_turn)]).chain(end) {
        query.append_pair(key, &value.to_string());
    }
    query.finish()
}
