//! The units in which a model takes its inputs.

use acasxu_core::model::Scaling;
use acasxu_core::{Error, Result};

use crate::acas::units::Dimension;
use crate::acas::{Feature, Input};

const NORMALISED: &str = "normalised";

/// The units of distance and of speed that go together, the likeliest first.
const SYSTEMS: [[&str; 2]; 8] = [
    ["ft", "ft/s"],
    ["m", "m/s"],
    ["nmi", "kt"],
    ["ft", "kt"],
    ["km", "m/s"],
    ["km", "km/h"],
    ["kft", "ft/s"],
    ["nmi", "ft/s"],
];

/// The unit of one of a model's inputs.
#[derive(Clone, Debug)]
pub struct Unit {
    pub name: String,
    /// From feet, radians or ft/s to it.
    pub scaling: Scaling,
    /// Whether an angle counts from 0 to a whole turn.
    wraps: bool,
}

impl PartialEq for Unit {
    fn eq(&self, other: &Self) -> bool {
        (self.scaling, self.wraps) == (other.scaling, other.wraps)
    }
}

impl Unit {
    fn new(name: &str, mean: f64, range: f64) -> Self {
        Self { name: name.into(), scaling: Scaling { mean, range }, wraps: false }
    }

    /// Feet, radians, ft/s or seconds. The previous advisory and a sine are plain numbers.
    pub fn base(feature: Feature) -> Self {
        let other = if feature == Feature::Tau { "s" } else { "1" };
        Self::new(
            feature.measured_as().map_or(other, |like| like.dimension().base_unit()),
            0.0,
            1.0,
        )
    }

    /// As the published networks take it. They have a scaling only for their own five inputs.
    pub fn normalised(feature: Feature) -> Result<Self> {
        match feature {
            Feature::Plain(input) => {
                Ok(Self::new(NORMALISED, input.scaling().mean, input.scaling().range))
            }
            Feature::X | Feature::Y => Err(Error::new("x and y have no usual scaling")
                .fix("state their unit, or export the model with its own scaler in front")),
            _ => Ok(Self::base(feature)),
        }
    }

    /// The unit of `feature` that has this name, such as `m`, `deg` or `normalised`.
    pub fn named(name: &str, feature: Feature) -> Result<Self> {
        let (name, base) = (name.trim().to_lowercase(), Self::base(feature));
        match feature.measured_as().map(Input::dimension) {
            _ if name == base.name => Ok(base),
            _ if name == NORMALISED || name == "normalized" => Self::normalised(feature),
            Some(dimension) if dimension.has_unit(&name) => {
                Ok(Self::new(&name, 0.0, dimension.parse(&format!("1{name}"))?))
            }
            dimension => {
                let others = match dimension {
                    Some(Dimension::Distance) => ", kft, m, km, nmi or normalised",
                    Some(Dimension::Angle) => ", deg or normalised",
                    Some(Dimension::Speed) => ", m/s, kt, km/h or normalised",
                    None => "",
                };
                Err(Error::new(format!("`{name}` is not a unit of {feature}"))
                    .fix(format!("use {}{others}", base.name)))
            }
        }
    }

    /// What the model is given for a physical value.
    pub fn own(&self, physical: f64) -> f64 {
        let turn = if self.wraps && physical < 0.0 { std::f64::consts::TAU } else { 0.0 };
        self.scaling.normalised(physical + turn)
    }

    /// Whether it has been shifted or shrunk to a size near 1, and is no physical unit.
    pub fn is_scaled(&self) -> bool {
        self.name == NORMALISED || self.scaling.mean != 0.0
    }

    /// Whether `--input-units` can state it. A scaler that was fitted to data is known only roughly.
    pub fn can_be_stated(&self, feature: Feature) -> bool {
        Self::named(&self.name, feature).is_ok()
    }

    /// The lowest and the highest value that the model is given over the domain of `feature`.
    pub(super) fn ends(&self, feature: Feature) -> [f64; 2] {
        let domain = feature.domain();
        let ends = if self.wraps { [0.0, domain.width()] } else { [domain.lo, domain.hi] };
        ends.map(|end| self.scaling.normalised(end))
    }

    /// The sets of units in which models of `features` are often trained, the likeliest first.
    pub(super) fn likely(features: &[Feature]) -> Vec<Vec<Self>> {
        let each = |unit: &dyn Fn(Feature) -> Result<Self>| {
            features.iter().map(|&feature| unit(feature)).collect::<Result<Vec<_>>>().ok()
        };
        let physical = |[distance, speed]: [&str; 2], angle: &str, wraps: bool| {
            each(&|feature| match feature.measured_as().map(Input::dimension) {
                Some(Dimension::Distance) => Self::named(distance, feature),
                Some(Dimension::Speed) => Self::named(speed, feature),
                Some(Dimension::Angle) if wraps => {
                    let name = format!("{angle} from 0 to a whole turn");
                    Ok(Self { name, wraps, ..Self::named(angle, feature)? })
                }
                Some(Dimension::Angle) => Self::named(angle, feature),
                None => Ok(Self::base(feature)),
            })
        };
        let scaled = |name: &str, centre: f64, width: f64| {
            each(&|feature| {
                let domain = feature.domain();
                Ok(Self::new(name, domain.lo + centre * domain.width(), domain.width() / width))
            })
        };
        let mut all = vec![
            physical(SYSTEMS[0], "rad", false),
            each(&Self::normalised),
            // A uniform distribution is the root of 12 standard deviations wide.
            scaled("standardised", 0.5, 12_f64.sqrt()),
            scaled("scaled from 0 to 1", 0.0, 1.0),
            scaled("scaled from -1 to 1", 0.5, 2.0),
        ];
        let angles = |system| ["rad", "deg"].map(|angle| physical(system, angle, false));
        all.extend(SYSTEMS.into_iter().flat_map(angles).skip(1));
        all.extend(["rad", "deg"].map(|angle| physical(SYSTEMS[0], angle, true)));
        all.into_iter().flatten().collect()
    }
}
