//! What a user can state about a model, where its file is silent or wrong.

use acasxu_formats::ReadOptions;
use serde::{Deserialize, Serialize};

/// How to read a model. What is stated here is believed, and then what the file states. For the
/// rest the usual reading is taken, and the model is refused if another fits it clearly better.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// The model's inputs in its own order, such as `v_own`, `rho`, `v_int`, `psi`, `theta`.
    /// They may also be `previous`, `tau`, `x`, `y`, and `sin_` or `cos_` of either angle.
    pub input_order: Option<Vec<String>>,
    /// The unit of each input in the model's own order, such as `m`, `deg`, `kt` or `normalised`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_units: Option<Vec<String>>,
    /// The advisory for each of the model's outputs or classes. Those left out are absent.
    pub advisory_order: Option<Vec<String>>,
    /// Whether the model takes the networks' normalised inputs. By default trees do not, and a
    /// network's scaler and answers decide.
    pub normalised_inputs: Option<bool>,
    /// Whether the model gives the networks' normalised costs. By default as for the inputs.
    pub normalised_costs: Option<bool>,
    /// What the model's outputs are.
    pub outputs: Option<Outputs>,
    /// Whether to keep the trees after the best round of a training that stopped early.
    pub all_trees: bool,
}

/// What a model's own outputs are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outputs {
    /// Real costs: the lowest wins.
    Costs,
    /// Class scores: the highest wins.
    Scores,
    /// Class scores that are negated already: the lowest wins.
    #[serde(alias = "negated_scores")]
    NegatedScores,
}

impl ImportOptions {
    /// Its keys in a config.
    pub const KEYS: [&str; 7] = [
        "input_order",
        "input_units",
        "advisory_order",
        "normalised_inputs",
        "normalised_costs",
        "outputs",
        "all_trees",
    ];

    /// Whether it says anything about order, units or sign.
    pub fn adapts(&self) -> bool {
        *self != self.without_reading()
    }

    /// The same, with nothing about order, units or sign.
    pub fn without_reading(&self) -> Self {
        Self { all_trees: self.all_trees, ..Self::default() }
    }

    pub fn reading(&self) -> ReadOptions {
        ReadOptions { all_trees: self.all_trees, ..ReadOptions::default() }
    }
}
