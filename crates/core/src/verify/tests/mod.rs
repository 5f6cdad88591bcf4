//! Both engines against brute force over every cell. `ACASXU_TEST_CASES` asks for more cases.

mod budgets;
mod edges;
mod winners;

use proptest::collection::vec;
use proptest::prelude::any;
use proptest::sample::{Index, select};

use super::robustness::Radius;
use super::*;
use crate::model::ensemble::Split;
use crate::model::lowest;
use crate::space::{InputBox, Interval};
use crate::tests::*;

#[test]
fn verdicts_equal_brute_force() {
    let held = for_cases(4000, queries, |((model, property), seed)| {
        let holds = violating_cells(&model, &property).0.is_empty();
        for options in every_search(seed) {
            let verdict = verify(&model, &property, &options).map(|outcome| outcome.verdict.name());
            assert_eq!(verdict, Ok(if holds { "holds" } else { "violated" }), "{options:?}");
        }
        holds
    });
    assert!((0.1..0.9).contains(&held), "{held} of the cases hold");
}

#[test]
fn violating_boxes_shares_and_margins_equal_brute_force() {
    let partial = for_cases(600, queries, |((model, property), seed)| {
        let (bad, good) = violating_cells(&model, &property);
        let margin = |cell: &InputBox| {
            let (input, output) = (cell.middle(), model.predict(&cell.middle()));
            let covering = property.cases().iter().filter(|case| case.inputs.contains(&input));
            covering
                .map(|case| case.violation.without_absent(model.absent()).margin(&output))
                .fold(f64::NEG_INFINITY, f64::max)
        };
        let worst = bad.iter().chain(&good).map(margin).fold(f64::NEG_INFINITY, f64::max);
        let size = bound_outputs(&model, &InputBox::new(vec![Interval::FINITE; model.inputs()]));
        let size = size
            .iter()
            .flat_map(|b| [b.lo.abs(), b.hi.abs()])
            .filter(|end| end.is_finite())
            .fold(1.0, f64::max);

        for options in &every_search(seed)[1..3] {
            let found = violations(&model, &property, options).unwrap();
            let holding = |cell: &InputBox| {
                found.boxes.iter().filter(|b| b.intersect(cell).is_some()).count()
            };
            assert!(found.complete && found.share.lo == found.share.hi);
            assert!(good.iter().all(|cell| holding(cell) == 0));
            for cell in &bad {
                let [lo, hi] = [0, 1].map(|end| {
                    cell.iter().map(|&side| <[f64; 2]>::from(side)[end]).collect::<Vec<_>>()
                });
                let holders =
                    |input: &[f64]| found.boxes.iter().filter(|b| b.contains(input)).count();
                assert_eq!((holders(&lo), holders(&hi)), (1, 1));
            }
            let Interval { lo, hi } = found.worst_margin;
            assert!(
                lo == hi && (lo == worst || (lo - worst).abs() <= 1e-14 * size),
                "{lo}, {hi}, {worst}"
            );
            // Volume means little for a side that is a few floats wide.
            let first = property.boxes().next().unwrap();
            let is_alike = |b: &InputBox| {
                b.iter()
                    .zip(first.iter())
                    .all(|(b, a)| b.width().min(a.width()) > 0.01 || a == b && a.width() == 0.0)
            };
            if property.boxes().all(is_alike) {
                let volume = |cell: &InputBox| -> f64 {
                    cell.iter()
                        .zip(first.iter())
                        .filter(|(_, all)| all.width() > 0.0)
                        .map(|(side, _)| side.width())
                        .product()
                };
                let [bad, good] = [&bad, &good].map(|cells| cells.iter().map(volume).sum::<f64>());
                assert!((found.share.lo - bad / (bad + good)).abs() < 1e-9);
            }
        }
        !bad.is_empty() && !good.is_empty()
    });
    assert!(partial > 0.2, "only {partial} of the cases are violated in part");
}

