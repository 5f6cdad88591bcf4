//! Drawing inputs and asking the oracle about them.
//!
//! Rows are drawn in batches, each from its own random stream, so the samples depend on the seed
//! and the region alone.

mod batch;
mod boundary;
mod given;
mod table;
mod teacher;

use acasxu_core::random::{self, Random};
use acasxu_core::{
    Cancel, Dataset, Error, InputBox, Interval, Predictor, Property, Result, limits,
};
use indexmap::IndexMap;
use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::batch::{Batch, DrawCounts};
pub use self::table::{Split, Table};
pub use self::teacher::{as_scores, for_sampling};
use super::{Advisory, Input, Region};

const BATCH_ROWS: usize = 8192;

/// This many batches are in memory at once, beside the dataset that they are added to.
const BATCHES_AT_ONCE: usize = 64;

pub type Point = [f32; Input::COUNT];

/// What a random stream is for. The numbers are part of what a seed means.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Train = 0,
    Test = 1,
    MoreUniform = 2,
    Boxes = 3,
    BoundaryStarts = 4,
    Boundaries = 5,
    Counterexamples = 6,
    Learner = 7,
}

/// Draws the samples of one region.
#[derive(Clone)]
pub struct Sampler<'a> {
    pub oracle: &'a dyn Predictor,
    pub region: Region,
    pub seed: u64,
    /// An input is drawn again if the oracle's answer violates one of these.
    pub reject: &'a [Property],
    /// The properties whose boxes are counted and aimed at.
    pub properties: &'a [Property],
    pub cancel: Cancel,
}

/// Uniform samples of one region.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    /// The rows to train on.
    pub train: Dataset,
    /// The rows to measure accuracy on, which no learner sees.
    pub test: Dataset,
    /// How the drawing went.
    pub report: SampleReport,
}

