//! Looking for violations by sampling, for models that cannot be verified.

use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::options::{Budget, VerifyOptions};
use super::verdict::{Outcome, Stats, StopReason, Undecided, Verdict, Witness};
use crate::error::Result;
use crate::model::Predictor;
use crate::property::Property;
use crate::space::{InputBox, Interval};

const SAMPLES: u64 = 200_000;
const BATCH: u64 = 1000;
/// After this many batches the search forgets its best input, in case that is a dead end.
const BATCHES_PER_CLIMB: u64 = 10;

/// Samples the property's boxes, and climbs toward the inputs that come closest to violating it.
///
/// The verdict is violated or unknown, never holds. A node is one sample, and without a node
/// budget there are 200,000.
pub fn falsify(
    model: &dyn Predictor,
    property: &Property,
    options: &VerifyOptions,
) -> Result<Outcome> {
    let start = Instant::now();
    property.check_fits(model.inputs(), model.outputs())?;
    let budget = Budget::starting_now(options);
    let samples = options.node_budget.unwrap_or(SAMPLES);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let mut stats = Stats::default();
    let mut verdict =
        Verdict::Unknown(Undecided { reason: StopReason::OnlySampled, proved_share: 0.0 });
    'search: for case in property.cases().iter().cycle() {
        let mut best: Option<(f64, Vec<f64>)> = None;
        for _ in 0..BATCHES_PER_CLIMB {
            if stats.nodes == samples || budget.is_late() {
                break 'search;
            }
            let count = BATCH.min(samples - stats.nodes);
            stats.nodes += count;
            let near = best.as_ref().map(|(_, input)| &input[..]);
            let rows: Vec<f64> =
                (0..count).flat_map(|_| draw(&case.inputs, near, &mut random)).collect();
            let outputs = model.predict_rows(&rows)?;
            for (input, output) in rows.chunks(model.inputs()).zip(outputs.chunks(model.outputs()))
            {
                if output.iter().any(|cost| cost.is_nan()) {
                    continue;
                }
                let margin = case.violation.margin(output);
                if best.as_ref().is_none_or(|(largest, _)| margin > *largest) {
                    best = Some((margin, input.to_vec()));
                }
            }
            let Some((_, input)) = &best else { continue };
            let output = model.predict_rows(input)?;
            if let Some(tie) = property.witness_is_a_tie(input, &output) {
                verdict = Verdict::Violated(Witness { input: input.clone(), output, tie });
                break 'search;
            }
        }
    }
    Ok(Outcome::new(verdict, stats, start))
}

/// An input in the box, often on a face of it, and at a random scale around `near`.
fn draw(inputs: &InputBox, near: Option<&[f64]>, random: &mut impl Rng) -> Vec<f64> {
    let scale = near.map_or(0.6, |_| 0.5 / f64::from(1 << random.gen_range(0..12)));
    let coordinate = |(input, side): (usize, &Interval)| {
        let centre = near.map_or(side.middle(), |near| near[input]);
        side.nearest(centre + random.gen_range(-scale..scale) * side.width().min(f64::MAX))
    };
    inputs.iter().enumerate().map(coordinate).collect()
}
