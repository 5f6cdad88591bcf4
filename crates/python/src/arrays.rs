//! Arrays come in through the buffer protocol and go out as bytes, so NumPy is not linked.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// A copy, which no other thread can change once the GIL is released.
pub fn values<T: Element>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    PyBuffer::get(array)?.to_vec(array.py())
}

pub fn bytes<'py>(py: Python<'py>, values: &[impl bytemuck::Pod]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(values))
}
