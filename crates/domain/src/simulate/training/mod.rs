//! Training on the states that flights visit: DAgger (Ross et al., 2011), with labels that may
//! improve on the oracle's.

mod escape;
mod look_ahead;
mod round;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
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
    /// The models that flew the last round, if they are to go on and that was not the teacher's.
    pub models: BTreeMap<Region, Model>,
}

/// Trains a region's model on its usual rows and on these states, given that of the round before.
type Refit<'a> = dyn Fn(Region, &[Point], Option<Model>) -> Result<Model> + Sync + 'a;

/// What the rounds need of the one who runs them.
pub struct TrainingSetup<'a> {
    pub seed: u64,
    pub oracle: &'a (dyn Fn(Region) -> Result<Model> + Sync),
    pub fit: &'a Refit<'a>,
    /// Whether `fit` makes use of the last model. If not, none is kept.
    pub goes_on: bool,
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
        let mut visited = Visited { states, nmacs: Vec::new(), models: BTreeMap::new() };
        let mut fitted = 0;
        for number in 0..rounds {
            for some in regions.chunks(setup.at_once).filter(|_| number > 0) {
                let last = Vec::from_iter(some.iter().map(|&at| (at, visited.models.remove(&at))));
                let fit = |(at, last)| Ok((at, (setup.fit)(at, &visited.states[&at], last)?));
                visited.models.extend(last.into_par_iter().map(fit).collect::<Result<Vec<_>>>()?);
                fitted += some.len();
                (setup.progress)(fitted as f64 / (f64::from(rounds - 1) * regions.len() as f64));
            }
            let minds_missed_alerts =
                visited.models.values().any(|it| matches!(it, Model::Network(_)));
            let models = Policy::new("the model", std::mem::take(&mut visited.models));
            let policy = if number == 0 { teacher } else { &models };
            let (seed, cancel) = (setup.seed, setup.cancel);
            let round = Round {
                settings: self,
                plane,
                number,
                seed,
                policy,
                teacher,
                minds_missed_alerts,
                cancel,
            };
            visited.nmacs.push(round.fly(&mut visited.states)?);
            for (at, source) in models.sources().into_iter().filter(|_| setup.goes_on) {
                visited.models.insert(at.expect("each has a region"), source.load()?.model.clone());
            }
        }
        Ok(visited)
    }
}
