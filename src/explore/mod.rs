//! A page on loopback where the maps and flights of a finished run follow the sliders.

mod links;
mod page;
mod server;
mod state;
mod view;

pub(crate) use server::Server;

use acasxu_core::{Error, OutputKind, Result};
use acasxu_domain::simulate::Source;
use acasxu_domain::{Advisory, Conditions, Input, Policy, Specification};
use acasxu_plot::{self as plot, Course, EncounterPicture, Picture, Violation, WitnessMap};
use serde::Serialize;

use crate::results::{Results, finite};
use view::View;

/// A finished run, and the answers to what the page asks about it.
pub(crate) struct Explorer {
    results: Results,
    /// Each keeps the models that it has read, so that a slider never waits for a file.
    policies: Vec<Policy>,
    specifications: Vec<Specification>,
    /// Those of the run's own flights, so that its encounters go here as they went there.
    conditions: Conditions,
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
        policies: Vec<Policy>,
        specifications: Vec<Specification>,
    ) -> Self {
        let flown = results.simulations.first();
        let conditions = flown.map(|first| first.conditions.clone()).unwrap_or_default();
        let policies = policies.into_iter().map(Policy::cached).collect();
        Self { results, policies, specifications, conditions }
    }

    fn view(&self, query: &str) -> Result<View> {
        View::parse(query, &self.results, &plot::names(&self.policies))
    }

    /// The picture with this name, if there is such a kind.
    fn picture(&self, name: &str, query: &str) -> Result<Option<Picture>> {
        let view = || self.view(query);
        Ok(Some(match name {
            "map" => {
                let mut view = view()?;
                if let Some(verdict) = view.witness_in_view().and(view.witness.clone()) {
                    let (property, model) = (&verdict.property, &verdict.model);
                    let property = self.results.property_label(property);
                    view.add_remark(&format!("The ring is where {model} violates {property}."));
                }
                plot::draw_map(&view.map()?, &self.policies)?
            }
            "witness" => self.witness_map(&view()?)?,
            "encounter" => {
                let mut view = view()?;
                let courses = self.fly(&mut view)?;
                self.encounter(&view, &courses).draw(&view.layout)
            }
            "moment" => {
                let mut view = view()?;
                let courses = self.fly(&mut view)?;
                view.add_remark(&self.encounter(&view, &courses).notes().join(" "));
                // On the page, the legend of the flight serves both.
                view.layout.no_legend = !view.is_saved();
                plot::moment_map(&courses, view.second, &self.policies, &view.layout)?
            }
            _ => return Ok(None),
        }))
    }

    /// The flight of each model. The view's clock is put back to their end if it is past that.
    fn fly(&self, view: &mut View) -> Result<Vec<Course>> {
        view.start.check()?;
        let regions = Source::list("", vec![(String::new(), view.start)]).regions(&self.conditions);
        let fly = |policy: &Policy| {
            Course::fly(
                &policy.load(&regions, &mut Default::default())?,
                &view.start,
                &self.conditions,
            )
        };
        let named = |name: &String| self.policies.iter().find(|policy| policy.name == *name);
        let courses: Vec<Course> =
            view.models.iter().filter_map(named).map(fly).collect::<Result<_>>()?;
        view.second = view.second.min(courses.iter().map(Course::last_second).max().unwrap_or(0));
        Ok(courses)
    }

    fn encounter<'a>(&'a self, view: &'a View, courses: &'a [Course]) -> EncounterPicture<'a> {
        EncounterPicture {
            title: format!("The encounter at {}\u{a0}s", view.second),
            start: &view.start,
            conditions: &self.conditions,
            courses,
            demo: self.results.demo,
            second: Some(view.second),
            extent: view.extent,
        }
    }

    /// Does `work` with the slices through the view's witness.
    fn around_witness<T>(&self, view: &View, work: impl Fn(WitnessMap) -> Result<T>) -> Result<T> {
        let gone = || Error::new("this run has no such witness").fix("choose one from the list");
        let verdict = view.witness.as_ref().ok_or_else(gone)?;
        let mut properties = self.specifications.iter().map(|given| &given.property);
        let violation = Violation {
            name: &verdict.model,
            model: &plot::model_of(&self.policies, &verdict.model, verdict.region)?
                .ok_or_else(gone)?
                .model,
            region: verdict.region,
            property: properties.find(|p| p.name() == verdict.property).ok_or_else(gone)?,
            input: &verdict.witness.as_ref().ok_or_else(gone)?.input,
            demo: self.results.demo,
        };
        work(WitnessMap::new(&violation, view.zoom)?)
    }

    fn witness_map(&self, view: &View) -> Result<Picture> {
        let region = view.witness.as_ref().and_then(|verdict| verdict.region);
        let (names, mut loaded) = (view.models_at_witness(), Vec::new());
        for name in &names {
            loaded.extend(
                plot::model_of(&self.policies, name, region)?.map(|model| (name.as_str(), model)),
            );
        }
        let shown: Vec<_> = loaded.iter().map(|(name, model)| (*name, &model.model)).collect();
        self.around_witness(view, |slices| slices.draw(&shown, &view.layout))
    }

    fn reading(&self, query: &str) -> Result<Reading> {
        let mut view = self.view(query)?;
        let (picture, panel, shares) = view.pointer.clone();
        let (mut names, mut region) = (view.models.clone(), Some(view.region));
        let mut named = &Input::ALL[..2];
        let input = match picture.as_str() {
            "witness" => {
                (region, named) = (view.witness.as_ref().and_then(|v| v.region), &Input::ALL);
                names = view.models_at_witness();
                self.around_witness(&view, |slices| Ok(slices.input_at(panel, shares)))?
            }
            "moment" => {
                let courses = self.fly(&mut view)?;
                names = Vec::from_iter(names.into_iter().nth(panel));
                region = courses.get(panel).map(|course| course.moment(view.second).region);
                plot::moment_input(&courses, view.second, panel, shares)
            }
            _ => view.map()?.input_at(shares.0, shares.1),
        };
        let Some(input) = input else {
            return Ok(Reading { place: "Outside the domain".to_owned(), models: Vec::new() });
        };
        let mut models = Vec::new();
        for name in &names {
            let Some(model) = plot::model_of(&self.policies, name, region)? else { continue };
            let costs = plot::costs(&model, &[input])?[0];
            models.push(ModelReading {
                name: plot::model_label(name, self.results.demo).to_owned(),
                outputs: model.kind(),
                costs: costs.map(finite),
                advisory: Advisory::chosen(&costs).name(),
            });
        }
        let stated = |&name: &Input| {
            let symbol = ["ρ", "θ", "ψ", "v_own", "v_int"][name.index()];
            format!("{symbol} = {}", plot::quantity(name, input[name.index()]))
        };
        Ok(Reading { place: named.iter().map(stated).collect::<Vec<_>>().join(", "), models })
    }
}
