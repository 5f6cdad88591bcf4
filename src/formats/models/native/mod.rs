//! Our own format: compact, exact and versioned. `docs/formats.md` gives its layout.

mod trees;

use serde::{Deserialize, Serialize};

use super::json;
use super::source::{Meaning, SourceModel, each_tree};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::OutputKind;
use crate::model::ensemble::{Ensemble, Precision, Step, Summation, damaged};
use trees::Cursor;

/// How the name of such a file ends.
pub(crate) const EXTENSION: &str = "acasxu";

pub(in crate::formats) const MAGIC: &[u8] = b"\x89ACASXU\n";
const VERSION: u32 = 1;

/// Where a model came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    /// The region that it was made for, such as `1_1`.
    pub region: Option<String>,
    /// It learned the demo policy, not ACAS Xu.
    pub demo: bool,
}

/// Everything but the trees. It has types of its own, so that only a new version can change it.
#[derive(Serialize, Deserialize)]
struct Header {
    inputs: usize,
    trees: usize,
    kind: OutputKind,
    meaning: Meaning,
    single_precision: bool,
    start: Vec<f64>,
    steps: Vec<StoredStep>,
    absent: Vec<bool>,
    labels: Vec<String>,
    input_names: Vec<String>,
    provenance: Provenance,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredStep {
    Multiply(f64),
    Divide(f64),
    Add(Vec<f64>),
    RoundToSingle,
}

impl Header {
    fn of(ensemble: &Ensemble, provenance: &Provenance) -> Self {
        let summation = ensemble.summation();
        let steps = summation.steps.iter().cloned().map(|step| match step {
            Step::Multiply(by) => StoredStep::Multiply(by),
            Step::Divide(by) => StoredStep::Divide(by),
            Step::Add(terms) => StoredStep::Add(terms),
            Step::RoundToSingle => StoredStep::RoundToSingle,
        });
        Self {
            inputs: ensemble.inputs(),
            trees: ensemble.trees().len(),
            kind: ensemble.kind(),
            meaning: Meaning::Costs,
            single_precision: summation.precision == Precision::Single,
            start: summation.start.clone(),
            steps: steps.collect(),
            absent: ensemble.absent().to_vec(),
            labels: Vec::new(),
            input_names: Vec::new(),
            provenance: provenance.clone(),
        }
    }

    fn summation(&self) -> Summation {
        let steps = self.steps.iter().map(|step| match step {
            StoredStep::Multiply(by) => Step::Multiply(*by),
            StoredStep::Divide(by) => Step::Divide(*by),
            StoredStep::Add(terms) => Step::Add(terms.clone()),
            StoredStep::RoundToSingle => Step::RoundToSingle,
        });
        let precision = if self.single_precision { Precision::Single } else { Precision::Double };
        Summation { precision, start: self.start.clone(), steps: steps.collect() }
    }

    fn encode(&self, ensemble: &Ensemble) -> Vec<u8> {
        let header = serde_json::to_vec(self).expect("a header has only plain fields");
        let mut bytes = [MAGIC, &VERSION.to_le_bytes()].concat();
        trees::put_count(&mut bytes, header.len());
        bytes.extend(header);
        ensemble.trees().iter().for_each(|tree| trees::put_tree(&mut bytes, tree));
        bytes.extend(checksum(&bytes));
        bytes
    }
}

/// The file for a lowest-wins ensemble. The same model always gives the same bytes.
pub(crate) fn encode(ensemble: &Ensemble, provenance: &Provenance) -> Vec<u8> {
    Header::of(ensemble, provenance).encode(ensemble)
}

pub(super) fn write(source: &SourceModel) -> Vec<u8> {
    let header = Header {
        meaning: source.meaning,
        labels: source.labels.clone(),
        input_names: source.input_names.clone(),
        ..Header::of(&source.ensemble, &source.provenance)
    };
    header.encode(&source.ensemble)
}

pub(super) fn read(bytes: &[u8]) -> Result<SourceModel> {
    let mut cursor = Cursor(checked_body(bytes)?);
    let length = cursor.count()?;
    let header: Header = json::parse(&String::from_utf8_lossy(cursor.take(length)?))?;
    limits::TREES.check(header.trees)?;
    let trees = each_tree(0..header.trees, |_, _| cursor.tree())?;
    if !cursor.0.is_empty() {
        return Err(damaged("there is more after the last tree"));
    }
    let ensemble = Ensemble::with_summation(header.inputs, trees, header.summation(), header.kind)?;
    let Header { meaning, absent, labels, input_names, provenance, .. } = header;
    let source = SourceModel::new(ensemble.with_absent(absent)?, meaning);
    Ok(SourceModel { labels, input_names, provenance, ..source })
}

/// What lies between the version and the checksum, if both are right.
fn checked_body(bytes: &[u8]) -> Result<&[u8]> {
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| damaged("it is not an acasxu model"))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(json::cut_short)?;
    let version = u32::from_le_bytes(*version);
    if version > VERSION {
        return Err(Error::new(format!(
            "the model has format version {version}, and this acasxu reads up to version {VERSION}"
        ))
        .fix("install a newer acasxu"));
    }
    let (body, stored) = rest.split_last_chunk().ok_or_else(json::cut_short)?;
    if *stored != checksum(&bytes[..bytes.len() - stored.len()]) {
        return Err(Error::new("the file is damaged or truncated: its checksum does not match")
            .fix("copy it again, or make the model again"));
    }
    Ok(body)
}

pub(in crate::formats) fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}
