//! How large an input may be. Each limit is far above real use; `docs/limits.md` lists them.

use crate::error::{Error, ErrorKind, Result};

/// An upper bound on something that a user's file or setting can ask for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    what: &'static str,
    pub most: u64,
}

pub(crate) const FILE_BYTES: Limit = Limit { what: "bytes in a file, unzipped", most: 2 << 30 };
pub(crate) const NESTING: Limit = Limit { what: "levels of nesting", most: 100 };
pub(crate) const INPUTS: Limit = Limit { what: "inputs", most: 100_000 };
pub(crate) const OUTPUTS: Limit = Limit { what: "outputs", most: 1_000 };
pub(crate) const TREES: Limit = Limit { what: "trees", most: 1_000_000 };
pub(crate) const TREE_DEPTH: Limit = Limit { what: "levels in a tree", most: 100_000 };
pub(crate) const OBLIVIOUS_DEPTH: Limit = Limit { what: "levels in an oblivious tree", most: 16 };
pub(crate) const TREE_NODES: Limit = Limit { what: "nodes in a tree", most: 20_000_000 };
pub(crate) const LEAF_VALUES: Limit = Limit { what: "leaf values in a model", most: 250_000_000 };
pub(crate) const WEIGHTS: Limit = Limit { what: "weights in an ONNX network", most: 100_000_000 };
pub(crate) const LINE_BYTES: Limit = Limit { what: "bytes in a row of a table", most: 16 << 20 };
pub(crate) const CLAUSES: Limit = Limit { what: "clauses in a property", most: 10_000 };
pub(crate) const COMPARISONS: Limit = Limit { what: "comparisons in a property", most: 5_000_000 };
pub(crate) const PIECES: Limit = Limit { what: "pieces of overlapping boxes", most: 200_000 };
pub(crate) const PATCH_BOXES: Limit = Limit { what: "boxes in a repair", most: 500_000 };
pub(crate) const SAMPLES: Limit = Limit { what: "samples", most: 500_000_000 };
pub(crate) const ENCOUNTERS: Limit = Limit { what: "encounters", most: 10_000_000_000 };
pub(crate) const FLIGHT_SECONDS: Limit = Limit { what: "seconds in an encounter", most: 10_000 };
pub(crate) const SWEEP_POINTS: Limit = Limit { what: "points in a sweep", most: 1_000 };
pub(crate) const PIXELS: Limit = Limit { what: "pixels", most: 100_000_000 };

impl Limit {
    /// Refuses a `count` past the limit. Call it before allocating.
    pub fn check(self, count: impl TryInto<u64>) -> Result<()> {
        if count.try_into().is_ok_and(|count| count <= self.most) {
            return Ok(());
        }
        Err(Error::new(format!("more than {} {}, which is the limit", self.most, self.what))
            .of_kind(ErrorKind::TooLarge)
            .fix("check that the file or setting is what you meant, or use a smaller one"))
    }
}
