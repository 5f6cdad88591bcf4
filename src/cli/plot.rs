//! `acasxu plot`.

use std::path::PathBuf;

use acasxu_core::files::unused_name;
use acasxu_core::{Error, Result};
use acasxu_domain::acas::units::Quantity;
use acasxu_plot::{Extent, List, MapSettings};

use super::flags::{FOR_PIPELINE, Flags, NEEDS_MODEL};
use super::layout::LayoutArgs;
use super::model_options::{MODEL_HELP, ModelOptions, Reading};
use super::{Exit, output, run};
use crate::operations::values::one_of;
use crate::operations::{Control, Plot, PropertyLibrary, PropertySource};
use crate::pipeline::{Stage, StageOptions};

const EXAMPLES: &str = "\
Examples:
  acasxu plot                                    the maps of pipeline.toml
  acasxu plot --psi 90deg -o crossing.png        a new map of the last run's models
  acasxu plot network mine/ --region 3_3 -o map.pdf
  acasxu plot net.onnx model.json --show advisory,disagreement -o map.svg
  acasxu plot 'models/{region}.json' --over regions -o sheet.png
  acasxu plot model.json --property phi9 --width 3.3in --no-title -o witness.pdf";

/// Draw a map of what a model advises for each position of the intruder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[arg(value_name = "MODEL", help = MODEL_HELP)]
    files: Vec<PathBuf>,

    /// Where to save it: .pdf, .png, .svg, or .csv for the numbers. May be repeated [default:
    /// map.png, or map-2.png if that exists]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// What to call each model in the picture, in their order [default: its name, or its file's]
    #[arg(long, value_name = "TEXT")]
    label: Vec<String>,

    /// Draw where the model violates this property: a name such as phi9, or a file
    #[arg(short, long, value_name = "NAME|FILE")]
    property: Option<PropertySource>,

    /// Print the names of the files as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    library: PropertyLibrary,

    #[command(flatten)]
    map: MapArgs,

    #[command(flatten)]
    layout: LayoutArgs,

    #[command(flatten)]
    named: ModelOptions,

    #[command(flatten)]
    stage: StageOptions,
}

/// The keys of a `[[map]]` table.
#[derive(clap::Args)]
#[command(next_help_heading = "The map")]
struct MapArgs {
    /// Which of the last run's models to show; `network` is the oracle [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "files")]
    models: Vec<String>,

    /// The intruder's heading, in radians or with a unit [default: 180deg]
    #[arg(long, value_name = "ANGLE", allow_hyphen_values = true)]
    psi: Option<String>,

    /// Own speed, in ft/s or with a unit [default: 200]
    #[arg(long, value_name = "SPEED", alias = "v_own", allow_negative_numbers = true)]
    v_own: Option<String>,

    /// The intruder's speed [default: 200]
    #[arg(long, value_name = "SPEED", alias = "v_int", allow_negative_numbers = true)]
    v_int: Option<String>,

    /// The intruder's distance, where no axis gives it [default: 10kft]
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    rho: Option<String>,

    /// The intruder's bearing, where no axis gives it [default: 0]
    #[arg(long, value_name = "ANGLE", allow_hyphen_values = true)]
    theta: Option<String>,

    /// The horizontal axis: rho, theta, psi, v_own or v_int [default: downrange]
    #[arg(short, long, value_name = "AXIS")]
    x: Option<String>,

    /// The vertical axis [default: crossrange]
    #[arg(short, long, value_name = "AXIS")]
    y: Option<String>,

    /// The ends of the horizontal axis, or how far it reaches [default: -30kft,30kft]
    #[arg(long, value_name = "LOW,HIGH", value_delimiter = ',', allow_hyphen_values = true)]
    x_range: Vec<String>,

    /// The ends of the vertical axis, or how far it reaches [default: -10kft,10kft]
    #[arg(long, value_name = "LOW,HIGH", value_delimiter = ',', allow_hyphen_values = true)]
    y_range: Vec<String>,

