//! Charts of points and lines, on linear or logarithmic axes.

use acasxu_core::Interval;

use super::axes::{AXIS_TITLE, Axes, axis_titles};
use super::canvas::Canvas;
use super::font::Type;
use super::page::{Heading, Layout, MARGIN, ONE_COLUMN, Page};
use super::picture::Picture;
use super::ruler::{Ruler, Spacing};
use super::series::{Series, SeriesKey};
use super::shape::{Align, Pen, Rect};

/// One side of a chart.
#[derive(Clone, Debug)]
pub struct Side {
    pub title: String,
    pub spacing: Spacing,
    /// Its ends. Without them it takes in all the data, with a little room.
    pub range: Option<Interval>,
    /// A value to mark with a dashed line, and what to call it.
    pub guide: Option<(f64, String)>,
}

impl Side {
    pub fn linear(title: impl Into<String>) -> Self {
        Self { title: title.into(), spacing: Spacing::Decimal, range: None, guide: None }
    }

    /// A point at zero or below has no place on it, and is left out.
    pub fn logarithmic(title: impl Into<String>) -> Self {
        Self { spacing: Spacing::Logarithmic, ..Self::linear(title) }
    }

    pub fn between(self, lo: f64, hi: f64) -> Self {
        Self { range: Some(Interval::new(lo, hi)), ..self }
    }

    fn ruler(&self, values: impl Iterator<Item = f64>) -> Ruler {
        let spacing = self.spacing;
        if let Some(Interval { lo, hi }) = self.range {
            return Ruler { range: Interval::new(spacing.along(lo), spacing.along(hi)), spacing };
        }
        let all = values.chain(self.guide.iter().map(|guide| guide.0)).map(|v| spacing.along(v));
        let ends = all.filter(|v| v.is_finite()).map(|v| (v, v));
        let (lo, hi) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let room = match hi - lo {
            width if width > 1e-9 * hi.abs() => 0.07 * width,
            _ if spacing == Spacing::Logarithmic || hi == 0.0 => 0.5,
            _ => 0.05 * hi.abs(),
        };
        Ruler { range: Interval::new(lo - room, hi + room), spacing }
    }
}

#[derive(Clone, Debug)]
pub struct Chart {
    /// Written above it, unless it is empty.
    pub title: String,
    pub x: Side,
    pub y: Side,
    pub series: Vec<Series>,
}

/// Charts in rows of `columns`, with one legend for the series of them all.
pub fn draw_charts(
    heading: &Heading,
    charts: &[Chart],
    columns: usize,
    layout: &Layout,
) -> Picture {
    let columns = columns.clamp(1, charts.len().max(1));
    let mut page = Page::start(heading, layout, ONE_COLUMN.max(360.0 * columns as f64));
    // A narrow page takes fewer abreast.
    let columns = columns.min((page.width / 220.0) as usize).max(1);
    let width = (page.width - 2.0 * MARGIN) / columns as f64;
    for row in charts.chunks(columns) {
        let titles = row.iter().map(|chart| chart.title_lines(width).len());
        let y = page.top + 12.0 + Type::BODY.leading() * titles.max().unwrap_or(0) as f64;
        for (column, chart) in row.iter().enumerate() {
            let area = Rect { x: MARGIN + column as f64 * width, y, width, height: 0.55 * width };
            page.top = page.top.max(chart.draw(&mut page.canvas, area));
        }
    }
    let mut keys: Vec<SeriesKey> = Vec::new();
    for series in charts.iter().flat_map(|chart| &chart.series) {
        if !series.label.is_empty() && keys.iter().all(|key| key.0.label != series.label) {
            keys.push(SeriesKey(series));
        }
    }
    page.legend(&keys, MARGIN + AXIS_TITLE);
    page.finish()
}

impl Chart {
    fn title_lines(&self, width: f64) -> Vec<String> {
        Type::BODY.wrap(&self.title, width - 80.0)
    }

