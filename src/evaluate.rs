//! How well a model follows its oracle.
