//! The figure of a map: which panels it has, what fills them and what they are called.

use acasxu_core::{OutputKind, Result, limits};
use acasxu_domain::{Input, NETWORK, Policy};

use super::content::{Content, View, colour_bar, fill, panel};
use super::draw::{ColourBar, Format, Layout, ONE_COLUMN, Picture};
use super::extent::settled;
use super::figure::{Figure, Section};
use super::map::{Map, Slice};
use super::models;
use super::panel::Panel;
use super::plane::Plane;
use super::settings::{Show, Sweep};
use super::words;

/// Refuses a map of these models that could not be saved in `formats`. No model is read for it.
pub fn check_map(map: &Map, names: &[String], formats: &[Format]) -> Result<()> {
    let map = &map.clone().laid_out(&Layout { height: None, ..map.layout.clone() });
    let sheet = Sheet::plan(map, map.chosen(names)?, false);
    let cells = |plane: &Plane| plane.x.cells * plane.y.cells;
    if formats.contains(&Format::Csv) {
        let panels = sheet.slices.len() * sheet.names.len();
        limits::PIXELS.check(cells(&map.plane_of_csv(sheet.slices[0])).saturating_mul(panels))?;
    }
    if formats.iter().all(|&format| format == Format::Csv) {
        return Ok(());
    }
    let (planes, views) = (sheet.planes(), sheet.groups.concat());
    limits::PIXELS.check(planes.iter().map(cells).sum::<usize>().saturating_mul(views.len()))?;
    let empty = |_| planes.iter().map(|_| Content::NoModel).collect();
    let blank = sheet.draw(views.iter().map(empty).collect(), &planes)?;
    limits::PIXELS.check(if formats.contains(&Format::Png) { blank.pixels() } else { 0 })
}

pub fn draw_map(map: &Map, policies: &[Policy]) -> Result<Picture> {
    check_map(map, &models::names(policies), &[Format::Svg])?;
    if map.follows_advisories {
        return draw_map(&settled(map, policies)?, policies);
    }
    let mut sheet =
        Sheet::plan(map, map.chosen(&models::names(policies))?, models::is_demo(policies));
    let (planes, views) = (sheet.planes(), sheet.groups.concat());
    let mut contents: Vec<Vec<Content>> = views.iter().map(|_| Vec::new()).collect();
    let mut loaded = (None, Vec::new());
    for (slice, plane) in sheet.slices.iter().zip(&planes) {
        if loaded.0 != Some(slice.region) {
            let loaded_models =
                sheet.names.iter().map(|name| models::model_of(policies, name, slice.region));
            loaded = (Some(slice.region), loaded_models.collect::<Result<_>>()?);
        }
        for (panels, content) in contents.iter_mut().zip(fill(&views, &loaded.1, plane)?) {
            panels.push(content);
        }
    }

    if contents.iter().flatten().all(|content| matches!(content, Content::NoModel)) {
        return Err(map.no_model());
    }
    // The names of a run are short keys, which tell the reader of a figure too little.
    if map.over.is_empty() && policies.iter().any(|policy| policy.name == NETWORK) {
        sheet.trees = loaded
            .1
            .iter()
            .map(|model| Some(model.as_ref()?.core().ensemble()?.trees().len()))
            .collect();
    }
    sheet.draw(contents, &planes)
}

/// The arrangement of a map's panels.
struct Sheet<'a> {
    map: &'a Map,
    names: Vec<String>,
    /// The size of each ensemble, where titles give it.
    trees: Vec<Option<usize>>,
    demo: bool,
    slices: Vec<Slice>,
    /// Views that share their colours.
    groups: Vec<Vec<View>>,
}

