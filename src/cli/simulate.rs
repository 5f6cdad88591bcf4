//! `acasxu simulate`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::flight_pictures::PictureArgs;
use super::model_options::ModelOptions;
use super::run::{self, Stage, StageArgs};
use super::{Exit, output, summary};
use crate::acas::Region;
use crate::acas::units::Dimension;
use crate::error::{Error, Result};
use crate::operations::flight_pictures::Easel;
use crate::operations::simulate::{self, Encounters, Policies, SimulateOptions};
use crate::plot::Layout;
use crate::report;
use crate::results::DEMO_NOTICE;
use crate::simulate::search::{Found, Ranges};
use crate::simulate::{Conditions, EncounterSet, Policy};
use crate::space::Interval;

const EXAMPLES: &str = "\
Examples:
  acasxu simulate                                 the pipeline's stage: every model, and the oracle
  acasxu simulate network data/models/paper       100,000 collision courses each, compared
  acasxu simulate 'mine/{region}.json' --encounters all --noise rho=100ft,theta=1deg --delay 3
  acasxu simulate network --search --v-own 100,300 --rows found.csv
  acasxu simulate network data/models/paper --encounters found.csv -o worst.pdf";

/// How many encounters a search flies unless it is told, and where its collisions go.
const SEARCHED: u64 = 20_000;
const COLLISIONS_FILE: &str = "collisions.csv";

/// Fly policies against an intruder, and count their near mid-air collisions (NMACs)
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A folder of models, a path with {region} in it, `network` for the oracle, or `demo`.
    /// Each is compared with the oracle if that is among them, or else with the first
    #[arg(value_name = "POLICY", conflicts_with_all = super::plot::STAGE_FLAGS)]
    policies: Vec<PathBuf>,

    /// aimed, wide, turning, vertical, all four, or a CSV file. May be repeated [default: aimed]
    #[arg(long, value_name = "SET|all|FILE")]
    encounters: Vec<String>,

    /// How many encounters of each set [default: 100000, and 20000 in a search]
    #[arg(long, value_name = "N", value_parser = count)]
    count: Option<u64>,

    /// The seed of the encounters and the noise [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// The seconds of tau for the regions *_1 to *_9 [default: 0,1,5,10,20,40,60,80,100]
    #[arg(long, value_name = "SECONDS", value_delimiter = ',')]
    taus: Vec<u32>,

    /// Standard deviations of sensor noise, such as rho=100ft,theta=1deg [default: none]
    #[arg(long, value_name = "INPUT=SIZE,...")]
    noise: Option<String>,

    /// The seconds from an advisory to the turn [default: 0]
    #[arg(long, value_name = "SECONDS")]
    delay: Option<u32>,

    /// Write a CSV file with a row for each flight, or for each collision that a search finds
    /// [default in a search: collisions.csv]
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// What to call each POLICY, in their order [default: its folder's name]
    #[arg(long, value_name = "TEXT", requires = "policies")]
    label: Vec<String>,

    #[command(flatten)]
    search: SearchArgs,

    #[command(flatten)]
    pictures: PictureArgs,

    #[command(flatten)]
    reading: ModelOptions,

    #[command(flatten)]
    stage: StageArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Searching")]
struct SearchArgs {
    /// Look for collisions, in place of flying a set
    #[arg(long, conflicts_with = "encounters")]
    search: bool,

    /// Own speeds to search, in ft/s or with a unit [default: 100,1200]
    #[arg(long, value_name = "LOW,HIGH", alias = "v_own", requires = "search")]
    v_own: Option<String>,

    /// The intruder's speeds to search [default: 0,1200]
    #[arg(long, value_name = "LOW,HIGH", alias = "v_int", requires = "search")]
    v_int: Option<String>,

    /// The seconds of tau at the start; 0 is in plane [default: 0]
    #[arg(long, value_name = "LOW,HIGH", requires = "search")]
    tau: Option<String>,
}

