//! VNN-LIB files for ACAS Xu, and the change between their units and physical ones.

use std::collections::BTreeSet;
use std::fmt;

use acasxu_core::model::Scaling;
use acasxu_core::property::{Case, Inequality, Interior, Polytope};
use acasxu_core::space::{last_float_where, product};
use acasxu_core::{Error, InputBox, Interval, Predictor, Property, Result};
use acasxu_formats::properties::vnnlib;

use super::side::check_radians;
use super::{Specification, check_side_meets_domain};
use crate::acas::COST_SCALING;
use crate::acas::import::{LoadedModel, Outputs, Reading};
use crate::acas::{Advisory, Input, Region};

/// The comment by which a file says that it is not normalised.
const PHYSICAL_MARK: &str = "units: physical";

/// The units of the numbers in a VNN-LIB file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Units {
    /// As the networks' ONNX files take and give them
    #[serde(alias = "normalized")]
    Normalised,
    /// Feet, radians, feet a second, and real costs
    Physical,
}

impl Units {
    fn scaling(self, normalised: Scaling) -> Scaling {
        match self {
            Self::Normalised => normalised,
            Self::Physical => Scaling::NONE,
        }
    }
}

/// A witness in the numbers of a VNN-LIB file.
pub struct WrittenWitness {
    pub input: Vec<f64>,
    pub output: Vec<f64>,
    /// Whether the model violates the property at these very numbers, and not only within rounding.
    pub is_confirmed: bool,
}

impl Specification {
    /// What its file declared, if that is VNN-LIB 2.0.
    pub fn tensors(&self) -> &[vnnlib::Tensor] {
        self.written.as_ref().map_or(&[], |query| &query.tensors)
    }

    /// The networks that its file declared, if that is VNN-LIB 2.0.
    pub fn networks(&self) -> &[vnnlib::Network] {
        self.written.as_ref().map_or(&[], |query| &query.networks)
    }

    /// Refuses a VNN-LIB file for a model whose scores were negated, unless its `Y` are known to
    /// be costs: it is a published property, or it states its units, as our exports do.
    pub fn check_sign(&self, model: &LoadedModel) -> Result<()> {
        let is_negated = |reading: &Reading| reading.adapter.outputs == Outputs::Scores;
        if self.written.is_none()
            || !model.reading.as_ref().is_some_and(is_negated)
            || self
                .source
                .lines()
                .any(|line| line.trim_start_matches([';', ' ']).starts_with("units: "))
            || super::built_in().iter().any(|known| is_alike(&known.property, &self.property))
        {
            return Ok(());
        }
        Err(Error::new(format!(
            "the sign of Y in {} is in doubt: the model's highest output wins, and in a property of \
             ACAS Xu the lowest does",
            self.property.name()
        ))
        .fix(
            "if Y is the model's own output, add --raw; if it is a cost, add the line \
             `; units: normalised` or `; units: physical` to the file",
        ))
    }

    /// A physical witness in `units`. If the property is from a VNN-LIB file, it is in that file's
    /// own box, whose ends the change of units may have moved.
    pub fn witness_as_written(
        &self,
        model: &dyn Predictor,
        witness: &[f64],
        units: Units,
    ) -> Result<WrittenWitness> {
        let scalings =
            Vec::from_iter(each_input().take(witness.len()).map(|it| units.scaling(it.scaling())));
        let costs = model.predict_rows(witness)?;
        let violated = self.property.violated_cases(witness, &costs).next();
        let written = self.written.as_ref().zip(violated).map(|(all, at)| (&all.property, at));
        let polytope = written.and_then(|(own, at)| own.polytopes().get(at));
        let written = written.map(|(own, at)| &own.cases()[at].inputs);
        // A float either way, in case the change of units crosses a threshold.
        let nearby = |(input, &x): (usize, &f64)| {
            let x = scalings[input].normalised(x);
            let side = written.map_or(Interval::FINITE, |inputs| inputs[input]);
            let around = match self.written.as_ref().is_some_and(|query| query.is_single(input)) {
                true => [x as f32, (x as f32).next_down(), (x as f32).next_up()].map(f64::from),
                false => [x, x.next_down(), x.next_up()],
            };
            around.map(|x| Interval::point(side.nearest(x))).into()
        };
        let replay = |input: Vec<f64>| -> Result<WrittenWitness> {
            let at = Vec::from_iter(scalings.iter().zip(&input).map(|(&s, &x)| physical(s, x)));
            let costs = model.predict_rows(&at)?;
            let row = self.property.row(&at, &costs);
            let is_confirmed = violated
                .is_some_and(|at| self.property.full_cases()[at].violation.is_met(&row))
                && polytope.is_none_or(|own| own.contains(&input));
            let output = costs.iter().map(|&cost| units.scaling(COST_SCALING).normalised(cost));
            Ok(WrittenWitness { input, output: output.collect(), is_confirmed })
        };
        let mut sides: Vec<Vec<Interval>> = witness.iter().enumerate().map(nearby).collect();
        sides.iter_mut().skip(Input::COUNT).for_each(|side| side.truncate(1));
        let mut candidates = product(&sides);
        if let Some((polytope, inputs)) = polytope.zip(written) {
            let interior = Interior::new(polytope, inputs);
            for candidate in &mut candidates {
                let near = interior.near(&candidate.middle());
                near.into_iter().for_each(|near| *candidate = InputBox::point(&near));
            }
        }
        for candidate in &candidates {
            let replayed = replay(candidate.middle())?;
            if replayed.is_confirmed {
                return Ok(replayed);
            }
        }
        replay(candidates[0].middle())
    }
}

impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Normalised => "normalised",
            Self::Physical => "physical",
        })
    }
}

/// The inputs of one model after another.
fn each_input() -> impl Iterator<Item = Input> + Clone {
    Input::ALL.into_iter().cycle()
}

/// If the file declares several networks, the property has five inputs and five costs for each.
pub(super) fn parse(name: &str, text: &str, units: Option<Units>) -> Result<Specification> {
    let comments = || text.lines().filter_map(|line| Some(line.trim().strip_prefix(';')?.trim()));
    let stated = comments().rfind(|&line| [PHYSICAL_MARK, "units: normalised"].contains(&line));
    let marked = stated == Some(PHYSICAL_MARK);
    let is_stated = units.is_some() || stated.is_some();
    let units = units.unwrap_or(if marked { Units::Physical } else { Units::Normalised });
    let written = vnnlib::parse(name, text)?;
    let whole = [written.property.inputs(), written.property.outputs()];
    let mut shapes = written
        .networks
        .iter()
        .map(vnnlib::Network::shape)
        .chain(written.networks.is_empty().then_some(whole));
    if let Some([inputs, outputs]) = shapes.find(|&shape| shape != [Input::COUNT, Advisory::COUNT])
    {
        return Err(Error::new(format!("it declares {inputs} inputs and {outputs} outputs"))
            .fix("an ACAS Xu property has five of each; for any other model, use `verify --raw`"));
    }
    if !is_stated {
        check_looks_normalised(&written.property)?;
    }
    let property = match written.property.relates_inputs() {
        true => physical_relations(&written.property, units)?,
        false => convert(&written.property, units, physical_side, physical_inequality)?,
    };
    let sides = || property.boxes().flat_map(|inputs| each_input().zip(inputs.iter()));
    for (input, &side) in sides().filter(|side| side.0.circle().is_some()) {
        if units == Units::Physical {
            check_radians(input, side, [side.lo, side.hi])
                .map_err(|error| error.fix("if these are degrees, convert them to radians"))?;
        }
    }
    sides().try_for_each(|(input, &side)| check_side_meets_domain(input, side)).map_err(
        |error| {
            error.within(format!("read in {units} units")).fix(format!(
            "check the bounds, or state the units: --vnnlib-units, or a line `; {PHYSICAL_MARK}`"
        ))
        },
    )?;
    Ok(Specification {
        property,
        regions: Region::all().collect(),
        description: comments().next().unwrap_or_default().to_owned(),
        source: text.to_owned(),
        vnnlib_units: Some(units),
        written: Some(written),
    })
}

