//! The map that each policy flies by at one second of an encounter.

use acasxu_core::{InputBox, Interval, Result};
use acasxu_domain::{Advisory, Input, Policy};

use super::super::axis::{Axis, Scale};
use super::super::draw::{Layout, ONE_COLUMN, Picture};
use super::super::figure::{Figure, Section};
use super::super::models;
use super::super::panel::Panel;
use super::super::plane::{Plane, Point};
use super::super::{symbol, words};
use super::course::Course;

const CELLS: usize = 260;
/// The view closes in by steps, so that it stands still for most seconds.
const REACHES: [f64; 5] = [4000.0, 8000.0, 16_000.0, 32_000.0, 66_000.0];

/// The plane through each course's inputs at `second`. All have one extent.
fn planes(courses: &[Course], second: usize) -> impl Iterator<Item = Plane> {
    let inputs = move |course: &Course| course.moment(second).inputs;
    let furthest = courses.iter().map(|c| inputs(c)[Input::Rho.index()]).fold(0.0, f64::max);
    let reach =
        REACHES.into_iter().find(|&reach| reach > 1.04 * furthest).unwrap_or(1.1 * furthest);
    let [x, y] = [Axis::Downrange, Axis::Crossrange].map(|axis| Scale {
        axis,
        range: Interval::new(-reach, reach),
        cells: CELLS,
    });
    courses.iter().map(inputs).map(move |through| {
        // A flight asks its policy at any speed, so its map does too.
        let side = |input: Input| match input {
            Input::OwnSpeed | Input::IntruderSpeed => Interval::FINITE,
            _ => input.domain(),
        };
        Plane { x, y, through, anchored: false, domain: InputBox::new(Input::ALL.map(side)) }
    })
}

/// The input at these shares of the panel of one course. It is `None` outside the domain.
pub fn moment_input(
    courses: &[Course],
    second: usize,
    panel: usize,
    shares: (f64, f64),
) -> Option<Point> {
    planes(courses, second).nth(panel)?.input_at(shares)
}

pub fn moment_map(
    courses: &[Course],
    second: usize,
    policies: &[Policy],
    layout: &Layout,
) -> Result<Picture> {
    let panel = |(course, plane): (&Course, Plane)| {
        let moment = course.moment(second);
        let model = models::model_of(policies, &course.name, Some(moment.region))?;
        let cells = model.map(|model| plane.sample(&model, |_, costs| Advisory::chosen(costs)));
        let raster = cells.transpose()?.map(|cells| symbol::advisories(CELLS, cells.into_iter()));
        let (name, region) = (course.label(models::is_demo(policies)), moment.region);
        let title = match moment.advisory {
            Some(advisory) => format!("{name} gives {advisory}, in region\u{a0}{region}"),
            None => format!("{name}: ended at {}\u{a0}s", course.last_second()),
        };
        Ok(Panel { intruder: Some(moment.inputs), ..Panel::new(title, plane, raster) })
    };
    let panels: Vec<Panel> =
        courses.iter().zip(planes(courses, second)).map(panel).collect::<Result<_>>()?;
    let note = "What each model would advise with the intruder anywhere, at the heading that it \
                has now. Own aircraft points right.";
    let heading = words::heading(
        format!("The maps at {second}\u{a0}s"),
        vec![note.into()],
        models::is_demo(policies),
    );
    let is_upright = layout.height.zip(layout.width).is_some_and(|(high, wide)| high > 1.5 * wide);
    let columns = if is_upright { 1 } else { panels.len().min(2) };
    let section = Section { heading: None, columns, panels, bars: Vec::new() };
    Figure { heading, width: ONE_COLUMN, sections: vec![section] }.draw(layout)
}
