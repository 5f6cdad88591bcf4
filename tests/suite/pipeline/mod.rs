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
mod lab;
mod last;
mod library;
mod models;
mod oracles;
mod proofs;
mod reports;
#[cfg(target_os = "linux")]
mod sites;
mod staleness;
#[cfg(unix)]
mod sweeps;
#[cfg(unix)]
mod tables;
