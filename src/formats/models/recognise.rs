//! The list of model formats, each known by its content.

use std::path::Path;

use super::content::{Content, NetworkFile, ReadOptions};
use super::source::{Classifier, SourceModel};
use super::{catboost, json, lightgbm, native, nnet, onnx, silva, ubjson, vote, xgboost};
use crate::error::{Error, Result};
use crate::files;
use crate::model::network::NetworkModel;

/// How to know a format, and how to read it.
struct Format<Data: ?Sized> {
    name: &'static str,
    recognises: fn(&Data) -> bool,
    read: fn(&Data, ReadOptions) -> Result<Content>,
}

const BINARY_FORMATS: &[Format<[u8]>] = &[
    Format {
        name: "acasxu",
        recognises: |bytes| bytes.starts_with(native::MAGIC),
        read: |bytes, _| trees(native::read(bytes)),
    },
    Format {
        name: "CatBoost .cbm",
        recognises: |bytes| bytes.starts_with(catboost::cbm::MAGIC),
        read: |bytes, _| trees(catboost::cbm::read(bytes)),
    },
    Format {
        name: "XGBoost UBJSON",
        recognises: ubjson::recognises,
        read: |bytes, options| trees(xgboost::read_ubjson(bytes, options)),
    },
    Format { name: "ONNX", recognises: onnx::recognises, read: |bytes, _| onnx::read(bytes) },
];

const TEXT_FORMATS: &[Format<str>] = &[
    Format {
        name: "Silva",
        recognises: silva::recognises,
        read: |text, _| trees(silva::read(text)),
    },
    Format {
        name: "LightGBM text",
        recognises: lightgbm::text::recognises,
        read: |text, _| trees(lightgbm::text::read(text)),
    },
    Format {
        name: "CatBoost JSON",
        recognises: |text| json::has_key(text, &["features_info", "oblivious_trees"]),
        read: |text, _| trees(catboost::json::read(text)),
    },
    Format {
        name: "XGBoost JSON",
        recognises: |text| json::has_key(text, &["learner"]),
        read: |text, options| trees(xgboost::read_json(text, options)),
    },
    Format {
        name: "LightGBM JSON",
        recognises: |text| json::has_key(text, &["num_tree_per_iteration", "tree_info"]),
        read: |text, _| trees(lightgbm::json::read(text)),
    },
    Format {
        name: "VoTE JSON",
        recognises: |text| json::has_key(text, &["post_process", "trees"]),
        read: |text, _| trees(vote::read(text)),
    },
    Format {
        name: ".nnet",
        recognises: nnet::recognises,
        read: |text, _| nnet::read(text).map(nnet),
    },
];

fn nnet(network: NetworkModel) -> Content {
    let (network, labels) = (Ok(network), Vec::new());
    Content::Network(Box::new(NetworkFile {
        network,
        gives_scores: false,
        labels,
        extension: "nnet",
    }))
}

fn trees(source: Result<SourceModel>) -> Result<Content> {
    Ok(Content::Trees(Box::new(source?.checked()?)))
}

/// The name of a model file's format, and what the file holds.
pub(crate) fn read_model(path: &Path, options: ReadOptions) -> Result<(&'static str, Content)> {
    parse_model(&files::read(path)?, options).map_err(|error| error.in_file(path))
}

pub(crate) fn parse_model(bytes: &[u8], options: ReadOptions) -> Result<(&'static str, Content)> {
    if let Some(format) = BINARY_FORMATS.iter().find(|format| (format.recognises)(bytes)) {
        return Ok((format.name, (format.read)(bytes, options)?));
    }
    let text = files::as_text(bytes);
    match TEXT_FORMATS.iter().find(|format| (format.recognises)(&text)) {
        Some(format) => Ok((format.name, (format.read)(&text, options)?)),
        None => Err(not_a_model(bytes, text.trim_start())),
    }
}

/// A tree model with any number of inputs, as a choice between its classes.
pub(crate) fn read_classifier(path: &Path, options: ReadOptions) -> Result<Classifier> {
    let source = read_model(path, options)?.1.into_trees();
    source.and_then(|source| source.into_classifier(None)).map_err(|error| error.in_file(path))
}

/// Names what the file is instead, where that can be told.
fn not_a_model(bytes: &[u8], text: &str) -> Error {
    const SAVE: &str = "save the model with its library's save_model, or convert it to ONNX \
                        (skl2onnx does that for scikit-learn)";
    let is_dump = text.starts_with("booster[0]")
        || text.starts_with('[') && text.chars().take(200).collect::<String>().contains("nodeid");
    let (cause, fix) = match bytes {
        _ if text.is_empty() => ("the file is empty", "save or copy the model again"),
        [0x80, 2..=5, ..] => ("it is a Python pickle, which only Python can open safely", SAVE),
        _ if text.starts_with("ccopy_reg") => ("it is a Python pickle", SAVE),
        [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => ("it is zlib data, like a joblib pickle", SAVE),
        [b'P', b'K', 3, 4, ..] => ("it is a zip archive, like a PyTorch or skops file", SAVE),
        [b'b', b'i', b'n', b'f', ..] => (
            "it is in XGBoost's old binary format",
            "load it in XGBoost and save it with save_model(\"model.json\")",
        ),
        _ if is_dump => (
            "it comes from XGBoost's dump_model, which leaves out the bias and the classes",
            "save the model with save_model(\"model.json\")",
        ),
        _ if text.starts_with("version https://git-lfs") => {
            ("it is a Git LFS pointer, not the model", "run `git lfs pull`")
        }
        _ if text.starts_with('{')
            && let Err(error) = json::parse::<serde::de::IgnoredAny>(text) =>
        {
            return error;
        }
        _ => (
            "it is not a model in a format that acasxu reads",
            "use a CatBoost, XGBoost, LightGBM, ONNX, VoTE, Silva, .nnet or acasxu model file",
        ),
    };
    Error::new(cause).fix(fix)
}
