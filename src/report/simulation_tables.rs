//! What happened when the models were flown.

use acasxu_domain::numbers::{self, NONE};
use acasxu_domain::simulate::search::Found;
use acasxu_domain::{NETWORK, Simulation};
use acasxu_plot::conditions;

use super::Table;
use crate::results::Results;
use crate::totals;

/// How many of each policy's collisions a search's table shows.
const COLLISIONS_SHOWN: usize = 5;

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}

/// A row for each set of encounters and each policy.
pub fn simulation_table(simulations: &[Simulation]) -> Table {
    let risk = ["count", "NMACs", "induced", "risk ratio (95%)"];
    let rest = ["alerted", "alert s", "reversed", "0.1% ft", "1% ft", "5% ft"];
    let mut table =
        Table::new("Encounters", &["encounters", "model"], &[&risk[..], &rest].concat());
    table.rows = simulations.iter().map(row).collect();
    let mut note = "An NMAC is closer than 500 ft with no vertical separation, and induced if \
        flying straight has none. The risk ratio is NMACs over those of flying straight. `1% ft` is \
        the separation that 1% came within."
        .to_owned();
    if let Some(first) = simulations.iter().find_map(|each| each.versus.as_ref()) {
        table.header.insert(6, format!("against {}", first.model));
        for (row, each) in table.rows.iter_mut().zip(simulations) {
            row.insert(6, difference(each));
        }
        note += " A difference is significant at p < 0.05, by McNemar's exact test.";
    }
    if let Some(guard) = simulations.iter().find_map(|each| each.guard) {
        table.header.push("guarded".into());
        for (row, each) in table.rows.iter_mut().zip(simulations) {
            let share = each.guard.map(|did| 100.0 * did.stepped_in as f64 / each.count as f64);
            row.push(share.map_or(NONE.into(), |share| format!("{share:.3}%")));
        }
        note += &format!(
            " `guarded` is the share in which the guard, with its margin of {} ft, stepped in.",
            numbers::short(guard.margin)
        );
    }
    table.notes.push(note);
    table.notes.extend(simulations.first().and_then(|first| conditions(&first.conditions)));
    table.notes.push(
        "The dynamics are simple and the encounters are made up. This is no claim about real flight.".into(),
    );
    table
}

fn row(found: &Simulation) -> Vec<String> {
    let ratio = found.risk_ratio.zip(found.risk_ratio_interval).map(|(ratio, interval)| {
        format!("{} ({})", numbers::short(ratio), numbers::bounds(interval, ""))
    });
    let mut row = vec![found.encounters.clone(), found.model.clone()];
    row.extend([found.count, found.nmacs, found.induced].map(numbers::count));
    row.extend([
        ratio.unwrap_or(NONE.into()),
        percent(found.alerted, found.count),
        format!("{:.1}", found.alert_seconds),
        percent(found.reversals, found.count),
    ]);
    let low = found.separation.map(|at| [at.p0_1, at.p1, at.p5].map(numbers::count));
    row.extend(low.unwrap_or([NONE; 3].map(String::from)));
    row
}

/// Such as `fewer, p < 0.001`.
fn difference(found: &Simulation) -> String {
    let Some(versus) = &found.versus else { return NONE.into() };
    let word = match versus.significant {
        false => "not significant",
        true if versus.only_here > versus.only_there => "more",
        true => "fewer",
    };
    match versus.p_value {
        ..0.001 => format!("{word}, p < 0.001"),
        p_value => format!("{word}, p = {p_value:.3}"),
    }
}

/// Puts each model's NMACs and alerts beside its accuracy, in a table with a row for each model.
pub(super) fn add_flights(table: &mut Table, results: &Results) {
    let ([_, nmacs, alerted], count) =
        (totals::flown(results, NETWORK), totals::most_flown(results));
    let accuracy = table.header.iter().position(|name| name == "accuracy");
    let Some(after) = accuracy.map(|at| at + 1).filter(|_| count > 0) else { return };
    table.header.splice(after..after, ["NMACs", "alerted"].map(String::from));
    for row in &mut table.rows {
        let cells = match totals::flown(results, &row[0]) {
            [flown, nmacs, alerted] if flown == count => {
                [numbers::count(nmacs), percent(alerted, count)]
            }
            _ => [NONE; 2].map(String::from),
        };
        row.splice(after..after, cells);
    }
    if !results.has_oracle() {
        let count = numbers::count(count);
        return table
            .notes
            .push(format!("NMACs are near mid-air collisions, in {count} simulated encounters."));
    }
    table.notes.push(format!(
        "In the same {} simulated encounters the oracle has {} near mid-air collisions (NMACs), \
         and alerts in {}.",
        numbers::count(count),
        numbers::count(nmacs),
        percent(alerted, count)
    ));
}

/// The closest collisions that a search found for each policy.
pub fn search_table(searches: &[Found]) -> Table {
    let columns = ["closest ft", "second", "v_own", "v_int", "psi deg", "theta deg", "tau"];
    let mut table = Table::new("Collisions", &["id"], &columns);
    for found in searches {
        for flown in found.collisions.iter().take(COLLISIONS_SHOWN) {
            let (start, outcome) = (flown.start, flown.outcome);
            let (psi, theta) = (start.psi.to_degrees(), start.theta.to_degrees());
            let figures = [outcome.closest, outcome.least_step.into(), start.v_own, start.v_int];
            let figures = figures.into_iter().chain([psi, theta, start.tau.into()]);
            let cells = figures.map(|figure| format!("{figure:.0}"));
            table.rows.push([flown.id.clone()].into_iter().chain(cells).collect());
        }
        let (model, count) = (&found.model, numbers::count(found.count));
        table.notes.push(match found.first_after {
            Some(first) => format!(
                "{model}: {} in {count} encounters, the first after {}.",
                numbers::counted(found.collisions.len(), "distinct collision"),
                numbers::count(first)
            ),
            None => format!(
                "{model}: no collision was found in {count} encounters, which does not show that \
                 there is none. The closest came within {:.0} ft.",
                found.closest
            ),
        });
    }
    table
}
