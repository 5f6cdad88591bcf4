//! What a model may take: the five inputs, the two that name a region, and those derived from them.

use std::fmt;
use std::str::FromStr;

use acasxu_core::model::{Derivation, Wave};
use acasxu_core::{DerivedModel, Error, Interval, Model, Result};
use serde::{Deserialize, Serialize};

use super::{Input, Region};

/// One of a model's own inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Feature {
    Plain(Input),
    /// The previous advisory, from 0 to 4.
    Previous,
    /// The seconds to loss of vertical separation.
    Tau,
    /// Downrange: how far ahead the intruder is, in feet.
    X,
    /// Crossrange: how far to the left it is.
    Y,
    Of(Wave, Input),
}

impl Feature {
    /// What a model usually takes.
    pub const USUAL: [Self; Input::COUNT] = [
        Self::Plain(Input::Rho),
        Self::Plain(Input::Theta),
        Self::Plain(Input::Psi),
        Self::Plain(Input::OwnSpeed),
        Self::Plain(Input::IntruderSpeed),
    ];

    /// What follows the five inputs in a row for a model of all regions.
    pub const OF_REGION: [Self; 2] = [Self::Previous, Self::Tau];

    const DERIVED: [Self; 6] = [
        Self::X,
        Self::Y,
        Self::Of(Wave::Sine, Input::Theta),
        Self::Of(Wave::Cosine, Input::Theta),
        Self::Of(Wave::Sine, Input::Psi),
        Self::Of(Wave::Cosine, Input::Psi),
    ];

    pub const CHOICES: &str = "rho, theta, psi, v_own, v_int, previous, tau, x, y, sin_theta, \
                               cos_theta, sin_psi and cos_psi";

    fn all() -> impl Iterator<Item = Self> {
        Self::USUAL.into_iter().chain(Self::OF_REGION).chain(Self::DERIVED)
    }

    /// How it follows from a row of the five inputs, the previous advisory and tau.
    pub fn derivation(self) -> Derivation {
        let (angle, radius) = (Input::Theta.index(), Some(Input::Rho.index()));
        match self {
            Self::Plain(input) => Derivation::Input(input.index()),
            Self::Previous => Derivation::Input(Input::COUNT),
            Self::Tau => Derivation::Input(Input::COUNT + 1),
            Self::X => Derivation::Wave { wave: Wave::Cosine, angle, radius },
            Self::Y => Derivation::Wave { wave: Wave::Sine, angle, radius },
            Self::Of(wave, angle) => Derivation::Wave { wave, angle: angle.index(), radius: None },
        }
    }

    /// Its value at the five `inputs` in `region`.
    pub fn at(self, inputs: [f64; Input::COUNT], region: Region) -> f64 {
        let ([rho, theta, psi, own, intruder], [previous, tau]) = (inputs, region.values());
        self.derivation().at(&[rho, theta, psi, own, intruder, previous, tau])
    }

    /// The values that it takes.
    pub fn domain(self) -> Interval {
        let of_region = |region: Region| region.values().map(Interval::point);
        let hull =
            |all: [Interval; 2], next: [Interval; 2]| [0, 1].map(|at| all[at].hull(next[at]));
        let regions = Region::all().map(of_region).reduce(hull).into_iter().flatten();
        self.derivation()
            .over(&Vec::from_iter(Input::ALL.map(Input::domain).into_iter().chain(regions)))
    }

    /// The input whose units it has, if it has any of theirs.
    pub fn measured_as(self) -> Option<Input> {
        match self {
            Self::Plain(input) => Some(input),
            Self::X | Self::Y => Some(Input::Rho),
            _ => None,
        }
    }

    /// Whether `features` are the five inputs, in any order.
    pub fn are_usual(features: &[Self]) -> bool {
        features.len() == Input::COUNT && Self::USUAL.iter().all(|each| features.contains(each))
    }

    pub fn names(features: &[Self]) -> Vec<String> {
        features.iter().map(Self::to_string).collect()
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(input) => input.fmt(f),
            Self::Previous => f.pad("previous"),
            Self::Tau => f.pad("tau"),
            Self::X => f.pad("x"),
            Self::Y => f.pad("y"),
            Self::Of(Wave::Sine, angle) => write!(f, "sin_{angle}"),
            Self::Of(Wave::Cosine, angle) => write!(f, "cos_{angle}"),
        }
    }
}

impl FromStr for Feature {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.trim().to_lowercase().replace(['_', '-', ' ', '(', ')'], "");
        let wave = |(word, wave): (&str, Wave)| {
            let angle: Input =
                plain.strip_prefix(word).or(plain.strip_suffix(word))?.parse().ok()?;
            angle.circle().map(|_| Self::Of(wave, angle))
        };
        let found = match plain.as_str() {
            "previous" | "previousadvisory" | "prev" | "aprev" | "pra" => Some(Self::Previous),
            "tau" | "τ" => Some(Self::Tau),
            "x" | "downrange" => Some(Self::X),
            "y" | "crossrange" => Some(Self::Y),
            _ => [("sin", Wave::Sine), ("cos", Wave::Cosine)].into_iter().find_map(wave),
        };
        found.or(plain.parse().ok().map(Self::Plain)).ok_or_else(|| {
            Error::new(format!("`{text}` is not an input"))
                .fix(format!("choose from {}", Self::CHOICES))
        })
    }
}

impl TryFrom<String> for Feature {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Feature> for String {
    fn from(feature: Feature) -> Self {
        feature.to_string()
    }
}

/// The ACAS Xu model for trees or a network that take `features`.
pub fn model_taking(features: &[Feature], inner: Model) -> Result<Model> {
    let derivations = features.iter().map(|each| each.derivation()).collect();
    if !Feature::OF_REGION.iter().any(|each| features.contains(each)) {
        return Model::deriving(inner, derivations, Input::COUNT);
    }
    let inputs = Input::COUNT + Feature::OF_REGION.len();
    Ok(Model::Derived(DerivedModel::new(inner, derivations, inputs).of_all_regions()))
}

/// What the inner model of `model` takes, if it has one, apart from what a region has fixed.
pub fn features_of(model: &Model) -> Vec<Feature> {
    let Model::Derived(derived) = model else { return Vec::new() };
    let named = |own: &Derivation| Feature::all().find(|each| each.derivation() == *own);
    derived.derivations().iter().filter_map(named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_has_its_own_name_and_the_usual_spellings() {
        for feature in Feature::all() {
            assert_eq!(feature.to_string().parse(), Ok(feature));
            assert!(Feature::CHOICES.contains(&feature.to_string()));
        }
        for text in ["cos(psi)", "CosPsi", "psi_cos", "cos ψ"] {
            assert_eq!(text.parse(), Ok(Feature::Of(Wave::Cosine, Input::Psi)), "{text}");
        }
        assert!("sin_rho".parse::<Feature>().is_err());
    }

    #[test]
    fn an_intruder_on_the_left_has_a_positive_crossrange() {
        let at = |feature: Feature| feature.at([2.0, 0.5, 0.0, 0.0, 0.0], "3_3".parse().unwrap());
        assert_eq!([Feature::Previous, Feature::Tau].map(at), [2.0, 5.0]);
        assert!((at(Feature::X) - 1.755).abs() < 1e-3 && (at(Feature::Y) - 0.959).abs() < 1e-3);
    }
}