/// Whether `read` compares the same costs as `known`, within the same bounds but for their digits.
fn is_alike(known: &Property, read: &Property) -> bool {
    let hull = |property: &Property| InputBox::hull(property.boxes()).expect("it has a box");
    let are_close = |(input, (a, b)): (Input, (&Interval, &Interval))| {
        (a.lo - b.lo).abs().max((a.hi - b.hi).abs()) <= 0.02 * input.scaling().range
    };
    let compared = |property: &Property| {
        let parts = property.cases().iter().flat_map(|case| case.violation.inequalities());
        BTreeSet::from_iter(parts.flat_map(|part| &part.terms).map(|term| (term.0, term.1 > 0.0)))
    };
    let sides = [hull(known), hull(read)];
    Input::ALL.into_iter().zip(sides[0].iter().zip(sides[1].iter())).all(are_close)
        && compared(known) == compared(read)
}

/// Refuses numbers that are far too large to be normalised ones, which lie within about ±1 for an
/// input, and below 4 for a cost.
fn check_looks_normalised(property: &Property) -> Result<()> {
    let refuse = |what: String| {
        Err(Error::new(format!("{what}, which is too large for the networks' normalised units"))
            .fix(format!(
                "if the file is in feet, radians and real costs, give --vnnlib-units physical, or \
                 add a line `; {PHYSICAL_MARK}`; if it is normalised, state that in the same way"
            )))
    };
    for Case { inputs, violation } in property.cases() {
        for (at, side) in inputs.iter().enumerate() {
            if side.lo.abs().max(side.hi.abs()) > 10.0 {
                return refuse(format!("X_{at} is from {} to {}", side.lo, side.hi));
            }
        }
        for Inequality { terms, bound, .. } in violation.inequalities() {
            if bound.abs() > 50.0 * terms.iter().map(|term| term.1.abs()).sum::<f64>() {
                return refuse(format!("a bound on Y_{} has the size {}", terms[0].0, bound.abs()));
            }
        }
    }
    Ok(())
}

/// Rounded once, so a bound moves to a neighbouring float and the box loses none.
pub(super) fn physical(scaling: Scaling, x: f64) -> f64 {
    x.mul_add(scaling.range, scaling.mean)
}

/// A model that normalises its inputs rounds them, and may then never see an end of the side.
/// So each end moves outward until the model sees it, or a value beyond it.
fn physical_side(scaling: Scaling, Interval { lo, hi }: Interval) -> Interval {
    let seen_lo = last_float_where(|x| scaling.normalised(x) <= lo);
    let seen_hi = last_float_where(|x| scaling.normalised(x) < hi).next_up() + 0.0;
    Interval::new(physical(scaling, lo).min(seen_lo), physical(scaling, hi).max(seen_hi))
}

fn physical_inequality(scaling: Scaling, inequality: &Inequality) -> Inequality {
    let bound = physical(scaling.of_sum(&inequality.terms), inequality.bound);
    Inequality { bound, ..inequality.clone() }
}

/// At most how far the sum of `physical` has moved from its bound within `inputs`, by rounding on
/// its way from `written`. Where a constraint only touches a box, that could lose all the inputs.
fn conversion_error(
    [written, physical]: [&Inequality; 2],
    scaling: impl Fn(usize) -> Scaling,
    inputs: &InputBox,
) -> f64 {
    let adds_up = |products: &[(f64, f64)], bound| {
        let (terms, values): (_, Vec<f64>) =
            products.iter().enumerate().map(|(at, &(a, b))| ((at, a), b)).unzip();
        Inequality { terms, bound, strict: false }.is_tied(&values)
    };
    let (unit, terms) = (scaling(written.terms[0].0).range, physical.terms.iter());
    let means = terms.clone().map(|&(at, weight)| (weight, scaling(at).mean));
    let constants = Vec::from_iter(means.chain([(written.bound, unit)]));
    let is_kept = |(new, old): (&(usize, f64), &(usize, f64))| {
        adds_up(&[(new.1, scaling(new.0).range), (-old.1, unit)], 0.0)
    };
    let is_finite = physical.check_finite().is_ok();
    if !is_finite
        || terms.clone().zip(&written.terms).all(is_kept) && adds_up(&constants, physical.bound)
    {
        return 0.0;
    }
    let largest = terms.map(|&(at, weight)| (weight, inputs[at].lo.abs().max(inputs[at].hi.abs())));
    let size: f64 = largest.chain(constants).map(|(a, b)| (a * b).abs()).sum();
    size * (written.terms.len() + 8) as f64 * f64::EPSILON
}

