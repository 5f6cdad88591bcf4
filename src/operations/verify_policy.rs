//! The verdicts on a model, or on each model of a policy.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use acasxu_core::{
    Error, Model, Predictor, Property, Provable, Result, StopReason, Verdict, files,
};
use acasxu_domain::acas::specification::Units;
use acasxu_domain::{Input, LoadedModel, Notes, Policy, Region, Specification};
use acasxu_formats::Shortest;
use acasxu_formats::properties::vnnlib::{self, Reply, Tensor};
use serde::Deserialize;

use super::control::{Control, for_each_job};
use super::oracle::Oracle;
use super::proofs::ProofFolder;
use super::properties::{PropertyLibrary, PropertySource};
use super::raw;
use super::search::Search;
use super::verify::{Checked, VerifyRequest, try_on_oracle, unknown, verify};
use crate::results::VerdictRecord;

/// A request to prove or refute properties.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Verify {
    /// A name such as phi5, a TOML or VNN-LIB file, or a folder [default: those of the region]
    #[arg(long, short, value_name = "NAME|FILE")]
    #[serde(skip)]
    pub property: Vec<PropertySource>,

    /// Print sat or unsat for one property, in the format of the competition VNN-COMP
    #[arg(long)]
    pub vnncomp: bool,

    /// Verify any model against VNN-LIB files, in its own units
    #[arg(long)]
    pub raw: bool,

    /// Measure each violation: its share of the property's box, and its worst margin
    #[arg(long)]
    pub violations: bool,

    /// Write the violating inputs to this CSV file, as disjoint boxes
    #[arg(long, value_name = "FILE")]
    pub boxes: Option<PathBuf>,

    /// Write the model to this folder, and a proof of each property that holds, for acasxu-check. A whole policy gets a folder in it for each region
    #[arg(long, value_name = "DIR")]
    pub proof: Option<PathBuf>,

    /// What each witness is tried on too.
    #[arg(skip)]
    #[serde(skip)]
    pub oracle: Oracle,

    /// The model for each network that VNN-LIB 2.0 queries declare, by its name. The policy that the
    /// request is run on is the first of them.
    #[arg(skip)]
    #[serde(skip)]
    pub networks: Vec<(String, Policy)>,

    /// Where properties are found by name.
    #[command(flatten)]
    #[serde(flatten)]
    pub library: PropertyLibrary,

    /// The engine and the budget of each property.
    #[command(flatten)]
    #[serde(flatten)]
    pub search: Search,
}

/// The result of a [`Verify`].
#[derive(Default)]
pub struct Verification {
    /// One for each region and each of its properties.
    pub verdicts: Vec<Checked>,
    /// Whether they are about a whole policy.
    pub is_per_region: bool,
    /// How many inputs the model has, if it was taken as it is.
    pub raw_inputs: Option<usize>,
    /// The answer in VNN-COMP's format, if that was asked for.
    pub vnncomp: Option<String>,
    /// Whether the model learned the demo policy.
    pub demo: bool,
    /// What was assumed.
    pub notes: Notes,
}

impl Verify {
    /// Verifies each model of `policy`.
    pub fn run(&self, policy: &Policy, control: &Control) -> Result<Verification> {
        let _outputs = files::reserve(&self.boxes);
        let found = match self.raw {
            _ if let Some(files) = self.comparisons()? => self.compare(policy, &files, control)?,
            true => self.run_raw(policy, control)?,
            false => self.run_acas_xu(&policy.placed()?, control)?,
        };
        if let Some(file) = &self.boxes {
            files::write_with(file, |out| found.write_boxes(out))?;
        }
        Ok(found)
    }

