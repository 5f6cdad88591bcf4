//! Pictures of flights: one encounter, the maps along it, and what many encounters came to.

mod course;

mod moment;
mod outcomes;
mod picture;
mod timeline;
mod tracks;

#[cfg(test)]
mod tests;

pub(crate) use course::Course;
pub(crate) use moment::{moment_input, moment_map};
pub(crate) use outcomes::{nmac_map, separation_chart};
pub(crate) use picture::EncounterPicture;
