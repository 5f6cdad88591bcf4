//! Pictures of what a simulation found.

use std::str::FromStr;

use acasxu_core::{Error, Result};
use acasxu_domain::simulate::search::Found;
use acasxu_domain::simulate::{CloseCall, Source};
use acasxu_domain::{Conditions, Encounter, Policy, Simulation};
use acasxu_plot::{self as plot, Course, EncounterPicture, Layout, Picture, is_demo};

use super::simulate::SimulateOptions;

/// What to draw of a simulation.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Drawing {
    /// The encounter in which any policy came closest.
    Worst,
    /// The encounter with this id.
    Encounter(String),
    /// How close the flights came.
    Separation,
    /// Where the near mid-air collisions lie.
    Nmacs,
}

impl Drawing {
    pub(super) fn check_for_search(&self) -> Result<()> {
        if matches!(self, Self::Separation | Self::Nmacs) {
            return Err(Error::new("a search has no distribution to draw, only its collisions")
                .fix("draw worst or encounter:ID"));
        }
        Ok(())
    }
}

impl TryFrom<String> for Drawing {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl FromStr for Drawing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text.to_lowercase().as_str(), text.split_once([':', '='])) {
            ("worst" | "encounter", _) => Ok(Self::Worst),
            ("separation", _) => Ok(Self::Separation),
            ("nmacs" | "nmac", _) => Ok(Self::Nmacs),
            (_, Some(("encounter", id))) => Ok(Self::Encounter(id.into())),
            _ => Err(Error::new(format!("`{text}` is not a picture of a simulation"))
                .fix("use worst, separation, nmacs, or an encounter's id, as in encounter:17")),
        }
    }
}

/// Policies that are flown for a picture, and how it is laid out.
pub(crate) struct FlightPainter<'a> {
    pub policies: &'a [Policy],
    pub conditions: &'a Conditions,
    pub layout: &'a Layout,
}

impl FlightPainter<'_> {
    pub fn encounter(&self, title: String, start: &Encounter) -> Result<Picture> {
        let Self { policies, conditions, layout } = *self;
        let demo = is_demo(policies);
        let courses = policies.iter().map(|policy| Course::fly(policy, start, conditions));
        let courses = &courses.collect::<Result<Vec<_>>>()?;
        let picture = EncounterPicture::new(title, start, conditions, courses, demo);
        Ok(picture.draw(layout))
    }

    /// A picture of `simulations`, in which the policies flew through `sources`.
    pub fn draw(
        &self,
        drawing: &Drawing,
        sources: &[Source],
        simulations: &[Simulation],
    ) -> Result<Picture> {
        let (set, id, start) = match drawing {
            Drawing::Separation => {
                return Ok(plot::separation_chart(
                    simulations,
                    is_demo(self.policies),
                    self.layout,
                ));
            }
            Drawing::Nmacs => {
                return plot::nmac_map(simulations, is_demo(self.policies), self.layout);
            }
            Drawing::Encounter(id) => find(sources, id, self.conditions)?,
            Drawing::Worst => {
                let calls = simulations.iter().filter_map(|each| Some((each, each.worst.first()?)));
                match calls.min_by(|a, b| a.1.closest.total_cmp(&b.1.closest)) {
                    Some((each, CloseCall { id, start, .. })) => {
                        (&*each.encounters, id.clone(), *start)
                    }
                    // Tau never ran out, so none is worse than another.
                    None => find(sources, &sources[0].id(0), self.conditions)?,
                }
            }
        };
        self.encounter(encounter_title(set, &id), &start)
    }

    /// A picture of the collision that `drawing` names, or else of the closest.
    pub fn collision(&self, drawing: &Drawing, searches: &[Found]) -> Result<Picture> {
        let found = searches.iter().flat_map(|found| &found.collisions);
        let named =
            found.filter(|each| !matches!(drawing, Drawing::Encounter(id) if *id != each.id));
        let closest = named.min_by(|a, b| a.outcome.closest.total_cmp(&b.outcome.closest));
        let collision = closest.ok_or_else(|| {
            Error::new("the search found no such collision to draw")
                .fix("search longer with --count, or name one that it found")
        })?;
        self.encounter(format!("Collision {}", collision.id), &collision.start)
    }
}

pub(crate) fn encounter_title(set: &str, id: &str) -> String {
    format!("Encounter {id} of {set}")
}

/// The encounter with this id in the first of `sources` that has one, after that source's name.
pub(crate) fn find<'a>(
    sources: &'a [Source],
    id: &str,
    conditions: &Conditions,
) -> Result<(&'a str, String, Encounter)> {
    let in_source = |source: &'a Source| {
        let number = match source {
            Source::Set { count, .. } => {
                id.parse::<u64>().ok()?.checked_sub(1).filter(|n| n < count)?
            }
            Source::List { starts, .. } => starts.iter().position(|start| start.0 == id)? as u64,
        };
        Some((source.name(), id.to_owned(), source.start(conditions, number)))
    };
    sources.iter().find_map(in_source).ok_or_else(|| {
        Error::new(format!("no encounter has the id `{id}`"))
            .fix("give an id from the file or from --rows; those of a set run from 1 to its count")
    })
}

/// Draws one encounter as each of `policies` flies it, under the noise and delay of `options`.
///
/// ```
/// use acasxu::operations::{self, SimulateOptions};
/// use acasxu::{Encounter, EncounterSet, Policy};
///
/// let regions = EncounterSet::Aimed.regions().into_iter();
/// let demo = Policy::new("demo", regions.map(|at| (at, operations::demo_oracle(at))));
/// let head_on = Encounter::new([30_000.0, 0.0, std::f64::consts::PI, 400.0, 400.0]);
/// let picture = operations::plot_encounter(&[demo], &head_on, &SimulateOptions::default())?;
/// assert!(picture.svg().contains("closest approach"));
/// # Ok::<(), acasxu::Error>(())
/// ```
pub fn plot_encounter(
    policies: &[Policy],
    start: &Encounter,
    options: &SimulateOptions,
) -> Result<Picture> {
    if policies.is_empty() {
        return Err(Error::new("there is no policy to fly").fix("give at least one"));
    }
    let (conditions, layout) = (&options.conditions()?, &Layout::default());
    FlightPainter { policies, conditions, layout }.encounter("An encounter".into(), start)
}
