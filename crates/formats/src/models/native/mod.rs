//! Our own format: compact, exact and versioned. `docs/formats.md` gives its layout.

mod trees;

use acasxu_core::model::ensemble::{Precision, Step, Summation, damaged};
use acasxu_core::{Ensemble, OutputKind, Result, limits};
use serde::{Deserialize, Serialize};

use super::content::Content;
use super::dense::{self, DenseSource};
use super::json;
use super::source::{Meaning, Provenance, SourceModel, each_tree, unsupported};
use trees::Cursor;
pub use trees::{put_count, put_shape, put_values};

/// How the name of such a file ends.
pub const EXTENSION: &str = "acasxu";

pub const MAGIC: &[u8] = b"\x89ACASXU\n";
/// A file has the first version that can hold its model, so that older releases read all they can.
const TREES: u32 = 1;
const NETWORK: u32 = 2;
const NEWEST: u32 = NETWORK;

/// Everything but the trees. Only a new version may change how any part of it is stored.
#[derive(Serialize, Deserialize)]
struct Header {
    inputs: usize,
    trees: usize,
    kind: OutputKind,
    meaning: Meaning,
    single_precision: bool,
    start: Vec<f64>,
    steps: Vec<Step>,
    absent: Vec<bool>,
    labels: Vec<String>,
    input_names: Vec<String>,
    provenance: Provenance,
}

/// The same model always gives the same bytes.
pub fn write(source: &SourceModel) -> Vec<u8> {
    let (ensemble, summation) = (&source.ensemble, source.ensemble.summation());
    let header = Header {
        inputs: ensemble.inputs(),
        trees: ensemble.trees().len(),
        kind: ensemble.kind(),
        meaning: source.meaning,
        single_precision: summation.precision == Precision::Single,
        start: summation.start.clone(),
        steps: summation.steps.clone(),
        absent: ensemble.absent().to_vec(),
        labels: source.labels.clone(),
        input_names: source.input_names.clone(),
        provenance: source.provenance.clone(),
    };
    let header = serde_json::to_vec(&header).expect("a header has only plain fields");
    framed(MAGIC, TREES, &header, |bytes| {
        ensemble.trees().iter().for_each(|tree| trees::put_tree(bytes, tree));
    })
}

/// The same for a network.
pub fn write_network(source: &DenseSource) -> Vec<u8> {
    framed(MAGIC, NETWORK, source.header().as_bytes(), |bytes| {
        let lists = source.layers.iter().flat_map(|layer| [&layer.weights, &layer.biases]);
        bytes.extend(lists.flat_map(|values| dense::to_bytes(values)));
    })
}

/// A file of this or a related format, around the body that `put_body` adds.
pub fn framed(
    magic: &[u8],
    version: u32,
    header: &[u8],
    put_body: impl FnOnce(&mut Vec<u8>),
) -> Vec<u8> {
    let mut bytes = [magic, &version.to_le_bytes()].concat();
    put_count(&mut bytes, header.len());
    bytes.extend(header);
    put_body(&mut bytes);
    bytes.extend(checksum(&bytes));
    bytes
}

pub fn read(bytes: &[u8]) -> Result<Content> {
    let (version, body) = checked_body(bytes)?;
    let mut cursor = Cursor(body);
    let length = cursor.count()?;
    let header = acasxu_core::files::as_text(cursor.take(length)?);
    let (content, part) = if version == NETWORK {
        let values = |count: usize| cursor.take(count.saturating_mul(4)).map(dense::from_bytes);
        let network = json::parse::<dense::Header>(&header)?.with_weights(values)?;
        (network.into_content(EXTENSION, bytes)?, "layer")
    } else {
        let source = read_trees(json::parse(&header)?, &mut cursor)?;
        (Content::Trees(Box::new(source.checked()?)), "tree")
    };
    if !cursor.0.is_empty() {
        return Err(damaged(format!("there is more after the last {part}")));
    }
    Ok(content)
}

fn read_trees(header: Header, cursor: &mut Cursor<'_>) -> Result<SourceModel> {
    limits::TREES.check(header.trees)?;
    let trees = each_tree(0..header.trees, |_, _| cursor.tree())?;
    let Header { start, steps, absent, labels, input_names, provenance, .. } = header;
    let precision = if header.single_precision { Precision::Single } else { Precision::Double };
    let summation = Summation { precision, start, steps };
    let ensemble = Ensemble::with_summation(header.inputs, trees, summation, header.kind)?;
    let source = SourceModel::new(ensemble.with_absent(absent)?, header.meaning);
    Ok(SourceModel { labels, input_names, provenance, ..source })
}

/// The version, and what lies between it and the checksum, if both are right.
fn checked_body(bytes: &[u8]) -> Result<(u32, &[u8])> {
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| damaged("it is not an acasxu model"))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(json::cut_short)?;
    let version = u32::from_le_bytes(*version);
    if version > NEWEST {
        return Err(unsupported(format!(
            "the model has format version {version}, and this acasxu reads up to version {NEWEST}"
        ))
        .fix("install a newer acasxu"));
    }
    let (body, stored) = rest.split_last_chunk().ok_or_else(json::cut_short)?;
    if *stored != checksum(&bytes[..bytes.len() - stored.len()]) {
        return Err(damaged("the file is damaged or truncated: its checksum does not match")
            .fix("copy it again, or make the model again"));
    }
    Ok((version, body))
}

pub fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}
