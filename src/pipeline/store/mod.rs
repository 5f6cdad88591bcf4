//! The output folder: its files, who may write them, and the record of the steps that did.

mod cache;
mod folder;
mod inputs;
mod journal;
mod lock;

pub(super) use cache::StepCache;
pub(super) use folder::{Folder, Hashes, Written, write_record};
pub(super) use inputs::Inputs;
pub(super) use journal::{Budget, Entry, Journal, Key, Product};
pub(super) use lock::Lock;
