//! The range over time, above a strip of each policy's advisories.

use acasxu_core::Interval;
use acasxu_domain::simulate::flight::NMAC_FEET;

use super::super::draw::{
    Align, Axes, Canvas, HIGHLIGHT, INK, Outline, Page, Pen, Rect, Ruler, Spacing, Type,
    axis_titles, series_pen,
};
use super::super::symbol;
use super::course::Course;
use super::tracks::TOO_CLOSE;

const RANGE_HEIGHT: f64 = 112.0;
const STRIP_HEIGHT: f64 = 11.0;

/// Draws it from `left` across the page, with a line at `second`.
pub(super) fn draw(
    page: &mut Page,
    left: f64,
    courses: &[Course],
    second: Option<usize>,
    demo: bool,
) {
    let curves: Vec<Vec<(f64, f64)>> = courses.iter().map(curve).collect();
    let ranges = curves.iter().flatten().map(|point| point.1);
    let (lo, hi) = ranges.fold((0.2f64, 2.0f64), |(lo, hi), at| (lo.min(at), hi.max(at)));
    let end = courses.iter().map(Course::last_second).max().unwrap_or(0).max(1);
    let area = page.rest(left);
    let height = if page.is_compact() { 0.7 * RANGE_HEIGHT } else { RANGE_HEIGHT };
    let axes = Axes {
        frame: Rect { y: area.y + 6.0, width: area.width - 8.0, height, ..area },
        x: Ruler { range: Interval::new(0.0, end as f64), spacing: Spacing::Decimal },
        y: Ruler {
            range: Interval::new(lo.log10() - 0.15, hi.log10() + 0.2),
            spacing: Spacing::Logarithmic,
        },
    };
    let (canvas, frame) = (&mut page.canvas, axes.frame);
    let level = axes.place((0.0, NMAC_FEET / 1000.0)).1;
    canvas
        .fill(Outline::Rect(Rect { y: level, height: frame.bottom() - level, ..frame }), TOO_CLOSE);
    axes.draw_grid(canvas);
    let style = Type { colour: HIGHLIGHT, ..Type::SMALL };
    canvas.text(
        "under 500\u{a0}ft",
        (frame.x + 5.0, level + Type::SMALL.size),
        style,
        Align::Start,
    );
    for (number, curve) in curves.into_iter().enumerate() {
        canvas.shape("range", axes.line(curve), None, Some(series_pen(number)));
    }
    canvas.frame(frame, "timeline");
    axes.y.draw_left(canvas, frame, true);
    axis_titles(canvas, frame, ["", "Range (kft)"], left - 27.0);

    let x = |second: usize| axes.place((second as f64, 1.0)).0;
    let mark = |strip: Rect, canvas: &mut Canvas| {
        if let Some(x) = second.map(|second| x(second.min(end))) {
            let line = Outline::Lines(vec![vec![(x, strip.y), (x, strip.bottom())]]);
            canvas.shape("now", line, None, Some(Pen::solid(INK, 1.2)));
        }
    };
    mark(frame, canvas);
    let mut strip = frame;
    for (number, course) in courses.iter().enumerate() {
        let top = strip.bottom() + 3.0;
        canvas.trace(&[(frame.x, top + 8.0), (frame.x + 22.0, top + 8.0)], series_pen(number));
        let name = Type::SMALL.wrap(course.label(demo), frame.width - 28.0);
        let y = canvas.lines(&name, (frame.x + 28.0, top), Type::SMALL).max(top + 16.0) + 1.0;
        strip = Rect { y, height: STRIP_HEIGHT, ..frame };
        let mut from = 0;
        for run in course.trace.moments.chunk_by(|a, b| a.advisory == b.advisory) {
            let Some(advisory) = run[0].advisory else { break };
            let part = Rect { x: x(from), width: x(from + run.len()) - x(from), ..strip };
            canvas.fill(Outline::Rect(part), symbol::colour(advisory));
            from += run.len();
        }
        canvas.frame(Rect { width: x(from) - strip.x, ..strip }, "advisories");
        mark(strip, canvas);
    }
    canvas.line((strip.x, strip.bottom()), (strip.right(), strip.bottom()));
    axes.x.draw_below(canvas, strip, true);
    page.top = axis_titles(canvas, strip, ["Time (s)", ""], 0.0);
}

/// The range in thousands of feet, finely enough to show the dip between two seconds.
fn curve(course: &Course) -> Vec<(f64, f64)> {
    /// A direct hit has no place on a logarithmic axis.
    const NEAREST_FEET: f64 = 10.0;
    let closest = course.closest_time();
    let near = (-16..=16).map(|step| closest + f64::from(step) / 8.0);
    let last = course.last_second();
    let mut times: Vec<f64> = (0..=last).map(|second| second as f64).collect();
    times.extend(near.filter(|time| (0.0..last as f64).contains(time)));
    times.sort_by(f64::total_cmp);
    times.into_iter().map(|time| (time, course.range(time).max(NEAREST_FEET) / 1000.0)).collect()
}
