//! `acasxu repair`.

use std::path::PathBuf;

use serde::Serialize;

use super::model_options::ModelOptions;
use super::property_options::PropertyOptions;
use super::search_options::SearchOptions;
use super::wording::{between, percent};
use super::{Exit, output};
use crate::acas::import::{ImportOptions, load_model};
use crate::acas::{Advisory, Input};
use crate::error::{Error, Result};
use crate::files;
use crate::formats::models::native::{self, Provenance};
use crate::property::{Property, disjoint_cases};
use crate::repair::{Repair, repair};
use crate::results::{Answer, VerdictRecord};
use crate::space::Interval;
use crate::verify::verify;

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
    added_trees: usize,
    added_advisories: Vec<&'static str>,
    /// Of the whole domain.
    changed_share: Interval,
    /// Of each property's boxes.
    changed_share_by_property: indexmap::IndexMap<String, Interval>,
    verdicts: Vec<VerdictRecord>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let in_model = |error: Error| error.in_file(&args.model);
    files::check_distinct(&args.out, &args.model)?;
    let loaded = args.reading.load(&args.model)?;
    let model = loaded.model.trees("a repair").map_err(in_model)?;
    let (region, specifications) = args.properties.choose(loaded.region)?;
    if region.is_none() && args.properties.property.is_empty() {
        let error = Error::new("the model does not say which region it serves");
        return Err(in_model(error.fix("give --region, or name the properties with --property")));
    }
    let properties: Vec<Property> = specifications.into_iter().map(|each| each.property).collect();
    let options = args.search.options();
    let repair = repair(model, &properties, &options).map_err(in_model)?;
    let provenance = Provenance { region: region.map(String::from), demo: loaded.demo };
    files::write(&args.out, native::encode(&repair.model, &provenance))?;

    // The verdicts are about the file, as anyone else would read it.
    let written = load_model(&args.out, &ImportOptions::default())?;
    let mut report = Report {
        added_trees: repair.added_trees,
        added_advisories: repair.added_outputs.iter().map(|&at| Advisory::ALL[at].name()).collect(),
        changed_share: repair.changed_share(&Input::domain_box()),
        changed_share_by_property: indexmap::IndexMap::new(),
        verdicts: Vec::new(),
    };
    for property in &properties {
        let outcome = verify(written.model.trees("a proof")?, property, &options)?;
        let name = property.name();
        report.verdicts.push(VerdictRecord::new(
            args.out.display().to_string(),
            region,
            name,
            &outcome,
        ));
        report.changed_share_by_property.insert(name.to_owned(), changed_share(&repair, property)?);
    }
    if args.json { output::print_json(&report) } else { print(&report, &args) }?;
    Ok(
        match report
            .verdicts
            .iter()
            .map(|record| record.verdict)
            .find(|&answer| answer != Answer::Holds)
        {
            None => Exit::Done,
            Some(Answer::Unknown) => Exit::Undecided,
            Some(_) => Exit::Violated,
        },
    )
}

fn changed_share(repair: &Repair, property: &Property) -> Result<Interval> {
    let cases = disjoint_cases(property.cases())?;
    Ok(repair.changed_share_of(&cases.iter().map(|case| &case.inputs).collect::<Vec<_>>()))
}

fn print(report: &Report, args: &Args) -> Result<()> {
    let out = args.out.display();
    output::print(match report.added_trees {
        0 => format!("No property is violated, so {out} is the same model."),
        trees => format!(
            "Wrote {out} with {trees} more tree{}. The advisory changes on {} of the domain,\n\
             and it is proved to change only where a property was violated.",
            if trees == 1 { "" } else { "s" },
            between(report.changed_share, percent)
        ),
    })?;
    for advisory in &report.added_advisories {
        output::print(format_args!("The model lacked {advisory}, which was added."))?;
    }
    for record in &report.verdicts {
        let share = report.changed_share_by_property[&record.property];
        let vacuous = if record.vacuous { " (vacuous)" } else { "" };
        let changed = match share.hi {
            0.0 => String::new(),
            _ => format!("; the advisory changes on {} of its box", between(share, percent)),
        };
        output::print(format_args!(
            "{}: {}{vacuous}{changed}",
            record.property,
            record.verdict.name()
        ))?;
    }
    Ok(())
}
