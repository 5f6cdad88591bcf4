//! Both aircraft seen from above, to scale: the whole flight, and the closest approach.

use super::super::draw::{
    Align, Axes, Canvas, Colour, FAINT_INK, HIGHLIGHT, INK, Outline, Pen, Rect, Ruler, Spacing,
    Type,
};
use super::super::symbol;
use super::course::Course;
use crate::simulate::flight::NMAC_FEET;
use crate::simulate::trace::Pose;
use crate::space::Interval;

/// The seconds between the dots that tell where both aircraft were at the same time.
pub(super) const DOT_SECONDS: usize = 10;
const INTRUDER_TRACK: Pen = Pen::solid(symbol::INTRUDER, 1.4);

/// What is in view, in feet along x and y.
pub(crate) type Extent = [Interval; 2];

/// The view that holds every track with a little room, and no more.
pub(super) fn extent(courses: &[Course]) -> Extent {
    let moments = courses.iter().flat_map(|course| &course.trace.moments);
    let poses: Vec<Pose> = moments.flat_map(|moment| [moment.own, moment.intruder]).collect();
    let along = |read: fn(&Pose) -> f64| {
        let (lo, hi) =
            poses.iter().map(read).fold((0.0, 0.0), |(lo, hi), at| (at.min(lo), at.max(hi)));
        Interval::new(lo, hi)
    };
    let sides = [along(|pose| pose.x), along(|pose| pose.y)];
    let room = (0.08 * sides[0].width().max(sides[1].width())).max(2.0 * NMAC_FEET);
    sides.map(|side| Interval::new(side.lo - room, side.hi + room))
}

/// `extent` widened along one side until its height is this share of its width.
pub(super) fn shaped([x, y]: Extent, aspect: f64) -> Extent {
    let width = x.width().max(y.width() / aspect);
    let around = |side: Interval, length: f64| {
        Interval::new(side.middle() - length / 2.0, side.middle() + length / 2.0)
    };
    [around(x, width), around(y, width * aspect)]
}

/// Rulers in thousands of feet.
pub(super) fn axes(frame: Rect, extent: Extent) -> Axes {
    let [x, y] = extent.map(|side| Ruler {
        range: Interval::new(side.lo / 1000.0, side.hi / 1000.0),
        spacing: Spacing::Decimal,
    });
    Axes { frame, x, y }
}

fn kilofeet(pose: Pose) -> (f64, f64) {
    (pose.x / 1000.0, pose.y / 1000.0)
}

/// The aircraft stand where they are at `second`.
pub(super) fn draw_whole(canvas: &mut Canvas, axes: &Axes, course: &Course, second: usize) {
    axes.draw_grid(canvas);
    draw_tracks(canvas, axes, course);
    for moment in course.trace.moments.iter().step_by(DOT_SECONDS) {
        let places = [moment.own, moment.intruder].map(|pose| axes.place(kilofeet(pose)));
        for place in places.into_iter().filter(|&place| axes.frame.contains(place)) {
            dot(canvas, place);
        }
    }
    let [own, _] = course.poses(course.closest_time());
    if axes.frame.contains(axes.place(kilofeet(own))) {
        canvas.ring(axes.place(kilofeet(own)));
    }
    draw_aircraft(canvas, axes, course.poses(second.min(course.last_second()) as f64));
    canvas.frame(axes.frame, "tracks");
}

pub(super) fn draw_closest(canvas: &mut Canvas, frame: Rect, course: &Course) {
    let poses @ [own, intruder] = course.poses(course.closest_time());
    let room = (0.2 * course.range(course.closest_time())).max(0.45 * NMAC_FEET);
    let side = |own: f64, other: f64| {
        Interval::new((own - NMAC_FEET).min(other) - room, (own + NMAC_FEET).max(other) + room)
    };
    let extent = [side(own.x, intruder.x), side(own.y, intruder.y)];
    let extent = shaped(extent, frame.height / frame.width);
    let axes = axes(frame, extent);
    let (centre, radius) = (axes.place(kilofeet(own)), frame.width * NMAC_FEET / extent[0].width());
    circle(canvas, centre, radius);
    draw_tracks(canvas, &axes, course);
    let gap = axes.line(poses.map(kilofeet));
    canvas.stroke(gap, Pen::solid(INK, 0.8).dashed(1.5, 2.0));
    draw_aircraft(canvas, &axes, poses);
    canvas.frame(frame, "closest");
    let width = format!("{:.1}\u{a0}kft across", extent[0].width() / 1000.0);
    let below = (frame.right(), frame.bottom() + Type::NOTE.size + 2.0);
    canvas.text(&width, below, Type::NOTE, Align::End);
}

fn draw_tracks(canvas: &mut Canvas, axes: &Axes, course: &Course) {
    let moments = &course.trace.moments;
    let intruder = axes.line(moments.iter().map(|moment| kilofeet(moment.intruder)));
    canvas.shape("intruder-track", intruder, None, Some(INTRUDER_TRACK));
    let own =
        |from: usize, to: usize| axes.line(moments[from..=to].iter().map(|m| kilofeet(m.own)));
    // COC is nearly white, and shows by this edge.
    canvas.stroke(own(0, course.last_second()), Pen::solid(FAINT_INK, 4.6));
    let mut from = 0;
    for run in moments.chunk_by(|a, b| a.advisory == b.advisory) {
        let Some(advisory) = run[0].advisory else { break };
        let pen = Pen::solid(symbol::colour(advisory), 3.6);
        canvas.shape(advisory.name(), own(from, from + run.len()), None, Some(pen));
        from += run.len();
    }
}

fn draw_aircraft(canvas: &mut Canvas, axes: &Axes, poses: [Pose; 2]) {
    for (pose, draw) in poses.into_iter().zip([symbol::aircraft, symbol::intruder]) {
        let place = axes.place(kilofeet(pose));
        if axes.frame.contains(place) {
            draw(canvas, place, 17.0, pose.heading);
        }
    }
}

pub(super) fn dot(canvas: &mut Canvas, place: (f64, f64)) {
    canvas.fill(Outline::Circle(place, 1.4), INK);
}

/// The circle within which an approach is an NMAC.
pub(super) fn circle(canvas: &mut Canvas, centre: (f64, f64), radius: f64) {
    let (fill, pen) = (Colour(0xfcebf3), Pen::solid(HIGHLIGHT, 1.0).dashed(3.0, 2.0));
    canvas.shape("nmac", Outline::Circle(centre, radius), Some(fill), Some(pen));
}
