//! Samples as files.
