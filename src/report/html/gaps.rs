//! Why the report lacks a section, or a part of one. Keys and commands stand between backticks.

use acasxu_domain::{EncounterSet, Region};
use indexmap::IndexMap;
use toml::Value;

use crate::report::phrases::listed;
use crate::results::Results;

const PLANE: &str = "the five regions with τ = 0, which `--regions '*_1'` selects";

pub(crate) struct Gaps<'a> {
    results: &'a Results,
    config: toml::Table,
}

impl<'a> Gaps<'a> {
    pub fn of(results: &'a Results) -> Self {
        Self { results, config: results.config.parse().unwrap_or_default() }
    }

    fn setting(&self, table: &str, key: &str) -> Option<&Value> {
        self.config.get(table)?.get(key)
    }

    /// The reason where the settings give none.
    pub fn not_done(&self) -> &'static str {
        match self.results.failures.is_empty() {
            true => "That step has not run with these settings yet. `acasxu run` runs it.",
            false => "That step has not run, or it failed. The top of the page lists what failed.",
        }
    }

    pub fn verdicts(&self) -> String {
        let (results, regions) = (self.results, self.results.regions());
        let mut properties = results.properties.iter();
        let applies = properties.any(|each| regions.iter().any(|&at| results.applies(each, at)));
        match applies || regions.is_empty() {
            true => format!("No property was verified. {}", self.not_done()),
            false => "No property of `verify.properties` applies in this run’s regions.".into(),
        }
    }

    pub fn oracle_verdicts(&self) -> Option<String> {
        let why = match self.setting("verify", "oracles").and_then(Value::as_bool) {
            _ if !self.results.oracle_verdicts.is_empty() || !self.results.has_oracle() => {
                return None;
            }
            _ if self.results.demo => "The demo policy is code, which the verifier cannot analyse.",
            Some(false) => "The setting `verify.oracles` is false.",
            _ => self.not_done(),
        };
        Some(format!("The oracle itself was not verified. {why}"))
    }

    /// A sentence for each reason why a set was not flown, by all or by one model.
    pub fn flights(&self) -> Vec<String> {
        let asked: Vec<&str> = match self.setting("simulate", "encounters") {
            Some(Value::Array(names)) if names.is_empty() => {
                return vec!["Nothing was flown, as `simulate.encounters` is empty.".into()];
            }
            Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
            Some(Value::String(names)) => names.split(',').map(str::trim).collect(),
            _ => Vec::new(),
        };
        let mut missing: IndexMap<(Option<&str>, String), Vec<&str>> = IndexMap::new();
        for name in asked {
            let set = name.parse::<EncounterSet>().ok();
            let name = set.map_or(name, |set| set.name());
            let flown = || self.results.simulations.iter().filter(|each| each.encounters == name);
            let absent = match flown().next() {
                None => vec![None],
                Some(_) => Vec::from_iter(self.results.model_names().into_iter().map(Some)),
            };
            for model in absent {
                if flown().all(|each| Some(&*each.model) != model) {
                    missing.entry((model, self.why_not_flown(model, set))).or_default().push(name);
                }
            }
        }
        let sentence = |((model, why), sets): ((Option<&str>, String), Vec<&str>)| {
            let (who, sets) = (model.map(|name| format!("Model {name} did not fly")), listed(sets));
            format!("{} {sets}. {why}", who.unwrap_or("This run did not fly".into()))
        };
        let mut sentences = Vec::from_iter(missing.into_iter().map(sentence));
        if sentences.is_empty() && self.results.simulations.is_empty() {
            sentences.push(format!("Nothing was flown. {}", self.not_done()));
        }
        sentences
    }

    fn why_not_flown(&self, model: Option<&str>, set: Option<EncounterSet>) -> String {
        match set {
            Some(set) if self.has(model, set) => self.not_done().into(),
            Some(EncounterSet::Vertical) => "That needs a model in all 45 regions.".into(),
            Some(_) => format!("That needs a model in {PLANE}."),
            None if self.results.regions().len() == Region::all().count() && model.is_none() => {
                self.not_done().into()
            }
            None => "That needs a model in each region that those encounters pass through.".into(),
        }
    }

    /// Whether `model`, or else the run, has the regions that `set` needs.
    fn has(&self, model: Option<&str>, set: EncounterSet) -> bool {
        let is_meant = |name: &str| model.is_none_or(|model| model == name);
        let records = &self.results.models;
        set.regions().iter().all(|&at| records.iter().any(|m| m.region == at && is_meant(&m.name)))
    }

    pub fn reach(&self) -> String {
        let Some(table) = self.config.get("reach") else {
            return "This run tried no such proof. A `[reach]` table in the config asks for one."
                .into();
        };
        let set = match table.get("vertical").and_then(Value::as_bool) {
            Some(true) => EncounterSet::Vertical,
            _ => EncounterSet::Aimed,
        };
        format!("No such proof was tried. {}", self.why_not_flown(None, Some(set)))
    }

    pub fn maps(&self) -> String {
        let asked = self.config.get("map").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let is_elsewhere = |map: &Value| {
            let region = map.get("region").and_then(Value::as_str).unwrap_or("1_1").parse();
            region.is_ok_and(|region| !self.results.regions().contains(&region))
        };
        let why = match asked {
            [] => "A `[[map]]` table in the config asks for one.",
            _ if asked.iter().all(is_elsewhere) => {
                "Each `[[map]]` table of the config is of a region that this run does not have."
            }
            _ => self.not_done(),
        };
        format!("No map was drawn. {why}")
    }
}
