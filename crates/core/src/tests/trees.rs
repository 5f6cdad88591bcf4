//! Brute force over every cell of an ensemble.

use proptest::prelude::Strategy;

use super::Family;
use crate::model::ensemble::Ensemble;
use crate::property::Property;
use crate::space::{InputBox, Interval};
use crate::verify::{Engine, TreeOrder, VerifyOptions};

/// The cells of the grid that all thresholds and all faces make, within any of `boxes`.
pub fn cells(model: &Ensemble, boxes: &[&InputBox]) -> Vec<InputBox> {
    let mut cells = vec![Vec::new()];
    for input in 0..model.inputs() {
        let splits = model.trees().iter().flat_map(|tree| tree.splits());
        let thresholds = splits.filter(|split| split.input == input).map(|split| split.threshold);
        let faces =
            boxes.iter().flat_map(|inputs| [inputs[input].lo.next_down(), inputs[input].hi]);
        let mut ends: Vec<f64> = thresholds.chain(faces).collect();
        ends.sort_by(f64::total_cmp);
        ends.dedup();
        let mut sides: Vec<Interval> =
            ends.windows(2).map(|e| Interval::new(e[0].next_up(), e[1])).collect();
        sides.retain(|side| boxes.iter().any(|inputs| inputs[input].contains(side.hi)));
        let longer = |cell: &Vec<Interval>| {
            sides.iter().map(|&side| [&cell[..], &[side]].concat()).collect::<Vec<_>>()
        };
        cells = cells.iter().flat_map(longer).collect();
        cells.retain(|cell| {
            boxes.iter().any(|b| b.iter().zip(cell).all(|(b, side)| b.contains(side.hi)))
        });
    }
    cells.into_iter().map(InputBox::new).collect()
}

pub fn violating_cells(model: &Ensemble, property: &Property) -> (Vec<InputBox>, Vec<InputBox>) {
    let all = cells(model, &property.boxes().collect::<Vec<_>>());
    all.into_iter()
        .partition(|cell| property.is_violated_by(&cell.middle(), &model.predict(&cell.middle())))
}

/// The seeds that searches are tried with.
pub const SEEDS: std::ops::Range<u64> = 0..999;

pub fn queries() -> impl Strategy<Value = ((Ensemble, Property), u64)> {
    (Family::any(Family::model_and_property), SEEDS)
}

pub fn every_search(seed: u64) -> [VerifyOptions; 4] {
    let vote = VerifyOptions { engine: Engine::Vote, ..VerifyOptions::default() };
    let fast = VerifyOptions::default();
    [
        fast.clone(),
        VerifyOptions { seed, ..fast },
        vote.clone(),
        VerifyOptions { tree_order: TreeOrder::Spread, seed, ..vote },
    ]
}
