//! Proving that a policy never collides, at some speeds or over ranges of them. `docs/reach.md` has
//! the claim and the argument.

mod backward;
mod geometry;
mod guarded;
mod levels;
mod map;
mod phase;
mod pixels;
mod record;
#[cfg(test)]
mod tests;

pub use map::Survey;
pub use record::{SpeedCell, SpeedMap};
