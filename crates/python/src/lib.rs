//! `acasxu._native`: `acasxu::bindings` for Python. What users call is in `python/acasxu`.

mod arrays;
mod errors;
mod work;

mod properties;

mod models;

mod policies;
mod questions;
mod study;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::models::{Model, Source, against_oracle, evaluate, match_columns, sample, train};
    #[pymodule_export]
    use crate::policies::{Flights, Picture, map};
    #[pymodule_export]
    use crate::properties::{Property, domain};
    #[pymodule_export]
    use crate::questions::{Classifier, ranges, repair, verify, violations};
    #[pymodule_export]
    use crate::study::{command, results, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
