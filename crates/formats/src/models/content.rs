//! What a model file holds, before anything is assumed about its use.

use acasxu_core::model::ensemble::Precision;
use acasxu_core::model::{Scaling, lowest};
use acasxu_core::{Error, Model, NetworkModel, OutputKind, Predictor, Result};

use super::dense::Settled;
use super::link::Link;
use super::source::{Classifier, SourceModel, no_classes, unsupported};

/// Choices for a file that has more than one meaning.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Keep the trees after the best round of a training that stopped early.
    pub all_trees: bool,
    /// The model is only to be shown, so a doubt about what its file means is a note.
    pub is_only_shown: bool,
}

/// Names for a model that is handed over in memory. A list that is not empty replaces its own.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// One for each input, in the model's order.
    pub inputs: Vec<String>,
    /// One for each class, in the model's order.
    pub classes: Vec<String>,
}

#[derive(Clone)]
pub enum Content {
    Trees(Box<SourceModel>),
    Network(Box<NetworkFile>),
}

/// A neural network as its file has it.
#[derive(Clone)]
pub struct NetworkFile {
    /// Dense layers, or else the graph that could not be read as such.
    pub network: Result<NetworkModel, OtherGraph>,
    /// It ends in a softmax, so its highest output wins. Dense layers stop before that.
    pub gives_scores: bool,
    /// What the graph puts the outputs of its dense layers through.
    pub link: Option<Link>,
    /// The types of its inputs and of its outputs, if its file declares them.
    pub types: Option<[Precision; 2]>,
    /// The name of each class, or none if the file has none.
    pub labels: Vec<String>,
    /// The name of each input, or none if the file has none.
    pub input_names: Vec<String>,
    /// What the scaler in front of it multiplies each input by, if it has one.
    pub input_factors: Option<Vec<f64>>,
    /// What we wrote into the file, if we saved it as an ACAS Xu model.
    pub settled: Option<Settled>,
    /// The usual extension of its format.
    pub extension: &'static str,
    /// The file, unzipped and with all its weights inside.
    pub bytes: Vec<u8>,
    /// What was assumed in reading it.
    pub notes: Vec<String>,
}

/// An ONNX file that only ONNX Runtime can run.
#[derive(Clone)]
pub struct OtherGraph {
    /// What keeps it from our own kernel, such as "a `Tanh` operator".
    pub obstacle: String,
    pub parameters: usize,
}

impl Content {
    pub fn notes(&mut self) -> &mut Vec<String> {
        match self {
            Self::Trees(source) => &mut source.notes,
            Self::Network(file) => &mut file.notes,
        }
    }

    pub fn with_names(mut self, names: &Names) -> Result<Self> {
        let (own, counts) = match &mut self {
            Self::Trees(source) => {
                let counts = Some([source.ensemble.inputs(), source.classes()]);
                ([&mut source.input_names, &mut source.labels], counts)
            }
            Self::Network(file) => {
                let inputs = file.network.as_ref().ok().map(Predictor::inputs);
                let counts = inputs.zip(file.classes()).map(<[usize; 2]>::from);
                ([&mut file.input_names, &mut file.labels], counts)
            }
        };
        let given = [(&names.inputs, "inputs"), (&names.classes, "classes")];
        for (at, (names, what)) in given.into_iter().enumerate().filter(|(_, g)| !g.0.is_empty()) {
            if let Some(count) = counts.map(|counts| counts[at]).filter(|&n| n != names.len()) {
                return Err(Error::new(format!(
                    "there are {} names for {count} {what}",
                    names.len()
                ))
                .fix(format!("give one name for each of the model's {what}")));
            }
            own[at].clone_from(names);
        }
        Ok(self)
    }

    pub fn into_trees(self) -> Result<SourceModel> {
        let Self::Trees(source) = self else {
            return Err(
                unsupported("it is a neural network, and this needs trees").fix("use a tree model")
            );
        };
        Ok(*source)
    }
}

