//! The map of a violation: slices of the property's box through the witness.

use super::axis::{Axis, Scale};
use super::draw::{Area, Layout, ONE_COLUMN, Picture};
use super::figure::{Figure, Section};
use super::panel::Panel;
use super::plane::{Plane, Point};
use super::{models, symbol, words};
use crate::acas::{Advisory, Input, Region};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::property::Property;
use crate::space::{InputBox, Interval};

const CELLS: usize = 200;
/// The room around the box, as a share of its side.
const PADDING: f64 = 0.1;
/// A violating stretch under this share of the view is too small to see, and gets a close-up.
const SMALL: f64 = 0.04;
/// The narrowest stretch that is told apart from a point, as a share of an input's domain.
const FINEST: f64 = 1e-6;

/// An input at which a model violates a property.
pub(crate) struct Violation<'a> {
    /// The model's name.
    pub name: &'a str,
    pub subject: &'a Model,
    pub region: Option<Region>,
    pub property: &'a Property,
    pub input: &'a [f64],
    pub demo: bool,
}

/// The name of a witness map's file, without the extension.
pub(crate) fn witness_stem(model: &str, region: Region, property: &str) -> String {
    let name = format!("{model}-{region}-{property}");
    match words::file_safe(&name) {
        safe if safe == name => name,
        // Names that differ only in what was replaced must not share a file.
        safe => format!("{safe}-{}", &crate::files::sha256(name)[..6]),
    }
}

/// Draws two slices through the witness, and close-ups where the violating area is tiny.
pub(crate) fn witness_map(violation: &Violation) -> Result<Picture> {
    let scene = Scene::of(violation)?;
    let Violation { name, region, property, demo, .. } = *violation;
    let place = region.map_or(String::new(), |region| format!(" in region {region}"));
    let context = region.map(|r| format!("{}, {}.", words::previous_advisory(r), words::tau(r)));
    let advisory = Advisory::chosen(&models::costs(violation.subject, &[scene.witness])?[0]);
    let inputs = words::inputs(Input::ALL.into_iter(), &scene.witness);
    let witness = format!("The advisory is {advisory} at the witness: {inputs}");
    let fixed = "Each slice keeps the other inputs at the witness.";
    let notes = [words::capitalised(&context.unwrap_or_default()), format!("{witness} {fixed}")];
    let title = format!("Model {name} violates {}{place}", words::property_symbol(property.name()));
    let section = Section { heading: None, columns: 2, panels: scene.panels()?, bars: Vec::new() };
    let heading = words::heading(title, notes.into(), demo);
    Figure { heading, width: ONE_COLUMN, sections: vec![section] }.draw(&Layout::default())
}

struct Scene<'a> {
    subject: &'a Model,
    property: &'a Property,
    witness: Point,
    /// The property's box that holds the witness.
    inputs: &'a InputBox,
}

impl<'a> Scene<'a> {
    fn of(&Violation { subject, property, input, .. }: &Violation<'a>) -> Result<Self> {
        let stale = || {
            Error::new(format!("the witness does not violate {} on this model", property.name()))
                .fix("verify the model again")
        };
        let witness: Point = input.try_into().map_err(|_| stale())?;
        let costs = models::costs(subject, &[witness])?[0];
        let violated = |case: &&crate::property::Case| {
            case.inputs.contains(&witness) && case.violation.is_met(&costs)
        };
        let inputs = &property.cases().iter().find(violated).ok_or_else(stale)?.inputs;
        Ok(Self { subject, property, witness, inputs })
    }

