//! Any model against VNN-LIB queries, each in its own units and with no meaning from ACAS Xu.

use std::path::Path;

use acasxu_core::property::{Condition, Inequality};
use acasxu_core::{Error, ErrorKind, Model, NetworkModel, OutputKind, Predictor, Result, files};
use acasxu_domain::acas::specification::{property_files, stem};
use acasxu_domain::{ImportOptions, LoadedModel, ModelSource, Policy};
use acasxu_formats::properties::vnnlib::{self, Query};
use acasxu_formats::{Content, Meaning, NetworkFile, SourceModel, Tail};

use super::properties::PropertySource;

/// The queries in the VNN-LIB files, or folders of them, that `sources` name.
pub(super) fn queries(sources: &[PropertySource]) -> Result<Vec<Query>> {
    let needs_file = || Error::new("--raw needs a VNN-LIB file").fix("name it with --property");
    let mut queries = Vec::new();
    for source in sources {
        let PropertySource::Named(name) = source else { return Err(needs_file()) };
        let path = Path::new(name);
        for file in if path.is_dir() { property_files(path)? } else { vec![path.to_owned()] } {
            queries.push(read_query(&file).map_err(|error| error.in_file(&file))?);
        }
    }
    if queries.is_empty() { Err(needs_file()) } else { Ok(queries) }
}

/// The model for `queries`, whose inputs and outputs are as `predict --raw` has them.
pub(super) fn load(source: &ModelSource, queries: &[Query]) -> Result<LoadedModel> {
    let mut content = source.content()?.1;
    let mut notes = std::mem::take(content.notes());
    let read = match content {
        Content::Trees(source) => trees(*source, &mut notes),
        Content::Network(file) => network(&file, queries, &mut notes).map(Model::Network),
    };
    Ok(LoadedModel { notes, ..read.map_err(|error| source.locate(error))?.into() })
}

/// Refuses what was stated about the meaning of `policy`, since a raw model has none.
pub(super) fn check(policy: &Policy) -> Result<()> {
    let published = ImportOptions::of_published_networks();
    let adapts =
        |(_, source): &(_, &ModelSource)| source.options.adapts() && source.options != published;
    if policy.has_stated_region() || policy.sources().iter().any(adapts) {
        return Err(Error::new(
            "--raw takes the model as it is, with no region, order, units or sign",
        )
        .fix("leave out either --raw, or --region and the flags for reading the model"));
    }
    Ok(())
}

fn read_query(path: &Path) -> Result<Query> {
    let fix = "--raw needs a VNN-LIB file; other properties are about ACAS Xu, so leave it out";
    if !path.exists() {
        return Err(Error::new("there is no such file").fix(fix));
    }
    let text = files::read_text(path)?;
    if !vnnlib::recognises(&text) {
        return Err(Error::new("it is not VNN-LIB").fix(fix));
    }
    vnnlib::parse(&stem(path), &text)
}

fn trees(source: SourceModel, notes: &mut Vec<String>) -> Result<Model> {
    let SourceModel { ensemble, meaning, .. } = source;
    // To the verifier an absent output is above all others, which is the wrong end for a score.
    if ensemble.absent().contains(&true) && !meaning.lowest_wins() {
        return Err(Error::new("one of its classes has no score, so it has no value to bound")
            .of_kind(ErrorKind::Unsupported)
            .fix("leave out --raw, or use a model that was trained on every class"));
    }
    notes.extend(match meaning {
        Meaning::Binary { .. } => {
            Some("the one output is the second class's score, before any sigmoid".into())
        }
        Meaning::ClassScores => Some(BEFORE_SOFTMAX.into()),
        _ => None,
    });
    // Bounds on scores are meant here, and so are not vacuous.
    Ok(Model::Ensemble(ensemble.with_kind(OutputKind::Costs)))
}

const BEFORE_SOFTMAX: &str = "the outputs are the class scores before any softmax";

fn network(file: &NetworkFile, queries: &[Query], notes: &mut Vec<String>) -> Result<NetworkModel> {
    let shape = [queries[0].property.inputs(), queries[0].property.outputs()];
    let network = file.open(shape)?;
    if network.has_units() {
        notes.push("the limits and the scaling in its file are part of the network".into());
    }
    if network.dense().is_none() || file.tail == Tail::None {
        return Ok(network);
    }
    let mut cases = queries.iter().flat_map(|query| query.property.cases());
    if file.tail == Tail::Softmax && cases.all(|case| is_about_order(&case.violation, shape[1])) {
        notes.push(format!("{BEFORE_SOFTMAX}, whose rounding can make two close scores tie"));
        return Ok(network);
    }
    let why = "a query depends on what follows the network's layers, such as a softmax";
    notes.push(format!("{why}, so it is only searched, on ONNX Runtime"));
    let shape = [network.inputs(), network.outputs()];
    NetworkModel::of_graph(file.bytes.clone(), shape, network.parameters()).map_err(|error| {
        error.within(why).fix("export the network without it, and ask about the scores instead")
    })
}

/// Whether a softmax leaves it as it is. That rounds all low scores to zero, so a tie may count
/// only in asking whether one output is alone at the top.
fn is_about_order(violation: &Condition, outputs: usize) -> bool {
    let dethrones = |top: usize| {
        let mut rivals = (0..outputs).filter(|&rival| rival != top);
        let reaches = |rival, clause: &[Inequality]| {
            matches!(clause, [only] if !only.strict
                && only.terms.contains(&(top, 1.0)) && only.terms.contains(&(rival, -1.0)))
        };
        violation.clauses.len() == outputs - 1
            && rivals.all(|rival| violation.clauses.iter().any(|clause| reaches(rival, clause)))
    };
    violation.inequalities().all(Inequality::is_comparison)
        && (violation.inequalities().all(|part| part.strict) || (0..outputs).any(dethrones))
}
