//! VNN-LIB, the property format of the neural-network verification competition.
//!
//! A file asserts what is *unsafe*. Numbers are read and written as they stand, in any units.

mod answer;
mod expression;
mod names;
mod read;
mod write;

use std::ops::Range;

pub use answer::{Reply, answer};
pub use read::{network_names, parse, recognises};
pub use write::{condition, is_plain, joined, write};

use acasxu_core::model::ensemble::Precision;
use acasxu_core::{Error, Property, Result};

/// What a file asks.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub property: Property,
    /// In the order of their declarations. Version 1.0 has none.
    pub tensors: Vec<Tensor>,
    /// The same. The inputs of the property are theirs, one after another, and so are its outputs.
    pub networks: Vec<Network>,
}

/// A network that version 2.0 declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub name: String,
    pub inputs: Range<usize>,
    pub outputs: Range<usize>,
    tensors: Range<usize>,
    /// The position of the first network that is this very one, if that is another.
    pub equal_to: Option<usize>,
}

impl Network {
    /// How many inputs and outputs it has.
    pub fn shape(&self) -> [usize; 2] {
        [self.inputs.len(), self.outputs.len()]
    }
}

/// Some neighbouring inputs or outputs, which version 2.0 declares together.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    /// Its name, type and shape: `X float32 [1,5]`.
    declaration: String,
    is_input: bool,
    elements: Range<usize>,
    /// None for real numbers.
    precision: Option<Precision>,
}

impl Query {
    /// Whether this input is declared as a `float32`.
    pub fn is_single(&self, input: usize) -> bool {
        is_single(&self.tensors, true, input)
    }

    /// The nearest to `input` that the declared types can hold.
    pub fn representable(&self, input: &[f64]) -> Vec<f64> {
        let each =
            |(at, &x): (usize, &f64)| if self.is_single(at) { f64::from(x as f32) } else { x };
        input.iter().enumerate().map(each).collect()
    }

    /// Refuses a declaration that contradicts the types of the inputs and outputs of the graph for
    /// one of its networks.
    pub fn check_types(&self, network: usize, [input, output]: [Precision; 2]) -> Result<()> {
        let own = self.networks.get(network).map_or(0..0, |network| network.tensors.clone());
        for Tensor { declaration, is_input, precision, .. } in &self.tensors[own] {
            let own = if *is_input { input } else { output };
            if precision.is_some_and(|declared| declared != own) {
                let own = if own == Precision::Single { "float32" } else { "float64" };
                let name = self.property.name();
                return Err(Error::new(format!(
                    "{name} declares `{declaration}`, and the model's type is {own}"
                ))
                .fix(format!("declare it as {own}")));
            }
        }
        Ok(())
    }
}

fn is_single(tensors: &[Tensor], is_input: bool, element: usize) -> bool {
    let own =
        tensors.iter().find(|each| each.is_input == is_input && each.elements.contains(&element));
    own.is_some_and(|tensor| tensor.precision == Some(Precision::Single))
}
