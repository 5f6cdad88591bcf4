//! Properties, and what can be proved of a model.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::models::{Loaded, Source};
use super::{json, keywords};
use crate::acas::Region;
use crate::acas::import::{advisory_classifier, classifier_of, sample_layout};
use crate::acas::specification::{self, Specification, Units};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::formats::Classifier;
use crate::formats::data::labelled::Labelled;
use crate::model::Model;
use crate::operations::properties::PropertyLibrary;
use crate::operations::robustness::{NoiseSettings, RobustnessRequest};
use crate::operations::verify::{VerifyRequest, usual_timeout};
use crate::operations::{self, oracle, range};
use crate::property::Property;
use crate::report::phrases::Wording;
use crate::report::{property_text, verdict_text};
use crate::verify::{self, Engine, Subject, TreeOrder, VerifyOptions};

/// The properties with these names or in these files, or else all of `region`; and the notes.
pub fn properties(options: &str) -> Result<(Vec<Specification>, Vec<String>)> {
    #[derive(Deserialize)]
    struct Keywords {
        names: Vec<String>,
        region: Option<Region>,
        vnnlib_units: Option<Units>,
    }
    let Keywords { names, region, vnnlib_units } = keywords(options)?;
    let (library, mut notes) = (PropertyLibrary { folder: None, vnnlib_units }, Vec::new());
    Ok((library.choose(&names, region, &mut notes)?, notes))
}

/// The property whose file would have these keys, and the notes.
pub fn property(name: &str, keys: &str) -> Result<(Specification, Vec<String>)> {
    let text = keywords::<toml::Table>(keys)?.to_string();
    let read = specification::parse(name, &text, None).map_err(Error::without_line)?;
    let notes = read.note().into_iter().collect();
    Ok((read, notes))
}

/// A property's name, regions, boxes and text.
pub fn property_facts(read: &Specification) -> Result<String> {
    json(&json!({
        "name": read.property.name(), "description": read.description, "regions": read.regions,
        "boxes": Vec::from_iter(read.property.boxes()), "source": read.source,
        "text": property_text::describe(read),
    }))
}

fn search(options: &str, cancel: Cancel) -> Result<VerifyOptions> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Keywords {
        engine: Engine,
        timeout: Option<f64>,
        node_budget: Option<u64>,
        seed: u64,
        tree_order: TreeOrder,
    }
    let Keywords { engine, timeout, node_budget, seed, tree_order } = keywords(options)?;
    if timeout.is_some_and(|seconds| seconds <= 0.0) {
        return Err(Error::new("the timeout is not positive").fix("give seconds, or math.inf"));
    }
    let timeout = timeout.map(|time| Duration::try_from_secs_f64(time).unwrap_or(Duration::MAX));
    let timeout = usual_timeout(timeout, node_budget);
    Ok(VerifyOptions { engine, timeout, node_budget, seed, tree_order, cancel })
}

fn oracle_of(model: &Loaded, networks: Option<&Path>) -> Result<Option<Model>> {
    oracle::chosen(None, model.region, model.demo, networks)
}

/// The verdict as `verify --json` has it, and as `verify` prints it.
pub fn verify(
    model: &Loaded,
    read: &Specification,
    networks: Option<PathBuf>,
    options: &str,
    cancel: Cancel,
) -> Result<(String, String)> {
    let Loaded { name, region, notes, .. } = model;
    let (region, search) = (*region, search(options, cancel)?);
    let request = VerifyRequest { name, region, search, notes, ..VerifyRequest::default() };
    let mut checked = operations::verify(&model.model, &read.property, &request)?;
    // Reading the oracle takes longer than many a proof.
    if let Some(witness) = &mut checked.record.witness
        && let Some(oracle) = oracle_of(model, networks.as_deref())?
    {
        operations::verify::try_on_oracle(witness, &oracle, &read.property)?;
    }
    Ok((json(&checked.record)?, verdict_text::verdict(&checked, Wording::AcasXu, false)))
}