    /// Draws its frame as high as `area`, and its y axis within it. Returns where it ends.
    fn draw(&self, canvas: &mut Canvas, area: Rect) -> f64 {
        let data = || self.series.iter().flat_map(|series| &series.data);
        let x = self.x.ruler(data().flat_map(|datum| datum.reach(0)));
        let y = self.y.ruler(data().flat_map(|datum| datum.reach(1)));
        let mut axes = Axes { frame: area, x, y };
        let y_labels = axes.y_labels();
        axes.frame.x = (area.x + AXIS_TITLE + y_labels).ceil();
        axes.frame.width = area.right() - axes.frame.x - 8.0;
        axes.frame.width = (axes.frame.width - (axes.overhang() - 6.0).max(0.0)).floor();
        let frame = axes.frame;

        let title = self.title_lines(area.width);
        let top = frame.y - 3.0 - title.len() as f64 * Type::BODY.leading();
        canvas.lines(&title, (frame.x, top), Type::BODY);
        axes.draw_grid(canvas);
        let pen = Pen::solid(Type::NOTE.colour, 1.0).dashed(4.0, 3.0);
        if let Some((value, label)) = &self.x.guide {
            let (foot, head) = (frame.at(x.share(*value), 0.0), frame.at(x.share(*value), 1.0));
            canvas.trace(&[foot, head], pen);
            let fits_left = head.0 - frame.x > Type::NOTE.width(label) + 8.0;
            let (shift, align) = if fits_left { (-4.0, Align::End) } else { (4.0, Align::Start) };
            canvas.text(label, (head.0 + shift, head.1 + 15.0), Type::NOTE, align);
        }
        if let Some((value, label)) = &self.y.guide {
            let (left, right) = (frame.at(0.0, y.share(*value)), frame.at(1.0, y.share(*value)));
            canvas.trace(&[left, right], pen);
            let shift = if left.1 - frame.y > 20.0 { -4.0 } else { 14.0 };
            canvas.text(label, (left.0 + 5.0, left.1 + shift), Type::NOTE, Align::Start);
        }
        self.series.iter().for_each(|series| series.draw(canvas, &axes));
        canvas.frame(frame, "chart");
        axes.draw_ticks(canvas, [true; 2]);
        axis_titles(canvas, frame, [&self.x.title, &self.y.title], y_labels)
    }
}

#[cfg(test)]
mod tests {
    use super::super::series::{Datum, Joined};
    use super::*;

    fn chart(x: Side, values: &[(f64, f64)]) -> Chart {
        let data = values.iter().map(|&(x, y)| Datum::at(x, y).y_spread(0.9 * y, 1.1 * y));
        let series = Series::new("a model", 0, Joined::PointsAndLine, data);
        Chart { title: "A title".into(), x, y: Side::linear("Accuracy"), series: vec![series] }
    }

    #[test]
    fn a_logarithmic_axis_spaces_ratios_evenly_and_leaves_out_zero() {
        let values = [(0.0, 1.0), (2.0, 1.0), (20.0, 1.0), (200.0, 1.0)];
        let charts = [chart(Side::logarithmic("Trees"), &values)];
        let picture = draw_charts(&Heading::default(), &charts, 1, &Layout::default());
        let document = roxmltree::Document::parse(picture.svg()).unwrap();
        let centres = document.descendants().filter_map(|node| node.attribute("cx"));
        let xs: Vec<f64> = centres.map(|x| x.parse().unwrap()).collect();
        assert_eq!(xs.len(), 3 + 1, "the last is in the legend");
        assert!(xs[1] - xs[0] > 100.0 && (xs[2] - 2.0 * xs[1] + xs[0]).abs() < 0.2, "{xs:?}");
    }

    #[test]
    fn any_data_gets_legible_ticks() {
        for values in [
            &[(200.0, 0.9661)][..],
            &[(150.0, 0.9661), (180.0, 0.96612)],
            &[(0.003, 0.0), (4e7, 3e6), (f64::NAN, f64::INFINITY)],
            &[],
        ] {
            let charts = [Side::linear("x"), Side::logarithmic("x")].map(|x| chart(x, values));
            for width in [None, Some(288.0), Some(480.0)] {
                let layout = Layout { width, ..Layout::default() };
                draw_charts(&Heading::default(), &charts, 2, &layout).assert_legible();
            }
        }
    }
}
