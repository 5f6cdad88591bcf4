//! The results of a robustness run: a row for each sample, and their counts.

use std::fmt;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::cli::wording::{number, seconds};
use crate::files::csv_text;
use crate::formats::{Classifier, Shortest};
use crate::model::lowest;
use crate::results::finite;
use crate::space::Interval;

pub(super) struct Row {
    pub label: Option<usize>,
    pub answer: usize,
    /// `None` if the budget ran out.
    pub stable: Option<bool>,
    pub radius: Option<Interval>,
    pub witness: Option<Vec<f64>>,
    pub seconds: f64,
}

impl Row {
    fn outcome(&self) -> &'static str {
        match (self.label.is_none_or(|label| label == self.answer), self.stable) {
            (true, Some(true)) => "robust",
            (true, Some(false)) => "fragile",
            (false, Some(true)) => "vulnerable",
            (false, Some(false)) => "broken",
            (_, None) => "unsolved",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(in crate::cli) struct Tally {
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
    radius: Option<Radii>,
}

/// Over the samples whose radius was found. An infinite one is `None`.
#[derive(Serialize, Deserialize)]
struct Radii {
    least: Option<f64>,
    median: Option<f64>,
    most: Option<f64>,
    unsolved: usize,
}

impl Tally {
    pub(super) fn of(rows: &[Row], seconds: f64) -> Self {
        let count = |outcome| rows.iter().filter(|row| row.outcome() == outcome).count();
        let bounds = || rows.iter().filter_map(|row| row.radius);
        let mut exact: Vec<f64> =
            bounds().filter(|ends| ends.lo == ends.hi).map(|ends| ends.lo).collect();
        exact.sort_unstable_by(f64::total_cmp);
        let radius = bounds().next().map(|_| Radii {
            least: exact.first().copied().and_then(finite),
            median: exact.get(exact.len() / 2).copied().and_then(finite),
            most: exact.last().copied().and_then(finite),
            unsolved: rows.len() - exact.len(),
        });
        Self {
            samples: rows.len(),
            robust: count("robust"),
            fragile: count("fragile"),
            vulnerable: count("vulnerable"),
            broken: count("broken"),
            unsolved: count("unsolved"),
            seconds,
            slowest_seconds: rows.iter().map(|row| row.seconds).fold(0.0, f64::max),
            threads: rayon::current_num_threads(),
            peak_megabytes: peak_megabytes(),
            radius,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.unsolved == 0 && self.radius.as_ref().is_none_or(|radii| radii.unsolved == 0)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, count, meaning) in [
            ("robust", self.robust, "right and stable"),
            ("fragile", self.fragile, "right and unstable"),
            ("vulnerable", self.vulnerable, "wrong and stable"),
            ("broken", self.broken, "wrong and unstable"),
            ("unsolved", self.unsolved, "not decided within the budget"),
        ] {
            let share = 100.0 * count as f64 / self.samples as f64;
            writeln!(f, "{name:<11}{count:>8} {share:>6.2}%  {meaning}")?;
        }
        if let Some(Radii { least, median, most, unsolved }) = &self.radius {
            let [least, median, most] =
                [least, median, most].map(|r| r.map_or("none".into(), number));
            writeln!(
                f,
                "radius: least {least}, median {median}, most {most}; {unsolved} unsolved"
            )?;
        }
        let (all, slowest) = (seconds(self.seconds), seconds(self.slowest_seconds));
        write!(f, "{} samples in {all}; the slowest took {slowest}", self.samples)
    }
}

/// Linux's count starts anew with each program, where `getrusage` carries over the parent's.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

pub(super) fn write_rows(rows: &[Row], model: &Classifier, out: &mut dyn Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let inputs = 0..model.ensemble.inputs();
    let name = |input: usize| {
        model.input_names.get(input).map_or(format!("x{input}"), |name| csv_text(name))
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
    let class =
        |class: Option<usize>| class.map_or(String::new(), |class| csv_text(&model.labels[class]));
    let cell =
        |value: Option<f64>| value.map_or(String::new(), |value| Shortest(value).to_string());
    for (sample, row) in rows.iter().enumerate() {
        let witness = row.witness.as_deref();
        // With a tie the answer itself may still come first, so name the best of the others.
        let rival = witness.map(|input| {
            let mut outputs = model.ensemble.predict(input);
            outputs[row.answer] = f64::INFINITY;
            lowest(&outputs)
        });
        let first = [
            sample.to_string(),
            class(row.label),
            class(Some(row.answer)),
            row.outcome().to_owned(),
            format!("{:.6}", row.seconds),
            cell(row.radius.filter(|ends| ends.lo == ends.hi).map(|ends| ends.lo)),
            cell(row.radius.map(|ends| ends.lo)),
            class(rival),
        ];
        let values = inputs.clone().map(|input| cell(witness.map(|witness| witness[input])));
        table.write_record(first.into_iter().chain(values))?;
    }
    table.flush()
}
