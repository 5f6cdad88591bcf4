//! Which input each of a model's columns is, and which advisory each of its classes.

use std::fmt::Display;
use std::str::FromStr;

use acasxu_core::{Error, Result};
use acasxu_formats::{Meaning, SourceModel};

use super::{ImportOptions, Unit};
use crate::acas::names::listed;
use crate::acas::{Advisory, Feature, Input, names};

/// How an order, or the units, came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Stated,
    Names,
    /// Classes that are numbered from 0 to 4, as an encoder also numbers sorted names.
    Numbers,
    /// Nothing says, so the usual is taken.
    Position,
}

const STATE_INPUTS: &str =
    "name the model's columns in its own order, as in --input-order rho,theta,psi,v_own,v_int";

/// The input in each of the model's `count` columns, which have `names` or none.
pub(super) fn inputs(
    count: usize,
    names: &[String],
    options: &ImportOptions,
) -> Result<(Vec<Feature>, Basis)> {
    if let Some(stated) = &options.input_order {
        return Ok((stated_order(stated, count, "input_order", "inputs")?, Basis::Stated));
    }
    let named: Vec<Feature> =
        names.iter().filter_map(|name| names::feature_in_any_unit(name)).collect();
    if named.len() == count {
        return Ok((distinct(named).map_err(|error| error.fix(STATE_INPUTS))?, Basis::Names));
    }
    let choose = format!("train on any of {}", Feature::CHOICES);
    if count != Input::COUNT {
        let unknown = names.iter().find(|name| names::feature_in_any_unit(name).is_none());
        let why = unknown
            .map_or("does not name them".into(), |name| format!("`{name}` is none that we know"));
        return Err(Error::new(format!("the model takes {count} inputs, not ACAS Xu's 5, and {why}")).fix(
            format!("{choose}, and state their order with --input-order; `predict --raw` and `robustness` take any model"),
        ));
    }
    let (all, usual) = (listed(names), listed(&Input::ALL));
    if let Some(reason) = objection(names, options) {
        let cause = format!("the inputs {all} cannot be taken as {usual}: {reason}");
        return Err(
            Error::new(cause).fix(format!("{choose}; if only the names mislead, {STATE_INPUTS}"))
        );
    }
    Ok((Feature::USUAL.into(), Basis::Position))
}

/// What in a model's `names` speaks against its taking the five inputs in the usual order.
fn objection(names: &[String], options: &ImportOptions) -> Option<String> {
    let is_scaled = options.normalised_inputs == Some(true) || options.input_units.is_some();
    names::contradiction(names, &Input::ALL, is_scaled)
}

/// The unit of each of `inputs`, whose columns have `names` or none.
pub(super) fn units(
    inputs: &[Feature],
    names: &[String],
    options: &ImportOptions,
) -> Result<(Vec<Unit>, Basis)> {
    let stated: Result<_> = match (&options.input_units, options.normalised_inputs) {
        (Some(_), Some(true)) => Err(Error::new("both input_units and normalised_inputs are set")
            .fix("leave out one of them")),
        (Some(units), _) => {
            check_count(units, inputs.len(), "input_units", "inputs").and_then(|()| {
                let units = units.iter().zip(inputs).map(|(unit, &input)| Unit::named(unit, input));
                units.collect::<Result<_>>().map_err(|error| error.within("input_units"))
            })
        }
        (None, Some(true)) => inputs.iter().map(|&input| Unit::normalised(input)).collect(),
        (None, _) => return named_units(inputs, names),
    };
    Ok((stated?, Basis::Stated))
}

fn named_units(inputs: &[Feature], names: &[String]) -> Result<(Vec<Unit>, Basis)> {
    let (mut units, mut basis) = (Vec::new(), Basis::Names);
    for (column, &input) in inputs.iter().enumerate() {
        let named = names.get(column).zip(input.measured_as());
        units.push(match named.and_then(|(name, like)| Some((name, names::unit(name, like)?))) {
            Some((name, unit)) => Unit::named(unit, input).map_err(|error| {
                let usual = Vec::from_iter(inputs.iter().map(|&each| Unit::base(each).name));
                let fix = format!("state the units, as in --input-units {}", usual.join(","));
                error.within(format_args!("the input `{name}`")).fix(fix)
            })?,
            None => {
                basis = if input.measured_as().is_some() { Basis::Position } else { basis };
                Unit::base(input)
            }
        });
    }
    Ok((units, basis))
}

/// The advisory for each of a tree model's classes.
pub(super) fn classes(
    source: &SourceModel,
    stated: Option<&[String]>,
) -> Result<(Vec<Advisory>, Basis)> {
    // "No" and "yes" are far likelier than COC and WL.
    let yes_or_no = matches!(source.meaning, Meaning::Binary { .. })
        && source.labels.iter().all(|label| label.parse().is_ok_and(|n: f64| n <= 1.0));
    advisories(source.classes(), if yes_or_no { &[] } else { &source.labels }, stated)
}

/// The advisory for each of `count` outputs, which have `labels` or none.
pub(super) fn advisories(
    count: usize,
    labels: &[String],
    stated: Option<&[String]>,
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
        return Ok((stated_order(stated, count, "advisory_order", "outputs")?, Basis::Stated));
    }
    let numbered: Vec<Advisory> = labels.iter().filter_map(|label| numbered(label)).collect();
    match [&named, &numbered].into_iter().find(|order| order.len() == count) {
        Some(order) => {
            let basis = if named.is_empty() { Basis::Numbers } else { Basis::Names };
            Ok((distinct(order.clone()).map_err(|e| e.fix(state))?, basis))
        }
        None if !named.is_empty() => {
            Err(Error::new(format!("of the classes {all}, only some are advisories")).fix(state))
        }
        None if count == Advisory::COUNT => Ok((Advisory::ALL.into(), Basis::Position)),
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
    check_count(names, count, key, what)?;
    let order = names.iter().map(|name| name.parse()).collect::<Result<_>>().and_then(distinct);
    order.map_err(|error| error.within(key).or_fix("give each name once"))
}

fn check_count(names: &[String], count: usize, key: &str, what: &str) -> Result<()> {
    if names.len() == count {
        return Ok(());
    }
    Err(Error::new(format!("{key} has {} names, and the model {count} {what}", names.len()))
        .fix(format!("give one name for each of its {what}")))
}

pub fn distinct<T: PartialEq + Display>(order: Vec<T>) -> Result<Vec<T>> {
    match (0..order.len()).find(|&at| order[..at].contains(&order[at])) {
        Some(at) => Err(Error::new(format!("{} is named twice", order[at]))),
        None => Ok(order),
    }
}
