//! Maps of advisories. Each is drawn as SVG with real text, and rasterised with a bundled font.

// What to draw.
mod axis;
mod models;
mod plane;
mod settings;
mod words;

// How to draw.
mod canvas;
mod colour;
mod contour;
mod figure;
mod font;
mod legend;
mod panel;
mod picture;

// The maps themselves.
mod content;
mod grid;
mod map;
mod sheet;
mod witness;

#[cfg(test)]
mod tests;

pub(crate) use map::Map;
pub(crate) use models::{Models, NETWORK, costs};
pub(crate) use picture::Format;
pub use picture::Picture;
pub(crate) use settings::{List, MapSettings};
pub(crate) use witness::{Violation, witness_map, witness_stem};
pub(crate) use words::{DEMO_NOTICE, model_label, property_symbol, quantity};
