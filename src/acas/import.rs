//! Models as ACAS Xu takes them.
