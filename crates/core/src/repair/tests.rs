//! Repairs of random models, checked on every cell.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::model::lowest;
use crate::property::{Relation, Requirement};
use crate::tests::{Family, cells, for_cases};

fn property(family: Family, name: &'static str) -> impl Strategy<Value = Property> {
    let bound = || {
        (0..family.outputs, select(&[Relation::AtMost, Relation::Above][..]), 0..9).prop_map(
            |(y, relation, n)| Requirement::Linear(vec![(y, 1.0)], relation, f64::from(n) / 7.0),
        )
    };
    let either = (bound(), family.ranking()).prop_map(|(a, b)| Requirement::AnyOf(vec![a, b]));
    let rankings = proptest::collection::vec(family.ranking(), 2..4).prop_map(Requirement::AnyOf);
    let requirement = prop_oneof![3 => family.ranking(), 1 => bound(), 1 => either, 2 => rankings];
    (family.inputs(), requirement).prop_map(move |(inputs, requirement)| {
        Property::new(name, [inputs], &requirement, family.outputs).unwrap()
    })
}

#[test]
fn a_repair_meets_every_property_and_changes_only_violating_inputs() {
    let cases =
        |family: Family| (family.model(), ["first", "second"].map(|name| property(family, name)));
    let patched = for_cases(
        500,
        || Family::tame(cases),
        |(model, properties)| {
            let repair = match repair(&model, &properties, &VerifyOptions::default()) {
                Ok(repair) => repair,
                Err(error) => {
                    let lacks_outputs = model.absent().contains(&true)
                        && error.to_string().contains("every advisory");
                    assert!(lacks_outputs || error.to_string().contains("contradict"), "{error}");
                    return false;
                }
            };
            let around = InputBox::new(vec![Interval::new(-2.0, 3.0); model.inputs()]);
            let boxes: Vec<&InputBox> =
                properties.iter().flat_map(Property::boxes).chain([&around]).collect();
            let mut changed = 0.0;
            for cell in cells(&repair.model, &boxes) {
                let input = cell.middle();
                let (before, after) = (model.predict(&input), repair.model.predict(&input));
                let violates =
                    |output: &[f64]| properties.iter().any(|p| p.is_violated_by(&input, output));
                assert!(!violates(&after));
                if lowest(&before) != lowest(&after) {
                    assert!(violates(&before));
                    changed += cell.iter().map(|side| side.width() / 5.0).product::<f64>();
                }
            }
            let share = repair.changed_share(&around);
            assert!(
                share.lo - 1e-9 <= changed && changed <= share.hi + 1e-9,
                "{changed} is not in {share:?}"
            );
            repair.added_trees > 0
        },
    );
    assert!(patched > 0.5, "only {patched} of the cases were patched");
}

#[test]
fn contradicting_properties_are_named_with_a_point() {
    let model = Ensemble::new(1, 3, Vec::new(), crate::OutputKind::Costs).unwrap();
    let property = |name, lo, hi, requirement| {
        Property::new(name, [InputBox::new([Interval::new(lo, hi)])], &requirement, 3).unwrap()
    };
    let properties = [
        property("left", 0.0, 4.0, Requirement::LowestAmong(vec![1])),
        property("harmless", 0.0, 9.0, Requirement::NotLowest(vec![0])),
        property("right", 2.0, 9.0, Requirement::LowestAmong(vec![2])),
    ];
    let error = repair(&model, &properties, &VerifyOptions::default()).unwrap_err().to_string();
    assert!(
        error.starts_with("left and right contradict each other at the input [3.0]"),
        "{error}"
    );
}

#[test]
fn cutting_a_box_until_shifts_suit_it_keeps_to_the_budget() {
    use crate::model::ensemble::{Split, Tree};
    let stump = |input| Tree::oblivious(vec![Split { input, threshold: 0.5 }], vec![0.0, 1.0], 1);
    let trees = (0..10).map(|input| stump(input).unwrap()).collect();
    let model = Ensemble::new(10, 1, trees, crate::OutputKind::Costs).unwrap();
    // The whole box violates, but each of its 1024 cells needs a shift of its own.
    let band = [(Relation::AtLeast, 20.0), (Relation::AtMost, 20.5)]
        .map(|(relation, bound)| Requirement::Linear(vec![(0, 1.0)], relation, bound));
    let boxes = [InputBox::new(vec![Interval::new(0.0, 1.0); 10])];
    let property = Property::new("band", boxes, &Requirement::AllOf(band.into()), 1).unwrap();
    let unlimited = VerifyOptions::default();
    let zones = Zone::all(std::slice::from_ref(&property), &Deadline::starting_now(&unlimited));
    let zones = zones.unwrap();
    let shifts = |options| {
        cells::patch(&model, &zones[0], &Deadline::starting_now(&options)).map(|p| p.shifts.len())
    };
    assert_eq!(shifts(unlimited.clone()), Ok(1024));
    assert!(shifts(unlimited.with_node_budget(100)).is_err());
    assert!(shifts(unlimited.with_node_budget(5000)).is_ok());
}
