//! `acasxu verify`.

use std::path::{Path, PathBuf};

use super::flags::Typed;
use super::model_options::{ModelOptions, tell};
use super::property_options::PropertyOptions;
use super::run::{self, Stage, StageArgs};
use super::search_options::SearchOptions;
use super::{Exit, output};
use crate::acas::specification::Units;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Model, Predictor};
use crate::operations::raw::{self, Raw};
use crate::operations::verify::{Checked, VerifyRequest, verify_each};
use crate::operations::{self, ProofFolder};
use crate::property::Property;
use crate::report::phrases::Wording;
use crate::report::verdict_text;
use crate::results::{DEMO_NOTICE, VerdictRecord};
use crate::verify::Verdict;

/// Prove or refute properties of one model, or with no MODEL, of the study's models
#[derive(clap::Args)]
#[command(after_help = "\
Exit code with a MODEL: 0 if all hold, 1 if one is violated, 3 if one is unknown, 2 for an error.

Examples:
  acasxu verify data/models/paper/1_1.acasxu            the properties of its region
  acasxu verify model.json --region 2_9 --json
  acasxu verify model.json -p phi9 --violations         how much of the box violates, and how badly
  acasxu verify model.json --proof proofs               then check them with `acasxu-check proofs`
  acasxu verify model.json -p prop_7.vnnlib --vnncomp   sat or unsat, then the witness
  acasxu verify any.onnx -p query.vnnlib --raw          any model, in its own units")]
pub(super) struct Args {
    /// A model in any supported format. A graph that needs ONNX Runtime is only searched for violations
    model: Option<PathBuf>,

    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,

    /// Print the verdict on one property as VNN-COMP does, in the units of its file
    #[arg(long, requires = "model", conflicts_with_all = ["json", "stats", "violations"])]
    vnncomp: bool,

    /// Take any model and VNN-LIB files as they are: no ACAS Xu meaning, any inputs and outputs
    #[arg(long, requires_all = ["model", "property"], conflicts_with_all = ModelOptions::ADAPTING)]
    #[arg(conflicts_with_all = ["region", "oracle", "properties", "vnnlib_units"])]
    raw: bool,

    /// Also show nodes, depth, and the trees and leaves that mattered
    #[arg(long, requires = "model")]
    stats: bool,

    /// Measure each violation: its share of the property's box, and its worst margin
    #[arg(long, requires = "model")]
    violations: bool,

    /// Write the violating inputs to this CSV file, as disjoint boxes
    #[arg(long, value_name = "FILE", requires = "model")]
    boxes: Option<PathBuf>,

    /// Write the model to this folder, and a proof of each property that holds, for acasxu-check
    #[arg(long, value_name = "DIR", requires = "model")]
    proof: Option<PathBuf>,

    /// A network to try each witness on [default: the region's, if it is in --networks or ./networks]
    #[arg(long, value_name = "FILE", requires = "model")]
    oracle: Option<PathBuf>,

    #[command(flatten)]
    properties: Typed<PropertyOptions>,

    #[command(flatten)]
    search: Typed<SearchOptions>,

    #[command(flatten)]
    reading: ModelOptions,

    #[command(flatten)]
    stage: Typed<StageArgs>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let Some(path) = &args.model else { return verify_study(args) };
    args.stage.check_only_for_one_model(&["networks", "force", "fail-on-violation"])?;
    files::reserve(&args.boxes);
    if args.raw { verify_raw(&args, path) } else { verify_acas_xu(&args, path) }
}

fn verify_acas_xu(args: &Args, path: &Path) -> Result<Exit> {
    let loaded = args.reading.load(path, args.properties.region)?;
    let (region, specifications) = args.properties.choose(loaded.region)?;
    if region.is_none() && args.properties.property.is_empty() {
        output::note("the model's region is not known, so every property is checked; see --region");
    }
    let (file, networks) = (args.oracle.as_deref(), args.stage.networks.as_deref());
    let oracle = operations::oracle::chosen(file, region, loaded.demo, networks)?;
    let (oracle, notes) = (oracle.as_ref(), &loaded.notes[..]);
    let folder = args.proof.as_ref().map(|at| ProofFolder::create(at, &loaded)).transpose()?;
    let proofs = folder.as_ref();
    let request = VerifyRequest { region, oracle, notes, proofs, ..Default::default() };
    let properties: Vec<_> = specifications.iter().map(|each| each.property.clone()).collect();
    let checked = args.check(path, &loaded.model, &properties, request)?;
    if args.vnncomp {
        let (asked, Checked { record, outcome, .. }) = (&specifications[0], &checked[0]);
        let stated = asked.vnnlib_units.or(args.properties.library.vnnlib_units);
        let units = stated.unwrap_or(Units::Normalised);
        let written = |input| asked.witness_as_written(&loaded.model, input, units);
        let witness = record.witness.as_ref().map(|found| written(&found.input)).transpose()?;
        if witness.as_ref().is_some_and(|witness| !witness.is_confirmed) {
            output::warn("the violation lies within rounding of the witness, but not at it");
        }
        let witness = witness.as_ref().map(|found| [&found.input[..], &found.output]);
        output::print(verdict_text::competition(&outcome.verdict, witness, asked.tensors()))?;
    }
    args.report(&checked, Wording::AcasXu, loaded.demo)
}

