//! The demo policy.
