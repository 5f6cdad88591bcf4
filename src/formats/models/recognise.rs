//! The list of model formats, each known by its content.

use std::path::Path;

use super::catboost::{self, cbm};
use super::content::{Content, ReadOptions};
use super::json::Json;
use super::source::{Classifier, SourceModel, unsupported};
use super::{lightgbm, native, nnet, onnx, silva, ubjson, vote, xgboost};
use crate::error::{Error, Result};
use crate::files;

/// A format's name, how to know it, and how to read it.
type Format<Data> = (&'static str, fn(&Data) -> bool, fn(&Data, ReadOptions) -> Result<Content>);

const BINARY_FORMATS: [Format<[u8]>; 4] = [
    ("acasxu", |bytes| bytes.starts_with(native::MAGIC), |bytes, _| trees(native::read(bytes))),
    ("CatBoost .cbm", |bytes| bytes.starts_with(cbm::MAGIC), |bytes, _| trees(cbm::read(bytes))),
    ("XGBoost UBJSON", ubjson::recognises, |bytes, how| trees(xgboost::read_ubjson(bytes, how))),
    ("ONNX", onnx::recognises, |bytes, _| onnx::read(bytes)),
];

const TEXT_FORMATS: [Format<str>; 3] = [
    ("Silva", silva::recognises, |text, _| trees(silva::read(text))),
    ("LightGBM text", lightgbm::text::recognises, |text, _| trees(lightgbm::text::read(text))),
    (".nnet", nnet::recognises, |text, _| nnet::read(text)),
];

type ReadJson = fn(&Json, ReadOptions) -> Result<SourceModel>;

/// Each with the keys that give it away. CatBoost's files may have `trees` too, so VoTE is last.
const JSON_FORMATS: [(&str, &[&str], ReadJson); 4] = [
    ("CatBoost JSON", &["features_info", "oblivious_trees"], |json, _| catboost::json::read(json)),
    ("XGBoost JSON", &["learner"], xgboost::read_json),
    ("LightGBM JSON", &["num_tree_per_iteration", "tree_info"], |j, _| lightgbm::json::read(j)),
    ("VoTE JSON", &["post_process", "trees"], |json, _| vote::read(json)),
];

fn trees(source: Result<SourceModel>) -> Result<Content> {
    Ok(Content::Trees(Box::new(source?.checked()?)))
}

/// The name of a model file's format, and what the file holds.
pub(crate) fn read_model(path: &Path, options: ReadOptions) -> Result<(&'static str, Content)> {
    parse_model(&files::read(path)?, options).map_err(|error| error.in_file(path))
}

pub(crate) fn parse_model(bytes: &[u8], options: ReadOptions) -> Result<(&'static str, Content)> {
    if let Some((name, _, read)) = BINARY_FORMATS.iter().find(|(_, knows, _)| knows(bytes)) {
        return Ok((name, read(bytes, options)?));
    }
    let text = files::as_text(bytes);
    let (name, mut content) =
        parse_text(&text, options)?.ok_or_else(|| not_a_model(bytes, text.trim_start()))?;
    content.notes().extend(files::replacement_note(&text));
    Ok((name, content))
}

fn parse_text(text: &str, options: ReadOptions) -> Result<Option<(&'static str, Content)>> {
    if !text.trim_start().starts_with('{') {
        let format = TEXT_FORMATS.iter().find(|(_, knows, _)| knows(text));
        return format.map(|(name, _, read)| Ok((*name, read(text, options)?))).transpose();
    }
    let json = Json::scan(text);
    match JSON_FORMATS.iter().find(|(_, keys, _)| keys.iter().any(|key| json.keys.contains(key))) {
        Some((name, _, read)) => Ok(Some((name, trees(read(&json, options))?))),
        None => json.parse::<serde::de::IgnoredAny>().map(|_| None),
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
        _ => (
            "it is not a model in a format that acasxu reads",
            "use a CatBoost, XGBoost, LightGBM, ONNX, VoTE, Silva, .nnet or acasxu model file",
        ),
    };
    unsupported(cause).fix(fix)
}
