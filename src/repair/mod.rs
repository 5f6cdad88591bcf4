//! Making an ensemble meet its properties.
