//! Proving that a policy never collides, at some speeds or over ranges of them. `docs/reach.md` has
//! the claim and the argument.

mod advice;
mod backward;
mod geometry;
mod guarded;
mod hull;
mod map;
mod record;
#[cfg(test)]
mod tests;

pub use map::Survey;
pub use record::{SpeedCell, SpeedMap};
