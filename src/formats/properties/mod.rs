//! Properties as other verifiers and solvers read them.

pub(crate) mod smtlib;
pub(crate) mod vnnlib;
