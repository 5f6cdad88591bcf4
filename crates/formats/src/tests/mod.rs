//! Tests that span several formats, or that need a file.

mod data;
mod fuzz;
mod native;

use std::path::Path;

use acasxu_core::Result;

use super::ReadOptions;
use super::SourceModel;
use super::models::recognise::parse_model;

/// The bytes of a file in `tests/fixtures/models`, unzipped.
fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/models");
    acasxu_core::files::read(&folder.join(name)).unwrap()
}

fn trees(bytes: &[u8]) -> Result<SourceModel> {
    parse_model(bytes, ReadOptions::default())?.1.into_trees()
}
