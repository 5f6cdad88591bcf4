//! The whole of `simulate`: reading the policies, flying or searching, and drawing.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result, files};
use acasxu_domain::simulate::search::{Found, Ranges};
use acasxu_domain::simulate::{Intruder, Source};
use acasxu_domain::{Conditions, Guard, Notes, Policy, Region, Simulation};
use acasxu_plot::{Format, Layout, Picture, is_demo};
use serde::Deserialize;

use super::control::Control;
use super::flight_pictures::{self, Drawing, FlightPainter};
use super::flight_settings::FlightSettings;
use super::naming::named_apart;
use super::simulate::{self, Encounters, SimulateOptions};
use super::values::Span;

/// How many encounters a search flies unless it is told.
const SEARCHED: u64 = 20_000;

/// A request to fly policies against an intruder, or to search for their collisions.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Simulate {
    /// The encounters, and the conditions of the flights.
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: FlightSettings,

    /// Encounters in memory, in place of those of the settings.
    #[arg(skip)]
    #[serde(skip)]
    pub given: Option<Encounters>,

    /// What the other aircraft follows. The two do not coordinate.
    #[arg(skip)]
    #[serde(skip)]
    pub intruder: Option<Policy>,

    /// Write a CSV file with a row for each flight, or for each collision that a search finds
    /// [default in a search: collisions.csv, or another name if that is taken]
    #[arg(long, value_name = "FILE")]
    pub rows: Option<PathBuf>,

    /// What to call each POLICY, in their order [default: its folder's name]
    #[arg(long = "label", value_name = "TEXT")]
    pub labels: Vec<String>,

    /// Look for collisions, in place of flying a set
    #[arg(long, help_heading = "Searching")]
    pub search: bool,

    /// The seconds until the aircraft are level, at the start; 0 means level throughout [default:
    /// 0]
    #[arg(long, value_name = "LOW,HIGH", help_heading = "Searching")]
    pub tau: Option<Span>,

    /// Draw a picture into this file: .pdf, .png or .svg. May be repeated
    #[arg(short, long, value_name = "FILE", help_heading = "Pictures")]
    pub output: Vec<PathBuf>,

    /// What to draw, in all files or in each: worst, encounter:ID, separation or nmacs
    /// [default: worst, the encounter that came closest]
    #[arg(long, value_name = "WHAT", value_delimiter = ',', help_heading = "Pictures")]
    pub draw: Vec<Drawing>,

    /// How the pictures are fitted to a page.
    #[arg(skip)]
    #[serde(skip)]
    pub layout: Layout,
}

/// The result of a [`Simulate`].
pub struct Flights {
    /// One for each set of encounters and each policy, unless it was a search.
    pub simulations: Vec<Simulation>,
    /// One for each policy, if it was a search.
    pub searches: Vec<Found>,
    /// Whether any policy comes from the demo.
    pub demo: bool,
    /// What was assumed.
    pub notes: Notes,
    sources: Vec<Source>,
    regions: Vec<Region>,
    conditions: Conditions,
    labels: Vec<String>,
    guard: Option<Guard>,
}

impl Simulate {
    /// Flies each of `policies`, and compares it with the oracle if that is among them, or else
    /// with the first.
    pub fn run(&self, policies: &[Policy], control: &Control) -> Result<Flights> {
        self.check()?;
        let _outputs = files::reserve(self.output.iter().chain(&self.rows));
        let mut options = self.options(control)?;
        let (mut conditions, ranges) = (options.conditions()?, self.ranges(&options)?);
        let (guard, mut notes) = (self.settings.guard, Notes::new());
        let sources = if self.search { Vec::new() } else { options.sources(&mut notes)? };
        for drawing in self.draw.iter().filter(|_| !self.search) {
            if let Drawing::Encounter(id) = drawing {
                flight_pictures::find(&sources, id, &conditions)?;
            }
        }
        let regions = match self.search {
            true => ranges.regions(&conditions),
            false => simulate::regions_of(&sources, &conditions),
        };
        let policies = load(policies, &self.labels, guard, &regions, &mut notes)?;
        options.baseline = policies.iter().position(|policy| policy.is_oracle).unwrap_or(0);
        let intruder = self.intruder.as_ref().map(|other| load_one(other, &regions, &mut notes));
        conditions.intruder = intruder.transpose()?.map(Intruder);
        let (simulations, searches) = if self.search {
            (Vec::new(), simulate::search(&policies, &ranges, &options, &conditions)?)
        } else {
            let total = sources.iter().map(Source::count).sum::<u64>() * policies.len() as u64;
            let progress = &|more| control.advance(more, total);
            (simulate::fly(&policies, &sources, &options, &conditions, progress)?, Vec::new())
        };
        let (demo, labels) = (is_demo(&policies), self.labels.clone());
        let flights = Flights {
            simulations,
            searches,
            demo,
            notes,
            sources,
            regions,
            conditions,
            labels,
            guard,
        };
        for (place, path) in self.output.iter().enumerate() {
            let drawing = self.draw.get(place).or(self.draw.first()).unwrap_or(&Drawing::Worst);
            flights.draw_loaded(&policies, drawing, &self.layout)?.write(path)?;
        }
        Ok(flights)
    }