    fn run_acas_xu(&self, policy: &Policy, control: &Control) -> Result<Verification> {
        let mut found =
            Verification { is_per_region: policy.is_per_region(), ..Default::default() };
        let chosen = self.library.choose_for(policy, &self.property, &mut found.notes)?;
        self.check_count(chosen.iter().map(Vec::len).sum())?;
        for list in &chosen {
            self.check_names(list.iter().map(|each| &each.property))?;
        }
        if self.property.is_empty() && matches!(policy.single(), Ok((None, _))) {
            let note =
                "the model's region is not known, so every property is checked; see --region";
            found.notes.insert(note.into());
        }
        let mut jobs = Vec::from_iter(policy.sources().into_iter().zip(&chosen));
        jobs.retain(|(_, specifications)| !specifications.is_empty());
        let each = for_each_job(&jobs, |&((region, source), specifications)| {
            let model = source.load_for(region)?;
            let signs = specifications.iter().try_for_each(|each| each.check_sign(&model));
            signs.map_err(|error| source.locate(error))?;
            let folder = self.proof.as_ref().map(|folder| match region {
                Some(region) if policy.is_per_region() => folder.join(region.to_string()),
                _ => folder.clone(),
            });
            let proofs =
                folder.map(|at| ProofFolder::in_region(&at, &model, region)).transpose()?;
            let properties = Vec::from_iter(specifications.iter().map(|each| &each.property));
            let each =
                |property: &&Property, request: &VerifyRequest| verify(&model, property, request);
            let verdicts =
                self.check(policy, (region, &model), (&properties, each), proofs, control);
            let mut verdicts = verdicts.map_err(|error| source.locate(error))?;
            // Reading the oracle takes longer than many a proof, so it waits for a witness.
            let has_witness = verdicts.iter().any(|each| each.record.witness.is_some());
            let is_wanted = has_witness || self.oracle.policy.is_some();
            if let Some(oracle) =
                is_wanted.then(|| self.oracle.of(&model, region)).transpose()?.flatten()
                && (!policy.is_oracle || self.oracle.policy.is_some())
            {
                for (checked, property) in verdicts.iter_mut().zip(properties) {
                    let mut witnesses = checked.record.witness.iter_mut();
                    witnesses.try_for_each(|witness| try_on_oracle(witness, &oracle, property))?;
                }
            }
            let answer =
                self.vnncomp.then(|| self.answer(&specifications[0], &model, &mut verdicts[0]));
            control.advance(1, jobs.len() as u64);
            Ok((verdicts, model.demo, answer.transpose()?))
        })?;
        for (verdicts, demo, answer) in each {
            policy.tell(&verdicts[0].record.notes, &mut found.notes);
            found.verdicts.extend(verdicts);
            (found.demo, found.vnncomp) = (found.demo || demo, answer);
        }
        Ok(found)
    }

    fn run_raw(&self, policy: &Policy, control: &Control) -> Result<Verification> {
        self.check_raw()?;
        raw::check_for_queries(policy)?;
        let (queries, source) = (raw::queries(&self.property)?, policy.single()?.1);
        self.check_count(queries.len())?;
        self.check_names(queries.iter().map(|query| &query.property))?;
        let raw = raw::RawModel::load(source, &queries, 0)?;
        let model = &raw.loaded;
        let proofs = self.proof.as_ref().map(|at| ProofFolder::raw(at, model)).transpose()?;
        let each = |query: &_, request: &VerifyRequest| raw.verify(query, request);
        let verdicts = self.check(policy, (None, model), (&queries, each), proofs, control);
        let verdicts = verdicts.map_err(|error| source.locate(error))?;
        let vnncomp = self.vnncomp.then(|| raw_answer(&verdicts[0], &queries[0].tensors));
        let mut notes = Notes::new();
        policy.tell(&model.notes, &mut notes);
        let raw_inputs = Some(model.inputs());
        Ok(Verification { verdicts, raw_inputs, vnncomp, notes, ..Default::default() })
    }

    pub(super) fn check_raw(&self) -> Result<()> {
        let PropertyLibrary { properties, vnnlib_units, .. } = &self.library;
        if self.oracle.policy.is_some() || properties.is_some() || vnnlib_units.is_some() {
            return Err(Error::new("--oracle, --properties and --vnnlib-units are about ACAS Xu")
                .fix("leave them out, or leave out --raw"));
        }
        Ok(())
    }

    pub(super) fn check_count(&self, queries: usize) -> Result<()> {
        if self.vnncomp && queries != 1 {
            return Err(Error::new("--vnncomp answers one property of one model")
                .fix("name it with --property"));
        }
        Ok(())
    }

