//! `acasxu verify`.

mod show;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::model_options::ModelOptions;
use super::property_options::PropertyOptions;
use super::run::{self, Stage, StageArgs};
use super::search_options::SearchOptions;
use super::{Exit, output};
use crate::acas::import::LoadedModel;
use crate::acas::oracle::{self, Backend};
use crate::acas::specification::{Specification, Units};
use crate::acas::{Region, networks};
use crate::error::{Error, Result};
use crate::files;
use crate::model::Model;
use crate::model::Predictor;
use crate::results::{Answer, DEMO_NOTICE, VerdictRecord, ViolationRecord};
use crate::verify::{Violations, falsify, verify, violations};

/// Prove or refute properties of one model, or with no MODEL, of the study's models
#[derive(clap::Args)]
#[command(after_help = "\
Exit code with a MODEL: 0 if all hold, 1 if one is violated, 3 if one is unknown, 2 for an error.

Examples:
  acasxu verify data/models/paper/1_1.acasxu            the properties of its region
  acasxu verify model.json --region 2_9 --json
  acasxu verify model.json -p phi9 --violations         how much of the box violates, and how badly
  acasxu verify model.json -p prop_7.vnnlib --vnncomp   sat or unsat, then the witness")]
pub(super) struct Args {
    /// A model in any supported format. A network can only be searched for violations
    model: Option<PathBuf>,

    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,

    /// Print the verdict on one property as VNN-COMP does, in the units of its file
    #[arg(long, requires = "model", conflicts_with_all = ["json", "stats", "violations"])]
    vnncomp: bool,

    /// Also show nodes, depth, and the trees and leaves that mattered
    #[arg(long, requires = "model")]
    stats: bool,

    /// Measure each violation: its share of the property's box, and its worst margin
    #[arg(long, requires = "model")]
    violations: bool,

    /// Write the violating inputs to this CSV file, as disjoint boxes
    #[arg(long, value_name = "FILE", requires = "model")]
    boxes: Option<PathBuf>,

    /// A network to try each witness on [default: the region's, if it is in --networks or ./networks]
    #[arg(long, value_name = "FILE", requires = "model")]
    oracle: Option<PathBuf>,

    #[command(flatten)]
    properties: PropertyOptions,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    reading: ModelOptions,

    #[command(flatten)]
    stage: StageArgs,
}

/// A verdict, and the violations if they were measured.
type Checked = (VerdictRecord, Option<Violations>);

pub(super) fn run(args: Args) -> Result<Exit> {
    let Some(path) = &args.model else { return verify_study(args) };
    refuse_pipeline_flags(&args.stage)?;
    args.boxes.iter().try_for_each(|boxes| files::check_distinct(boxes, path))?;
    let loaded = args.reading.load(path)?;
    let (region, specifications) = args.properties.choose(loaded.region)?;
    if region.is_none() && args.properties.property.is_empty() {
        output::note("the model's region is not known, so every property is checked; see --region");
    }
    if args.vnncomp && specifications.len() != 1 {
        return Err(Error::new("--vnncomp answers one property").fix("name it with --property"));
    }
    let oracle = oracle(&args, &loaded, region)?;
    let check = |specification: &Specification| {
        let (mut record, violations) = check(&args, path, &loaded, specification)?;
        record.region = region;
        if let Some((oracle, witness)) = oracle.as_ref().zip(record.witness.as_mut()) {
            let costs = oracle.predict_rows(&witness.input)?;
            witness.oracle_violates =
                Some(specification.property.is_violated_by(&witness.input, &costs));
        }
        Ok((record, violations))
    };
    let checked: Vec<Checked> = each_in_parallel(&specifications, check)?;

    let records: Vec<&VerdictRecord> = checked.iter().map(|(record, _)| record).collect();
    if args.json {
        print_json(&records, loaded.demo)?;
    } else if args.vnncomp {
        let stated = specifications[0].vnnlib_units.or(args.properties.library.vnnlib_units);
        output::print(show::competition(records[0], stated.unwrap_or(Units::Normalised)))?;
    } else {
        checked.iter().try_for_each(|each| output::print(show::verdict(each, args.stats)))?;
    }
    if let Some(file) = &args.boxes {
        files::write_with(file, |out| show::boxes(&checked, out))?;
    }
    let any = |answer| records.iter().any(|record| record.verdict == answer);
    Ok(match (any(Answer::Violated), any(Answer::Unknown)) {
        (true, _) => Exit::Violated,
        (false, true) => Exit::Undecided,
        (false, false) => Exit::Done,
    })
}

