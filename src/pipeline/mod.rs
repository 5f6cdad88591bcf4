//! The study, from a config to its results.
