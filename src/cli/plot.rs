//! `acasxu plot`.

use std::path::PathBuf;

use super::layout::LayoutArgs;
use super::model_options::ModelOptions;
use super::run::{self, Stage, StageArgs};
use super::{Exit, output};
use crate::acas::Region;
use crate::acas::units::Quantity;
use crate::error::{Error, Result};
use crate::operations::model_files;
use crate::plot::{Format, List, Map, MapSettings, Models};

const EXAMPLES: &str = "\
Examples:
  acasxu plot                                    the maps of pipeline.toml
  acasxu plot --psi 90deg -o crossing.png        a new map of the last run's models
  acasxu plot net.onnx model.json --show advisory,disagreement -o map.svg
  acasxu plot 'models/{region}.json' --over regions -o sheet.png";

/// What only the pipeline reads. `--networks` is not among them, as the environment may set it.
pub(super) const STAGE_FLAGS: [&str; 9] =
    ["config", "out", "regions", "samples", "set", "dry_run", "force", "demo", "fail_on_violation"];

/// Draw maps of advisories: of model files, or of the pipeline's models
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Model or network files. A folder, or a path with {region} in it, gives one for each region
    #[arg(value_name = "MODEL", conflicts_with_all = STAGE_FLAGS)]
    files: Vec<PathBuf>,

    /// Where to save it: .pdf, .png, .svg, or .csv for the numbers. May be repeated [default: map.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// What to call each MODEL in the picture, in their order [default: the file's name]
    #[arg(long, value_name = "TEXT", requires = "files")]
    label: Vec<String>,

    #[command(flatten)]
    map: MapArgs,

    #[command(flatten)]
    reading: ModelOptions,

    #[command(flatten)]
    stage: StageArgs,
}

/// The keys of a `[[map]]` table.
#[derive(clap::Args)]
#[command(next_help_heading = "The map")]
struct MapArgs {
    /// The region, such as 1_1 [default: that of the files, else 1_1]
    #[arg(long)]
    region: Option<Region>,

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

    #[command(flatten)]
    layout: LayoutArgs,
}

fn resolution(text: &str) -> Result<List<usize>, &'static str> {
    let sides = text.split(['x', 'X', '×', ',']).map(|side| side.trim().parse().ok());
    sides.collect::<Option<_>>().map(List::Several).ok_or("write it as 1200 or 1200x400")
}

impl MapArgs {
    fn settings(self) -> MapSettings {
        fn list<T>(items: Vec<T>) -> Option<List<T>> {
            (!items.is_empty()).then_some(List::Several(items))
        }
        let quantities =
            |texts: Vec<String>| list(texts.into_iter().map(Quantity::WithUnit).collect());
        MapSettings {
            region: self.region,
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
            ..self.layout.settings()
        }
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let settings = args.map.settings();
    if args.files.is_empty() && args.output.is_empty() && settings == MapSettings::default() {
        return run::run_stage(Stage::Plot, args.stage);
    }
    if args.stage.dry_run {
        return Err(Error::new("--dry-run plans the maps of the config, and this is another map")
            .fix("leave out --dry-run, or the flags that describe a map"));
    }
    let paths = if args.output.is_empty() { vec!["map.png".into()] } else { args.output };
    paths.iter().try_for_each(|path| Format::of(path).map(drop))?;
    crate::files::reserve(&paths);
    let map = Map::new(&settings)?;
    let (map, models): (Map, Models) = if args.files.is_empty() {
        let finished = run::open(args.stage)?;
        let region = settings.region.or(finished.results.regions().first().copied());
        (map.in_region(region), finished.models)
    } else {
        let reading = args.reading.import();
        let opened =
            model_files::open(&args.files, &args.label, &map.regions(), settings.region, reading)?;
        opened.notes.iter().for_each(output::note);
        opened.warnings.iter().for_each(output::warn);
        (map.in_region(opened.region), opened.models)
    };
    crate::plot::write_map(&map, &models, &paths)?;
    paths.iter().try_for_each(|path| output::print(path.display()))?;
    Ok(Exit::Done)
}
