//! The pipeline, through the program and through the library.

#[cfg(unix)]
mod cluster;
mod config;
#[cfg(unix)]
mod crashes;
mod downloads;
mod encounters;
#[cfg(unix)]
mod failures;
mod fetch;
mod installed;
mod kept;
pub mod lab;
mod last;
#[cfg(unix)]
mod learner_settings;
mod library;
mod models;
mod networks;
mod oracles;
mod own_policy;
mod proofs;
mod reach;
#[cfg(unix)]
mod received;
mod reports;
mod secrets;
#[cfg(target_os = "linux")]
mod sites;
mod staleness;
mod statements;
#[cfg(unix)]
mod sweeps;
#[cfg(unix)]
mod tables;
