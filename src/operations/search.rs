//! How the verifier is to search, as users state it.

use std::time::Duration;

use acasxu_core::{Cancel, Engine, Error, Model, Result, TreeOrder, VerifyOptions};
use serde::Deserialize;

use super::values::{Count, TimeLimit, one_of};

const USUAL_TIMEOUT: Duration = Duration::from_secs(60);

/// The engine and the budget of a search.
#[derive(Clone, Copy, Debug, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None, next_help_heading = "Searching")]
pub struct Search {
    /// The algorithm for trees: our own, or the paper's slower Algorithm 1 [default: fast]
    #[arg(long, value_parser = one_of::<Engine>(&["fast", "vote"]))]
    pub engine: Option<Engine>,

    /// The time limit for each property, sample or `range` command, such as 500ms, 2min or none
    /// [default: 60s, or none with --node-budget]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<TimeLimit>,

    /// The most boxes to examine in each search. This gives the same result on every machine
    #[arg(long, value_name = "N")]
    pub node_budget: Option<Count>,

    /// Vary the order of the search. No verdict depends on it
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// The tree that the vote engine refines next: the first that is undecided, or the one whose
    /// leaves differ most [default: stored]
    #[arg(long, value_name = "ORDER", value_parser = one_of::<TreeOrder>(&["stored", "spread"]))]
    pub tree_order: Option<TreeOrder>,
}

impl Search {
    /// The options for a search of `model`. A setting that it would not use is refused.
    pub fn options(self, model: &Model, cancel: &Cancel) -> Result<VerifyOptions> {
        let is_vote = self.engine == Some(Engine::Vote);
        if is_vote && model.core().ensemble().is_none() {
            return Err(Error::new("--engine vote is for trees, and this model has none")
                .fix("leave it out: networks have one engine"));
        }
        if self.tree_order.is_some() && !is_vote {
            return Err(Error::new("--tree-order is for the vote engine")
                .fix("add --engine vote, or leave it out"));
        }
        let usual_timeout = self.node_budget.is_none().then_some(USUAL_TIMEOUT);
        Ok(VerifyOptions {
            engine: self.engine.unwrap_or_default(),
            timeout: self.timeout.map_or(usual_timeout, |limit| limit.0),
            node_budget: self.node_budget.map(|nodes| nodes.0),
            seed: self.seed.unwrap_or_default(),
            tree_order: self.tree_order.unwrap_or_default(),
            cancel: cancel.clone(),
        })
    }
}