fn check(
    args: &Args,
    path: &Path,
    loaded: &LoadedModel,
    specification: &Specification,
) -> Result<Checked> {
    let (property, options) = (&specification.property, args.search.options());
    let outcome = match loaded.model.ensemble() {
        Some(ensemble) => verify(ensemble, property, &options)?,
        None => falsify(&loaded.model, property, &options)?,
    };
    let mut record =
        VerdictRecord::new(path.display().to_string(), None, property.name(), &outcome);
    if record.verdict != Answer::Violated || !(args.violations || args.boxes.is_some()) {
        return Ok((record, None));
    }
    let ensemble = loaded.model.ensemble().ok_or_else(|| {
        Error::new("a network's violations cannot be listed")
            .fix("leave out --violations and --boxes")
            .in_file(path)
    })?;
    let violations = violations(ensemble, property, &options)?;
    record.violation = Some(ViolationRecord::new(&violations));
    Ok((record, Some(violations)))
}

/// Each query gets a thread of its own. On a thread of the pool, one that waited for its lanes
/// could take up another whole query, and run out of time through no fault of its own.
fn each_in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(items.len()) {
            scope.spawn(|| {
                std::iter::from_fn(next).for_each(|(item, slot)| *slot = Some(work(item)))
            });
        }
    });
    results.into_iter().flatten().collect()
}

fn oracle(args: &Args, loaded: &LoadedModel, region: Option<Region>) -> Result<Option<Model>> {
    let path = match (&args.oracle, region, &args.stage.networks) {
        (Some(path), ..) => path.clone(),
        (None, None, _) => return Ok(None),
        (None, Some(region), _) if loaded.demo => return Ok(Some(oracle::demo(region))),
        (None, Some(region), Some(folder)) => networks::in_folder(folder, region)?,
        (None, Some(region), None) => match networks::in_folder("networks".as_ref(), region) {
            Ok(path) => path,
            Err(_) => return Ok(None),
        },
    };
    oracle::load(path, Backend::Native).map(Some)
}

fn refuse_pipeline_flags(stage: &StageArgs) -> Result<()> {
    let given = [
        ("--config", stage.config.is_some()),
        ("--out", stage.out.is_some()),
        ("--regions", stage.regions.is_some()),
        ("--samples", stage.samples.is_some()),
        ("--set", !stage.set.is_empty()),
        ("--dry-run", stage.dry_run),
        ("--demo", stage.demo),
    ];
    given.iter().find(|flag| flag.1).map_or(Ok(()), |(flag, _)| {
        Err(Error::new(format!("{flag} is for the pipeline, and has no effect on one model"))
            .fix("leave out either it or the model; a model's region is given with --region"))
    })
}

/// The pipeline's stage, with the flags that it has settings for.
fn verify_study(args: Args) -> Result<Exit> {
    let Args { mut stage, properties, search, json, .. } = args;
    let needs_model = |flag: &str| {
        Error::new(format!("{flag} needs a MODEL"))
            .fix("name a model file, or change [verify] in the config")
    };
    if properties != (PropertyOptions { region: properties.region, ..PropertyOptions::default() }) {
        return Err(needs_model("choosing properties by flag"));
    }
    stage.regions = stage.regions.or(properties.region.map(String::from));
    for (flag, value) in search.given() {
        if ["seed", "tree-order"].contains(&flag) {
            return Err(needs_model(&format!("--{flag}")));
        }
        stage.set.push(format!("verify.{}={value}", flag.replace('-', "_")));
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
