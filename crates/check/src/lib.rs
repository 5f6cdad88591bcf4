//! Checks the proofs that `acasxu` writes, without trusting or sharing any of its code.
//! `docs/proofs.md` has the format and the method.

mod claim;
mod command;
mod ensemble;
mod file;
mod geometry;
mod model;
mod network;
mod proof;
mod relaxation;

pub use {command::run, model::Model, proof::Proof};

/// The error is the reason for a rejection.
pub type Result<T> = std::result::Result<T, String>;

fn require(is_true: bool, otherwise: &str) -> Result<()> {
    if is_true { Ok(()) } else { Err(otherwise.into()) }
}