impl<'a> Sheet<'a> {
    fn plan(map: &'a Map, names: Vec<String>, demo: bool) -> Self {
        let is_flat = |show: &Show| matches!(show, Show::Advisory | Show::Disagreement);
        let views = |&show: &Show| {
            let first = usize::from(show == Show::Disagreement);
            (first..names.len()).map(move |model| View { show, model })
        };
        let groups = map.show.chunk_by(|a, b| is_flat(a) && is_flat(b));
        let groups = groups.map(|shows| shows.iter().flat_map(views).collect()).collect();
        Self { map, demo, slices: map.slices(), groups, trees: vec![None; names.len()], names }
    }

    fn planes(&self) -> Vec<Plane> {
        self.slices.iter().map(|&slice| self.map.plane_of(slice, self.most_columns())).collect()
    }

    /// The picture, from the content of each view on each of `planes`.
    fn draw(&self, contents: Vec<Vec<Content>>, planes: &[Plane]) -> Result<Picture> {
        let mut contents = contents.into_iter();
        let sections = self.groups.iter().flat_map(|group| {
            self.sections(group, contents.by_ref().take(group.len()).collect(), planes)
        });
        let width = match self.most_columns() {
            1 => ONE_COLUMN,
            columns => (190.0 * columns as f64).max(2.0 * ONE_COLUMN),
        };
        let heading = words::heading(self.title(), self.notes(), self.demo);
        Figure { heading, width, sections: sections.collect() }.draw(&self.map.layout)
    }

    /// Whether each view of a group has a section to itself, with a panel for each slice.
    fn is_by_view(&self, group: &[View]) -> bool {
        match self.map.over.len() {
            0 => false,
            1 => group.len() == 1 || group.len() > 5 || self.map.settings.columns.is_some(),
            _ => true,
        }
    }

    fn columns(&self, group: &[View]) -> usize {
        let is_tall = self.map.plane.aspect() > 0.8;
        let usual = match self.map.over[..] {
            [] if is_tall && !matches!(group.len(), 2 | 4) => 3,
            [] if group.len() > 2 && self.map.layout.is_landscape() => 2,
            [] if !is_tall && group.len() <= 4 => 1,
            [_] if !self.is_by_view(group) => group.len(),
            [_] if self.slices.len().is_multiple_of(3) || self.slices.len() == 5 => 3,
            [] | [_] => 2,
            [across, ..] => self.map.swept(self.slices[0], across).len(),
        };
        let panels = if self.is_by_view(group) { self.slices.len() } else { group.len() };
        self.map.settings.columns.unwrap_or(usual).min(panels).max(1)
    }

    fn most_columns(&self) -> usize {
        self.groups.iter().map(|group| self.columns(group)).max().unwrap_or(1)
    }

    /// The sections of a group, from the content of each of its views in each slice.
    fn sections(
        &self,
        group: &[View],
        contents: Vec<Vec<Content>>,
        planes: &[Plane],
    ) -> Vec<Section> {
        let by_view = self.is_by_view(group);
        let bars = [OutputKind::Costs, OutputKind::Scores]
            .map(|kind| (kind, colour_bar(group, &contents, kind, |model| self.model_name(model))));
        let mut panels: Vec<(usize, Panel)> = Vec::new();
        for (&view, contents) in group.iter().zip(contents) {
            for (place, content) in contents.into_iter().enumerate() {
                let view_name = (!by_view).then(|| self.view_name(view));
                let parts = [view_name, self.slice_name(self.slices[place])];
                let title = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
                let mut panel = panel(title, planes[place].clone(), content, &bars);
                panel.witness = self.map.marked;
                panels.push((place, panel));
            }
        }
        let bars: Vec<ColourBar> = bars.into_iter().filter_map(|(_, bar)| bar).collect();
        let columns = self.columns(group);
        let section = |heading, panels| Section { heading, columns, panels, bars: bars.clone() };
        if !by_view {
            panels.sort_by_key(|&(place, _)| place);
            return vec![section(None, panels.into_iter().map(|(_, panel)| panel).collect())];
        }
        let mut panels = panels.into_iter().map(|(_, panel)| panel);
        let of_view = |&view: &View| {
            section(Some(self.view_name(view)), panels.by_ref().take(planes.len()).collect())
        };
        group.iter().map(of_view).collect()
    }

