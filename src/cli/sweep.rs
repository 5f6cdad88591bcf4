//! `acasxu sweep`.

use super::layout::LayoutArgs;
use super::run::{self, ClusterArgs, Stage, StageArgs};
use super::{Exit, output, progress, summary};
use crate::error::Result;
use crate::pipeline::{self, Sweep};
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
    cluster: ClusterArgs,

    #[command(flatten)]
    layout: LayoutArgs,
}

pub(super) fn run(Args { vary, stage, cluster, layout }: Args) -> Result<Exit> {
    let request = stage.request(Stage::ALL, cluster.part())?;
    let sweep = Sweep::new(request, &vary, layout.settings().layout()?)?;
    sweep.notes().iter().for_each(output::note);
    if cluster.is_slurm() {
        let mut flags = Vec::from_iter(vary.iter().map(|axis| format!("--vary={axis}")));
        flags.extend(layout.words());
        flags.extend(stage.fail_on_violation.then(|| "--fail-on-violation".into()));
        return run::submit(&sweep.jobs(flags, &progress::remark)?, stage.dry_run);
    }
    if sweep.is_demo() {
        output::note(DEMO_NOTICE);
    }
    if stage.dry_run {
        return summary::print_lines(sweep.plan(&progress::remark)?, sweep.is_demo());
    }
    let swept = progress::show(|observer| sweep.run(observer))?;
    let points = || swept.results.iter().flat_map(|results| &results.points).map(|at| &at.results);
    pipeline::summary::assumptions(points()).iter().for_each(output::note);
    swept.results.iter().flat_map(report::caveats).for_each(output::warn);
    let tables = Vec::from_iter(swept.results.iter().flat_map(report::brief_tables));
    summary::print_tables(&tables, vec![swept.closing_line.clone()], sweep.is_demo())?;
    swept.check()?;
    let counted = points().filter(|_| stage.fail_on_violation).flat_map(|each| &each.verdicts);
    Ok(Exit::of_verdicts(counted))
}
