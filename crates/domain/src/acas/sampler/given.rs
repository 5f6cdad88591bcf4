//! Training rows at inputs that come from elsewhere.

use acasxu_core::{Dataset, Result, limits};
use rayon::prelude::*;

use super::batch::Batch;
use super::{BATCH_ROWS, BATCHES_AT_ONCE, Point, Purpose, Sampler, no_samples};

impl Sampler<'_> {
    /// This many `uniform` training rows, and then a row for each of `points` that is not rejected.
    pub fn training_rows(&self, uniform: usize, points: &[Point]) -> Result<Dataset> {
        limits::SAMPLES.check(uniform + points.len())?;
        let mut data = no_samples();
        data.reserve(uniform + points.len());
        self.add_uniform(&mut data, uniform, Purpose::Train)?;
        let label = |points: &[Point]| {
            self.cancel.check()?;
            let mut batch = Batch::new(self, points.len());
            batch.offer(points).map(|_| batch.rows)
        };
        for some in points.chunks(BATCH_ROWS * BATCHES_AT_ONCE) {
            let batches = some.par_chunks(BATCH_ROWS).map(label).collect::<Result<Vec<_>>>()?;
            batches.iter().for_each(|rows| data.append(rows));
        }
        Ok(data)
    }
}
