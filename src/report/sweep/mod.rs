//! A sweep for people and for scripts.

mod charts;
mod records;
mod tables;

mod documents;

pub(crate) use charts::charts;
pub(crate) use documents::{caveats, failures_at, files, page};
pub(crate) use records::{csv, json};
pub(crate) use tables::{brief_tables, tables};
