//! Files of rows: tables, labelled samples and training samples.

pub mod batches;
pub mod columns;
mod idx;
pub mod labelled;
pub mod names;
pub mod npy;
mod parquet;
pub mod samples;
pub mod table;
mod values;
