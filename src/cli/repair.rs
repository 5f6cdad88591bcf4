//! `acasxu repair`.

use std::path::PathBuf;

use serde::Serialize;

use super::model_options::ModelOptions;
use super::property_options::PropertyOptions;
use super::search_options::SearchOptions;
use super::{Exit, output};
use crate::acas::import::{ImportOptions, load_model};
use crate::error::{Error, Result};
use crate::files;
use crate::operations::repair::{Changes, repair};
use crate::operations::verify::{VerifyRequest, verify_each};
use crate::operations::{ModelFormat, SaveOptions, oracle, save};
use crate::report::verdict_text;
use crate::results::VerdictRecord;
use crate::verify::Deadline;

/// Add trees to a model until it provably meets its properties
#[derive(clap::Args)]
#[command(after_help = "\
The result is in acasxu's own format; `acasxu convert` exports it.

Examples:
  acasxu repair data/models/paper/3_3.acasxu -o repaired.acasxu
  acasxu repair model.json --region 1_1 -o repaired.acasxu")]
pub(super) struct Args {
    /// A tree model in any supported format
    model: PathBuf,

    /// Where to write the repaired model
    #[arg(long = "output", short, value_name = "OUT", alias = "out")]
    out: PathBuf,

    /// A network to try the repaired inputs on [default: the region's, if it is in --networks or ./networks]
    #[arg(long, value_name = "FILE")]
    oracle: Option<PathBuf>,

    /// The folder of the 45 networks
    #[arg(long, value_name = "DIR", env = "ACASXU_NETWORKS")]
    networks: Option<PathBuf>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    properties: PropertyOptions,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    reading: ModelOptions,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    changes: Changes,
    verdicts: Vec<VerdictRecord>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let in_model = |error: Error| error.in_file(&args.model);
    files::reserve([&args.out]);
    let loaded = args.reading.load(&args.model, args.properties.region)?;
    loaded.model.trees("a repair").map_err(in_model)?;
    let (region, specifications) = args.properties.choose(loaded.region)?;
    if region.is_none() && args.properties.property.is_empty() {
        let error = Error::new("the model does not say which region it serves");
        return Err(in_model(error.fix("give --region, or name the properties with --property")));
    }
    let properties: Vec<_> = specifications.into_iter().map(|each| each.property).collect();
    let (name, search) = (&args.out.display().to_string(), args.search.options());
    let oracle =
        oracle::chosen(args.oracle.as_deref(), region, loaded.demo, args.networks.as_deref())?;
    let deadline = Deadline::for_each_of(properties.len(), &search);
    let (repaired, mut changes) = repair(&loaded.model, &properties, &search).map_err(in_model)?;
    oracle.iter().try_for_each(|oracle| changes.compare_with(oracle, &properties))?;
    let format = Some(ModelFormat::Native);
    save(
        &repaired,
        &args.out,
        &SaveOptions { format, region, demo: loaded.demo, ..SaveOptions::default() },
    )?;

    // The verdicts are about the file, as anyone else would read it.
    let written = load_model(&args.out, &ImportOptions::default())?.model;
    let search = deadline.rest();
    let request =
        VerifyRequest { name, region, search, notes: &loaded.notes, ..VerifyRequest::default() };
    let checked = verify_each(&written, &properties, &request)?;
    let report =
        Report { changes, verdicts: checked.into_iter().map(|each| each.record).collect() };
    match args.json {
        true => output::print_json(&report)?,
        false => output::print(verdict_text::repair(name, &report.changes, &report.verdicts))?,
    }
    Ok(Exit::of_verdicts(&report.verdicts))
}
