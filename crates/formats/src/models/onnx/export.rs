//! A model as an ONNX graph in double precision. Only `TreeEnsemble`, of `ai.onnx.ml` 5, gives
//! doubles; its leaves have one value each, so a tree is written once for each of its outputs.

use acasxu_core::model::ensemble::Step;
use acasxu_core::{Ensemble, Error, Node, Result, Tree};
use prost::Message;

use super::proto::{self, Attribute, DOUBLE, INT64, Operator, Tensor, UINT8};
use crate::models::source::{Meaning, Metadata, SourceModel};

const IR_VERSION: i64 = 10;
const ML_DOMAIN: &str = "ai.onnx.ml";
const OPSETS: [(&str, i64); 2] = [("", 21), (ML_DOMAIN, 5)];
const INPUT: &str = "inputs";

/// The file for a model that adds its trees from zero, in `f64`.
pub fn write(source: &SourceModel) -> Result<Vec<u8>> {
    let metadata = serde_json::to_string(&Metadata::of(source)).map_err(Error::new)?;
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "acasxu".into(),
        graph: Some(graph(&source.ensemble, source.meaning)),
        opset_import: OPSETS
            .map(|(domain, version)| proto::Opset { domain: domain.into(), version })
            .into(),
        metadata_props: vec![proto::Property { key: Metadata::KEY.into(), value: metadata }],
        functions: Vec::new(),
    };
    Ok(model.encode_to_vec())
}

fn graph(ensemble: &Ensemble, meaning: Meaning) -> proto::Graph {
    let (output, pick, worst) = match meaning {
        Meaning::Costs => ("costs", Some("ArgMin"), f64::INFINITY),
        Meaning::Regression => ("values", None, f64::INFINITY),
        _ => ("scores", Some("ArgMax"), f64::NEG_INFINITY),
    };
    let operation = |step: &Step| match step {
        Step::Multiply(by) => Some(("Mul", vec![*by])),
        Step::Divide(by) => Some(("Div", vec![*by])),
        Step::Add(terms) => Some(("Add", terms.clone())),
        Step::RoundToSingle => None,
    };
    let mut operations: Vec<_> = ensemble.summation().steps.iter().filter_map(operation).collect();
    let prices = ensemble.absent().iter().map(|&absent| if absent { worst } else { 0.0 });
    operations.extend(ensemble.absent().contains(&true).then(|| ("Add", prices.collect())));
    let last = operations.len();
    let stage = |at: usize| if at == last { output.to_owned() } else { format!("sums_{at}") };
    let trees = operator("TreeEnsemble", vec![INPUT.into()], stage(0));
    let mut graph = proto::Graph {
        name: "ensemble".into(),
        node: vec![Operator { domain: ML_DOMAIN.into(), attribute: attributes(ensemble), ..trees }],
        initializer: Vec::new(),
        input: vec![rows(INPUT, DOUBLE, Some(ensemble.inputs()))],
        output: vec![rows(output, DOUBLE, Some(ensemble.outputs()))],
    };
    for (at, (operation, operand)) in operations.into_iter().enumerate() {
        let name = format!("operand_{at}");
        graph.node.push(operator(operation, vec![stage(at), name.clone()], stage(at + 1)));
        graph.initializer.push(Tensor { name, ..doubles(&operand) });
    }
    add_label(&mut graph, output, pick);
    graph
}

/// Gives the graph a second output: the column of `output` that the operator `pick` chooses.
pub(super) fn add_label(graph: &mut proto::Graph, output: &str, pick: Option<&str>) {
    if let Some(pick) = pick {
        let attribute = vec![int("axis", 1), int("keepdims", 0)];
        graph
            .node
            .push(Operator { attribute, ..operator(pick, vec![output.into()], "label".into()) });
        graph.output.push(rows("label", INT64, None));
    }
}

/// The lists that `TreeEnsemble` takes. Each pair is for the low side and the high side.
#[derive(Default)]
struct Lists {
    roots: Vec<i64>,
    inputs: Vec<i64>,
    thresholds: Vec<f64>,
    links: [Vec<i64>; 2],
    links_to_leaf: [Vec<i64>; 2],
    outputs: Vec<i64>,
    values: Vec<f64>,
}

