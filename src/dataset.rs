//! Labelled rows to learn from.
