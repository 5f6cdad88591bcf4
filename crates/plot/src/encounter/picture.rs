//! One encounter under several policies.

use acasxu_domain::{Conditions, Encounter, Input};

use super::super::draw::{
    AXIS_TITLE, Canvas, HIGHLIGHT, Key, Layout, MARGIN, ONE_COLUMN, Page, Picture, Rect, Type,
    axis_titles,
};
use super::super::symbol::Symbol;
use super::super::words;
use super::course::Course;
use super::timeline;
use super::tracks::{self, DOT_SECONDS, Extent};

/// The least room for one policy's panels, with the gap to the next.
const COLUMN: f64 = 150.0;
const COMPACT_COLUMN: f64 = 125.0;
const GAP: f64 = 14.0;

pub struct EncounterPicture<'a> {
    pub title: String,
    pub start: &'a Encounter,
    pub conditions: &'a Conditions,
    pub courses: &'a [Course],
    pub demo: bool,
    /// The second to show the aircraft at, if not the start.
    pub second: Option<usize>,
    /// What the tracks' panels show, if not what suits the tracks.
    pub extent: Option<Extent>,
}

impl<'a> EncounterPicture<'a> {
    pub fn new(
        title: String,
        start: &'a Encounter,
        conditions: &'a Conditions,
        courses: &'a [Course],
        demo: bool,
    ) -> Self {
        Self { title, start, conditions, courses, demo, second: None, extent: None }
    }

    /// What each panel of tracks shows, in feet along x and y.
    pub fn extent(&self) -> Extent {
        let [x, y] = self.extent.unwrap_or_else(|| tracks::extent(self.courses, self.second));
        tracks::shaped([x, y], (y.width() / x.width()).clamp(0.45, 1.0))
    }

    pub fn draw(&self, layout: &Layout) -> Picture {
        layout.fitted(|layout| Ok(self.draw_across(layout))).expect("it can be drawn at any width")
    }

    fn draw_across(&self, layout: &Layout) -> Picture {
        let heading = words::heading(&self.title, self.notes(), self.demo);
        let usual = ONE_COLUMN.max(60.0 + 210.0 * self.courses.len().min(4) as f64);
        let mut page = Page::start(&heading, layout, usual);
        let extent = self.extent();
        let aspect = extent[1].width() / extent[0].width();
        // The room of the widest labels that any height could have.
        let probe = |height| tracks::axes(Rect { height, ..page.rest(0.0) }, extent).y_labels();
        let labels = [60.0, 120.0, 400.0].map(probe).into_iter().fold(34.0, f64::max);
        let area = page.rest((MARGIN + AXIS_TITLE + labels).ceil());
        let column = if page.is_compact() { COMPACT_COLUMN } else { COLUMN };
        let most = (((area.width + GAP) / column) as usize).max(1);
        let rows = self.courses.len().div_ceil(most);
        // One policy has its close-up beside its tracks, where there is room.
        let is_beside = self.courses.len() == 1 && most > 1;
        let columns = if is_beside { 2 } else { self.courses.len().div_ceil(rows) };
        let stride = ((area.width - 8.0 + GAP) / columns as f64).floor();
        let width = stride - GAP;

        for row in self.courses.chunks(columns) {
            let titles: Vec<_> = row.iter().map(|course| self.titles(course, width)).collect();
            let lines = titles.iter().map(Vec::len).max().unwrap_or(0);
            let y = page.top + 10.0 + lines as f64 * Type::BODY.leading();
            let first = Rect { x: area.x, y, width, height: width * aspect };
            let frame = |column: usize| Rect { x: area.x + column as f64 * stride, ..first };
            for (column, (course, title)) in row.iter().zip(&titles).enumerate() {
                let axes = tracks::axes(frame(column), extent);
                for (back, (line, style)) in title.iter().rev().enumerate() {
                    let top = y - 3.0 - (back + 1) as f64 * Type::BODY.leading();
                    page.canvas.lines(std::slice::from_ref(line), (axes.frame.x, top), *style);
                }
                tracks::draw_whole(&mut page.canvas, &axes, course, self.second.unwrap_or(0));
                axes.draw_inner_ticks(&mut page.canvas, column == 0);
            }
            let all = Rect { width: row.len() as f64 * stride - GAP, ..first };
            let titles = ["Downrange (kft)", "Crossrange (kft)"];
            page.top = axis_titles(&mut page.canvas, all, titles, labels);
            if is_beside {
                tracks::draw_closest(&mut page.canvas, frame(1), &row[0]);
                let above = (frame(1).x, y - 3.0 - Type::BODY.leading());
                page.canvas.lines(&["Closest approach".into()], above, Type::SMALL);
                continue;
            }
            let y = page.top;
            let height = if page.is_compact() { 76.0 } else { (0.5 * width).clamp(92.0, 130.0) };
            for (column, course) in row.iter().enumerate() {
                tracks::draw_closest(&mut page.canvas, Rect { y, height, ..frame(column) }, course);
            }
            axis_titles(&mut page.canvas, Rect { y, height, ..first }, ["", "Closest"], labels);
            page.top = y + height + Type::NOTE.leading() + 2.0;
        }
        timeline::draw(&mut page, area.x, self.courses, self.second, self.demo);
        let advisories = Symbol::ALL[..5].iter().chain(&[Symbol::OwnAircraft, Symbol::Intruder]);
        let marks = [Mark::Closest, Mark::Circle, Mark::Dot];
        let keys: Vec<Mark> = advisories.copied().map(Mark::Symbol).chain(marks).collect();
        page.legend(&keys, MARGIN + AXIS_TITLE);
        page.finish()
    }

