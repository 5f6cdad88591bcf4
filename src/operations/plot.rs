//! Drawing a map of models.

use std::path::PathBuf;
use std::sync::Arc;

use acasxu_core::{Error, Model, Predictor, Property, Result, files};
use acasxu_domain::{Notes, Policy, Region, Specification};
use acasxu_plot::{Format, Map, MapSettings, Picture, Violation, WitnessMap, is_demo, write_map};

use super::control::Control;
use super::naming::named_apart;
use super::properties::{PropertyLibrary, PropertySource};
use super::search::Search;
use super::verify::{VerifyRequest, verify};
use crate::results::Answer;

/// What a map shows. With nothing set it is the paper's Figure 2.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MapOptions(toml::Table);

impl MapOptions {
    /// Sets one key of a `[[map]]` table, such as `psi` to `90deg` or `show` to
    /// `["advisory", "disagreement"]`. It is checked when the map is drawn.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        let text = value.to_string();
        // To TOML, the region 1_1 is the number 11.
        let typed = text.parse().ok().filter(|_| key != "region");
        let is_caption = ["title", "subtitle"].contains(&key);
        let typed = typed.filter(|value: &toml::Value| !is_caption || value.is_bool());
        self.0.insert(key.into(), typed.unwrap_or(toml::Value::String(text)));
        self
    }
}

/// A map with a panel for each of the named `models`. The [module's example](super) uses it.
pub fn plot(models: &[(&str, Arc<Model>)], options: &MapOptions) -> Result<Picture> {
    let settings: MapSettings =
        options.0.clone().try_into().map_err(|error: toml::de::Error| {
            Error::new(error.message()).fix("use the keys and values of a [[map]] table")
        })?;
    let policy = |(name, model): &(&str, Arc<Model>)| Policy::of_one(*name, Model::clone(model));
    let policies = Vec::from_iter(models.iter().map(policy));
    let drawn = Plot { map: settings, ..Plot::default() }.run(&policies, &Control::default())?;
    Ok(drawn.picture.expect("no table was asked for"))
}

/// A request for a map of advisories, or for one around a witness.
#[derive(Clone, Default)]
pub struct Plot {
    /// The keys of a `[[map]]` table.
    pub map: MapSettings,
    /// The files to write: PDF, PNG, SVG, or CSV for the numbers.
    pub output: Vec<PathBuf>,
    /// If set, the models are drawn around a witness against this property.
    pub property: Option<PropertySource>,
    /// An input to try first as that witness.
    pub witness: Option<Vec<f64>>,
    /// Whether a policy that lacks the region gets an empty panel. Otherwise it is refused.
    pub partial: bool,
    /// Where properties are found by name.
    pub library: PropertyLibrary,
}

/// The result of a [`Plot`].
pub struct Plotted {
    /// The picture, unless only tables were asked for.
    pub picture: Option<Picture>,
    /// What was assumed.
    pub notes: Notes,
}

impl Plot {
    /// Draws a panel for each of `policies`.
    pub fn run(&self, policies: &[Policy], control: &Control) -> Result<Plotted> {
        let format = if self.property.is_some() { Format::of_picture } else { Format::of };
        self.output.iter().try_for_each(|path| format(path).map(drop))?;
        let (_outputs, mut notes) = (files::reserve(&self.output), Notes::new());
        let map = Map::new(&self.map)?;
        let asked = self.property.as_ref().map(|one| self.library.choose_one(one, &mut notes));
        let asked = asked.transpose()?;
        let mut policies = named_apart(policies, &[])?;
        let region = match &map.regions()[..] {
            [_] => self.settle_region(&mut policies, asked.as_ref())?,
            regions => {
                for policy in policies.iter_mut().filter(|policy| !policy.is_per_region()) {
                    *policy = policy.select(regions)?;
                }
                self.map.region
            }
        };
        for policy in &mut policies {
            // The other models of a sheet are read one at a time, as they are drawn.
            let Some(&(at, source)) = policy.sources().first().filter(|_| !self.partial) else {
                continue;
            };
            let first = source.load_for(at)?;
            policy.tell(&first.notes, &mut notes);
            policy.demo |= first.demo;
        }
        let map = map.in_region(region);
        let Some(asked) = asked else {
            return Ok(Plotted { picture: write_map(&map, &policies, &self.output)?, notes });
        };
        let picture = self.around_witness(&map, &policies, region, &asked.property, control)?;
        self.output.iter().try_for_each(|path| picture.write(path))?;
        Ok(Plotted { picture: Some(picture), notes })
    }

    /// Narrows each policy to one model, and returns the region that they share, if they do.
    fn settle_region(
        &self,
        policies: &mut [Policy],
        asked: Option<&Specification>,
    ) -> Result<Option<Region>> {
        if self.map.region.is_none() {
            policies.iter_mut().try_for_each(|each| each.placed().map(|placed| *each = placed))?;
        }
        let own = |policy: &Policy| policy.single().ok()?.0;
        let offered = policies.iter().filter(|each| each.is_per_region()).flat_map(Policy::sources);
        let offered = Vec::from_iter(offered.filter_map(|(region, _)| region));
        let applies = |region: &&Region| asked.is_none_or(|asked| asked.applies_to(**region));
        let usual = offered.iter().find(applies).or(offered.first()).copied();
        let wanted = self.map.region.or(policies.iter().find_map(own)).or(usual);
        for policy in policies.iter_mut() {
            if let Some(at) = wanted.filter(|_| policy.is_per_region() || self.map.region.is_some())
            {
                *policy = policy
                    .select(&[at])
                    .or_else(|error| self.partial.then(|| policy.clone()).ok_or(error))?;
            }
        }
        if policies.iter().filter_map(own).all(|region| Some(region) == wanted) {
            return Ok(wanted);
        }
        for policy in policies {
            let region = own(policy).map(|region| format!(" (region {region})"));
            policy.name += &region.unwrap_or_default();
        }
        Ok(None)
    }

    /// Draws all the models around the given witness if any of them violates `property` there, or
    /// else around one of the first model that has any.
    fn around_witness(
        &self,
        map: &Map,
        policies: &[Policy],
        region: Option<Region>,
        property: &Property,
        control: &Control,
    ) -> Result<Picture> {
        let (models, demo) = (map.loaded(policies)?, is_demo(policies));
        let shown: Vec<_> = models.iter().map(|(name, loaded)| (&**name, &loaded.model)).collect();
        let draw = |name, model, input: &[f64]| {
            let violation = Violation { name, model, region, property, input, demo };
            WitnessMap::new(&violation, 1.0)?.draw(&shown, &self.map.layout()?)
        };
        for &(name, model) in &shown {
            if let Some(input) = &self.witness
                && property.is_violated_by(input, &model.predict_rows(input)?)
            {
                return draw(name, model, input);
            }
        }
        let mut verdicts = Vec::new();
        for &(name, model) in &shown {
            let search = Search::default().options(model, &control.cancel)?;
            let request = VerifyRequest { name, region, search, ..VerifyRequest::default() };
            let record = verify(model, property, &request)?.record;
            if let Some(witness) = &record.witness {
                return draw(name, model, &witness.input);
            }
            let verdict = if record.verdict == Answer::Holds { "holds" } else { "is unknown" };
            verdicts.push(format!("{verdict} for {name}"));
        }
        let (name, verdicts) = (property.name(), verdicts.join(", and "));
        Err(Error::new(format!("there is no witness to draw: {name} {verdicts}"))
            .fix("choose a property that `acasxu verify` finds violated"))
    }
}
