//! A page on loopback where the maps of a finished run follow the sliders.

mod cache;
mod page;
mod server;
mod view;

pub(crate) use server::Server;

use serde::Serialize;

use crate::acas::specification::Specification;
use crate::acas::{Advisory, Input};
use crate::error::{Error, Result};
use crate::model::OutputKind;
use crate::plot::{self, Models, Picture, Violation};
use crate::results::{Results, finite};
use view::View;

/// A finished run, and the answers to what the page asks about it.
pub(crate) struct Explorer {
    results: Results,
    models: Models<'static>,
    specifications: Vec<Specification>,
}

/// What the models say at one place of a map.
#[derive(Serialize)]
struct Reading {
    /// The input in words.
    place: String,
    /// Empty outside the domain.
    models: Vec<ModelReading>,
}

#[derive(Serialize)]
struct ModelReading {
    name: String,
    outputs: OutputKind,
    costs: [Option<f64>; Advisory::COUNT],
    advisory: &'static str,
}

impl Explorer {
    pub fn new(
        results: Results,
        models: Models<'static>,
        specifications: Vec<Specification>,
    ) -> Self {
        Self { results, models: cache::remembering(models), specifications }
    }

    fn view(&self, query: &str) -> Result<View> {
        View::parse(query, &self.results, &self.models.names)
    }

    fn map(&self, query: &str) -> Result<Picture> {
        plot::draw_map(&self.view(query)?.map()?, &self.models)
    }

    fn reading(&self, query: &str) -> Result<Reading> {
        let view = self.view(query)?;
        let Some(input) = view.map()?.input_at(view.pointer.0, view.pointer.1) else {
            return Ok(Reading { place: "Outside the domain".to_owned(), models: Vec::new() });
        };
        let mut models = Vec::new();
        for name in view.models {
            let Some(subject) = (self.models.load)(&name, Some(view.region))? else { continue };
            let costs = crate::plot::costs(&subject, &[input])?[0];
            models.push(ModelReading {
                name: plot::model_label(&name, self.models.demo).to_owned(),
                outputs: subject.kind(),
                costs: costs.map(finite),
                advisory: Advisory::chosen(&costs).name(),
            });
        }
        let [rho, theta] = [Input::Rho, Input::Theta].map(|i| plot::quantity(i, input[i.index()]));
        Ok(Reading { place: format!("ρ = {rho}, θ = {theta}"), models })
    }

    fn witness_map(&self, query: &str) -> Result<Picture> {
        let gone = || Error::new("this run has no such witness").fix("choose one from the list");
        let verdict = self.view(query)?.witness.ok_or_else(gone)?;
        let mut properties = self.specifications.iter().map(|given| &given.property);
        plot::witness_map(&Violation {
            name: &verdict.model,
            subject: &*(self.models.load)(&verdict.model, verdict.region)?.ok_or_else(gone)?,
            region: verdict.region,
            property: properties.find(|p| p.name() == verdict.property).ok_or_else(gone)?,
            input: &verdict.witness.as_ref().ok_or_else(gone)?.input,
            demo: self.models.demo,
        })
    }
}
