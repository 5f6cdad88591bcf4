//! What `crates/python` calls: the operations, with settings and results as JSON.
//!
//! It lives here so that the operations need not be public. It may change in any release.

pub mod flights;
pub mod models;
pub mod pictures;
pub mod policies;
pub mod questions;
pub mod samples;
pub mod study;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// Reads keyword arguments, and names the one at fault.
fn keywords<T: DeserializeOwned>(json: &str) -> Result<T> {
    let value: serde_json::Value = serde_json::from_str(json).map_err(Error::new)?;
    serde_path_to_error::deserialize(value).map_err(|fault| {
        let key = fault.path().to_string();
        let error = Error::new(fault.into_inner()).within(format_args!("`{key}`"));
        error.at_key(&key).fix("see the function's signature, or `help` on it")
    })
}

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::new)
}