/// A count from 1 up, which may be written as `1e6` or `1_000_000`.
fn count(text: &str) -> Result<u64, &'static str> {
    let number = text.replace('_', "").parse().ok();
    let whole = number.filter(|number: &f64| *number >= 1.0 && number.fract() == 0.0);
    whole.map(|number| number as u64).ok_or("give a whole number from 1 up")
}

impl SearchArgs {
    fn ranges(&self) -> Result<Ranges> {
        let range = |flag: &str, text: &Option<String>, usual, parse: fn(&str) -> Result<f64>| {
            let Some(text) = text else { return Ok(usual) };
            let ends = ["..", ",", ":"].iter().find_map(|mark| text.split_once(mark));
            let (lo, hi) = ends.unwrap_or((text, text));
            let ends = parse(lo).and_then(|lo| Ok(Interval::new(lo, parse(hi)?)));
            match ends.map_err(|error| error.within(flag))? {
                side if side.lo >= 0.0 && !side.is_empty() => Ok(side),
                _ => Err(Error::new(format!("{flag} {text} is not a range from 0 up"))
                    .fix("write the lower end first, as in 100,300")),
            }
        };
        let speed = |text: &str| Dimension::Speed.parse(text);
        let seconds = |text: &str| {
            let wrong = |_| Error::new(format!("`{text}` is not a whole number of seconds"));
            text.trim().parse::<u32>().map(f64::from).map_err(wrong)
        };
        let usual = Ranges::default();
        Ok(Ranges {
            v_own: range("--v-own", &self.v_own, usual.v_own, speed)?,
            v_int: range("--v-int", &self.v_int, usual.v_int, speed)?,
            tau: range("--tau", &self.tau, usual.tau, seconds)?,
        })
    }
}

impl Args {
    /// The names of the sets and files, with `all` and lists of sets spelled out.
    fn encounter_names(&self) -> Vec<String> {
        let spelled = |text: &String| match text.split(',').map(str::parse).collect() {
            _ if text == "all" => EncounterSet::ALL.map(|set| set.to_string()).to_vec(),
            Ok::<Vec<EncounterSet>, _>(sets) => sets.iter().map(ToString::to_string).collect(),
            Err(_) => vec![text.clone()],
        };
        self.encounters.iter().flat_map(spelled).collect()
    }

    fn options(&self) -> Result<SimulateOptions> {
        let mut options = SimulateOptions { rows: self.rows.clone(), ..Default::default() };
        if self.search.search {
            options.count = SEARCHED;
            options.rows.get_or_insert(COLLISIONS_FILE.into());
        }
        if !self.encounters.is_empty() {
            let names = self.encounter_names();
            options.encounters =
                names.iter().map(|n| Encounters::named(n)).collect::<Result<_>>()?;
        }
        if !self.taus.is_empty() {
            options.taus = Conditions::taus_of(&self.taus)?;
        }
        options.noise = Conditions::noise_of(self.noise.as_deref().unwrap_or_default())?;
        options.count = self.count.unwrap_or(options.count);
        options.seed = self.seed.unwrap_or(options.seed);
        options.delay = self.delay.unwrap_or(options.delay);
        Ok(options)
    }

    /// The pipeline's options, with the flags as keys of `[simulate]`.
    fn stage(&self) -> Result<StageArgs> {
        let mut stage = self.stage.clone();
        let mut names = self.encounter_names();
        for name in &mut names {
            // A path in the config would be taken from the config's folder.
            if let Encounters::File(path) = Encounters::named(name)? {
                *name = std::path::absolute(path).map_err(Error::new)?.display().to_string();
            }
        }
        let keys = [
            ("encounters", (!names.is_empty()).then(|| json!(names))),
            ("count", self.count.map(|count| json!(count))),
            ("seed", self.seed.map(|seed| json!(seed))),
            ("taus", (!self.taus.is_empty()).then(|| json!(self.taus))),
            ("noise", self.noise.as_ref().map(|noise| json!(noise))),
            ("delay", self.delay.map(|delay| json!(delay))),
        ];
        let set = keys.into_iter().filter_map(|(key, to)| Some(format!("simulate.{key}={}", to?)));
        stage.set.extend(set);
        // The demo's usual regions are too scattered to fly.
        stage.regions = stage.regions.or(stage.demo.then(|| "*_1".into()));
        Ok(stage)
    }

