//! Whether a classifier keeps its answer around each of many samples.

mod counts;
mod noise;

use std::time::Instant;

use rayon::prelude::*;

pub(crate) use self::counts::{Counts, Radii, Row, write_rows};
pub(crate) use self::noise::NoiseSettings;
use crate::error::{Error, Result};
use crate::formats::data::labelled::Labelled;
use crate::model::Model;
use crate::verify::{Noise, Stability, Subject, VerifyOptions};

pub(crate) struct RobustnessRequest<'a> {
    pub noise: Noise,
    /// Whether to find each sample's smallest change that alters the answer.
    pub radius: bool,
    /// Whether to keep the witnesses, which are as large as the samples.
    pub witnesses: bool,
    pub search: VerifyOptions,
    /// Called as each sample is done.
    pub progress: &'a (dyn Fn() + Sync),
}

/// A row for each sample, and their counts.
pub(crate) fn robustness(
    model: &Model,
    data: &Labelled,
    request: &RobustnessRequest,
) -> Result<(Vec<Row>, Counts)> {
    if data.len() == 0 {
        return Err(Error::new("there are no samples").fix("give at least one"));
    }
    let (start, RobustnessRequest { noise, search, .. }) = (Instant::now(), request);
    let trees = model.ensemble().filter(|_| request.radius);
    let splits = trees.map(|trees| trees.distinct_splits()).unwrap_or_default();
    let model = Subject::needed_for("robustness", model)?;
    let check = |sample: usize| {
        let (start, input) = (Instant::now(), data.row(sample));
        let (answer, stability) = noise.stability(model, &input, search)?;
        let radius = request.radius.then(|| noise.radius(model, &splits, &input, search));
        let (radius, nearest) = radius.transpose()?.unzip();
        let (stable, witness) = match stability {
            Stability::Stable => (Some(true), None),
            Stability::Unstable(witness) => (Some(false), Some(witness)),
            Stability::Unsolved => (None, None),
        };
        let witness = nearest.flatten().or(witness).filter(|_| request.witnesses);
        search.cancel.check()?;
        (request.progress)();
        let seconds = start.elapsed().as_secs_f64();
        Ok(Row { label: data.label(sample), answer, stable, radius, witness, seconds })
    };
    // One sample to a task, as a few of them take most of the time.
    let rows = (0..data.len()).into_par_iter().with_max_len(1).map(check);
    let rows: Vec<Row> = rows.collect::<Result<_>>()?;
    let counts = Counts::of(&rows, start.elapsed().as_secs_f64());
    Ok((rows, counts))
}
