//! VNN-LIB, the property format of the neural-network verification competition.
//!
//! A file asserts what is *unsafe*. Numbers are read and written as they stand, in any units.

mod answer;
mod expression;
mod read;
mod write;

use std::ops::Range;

pub use answer::{Reply, answer};
pub use read::{parse, recognises};
pub use write::{condition, is_plain, joined, write};

use acasxu_core::Property;

/// What a file asks.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub property: Property,
    /// In the order of their declarations. Version 1.0 has none.
    pub tensors: Vec<Tensor>,
}

/// Some neighbouring inputs or outputs, which version 2.0 declares together.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    /// Its name, type and shape: `X float32 [1,5]`.
    declaration: String,
    is_input: bool,
    elements: Range<usize>,
}
