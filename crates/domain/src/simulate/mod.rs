//! Flying a policy against one intruder, second by second. `docs/encounters.md` has the model.

mod advice;
mod batch;
mod conditions;
mod encounter;
pub mod file;
pub mod flight;
pub(crate) mod guard;
mod record;
mod run;
pub mod search;
mod sets;
mod statistics;
mod tally;
pub mod trace;
pub mod training;

pub use conditions::{Conditions, Intruder};
pub use encounter::Encounter;
pub use guard::Guard;
pub use record::{CloseCall, Comparison, Guarded, Histogram, NmacCell, Percentiles, Simulation};
pub use run::{Flown, Run, Source};
pub use sets::EncounterSet;
