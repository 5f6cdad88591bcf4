//! Tests that use the library and the program as users do. They share one binary to link once.

mod flights;
mod formats;
mod learning;
mod operations;
mod pipeline;
mod plots;
mod policies;
mod release;
mod support;
mod verifier;
