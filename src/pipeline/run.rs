//! A run from end to end: lock, plan, fetch, work on the regions, gather, report.

use std::sync::{Barrier, Mutex, PoisonError};

use super::event::{Event, Observer, Stage, Step};
use super::plan::RegionPlan;
use super::shard::Shard;
use super::study::{REAL_MARK, Study};
use super::work::{self, Tally};
use crate::acas::Region;
use crate::error::{Error, Result};
use crate::results::{Failure, Results};
use crate::{files, report};

/// How much of a run this process takes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    /// Some of the regions, beside other processes. It writes no report.
    Shard(Shard),
    /// The maps and reports alone. A region that is not up to date is a failure.
    Gather,
}

/// How a run ended.
pub(crate) struct Ran {
    pub results: Results,
    /// Whether the reports were written.
    pub reported: bool,
}

impl Ran {
    /// The list of the steps that failed, if any did.
    pub fn check(&self) -> Result<()> {
        match &self.results.failures[..] {
            [] => Ok(()),
            failures => Err(Error::new(report::failure_list(failures))),
        }
    }
}

impl Study {
    /// The steps that [`Self::run`] would take. Nothing is written.
    pub(crate) fn plan(&self, stage: Stage, part: Part) -> Result<Vec<Step>> {
        let regions = self.regions_of(part);
        self.check_sources(&regions, stage)?;
        let mut plans = self.plan_regions(&regions, stage, &self.forced)?;
        if part == Part::Gather {
            plans.clear();
        }
        let is_needed = |plan: &&RegionPlan| stage == Stage::Fetch || !plan.pending.is_empty();
        let needed = plans.iter().filter(is_needed).map(|plan| plan.region);
        let fetches =
            needed.filter(|&region| !self.oracles.is_expected(region)).map(|region| Step {
                stage: Stage::Fetch,
                action: "fetch".into(),
                property: None,
                region: Some(region),
                reason: "the network is not here yet".into(),
            });
        Ok(fetches.chain(self.steps(&plans, stage, part)?).collect())
    }

    fn regions_of(&self, part: Part) -> Vec<Region> {
        match part {
            Part::Shard(shard) => shard.share(&self.regions),
            Part::Whole | Part::Gather => self.regions.clone(),
        }
    }

    /// The steps of `plans`, then those of the maps, which shards leave to the one that gathers.
    fn steps(&self, plans: &[RegionPlan], stage: Stage, part: Part) -> Result<Vec<Step>> {
        let in_regions = plans.iter().flat_map(|plan| &plan.pending).map(|(_, step)| step.clone());
        let draws = stage >= Stage::Plot && !matches!(part, Part::Shard(_));
        Ok(in_regions.chain(if draws { self.plan_maps(plans)? } else { Vec::new() }).collect())
    }

    pub(crate) fn run(&self, stage: Stage, part: Part, observer: &dyn Observer) -> Result<Ran> {
        let (regions, is_shard) = (self.regions_of(part), matches!(part, Part::Shard(_)));
        if stage == Stage::Fetch {
            return self.fetch(&regions, observer);
        }
        self.check_sources(&regions, stage)?;
        let _locks = if is_shard {
            let names: Vec<String> = regions.iter().map(Region::to_string).collect();
            self.folder.lock_parts(&names, observer)?
        } else {
            self.check_reports_are_ours()?;
            vec![self.folder.lock(observer)?]
        };
        let forced = if part == Part::Gather { &[][..] } else { &self.forced };
        let mut plans = self.plan_regions(&regions, stage, forced)?;
        let mut tally = Tally::default();
        match part {
            Part::Gather => tally.failures.extend(plans.iter_mut().filter_map(unfinished)),
            _ => tally.failures = self.fetch_for(&mut plans, observer)?,
        }
        let steps = self.steps(&plans, stage, part)?;
        observer.on(Event::Planned(&steps));
        if !self.demo && !self.folder.state(REAL_MARK).exists() {
            files::write(&self.folder.state(REAL_MARK), "")?;
        }
        tally.add(self.work_on(plans, observer)?);
        tally.failures.sort_by_key(|failure| failure.region);

        let all: Vec<Region> = Region::all().collect();
        let mut results = self.gather(if is_shard { &regions } else { &all })?;
        results.failures = tally.failures;
        if is_shard {
            return Ok(Ran { results, reported: false });
        }
        let maps = self.draw_maps(&steps, &mut results, observer)?;
        results.failures.extend(maps.failures);
        // A run that only failed leaves the earlier reports as they are.
        let only_failed = !results.failures.is_empty() && tally.changed + maps.changed == 0;
        let keeps_earlier = only_failed && part == Part::Whole && self.has_reports();
        let reported = stage > Stage::Sample && !keeps_earlier;
        if reported && let Err(error) = self.write_reports(&results, observer) {
            let step = "write the reports".into();
            results.failures.push(Failure { region: None, step, error: error.to_string() });
            return Ok(Ran { results, reported: false });
        }
        Ok(Ran { results, reported })
    }

