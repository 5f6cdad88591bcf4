//! CatBoost: what its JSON and `.cbm` files have in common.

pub(super) mod cbm;
mod flatbuffer;
pub(super) mod json;

use acasxu_core::model::ensemble::{Step, Summation, damaged};
use acasxu_core::{Ensemble, Error, OutputKind, Result, Tree, limits};
use serde::Deserialize;
use serde_json::Value;

use super::source::{Link, Meaning, SourceModel, multi_label, unsupported};

/// Losses whose outputs are the predicted quantities themselves.
const PLAIN_LOSSES: [&str; 12] = [
    "RMSE",
    "MultiRMSE",
    "MultiRMSEWithMissingValues",
    "MAE",
    "MAPE",
    "Quantile",
    "MultiQuantile",
    "Expectile",
    "Huber",
    "LogCosh",
    "Lq",
    "PythonUserDefinedMultiTarget",
];

/// A model from either kind of file.
struct Model {
    /// One for each input, empty where it has none.
    input_names: Vec<String>,
    trees: Vec<Tree>,
    scale: f64,
    /// One for each output.
    bias: Vec<f64>,
    info: Info,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    #[serde(alias = "multiclass_params")]
    class_params: Option<Classes>,
    binclass_probability_threshold: Option<super::json::Real>,
    params: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Classes {
    class_names: Vec<Value>,
    /// For each output, its class.
    class_to_label: Vec<f64>,
    classes_count: usize,
}

impl Model {
    fn into_source(self) -> Result<SourceModel> {
        let Self { input_names, trees, scale, bias, info } = self;
        let outputs = bias.len();
        let summation = Summation::plain(outputs).then(Step::Multiply(scale.abs()));
        let mut ensemble =
            Ensemble::with_summation(input_names.len(), trees, summation, OutputKind::Costs)?;
        if scale < 0.0 {
            ensemble = ensemble.negated();
        }
        let ensemble = ensemble.then(Step::Add(bias))?;
        let loss = info.params["loss_function"]["type"].as_str().unwrap_or_default();
        let classifies = info.class_params.is_some()
            || ["Logloss", "CrossEntropy", "MultiClass"].iter().any(|name| loss.contains(name));
        let classes = info.class_params.unwrap_or_default();
        let link = match loss {
            "MultiLogloss" | "MultiCrossEntropy" => return Err(multi_label()),
            "MultiClassOneVsAll" => Some(Link::Sigmoid),
            _ if classifies => Some(if outputs == 1 { Link::Sigmoid } else { Link::Softmax }),
            _ if loss.is_empty() || PLAIN_LOSSES.contains(&loss) => None,
            "Poisson" | "Tweedie" => Some(Link::Exp),
            _ => Some(Link::Other("the link function of its loss")),
        };
        let mut source = if !classifies {
            SourceModel::regression(ensemble, link)
        } else if outputs == 1 {
            let cut = cut(info.binclass_probability_threshold.map_or(0.5, |p| p.0))?;
            let meaning = Meaning::Binary { cut, probability: false };
            SourceModel { labels: classes.names(), ..SourceModel::new(ensemble, meaning) }
        } else {
            classes.arrange(ensemble)?
        };
        if input_names.iter().any(|name| !name.is_empty()) {
            source.input_names = input_names;
        }
        Ok(SourceModel { link, ..source })
    }
}

/// Adds the name of the input at `place`. After `drop_unused_features` a file lists only the inputs
/// that it splits on, each still at its place in the row.
fn add_input(names: &mut Vec<String>, place: usize, name: String) -> Result<()> {
    limits::INPUTS.check(place)?;
    if place < names.len() {
        return Err(damaged("the features are not numbered in order"));
    }
    names.resize(place, String::new());
    names.push(name);
    Ok(())
}

/// The margin at which the second class has this probability.
fn cut(probability: f64) -> Result<f64> {
    if !(0.0..=1.0).contains(&probability) {
        return Err(damaged(format!("the probability threshold is {probability}")));
    }
    Ok((0.0 - libm::log(1.0 / probability - 1.0)).clamp(-1e29, 1e29))
}

impl Classes {
    fn names(&self) -> Vec<String> {
        let text = |name: &Value| match name {
            Value::String(text) => text.clone(),
            Value::Bool(true) => "True".into(),
            Value::Bool(false) => "False".into(),
            other => other.to_string(),
        };
        self.class_names.iter().map(text).collect()
    }

    /// Gives every declared class an output, which is absent if training never saw the class.
    fn arrange(&self, ensemble: Ensemble) -> Result<SourceModel> {
        let mut labels = self.names();
        let declared = self.classes_count.max(labels.len());
        limits::OUTPUTS.check(declared)?;
        let ensemble = if self.class_to_label.is_empty() {
            ensemble
        } else if declared == 0 {
            labels = self.class_to_label.iter().map(f64::to_string).collect();
            ensemble
        } else {
            let places: Vec<usize> = self.class_to_label.iter().map(|&c| c as usize).collect();
            let fits = |(output, &place): (usize, &usize)| {
                place < declared
                    && place as f64 == self.class_to_label[output]
                    && !places[..output].contains(&place)
            };
            if places.len() != ensemble.outputs() || !places.iter().enumerate().all(fits) {
                return Err(damaged("`class_to_label` does not give each output its own class"));
            }
            ensemble.with_outputs_at(&places, declared)?
        };
        Ok(SourceModel { labels, ..SourceModel::new(ensemble, Meaning::ClassScores) })
    }
}

/// `kind` is "categorical", "text" or "embedding".
fn unsupported_features(kind: &str) -> Error {
    unsupported(format!("the CatBoost model has {kind} features, which are not supported")).fix(
        "train on numeric columns only, without cat_features, text_features or embedding_features",
    )
}
