//! `acasxu plot`.

use std::path::PathBuf;

use super::layout::LayoutArgs;
use super::model_options::ModelOptions;
use super::property_options::Library;
use super::run::{self, Stage, StageArgs};
use super::{Exit, output};
use crate::acas::Region;
use crate::acas::units::Quantity;
use crate::error::{Error, Result};
use crate::operations::model_files;
use crate::operations::verify::usual_timeout;
use crate::operations::witness_map::witness_map;
use crate::plot::{Extent, Format, List, Map, MapSettings, Models};
use crate::verify::VerifyOptions;

const EXAMPLES: &str = "\
Examples:
  acasxu plot                                    the maps of pipeline.toml
  acasxu plot --psi 90deg -o crossing.png        a new map of the last run's models
  acasxu plot net.onnx model.json --show advisory,disagreement -o map.svg
  acasxu plot 'models/{region}.json' --over regions -o sheet.png
  acasxu plot model.json --property phi9 --width 3.3in --no-title -o witness.pdf";

/// What only the pipeline reads. `--networks` is not among them, as the environment may set it.
pub(super) const STAGE_FLAGS: [&str; 10] = [
    "config",
    "last",
    "out",
    "regions",
    "samples",
    "set",
    "dry_run",
    "force",
    "demo",
    "fail_on_violation",
];

/// What a witness settles for itself.
const SLICE_FLAGS: [&str; 15] = [
    "psi",
    "v_own",
    "v_int",
    "rho",
    "theta",
    "x",
    "y",
    "x_range",
    "y_range",
    "extent",
    "resolution",
    "show",
    "over",
    "headings",
    "columns",
];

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

    /// What to call each model in the picture, in their order [default: its name, or its file's]
    #[arg(long, value_name = "TEXT")]
    label: Vec<String>,

    /// Draw the models around a witness against this property: a name such as phi9, or a file
    #[arg(short, long, value_name = "NAME|FILE", conflicts_with_all = SLICE_FLAGS)]
    property: Option<String>,

    #[command(flatten)]
    library: Library,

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

    /// The paper's extent, or one that holds every alert [default: advisories for several regions]
    #[arg(long, value_name = "paper|advisories", value_parser = extent)]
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

    #[command(flatten)]
    layout: LayoutArgs,
}

fn resolution(text: &str) -> Result<List<usize>, &'static str> {
    let sides = text.split(['x', 'X', '×', ',']).map(|side| side.trim().parse().ok());
    sides.collect::<Option<_>>().map(List::Several).ok_or("write it as 1200 or 1200x400")
}

fn extent(text: &str) -> Result<Extent, &'static str> {
    toml::Value::from(text.to_lowercase()).try_into().map_err(|_| "use paper or advisories")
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
            extent: self.extent,
            ..self.layout.settings()
        }
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let mut settings = args.map.settings();
    if args.files.is_empty() && !args.label.is_empty() {
        settings.labels = Some(List::Several(args.label.clone()));
    }
    let is_bare = args.files.is_empty() && args.output.is_empty() && args.property.is_none();
    if is_bare && settings == MapSettings::default() {
        return run::run_stage(Stage::Plot, args.stage);
    }
    if args.stage.dry_run {
        return Err(Error::new("--dry-run plans the maps of the config, and this is another map")
            .fix("leave out --dry-run, or the flags that describe a map"));
    }
    let paths = if args.output.is_empty() { vec!["map.png".into()] } else { args.output };
    let format = if args.property.is_some() { Format::of_picture } else { Format::of };
    paths.iter().try_for_each(|path| format(path).map(drop))?;
    crate::files::reserve(&paths);
    let map = Map::new(&settings)?;
    let chosen = args.property.map(|name| args.library.choose(&[name], None)).transpose()?;
    let asked = match chosen.as_deref() {
        None => None,
        Some([only]) => Some(only),
        Some(several) => {
            return Err(Error::new(format!("--property names {} properties", several.len()))
                .fix("name one, or its file"));
        }
    };
    let mut known = None;
    let (region, models): (Option<Region>, Models) = if args.files.is_empty() {
        let run::Finished { results, models, .. } = run::open(args.stage)?;
        let shown = map.chosen(&models.names)?;
        let violated = results.all_verdicts().find(|verdict| {
            verdict.witness.is_some()
                && asked.is_some_and(|asked| asked.property.name() == verdict.property)
                && shown.contains(&verdict.model)
                && settings.region.is_none_or(|region| verdict.region == Some(region))
        });
        known = violated.and_then(|verdict| verdict.witness.clone());
        let regions = results.regions();
        let applies = |region: &&Region| asked.is_none_or(|asked| asked.applies_to(**region));
        let usual = regions.iter().find(applies).or(regions.first()).copied();
        (settings.region.or(violated.and_then(|verdict| verdict.region)).or(usual), models)
    } else {
        let reading = args.reading.import();
        // A folder is opened where the property applies.
        let placing = asked.filter(|_| settings.region.is_none());
        let regions = placing.map_or(map.regions(), |asked| asked.regions[..1].to_vec());
        let opened =
            model_files::open(&args.files, &args.label, &regions, settings.region, reading)?;
        opened.notes.iter().for_each(output::note);
        opened.warnings.iter().for_each(output::warn);
        (opened.region, opened.models)
    };
    let map = map.in_region(region);
    if let Some(asked) = asked {
        let known = known.as_ref().map(|witness| &*witness.input);
        let page = (&settings.layout()?, models.demo);
        let search = VerifyOptions { timeout: usual_timeout(None, None), ..Default::default() };
        let shown = map.loaded(&models)?;
        let picture = witness_map(&shown, region, &asked.property, known, search, page)?;
        paths.iter().try_for_each(|path| picture.write(path))?;
    } else {
        crate::plot::write_map(&map, &models, &paths)?;
    }
    paths.iter().try_for_each(|path| output::print(path.display()))?;
    Ok(Exit::Done)
}
