//! A study at each point of a grid of settings, as one job.

mod points;

mod reports;

mod jobs;
mod run;

pub(super) use points::POINTS;
pub(crate) use points::Sweep;
