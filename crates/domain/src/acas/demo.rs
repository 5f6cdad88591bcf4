//! A small geometric policy that stands in for the networks in a demo. It is not ACAS Xu.
//!
//! It rolls each turn forward against an intruder that flies straight, and costs the miss distance.

use acasxu_core::{Predictor, Result};

use super::{Advisory, Input, Region};

const LEGS: usize = 6;
const LEG_SECONDS: f64 = 6.0;

/// A collision costs this much, and a miss by [`NEAR_FEET`] a quarter of it.
const COLLISION_COST: f64 = 100.0;
const NEAR_FEET: f64 = 4000.0;
/// The threat falls by a factor of e with this much more time to loss of vertical separation.
const FADE_SECONDS: f64 = 25.0;
const COST_PER_TURN_RATE: f64 = 0.7;
const REVERSAL_COST: f64 = 1.5;

pub(super) struct DemoPolicy {
    /// For each advisory, own direction on each leg.
    headings: [[(f64, f64); LEGS]; Advisory::COUNT],
    turn_costs: [f64; Advisory::COUNT],
    collision_cost: f64,
}

impl DemoPolicy {
    pub fn new(region: Region) -> Self {
        let rates = Advisory::ALL.map(Advisory::turn_rate);
        let previous = region.previous_advisory().turn_rate();
        let turn_cost = |rate: f64| {
            rate.abs() * COST_PER_TURN_RATE
                + if rate * previous < 0.0 { REVERSAL_COST } else { 0.0 }
        };
        let headings = |rate: f64| {
            std::array::from_fn(|leg| {
                direction((rate * LEG_SECONDS * (leg as f64 + 0.5)).to_radians())
            })
        };
        let fade = libm::exp(-f64::from(region.tau_seconds()) / FADE_SECONDS);
        Self {
            headings: rates.map(headings),
            turn_costs: rates.map(turn_cost),
            collision_cost: COLLISION_COST * fade,
        }
    }

    pub fn costs(&self, &[rho, theta, psi, v_own, v_int]: &[f64; 5]) -> [f64; Advisory::COUNT] {
        let (bearing, intruder) = (direction(theta), direction(psi));
        std::array::from_fn(|advisory| {
            // The intruder's place and motion, as seen from own aircraft.
            let (mut x, mut y) = (rho * bearing.0, rho * bearing.1);
            let mut miss_squared = f64::INFINITY;
            for own in self.headings[advisory] {
                let dx = (v_int * intruder.0 - v_own * own.0) * LEG_SECONDS;
                let dy = (v_int * intruder.1 - v_own * own.1) * LEG_SECONDS;
                let closest = (-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-9)).clamp(0.0, 1.0);
                let (miss_x, miss_y) = (x + closest * dx, y + closest * dy);
                miss_squared = miss_squared.min(miss_x * miss_x + miss_y * miss_y);
                (x, y) = (x + dx, y + dy);
            }
            let nearness = 1.0 / (1.0 + miss_squared / (NEAR_FEET * NEAR_FEET));
            self.collision_cost * nearness * nearness + self.turn_costs[advisory]
        })
    }
}

impl Predictor for DemoPolicy {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        Ok(rows.as_chunks().0.iter().flat_map(|row| self.costs(row)).collect())
    }
}

/// libm gives the same bits on every platform.
fn direction(angle: f64) -> (f64, f64) {
    (libm::cos(angle), libm::sin(angle))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn it_turns_away_from_a_threat_and_only_then() {
        let advice = |region: &str, input| {
            Advisory::chosen(&DemoPolicy::new(region.parse().unwrap()).costs(&input)).name()
        };
        assert_eq!(advice("1_1", [9000.0, 0.1, PI, 300.0, 300.0]), "SR");
        assert_eq!(advice("1_1", [9000.0, -0.1, PI, 300.0, 300.0]), "SL");
        assert_eq!(advice("1_1", [50_000.0, PI, PI, 300.0, 300.0]), "COC");
        assert_eq!(advice("1_9", [9000.0, 0.1, PI, 300.0, 300.0]), "COC");
    }
}
