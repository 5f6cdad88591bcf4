//! The errors for a model whose reading is in doubt, with the flags that settle it either way.

use acasxu_core::Error;

use super::{Adapter, Outputs, listed};
use crate::acas::Feature;

/// What a flag and its key state.
enum Value {
    List(Vec<String>),
    Word(&'static str),
    Switch(bool),
}

type Statement = Vec<(&'static str, Value)>;

fn list(items: impl IntoIterator<Item = impl ToString>) -> Value {
    Value::List(items.into_iter().map(|item| item.to_string()).collect())
}

/// The flags, and after them the same as keys.
fn spelt(statement: &Statement) -> String {
    let spell = |(key, value): &(&str, Value)| {
        let (flag, setting) = match value {
            Value::List(items) => (format!(" {}", items.join(",")), format!("{items:?}")),
            Value::Word(word) => (format!(" {word}"), format!("{word:?}")),
            Value::Switch(on) => (format!("={on}"), on.to_string()),
        };
        (format!("--{}{flag}", key.replace('_', "-")), format!("{key} = {setting}"))
    };
    let (flags, keys): (Vec<_>, Vec<_>) = statement.iter().map(spell).unzip();
    format!("`{}` (in a config: {})", flags.join(" "), keys.join("; "))
}

fn units(adapter: &Adapter) -> (&'static str, Value) {
    ("input_units", list(adapter.units.iter().map(|unit| &unit.name)))
}

fn has_other_units(one: &Adapter, other: &Adapter) -> bool {
    one.columns().any(|column| !other.columns().any(|own| own == column))
}

/// What states `reading`, wherever it differs from `other`.
fn statement(reading: &Adapter, other: &Adapter) -> Statement {
    let mut all = Vec::new();
    if reading.inputs != other.inputs {
        all.push(("input_order", list(&reading.inputs)));
    }
    let has_units = has_other_units(reading, other);
    if has_units {
        let normalised = ("normalised_inputs", Value::Switch(true));
        all.push(if reading.is_normalised() { normalised } else { units(reading) });
    }
    if reading.advisories != other.advisories {
        all.push(("advisory_order", list(&reading.advisories)));
    }
    if reading.outputs != other.outputs {
        let word = match reading.outputs {
            Outputs::Costs => "costs",
            Outputs::Scores => "scores",
            Outputs::NegatedScores => "negated-scores",
        };
        all.push(("outputs", Value::Word(word)));
    } else if reading.outputs == Outputs::Costs
        // A network's costs follow its inputs' units, unless they are stated too.
        && (reading.normalised_costs != other.normalised_costs
            || has_units && reading.normalised_costs != reading.is_normalised())
    {
        all.push(("normalised_costs", Value::Switch(reading.normalised_costs)));
    }
    all
}

/// How `better` differs from `usual`, in words.
fn differences(usual: &Adapter, better: &Adapter) -> Vec<String> {
    let mut all = Vec::new();
    if better.inputs != usual.inputs {
        all.push(format!("the order of its inputs is {}", listed(&better.inputs)));
    }
    if has_other_units(better, usual) {
        let mut names = Vec::from_iter(better.units.iter().map(|unit| &unit.name));
        names.dedup();
        all.push(format!("the units of its inputs are {}", listed(&names)));
    }
    if better.advisories != usual.advisories {
        all.push(format!("the order of its advisories is {}", listed(&better.advisories)));
    }
    if better.outputs != usual.outputs {
        all.push("its outputs have the other sign, so that the highest wins".into());
    } else if better.normalised_costs != usual.normalised_costs {
        let units = if better.normalised_costs { "normalised" } else { "physical" };
        all.push(format!("the units of its costs are {units}"));
    }
    all
}

const STORE: &str = "`acasxu convert --to native` with those flags stores the reading in a file";

/// The refusal of a model that `better` fits clearly better than the `usual` reading does.
pub(super) fn between(usual: &Adapter, better: &Adapter) -> Error {
    let cause = differences(usual, better).join(", and ");
    let if_so = match better.columns().all(|(input, unit)| unit.can_be_stated(input)) {
        true => format!("add {}", spelt(&statement(better, usual))),
        false => "export it with its scaler in front, or train it on feet, on radians from -pi to \
                  pi, and on ft/s"
            .into(),
    };
    let if_not = spelt(&statement(usual, better));
    Error::new(format!("the model fits ACAS Xu clearly better if {cause}"))
        .fix(format!("if that is so, {if_so}\n       if not, add {if_not}\n       {STORE}"))
}

/// The refusal of trees whose splits on `input` span values that it does not take.
pub(super) fn misfit(usual: &Adapter, input: Feature, [lo, hi]: [f64; 2]) -> Error {
    let hint = match input {
        Feature::Previous => "train it with previous from 0 to 4",
        Feature::Tau => "train it with tau in seconds",
        _ => "state the order and the units of its inputs with --input-order and --input-units",
    };
    let cause = format!("the model splits on {input} from {lo:.3} to {hi:.3}");
    Error::new(format!("{cause}, which does not fit the order and the units of its inputs"))
        .fix(format!("{hint}\n       if it is read rightly, add {}", spelt(&vec![units(usual)])))
}