/// A property that relates inputs, in physical units. Each weight and each bound is rounded.
fn physical_relations(property: &Property, units: Units) -> Result<Property> {
    let of_input = |at: usize| units.scaling(Input::ALL[at % Input::COUNT].scaling());
    // `first` is the number of the first input among the terms.
    let converted = |part: &Inequality, first: usize| {
        let of_cost = units.scaling(COST_SCALING);
        let scaling = |at: usize| at.checked_sub(first).map_or(of_cost, of_input);
        // Terms that share their units keep their weights, so a tie stays one.
        let unit = scaling(part.terms[0].0).range;
        let weighted = |&(at, weight): &(usize, f64)| (at, weight * (unit / scaling(at).range));
        let terms = Vec::from_iter(part.terms.iter().map(weighted));
        let mean: f64 = terms.iter().map(|&(at, weight)| weight * scaling(at).mean).sum();
        Inequality { terms, bound: part.bound.mul_add(unit, mean), strict: part.strict }
    };
    let case = |(case, polytope): (&Case, &Polytope)| {
        let mut case = case.clone();
        for (at, side) in case.inputs.iter_mut().enumerate() {
            *side = physical_side(of_input(at), *side);
        }
        let parts = case.violation.clauses.iter_mut().flatten();
        parts.for_each(|part| *part = converted(part, property.outputs()));
        let written = polytope.constraints();
        let constraints = Vec::from_iter(written.iter().map(|each| converted(each, 0)));
        let error = |pair: (_, _)| conversion_error(pair.into(), of_input, &case.inputs);
        let errors = Vec::from_iter(written.iter().zip(&constraints).map(error));
        (case, Polytope::new(constraints, &[]).rounded_by(errors))
    };
    let cases = property.full_cases().iter().zip(property.polytopes()).map(case).collect();
    Property::from_related_cases(property.name().to_owned(), cases, property.outputs())
}

pub(super) fn convert(
    property: &Property,
    units: Units,
    change_side: impl Fn(Scaling, Interval) -> Interval,
    change: impl Fn(Scaling, &Inequality) -> Inequality,
) -> Result<Property> {
    let mut cases = property.cases().to_vec();
    for Case { inputs, violation } in &mut cases {
        for (input, side) in each_input().zip(inputs.iter_mut()) {
            *side = change_side(units.scaling(input.scaling()), *side);
        }
        for inequality in violation.clauses.iter_mut().flatten() {
            *inequality = change(units.scaling(COST_SCALING), inequality);
        }
    }
    Property::from_cases(property.name().to_owned(), cases, property.outputs())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::acas::specification::{built_in, to_vnnlib};

    #[test]
    fn physical_numbers_taken_as_normalised_are_noticed() {
        let text = to_vnnlib(&built_in()[6], Units::Physical, &mut Vec::new()).unwrap();
        let error = parse("phi7", &text, Some(Units::Normalised)).unwrap_err().to_string();
        assert!(error.contains("outside its domain") && error.contains("--vnnlib-units"));
    }

    fn with_rho(rho: f64, outputs: &str) -> Result<Specification> {
        let input = |(n, x)| format!("(declare-const X_{n} Real) (assert (= X_{n} {x}))");
        let inputs = (0..).zip([rho, 0.0, 0.0, 0.0, 0.0]).map(input);
        let declared = inputs.chain((0..5).map(|n| format!("(declare-const Y_{n} Real)")));
        parse("p", &format!("{} (assert {outputs})", declared.collect::<String>()), None)
    }

    #[test]
    fn a_normalised_model_is_checked_on_the_side_of_a_split_that_a_bound_touches() {
        let imported = |threshold: f64| {
            acasxu_core::space::last_float_where(|x| {
                Input::Rho.scaling().normalised(x) <= threshold
            })
        };
        for rho in (-300..600).map(|n| f64::from(n) / 1000.0) {
            let side = with_rho(rho, "(<= Y_0 1)").unwrap().property.cases()[0].inputs[0];
            assert!(side.lo <= imported(rho) && side.hi > imported(rho.next_down()), "{rho}");
            assert!(side.width() < 1e-10);
        }
    }

    #[test]
    fn a_bound_that_overflows_in_physical_units_is_refused() {
        assert!(with_rho(0.0, "(<= (+ (* 1e308 Y_0) (* 1e308 Y_1)) 1)").is_err());
    }
}
