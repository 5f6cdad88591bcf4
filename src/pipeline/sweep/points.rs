//! The points of a sweep: a study for each, in a folder of its own, and how they are shared out.

use std::collections::BTreeSet;
use std::sync::Arc;

use acasxu_core::{Result, files};
use acasxu_domain::Region;
use acasxu_plot::Layout;
use indexmap::{IndexMap, IndexSet};

use crate::pipeline::config::{Grid, Part, Request};
use crate::pipeline::last;
use crate::pipeline::store::StepCache;
use crate::pipeline::study::{self, Study};
use crate::sweep::{Values, plain, words};

pub(crate) const POINTS: &str = "points";

/// The most points that are in progress together. Each holds its locks open, and they are one
/// task on a cluster.
const BATCH: usize = 16;
/// The parts of the config that samples depend on.
const SAMPLED: [&str; 3] = ["seed", "sample", "networks"];
/// Windows allows a whole path only 260 characters.
const LONGEST_NAME: usize = 80;

pub(crate) struct Sweep {
    /// The settings of the first point, with the sweep's own folder. It is never run.
    pub(super) whole: Study,
    /// What was asked for, without any point's values.
    pub(super) request: Request,
    pub(super) grid: Grid,
    pub(super) points: Vec<(Values, Study)>,
    /// The points that draw the same samples, by their positions.
    pub(super) batches: Vec<Vec<usize>>,
    /// That of the charts.
    pub(super) layout: Layout,
}

impl Sweep {
    /// The sweep of the config's `[sweep]` table, and of each `KEY=VALUES` in `flags`.
    pub fn new(request: Request, flags: &[String], layout: Layout) -> Result<Self> {
        let request = study::recalled(request, last::SWEEP)?;
        let grid = Grid::new(&request, flags)?;
        let values = grid.points();
        let whole = Study::new(grid.at(&values[0], &request))?;
        let point = |values: Values| {
            let out = Some(whole.folder.path(&folder_of(&values)));
            let study = Study::new(Request { out, ..grid.at(&values, &request) })?;
            let point = Some(words(&values));
            Ok((values, Study { point, ..study }))
        };
        let points: Vec<_> = values.into_iter().map(point).collect::<Result<_>>()?;
        let mut sweep = Self { batches: batches(&points), whole, request, grid, points, layout };
        sweep.share_steps();
        sweep.share_regions();
        Ok(sweep)
    }

    /// Any point may copy from another, from those of earlier sweeps, and from a single run.
    fn share_steps(&mut self) {
        let mut folders = files::list(&self.whole.folder.path(POINTS)).unwrap_or_default();
        folders.push(self.whole.out().to_owned());
        let step_cache = Arc::new(StepCache::new(folders));
        self.points.iter_mut().for_each(|(_, study)| study.step_cache = Some(step_cache.clone()));
    }

    /// Leaves each point the regions that this process works on.
    fn share_regions(&mut self) {
        let pieces = self.request.part.share(&self.pieces());
        self.points.iter_mut().for_each(|(_, study)| study.regions.clear());
        for (batch, region) in pieces {
            for &position in &self.batches[batch] {
                let study = &mut self.points[position].1;
                study.regions.extend(study.config.regions.0.iter().find(|&&own| own == region));
            }
        }
    }

    /// What shards take turns at: each region of each batch.
    pub(super) fn pieces(&self) -> Vec<(usize, Region)> {
        let of_batch = |(number, batch): (usize, &Vec<usize>)| {
            let regions = batch.iter().flat_map(|&at| &self.points[at].1.config.regions.0);
            BTreeSet::from_iter(regions.copied()).into_iter().map(move |region| (number, region))
        };
        self.batches.iter().enumerate().flat_map(of_batch).collect()
    }

    pub fn is_demo(&self) -> bool {
        self.request.demo
    }

    pub(super) fn is_shard(&self) -> bool {
        matches!(self.request.part, Part::Shard { .. })
    }

    /// What was assumed, each thing once.
    pub fn notes(&self) -> IndexSet<&String> {
        let studies = self.points.iter().map(|(_, study)| study).chain([&self.whole]);
        studies.flat_map(|study| &study.notes).chain(&self.grid.notes).collect()
    }
}

fn batches(points: &[(Values, Study)]) -> Vec<Vec<usize>> {
    let mut alike: IndexMap<String, Vec<usize>> = IndexMap::new();
    for (position, (values, _)) in points.iter().enumerate() {
        let mut sampled = values.clone();
        sampled.retain(|key, _| key.split('.').next().is_some_and(|part| SAMPLED.contains(&part)));
        alike.entry(words(&sampled)).or_default().push(position);
    }
    let mut batches =
        Vec::from_iter(alike.values().flat_map(|all| all.chunks(BATCH)).map(Vec::from));
    // All processes take locks in this order, so no two wait for each other.
    batches.iter_mut().for_each(|batch| batch.sort_by_key(|&position| points[position].1.out()));
    batches
}

/// Such as `points/model.paper.depth=6,seed=2`, whatever else the grid has and in whichever order.
pub(super) fn folder_of(values: &Values) -> String {
    let mut pairs = Vec::from_iter(values.iter().map(|(key, v)| format!("{key}={}", plain(v))));
    pairs.sort();
    // Some file systems ignore case, and a full stop at the end.
    let safe = |c| if matches!(c, 'a'..='z' | '0'..='9' | '=' | '.' | '_' | '-') { c } else { '_' };
    let safe = Vec::from_iter(pairs.iter().map(|pair| String::from_iter(pair.chars().map(safe))));
    let name = safe.join(",");
    if safe == pairs && name.len() <= LONGEST_NAME && !name.ends_with('.') {
        return format!("{POINTS}/{name}");
    }
    format!("{POINTS}/{name:.LONGEST_NAME$}-{}", &files::sha256(pairs.join("\n"))[..10])
}