    /// The lines above a policy's tracks: its name, and what came of the flight.
    fn titles(&self, course: &Course, width: f64) -> Vec<(String, Type)> {
        let alarm = Type { colour: HIGHLIGHT, bold: true, ..Type::SMALL };
        let style = if course.trace.outcome.is_nmac() { alarm } else { Type::SMALL };
        let texts = [(course.label(self.demo), Type::HEADING), (&course.outcome(), style)];
        let lines = |(text, style): (&str, Type)| {
            style.wrap(text, width).into_iter().map(move |line| (line, style))
        };
        texts.into_iter().flat_map(lines).collect()
    }

    /// All that the flights depend on, in words.
    pub fn notes(&self) -> Vec<String> {
        let Encounter { tau, tau_rate, intruder_turn, seconds, .. } = *self.start;
        let inputs = words::inputs(Input::ALL.into_iter(), &self.start.inputs());
        let mut sentences = vec![format!("At the start: {inputs}")];
        sentences.extend((tau > 0).then(|| match tau_rate {
            0 => format!("τ stays {tau}\u{a0}s, so vertical separation is never lost."),
            _ => format!("Vertical separation is lost at {tau}\u{a0}s."),
        }));
        sentences.extend((intruder_turn != 0.0).then(|| {
            let side = if intruder_turn > 0.0 { "left" } else { "right" };
            format!("The intruder turns {side} at {:.2}°/s.", intruder_turn.abs().to_degrees())
        }));
        sentences.extend(seconds.map(|seconds| format!("It is flown for {seconds}\u{a0}s.")));
        sentences.extend(words::conditions(self.conditions));
        let Conditions { noise, seed, .. } = self.conditions;
        let is_noisy = noise.iter().any(|&size| size > 0.0);
        sentences.extend(is_noisy.then(|| format!("The seed of the noise is {seed}.")));
        sentences.extend(words::provenance(self.courses.iter().map(|course| &*course.name)));
        vec![sentences.join(" ")]
    }
}

#[derive(Clone, Copy)]
enum Mark {
    Symbol(Symbol),
    Closest,
    Circle,
    Dot,
}

impl Key for Mark {
    fn label(&self) -> String {
        match self {
            Self::Symbol(symbol) => symbol.label(),
            Self::Closest => "closest approach".into(),
            Self::Circle => "within 500\u{a0}ft".into(),
            Self::Dot => format!("every {DOT_SECONDS}\u{a0}s"),
        }
    }

    fn draw(&self, canvas: &mut Canvas, rect: Rect) {
        let middle = rect.at(0.5, 0.5);
        match self {
            Self::Symbol(symbol) => symbol.draw(canvas, rect),
            Self::Closest => canvas.ring(middle),
            Self::Circle => tracks::circle(canvas, middle, 7.0),
            Self::Dot => tracks::dot(canvas, middle),
        }
    }
}
