//! Any tree model as a classifier, for robustness.

use std::path::Path;

use super::{ImportOptions, Outputs, Reading, as_advisory_source, input_names};
use crate::acas::Advisory;
use crate::error::Result;
use crate::formats::{self, Classifier, Meaning, SourceModel};

/// Reads a tree model with any inputs and classes. One of ours, or one whose order or units are
/// stated, is an ACAS Xu model: it takes physical inputs, and its classes are the advisories.
pub(crate) fn load_classifier(path: &Path, options: &ImportOptions) -> Result<Classifier> {
    let classifier = |mut source: SourceModel| {
        let fits = Reading::of_trees(&source, options).is_ok();
        let is_stated = ImportOptions { outputs: None, ..options.clone() }.adapts();
        if is_stated || fits && source.meaning == Meaning::Costs {
            let labels = Advisory::ALL.map(|advisory| advisory.name().into()).into();
            let unsigned = (source.meaning == Meaning::Unsigned).then_some(Outputs::Scores);
            let options =
                ImportOptions { outputs: options.outputs.or(unsigned), ..options.clone() };
            return SourceModel { labels, ..as_advisory_source(source, &options)? }
                .into_classifier(None);
        }
        // A table's header can then put the inputs in order.
        if fits && source.input_names.iter().all(|name| is_placeholder(name)) {
            source.input_names = input_names();
        }
        source.into_classifier(options.outputs.map(|outputs| outputs == Outputs::Scores))
    };
    let (_, content) = formats::read_model(path, options.reading())?;
    content.into_trees().and_then(classifier).map_err(|error| error.in_file(path))
}

/// Whether a library made the name up, as LightGBM does `Column_0`.
fn is_placeholder(name: &str) -> bool {
    name.trim_start_matches("Column_").parse::<usize>().is_ok()
}
