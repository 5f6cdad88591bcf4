//! The pipeline, through the program and through the library.

#[cfg(unix)]
mod cluster;
mod config;
#[cfg(unix)]
mod crashes;
mod fetch;
mod installed;
mod lab;
mod library;
mod models;
mod reports;
mod staleness;
