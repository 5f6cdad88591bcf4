//! Any model against VNN-LIB queries, each in its own units and with no meaning from ACAS Xu.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use acasxu_core::model::ensemble::Precision;
use acasxu_core::verify::{self as engines, Deadline};
use acasxu_core::{
    Error, ErrorKind, InputBox, Interval, Model, NetworkModel, Outcome, OutputKind, Predictor,
    Property, Result, StopReason, Undecided, Verdict, Witness, files,
};
use acasxu_domain::acas::import::Outputs;
use acasxu_domain::acas::specification::{property_files, stem};
use acasxu_domain::{ImportOptions, LoadedModel, ModelSource, Policy};
use acasxu_formats::properties::vnnlib::{self, Query};
use acasxu_formats::{Content, Link, Meaning, NetworkFile, SourceModel};

use super::linked::Linked;
use super::properties::PropertySource;
use super::verify::{Checked, VerifyRequest, verify};
use crate::results::{Answer, VerdictRecord};

const ASK_ABOUT_SCORES: &str = "ask about the scores before it, and add --outputs scores";

/// The queries in the VNN-LIB files, or folders of them, that `sources` name.
pub(super) fn queries(sources: &[PropertySource]) -> Result<Vec<Query>> {
    let needs_file = || Error::new("--raw needs a VNN-LIB file").fix("name it with --property");
    let files = files_of(sources)?.filter(|files| !files.is_empty()).ok_or_else(needs_file)?;
    files.iter().map(|file| read_query(file).map_err(|error| error.in_file(file))).collect()
}

/// The files that `sources` name, alone or by their folders. `None` if one is no name at all.
pub(super) fn files_of(sources: &[PropertySource]) -> Result<Option<Vec<PathBuf>>> {
    let mut files = Vec::new();
    for source in sources {
        let PropertySource::Named(name) = source else { return Ok(None) };
        let path = Path::new(name);
        files.extend(if path.is_dir() { property_files(path)? } else { vec![path.to_owned()] });
    }
    Ok(Some(files))
}

/// A model whose outputs are those that its own library gives.
pub(super) struct RawModel {
    /// What the engines are given: the scores, if those are `linked`.
    pub loaded: LoadedModel,
    linked: Option<Arc<Linked>>,
}

impl RawModel {
    /// The model that stands for this `network` of each of `queries`.
    pub fn load(source: &ModelSource, queries: &[Query], network: usize) -> Result<Self> {
        let mut content = source.content()?.1;
        let notes = std::mem::take(content.notes());
        let whole = [queries[0].property.inputs(), queries[0].property.outputs()];
        let shape = queries[0].networks.get(network).map_or(whole, vnnlib::Network::shape);
        let wants_scores = source.options.outputs == Some(Outputs::Scores);
        let types = match &content {
            Content::Trees(source) => source.types,
            Content::Network(file) => file.types,
        };
        let checked = types.iter().try_for_each(|&types| {
            queries.iter().try_for_each(|query| query.check_types(network, types))
        });
        let read = checked.and_then(|()| match content {
            Content::Trees(source) => trees(*source, shape[1], wants_scores),
            Content::Network(file) => self::network(&file, shape, wants_scores),
        });
        let (model, linked) = read.map_err(|error| source.locate(error))?;
        Ok(Self { loaded: LoadedModel { notes, ..model.into() }, linked: linked.map(Arc::new) })
    }

    /// A `model` whose outputs are meant as they are.
    pub fn of(model: Model) -> Self {
        Self { loaded: model.into(), linked: None }
    }

    /// The model with its link.
    pub fn whole(&self) -> Model {
        self.linked.clone().map_or_else(|| self.loaded.model.clone(), |all| Model::Function(all))
    }

