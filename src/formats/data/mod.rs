//! Files of rows: tables, labelled samples and training samples.

pub(crate) mod batches;
pub(crate) mod columns;
mod idx;
pub(crate) mod labelled;
pub(crate) mod names;
pub(crate) mod samples;
pub(crate) mod table;
mod values;
