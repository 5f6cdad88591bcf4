//! The Python libraries that `learner` may name. Their scripts are built into the program.

use std::sync::OnceLock;

use acasxu_core::{Error, Result, files, limits};
use acasxu_domain::train::check_range;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::decode::{decode, unknown};

/// A file's name and its text.
type Script = (&'static str, &'static str);

macro_rules! script {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../learners/", $name)))
    };
}

#[derive(Debug)]
pub(crate) struct Library {
    pub name: &'static str,
    pub script: Script,
    /// What the script imports, but for NumPy, which each of these brings.
    pub modules: &'static [&'static str],
    /// Of the file that is imported, and then of any other that the script saves beside it.
    pub extensions: &'static [&'static str],
    /// The keys that it has beside `python`, `trees`, `depth` and `params`.
    keys: &'static [&'static str],
    deepest: u64,
}

pub(super) const CATBOOST: Library = Library {
    name: "catboost",
    script: script!("train_catboost.py"),
    modules: &["catboost"],
    extensions: &["cbm"],
    keys: &["learning_rate"],
    deepest: limits::OBLIVIOUS_DEPTH.max,
};

pub(super) const XGBOOST: Library = Library {
    name: "xgboost",
    script: script!("train_xgboost.py"),
    modules: &["xgboost"],
    extensions: &["ubj"],
    keys: &["learning_rate"],
    deepest: limits::TREE_DEPTH.max,
};

pub(super) const LIGHTGBM: Library = Library {
    name: "lightgbm",
    script: script!("train_lightgbm.py"),
    modules: &["lightgbm"],
    extensions: &["txt"],
    keys: &["learning_rate", "leaves", "l2"],
    deepest: limits::TREE_DEPTH.max,
};

pub(super) const SCIKIT_LEARN: Library = Library {
    name: "scikit-learn",
    script: script!("train_sklearn.py"),
    modules: &["sklearn", "skl2onnx"],
    extensions: &["onnx", "joblib"],
    keys: &["estimator", "layers"],
    deepest: limits::TREE_DEPTH.max,
};

/// The keys of all four. One that is left out has the script's default.
#[derive(Deserialize)]
struct Keys {
    python: Option<String>,
    trees: Option<u64>,
    depth: Option<u64>,
    learning_rate: Option<f64>,
    leaves: Option<u64>,
    l2: Option<f64>,
    estimator: Option<String>,
    layers: Option<Vec<u64>>,
    params: Option<Table>,
}

const ESTIMATORS: [&str; 5] =
    ["random-forest", "extra-trees", "decision-tree", "gradient-boosting", "mlp"];

/// A library as a model's table sets it up. What is serialised decides what it learns.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ChosenLibrary {
    #[serde(skip)]
    pub library: &'static Library,
    python: Option<String>,
    /// JSON, for the library itself.
    pub params: String,
    /// The start of the scripts' hash.
    script: String,
    /// Whether its Python has the library, once that was asked.
    #[serde(skip)]
    pub checked: OnceLock<Result<()>>,
}

impl Library {
    pub fn scripts(&self) -> [Script; 2] {
        [self.script, script!("common.py")]
    }

    /// Reads a model's `table`, which may also have had the keys `beside`. It gives the script's
    /// options too.
    pub(super) fn choose(
        &'static self,
        table: Table,
        beside: &[&str],
    ) -> Result<(ChosenLibrary, Vec<String>)> {
        let known = [&["python", "trees", "depth", "params"], self.keys, beside].concat();
        if let Some(key) = table.keys().find(|key| !known.contains(&key.as_str())) {
            let error = unknown("key", key, known).at_key(key);
            let fix = error.suggested_fix().unwrap_or_default();
            let fix = format!("{fix} ({}'s own settings go in `params`)", self.name);
            return Err(error.fix(fix));
        }
        let Keys { python, trees, depth, learning_rate, leaves, l2, estimator, layers, params } =
            decode(table, &[])?;
        let mut options = Vec::new();
        let counts = [
            ("trees", trees, 1..=limits::TREES.max),
            ("depth", depth, 1..=self.deepest),
            ("leaves", leaves, 2..=limits::TREE_NODES.max / 2),
        ];
        for (key, value, allowed) in counts {
            options.extend(flag(key, value, allowed)?);
        }
        options.extend(flag("learning_rate", learning_rate, 1e-6..=10.0)?);
        options.extend(flag("l2", l2, 0.0..=1e9)?);
        let is_network = estimator.as_deref() == Some("mlp");
        let for_others = match is_network {
            true => trees.map(|_| "trees").or(depth.map(|_| "depth")),
            false => layers.as_ref().map(|_| "layers"),
        };
        if let Some(key) = for_others {
            let error = Error::new(format!("this estimator has no `{key}`")).at_key(key);
            return Err(error.fix("\"mlp\" has `layers`, and the others have `trees` and `depth`"));
        }
        if let Some(layers) = layers {
            layers.iter().try_for_each(|&width| check_range("layers", width, 1..=100_000))?;
            options.push(format!("--layers={layers:?}"));
        }
        if let Some(name) = estimator {
            if !ESTIMATORS.contains(&&*name) {
                return Err(unknown("estimator", &name, ESTIMATORS).at_key("estimator"));
            }
            options.push(format!("--estimator={name}"));
        }
        let mut params = serde_json::to_value(params.unwrap_or_default()).map_err(Error::new)?;
        params.sort_all_objects();
        let script = files::sha256(self.scripts().map(|(_, text)| text).concat())[..8].into();
        let (params, checked) = (params.to_string(), OnceLock::new());
        Ok((ChosenLibrary { library: self, python, params, script, checked }, options))
    }
}

fn flag<T: Copy + PartialOrd + std::fmt::Display>(
    key: &str,
    value: Option<T>,
    allowed: std::ops::RangeInclusive<T>,
) -> Result<Option<String>> {
    let Some(value) = value else { return Ok(None) };
    check_range(key, value, allowed).map(|()| Some(format!("--{}={value}", key.replace('_', "-"))))
}

impl ChosenLibrary {
    /// Whether the model's table names the Python.
    pub fn names_python(&self) -> bool {
        self.python.is_some()
    }

    /// The program that runs the script: a name, or a path from the config's folder.
    pub fn python(&self) -> String {
        let from_environment = || {
            let name = std::env::var("ACASXU_PYTHON").ok().filter(|name| !name.is_empty())?;
            let path =
                std::path::absolute(&name).ok().filter(|_| name.contains(std::path::is_separator));
            Some(path.map_or(name, |path| path.to_string_lossy().into()))
        };
        let usual = if cfg!(windows) { "python" } else { "python3" };
        self.python.clone().or_else(from_environment).unwrap_or(usual.into())
    }
}
