//! Writing a model in another format, with translation validation: every file is read back and
//! compared with the model before it is handed over.

pub mod c;
mod deviation;
mod lowering;
mod network;
pub(super) mod nnet;
mod peers;
mod target;

use std::path::Path;

pub use deviation::Deviation;
pub use network::export_network;
pub use peers::highest_wins;
pub use target::Target;

use acasxu_core::{Error, ErrorKind, Result};

use super::content::ReadOptions;
use super::recognise::{parse_model, read_model};
use super::source::{SourceModel, unsupported};
use super::{native, onnx, silva, vote};

/// A file that has passed validation.
pub struct Export {
    pub bytes: Vec<u8>,
    /// What the bytes read back as.
    pub read_back: SourceModel,
    /// None if the file is proved to be the same function as the model.
    pub loss: Option<Loss>,
}

/// How a file differs from a model that its format cannot hold.
pub struct Loss {
    pub causes: Vec<String>,
    pub deviation: Deviation,
}

pub fn export(source: &SourceModel, target: Target) -> Result<Export> {
    let write: fn(&SourceModel) -> Result<Vec<u8>> = match target {
        Target::Native => |source| Ok(native::write(source)),
        Target::Vote => vote::write,
        Target::Silva => silva::write,
        Target::Onnx => onnx::export::write,
        Target::C => return Err(not_read_back()),
        Target::Nnet => {
            return Err(unsupported("it is a tree ensemble, and .nnet holds only networks")
                .fix("write it as native, vote, silva or onnx"));
        }
    };
    let source = &*lowering::with_class_outputs(source, target)?;
    let (written, causes) = lowering::lower(source, target)?;
    validate(source, &written, causes, write(&written)?)
}

/// `bytes` must be exactly `written`, and that must be `source` but for the `causes` of loss.
fn validate(
    source: &SourceModel,
    written: &SourceModel,
    causes: Vec<String>,
    bytes: Vec<u8>,
) -> Result<Export> {
    let read_back = parse_model(&bytes, ReadOptions::default()).and_then(|(_, c)| c.into_trees());
    let read_back = read_back.map_err(|error| error.within("the output cannot be read back"))?;
    let found = &read_back.ensemble;
    if found.is_same_function(&source.ensemble)? {
        return Ok(Export { bytes, read_back, loss: None });
    }
    if !causes.is_empty() && found.is_same_function(&written.ensemble)? {
        let deviation = Deviation::between(source, found);
        if deviation.is_rounding() {
            return Ok(Export { bytes, read_back, loss: Some(Loss { causes, deviation }) });
        }
    }
    Err(another_function())
}

/// C is written by [`c::Program`], and only of ACAS Xu models.
fn not_read_back() -> Error {
    unsupported("a model that keeps its own order and sign cannot be written as C")
        .fix("write it as native or onnx")
}

fn another_function() -> Error {
    Error::new("translation validation failed: the output reads back as another function")
        .of_kind(ErrorKind::Internal)
        .fix("convert to the native format instead, and report this as a bug")
}

/// The paper's check of a Silva file: to VoTE and back, it must come out as it went in.
pub fn check_silva_round_trip(path: &Path) -> Result<()> {
    let check = |source: SourceModel| {
        let as_vote = export(&source, Target::Vote)?;
        let as_silva = export(&as_vote.read_back, Target::Silva)?;
        let back = &as_silva.read_back;
        if as_vote.loss.is_none()
            && as_silva.loss.is_none()
            && back.class_names() == source.class_names()
        {
            return Ok(());
        }
        Err(Error::new("the model changes on its way to VoTE's format and back to Silva's")
            .fix("use a Silva file, or see what is lost with `acasxu convert`"))
    };
    let content = read_model(path, ReadOptions::default())?.1;
    content.into_trees().and_then(check).map_err(|error| error.in_file(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    const STUMP: &str =
        "classifier-forest 1\nclassifier-decision-tree 1 2\na b\nSPLIT 0 0.5\nLEAF 3 1\nLEAF 1 2\n";

    fn stump() -> SourceModel {
        silva::read(STUMP).unwrap()
    }

    #[test]
    fn class_counts_survive_the_way_through_vote() {
        let as_vote = export(&stump(), Target::Vote).unwrap();
        assert_eq!(export(&as_vote.read_back, Target::Silva).unwrap().bytes, STUMP.as_bytes());
    }

    #[test]
    fn a_faulty_writer_is_caught_even_where_a_loss_is_expected() {
        for (right, wrong) in [("0.5", "0.5000000000000001"), ("LEAF 3", "LEAF 4")] {
            for causes in [vec![], vec!["rounding".to_owned()]] {
                let bytes = STUMP.replace(right, wrong).into_bytes();
                let error = validate(&stump(), &stump(), causes, bytes).err().unwrap();
                assert!(error.to_string().contains("validation failed"));
            }
        }
    }

    #[test]
    fn a_loss_may_be_no_more_than_rounding() {
        let wrong = STUMP.replace("LEAF 3", "LEAF 4");
        let written = silva::read(&wrong).unwrap();
        assert!(validate(&stump(), &written, vec!["rounding".into()], wrong.into()).is_err());
    }
}
