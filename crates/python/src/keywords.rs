//! Keyword arguments into requests, and results into dicts and lists.

use acasxu::Error;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use pythonize::{depythonize, pythonize};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::errors::Raise;

pub type Keywords<'py> = Bound<'py, PyDict>;
pub type Object<'py> = Bound<'py, PyAny>;

/// The request that `keywords` fill. An error names the keyword at fault.
pub fn read<T: DeserializeOwned>(keywords: &Keywords<'_>) -> PyResult<T> {
    depythonize(keywords).or_else(|fault| {
        let fails_alone = |pair: &(Object, Object)| {
            let alone = [pair.clone()].into_py_dict(keywords.py());
            alone.is_ok_and(|alone| depythonize::<T>(&alone).is_err())
        };
        let text = fault.to_string();
        let error = match text.split_once("\n  fix: ") {
            Some((cause, fix)) => Error::new(cause).fix(fix.trim_end()),
            None => {
                Error::new(text.trim_end()).fix("see the function's signature, or `help` on it")
            }
        };
        match keywords.iter().find(fails_alone) {
            Some((key, _)) => Err(error.within(format!("`{key}`")).at_key(&key.to_string())),
            None => Err(error),
        }
        .or_raise()
    })
}

pub fn object<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Object<'py>> {
    Ok(pythonize(py, value)?)
}
