//! Writing a model, in our format or another.

use std::io::Write;
use std::path::Path;

use acasxu_core::model::Scaling;
use acasxu_core::{Error, Model, NetworkModel, OutputKind, Predictor, Result, files};
use acasxu_domain::Region;
use acasxu_domain::acas::import::{as_source, input_names, listed, network_facts};
use acasxu_formats::data::names::are_placeholders;
use acasxu_formats::models::native;
use acasxu_formats::{
    self as formats, DenseSource, Deviation, Export, Loss, Meaning, NetworkFacts, Provenance,
    SourceModel, Target,
};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::c_file;

/// How [`save`] writes a model.
#[derive(Clone, Copy, Debug, Default)]
pub struct SaveOptions {
    /// The default is the format that the file's name gives.
    pub format: Option<Target>,
    /// The region that the model serves.
    pub region: Option<Region>,
    /// Whether it learned the demo policy, not ACAS Xu.
    pub demo: bool,
    /// Whether to negate the costs, for a reader that always takes the highest score, as Silva does.
    pub highest_wins: bool,
}

/// What a user should know of a file that was written.
#[derive(Default)]
pub struct Saved {
    /// What was assumed in reading the original, if that was a file.
    pub(crate) assumed: Vec<String>,
    /// What a reader of the new file must know and cannot learn from it.
    pub notes: Vec<String>,
    pub(crate) loss: Option<Loss>,
    /// For C, the bytes that its tables take once it is compiled.
    pub memory: Option<usize>,
}

impl Saved {
    /// What the format could not hold. If this is empty the file is proved to be the same function
    /// as the model; otherwise verdicts do not carry over.
    pub fn lost(&self) -> &[String] {
        self.loss.as_ref().map_or(&[], |loss| &loss.causes)
    }
}

/// Writes trees or a dense network, gzipped if the name ends in `.gz`, after checking that it reads
/// back. C is not read back.
/// The [module's example](super) uses it.
pub fn save(model: &Model, path: &Path, options: &SaveOptions) -> Result<Saved> {
    let target = options.format.map_or_else(|| target_by_name(path), Ok)?;
    if target == Target::C {
        c_file::check(false, options.highest_wins)?;
        return c_file::of_model(model, path, options);
    }
    if let Model::Network(network) = model.core() {
        let facts = network_facts(model, options.region, options.demo)?;
        return export_network(network.clone(), facts, target, options.highest_wins, path);
    }
    let mut source = as_source(model, "saving")?;
    source.provenance = Provenance { region: options.region.map(String::from), demo: options.demo };
    // Other formats would otherwise have their inputs taken by position.
    if target != Target::Native
        && source.input_names.is_empty()
        && model.inputs() == input_names().len()
    {
        source.input_names = input_names();
    }
    export(source, target, options.highest_wins, path)
}

/// The content of our own file for `model`, which is trees or a dense network.
pub fn native_bytes(model: &Model, region: Option<Region>, demo: bool) -> Result<Vec<u8>> {
    if let Model::Network(network) = model.core() {
        let source = DenseSource::new(network, network_facts(model, region, demo)?)?;
        return Ok(native::write_network(&source));
    }
    let provenance = Provenance { region: region.map(String::from), demo };
    Ok(native::write(&SourceModel { provenance, ..as_source(model, "storing it")? }))
}

pub(super) fn export(
    source: SourceModel,
    target: Target,
    highest_wins: bool,
    path: &Path,
) -> Result<Saved> {
    let (source, changed) =
        if highest_wins { formats::highest_wins(source, target)? } else { (source, None) };
    let Export { bytes, loss, read_back } = formats::export(&source, target)?;
    write(path, &bytes)?;
    let notes = changed.into_iter().chain(unsaid(&source, &read_back, target)).collect();
    Ok(Saved { notes, assumed: source.notes, loss, memory: None })
}

