//! What the flights came to.

use acasxu_domain::{Simulation, numbers};

use super::pictures::{Album, Picture};
use crate::results::Results;
use crate::totals;

/// Such as `81 NMACs in 100,000 encounters`, over all the sets that a policy flew. If
/// another flew more or fewer, the rate follows.
pub(super) fn nmacs(results: &Results, model: &str) -> Option<String> {
    let [count, nmacs, _] = totals::flown(results, model);
    let [found, encounters] = [(nmacs, "NMAC"), (count, "encounter")]
        .map(|(number, noun)| numbers::counted(number as usize, noun));
    let differs = |each: &Simulation| totals::flown(results, &each.model)[0] != count;
    let rate = totals::in_100_000(nmacs, count).filter(|_| results.simulations.iter().any(differs));
    let rate = rate.map(|rate| format!(", a rate of {} in 100,000", numbers::short(rate)));
    (count > 0).then(|| format!("{found} in {encounters}{}", rate.unwrap_or_default()))
}

/// The pictures of one set of encounters.
pub(super) struct SetPictures {
    pub name: String,
    /// The worst encounter of each policy.
    pub worst: Vec<Picture>,
    /// The charts of the whole set.
    pub charts: Vec<Picture>,
}

impl SetPictures {
    /// Each set has a folder, named after it.
    pub fn all(results: &Results, album: &mut Album) -> Vec<Self> {
        let mut sets: Vec<Self> = Vec::new();
        for picture in album.pictures(&results.encounter_pictures) {
            let mut parts = picture.stem.rsplit('/');
            let is_worst = parts.next().is_some_and(|name| name.starts_with("worst-"));
            let name = parts.next().unwrap_or_default().to_owned();
            if sets.last().is_none_or(|set| set.name != name) {
                sets.push(Self { name, worst: Vec::new(), charts: Vec::new() });
            }
            let Self { worst, charts, .. } = sets.last_mut().expect("there is one now");
            if is_worst { worst } else { charts }.push(picture);
        }
        sets
    }
}
