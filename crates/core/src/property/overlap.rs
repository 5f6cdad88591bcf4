//! Cutting overlapping boxes into disjoint pieces.

use std::collections::HashMap;

use super::{Case, Condition};
use crate::error::Result;
use crate::limits;
use crate::space::{BoxIndex, InputBox};

/// Gives `take` disjoint pieces that cover `boxes`, each with the positions of all the boxes that
/// hold it. Heavy overlap makes this long, so it stops as soon as `in_time` fails.
pub(crate) fn each_piece(
    boxes: &[&InputBox],
    in_time: &dyn Fn() -> Result<()>,
    mut take: impl FnMut(InputBox, Vec<usize>) -> Result<()>,
) -> Result<()> {
    // Equal boxes are cut as one, or each would be compared with all the others.
    let (mut distinct, mut copies) = (Vec::new(), Vec::<Vec<usize>>::new());
    let mut numbers = HashMap::new();
    for (position, &inputs) in boxes.iter().enumerate() {
        let number = *numbers.entry(inputs.bits()).or_insert(distinct.len());
        if number == distinct.len() {
            distinct.push(inputs);
            copies.push(Vec::new());
        }
        copies[number].push(position);
    }
    let index = BoxIndex::new(distinct.iter().copied());
    let mut cuts = 0;
    // A piece comes from the first box that holds it.
    for (own, &whole) in distinct.iter().enumerate() {
        let mut others: Vec<usize> = index.meeting(whole).filter(|&other| other != own).collect();
        others.sort_unstable();
        let mut pending = vec![(whole.clone(), 0, copies[own].clone())];
        while let Some((part, done, mut holders)) = pending.pop() {
            in_time()?;
            let shared = |at: usize| {
                part.meets(distinct[others[at]]).then(|| (at, others[at], distinct[others[at]]))
            };
            let Some((at, other, inputs)) = (done..others.len()).find_map(shared) else {
                holders.sort_unstable();
                take(part, holders)?;
                continue;
            };
            let outside = part.without(inputs);
            if other > own {
                cuts += outside.len();
                limits::PIECES.check(cuts).map_err(|error| {
                    error
                        .within("the property's boxes overlap too much")
                        .fix("merge those that overlap, or split the property into several files")
                })?;
            }
            pending.extend(outside.into_iter().map(|rest| (rest, at + 1, holders.clone())));
            if other > own {
                holders.extend(&copies[other]);
                pending.extend(part.intersect(inputs).map(|both| (both, at + 1, holders)));
            }
        }
    }
    Ok(())
}

/// Cases with disjoint boxes that the same inputs and outputs violate.
pub fn disjoint_cases(cases: &[Case], in_time: &dyn Fn() -> Result<()>) -> Result<Vec<Case>> {
    let mut disjoint = Vec::new();
    each_piece(&Case::boxes(cases), in_time, |inputs, holders| {
        let violation = Condition::any_of(holders.iter().map(|&at| &cases[at].violation))?;
        disjoint.push(Case { inputs, violation });
        Ok(())
    })?;
    Ok(disjoint)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use rand::Rng;

    use super::*;
    use crate::space::Interval;

    fn pieces(boxes: &[InputBox]) -> (Vec<(InputBox, Vec<usize>)>, usize) {
        let (mut all, steps) = (Vec::new(), Cell::new(0));
        let count = || {
            steps.set(steps.get() + 1);
            Ok(())
        };
        each_piece(&Vec::from_iter(boxes), &count, |piece, holders| {
            all.push((piece, holders));
            Ok(())
        })
        .unwrap();
        (all, steps.get())
    }

    #[test]
    fn each_input_lies_in_one_piece_that_knows_its_boxes() {
        let mut random = crate::random::stream(1, &[]);
        let mut side = || {
            let lo = f64::from(random.gen_range(0..8));
            Interval::new(lo, lo + f64::from(random.gen_range(0..4)))
        };
        let boxes: Vec<InputBox> = (0..60).map(|_| InputBox::new([side(), side()])).collect();
        let (pieces, _) = pieces(&boxes);
        for input in (0..24 * 24).map(|n| [n / 24, n % 24].map(|half| f64::from(half) / 2.0)) {
            let holders = Vec::from_iter((0..60).filter(|&at| boxes[at].contains(&input)));
            let found = pieces.iter().filter(|piece| piece.0.contains(&input));
            let expected = Some(&holders).filter(|holders| !holders.is_empty());
            assert_eq!(Vec::from_iter(found.map(|piece| &piece.1)), Vec::from_iter(expected));
        }
    }

    #[test]
    fn boxes_that_touch_or_repeat_take_a_few_steps_each() {
        let touching = |n: u32| InputBox::new([Interval::new(n.into(), (n + 1).into())]);
        let boxes: Vec<InputBox> = (0..20_000).chain([7; 20_000]).map(touching).collect();
        let (pieces, steps) = pieces(&boxes);
        assert!(pieces.len() == 39_999 && steps < 100_000, "{} in {steps}", pieces.len());
    }
}
