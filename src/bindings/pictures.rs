//! Maps of advisories.

use std::path::PathBuf;

use super::keywords;
use super::policies::{self, Given};
use crate::acas::Region;
use crate::acas::specification::Specification;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::operations::simulate::Policies;
use crate::operations::verify::usual_timeout;
use crate::operations::witness_map::witness_map;
use crate::plot::{Map, MapSettings, Models, Picture, draw_map};
use crate::verify::VerifyOptions;

/// The map with these keys of a `[[map]]` table, or one around a witness against `property`;
/// and the notes.
pub fn map(
    given: &[(Option<String>, Given)],
    property: Option<&Specification>,
    networks: Option<PathBuf>,
    keys: &str,
    cancel: Cancel,
) -> Result<(Picture, Vec<String>)> {
    let mut settings: MapSettings = keywords(keys)?;
    let of_model = given.iter().find_map(|(_, given)| match given {
        Given::One(model) => model.region,
        _ => None,
    });
    let is_sheet = Map::new(&settings)?.regions().len() > 1;
    let usual = of_model.filter(|_| !is_sheet).or(property.map(|asked| asked.regions[0]));
    settings.region = settings.region.or(usual);
    let map = Map::new(&settings)?;
    let regions = map.regions();
    let Policies { policies, demo, notes, .. } =
        policies::open(given, &regions, networks.as_deref())?;

    // A model whose region is not known must not be captioned with one.
    let serves_one = |given: &Given| matches!(given, Given::One(one) if !one.model.takes_region());
    let is_placed = !given.iter().all(|(_, given)| serves_one(given));
    let map = if is_placed { map } else { map.in_region(settings.region) };
    let names = policies.iter().map(|policy| policy.name().to_owned()).collect();
    let load = |name: &str, region: Option<Region>| {
        let policy = policies.iter().find(|policy| policy.name() == name);
        Ok(policy.and_then(|policy| policy.model(region.unwrap_or(regions[0]))).cloned())
    };
    let models = Models { names, demo, load: Box::new(load) };
    let picture = match property {
        None => draw_map(&map, &models)?,
        Some(asked) => {
            let timeout = usual_timeout(None, None);
            let search = VerifyOptions { timeout, cancel, ..VerifyOptions::default() };
            let page = (&settings.layout()?, demo);
            witness_map(
                &map.loaded(&models)?,
                settings.region,
                &asked.property,
                None,
                search,
                page,
            )?
        }
    };
    Ok((picture, notes))
}
