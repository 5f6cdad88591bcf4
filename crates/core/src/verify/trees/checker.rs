//! Property checkers, as in section 4.1 of the paper.

use crate::property::Condition;
use crate::space::{InputBox, Interval};

/// What a [`Checker`] can tell from bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// Every input in the box is fine, whichever outputs within the bounds it has.
    Pass,
    /// None is.
    Fail,
    /// The bounds are too wide to tell.
    Unsure,
}

/// A property of your own. Any closure from a box and output bounds to a [`Check`] is one.
pub trait Checker: Send + Sync {
    /// Judges a box, given an interval that holds each output throughout it.
    /// An absent output is infinite.
    fn check(&self, inputs: &InputBox, outputs: &[Interval]) -> Check;

    /// Whether [`Self::check`] looks at this output. Trees that vary only in others are not refined.
    fn watches(&self, _output: usize) -> bool {
        true
    }
}

impl<F: Fn(&InputBox, &[Interval]) -> Check + Send + Sync> Checker for F {
    fn check(&self, inputs: &InputBox, outputs: &[Interval]) -> Check {
        self(inputs, outputs)
    }
}

/// A condition says what is unsafe, so it passes where it cannot be met.
impl Checker for Condition {
    fn check(&self, _: &InputBox, outputs: &[Interval]) -> Check {
        match self.over(outputs) {
            Some(true) => Check::Fail,
            Some(false) => Check::Pass,
            None => Check::Unsure,
        }
    }

    fn watches(&self, output: usize) -> bool {
        self.inequalities().any(|part| part.terms.iter().any(|term| term.0 == output))
    }
}
