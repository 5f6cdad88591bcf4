//! Flags that say how the verifier searches.

use std::time::Duration;

use crate::error::Result;
use crate::numbers;
use crate::operations::verify::usual_timeout;
use crate::verify::{Engine, TreeOrder, VerifyOptions};

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Searching")]
pub(super) struct SearchOptions {
    /// The algorithm [default: fast]
    #[arg(long)]
    engine: Option<Engine>,

    /// The time for each property or sample, or for all of a range, such as 500ms, 2min or none [default: 60s, unless nodes are counted]
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    timeout: Option<Duration>,

    /// The nodes for each query. Unlike a timeout, it ends the same way on every machine
    #[arg(long, value_name = "N")]
    node_budget: Option<u64>,

    /// Vary the order of the search. No verdict depends on it
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// The tree that the vote engine refines next [default: stored]
    #[arg(long, value_name = "ORDER")]
    tree_order: Option<TreeOrder>,
}

impl SearchOptions {
    pub fn options(self) -> VerifyOptions {
        VerifyOptions {
            engine: self.engine.unwrap_or_default(),
            timeout: usual_timeout(self.timeout, self.node_budget),
            node_budget: self.node_budget,
            seed: self.seed.unwrap_or_default(),
            tree_order: self.tree_order.unwrap_or_default(),
            ..VerifyOptions::default()
        }
    }
}

/// `none` is the longest time that there is.
fn timeout(text: &str) -> Result<Duration> {
    Ok(numbers::time_limit(text)?.unwrap_or(Duration::MAX))
}