#[test]
fn ranges_and_classes_equal_brute_force() {
    let ranges = |family: Family| (family.model(), family.inputs(), any::<[Index; 2]>(), SEEDS);
    for_cases(
        300,
        || Family::any(ranges),
        |(model, inputs, [a, b], seed)| {
            let classes: Vec<_> = equivalence_classes(&model, &inputs).unwrap().collect();
            let outputs = cells(&model, &[&inputs]).into_iter().map(|cell| {
                let output = model.predict(&cell.middle());
                let holding: Vec<_> = classes
                    .iter()
                    .filter(|class| class.inputs.intersect(&cell).is_some())
                    .collect();
                assert!(matches!(holding[..], [class] if class.output == output));
                output
            });
            let outputs: Vec<Vec<f64>> = outputs.collect();
            let present: Vec<usize> =
                (0..model.outputs()).filter(|&y| !model.absent()[y]).collect();
            let (a, b) = (*a.get(&present), *b.get(&present));
            let terms = if a == b { vec![(a, 1.0)] } else { vec![(a, 1.0), (b, -1.0)] };
            let value =
                |output: &[f64]| terms.iter().map(|&(y, weight)| weight * output[y]).sum::<f64>();
            let values = outputs.iter().map(|output| value(output));
            let (least, most) =
                (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));

            let range =
                output_range(&model, &inputs, &terms, &every_search(seed)[seed as usize % 3])
                    .unwrap();
            let Interval { lo, hi } = range.bounds;
            assert!(range.is_exact());
            assert!(lo == least || a != b && lo == least.next_down(), "{lo} for {least}");
            assert!(hi == most || a != b && hi == most.next_up(), "{hi} for {most}");
            assert!(
                value(&model.predict(&range.lowest_at)) <= lo.next_up()
                    && inputs.contains(&range.lowest_at)
            );
            true
        },
    );
}

#[test]
fn stability_and_radii_equal_brute_force() {
    let near = |family: Family| {
        let each = |values: &'static [f64]| vec(select(values), family.inputs);
        (family.model(), each(&[0.0, -0.5, 0.25, 0.5, 1.0, 1.5]), each(&[0.25, 0.5, 1.0]))
    };
    let cases = || (Family::any(near), any::<[bool; 2]>(), SEEDS);
    let stable = for_cases(600, cases, |((model, input, epsilon), [ties_change, wraps], seed)| {
        let clip = InputBox::new(vec![Interval::new(-0.5, 2.0); input.len()]);
        // In half of the cases the first input wraps around.
        let circle = crate::space::Circle { input: 0, domain: clip[0], period: 2.5 };
        let circles = Vec::from_iter(wraps.then_some(circle));
        let turns = if wraps { vec![0.0, 2.5, -2.5] } else { vec![0.0] };
        let noise = Noise { epsilon, clip, circles, ties_change };
        let answer = lowest(&model.predict(&input));
        let changes = |input: &[f64]| {
            let output = model.predict(input);
            let beats = |rival: usize| {
                output[rival] < output[answer]
                    || noise.ties_change && output[rival] == output[answer]
            };
            (0..output.len()).any(|rival| rival != answer && beats(rival))
        };
        let changing: Vec<InputBox> = cells(&model, &[&noise.clip])
            .into_iter()
            .filter(|cell| changes(&cell.middle()))
            .collect();
        let change = |cell: &InputBox, index: usize| {
            let turns = if index == 0 { &turns[..] } else { &[0.0] };
            let each = turns.iter().map(|turn| input[index] + turn);
            each.map(|x| (cell[index].nearest(x) - x).abs()).fold(f64::INFINITY, f64::min)
        };
        let distance = |cell: &InputBox| {
            (0..input.len()).map(|at| change(cell, at) / noise.epsilon[at]).fold(0.0, f64::max)
        };
        let sides = input.iter().zip(&noise.epsilon).map(|(x, e)| Interval::new(x - e, x + e));
        let mut near = vec![InputBox::new(sides)];
        // An interval that only touches the seam does not cross it.
        let Interval { lo, hi } = near[0][0];
        for turn in turns.iter().filter(|&&turn| turn > 0.0 && lo < -0.5 || turn < 0.0 && hi > 2.0)
        {
            near.push(near[0].clone());
            near.last_mut().unwrap()[0] = Interval::new(lo + turn, hi + turn);
        }
        let nearest = changing.iter().map(distance).fold(f64::INFINITY, f64::min);

        let options = every_search(seed)[seed as usize % 3].clone();
        let (given, stability) = noise.stability((&model).into(), &input, &options).unwrap();
        let is_stable = changing.iter().all(|cell| near.iter().all(|near| !cell.meets(near)));
        assert_eq!((given, stability == Stability::Stable), (answer, is_stable));
        if let Stability::Unstable(witness) = stability {
            assert!(near.iter().any(|near| near.contains(&witness)));
            assert!(noise.clip.contains(&witness) && changes(&witness));
        }
        let splits: Vec<Split> = model.trees().iter().flat_map(|tree| tree.splits()).collect();
        let (Radius { bounds, .. }, witness) =
            noise.radius((&model).into(), &splits, &input, &options).unwrap();
        let rounding = if wraps { 1e-14 } else { 1e-300 };
        assert!(
            bounds.lo == bounds.hi
                && (bounds.hi == nearest || (bounds.hi - nearest).abs() < rounding)
        );
        assert_eq!(witness.is_some_and(|witness| changes(&witness)), nearest.is_finite());
        is_stable
    });
    assert!((0.1..0.9).contains(&stable), "{stable} of the cases are stable");
}
