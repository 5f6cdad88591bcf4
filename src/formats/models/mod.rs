//! Model files, one format to a module.

mod catboost;
pub(super) mod content;
pub(super) mod export;
mod foreign;
mod forest;
mod json;
mod lightgbm;
pub(crate) mod native;
mod nnet;
mod onnx;
mod preorder;
pub(super) mod recognise;
mod silva;
pub(super) mod source;
mod threshold;
mod ubjson;
mod vote;
mod xgboost;
