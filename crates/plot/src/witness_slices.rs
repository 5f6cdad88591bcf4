//! Which slices of a property's box show a violation best.

use acasxu_core::{Error, InputBox, Interval, Model, Property, Result};
use acasxu_domain::{Advisory, Input};

use super::axis::{Axis, Scale};
use super::draw::Area;
use super::panel::Panel;
use super::plane::{Plane, Point};
use super::{models, symbol};

const CELLS: usize = 200;
/// The room around the box, as a share of its side.
const PADDING: f64 = 0.1;
/// A violating stretch under this share of the view is too small to see, and gets a close-up.
const SMALL: f64 = 0.04;
/// The narrowest stretch that is told apart from a point, as a share of an input's domain.
const FINEST: f64 = 1e-6;

pub(super) struct Scene<'a> {
    model: &'a Model,
    property: &'a Property,
    pub witness: Point,
    /// The property's box that holds the witness.
    inputs: &'a InputBox,
}

impl<'a> Scene<'a> {
    pub fn of(model: &'a Model, property: &'a Property, input: &[f64]) -> Result<Self> {
        let stale = || {
            Error::new(format!("the witness does not violate {} on this model", property.name()))
                .fix("verify the model again")
        };
        let witness: Point = input.try_into().map_err(|_| stale())?;
        let costs = models::costs(model, &[witness])?[0];
        let violated = property.violated_cases(&witness, &costs).next().ok_or_else(stale)?;
        let inputs = &property.cases()[violated].inputs;
        Ok(Self { model, property, witness, inputs })
    }

    pub fn slices(&self, zoom: f64) -> Result<Vec<(&'static str, Plane)>> {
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
        let slice =
            |(title, axes, views): (_, _, &[Interval; 5])| (title, self.plane(axes, views, zoom));
        Ok(slices.into_iter().map(slice).collect())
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
        let answers = points.iter().zip(models::costs(self.model, &points)?);
        let run = answers.take_while(|(point, costs)| self.property.is_violated_by(*point, costs));
        Ok(steps[..run.count()].last().copied().unwrap_or(0.0))
    }

    fn plane(&self, axes: [Input; 2], views: &[Interval], zoom: f64) -> Plane {
        let [x, y] = axes.map(|input| {
            let (view, at) = (views[input.index()], self.witness[input.index()]);
            let half = view.width() / zoom / 2.0;
            // As near to centred on the witness as the unzoomed view allows.
            let lo = (at - half).min(view.hi - 2.0 * half).max(view.lo);
            Scale {
                axis: Axis::Input(input),
                range: Interval::new(lo, lo + 2.0 * half),
                cells: CELLS,
            }
        });
        // The verdict covers the whole box, even where that overhangs the domain.
        let domain =
            InputBox::new(Input::ALL.iter().zip(self.inputs.iter()).map(|(input, side)| {
                Interval::new(input.domain().lo.min(side.lo), input.domain().hi.max(side.hi))
            }));
        Plane { x, y, through: self.witness, anchored: true, domain }
    }

    pub fn panel(&self, title: &str, plane: &Plane, model: &Model) -> Result<Panel> {
        let cells = plane.sample(model, |point, costs| {
            (Advisory::chosen(costs), self.property.is_violated_by(point, costs))
        })?;
        let violating: Vec<bool> =
            cells.iter().map(|cell| matches!(cell, Some((_, true)))).collect();
        let advisories = cells.iter().map(|cell| cell.map(|(advisory, _)| advisory));
        Ok(Panel {
            outlined: Some(self.inputs.clone()),
            violating: violating.contains(&true).then(|| Area::of(&violating, CELLS)),
            witness: Some(self.witness),
            ..Panel::new(
                title.to_owned(),
                plane.clone(),
                Some(symbol::advisories(CELLS, advisories)),
            )
        })
    }
}
