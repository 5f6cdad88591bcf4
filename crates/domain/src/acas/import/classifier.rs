//! Any model as a classifier, for robustness.

use acasxu_core::{Error, ErrorKind, Model, Predictor, Result};
use acasxu_formats::data::labelled::Layout;
use acasxu_formats::{Classifier, Content, Meaning, NetworkFile, SourceModel};

use super::{Basis, ImportOptions, LoadedModel, Outputs, Reading, input_names, matching};
use crate::acas::{Advisory, Input, encounters, names};

/// A model that takes physical inputs and gives five costs, as a choice between the advisories.
pub fn advisory_classifier(model: &Model) -> Result<Classifier> {
    model.check_has_region()?;
    let (model, labels) = (model.clone(), advisory_names());
    Ok(Classifier {
        model,
        labels,
        input_names: input_names(),
        is_sign_assumed: false,
        notes: Vec::new(),
    })
}

/// A model with any inputs and classes. One of ours, or one whose order or units are stated, is
/// an ACAS Xu model: it takes physical inputs, and its classes are the advisories.
pub fn classifier_of(content: Content, options: &ImportOptions) -> Result<Classifier> {
    let is_stated = ImportOptions { outputs: None, ..options.clone() }.adapts();
    let of_trees = |mut source: SourceModel| {
        let reading = Reading::of_trees(&source, options).ok();
        if is_stated || reading.is_some() && source.meaning == Meaning::Costs {
            return of_loaded(Content::Trees(Box::new(source)), options);
        }
        let mut highest_wins = options.outputs.map(|outputs| outputs == Outputs::Scores);
        let is_named =
            |own: &Reading| source.labels.is_empty() || own.advisories_by != Basis::Position;
        let is_unsigned = |own: &Reading| !own.has_sign && is_named(own);
        if highest_wins.is_none()
            && source.classes() == Advisory::COUNT
            && reading.as_ref().is_some_and(is_unsigned)
        {
            // It has the sign that every other command gives it, and so must pass their check.
            LoadedModel::of(Content::Trees(Box::new(source.clone())), options).map_err(
                |error| {
                    let other =
                        "for a model that is not ACAS Xu's, state only --outputs scores or costs";
                    let fix = error.suggested_fix().map(|fix| format!("{fix}\n       {other}"));
                    error.fix(fix.unwrap_or(other.into()))
                },
            )?;
            highest_wins = Some(false);
        }
        // A table's header can then put the inputs in order.
        if reading.is_some_and(|reading| reading.is_usual())
            && source.input_names.iter().all(|name| is_placeholder(name))
        {
            source.input_names = input_names();
        }
        source.into_classifier(highest_wins)
    };
    match content {
        Content::Trees(source) => of_trees(*source),
        Content::Network(file) => of_network(file, is_stated, options),
    }
}

/// A network with five inputs and five outputs is read as `verify` reads it, unless it has other
/// names for them.
fn of_network(
    file: Box<NetworkFile>,
    is_stated: bool,
    options: &ImportOptions,
) -> Result<Classifier> {
    let dense = file.network.as_ref().map_err(|other| {
        Error::new(format!("the graph has {}, so nothing can be proved of it", other.obstacle))
            .of_kind(ErrorKind::Unsupported)
            .fix("use trees, or a network of dense ReLU layers")
    })?;
    let fits = [dense.inputs(), dense.outputs()] == [Input::COUNT, Advisory::COUNT]
        && matching::inputs(Input::COUNT, &file.input_names, options).is_ok()
        && matching::advisories(Advisory::COUNT, &file.labels, None).is_ok();
    if !fits && !is_stated && file.settled.is_none() {
        return file.into_classifier(options.outputs.map(|outputs| outputs == Outputs::Scores));
    }
    of_loaded(Content::Network(file), options)
}

fn of_loaded(content: Content, options: &ImportOptions) -> Result<Classifier> {
    let LoadedModel { model, notes, .. } = LoadedModel::of(content, options)?;
    Ok(Classifier { notes, ..advisory_classifier(&model)? })
}

fn advisory_names() -> Vec<String> {
    Advisory::ALL.map(|advisory| advisory.name().into()).into()
}

/// How the samples for a classifier are read. For an ACAS Xu model a column may have any unit, and
/// a label is an advisory's name or number, whatever the model calls its classes.
pub fn sample_layout(classifier: &Classifier) -> Layout<'_> {
    let Classifier { model, input_names, labels, .. } = classifier;
    let is_acas = names::base_inputs(input_names).is_some() && advisories(labels).is_some();
    let class_of: fn(&str, &[String]) -> _ = |label, classes| {
        let wanted = label.parse().ok().or_else(|| matching::numbered(label))?;
        advisories(classes)?.iter().position(|&advisory| advisory == wanted)
    };
    Layout {
        inputs: model.inputs(),
        input_names,
        classes: labels,
        matcher: Some(encounters::match_names),
        class_of: is_acas.then_some(class_of),
        ..Layout::default()
    }
}

/// The advisory of each class, if their names or numbers say. Two numbers are likelier no and yes.
fn advisories(classes: &[String]) -> Option<Vec<Advisory>> {
    let (order, basis) = matching::advisories(classes.len(), classes, None).ok()?;
    let is_yes_or_no = order.len() == 2 && matching::numbered(&classes[0]).is_some();
    (basis != Basis::Position && !is_yes_or_no).then_some(order)
}

/// Whether a library made the name up, as LightGBM does `Column_0`.
fn is_placeholder(name: &str) -> bool {
    name.trim_start_matches("Column_").parse::<usize>().is_ok()
}
