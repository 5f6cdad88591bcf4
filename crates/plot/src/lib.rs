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
mod speeds;
mod witness;
mod witness_slices;

#[cfg(test)]
mod tests;

pub use draw::Picture;
pub use draw::{Chart, Datum, Format, Joined, Layout, Series, Side, draw_charts};
pub use encounter::{
    Course, EncounterPicture, moment_input, moment_map, nmac_map, separation_chart,
};
pub use map::Map;
pub use models::{costs, is_demo, model_of, names};
pub use output::write_map;
pub use plane_settings::fixed_value;
pub use settings::{Caption, Extent, List, MapSettings};
pub use sheet::{check_map, draw_map};
pub use speeds::{speed_map, speed_shares};
pub use witness::{Violation, WitnessMap, witness_map, witness_stem};
pub use words::{
    DEMO_NOTICE, conditions, file_safe, file_stem, heading, model_label, property_label,
    provenance, quantity, requirement, speeds,
};
