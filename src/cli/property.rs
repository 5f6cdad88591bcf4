//! `acasxu property`.

use std::path::PathBuf;

use acasxu_core::{Error, Result, files};
use acasxu_domain::acas::specification::{Units, to_vnnlib};
use acasxu_formats::properties::smtlib;

use super::flags::Flags;
use super::model_options::{ModelOptions, Reading};
use super::{Exit, output};
use crate::operations::values::one_of;
use crate::operations::{Notes, PropertyLibrary, PropertySource};
use crate::pipeline::Lookup;
use crate::report::property_text::{PropertyFacts, describe};

/// Show how properties are read, or export one as VNN-LIB or SMT-LIB
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  acasxu property                                      the study's ten
  acasxu property prop_6.vnnlib                        that file, in physical units
  acasxu property phi5 --to vnnlib -o phi5.vnnlib
  acasxu property phi5 --to smtlib --model small.json | z3 -in")]
pub(super) struct Args {
    /// Names such as phi5, TOML or VNN-LIB files, or folders [default: all]
    #[arg(value_name = "NAME|FILE")]
    names: Vec<PropertySource>,

    /// The format to export
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,

    /// The units of the VNN-LIB that is written [default: normalised]
    #[arg(long, value_parser = one_of::<Units>(&["normalised", "physical"]))]
    units: Option<Units>,

    /// The tree model that an SMT-LIB query asks about
    #[arg(long, value_name = "MODEL", required_if_eq("to", "smtlib"))]
    model: Option<PathBuf>,

    /// Print the properties as JSON
    #[arg(long, conflicts_with = "to")]
    json: bool,

    /// Write to this file [default: standard output]
    #[arg(long, short, value_name = "OUT", requires = "to")]
    output: Option<PathBuf>,

    #[command(flatten)]
    library: PropertyLibrary,

    #[command(flatten)]
    models: ModelOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The property alone, as VNN-LIB 1.0
    Vnnlib,
    /// The property and a model: sat if it is violated, unsat if it holds
    Smtlib,
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    if args.units.is_some() && args.to != Some(Format::Vnnlib) {
        return Err(Error::new("--units is for --to vnnlib").fix("add that, or leave it out"));
    }
    if args.model.is_some() && args.to != Some(Format::Smtlib) {
        return Err(Error::new("--model is for --to smtlib").fix("add that, or leave it out"));
    }
    let (_output, mut notes) = (files::reserve(&args.output), Notes::new());
    let mut chosen = args.library.choose(&args.names, &mut notes)?;
    if args.model.is_none() {
        let why = ["needs --model", "name a model, or leave it out"];
        flags.refuse::<Reading>(&[], why)?;
        flags.refuse::<Lookup>(&["region", "regions"], why)?;
        if let Some(regions) = args.models.lookup.wanted_regions() {
            chosen.retain(|each| regions.iter().any(|&region| each.applies_to(region)));
        }
    }
    let text = match (args.to, &chosen[..], &args.model) {
        (None, all, _) if args.json => {
            let all = Vec::from_iter(all.iter().map(PropertyFacts::of));
            format!("{:#}", serde_json::json!({ "properties": all, "notes": notes }))
        }
        (None, all, _) => all.iter().map(describe).collect::<Vec<_>>().join("\n\n"),
        (Some(Format::Smtlib), [one], Some(name)) => {
            one.property.check_is_boxed("an export")?;
            let policy = args.models.open(name)?;
            let model = policy.load_single()?.1;
            policy.tell(&model.notes, &mut notes);
            smtlib::write(model.trees("SMT-LIB").map_err(|e| e.in_file(name))?, &one.property)
        }
        (Some(_), [one], _) => {
            let mut assumed = Vec::new();
            let text = to_vnnlib(one, args.units.unwrap_or(Units::Normalised), &mut assumed)?;
            notes.extend(assumed);
            text
        }
        (Some(_), ..) => return Err(Error::new("a file holds one property").fix("name just one")),
    };
    output::notes(&notes);
    match &args.output {
        Some(path) => files::write(path, text)?,
        None => output::print(text.trim_end())?,
    }
    Ok(Exit::Done)
}
