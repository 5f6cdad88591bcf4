//! Properties: where a requirement applies, and when it is violated.

mod condition;
mod inequality;
mod interior;
mod overlap;
mod polytope;
mod requirement;

use std::borrow::Cow;

pub use condition::Condition;
pub use inequality::Inequality;
pub use interior::Interior;
pub use overlap::disjoint_cases;
pub(crate) use overlap::each_piece;
pub use polytope::Polytope;
pub use requirement::{Relation, Requirement};

use crate::error::{Error, ErrorKind, Result};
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
    /// If it relates inputs to each other or to outputs, its cases in full, and a polytope for
    /// each. Otherwise both are empty.
    related: (Vec<Case>, Vec<Polytope>),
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
        Ok(Self { name, outputs, cases, related: Default::default() })
    }

    /// A property whose cases each apply only within a polytope. In their conditions the inputs
    /// follow the outputs: a term for `outputs + 2` is one for input 2.
    pub fn from_related_cases(
        name: String,
        cases: Vec<(Case, Polytope)>,
        outputs: usize,
    ) -> Result<Self> {
        let (cases, polytopes): (Vec<Case>, Vec<Polytope>) = cases.into_iter().unzip();
        let inputs = cases.first().map_or(0, |case| case.inputs.len());
        let full = Self::from_cases(name, cases, outputs + inputs)?;
        let names_an_input = |part: &Inequality| part.terms.iter().any(|term| term.0 >= outputs);
        let is_mixed =
            full.cases.iter().any(|case| case.violation.inequalities().any(names_an_input));
        if !is_mixed && polytopes.iter().all(|it| it.constraints().is_empty()) {
            return Ok(Self { outputs, ..full });
        }
        limits::RELATED_INPUTS.check(inputs)?;
        for constraint in polytopes.iter().flat_map(Polytope::constraints) {
            constraint.check_finite()?;
            let places = Vec::from_iter(constraint.terms.iter().map(|term| term.0));
            let has_weights = constraint.terms.iter().all(|term| term.1 != 0.0);
            if !(has_weights
                && places.is_sorted_by(|a, b| a < b)
                && places.last().is_some_and(|&at| at < inputs))
            {
                return Err(Error::new("a constraint has no term, or one that cannot be used")
                    .fix(format!("name each of the {inputs} inputs at most once, with a weight")));
            }
        }
        let mut cases = full.cases.clone();
        for clause in cases.iter_mut().flat_map(|case| &mut case.violation.clauses) {
            clause.retain(|part| !names_an_input(part));
        }
        Ok(Self { name: full.name, outputs, cases, related: (full.cases, polytopes) })
    }

    /// Whether it relates inputs to each other, or to outputs.
    pub fn relates_inputs(&self) -> bool {
        !self.related.0.is_empty()
    }

    /// Refuses a property that [relates inputs](Self::relates_inputs), since `purpose` needs boxes.
    pub fn check_is_boxed(&self, purpose: &str) -> Result<()> {
        if !self.relates_inputs() {
            return Ok(());
        }
        let name = &self.name;
        Err(Error::new(format!(
            "{name} compares an input with another variable, and {purpose} needs plain boxes"
        ))
        .of_kind(ErrorKind::Unsupported)
        .fix("use a property that bounds each input alone; this one can still be verified"))
    }

    /// Its cases with all their inequalities, in which the inputs follow the outputs.
    pub fn full_cases(&self) -> &[Case] {
        if self.relates_inputs() { &self.related.0 } else { &self.cases }
    }

    /// For each case, the constraints between its inputs. It is empty unless it relates inputs.
    pub fn polytopes(&self) -> &[Polytope] {
        &self.related.1
    }

    fn applies(&self, case: usize, input: &[f64]) -> bool {
        self.cases[case].inputs.contains(input)
            && self.polytopes().get(case).is_none_or(|polytope| polytope.contains(input))
    }

    /// What the conditions of [`Self::full_cases`] are about.
    pub fn row<'a>(&self, input: &[f64], output: &'a [f64]) -> Cow<'a, [f64]> {
        if self.relates_inputs() {
            [&output[..self.outputs], input].concat().into()
        } else {
            output.into()
        }
    }

    /// The positions of the cases that a model violates if it gives `output` for `input`.
    pub fn violated_cases(&self, input: &[f64], output: &[f64]) -> impl Iterator<Item = usize> {
        (0..self.cases.len()).filter(move |&case| self.is_violated_at(case, input, output))
    }

    fn is_violated_at(&self, case: usize, input: &[f64], output: &[f64]) -> bool {
        self.applies(case, input)
            && self.full_cases()[case].violation.is_met(&self.row(input, output))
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
        (0..self.cases.len()).any(|case| self.applies(case, input))
    }

    /// Whether a model that gives `output` for `input` violates it.
    ///
    /// # Panics
    /// If `output` is shorter than the property expects.
    pub fn is_violated_by(&self, input: &[f64], output: &[f64]) -> bool {
        self.violated_cases(input, output).next().is_some()
    }

    /// As [`Self::is_violated_by`], for many inputs: `index` is that of its boxes.
    pub fn is_violated_in(&self, index: &BoxIndex, input: &[f64], output: &[f64]) -> bool {
        index.meeting(&InputBox::point(input)).any(|at| self.is_violated_at(at, input, output))
    }

    /// Whether it asks more of the outputs than their order, which is all that scores can tell.
    pub fn bounds_a_value(&self) -> bool {
        let is_order = |part: &Inequality| {
            part.is_comparison() && part.terms.iter().all(|it| it.0 < self.outputs)
        };
        self.full_cases().iter().any(|case| !case.violation.inequalities().all(is_order))
    }

    /// If `input` and `output` violate it, whether that is only because a tie counts.
    pub fn witness_is_a_tie(&self, input: &[f64], output: &[f64]) -> Option<bool> {
        let violated = self.violated_cases(input, output).map(|case| &self.full_cases()[case]);
        violated.map(|case| case.violation.is_met_only_by_a_tie(&self.row(input, output))).min()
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

    /// Its boxes and unsafe outputs. If it [relates inputs](Self::relates_inputs), they leave that
    /// out, and so call more unsafe than it does.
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
