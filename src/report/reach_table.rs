//! At which speeds the policies are proved never to collide.

use acasxu_domain::reach::SpeedMap;
use acasxu_plot::{speed_shares, speeds};

use super::Table;

/// A row for each policy, and under them the claim.
pub fn reach_table(maps: &[SpeedMap]) -> Table {
    let shares = ["proved", "violated", "unknown", "cells", "seconds"];
    let mut table =
        Table::new("Closed-loop proofs", &["model", "v_own", "v_int", "verdict"], &shares);
    for map in maps {
        let mut row = vec![
            map.model.clone(),
            speeds(map.v_own),
            speeds(map.v_int),
            map.verdict.name().into(),
        ];
        row.extend(speed_shares(map));
        row.extend([map.cells.len().to_string(), format!("{:.1}", map.seconds)]);
        table.rows.push(row);
        if let Some(start) = map.cells.iter().find_map(|cell| cell.collision) {
            table.notes.push(format!(
                "{}: each violated cell has a start that was flown into a collision, such as at \
                 v_own {:.1} and v_int {:.1} ft/s.",
                map.model, start.v_own, start.v_int
            ));
        }
        table
            .notes
            .extend(map.reason.iter().map(|why| format!("{}: unknown where {why}.", map.model)));
    }
    let claims = acasxu_domain::Notes::from_iter(maps.iter().map(|map| map.claim.clone()));
    table
        .notes
        .extend(claims.iter().map(|claim| format!("The claim, at each of the speeds: {claim}")));
    table
}
