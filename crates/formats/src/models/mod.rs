//! Model files, one format to a module.

mod catboost;
pub(super) mod content;
pub(super) mod dense;
pub(super) mod export;
mod foreign;
mod forest;
mod json;
mod lightgbm;
pub(super) mod link;
pub mod native;
mod nnet;
mod onnx;
pub mod parts;
mod preorder;
pub(super) mod recognise;
mod scaler;
mod silva;
pub(super) mod source;
mod threshold;
mod ubjson;
mod vote;
mod xgboost;
