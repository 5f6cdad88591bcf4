//! How a property was read, as text.

use super::phrases;
use super::text::region_list;
use crate::acas::Advisory;
use crate::acas::specification::Specification;
use crate::formats::Shortest;
use crate::property::Inequality;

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

fn inequality(inequality: &Inequality) -> String {
    let name = |output: usize| Advisory::ALL[output];
    let (bound, equal) = (inequality.bound, if inequality.strict { "" } else { "=" });
    match inequality.terms[..] {
        [(only, -1.0)] => format!("{} >{equal} {}", name(only), Shortest(0.0 - bound)),
        [(a, 1.0), (b, -1.0)] | [(b, -1.0), (a, 1.0)] if bound == 0.0 => {
            format!("{} <{equal} {}", name(a), name(b))
        }
        ref terms => {
            let term = |&(output, weight): &(usize, f64)| match weight {
                1.0 => name(output).to_string(),
                weight => format!("{}*{}", Shortest(weight), name(output)),
            };
            let sum = terms.iter().map(term).collect::<Vec<_>>().join(" + ");
            format!("{sum} <{equal} {}", Shortest(bound))
        }
    }
}
