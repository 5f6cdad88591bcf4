//! File formats, one to a module. Nothing here knows about aircraft.

pub(crate) mod samples;
pub(crate) mod smtlib;
pub(crate) mod vnnlib;
