//! How large an input may be. Each limit is far above real use; `docs/limits.md` lists them.

use crate::error::{Error, ErrorKind, Result};

/// An upper bound on something that a user's file or setting can ask for.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    what: &'static str,
    pub max: u64,
}

pub const FILE_BYTES: Limit = Limit { what: "bytes in a file, unzipped", max: 2 << 30 };
pub const NESTING: Limit = Limit { what: "levels of nesting", max: 100 };
pub const INPUTS: Limit = Limit { what: "inputs", max: 100_000 };
pub const OUTPUTS: Limit = Limit { what: "outputs", max: 1_000 };
pub const TREES: Limit = Limit { what: "trees", max: 1_000_000 };
pub const TREE_DEPTH: Limit = Limit { what: "levels in a tree", max: 100_000 };
pub const OBLIVIOUS_DEPTH: Limit = Limit { what: "levels in an oblivious tree", max: 16 };
pub const TREE_NODES: Limit = Limit { what: "nodes in a tree", max: 20_000_000 };
pub const LEAF_VALUES: Limit = Limit { what: "leaf values in a model", max: 250_000_000 };
pub const WEIGHTS: Limit = Limit { what: "weights in an ONNX network", max: 100_000_000 };
pub const LINE_BYTES: Limit = Limit { what: "bytes in a row of a table", max: 16 << 20 };
pub const CLAUSES: Limit = Limit { what: "clauses in a property", max: 10_000 };
pub const COMPARISONS: Limit = Limit { what: "comparisons in a property", max: 5_000_000 };
pub const CONSTRAINTS: Limit =
    Limit { what: "constraints between the inputs of a box", max: 2_000 };
pub const RELATED_INPUTS: Limit =
    Limit { what: "inputs in a property that relates them", max: 2_000 };
pub(crate) const PIECES: Limit = Limit { what: "pieces of overlapping boxes", max: 200_000 };
pub(crate) const PATCH_BOXES: Limit = Limit { what: "boxes in a repair", max: 500_000 };
pub const SAMPLES: Limit = Limit { what: "samples", max: 500_000_000 };
pub const ENCOUNTERS: Limit = Limit { what: "encounters", max: 10_000_000_000 };
pub const FLIGHT_SECONDS: Limit = Limit { what: "seconds in an encounter", max: 10_000 };
pub const SWEEP_POINTS: Limit = Limit { what: "points in a sweep", max: 1_000 };
pub const PIXELS: Limit = Limit { what: "pixels", max: 100_000_000 };

impl Limit {
    /// Refuses a `count` past the limit. Call it before allocating.
    #[inline]
    pub fn check(self, count: impl TryInto<u64>) -> Result<()> {
        if count.try_into().is_ok_and(|count| count <= self.max) { Ok(()) } else { self.refuse() }
    }

    #[cold]
    fn refuse(self) -> Result<()> {
        Err(Error::new(format!("more than {} {}, which is the limit", self.max, self.what))
            .of_kind(ErrorKind::TooLarge)
            .fix("check that the file or setting is what you meant, or use a smaller one"))
    }
}
