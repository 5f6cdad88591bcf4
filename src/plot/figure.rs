//! The page: a title, then sections of panels, each with its axes and its legend.

use super::draw::{Align, Canvas, ColourBar, Picture, Rect, TICK_ROOM, Type, legend};
use super::panel::Panel;
use super::symbol::Symbol;
use super::words::DEMO_NOTICE;

/// The width of a figure for one column of a paper. Two units make a point.
pub(super) const ONE_COLUMN: f64 = 480.0;
const MARGIN: f64 = 8.0;
/// The room for the title of an axis, across it.
const AXIS_TITLE: f64 = 19.0;
/// The room under a panel for its ticks, their labels and the title of the axis.
const X_AXIS: f64 = 46.0;
/// The fewest pixels to a unit in a PNG, which makes 432 to an inch.
const PRINT_SCALE: f64 = 3.0;

pub(super) struct Figure {
    pub title: String,
    /// Paragraphs under the title.
    pub notes: Vec<String>,
    pub demo: bool,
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
    pub fn draw(&self) -> Picture {
        let mut canvas = Canvas::default();
        let notice = self.demo.then_some((DEMO_NOTICE, Type::WARNING));
        let notes = self.notes.iter().map(|note| (note.as_str(), Type::NOTE));
        let mut y = MARGIN - 2.0;
        for (text, style) in [(&*self.title, Type::TITLE)].into_iter().chain(notice).chain(notes) {
            y = canvas.lines(&style.wrap(text, self.width - 2.0 * MARGIN), (MARGIN, y), style);
        }
        let mut scale = PRINT_SCALE;
        for (place, section) in self.sections.iter().enumerate() {
            let grid = Grid::fit(section, self.width);
            scale = scale.max(grid.cells_to_a_unit());
            // A symbol is explained once, under the last section that has it.
            let later = &self.sections[place + 1..];
            let is_due =
                |&symbol: &Symbol| section.has(symbol) && !later.iter().any(|s| s.has(symbol));
            let symbols: Vec<Symbol> = Symbol::ALL.into_iter().filter(is_due).collect();
            y = grid.draw(&mut canvas, y + 6.0, &symbols);
        }
        let height = (y + MARGIN - 2.0).ceil();
        let title = [self.title.as_str(), if self.demo { DEMO_NOTICE } else { "" }].join(" ");
        Picture::new(canvas.finish(self.width, height, title.trim()), (self.width, height), scale)
    }
}

/// Where the panels of a section go.
struct Grid<'a> {
    section: &'a Section,
    /// Whether all panels have the same axes, which are then labelled only at the edges.
    shared: bool,
    page_width: f64,
    /// The first panel, but for how far down it is.
    first: Rect,
    /// From one panel to the next in a row.
    stride: f64,
    /// The room for the widest label of the y axes.
    y_labels: f64,
}

impl<'a> Grid<'a> {
    fn fit(section: &'a Section, page_width: f64) -> Self {
        let panels = &section.panels;
        let shared = panels
            .windows(2)
            .all(|two| (two[0].plane.x, two[0].plane.y) == (two[1].plane.x, two[1].plane.y));
        let aspect = panels.first().map_or(1.0, |panel| panel.plane.aspect());
        let columns = section.columns as f64;
        let first = Rect { x: 0.0, y: 0.0, width: page_width / columns, height: 0.0 };
        let mut grid = Self { section, shared, page_width, first, stride: 0.0, y_labels: 0.0 };
        // The labels depend on the size of a panel, and that on the labels. Their room only grows.
        let mut overhang: f64 = 0.0;
        for _ in 0..3 {
            let width = grid.first.width;
            for Panel { plane, .. } in panels {
                for (_, label) in plane.y.ruler().y_ticks(width * aspect) {
                    grid.y_labels = grid.y_labels.max(Type::SMALL.width(&label) + TICK_ROOM);
                }
                for (at, label) in plane.x.ruler().x_ticks(width) {
                    let to_edge = at.min(1.0 - at) * width;
                    overhang = overhang.max(Type::SMALL.width(&label) / 2.0 - to_edge);
                }
            }
            let y_axis = (AXIS_TITLE + grid.y_labels).max(overhang);
            let gap = if shared { 2.0 * overhang.max(4.0) } else { overhang + y_axis } + 6.0;
            let x = (MARGIN + y_axis).ceil();
            let all = page_width - x - MARGIN - overhang - gap * (columns - 1.0);
            let width = (all / columns).floor();
            grid.first = Rect { x, y: 0.0, width, height: (width * aspect).round() };
            grid.stride = width + gap.floor();
        }
        grid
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

    /// Draws the section from `top` down, with a legend of `symbols`. Returns where it ends.
    fn draw(&self, canvas: &mut Canvas, mut top: f64, symbols: &[Symbol]) -> f64 {
        let Section { heading, columns, panels, bars } = self.section;
        if let Some(heading) = heading {
            let lines = Type::HEADING.wrap(heading, self.page_width - 2.0 * MARGIN);
            top = canvas.lines(&lines, (MARGIN, top), Type::HEADING) + 2.0;
        }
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
                panel.plane.x.ruler().draw_below(canvas, frame, !self.shared || is_lowest);
                panel.plane.y.ruler().draw_left(canvas, frame, !self.shared || column == 0);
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
        let width = self.page_width - MARGIN - self.first.x;
        let area = |y| Rect { y, width, ..self.first };
        top = bars.iter().fold(top, |top, bar| bar.draw(canvas, area(top)));
        let indent = self.first.x.min(MARGIN + AXIS_TITLE);
        let width = self.page_width - MARGIN - indent;
        legend(canvas, symbols, Rect { x: indent, width, ..area(top) })
    }

    /// Returns where they end.
    fn draw_axis_titles(&self, canvas: &mut Canvas, panel: &Panel, frame: Rect) -> f64 {
        let (x, y) = frame.at(0.5, 0.5);
        let below = (x, frame.bottom() + TICK_ROOM + Type::SMALL.leading() + Type::BODY.size + 1.0);
        canvas.text(&panel.plane.x.title(), below, Type::BODY, Align::Middle);
        // A title that is longer than a low panel hangs down, away from the headings.
        let title = panel.plane.y.title();
        let reach = Type::BODY.width(&title) / 2.0;
        let beside = (frame.x - self.y_labels - 7.0, y.max(frame.y - Type::BODY.size + reach));
        canvas.text(&title, beside, Type::BODY, Align::Upward);
        (frame.bottom() + X_AXIS).max(beside.1 + reach + 4.0)
    }
}
