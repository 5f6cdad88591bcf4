//! Properties as other verifiers and solvers read them.

pub mod smtlib;
pub mod vnnlib;
