//! The pieces of the input space in which the same properties apply throughout.

use super::shift;
use crate::error::{Error, Result};
use crate::property::{Case, Condition, Inequality, Property, pieces};

pub(super) struct Zone<'a> {
    /// The box, and the outputs that violate any of its properties.
    pub case: Case,
    /// The name and the unsafe condition of each of them.
    members: Vec<(&'a str, &'a Condition)>,
}

impl<'a> Zone<'a> {
    /// Disjoint zones that cover the boxes of all `properties`.
    pub fn all(properties: &'a [Property]) -> Result<Vec<Self>> {
        let named =
            |property: &'a Property| property.cases().iter().map(|case| (property.name(), case));
        let cases: Vec<(&str, &Case)> = properties.iter().flat_map(named).collect();
        let zone = |(inputs, holders): (_, Vec<usize>)| {
            let members: Vec<_> =
                holders.iter().map(|&at| (cases[at].0, &cases[at].1.violation)).collect();
            let violation = Condition::any(members.iter().map(|member| member.1.clone()))?;
            Ok(Self { case: Case { inputs, violation }, members })
        };
        pieces(cases.iter().map(|(_, case)| &case.inputs))?.into_iter().map(zone).collect()
    }

    pub fn names(&self) -> String {
        let mut names: Vec<&str> = self.members.iter().map(|member| member.0).collect();
        names.dedup();
        names.join(" and ")
    }

    /// Refuses properties that no outputs can meet together, and names the fewest that clash.
    pub fn check_consistent(&self, outputs: usize) -> Result<()> {
        if shift::is_avoidable(&self.case.violation, outputs)? {
            return Ok(());
        }
        let point = self.case.inputs.middle();
        let clash = |who: String| {
            Error::new(format!("{who} at the input {point:?}: no outputs meet what is required"))
                .fix("change a requirement, or make the boxes disjoint")
        };
        let count = self.members.len();
        let pairs = (0..count).flat_map(|second| (0..second).map(move |first| [first, second]));
        for pair in (0..count).map(|alone| [alone; 2]).chain(pairs) {
            let [(a, first), (b, second)] = pair.map(|at| self.members[at]);
            if !shift::is_avoidable(&Condition::any([first.clone(), second.clone()])?, outputs)? {
                let both = format!("{a} and {b} contradict each other");
                return Err(clash(if a == b { format!("{a} contradicts itself") } else { both }));
            }
        }
        Err(clash(format!("{} contradict each other", self.names())))
    }

    /// The outputs that may not be lowest, if that is all that the properties here ask.
    pub fn forbidden(&self, outputs: usize) -> Option<Vec<usize>> {
        let clauses = &self.case.violation.clauses;
        let is_at_most = |part: &Inequality, low: usize| {
            (0..outputs).find(|&high| *part == Inequality::at_most(low, high))
        };
        // Each clause must say that one output is at or below some others, and no more.
        let read = |clause: &Vec<Inequality>| {
            let low = clause.first()?.terms[0].0;
            let highs: Option<Vec<usize>> =
                clause.iter().map(|part| is_at_most(part, low)).collect();
            Some((low, highs?))
        };
        let read: Vec<(usize, Vec<usize>)> = clauses.iter().map(read).collect::<Option<_>>()?;
        let (forbidden, allowed): (Vec<usize>, Vec<usize>) =
            (0..outputs).partition(|&output| read.iter().any(|(low, _)| *low == output));
        let names_all_allowed =
            |highs: &[usize]| allowed.iter().all(|output| highs.contains(output));
        (!allowed.is_empty() && read.iter().all(|(_, highs)| names_all_allowed(highs)))
            .then_some(forbidden)
    }
}
