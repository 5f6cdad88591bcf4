//! `[sweep]` and `--vary`: the keys that a sweep varies, and their values.

use std::collections::HashSet;

use acasxu_core::secrets::without_passwords;
use acasxu_core::{Error, Result, limits};
use indexmap::IndexMap;
use toml::{Table, Value};

use super::document::{OF_SWEEP, Override, key_parts, loose_value};
use super::request::Request;
use crate::sweep::{Values, plain};

const TABLE: &str = "sweep";
/// These say where and how the sweep itself runs.
const SHARED: [&str; 3] = ["out", "slurm", TABLE];
const EXAMPLE: &str = "such as --vary seed=1..10 or --vary model.paper.depth=6,10";

/// Every combination of some values of some keys.
pub(crate) struct Grid {
    pub axes: IndexMap<String, Vec<Value>>,
    /// The keys that `--vary` gave.
    flagged: HashSet<String>,
    /// The settings that all points start from, as TOML, with these axes as their `[sweep]`.
    pub config: String,
    /// What was assumed.
    pub notes: Vec<String>,
}

impl Grid {
    /// The `[sweep]` table of `request`, with each `KEY=VALUES` of `flags` on top.
    pub fn new(request: &Request, flags: &[String]) -> Result<Self> {
        let document = super::document(request)?;
        let set = |key: &str| request.overrides.iter().find(|set| tidy(&set.key) == key);
        let (mut axes, mut notes) = (IndexMap::new(), Vec::new());
        for (key, written) in document.table.get(TABLE).map_or(Vec::new(), flattened) {
            let locate = |error: Error| document.locate(&[TABLE], error.at_key(&key));
            let (key, values) = axis(&key, written).map_err(locate)?;
            match set(&key) {
                Some(set) => {
                    notes.push(format!("{} fixes {key}, which [sweep] varies", set.origin))
                }
                None => drop(axes.insert(key, values)),
            }
        }
        let mut flagged = HashSet::new();
        for flag in flags {
            let within = |error: Error| error.within(format!("--vary {flag}"));
            let (key, values) = flag.split_once('=').ok_or_else(|| {
                within(Error::new("there is no `=`").fix(format!("write KEY=VALUES, {EXAMPLE}")))
            })?;
            let (key, values) = axis(key, &values.into()).map_err(within)?;
            if let Some(set) = set(&key) {
                let error = Error::new(format!("{} sets this key too", set.origin));
                return Err(within(error.fix("leave out one of the two")));
            }
            if !flagged.insert(key.clone()) {
                let error = Error::new("this key is varied twice");
                return Err(within(error.fix("list all its values in one --vary")));
            }
            axes.insert(key, values);
        }
        if axes.is_empty() {
            let fix = format!("add a [sweep] table to the config, or a flag {EXAMPLE}");
            return Err(Error::new("nothing is varied").fix(fix));
        }
        let count = axes.values().fold(1usize, |count, values| count.saturating_mul(values.len()));
        let sides = Vec::from_iter(axes.values().map(|values| values.len().to_string()));
        check_size(count).map_err(|e| e.within(format!("a grid of {}", sides.join(" by "))))?;
        let mut table = document.table;
        let listed = axes.iter().map(|(key, values)| (key.clone(), values.clone().into()));
        table.insert(TABLE.into(), Table::from_iter(listed).into());
        Ok(Self { axes, flagged, config: table.to_string(), notes })
    }

    /// The last key changes fastest.
    pub fn points(&self) -> Vec<Values> {
        self.axes.iter().fold(vec![Values::new()], |points, (key, values)| {
            let pairs = points.iter().flat_map(|point| values.iter().map(move |v| (point, v)));
            let extended = |(point, value): (&Values, &Value)| {
                point.clone().into_iter().chain([(key.clone(), value.clone())]).collect()
            };
            pairs.map(extended).collect()
        })
    }

    /// `request` at one point.
    pub fn at(&self, point: &Values, request: &Request) -> Request {
        // A table is set before the keys within it.
        let changes = point.clone().sorted_by(|a, _, b, _| a.cmp(b)).map(|(key, value)| {
            let source = if self.flagged.contains(&key) { "--vary" } else { OF_SWEEP };
            Override::new(format!("{source} {key}={}", plain(&value)), &key, value)
        });
        let overrides = request.overrides.iter().cloned().chain(changes).collect();
        Request { overrides, ..request.clone() }
    }
}

