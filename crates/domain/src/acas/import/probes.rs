//! A model's answers on a built-in table of states, and how well they fit the networks' there.

use std::sync::LazyLock;

use acasxu_core::model::lowest;
use acasxu_core::{Predictor, Result};

use super::{Adapter, Outputs};
use crate::acas::{Advisory, COST_SCALING, Input, Region};

const REGIONS: usize = 45;
/// The 45 networks, and then the demo policy in each region.
const REFERENCES: usize = 2 * REGIONS;
const CLASSES: usize = Advisory::COUNT;

struct Probe {
    inputs: [f64; Input::COUNT],
    advisories: Vec<u8>,
    /// How many of the networks turn.
    turns: usize,
    /// How many of those turn strongly.
    strong_turns: usize,
}

/// Any first part of it is half uniform, and half where the networks turn.
static PROBES: LazyLock<Vec<Probe>> = LazyLock::new(|| {
    let probe = |line: &str| {
        let (inputs, digits) = line.rsplit_once(',')?;
        let inputs = inputs.split(',').map(|cell| cell.parse().ok()).collect::<Option<Vec<_>>>()?;
        let advisories = Vec::from_iter(digits.bytes().map(|digit| digit - b'0'));
        let from = |first: Advisory| {
            advisories[..REGIONS].iter().filter(|&&own| usize::from(own) >= first.index()).count()
        };
        let [turns, strong_turns] = [Advisory::WeakLeft, Advisory::StrongLeft].map(from);
        Some(Probe { inputs: inputs.try_into().ok()?, advisories, turns, strong_turns })
    };
    let lines = include_str!("probes.csv").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| probe(line).expect("the table is valid")).collect()
});

impl Probe {
    fn is_clear(&self) -> bool {
        self.turns == 0
    }

    fn is_threat(&self) -> bool {
        self.turns >= 14
    }

    fn is_mild_threat(&self) -> bool {
        self.turns >= 10 && self.strong_turns <= 3
    }

    fn is_grave_threat(&self) -> bool {
        self.strong_turns >= 14
    }
}

/// For each advisory, the one that it really is.
pub(super) type Renaming = [Advisory; CLASSES];

/// The five outputs at each of the first probes, with the sign at which the lowest wins.
#[derive(Clone)]
pub(super) struct Answers(Vec<[f64; CLASSES]>);

impl Answers {
    /// Those of `model` as `adapter` reads it, on up to `count` probes in the first region.
    pub fn of(model: &dyn Predictor, adapter: &Adapter, count: usize) -> Result<Self> {
        let outputs = predict(model, adapter, PROBES.iter().take(count).map(|probe| probe.inputs))?;
        let sign = if adapter.outputs == Outputs::Scores { -1.0 } else { 1.0 };
        let place = |outputs: &[f64]| {
            let mut costs = [f64::INFINITY; CLASSES];
            let present = adapter.advisories.iter().zip(outputs).filter(|(_, x)| x.is_finite());
            present.for_each(|(advisory, output)| costs[advisory.index()] = sign * output);
            costs
        };
        Ok(Self(outputs.chunks_exact(adapter.advisories.len()).map(place).collect()))
    }

    pub fn negated(&self) -> Self {
        let negate = |cost: f64| if cost.is_finite() { -cost } else { cost };
        Self(self.0.iter().map(|costs| costs.map(negate)).collect())
    }

    pub fn renamed(&self, renaming: Renaming) -> Self {
        let rename = |costs: &[f64; CLASSES]| {
            let mut moved = *costs;
            renaming.iter().zip(costs).for_each(|(to, &cost)| moved[to.index()] = cost);
            moved
        };
        Self(self.0.iter().map(rename).collect())
    }

