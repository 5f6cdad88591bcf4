//! VNN-LIB, the property format of the neural-network verification competition.
//!
//! A file asserts what is *unsafe*. Numbers are read and written as they stand, in any units.

mod expression;
mod read;
mod write;

pub(crate) use read::parse;
pub(crate) use write::{answer, condition, is_plain, joined, write};