    /// The paper's extent, or one that holds every alert [default: advisories for several regions]
    #[arg(long, ignore_case = true, value_parser = one_of::<Extent>(&["paper", "advisories"]))]
    extent: Option<Extent>,

    /// The cells of a panel, as WIDTH or WIDTHxHEIGHT [default: 1200, fewer in a grid]
    #[arg(long, value_name = "CELLS", value_parser = resolution)]
    resolution: Option<List<usize>>,

    /// The panels: advisory, disagreement, margin, or a cost such as cost:COC [default: advisory]
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    show: Vec<String>,

    /// A grid of panels over one or two of psi, previous and tau, or over all regions
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    over: Vec<String>,

    /// The headings of a grid over psi [default: every 45deg]
    #[arg(long, value_name = "ANGLES", value_delimiter = ',', allow_hyphen_values = true)]
    headings: Vec<String>,

    /// How many panels stand side by side
    #[arg(long, value_name = "N")]
    columns: Option<usize>,
}

fn resolution(text: &str) -> Result<List<usize>, &'static str> {
    let sides = text.split(['x', 'X', '×', ',']).map(|side| side.trim().parse().ok());
    sides.collect::<Option<_>>().map(List::Many).ok_or("write it as 1200 or 1200x400")
}

impl MapArgs {
    fn settings(self, layout: &LayoutArgs) -> MapSettings {
        fn list<T>(items: Vec<T>) -> Option<List<T>> {
            (!items.is_empty()).then_some(List::Many(items))
        }
        let quantities =
            |texts: Vec<String>| list(texts.into_iter().map(Quantity::WithUnit).collect());
        MapSettings {
            models: list(self.models),
            rho: self.rho.map(Quantity::WithUnit),
            theta: self.theta.map(Quantity::WithUnit),
            psi: self.psi.map(Quantity::WithUnit),
            v_own: self.v_own.map(Quantity::WithUnit),
            v_int: self.v_int.map(Quantity::WithUnit),
            x: self.x,
            y: self.y,
            x_range: quantities(self.x_range),
            y_range: quantities(self.y_range),
            resolution: self.resolution,
            show: list(self.show),
            over: list(self.over),
            headings: quantities(self.headings),
            columns: self.columns,
            extent: self.extent,
            ..layout.settings()
        }
    }
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    let Args { files, mut output, label, property, json, library, map, layout, named, stage } =
        args;
    match property {
        Some(_) => {
            flags.refuse::<MapArgs>(&["models"], ["is settled by the witness", "leave it out"])
        }
        None => {
            flags.refuse::<PropertyLibrary>(&[], ["needs --property", "name one, or leave it out"])
        }
    }?;
    match files.is_empty() {
        true => flags.refuse::<Reading>(&[], NEEDS_MODEL)?,
        false => flags.refuse::<StageOptions>(&[], FOR_PIPELINE)?,
    }
    let labels = (!label.is_empty()).then_some(List::Many(label));
    let mut map = MapSettings { labels, ..map.settings(&layout) };
    let is_bare = files.is_empty() && output.is_empty() && property.is_none();
    if is_bare && map == MapSettings::default() && named.lookup.region.is_none() {
        return run::run_stage(Stage::Plot, named.lookup, stage, json);
    }
    map.region = match named.lookup.wanted_regions() {
        None => None,
        Some(&[region]) => Some(region),
        Some(_) => {
            return Err(Error::new("a map is of one region, and several are named")
                .fix("name one, or draw all of them with --over regions"));
        }
    };
    output.extend(output.is_empty().then(|| unused_name("map", "png")));
    let request = Plot { map, output: output.clone(), property, library, ..Plot::default() };
    let plotted = match files.is_empty() {
        true => run::open(named.lookup, stage, flags)?.plot(request, &Control::default())?,
        false => request.run(&named.find_all(&files)?, &Control::default())?,
    };
    output::notes(&plotted.notes);
    match json {
        true => {
            output::print_json(&serde_json::json!({ "files": output, "notes": plotted.notes }))?
        }
        false => output.iter().try_for_each(|path| output::print(path.display()))?,
    }
    Ok(Exit::Done)
}
