//! What the flights came to.

use acasxu_domain::numbers;

use super::pictures::{Album, Picture};
use crate::results::Results;

/// Such as `81 NMACs in 100,000 encounters`, over all the sets that a policy flew.
pub(super) fn nmacs(results: &Results, model: &str) -> Option<String> {
    let flown = results.simulations.iter().filter(|each| each.model == model);
    let (nmacs, count) = flown.fold((0, 0), |all, each| (all.0 + each.nmacs, all.1 + each.count));
    let [nmacs, encounters] = [(nmacs, "NMAC"), (count, "encounter")]
        .map(|(number, noun)| numbers::counted(number as usize, noun));
    (count > 0).then(|| format!("{nmacs} in {encounters}"))
}

/// The pictures of one set of encounters.
pub(super) struct SetPictures<'a> {
    pub name: &'a str,
    /// The worst encounter of each policy.
    pub worst: Vec<Picture>,
    /// The charts of the whole set.
    pub charts: Vec<Picture>,
}

impl<'a> SetPictures<'a> {
    /// Each set has a folder, named after it.
    pub fn all(results: &'a Results, album: &mut Album) -> Vec<Self> {
        let folder = |file: &'a String| file.rsplit('/').nth(1).unwrap_or_default();
        let mut sets: Vec<Self> = Vec::new();
        for file in results.encounter_pictures.iter().filter(|file| file.ends_with(".svg")) {
            let name = folder(file);
            if sets.last().is_none_or(|set| set.name != name) {
                sets.push(Self { name, worst: Vec::new(), charts: Vec::new() });
            }
            let Self { worst, charts, .. } = sets.last_mut().expect("there is one now");
            let is_worst = file.rsplit('/').next().is_some_and(|name| name.starts_with("worst-"));
            if is_worst { worst } else { charts }.push(album.picture(file));
        }
        sets
    }
}
