//! How often each policy collided and alerted, at a glance.

use crate::numbers;
use crate::plot;
use crate::results::Results;

/// A sentence for each set of encounters, such as `In 100,000 aimed encounters: network 81 NMACs`.
pub(super) fn headlines(results: &Results) -> Vec<String> {
    let sets = results.simulations.chunk_by(|a, b| a.encounters == b.encounters);
    let headline = |set: &[crate::simulate::Simulation]| {
        let counts = set.iter().map(|each| {
            let name = plot::model_label(&each.model, results.demo);
            format!("{name} {}", numbers::count(each.nmacs))
        });
        format!(
            "Near mid-air collisions (NMACs) in {} simulated encounters of {}: {}.",
            numbers::count(set[0].count),
            set[0].encounters,
            counts.collect::<Vec<_>>().join(", ")
        )
    };
    sets.map(headline).collect()
}
