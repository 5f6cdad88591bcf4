//! The files that `acasxu-check` reads. `docs/proofs.md` gives their layout and its limits.

#[cfg(test)]
mod tests;

use acasxu_core::model::network::Port;
use acasxu_core::property::{Case, Inequality};
use acasxu_core::verify::{NoProof, Proof};
use acasxu_core::{Ensemble, Interval, Model, NetworkModel, Predictor, Property};
use serde_json::{Value, json};

use super::models::native::{self, put_count, put_shape, put_values};
use super::{Meaning, Provenance, SourceModel};

/// The names of the model's file: for an ensemble, and for a network.
pub const MODEL_NAMES: [&str; 2] = ["model.acasxu", "model.network"];
pub const EXTENSION: &str = "proof";

const VERSION: u32 = 1;
const MAX_LEVELS: usize = 2000;

/// A model as the checker reads it.
#[derive(Clone, Debug)]
pub struct ModelCopy {
    pub name: &'static str,
    pub bytes: Vec<u8>,
}

impl ModelCopy {
    pub fn new(model: &Model, provenance: &Provenance) -> Result<Self, NoProof> {
        let (name, bytes) = match model {
            Model::Ensemble(trees) => (MODEL_NAMES[0], ensemble(trees, provenance)?),
            Model::Network(layers) => (MODEL_NAMES[1], network(layers)?),
            _ => return Err(OTHER_KIND),
        };
        let is_narrow = model.inputs().max(model.outputs()) <= 32;
        require(is_narrow, "the checker takes at most 32 inputs and 32 outputs")?;
        Ok(Self { name, bytes })
    }

    /// The file of a `proof` about this model. With `acas_xu`, the checker shows ACAS Xu's names.
    pub fn proof(
        &self,
        property: &Property,
        proof: &Proof,
        acas_xu: bool,
    ) -> Result<Vec<u8>, NoProof> {
        let mut clauses = property.cases().iter().flat_map(|case| &case.violation.clauses);
        let is_short = |clause: &Vec<Inequality>| {
            clause.iter().map(|inequality| 1 + inequality.terms.len()).sum::<usize>() <= 200
        };
        require(clauses.clone().next().is_some(), "the property rules nothing out")?;
        require(clauses.all(is_short), "a clause is longer than the checker takes")?;
        require(proof.depth <= MAX_LEVELS, "the search went more than 2,000 cuts deep")?;
        let cases: Vec<_> = property.cases().iter().zip(&proof.tree_of).map(case).collect();
        let header = json!({
            "property": property.name(),
            "model_checksum": self.bytes.last_chunk().copied().map(u32::from_le_bytes),
            "acas_xu": acas_xu,
            "cases": cases,
        })
        .to_string();
        require(header.len() <= 16 << 20, "the property is larger than the checker takes")?;
        Ok(native::framed(b"\x89ACASPF\n", VERSION, header.as_bytes(), |bytes| {
            put_count(bytes, proof.trees.len());
            proof.trees.iter().for_each(|tree| put_shape(bytes, tree.iter().copied()));
        }))
    }
}

const OTHER_KIND: NoProof = "the checker takes only trees or ReLU layers on the property's inputs";

fn require(is_true: bool, otherwise: NoProof) -> Result<(), NoProof> {
    if is_true { Ok(()) } else { Err(otherwise) }
}

fn case((Case { inputs, violation }, trees): (&Case, &Vec<usize>)) -> Value {
    let inequality = |Inequality { terms, bound, strict }: &Inequality| json!({ "terms": terms, "bound": bound, "strict": strict });
    let clause = |(clause, tree): (&Vec<Inequality>, _)| json!({ "inequalities": Vec::from_iter(clause.iter().map(inequality)), "tree": tree });
    let clauses: Vec<_> = violation.clauses.iter().zip(trees).map(clause).collect();
    json!({ "inputs": inputs, "clauses": clauses })
}

fn ensemble(model: &Ensemble, provenance: &Provenance) -> Result<Vec<u8>, NoProof> {
    let (mut items, mut is_shallow) = (0, true);
    for tree in model.trees() {
        items += tree.node_count() + tree.leaf_count() + tree.values().len();
        is_shallow &= tree.leaf_count() <= MAX_LEVELS || tree.depth() <= MAX_LEVELS;
    }
    require(items <= 50_000_000 && is_shallow, "the trees are larger than the checker takes")?;
    let source = SourceModel::new(model.clone(), Meaning::Costs);
    Ok(native::write(&SourceModel { provenance: provenance.clone(), ..source }))
}

fn network(model: &NetworkModel) -> Result<Vec<u8>, NoProof> {
    let layers = model.dense().ok_or(OTHER_KIND)?.layers();
    let neurons: usize = layers.iter().map(|layer| layer.biases.len()).sum();
    require(neurons <= 4096, "the checker takes at most 4,096 neurons")?;
    let is_tame = |port: &Port| port.scaling.mean.abs().max(port.scaling.range.abs()) < 1e100;
    require(model.output_ports().iter().all(is_tame), "the outputs are scaled past 1e100")?;

    let port = |neuron: usize, Port { scaling, .. }: &Port| json!({ "neuron": neuron, "mean": scaling.mean, "range": scaling.range });
    let mut inputs = vec![Value::Null; model.inputs()];
    for (neuron, input) in model.input_ports().iter().enumerate() {
        let limits = input.limits.intersect(Interval::FINITE);
        inputs[input.position] = json!([port(neuron, input), limits]);
    }
    let mut outputs = vec![Value::Null; model.outputs()];
    for (neuron, output) in model.output_ports().iter().enumerate() {
        outputs[output.position] = port(neuron, output);
    }
    let shapes: Vec<_> = layers
        .iter()
        .map(|each| json!({ "neurons": each.biases.len(), "relu": each.relu }))
        .collect();
    let header = json!({ "inputs": inputs, "outputs": outputs, "layers": shapes }).to_string();
    Ok(native::framed(b"\x89ACASNN\n", VERSION, header.as_bytes(), |bytes| {
        for layer in layers {
            for (weights, bias) in layer.weights.chunks(layer.inputs).zip(&layer.biases) {
                let row = weights.iter().chain([bias]).map(|&value| f64::from(value));
                put_values(bytes, &Vec::from_iter(row));
            }
        }
    }))
}