impl Lists {
    fn add(&mut self, tree: &Tree, output: usize) {
        let (first_branch, first_leaf) = (self.inputs.len(), self.values.len());
        self.roots.push(first_branch as i64);
        self.values.extend((0..tree.leaf_count()).map(|leaf| tree.value(leaf, output)));
        self.outputs.resize(self.values.len(), output as i64);
        let nodes = || (0..tree.node_count()).map(|number| tree.node(number));
        let mut branches = first_branch..;
        let places: Vec<(usize, bool)> = nodes()
            .map(|node| match node {
                Node::Leaf(leaf) => (first_leaf + leaf, true),
                Node::Branch { .. } => (branches.next().unwrap_or_default(), false),
            })
            .collect();
        for node in nodes() {
            match node {
                Node::Branch { split, low, high } => {
                    self.add_branch(split.input, split.threshold, [places[low], places[high]]);
                }
                // A root must be a split, so both of its sides lead to the only leaf.
                Node::Leaf(_) if places.len() == 1 => self.add_branch(0, 0.0, [places[0]; 2]),
                Node::Leaf(_) => {}
            }
        }
    }

    fn add_branch(&mut self, input: usize, threshold: f64, sides: [(usize, bool); 2]) {
        self.inputs.push(input as i64);
        self.thresholds.push(threshold);
        for (side, (place, is_leaf)) in sides.into_iter().enumerate() {
            self.links[side].push(place as i64);
            self.links_to_leaf[side].push(is_leaf.into());
        }
    }
}

fn attributes(ensemble: &Ensemble) -> Vec<Attribute> {
    let mut lists = Lists::default();
    for tree in ensemble.trees() {
        tree.outputs().for_each(|output| lists.add(tree, output));
    }
    let ([low, high], [low_is_leaf, high_is_leaf]) = (lists.links, lists.links_to_leaf);
    // Mode 0 is `<=`.
    let (dims, raw_data) = (vec![low.len() as i64], vec![0; low.len()]);
    vec![
        int("n_targets", ensemble.outputs() as i64),
        ints("tree_roots", lists.roots),
        ints("nodes_featureids", lists.inputs),
        tensor("nodes_modes", Tensor { dims, data_type: UINT8, raw_data, ..Tensor::default() }),
        tensor("nodes_splits", doubles(&lists.thresholds)),
        ints("nodes_truenodeids", low),
        ints("nodes_trueleafs", low_is_leaf),
        ints("nodes_falsenodeids", high),
        ints("nodes_falseleafs", high_is_leaf),
        ints("leaf_targetids", lists.outputs),
        tensor("leaf_weights", doubles(&lists.values)),
    ]
}

pub(super) fn int(name: &str, value: i64) -> Attribute {
    Attribute { name: name.into(), kind: 2, i: Some(value), ..Attribute::default() }
}

fn tensor(name: &str, value: Tensor) -> Attribute {
    Attribute { name: name.into(), kind: 4, t: Some(value), ..Attribute::default() }
}

fn ints(name: &str, ints: Vec<i64>) -> Attribute {
    Attribute { name: name.into(), kind: 7, ints, ..Attribute::default() }
}

pub(super) fn doubles(values: &[f64]) -> Tensor {
    let raw_data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    Tensor { dims: vec![values.len() as i64], data_type: DOUBLE, raw_data, ..Tensor::default() }
}

pub(super) fn operator(op_type: &str, input: Vec<String>, output: String) -> Operator {
    Operator { op_type: op_type.into(), input, output: vec![output], ..Operator::default() }
}

/// A tensor with any number of rows.
pub(super) fn rows(name: &str, elem_type: i32, width: Option<usize>) -> proto::Value {
    let mut dim = vec![proto::Dimension { length: None, symbol: Some("rows".into()) }];
    dim.extend(width.map(|width| proto::Dimension { length: Some(width as i64), symbol: None }));
    let tensor = Some(proto::TensorType { elem_type, shape: Some(proto::Shape { dim }) });
    proto::Value { name: name.into(), value_type: Some(proto::ValueType { tensor }) }
}