    /// `measure` at each probe that is `wanted`, in rising order.
    fn sorted(&self, wanted: fn(&Probe) -> bool, measure: fn(&[f64; CLASSES]) -> f64) -> Vec<f64> {
        let chosen = self.0.iter().zip(PROBES.iter()).filter(|(_, probe)| wanted(probe));
        let mut values = Vec::from_iter(chosen.map(|(costs, _)| measure(costs)));
        values.sort_by(f64::total_cmp);
        values
    }

    fn median_when_clear(&self, measure: fn(&[f64; CLASSES]) -> f64) -> f64 {
        let values = self.sorted(Probe::is_clear, measure);
        values[values.len() / 2]
    }

    /// The share of COC among its advisories where no network turns.
    pub fn clear_share(&self) -> f64 {
        self.share_of_clear(Probe::is_clear)
    }

    /// The share of turns among its advisories where many networks turn.
    pub fn turn_share(&self) -> f64 {
        1.0 - self.share_of_clear(Probe::is_threat)
    }

    fn share_of_clear(&self, wanted: fn(&Probe) -> bool) -> f64 {
        let wins = self.sorted(wanted, |costs| f64::from(lowest(costs) == 0));
        wins.iter().sum::<f64>() / wins.len() as f64
    }

    /// The chance that it leans further from COC where the networks turn than where they do not:
    /// the area under the ROC curve. A model that has learned too little ever to turn still leans.
    /// Chance gives 0.5, the distance alone 0.79, and the networks about 0.95.
    pub fn alertness(&self) -> f64 {
        let lean = |costs: &[f64; CLASSES]| costs[0] - costs[best_turn(costs)];
        chance_above(&self.sorted(Probe::is_threat, lean), &self.sorted(Probe::is_clear, lean))
    }

    /// The same for its leaning from weak turns to strong ones, where the networks' turns are strong.
    pub fn firmness(&self) -> f64 {
        let lean = |&[_, wl, wr, sl, sr]: &[f64; CLASSES]| wl.min(wr) - sl.min(sr);
        let grave = self.sorted(Probe::is_grave_threat, lean);
        chance_above(&grave, &self.sorted(Probe::is_mild_threat, lean))
    }

    /// How far apart its outputs usually are where no network turns. The networks' costs are 0.3
    /// to 15 apart there.
    pub fn spread(&self) -> f64 {
        self.median_when_clear(|costs| {
            let highest = costs.iter().filter(|x| x.is_finite()).fold(f64::MIN, |a, &b| a.max(b));
            highest - costs[lowest(costs)]
        })
    }

    /// Whether COC costs next to nothing where no network turns, as it does in the networks.
    pub fn are_like_costs(&self) -> bool {
        self.median_when_clear(|costs| costs[0]).abs() < 0.2 * self.spread()
    }

    /// The same in the networks' normalised units, where nothing is about -0.02.
    pub fn are_like_normalised_costs(&self) -> bool {
        let cost = COST_SCALING.physical(self.median_when_clear(|costs| costs[0]));
        cost.abs() < 5.0 && self.spread() < 0.1
    }

    /// Its advisories and its best turns against those of each reference.
    pub fn confusions(&self) -> Vec<Confusion> {
        let mut all = vec![Confusion::default(); REFERENCES];
        for (costs, probe) in self.0.iter().zip(PROBES.iter()) {
            let (advisory, turn) = (lowest(costs), best_turn(costs));
            for (confusion, &truth) in all.iter_mut().zip(&probe.advisories) {
                confusion.advisories[advisory][usize::from(truth)] += 1;
                confusion.turns[turn][usize::from(truth)] += 1;
                confusion.truths[usize::from(truth)] += 1;
            }
        }
        all
    }
}

/// The chance that one of `values` is above one of the sorted `others`. A tie counts half.
fn chance_above(values: &[f64], others: &[f64]) -> f64 {
    let below = |&value: &f64| {
        others.partition_point(|&x| x < value) + others.partition_point(|&x| x <= value)
    };
    values.iter().map(below).sum::<usize>() as f64 / (2 * values.len() * others.len()) as f64
}

