//! Flags that say how to read a model.
