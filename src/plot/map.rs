//! A map whose settings have been checked.

use std::f64::consts::{PI, TAU};

use super::axis::{Axis, Scale};
use super::draw::{Format, Layout};
use super::plane::{Plane, Point};
use super::settings::{List, MapSettings, Show, Sweep};
use super::words;
use crate::acas::units::{Dimension, Quantity};
use crate::acas::{Input, Region};
use crate::error::{Error, Result};
use crate::space::Interval;

/// The paper's encounter: head on, both at 200 ft/s. Rho and theta matter only to other axes.
const USUAL_INPUTS: Point = [10_000.0, 0.0, PI, 200.0, 200.0];
const USUAL_HEADINGS: [f64; 8] = [-135.0, -90.0, -45.0, 0.0, 45.0, 90.0, 135.0, 180.0];
const MOST_CELLS_A_SIDE: usize = 10_000;
const MOST_COLUMNS: usize = 12;
const MOST_HEADINGS: usize = 72;

/// One figure, or one grid of numbers, ready to be made from any models.
#[derive(Clone, Debug)]
pub(crate) struct Map {
    pub(super) settings: MapSettings,
    pub(super) region: Option<Region>,
    /// The plane of every panel, but for its heading and its number of cells.
    pub(super) plane: Plane,
    pub(super) show: Vec<Show>,
    pub(super) over: Vec<Sweep>,
    pub(super) headings: Vec<f64>,
    /// An input to point out.
    pub(super) marked: Option<Point>,
    pub(super) layout: Layout,
    pub formats: Vec<Format>,
}

/// One place in a grid of panels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slice {
    pub region: Option<Region>,
    pub heading: f64,
}

impl Map {
    pub fn new(settings: &MapSettings) -> Result<Self> {
        let over = each("over", &settings.over, |word| Sweep::named(word))?;
        let heading = |given: &Quantity| fixed_value(Input::Psi, given);
        let map = Self {
            settings: settings.clone(),
            region: settings.region.or(Region::all().next()),
            plane: plane(settings)?,
            show: each("show", &settings.show, |w| w.parse())?.unwrap_or(vec![Show::Advisory]),
            over: over.unwrap_or_default().concat(),
            headings: each("headings", &settings.headings, heading)?
                .unwrap_or(USUAL_HEADINGS.map(f64::to_radians).to_vec()),
            marked: None,
            layout: settings.layout()?,
            formats: each("formats", &settings.formats, |word| word.parse())?
                .unwrap_or(vec![Format::Png, Format::Svg]),
        };
        map.check_layout()?;
        Ok(map)
    }

    fn check_layout(&self) -> Result<()> {
        let refuse = |key, cause: &str, fix: &str| Err(Error::new(cause).at_key(key).fix(fix));
        let settings = &self.settings;
        let over_heading = self.over.contains(&Sweep::Heading);
        if self.over.len() > 2 || matches!(self.over[..], [a, b] if a == b) {
            return refuse(
                "over",
                "`over` names too much",
                "name one or two of psi, previous and tau",
            );
        }
        if over_heading && self.plane.varying().contains(&Input::Psi) {
            return refuse(
                "over",
                "psi is both an axis and what the grid runs over",
                "choose one of them",
            );
        }
        if settings.headings.is_some() && !over_heading {
            return refuse(
                "headings",
                "`headings` is set, but the grid is not over them",
                "set `over` to psi",
            );
        }
        let is_plain = |name: &String| !name.is_empty() && words::file_safe(name) == *name;
        if !settings.name.as_ref().is_none_or(is_plain) {
            return refuse(
                "name",
                "`name` is not a plain file name",
                "use letters, digits, - and _",
            );
        }
        within("headings", self.headings.len(), MOST_HEADINGS)?;
        within("columns", settings.columns.unwrap_or(1), MOST_COLUMNS)?;
        let sides = each("resolution", &settings.resolution, |&side| Ok(side))?.unwrap_or_default();
        if sides.len() > 2 {
            return refuse(
                "resolution",
                "`resolution` has too many numbers",
                "give a width, or both sides",
            );
        }
        sides.into_iter().try_for_each(|side| within("resolution", side, MOST_CELLS_A_SIDE))
    }

    /// The same map of models from this region, or from no one region that is known.
    #[must_use]
    pub fn in_region(self, region: Option<Region>) -> Self {
        Self { region, ..self }
    }

