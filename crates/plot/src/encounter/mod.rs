//! Pictures of flights: one encounter, the maps along it, and what many encounters came to.

mod course;

mod moment;
mod outcomes;
mod picture;
mod timeline;
mod tracks;

#[cfg(test)]
mod tests;

pub use course::Course;
pub use moment::{moment_input, moment_map};
pub use outcomes::{nmac_map, separation_chart};
pub use picture::EncounterPicture;
