//! Looking for violations by local search, for models that cannot be proved.

use std::time::Instant;

use rayon::prelude::*;

use super::climb::Climb;
use super::options::{Budget, VerifyOptions};
use super::vacuity;
use super::verdict::{Outcome, Stats, StopReason, Undecided, Verdict, Witness};
use crate::error::Result;
use crate::model::{Model, Predictor};
use crate::property::{Interior, Property};
use crate::random;

/// The samples of a search that has no budget.
const SAMPLES: u64 = 200_000;
const SAMPLES_PER_CLIMB: u64 = 4096;
/// Climbs run in rounds, so that the witness does not depend on the threads.
const CLIMBS_PER_ROUND: u64 = 8;

/// Samples the property's boxes, and climbs toward the inputs that come closest to violating it.
///
/// The verdict is violated or unknown, never holds. The search goes on until its budget is spent.
/// A node is one sample, and with neither a timeout nor a node budget there are 200,000.
///
/// ```
/// # use acasxu_core::*;
/// # fn example(code: &Model, property: &Property) -> Result<()> {
/// if let Verdict::Violated(witness) = falsify(code, property, &VerifyOptions::default())?.verdict {
///     println!("violated at {:?}", witness.input);
/// }
/// # Ok(()) }
/// ```
pub fn falsify(model: &Model, property: &Property, options: &VerifyOptions) -> Result<Outcome> {
    let (kind, absent) = (model.kind(), &model.absent());
    let start = Instant::now();
    property.check_fits(model.inputs(), model.outputs())?;
    let (budget, cases) = (Budget::starting_now(options), property.full_cases());
    let polytopes = property.polytopes().iter().zip(cases);
    let interiors = Vec::from_iter(polytopes.map(|(own, case)| Interior::new(own, &case.inputs)));
    // No search can help if no outputs of this model are unsafe.
    let is_hopeless = cases.iter().all(|case| {
        case.violation.without_absent(absent).without_contradictions().clauses.is_empty()
    });
    let is_timed = budget.deadline.is_some() && !is_hopeless;
    let samples = options.node_budget.unwrap_or(if is_timed { u64::MAX } else { SAMPLES });
    let climb = |number: u64| {
        let (case, turn) = (&cases[number as usize % cases.len()], number / cases.len() as u64);
        let quota = samples.saturating_sub(number * SAMPLES_PER_CLIMB).min(SAMPLES_PER_CLIMB);
        // A short scatter starts climbs on many hills; a long one finds small ones on a plain.
        let scattered = quota * [4, 1, 12, 1][turn as usize % 4] / 16;
        let mut climb = Climb::new(model, case, random::stream(options.seed, &[number]));
        climb.interior = interiors.get(number as usize % cases.len());
        let is_over = |climb: &Climb| climb.has_witness() || budget.is_late();
        let nodes = climb.run(quota, scattered, is_over)?;
        Ok((nodes, climb.best.filter(|best| best.is_unsafe)))
    };
    let mut stats = Stats::default();
    let mut verdict =
        Verdict::Unknown(Undecided { reason: StopReason::OnlySampled, proved_share: 0.0 });
    'search: for first in
        (0..samples.div_ceil(SAMPLES_PER_CLIMB)).step_by(CLIMBS_PER_ROUND as usize)
    {
        let round = (first..first + CLIMBS_PER_ROUND).into_par_iter().map(climb);
        for (nodes, found) in round.collect::<Result<Vec<_>>>()? {
            stats.nodes += nodes;
            let Some(input) = found.map(|peak| peak.input) else { continue };
            let output = model.predict_rows(&input)?;
            if let Some(tie) = property.witness_is_a_tie(&input, &output) {
                verdict = Verdict::Violated(Witness { input, output, tie });
                break 'search;
            }
        }
        if budget.is_late() {
            break;
        }
    }
    let vacuous = vacuity::reason(kind, absent, property, &verdict);
    Ok(Outcome { vacuous, ..Outcome::new(verdict, stats, start) })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::property::{Relation, Requirement};
    use crate::space::{InputBox, Interval};

    /// Minus the distance from a point, in five inputs.
    struct Cone;

    impl Predictor for Cone {
        fn inputs(&self) -> usize {
            5
        }

        fn outputs(&self) -> usize {
            1
        }

        fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
            let height = |row: &[f64]| -row.iter().map(|x| (x - 0.3).abs()).sum::<f64>();
            Ok(rows.chunks(5).map(height).collect())
        }
    }

    fn search_for(height: f64, options: VerifyOptions) -> Outcome {
        let below = Requirement::Linear(vec![(0, 1.0)], Relation::Below, height);
        let cube = InputBox::new([Interval::new(0.0, 1.0); 5]);
        falsify(
            &Model::Function(std::sync::Arc::new(Cone)),
            &Property::new("p", [cube], &below, 1).unwrap(),
            &options,
        )
        .unwrap()
    }

    #[test]
    fn a_climb_finds_what_one_sample_in_ten_to_the_twenty_would() {
        assert_eq!(search_for(-1e-4, VerifyOptions::default()).verdict.name(), "violated");
    }

    #[test]
    fn a_search_in_vain_spends_its_whole_budget() {
        let options = VerifyOptions::default();
        assert_eq!(search_for(1.0, options.with_node_budget(10_000)).stats.nodes, 10_000);
        let timed = search_for(
            1.0,
            VerifyOptions { timeout: Some(Duration::from_millis(500)), ..options.clone() },
        );
        assert!(timed.seconds >= 0.5 && timed.verdict.name() == "unknown");
    }
}
