//! A model of a library that has no file format, handed over as a description and arrays.

use acasxu_core::model::Scaling;
use acasxu_core::model::ensemble::{self, Precision, Summation, damaged};
use acasxu_core::model::network::{Activation, GraphBuilder, NeuronId};
use acasxu_core::{Ensemble, Interval, Node, OutputKind, Predictor, Result, Split, Tree};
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

/// Its values are numbered: the inputs, and then what each step gives.
#[derive(Deserialize)]
struct Network {
    inputs: usize,
    steps: Vec<NetworkStep>,
    outputs: Vec<usize>,
    is_classifier: bool,
    /// Whether a classifier gives the logarithms of its probabilities.
    gives_logarithms: bool,
    is_double: bool,
}

#[derive(Deserialize)]
struct NetworkStep {
    kind: StepKind,
    values: Vec<usize>,
}

/// Unless it says otherwise, the array of a step has one number for each of its values.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum StepKind {
    /// The array has a row of weights for each sum.
    Multiply,
    Shift,
    Scale,
    /// The array has the means, the factors and the biases.
    Normalise,
    /// Of the first half of the values and the second. There is no array.
    Add,
    Subtract,
    /// The array has the slopes below zero.
    Leak,
    /// The array has the floors and the ceilings.
    Clip,
}

impl Parts {
    /// The model, given the bytes of its `file`, or else an array for each tree or step.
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
        let mut builder = GraphBuilder::new(self.inputs)?;
        let mut all = Vec::from_iter(0..self.inputs as NeuronId);
        let neurons = |all: &[NeuronId], values: &[usize]| {
            let found = values.iter().map(|&value| all.get(value).copied());
            found.collect::<Option<Vec<_>>>().ok_or_else(|| damaged("a step takes a later value"))
        };
        for (NetworkStep { kind, values }, array) in self.steps.iter().zip(arrays) {
            let values = neurons(&all, values)?;
            let (first, second) = values.split_at(values.len() / 2);
            let row = |at: usize| array.chunks(values.len().max(1)).nth(at).unwrap_or_default();
            all.extend(match kind {
                StepKind::Multiply => builder.multiply(&values, array),
                StepKind::Shift => builder.shift(&values, array),
                StepKind::Scale => builder.scale(&values, array),
                StepKind::Normalise => builder.normalise(&values, [0, 1, 2].map(row)),
                StepKind::Add => builder.add(first, second, false),
                StepKind::Subtract => builder.add(first, second, true),
                StepKind::Leak => {
                    builder.activate(&values, array.iter().copied().map(Activation::Leaky))
                }
                StepKind::Clip => {
                    let limits = row(0).iter().zip(row(1));
                    builder.activate(&values, limits.map(|(&lo, &hi)| Activation::Clip(lo, hi)))
                }
            }?);
        }
        let network = builder.finish(&neurons(&all, &self.outputs)?, self.is_double)?;
        let precision = if self.is_double { Precision::Double } else { Precision::Single };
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