/// The ends of each side of each violating box, and the other figures.
pub fn violations(
    model: &Loaded,
    read: &Specification,
    options: &str,
    cancel: Cancel,
) -> Result<(Vec<f64>, String)> {
    let subject = Subject::needed_for("a list of violations", &model.model)?;
    let found = verify::measure_violations(subject, &read.property, &search(options, cancel)?)?;
    let sides = found.boxes.iter().flat_map(|inputs| inputs.iter());
    // JSON has no infinity, which a margin may be.
    let margin = [found.worst_margin.lo, found.worst_margin.hi].map(|end| end.to_string());
    let rest = json!({
        "complete": found.complete, "share": found.share,
        "worst_margin": margin, "worst_input": found.worst_input,
    });
    Ok((sides.flat_map(|side| [side.lo, side.hi]).collect(), json(&rest)?))
}

/// The ranges as `range --json` has them.
pub fn ranges(
    model: &Loaded,
    sums: &[String],
    (properties, sides): (&[Specification], &[String]),
    options: &str,
    cancel: Cancel,
) -> Result<String> {
    let boxes = range::boxes(properties, sides)?;
    json(&range::ranges(&model.model, sums, &boxes, &search(options, cancel)?)?)
}

/// The repaired model, and what changed, as `repair --json` has it.
pub fn repair(
    model: &Loaded,
    properties: &[Specification],
    networks: Option<PathBuf>,
    options: &str,
    cancel: Cancel,
) -> Result<(Loaded, String)> {
    let properties: Vec<Property> = properties.iter().map(|each| each.property.clone()).collect();
    let (oracle, search) = (oracle_of(model, networks.as_deref())?, search(options, cancel)?);
    let (repaired, mut changes) = operations::repair::repair(&model.model, &properties, &search)?;
    oracle.iter().try_for_each(|oracle| changes.compare_with(oracle, &properties))?;
    let name = format!("{}, repaired", model.name);
    Ok((Loaded { model: repaired.into(), name, ..model.clone() }, json(&changes)?))
}

/// A model that picks one of its classes, with any number of inputs.
pub struct Classes(Classifier);

impl Classes {
    /// Any classifier.
    pub fn of_source(source: &Source) -> Result<Self> {
        source.blame(classifier_of(source.content.clone(), &source.options)).map(Self)
    }

    /// An ACAS Xu model, whose classes are the advisories.
    pub fn of_model(model: &Loaded) -> Result<Self> {
        advisory_classifier(&model.model).map(Self)
    }

    /// How many inputs it has, their names if any, its classes and its notes.
    pub fn facts(&self) -> Result<String> {
        let Classifier { labels, input_names, notes, .. } = &self.0;
        let inputs = sample_layout(&self.0).inputs;
        json(&json!({ "inputs": inputs, "names": input_names, "labels": labels, "notes": notes }))
    }

    /// The counts as `robustness --json` has them, and a row for each sample.
    pub fn robustness(
        &self,
        (rows, labels): (Vec<f64>, &[String]),
        noise: &str,
        options: &str,
        cancel: Cancel,
    ) -> Result<String> {
        #[derive(Deserialize)]
        struct Keywords {
            epsilon: Option<String>,
            clip: Option<String>,
            ties_unstable: bool,
            radius: bool,
        }
        let Keywords { epsilon, clip, ties_unstable, radius } = keywords(noise)?;
        let data = Labelled::of_rows(rows, labels, &sample_layout(&self.0))?;
        let noise = NoiseSettings { epsilon, clip, ties_unstable }.for_model(&self.0, &data)?;
        let search = search(options, cancel)?;
        let request =
            RobustnessRequest { noise, radius, witnesses: true, search, progress: &|| () };
        let (rows, counts) = operations::robustness::robustness(&self.0.model, &data, &request)?;
        let rows = rows.iter().map(|row| {
            let class = |class: usize| &self.0.labels[class];
            let radius =
                row.radius.map(|found| <[f64; 2]>::from(found.bounds).map(|end| end.to_string()));
            json!({
                "label": row.label.map(class), "answer": class(row.answer),
                "outcome": row.outcome(), "seconds": row.seconds,
                "radius": radius, "witness": row.witness,
            })
        });
        json(&json!({ "counts": counts, "rows": Vec::from_iter(rows) }))
    }
}
