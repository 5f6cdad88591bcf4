//! What a model's library makes of its scores before it shows them.

use std::fmt;

/// A function of the scores that keeps their order. We work with the scores before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Softmax,
    LogSoftmax,
    /// The logistic function of each score.
    Sigmoid,
    /// From one score, the probabilities of both classes: `1 - p`, and its sigmoid `p`.
    Pair,
    Exp,
    /// One that we do not compute, by name.
    Other(&'static str),
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Softmax => "a softmax",
            Self::LogSoftmax => "the logarithm of a softmax",
            Self::Sigmoid | Self::Pair => "the logistic function",
            Self::Exp => "the exponential function",
            Self::Other(name) => name,
        })
    }
}
