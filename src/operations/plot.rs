//! Drawing a map of models.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::model::Model;
use crate::plot::{Map, MapSettings, Models, Picture, draw_map};

/// What a map shows. With nothing set it is the paper's Figure 2.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MapOptions(toml::Table);

impl MapOptions {
    /// Sets one key of a `[[map]]` table, such as `psi` to `90deg` or `show` to
    /// `["advisory", "disagreement"]`. It is checked when the map is drawn.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        let text = value.to_string();
        // To TOML, the region 1_1 is the number 11.
        let typed = text.parse().ok().filter(|_| key != "region");
        let is_caption = ["title", "subtitle"].contains(&key);
        let typed = typed.filter(|value: &toml::Value| !is_caption || value.is_bool());
        self.0.insert(key.into(), typed.unwrap_or(toml::Value::String(text)));
        self
    }
}

/// A map with a panel for each of the named `models`. The [module's example](super) uses it.
pub fn plot(models: &[(&str, Arc<Model>)], options: &MapOptions) -> Result<Picture> {
    let settings: MapSettings =
        options.0.clone().try_into().map_err(|error: toml::de::Error| {
            Error::new(error.message()).fix("use the keys and values of a [[map]] table")
        })?;
    let map = Map::new(&settings)?.in_region(settings.region);
    if models.is_empty() || map.regions().len() > 1 {
        return Err(Error::new("a map needs at least one model, and all of one region")
            .fix("give a model, and let the grid run over psi alone"));
    }
    let find = |name: &str| models.iter().find(|each| each.0 == name).map(|each| each.1.clone());
    let names = models.iter().map(|each| each.0.to_owned()).collect();
    draw_map(&map, &Models { names, demo: false, load: Box::new(|name, _| Ok(find(name))) })
}
