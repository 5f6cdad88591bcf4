//! Local search for the input that comes closest to violating a case.

use rand::Rng;

use crate::error::Result;
use crate::model::Predictor;
use crate::property::{Case, Interior};
use crate::random::Random;
use crate::space::Interval;

/// The inputs that are predicted at once.
const BATCH: u64 = 64;

/// An input, and by how much it meets the unsafe condition.
#[derive(Clone)]
pub(super) struct Peak {
    pub margin: f64,
    pub input: Vec<f64>,
    pub is_unsafe: bool,
}

/// A hill climb. Each batch tries steps of many sizes around the best input so far.
pub(super) struct Climb<'a> {
    model: &'a dyn Predictor,
    case: &'a Case,
    /// If set, only its points are tried, and in the case's condition the inputs follow the outputs.
    pub interior: Option<&'a Interior<'a>>,
    random: Random,
    pub best: Option<Peak>,
    /// The last step that helped, which is worth repeating along a ridge.
    stride: Vec<f64>,
    /// The largest step, as a share of each side.
    reach: f64,
}

impl<'a> Climb<'a> {
    pub fn new(model: &'a dyn Predictor, case: &'a Case, random: Random) -> Self {
        let stride = vec![0.0; case.inputs.len()];
        Self { model, case, interior: None, random, best: None, stride, reach: 0.5 }
    }

    /// Predicts up to `samples` inputs, of which the first `scattered` lie anywhere in the box,
    /// until `is_over`. Returns how many it did.
    pub fn run(
        &mut self,
        samples: u64,
        scattered: u64,
        is_over: impl Fn(&Self) -> bool,
    ) -> Result<u64> {
        let mut done = 0;
        while done < samples && !is_over(self) {
            let (count, is_local) = (BATCH.min(samples - done), done >= scattered);
            let mut rows = Vec::with_capacity(count as usize * self.stride.len());
            (0..count).for_each(|_| self.draw(is_local, &mut rows));
            if let Some(interior) = self.interior {
                let points = rows.chunks(self.stride.len()).filter_map(|row| interior.near(row));
                rows = points.flatten().collect();
            }
            let helped = !rows.is_empty() && self.consider(&rows)?;
            if is_local {
                self.reach = (self.reach * if helped { 2.0 } else { 0.4 }).clamp(1e-9, 0.5);
            }
            done += count;
        }
        Ok(done)
    }

    pub fn has_witness(&self) -> bool {
        self.best.as_ref().is_some_and(|best| best.is_unsafe)
    }

    /// Moves to the best of `rows`, if that is better. Returns whether it was.
    pub fn consider(&mut self, rows: &[f64]) -> Result<bool> {
        let (outputs, before) = (self.model.predict_rows(rows)?, self.best.clone());
        let mut helped = false;
        for (input, output) in
            rows.chunks(self.stride.len()).zip(outputs.chunks(self.model.outputs()))
        {
            let row = self.interior.map(|_| [output, input].concat());
            let output = row.as_deref().unwrap_or(output);
            let margin = self.case.violation.margin(output);
            let is_unsafe = self.case.violation.is_met(output);
            let is_better = |best: &Peak| (is_unsafe, margin) > (best.is_unsafe, best.margin);
            if !output.iter().any(|cost| cost.is_nan()) && self.best.as_ref().is_none_or(is_better)
            {
                (self.best, helped) =
                    (Some(Peak { margin, input: input.to_vec(), is_unsafe }), true);
            }
        }
        if let (true, Some(from), Some(to)) = (helped, before, &self.best) {
            self.stride = to.input.iter().zip(from.input).map(|(to, from)| to - from).collect();
        }
        Ok(helped)
    }

    fn draw(&mut self, is_local: bool, rows: &mut Vec<f64>) {
        let near = self.best.as_ref().filter(|_| is_local);
        let random = &mut self.random;
        // A scattered input is often on a face. A step often moves only a few of the inputs.
        let scale = near.map_or(0.6, |_| self.reach / f64::from(1 << random.gen_range(0..6)));
        let moved =
            if near.is_some() && random.r#gen() { 1.5 / self.stride.len() as f64 } else { 1.0 };
        let onward = if random.gen_ratio(1, 4) { random.gen_range(0.0..4.0) } else { 0.0 };
        let coordinate = |(input, side): (usize, &Interval)| {
            let centre =
                near.map_or(side.middle(), |near| near.input[input] + onward * self.stride[input]);
            let step =
                if random.r#gen::<f64>() < moved { random.gen_range(-scale..scale) } else { 0.0 };
            side.nearest(centre + step * side.width().min(f64::MAX))
        };
        rows.extend(self.case.inputs.iter().enumerate().map(coordinate));
    }
}