    fn model_name(&self, model: usize) -> &str {
        let given = self.map.labels().get(model).map(String::as_str);
        given.unwrap_or_else(|| words::model_label(&self.names[model], self.demo))
    }

    fn view_name(&self, View { show, model }: View) -> String {
        let name = self.model_name(model);
        match show {
            Show::Advisory => match self.trees[model] {
                _ if model < self.map.labels().len() => name.to_owned(),
                Some(trees @ 2..) if name == words::PAPER_MODEL => {
                    format!("{name}: our {trees} trees, by the paper’s recipe")
                }
                Some(trees @ 2..) => format!("{name}: ensemble of {trees} trees"),
                _ => name.to_owned(),
            },
            Show::Disagreement => format!("{name} against {}", self.model_name(0)),
            Show::Cost(advisory) => format!("{name}: cost of {advisory}"),
            Show::Margin => format!("{name}: margin"),
        }
    }

    /// What sets a slice apart from the others of its grid.
    fn slice_name(&self, Slice { region, heading }: Slice) -> Option<String> {
        let part = |sweep: &Sweep| match sweep {
            Sweep::Heading => {
                Some(format!("ψ\u{a0}=\u{a0}{}", words::quantity(Input::Psi, heading)))
            }
            Sweep::Previous => Some(format!("after\u{a0}{}", region?.previous_advisory())),
            Sweep::Tau => Some(format!("τ\u{a0}=\u{a0}{}\u{a0}s", region?.tau_seconds())),
        };
        let parts = self.map.over.iter().filter_map(part).collect::<Vec<_>>().join(", ");
        match region {
            _ if parts.is_empty() => None,
            Some(region) if self.spans_regions() => Some(format!("{parts} ({region})")),
            _ => Some(parts),
        }
    }

    fn spans_regions(&self) -> bool {
        self.map.over.iter().any(|&sweep| sweep != Sweep::Heading)
    }

    fn title(&self) -> String {
        let what = match self.map.show[0] {
            Show::Advisory => "Advisories",
            Show::Disagreement => "Disagreement",
            Show::Cost(_) => "Costs",
            Show::Margin => "Margins",
        };
        match self.map.regions()[..] {
            [] => what.to_owned(),
            [region] => format!("{what} in region {region}"),
            ref regions => format!("{what} in {} regions", regions.len()),
        }
    }

    /// All that is the same in every panel, in words.
    fn notes(&self) -> Vec<String> {
        const PREVIOUS: &str = "each panel is after a previous advisory";
        const TAU: &str = "τ is the time to loss of vertical separation";
        let is_fixed = |sweep| !self.map.over.contains(&sweep);
        let region = self.slices[0].region.map(|region| {
            let previous = is_fixed(Sweep::Previous).then(|| words::previous_advisory(region));
            match (previous, is_fixed(Sweep::Tau).then(|| words::tau(region))) {
                (Some(previous), Some(tau)) => format!("{previous}, {tau}."),
                (Some(previous), None) => format!("{previous}; {TAU}."),
                (None, Some(tau)) => format!("{PREVIOUS}; {tau}."),
                (None, None) => format!("{PREVIOUS}; {TAU}."),
            }
        });
        let plane = &self.map.plane;
        let fixed = Input::ALL.into_iter().filter(|input| {
            !plane.varying().contains(input) && (*input != Input::Psi || is_fixed(Sweep::Heading))
        });
        // A panel's title says as much where it gives the trees.
        let unexplained = (0..self.names.len()).filter(|&model| {
            self.trees[model].is_none() || !self.map.show.contains(&Show::Advisory)
        });
        let ours = words::provenance(unexplained.map(|model| self.model_name(model)));
        let notes = region.into_iter().chain([words::inputs(fixed, &plane.through)]).chain(ours);
        vec![notes.map(|note| words::capitalised(&note)).collect::<Vec<_>>().join(" ")]
    }
}
