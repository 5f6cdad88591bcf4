//! The counts of a robustness run, and the paper's Tables 1 and 2.

use std::fmt;

use acasxu_domain::numbers::{counted, duration, precise};
use serde::Serialize;

use super::table::Table;
use crate::operations::{Counts, Radii};

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, count, meaning) in [
            ("robust", self.robust, "right and stable"),
            ("fragile", self.fragile, "right and unstable"),
            ("vulnerable", self.vulnerable, "wrong and stable"),
            ("broken", self.broken, "wrong and unstable"),
            ("unsolved", self.unsolved, "left open by the timeout or by rounding"),
        ] {
            let share = 100.0 * count as f64 / self.samples as f64;
            writeln!(f, "{name:<11}{count:>8} {share:>6.2}%  {meaning}")?;
        }
        if let Some(Radii { least, median, most, unsolved }) = &self.radius {
            let [least, median, most] =
                [least, median, most].map(|r| r.map_or("none".into(), precise));
            writeln!(f, "radius: least {least}, median {median}, most {most}")?;
            if *unsolved > 0 {
                let samples = counted(*unsolved, "sample");
                writeln!(f, "The radius of {samples} was not found within the budget.")?;
            }
        }
        let (all, slowest) = (duration(self.seconds), duration(self.slowest_seconds));
        write!(f, "{} in {all}; the slowest took {slowest}", counted(self.samples, "sample"))
    }
}

#[derive(Serialize)]
pub(crate) struct Measured {
    pub model: String,
    pub trees: usize,
    pub depth: usize,
    /// Here `seconds` is the time of the whole process, as in the paper.
    pub one_thread: Counts,
    pub all_threads: Counts,
}

pub(crate) fn tables(models: &[Measured], threads: usize) -> [Table; 2] {
    let counts = [
        "trees",
        "depth",
        "seconds",
        "MB",
        "unsolved",
        "robust",
        "fragile",
        "vulnerable",
        "broken",
    ];
    let mut first = Table::new("Table 1: one thread", &["model"], &counts);
    let pairs = ["seconds", "MB", "unsolved"]
        .map(|what| [1, threads].map(|count| format!("{what} ({count})")));
    let pairs: Vec<&str> = pairs.iter().flatten().map(String::as_str).collect();
    let mut second = Table::new(format!("Table 2: one thread and {threads}"), &["model"], &pairs);
    let cost = |counts: &Counts| {
        let memory = counts.peak_megabytes.map_or("?".to_owned(), |size| format!("{size:.0}"));
        [format!("{:.2}", counts.seconds), memory, counts.unsolved.to_string()]
    };
    for Measured { model, trees, depth, one_thread: one, all_threads: all } in models {
        let name = [model.clone()];
        let size = [trees, depth].map(usize::to_string);
        let counts =
            [one.robust, one.fragile, one.vulnerable, one.broken].map(|count| count.to_string());
        first.rows.push([&name[..], &size, &cost(one), &counts].concat());
        let both = cost(one).into_iter().zip(cost(all)).flat_map(<[String; 2]>::from);
        second.rows.push(name.into_iter().chain(both).collect());
    }
    [first, second]
}