    fn panels(&self) -> Result<Vec<Panel>> {
        use Input::{IntruderSpeed, OwnSpeed, Psi, Rho, Theta};
        const SLICE: &str = "Slice of the box";
        // Two slices leave out one input: a side with no width, if there is one.
        let mut inputs = [Rho, Theta, OwnSpeed, IntruderSpeed, Psi];
        inputs.sort_by_key(|&input| self.is_flat(input));
        let [a, b, c, d, left_out] = inputs;
        let overview = Input::ALL.map(|input| self.overview(input));
        let mut close_up = overview;
        for input in [a, b, c, d] {
            close_up[input.index()] = self.close_up(input, overview[input.index()])?;
        }
        let mut slices = vec![(SLICE, [a, b], &overview), (SLICE, [c, d], &overview)];
        if close_up != overview {
            let is_zoomed = |input: &Input| close_up[input.index()] != overview[input.index()];
            slices.extend([[a, b], [c, d]].map(|axes| match axes.iter().any(is_zoomed) {
                true => ("Close-up", axes, &close_up),
                false => (SLICE, [axes[0], left_out], &overview),
            }));
        }
        slices.into_iter().map(|(title, axes, views)| self.panel(title, axes, views)).collect()
    }

    fn is_flat(&self, input: Input) -> bool {
        self.inputs[input.index()].width() < FINEST * input.domain().width()
    }

    /// A side of the box with room around it. Each axis has its own scale, so no box looks thin.
    fn overview(&self, input: Input) -> Interval {
        let (domain, at) = (input.domain(), self.witness[input.index()]);
        // A box may reach far past the domain, where there is nothing to see.
        let slack = PADDING * domain.width();
        let worth_seeing = Interval::new((domain.lo - slack).min(at), (domain.hi + slack).max(at));
        let side = self.inputs[input.index()].intersect(worth_seeing);
        let room = if self.is_flat(input) { 0.01 * domain.width() } else { PADDING * side.width() };
        Interval::new(side.lo - room, side.hi + room)
    }

    /// The part of `view` around the violating stretch through the witness, if that is small.
    fn close_up(&self, input: Input, view: Interval) -> Result<Interval> {
        let (below, above) = (self.reach(input, -view.width())?, self.reach(input, view.width())?);
        if self.is_flat(input) || above - below >= SMALL * view.width() {
            return Ok(view);
        }
        let room = 2.0 * (above - below).max(FINEST * input.domain().width());
        let at = self.witness[input.index()];
        Ok(Interval::new(at + below - room, at + above + room).intersect(view))
    }

    /// About how far the violation goes on from the witness along `input`, up to `furthest`.
    fn reach(&self, input: Input, furthest: f64) -> Result<f64> {
        let steps: Vec<f64> = (0..=64).rev().map(|n| furthest * 0.8f64.powi(n)).collect();
        let moved = |step: &f64| {
            let mut point = self.witness;
            point[input.index()] += step;
            point
        };
        let points: Vec<Point> = steps.iter().map(moved).collect();
        let answers = points.iter().zip(models::costs(self.subject, &points)?);
        let run = answers.take_while(|(point, costs)| self.property.is_violated_by(*point, costs));
        Ok(steps[..run.count()].last().copied().unwrap_or(0.0))
    }

    fn panel(&self, title: &str, axes: [Input; 2], views: &[Interval]) -> Result<Panel> {
        let [x, y] = axes.map(|input| Scale {
            axis: Axis::Input(input),
            range: views[input.index()],
            cells: CELLS,
        });
        // The verdict covers the whole box, even where that overhangs the domain.
        let domain =
            InputBox::new(Input::ALL.iter().zip(self.inputs.iter()).map(|(input, side)| {
                Interval::new(input.domain().lo.min(side.lo), input.domain().hi.max(side.hi))
            }));
        let plane = Plane { x, y, through: self.witness, anchored: true, domain };
        let cells = plane.sample(self.subject, |point, costs| {
            (Advisory::chosen(costs), self.property.is_violated_by(point, costs))
        })?;
        let violating: Vec<bool> =
            cells.iter().map(|cell| matches!(cell, Some((_, true)))).collect();
        let advisories = cells.iter().map(|cell| cell.map(|(advisory, _)| advisory));
        Ok(Panel {
            outlined: Some(self.inputs.clone()),
            violating: Some(Area::of(&violating, CELLS)),
            witness: Some(self.witness),
            ..Panel::new(title.to_owned(), plane, Some(symbol::advisories(CELLS, advisories)))
        })
    }
}
