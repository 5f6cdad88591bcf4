//! Training on the states that flights visit: DAgger (Ross et al., 2011), with labels that may
//! improve on the oracle's.

mod look_ahead;
mod round;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::look_ahead::LookAhead;
use self::round::Round;
use super::policy::Policy;
use crate::acas::Region;
use crate::acas::sampler::Point;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::Model;
use crate::train::check_range;

pub(crate) fn knob(name: &str, usual: f64) -> f64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

/// What says which advisory a training row should have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Labels {
    Oracle,
    /// The oracle, unless its advisory leaves no way to miss by the margin and another does better.
    #[serde(alias = "look_ahead", alias = "lookahead")]
    LookAhead,
}

/// Flights in plane stay in the regions `*_1`, and those out of plane end as they reach them.
/// So the two are trained apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Plane {
    In,
    Out,
}

impl Plane {
    pub fn of(region: Region) -> Self {
        if region.tau_seconds() == 0 { Self::In } else { Self::Out }
    }

    pub fn words(self) -> &'static str {
        if self == Self::In { "in plane" } else { "out of plane" }
    }

    pub fn regions(self) -> Vec<Region> {
        Region::all().filter(|&region| Self::of(region) == self).collect()
    }
}

/// `[model.NAME.encounters]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EncounterTraining {
    pub labels: Labels,
    /// The miss that look-ahead tries to keep within reach, in feet.
    pub margin: f64,
    /// The fastest turn of the intruder that look-ahead allows for, in degrees a second.
    pub intruder_turn: f64,
    /// How often encounters in plane are flown.
    pub rounds: u32,
    /// The same out of plane, where each further round trains 40 models.
    pub vertical_rounds: u32,
    /// The encounters of a round. As many again are drawn near the closest of them.
    pub count: usize,
    /// The share of their states that is kept.
    pub keep: f64,
}

impl Default for EncounterTraining {
    fn default() -> Self {
        let (labels, margin) = (Labels::LookAhead, 3000.0);
        Self {
            labels,
            margin,
            intruder_turn: 0.3,
            rounds: 4,
            vertical_rounds: 2,
            count: 40_000,
            keep: 0.1,
        }
    }
}

/// The states that the rounds visited.
#[derive(Default)]
pub(crate) struct Visited {
    pub states: BTreeMap<Region, Vec<Point>>,
    /// For each round, the NMACs in its `count` new encounters.
    pub nmacs: Vec<usize>,
}

/// What the rounds need of the one who runs them.
pub(crate) struct School<'a> {
    pub seed: u64,
    pub oracle: &'a (dyn Fn(Region) -> Result<Model> + Sync),
    /// Trains a region's model on its usual rows and on these states.
    pub fit: &'a (dyn Fn(Region, &[Point]) -> Result<Model> + Sync),
    /// Hears the share of the rounds that is done.
    pub progress: &'a (dyn Fn(f64) + Sync),
    pub cancel: Cancel,
}

impl EncounterTraining {
    pub fn check(&self) -> Result<()> {
        check_range("margin", self.margin, 500.0..=20_000.0)?;
        check_range("intruder_turn", self.intruder_turn, 0.0..=1.0)?;
        check_range("rounds", self.rounds, 0..=100)?;
        check_range("vertical_rounds", self.vertical_rounds, 0..=100)?;
        check_range("count", self.count, 1..=1_000_000)?;
        check_range("keep", self.keep, 1e-6..=1.0)
    }

    pub fn rounds_of(&self, plane: Plane) -> u32 {
        if plane == Plane::In { self.rounds } else { self.vertical_rounds }
    }

    /// What labels all of a region's training rows, the uniform ones too, so that none contradict.
    pub fn teacher(&self, region: Region, oracle: Model) -> Model {
        match self.labels {
            Labels::Oracle => oracle,
            Labels::LookAhead => {
                let turn = self.intruder_turn.to_radians();
                Model::Function(Arc::new(LookAhead::new(oracle, region, self.margin, turn)))
            }
        }
    }

    /// Flies the rounds: first with the teacher, and then with models of all the rows so far.
    pub fn visit(&self, plane: Plane, school: &School<'_>) -> Result<Visited> {
        let (regions, rounds) = (plane.regions(), self.rounds_of(plane));
        let mut visited = Visited::default();
        visited.states.extend(regions.iter().map(|&region| (region, Vec::new())));
        for number in 0..rounds {
            let model = |&region: &Region| match number {
                0 => Ok((region, self.teacher(region, (school.oracle)(region)?))),
                _ => Ok((region, (school.fit)(region, &visited.states[&region])?)),
            };
            let mut models = Vec::new();
            // One fit for each thread at a time bounds the memory.
            for some in regions.chunks(rayon::current_num_threads()) {
                models.extend(some.par_iter().map(model).collect::<Result<Vec<_>>>()?);
                let done = f64::from(number) + models.len() as f64 / regions.len() as f64;
                (school.progress)(done / f64::from(rounds));
            }
            let (policy, seed, cancel) =
                (&Policy::new("the model", models), school.seed, school.cancel);
            let round = Round { settings: self, plane, number, seed, policy, cancel };
            visited.nmacs.push(round.fly(&mut visited.states)?);
        }
        Ok(visited)
    }
}
