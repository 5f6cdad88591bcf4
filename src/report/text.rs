//! `summary.md`, and the sentences that it shares with the terminal.

use acasxu_domain::Region;
use acasxu_domain::numbers::counted;
use indexmap::IndexMap;

use super::phrases::region_list;
use super::{Table, markdown};
use crate::results::{Answer, Failure, PROOFS, Results};

/// Every table that has rows, each with the name of its file in `tables/`.
pub(crate) fn tables(results: &Results) -> Vec<(String, Table)> {
    let mut tables = vec![
        ("verdicts".into(), super::table_3(results)),
        ("models".into(), super::comparison(results)),
        ("encounters".into(), super::simulation_table(&results.simulations)),
        ("reach".into(), super::reach_table(&results.reach)),
        ("violations".into(), super::violation_table(results)),
        ("repairs".into(), super::repair_table(results)),
    ];
    let accuracy = |name| (format!("accuracy-{name}"), super::accuracy_table(results, name));
    tables.extend(results.model_names().into_iter().map(accuracy));
    tables.push(("samples".into(), super::sample_table(results)));
    tables.retain(|(_, table)| !table.rows.is_empty());
    tables
}

pub(crate) fn summary(results: &Results) -> String {
    let mut parts = vec![format!("# {}", markdown::text(&results.title("study")))];
    parts.extend(results.notice.iter().map(|notice| format!("**{notice}**")));
    parts.push(format!(
        "acasxu {}, seed {}, {}. The properties are sanity checks, not a safety case, and nothing \
         here is for flight.",
        results.release(),
        results.seed,
        region_list(&results.regions())
    ));
    parts.extend(caveats(results).iter().map(|caveat| format!("> {}", markdown::note(caveat))));
    if !results.failures.is_empty() {
        parts.push(format!(
            "## Failures\n\n{}",
            markdown::verbatim(&failure_list(&results.failures))
        ));
    }
    parts.extend(tables(results).iter().map(|(_, table)| markdown::table(table)));
    parts.extend(proofs(results).map(|(words, command)| {
        format!("## Proofs\n\n{words}\n\n{}", markdown::verbatim(&command))
    }));
    if !results.maps.is_empty() {
        parts.push("## Maps".into());
        let link = |file: &String| {
            format!(
                "{}[{}]({file})",
                if file.ends_with(".png") { "!" } else { "" },
                markdown::text(file)
            )
        };
        parts.extend(results.maps.iter().map(link));
    }
    parts.join("\n\n") + "\n"
}

/// If any proof was written: how many `holds` have one, and the command that checks them.
pub(super) fn proofs(results: &Results) -> Option<(String, String)> {
    let holding = results.all_verdicts().filter(|each| each.verdict == Answer::Holds).count();
    let proved = results.all_verdicts().filter(|each| each.proof.is_some()).count();
    let words = format!(
        "A proof was written for {proved} of {}. To check the proofs without trusting acasxu, run \
         this in the output folder, and read the claims that it prints:",
        counted(holding, "“holds” verdict")
    );
    (proved > 0).then(|| (words, format!("acasxu-check {PROOFS}")))
}

/// What a reader must know before trusting the tables: another release, regions left out, and
/// suspect models.
pub(crate) fn caveats(results: &Results) -> Vec<String> {
    let mut caveats = Vec::from_iter(results.release_note());
    if !results.outdated.is_empty() {
        let regions = region_list(&results.outdated);
        caveats.push(format!("Results that are out of date are left out, in {regions}."));
    }
    for name in results.model_names() {
        let warned =
            results.models_named(name).filter_map(|m| Some((m.region, m.warning.as_ref()?)));
        let (regions, warnings): (Vec<Region>, Vec<&String>) = warned.unzip();
        let list = region_list(&regions);
        caveats.extend(warnings.first().map(|first| match regions[..] {
            [_] => format!("Model {name}, in {list}: {first}"),
            _ => format!("Model {name} is suspect in {list}. In {}: {first}", regions[0]),
        }));
    }
    caveats
}

/// The failures, with each error once however many regions had it.
pub(crate) fn failure_list(failures: &[Failure]) -> String {
    let mut groups: IndexMap<_, Vec<Region>> = IndexMap::new();
    for Failure { region, step, error } in failures {
        groups.entry((step, error)).or_default().extend(region);
    }
    let mut text = format!("{} failed", counted(failures.len(), "step"));
    for ((step, error), regions) in groups {
        let place = if regions.is_empty() {
            String::new()
        } else {
            format!(", in {}", region_list(&regions))
        };
        text += &format!("\n\n{step}{place}:\n  {error}");
    }
    text
}