    /// Those that were named, or else the last run's models and its oracle.
    fn open(&self, regions: &[Region]) -> Result<Policies> {
        let opened = if self.policies.is_empty() {
            let models = run::open(self.stage.clone())?.models;
            let load = |name| Policy::load(name, regions, |at| (models.load)(name, Some(at)));
            let policies =
                models.names.iter().map(String::as_str).map(load).collect::<Result<_>>()?;
            Policies { policies, baseline: 0, demo: models.demo, notes: Vec::new() }
        } else {
            let (networks, reading) = (self.stage.networks.as_deref(), self.reading.import());
            simulate::open_policies(&self.policies, &self.label, regions, networks, reading)?
        };
        opened.notes.iter().for_each(output::note);
        opened.demo.then_some(DEMO_NOTICE).into_iter().for_each(output::note);
        Ok(opened)
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    crate::files::reserve(&args.rows);
    let options = args.options()?;
    let layout = &args.pictures.checked(args.search.search)?;
    if !args.policies.is_empty() || options.rows.is_some() || !args.pictures.output.is_empty() {
        if args.stage.dry_run {
            let error = Error::new("--dry-run plans the pipeline's stage, and this is not it");
            return Err(error.fix("leave out --dry-run, or -o, --rows and --search"));
        }
        return if args.search.search {
            search(&args, &options, layout)
        } else {
            fly(&args, options, layout)
        };
    }
    if !args.json {
        return run::run_stage(Stage::Simulate, args.stage()?);
    }
    let (results, exit) = run::run_stage_quietly(Stage::Simulate, args.stage()?)?;
    output::print_json(&json!({ "simulations": results.simulations })).map(|()| exit)
}

fn fly(args: &Args, mut options: SimulateOptions, layout: &Layout) -> Result<Exit> {
    let mut sources = Vec::new();
    for encounters in &options.encounters {
        let (source, notes) = encounters.open(options.count)?;
        notes.iter().for_each(|note| output::note(format_args!("{}: {note}", source.name())));
        sources.push(source);
    }
    args.pictures.check_ids(&sources, options.seed)?;
    let conditions = &options.conditions()?;
    let Policies { policies, baseline, demo, notes, .. } =
        args.open(&simulate::regions_of(&sources, conditions))?;
    options.baseline = baseline;
    let flights = sources.iter().map(|source| source.count()).sum::<u64>() * policies.len() as u64;
    let style = ProgressStyle::with_template("{bar:24.cyan/dim} {pos}/{len} flights, {eta} left");
    let bar = ProgressBar::new(flights).with_style(style.map_err(Error::new)?);
    let simulations = simulate::simulate_sources(&policies, &sources, &options, &|n| bar.inc(n));
    bar.finish_and_clear();
    let simulations = simulations?;
    if args.json {
        output::print_json(&json!({ "simulations": simulations, "notes": notes }))?;
    } else {
        output::print(summary::text(&report::simulation_table(&simulations)))?;
    }
    let easel = Easel { policies: &policies, conditions, layout, demo };
    args.pictures.write(|drawing| easel.draw(drawing, &sources, &simulations))?;
    Ok(Exit::Done)
}

fn search(args: &Args, options: &SimulateOptions, layout: &Layout) -> Result<Exit> {
    let ranges = args.search.ranges()?;
    let conditions = &options.conditions()?;
    let Policies { policies, demo, .. } = args.open(&ranges.regions(conditions))?;
    let searches: Vec<Found> = simulate::search(&policies, &ranges, options)?;
    if args.json {
        output::print_json(&json!({ "searches": searches }))?;
    } else {
        output::print(summary::text(&report::search_table(&searches)))?;
    }
    let written = options.rows.iter().map(|path| path.display());
    written.for_each(|path| output::note(format_args!("the collisions are in {path}")));
    let easel = Easel { policies: &policies, conditions, layout, demo };
    args.pictures.write(|drawing| easel.collision(drawing, &searches))?;
    Ok(Exit::Done)
}
