//! A map whose settings have been checked.

use std::sync::Arc;

use acasxu_core::{Error, Result};
use acasxu_domain::acas::units::Quantity;
use acasxu_domain::{Input, LoadedModel, Policy, Region};

use super::draw::{Format, Layout};
use super::models;
use super::plane::{Plane, Point};
use super::plane_settings::{fixed_value, plane};
use super::settings::{Extent, List, MapSettings, Show, Sweep, each};
use super::words;

const USUAL_HEADINGS: [f64; 8] = [-135.0, -90.0, -45.0, 0.0, 45.0, 90.0, 135.0, 180.0];
const MAX_CELLS_A_SIDE: usize = 10_000;
const MAX_COLUMNS: usize = 12;
const MAX_HEADINGS: usize = 72;

/// One figure, or one grid of numbers, ready to be made from any models.
#[derive(Clone, Debug)]
pub struct Map {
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
    /// Whether the ends of its axes are still to be taken from the models' alerts.
    pub(super) follows_advisories: bool,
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
        let over = over.unwrap_or_default().concat();
        let plane = plane(settings)?;
        let is_open =
            plane.is_from_above() && (settings.x_range.is_none() || settings.y_range.is_none());
        let spans_regions = over.iter().any(|&sweep| sweep != Sweep::Heading);
        let follows = settings.extent.map_or(spans_regions, |extent| extent == Extent::Advisories);
        let map = Self {
            follows_advisories: is_open && follows,
            settings: settings.clone(),
            region: settings.region.or(Region::all().next()),
            plane,
            show: each("show", &settings.show, |w| w.parse())?.unwrap_or(vec![Show::Advisory]),
            over,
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
        if settings.extent.is_some() && !self.plane.is_from_above() {
            let cause = "`extent` is for a map of downrange and crossrange";
            return refuse("extent", cause, "set x_range and y_range in its place");
        }
        within("first", settings.first.unwrap_or(1), MAX_HEADINGS)?;
        within("headings", self.headings.len(), MAX_HEADINGS)?;
        within("columns", settings.columns.unwrap_or(1), MAX_COLUMNS)?;
        let sides = each("resolution", &settings.resolution, |&side| Ok(side))?.unwrap_or_default();
        if sides.len() > 2 {
            return refuse(
                "resolution",
                "`resolution` has too many numbers",
                "give a width, or both sides",
            );
        }
        sides.into_iter().try_for_each(|side| within("resolution", side, MAX_CELLS_A_SIDE))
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

    #[must_use]
    pub fn laid_out(self, layout: &Layout) -> Self {
        Self { layout: layout.clone(), ..self }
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
        // A sheet's panels may be as high as wide. They then have no more cells than low ones.
        let lower = if columns > 2 { (0.625 / plane.aspect()).sqrt().min(1.0) } else { 1.0 };
        let usual = (usual as f64 * lower) as usize;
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
        self.plane.input_at((across, up))
    }

    /// The names of the models that it shows, out of `all`.
    pub fn chosen(&self, all: &[String]) -> Result<Vec<String>> {
        let known = |name: &String| {
            all.contains(name).then(|| name.clone()).ok_or_else(|| {
                Error::new(format!("there is no model `{name}`"))
                    .fix(format!("use one of: {}", all.join(", ")))
            })
        };
        let mut names = each("models", &self.settings.models, known)?.unwrap_or(all.to_vec());
        names.truncate(self.settings.first.unwrap_or(usize::MAX));
        if self.labels().len() > names.len() {
            let error = Error::new("there are more labels than models").at_key("labels");
            return Err(error.fix("give one label for each"));
        }
        if names.len() < 2 && self.show.contains(&Show::Disagreement) {
            return Err(Error::new("a panel of disagreement needs two models")
                .fix("name a second model, or show something else"));
        }
        Ok(names)
    }

    /// The models that it shows in its one region, each under its label.
    pub fn loaded(&self, policies: &[Policy]) -> Result<Vec<(String, Arc<LoadedModel>)>> {
        let mut found = Vec::new();
        for (place, name) in self.chosen(&models::names(policies))?.iter().enumerate() {
            let label = self.labels().get(place).unwrap_or(name);
            found.extend(
                models::model_of(policies, name, self.region)?.map(|model| (label.clone(), model)),
            );
        }
        if found.is_empty() { Err(self.no_model()) } else { Ok(found) }
    }

    pub(super) fn no_model(&self) -> Error {
        let regions: Vec<String> = self.regions().into_iter().map(String::from).collect();
        Error::new(format!("there is no model to draw in region {}", regions.join(", ")))
            .fix("choose a region of the run, or run this one first")
    }

    /// What to call the first of the models that it shows.
    pub(super) fn labels(&self) -> &[String] {
        self.settings.labels.as_ref().map_or(&[], List::items)
    }

    /// The name of its files without the extension: its `name`, or one that follows its settings.
    pub fn stem(&self) -> String {
        self.settings.name.clone().unwrap_or_else(|| {
            let region = self.region.map_or(String::new(), |region| format!("{region}-"));
            let settings =
                acasxu_core::files::sha256(toml::to_string(&self.settings).unwrap_or_default());
            format!("map-{region}{}", &settings[..6])
        })
    }

    /// The name of its file in each of its formats.
    pub fn file_names(&self) -> Vec<String> {
        let stem = self.stem();
        self.formats.iter().map(|format| format!("{stem}.{}", format.extension())).collect()
    }
}

fn within(key: &str, count: usize, most: usize) -> Result<()> {
    if (1..=most).contains(&count) {
        return Ok(());
    }
    Err(Error::new(format!("`{key}` asks for {count}"))
        .at_key(key)
        .fix(format!("ask for 1 to {most}")))
}
