//! Weights that an ONNX model keeps in a file beside it, as PyTorch's exporter does by default.
//!
//! They are moved into the model's bytes as it is read, so that nothing else knows of them.

use std::collections::BTreeSet;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use acasxu_core::model::ensemble::damaged;
use acasxu_core::model::network::protobuf::{MODEL_GRAPH, append, fields};
use acasxu_core::{Error, ErrorKind, Result, files, limits};
use prost::Message;

use super::proto::{self, Tensor};
use crate::models::source::unsupported;

// Field numbers from onnx.proto: from a model to its weights, and to its operators' own tensors.
const TO_TENSORS: [&[u32]; 2] = [&[MODEL_GRAPH, 5], &[MODEL_GRAPH, 1, 5, 5]];
const RAW_DATA: u32 = 9;
const WHEREABOUTS: [u32; 2] = [13, 14];

const ONE_FILE: &str = "keep the weights in the model's own folder, or save it as one file: \
                        onnx.save(onnx.load(\"in.onnx\"), \"out.onnx\")";

/// The files that hold the weights of the model at `path`, whose content is `bytes`.
pub fn files(bytes: &[u8], path: &Path) -> Result<BTreeSet<PathBuf>> {
    // Few models have any, and decoding a large one takes long.
    let may_have = super::recognises(bytes) && memchr::memmem::find(bytes, b"location").is_some();
    let model = may_have.then(|| proto::Model::decode(bytes).ok()).flatten();
    let Some(graph) = model.and_then(|model| model.graph) else { return Ok(BTreeSet::new()) };
    let attributes = graph.node.iter().flat_map(|operator| &operator.attribute);
    let tensors = graph.initializer.iter().chain(attributes.flat_map(|attribute| &attribute.t));
    tensors.filter(|tensor| tensor.data_location != 0).map(|tensor| locate(tensor, path)).collect()
}

/// The model at `path` as one file.
pub(crate) fn inlined(mut bytes: Vec<u8>, path: &Path) -> Result<Vec<u8>> {
    if super::recognises(&bytes) {
        super::size::check(std::io::Cursor::new(&bytes))?;
    }
    if files(&bytes, path)?.is_empty() {
        return Ok(bytes);
    }
    let mut size = bytes.len() as u64;
    let mut inline = |stored: &[u8]| {
        let tensor = Tensor::decode(stored).map_err(damaged)?;
        if tensor.data_location == 0 {
            return Ok(stored.to_vec());
        }
        let kept =
            fields(stored).into_iter().flatten().filter(|f| !WHEREABOUTS.contains(&f.number));
        let mut edited: Vec<u8> = kept.flat_map(|field| field.whole).copied().collect();
        append(RAW_DATA, &values(&tensor, &locate(&tensor, path)?, &mut size)?, &mut edited);
        Ok(edited)
    };
    for to_tensors in TO_TENSORS {
        bytes = edit_all(&bytes, to_tensors, &mut inline)?;
    }
    Ok(bytes)
}

/// Changes every message that `path` leads to.
pub(super) fn edit_all<'a>(
    message: &'a [u8],
    path: &[u32],
    change: &mut dyn FnMut(&'a [u8]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let Some((&next, rest)) = path.split_first() else { return change(message) };
    let mut edited = Vec::with_capacity(message.len());
    for field in fields(message).ok_or_else(|| damaged("the ONNX file has a broken field"))? {
        match field.number == next {
            true => append(next, &edit_all(field.content, rest, change)?, &mut edited),
            false => edited.extend(field.whole),
        }
    }
    Ok(edited)
}

fn setting<'a>(tensor: &'a Tensor, key: &str) -> Option<&'a str> {
    tensor.external_data.iter().find(|entry| entry.key == key).map(|entry| &*entry.value)
}

/// A model from elsewhere must not make us read any file that it likes.
fn locate(tensor: &Tensor, model: &Path) -> Result<PathBuf> {
    let name = Path::new(setting(tensor, "location").unwrap_or_default());
    let outside = || {
        let cause = format!("its weights are in `{}`, outside its own folder", name.display());
        unsupported(cause).fix(ONE_FILE)
    };
    if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    // A model that is a link has two folders: the link's, and its target's.
    let homes = [std::path::absolute(model), model.canonicalize()].into_iter().flatten();
    let folders: Vec<PathBuf> =
        homes.filter_map(|home| home.parent()?.canonicalize().ok()).collect();
    let mut found = folders.iter().filter_map(|folder| folder.join(name).canonicalize().ok());
    let Some(file) = found.find(|file| file.is_file()) else {
        let cause = format!("its weights are in `{}`, which is not beside it", name.display());
        let fix = "copy that file into the model's folder, under that name";
        return Err(Error::new(cause).of_kind(ErrorKind::Io).fix(fix));
    };
    if folders.iter().any(|folder| file.starts_with(folder)) { Ok(file) } else { Err(outside()) }
}

/// A tensor's bytes in `path`. They are added to `size`, since tensors may share them.
fn values(tensor: &Tensor, path: &Path, size: &mut u64) -> Result<Vec<u8>> {
    let number = |key: &str| {
        let parsed = setting(tensor, key).map(str::parse::<u64>).transpose();
        parsed.map_err(|_| damaged(format!("the {key} of `{}` is not a number", tensor.name)))
    };
    let unreadable = |error| files::read_error(path, &error);
    let mut file = files::open(path)?;
    let (offset, stored) = (number("offset")?.unwrap_or(0), file.metadata().map_err(unreadable)?);
    let length = number("length")?.unwrap_or(stored.len().saturating_sub(offset));
    if offset.saturating_add(length) > stored.len() {
        let error =
            damaged(format!("it is truncated: it ends before the weights `{}`", tensor.name));
        return Err(error.in_file(path).fix("copy it again, together with its model"));
    }
    *size += length;
    limits::FILE_BYTES.check(*size)?;
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset))
        .and_then(|_| file.read_exact(&mut bytes))
        .map_err(unreadable)?;
    Ok(bytes)
}
