//! Training on the states that flights visit: DAgger (Ross et al., 2011), with labels that may
//! improve on the oracle's.

mod escape;
mod look_ahead;
mod round;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rayon::prelude::*;

use self::look_ahead::LookAhead;
use self::round::{Round, States};
use self::settings::Labels;
pub use self::settings::{EncounterTraining, Plane};
use acasxu_core::{Cancel, Model, Result};

use crate::acas::Policy;
use crate::acas::Region;
use crate::acas::sampler::Point;

/// The states that the rounds visited.
pub struct Visited {
    pub states: States,
    /// For each round, the NMACs in its `count` new encounters.
    pub nmacs: Vec<usize>,
}

/// What the rounds need of the one who runs them.
pub struct TrainingSetup<'a> {
    pub seed: u64,
    pub oracle: &'a (dyn Fn(Region) -> Result<Model> + Sync),
    /// Trains a region's model on its usual rows and on these states.
    pub fit: &'a (dyn Fn(Region, &[Point]) -> Result<Model> + Sync),
    /// How many fits there is room for at once.
    pub at_once: usize,
    /// Hears the share of the rounds that is done.
    pub progress: &'a (dyn Fn(f64) + Sync),
    pub cancel: &'a Cancel,
}

impl EncounterTraining {
    /// What labels all of a region's training rows, the uniform ones too, so that none contradict.
    pub fn teacher(&self, region: Region, oracle: Model) -> Model {
        match self.labels {
            Labels::Oracle => oracle,
            Labels::LookAhead => Model::Function(Arc::new(LookAhead::new(oracle, region, self))),
        }
    }

    /// Flies the rounds: first with the teacher, and then with models of all the rows so far.
    pub fn visit(&self, plane: Plane, setup: &TrainingSetup<'_>) -> Result<Visited> {
        let (regions, rounds) = (plane.regions(), self.rounds_of(plane));
        let teacher = |&at: &Region| Ok((at, self.teacher(at, (setup.oracle)(at)?)));
        let teacher: Vec<_> = regions.iter().map(teacher).collect::<Result<_>>()?;
        let teacher = &Policy::new("the oracle", teacher);
        let states = regions.iter().map(|&region| (region, Vec::new())).collect();
        let mut visited = Visited { states, nmacs: Vec::new() };
        for number in 0..rounds {
            let fit = |&at: &Region| Ok((at, (setup.fit)(at, &visited.states[&at])?));
            let mut models = Vec::new();
            for some in regions.chunks(setup.at_once).filter(|_| number > 0) {
                models.extend(some.par_iter().map(fit).collect::<Result<Vec<_>>>()?);
                let done = f64::from(number - 1) + models.len() as f64 / regions.len() as f64;
                (setup.progress)(done / f64::from(rounds - 1));
            }
            let policy = if number == 0 { teacher } else { &Policy::new("the model", models) };
            let (seed, cancel) = (setup.seed, setup.cancel);
            let round = Round { settings: self, plane, number, seed, policy, teacher, cancel };
            visited.nmacs.push(round.fly(&mut visited.states)?);
        }
        Ok(visited)
    }
}
