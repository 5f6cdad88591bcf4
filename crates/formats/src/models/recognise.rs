//! The list of model formats, each known by its content.

use std::collections::BTreeSet;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use acasxu_core::{ErrorKind, Result, files};

use super::catboost::{self, cbm};
use super::content::{Content, Names, ReadOptions};
use super::json::Json;
use super::source::{Classifier, SourceModel, unsupported};
use super::{foreign, lightgbm, native, nnet, onnx, silva, ubjson, vote, xgboost};

/// A format's name, how to know it, and how to read it.
type Format<Data> = (&'static str, fn(&Data) -> bool, fn(&Data, ReadOptions) -> Result<Content>);

const BINARY_FORMATS: [Format<[u8]>; 4] = [
    ("acasxu", |bytes| bytes.starts_with(native::MAGIC), |bytes, _| native::read(bytes)),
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
pub fn read_model(path: &Path, options: ReadOptions) -> Result<(&'static str, Content)> {
    if path.join("saved_model.pb").is_file() {
        let error = unsupported("it is a TensorFlow SavedModel").in_file(path);
        return Err(error.fix("convert it to ONNX with `python -m tf2onnx.convert`"));
    }
    parse_model(&read_whole(path)?, options).map_err(|error| error.in_file(path))
}

/// What a model file holds, given its bytes, gzipped or not, and names from elsewhere.
pub fn read_model_bytes(bytes: Vec<u8>, options: ReadOptions, names: &Names) -> Result<Content> {
    parse_model(&files::unzipped(bytes)?, options)?.1.with_names(names)
}

/// The bytes of a model, with any weights that it keeps in files beside it.
pub fn read_whole(path: &Path) -> Result<Vec<u8>> {
    if path.is_file() {
        let (mut file, mut start) = (files::open(path)?, [0; 2]);
        if file.read_exact(&mut start).and_then(|()| file.rewind()).is_ok()
            && onnx::recognises(&start)
        {
            onnx::size::check(file).map_err(|error| error.in_file(path))?;
        }
    }
    onnx::external::inlined(files::read(path)?, path).map_err(|error| error.in_file(path))
}

/// The files beside a model that hold weights of it.
pub fn weight_files(path: &Path) -> Result<BTreeSet<PathBuf>> {
    if !onnx::recognises(&files::Stream::open(path)?.peek(2).map_err(|e| e.in_file(path))?) {
        return Ok(BTreeSet::new());
    }
    onnx::external::files(&files::read(path)?, path).map_err(|error| error.in_file(path))
}

pub(crate) fn parse_model(bytes: &[u8], options: ReadOptions) -> Result<(&'static str, Content)> {
    if bytes.trim_ascii().is_empty() {
        return Err(unsupported("the file is empty").fix("save or copy the model again"));
    }
    // Another format may look like a damaged file in one of ours.
    let (format, mut content) =
        parse_known(bytes, options).map_err(|error| match error.kind() {
            ErrorKind::TooLarge => error,
            _ => foreign::refusal(bytes).unwrap_or(error),
        })?;
    if let Content::Trees(source) = &mut content
        && let Some(doubt) = source.doubt.take()
    {
        if !options.is_only_shown {
            return Err(doubt);
        }
        source.notes.push(doubt.message().into());
    }
    Ok((format, content))
}

fn parse_known(bytes: &[u8], options: ReadOptions) -> Result<(&'static str, Content)> {
    if let Some((name, _, read)) = BINARY_FORMATS.iter().find(|(_, knows, _)| knows(bytes)) {
        return Ok((name, read(bytes, options)?));
    }
    let text = files::as_text(bytes);
    let (name, mut content) = parse_text(&text, options)?.ok_or_else(|| {
        unsupported("it is not a model in a format that acasxu reads")
            .fix("use a CatBoost, XGBoost, LightGBM, ONNX, VoTE, Silva, .nnet or acasxu model file")
    })?;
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
pub fn read_classifier(path: &Path, options: ReadOptions) -> Result<Classifier> {
    let source = read_model(path, options)?.1.into_trees();
    source.and_then(|source| source.into_classifier(None)).map_err(|error| error.in_file(path))
}
