//! Repairing a model, or each model of a policy, and verifying what was stored.

use std::path::PathBuf;

use acasxu_core::verify::Deadline;
use acasxu_core::{Error, Property, Provable, Result, files};
use acasxu_domain::acas::import::load_model_bytes;
use acasxu_domain::{LoadedModel, Notes, Policy, Region};
use acasxu_formats::models::native;
use serde::{Deserialize, Serialize};

use super::control::Control;
use super::destination;
use super::oracle::Oracle;
use super::properties::{PropertyLibrary, PropertySource};
use super::repair::{Changes, repair_model};
use super::save::{native_bytes, write};
use super::search::Search;
use super::verify::{VerifyRequest, verify};
use crate::results::VerdictRecord;

/// A request to add trees to a model, or to train a network further, until it provably meets its properties.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Repair {
    /// Where to write the repaired model. For a whole policy, a folder or a path with {region} in it
    #[arg(long, short, value_name = "OUT", required = true)]
    pub output: Option<PathBuf>,

    /// A name such as phi5, a TOML or VNN-LIB file, or a folder [default: those of the region]
    #[arg(long, short, value_name = "NAME|FILE")]
    #[serde(skip)]
    pub property: Vec<PropertySource>,

    /// What the repaired inputs are tried on.
    #[arg(skip)]
    #[serde(skip)]
    pub oracle: Oracle,

    /// Where properties are found by name.
    #[command(flatten)]
    #[serde(flatten)]
    pub library: PropertyLibrary,

    /// The engine and the budget of each property.
    #[command(flatten)]
    #[serde(flatten)]
    pub search: Search,
}

/// One repaired model, as `repair --json` prints it.
#[derive(Serialize)]
pub struct Repaired {
    /// The region that it serves, if that is known.
    pub region: Option<Region>,
    /// The file that it was written to, or else a name for it.
    pub file: String,
    /// How it differs from its original.
    #[serde(flatten)]
    pub changes: Changes,
    /// The verdicts on it, as it reads back.
    pub verdicts: Vec<VerdictRecord>,
    /// The model itself.
    #[serde(skip)]
    pub model: LoadedModel,
}

/// The result of a [`Repair`].
#[derive(Default)]
pub struct Repairs {
    /// One for each region.
    pub models: Vec<Repaired>,
    /// Whether they are a whole policy.
    pub is_per_region: bool,
    /// What was assumed.
    pub notes: Notes,
}

impl Repair {
    /// Repairs each model of `policy`.
    pub fn run(&self, policy: &Policy, control: &Control) -> Result<Repairs> {
        let _output = files::reserve(&self.output);
        let policy = &policy.placed()?;
        let mut found = Repairs { is_per_region: policy.is_per_region(), ..Default::default() };
        let paths =
            self.output.as_ref().map(|to| destination::paths(policy, to, native::EXTENSION));
        let paths = paths.transpose()?.unwrap_or_default();
        let chosen = self.library.choose_for(policy, &self.property, &mut found.notes)?;
        for (place, (region, source)) in policy.sources().into_iter().enumerate() {
            let original = source.load_for(region)?;
            let properties = Vec::from_iter(chosen[place].iter().map(|each| each.property.clone()));
            let file = paths.get(place).map(|path| path.display().to_string());
            let file = file.unwrap_or(format!("{}, repaired", policy.given_as));
            let repaired = self.repair(&original, region, &properties, file, control);
            let (bytes, repaired) = repaired.map_err(|error| source.locate(error))?;
            paths.get(place).map(|path| write(path, &bytes)).transpose()?;
            policy.tell(&original.notes, &mut found.notes);
            found.models.push(repaired);
            control.advance(1, chosen.len() as u64);
        }
        Ok(found)
    }

    /// The content of the repaired model's file, and what is to be said of it.
    fn repair(
        &self,
        original: &LoadedModel,
        region: Option<Region>,
        properties: &[Property],
        file: String,
        control: &Control,
    ) -> Result<(Vec<u8>, Repaired)> {
        Provable::needed_for("a repair", original)?;
        if region.is_none() && self.property.is_empty() {
            return Err(Error::new("the model does not say which region it serves")
                .fix("give --region, or name the properties with --property"));
        }
        let search = self.search.options(original, &control.cancel)?;
        let oracle = self.oracle.of(original, region)?;
        let deadline = Deadline::for_each_of(properties.len(), &search);
        let (repaired, mut changes) = repair_model(original, properties, &search)?;
        oracle.iter().try_for_each(|oracle| changes.compare_with(oracle, properties))?;

        // The verdicts are about the file, as anyone else would read it.
        let bytes = native_bytes(&repaired, region, original.demo)?;
        let stored = load_model_bytes(bytes.clone(), &Default::default(), &Default::default())?;
        let model = LoadedModel { notes: original.notes.clone(), ..stored };
        let check = |property| {
            let (search, notes) = (deadline.rest(), &model.notes[..]);
            let request =
                VerifyRequest { name: &file, region, search, notes, ..Default::default() };
            Ok(verify(&model, property, &request)?.record)
        };
        let verdicts = properties.iter().map(check).collect::<Result<_>>()?;
        Ok((bytes, Repaired { region, file, changes, verdicts, model }))
    }
}
