//! How a property was read, as text.

use super::phrases;
use super::phrases::region_list;
use crate::acas::specification::{Specification, inequality};

pub(crate) fn describe(specification: &Specification) -> String {
    let Specification { property, regions, description, .. } = specification;
    let mut lines = vec![format!("{}: {description}", property.name())];
    lines.push(format!("  regions  {}", region_list(regions)));
    for alike in property.cases().chunk_by(|a, b| a.violation == b.violation) {
        lines.extend(
            alike.iter().map(|case| format!("  box      {}", phrases::sides(&case.inputs))),
        );
        for (number, clause) in alike[0].violation.clauses.iter().enumerate() {
            let all: Vec<String> = clause.iter().map(inequality).collect();
            lines.push(format!(
                "  {:<9}{}",
                if number == 0 { "unsafe" } else { "or" },
                all.join(" and ")
            ));
        }
    }
    lines.join("\n")
}
