//! Flying a policy against one intruder, second by second. `docs/encounters.md` has the model.

mod batch;
mod conditions;
mod encounter;
pub(crate) mod file;
pub(crate) mod flight;
mod policy;
mod record;
mod run;
pub(crate) mod search;
mod sets;
mod statistics;
mod tally;
pub(crate) mod trace;
pub(crate) mod training;

pub(crate) use conditions::Conditions;
pub use encounter::Encounter;
pub use policy::Policy;
pub use record::{CloseCall, Comparison, Histogram, NmacCell, Percentiles, Simulation};
pub(crate) use run::{Run, Source};
pub use sets::EncounterSet;
