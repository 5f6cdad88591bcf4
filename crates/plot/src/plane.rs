//! A two-dimensional slice of the inputs, and what a model says on it.

use std::collections::HashMap;
use std::ops::Range;

use acasxu_core::{InputBox, Model, Result};
use acasxu_domain::{Advisory, Input};
use rayon::prelude::*;

use super::axis::{Axis, Scale};
use super::models::costs;

pub(super) type Point = [f64; Input::COUNT];
pub(super) type Costs = [f64; Advisory::COUNT];

/// About how many cells one thread takes at a time.
const BAND_CELLS: usize = 16_384;

/// A grid of inputs. Its cells are numbered row after row, from the top left.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Plane {
    pub x: Scale,
    pub y: Scale,
    /// The values of the inputs that the axes leave alone.
    pub through: Point,
    /// Whether the row and column nearest to `through` pass exactly through it.
    pub anchored: bool,
    /// Where the models may be asked.
    pub domain: InputBox,
}

impl Plane {
    /// Whether it shows the intruder's position from above.
    pub fn is_from_above(&self) -> bool {
        self.x.axis.is_position()
    }

    /// The two inputs that change from cell to cell.
    pub fn varying(&self) -> [Input; 2] {
        match (self.x.axis, self.y.axis) {
            (Axis::Input(x), Axis::Input(y)) => [x, y],
            _ => [Input::Rho, Input::Theta],
        }
    }

    /// The height of its panel over the width. Seen from above it is to scale, within reason.
    pub fn aspect(&self) -> f64 {
        if self.is_from_above() {
            (self.y.range.width() / self.x.range.width()).clamp(0.25, 3.0)
        } else if self.anchored {
            1.0
        } else {
            0.625
        }
    }

    /// The input at these coordinates.
    pub fn point(&self, x: f64, y: f64) -> Point {
        let (first, second) = match self.x.axis {
            Axis::Input(_) => (x, y),
            _ => ((x * x + y * y).sqrt(), libm::atan2(y, x)),
        };
        let mut point = self.through;
        let [a, b] = self.varying();
        (point[a.index()], point[b.index()]) = (first, second);
        point
    }

    /// The input at these shares of its width and height, from the lower left corner.
    /// It is `None` outside the domain.
    pub fn input_at(&self, (across, up): (f64, f64)) -> Option<Point> {
        let point = self.point(self.x.value(across), self.y.value(up));
        self.domain.contains(&point).then_some(point)
    }

    /// The coordinates of an input: the inverse of [`Self::point`].
    pub fn coordinates(&self, point: &Point) -> (f64, f64) {
        let (rho, theta) = (point[Input::Rho.index()], point[Input::Theta.index()]);
        let along = |axis| match axis {
            Axis::Downrange => rho * theta.cos(),
            Axis::Crossrange => rho * theta.sin(),
            Axis::Input(input) => point[input.index()],
        };
        (along(self.x.axis), along(self.y.axis))
    }

    /// The coordinate of each column from the left, and of each row from the top.
    pub fn grid_lines(&self) -> (Vec<f64>, Vec<f64>) {
        let (anchor_x, anchor_y) = self.coordinates(&self.through);
        let along = |scale: &Scale, anchor: f64| {
            let mut values: Vec<f64> = (0..scale.cells).map(|cell| scale.centre(cell)).collect();
            if self.anchored {
                values[scale.cell(anchor)] = anchor;
            }
            values
        };
        let mut rows = along(&self.y, anchor_y);
        rows.reverse();
        (along(&self.x, anchor_x), rows)
    }

    /// What `read` makes of the model's answer in each cell; `None` outside the domain.
    pub fn sample<T: Clone + Send>(
        &self,
        model: &Model,
        read: impl Fn(&Point, &Costs) -> T + Sync,
    ) -> Result<Vec<Option<T>>> {
        self.sample_rows(model, 0..self.y.cells, read)
    }

    /// As [`Self::sample`], for some of the rows.
    pub fn sample_rows<T: Clone + Send>(
        &self,
        model: &Model,
        rows: Range<usize>,
        read: impl Fn(&Point, &Costs) -> T + Sync,
    ) -> Result<Vec<Option<T>>> {
        let (xs, ys) = self.grid_lines();
        let steps = Steps::of(model, self.varying());
        let band = BAND_CELLS.div_ceil(xs.len());
        let mut cells = vec![None; xs.len() * rows.len()];
        let bands = cells.par_chunks_mut(band * xs.len()).zip(ys[rows].par_chunks(band));
        bands.try_for_each(|(cells, ys)| {
            let points = ys.iter().flat_map(|&y| xs.iter().map(move |&x| self.point(x, y)));
            let (cells, points): (Vec<_>, Vec<Point>) =
                cells.iter_mut().zip(points).filter(|(_, at)| self.domain.contains(at)).unzip();
            let costs = match &steps {
                Some(steps) => steps.predict(model, &points)?,
                None => costs(model, &points)?,
            };
            for ((cell, point), costs) in cells.into_iter().zip(&points).zip(&costs) {
                *cell = Some(read(point, costs));
            }
            Ok(())
        })?;
        Ok(cells)
    }
}

/// An ensemble's thresholds on the two inputs that vary. Between them its outputs are constant,
/// and a map has far more cells than there are such steps.
struct Steps([(Input, Vec<f64>); 2]);

impl Steps {
    fn of(model: &Model, varying: [Input; 2]) -> Option<Self> {
        let splits = model.ensemble()?.distinct_splits();
        let on = |input: Input| splits.iter().filter(move |split| split.input == input.index());
        Some(Self(varying.map(|input| (input, on(input).map(|split| split.threshold).collect()))))
    }

    /// The same as [`costs`], asking once for each step.
    fn predict(&self, model: &Model, points: &[Point]) -> Result<Vec<Costs>> {
        let mut asked = Vec::new();
        let mut known = HashMap::new();
        let mut last = None;
        let answer_for = |point: &Point| {
            let step = self.0.each_ref().map(|(input, thresholds)| {
                thresholds.partition_point(|&threshold| threshold < point[input.index()])
            });
            let answer = match last {
                Some((same, answer)) if same == step => answer,
                _ => *known.entry(step).or_insert_with(|| {
                    asked.push(*point);
                    asked.len() - 1
                }),
            };
            last = Some((step, answer));
            answer
        };
        let answers: Vec<usize> = points.iter().map(answer_for).collect();
        let costs = costs(model, &asked)?;
        Ok(answers.into_iter().map(|answer| costs[answer]).collect())
    }
}
