//! What is on screen, as the address states it.

use std::collections::HashMap;
use std::f64::consts::PI;
use std::ops::RangeInclusive;
use std::str::FromStr;

use acasxu_core::{Error, Interval, Result};
use acasxu_domain::acas::units::{Dimension, Quantity};
use acasxu_domain::{Encounter, Input, Region};
use acasxu_plot::{self as plot, Layout, List, Map, MapSettings};
use indexmap::IndexSet;

use super::links;
use crate::results::{Results, VerdictRecord};

const USUAL_CELLS: usize = 600;
const MAX_CELLS: usize = 2400;
const USUAL_REACH: f64 = 30_000.0;
/// The paper's encounter, head on, from the edge of its map.
const USUAL_START: [f64; Input::COUNT] = [USUAL_REACH, 0.0, PI, 200.0, 200.0];

pub(super) struct View {
    /// Whether the page shows an encounter, and not the maps of one region.
    pub is_flight: bool,
    pub region: Region,
    /// The first and the second, or one if they are the same.
    pub models: Vec<String>,
    pub witness: Option<VerdictRecord>,
    pub zoom: f64,
    /// How far ahead and behind the map goes, in feet.
    pub reach: f64,
    pub show: String,
    /// The encounter. Its heading and speeds are those of the maps too.
    pub start: Encounter,
    pub second: usize,
    /// What the tracks show, which stays as it is while the intruder is dragged.
    pub extent: Option<[Interval; 2]>,
    pub layout: Layout,
    /// The picture, the panel, and the shares of its width and height to read the costs at.
    pub pointer: (String, usize, (f64, f64)),
    cells: usize,
}

/// The keys of an address. Those that mean nothing here, as a shared link may gain, are left alone.
struct Keys(HashMap<String, String>);

impl Keys {
    fn add(&mut self, query: &str) {
        for (key, value) in form_urlencoded::parse(query.as_bytes()) {
            self.0.insert(key.into(), value.into());
        }
    }

    fn read<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        self.0.get(key).map(|text| parse(text).map_err(|error| error.within(key))).transpose()
    }

    fn number<T>(&self, key: &str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: FromStr + PartialOrd + std::fmt::Display,
    {
        self.read(key, |text| {
            let wanted = || unfit(text, &format!("{} to {}", range.start(), range.end()));
            text.parse().ok().filter(|number| range.contains(number)).ok_or_else(wanted)
        })
    }

    fn text(&self, key: &str, usual: &str) -> String {
        self.0.get(key).map_or(usual, String::as_str).to_owned()
    }
}

fn unfit(text: &str, wanted: &str) -> Error {
    Error::new(format!("`{text}` does not fit")).fix(format!("give {wanted}"))
}

impl View {
    /// Reads a query string. What it leaves out is as at its witness, if it names one, or else as
    /// in the paper's figure, for the first models.
    pub fn parse(query: &str, results: &Results, names: &[String]) -> Result<Self> {
        let mut keys = Keys(HashMap::new());
        keys.add(query);
        let witness = keys.read("witness", |name| {
            let is_named = |v: &&VerdictRecord| links::witness_name(v).is_some_and(|n| n == name);
            results.all_verdicts().find(is_named).ok_or_else(|| {
                Error::new(format!("this run has no witness “{name}”"))
                    .fix("choose one from the list")
            })
        })?;
        keys.add(&witness.and_then(links::witness_query).unwrap_or_default());
        keys.add(query);

        let no_run = || Error::new("the run has no model").fix("train one with `acasxu run`");
        let regions = results.regions();
        let region = keys.read("region", |text| {
            Some(text.parse()?).filter(|region| regions.contains(region)).ok_or_else(|| {
                Error::new(format!("this run has no region {text}")).fix("choose one from the list")
            })
        })?;
        let (a, b) = (names.first().ok_or_else(no_run)?, &names[names.len().min(2) - 1]);
        let is_flight = keys.text("view", "") == "encounter";
        let share = |key| Ok::<_, Error>(keys.number(key, 0.0..=1.0)?.unwrap_or(0.5));
        // A link asks for the oracle beside its model, and a study of rows has none.
        let asked = keys.text("a", a);
        let first = if asked == acasxu_domain::NETWORK { a.to_owned() } else { asked };
        let mut view = Self {
            is_flight,
            region: region.or(regions.first().copied()).ok_or_else(no_run)?,
            models: vec![first, keys.text("b", b)],
            witness: witness.cloned(),
            zoom: keys.number("zoom", 1.0..=1000.0)?.unwrap_or(1.0),
            reach: keys
                .read("reach", |text| Dimension::Distance.parse(text))?
                .unwrap_or(USUAL_REACH),
            show: keys.text("show", "advisory"),
            start: start(&keys, is_flight)?,
            second: keys.number("second", 0..=1_000_000)?.unwrap_or(0),
            extent: keys.read("extent", extent)?,
            layout: Layout {
                width: keys.read("width", Layout::parse_width)?,
                height: keys.read("height", Layout::parse_width)?,
                ..Layout::default()
            },
            pointer: (
                keys.text("picture", "map"),
                keys.number("panel", 0..=99)?.unwrap_or(0),
                (share("across")?, share("up")?),
            ),
            cells: keys.number("cells", 1..=MAX_CELLS)?.unwrap_or(USUAL_CELLS),
        };
        view.models.dedup();
        if let Some(unknown) = view.models.iter().find(|name| !names.contains(name)) {
            return Err(Error::new(format!("this run has no model “{unknown}”"))
                .fix(format!("use one of: {}", names.join(", "))));
        }
        // A picture that is saved leaves the page, which said which run it is of.
        view.layout.remark = view.is_saved().then(|| match &results.point {
            Some(point) => format!("From the run with seed {}, at {point}.", results.seed),
            None => format!("From the run with seed {}.", results.seed),
        });
        Ok(view)
    }