    pub fn verify(&self, query: &Query, request: &VerifyRequest) -> Result<Checked> {
        let (start, property) = (Instant::now(), &query.property);
        let mut checked = match &self.linked {
            Some(linked) => self.through_link(linked, property, request)?,
            None => verify(&self.loaded, property, request)?,
        };
        if let Verdict::Violated(witness) = &checked.outcome.verdict {
            let unsure =
                Verdict::Unknown(Undecided { reason: StopReason::Rounding, proved_share: 0.0 });
            let input = query.representable(&witness.input);
            if self.linked.is_some() || input != witness.input {
                checked.outcome.verdict = self.replay(property, input)?.unwrap_or(unsure);
            }
        }
        let Checked { record, outcome, .. } = &mut checked;
        outcome.seconds =
            if self.linked.is_some() { start.elapsed().as_secs_f64() } else { outcome.seconds };
        let old = std::mem::replace(
            record,
            VerdictRecord::new(request.name, None, property.name(), outcome),
        );
        (record.violation, record.notes) = (old.violation, old.notes);
        (record.proof, record.no_proof) = (old.proof, old.no_proof);
        if request.proofs.is_some()
            && record.verdict == Answer::Holds
            && old.verdict != Answer::Holds
        {
            record.no_proof =
                Some("proofs know only the scores, and this rests on their link".into());
        }
        Ok(checked)
    }

    /// The verdict that `input` shows, if it violates `property`.
    fn replay(&self, property: &Property, input: Vec<f64>) -> Result<Option<Verdict>> {
        let output = self.whole().predict_rows(&input)?;
        let tie = property.witness_is_a_tie(&input, &output);
        Ok(tie.map(|tie| Verdict::Violated(Witness { input, output, tie })))
    }

    /// A witness in the result is a true one, though its outputs may still be the scores.
    fn through_link(
        &self,
        linked: &Linked,
        property: &Property,
        request: &VerifyRequest,
    ) -> Result<Checked> {
        property.check_fits(linked.inputs(), linked.outputs()).map_err(|error| {
            error.fix("declare each output that it gives, or add --outputs scores to ask about its scores")
        })?;
        if let (Some(link), Some(_)) = (linked.link, &request.measure) {
            return Err(unsupported(format!("violations cannot be measured behind {link}")));
        } else if request.measure.is_some() {
            return Err(unsupported(
                "violations cannot be measured behind the step to 1 - p and p",
            ));
        }
        let (deadline, wider) =
            (Deadline::starting_now(&request.search), linked.widened(property)?);
        let mut checked = verify(&self.loaded, &wider, request)?;
        let Outcome { verdict, stats, vacuous, .. } = &mut checked.outcome;
        let Verdict::Violated(witness) = verdict else { return Ok(checked) };
        if self.replay(property, witness.input.clone())?.is_some() {
            *vacuous = None;
            return Ok(checked);
        }
        let Some(trees) = self.loaded.ensemble().filter(|_| !property.relates_inputs()) else {
            checked.outcome = engines::falsify(&self.whole(), property, &deadline.rest())?;
            request.search.cancel.check()?;
            return Ok(checked);
        };
        // Trees give few enough values for each to be put through the link.
        (*verdict, *vacuous) = (Verdict::Holds, None);
        for (case, wider) in property.cases().iter().zip(wider.cases()) {
            let conditions = [&case.violation, &wider.violation];
            let check = |_: &InputBox, scores: &[Interval]| linked.check(conditions, scores);
            let found = engines::verify_with(trees, &case.inputs, &check, &deadline.rest())?;
            stats.nodes += found.stats.nodes;
            match found.verdict {
                Verdict::Holds => {}
                Verdict::Unknown(Undecided { reason, .. }) => {
                    let is_close = reason == StopReason::CheckerUnsure;
                    let reason = if is_close { StopReason::Rounding } else { reason };
                    *verdict = Verdict::Unknown(Undecided { reason, proved_share: 0.0 });
                }
                violated => {
                    *verdict = violated;
                    break;
                }
            }
        }
        request.search.cancel.check()?;
        Ok(checked)
    }
}

