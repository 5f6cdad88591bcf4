//! Everything that knows about aircraft: advisories, regions, units, oracles and samples.

mod advisory;
mod demo;
mod download;
pub(crate) mod encounters;
mod feature;
pub(crate) mod import;
mod input;
pub(crate) mod names;
pub(crate) mod networks;
pub mod oracle;
mod region;
pub(crate) mod sampler;
mod scaling;
pub(crate) mod specification;
pub(crate) mod training;
pub(crate) mod units;

pub use advisory::Advisory;
pub(crate) use feature::Feature;
pub use input::Input;
pub use region::Region;
