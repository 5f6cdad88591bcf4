//! A tree model as its file has it, before anything is assumed about its use.

use acasxu_core::model::ensemble::{Precision, Step, damaged};
use acasxu_core::model::lowest;
use acasxu_core::{Ensemble, Error, ErrorKind, Model, OutputKind, Result, Tree};
use serde::{Deserialize, Serialize};

pub use super::link::Link;

/// What a file says about its outputs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    /// One cost for each class: the lowest wins.
    Costs,
    /// One score for each class: the highest wins.
    ClassScores,
    /// One value for each class, in a format that does not say which end wins.
    Unsigned,
    /// Predicted quantities.
    Regression,
    /// One score for two classes. The second wins when it is above `cut`.
    Binary {
        cut: f64,
        /// The score is the second class's probability, and the library shows the first's too.
        probability: bool,
    },
}

impl Meaning {
    /// One margin, whose sign picks the class.
    pub const MARGIN: Self = Self::Binary { cut: 0.0, probability: false };

    /// Of a model that is not taken for ACAS Xu, whether its lowest output is its answer.
    pub fn lowest_wins(self) -> bool {
        matches!(self, Self::Costs | Self::Regression)
    }
}

/// Where a model came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The region that it was made for, such as `1_1`.
    pub region: Option<String>,
    /// It learned the demo policy, not ACAS Xu.
    pub demo: bool,
}

/// Trees whose outputs have their library's own sign and order.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceModel {
    pub ensemble: Ensemble,
    pub meaning: Meaning,
    /// The name of each class, or none if the file has none.
    pub labels: Vec<String>,
    /// The name of each input, or none if the file has none.
    pub input_names: Vec<String>,
    pub provenance: Provenance,
    /// Whether its costs are in our own order and units, as only our own files can say.
    pub is_ours: bool,
    /// A forest's trees before their class counts became shares, so that an export keeps them.
    pub counts: Option<Vec<Tree>>,
    /// What its library puts the sums through.
    pub link: Option<Link>,
    /// The types of its inputs and of its outputs, if its file declares them.
    pub types: Option<[Precision; 2]>,
    /// Why its file stands for more than one function. It may then be shown, but not used.
    pub doubt: Option<Error>,
    /// What was assumed in reading it.
    pub notes: Vec<String>,
}

/// What our exports say about themselves, as JSON under [`Self::KEY`], where their format cannot.
#[derive(Serialize, Deserialize)]
pub(super) struct Metadata {
    meaning: Meaning,
    kind: OutputKind,
    labels: Vec<String>,
    input_names: Vec<String>,
    provenance: Provenance,
}

impl Metadata {
    pub const KEY: &str = "acasxu";

    pub fn of(source: &SourceModel) -> Self {
        let (labels, input_names) = (source.labels.clone(), source.input_names.clone());
        let (meaning, kind) = (source.meaning, source.ensemble.kind());
        Self { meaning, kind, labels, input_names, provenance: source.provenance.clone() }
    }

    /// The model that has these names and this meaning.
    pub fn around(self, ensemble: Ensemble) -> SourceModel {
        let Self { meaning, kind, labels, input_names, provenance } = self;
        let source = SourceModel::new(ensemble.with_kind(kind), meaning);
        SourceModel { labels, input_names, provenance, ..source }
    }
}

/// A model that picks one of its classes, with any number of inputs.
#[derive(Clone)]
pub struct Classifier {
    /// One output for each class. The lowest wins.
    pub model: Model,
    pub labels: Vec<String>,
    /// Empty if the file has no names.
    pub input_names: Vec<String>,
    /// Whether neither its file nor the user said which end of its outputs wins.
    pub is_sign_assumed: bool,
    pub notes: Vec<String>,
}

impl SourceModel {
    /// A model with no names. Class scores are marked as such, whatever `ensemble` says.
    pub fn new(ensemble: Ensemble, meaning: Meaning) -> Self {
        let ensemble = match meaning {
            Meaning::ClassScores | Meaning::Binary { .. } => ensemble.with_kind(OutputKind::Scores),
            _ => ensemble,
        };
        Self {
            ensemble,
            meaning,
            labels: Vec::new(),
            input_names: Vec::new(),
            provenance: Provenance::default(),
            is_ours: meaning == Meaning::Costs,
            counts: None,
            link: None,
            types: None,
            doubt: None,
            notes: Vec::new(),
        }
    }

    /// A regression. Behind a `link` the sums keep only the predictions' order.
    pub fn regression(ensemble: Ensemble, link: Option<Link>) -> Self {
        let kind = if link.is_some() { OutputKind::Scores } else { OutputKind::Costs };
        Self { link, ..Self::new(ensemble.with_kind(kind), Meaning::Regression) }
    }

    /// Refuses a model whose parts do not fit each other.
    pub fn checked(self) -> Result<Self> {
        let (inputs, outputs) = (self.ensemble.inputs(), self.ensemble.outputs());
        if matches!(self.meaning, Meaning::Binary { .. }) && outputs != 1 {
            return Err(damaged(format!("a two-class model has {outputs} scores, not one")));
        }
        let names =
            [(&self.labels, self.classes(), "classes"), (&self.input_names, inputs, "inputs")];
        for (names, count, what) in names {
            if !names.is_empty() && names.len() != count {
                return Err(damaged(format!("there are {} names for {count} {what}", names.len())));
            }
        }
        Ok(self)
    }

