//! The page: a title, then sections of panels, each with its axes and its legend.

use acasxu_core::{Error, Result};

use super::draw::{
    AXIS_TITLE, Canvas, ColourBar, Heading, Layout, MARGIN, Page, Picture, Rect, Type, X_AXIS,
    axis_titles,
};
use super::panel::Panel;
use super::symbol::Symbol;

/// A narrower panel has no room for its ticks.
const NARROWEST_PANEL: f64 = 48.0;

pub(super) struct Figure {
    pub heading: Heading,
    /// Its width, unless one is chosen.
    pub width: f64,
    pub sections: Vec<Section>,
}

/// Panels of one shape, in rows.
pub(super) struct Section {
    pub heading: Option<String>,
    pub columns: usize,
    pub panels: Vec<Panel>,
    pub bars: Vec<ColourBar>,
}

impl Section {
    fn has(&self, symbol: Symbol) -> bool {
        self.panels.iter().any(|panel| panel.has(symbol))
    }
}

impl Figure {
    pub fn draw(&self, layout: &Layout) -> Result<Picture> {
        layout.fitted(|layout| self.draw_across(layout))
    }

    fn draw_across(&self, layout: &Layout) -> Result<Picture> {
        let mut page = Page::start(&self.heading, layout, self.width);
        let mut scale: f64 = 0.0;
        for (place, section) in self.sections.iter().enumerate() {
            let grid = Grid::fit(section, page.width)?;
            scale = scale.max(grid.cells_to_a_unit());
            // A symbol is explained once, under the last section that has it.
            let later = &self.sections[place + 1..];
            let is_due =
                |&symbol: &Symbol| section.has(symbol) && !later.iter().any(|s| s.has(symbol));
            let symbols: Vec<Symbol> = Symbol::ALL.into_iter().filter(is_due).collect();
            grid.draw(&mut page);
            page.legend(&symbols, grid.first.x.min(MARGIN + AXIS_TITLE));
        }
        Ok(page.finish().at_least(scale))
    }
}

/// Where the panels of a section go.
struct Grid<'a> {
    section: &'a Section,
    /// Whether all panels have the same axes, which are then labelled only at the edges.
    shared: bool,
    /// The first panel, but for how far down it is.
    first: Rect,
    /// From one panel to the next in a row.
    stride: f64,
    /// The room for the widest label of the y axes.
    y_labels: f64,
}

impl<'a> Grid<'a> {
    fn fit(section: &'a Section, page_width: f64) -> Result<Self> {
        let panels = &section.panels;
        let shared = panels
            .windows(2)
            .all(|two| (two[0].plane.x, two[0].plane.y) == (two[1].plane.x, two[1].plane.y));
        let aspect = panels.first().map_or(1.0, |panel| panel.plane.aspect());
        let columns = section.columns as f64;
        let first = Rect { x: 0.0, y: 0.0, width: page_width / columns, height: 0.0 };
        let first = Rect { height: first.width * aspect, ..first };
        let mut grid = Self { section, shared, first, stride: 0.0, y_labels: 0.0 };
        // The labels depend on the size of a panel, and that on the labels. Their room only grows.
        let mut overhang: f64 = 0.0;
        for _ in 0..3 {
            for axes in panels.iter().map(|panel| panel.axes(grid.first)) {
                grid.y_labels = grid.y_labels.max(axes.y_labels());
                overhang = overhang.max(axes.overhang());
            }
            let y_axis = (AXIS_TITLE + grid.y_labels).max(overhang);
            let gap = if shared { 2.0 * overhang.max(4.0) } else { overhang + y_axis } + 6.0;
            let x = (MARGIN + y_axis).ceil();
            let all = page_width - x - MARGIN - overhang - gap * (columns - 1.0);
            let width = (all / columns).floor();
            grid.first = Rect { x, y: 0.0, width, height: (width * aspect).round() };
            grid.stride = width + gap.floor();
        }
        if grid.first.width < NARROWEST_PANEL {
            return Err(Error::new(format!("{columns} panels do not fit across this width"))
                .fix("choose a greater width, or fewer columns"));
        }
        Ok(grid)
    }

    /// The scale at which a PNG has a pixel for every cell.
    fn cells_to_a_unit(&self) -> f64 {
        let scale = |Panel { plane, .. }: &Panel| {
            // A height is rounded to whole units, which is no reason to enlarge the picture.
            let down = plane.y.cells as f64 / (self.first.height + 1.0);
            down.max(plane.x.cells as f64 / self.first.width)
        };
        self.section.panels.iter().map(scale).fold(0.0, f64::max)
    }

    /// From the left of the first panel in a row to the right of the last.
    fn span(&self) -> f64 {
        self.stride * (self.section.columns - 1) as f64 + self.first.width
    }

    fn draw(&self, page: &mut Page) {
        let Section { heading, columns, panels, bars } = self.section;
        page.top += 6.0;
        if let Some(heading) = heading {
            page.paragraph(heading, Type::HEADING);
            page.top += 2.0;
        }
        let (mut top, rest) = (page.top, page.rest(self.first.x));
        let canvas = &mut page.canvas;
        let mut frames: Vec<Rect> = Vec::new();
        for row in panels.chunks(*columns) {
            let style = if self.first.width < 250.0 { Type::SMALL } else { Type::BODY };
            let titles: Vec<_> =
                row.iter().map(|p| style.wrap(&p.title, self.first.width)).collect();
            let height_of = |lines: &Vec<String>| lines.len() as f64 * style.leading();
            let y = top + titles.iter().map(height_of).fold(0.0, f64::max) + 3.0;
            for (column, (panel, title)) in row.iter().zip(&titles).enumerate() {
                let frame = Rect { x: self.first.x + column as f64 * self.stride, y, ..self.first };
                canvas.lines(title, (frame.x, y - 3.0 - height_of(title)), style);
                let is_lowest = frames.len() + columns >= panels.len();
                panel.draw(canvas, frame);
                let labelled = [is_lowest, column == 0].map(|at_edge| at_edge || !self.shared);
                panel.axes(frame).draw_ticks(canvas, labelled);
                if !self.shared {
                    self.draw_axis_titles(canvas, panel, frame);
                }
                frames.push(frame);
            }
            top = y + self.first.height + if self.shared { 7.0 } else { X_AXIS };
        }
        if let (true, Some(first), Some(last)) = (self.shared, frames.first(), frames.last()) {
            let all = Rect { width: self.span(), height: last.bottom() - first.y, ..*first };
            top = self.draw_axis_titles(canvas, &panels[0], all);
        }
        page.top = bars.iter().fold(top, |y, bar| bar.draw(canvas, Rect { y, ..rest }));
    }

    /// Returns where they end.
    fn draw_axis_titles(&self, canvas: &mut Canvas, panel: &Panel, frame: Rect) -> f64 {
        axis_titles(canvas, frame, [&panel.plane.x.title(), &panel.plane.y.title()], self.y_labels)
    }
}
