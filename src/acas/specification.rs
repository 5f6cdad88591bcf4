//! The properties of the study.
