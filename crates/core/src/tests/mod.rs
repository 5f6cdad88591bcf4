//! What the tests of several crates share. The feature `testing` builds it for the others.

pub mod fuzz;
pub mod networks;
mod random;
mod trees;

pub use random::{Family, for_cases};
pub use trees::*;
