//! Writing a property as VNN-LIB, so that its boxes lose no input and plain readers can take it.

use acasxu_core::model::Scaling;
use acasxu_core::property::Inequality;
use acasxu_core::space::last_float_where;
use acasxu_core::{Interval, Result};
use acasxu_formats::properties::vnnlib;

use super::Specification;
use super::vnnlib_file::{Units, convert, physical};
use crate::acas::Region;

/// The text of a VNN-LIB 1.0 file. What the file cannot keep is added to `notes`.
pub fn to_vnnlib(
    Specification { property, description, regions, .. }: &Specification,
    units: Units,
    notes: &mut Vec<String>,
) -> Result<String> {
    property.check_is_boxed("an export")?;
    let name = property.name();
    let converted = convert(property, units, outward_side, closed_inequality)?;
    if regions.len() < Region::all().count() {
        notes.push(format!("VNN-LIB names no regions, so the file for {name} applies to all"));
    }
    if !vnnlib::is_plain(&converted) {
        notes.push(format!(
            "{name} needs sums or strict comparisons, which some readers, such as nnenum, refuse"
        ));
    }
    Ok(vnnlib::write(&converted, &[&format!("{name}: {description}"), &format!("units: {units}")]))
}

/// The least side that holds this one both in exact arithmetic and as a model normalises it.
fn outward_side(scaling: Scaling, Interval { lo, hi }: Interval) -> Interval {
    let compared = |bound: f64, strict: bool| {
        let below = Inequality { terms: vec![(0, scaling.range), (1, 1.0)], bound, strict };
        last_float_where(|x| below.is_met(&[x, scaling.mean]))
    };
    Interval::new(
        compared(lo, false).min(scaling.normalised(lo)) + 0.0,
        compared(hi, true).next_up().max(scaling.normalised(hi)) + 0.0,
    )
}

/// A bound on one cost becomes `<=` or `>=`, at the last number that meets it when read back.
fn closed_inequality(scaling: Scaling, inequality: &Inequality) -> Inequality {
    let [(output, weight)] = inequality.terms[..] else {
        let bound = scaling.of_sum(&inequality.terms).normalised(inequality.bound);
        return Inequality { bound, ..inequality.clone() };
    };
    let sign = weight.signum();
    let alone = Inequality { terms: vec![(0, weight)], ..*inequality };
    let is_met = |x: f64| alone.is_met(&[physical(scaling, sign * x)]);
    let mut bound = Interval::FINITE.nearest(last_float_where(is_met));
    // A cost that is unsafe at its very bound must stay so, though no number may read back as it.
    if !alone.strict && !alone.is_tied(&[physical(scaling, sign * bound)]) && weight.abs() == 1.0 {
        bound = bound.next_up();
    }
    Inequality { terms: vec![(output, sign)], bound: bound + 0.0, strict: false }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::acas::Input;
    use crate::acas::specification::{built_in, parse};

    fn read_back(original: &Specification, units: Units) -> Specification {
        let text = to_vnnlib(original, units, &mut Vec::new()).unwrap();
        parse(original.property.name(), &text, None).unwrap()
    }

    #[test]
    fn exported_properties_read_back() {
        for (original, units) in
            built_in().iter().flat_map(|each| [(each, Units::Physical), (each, Units::Normalised)])
        {
            let back = read_back(original, units).property;
            assert_eq!(back.cases().len(), original.property.cases().len());
            for (a, b) in back.cases().iter().zip(original.property.cases()) {
                for (a, b) in a.inputs.iter().zip(b.inputs.iter()) {
                    assert!(a.intersect(*b) == *b && a.width() < b.width() + 1e-9);
                    assert!(units == Units::Normalised || a == b);
                }
                assert!(a.violation == b.violation || back.name() == "phi1");
            }
        }
    }

    #[test]
    fn a_side_never_shrinks() {
        let scaling = Input::Rho.scaling();
        for rho in (0..2000).map(|n| 30.1 * f64::from(n)) {
            let Interval { lo, hi } = outward_side(scaling, Interval::point(rho));
            assert!(physical(scaling, lo) <= rho && rho <= physical(scaling, hi), "{rho}");
            assert!(hi - lo < 1e-15);
        }
    }

    #[test]
    fn a_cost_at_its_bound_stays_on_its_side() {
        for sign in ["<", "<=", ">", ">="] {
            for (weight, bound) in [(1, 1.0), (1, 0.0), (1, 1500.0), (1, -7.3), (2, 1500.0)] {
                let text =
                    format!("require = '{weight}*COC {sign} {}'\n[[box]]", weight as f64 * bound);
                let original = parse("p", &text, None).unwrap();
                let violates = |each: &Specification| {
                    let costs = [bound - 1e-9, bound, bound + 1e-9];
                    costs.map(|cost| each.property.cases()[0].violation.is_met(&[cost]))
                };
                for units in [Units::Physical, Units::Normalised] {
                    assert_eq!(
                        violates(&read_back(&original, units)),
                        violates(&original),
                        "{text}"
                    );
                }
            }
        }
    }
}
