//! Labels that keep an escape open.
//!
//! An advisory's *reach* is the widest miss that is still to be had after following it for ten
//! seconds. No input tells how the intruder turns, so the reach is a soft minimum over several
//! rates. The oracle's advisory stands unless its reach is under the margin and another's is wider.
//!
//! A label depends on the state and the region alone, so a model can learn it.

use acasxu_core::{Interval, Model, Predictor, Result};

use super::escape::{HARD_TURNS, Path, Turns, step_of};
use super::settings::EncounterTraining;
use crate::acas::{Advisory, Input, Region};
use crate::simulate::conditions::Conditions;
use crate::simulate::flight::Arc;

/// The intruder's rates of turn, as shares of the fastest. With only two or three, ownship could
/// settle between their tracks.
const RATES: [f64; 7] = [-1.0, -0.67, -0.33, 0.0, 0.33, 0.67, 1.0];

/// In the soft minimum, a miss that is this much wider counts e times less.
const SOFTNESS_FEET: f64 = 900.0;

/// The reach that another advisory must gain.
const GAIN_FEET: f64 = 50.0;

/// The reach that a reversal costs. Where both sides are about as good, a model that is free to
/// change sides does so each second, and flies straight into the intruder.
const REVERSAL_FEET: f64 = 500.0;

pub(super) struct LookAhead {
    oracle: Model,
    previous: Advisory,
    /// The seconds from now in which vertical separation may be lost.
    window: Interval,
    margin: f64,
    side_gap: f64,
    own_turns: Turns,
    intruder_turns: [Arc; RATES.len()],
}

impl LookAhead {
    pub fn new(oracle: Model, region: Region, settings: &EncounterTraining) -> Self {
        Self {
            oracle,
            previous: region.previous_advisory(),
            window: Conditions::default().window(region),
            margin: settings.margin,
            side_gap: settings.side_gap,
            own_turns: Advisory::ALL.map(|each| step_of(each.turn_rate().to_radians())),
            intruder_turns: RATES.map(|share| step_of(share * settings.intruder_turn.to_radians())),
        }
    }

    /// The oracle's advisory, except that an alert does not begin while its side is in doubt.
    fn advised(&self, costs: &[f64]) -> Advisory {
        let best = Advisory::chosen(costs);
        let is_rival = |other: &Advisory| {
            other.reverses(best) && costs[other.index()] - costs[best.index()] < self.side_gap
        };
        match self.previous {
            Advisory::ClearOfConflict if Advisory::ALL.iter().any(is_rival) => self.previous,
            _ => best,
        }
    }

    fn label(&self, inputs: &[f64; Input::COUNT], advised: Advisory) -> Advisory {
        let now = Path::new(inputs, self.window, &self.own_turns);
        // The first test is quick, and settles most states.
        if now.after_holding(advised).sure_miss(&self.intruder_turns[RATES.len() - 1]) > self.margin
            || self.reach(now, advised, self.margin + 1.0) >= self.margin
        {
            return advised;
        }
        let worth = |advisory: Advisory| {
            let charge = if advisory.reverses(self.previous) { REVERSAL_FEET } else { 0.0 };
            self.reach(now, advisory, 2.0 * self.margin) - charge
        };
        let others = [Advisory::ClearOfConflict].into_iter().chain(HARD_TURNS);
        let others = others.filter(|&other| other != advised).map(|other| (other, worth(other)));
        let better =
            |best: (Advisory, f64), next: (_, f64)| if next.1 > best.1 { next } else { best };
        others.fold((advised, worth(advised) + GAIN_FEET), better).0
    }

    /// The reach of `advisory`, with no miss counted as wider than `enough`.
    fn reach(&self, now: Path<'_>, advisory: Advisory, enough: f64) -> f64 {
        let risk = |&turn: &Arc| {
            let miss = now.against(turn).after_holding(advisory).widest_miss(enough);
            libm::exp(-miss / SOFTNESS_FEET)
        };
        let mean = self.intruder_turns.iter().map(risk).sum::<f64>() / RATES.len() as f64;
        -SOFTNESS_FEET * libm::log(mean)
    }
}

impl Predictor for LookAhead {
    fn inputs(&self) -> usize {
        self.oracle.inputs()
    }

    fn outputs(&self) -> usize {
        self.oracle.outputs()
    }

    /// The oracle's costs. Where the label differs, it and the oracle's advisory change costs.
    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let mut costs = self.oracle.predict_rows(rows)?;
        let each = costs.chunks_exact_mut(Advisory::COUNT);
        for (inputs, costs) in rows.as_chunks().0.iter().zip(each) {
            let label = self.label(inputs, self.advised(costs));
            costs.swap(Advisory::chosen(costs).index(), label.index());
        }
        Ok(costs)
    }
}