fn unsupported(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).of_kind(ErrorKind::Unsupported).fix(ASK_ABOUT_SCORES)
}

/// Refuses what was stated about the meaning of `policy`, since a raw model has none.
pub(super) fn check(policy: &Policy) -> Result<()> {
    check_but_for(policy, None)
}

/// The same, for a query, which may be about the scores before a link.
pub(super) fn check_for_queries(policy: &Policy) -> Result<()> {
    check_but_for(policy, Some(Outputs::Scores))
}

fn check_but_for(policy: &Policy, allowed: Option<Outputs>) -> Result<()> {
    let adapts = |(_, ModelSource { options, .. }): &(_, &ModelSource)| {
        let outputs = options.outputs.filter(|&outputs| Some(outputs) != allowed);
        ImportOptions { outputs, ..options.clone() }.adapts()
    };
    if policy.has_stated_region() || policy.sources().iter().any(adapts) {
        return Err(Error::new(
            "--raw takes the model as it is, with no region, order, units or sign",
        )
        .fix("leave out either --raw, or --region and the flags for reading the model"));
    }
    Ok(())
}

pub(super) fn read_query(path: &Path) -> Result<Query> {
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

fn trees(
    source: SourceModel,
    outputs: usize,
    wants_scores: bool,
) -> Result<(Model, Option<Linked>)> {
    let SourceModel { ensemble, meaning, link, types, .. } = source;
    // To the verifier an absent output is above all others, which is the wrong end for a score.
    if ensemble.absent().contains(&true) && !meaning.lowest_wins() {
        return Err(Error::new("one of its classes has no score, so it has no value to bound")
            .of_kind(ErrorKind::Unsupported)
            .fix("leave out --raw, or use a model that was trained on every class"));
    }
    let is_single =
        types.map_or(ensemble.summation().precision, |types| types[1]) == Precision::Single;
    let is_paired = match (meaning, link) {
        (Meaning::Binary { probability: true, .. }, _) | (_, Some(Link::Pair)) => true,
        // These libraries give one probability or both, as the caller likes.
        (Meaning::Binary { .. }, Some(Link::Sigmoid)) => outputs == 2,
        _ => false,
    };
    // Bounds on scores are meant here, and so are not vacuous.
    let scores = Model::Ensemble(ensemble.with_kind(OutputKind::Costs));
    match link {
        _ if wants_scores || link.is_none() && !is_paired => Ok((scores, None)),
        Some(link @ Link::Other(_)) => {
            Err(unsupported(format!("its outputs come through {link}, which cannot be verified")))
        }
        _ => Ok((scores.clone(), Some(Linked { scores, link, is_paired, is_single }))),
    }
}

fn network(
    file: &NetworkFile,
    shape: [usize; 2],
    wants_scores: bool,
) -> Result<(Model, Option<Linked>)> {
    let network = match (&file.network, file.link) {
        (Err(other), _) if wants_scores => {
            let cause = format!("the graph has {}, so it can be run only whole", other.obstacle);
            return Err(Error::new(cause).fix("leave out --outputs"));
        }
        (Err(_), _) => file.open(shape)?,
        (Ok(network), Some(link @ Link::Other(_))) if !wants_scores => {
            let whole = NetworkModel::of_graph(file.bytes.clone(), shape, network.parameters());
            let why = format!("the graph has {link}, so it needs ONNX Runtime");
            return Ok((
                Model::Network(whole.map_err(|e| e.within(why).fix(ASK_ABOUT_SCORES))?),
                None,
            ));
        }
        (Ok(network), _) => network.clone(),
    };
    let scores = Model::Network(network);
    let is_single = file.types.is_none_or(|types| types[1] == Precision::Single);
    let linked = |link| Linked {
        scores: scores.clone(),
        link: Some(link),
        is_paired: link == Link::Pair,
        is_single,
    };
    let linked = file.link.filter(|_| !wants_scores).map(linked);
    Ok((scores, linked))
}
