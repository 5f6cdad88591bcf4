//! Seeded mutation of a file. `ACASXU_FUZZ_ROUNDS` makes a run longer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const NUMBERS: [&str; 16] = [
    "0",
    "1",
    "2",
    "-1",
    "-2",
    "7",
    "999",
    "0.5",
    "1e29",
    "1e400",
    "NaN",
    "-inf",
    "",
    "2147483647",
    "4294967296",
    "18446744073709551615",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut impl Rng) {
    let at = random.gen_range(0..=bytes.len());
    let end = bytes.len().min(at + random.gen_range(1..24));
    match random.gen_range(0..10) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => bytes[at..end].iter_mut().take(4).for_each(|byte| *byte = 0xff),
        4 | 5 => bytes[at..end].iter_mut().take(1).for_each(|b| *b ^= 1 << random.gen_range(0..8)),
        6 => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte = random.gen_range(0..4)),
        _ => {
            let in_number = |byte: &&u8| b"0123456789.e-".contains(byte);
            let start = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
            let end = start + bytes[start..].iter().take_while(in_number).count();
            bytes.splice(start..end, NUMBERS.choose(random).unwrap().bytes());
        }
    }
}

/// Small files are quick to read, so they get more rounds.
pub fn fuzz(name: &str, seed: &[u8], check: impl Fn(&mut [u8], u64)) {
    let rounds: u64 = std::env::var("ACASXU_FUZZ_ROUNDS").map_or(100, |n| n.parse().unwrap());
    for round in 0..rounds * if seed.len() < 4096 { 10 } else { 1 } {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(round);
        let mut bytes = seed.to_vec();
        (0..=round % 3).for_each(|_| mutate(&mut bytes, &mut random));
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&mut bytes, round)));
        assert!(outcome.is_ok(), "{name}, round {round}");
    }
}