    /// Fails if it states a map or an encounter that there cannot be.
    pub fn check(&self) -> Result<()> {
        if self.is_flight { self.start.check() } else { self.map().map(drop) }
    }

    /// Whether its pictures are for a file, and not fitted to a window.
    pub fn is_saved(&self) -> bool {
        self.layout.height.is_none()
    }

    /// Says `words` at the top of its pictures, if they are saved.
    pub fn add_remark(&mut self, words: &str) {
        self.layout.remark.iter_mut().for_each(|remark| *remark = format!("{words} {remark}"));
    }

    /// The input of its witness, unless the maps are of another region or slice.
    pub fn witness_in_view(&self) -> Option<[f64; Input::COUNT]> {
        let verdict = self.witness.as_ref().filter(|v| v.region == Some(self.region))?;
        let (input, shown) = (links::witness_input(verdict)?, self.start.inputs());
        let is_same = |fixed: &Input| {
            let (domain, at) = (fixed.domain(), fixed.index());
            (domain.nearest(input[at]) - shown[at]).abs() < 1e-6 * domain.width()
        };
        (!self.is_flight && links::FIXED.iter().all(is_same)).then_some(input)
    }

    /// The models in the picture of the witness. The one that violates is always there, and first.
    pub fn models_at_witness(&self) -> Vec<String> {
        let violator = self.witness.iter().map(|verdict| &verdict.model);
        let names = IndexSet::<_>::from_iter(violator.chain(self.models.iter().rev()));
        names.into_iter().cloned().collect()
    }

    pub fn map(&self) -> Result<Map> {
        let mut show = vec![self.show.clone()];
        if self.show == "advisory" && self.models.len() > 1 {
            show.push("disagreement".to_owned());
        }
        let [psi, v_own, v_int] =
            links::FIXED.map(|input| Some(Quantity::Bare(self.start.inputs()[input.index()])));
        let map = Map::new(&MapSettings {
            region: Some(self.region),
            models: Some(List::Many(self.models.clone())),
            x_range: Some(List::One(Quantity::Bare(self.reach))),
            y_range: Some(List::One(Quantity::Bare(self.reach / links::ELONGATION))),
            resolution: Some(List::One(self.cells)),
            show: Some(List::Many(show)),
            psi,
            v_own,
            v_int,
            ..MapSettings::default()
        })?;
        Ok(map.marking(self.witness_in_view()).laid_out(&self.layout))
    }
}

fn start(keys: &Keys, is_flight: bool) -> Result<Encounter> {
    let mut inputs = USUAL_START;
    for (input, value) in Input::ALL.into_iter().zip(&mut inputs) {
        let parse = |text: &str| match input.dimension() {
            // Flights start beyond the domain, and those of a user's file may have any speed.
            other @ Dimension::Distance => other.parse(text),
            other @ Dimension::Speed if is_flight => other.parse(text),
            _ => plot::fixed_value(input, &Quantity::WithUnit(text.into())),
        };
        *value = keys.read(input.name(), parse)?.unwrap_or(*value);
    }
    let mut start = Encounter::new(inputs).with_tau(keys.number("tau", 0..=1000)?.unwrap_or(0));
    start.tau_rate = keys.number("tau_rate", -1..=0)?.unwrap_or(start.tau_rate);
    start.intruder_turn = keys.read("turn", |text| Dimension::Angle.parse(text))?.unwrap_or(0.0);
    start.seconds = keys.number("seconds", 0..=10_000)?;
    Ok(start)
}

fn extent(text: &str) -> Result<[Interval; 2]> {
    let ends: Vec<f64> = text.split(',').map_while(|end| end.parse().ok()).collect();
    let sides = ends.chunks_exact(2).map(|two| Interval::new(two[0], two[1]));
    let usable = sides.filter(|side| (1.0..1e9).contains(&side.width()) && side.lo.abs() < 1e9);
    usable.collect::<Vec<_>>().try_into().map_err(|_| unfit(text, "the ends of both axes, in feet"))
}
