//! A model whose own inputs are worked out from the ones that it is given.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use super::ensemble::{Ensemble, Split};
use super::{Model, Predictor};
use crate::error::{Error, ErrorKind, Result};
use crate::space::{InputBox, Interval};

/// Beyond this size, an angle's place in its turn is not worked out.
const LARGEST_ANGLE: f64 = 1e5;
/// A peak this near an interval of angles counts as inside it. That is far more than is rounded.
const NEAR_A_PEAK: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wave {
    Sine,
    Cosine,
}

impl Wave {
    /// The same bits on every machine, and less than one last place from the true value.
    fn at(self, angle: f64) -> f64 {
        match self {
            Self::Sine => libm::sin(angle),
            Self::Cosine => libm::cos(angle),
        }
    }

    /// Bounds on [`Self::at`]. They are widened by a share of themselves, so they keep their sign.
    fn over(self, Interval { lo, hi }: Interval) -> Interval {
        let whole = Interval::new(-1.0, 1.0);
        if lo == hi {
            return Interval::point(self.at(lo));
        } else if lo.abs().max(hi.abs()) > LARGEST_ANGLE {
            return whole;
        }
        let passes = |angle: f64| {
            angle + TAU * ((lo - NEAR_A_PEAK - angle) / TAU).ceil() <= hi + NEAR_A_PEAK
        };
        let peak = if self == Self::Sine { FRAC_PI_2 } else { 0.0 };
        let ends = Interval::point(self.at(lo)).hull(Interval::point(self.at(hi)));
        let slack = |end: f64| 4.0 * f64::EPSILON * end.abs();
        whole.intersect(Interval::new(
            if passes(peak + PI) { -1.0 } else { ends.lo - slack(ends.lo) },
            if passes(peak) { 1.0 } else { ends.hi + slack(ends.hi) },
        ))
    }
}

/// How one of a model's own inputs follows from a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Derivation {
    Input(usize),
    Constant(f64),
    /// The sine or cosine of the input `angle`, times the input `radius` if there is one.
    Wave {
        wave: Wave,
        angle: usize,
        radius: Option<usize>,
    },
}

impl Derivation {
    pub fn at(self, row: &[f64]) -> f64 {
        match self {
            Self::Input(input) => row[input],
            Self::Constant(value) => value,
            Self::Wave { wave, angle, radius } => {
                radius.map_or(1.0, |radius| row[radius]) * wave.at(row[angle])
            }
        }
    }

    /// Bounds on [`Self::at`] over a box. At a single input they are that value.
    pub fn over(self, sides: &[Interval]) -> Interval {
        match self {
            Self::Input(input) => sides[input],
            Self::Constant(value) => Interval::point(value),
            Self::Wave { wave, angle, radius } => {
                let (a, b) =
                    (radius.map_or(Interval::point(1.0), |r| sides[r]), wave.over(sides[angle]));
                // Rounding is monotone, so the rounded products are extreme at the corners too.
                let corners = [a.lo * b.hi, a.hi * b.lo, a.hi * b.hi].map(Interval::point);
                corners.into_iter().fold(Interval::point(a.lo * b.lo), Interval::hull)
            }
        }
    }

    /// Whether it depends on this input of the row.
    pub fn reads(self, input: usize) -> bool {
        match self {
            Self::Input(own) => own == input,
            Self::Constant(_) => false,
            Self::Wave { angle, radius, .. } => angle == input || radius == Some(input),
        }
    }

    pub fn is_wave(self) -> bool {
        matches!(self, Self::Wave { .. })
    }
}

/// Trees or a network that take other inputs than the model does, such as `x` and `y`.
#[derive(Clone)]
pub struct DerivedModel {
    inner: Arc<Model>,
    /// One for each input of `inner`. No two pass on the same input.
    derivations: Vec<Derivation>,
    inputs: usize,
    /// Whether its last two inputs say which region a row is from.
    takes_region: bool,
}

impl DerivedModel {
    /// The model of rows of this many `inputs` that gives `inner` what `derivations` say.
    pub fn new(inner: Model, derivations: Vec<Derivation>, inputs: usize) -> Self {
        Self { inner: Arc::new(inner), derivations, inputs, takes_region: false }
    }

    /// The same model, whose last two inputs say which region a row is from.
    pub fn of_all_regions(self) -> Self {
        Self { takes_region: true, ..self }
    }

    /// The trees or the network, which take the derived inputs.
    pub fn inner(&self) -> &Model {
        &self.inner
    }

    pub fn derivations(&self) -> &[Derivation] {
        &self.derivations
    }

    /// What the inner model is given for `row`.
    pub fn derive(&self, row: &[f64]) -> impl Iterator<Item = f64> {
        self.derivations.iter().map(|each| each.at(row))
    }

    /// A box around all that the inner model is given over `inputs`.
    pub(crate) fn enclose(&self, inputs: &InputBox) -> InputBox {
        InputBox::new(self.derivations.iter().map(|each| each.over(inputs)))
    }

