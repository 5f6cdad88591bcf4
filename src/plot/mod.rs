//! Maps of advisories. Each group of modules imports only from those above it.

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

pub(crate) use draw::Format;
pub use draw::Picture;
pub(crate) use map::Map;
pub(crate) use models::{Models, NETWORK, costs};
pub(crate) use output::write_map;
pub(crate) use settings::{List, MapSettings};
pub(crate) use sheet::draw_map;
pub(crate) use witness::{Violation, witness_map, witness_stem};
pub(crate) use words::{DEMO_NOTICE, model_label, property_symbol, quantity};
