//! Properties: where a requirement applies, and when it is violated.

mod condition;
mod inequality;
mod overlap;
mod requirement;

pub use condition::Condition;
pub use inequality::Inequality;
pub use overlap::disjoint_cases;
pub(crate) use overlap::each_piece;
pub use requirement::{Relation, Requirement};

use crate::error::{Error, Result};
use crate::limits;
use crate::space::{BoxIndex, InputBox};

/// A box of inputs, and the outputs that are unsafe in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub inputs: InputBox,
    pub violation: Condition,
}

impl Case {
    pub fn boxes(cases: &[Self]) -> Vec<&InputBox> {
        cases.iter().map(|case| &case.inputs).collect()
    }
}

/// A requirement on a model's outputs that must be met throughout a union of input boxes.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    name: String,
    outputs: usize,
    cases: Vec<Case>,
}

impl Property {
    /// A property of models with this many `outputs`. An empty or unbounded box is an error.
    pub fn new(
        name: impl Into<String>,
        boxes: impl IntoIterator<Item = InputBox>,
        requirement: &Requirement,
        outputs: usize,
    ) -> Result<Self> {
        let violation = requirement.violation(outputs)?;
        let boxes = Vec::from_iter(boxes);
        limits::COMPARISONS.check(boxes.len().saturating_mul(violation.inequalities().count()))?;
        let cases = boxes.into_iter().map(|inputs| Case { inputs, violation: violation.clone() });
        Self::from_cases(name.into(), cases.collect(), outputs)
    }

    pub fn from_cases(name: String, cases: Vec<Case>, outputs: usize) -> Result<Self> {
        let Some(first) = cases.first() else {
            return Err(Error::new("the property has no box of inputs").fix("give at least one"));
        };
        for Case { inputs, violation } in &cases {
            inputs.check_fits(first.inputs.len())?;
            violation.inequalities().try_for_each(Inequality::check_finite)?;
            let mut named = violation.inequalities().flat_map(|part| &part.terms);
            if let Some((output, _)) = named.find(|term| term.0 >= outputs) {
                return Err(Error::new(format!("there is no output {output}"))
                    .fix(format!("number the {outputs} outputs from 0")));
            }
        }
        Ok(Self { name, outputs, cases })
    }

    /// Its name, such as `phi5`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The boxes where it applies. They may overlap.
    pub fn boxes(&self) -> impl Iterator<Item = &InputBox> {
        self.cases.iter().map(|case| &case.inputs)
    }

    /// Whether it applies to `input`.
    pub fn covers(&self, input: &[f64]) -> bool {
        self.boxes().any(|inputs| inputs.contains(input))
    }

    /// Whether a model that gives `output` for `input` violates it.
    ///
    /// # Panics
    /// If `output` is shorter than the property expects.
    pub fn is_violated_by(&self, input: &[f64], output: &[f64]) -> bool {
        self.cases.iter().any(|case| case.inputs.contains(input) && case.violation.is_met(output))
    }

    /// As [`Self::is_violated_by`], for many inputs: `index` is that of its boxes.
    pub fn is_violated_in(&self, index: &BoxIndex, input: &[f64], output: &[f64]) -> bool {
        index.meeting(&InputBox::point(input)).any(|at| self.cases[at].violation.is_met(output))
    }

    /// Whether it asks more of the outputs than their order, which is all that scores can tell.
    pub fn bounds_a_value(&self) -> bool {
        self.cases.iter().any(|case| !case.violation.inequalities().all(Inequality::is_comparison))
    }

    /// If `input` and `output` violate it, whether that is only because a tie counts.
    pub fn witness_is_a_tie(&self, input: &[f64], output: &[f64]) -> Option<bool> {
        let covering = self.cases.iter().filter(|case| case.inputs.contains(input));
        let violated = covering.filter(|case| case.violation.is_met(output));
        violated.map(|case| case.violation.is_met_only_by_a_tie(output)).min()
    }

    /// Refuses a model with other numbers of inputs or outputs.
    pub fn check_fits(&self, inputs: usize, outputs: usize) -> Result<()> {
        if (inputs, outputs) == (self.inputs(), self.outputs) {
            return Ok(());
        }
        Err(Error::new(format!(
            "{} is about {} inputs and {} outputs, but the model has {inputs} and {outputs}",
            self.name,
            self.inputs(),
            self.outputs
        ))
        .fix("use a property that was written for this model"))
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    pub fn inputs(&self) -> usize {
        self.cases[0].inputs.len()
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }
}
