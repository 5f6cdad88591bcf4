//! The map of a violation: slices of the property's box through the witness.

use acasxu_core::{Model, Property, Result};
use acasxu_domain::{Input, Region};

use super::draw::{Layout, ONE_COLUMN, Picture};
use super::figure::{Figure, Section};
use super::plane::{Plane, Point};
use super::witness_slices::Scene;
use super::{models, words};

/// An input at which a model violates a property.
pub struct Violation<'a> {
    /// The model's name.
    pub name: &'a str,
    pub model: &'a Model,
    pub region: Option<Region>,
    pub property: &'a Property,
    pub input: &'a [f64],
    pub demo: bool,
}

/// The name of a witness map's file, without the extension.
pub fn witness_stem(model: &str, region: Region, property: &str) -> String {
    words::file_stem(&format!("{model}-{region}-{property}"))
}

/// Draws the model that violates the property around its witness.
pub fn witness_map(violation: &Violation) -> Result<Picture> {
    WitnessMap::new(violation, 1.0)?.draw(&[(violation.name, violation.model)], &Layout::default())
}

/// Two slices through a witness, and two more where the violating area needs a close-up.
pub struct WitnessMap<'a> {
    violation: &'a Violation<'a>,
    scene: Scene<'a>,
    /// Each with its title. They suit the model that violates, whichever is drawn on them.
    slices: Vec<(&'static str, Plane)>,
    zoom: f64,
}

impl<'a> WitnessMap<'a> {
    /// With a `zoom` above 1, each slice shows that many times less around the witness.
    pub fn new(violation: &'a Violation<'a>, zoom: f64) -> Result<Self> {
        let scene = Scene::of(violation.model, violation.property, violation.input)?;
        Ok(Self { violation, slices: scene.slices(zoom)?, scene, zoom })
    }

    /// The input at these shares of a panel, counted through all the models that are drawn.
    pub fn input_at(&self, panel: usize, shares: (f64, f64)) -> Option<Point> {
        self.slices[panel % self.slices.len()].1.input_at(shares)
    }

    /// The slices of each of `models`, under what the property requires and what that one gives.
    pub fn draw(&self, models: &[(&str, &Model)], layout: &Layout) -> Result<Picture> {
        let Violation { name, region, property, demo, .. } = *self.violation;
        let witness = self.scene.witness;
        let section = |&(name, model): &(&str, &Model)| {
            let (name, costs) = (words::model_label(name, demo), models::costs(model, &[witness])?);
            let panel = |(title, plane): &(&str, Plane)| self.scene.panel(title, plane, model);
            Ok(Section {
                heading: words::requirement(property, name, &witness, &costs[0]),
                columns: if layout.is_landscape() { self.slices.len() } else { 2 },
                panels: self.slices.iter().map(panel).collect::<Result<_>>()?,
                bars: Vec::new(),
            })
        };
        let sections = models.iter().map(section).collect::<Result<_>>()?;
        let place = region.map_or(String::new(), |region| format!(" in region {region}"));
        let title = format!("Model {name} violates {}{place}", words::label_of(property));
        let context =
            region.map(|r| format!("{}, {}.", words::previous_advisory(r), words::tau(r)));
        let mut notes = Vec::from_iter(context.as_deref().map(words::capitalised));
        notes.push(format!("The witness: {}", words::inputs(Input::ALL.into_iter(), &witness)));
        notes.push("Each slice keeps the other inputs at the witness.".into());
        notes.extend((self.zoom > 1.0).then(|| format!("The zoom is {}×.", self.zoom)));
        notes.extend(words::provenance(models.iter().map(|model| model.0).chain([name])));
        let heading = words::heading(title, vec![notes.join(" ")], demo);
        Figure { heading, width: ONE_COLUMN, sections }.draw(layout)
    }
}
