//! The output folder: its files, who may write them, and the record of the steps that did.

mod folder;
mod inputs;
mod journal;
mod lock;
mod shelf;

pub(super) use folder::{Folder, Hashes, Written};
pub(super) use inputs::Inputs;
pub(super) use journal::{Budget, Entry, Journal, Key, Product};
pub(super) use lock::Lock;
pub(super) use shelf::Shelf;