    fn fetch(&self, regions: &[Region], observer: &dyn Observer) -> Result<Ran> {
        let failures: Vec<_> =
            self.oracles.fetch(regions, observer)?.iter().map(unfetched).collect();
        let found = |region: &&Region| failures.iter().all(|other| other.region != Some(**region));
        let found: Vec<Region> = regions.iter().filter(found).copied().collect();
        self.oracles.keep(&self.config, &found)?;
        let mut results = Results { demo: self.demo, failures, ..Results::default() };
        for region in found {
            results.networks.extend(self.oracles.hash(region)?.map(|hash| (region, hash)));
        }
        Ok(Ran { results, reported: false })
    }

    /// Gets the networks that `plans` need. A region that has none is taken out, as a failure.
    fn fetch_for(
        &self,
        plans: &mut Vec<RegionPlan>,
        observer: &dyn Observer,
    ) -> Result<Vec<Failure>> {
        let is_wanted = |plan: &&RegionPlan| {
            !plan.pending.is_empty()
                || !plan.done.is_empty() && self.oracles.is_expected(plan.region)
        };
        let wanted: Vec<Region> = plans.iter().filter(is_wanted).map(|plan| plan.region).collect();
        let missing = self.oracles.fetch(&wanted, observer)?;
        plans.retain(|plan| missing.iter().all(|(region, _)| *region != plan.region));
        Ok(missing.iter().map(unfetched).collect())
    }

    /// A model whose files are missing in every region is a slip in the config: one error, at once.
    fn check_sources(&self, regions: &[Region], stage: Stage) -> Result<()> {
        for model in self.config.models.iter().filter(|_| stage > Stage::Sample) {
            let served = regions.iter().filter(|&&region| model.serves(region));
            let mut tries = served.map(|&region| self.model_inputs(model, region));
            if let Some(Err(error)) = tries.next()
                && tries.all(|other| other.is_err())
            {
                return Err(error.within(format!("model {}", model.name)));
            }
        }
        Ok(())
    }

    /// Each thread takes one region at a time, which bounds the memory. A thread that finds no
    /// region left helps with those of the others.
    fn work_on(&self, mut plans: Vec<RegionPlan>, observer: &dyn Observer) -> Result<Tally> {
        plans.retain(|plan| !plan.pending.is_empty());
        let threads = rayon::current_num_threads();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::new(error).fix("ask for fewer --threads"))?;
        let threads_each = (threads / plans.len().max(1)).max(1);
        let (queue, all_started) = (Mutex::new(plans.into_iter()), Barrier::new(threads));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        // A parallel iterator would let a thread that waits for help start a second region.
        let tallies = pool.broadcast(|_| {
            all_started.wait();
            let run = |plan| work::run(self, plan, threads_each, observer);
            std::iter::from_fn(next).map(run).collect::<Vec<Tally>>()
        });
        let mut total = Tally::default();
        tallies.into_iter().flatten().for_each(|tally| total.add(tally));
        Ok(total)
    }
}

fn unfetched((region, error): &(Region, Error)) -> Failure {
    Failure { region: Some(*region), step: "fetch".into(), error: error.to_string() }
}

/// Gives up the steps that a shard left undone.
fn unfinished(plan: &mut RegionPlan) -> Option<Failure> {
    std::mem::take(&mut plan.pending).first()?;
    let error = Error::new("its shard did not finish")
        .fix("read that shard's log, then run or submit again: only what is missing will run");
    Some(Failure { region: Some(plan.region), step: "gather".into(), error: error.to_string() })
}
