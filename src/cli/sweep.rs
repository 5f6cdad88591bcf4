//! `acasxu sweep`.

use acasxu_core::Result;

use super::layout::LayoutArgs;
use super::run::{self, StageArgs};
use super::{Exit, output, progress};
use crate::pipeline::{self, ClusterOptions, RunRequest, Sweep};
use crate::report::sweep as report;
use crate::results::DEMO_NOTICE;

/// Run the study for several seeds or settings, and compare them
#[derive(clap::Args)]
#[command(after_help = "\
Each combination of values is a point: a whole run, in points/ within the output folder. Points
share the work that they have in common, and skip what is up to date.

Examples:
  acasxu sweep --vary seed=1..10               how often each property holds, over ten seeds
  acasxu sweep --vary seed=1,2,3 --vary model.paper.depth=6,10 --regions 1_1
  acasxu sweep --executor slurm                the config's [sweep] table, as a job array
  acasxu sweep --last --width 3.3in --no-title    the last sweep's charts, for a paper")]
pub(super) struct Args {
    /// A key of the config and its values, such as model.paper.depth=6,10 or seed=1..10
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,

    #[command(flatten)]
    stage: StageArgs,

    #[command(flatten)]
    cluster: ClusterOptions,

    #[command(flatten)]
    layout: LayoutArgs,
}

pub(super) fn run(Args { vary, stage, cluster, layout }: Args) -> Result<Exit> {
    let request = RunRequest { cluster, ..run::request(None, stage.lookup, stage.options) };
    let (options, json) = (&request.options, stage.json);
    let sweep = Sweep::new(request.request()?, &vary, layout.settings().layout()?)?;
    output::notes(sweep.notes());
    acasxu_core::memory::keep_what_is_freed();
    if request.is_slurm() {
        let mut flags = Vec::from_iter(layout.words());
        flags.extend(options.fail_on_violation.then(|| "--fail-on-violation".into()));
        let said = progress::show(|observer| {
            let jobs = sweep.jobs(flags, observer)?;
            if options.dry_run { Ok(jobs.listing()) } else { jobs.submit(observer) }
        });
        return run::print_plan(&[said?], json);
    }
    let demo = sweep.is_demo().then(|| DEMO_NOTICE.to_owned());
    output::notes(&demo);
    if options.dry_run {
        let lines = progress::show(|observer| sweep.plan(observer))?;
        return run::print_plan(&Vec::from_iter(demo.into_iter().chain(lines)), json);
    }
    let swept = progress::show(|observer| sweep.run(observer))?;
    let points = || swept.results.iter().flat_map(|results| &results.points).map(|at| &at.results);
    pipeline::summary::assumptions(points()).iter().for_each(output::note);
    swept.results.iter().flat_map(report::caveats).for_each(output::warn);
    let tables = Vec::from_iter(swept.results.iter().flat_map(report::brief_tables));
    match json {
        true => {
            swept.results.iter().try_for_each(|all| output::print(report::json(all)?.trim_end()))?
        }
        false => output::print_summary(&tables, vec![swept.closing_line.clone()], demo.is_some())?,
    }
    swept.check()?;
    let counted = points().filter(|_| options.fail_on_violation).flat_map(|each| &each.verdicts);
    Ok(Exit::of_verdicts(counted))
}
