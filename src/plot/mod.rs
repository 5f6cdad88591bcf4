//! Maps of advisories. Each group of modules imports only from those above it.

mod draw;

// What to draw.
mod axis;
mod map;
mod models;
mod plane;
mod plane_settings;
mod settings;
mod words;

// Its layout.
mod content;
mod figure;
mod panel;
mod symbol;

mod encounter;
mod extent;
mod output;
mod sheet;
mod witness;
mod witness_slices;

#[cfg(test)]
mod tests;

pub use draw::Picture;
pub(crate) use draw::{Chart, Datum, Format, Joined, Layout, Series, Side, draw_charts};
pub(crate) use encounter::{
    Course, EncounterPicture, moment_input, moment_map, nmac_map, separation_chart,
};
pub(crate) use map::Map;
pub(crate) use models::{Models, NETWORK, costs};
pub(crate) use output::write_map;
pub(crate) use plane_settings::fixed_value;
pub(crate) use settings::{Caption, Extent, List, MapSettings};
pub(crate) use sheet::{check_map, draw_map};
pub(crate) use witness::{Violation, WitnessMap, witness_map, witness_stem};
#[allow(unused_imports)]
pub(crate) use words::{
    DEMO_NOTICE, conditions, file_safe, file_stem, heading, model_label, property_symbol,
    provenance, quantity, requirement,
};
