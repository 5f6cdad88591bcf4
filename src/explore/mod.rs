//! The live explorer.
