//! Adding up flights, in memory that does not grow with their count.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use acasxu_core::Interval;

use super::conditions::Conditions;
use super::encounter::{Encounter, wrapped};
use super::flight::{NMAC_FEET, Outcome};
use super::record::{CloseCall, Guarded, Histogram, NmacCell, Percentiles, Simulation};
use super::statistics::{paired_ratio, wilson};
use crate::acas::{Input, Policy};

const WORST_KEPT: usize = 10;

/// The bins end at 500 ft times two to the power of a quarter of each of these.
const BIN_QUARTERS: RangeInclusive<i32> = -20..=28;

#[derive(Default)]
pub(super) struct Tally {
    count: u64,
    nmacs: u64,
    unequipped_nmacs: u64,
    induced: u64,
    alerted: u64,
    alert_seconds: u64,
    reversals: u64,
    guarded: u64,
    guarded_seconds: u64,
    /// How many came how close, in whole feet.
    by_feet: BTreeMap<u32, u64>,
    worst: Vec<CloseCall>,
    cells: BTreeMap<[i32; 3], u64>,
}

/// The cell of a start's two speeds and psi, counted in steps from zero.
pub(super) fn cell(start: &Encounter, speed_step: f64, degrees_step: f64) -> [i32; 3] {
    let steps = |value: f64, side: Interval, step: f64| {
        (value.clamp(side.lo, side.hi - step / 2.0) / step).floor() as i32
    };
    [
        steps(start.v_own, Input::OwnSpeed.domain(), speed_step),
        steps(start.v_int, Input::IntruderSpeed.domain(), speed_step),
        steps(wrapped(start.psi).to_degrees(), Interval::new(-180.0, 180.0), degrees_step),
    ]
}

impl Tally {
    /// Adds a flight, which is `unequipped_nmac` if it is an NMAC with no advisories.
    pub fn add(
        &mut self,
        start: &Encounter,
        outcome: &Outcome,
        unequipped_nmac: bool,
        id: impl FnOnce() -> String,
    ) {
        self.count += 1;
        self.unequipped_nmacs += u64::from(unequipped_nmac);
        self.alerted += u64::from(outcome.alert_seconds > 0);
        self.alert_seconds += u64::from(outcome.alert_seconds);
        self.reversals += u64::from(outcome.reversed);
        self.guarded += u64::from(outcome.guarded_seconds > 0);
        self.guarded_seconds += u64::from(outcome.guarded_seconds);
        if outcome.is_nmac() {
            self.nmacs += 1;
            self.induced += u64::from(!unequipped_nmac);
            let cell = cell(start, NmacCell::SPEED_STEP, NmacCell::DEGREES_STEP);
            *self.cells.entry(cell).or_default() += 1;
        }
        let closest = outcome.closest;
        if closest.is_finite() {
            *self.by_feet.entry(closest as u32).or_default() += 1;
            let rank = self.worst.partition_point(|other| other.closest <= closest);
            if rank < WORST_KEPT {
                self.worst.insert(rank, CloseCall { id: id(), closest, start: *start });
                self.worst.truncate(WORST_KEPT);
            }
        }
    }

    /// The figures, of at least one flight.
    pub fn finish(self, policy: &Policy, encounters: &str, conditions: &Conditions) -> Simulation {
        let Self { count, nmacs, unequipped_nmacs, induced, .. } = self;
        let has_ratio = unequipped_nmacs > 0;
        let cell = |(&[v_own, v_int, psi], &nmacs): (&[i32; 3], &u64)| NmacCell {
            v_own: f64::from(v_own) * NmacCell::SPEED_STEP,
            v_int: f64::from(v_int) * NmacCell::SPEED_STEP,
            psi_degrees: f64::from(psi) * NmacCell::DEGREES_STEP,
            nmacs,
        };
        Simulation {
            model: policy.name().into(),
            encounters: encounters.into(),
            count,
            nmacs,
            induced,
            alerted: self.alerted,
            alert_seconds: self.alert_seconds as f64 / count as f64,
            reversals: self.reversals,
            guard: policy.guard.map(|guard| Guarded {
                margin: guard.margin(),
                stepped_in: self.guarded,
                seconds: self.guarded_seconds,
            }),
            nmac_rate_interval: wilson(nmacs, count),
            unequipped_nmacs,
            risk_ratio: has_ratio.then(|| nmacs as f64 / unequipped_nmacs as f64),
            risk_ratio_interval: has_ratio
                .then(|| paired_ratio(nmacs, unequipped_nmacs, nmacs - induced)),
            versus: None,
            separation: self.percentiles(),
            histogram: self.histogram(),
            nmac_cells: self.cells.iter().map(cell).collect(),
            worst: self.worst,
            conditions: conditions.clone(),
        }
    }

    fn percentiles(&self) -> Option<Percentiles> {
        let measured: u64 = self.by_feet.values().sum();
        let at = |thousandths: u64| {
            let mut below = 0;
            let reaches = |(_, count): &(&u32, &u64)| {
                below += *count;
                1000 * below >= thousandths * measured
            };
            self.by_feet.iter().find(reaches).map(|(&feet, _)| f64::from(feet))
        };
        Some(Percentiles { p0_1: at(1)?, p1: at(10)?, p5: at(50)?, p50: at(500)? })
    }

    fn histogram(&self) -> Histogram {
        let end = |quarters| (NMAC_FEET * libm::exp2(f64::from(quarters) / 4.0)).round() as u32;
        let below_feet: Vec<u32> = BIN_QUARTERS.map(end).collect();
        let (mut counts, mut beyond) = (vec![0; below_feet.len()], 0);
        for (feet, count) in &self.by_feet {
            *counts
                .get_mut(below_feet.partition_point(|end| end <= feet))
                .unwrap_or(&mut beyond) += count;
        }
        Histogram { below_feet, counts, beyond }
    }
}
