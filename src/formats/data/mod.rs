//! Files of rows: tables, labelled samples and training samples.

mod idx;
pub(crate) mod labelled;
pub(crate) mod samples;
pub(crate) mod table;
mod values;