    /// Proofs and rows of boxes are told apart by the names of their properties.
    fn check_names<'a>(&self, mut properties: impl Iterator<Item = &'a Property>) -> Result<()> {
        // Some file systems ignore case.
        let mut seen = HashSet::new();
        match properties.find(|each| !seen.insert(each.name().to_lowercase())) {
            Some(twin) if self.proof.is_some() || self.boxes.is_some() => {
                let (name, what) = (twin.name(), self.proof.as_ref().map_or("boxes", |_| "proofs"));
                Err(Error::new(format!(
                    "two properties are named `{name}`, and so would their {what} be"
                ))
                .fix("rename one of the two files"))
            }
            _ => Ok(()),
        }
    }

    fn check<Q: Sync>(
        &self,
        policy: &Policy,
        (region, model): (Option<Region>, &LoadedModel),
        (properties, verify): (&[Q], impl Fn(&Q, &VerifyRequest) -> Result<Checked> + Sync),
        proofs: Option<ProofFolder>,
        control: &Control,
    ) -> Result<Vec<Checked>> {
        let search = self.search.options(model, &control.cancel)?;
        let is_measured = self.violations || self.boxes.is_some();
        if is_measured {
            Provable::needed_for("a list of violations", model)?;
        }
        let request = VerifyRequest {
            name: &policy.given_as,
            region,
            measure: is_measured.then(|| search.clone()),
            search,
            oracle: None,
            notes: &model.notes,
            proofs: proofs.as_ref(),
        };
        let check = |property: &Q| verify(property, &request);
        // In a whole policy it is the regions that share the threads.
        match policy.is_per_region() {
            true => properties.iter().map(check).collect(),
            false => for_each_job(properties, check),
        }
    }

    /// VNN-COMP's answer, in the units of the property's file. A witness that no longer violates
    /// the property once it is rounded to those is no answer, and the verdict becomes unknown.
    pub(super) fn answer(
        &self,
        asked: &Specification,
        model: &Model,
        found: &mut Checked,
    ) -> Result<String> {
        let units = asked.vnnlib_units.or(self.library.vnnlib_units).unwrap_or(Units::Normalised);
        let written = |input| asked.witness_as_written(model, input, units);
        let witness = found.record.witness.as_ref().map(|at| written(&at.input)).transpose()?;
        if witness.as_ref().is_some_and(|witness| !witness.is_confirmed) {
            let Checked { record, outcome, .. } = found;
            outcome.verdict = unknown(StopReason::Rounding);
            let plain = VerdictRecord::new(&record.model, record.region, &record.property, outcome);
            *record = VerdictRecord { notes: std::mem::take(&mut record.notes), ..plain };
        }
        let witness = witness.as_ref().filter(|witness| witness.is_confirmed);
        let witness = witness.map(|witness| [&witness.input[..], &witness.output]);
        Ok(answer(&found.outcome.verdict, witness, asked.tensors()))
    }
}

/// The answer to a query about a model in its own units, which declared these `tensors`.
pub(super) fn raw_answer(checked: &Checked, tensors: &[Tensor]) -> String {
    let witness = match &checked.outcome.verdict {
        Verdict::Violated(found) => Some([&found.input[..], &found.output]),
        _ => None,
    };
    answer(&checked.outcome.verdict, witness, tensors)
}

/// The answer to a query that declared these `tensors`. A `witness` is an input and its outputs.
fn answer(verdict: &Verdict, witness: Option<[&[f64]; 2]>, tensors: &[Tensor]) -> String {
    let reply = match (witness, verdict) {
        (Some([input, output]), _) => Reply::Sat { input, output },
        (None, Verdict::Holds) => Reply::Unsat,
        (None, Verdict::Unknown(why)) if why.reason == StopReason::Timeout => Reply::TimedOut,
        (None, _) => Reply::Unknown,
    };
    vnnlib::answer(reply, tensors)
}

impl Verification {
    /// The verdicts as `verify --json` prints them.
    pub fn records(&self) -> Vec<&VerdictRecord> {
        self.verdicts.iter().map(|each| &each.record).collect()
    }

    /// What the model's inputs are called: for a raw model, as in VNN-LIB.
    pub fn input_names(&self) -> Vec<String> {
        match self.raw_inputs {
            None => Input::ALL.map(|input| input.to_string()).into(),
            Some(inputs) => (0..inputs).map(|at| format!("X_{at}")).collect(),
        }
    }

    /// A row of CSV for each violating box. Both ends of a side belong to it.
    fn write_boxes(&self, out: &mut dyn Write) -> io::Result<()> {
        let (mut table, names) = (csv::Writer::from_writer(out), self.input_names());
        let ends = names.iter().flat_map(|input| [format!("{input}_min"), format!("{input}_max")]);
        let first = self.is_per_region.then_some("region").into_iter().chain(["property"]);
        table.write_record(first.map(String::from).chain(ends))?;
        for Checked { record, violations, .. } in &self.verdicts {
            let region = record.region.filter(|_| self.is_per_region).map(String::from);
            let first =
                Vec::from_iter(region.into_iter().chain([files::csv_text(&record.property)]));
            for inputs in violations.iter().flat_map(|violations| &violations.boxes) {
                let ends = inputs.iter().flat_map(|side| [side.lo, side.hi]);
                let ends = ends.map(|end| Shortest(end).to_string());
                table.write_record(first.iter().cloned().chain(ends))?;
            }
        }
        table.flush()
    }
}
