//! Random streams that depend on a seed and a place, never on the thread that asks.

use rand::{RngCore, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub type Random = Xoshiro256PlusPlus;

/// The seed for one `place` under `seed`, such as a region, a purpose and a block.
pub fn derive(seed: u64, place: &[u64]) -> u64 {
    let mix = |state: u64| SplitMix64::seed_from_u64(state).next_u64();
    place.iter().fold(mix(seed), |state, &part| mix(state ^ part))
}

/// The stream for one `place` under `seed`.
pub fn stream(seed: u64, place: &[u64]) -> Random {
    Random::seed_from_u64(derive(seed, place))
}
