//! What a run tells the one who started it.

use std::fmt;

use acasxu_core::Error;
use acasxu_domain::Region;

/// A stage of the pipeline. Running one also runs what it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Get the networks.
    Fetch,
    /// Draw inputs and ask the networks.
    Sample,
    /// Train, import or repair each model.
    Train,
    /// Measure each model on the test rows.
    Evaluate,
    /// Check each property.
    Verify,
    /// Fly each model through encounters.
    Simulate,
    /// Map the speeds at which each model is proved never to collide, if `[reach]` asks for that.
    Reach,
    /// Draw the maps.
    Plot,
    /// Every stage, and the reports.
    Report,
}

impl Stage {
    pub(crate) const ALL: std::ops::RangeInclusive<Self> = Self::Fetch..=Self::Report;
}

/// A piece of work that is not up to date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The stage that it belongs to.
    pub stage: Stage,
    /// What is done, such as `train paper` or `verify paper`.
    pub action: String,
    /// The property, if it checks one.
    pub property: Option<String>,
    /// The region, unless it may serve several.
    pub region: Option<Region>,
    /// Why it has to run.
    pub reason: String,
    /// A first guess at its time, where training a model takes 100.
    pub(super) effort: u16,
    /// The point of a sweep that it belongs to.
    pub(super) point: Option<String>,
}

impl Step {
    pub(super) fn new(stage: Stage, action: String, region: Option<Region>) -> Self {
        let effort = if matches!(stage, Stage::Train | Stage::Verify) { 1 } else { 15 };
        Self { stage, action, property: None, region, reason: String::new(), effort, point: None }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.action)?;
        self.region.iter().try_for_each(|region| write!(f, " {region}"))?;
        self.property.iter().try_for_each(|property| write!(f, " {property}"))?;
        self.point.iter().try_for_each(|point| write!(f, " ({point})"))
    }
}

/// Something that happened in a run. Each planned step ends as finished, skipped or failed.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A region's network was copied or downloaded from this place.
    Fetched(Region, &'a str),
    /// These steps are to run.
    Planned(&'a [Step]),
    /// A step has begun.
    Started(&'a Step),
    /// This share of a step, from 0 to 1, is done. Only the long ones tell.
    Advanced(&'a Step, f64),
    /// A step is done, and this is its outcome in a few words.
    Finished(&'a Step, &'a str),
    /// A step was not needed after all, or depends on one that failed.
    Skipped(&'a Step),
    /// A step ended in an error. The run goes on, and lists it in its results.
    Failed(&'a Step, &'a Error),
    /// Something was assumed or done that the user may want to know.
    Note(&'a str),
    /// Something is likely to be wrong.
    Warning(&'a str),
}

/// Hears of a run's events, from whichever thread they happen on.
pub type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);
