//! Files that are known by sight and not read: what each is, and the way to one that is read.

use acasxu_core::Error;

use super::source::unsupported;

const SAVE: &str = "save the model with its library's save_model, or convert it to ONNX \
                    (skl2onnx does that for scikit-learn, and torch.onnx.export for PyTorch)";
const KERAS: &str = "load it in Keras, and run model.export(\"model.onnx\", format=\"onnx\")";
const TENSORFLOW: &str = "convert it to ONNX with `python -m tf2onnx.convert`";
const XGBOOST: &str = "load it in XGBoost, and save it with save_model(\"model.json\")";
const OLD_XGBOOST: &str =
    "load it in XGBoost 3.0 or older, and save it with save_model(\"model.json\")";
const ORIGINAL: &str = "give the file that it was made from: its library's own, or ONNX";
const EXPORT: &str = "load it into its network, and export that to ONNX";
const UNPACK: &str = "unpack it first; only gzip is read as it is";

/// How much of a file is looked at.
const HEAD_BYTES: usize = 4096;

/// The refusal for a file in a format that we know and do not read. It is asked only of files
/// that no reader could make a model of.
pub(super) fn refusal(bytes: &[u8]) -> Option<Error> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    let (what, fix) =
        binary(head).or_else(|| text(acasxu_core::files::as_text(head).trim_start()))?;
    Some(unsupported(format!("it is {what}")).fix(fix))
}

fn binary(head: &[u8]) -> Option<(&'static str, &'static str)> {
    let has = |word: &[u8]| head.windows(word.len()).any(|found| found == word);
    let has_at = |at: usize, word: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(word));
    // XGBoost's old format writes a name after its length in eight bytes.
    let boosters = [&b"\x06\0\0\0\0\0\0\0gbtree"[..], b"\x04\0\0\0\0\0\0\0dart", b"\0\0\0gblinear"];
    Some(match head {
        [0x80, 2..=5, ..] => ("a Python pickle, which only Python can open safely", SAVE),
        [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => ("zlib data, like a joblib pickle", SAVE),
        _ if has_at(0, b"PK\x03\x04") && has(b"keras_version") => ("a Keras model", KERAS),
        _ if has_at(0, b"PK\x03\x04") => {
            ("a zip archive, like a PyTorch, NumPy or skops file", SAVE)
        }
        _ if has_at(0, b"MATLAB ") => ("a MATLAB file", "export it with exportONNXNetwork"),
        _ if has_at(0, b"\x89HDF") => ("an HDF5 file, as Keras saves its models", KERAS),
        _ if has_at(0, b"\x93NUMPY") => ("a NumPy array", EXPORT),
        _ if has_at(4, b"TFL3") => ("a TensorFlow Lite model", TENSORFLOW),
        _ if has_at(4, b"ORTM") => ("in ONNX Runtime's own .ort format", ORIGINAL),
        _ if has_at(4, b"\0\0\0\0{\"") && has(b"dtype") => {
            ("a safetensors file of weights", EXPORT)
        }
        _ if has_at(0, b"binf") || head[0] != b'{' && boosters.into_iter().any(has) => {
            ("in XGBoost's old binary format", OLD_XGBOOST)
        }
        [0x08, 1, 0x12, ..] if has(b"serve") || has(b"dtype") => {
            ("a TensorFlow SavedModel", TENSORFLOW)
        }
        [0x0a, ..] if has(b"\x12\x0bPlaceholder") || has(b"\x12\x05Const") => {
            ("a frozen TensorFlow graph", TENSORFLOW)
        }
        [0x08, _, 0x12, 1..0x80, 0x0a, ..] | [0x08, _, 0x12, 0x80..=0xff, _, 0x0a, ..] => {
            ("a Core ML model", ORIGINAL)
        }
        _ if has_at(0, b"X\n\0\0\0") || has_at(0, b"RDX") => ("an R data file", SAVE),
        _ if has_at(0, b"BZh") => ("compressed with bzip2", UNPACK),
        _ if has_at(0, b"\xfd7zXZ") => ("compressed with xz", UNPACK),
        _ if has_at(0, b"\x28\xb5\x2f\xfd") => ("compressed with zstd", UNPACK),
        _ if has_at(257, b"ustar") => ("a tar archive", UNPACK),
        _ => return None,
    })
}

fn text(head: &str) -> Option<(&'static str, &'static str)> {
    let has_key = |key: &str| head.starts_with(['{', '[']) && head.contains(&format!("\"{key}\""));
    let mut lines = head.lines().map(str::trim);
    let first = lines.next()?;
    let is_eran_layer = ["ReLU", "Affine", "Sigmoid", "Tanh", "Conv2D", "Normalize"]
        .iter()
        .any(|layer| first.split(' ').next() == Some(layer));
    Some(match first {
        _ if first.starts_with("ccopy_reg") => ("a Python pickle", SAVE),
        _ if first.starts_with("version https://git-lfs") => {
            ("a Git LFS pointer, not the model", "run `git lfs pull`")
        }
        _ if first.starts_with("booster[0]") || head.starts_with('[') && has_key("nodeid") => (
            "from XGBoost's dump_model, which leaves out the bias and the classes",
            "save the model with save_model(\"model.json\")",
        ),
        _ if has_key("learner_train_param") || has_key("generic_param") => {
            ("XGBoost's save_config, which has the settings and no trees", XGBOOST)
        }
        _ if is_eran_layer => (
            "a network in ERAN's text format",
            "give its ONNX copy, or write its weights and biases as a .nnet file",
        ),
        _ if has_key("at_type") || has_key("split_type") && has_key("structure") => {
            ("a Veritas ensemble", ORIGINAL)
        }
        _ if has_key("task_type") && has_key("num_feature") => ("a Treelite dump", ORIGINAL),
        _ if has_key("class_name") || has_key("modelTopology") => ("a Keras model's JSON", KERAS),
        _ if head.starts_with('<') && head.contains("<PMML") => ("PMML", ORIGINAL),
        _ if first.to_lowercase().starts_with("<!doctype html") => {
            ("a web page, not the model", "download the raw file")
        }
        _ if first.starts_with("svm_type") => ("a LIBSVM model", SAVE),
        _ if head.contains("#include") || head.contains("class catboost_model") => {
            ("a model exported as source code", SAVE)
        }
        _ => return None,
    })
}
