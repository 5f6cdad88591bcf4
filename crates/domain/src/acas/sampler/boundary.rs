//! Samples near the boundaries between advisories.
//!
//! A walker stands near a boundary and draws a row one random step away. It moves there only if the
//! advisory differs, so it zigzags along the boundary, and every answer of the oracle is a row.

use acasxu_core::random::{self, Random};
use acasxu_core::{Dataset, Result};
use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::batch::DrawCounts;
use super::{BATCH_ROWS, Point, Purpose, Sampler, single_within};
use crate::acas::{Advisory, Input};

/// The rows that one walker draws.
const WALK_ROWS: usize = 16;

/// At most this many uniform rows are tried as places to start.
const MAX_PROBES: usize = 2_000_000;

#[derive(Clone, Copy)]
struct Walker {
    at: Point,
    label: u8,
}

impl Sampler<'_> {
    /// Adds `count` rows to `data`, which must be uniform so far. A step is at most `step` of each
    /// input's range. None are added if no boundary is found.
    pub(in crate::acas) fn add_near_boundaries(
        &self,
        data: &mut Dataset,
        count: usize,
        step: f64,
    ) -> Result<DrawCounts> {
        let starts = if count == 0 { Vec::new() } else { self.starts(data, step)? };
        let count = if starts.is_empty() { 0 } else { count };
        self.add(data, count, &[Purpose::Boundaries as u64], |batch, random| {
            let walkers =
                (0..batch.missing().div_ceil(WALK_ROWS)).flat_map(|_| starts.choose(random));
            let mut walkers: Vec<Walker> = walkers.copied().collect();
            while batch.missing() > 0 {
                let moving = walkers.iter().take(batch.missing());
                let points: Vec<Point> = moving.map(|w| near(&w.at, step, random)).collect();
                for ((walker, label), at) in
                    walkers.iter_mut().zip(batch.offer(&points)?).zip(points)
                {
                    if let Some(label) = label.filter(|&label| label != walker.label) {
                        *walker = Walker { at, label };
                    }
                }
            }
            Ok(())
        })
    }

    /// The rows of `data` whose advisory changes with one random step.
    fn starts(&self, data: &Dataset, step: f64) -> Result<Vec<Walker>> {
        let seed = self.seed_for(&[Purpose::BoundaryStarts as u64]);
        let points: &[Point] = &data.rows().as_chunks().0[..data.len().min(MAX_PROBES)];
        let probe = |(number, (points, labels)): (usize, (&[Point], &[u8]))| {
            let mut random = random::stream(seed, &[number as u64]);
            let moved = points.iter().flat_map(|point| near(point, step, &mut random));
            let costs = self.oracle.predict_rows(&moved.map(f64::from).collect::<Vec<_>>())?;
            let rows = points.iter().zip(labels).zip(costs.chunks(Advisory::COUNT));
            let changed =
                rows.filter(|((_, label), costs)| Advisory::chosen(costs) as u8 != **label);
            Ok(changed.map(|((&at, &label), _)| Walker { at, label }).collect())
        };
        let batches = points.par_chunks(BATCH_ROWS).zip(data.labels().par_chunks(BATCH_ROWS));
        Ok(batches.enumerate().map(probe).collect::<Result<Vec<Vec<Walker>>>>()?.concat())
    }
}

/// A point one random step from `point`. A step out of the domain is mirrored back in.
fn near(point: &Point, step: f64, random: &mut Random) -> Point {
    Input::ALL.map(|input| {
        let side = input.domain();
        let reach = step * side.width();
        let x = f64::from(point[input.index()]) + reach * (2.0 * random.r#gen::<f64>() - 1.0);
        single_within(side, 2.0 * side.nearest(x) - x)
    })
}