/// How the uniform samples of one region were drawn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SampleReport {
    /// The rows to train on.
    pub train_rows: usize,
    /// The rows to test on.
    pub test_rows: usize,
    /// The inputs that were drawn again because the oracle violated a property there.
    pub redraws: usize,
    /// Those inputs, by the first property that each violated.
    pub redraws_by_property: IndexMap<String, usize>,
    /// How many of the kept rows lie in each property's boxes.
    pub draws_per_box: IndexMap<String, usize>,
    /// The user's table, if the rows are from that and were not drawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Whether only the order of each row's costs means anything.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_costs: bool,
    /// What was assumed in reading the table.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl<'a> Sampler<'a> {
    /// A sampler that keeps every draw.
    pub fn new(oracle: &'a dyn Predictor, region: Region, seed: u64) -> Self {
        Self { oracle, region, seed, reject: &[], properties: &[], cancel: Cancel::default() }
    }

    /// Draws again wherever the oracle violates one of `reject`.
    #[must_use]
    pub fn rejecting(self, reject: &'a [Property]) -> Self {
        Self { reject, ..self }
    }

    /// Counts the draws in the boxes of `properties`, and aims extra samples at them.
    #[must_use]
    pub fn watching(self, properties: &'a [Property]) -> Self {
        Self { properties, ..self }
    }

    /// Stops drawing, and training on what it draws, when `cancel` is cancelled.
    #[must_use]
    pub fn until(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Draws `count` inputs uniformly from the domain, `train_fraction` of them for training.
    pub fn draw(&self, count: usize, train_fraction: f64) -> Result<Samples> {
        limits::SAMPLES.check(count)?;
        let train_rows = (count as f64 * train_fraction).round() as usize;
        if train_rows == 0 || train_rows >= count {
            return Err(Error::new(format!(
                "a share of {train_fraction} of {count} samples leaves none to train or to test on"
            ))
            .fix("draw more samples, or set `train_fraction` between 0 and 1"));
        }
        let (mut train, mut test) = (no_samples(), no_samples());
        let mut counts = self.add_uniform(&mut train, train_rows, Purpose::Train)?;
        counts.add(&self.add_uniform(&mut test, count - train_rows, Purpose::Test)?);
        let named = |properties: &[Property], counts: Vec<usize>| {
            properties.iter().map(|property| property.name().to_owned()).zip(counts).collect()
        };
        let report = SampleReport {
            train_rows,
            test_rows: test.len(),
            redraws: counts.redraws(),
            redraws_by_property: named(self.reject, counts.rejected),
            draws_per_box: named(self.properties, counts.covered),
            ..SampleReport::default()
        };
        Ok(Samples { train, test, report })
    }

    /// The first `count` of the test rows that [`Self::draw`] gives.
    pub fn test_rows(&self, count: usize) -> Result<Dataset> {
        limits::SAMPLES.check(count)?;
        let bytes = count as u64 * Dataset::row_bytes(Input::COUNT, super::Advisory::COUNT);
        acasxu_core::memory::check(bytes, format_args!("{count} samples"))?;
        let mut test = no_samples();
        self.add_uniform(&mut test, count, Purpose::Test).map(|_| test)
    }

    /// Adds exactly `count` uniform rows to `data`.
    pub(super) fn add_uniform(
        &self,
        data: &mut Dataset,
        count: usize,
        purpose: Purpose,
    ) -> Result<DrawCounts> {
        let domain = Input::domain_box();
        self.add(data, count, &[purpose as u64], |batch, random| {
            batch.fill(|| point_in(&domain, random))?;
            batch.check_full()
        })
    }

    /// Adds `count` rows from `boxes`, each box as likely as any other. There are fewer if the
    /// oracle's answers there are nearly all rejected.
    pub(super) fn add_from_boxes(
        &self,
        data: &mut Dataset,
        count: usize,
        boxes: &[InputBox],
        place: &[u64],
    ) -> Result<DrawCounts> {
        let domain = Input::domain_box();
        let boxes: Vec<InputBox> = boxes.iter().filter_map(|b| b.intersect(&domain)).collect();
        self.add(data, if boxes.is_empty() { 0 } else { count }, place, |batch, random| {
            batch.fill(|| point_in(boxes.choose(random).unwrap_or(&domain), random))
        })
    }

    pub(super) fn seed_for(&self, place: &[u64]) -> u64 {
        random::derive(random::derive(self.seed, &[self.region.index() as u64]), place)
    }

    /// Adds up to `count` rows to `data`, with one call of `fill` for each batch of them.
    fn add(
        &self,
        data: &mut Dataset,
        count: usize,
        place: &[u64],
        fill: impl Fn(&mut Batch<'_>, &mut Random) -> Result<()> + Sync,
    ) -> Result<DrawCounts> {
        limits::SAMPLES.check(data.len().saturating_add(count))?;
        let bytes = count as u64 * Dataset::row_bytes(data.inputs(), data.outputs());
        acasxu_core::memory::check(bytes, format_args!("{count} samples"))?;
        data.reserve(count);
        let seed = self.seed_for(place);
        let draw = |&first: &usize| {
            self.cancel.check()?;
            let mut batch = Batch::new(self, BATCH_ROWS.min(count - first));
            fill(&mut batch, &mut random::stream(seed, &[first as u64])).map(|()| batch)
        };
        let mut counts = DrawCounts::new(self);
        let firsts: Vec<usize> = (0..count).step_by(BATCH_ROWS).collect();
        // The first batch goes alone, so that a hopeless draw fails at once.
        let (head, rest) = firsts.split_at(firsts.len().min(1));
        for firsts in [head].into_iter().chain(rest.chunks(BATCHES_AT_ONCE)) {
            for batch in firsts.par_iter().map(draw).collect::<Vec<_>>() {
                let batch = batch?;
                data.append(&batch.rows);
                counts.add(&batch.counts);
            }
        }
        Ok(counts)
    }
}

/// A dataset with ACAS Xu's columns.
pub fn no_samples() -> Dataset {
    Dataset::new(&Input::ALL.map(Input::name), &Advisory::ALL.map(Advisory::name))
        .expect("five inputs and five outputs are allowed")
}

fn point_in(sides: &InputBox, random: &mut Random) -> Point {
    std::array::from_fn(|input| {
        let side = sides[input];
        single_within(side, side.lo + side.width() * random.r#gen::<f64>())
    })
}

/// `x` rounded to `f32`, but not out of `side` if that holds any `f32`.
fn single_within(side: Interval, x: f64) -> f32 {
    match x as f32 {
        low if f64::from(low) < side.lo => low.next_up(),
        high if f64::from(high) > side.hi => high.next_down(),
        inside => inside,
    }
}