    /// How many classes it chooses from.
    pub fn classes(&self) -> usize {
        match self.meaning {
            Meaning::Binary { .. } => 2,
            _ => self.ensemble.outputs(),
        }
    }

    /// The name of each class. Where the file has none, it is the class's position.
    pub fn class_names(&self) -> Vec<String> {
        if self.labels.is_empty() {
            return (0..self.classes()).map(|class| class.to_string()).collect();
        }
        self.labels.clone()
    }

    /// The scores that the model's own library shows for these `outputs` of the ensemble, and the
    /// class that it picks. A regression picks none.
    pub fn library_answer(&self, outputs: &[f64]) -> (Vec<f64>, Option<usize>) {
        match self.meaning {
            Meaning::Regression => (outputs.to_vec(), None),
            Meaning::Costs => (outputs.to_vec(), Some(lowest(outputs))),
            Meaning::ClassScores | Meaning::Unsigned => {
                let scores: Vec<f64> =
                    outputs.iter().map(|&s| if s.is_finite() { s } else { -s }).collect();
                let class = lowest(&scores.iter().map(|score| -score).collect::<Vec<_>>());
                (scores, Some(class))
            }
            Meaning::Binary { cut, probability } => {
                let score = outputs[0];
                let first = probability.then(|| f64::from(1.0 - score as f32));
                (first.into_iter().chain([score]).collect(), Some(usize::from(score > cut)))
            }
        }
    }

    /// The ensemble with one output for each class, and the sign still as in the file.
    pub fn into_class_outputs(self) -> Result<Ensemble> {
        let Meaning::Binary { cut, .. } = self.meaning else {
            return Ok(self.ensemble);
        };
        // The first class scores the cut itself, and so wins the tie.
        let both = self.ensemble.with_outputs_at(&[1], 2)?.with_absent(vec![false; 2])?;
        both.then(Step::Add(vec![cut, 0.0]))
    }

    /// The model as a choice between classes. Unless `highest_wins` says, its file does; and where
    /// that is silent too, the highest wins.
    pub fn into_classifier(mut self, highest_wins: Option<bool>) -> Result<Classifier> {
        if self.classes() < 2 {
            return Err(no_classes());
        }
        let labels = self.class_names();
        let input_names = std::mem::take(&mut self.input_names);
        let mut notes = std::mem::take(&mut self.notes);
        let is_sign_assumed = self.meaning == Meaning::Regression && highest_wins.is_none();
        if is_sign_assumed {
            notes.push("the model is a regression: its lowest output is taken as its class".into());
        }
        let by_file = !self.meaning.lowest_wins();
        let mut ensemble = self.into_class_outputs()?;
        if highest_wins.unwrap_or(by_file) {
            ensemble = ensemble.negated().with_kind(OutputKind::Scores);
        }
        Ok(Classifier {
            model: Model::Ensemble(ensemble),
            labels,
            input_names,
            is_sign_assumed,
            notes,
        })
    }
}

pub(super) fn no_classes() -> Error {
    Error::new("the model predicts one number, not a class")
        .fix("use a classifier, or a model with one cost for each class")
}

pub(super) fn multi_label() -> Error {
    unsupported("it is a multi-label model, which gives several labels at once and picks no class")
        .fix("train a classifier on one column of classes, or one model for each label")
}

/// Builds the trees of a file in order, and names the tree at fault in an error.
pub(super) fn each_tree<T>(
    stored: impl IntoIterator<Item = T>,
    mut build: impl FnMut(usize, T) -> Result<Tree>,
) -> Result<Vec<Tree>> {
    let mut values = 0;
    let trees = stored.into_iter().enumerate().map(|(number, stored)| {
        acasxu_core::limits::TREES.check(number + 1)?;
        let tree = build(number, stored).map_err(|e| e.within(format_args!("tree {number}")))?;
        values += tree.values().len();
        acasxu_core::limits::LEAF_VALUES.check(values)?;
        Ok(tree)
    });
    trees.collect()
}

/// The error for a sound model that we cannot reproduce exactly.
pub(super) fn unsupported(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).of_kind(ErrorKind::Unsupported)
}

/// A position that a file stores as a signed number.
pub(super) fn position(stored: i64, what: &str) -> Result<usize> {
    usize::try_from(stored).map_err(|_| damaged(format!("{what} {stored} does not exist")))
}

/// Refuses lists that should have one entry for each node, and do not.
pub(super) fn same_lengths(lists: &[(&str, usize)]) -> Result<()> {
    let (first, expected) = lists[0];
    match lists.iter().find(|(_, length)| *length != expected) {
        Some((name, length)) => {
            Err(damaged(format!("`{name}` has {length} entries where `{first}` has {expected}")))
        }
        None => Ok(()),
    }
}
