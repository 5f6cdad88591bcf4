//! Errors as the package's exceptions.

use acasxu::{Error, ErrorKind};
use pyo3::prelude::*;

pub trait Raise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for acasxu::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other))
        })
    }
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let class = match error.kind() {
        ErrorKind::Invalid => "InvalidError",
        ErrorKind::Io => "FileError",
        ErrorKind::Damaged => "DamagedError",
        ErrorKind::Unsupported => "UnsupportedError",
        ErrorKind::TooLarge => "TooLargeError",
        ErrorKind::OutOfBudget => "BudgetError",
        _ => "Error",
    };
    let file = error.file().map(|file| file.as_os_str());
    let parts = (error.message(), error.suggested_fix(), file, error.line(), error.key());
    Ok(PyErr::from_value(py.import("acasxu._errors")?.getattr(class)?.call1(parts)?))
}