    /// The same map with a ring around this input.
    #[must_use]
    pub fn marking(self, input: Option<Point>) -> Self {
        Self { marked: input, ..self }
    }

    /// The regions that it shows.
    pub fn regions(&self) -> Vec<Region> {
        let mut regions: Vec<Region> = self.slices().iter().filter_map(|s| s.region).collect();
        regions.sort_unstable();
        regions.dedup();
        regions
    }

    /// The places of its grid in reading order: the first of `over` changes fastest.
    pub(super) fn slices(&self) -> Vec<Slice> {
        let first = Slice { region: self.region, heading: self.plane.through[Input::Psi.index()] };
        let spread = |slices: Vec<Slice>, &sweep: &Sweep| {
            slices.into_iter().flat_map(|slice| self.swept(slice, sweep)).collect()
        };
        self.over.iter().rev().fold(vec![first], spread)
    }

    /// `slice` at each value of `sweep`.
    pub(super) fn swept(&self, slice: Slice, sweep: Sweep) -> Vec<Slice> {
        let regions = |shared: fn(Region) -> usize| {
            let kept = slice.region.map_or(0, shared);
            let alike = Region::all().filter(|&region| shared(region) == kept);
            alike.map(|region| Slice { region: Some(region), ..slice }).collect()
        };
        match sweep {
            Sweep::Heading => {
                self.headings.iter().map(|&heading| Slice { heading, ..slice }).collect()
            }
            Sweep::Previous => regions(|region| region.tau_seconds() as usize),
            Sweep::Tau => regions(|region| region.previous_advisory().index()),
        }
    }

    /// The plane of one slice, in a figure with this many panels abreast.
    pub(super) fn plane_of(&self, slice: Slice, columns: usize) -> Plane {
        let mut plane = self.plane.clone();
        plane.through[Input::Psi.index()] = slice.heading;
        let given = self.settings.resolution.as_ref().map_or(&[][..], List::items);
        let usual = if columns == 1 { 1200 } else { (2000 / columns).max(320) };
        plane.x.cells = given.first().copied().unwrap_or(usual);
        let square_cells = (plane.x.cells as f64 * plane.aspect()).round().max(1.0) as usize;
        plane.y.cells = given.get(1).copied().unwrap_or(square_cells);
        plane
    }

    /// The same in a CSV, where a grid of panels has fewer cells in each, as it does when drawn.
    pub(super) fn plane_of_csv(&self, slice: Slice) -> Plane {
        self.plane_of(slice, (self.slices().len() as f64).sqrt().ceil() as usize)
    }

    /// The input at these shares of a panel's width and height, from its lower left corner.
    /// It is `None` outside the domain.
    pub fn input_at(&self, across: f64, up: f64) -> Option<Point> {
        let point = self.plane.point(self.plane.x.value(across), self.plane.y.value(up));
        self.plane.domain.contains(&point).then_some(point)
    }

    /// The names of the models that it shows, out of `all`.
    pub fn chosen(&self, all: &[String]) -> Result<Vec<String>> {
        let known = |name: &String| {
            all.contains(name).then(|| name.clone()).ok_or_else(|| {
                Error::new(format!("there is no model `{name}`"))
                    .fix(format!("use one of: {}", all.join(", ")))
            })
        };
        let names = each("models", &self.settings.models, known)?.unwrap_or(all.to_vec());
        if names.len() < 2 && self.show.contains(&Show::Disagreement) {
            return Err(Error::new("a panel of disagreement needs two models")
                .fix("name a second model, or show something else"));
        }
        Ok(names)
    }

    /// The name of its files without the extension: its `name`, or one that follows its settings.
    pub fn stem(&self) -> String {
        self.settings.name.clone().unwrap_or_else(|| {
            let region = self.region.map_or(String::new(), |region| format!("{region}-"));
            let settings =
                crate::files::sha256(toml::to_string(&self.settings).unwrap_or_default());
            format!("map-{region}{}", &settings[..6])
        })
    }

    /// The name of its file in each of its formats.
    pub fn file_names(&self) -> Vec<String> {
        let stem = self.stem();
        self.formats.iter().map(|format| format!("{stem}.{}", format.extension())).collect()
    }
}

