//! Oracles, sampling and training.
