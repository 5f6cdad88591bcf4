//! Verdicts that say nothing about what a model learned.

use crate::ensemble::Ensemble;
use crate::predictor::OutputKind;
use crate::property::{Case, Property};

/// Why a verdict on `property` is vacuous, if it is. For a violation, only the boxes that hold
/// the `witness` count.
pub(super) fn reason(
    model: &Ensemble,
    property: &Property,
    witness: Option<&[f64]>,
) -> Option<String> {
    let counts = |case: &&Case| witness.is_none_or(|input| case.inputs.contains(input));
    property.cases().iter().filter(counts).find_map(|case| {
        let settled = case.violation.settled(model.absent());
        if settled.clauses.is_empty() || settled.clauses.iter().any(Vec::is_empty) {
            Some("it follows from an advisory that the model can never give".to_owned())
        } else if model.kind() == OutputKind::Scores
            && settled.inequalities().any(|part| !part.is_comparison())
        {
            Some("it bounds a cost, but the model gives only class scores".to_owned())
        } else {
            None
        }
    })
}
