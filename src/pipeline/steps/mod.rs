//! The steps of a study: a file for each kind, the plan that orders them, and their one runner.
//!
//! A new kind is a file with an [`Action`](task::Action), and a line in `plan::all_tasks`.

mod child;
mod evidence;
mod task;
mod visited;
mod work;

mod command;
mod encounters;
mod evaluate;
mod flight_pictures;
mod footprint;
mod library_version;
mod map;
mod model;
mod reach;
mod sample;
mod simulate;
mod verify;
mod verify_oracle;

mod plan;
mod proofs;
mod runner;

#[cfg(test)]
mod tests;

pub(super) use evidence::copy_properties;
pub(super) use footprint::regions_at_once;
pub(super) use model::check_sources;
pub(super) use plan::Plan;
pub(super) use reach::skipped_reaches;
pub(super) use runner::carry_out;
pub(super) use simulate::{covers, skipped_flights};
pub(super) use task::Refusal;
