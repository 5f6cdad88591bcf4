//! Verdicts that say nothing about what a model learned.

use super::verdict::Verdict;
use crate::model::OutputKind;
use crate::property::{Case, Property};

/// Why a verdict on `property` is vacuous, if it is. For a violation, only the boxes that hold
/// the witness count.
pub(super) fn reason(
    kind: OutputKind,
    absent: &[bool],
    property: &Property,
    verdict: &Verdict,
) -> Option<String> {
    let cannot_fail =
        |case: &Case| case.violation.clone().without_contradictions().clauses.is_empty();
    if property.full_cases().iter().all(cannot_fail) {
        return Some("no outputs at all could violate it".to_owned());
    }
    let counts =
        |case: &&Case| !matches!(verdict, Verdict::Violated(w) if !case.inputs.contains(&w.input));
    property.full_cases().iter().filter(counts).find_map(|case| {
        let rest = case.violation.without_absent(absent);
        if rest.clauses.is_empty() || rest.clauses.iter().any(Vec::is_empty) {
            Some("it follows from an advisory that the model can never give".to_owned())
        } else if kind == OutputKind::Scores
            && rest.inequalities().any(|part| !part.is_comparison())
        {
            Some("it bounds a cost, but the model gives only class scores".to_owned())
        } else {
            None
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::property::{Relation, Requirement};
    use crate::space::{InputBox, Interval};

    #[test]
    fn a_requirement_that_no_outputs_can_fail_is_vacuous() {
        let is_vacuous = |below, from| {
            let either = [(Relation::Below, below), (Relation::AtLeast, from)]
                .map(|(relation, bound)| Requirement::Linear(vec![(0, 1.0)], relation, bound));
            let boxes = [InputBox::new([Interval::point(0.0)])];
            let property = Property::new("p", boxes, &Requirement::AnyOf(either.into()), 1);
            reason(OutputKind::Costs, &[false], &property.unwrap(), &Verdict::Holds).is_some()
        };
        assert!(is_vacuous(1.0, 1.0) && !is_vacuous(1.0, 2.0));
    }
}
