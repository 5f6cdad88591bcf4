//! Repairing a network by training it further, and measuring how much that changed.

use acasxu_core::model::lowest;
use acasxu_core::random::{self, Random};
use acasxu_core::{InputBox, Interval, Model, Predictor, Property, Result, VerifyOptions};
use acasxu_domain::simulate::wilson;
use acasxu_domain::train::{Retrained, retrain};
use acasxu_domain::{Advisory, Input};
use rand::Rng;
use rand::seq::SliceRandom;

use super::repair::{Changes, violating};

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

    let changed_share = |rows: &[f64]| -> Result<Interval> {
        if rounds == 0 {
            return Ok(Interval::point(0.0));
        }
        let (before, after) = (original.predict_rows(rows)?, model.predict_rows(rows)?);
        let pairs = before.chunks(Advisory::COUNT).zip(after.chunks(Advisory::COUNT));
        let changed = pairs.filter(|(before, after)| lowest(before) != lowest(after)).count();
        Ok(wilson(changed as u64, (rows.len() / Input::COUNT) as u64))
    };
    let added = Advisory::ALL.into_iter().zip(original.absent().into_iter().zip(model.absent()));
    let mut changes = Changes {
        added_trees: 0,
        training_rounds: rounds,
        added_advisories: added.filter(|(_, (was, is))| was != is).map(|at| at.0.name()).collect(),
        changed_share: changed_share(&uniform(&[&domain], DOMAIN_DRAWS, &mut random))?,
        changed_share_by_property: Default::default(),
        overrides: None,
        repaired_inputs: Vec::new(),
    };
    for (property, witnesses) in properties.iter().zip(witnesses) {
        let rows = uniform(&Vec::from_iter(property.boxes()), BOX_DRAWS, &mut random);
        changes.changed_share_by_property.insert(property.name().into(), changed_share(&rows)?);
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
