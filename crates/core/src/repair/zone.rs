//! The pieces of the input space in which the same properties apply throughout.

use super::{in_time, shift};
use crate::error::{Error, Result};
use crate::property::{Case, Condition, Property, each_piece};
use crate::verify::Deadline;

pub(super) struct Zone<'a> {
    /// The box, and the outputs that violate any of its properties.
    pub case: Case,
    /// The name and the unsafe condition of each of them.
    members: Vec<(&'a str, &'a Condition)>,
}

impl<'a> Zone<'a> {
    /// Disjoint zones that cover the boxes of all `properties`.
    pub fn all(properties: &'a [Property], deadline: &Deadline) -> Result<Vec<Self>> {
        let named =
            |property: &'a Property| property.cases().iter().map(|case| (property.name(), case));
        let cases: Vec<(&str, &Case)> = properties.iter().flat_map(named).collect();
        let boxes = Vec::from_iter(cases.iter().map(|(_, case)| &case.inputs));
        let mut zones = Vec::new();
        each_piece(&boxes, &|| in_time(deadline), |inputs, holders| {
            let mut members: Vec<_> =
                holders.iter().map(|&at| (cases[at].0, &cases[at].1.violation)).collect();
            members.dedup();
            let violation = Condition::any_of(members.iter().map(|member| member.1))?;
            zones.push(Self { case: Case { inputs, violation }, members });
            Ok(())
        })?;
        Ok(zones)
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
}
