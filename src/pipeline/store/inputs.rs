//! What a step depends on. Stored folders hold these names and values, so they must not change.

use std::collections::BTreeMap;

use acasxu_core::property::Inequality;
use acasxu_core::secrets::without_passwords;
use acasxu_core::{Property, files};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::results::RELEASE;

const VERSION: &str = "the program's version";
const HASH_MARK: &str = "sha256:";

/// All that a step's outcome depends on, each part under the words that a user knows it by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inputs(BTreeMap<String, String>);

impl Inputs {
    pub fn new() -> Self {
        Self::default().value(VERSION, RELEASE)
    }

    /// The release that took the step, unless it is this one.
    pub fn other_release(&self) -> Option<&String> {
        self.0.get(VERSION).filter(|release| *release != RELEASE)
    }

    /// The same, but with the program and its built-in scripts as they were in `earlier`.
    pub fn with_program_of(mut self, earlier: &Self) -> Self {
        let is_program = |name: &str| name == VERSION || name.ends_with(".library.script");
        self.0.extend(earlier.0.clone().into_iter().filter(|(name, _)| is_program(name)));
        self
    }

    pub fn value(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.0.insert(name.into(), without_passwords(&value.to_string()));
        self
    }

    pub fn hash(self, name: impl Into<String>, hash: &str) -> Self {
        self.value(name, format!("{HASH_MARK}{hash}"))
    }

    /// Adds each key of `settings`, defaults included, as `name.key`.
    pub fn settings(self, name: &str, settings: &impl Serialize) -> Self {
        self.json(name, serde_json::to_value(settings).expect("settings are plain data"))
    }

    fn json(self, name: &str, value: Value) -> Self {
        match value {
            Value::Null => self,
            Value::Object(keys) => keys
                .into_iter()
                .fold(self, |inputs, (key, value)| inputs.json(&format!("{name}.{key}"), value)),
            value => self.value(name, value),
        }
    }

    /// Only what a property means counts, not how its file words it.
    pub fn properties(self, role: &str, properties: &[Property]) -> Self {
        properties.iter().fold(self, |inputs, property| {
            inputs.hash(format!("{role} {}", property.name()), &files::sha256(meaning(property)))
        })
    }

    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Whether it has every part of `other`, with the same value.
    pub(super) fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|(name, value)| self.0.get(name) == Some(value))
    }

    /// What differs from `before`, in words.
    pub fn changes_since(&self, before: &Self) -> Option<String> {
        const NAMED: usize = 3;
        let changed = self.0.iter().filter_map(|(name, new)| match before.0.get(name) {
            Some(old) if old == new => None,
            Some(_) if new.starts_with(HASH_MARK) => Some(format!("{name} changed")),
            Some(old) => Some(format!("{name} changed from {old} to {new}")),
            None => Some(format!("{name} is new")),
        });
        let gone = before.0.keys().filter(|name| !self.0.contains_key(*name));
        let mut all: Vec<String> = changed.chain(gone.map(|n| format!("{n} is gone"))).collect();
        if all.len() > NAMED {
            let more = all.drain(NAMED..).count();
            all.push(format!("and {more} more"));
        }
        (!all.is_empty()).then(|| all.join(", "))
    }
}

/// A property's boxes and unsafe outputs, with every digit of each number.
fn meaning(property: &Property) -> String {
    fn list<T>(items: &[T], word: impl Fn(&T) -> String) -> String {
        format!("[{}]", Vec::from_iter(items.iter().map(word)).join(", "))
    }
    let inequality = |Inequality { terms, bound, strict }: &Inequality| {
        let terms = list(terms, |(output, weight)| format!("({output}, {weight:?})"));
        format!("Inequality {{ terms: {terms}, bound: {bound:?}, strict: {strict} }}")
    };
    let constraints = property.polytopes().iter().map(|own| list(own.constraints(), inequality));
    let cases = list(property.full_cases(), |case| {
        let sides =
            list(&case.inputs, |x| format!("Interval {{ lo: {:?}, hi: {:?} }}", x.lo, x.hi));
        let clauses = list(&case.violation.clauses, |clause| list(clause, inequality));
        format!(
            "Case {{ inputs: InputBox({sides}), violation: Condition {{ clauses: {clauses} }} }}"
        )
    });
    cases + &String::from_iter(constraints)
}
