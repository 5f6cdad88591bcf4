//! What a model's file holds, and what is assumed in reading it.

use acasxu_core::model::ensemble::{Precision, Shape, Step};
use acasxu_core::{Ensemble, OutputKind, Predictor, Result, Tree};
use acasxu_domain::acas::import::{Basis, Outputs, Reading, listed};
use acasxu_domain::{Advisory, LoadedModel, ModelSource, Policy, Region};
use acasxu_formats::{Content, Meaning, NetworkFile, Shortest, SourceModel};
use indexmap::IndexMap;
use serde::Serialize;

/// How many names of a long list are shown.
const SHOWN_NAMES: usize = 12;

/// Things that are known, each with its name.
type Facts = Vec<(&'static str, String)>;

/// What is known of one model, as `inspect --json` prints it.
#[derive(Default, Serialize)]
pub struct Inspection {
    /// Its file, or else its name.
    pub model: String,
    /// The region that it serves, if it is one model of a policy or its file says.
    pub region: Option<Region>,
    /// The size of its file.
    pub bytes: Option<u64>,
    /// How many trees it has, unless it is a network.
    pub trees: Option<usize>,
    /// How many weights and biases it has, if it is a network.
    pub parameters: Option<usize>,
    /// What its file holds, in words.
    pub file: IndexMap<&'static str, String>,
    /// How it is read as an ACAS Xu model, in words, or why it cannot be.
    pub reading: IndexMap<&'static str, String>,
    /// What was assumed.
    pub notes: Vec<String>,
}

/// Describes each model of `policy`. One that is no ACAS Xu model is described too.
pub fn inspect(policy: &Policy) -> Result<Vec<Inspection>> {
    let each = |(region, source): (Option<Region>, &ModelSource)| {
        let model = source.path().map_or(policy.name.clone(), |path| path.display().to_string());
        let bytes = source.path().and_then(|path| Some(path.metadata().ok()?.len()));
        let mut found = Inspection { model, region, bytes, ..Inspection::default() };
        if source.has_content() {
            found.add_content(source)?;
        } else {
            found.file.insert("format", "none: it is made in memory".into());
        }
        match source.load() {
            Ok(loaded) => {
                source.load_for(region)?;
                found.reading.extend(of_reading(&loaded));
                (found.region, found.notes) = (region.or(loaded.region), loaded.notes.clone());
            }
            Err(error) if source.options.adapts() => return Err(error),
            Err(error) => {
                let fix = error.suggested_fix().map(|fix| format!("\n  fix: {fix}"));
                found
                    .reading
                    .insert("not usable", error.message().to_owned() + &fix.unwrap_or_default());
            }
        }
        Ok(found)
    };
    policy.sources().into_iter().map(each).collect()
}

impl Inspection {
    fn add_content(&mut self, source: &ModelSource) -> Result<()> {
        let (format, mut content) = source.content_to_show()?;
        self.notes = std::mem::take(content.notes());
        self.file.insert("format", format.into());
        match &content {
            Content::Trees(source) => {
                self.trees = Some(source.ensemble.trees().len());
                self.file.extend(of_trees(source));
            }
            Content::Network(file) => {
                self.parameters = Some(parameters(file));
                self.file.extend(of_network(file));
                self.file
                    .extend(file.settled.iter().flat_map(|own| of_provenance(&own.provenance)));
            }
        }
        Ok(())
    }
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
    facts.extend(source.link.map(|link| ("link", format!("its library then applies {link}"))));
    facts.extend(of_provenance(&source.provenance));
    facts
}

fn of_provenance(provenance: &acasxu_formats::Provenance) -> Facts {
    let demo = provenance.demo.then(|| ("demo", "it learned the demo policy, not ACAS Xu".into()));
    provenance.region.clone().map(|region| ("region", region)).into_iter().chain(demo).collect()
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

fn parameters(file: &NetworkFile) -> usize {
    file.network.as_ref().map_or_else(|graph| graph.parameters, |network| network.parameters())
}

fn of_network(file: &NetworkFile) -> Facts {
    let network = match &file.network {
        Ok(network) => {
            let layers = network.graph().map_or(&[][..], |graph| graph.layers());
            let widths = layers.iter().map(|layer| layer.biases.len());
            let widths: Vec<usize> = [network.inputs()].into_iter().chain(widths).collect();
            let scaling = if network.has_units() { ", with its own scaling" } else { "" };
            let kind = match network.graph().is_some_and(|graph| !graph.is_chain()) {
                true => "a piecewise linear graph, laid out as layers",
                false => "dense layers",
            };
            format!("{kind} of widths {}{scaling}", listed(&widths))
        }
        Err(graph) => format!("has {}, so ONNX Runtime runs it", graph.obstacle),
    };
    let verdicts = match file.network {
        Ok(_) => "it can be proved",
        Err(_) => "violated or unknown: such a graph is only searched",
    };
    vec![
        ("network", network),
        ("parameters", parameters(file).to_string()),
        ("verdicts", verdicts.into()),
    ]
}

fn of_reading(loaded: &LoadedModel) -> Facts {
    let Some(Reading { adapter, inputs_by, units_by, advisories_by, .. }) = &loaded.reading else {
        return vec![("outputs", "costs; the lowest wins".into())];
    };
    let by = |basis: &Basis| match basis {
        Basis::Stated => "as stated",
        Basis::Names => "by name",
        Basis::Numbers => "by number",
        Basis::Position => "by position",
    };
    let units = listed(&Vec::from_iter(adapter.units.iter().map(|unit| &unit.name)));
    let units_by = if *units_by == Basis::Position { "as is usual" } else { by(units_by) };
    let outputs = match adapter.outputs {
        Outputs::Costs if adapter.normalised_costs => "normalised costs; the lowest wins",
        Outputs::Costs => "costs; the lowest wins",
        Outputs::Scores => "class scores, negated so that the lowest wins",
        Outputs::NegatedScores => "negated class scores, not real costs; the lowest wins",
    };
    let mut facts = vec![
        ("inputs", format!("{} ({})", listed(&adapter.inputs), by(inputs_by))),
        ("units", format!("{units} ({units_by})")),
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
