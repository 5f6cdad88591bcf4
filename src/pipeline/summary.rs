//! What each stage has to say when it ends.

use indexmap::IndexSet;

use super::config::Part;
use super::event::Stage;
use super::run::RunOutcome;
use super::study::Study;
use crate::report::{self, Table, region_list};
use crate::results::Results;

/// The tables that a stage ends with. Their notes are left to `summary.md`.
pub(crate) fn tables(goal: Stage, ran: &RunOutcome) -> Vec<Table> {
    let results = &ran.results;
    let (verdicts, compared) = (report::brief_verdicts(results), report::brief_comparison(results));
    let mut tables = match goal {
        Stage::Sample => vec![report::sample_table(results)],
        _ if !ran.reported => Vec::new(),
        Stage::Fetch | Stage::Plot => Vec::new(),
        Stage::Train => vec![compared, report::repair_table(results)],
        Stage::Evaluate => {
            let each = results.model_names().into_iter();
            each.map(|name| report::accuracy_table(results, name)).chain([compared]).collect()
        }
        Stage::Simulate => vec![report::simulation_table(&results.simulations)],
        Stage::Reach => vec![report::reach_table(&results.reach)],
        Stage::Verify => vec![verdicts],
        Stage::Report => vec![verdicts, compared, report::reach_table(&results.reach)],
    };
    tables.retain(|table| !table.rows.is_empty());
    tables
}

/// Where the results are.
pub(crate) fn closing_lines(study: &Study, goal: Stage, ran: &RunOutcome) -> Vec<String> {
    let (results, out) = (&ran.results, study.out());
    let line = match (goal, study.request.part) {
        (Stage::Fetch, _) if results.demo => "The demo needs no networks.".into(),
        (Stage::Fetch, _) if !study.config.has_oracle => "Your own rows need no networks.".into(),
        (Stage::Fetch, _) => {
            let regions = region_list(&Vec::from_iter(results.networks.keys().copied()));
            format!("The networks of {regions} are in place.")
        }
        (_, Part::Shard { .. }) => {
            let regions = region_list(&results.regions());
            format!("This shard has {regions}. When all have ended, run with --gather.")
        }
        _ if !ran.reported => return Vec::new(),
        (Stage::Plot, _) => {
            return results.maps.iter().map(|file| out.join(file).display().to_string()).collect();
        }
        _ => format!(
            "Written to {}: report.html, summary.md, results.json, verdicts.csv and tables/.",
            out.display()
        ),
    };
    vec![line]
}

/// What was assumed in reading the models, each thing once.
pub(crate) fn assumptions<'a>(runs: impl IntoIterator<Item = &'a Results>) -> IndexSet<String> {
    let models = runs.into_iter().flat_map(|results| &results.models);
    models.flat_map(|m| m.notes.iter().map(|note| format!("model {}: {note}", m.name))).collect()
}
