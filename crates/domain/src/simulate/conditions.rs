//! What all flights of a simulation share, such as sensor noise and the response's delay.

use std::f64::consts::TAU;

use acasxu_core::{Error, Interval, Result, random};
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::encounter::{Encounter, wrapped};
use super::flight::{MAX_DELAY, direction};
use crate::acas::{Advisory, Input, Policy, Region};

/// Sets the noise apart from all other draws under one seed.
const NOISE_STREAM: u64 = 0x6e6f_6973;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// The seed of the encounters and the noise.
    pub seed: u64,
    /// The seconds that each region's second number stands for.
    pub taus: [u32; 9],
    /// The standard deviation of each input's error, which is drawn anew each second.
    pub noise: [f64; Input::COUNT],
    /// The seconds from an advisory to the turn.
    pub delay: u32,
    /// The own speeds that the standard sets are narrowed to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub v_own: Option<Interval>,
    /// The same for the intruder's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub v_int: Option<Interval>,
    /// What the intruder follows, if it is equipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intruder: Option<Intruder>,
}

/// The policy of the other aircraft. A record keeps only its name.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Intruder(pub Policy);

impl From<String> for Intruder {
    fn from(name: String) -> Self {
        Self(Policy::new(name, []))
    }
}

impl From<Intruder> for String {
    fn from(intruder: Intruder) -> Self {
        intruder.0.name
    }
}

impl PartialEq for Intruder {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl std::fmt::Debug for Intruder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.name.fmt(f)
    }
}

impl Default for Conditions {
    fn default() -> Self {
        let taus = std::array::from_fn(|level| region(Advisory::ALL[0], level).tau_seconds());
        let noise = [0.0; Input::COUNT];
        Self { seed: 1, taus, noise, delay: 0, v_own: None, v_int: None, intruder: None }
    }
}

/// The region of `previous` and this position in the list of tau.
pub(super) fn region(previous: Advisory, level: usize) -> Region {
    Region::new(previous.index() as u8 + 1, level as u8 + 1).expect("there are nine values of tau")
}

impl Conditions {
    pub fn check(&self) -> Result<()> {
        Self::taus_of(&self.taus)?;
        if !self.noise.iter().all(|size| (0.0..1e6).contains(size)) {
            let error = Error::new("the noise is negative or out of all proportion");
            return Err(error.at_key("noise").fix("give standard deviations, from 0 up"));
        }
        crate::train::check_range("delay", self.delay, 0..=MAX_DELAY)
    }

    /// A user's list of tau.
    pub fn taus_of(list: &[u32]) -> Result<[u32; 9]> {
        let taus = <[u32; 9]>::try_from(list).ok();
        taus.filter(|taus| taus[0] == 0 && taus.is_sorted_by(|a, b| a < b)).ok_or_else(|| {
            Error::new(format!("{list:?} is not a list of tau"))
                .at_key("taus")
                .fix("give nine whole seconds that rise from 0, such as 0,1,5,10,20,50,60,80,100")
        })
    }

    /// Noise as users write it: `rho=100ft,theta=1deg`.
    pub fn noise_of(text: &str) -> Result<[f64; Input::COUNT]> {
        let mut noise = [0.0; Input::COUNT];
        for item in text.split(',').filter(|item| !item.trim().is_empty()) {
            let (name, size) = item.split_once('=').ok_or_else(|| {
                Error::new(format!("`{item}` does not say which input the noise is on"))
                    .fix("write such as rho=100ft,theta=1deg")
            })?;
            let input: Input = name.parse()?;
            noise[input.index()] = input.dimension().parse(size)?;
        }
        Ok(noise)
    }

    /// The position of the nearest tau in the list. Ties go down.
    #[inline]
    pub(crate) fn level(&self, tau: i32) -> usize {
        let is_past = |two: &&[u32]| 2 * i64::from(tau) > i64::from(two[0]) + i64::from(two[1]);
        self.taus.windows(2).take_while(is_past).count()
    }

    /// The seconds from now in which vertical separation may be lost, for all that a model of
    /// `region` can tell. In plane that is all of them.
    pub(super) fn window(&self, region: Region) -> Interval {
        let level = self.level(region.tau_seconds() as i32);
        let after = |level: usize| Some((self.taus[level] + self.taus.get(level + 1)?) / 2);
        match level.checked_sub(1).and_then(after) {
            Some(before) => {
                Interval::new(f64::from(before + 1), after(level).map_or(f64::INFINITY, f64::from))
            }
            None => Interval::new(0.0, f64::INFINITY),
        }
    }

    /// The seed of an encounter's noise, if there is any. Every policy gets the same.
    pub(super) fn noise_seed(&self, start: &Encounter) -> Option<u64> {
        let seed = || random::derive(self.seed ^ NOISE_STREAM, &start.identity());
        self.noise.iter().any(|&size| size > 0.0).then(seed)
    }

    /// What a policy is given at this `second`, where `inputs` are the true ones.
    #[inline(always)]
    pub(super) fn sensed(
        &self,
        inputs: [f64; Input::COUNT],
        second: u32,
        noise_seed: Option<u64>,
    ) -> [f64; Input::COUNT] {
        noise_seed.map_or(inputs, |seed| self.noisy(inputs, second, seed))
    }

    fn noisy(
        &self,
        mut inputs: [f64; Input::COUNT],
        second: u32,
        seed: u64,
    ) -> [f64; Input::COUNT] {
        let mut random = random::stream(seed, &[second.into()]);
        for (values, sizes) in inputs.chunks_mut(2).zip(self.noise.chunks(2)) {
            // Box and Muller: two uniform numbers give two normal ones.
            let radius = (-2.0 * libm::log(1.0 - random.r#gen::<f64>())).sqrt();
            let parts = direction(TAU * random.r#gen::<f64>());
            for ((value, size), part) in values.iter_mut().zip(sizes).zip(parts) {
                *value += size * radius * part;
            }
        }
        let [rho, theta, psi, v_own, v_int] = inputs;
        [rho.max(0.0), wrapped(theta), wrapped(psi), v_own.max(0.0), v_int.max(0.0)]
    }
}
