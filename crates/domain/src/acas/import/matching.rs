//! Which input each of a model's columns is, and which advisory each of its classes.

use std::fmt::Display;
use std::str::FromStr;

use acasxu_core::{Error, Result};
use acasxu_formats::data::names::{are_placeholders, shuffled_numbers};
use acasxu_formats::{Meaning, SourceModel};

use super::ImportOptions;
use crate::acas::names::listed;
use crate::acas::{Advisory, Feature, Input, names};

/// How an order came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Stated,
    Names,
    Position,
}

const STATE_INPUTS: &str =
    "name the model's columns in its own order, as in --input-order rho,theta,psi,v_own,v_int";

/// The input in each of the model's `count` columns, which have `names` or none.
pub(super) fn inputs(
    count: usize,
    names: &[String],
    options: &ImportOptions,
    notes: &mut Vec<String>,
) -> Result<(Vec<Feature>, Basis)> {
    let (order, basis) = order_of_inputs(count, names, options, notes)?;
    if order.iter().any(|each| matches!(each, Feature::X | Feature::Y)) {
        notes.push(
            "x is taken as rho cos(theta), ahead, and y as rho sin(theta), to the left".into(),
        );
    }
    Ok((order, basis))
}

fn order_of_inputs(
    count: usize,
    names: &[String],
    options: &ImportOptions,
    notes: &mut Vec<String>,
) -> Result<(Vec<Feature>, Basis)> {
    if let Some(stated) = &options.input_order {
        let order = stated_order(stated, count, "input_order", "inputs")?;
        notes.extend(objection(names, &order, options).map(|reason| {
            format!("the inputs are taken as {}, as stated, although {reason}", listed(&order))
        }));
        return Ok((order, Basis::Stated));
    }
    let named: Vec<Feature> = names.iter().filter_map(|name| names::feature(name)).collect();
    if named.len() == count {
        return Ok((distinct(named).map_err(|error| error.fix(STATE_INPUTS))?, Basis::Names));
    }
    let choose = format!("train on any of {}, in feet, radians and ft/s", Feature::CHOICES);
    if count != Input::COUNT {
        let unknown = names.iter().find(|name| names::feature(name).is_none());
        let why = unknown
            .map_or("does not name them".into(), |name| format!("`{name}` is none that we know"));
        return Err(Error::new(format!("the model takes {count} inputs, not ACAS Xu's 5, and {why}")).fix(
            format!("{choose}, and state their order with --input-order; `predict --raw` and `robustness` take any model"),
        ));
    }
    let (all, usual) = (listed(names), listed(&Input::ALL));
    if let Some(reason) = objection(names, &Feature::USUAL, options) {
        let cause = format!("the inputs {all} cannot be taken as {usual}: {reason}");
        return Err(
            Error::new(cause).fix(format!("{choose}; if only the names mislead, {STATE_INPUTS}"))
        );
    }
    if !are_placeholders(names) {
        notes.push(format!(
            "the inputs {all} are taken by position as {usual}; --input-order (input_order) states \
             another order"
        ));
    }
    Ok((Feature::USUAL.into(), Basis::Position))
}

/// What in a model's `names` speaks against its taking the inputs of `order`, in base units.
fn objection(names: &[String], order: &[Feature], options: &ImportOptions) -> Option<String> {
    if shuffled_numbers(names) {
        return Some("their numbers are out of order".into());
    }
    let normalised = options.normalised_inputs == Some(true);
    let misnamed = |(name, &feature): (&String, &Feature)| match feature {
        Feature::Plain(input) => {
            names::contradiction(std::slice::from_ref(name), &[input], normalised)
        }
        _ => names::feature(name)
            .filter(|&own| own != feature)
            .map(|_| format!("`{name}` is not {feature}")),
    };
    let other_unit = |(name, feature): (&String, &Feature)| {
        let input = feature.measured_as()?;
        let (unit, base) = (names::other_unit(name, input)?, input.dimension().base_unit());
        Some(format!("`{name}` is in {unit}, not in {base}"))
    };
    let each = || names.iter().zip(order);
    each().find_map(misnamed).or_else(|| each().find_map(other_unit))
}

