//! The results of a robustness run: a row for each sample, and their counts.

use std::io::{self, Write};

use acasxu_core::Predictor;
use acasxu_core::files::csv_text;
use acasxu_core::model::lowest;
use acasxu_core::verify::Radius;
use acasxu_domain::Notes;
use acasxu_formats::{Classifier, Shortest};
use serde::{Deserialize, Serialize};

use crate::results::finite;

/// What was found around one sample.
pub struct Row {
    /// The sample's class, if it has a label.
    pub label: Option<usize>,
    /// The class that the model gives it.
    pub answer: usize,
    /// Whether the answer stays the same, unless the timeout or rounding left that open.
    pub stable: Option<bool>,
    /// The smallest change that alters the answer, if that was asked for.
    pub radius: Option<Radius>,
    /// An input with another answer.
    pub witness: Option<Vec<f64>>,
    /// The time that it took.
    pub seconds: f64,
}

impl Row {
    /// `robust`, `fragile`, `vulnerable`, `broken` or `unsolved`.
    pub fn outcome(&self) -> &'static str {
        Category::NAMES[Category::of(self) as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Category {
    Robust,
    Fragile,
    Vulnerable,
    Broken,
    Unsolved,
}

impl Category {
    const NAMES: [&str; 5] = ["robust", "fragile", "vulnerable", "broken", "unsolved"];

    fn of(row: &Row) -> Self {
        match (row.label.is_none_or(|label| label == row.answer), row.stable) {
            (true, Some(true)) => Self::Robust,
            (true, Some(false)) => Self::Fragile,
            (false, Some(true)) => Self::Vulnerable,
            (false, Some(false)) => Self::Broken,
            (_, None) => Self::Unsolved,
        }
    }
}

/// How many samples had each outcome, as `robustness --json` prints it.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "`docs/robustness.md` defines each key")]
pub struct Counts {
    /// What was assumed in reading the model and the samples.
    #[serde(default, skip_serializing_if = "Notes::is_empty")]
    pub notes: Notes,
    pub samples: usize,
    pub robust: usize,
    pub fragile: usize,
    pub vulnerable: usize,
    pub broken: usize,
    pub unsolved: usize,
    /// Wall-clock time after the model and the data were read.
    pub seconds: f64,
    pub slowest_seconds: f64,
    pub threads: usize,
    /// Of the whole process, where the system tells.
    pub peak_megabytes: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<Radii>,
}

/// Over the samples whose radius was found. An infinite one is `None`.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "`docs/robustness.md` defines each key")]
pub struct Radii {
    pub least: Option<f64>,
    pub median: Option<f64>,
    pub most: Option<f64>,
    pub unsolved: usize,
}

impl Counts {
    pub(super) fn of(rows: &[Row], seconds: f64) -> Self {
        let count = |category| rows.iter().filter(|row| Category::of(row) == category).count();
        let bounds = || rows.iter().filter_map(|row| row.radius);
        let mut exact: Vec<f64> = bounds().filter_map(Radius::found).collect();
        exact.sort_unstable_by(f64::total_cmp);
        let radius = bounds().next().map(|_| Radii {
            least: exact.first().copied().and_then(finite),
            median: exact.get(exact.len() / 2).copied().and_then(finite),
            most: exact.last().copied().and_then(finite),
            unsolved: rows.len() - exact.len(),
        });
        Self {
            notes: Notes::new(),
            samples: rows.len(),
            robust: count(Category::Robust),
            fragile: count(Category::Fragile),
            vulnerable: count(Category::Vulnerable),
            broken: count(Category::Broken),
            unsolved: count(Category::Unsolved),
            seconds,
            slowest_seconds: rows.iter().map(|row| row.seconds).fold(0.0, f64::max),
            threads: rayon::current_num_threads(),
            peak_megabytes: acasxu_core::memory::peak_bytes().map(|bytes| bytes as f64 / 1e6),
            radius,
        }
    }

    /// Whether every sample was decided.
    pub fn is_complete(&self) -> bool {
        self.unsolved == 0 && self.radius.as_ref().is_none_or(|radii| radii.unsolved == 0)
    }
}

pub(super) fn write_rows(
    rows: &[Row],
    classifier: &Classifier,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let inputs = 0..classifier.model.inputs();
    let name = |input: usize| {
        classifier.input_names.get(input).map_or(format!("x{input}"), |name| csv_text(name))
    };
    let header = [
        "sample",
        "label",
        "answer",
        "outcome",
        "seconds",
        "radius",
        "radius_at_least",
        "witness_answer",
    ];
    table.write_record(header.map(String::from).into_iter().chain(inputs.clone().map(name)))?;
    let class = |class: Option<usize>| {
        class.map_or(String::new(), |class| csv_text(&classifier.labels[class]))
    };
    let cell =
        |value: Option<f64>| value.map_or(String::new(), |value| Shortest(value).to_string());
    for (sample, row) in rows.iter().enumerate() {
        let witness = row.witness.as_deref();
        // With a tie the answer itself may still come first, so name the best of the others.
        let rival = witness.and_then(|input| {
            let mut outputs = classifier.model.predict_rows(input).ok()?;
            outputs[row.answer] = f64::INFINITY;
            Some(lowest(&outputs))
        });
        let first = [
            sample.to_string(),
            class(row.label),
            class(Some(row.answer)),
            row.outcome().to_owned(),
            format!("{:.6}", row.seconds),
            cell(row.radius.and_then(Radius::found)),
            cell(row.radius.map(|radius| radius.bounds.lo)),
            class(rival),
        ];
        let values = inputs.clone().map(|input| cell(witness.map(|witness| witness[input])));
        table.write_record(first.into_iter().chain(values))?;
    }
    table.flush()
}
