//! What the verifier answers.

/// Whether a model meets a property.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// No input in the property's boxes violates it.
    Holds,
    /// This input does.
    Violated(Witness),
    /// The search stopped first.
    Unknown(Undecided),
}

impl Verdict {
    /// `holds`, `violated` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated(_) => "violated",
            Self::Unknown(_) => "unknown",
        }
    }
}

/// The answer to a query, without its evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// The property was proved.
    Holds,
    /// There is a witness against it.
    Violated,
    /// Neither.
    Unknown,
}

impl Answer {
    /// `holds`, `violated` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Unknown => "unknown",
        }
    }
}

/// An input that violates a property, confirmed by plain prediction.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// The input.
    pub input: Vec<f64>,
    /// What the model predicts for it. An absent output is infinite.
    pub output: Vec<f64>,
    /// Whether it violates only because a tie counts as a violation.
    pub tie: bool,
}

/// How far a search came before it stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Undecided {
    /// Why it stopped.
    pub reason: StopReason,
    /// The share of the property's boxes, from 0 to 1, where it was proved.
    pub proved_share: f64,
}

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// Its time ran out.
    Timeout,
    /// It visited as many nodes as it was allowed.
    NodeBudget,
    /// A checker was still unsure where the outputs are known exactly.
    CheckerUnsure,
    /// The model can only be sampled, and no sample violated the property.
    OnlySampled,
    /// The caller cancelled it.
    Cancelled,
    /// Somewhere the rounding of a network, or of a derived input, could change the answer.
    Rounding,
    /// Somewhere a network's values are so large that its rounding cannot be bounded.
    TooLarge,
    /// The property bounds a cost, and the model has only class scores.
    NoCosts,
}

impl std::fmt::Display for StopReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Timeout => "the time ran out",
            Self::NodeBudget => "the node budget ran out",
            Self::CheckerUnsure => "the checker is unsure of exact outputs",
            Self::OnlySampled => "sampling found no violation, and cannot prove there is none",
            Self::Cancelled => "it was cancelled",
            Self::Rounding => "the margin is within the allowance for rounding",
            Self::NoCosts => "it bounds a cost, and the model has no costs, only class scores",
            Self::TooLarge => "the network's values are too large to allow for its rounding",
        })
    }
}

/// How much work a query took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stats {
    /// The boxes that the search looked at.
    pub nodes: u64,
    /// The most splits between the property's box and one of those.
    pub depth: usize,
    /// The trees whose choice of leaf mattered in the property's box.
    pub trees: usize,
    /// The leaves of those trees that the box can reach.
    pub leaves: usize,
}

impl Stats {
    /// Notes a box in which this many trees and leaves mattered.
    pub(super) fn saw(&mut self, trees: usize, leaves: usize) {
        self.absorb(Self { trees, leaves, ..Self::default() });
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.nodes += other.nodes;
        self.depth = self.depth.max(other.depth);
        self.trees = self.trees.max(other.trees);
        self.leaves = self.leaves.max(other.leaves);
    }
}

/// A verdict, with all that is needed to weigh it.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// Why the verdict says nothing about what the model learned, if that is so.
    pub vacuous: Option<String>,
    /// The work done.
    pub stats: Stats,
    /// The wall-clock time of all work after the model was loaded.
    pub seconds: f64,
}

impl Outcome {
    /// For work that began at `start` and ends now.
    pub(super) fn new(verdict: Verdict, stats: Stats, start: std::time::Instant) -> Self {
        Self { verdict, vacuous: None, stats, seconds: start.elapsed().as_secs_f64() }
    }
}
