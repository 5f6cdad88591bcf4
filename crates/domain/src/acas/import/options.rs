//! What a user can state about a model, where its file is silent or wrong.

use acasxu_formats::ReadOptions;
use serde::{Deserialize, Serialize};

use crate::acas::Advisory;

/// How to read a model. By default the file decides, and positions do where it has no names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// The model's inputs in its own order, such as `v_own`, `rho`, `v_int`, `psi`, `theta`.
    /// They may also be `previous`, `tau`, `x`, `y`, and `sin_` or `cos_` of either angle.
    pub input_order: Option<Vec<String>>,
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
    pub const KEYS: [&str; 6] = [
        "input_order",
        "advisory_order",
        "normalised_inputs",
        "normalised_costs",
        "outputs",
        "all_trees",
    ];

    /// How the 45 published networks are read.
    pub fn of_published_networks() -> Self {
        Self {
            input_order: Some(super::input_names()),
            advisory_order: Some(Advisory::ALL.map(|advisory| advisory.name().into()).into()),
            normalised_inputs: Some(true),
            normalised_costs: Some(true),
            outputs: Some(Outputs::Costs),
            all_trees: false,
        }
    }

    /// Whether it says anything about order, units or sign.
    pub fn adapts(&self) -> bool {
        *self != Self { all_trees: self.all_trees, ..Self::default() }
    }

    pub fn reading(&self) -> ReadOptions {
        ReadOptions { all_trees: self.all_trees, ..ReadOptions::default() }
    }
}
