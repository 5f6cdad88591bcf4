//! Everything that knows about aircraft: advisories, regions, units, oracles and samples.

mod advisory;
mod demo;
mod download;
pub mod encounters;
mod feature;
pub mod import;
mod input;
pub mod names;
pub mod networks;
pub mod oracle;
pub mod policy;
mod region;
pub mod sampler;
mod scaling;
pub mod specification;
pub mod training;
pub mod units;

pub use advisory::Advisory;
pub use feature::{Feature, features_of, model_taking};
pub use input::Input;
pub use policy::Policy;
pub use region::Region;
pub use scaling::COST_SCALING;