    /// Refuses what would not be used, before any flight.
    fn check(&self) -> Result<()> {
        if self.tau.is_some() && !self.search {
            return Err(Error::new("--tau is for a search").fix("add --search, or leave it out"));
        }
        if self.search && (self.settings.encounters.is_some() || self.given.is_some()) {
            return Err(Error::new("a search chooses its own encounters")
                .fix("leave out either --search or --encounters"));
        }
        let (pictures, files) = (self.draw.len(), self.output.len());
        if files == 0 && (pictures > 0 || self.layout != Layout::default()) {
            return Err(Error::new("there is no picture to lay out").fix("name its file with -o"));
        }
        if pictures > 1 && pictures != files {
            let cause = format!("--draw names {pictures} pictures, and -o names {files}");
            return Err(Error::new(cause).fix("give one -o for each, in the same order"));
        }
        if self.search {
            self.draw.iter().try_for_each(Drawing::check_for_search)?;
        }
        self.output.iter().try_for_each(|path| Format::of_picture(path).map(drop))
    }

    fn options(&self, control: &Control) -> Result<SimulateOptions> {
        let (rows, cancel) = (self.rows.clone(), control.cancel.clone());
        let mut usual = SimulateOptions { rows, cancel, ..SimulateOptions::default() };
        usual.count = if self.search { SEARCHED } else { usual.count };
        usual.encounters = self.given.clone().map_or(usual.encounters, |given| vec![given]);
        let options = self.settings.fill(usual, Path::new(""))?;
        if options.encounters.is_empty() || options.count == 0 {
            return Err(Error::new("there are no encounters")
                .fix("name a set, such as aimed, and give a count from 1 up"));
        }
        let has_set = options.encounters.iter().any(|each| matches!(each, Encounters::Set(_)));
        let FlightSettings { count, v_own, v_int, .. } = &self.settings;
        let flags =
            [("count", count.is_some()), ("v-own", v_own.is_some()), ("v-int", v_int.is_some())];
        if let Some((flag, _)) = flags.iter().find(|flag| flag.1 && !has_set) {
            return Err(Error::new(format!(
                "--{flag} is for the standard sets, and none is flown"
            ))
            .fix("leave it out: every encounter that is given is flown"));
        }
        Ok(options)
    }

    fn ranges(&self, options: &SimulateOptions) -> Result<Ranges> {
        let seconds = |text: &str| {
            let whole = text.parse().ok().filter(|seconds: &f64| seconds.fract() == 0.0);
            whole.ok_or_else(|| Error::new(format!("`{text}` is not a whole number of seconds")))
        };
        let usual = Ranges::default();
        Ok(Ranges {
            v_own: options.v_own.unwrap_or(usual.v_own),
            v_int: options.v_int.unwrap_or(usual.v_int),
            tau: self.tau.as_ref().map_or(Ok(usual.tau), |tau| tau.range("tau", seconds))?,
        })
    }
}

/// The models of `policy` that flights in `regions` need.
pub(super) fn load_one(policy: &Policy, regions: &[Region], notes: &mut Notes) -> Result<Policy> {
    let needed = "flights in plane need the five regions *_1, and `vertical` needs all 45";
    let has_all = policy.is_per_region().then(|| policy.select(regions));
    has_all.transpose().map_err(|error| error.fix(needed))?;
    policy.load(regions, notes)
}

/// Each of `policies`, and after it the same with the `guard`, if there is one.
fn load(
    policies: &[Policy],
    labels: &[String],
    guard: Option<Guard>,
    regions: &[Region],
    notes: &mut Notes,
) -> Result<Vec<Policy>> {
    let mut all = Vec::new();
    for policy in &named_apart(policies, labels)? {
        let loaded = load_one(policy, regions, notes)?;
        let guarded = guard.map(|guard| loaded.guarded(guard));
        all.extend([loaded].into_iter().chain(guarded));
    }
    Ok(all)
}

impl Flights {
    /// Another picture of these flights, for which the same `policies` may fly again.
    pub fn draw(&self, policies: &[Policy], drawing: &Drawing, layout: &Layout) -> Result<Picture> {
        let loaded = load(policies, &self.labels, self.guard, &self.regions, &mut Notes::new())?;
        self.draw_loaded(&loaded, drawing, layout)
    }

    fn draw_loaded(&self, policies: &[Policy], what: &Drawing, layout: &Layout) -> Result<Picture> {
        let painter = FlightPainter { policies, conditions: &self.conditions, layout };
        match self.searches.is_empty() {
            true => painter.draw(what, &self.sources, &self.simulations),
            false => what.check_for_search().and_then(|()| painter.collision(what, &self.searches)),
        }
    }
}
