//! `acasxu._native`: the operations of `acasxu` for Python. What users call is in `python/acasxu`.

mod arrays;
mod errors;
mod keywords;
mod work;

mod models;
mod properties;

mod policies;

mod flights;
mod questions;
mod reach;
mod samples;
mod study;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::flights::{Flights, Picture, plot};
    #[pymodule_export]
    use crate::models::{Fitted, Model};
    #[pymodule_export]
    use crate::policies::{convert, inspect, load};
    #[pymodule_export]
    use crate::properties::{Property, domain};
    #[pymodule_export]
    use crate::questions::{Classifier, ranges, repair, verify, violations};
    #[pymodule_export]
    use crate::reach::Reached;
    #[pymodule_export]
    use crate::samples::{
        check_not_a_total, check_units, evaluate, evaluate_on, match_columns, sample, train,
    };
    #[pymodule_export]
    use crate::study::{check, command, results, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
