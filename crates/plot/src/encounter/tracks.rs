//! Both aircraft seen from above, to scale: the whole flight, and the closest approach.

use acasxu_core::Interval;
use acasxu_domain::simulate::flight::NMAC_FEET;
use acasxu_domain::simulate::trace::Pose;

use super::super::draw::{
    Align, Axes, Canvas, Colour, FAINT_INK, HIGHLIGHT, INK, Outline, Pen, Rect, Ruler, Spacing,
    Type,
};
use super::super::symbol;
use super::course::Course;

/// The seconds between the dots that tell where both aircraft were at the same time.
pub(super) const DOT_SECONDS: usize = 10;
/// How long after the last closest approach own track stays in view.
const SECONDS_AFTER: usize = 12;
const AIRCRAFT_LENGTH: f64 = 17.0;
/// What lies within 500 ft.
pub(super) const TOO_CLOSE: Colour = Colour(0xfcebf3);
const INTRUDER_TRACK: Pen = Pen::solid(symbol::INTRUDER, 1.4);

/// What is in view, in feet along x and y.
pub type Extent = [Interval; 2];

/// The view of the tracks, with the aircraft at `second` if that is given.
///
/// Most collisions are of a slow aircraft with a fast intruder. Beside all of the intruder's track,
/// own track would be a speck, so the view keeps to own track whenever it can.
pub(super) fn extent(courses: &[Course], second: Option<usize>) -> Extent {
    let end = courses.iter().map(Course::closest_time).fold(0.0, f64::max) as usize + SECONDS_AFTER;
    let near = courses.iter().flat_map(|course| {
        let own = course.trace.moments.iter().take(end).map(|moment| moment.own);
        own.chain(course.poses(course.closest_time()))
    });
    let starts = courses.iter().map(|course| course.moment(0).intruder);
    let (wider, near) = (around(near.clone().chain(starts)), around(near));
    let size = |[x, y]: Extent| x.width().max(y.width());
    let [x, y] = if size(wider) < 2.0 * size(near) { wider } else { near };
    let is_in_view = |course: &Course| {
        let now = second.map(|second| course.moment(second));
        let mut poses = now.into_iter().flat_map(|now| [now.own, now.intruder]);
        poses.all(|pose| x.contains(pose.x) && y.contains(pose.y))
    };
    if courses.iter().all(is_in_view) {
        return [x, y];
    }
    let moments = courses.iter().flat_map(|course| &course.trace.moments);
    around(moments.flat_map(|moment| [moment.own, moment.intruder]))
}

/// The view that holds `poses` with a little room.
fn around(poses: impl Iterator<Item = Pose>) -> Extent {
    let with = |side: Interval, at: f64| Interval::new(side.lo.min(at), side.hi.max(at));
    let origin = [Interval::point(0.0); 2];
    let sides = poses.fold(origin, |[x, y], pose| [with(x, pose.x), with(y, pose.y)]);
    let room = (0.1 * sides[0].width().max(sides[1].width())).max(2.0 * NMAC_FEET);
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
    if !axes.frame.contains(axes.place(kilofeet(course.moment(second).intruder))) {
        draw_arrival(canvas, axes, course);
    }
    canvas.frame(axes.frame, "tracks");
}

/// The intruder where it comes into view, with the time.
fn draw_arrival(canvas: &mut Canvas, axes: &Axes, course: &Course) {
    let (Rect { x, y, width, height }, edge) = (axes.frame, 0.7 * AIRCRAFT_LENGTH);
    let inner =
        Rect { x: x + edge, y: y + edge, width: width - 2.0 * edge, height: height - 2.0 * edge };
    let mut poses = course.trace.moments.iter().map(|moment| moment.intruder).enumerate();
    let arrival = poses.find(|&(_, pose)| inner.contains(axes.place(kilofeet(pose))));
    let Some((second, pose)) = arrival else { return };
    let place = axes.place(kilofeet(pose));
    symbol::intruder(canvas, place, AIRCRAFT_LENGTH, pose.heading);

    let (label, style) =
        (format!("{second}\u{a0}s"), Type { colour: symbol::INTRUDER, ..Type::SMALL });
    let half = style.width(&label) / 2.0;
    // Off one wing or the other, so that it stays clear of the track.
    let (across, down) = pose.heading.sin_cos();
    let middle = |side: f64| {
        let x = place.0 + side * across * (edge + half + 2.0);
        let y = place.1 + side * down * (edge + 6.0);
        let x_inside = x.clamp(axes.frame.x + half + 2.0, axes.frame.right() - half - 2.0);
        let y_inside = y.clamp(inner.y - 3.0, inner.bottom() + 3.0);
        ((x - x_inside).hypot(y - y_inside), (x_inside, y_inside + 4.0))
    };
    let [left, right] = [-1.0, 1.0].map(middle);
    canvas.text(&label, if left.0 <= right.0 { left.1 } else { right.1 }, style, Align::Middle);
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
            draw(canvas, place, AIRCRAFT_LENGTH, pose.heading);
        }
    }
}

pub(super) fn dot(canvas: &mut Canvas, place: (f64, f64)) {
    canvas.fill(Outline::Circle(place, 1.4), INK);
}

/// The circle within which an approach is an NMAC.
pub(super) fn circle(canvas: &mut Canvas, centre: (f64, f64), radius: f64) {
    let pen = Pen::solid(HIGHLIGHT, 1.0).dashed(3.0, 2.0);
    canvas.shape("nmac", Outline::Circle(centre, radius), Some(TOO_CLOSE), Some(pen));
}
