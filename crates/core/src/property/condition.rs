//! The unsafe condition of a property: an OR of ANDs of inequalities on outputs.

use std::iter::repeat_n;

use super::Inequality;
use crate::error::Result;
use crate::limits;
use crate::space::Interval;

/// Met when every inequality of some clause is. With no clause it is never met.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub clauses: Vec<Vec<Inequality>>,
}

impl Condition {
    pub fn of(inequality: Inequality) -> Self {
        Self { clauses: vec![vec![inequality]] }
    }

    /// Met when any of `parts` is.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut clauses = Vec::new();
        for part in parts {
            limits::CLAUSES.check(clauses.len() + part.clauses.len())?;
            for clause in part.clauses {
                if !clauses.contains(&clause) {
                    clauses.push(clause);
                }
            }
        }
        Ok(Self { clauses })
    }

    /// As [`Self::any`], for a list that may repeat one condition many times in a row.
    pub fn any_of<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let mut parts = Vec::from_iter(parts);
        parts.dedup();
        match parts[..] {
            [only] => Ok(only.clone()),
            _ => Self::any(parts.into_iter().cloned()),
        }
    }

    /// Met when all of `parts` are.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut clauses = vec![Vec::new()];
        for part in parts {
            limits::CLAUSES.check(clauses.len().saturating_mul(part.clauses.len()))?;
            // The last copy of each is moved, so a long list of single parts copies nothing.
            let copies = clauses.into_iter().flat_map(|have| repeat_n(have, part.clauses.len()));
            let pairs = copies.zip(part.clauses.iter().cycle());
            clauses = pairs.map(|(have, more)| join(have, more)).collect();
        }
        Ok(Self { clauses })
    }

    /// The same condition without the clauses in which two inequalities exclude each other.
    pub fn without_contradictions(mut self) -> Self {
        self.clauses.retain(|clause| !clause.iter().any(|a| clause.iter().any(|b| a.excludes(b))));
        self
    }

    pub fn inequalities(&self) -> impl Iterator<Item = &Inequality> {
        self.clauses.iter().flatten()
    }

    pub fn is_met(&self, outputs: &[f64]) -> bool {
        self.clauses.iter().any(|clause| clause.iter().all(|part| part.is_met(outputs)))
    }

    /// Whether it is met by all outputs within `bounds` (true), by none (false), or neither is clear.
    pub fn over(&self, bounds: &[Interval]) -> Option<bool> {
        let mut truth = Some(false);
        for clause in &self.clauses {
            if clause.iter().all(|part| part.over(bounds) != Some(false)) {
                if clause.iter().all(|part| part.over(bounds) == Some(true)) {
                    return Some(true);
                }
                truth = None;
            }
        }
        truth
    }

    /// Met where this one is met with more than `margin` to spare.
    pub fn by_more_than(&self, margin: f64) -> Self {
        let mut stricter = self.clone();
        for part in stricter.clauses.iter_mut().flatten() {
            part.bound = Interval::FINITE.nearest(part.bound - margin);
            part.strict = true;
        }
        stricter
    }

    /// Whether it is met, but would not be if every tie were broken the other way.
    pub fn is_met_only_by_a_tie(&self, outputs: &[f64]) -> bool {
        let clearly = |part: &Inequality| part.is_met(outputs) && !part.is_tied(outputs);
        self.is_met(outputs) && !self.clauses.iter().any(|clause| clause.iter().all(clearly))
    }

    /// By how much `outputs` meet it: the least slack of the best clause, negative if none is met.
    pub fn margin(&self, outputs: &[f64]) -> f64 {
        let least = |clause: &Vec<Inequality>| {
            clause.iter().map(|part| part.slack(outputs)).fold(f64::INFINITY, f64::min)
        };
        self.clauses.iter().map(least).fold(f64::NEG_INFINITY, f64::max)
    }

    /// The same condition for a model with these absent outputs, with no mention of them left.
    /// A term past the end of `absent` is an input, which is always there.
    pub fn without_absent(&self, absent: &[bool]) -> Self {
        let is_absent = |output: usize| absent.get(output) == Some(&true);
        let simplify = |clause: &Vec<Inequality>| {
            let mut open = Vec::new();
            for part in clause {
                let sign = part.absent_weight_sign(is_absent);
                let terms: Vec<_> =
                    part.terms.iter().copied().filter(|t| !is_absent(t.0)).collect();
                if sign.is_eq() && !terms.is_empty() {
                    open.push(Inequality { terms, ..*part });
                } else if !part.accepts(sign.then(0.0.partial_cmp(&part.bound)?)) {
                    return None;
                }
            }
            Some(open)
        };
        Self { clauses: self.clauses.iter().filter_map(simplify).collect() }
    }
}

fn join(mut have: Vec<Inequality>, more: &[Inequality]) -> Vec<Inequality> {
    have.extend(Vec::from_iter(more.iter().filter(|part| !have.contains(part)).cloned()));
    have
}
