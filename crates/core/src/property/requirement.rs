//! Requirements as users state them, and the unsafe conditions that they compile to.

use super::{Condition, Inequality};
use crate::error::{Error, Result};
use crate::limits;

/// How a weighted sum of outputs must relate to a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `<`
    Below,
    /// `<=`
    AtMost,
    /// `>=`
    AtLeast,
    /// `>`
    Above,
}

/// What must be true of the outputs, which are named by position.
///
/// A tie never meets a requirement on the order of outputs: an output that shares the lowest cost
/// with a forbidden one fails both "is lowest" and the other's "is not lowest".
#[derive(Clone, Debug, PartialEq)]
pub enum Requirement {
    /// One of these outputs is lower than all that are not listed: the advisory is among them.
    LowestAmong(Vec<usize>),
    /// The advisory is none of these.
    NotLowest(Vec<usize>),
    /// One of these outputs is higher than all that are not listed.
    HighestAmong(Vec<usize>),
    /// None of these is the highest output.
    NotHighest(Vec<usize>),
    /// A sum of `(output, weight)` terms has this relation to a bound.
    Linear(Vec<(usize, f64)>, Relation, f64),
    /// Every one of these is met.
    AllOf(Vec<Requirement>),
    /// At least one of these is met.
    AnyOf(Vec<Requirement>),
}

impl Requirement {
    /// The condition under which a model with this many outputs fails it.
    pub fn violation(&self, outputs: usize) -> Result<Condition> {
        let [clauses, comparisons] = self.size(outputs);
        limits::CLAUSES.check(clauses)?;
        limits::COMPARISONS.check(comparisons)?;
        self.expand(outputs)
    }

    /// How many clauses and comparisons its violation has as it is written, repeats included.
    fn size(&self, outputs: usize) -> [u64; 2] {
        let sides = |listed: &[usize]| {
            let count = (0..outputs).filter(|output| listed.contains(output)).count() as u64;
            (count, outputs as u64 - count)
        };
        match self {
            Self::LowestAmong(listed) | Self::HighestAmong(listed) => {
                let (allowed, forbidden) = sides(listed);
                [forbidden, forbidden * allowed]
            }
            Self::NotLowest(listed) | Self::NotHighest(listed) => {
                let (forbidden, allowed) = sides(listed);
                [forbidden, forbidden * allowed]
            }
            Self::Linear(..) => [1, 1],
            Self::AllOf(parts) => parts.iter().fold([0, 0], |[clauses, comparisons], part| {
                let more = part.size(outputs);
                [clauses.saturating_add(more[0]), comparisons.saturating_add(more[1])]
            }),
            Self::AnyOf(parts) => parts.iter().fold([1, 0], |[clauses, comparisons], part| {
                let more = part.size(outputs);
                let copied = comparisons.saturating_mul(more[0]);
                [
                    clauses.saturating_mul(more[0]),
                    copied.saturating_add(clauses.saturating_mul(more[1])),
                ]
            }),
        }
    }

    fn expand(&self, outputs: usize) -> Result<Condition> {
        let each = |parts: &[Self]| -> Result<Vec<Condition>> {
            if parts.is_empty() {
                return Err(Error::new("a list of requirements is empty").fix("list at least one"));
            }
            parts.iter().map(|part| part.expand(outputs)).collect()
        };
        // Some forbidden output does at least as well as every allowed one.
        let beats = |forbidden: &[usize], allowed: &[usize], as_well: fn(usize, usize) -> _| {
            let clause = |&bad: &usize| allowed.iter().map(|&good| as_well(bad, good)).collect();
            Ok(Condition { clauses: forbidden.iter().map(clause).collect() })
        };
        let lower = Inequality::at_most;
        let higher = |a, b| Inequality::at_most(b, a);
        match self {
            Self::LowestAmong(allowed) => beats(&others(allowed, outputs)?, allowed, lower),
            Self::NotLowest(forbidden) => beats(forbidden, &others(forbidden, outputs)?, lower),
            Self::HighestAmong(allowed) => beats(&others(allowed, outputs)?, allowed, higher),
            Self::NotHighest(forbidden) => beats(forbidden, &others(forbidden, outputs)?, higher),
            Self::Linear(terms, relation, bound) => {
                Ok(Condition::of(relation.inequality(terms, *bound)?.negated()))
            }
            Self::AllOf(parts) => Condition::any(each(parts)?),
            Self::AnyOf(parts) => Condition::all(each(parts)?),
        }
    }
}

impl Relation {
    /// The inequality that says `terms` have this relation to `bound`.
    pub fn inequality(self, terms: &[(usize, f64)], bound: f64) -> Result<Inequality> {
        let mut merged: Vec<(usize, f64)> = Vec::new();
        for &(output, weight) in terms {
            match merged.iter_mut().find(|term| term.0 == output) {
                Some(term) => term.1 += weight,
                None => merged.push((output, weight)),
            }
        }
        merged.retain(|term| term.1 != 0.0);
        if merged.is_empty() {
            return Err(Error::new("an inequality does not depend on any output")
                .fix("name an output in it, with a weight other than zero"));
        }
        let strict = matches!(self, Self::Below | Self::AtLeast);
        let upper = Inequality { terms: merged, bound, strict };
        upper.check_finite()?;
        Ok(if matches!(self, Self::Below | Self::AtMost) { upper } else { upper.negated() })
    }
}

fn others(listed: &[usize], outputs: usize) -> Result<Vec<usize>> {
    let rest: Vec<usize> = (0..outputs).filter(|output| !listed.contains(output)).collect();
    if listed.is_empty() || rest.is_empty() {
        return Err(Error::new("a requirement lists no output or all of them, so it says nothing")
            .fix("list some outputs and leave others out"));
    }
    Ok(rest)
}

#[cfg(test)]
mod tests {
    use super::Requirement::*;

    #[test]
    fn the_size_is_known_before_the_clauses_are_made() {
        let either = AnyOf(vec![LowestAmong(vec![0]), NotHighest(vec![1, 2])]);
        let nested = AllOf(vec![either.clone(), NotLowest(vec![3])]);
        let made = nested.violation(5).unwrap();
        assert_eq!(nested.size(5), [made.clauses.len() as u64, 36]);
        assert_eq!(AnyOf(vec![either; 100]).size(5)[0], u64::MAX);
    }

    #[test]
    fn a_tie_violates_every_requirement_on_order() {
        for (requirement, met, tied, failed) in [
            (LowestAmong(vec![0]), [0.0, 1.0, 2.0], [1.0, 1.0, 2.0], [1.5, 1.0, 2.0]),
            (NotLowest(vec![0]), [1.5, 1.0, 2.0], [1.0, 1.0, 2.0], [0.0, 1.0, 2.0]),
            (HighestAmong(vec![0]), [3.0, 1.0, 2.0], [2.0, 1.0, 2.0], [1.5, 1.0, 2.0]),
            (NotHighest(vec![0]), [1.5, 1.0, 2.0], [2.0, 1.0, 2.0], [3.0, 1.0, 2.0]),
        ] {
            let violation = requirement.violation(3).unwrap();
            let violated = [met, tied, failed].map(|outputs| violation.is_met(&outputs));
            assert_eq!(violated, [false, true, true], "{requirement:?}");
        }
    }
}
