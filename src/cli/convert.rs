//! `acasxu convert`.

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::model_options::{ModelOptions, tell};
use super::{Exit, output};
use crate::acas::import::{Reading, as_advisory_source};
use crate::error::{Error, Result};
use crate::files;
use crate::formats::models::native;
use crate::formats::{self, Export, Meaning, SourceModel, Target};
use crate::model::OutputKind;

/// Write a tree model in another format, and check that it is still the same function
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu convert model.cbm -o model.onnx
  acasxu convert forest.silva -o forest.json --to vote")]
pub(super) struct Args {
    /// A tree model in any supported format
    model: PathBuf,

    /// The file to write; it is gzipped if its name ends in .gz
    #[arg(short, long, value_name = "OUT", alias = "out")]
    output: PathBuf,

    /// The format to write [default: by the name of OUT]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Target>,

    /// Keep the model's own order and sign, even if it is an ACAS Xu model
    #[arg(long, conflicts_with_all = ModelOptions::ADAPTING)]
    raw: bool,

    #[command(flatten)]
    options: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let target = args.to.map_or_else(|| target_by_name(&args.output), Ok)?;
    files::check_distinct(&args.output, &args.model)?;
    let in_model = |error: Error| error.in_file(&args.model);
    let source = read(&args).map_err(in_model)?;
    tell(&args.model, &source.notes);
    let Export { bytes, loss, .. } = formats::export(&source, target).map_err(in_model)?;
    write(&args.output, &bytes)?;
    tell(&args.output, &unsaid(&source, target));
    let written = args.output.display();
    let Some(formats::Loss { causes, deviation }) = loss else {
        return output::print(format_args!(
            "wrote {written}; read back, it is the same function on every finite input"
        ))
        .map(|()| Exit::Done);
    };
    output::warn(format_args!(
        "{written}: the format cannot hold this model exactly, so verdicts do not carry over: \
         verify the new file itself\n  lost: {}",
        causes.join("\n  lost: ")
    ));
    output::print(format_args!(
        "wrote {written}; read back, it has the same splits but is not exact: on {} probes, outputs \
         differ by up to {:.1e} and {} answers change",
        deviation.probes, deviation.largest, deviation.changed
    ))?;
    Ok(Exit::Done)
}

/// An ACAS Xu model as five costs of physical inputs, and any other as it is.
fn read(args: &Args) -> Result<SourceModel> {
    let options = args.options.import_options();
    let mut source = formats::read_model(&args.model, options.reading())?.1.into_trees()?;
    match Reading::of_trees(&source, &options) {
        _ if args.raw => Ok(source),
        Err(_) if !options.adapts() => {
            source.notes.push(
                "it is not read as an ACAS Xu model (`acasxu inspect` says why), so its own order \
                 and sign are kept"
                    .into(),
            );
            Ok(source)
        }
        _ => as_advisory_source(source, &options),
    }
}

/// What a reader of the new file must know and cannot learn from it.
fn unsaid(source: &SourceModel, target: Target) -> Vec<String> {
    let mut notes = Vec::new();
    if matches!(target, Target::Vote | Target::Silva) && source.meaning == Meaning::Costs {
        notes.push("the lowest output wins, as in the paper's ACAS Xu files".into());
    }
    if target == Target::Silva && source.ensemble.kind() == OutputKind::Costs {
        notes.push(
            "Silva cannot say that its outputs are real costs: read it with --outputs costs".into(),
        );
    }
    if source.provenance.demo {
        notes.push("the model learned the demo policy, not ACAS Xu".into());
    }
    notes
}

fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn target_by_name(path: &Path) -> Result<Target> {
    let unzipped = if is_gzipped(path) { path.with_extension("") } else { path.to_owned() };
    match unzipped.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        native::EXTENSION => Ok(Target::Native),
        "vote" => Ok(Target::Vote),
        "silva" => Ok(Target::Silva),
        "onnx" => Ok(Target::Onnx),
        _ => Err(Error::new("its name does not say which format to write")
            .in_file(path)
            .fix("add --to native, --to vote, --to silva or --to onnx")),
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if !is_gzipped(path) {
        return files::write(path, bytes);
    }
    files::write_with(path, |file| {
        let mut zipped = GzEncoder::new(file, Compression::default());
        zipped.write_all(bytes)?;
        zipped.try_finish()
    })
}