impl NetworkFile {
    pub(super) fn new(
        network: Result<NetworkModel, OtherGraph>,
        extension: &'static str,
        bytes: &[u8],
    ) -> Self {
        let (labels, bytes, notes) = (Vec::new(), bytes.to_vec(), Vec::new());
        Self {
            network,
            gives_scores: false,
            link: None,
            types: None,
            labels,
            input_names: Vec::new(),
            input_factors: None,
            settled: None,
            extension,
            bytes,
            notes,
        }
    }

    /// Whether its dense layers give one score, whose sign picks one of two classes.
    pub fn has_one_score(&self) -> bool {
        matches!(self.link, Some(Link::Sigmoid | Link::Pair))
    }

    /// How many classes its dense layers choose from.
    pub fn classes(&self) -> Option<usize> {
        Some(self.network.as_ref().ok()?.outputs() + usize::from(self.has_one_score()))
    }

    /// The network with an output for each class. Any other graph starts ONNX Runtime, and must
    /// have this many inputs and outputs.
    pub fn open(&self, shape: [usize; 2]) -> Result<NetworkModel> {
        match &self.network {
            // The first class scores zero, and so wins the tie.
            Ok(network) if self.has_one_score() => network.with_zero_output_first(),
            Ok(network) => Ok(network.clone()),
            Err(other) => {
                other.run(|count| NetworkModel::of_graph(self.bytes.clone(), shape, count))
            }
        }
    }

    /// The network with the outputs that it has: the scores of dense layers, or else all that its
    /// graph gives.
    pub fn open_as_it_is(&self) -> Result<NetworkModel> {
        let any = |count| NetworkModel::of_any_graph(self.bytes.clone(), count);
        self.network.as_ref().cloned().or_else(|other| other.run(any))
    }

    pub fn dense(&self) -> Result<&NetworkModel> {
        self.network.as_ref().map_err(|OtherGraph { obstacle, .. }| {
            unsupported(format!("the graph has {obstacle}, so it is not piecewise linear layers"))
                .fix("for an oracle, run it on ONNX Runtime with `backend = \"ort\"`")
        })
    }

    /// The dense layers as a choice between classes. Unless `highest_wins` says, the highest does.
    pub fn into_classifier(mut self, highest_wins: Option<bool>) -> Result<Classifier> {
        let mut network = self.open([self.dense()?.inputs(), self.dense()?.outputs()])?;
        let labels = self.class_names(network.outputs());
        if labels.len() < 2 {
            return Err(no_classes());
        }
        let is_sign_assumed = highest_wins.is_none() && !self.gives_scores;
        if is_sign_assumed {
            let note = "the highest output is taken to win; if they are costs, add --outputs costs";
            self.notes.push(note.into());
        }
        if highest_wins.unwrap_or(true) {
            let negated = (0..labels.len()).map(|output| (output, Scaling::NEGATION));
            network = network.with_outputs_at(negated, labels.len(), OutputKind::Scores);
        }
        let Self { input_names, notes, .. } = self;
        Ok(Classifier {
            model: Model::Network(network),
            labels,
            input_names,
            is_sign_assumed,
            notes,
        })
    }

    /// The class that a classifier picks for these `outputs`.
    pub fn class_of(&self, outputs: &[f64]) -> Option<usize> {
        if self.has_one_score() {
            return Some(usize::from(outputs[0] > 0.0));
        }
        self.gives_scores.then(|| lowest(&outputs.iter().map(|score| -score).collect::<Vec<_>>()))
    }

    /// The names of this many classes. Where the file has none, it is the position.
    pub fn class_names(&self, count: usize) -> Vec<String> {
        let name = |at: usize| self.labels.get(at).cloned().unwrap_or_else(|| at.to_string());
        (0..count).map(name).collect()
    }
}

impl OtherGraph {
    fn run(&self, start: impl FnOnce(usize) -> Result<NetworkModel>) -> Result<NetworkModel> {
        let why = format!("the graph has {}, so it needs ONNX Runtime", self.obstacle);
        start(self.parameters).map_err(|error| error.within(why))
    }
}
