//! One model over all of its regions.

use acasxu_domain::{Evaluation, NETWORK};
use indexmap::IndexMap;
use serde::Serialize;

use crate::results::{Answer, ModelRecord, Results, VerdictRecord};

/// How many verdicts there are of each kind. The vacuous ones are among those that hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Tally {
    pub holds: usize,
    pub vacuous: usize,
    pub violated: usize,
    pub unknown: usize,
}

impl Tally {
    pub fn of<'a>(verdicts: impl IntoIterator<Item = &'a VerdictRecord>) -> Self {
        verdicts.into_iter().fold(Self::default(), |all, each| all.and(each.verdict, each.vacuous))
    }

    /// With one more verdict.
    pub fn and(mut self, answer: Answer, is_vacuous: bool) -> Self {
        match answer {
            Answer::Holds => self.holds += 1,
            Answer::Violated => self.violated += 1,
            Answer::Unknown => self.unknown += 1,
        }
        self.vacuous += usize::from(answer == Answer::Holds && is_vacuous);
        self
    }

    pub fn count(self) -> usize {
        self.holds + self.violated + self.unknown
    }

    /// The answer for all of them together, if there are any.
    pub fn worst(self) -> Option<Answer> {
        let kinds = [
            (self.violated, Answer::Violated),
            (self.unknown, Answer::Unknown),
            (self.holds, Answer::Holds),
        ];
        kinds.into_iter().find(|(count, _)| *count > 0).map(|(_, answer)| answer)
    }
}

/// Times, verdicts and encounters are totals. The other figures are means over the regions.
///
/// `sweep.csv` and `sweep.json` have these names. Scripts rely on them: add, never rename.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Totals {
    pub accuracy: Option<f64>,
    pub same_alert: Option<f64>,
    pub majority_share: Option<f64>,
    pub mean_extra_cost: Option<f64>,
    pub bytes: Option<f64>,
    pub trees: Option<f64>,
    pub rows_per_second: Option<f64>,
    /// That of a repaired model includes its original's. That of an imported one is not known.
    pub train_seconds: Option<f64>,
    pub verify_seconds: f64,
    pub region_count: usize,
    #[serde(flatten)]
    pub verdicts: Tally,
    /// These four are known only if the model flew all that the oracle did.
    pub encounters: Option<u64>,
    pub nmacs: Option<u64>,
    pub alerted: Option<u64>,
    pub oracle_nmacs: Option<u64>,
}

impl Totals {
    pub fn of(results: &Results, name: &str) -> Self {
        let models = || results.models_named(name);
        let evaluations = || models().filter_map(|model| model.evaluation.as_ref());
        let mean_of = |figure: fn(&Evaluation) -> f64| mean(evaluations().map(figure));
        let ([count, nmacs, alerted], oracle) = (flown(results, name), flown(results, NETWORK));
        let if_flown = |figure| (count > 0 && count == most_flown(results)).then_some(figure);
        Self {
            accuracy: mean_of(|each| each.accuracy),
            same_alert: Evaluation::alert_agreement(evaluations()),
            majority_share: mean_of(|each| each.majority_share),
            mean_extra_cost: mean_of(|each| each.mean_extra_cost),
            bytes: mean(models().map(|model| model.bytes as f64)),
            trees: mean(models().filter_map(|model| Some(model.trees? as f64))),
            rows_per_second: mean_of(|each| each.rows_per_second.recip()).map(f64::recip),
            train_seconds: models().map(|model| seconds_to_make(model, results)).sum(),
            verify_seconds: results.verdicts_on(name).fold(0.0, |sum, each| sum + each.seconds),
            region_count: models().count(),
            verdicts: Tally::of(results.verdicts_on(name)),
            encounters: if_flown(count),
            nmacs: if_flown(nmacs),
            alerted: if_flown(alerted),
            oracle_nmacs: if_flown(oracle[1]).filter(|_| results.has_oracle()),
        }
    }

    /// Those that the oracle has.
    pub fn of_oracle(results: &Results) -> Self {
        Self {
            bytes: mean(results.network_bytes.values().map(|&bytes| bytes as f64)),
            region_count: results.network_bytes.len(),
            verdicts: Tally::of(&results.oracle_verdicts),
            ..Self::default()
        }
    }

    /// The model's NMACs in 100,000 encounters.
    pub fn nmac_rate(&self) -> Option<f64> {
        in_100_000(self.nmacs?, self.encounters?)
    }

    pub fn oracle_nmac_rate(&self) -> Option<f64> {
        in_100_000(self.oracle_nmacs?, self.encounters?)
    }

    /// Each figure under its name, in order.
    pub fn named(&self) -> IndexMap<String, Option<f64>> {
        let text = serde_json::to_string(self);
        text.and_then(|text| serde_json::from_str(&text)).expect("they are all numbers")
    }
}

/// The encounters that a policy flew in all sets, its NMACs, and those in which it alerted.
pub(crate) fn flown(results: &Results, name: &str) -> [u64; 3] {
    let own = results.simulations.iter().filter(|each| each.model == name);
    own.fold([0; 3], |[count, nmacs, alerted], each| {
        [count + each.count, nmacs + each.nmacs, alerted + each.alerted]
    })
}

/// The encounters of a policy that flew every set. An oracle always does.
pub(crate) fn most_flown(results: &Results) -> u64 {
    results.simulations.iter().map(|each| flown(results, &each.model)[0]).max().unwrap_or(0)
}

/// NMACs as a rate, in which different counts of encounters can be compared.
pub(crate) fn in_100_000(nmacs: u64, encounters: u64) -> Option<f64> {
    (encounters > 0).then(|| 1e5 * nmacs as f64 / encounters as f64)
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

fn seconds_to_make(model: &ModelRecord, results: &Results) -> Option<f64> {
    let original = |repaired: &&ModelRecord| {
        let from = &repaired.repair.as_ref()?.from;
        results.models.iter().find(|each| each.name == *from && each.region == model.region)
    };
    let chain = std::iter::successors(Some(model), original).take(results.models.len());
    chain.map(|each| (each.source != "import").then_some(each.train_seconds)).sum()
}
