//! The whole of `reach`: proving that a policy never collides, and writing what was found.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use acasxu_core::{Cancel, Error, Interval, Result, files};
use acasxu_domain::reach::{SpeedMap, Survey};
use acasxu_domain::simulate::Flown;
use acasxu_domain::simulate::trace::trace;
use acasxu_domain::{Conditions, Guard, Notes, Policy, Region};
use acasxu_plot::{Format, Layout, Picture, is_demo, speed_map};
use serde::Deserialize;

use super::control::Control;
use super::flights::load_one;
use super::simulate::with_rows;
use super::values::{Span, TimeLimit};

const USUAL_TIMEOUT: Duration = Duration::from_secs(600);

/// Progress is told in this many parts of the speeds.
const PARTS: u64 = 1000;

/// What to prove, as flags, `[reach]` and Python's keywords state it.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct ReachSettings {
    /// One own speed or a range, in ft/s or with a unit [default: 100,1200]
    #[arg(long, value_name = "LOW,HIGH", alias = "v_own")]
    pub v_own: Option<Span>,

    /// The same for the intruder's speed [default: 0,1200]
    #[arg(long, value_name = "LOW,HIGH", alias = "v_int")]
    pub v_int: Option<Span>,

    /// Ask about encounters out of plane, in which tau counts down. This needs all 45 regions
    #[arg(long)]
    pub vertical: bool,

    /// Add a guard, which overrules the policy to keep this many feet of separation
    #[arg(long, value_name = "FT")]
    pub guard: Option<Guard>,

    /// When to stop and report what is decided, such as 30s, 2h or none [default: 10min]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<TimeLimit>,
}

impl ReachSettings {
    /// Own speeds, and the intruder's.
    pub(crate) fn speeds(&self) -> Result<[Interval; 2]> {
        Survey::checked([Span::speeds(&self.v_own, "v_own")?, Span::speeds(&self.v_int, "v_int")?])
    }

    /// The regions that a policy needs.
    pub(crate) fn regions(&self) -> Vec<Region> {
        Survey::regions(self.vertical)
    }

    pub(crate) fn time_limit(&self) -> Option<Duration> {
        self.timeout.map_or(Some(USUAL_TIMEOUT), |limit| limit.0)
    }

    /// The map of `policy`. `progress` hears what share of the speeds is decided.
    pub(crate) fn survey(
        &self,
        policy: &Policy,
        cancel: &Cancel,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<SpeedMap> {
        let guarded = self.guard.map(|guard| policy.guarded(guard));
        let (policy, speeds) = (guarded.as_ref().unwrap_or(policy), self.speeds()?.map(Some));
        let (vertical, timeout) = (self.vertical, self.time_limit());
        Survey { policy, vertical, speeds, timeout, cancel, progress }.run()
    }
}

/// A request to prove that a policy never collides, or to find where it does.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Reach {
    /// The encounters, the guard and the timeout.
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: ReachSettings,

    /// Write a CSV file with a colliding start for each violated cell, for `simulate --encounters`
    #[arg(long, value_name = "FILE")]
    pub rows: Option<PathBuf>,

    /// Draw the map of the speeds into this file: .pdf, .png or .svg. May be repeated
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,

    /// How the map is fitted to a page.
    #[arg(skip)]
    #[serde(skip)]
    pub layout: Layout,
}

/// The result of a [`Reach`].
pub struct Reached {
    /// The verdict of each cell of speeds, and of all.
    pub map: SpeedMap,
    /// Whether the policy comes from the demo.
    pub demo: bool,
    /// What was assumed.
    pub notes: Notes,
}

impl Reach {
    /// Works on all threads, until every cell is decided or the time is up.
    pub fn run(&self, policy: &Policy, control: &Control) -> Result<Reached> {
        if self.output.is_empty() && self.layout != Layout::default() {
            return Err(Error::new("there is no picture to lay out").fix("name its file with -o"));
        }
        self.output.iter().try_for_each(|path| Format::of_picture(path).map(drop))?;
        let (_outputs, mut notes) =
            (files::reserve(self.output.iter().chain(&self.rows)), Notes::new());
        let policy = load_one(policy, &self.settings.regions(), &mut notes)?;
        let told = Mutex::new(0);
        let progress = |share: f64| {
            let (mut told, now) =
                (told.lock().expect("progress does not panic"), (share * PARTS as f64) as u64);
            control.advance(now.saturating_sub(*told), PARTS);
            *told = now.max(*told);
        };
        // The table is opened first, so that a path that cannot be written costs no proof.
        let map = with_rows(&self.rows, |rows| {
            let map = self.settings.survey(&policy, &control.cancel, &progress)?;
            let Some(rows) = rows else { return Ok(map) };
            for (number, start) in map.cells.iter().filter_map(|cell| cell.collision).enumerate() {
                let flown = trace(&policy, &start, &Conditions::default())?;
                let (id, advisories) =
                    (format!("{}-{}", map.model, number + 1), flown.advisories());
                rows.add(
                    &map.model,
                    "reach",
                    &Flown { id, start, outcome: flown.outcome, advisories },
                )?;
            }
            Ok(map)
        })?;
        let reached = Reached { map, demo: is_demo(&[policy]), notes };
        self.output.iter().try_for_each(|path| reached.draw(&self.layout).write(path))?;
        Ok(reached)
    }
}

impl Reached {
    /// The map of the speeds.
    pub fn draw(&self, layout: &Layout) -> Picture {
        speed_map(&self.map, self.demo, layout)
    }
}
