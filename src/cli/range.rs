//! `acasxu range`.

use std::path::PathBuf;

use super::model_options::ModelOptions;
use super::property_options::Library;
use super::search_options::SearchOptions;
use super::{Exit, output};
use crate::acas::Region;
use crate::acas::import::LoadedModel;
use crate::error::Result;
use crate::model::OutputKind;
use crate::operations::range::{boxes, ranges};
use crate::report::verdict_text;
use crate::verify::Subject;

/// Prove the range of an output, or of a sum or difference of outputs, over a box
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  acasxu range model.json --property phi1                 every output, over that property's box
  acasxu range model.json 'COC - SR' --box rho=250..400 --box psi=180deg")]
pub(super) struct Args {
    /// Trees or a dense ReLU network, in any supported format
    model: PathBuf,

    /// What to bound, such as COC or 'COC - SR' [default: each output]
    #[arg(value_name = "OUTPUT")]
    sums: Vec<String>,

    /// Limit one input: rho=1500..1800, v_own=980.. or psi=180deg [default: its whole domain]
    #[arg(long = "box", value_name = "INPUT=RANGE")]
    sides: Vec<String>,

    /// Start from the boxes of this property
    #[arg(long, short, value_name = "NAME|FILE")]
    property: Option<String>,

    /// The region, for a model that takes `previous` and `tau`, or to pick from a folder
    #[arg(long)]
    region: Option<Region>,

    /// Print the ranges as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    library: Library,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    reading: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let LoadedModel { model, notes, .. } = args.reading.load(&args.model, args.region)?;
    Subject::needed_for("a range", &model).map_err(|error| error.in_file(&args.model))?;
    if model.kind() == OutputKind::Scores {
        output::note("the outputs are negated class scores, not costs: only differences mean much");
    }
    let properties = args.property.map(|name| args.library.choose(&[name], None)).transpose()?;
    let boxes = boxes(&properties.unwrap_or_default(), &args.sides)?;
    let records = ranges(&model, &args.sums, &boxes, &args.search.options())?;
    match args.json {
        true => output::print_json(&serde_json::json!({ "ranges": records, "notes": notes }))?,
        false => output::print(verdict_text::ranges(&records))?,
    }
    Ok(Exit::decided(records.iter().all(|record| record.finished)))
}