fn tidy(key: &str) -> String {
    key_parts(key).join(".")
}

fn check_size(count: usize) -> Result<()> {
    let fix = "vary fewer values, or split the sweep over several --out folders";
    limits::SWEEP_POINTS.check(count).map_err(|error| error.fix(fix))
}

/// Each value that is no table, under its dotted key. TOML reads `a.b = []` as nested tables.
fn flattened(value: &Value) -> Vec<(String, &Value)> {
    let Value::Table(table) = value else { return vec![(String::new(), value)] };
    let inner = table.iter().flat_map(|(key, value)| {
        flattened(value)
            .into_iter()
            .map(move |(rest, value)| (tidy(&format!("{key}.{rest}")), value))
    });
    inner.collect()
}

/// A key in its one spelling, and the values that were `written` for it.
fn axis(key: &str, written: &Value) -> Result<(String, Vec<Value>)> {
    let key = tidy(key);
    let first = key.split('.').next().unwrap_or_default();
    if SHARED.contains(&first) {
        return Err(Error::new(format!("`{first}` is the same for the whole sweep"))
            .fix("set it in the config, or with --set"));
    }
    if ["", "model"].contains(&&*key) {
        return Err(Error::new("this is not a key to vary").fix(format!("name one, {EXAMPLE}")));
    }
    let values = match written {
        Value::Array(values) => values.clone(),
        Value::String(text) => typed_values(text)?,
        one => vec![one.clone()],
    };
    check_size(values.len())?;
    if values.iter().map(plain).any(|text| without_passwords(&text) != text) {
        return Err(Error::new(
            "a value has a password, which would be in the names of the points",
        )
        .fix("set this key in the config, or with --set"));
    }
    let mut seen = HashSet::new();
    if let Some(twice) = values.iter().map(plain).find(|text| !seen.insert(text.clone())) {
        return Err(Error::new(format!("the value {twice} is listed twice"))
            .fix("list each once, and write numbers without commas, as in 2_000_000"));
    }
    if values.is_empty() {
        return Err(Error::new("there are no values").fix(format!("list them, {EXAMPLE}")));
    }
    Ok((key, values))
}

/// Reads `6,10`, `1..10` or `[],[phi1,phi2]`. One list alone is taken for the list of values.
fn typed_values(text: &str) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    for item in items(text) {
        let end = |text: &str| text.trim_start_matches('=').trim().parse::<i64>().ok();
        match item.split_once("..").and_then(|(first, last)| end(first).zip(end(last))) {
            Some((first, last)) if first > last => {
                return Err(Error::new(format!("{item} runs backward")).fix("swap its ends"));
            }
            Some((first, last)) => {
                check_size((last.abs_diff(first) as usize).saturating_add(values.len()))?;
                values.extend((first..=last).map(Value::from));
            }
            None => values.push(loose_value(item)),
        }
    }
    Ok(match &values[..] {
        [Value::Array(listed)] if !listed.is_empty() => listed.clone(),
        _ => values,
    })
}

/// The parts between the commas that are outside brackets and quotes.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0usize, None);
    let parts = text.split(move |c| {
        match (c, quote) {
            (_, Some(open)) => quote = Some(open).filter(|&open| open != c),
            ('"' | '\'', _) => quote = Some(c),
            ('[' | '{', _) => depth += 1,
            (']' | '}', _) => depth = depth.saturating_sub(1),
            _ => return c == ',' && depth == 0,
        }
        false
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_they_are_typed() {
        for (typed, toml) in [
            ("1..3, 7,", "[1, 2, 3, 7]"),
            ("[1, 2]", "[1, 2]"),
            ("0.5,2e5", "[0.5, 200000.0]"),
            ("1_1,3_*", r#"["1_1", "3_*"]"#),
            ("[],[phi1,phi2]", r#"[[], ["phi1", "phi2"]]"#),
            ("'rho=1ft,psi=1deg',../{region}.json", r#"["rho=1ft,psi=1deg", "../{region}.json"]"#),
        ] {
            assert_eq!(Value::from(typed_values(typed).unwrap()), toml.parse().unwrap(), "{typed}");
        }
    }
}
