//! One share of the regions, for one of several processes.

use std::str::FromStr;

use crate::acas::Region;
use crate::error::{Error, Result};

/// `I/N`: every Nth region, beginning with the Ith.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    pub fn share(self, regions: &[Region]) -> Vec<Region> {
        regions.iter().copied().skip(self.number - 1).step_by(self.of).collect()
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (number, of) = text.split_once('/')?;
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        };
        parse().filter(|shard| (1..=shard.of).contains(&shard.number)).ok_or_else(|| {
            Error::new("this is not a shard").fix("write I/N with I from 1 to N, such as 2/8")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shards_hold_each_region_once() {
        let all: Vec<Region> = Region::all().collect();
        for of in [1, 7, 45, 60] {
            let share = |number| format!("{number}/{of}").parse::<Shard>().unwrap().share(&all);
            let mut together: Vec<Region> = (1..=of).flat_map(share).collect();
            together.sort();
            assert_eq!(together, all);
        }
        assert!(["0/2", "3/2", "1/0", "2"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