    /// The model with its last inputs held at `values`. No wave may read those.
    pub(crate) fn with_last_inputs_at(&self, values: &[f64]) -> Result<Model> {
        let kept = self.inputs - values.len();
        let fixed = self.derivations.iter().map(|&each| match each {
            Derivation::Input(input) if input >= kept => Derivation::Constant(values[input - kept]),
            other => other,
        });
        Model::deriving(Model::clone(&self.inner), fixed.collect(), kept)
    }
}

impl Model {
    /// Whether it serves all regions. Its rows then end with two values that name one: for ACAS Xu
    /// the previous advisory from 0 to 4, and tau in seconds.
    pub fn takes_region(&self) -> bool {
        matches!(self, Self::Derived(derived) if derived.takes_region)
    }

    /// The model that serves `region`. That is the model itself, unless it
    /// [takes the region](Self::takes_region).
    pub fn in_region(&self, region: impl Into<[f64; 2]>) -> Result<Self> {
        match self {
            Self::Derived(all) if all.takes_region => all.with_last_inputs_at(&region.into()),
            _ => Ok(self.clone()),
        }
    }

    /// Refuses a model that [takes the region](Self::takes_region).
    pub fn check_has_region(&self) -> Result<()> {
        if !self.takes_region() {
            return Ok(());
        }
        Err(Error::new("the model takes `previous` or `tau`, and no region is given to fix them")
            .of_kind(ErrorKind::Unsupported)
            .fix("name one, as in --region 3_3"))
    }

    /// As [`DerivedModel::new`], in its simplest form: trees stay plain trees unless they need a wave.
    pub fn deriving(
        mut inner: Self,
        mut derivations: Vec<Derivation>,
        inputs: usize,
    ) -> Result<Self> {
        if let Self::Ensemble(trees) = inner {
            let own = derivations.clone();
            derivations.retain(|each| !matches!(each, Derivation::Constant(_)));
            if !derivations.iter().any(|each| each.is_wave()) {
                derivations = (0..inputs).map(Derivation::Input).collect();
            }
            inner = Self::Ensemble(rewired(trees, &own, &derivations)?);
        }
        if derivations.iter().copied().eq((0..inputs).map(Derivation::Input)) {
            return Ok(inner);
        }
        Ok(Self::Derived(DerivedModel::new(inner, derivations, inputs)))
    }
}

/// The same function for trees that took `own` and are to take `new`, which lacks only constants.
fn rewired(trees: Ensemble, own: &[Derivation], new: &[Derivation]) -> Result<Ensemble> {
    let places = Vec::from_iter(own.iter().map(|each| new.iter().position(|new| new == each)));
    let trees = trees.with_inputs(new.len(), |Split { input, threshold }| match places[input] {
        Some(input) => Split { input, threshold },
        None if own[input].at(&[]) <= threshold => Split { input: 0, threshold: f64::INFINITY },
        None => Split { input: 0, threshold: f64::NEG_INFINITY },
    })?;
    if places.contains(&None) { trees.pruned() } else { Ok(trees) }
}

impl Predictor for DerivedModel {
    fn inputs(&self) -> usize {
        self.inputs
    }

    fn outputs(&self) -> usize {
        self.inner.outputs()
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let derived = rows.chunks_exact(self.inputs).flat_map(|row| self.derive(row));
        self.inner.predict_rows(&Vec::from_iter(derived))
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn an_enclosure_holds_every_value_and_little_more() {
        let mut random = crate::random::stream(1, &[]);
        for _ in 0..2000 {
            let width = 10_f64.powf(random.gen_range(-15.0..1.0));
            let quarter = FRAC_PI_2 * f64::from(random.gen_range(-5..5));
            let lo = [random.gen_range(-8.0..8.0), quarter, quarter - width / 2.0];
            let lo = lo[random.gen_range(0..3)];
            let sides =
                [Interval::new(random.gen_range(-1.0..2.0), 2.0), Interval::new(lo, lo + width)];
            for wave in [Wave::Sine, Wave::Cosine] {
                let derivation = Derivation::Wave { wave, angle: 1, radius: Some(0) };
                let angles =
                    (0..=64).map(|step| sides[1].nearest(lo + width * f64::from(step) / 64.0));
                let rows = angles.flat_map(|angle| [[sides[0].lo, angle], [2.0, angle]]);
                let values = rows.map(|row| Interval::point(derivation.at(&row)));
                let (seen, bounds) =
                    (values.reduce(Interval::hull).unwrap(), derivation.over(&sides));
                assert_eq!(bounds.hull(seen), bounds, "{sides:?}");
                assert!(
                    bounds.width() <= seen.width() + width * width / 1000.0 + 1e-14,
                    "{sides:?}"
                );
            }
        }
    }

    #[test]
    fn an_angle_too_large_to_place_may_have_any_sine() {
        assert_eq!(Wave::Sine.over(Interval::new(1e15, 1e15 + 0.5)), Interval::new(-1.0, 1.0));
    }

    #[test]
    fn a_sine_from_zero_is_never_negative() {
        assert_eq!(Wave::Sine.over(Interval::new(0.0, 3.0)), Interval::new(0.0, 1.0));
    }
}
