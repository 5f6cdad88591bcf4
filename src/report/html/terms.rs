//! What each property and each set of encounters is, for a reader who has only the page.

use acasxu_domain::{EncounterSet, Region};
use indexmap::IndexSet;

use crate::report::phrases::{listed, region_list};
use crate::results::{PropertyRecord, Results};

const MOST_NAMED: usize = 5;

pub(crate) struct Explained<'a> {
    pub label: String,
    pub record: &'a PropertyRecord,
    /// A sentence on where it applies.
    pub scope: String,
}

pub(crate) fn properties<'a>(results: &'a Results) -> Vec<Explained<'a>> {
    let scope = |regions: &[Region]| {
        let others = Vec::from_iter(Region::all().filter(|region| !regions.contains(region)));
        match (regions.len(), others.len()) {
            // Version 0.1.0 did not store them.
            (0, _) => String::new(),
            (..=MOST_NAMED, _) | (_, 0) => format!("It applies in {}.", region_list(regions)),
            (_, ..=MOST_NAMED) => format!("It applies in all regions but {}.", listed(others)),
            (count, _) => format!("It applies in {count} of the 45 regions."),
        }
    };
    let explained = |record: &'a PropertyRecord| Explained {
        label: results.property_label(&record.name),
        record,
        scope: scope(&record.regions),
    };
    results.properties.iter().map(explained).collect()
}

/// Each set that was flown, with what it holds.
pub(crate) fn sets<'a>(all: impl IntoIterator<Item = &'a Results>) -> Vec<(&'a str, &'static str)> {
    let flown = all.into_iter().flat_map(|results| &results.simulations);
    let names = IndexSet::<_>::from_iter(flown.map(|each| &*each.encounters));
    names.into_iter().map(|name| (name, meaning(name))).collect()
}

fn meaning(name: &str) -> &'static str {
    match EncounterSet::ALL.into_iter().find(|set| set.name() == name) {
        Some(EncounterSet::Aimed) => {
            "The aircraft are at the same height and on a collision course. Without advisories, \
             every encounter would end in an NMAC."
        }
        Some(EncounterSet::Wide) => {
            "The aircraft are at the same height, and would miss each other by up to 10,000 ft. \
             This shows whether a policy turns a miss into an NMAC."
        }
        Some(EncounterSet::Turning) => {
            "The aircraft are at the same height and would miss each other by up to 10,000 ft, but \
             the intruder turns steadily, at up to 0.3° a second."
        }
        Some(EncounterSet::Vertical) => {
            "The aircraft are on a collision course, and reach the same height just as they meet."
        }
        Some(EncounterSet::Slow) => {
            "The aircraft are at the same height and on a collision course, and both are slower \
             than 400 ft/s."
        }
        None => "The encounters are those listed in this file.",
    }
}
