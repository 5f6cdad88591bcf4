use acasxu_core::model::ensemble::{Precision, Step, Summation};
use acasxu_core::{Ensemble, Node, OutputKind, Split, Tree};

use super::{fixture, trees};
use crate::models::native;
use crate::{Meaning, Provenance, SourceModel, Target, export};

/// What `version-1.acasxu` holds: every shape, kind of value and step.
fn everything() -> (Ensemble, Provenance) {
    let split = |input, threshold| Split { input, threshold };
    let values = vec![0.0, 0.0, 0.0, 1.5, -2.0, 0.3, -0.0, 4.0];
    let oblivious = Tree::oblivious(vec![split(0, 500.0), split(1, 0.1)], values, 2).unwrap();
    let nodes = [
        Node::Branch { split: split(3, 200.0), low: 2, high: 1 },
        Node::Leaf(0),
        Node::Branch { split: split(4, 600.0), low: 3, high: 4 },
        Node::Leaf(1),
        Node::Leaf(2),
    ];
    let nested = Tree::new(&nodes, &[0.0, 1.0, -1.0], 1).unwrap().for_output(4);
    let bias = Step::Add(vec![0.0, 0.1, 0.0, 0.0, 0.0]);
    let summation = Summation {
        precision: Precision::Single,
        start: vec![0.5, 0.0, 0.0, 0.0, 0.0],
        steps: vec![Step::Multiply(3.0), Step::Divide(2.0), bias, Step::RoundToSingle],
    };
    let ensemble =
        Ensemble::with_summation(5, vec![oblivious, nested], summation, OutputKind::Scores);
    let ensemble = ensemble.unwrap().with_absent(vec![false, false, true, false, false]).unwrap();
    (ensemble, Provenance { region: Some("2_9".into()), demo: true })
}

fn encode(ensemble: &Ensemble, provenance: &Provenance) -> Vec<u8> {
    let source = SourceModel::new(ensemble.clone(), Meaning::Costs);
    native::write(&SourceModel { provenance: provenance.clone(), ..source })
}

#[test]
fn version_1_opens_and_is_what_we_write() {
    let (stored, (ensemble, provenance)) = (fixture("version-1.acasxu"), everything());
    assert_eq!(encode(&ensemble, &provenance), stored);
    let found = trees(&stored).unwrap();
    assert_eq!((found.ensemble, found.provenance), (ensemble, provenance));
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let mut stored = fixture("version-1.acasxu");
    stored[native::MAGIC.len()] = 7;
    let error = trees(&stored).unwrap_err().to_string();
    assert!(error.contains("format version 7") && error.contains("newer acasxu"), "{error}");
}

#[test]
fn any_changed_or_missing_byte_is_noticed() {
    let stored = fixture("version-1.acasxu");
    for at in 0..stored.len() {
        let mut changed = stored.clone();
        changed[at] ^= 1;
        assert!(trees(&changed).is_err() && trees(&stored[..at]).is_err(), "byte {at}");
    }
}

#[test]
fn zeros_are_free_and_singles_take_four_bytes() {
    let size = |value: f64| {
        let splits = vec![Split { input: 0, threshold: 1.0 }; 10];
        let tree = Tree::oblivious(splits, vec![value; 1024], 1).unwrap();
        let ensemble = Ensemble::new(1, 1, vec![tree], OutputKind::Costs).unwrap();
        encode(&ensemble.negated(), &Provenance::default()).len()
    };
    assert_eq!([size(0.5), size(0.1)], [size(0.0) + 4 * 1024, size(0.0) + 8 * 1024]);
}

#[test]
fn every_loss_in_another_format_is_named() {
    let source = trees(&fixture("version-1.acasxu")).unwrap();
    let causes = |target| export(&source, target).unwrap().loss.map(|loss| loss.causes.len());
    let targets = [Target::Native, Target::Onnx, Target::Vote, Target::Silva];
    // Single precision; and then the factor, the divisor and the absent output.
    assert_eq!(targets.map(causes), [None, Some(1), Some(4), Some(4)]);
}
