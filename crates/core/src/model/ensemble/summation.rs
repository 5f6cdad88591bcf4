//! How a model's source library turns leaves into outputs, rounding for rounding.

/// The type in which leaves are added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    Single,
    #[default]
    Double,
}

/// One operation on the finished sums, in `f64`.
///
/// An `f32` operation is the `f64` one followed by [`Step::RoundToSingle`]: for these operations
/// the two roundings give the same result as one.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// By a positive factor.
    Multiply(f64),
    /// By a positive divisor.
    Divide(f64),
    /// One term for each output.
    Add(Vec<f64>),
    RoundToSingle,
}

/// Each output starts at `start`, gains its leaves in the trees' order, then goes through `steps`.
///
/// Every operation here is monotone, rounding included. The verifier relies on that: a sum of
/// lowest leaves, taken in the same order, is a true lower bound with no allowance for rounding.
#[derive(Clone, Debug, PartialEq)]
pub struct Summation {
    pub precision: Precision,
    pub start: Vec<f64>,
    pub steps: Vec<Step>,
}

impl Summation {
    /// A sum in `f64` from zero, and nothing more.
    pub fn plain(outputs: usize) -> Self {
        Self { precision: Precision::Double, start: vec![0.0; outputs], steps: Vec::new() }
    }

    /// Adds a last step, unless it would change nothing.
    #[must_use]
    pub fn then(mut self, step: Step) -> Self {
        let idle = match &step {
            Step::Multiply(by) | Step::Divide(by) => *by == 1.0,
            Step::Add(terms) => terms.len() == self.start.len() && terms.iter().all(|&t| t == 0.0),
            Step::RoundToSingle => self.steps.last() == Some(&step),
        };
        if !idle {
            self.steps.push(step);
        }
        self
    }

    /// One output's running sum after one more leaf.
    #[inline]
    pub fn add(&self, sum: f64, leaf: f64) -> f64 {
        match self.precision {
            Precision::Single => f64::from((sum + leaf) as f32),
            Precision::Double => sum + leaf,
        }
    }

    /// The value of `output`, given the sum of all its leaves.
    #[inline]
    pub fn finish(&self, output: usize, sum: f64) -> f64 {
        self.steps.iter().fold(sum, |value, step| step.apply(output, value))
    }
}

impl Step {
    #[inline]
    pub fn apply(&self, output: usize, value: f64) -> f64 {
        match self {
            Self::Multiply(factor) => value * factor,
            Self::Divide(divisor) => value / divisor,
            Self::Add(terms) => value + terms[output],
            Self::RoundToSingle => f64::from(value as f32),
        }
    }
}
