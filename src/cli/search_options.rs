//! Flags that say how the verifier searches.

use std::time::Duration;

use clap::ValueEnum;

use crate::verify::{Engine, TreeOrder, VerifyOptions};

const USUAL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
#[command(next_help_heading = "Searching")]
pub(super) struct SearchOptions {
    /// The algorithm [default: fast]
    #[arg(long)]
    engine: Option<Engine>,

    /// The time for each query, such as 500ms, 2min or none [default: 60s, unless nodes are counted]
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
            timeout: self.timeout.or(self.node_budget.is_none().then_some(USUAL_TIMEOUT)),
            node_budget: self.node_budget,
            seed: self.seed.unwrap_or_default(),
            tree_order: self.tree_order.unwrap_or_default(),
            ..VerifyOptions::default()
        }
    }

    /// The flags that were given, each as its name and its value.
    pub fn given(self) -> Vec<(&'static str, String)> {
        fn name(value: impl ValueEnum) -> Option<String> {
            value.to_possible_value().map(|value| value.get_name().to_owned())
        }
        let time = |time: Duration| match time {
            Duration::MAX => "none".to_owned(),
            time => humantime::format_duration(time).to_string(),
        };
        let all = [
            ("engine", self.engine.and_then(name)),
            ("timeout", self.timeout.map(time)),
            ("node-budget", self.node_budget.map(|nodes| nodes.to_string())),
            ("seed", self.seed.map(|seed| seed.to_string())),
            ("tree-order", self.tree_order.and_then(name)),
        ];
        all.into_iter().filter_map(|(flag, value)| Some((flag, value?))).collect()
    }
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let parsed = || seconds().or_else(|| humantime::parse_duration(text).ok());
    if text == "none" {
        Ok(Duration::MAX)
    } else {
        parsed().ok_or("write it like 60s, 500ms, 2min or none")
    }
}
