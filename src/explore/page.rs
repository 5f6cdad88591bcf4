//! The explorer's one page.

use acasxu_core::{Error, Result};
use acasxu_domain::{Advisory, Region, Simulation, numbers};
use acasxu_plot as plot;
use askama::Template;

use super::{Explorer, links};

/// How many encounters of each policy and set are listed.
const CLOSEST_LISTED: usize = 3;

pub(super) const SCRIPT: &str = include_str!("../../templates/explore.js");
pub(super) const STYLE: &str =
    concat!(include_str!("../../templates/base.css"), include_str!("../../templates/explore.css"));

#[derive(Template)]
#[template(path = "explore.html")]
struct ExplorerPage<'a> {
    title: String,
    has_oracle: bool,
    notice: Option<&'a str>,
    /// Which release made the results, if another did.
    release: Option<String>,
    regions: Vec<Region>,
    /// Each name with its label.
    models: Vec<(&'a str, &'a str)>,
    /// Each query with its label.
    witnesses: Vec<(String, String)>,
    encounters: Vec<(String, String)>,
    advisories: [Advisory; Advisory::COUNT],
}

pub(super) fn render(Explorer { results, policies, .. }: &Explorer) -> Result<String> {
    let witnesses = results.all_verdicts().filter_map(|verdict| {
        let property = results.property_label(&verdict.property);
        let label = format!("{property} in {}, {}", verdict.region?, verdict.model);
        Some((links::witness_query(verdict)?, label))
    });
    // The explorer has no guard, so a guarded policy would not fly here as it did in the run.
    let can_fly = |flown: &&Simulation| policies.iter().any(|each| each.name() == flown.model);
    let encounters = results.simulations.iter().filter(can_fly).flat_map(|flown| {
        flown.worst.iter().take(CLOSEST_LISTED).map(move |call| {
            let (name, set) = (plot::model_label(&flown.model, results.demo), &flown.encounters);
            let label = format!(
                "{set} {}: {name}, {}\u{a0}ft",
                call.id,
                numbers::count(call.closest as u64)
            );
            (links::encounter_query(&flown.model, &call.start), label)
        })
    });
    let page = ExplorerPage {
        title: results.title("explorer"),
        has_oracle: results.has_oracle(),
        notice: results.demo.then_some(plot::DEMO_NOTICE),
        release: results.release_note(),
        regions: results.regions(),
        models: policies
            .iter()
            .map(|each| (each.name(), plot::model_label(each.name(), results.demo)))
            .collect(),
        witnesses: witnesses.collect(),
        encounters: encounters.collect(),
        advisories: Advisory::ALL,
    };
    page.render().map_err(Error::new)
}