/// The advisory for each of a tree model's classes.
pub(super) fn classes(
    source: &SourceModel,
    stated: Option<&[String]>,
    notes: &mut Vec<String>,
) -> Result<(Vec<Advisory>, Basis)> {
    // "No" and "yes" are far likelier than COC and WL.
    let yes_or_no = matches!(source.meaning, Meaning::Binary { .. })
        && source.labels.iter().all(|label| label.parse().is_ok_and(|n: f64| n <= 1.0));
    advisories(source.classes(), if yes_or_no { &[] } else { &source.labels }, stated, notes)
}

/// The advisory for each of `count` outputs, which have `labels` or none.
pub(super) fn advisories(
    count: usize,
    labels: &[String],
    stated: Option<&[String]>,
    notes: &mut Vec<String>,
) -> Result<(Vec<Advisory>, Basis)> {
    let state = "name the advisory for each output, as in --advisory-order COC,WL,WR,SL,SR";
    if !(2..=Advisory::COUNT).contains(&count) {
        let outputs = if count == 1 { "1 output".into() } else { format!("{count} outputs") };
        return Err(Error::new(format!("the model has {outputs}, and ACAS Xu has 5 advisories"))
            .fix("train one output for each advisory; `predict --raw` takes any model"));
    }
    let (named, all) = (labels.iter().filter_map(|label| label.parse().ok()), listed(labels));
    let named: Vec<Advisory> = named.collect();
    if let Some(stated) = stated {
        let order = stated_order(stated, count, "advisory_order", "outputs")?;
        if named.len() == count && named != order {
            notes.push(format!("the classes {all} are taken as {}, as stated", listed(&order)));
        }
        return Ok((order, Basis::Stated));
    }
    let numbered: Vec<Advisory> = labels.iter().filter_map(|label| numbered(label)).collect();
    match [&named, &numbered].into_iter().find(|order| order.len() == count) {
        Some(order) => Ok((distinct(order.clone()).map_err(|e| e.fix(state))?, Basis::Names)),
        None if !named.is_empty() => {
            Err(Error::new(format!("of the classes {all}, only some are advisories")).fix(state))
        }
        None if count == Advisory::COUNT => {
            notes.extend((!labels.is_empty()).then(|| {
                format!(
                    "the classes {all} are taken as {}; --advisory-order (advisory_order) states \
                     another order",
                    listed(&Advisory::ALL)
                )
            }));
            Ok((Advisory::ALL.into(), Basis::Position))
        }
        None => Err(Error::new(format!(
            "the model has {count} outputs, and does not say which of the 5 advisories they are"
        ))
        .fix(state)),
    }
}

/// The advisory whose number, from 0 to 4, is `label`.
pub(super) fn numbered(label: &str) -> Option<Advisory> {
    let number: f64 = label.replace(',', ".").parse().ok()?;
    Advisory::ALL.into_iter().find(|advisory| advisory.index() as f64 == number)
}

fn stated_order<T>(names: &[String], count: usize, key: &str, what: &str) -> Result<Vec<T>>
where
    T: FromStr<Err = Error> + PartialEq + Display,
{
    if names.len() != count {
        let given = names.len();
        return Err(Error::new(format!("{key} has {given} names, and the model {count} {what}"))
            .fix(format!("give one name for each of its {what}")));
    }
    let order = names.iter().map(|name| name.parse()).collect::<Result<_>>().and_then(distinct);
    order.map_err(|error| error.within(key).or_fix("give each name once"))
}

pub fn distinct<T: PartialEq + Display>(order: Vec<T>) -> Result<Vec<T>> {
    match (0..order.len()).find(|&at| order[..at].contains(&order[at])) {
        Some(at) => Err(Error::new(format!("{} is named twice", order[at]))),
        None => Ok(order),
    }
}
