//! Finding many inputs at which a model violates a property, or nearly does.
//!
//! The verifier gives one witness, and slowly if it lies in a sliver. Training needs thousands.

use acasxu_core::property::Case;
use acasxu_core::random::Random;
use acasxu_core::{Interval, Model, Predictor, Property, Result};
use rand::Rng;
use rand::seq::SliceRandom;

/// The first generation is drawn from the boxes, and each later one around the worst so far.
const GENERATIONS: [usize; 4] = [20_000, 4000, 4000, 4000];

/// How many of a generation are kept, and are the parents of the next.
const KEPT: usize = 400;

/// The worst inputs that were found.
pub(super) struct Worst {
    /// Row after row.
    pub rows: Vec<f64>,
    /// One of them that violates the property.
    pub witness: Option<Vec<f64>>,
}

type Candidate<'a> = (&'a Case, Vec<f64>);

/// Searches the boxes of `property`, and the surroundings of a `witness` that is known.
pub(super) fn worst_inputs(
    model: &Model,
    property: &Property,
    witness: Option<Vec<f64>>,
    random: &mut Random,
) -> Result<Worst> {
    let case_of = |input: &[f64]| property.cases().iter().find(|case| case.inputs.contains(input));
    let known = witness.clone().and_then(|input| Some((case_of(&input)?, input)));
    let mut worst = Worst { rows: witness.clone().unwrap_or_default(), witness };
    let mut parents: Vec<Candidate> = Vec::new();
    for count in GENERATIONS {
        let child = |number: usize| match known.as_ref().filter(|_| number.is_multiple_of(4)) {
            Some(known) => near(known, random),
            None => match parents.choose(random) {
                Some(parent) => near(parent, random),
                None => anywhere(property, random),
            },
        };
        let children = Vec::from_iter((0..count).map(child));
        let rows = Vec::from_iter(children.iter().flat_map(|child| &child.1).copied());
        let outputs = model.predict_rows(&rows)?;
        let each = children.into_iter().zip(outputs.chunks(model.outputs()));
        let mut ranked = Vec::from_iter(each.map(|(it, at)| (it.0.violation.margin(at), it)));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        if ranked[0].0 > 0.0 {
            worst.witness = Some(ranked[0].1.1.clone());
        }
        parents = ranked.into_iter().take(KEPT).map(|each| each.1).collect();
        worst.rows.extend(parents.iter().flat_map(|parent| &parent.1));
    }
    Ok(worst)
}

/// An input in some box of `property`. Many lie on faces, where a network's extremes often are.
pub(super) fn anywhere<'a>(property: &'a Property, random: &mut Random) -> Candidate<'a> {
    let case = property.cases().choose(random).expect("a property has a case");
    let along = |side: &Interval| {
        let share = random.gen_range(-0.2..1.2f64).clamp(0.0, 1.0);
        side.nearest((1.0 - share) * side.lo + share * side.hi)
    };
    (case, case.inputs.iter().map(along).collect())
}

/// An input in the same box. Each value moves on a scale of its own, so that some follow a sliver.
fn near<'a>((case, input): &Candidate<'a>, random: &mut Random) -> Candidate<'a> {
    let moved = case.inputs.iter().zip(input).map(|(side, at)| {
        let step = random.gen_range(-1.0..1.0) / f64::from(1 << random.gen_range(1..10));
        side.nearest(at + (step * side.hi - step * side.lo))
    });
    (case, moved.collect())
}