/// How much the distance and the speeds move a model's outputs, over how much the angles do. In
/// feet where normalised inputs are meant, or the other way round, that is off by thousands.
pub(super) fn balance(model: &dyn Predictor, adapter: &Adapter) -> Result<f64> {
    let moved = |is_moved: fn(Input) -> bool| {
        let rows = PROBES.windows(2).take(32).map(|two| {
            Input::ALL.map(|input| two[usize::from(is_moved(input))].inputs[input.index()])
        });
        predict(model, adapter, rows)
    };
    let start = moved(|_| false)?;
    let distance = |end: Vec<f64>| end.iter().zip(&start).map(|(a, b)| (a - b).abs()).sum::<f64>();
    let (others, angles) = (moved(|it| it.circle().is_none())?, moved(|it| it.circle().is_some())?);
    Ok(distance(others) / distance(angles))
}

/// The model's own outputs for physical `rows` in the first region.
fn predict(
    model: &dyn Predictor,
    adapter: &Adapter,
    rows: impl Iterator<Item = [f64; Input::COUNT]>,
) -> Result<Vec<f64>> {
    let own =
        |row| adapter.columns().map(move |(input, unit)| unit.own(input.at(row, Region::FIRST)));
    model.predict_rows(&Vec::from_iter(rows.flat_map(own)))
}

fn best_turn(costs: &[f64; CLASSES]) -> usize {
    1 + lowest(&costs[1..])
}

/// The places of a region's network and of its demo policy among [`Answers::confusions`].
pub(super) fn references(region: Region) -> [usize; 2] {
    [region.index(), REGIONS + region.index()]
}

/// Counts of probes, by the model's answer and then by a reference's.
#[derive(Clone, Default)]
pub(super) struct Confusion {
    advisories: [[u32; CLASSES]; CLASSES],
    turns: [[u32; CLASSES]; CLASSES],
    truths: [u32; CLASSES],
}

impl Confusion {
    /// How often the reference turns. One that hardly ever does is no measure of anything.
    fn turn_count(&self) -> f64 {
        let all: u32 = self.truths.iter().sum();
        f64::from((all - self.truths[0]).max(all / 8))
    }

    /// The share of the reference's turns at which `counts` have the same one.
    fn recall(&self, counts: &[[u32; CLASSES]; CLASSES], renaming: Renaming) -> f64 {
        let same: u32 = (1..CLASSES).map(|own| counts[own][renaming[own].index()]).sum();
        f64::from(same) / self.turn_count()
    }

    /// How often its best turn is the reference's turn, and how often it would be by chance.
    pub fn best_turns(&self, renaming: Renaming) -> (f64, f64) {
        let both = |own: usize| {
            self.turns[own][1..].iter().sum::<u32>() * self.truths[renaming[own].index()]
        };
        let turns = self.truths[1..].iter().sum::<u32>().max(1);
        let chance = f64::from((1..CLASSES).map(both).sum::<u32>()) / f64::from(turns);
        (self.recall(&self.turns, renaming), chance / self.turn_count())
    }

    /// The share of the reference's turns at which it gives the same advisory.
    pub fn turn_recall(&self, renaming: Renaming) -> f64 {
        self.recall(&self.advisories, renaming)
    }

    /// The sum of its recall of COC and its recall of turns, so that turns weigh as much as COC.
    pub fn recalls(&self, renaming: Renaming) -> f64 {
        f64::from(self.advisories[0][0]) / f64::from(self.truths[0].max(1))
            + self.turn_recall(renaming)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::acas::oracle;

    #[test]
    fn the_table_has_the_demo_policy_of_today() {
        for region in Region::all() {
            let answers = Answers::of(&oracle::demo(region), &Adapter::none(), usize::MAX).unwrap();
            let stored = PROBES.iter().map(|probe| probe.advisories[references(region)[1]]);
            let found = answers.0.iter().map(|costs| lowest(costs) as u8);
            assert!(found.eq(stored), "{region}: run scripts/make-probes");
        }
    }
}
