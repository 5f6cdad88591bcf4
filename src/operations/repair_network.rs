//! Repairing a network by training it further, and measuring how much that changed.

use acasxu_core::property::{Case, disjoint_cases};
use acasxu_core::random::{self, Random};
use acasxu_core::{InputBox, Interval, Model, Property, Result, VerifyOptions};
use acasxu_domain::train::{Retrained, retrain};
use acasxu_domain::{Advisory, Input};
use rand::Rng;
use rand::seq::SliceRandom;

use super::repair::{Changes, sample_changes, violating};

/// The inputs at which a network is held to its own outputs, and those that measure a change.
const ANCHORS: usize = 100_000;
const DOMAIN_DRAWS: usize = 100_000;
const BOX_DRAWS: usize = 10_000;

pub(super) fn repair_network(
    original: &Model,
    properties: &[Property],
    options: &VerifyOptions,
) -> Result<(Model, Changes)> {
    let (domain, mut random) = (Input::domain_box(), random::stream(0, &[]));
    let mut anchors = uniform(&[&domain], ANCHORS, &mut random);
    // Collisions are decided at close range, where few uniform inputs lie.
    for row in anchors.chunks_mut(Input::COUNT).step_by(2) {
        row[Input::Rho.index()] *= random.r#gen::<f64>().powi(2);
    }
    let Retrained { model, rounds, witnesses } = retrain(original, properties, &anchors, options)?;

    let changed_share = |boxes: &[&InputBox], draws| match rounds {
        0 => Ok(Interval::point(0.0)),
        _ => sample_changes([original, &model], boxes, draws, options).map(|found| found.interval),
    };
    let added = Advisory::ALL.into_iter().zip(original.absent().into_iter().zip(model.absent()));
    let mut changes = Changes {
        training_rounds: rounds,
        added_advisories: added.filter(|(_, (was, is))| was != is).map(|at| at.0.name()).collect(),
        changed_share: changed_share(&[&domain], DOMAIN_DRAWS)?,
        ..Changes::default()
    };
    for (property, witnesses) in properties.iter().zip(witnesses) {
        let rows = uniform(&Vec::from_iter(property.boxes()), BOX_DRAWS, &mut random);
        let cases = disjoint_cases(property.cases(), &|| options.cancel.check())?;
        let share = changed_share(&Case::boxes(&cases), BOX_DRAWS)?;
        changes.changed_share_by_property.insert(property.name().into(), share);
        changes.repaired_inputs.push(violating(original, property, &[witnesses, rows].concat())?);
    }
    Ok((model, changes))
}

/// Rows from `boxes`, each box as likely as any other.
pub(super) fn uniform(boxes: &[&InputBox], count: usize, random: &mut Random) -> Vec<f64> {
    let mut rows = Vec::new();
    for _ in 0..count {
        let Some(inputs) = boxes.choose(random) else { break };
        rows.extend(inputs.iter().map(|side| side.lo + side.width() * random.r#gen::<f64>()));
    }
    rows
}
