//! How a property was read, as text.

use acasxu_core::{InputBox, Property};
use acasxu_domain::acas::specification::{constraint, inequality};
use acasxu_domain::{Region, Specification};

use super::phrases;
use super::phrases::region_list;

/// A property as `property --json` prints it.
#[derive(serde::Serialize)]
pub struct PropertyFacts<'a> {
    name: &'a str,
    description: &'a str,
    regions: &'a [Region],
    boxes: Vec<&'a InputBox>,
    /// The content of its file.
    source: &'a str,
    /// How it was read, in words.
    text: String,
}

impl<'a> PropertyFacts<'a> {
    pub fn of(read: &'a Specification) -> Self {
        let Specification { property, regions, description, source, .. } = read;
        let (name, boxes) = (property.name(), property.boxes().collect());
        Self { name, description, regions, boxes, source, text: describe(read) }
    }
}

pub fn describe(specification: &Specification) -> String {
    let Specification { property, regions, description, .. } = specification;
    let mut lines = vec![format!("{}: {description}", property.name())];
    lines.push(format!("  regions  {}", region_list(regions)));
    lines.extend(cases(property).iter().map(|line| format!("  {line}")));
    lines.join("\n")
}

/// The boxes and the unsafe condition, as far as a report has room for them.
pub(crate) fn statement(specification: &Specification) -> String {
    const MOST_LINES: usize = 12;
    let mut lines = cases(&specification.property);
    if lines.len() > MOST_LINES + 1 {
        let more = lines.split_off(MOST_LINES).len();
        lines.push(format!("and {more} more lines, which `acasxu property` prints"));
    }
    lines.join("\n")
}

fn cases(property: &Property) -> Vec<String> {
    let mut lines = Vec::new();
    let mut polytopes = property.polytopes().iter();
    for alike in property.full_cases().chunk_by(|a, b| a.violation == b.violation) {
        for case in alike {
            lines.push(format!("box      {}", phrases::sides(&case.inputs)));
            let constraints = polytopes.next().into_iter().flat_map(|own| own.constraints());
            lines.extend(constraints.map(|each| format!("where    {}", constraint(each))));
        }
        for (number, clause) in alike[0].violation.clauses.iter().enumerate() {
            let all: Vec<String> = clause.iter().map(inequality).collect();
            lines.push(format!(
                "{:<9}{}",
                if number == 0 { "unsafe" } else { "or" },
                all.join(" and ")
            ));
        }
    }
    lines
}
