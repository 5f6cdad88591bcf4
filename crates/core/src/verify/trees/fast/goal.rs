//! The unsafe condition in terms of forms, and what bounds on those forms tell about it.

use super::forest::Forest;
use super::form::Form;
use crate::property::{Condition, Inequality};

pub(super) struct Goal {
    pub forms: Vec<Form>,
    /// The forms of each clause that may be met in the box. The likeliest clause comes first.
    pub clauses: Vec<Vec<usize>>,
    /// For each of those, its place in the condition.
    places: Vec<usize>,
}

/// The clauses that one search looks for.
pub(super) struct Target {
    clauses: Vec<usize>,
    /// The forms of those clauses, each once and in rising order.
    pub forms: Vec<usize>,
}

/// Bounds on the total cost of a form.
#[derive(Clone, Copy)]
pub(super) struct Totals {
    pub lowest: i64,
    pub highest: i64,
}

pub(super) enum Assessment {
    Safe,
    Unsafe,
    /// No split can decide this remainder of the condition in integers.
    TooClose(Condition),
    /// The place in the target of the form most worth a split, and the [`Form::chance`] of the
    /// likeliest clause.
    Open(usize, f64),
}

impl Form {
    fn truth(&self, totals: Totals) -> Option<bool> {
        if totals.lowest > self.never_above {
            Some(false)
        } else {
            (totals.highest < self.always_below).then_some(true)
        }
    }

    fn is_too_close(&self, totals: Totals) -> bool {
        self.always_below <= totals.lowest && totals.highest <= self.never_above
    }

    /// The part of the totals' range where the form may be true: a guide for the search, no more.
    fn chance(&self, totals: Totals) -> f64 {
        (self.never_above as f64 - totals.lowest as f64)
            / (totals.highest - totals.lowest + 1) as f64
    }
}

impl Goal {
    pub fn new(forest: &Forest, condition: Condition) -> Self {
        let mut forms: Vec<Form> = Vec::new();
        let mut compile = |clause: Vec<Inequality>| {
            let (mut open, known) = (Vec::new(), forms.len());
            for inequality in clause {
                if let Some(form) = forms.iter().position(|form| form.inequality == inequality) {
                    open.push(form);
                    continue;
                }
                match Form::new(forest, inequality) {
                    Ok(form) => {
                        open.push(forms.len());
                        forms.push(form);
                    }
                    Err(true) => {}
                    Err(false) => {
                        forms.truncate(known);
                        return None;
                    }
                }
            }
            Some(open)
        };
        let each = condition.clauses.into_iter().enumerate();
        let mut clauses: Vec<(usize, Vec<usize>)> =
            each.filter_map(|(place, clause)| Some((place, compile(clause)?))).collect();
        let chance = |clause: &[usize]| {
            let each = clause.iter().map(|&form| &forms[form]);
            each.map(|form| form.chance(Totals { lowest: 0, highest: form.highest.into() }))
                .fold(1.0, f64::min)
        };
        clauses.sort_by(|a, b| chance(&b.1).total_cmp(&chance(&a.1)));
        let (places, clauses) = clauses.into_iter().unzip();
        Self { forms, clauses, places }
    }

    /// The place in the condition of a target's clause, if it has only one.
    pub fn only_clause(&self, target: &Target) -> Option<usize> {
        let [only] = target.clauses[..] else { return None };
        Some(self.places[only])
    }

    pub fn target(&self, clauses: Vec<usize>) -> Target {
        let mut forms: Vec<usize> =
            clauses.iter().flat_map(|&clause| &self.clauses[clause]).copied().collect();
        forms.sort_unstable();
        forms.dedup();
        Target { clauses, forms }
    }

    /// Judges `target` by the `totals` of the form at each place in it.
    pub fn assess(&self, target: &Target, totals: impl Fn(usize) -> Totals) -> Assessment {
        let place = |form: usize| target.forms.partition_point(|&other| other < form);
        let totals = |form: usize| totals(place(form));
        let truth = |form: usize| self.forms[form].truth(totals(form));
        let open_clauses = || {
            let all = target.clauses.iter().map(|&clause| &self.clauses[clause]);
            all.filter(|clause| clause.iter().all(|&form| truth(form) != Some(false)))
                .map(|clause| clause.iter().copied().filter(|&form| truth(form).is_none()))
        };
        let mut likeliest: Option<(usize, f64)> = None;
        let mut any_open = false;
        for forms in open_clauses() {
            any_open = true;
            // A clause is refuted once its least likely form is.
            let (mut weakest, mut is_met): (Option<(usize, f64)>, _) = (None, true);
            for form in forms {
                is_met = false;
                let chance = self.forms[form].chance(totals(form));
                if !self.forms[form].is_too_close(totals(form))
                    && weakest.is_none_or(|(_, least)| chance < least)
                {
                    weakest = Some((form, chance));
                }
            }
            if is_met {
                return Assessment::Unsafe;
            }
            if weakest.is_some_and(|(_, chance)| likeliest.is_none_or(|(_, most)| chance > most)) {
                likeliest = weakest;
            }
        }
        match likeliest {
            Some((form, chance)) => Assessment::Open(place(form), chance),
            None if any_open => {
                let inequality = |form: usize| self.forms[form].inequality.clone();
                let clauses = open_clauses().map(|forms| forms.map(inequality).collect()).collect();
                Assessment::TooClose(Condition { clauses })
            }
            None => Assessment::Safe,
        }
    }
}
