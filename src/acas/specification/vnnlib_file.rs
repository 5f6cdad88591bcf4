//! VNN-LIB files for ACAS Xu, and the change between their units and physical ones.

use std::fmt;

use super::{Specification, check_meets_domain};
use crate::acas::{Advisory, Input, Region};
use crate::error::{Error, Result};
use crate::formats::properties::vnnlib;
use crate::model::Scaling;
use crate::property::{Case, Property};
use crate::space::{Interval, last_float_where};

/// The comment by which a file says that it is not normalised.
const PHYSICAL_MARK: &str = "units: physical";

/// The units of the numbers in a VNN-LIB file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Units {
    /// As the networks' ONNX files take and give them
    #[value(alias = "normalized")]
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

    /// A physical input and its costs, in these units.
    pub fn express(self, input: &[f64], output: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let inputs = Input::ALL.into_iter().zip(input);
        (
            inputs.map(|(which, &x)| self.scaling(Scaling::of(which)).normalised(x)).collect(),
            output.iter().map(|&cost| self.scaling(Scaling::COST).normalised(cost)).collect(),
        )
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

pub(super) fn parse(name: &str, text: &str, units: Option<Units>) -> Result<Specification> {
    let comments = || text.lines().filter_map(|line| Some(line.trim().strip_prefix(';')?.trim()));
    let marked = comments().any(|comment| comment == PHYSICAL_MARK);
    let units = units.unwrap_or(if marked { Units::Physical } else { Units::Normalised });
    let written = vnnlib::parse(name, text)?;
    let (inputs, outputs) = (written.inputs(), written.outputs());
    if (inputs, outputs) != (Input::COUNT, Advisory::COUNT) {
        return Err(Error::new(format!("it declares {inputs} inputs and {outputs} outputs"))
            .fix("an ACAS Xu property has five of each"));
    }
    let property = convert(&written, units, physical_side, physical)?;
    property.boxes().try_for_each(check_meets_domain).map_err(|error| {
        error.within(format!("read in {units} units")).fix(format!(
            "check the bounds, or state the units: --vnnlib-units, or a line `; {PHYSICAL_MARK}`"
        ))
    })?;
    Ok(Specification {
        property,
        regions: Region::all().collect(),
        description: comments().next().unwrap_or_default().to_owned(),
        source: text.to_owned(),
        vnnlib_units: Some(units),
    })
}

/// The text of a VNN-LIB 1.0 file. The format has no way to name regions.
pub(crate) fn to_vnnlib(specification: &Specification, units: Units) -> Result<String> {
    let Specification { property, description, .. } = specification;
    let title = format!("{}: {description}", property.name());
    let normalised_side = |scaling: Scaling, side: Interval| {
        Interval::new(scaling.normalised(side.lo), scaling.normalised(side.hi))
    };
    let converted = convert(property, units, normalised_side, Scaling::normalised)?;
    Ok(vnnlib::write(&converted, &[&title, &format!("units: {units}")]))
}

/// Rounded once, so a bound moves to a neighbouring float and the box loses none.
fn physical(scaling: Scaling, x: f64) -> f64 {
    x.mul_add(scaling.range, scaling.mean)
}

/// A model that normalises its inputs rounds them, and may then never see an end of the side.
/// So each end moves outward until the model sees it, or a value beyond it.
fn physical_side(scaling: Scaling, Interval { lo, hi }: Interval) -> Interval {
    let seen_lo = last_float_where(|x| scaling.normalised(x) <= lo);
    let seen_hi = last_float_where(|x| scaling.normalised(x) < hi).next_up() + 0.0;
    Interval::new(physical(scaling, lo).min(seen_lo), physical(scaling, hi).max(seen_hi))
}

fn convert(
    property: &Property,
    units: Units,
    change_side: impl Fn(Scaling, Interval) -> Interval,
    change: impl Fn(Scaling, f64) -> f64,
) -> Result<Property> {
    let mut cases = property.cases().to_vec();
    for Case { inputs, violation } in &mut cases {
        for (input, side) in Input::ALL.into_iter().zip(inputs.iter_mut()) {
            *side = change_side(units.scaling(Scaling::of(input)), *side);
        }
        for inequality in violation.clauses.iter_mut().flatten() {
            // A sum of costs has their range, and their mean times its total weight.
            let Scaling { mean, range } = units.scaling(Scaling::COST);
            let weight: f64 = inequality.terms.iter().map(|term| term.1).sum();
            inequality.bound = change(Scaling { mean: mean * weight, range }, inequality.bound);
        }
    }
    Property::from_cases(property.name().to_owned(), cases, property.outputs())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::acas::specification::built_in;

    #[test]
    fn exported_properties_read_back() {
        for original in built_in() {
            let back = |units| {
                let text = to_vnnlib(&original, units).unwrap();
                parse(original.property.name(), &text, None).unwrap().property
            };
            assert_eq!(back(Units::Physical), original.property);
            for (a, b) in back(Units::Normalised).cases().iter().zip(original.property.cases()) {
                let numbers = |case: &Case| {
                    let sides = case.inputs.iter().flat_map(|side| [side.lo, side.hi]);
                    sides.chain(case.violation.inequalities().map(|i| i.bound)).collect::<Vec<_>>()
                };
                assert!(numbers(a).iter().zip(numbers(b)).all(|(a, b)| (a - b).abs() < 1e-9));
            }
        }
    }

    #[test]
    fn physical_numbers_taken_as_normalised_are_noticed() {
        let text = to_vnnlib(&built_in()[6], Units::Physical).unwrap();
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
            crate::space::last_float_where(|x| Scaling::of(Input::Rho).normalised(x) <= threshold)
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
