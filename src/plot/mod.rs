//! Maps of advisories. Each group of modules imports only from those above it.

#[allow(dead_code)]
mod draw;

// What to draw.
mod axis;
mod map;
mod models;
mod plane;
mod settings;
mod words;

// Its layout.
mod content;
mod figure;
mod panel;
mod symbol;

mod output;
mod sheet;
mod witness;

#[cfg(test)]
mod tests;

pub use draw::Picture;
#[allow(unused_imports)]
pub(crate) use draw::{Chart, Datum, Format, Joined, Layout, Series, Side, draw_charts};
pub(crate) use map::Map;
pub(crate) use models::{Models, NETWORK, costs};
pub(crate) use output::write_map;
pub(crate) use settings::{Caption, List, MapSettings};
pub(crate) use sheet::{check_map, draw_map};
pub(crate) use witness::{Violation, witness_map, witness_stem};
#[allow(unused_imports)]
pub(crate) use words::{DEMO_NOTICE, heading, model_label, property_symbol, quantity};
