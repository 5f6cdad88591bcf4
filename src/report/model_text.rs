//! What a model file holds, and what is assumed in reading it, as text.

use std::path::Path;

use crate::acas::Advisory;
use crate::acas::import::{Basis, ImportOptions, LoadedModel, Outputs, Reading, listed};
use crate::error::Result;
use crate::formats::{self, Content, Meaning, NetworkFile, Shortest, SourceModel};
use crate::model::ensemble::{Ensemble, Precision, Shape, Step, Tree};
use crate::model::{OutputKind, Predictor};

/// How many names of a long list are shown.
const SHOWN_NAMES: usize = 12;

/// Lines of a name and a value.
type Facts = Vec<(&'static str, String)>;

pub(crate) fn describe(path: &Path, options: &ImportOptions) -> Result<String> {
    let (format, content) = formats::read_model(path, options.reading())?;
    let mut read = vec![("format", format.to_owned())];
    let mut notes = Vec::new();
    match &content {
        Content::Trees(source) => {
            read.extend(of_trees(source));
            notes.clone_from(&source.notes);
        }
        Content::Network(file) => read.extend(of_network(file)),
    }
    let mut assumed = match LoadedModel::of(content, options) {
        Ok(loaded) => {
            notes.clone_from(&loaded.notes);
            of_reading(&loaded)
        }
        Err(error) if !options.adapts() => vec![("not usable", error.to_string())],
        Err(error) => return Err(error.in_file(path)),
    };
    assumed.extend(notes.into_iter().map(|note| ("note", note)));
    let mut lines = Vec::new();
    for (title, facts) in [(&*path.to_string_lossy(), read), ("As an ACAS Xu model", assumed)] {
        lines.push(title.to_owned());
        for (name, value) in facts {
            lines.push(format!("  {name:<12}{}", value.replace('\n', "\n            ")));
        }
    }
    Ok(lines.join("\n"))
}

fn of_trees(source: &SourceModel) -> Facts {
    let ensemble = &source.ensemble;
    let trees = ensemble.trees();
    let oblivious = trees.iter().filter(|tree| matches!(tree.shape(), Shape::Oblivious(_))).count();
    let shape = match oblivious {
        0 => String::new(),
        all if all == trees.len() => ", oblivious".into(),
        some => format!(", {some} of them oblivious"),
    };
    let depth = trees.iter().map(Tree::depth).max().unwrap_or(0);
    let leaves: usize = trees.iter().map(Tree::leaf_count).sum();
    let meaning = match (source.meaning, ensemble.kind()) {
        (Meaning::Costs, OutputKind::Costs) => "costs; the lowest wins".into(),
        (Meaning::Costs, OutputKind::Scores) => "negated class scores; the lowest wins".into(),
        (Meaning::ClassScores, _) => "class scores; the highest wins".into(),
        (Meaning::Unsigned, _) => {
            "the file does not say whether the lowest or the highest wins".into()
        }
        (Meaning::Regression, _) => "a regression".into(),
        (Meaning::Binary { cut, .. }, _) => {
            format!("the second class wins above {}", Shortest(cut))
        }
    };
    let mut facts = vec![
        ("trees", format!("{}{shape}; depth up to {depth}; {leaves} leaves", trees.len())),
        ("inputs", format!("{} ({})", ensemble.inputs(), names(&source.input_names))),
        ("outputs", format!("{} ({meaning})", ensemble.outputs())),
        ("classes", names(&source.labels)),
        ("arithmetic", arithmetic(ensemble, source.counts.is_some())),
    ];
    let absent = source.class_names().into_iter().zip(ensemble.absent()).filter(|(_, a)| **a);
    let absent: Vec<String> = absent.map(|(name, _)| name).collect();
    facts.extend((!absent.is_empty()).then(|| ("absent", format!("class {}", names(&absent)))));
    facts.extend(source.provenance.region.clone().map(|region| ("region", region)));
    facts.extend(
        source.provenance.demo.then(|| ("demo", "it learned the demo policy, not ACAS Xu".into())),
    );
    facts
}

fn names(names: &[String]) -> String {
    match names.len() {
        0 => "not named".into(),
        1..=SHOWN_NAMES => listed(names),
        _ => format!("{}, ...", listed(&names[..SHOWN_NAMES])),
    }
}

fn arithmetic(ensemble: &Ensemble, has_counts: bool) -> String {
    let summation = ensemble.summation();
    let mut parts = Vec::new();
    parts.extend(has_counts.then(|| "normalise each leaf's class counts".to_owned()));
    parts.extend(
        summation.start.iter().any(|&bias| bias != 0.0).then(|| "start from a bias".into()),
    );
    parts.push(match summation.precision {
        Precision::Single => "add the leaves in single precision".into(),
        Precision::Double => "add the leaves in double precision".into(),
    });
    parts.extend(summation.steps.iter().map(|step| match step {
        Step::Multiply(by) => format!("multiply by {by}"),
        Step::Divide(by) => format!("divide by {by}"),
        Step::Add(_) => "add a bias".into(),
        Step::RoundToSingle => "round to single precision".into(),
    }));
    parts.join(", ")
}

fn of_network(file: &NetworkFile) -> Facts {
    let (network, parameters) = match &file.network {
        Ok(network) => {
            let layers = network.dense().map_or(&[][..], |dense| dense.layers());
            let widths = layers.iter().map(|layer| layer.biases.len());
            let widths: Vec<usize> = [network.inputs()].into_iter().chain(widths).collect();
            let scaling = if network.has_units() { ", with its own scaling" } else { "" };
            (format!("dense layers of widths {}{scaling}", listed(&widths)), network.parameters())
        }
        Err(graph) => {
            (format!("has {}, so ONNX Runtime runs it", graph.obstacle), graph.parameters)
        }
    };
    let verdicts = match file.network {
        Ok(_) => "it can be proved",
        Err(_) => "violated or unknown: such a graph is only searched",
    };
    vec![
        ("network", network),
        ("parameters", parameters.to_string()),
        ("verdicts", verdicts.into()),
    ]
}

fn of_reading(loaded: &LoadedModel) -> Facts {
    let Reading { adapter, inputs_by, advisories_by, .. } = &loaded.reading;
    let by = |basis: &Basis| match basis {
        Basis::Stated => "as stated",
        Basis::Names => "by name",
        Basis::Position => "assumed, by position",
    };
    let units = if adapter.normalised_inputs { "normalised" } else { "feet, radians and ft/s" };
    let outputs = match adapter.outputs {
        Outputs::Costs if adapter.normalised_costs => "normalised costs; the lowest wins",
        Outputs::Costs => "costs; the lowest wins",
        Outputs::Scores => "class scores, negated so that the lowest wins",
        Outputs::NegatedScores => "negated class scores, not real costs; the lowest wins",
    };
    let mut facts = vec![
        ("inputs", format!("{} ({})", listed(&adapter.inputs), by(inputs_by))),
        ("units", units.into()),
        ("advisories", format!("{} ({})", listed(&adapter.advisories), by(advisories_by))),
        ("outputs", outputs.into()),
    ];
    if loaded.model.takes_region() {
        facts.push(("regions", "all 45; --region fixes previous and tau".into()));
    }
    let is_absent = |advisory: &&Advisory| loaded.model.absent()[advisory.index()];
    let absent: Vec<&Advisory> = Advisory::ALL.iter().filter(is_absent).collect();
    facts.extend((!absent.is_empty()).then(|| ("absent", listed(&absent))));
    facts
}
