//! `[reach]`

use acasxu_core::{Error, Result};
use acasxu_domain::Conditions;
use toml::Table;

use super::decode::{decode, unknown};
use crate::operations::ReachSettings;
use crate::operations::values::Names;

/// What the stage proves. Without the table it has no models.
#[derive(Default)]
pub(crate) struct Reaches {
    pub models: Vec<String>,
    pub settings: ReachSettings,
}

impl Reaches {
    /// `all` are the names of the oracle and of the study's models, and `flown` is how it flies them.
    pub(super) fn new(mut table: Table, all: Vec<String>, flown: &Conditions) -> Result<Self> {
        let chosen = table.remove("models").map(Names::try_from).transpose();
        let chosen = chosen.map_err(|error| error.at_key("models"))?.map_or(all.clone(), |it| it.0);
        if let Some(name) = chosen.iter().find(|name| !all.contains(name)) {
            return Err(unknown("model", name, all.iter().map(String::as_str)).at_key("models"));
        }
        let settings: ReachSettings = decode(table, &["models"])?;
        settings.speeds()?;
        if settings.vertical && flown.taus != Conditions::default().taus {
            let cause = "the proof is for the usual levels of tau, and simulate.taus has others";
            return Err(Error::new(cause).at_key("vertical").fix("remove one of the two keys"));
        }
        Ok(Self {
            models: all.into_iter().filter(|name| chosen.contains(name)).collect(),
            settings,
        })
    }
}
