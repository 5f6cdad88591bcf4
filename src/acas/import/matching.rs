//! Which input each of a model's columns is, and which advisory each of its classes.

use std::fmt::Display;
use std::str::FromStr;

use crate::acas::{Advisory, Input};
use crate::error::{Error, Result};
use crate::formats::{Meaning, SourceModel};

/// How an order came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    Stated,
    Names,
    Position,
}

const STATE_INPUTS: &str =
    "name the model's columns in its own order, as in --input-order rho,theta,psi,v_own,v_int";

/// The input in each of the model's `count` columns.
pub(super) fn inputs(
    count: usize,
    names: &[String],
    stated: Option<&[String]>,
) -> Result<(Vec<Input>, Basis)> {
    if count != Input::COUNT {
        return Err(Error::new(format!("the model takes {count} inputs, and ACAS Xu has 5")).fix(
            "train on rho, theta, psi, v_own and v_int; `predict --raw` and `robustness` take any model",
        ));
    }
    if let Some(stated) = stated {
        return Ok((stated_order(stated, count, "input_order", "inputs")?, Basis::Stated));
    }
    let known: Vec<Option<Input>> = names.iter().map(|name| name.parse().ok()).collect();
    if let Some(order) = known.iter().copied().collect::<Option<Vec<_>>>().filter(|o| !o.is_empty())
    {
        return Ok((distinct(order).map_err(|error| error.fix(STATE_INPUTS))?, Basis::Names));
    }
    if !known.iter().zip(Input::ALL).all(|(known, usual)| known.is_none_or(|k| k == usual)) {
        return Err(Error::new(format!(
            "the inputs are named {}, which is neither the usual order nor all known names",
            names.join(", ")
        ))
        .fix(STATE_INPUTS));
    }
    Ok((Input::ALL.into(), Basis::Position))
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
    if let Some(stated) = stated {
        return Ok((stated_order(stated, count, "advisory_order", "outputs")?, Basis::Stated));
    }
    let numbered = |label: &String| {
        let number: f64 = label.parse().ok()?;
        Advisory::ALL.into_iter().find(|advisory| advisory.index() as f64 == number)
    };
    let named: Vec<Advisory> = labels.iter().filter_map(|label| label.parse().ok()).collect();
    let numbered: Vec<Advisory> = labels.iter().filter_map(numbered).collect();
    match [&named, &numbered].into_iter().find(|order| order.len() == count) {
        Some(order) => Ok((distinct(order.clone()).map_err(|e| e.fix(state))?, Basis::Names)),
        None if !named.is_empty() => {
            let labels = labels.join(", ");
            Err(Error::new(format!("of the classes {labels}, only some are advisories")).fix(state))
        }
        None if count == Advisory::COUNT => Ok((Advisory::ALL.into(), Basis::Position)),
        None => Err(Error::new(format!(
            "the model has {count} outputs, and does not say which of the 5 advisories they are"
        ))
        .fix(state)),
    }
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

fn distinct<T: PartialEq + Display>(order: Vec<T>) -> Result<Vec<T>> {
    match (0..order.len()).find(|&at| order[..at].contains(&order[at])) {
        Some(at) => Err(Error::new(format!("{} is named twice", order[at]))),
        None => Ok(order),
    }
}
