//! What lets a reader look into a verdict: the map of its witness, and the command that gives it
//! again. The command reads only files of the output folder, so that it works in a copy too.

use acasxu_core::{Engine, Model, Outcome, Property, Result, StopReason, Verdict, VerifyOptions};
use acasxu_domain::{ImportOptions, NETWORK, Region, Specification};
use acasxu_formats::properties::vnnlib;
use acasxu_plot::{self as plot, Violation};
use serde_json::Value;

use super::work::Work;
use crate::pipeline::event::Observer;
use crate::pipeline::store::Written;
use crate::pipeline::study::Study;
use crate::results::VerdictRecord;

/// The folder for what was verified and is not otherwise in the output folder.
pub(super) const COPIES: &str = "copies";

/// A search that was made for one property.
pub(super) struct Evidence<'a> {
    pub model: &'a Model,
    /// The model's file in the output folder, and how that is read.
    pub file: &'a str,
    pub reading: Option<&'a ImportOptions>,
    pub region: Region,
    pub property: &'a Property,
    pub search: &'a VerifyOptions,
    pub outcome: &'a Outcome,
}

impl Evidence<'_> {
    /// Draws the witness, and notes the command as far as the property. It is noted now because a
    /// verdict outlasts the budget that it was found with.
    pub fn add_to(&self, record: &mut VerdictRecord, work: &Work<'_>) -> Result<Written> {
        let mut words = Vec::from_iter(["acasxu", "verify", self.file].map(String::from));
        words.extend(["--region".into(), self.region.to_string()]);
        words.extend(self.reading.into_iter().flat_map(reading_flags).chain(self.search_flags()));
        record.command = shlex::try_join(words.iter().map(String::as_str)).ok();

        let Some(witness) = &record.witness else { return Ok(Written::new()) };
        let (name, input, &Self { model, property, .. }) = (&*record.model, &witness.input, self);
        let stem = plot::witness_stem(name, self.region, property.name());
        // The published networks have 36 violations, and a PNG takes as long as all the rest.
        let ends = ["svg", "pdf"].into_iter().chain((name != NETWORK).then_some("png"));
        let names = Vec::from_iter(ends.map(|end| format!("maps/witnesses/{stem}.{end}")));
        let (region, demo) = (Some(self.region), work.study.request.demo);
        let picture = plot::witness_map(&Violation { name, model, region, property, input, demo })?;
        record.map = Some(names[0].clone());
        work.study.folder.write_through(&names, work.observer, |paths| {
            paths.iter().try_for_each(|path| picture.write(path))
        })
    }

    fn search_flags(&self) -> Vec<String> {
        let &VerifyOptions { engine, timeout, node_budget, seed, .. } = self.search;
        let is_vote = engine == Engine::Vote && self.model.core().ensemble().is_some();
        // A faster machine would get further in the same time.
        let nodes = match self.outcome.verdict {
            Verdict::Unknown(why) if why.reason == StopReason::Timeout => {
                Some(self.outcome.stats.nodes)
            }
            _ => node_budget,
        };
        let time = timeout.map_or("none".into(), |time| format!("{}s", time.as_secs_f64()));
        let flags = [
            ("--engine", is_vote.then(|| "vote".into())),
            ("--timeout", Some(time)),
            ("--node-budget", nodes.map(|nodes| nodes.to_string())),
            ("--seed", (seed != 0).then(|| seed.to_string())),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.into(), value?]))
            .flatten()
            .collect()
    }
}

/// Each flag is named after its key in a config.
fn reading_flags(options: &ImportOptions) -> Vec<String> {
    let [stated, usual] = [options, &ImportOptions::default()]
        .map(|options| serde_json::to_value(options).unwrap_or_default());
    let flag = |key: &str| {
        let name = format!("--{}", key.replace('_', "-"));
        match &stated[key] {
            Value::Array(items) => {
                vec![name, Vec::from_iter(items.iter().filter_map(Value::as_str)).join(",")]
            }
            Value::String(word) => vec![name, word.clone()],
            Value::Bool(true) => vec![name],
            other => vec![format!("{name}={other}")],
        }
    };
    ImportOptions::KEYS.into_iter().filter(|key| stated[key] != usual[key]).flat_map(flag).collect()
}

/// Ends the command with `property`, and says at the witness what that requires and what the model
/// gives. A property's file may change without its verdict, so neither is stored with that.
pub(super) fn completed(
    mut record: VerdictRecord,
    study: &Study,
    property: &Property,
) -> VerdictRecord {
    if let Some(witness) = &mut record.witness {
        witness.fault =
            plot::requirement(property, &record.model, &witness.input, &witness.costs());
    }
    let given = study.specifications.iter().find(|each| each.property.name() == property.name());
    let named = given.and_then(copy_of).unwrap_or(property.name().into());
    let ending = shlex::try_join(["--property", &named]).ok();
    record.command = record.command.zip(ending).map(|(start, ending)| format!("{start} {ending}"));
    record
}

/// Where a property is copied to, unless it is built in.
fn copy_of(Specification { property, source, .. }: &Specification) -> Option<String> {
    let extension = if vnnlib::recognises(source) { "vnnlib" } else { "toml" };
    let is_own = Specification::built_in().iter().all(|each| each.property != *property);
    is_own.then(|| format!("{COPIES}/properties/{}.{extension}", property.name()))
}

/// Copies the user's own properties to where the commands name them.
pub(crate) fn copy_properties(study: &Study, observer: Observer) -> Result<()> {
    let copy = |each: &Specification| Some((copy_of(each)?, each.source.clone().into_bytes()));
    let copies = Vec::from_iter(study.specifications.iter().filter_map(copy));
    study.folder.write_all(&format!("{COPIES}/properties"), &copies, observer)
}
