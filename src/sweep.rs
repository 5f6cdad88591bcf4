//! What a sweep found at each of its points, and over the seeds of each setting.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use toml::Value;

use crate::results::{Answer, Results, VerdictRecord};
use crate::totals::{Tally, Totals, mean};

/// The key whose values repeat an experiment. Those of any other key change it.
pub(crate) const SEED: &str = "seed";

/// A value for each of some dotted keys of the config.
pub(crate) type Values = IndexMap<String, Value>;

/// A value as it is typed in a shell.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(plain)).join(",")),
        other => other.to_string(),
    }
}

/// Such as `seed=2, model.paper.depth=6`.
pub(crate) fn words(values: &Values) -> String {
    Vec::from_iter(values.iter().map(|(key, value)| format!("{key}={}", plain(value)))).join(", ")
}

pub(crate) struct SweepResults {
    pub demo: bool,
    /// The settings that all points start from, as TOML, with the `[sweep]` table filled in.
    pub config: String,
    pub varied: IndexMap<String, Vec<Value>>,
    pub points: Vec<Point>,
}

/// One run of a sweep.
pub(crate) struct Point {
    pub values: Values,
    /// Its output folder, relative to the sweep's.
    pub folder: String,
    /// The models that its settings ask for.
    pub models: Vec<String>,
    /// These have only the models that are finished in all regions, as no other can be compared.
    pub results: Results,
}

/// One model at one point.
pub(crate) struct Trial<'a> {
    pub point: &'a Point,
    pub model: &'a str,
    pub totals: Totals,
}

/// One model at the points that differ only in their seed.
pub(crate) struct Setting<'a> {
    /// The values of the other keys.
    pub values: Values,
    pub model: &'a str,
    /// There is at least one.
    pub trials: Vec<Trial<'a>>,
}

/// How a figure varies with the seed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Spread {
    pub mean: f64,
    /// The sample standard deviation, which takes two values.
    pub sd: Option<f64>,
    pub min: f64,
    pub max: f64,
}

impl SweepResults {
    /// The varied keys other than the seed.
    pub fn setting_keys(&self) -> Vec<&str> {
        self.varied.keys().map(String::as_str).filter(|&key| key != SEED).collect()
    }

    /// The properties that any point checked, in order.
    pub fn properties(&self) -> IndexSet<&str> {
        let all = self.points.iter().flat_map(|point| &point.results.properties);
        all.map(|property| property.name.as_str()).collect()
    }

    pub fn settings(&self) -> Vec<Setting<'_>> {
        let mut settings = IndexMap::new();
        for point in &self.points {
            let mut values = point.values.clone();
            values.shift_remove(SEED);
            for model in &point.models {
                let new = || Setting { values: values.clone(), model, trials: Vec::new() };
                let setting = settings.entry((words(&values), model)).or_insert_with(new);
                setting.trials.extend(point.trial(model));
            }
        }
        settings.into_values().filter(|setting| !setting.trials.is_empty()).collect()
    }
}

impl Point {
    pub fn unfinished(&self) -> impl Iterator<Item = &String> {
        self.models.iter().filter(|model| self.results.models_named(model).next().is_none())
    }

    /// What is known of a model, if it is finished.
    pub fn trial<'a>(&'a self, model: &'a str) -> Option<Trial<'a>> {
        let totals = Totals::of(&self.results, model);
        (totals.region_count > 0).then_some(Trial { point: self, model, totals })
    }
}

impl<'a> Trial<'a> {
    /// Its verdicts on a property, or on all.
    pub fn verdicts(&self, property: Option<&str>) -> Vec<&'a VerdictRecord> {
        let all = self.point.results.verdicts_on(self.model);
        all.filter(|each| property.is_none_or(|name| each.property == name)).collect()
    }

    /// Its answer on a property in all regions together, if that was checked in any.
    pub fn answer(&self, property: &str) -> Option<Answer> {
        Tally::of(self.verdicts(Some(property))).worst()
    }
}

impl Setting<'_> {
    pub fn spread(&self, figure: impl Fn(&Totals) -> Option<f64>) -> Option<Spread> {
        Spread::of(self.trials.iter().filter_map(|trial| figure(&trial.totals)))
    }

    /// On how many seeds a property, or all, has each answer in all regions together. It holds
    /// vacuously if it does so in any region.
    pub fn seeds(&self, property: Option<&str>) -> Tally {
        let each = self.trials.iter().map(|trial| Tally::of(trial.verdicts(property)));
        each.fold(Tally::default(), |seeds, regions| {
            regions.worst().map_or(seeds, |answer| seeds.and(answer, regions.vacuous > 0))
        })
    }
}

impl Spread {
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.collect();
        let all = || values.iter().copied();
        let (min, max) = (all().reduce(f64::min)?, all().reduce(f64::max)?);
        // Rounding must not give equal values a spread.
        let mean = mean(all())?.max(min).min(max);
        let squares: f64 = all().map(|value| (value - mean).powi(2)).sum();
        let sd = (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt());
        Some(Self { mean, sd, min, max })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_has_the_sample_standard_deviation() {
        let of = |values: &[f64]| Spread::of(values.iter().copied());
        assert_eq!(
            of(&[1.0, 3.0, 5.0]),
            Some(Spread { mean: 3.0, sd: Some(2.0), min: 1.0, max: 5.0 })
        );
        assert_eq!(of(&[0.1; 3]).unwrap().sd, Some(0.0));
        assert_eq!((of(&[7.0]).unwrap().sd, of(&[])), (None, None));
    }
}
