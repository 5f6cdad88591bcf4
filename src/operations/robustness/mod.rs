//! Whether a classifier keeps its answer around each of many samples.

mod counts;
mod noise;
mod samples;

use std::path::PathBuf;
use std::time::Instant;

use acasxu_core::verify::{Noise, Stability};
use acasxu_core::{Error, Model, Provable, Result, files};
use acasxu_domain::Policy;
use acasxu_domain::acas::encounters;
use acasxu_domain::acas::import::{advisory_classifier, classifier_of, sample_layout};
use acasxu_formats::Classifier;
use acasxu_formats::data::labelled::{LabelColumn, Labelled, Layout};
use rayon::prelude::*;
use serde::Deserialize;

pub use self::counts::{Counts, Radii, Row};
use super::control::Control;
use super::search::Search;
use super::values::{Count, one_of};

/// A request to count the samples for which a classifier keeps its answer within ±epsilon.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Robustness {
    /// The samples: CSV or IDX, gzipped or not
    pub data: PathBuf,

    /// Samples in memory, in place of `data`: the rows one after another, and their labels if any.
    #[arg(skip)]
    #[serde(skip)]
    pub given: Option<(Vec<f64>, Vec<String>)>,

    /// The labels, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,

    /// Where a CSV file without a header has its labels [default: whichever column can be]
    #[arg(long, value_name = "WHERE", value_parser = one_of::<LabelColumn>(&["first", "last"]))]
    pub label_column: Option<LabelColumn>,

    /// Use only the first N samples
    #[arg(long, value_name = "N")]
    pub limit: Option<Count>,

    /// The largest change: one number, one for each input (in a list or a file), or NAME=VALUE pairs
    #[arg(long, value_name = "E", required_unless_present = "radius", allow_hyphen_values = true)]
    pub epsilon: Option<String>,

    /// Keep changed inputs to a range such as 0..255, or to ACAS Xu's `domain`
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    pub clip: Option<String>,

    /// Count a tie with another class as no change, as the verifier VoTE does
    #[arg(long)]
    pub ties_stable: bool,

    /// A tie is a change, as it is by default
    #[arg(long, hide = true, conflicts_with = "ties_stable")]
    pub ties_unstable: bool,

    /// Also find each sample's smallest change that alters the answer, as a multiple of epsilon
    #[arg(long)]
    pub radius: bool,

    /// Write a row of CSV for each sample, with its witness
    #[arg(long, value_name = "FILE")]
    pub rows: Option<PathBuf>,

    /// Whether the result keeps the witnesses, which are as large as the samples.
    #[arg(skip)]
    #[serde(skip)]
    pub keep_witnesses: bool,

    /// The engine and the budget of each sample.
    #[command(flatten)]
    #[serde(flatten)]
    pub search: Search,
}

/// The result of a [`Robustness`].
pub struct Stabilities {
    /// The totals.
    pub counts: Counts,
    /// What was found around each sample.
    pub rows: Vec<Row>,
    /// The name of each class.
    pub classes: Vec<String>,
}

/// The one model of `policy`, with any inputs and classes. One that was picked by its region is
/// read as `verify` reads it.
pub fn classifier(policy: &Policy) -> Result<Classifier> {
    let (region, source) = policy.single()?;
    if region.is_none() && source.has_content() {
        let read = classifier_of(source.content()?.1, &source.options);
        return read.map_err(|error| source.locate(error));
    }
    let model = source.load_for(region)?;
    let classifier = advisory_classifier(&model).map_err(|error| source.locate(error))?;
    Ok(Classifier { notes: model.notes.clone(), ..classifier })
}

impl Robustness {
    /// Examines each sample with the one model of `policy`.
    pub fn run(&self, policy: &Policy, control: &Control) -> Result<Stabilities> {
        let _outputs = files::reserve(&self.rows);
        self.run_on(policy, &classifier(policy)?, control)
    }

    /// The same, once the [`classifier`] of `policy` has been read.
    pub fn run_on(
        &self,
        policy: &Policy,
        classifier: &Classifier,
        control: &Control,
    ) -> Result<Stabilities> {
        let data = self.samples(classifier)?;
        let are_encounters = samples::are_encounters(classifier, &data, policy.has_stated_region());
        let noise = self.noise(classifier, &data, are_encounters)?;
        self.check_samples(classifier, &data, &noise, are_encounters)
            .map_err(|e| self.locate(e))?;
        samples::check_sign(classifier, &data)
            .map_err(|error| policy.sources()[0].1.locate(error))?;
        let start = Instant::now();
        let rows = self.examine(&classifier.model, &noise, &data, control);
        let rows = rows.map_err(|error| policy.sources()[0].1.locate(error))?;
        let mut counts = Counts::of(&rows, start.elapsed().as_secs_f64());
        policy.tell(&classifier.notes, &mut counts.notes);
        let file = self.data.display();
        counts.notes.extend(data.notes.iter().map(|note| format!("{file}: {note}")));
        if self.given.is_none() && data.label(0).is_none() {
            let note = "the data has no labels, so every answer counts as right; see --labels";
            counts.notes.insert(note.into());
        }
        if let Some(file) = &self.rows {
            files::write_with(file, |out| counts::write_rows(&rows, classifier, out))?;
        }
        Ok(Stabilities { counts, rows, classes: classifier.labels.clone() })
    }

    fn samples(&self, classifier: &Classifier) -> Result<Labelled> {
        let layout = Layout {
            labels: self.labels.as_deref(),
            label_column: self.label_column,
            limit: self.limit.map(|count| count.0 as usize),
            placer: Some(encounters::by_position),
            ..sample_layout(classifier)
        };
        let data = match &self.given {
            Some((rows, labels)) => Labelled::of_rows(rows.clone(), labels, &layout)?,
            None => Labelled::read(&self.data, &layout)?,
        };
        if data.is_empty() {
            return Err(self.locate(Error::new("there are no samples").fix("give at least one")));
        }
        Ok(data)
    }

    /// Names the file of the samples in `error`, if they are from one.
    fn locate(&self, error: Error) -> Error {
        if self.given.is_some() { error } else { error.in_file(&self.data) }
    }

    fn examine(
        &self,
        model: &Model,
        noise: &Noise,
        data: &Labelled,
        control: &Control,
    ) -> Result<Vec<Row>> {
        let search = &self.search.options(model, &control.cancel)?;
        let trees = model.ensemble().filter(|_| self.radius);
        let splits = trees.map(|trees| trees.distinct_splits()).unwrap_or_default();
        let model = Provable::needed_for("robustness", model)?;
        let keeps_witnesses = self.keep_witnesses || self.rows.is_some();
        let check = |sample: usize| {
            let (start, input) = (Instant::now(), data.row(sample));
            let (answer, stability) = noise.stability(model, &input, search)?;
            let radius = self.radius.then(|| noise.radius(model, &splits, &input, search));
            let (radius, nearest) = radius.transpose()?.unzip();
            let (stable, witness) = match stability {
                Stability::Stable => (Some(true), None),
                Stability::Unstable(witness) => (Some(false), Some(witness)),
                Stability::Unsolved => (None, None),
            };
            let witness = nearest.flatten().or(witness).filter(|_| keeps_witnesses);
            search.cancel.check()?;
            control.advance(1, data.len() as u64);
            let seconds = start.elapsed().as_secs_f64();
            Ok(Row { label: data.label(sample), answer, stable, radius, witness, seconds })
        };
        // One sample to a task, as a few of them take most of the time.
        (0..data.len()).into_par_iter().with_max_len(1).map(check).collect()
    }
}