fn verify_raw(args: &Args, path: &Path) -> Result<Exit> {
    let paths = Vec::from_iter(args.properties.property.iter().map(Path::new));
    let Raw { model, queries, notes } = raw::load(path, &paths, args.reading.import().reading())?;
    tell(path, &notes);
    let folder = args.proof.as_ref().map(|at| ProofFolder::raw(at, &model)).transpose()?;
    let request = VerifyRequest { notes: &notes, proofs: folder.as_ref(), ..Default::default() };
    let properties = Vec::from_iter(queries.iter().map(|query| query.property.clone()));
    let checked = args.check(path, &model, &properties, request)?;
    if args.vnncomp {
        let verdict = &checked[0].outcome.verdict;
        let witness = match verdict {
            Verdict::Violated(found) => Some([&found.input[..], &found.output]),
            _ => None,
        };
        output::print(verdict_text::competition(verdict, witness, &queries[0].tensors))?;
    }
    args.report(&checked, Wording::Numbered { inputs: model.inputs() }, false)
}

impl Args {
    /// Verifies the model from `path`, with the flags added to `request`.
    fn check(
        &self,
        path: &Path,
        model: &Model,
        properties: &[Property],
        request: VerifyRequest,
    ) -> Result<Vec<Checked>> {
        if self.vnncomp && properties.len() != 1 {
            return Err(Error::new("--vnncomp answers one property").fix("name it with --property"));
        }
        let (name, search) = (&path.display().to_string(), self.search.options());
        let measure = (self.violations || self.boxes.is_some()).then_some(search);
        let request = VerifyRequest { name, search, measure, ..request };
        verify_each(model, properties, &request).map_err(|error| error.in_file(path))
    }

    /// Gives all that was asked for, but the answer of `--vnncomp`.
    fn report(&self, checked: &[Checked], wording: Wording, demo: bool) -> Result<Exit> {
        let records: Vec<&VerdictRecord> = checked.iter().map(|each| &each.record).collect();
        if self.json {
            print_json(&records, demo)?;
        } else if !self.vnncomp {
            let text = |each| verdict_text::verdict(each, wording, self.stats);
            checked.iter().map(text).try_for_each(output::print)?;
        } else if let Some(reason) = &checked[0].outcome.vacuous {
            // The format has no place for vacuity.
            output::warn(format_args!("the verdict is vacuous: {reason}"));
        }
        if let Some(why) =
            records.iter().find_map(|record| record.no_proof.as_ref()).filter(|_| self.vnncomp)
        {
            output::warn(format_args!("no proof was written, as {why}"));
        }
        if let Some(file) = &self.boxes {
            files::write_with(file, |out| verdict_text::boxes(checked, wording, out))?;
        }
        Ok(Exit::of_verdicts(records))
    }
}

/// The pipeline's stage, with the flags that it has settings for.
fn verify_study(Args { stage, properties, search, json, .. }: Args) -> Result<Exit> {
    let has_no_key = |flag: &&str| !["region", "engine", "timeout", "node-budget"].contains(flag);
    if let Some(flag) = properties.flags().chain(search.flags()).find(has_no_key) {
        return Err(Error::new(format!("--{flag} needs a MODEL"))
            .fix("name a model file, or change [verify] in the config"));
    }
    let mut stage = StageArgs::clone(&stage);
    stage.regions = stage.regions.or(properties.region.map(String::from));
    for (flag, value) in &search.typed {
        stage.set.push(format!("verify.{}={}", flag.replace('-', "_"), value.display()));
    }
    if !json {
        return run::run_stage(Stage::Verify, stage);
    }
    let (results, exit) = run::run_stage_quietly(Stage::Verify, stage)?;
    print_json(&results.verdicts.iter().collect::<Vec<_>>(), results.demo).map(|()| exit)
}

fn print_json(verdicts: &[&VerdictRecord], demo: bool) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Printed<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        notice: Option<&'a str>,
        verdicts: &'a [&'a VerdictRecord],
    }
    output::print_json(&Printed { notice: demo.then_some(DEMO_NOTICE), verdicts })
}
