//! `acasxu-check` against brute force, on proofs that are right, altered, or from a faulty search.

mod ensembles;
mod networks;

use std::time::Duration;

use acasxu_core::property::Case;
use acasxu_core::random::Random;
use acasxu_core::verify::Proof;
use acasxu_core::verify::prove;
use acasxu_core::{Model, Property, Provable, Split, VerifyOptions};

use crate::Provenance;
use crate::proof::ModelCopy;

/// The proof of a search that says `holds`, if it gives one.
fn proof_of(model: &Model, property: &Property, options: &VerifyOptions) -> Option<Proof> {
    prove(Provable::of(model).unwrap(), property, options, true).unwrap().1?.ok()
}

/// A proof that leaves all cutting to the checker.
fn no_advice(property: &Property) -> Proof {
    let tree_of = property.cases().iter().map(|case| vec![0; case.violation.clauses.len()]);
    Proof { trees: vec![vec![None]], tree_of: tree_of.collect(), depth: 0 }
}

/// The files of the model and the proof. Their checksums are right, whatever `proof` was made for.
fn files(model: &Model, property: &Property, proof: &Proof) -> [Vec<u8>; 2] {
    let copy = ModelCopy::new(model, &Provenance::default()).unwrap();
    let proof = copy.proof(property, proof, false).unwrap();
    [copy.bytes, proof]
}

fn check_files([model, proof]: &[Vec<u8>; 2]) -> Result<usize, String> {
    let model = acasxu_check::Model::read(model)?;
    acasxu_check::Proof::read(proof, &model)?.check(Duration::MAX)
}

fn check(model: &Model, property: &Property, proof: &Proof) -> Result<usize, String> {
    check_files(&files(model, property, proof))
}

/// What the checker predicts with its copy of `model`.
fn its_prediction(model: &Model, input: &[f64]) -> Vec<f64> {
    let copy = ModelCopy::new(model, &Provenance::default()).unwrap();
    acasxu_check::Model::read(&copy.bytes).unwrap().predict(input).unwrap()
}

fn with_cases(property: &Property, change: impl FnMut(&mut Case)) -> Property {
    let mut cases = property.cases().to_vec();
    cases.iter_mut().for_each(change);
    Property::from_cases(property.name().into(), cases, property.outputs()).unwrap()
}

/// The same proof with cuts moved, turned to other inputs, or advised for other clauses.
fn with_wrong_advice(mut proof: Proof, inputs: usize, random: &mut Random) -> Proof {
    use rand::Rng;
    for Split { input, threshold } in proof.trees.iter_mut().flatten().flatten() {
        match random.gen_range(0..12) {
            0 => *input = random.gen_range(0..inputs),
            1 => *threshold = threshold.next_up(),
            2 => *threshold = threshold.next_down(),
            3 => *threshold = random.gen_range(-2.0..3.0),
            4 => *threshold = [f64::INFINITY, f64::NEG_INFINITY][random.gen_range(0..2)],
            _ => {}
        }
    }
    for tree in proof.tree_of.iter_mut().flatten() {
        *tree = if random.gen_bool(0.2) { random.gen_range(0..proof.trees.len()) } else { *tree };
    }
    proof
}
