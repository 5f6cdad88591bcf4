//! A model of a library that has no file format, handed over as a description and arrays.

use acasxu_core::model::Scaling;
use acasxu_core::model::ensemble::{self, Precision, Summation, damaged};
use acasxu_core::model::network::Layer;
use acasxu_core::{
    Ensemble, Interval, NetworkModel, Node, OutputKind, Predictor, Result, Split, Tree,
};
use serde::Deserialize;

use super::content::{Content, Names, NetworkFile, ReadOptions};
use super::link::Link;
use super::recognise::read_model_bytes;
use super::scaler::{self, Step};
use super::source::{Meaning, SourceModel, each_tree, unsupported};

/// The columns of a tree's array before a node's values: its two links, input and threshold.
const NODE_COLUMNS: usize = 4;

#[derive(Deserialize)]
pub struct Parts {
    body: Body,
    input_names: Vec<String>,
    labels: Vec<String>,
    /// What is done to the inputs before the body sees them.
    scaler: Vec<Step>,
    notes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Body {
    /// The bytes of a model's file.
    File,
    Forest(Forest),
    Network(Network),
}

/// The outputs are `start` plus each tree's leaf, in order, divided by `divisor`.
#[derive(Deserialize)]
struct Forest {
    trees: Vec<TreeShape>,
    inputs: usize,
    start: Vec<f64>,
    divisor: f64,
    /// Whether an input is rounded to single precision before it meets a threshold.
    single_inputs: bool,
    is_classifier: bool,
    /// With one output for two classes, the second wins above this.
    cut: f64,
    /// Whether its probabilities are a softmax or a sigmoid of the sums, and not those themselves.
    is_boosted: bool,
}

/// Its array has a row for each node, the root first. A leaf has a negative first link.
#[derive(Deserialize)]
struct TreeShape {
    outputs: usize,
    first_output: usize,
}

#[derive(Deserialize)]
struct Network {
    layers: Vec<LayerShape>,
    is_classifier: bool,
    /// Whether a classifier gives the logarithms of its probabilities.
    gives_logarithms: bool,
    is_double: bool,
}

/// Its array has a row for each output: the weights, and then the bias.
#[derive(Deserialize)]
struct LayerShape {
    inputs: usize,
    relu: bool,
}

impl Parts {
    /// The model, given the bytes of its `file`, or else an array for each tree or layer.
    pub fn read(self, file: Vec<u8>, arrays: &[Vec<f64>], how: ReadOptions) -> Result<Content> {
        let names = Names { inputs: self.input_names, classes: self.labels };
        let body = match self.body {
            Body::File => read_model_bytes(file, how, &Names::default())?,
            Body::Forest(forest) => forest.read(arrays, names.classes.len())?,
            Body::Network(network) => network.read(arrays)?,
        };
        let mut content = behind(&self.scaler, body.with_names(&names)?)?;
        content.notes().extend(self.notes);
        Ok(content)
    }
}

impl Forest {
    fn read(self, arrays: &[Vec<f64>], classes: usize) -> Result<Content> {
        let trees = each_tree(self.trees.iter().zip(arrays), |_, (shape, rows)| shape.read(rows))?;
        let meaning = match (self.is_classifier, self.start.len(), classes) {
            (true, 1, 2) => Meaning::Binary { cut: self.cut, probability: false },
            (true, ..) => Meaning::ClassScores,
            (false, ..) => Meaning::Regression,
        };
        let sum = Summation { start: self.start, ..Summation::plain(0) };
        let sum = sum.then(ensemble::Step::Divide(self.divisor));
        let ensemble = Ensemble::with_summation(self.inputs, trees, sum, OutputKind::Costs)?;
        let rounding = Vec::from_iter(self.single_inputs.then_some(Step::RoundToSingle));
        let source = SourceModel::new(scaler::fold(&rounding, ensemble)?, meaning);
        let link = if meaning == Meaning::ClassScores { Link::Softmax } else { Link::Sigmoid };
        let link = (self.is_classifier && self.is_boosted).then_some(link);
        Ok(Content::Trees(Box::new(SourceModel { link, ..source })))
    }
}

impl TreeShape {
    fn read(&self, array: &[f64]) -> Result<Tree> {
        let rows = array.chunks_exact(NODE_COLUMNS + self.outputs);
        let node = |(number, row): (usize, &[f64])| {
            let split = Split { input: row[2] as usize, threshold: row[3] };
            match row[0] < 0.0 {
                true => Node::Leaf(number),
                false => Node::Branch { split, low: row[0] as usize, high: row[1] as usize },
            }
        };
        let nodes = Vec::from_iter(rows.clone().enumerate().map(node));
        let values = Vec::from_iter(rows.flat_map(|row| &row[NODE_COLUMNS..]).copied());
        Ok(Tree::new(&nodes, &values, self.outputs)?.for_output(self.first_output))
    }
}

impl Network {
    fn read(self, arrays: &[Vec<f64>]) -> Result<Content> {
        let layer = |(&LayerShape { inputs, relu }, array): (&LayerShape, &Vec<f64>)| {
            let rows = array.chunks_exact(inputs + 1);
            let weights = rows.clone().flat_map(|row| &row[..inputs]).copied().collect();
            Layer { inputs, weights, biases: rows.map(|row| row[inputs]).collect(), relu }
        };
        let layers = self.layers.iter().zip(arrays).map(layer);
        let (network, precision) = match self.is_double {
            true => (NetworkModel::of_double_layers(layers.collect())?, Precision::Double),
            false => {
                (NetworkModel::of_layers(layers.map(|l| l.rounded()).collect())?, Precision::Single)
            }
        };
        let link = if self.gives_logarithms { Link::LogSoftmax } else { Link::Softmax };
        Ok(Content::Network(Box::new(NetworkFile {
            gives_scores: self.is_classifier,
            link: self.is_classifier.then_some(link),
            types: Some([precision; 2]),
            ..NetworkFile::new(Ok(network), "", &[])
        })))
    }
}

/// The model that gives its inputs to `steps` first.
fn behind(steps: &[Step], content: Content) -> Result<Content> {
    match content {
        _ if steps.is_empty() => Ok(content),
        Content::Trees(mut source) => {
            scalings(steps, source.ensemble.inputs())?;
            source.ensemble = scaler::fold(steps, source.ensemble)?;
            source.counts = None;
            Ok(Content::Trees(source))
        }
        Content::Network(mut file) => {
            let network = file.dense()?.clone();
            let units = scalings(steps, network.inputs())?.into_iter();
            let units = units.map(|scaling| (scaling, Interval::FINITE));
            file.network = Ok(network.with_units(units, Scaling::NONE)?);
            Ok(Content::Network(file))
        }
    }
}

/// What `steps` come to for each input. It is an error unless each of them keeps the order.
fn scalings(steps: &[Step], inputs: usize) -> Result<Vec<Scaling>> {
    let mut all = vec![Scaling::NONE; inputs];
    for step in steps {
        let (operands, scaling): (_, fn(f64) -> Scaling) = match step {
            Step::Add(terms) => (terms, |term| Scaling { mean: -term, range: 1.0 }),
            Step::Multiply(factors) => (factors, |by| Scaling { mean: 0.0, range: by.recip() }),
            Step::Divide(divisors) => (divisors, |range| Scaling { mean: 0.0, range }),
            Step::RoundToSingle => continue,
        };
        if operands.len() != inputs {
            return Err(damaged(format!("a scaler has {} of {inputs} inputs", operands.len())));
        }
        for (outer, inner) in all.iter_mut().zip(operands.iter().copied().map(scaling)) {
            if !(inner.mean.is_finite() && inner.range.is_finite() && inner.range > 0.0) {
                return Err(unsupported("a scaler is not a finite shift or a positive factor")
                    .fix("fit the scaler again, on finite numbers"));
            }
            *outer = inner.within(*outer);
        }
    }
    Ok(all)
}
