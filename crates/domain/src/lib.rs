//! What is particular to ACAS Xu: its regions and oracles, training, accuracy and flights.

// Each group of modules imports only from the groups above it.
pub mod numbers;
pub mod train;

pub mod acas;

pub mod evaluate;
pub mod simulate;
