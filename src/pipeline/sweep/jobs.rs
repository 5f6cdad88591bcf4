//! A sweep as Slurm jobs.

use std::collections::BTreeSet;

use acasxu_core::{Error, Result};
use acasxu_domain::numbers::counted;

use super::points::Sweep;
use super::reports;
use super::run::Outlook;
use crate::pipeline::cluster::{Jobs, Shards};
use crate::pipeline::event::Observer;
use crate::report::region_list;

/// The highest number that Slurm gives a task, unless a site has raised `MaxArraySize`.
const MAX_TASKS: usize = 1000;

impl Sweep {
    /// The scripts for what is still to do. Each job also gets `flags`.
    pub fn jobs(&self, flags: Vec<String>, observer: Observer) -> Result<Jobs<'_>> {
        let Outlook { due, mut refused, .. } = self.look_ahead(false, observer)?;
        if let Some((_, error)) = refused.pop_first() {
            return Err(error);
        }
        reports::check_replaceable(self)?;
        let pieces = self.pieces();
        let count = pieces.len().min(MAX_TASKS);
        let due_pieces = pieces.iter().enumerate().filter(|(_, (batch, region))| {
            self.batches[*batch].iter().any(|&point| due[point].contains(region))
        });
        let shards = BTreeSet::from_iter(due_pieces.map(|(position, _)| position % count + 1));
        let regions = Vec::from_iter(BTreeSet::from_iter(due.iter().flatten().copied()));
        let points = due.iter().filter(|regions| !regions.is_empty()).count();
        let studies = self.points.iter().map(|(_, study)| study);
        let shards = Shards {
            verb: "sweep",
            flags,
            settings: self.grid.config.parse().map_err(Error::new)?,
            count,
            due: shards.into_iter().collect(),
            about: format!("{} in {}", counted(points, "point"), region_list(&regions)),
            networks: studies.zip(due.into_iter().map(Vec::from_iter)).collect(),
        };
        Jobs::of(&self.whole, shards)
    }
}