/// Reads each item of the list under `key`, if the key is set.
fn each<T, U>(
    key: &str,
    list: &Option<List<T>>,
    read: impl Fn(&T) -> Result<U>,
) -> Result<Option<Vec<U>>> {
    let Some(list) = list else { return Ok(None) };
    if list.items().is_empty() {
        return Err(Error::new(format!("`{key}` is empty"))
            .at_key(key)
            .fix("list something, or leave it out"));
    }
    let items: Result<Vec<U>> = list.items().iter().map(read).collect();
    items.map(Some).map_err(|error| error.within(key).at_key(key))
}

fn within(key: &str, count: usize, most: usize) -> Result<()> {
    if (1..=most).contains(&count) {
        return Ok(());
    }
    Err(Error::new(format!("`{key}` asks for {count}"))
        .at_key(key)
        .fix(format!("ask for 1 to {most}")))
}

fn plane(settings: &MapSettings) -> Result<Plane> {
    let axis = |key, given: &Option<String>, usual| {
        given.as_deref().map_or(Ok(usual), str::parse).map_err(|error: Error| error.at_key(key))
    };
    let (x, y) =
        (axis("x", &settings.x, Axis::Downrange)?, axis("y", &settings.y, Axis::Crossrange)?);
    let are_inputs = !x.is_position() && !y.is_position() && x != y;
    if !are_inputs && (x, y) != (Axis::Downrange, Axis::Crossrange) {
        return Err(Error::new(format!("a map cannot have x = {} and y = {}", x.name(), y.name()))
            .fix("set x and y to two different inputs, or to downrange and crossrange"));
    }
    let mut plane = Plane {
        x: scale("x_range", x, &settings.x_range)?,
        y: scale("y_range", y, &settings.y_range)?,
        through: USUAL_INPUTS,
        anchored: false,
        domain: Input::domain_box(),
    };
    let MapSettings { rho, theta, psi, v_own, v_int, .. } = settings;
    for (input, given) in Input::ALL.into_iter().zip([rho, theta, psi, v_own, v_int]) {
        let Some(given) = given else { continue };
        if plane.varying().contains(&input) {
            return Err(Error::new(format!(
                "{input} is given a value, but changes along the axes"
            ))
            .fix(format!("leave {input} out, or choose other axes with x and y"))
            .at_key(input.name()));
        }
        plane.through[input.index()] =
            fixed_value(input, given).map_err(|e| e.within(input).at_key(input.name()))?;
    }
    Ok(plane)
}

/// The value of an input that stays the same all over a panel, and so must be in the domain.
fn fixed_value(input: Input, given: &Quantity) -> Result<f64> {
    let (dimension, domain) = (input.dimension(), input.domain());
    let value = given.value(dimension)?;
    if domain.contains(value) {
        return Ok(value);
    }
    let unit = dimension.base_unit();
    let outside = Error::new(format!("{value} {unit} is outside the domain"));
    match dimension {
        Dimension::Angle if value.abs() <= TAU => Ok(value - TAU.copysign(value)),
        Dimension::Angle => Err(outside.fix("give -pi to pi in radians, or degrees as in 90deg")),
        _ => Err(outside.fix(format!("give {} to {} {unit}", domain.lo, domain.hi))),
    }
}

fn scale(key: &str, axis: Axis, given: &Option<List<Quantity>>) -> Result<Scale> {
    /// No input comes near this size, and a narrower range is lost in rounding.
    const WIDTHS: Interval = Interval::new(1e-6, 1e7);
    let range = match each(key, given, |end| end.value(axis.dimension()))?.as_deref() {
        None => Some(axis.usual_range()),
        Some(&[reach]) if axis.usual_range().lo < 0.0 => Some(Interval::new(-reach, reach)),
        Some(&[reach]) => Some(Interval::new(axis.usual_range().lo, reach)),
        Some(&[lo, hi]) => Some(Interval::new(lo, hi)),
        Some(_) => None,
    };
    let usable = |range: &Interval| WIDTHS.contains(range.width()) && range.lo.abs() <= WIDTHS.hi;
    let range = range.filter(usable).ok_or_else(|| {
        Error::new(format!("`{key}` is not a range of {} that can be drawn", axis.name()))
            .fix("give a low end and a high end, in that order, near the domain")
            .at_key(key)
    })?;
    Ok(Scale { axis, range, cells: 1 })
}
