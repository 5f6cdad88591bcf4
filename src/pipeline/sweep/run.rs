//! A sweep from end to end: look at every point, run them batch by batch, and report.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};

use acasxu_core::{Error, Result};
use acasxu_domain::Region;
use acasxu_domain::numbers::counted;

use super::points::{POINTS, Sweep};
use super::reports;
use crate::pipeline::event::{Event, Observer, Stage, Step};
use crate::pipeline::progress::plan_lines;
use crate::pipeline::steps::{self, Plan};
use crate::pipeline::{self, guard, run};
use crate::report;
use crate::results::Failure;
use crate::sweep::SweepResults;

const GOAL: Stage = Stage::Report;

/// What the points have still to do.
#[derive(Default)]
pub(super) struct Outlook {
    steps: Vec<Step>,
    /// For each point, the regions with steps that need no other region.
    pub due: Vec<BTreeSet<Region>>,
    /// The points with a step that can run in no region, and why.
    pub refused: BTreeMap<usize, Error>,
}

/// How a sweep ended.
pub(crate) struct Swept {
    /// A shard has none, and writes no reports.
    pub results: Option<SweepResults>,
    failures: Vec<Failure>,
    /// Where the results are.
    pub closing_line: String,
}

impl Swept {
    /// The list of the steps that failed, if any did.
    pub fn check(&self) -> Result<()> {
        match &self.failures[..] {
            [] => Ok(()),
            failures => Err(Error::new(report::failure_list(failures))),
        }
    }
}

impl Sweep {
    /// Plans every point, and warns if one replaces results. A program that a learner needs is
    /// looked for only if the steps are to run `here`.
    pub(super) fn look_ahead(&self, here: bool, observer: Observer) -> Result<Outlook> {
        let (mut outlook, mut changes) = (Outlook::default(), None);
        for (position, (_, study)) in self.points.iter().enumerate() {
            if study.regions.is_empty() {
                outlook.due.push(BTreeSet::new());
                continue;
            }
            let mut plan = Plan::new(study, Some(GOAL))?;
            run::leave_to_shards(study, &mut plan);
            guard::check(study, &plan, GOAL)?;
            let tools = || if here { plan.check_tools(study) } else { Ok(()) };
            if let Err(refusal) = steps::check_sources(study, GOAL).and_then(|()| tools()) {
                let point = study.point.as_deref().unwrap_or_default();
                outlook.refused.insert(position, refusal.error.within(format!("at {point}")));
            }
            if here && plan.draws_samples() {
                steps::regions_at_once(study, GOAL, &|_| {})?;
            }
            changes = changes.or_else(|| run::replaced(study, &plan));
            outlook.steps.extend(plan.steps());
            outlook.due.push(plan.due_regions());
        }
        if let Some(changes) = changes {
            run::warn_of_replacing(
                &self.whole.folder.path(POINTS),
                &changes,
                &self.request,
                observer,
            );
        }
        Ok(outlook)
    }

    /// What [`Self::run`] would do, in words. Nothing is written.
    pub fn plan(&self, observer: Observer) -> Result<Vec<String>> {
        let Outlook { steps, mut refused, .. } = self.look_ahead(false, observer)?;
        if let Some((_, error)) = refused.pop_first() {
            return Err(error);
        }
        let due = HashSet::<_>::from_iter(steps.iter().map(|step| &step.point)).len();
        let points = counted(self.points.len(), "point");
        let mut lines = plan_lines(&steps);
        lines.push(match due {
            0 => format!("Everything is up to date, at {points}."),
            _ => {
                format!("To run: {due} of {points}. Steps that another point has done are copied.")
            }
        });
        Ok(lines)
    }

    /// Brings every point up to date, and writes the reports. A step that fails stops only those
    /// that need it.
    pub fn run(&self, observer: Observer) -> Result<Swept> {
        let Outlook { steps, refused, .. } = self.look_ahead(true, observer)?;
        let refusal = refused.values().next().cloned();
        if let Some(error) = refusal.clone().filter(|_| !reports::exist(self)) {
            return Err(error);
        }
        reports::check_replaceable(self)?;
        if !self.is_demo() {
            self.whole.folder.mark_real()?;
        }
        if refusal.is_none() {
            observer(Event::Planned(&steps));
        }
        let said = Mutex::new(HashSet::new());
        let is_new = |text: &str| {
            said.lock().unwrap_or_else(PoisonError::into_inner).insert(text.to_owned())
        };
        let inner = |event: Event<'_>| match event {
            Event::Planned(_) => {}
            Event::Note(text) if !is_new(text) => {}
            _ => observer(event),
        };
        let mut ran = BTreeMap::new();
        for batch in &self.batches {
            // After a refusal no work begins, but the verdicts that it outdates are withdrawn.
            let mut batch = batch.clone();
            batch.retain(|at| refusal.is_none() || refused.contains_key(at));
            batch.retain(|&at| !self.points[at].1.regions.is_empty());
            let studies = Vec::from_iter(batch.iter().map(|&at| &self.points[at].1));
            let results = run::run_together(&studies, GOAL, &inner)?;
            ran.extend(batch.into_iter().zip(results.into_iter().map(|each| each.results)));
        }
        let failures = ran.iter().flat_map(|(&at, results)| {
            report::sweep::failures_at(&self.points[at].0, &results.failures)
        });
        let failures = failures.collect();
        if self.is_shard() {
            let closing_line = "This shard has ended. When all have, sweep with --gather.".into();
            return Ok(Swept { results: None, failures, closing_line });
        }
        let all = self.points.iter().enumerate().map(|(at, (_, study))| {
            ran.remove(&at).map_or_else(|| pipeline::reports::gather(study), Ok)
        });
        let results = reports::gather(self, all.collect::<Result<_>>()?);
        let closing_line = reports::write(self, &results, observer)?;
        refusal.map_or(Ok(Swept { results: Some(results), failures, closing_line }), Err)
    }
}
