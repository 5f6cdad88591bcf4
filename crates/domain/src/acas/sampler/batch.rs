//! One batch of samples: the oracle is asked, and answers that violate a property are dropped.

use acasxu_core::{Dataset, Error, Property, Result};

use super::{Point, Sampler, no_samples};
use crate::acas::{Advisory, Input};

/// A batch gives up once it has made this many draws for each row that it kept.
const DRAWS_PER_ROW: usize = 100;

/// It makes at least this many, so that bad luck alone does not stop it.
const MIN_DRAWS: usize = 20_000;

/// The oracle is asked about this many rows at once, which stay in the cache until they are kept.
const ROWS_AT_ONCE: usize = 2048;

/// What became of the draws, by property.
pub(in crate::acas) struct DrawCounts {
    /// By the property that rejected the draw.
    pub(super) rejected: Vec<usize>,
    /// The kept rows in each watched property's boxes.
    pub(super) covered: Vec<usize>,
}

impl DrawCounts {
    pub(super) fn new(sampler: &Sampler<'_>) -> Self {
        Self { rejected: vec![0; sampler.reject.len()], covered: vec![0; sampler.properties.len()] }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.rejected.iter_mut().zip(&other.rejected).for_each(|(sum, more)| *sum += more);
        self.covered.iter_mut().zip(&other.covered).for_each(|(sum, more)| *sum += more);
    }

    pub fn redraws(&self) -> usize {
        self.rejected.iter().sum()
    }
}

pub(super) struct Batch<'a> {
    sampler: &'a Sampler<'a>,
    wanted: usize,
    pub rows: Dataset,
    pub counts: DrawCounts,
}

impl<'a> Batch<'a> {
    pub fn new(sampler: &'a Sampler<'a>, wanted: usize) -> Self {
        let mut rows = no_samples();
        rows.reserve(wanted);
        Self { sampler, wanted, rows, counts: DrawCounts::new(sampler) }
    }

    /// How many more rows to draw: none once it is full or has given up.
    pub fn missing(&self) -> usize {
        let hopeless = self.counts.redraws() > MIN_DRAWS.max(DRAWS_PER_ROW * self.rows.len());
        if hopeless { 0 } else { self.wanted - self.rows.len() }
    }

    pub fn fill(&mut self, mut draw: impl FnMut() -> Point) -> Result<()> {
        while self.missing() > 0 {
            self.offer(&(0..self.missing().min(ROWS_AT_ONCE)).map(|_| draw()).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Keeps those of `points` that are not rejected. Returns the label of each that was kept.
    pub fn offer(&mut self, points: &[Point]) -> Result<Vec<Option<u8>>> {
        let Sampler { oracle, reject, properties, .. } = self.sampler;
        let inputs: Vec<f64> = points.as_flattened().iter().copied().map(f64::from).collect();
        let costs = oracle.predict_rows(&inputs)?;
        if oracle.inputs() != Input::COUNT || costs.len() != points.len() * Advisory::COUNT {
            return Err(Error::new("the oracle does not give five costs for five inputs"));
        }
        let answers = inputs.chunks(Input::COUNT).zip(costs.as_chunks::<{ Advisory::COUNT }>().0);
        let mut labels = Vec::with_capacity(points.len());
        let near = near_a_box(reject.iter().chain(*properties), inputs.as_chunks().0);
        for ((point, near), (input, costs)) in points.iter().zip(near).zip(answers) {
            if near {
                if let Some(first) = reject.iter().position(|p| p.is_violated_by(input, costs)) {
                    self.counts.rejected[first] += 1;
                    labels.push(None);
                    continue;
                }
                for (count, property) in self.counts.covered.iter_mut().zip(*properties) {
                    *count += usize::from(property.covers(input));
                }
            }
            let pushed = self.rows.push(point, &costs.map(|cost| cost as f32));
            pushed
                .map_err(|error| error.within("the oracle").fix("check the network's weights"))?;
            labels.push(self.rows.labels().last().copied());
        }
        Ok(labels)
    }

    /// Fails if it gave up, naming the property that rejected most.
    pub fn check_full(&self) -> Result<()> {
        let worst = self.sampler.reject.iter().zip(&self.counts.rejected).max_by_key(|pair| pair.1);
        let Some((property, rejected)) = worst.filter(|_| self.rows.len() < self.wanted) else {
            return Ok(());
        };
        let (name, draws) = (property.name(), self.counts.redraws() + self.rows.len());
        let region = self.sampler.region;
        Err(Error::new(format!("`{name}` rejected {rejected} of {draws} draws in region {region}"))
            .fix(format!("check what `{name}` requires, or take it out of `reject` in [sample]")))
    }
}

/// For each row, whether it is within the narrowest side of some box. Few are, and the others need
/// no closer look.
fn near_a_box<'a>(
    properties: impl Iterator<Item = &'a Property>,
    rows: &[[f64; Input::COUNT]],
) -> Vec<bool> {
    let (mut near, mut seen) = (vec![false; rows.len()], Vec::new());
    for sides in properties.flat_map(Property::boxes) {
        let shares = Input::ALL.iter().zip(sides.iter()).map(|(input, &side)| {
            (side.intersect(input.domain()).width() / input.domain().width(), input.index(), side)
        });
        let Some((_, input, side)) = shares.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        if seen.contains(&(input, side)) {
            continue;
        }
        seen.push((input, side));
        for (near, row) in near.iter_mut().zip(rows) {
            *near |= (side.lo <= row[input]) & (row[input] <= side.hi);
        }
    }
    near
}
