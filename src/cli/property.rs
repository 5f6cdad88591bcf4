//! `acasxu property`.

use std::path::PathBuf;

use super::model_options::ModelOptions;
use super::property_options::Library;
use super::{Exit, output};
use crate::acas::Region;
use crate::acas::specification::{Units, to_vnnlib};
use crate::error::{Error, Result};
use crate::files;
use crate::formats::properties::smtlib;
use crate::report::property_text::describe;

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
    names: Vec<String>,

    /// The format to export
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,

    /// The units of the VNN-LIB that is written
    #[arg(long, default_value = "normalised")]
    units: Units,

    /// The tree model that an SMT-LIB query asks about
    #[arg(long, value_name = "FILE", required_if_eq("to", "smtlib"))]
    model: Option<PathBuf>,

    /// The region, for a model that takes `previous` and `tau`, or to pick from a folder
    #[arg(long, requires = "model")]
    region: Option<Region>,

    /// Write to this file [default: standard output]
    #[arg(long = "output", short, value_name = "OUT", alias = "out", requires = "to")]
    out: Option<PathBuf>,

    #[command(flatten)]
    library: Library,

    #[command(flatten)]
    reading: ModelOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The property alone, as VNN-LIB 1.0
    Vnnlib,
    /// The property and a model: sat if it is violated, unsat if it holds
    Smtlib,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    files::reserve(&args.out);
    let chosen = args.library.choose(&args.names, None)?;
    let text = match (args.to, &chosen[..], &args.model) {
        (None, all, _) => all.iter().map(describe).collect::<Vec<_>>().join("\n\n"),
        (Some(Format::Smtlib), [one], Some(path)) => {
            let loaded = args.reading.load(path, args.region)?;
            smtlib::write(
                loaded.model.trees("SMT-LIB").map_err(|e| e.in_file(path))?,
                &one.property,
            )
        }
        (Some(_), [one], _) => {
            let mut notes = Vec::new();
            let text = to_vnnlib(one, args.units, &mut notes)?;
            notes.iter().for_each(output::note);
            text
        }
        (Some(_), ..) => return Err(Error::new("a file holds one property").fix("name just one")),
    };
    match &args.out {
        Some(path) => files::write(path, text)?,
        None => output::print(text.trim_end())?,
    }
    Ok(Exit::Done)
}