pub(super) fn export_network(
    mut network: NetworkModel,
    mut facts: NetworkFacts,
    target: Target,
    highest_wins: bool,
    path: &Path,
) -> Result<Saved> {
    let mut notes = Vec::new();
    if highest_wins && !facts.highest_wins {
        let negated = network.output_ports().iter().map(|port| (port.position, Scaling::NEGATION));
        let (negated, outputs) = (Vec::from_iter(negated), network.outputs());
        network = network.with_outputs_at(negated.into_iter(), outputs, OutputKind::Scores);
        facts.highest_wins = true;
        notes.push("the outputs are negated".into());
    }
    let mut loss = None;
    if let Some(single) = network.in_single_precision() {
        let deviation = Deviation::of_networks(&network, &single, facts.highest_wins)?;
        let cause = "the network computes in double precision, and the file in single";
        (network, loss) = (single, Some(Loss { causes: vec![cause.into()], deviation }));
    }
    let (bytes, written) = formats::export_network(&network, facts, target)?;
    write(path, &bytes)?;
    let NetworkFacts { input_names: inputs, labels, settled, .. } = &written.facts;
    if target != Target::Native {
        if !are_placeholders(inputs) && *inputs != input_names() {
            notes.push(format!("in order, its inputs are {:.200}", listed(inputs)));
        }
        if written.outputs.len() < network.outputs() {
            notes.push(format!("its only outputs are {}", listed(labels)));
        }
        notes.push(
            "another program may add a neuron's terms in another order or precision, and so \
             differ in the last digits"
                .into(),
        );
    }
    notes.extend(settled.iter().filter(|own| own.provenance.demo).map(|_| LEARNED_DEMO.into()));
    Ok(Saved { notes, loss, ..Saved::default() })
}

pub(super) const LEARNED_DEMO: &str = "the model learned the demo policy, not ACAS Xu";

/// What the file, which is `read_back`, does not say about `source`.
fn unsaid(source: &SourceModel, read_back: &SourceModel, target: Target) -> Vec<String> {
    let mut notes = Vec::new();
    if target == Target::Vote && source.meaning == Meaning::Costs {
        notes.push("the lowest output wins, as in the paper's ACAS Xu files".into());
    }
    if target == Target::Silva {
        let voting = if read_back.counts.is_some() { "average" } else { "softargmax" };
        notes.push(match source.meaning.lowest_wins() {
            true => format!(
                "the lowest output wins, as in the paper's ACAS Xu files, but Silva always takes \
                 the highest and so would give the opposite answer: for a file that it runs \
                 rightly, with --voting {voting}, add --highest-wins"
            ),
            false => format!(
                "run Silva with --voting {voting}; the highest score wins, so read it here as an \
                 ACAS Xu model with --outputs scores"
            ),
        });
        if source.meaning.lowest_wins() && source.ensemble.kind() == OutputKind::Costs {
            notes.push(
                "Silva cannot say that its outputs are real costs: read it with --outputs costs"
                    .into(),
            );
        }
    }
    let names = &source.input_names;
    if read_back.input_names.is_empty() && !are_placeholders(names) && *names != input_names() {
        notes.push(format!(
            "the format has no names for inputs; in order they are {:.200}",
            listed(names)
        ));
    }
    if source.link.is_some() && read_back.link.is_none() {
        notes.push(
            "the file has the sums before the model's softmax or sigmoid; the same class wins"
                .into(),
        );
    }
    if source.provenance.demo {
        notes.push(LEARNED_DEMO.into());
    }
    notes
}

fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

pub(super) fn target_by_name(path: &Path) -> Result<Target> {
    let unzipped = if is_gzipped(path) { path.with_extension("") } else { path.to_owned() };
    let extension = unzipped.extension().unwrap_or_default();
    let named = Target::ALL.into_iter().find(|to| extension.eq_ignore_ascii_case(to.extension()));
    named.ok_or_else(|| {
        Error::new("its name does not say which format to write")
            .in_file(path)
            .fix("add --to with one of native, onnx, nnet, vote, silva and c")
    })
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if !is_gzipped(path) {
        return files::write(path, bytes);
    }
    files::write_with(path, |file| {
        let mut zipped = GzEncoder::new(file, Compression::default());
        zipped.write_all(bytes)?;
        zipped.try_finish()
    })
}
