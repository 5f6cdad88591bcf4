//! From a model and a property to a verdict.

use std::time::{Duration, Instant};

use super::deadline::Deadline;
use super::measure::Measure;
use super::networks::Network;
use super::options::{Budget, VerifyOptions};
use super::proof::{NoProof, Proof};
use super::provable::Provable;
use super::related;
use super::search::{Aim, Found, search};
use super::trees::checker::{Check, Checker};
use super::trees::vote::VoteCell;
use super::vacuity;
use super::verdict::{Outcome, StopReason, Undecided, Verdict, Witness};
use crate::error::{Error, ErrorKind, Result};
use crate::model::ensemble::Ensemble;
use crate::property::{Case, Property};
use crate::space::InputBox;

/// The time after a timeout in which to work out how much of overlapping boxes was proved.
const TIME_TO_MEASURE: Duration = Duration::from_millis(50);

/// Proves or refutes `property` for `model`, as its own prediction computes it.
///
/// ```
/// # use acasxu_core::*;
/// # fn example(model: &Ensemble, property: &Property) -> Result<()> {
/// let options = VerifyOptions::default().with_node_budget(1_000_000);
/// match verify(model, property, &options)?.verdict {
///     Verdict::Holds => println!("proved"),
///     Verdict::Violated(witness) => println!("violated at {:?}", witness.input),
///     Verdict::Unknown(undecided) => println!("{} of it is proved", undecided.proved_share),
/// }
/// # Ok(()) }
/// ```
pub fn verify<'a>(
    model: impl Into<Provable<'a>>,
    property: &Property,
    options: &VerifyOptions,
) -> Result<Outcome> {
    prove(model.into(), property, options, false).map(|(outcome, _)| outcome)
}

/// [`verify`], and the proof of a `holds` if that `is_wanted`. The search is the same either way.
pub fn prove(
    model: Provable,
    property: &Property,
    options: &VerifyOptions,
    is_wanted: bool,
) -> Result<(Outcome, Option<std::result::Result<Proof, NoProof>>)> {
    let start = Instant::now();
    property.check_fits(model.inputs(), model.outputs())?;
    let mut query = Query::new(model, options);
    // The checker knows only plain chains in which every neuron rounds. So the proof of any other
    // network comes from a second search, and the verdict does not depend on it.
    let as_checked = match model {
        Provable::Network(network) if is_wanted => network.model.as_checked(),
        _ => None,
    };
    query.budget.is_traced = is_wanted && as_checked.is_none() && !property.relates_inputs();
    let mut found = match property.relates_inputs() {
        true => related::search_related(&mut query, property),
        false => query.first_unsafe(property.cases()),
    };
    if found.stopped.is_some() {
        let timeout = options.timeout.map(|_| TIME_TO_MEASURE);
        let deadline = Deadline::starting_now(&VerifyOptions { timeout, ..options.clone() });
        let union = Measure::over(&Case::boxes(property.cases())).union(&deadline);
        found.undecided_share = (found.undecided_share / union).min(1.0);
    }
    let verdict = conclude(model, &found, |input, output| {
        property.witness_is_a_tie(input, output).ok_or_else(|| engine_fault(input))
    })?;
    let vacuous = vacuity::reason(model.kind(), &model.absent(), property, &verdict);
    let proof = (is_wanted && verdict == Verdict::Holds).then(|| {
        if property.relates_inputs() {
            return Err("the checker takes only boxes, with no constraints between inputs");
        } else if let Some(chain) = as_checked.as_ref().and_then(Network::new) {
            query.model = Provable::Network(chain);
            (query.budget.is_traced, query.budget.nodes) = (true, options.node_budget.unwrap_or(u64::MAX));
            let again = query.first_unsafe(property.cases());
            found.trace = match again.stopped {
                None if again.unsafe_boxes.is_empty() => again.trace,
                None | Some(StopReason::Rounding) => {
                    return Err("it rests on a step that does not round, and the checker lets every step round");
                }
                _ => return Err("the budget ran out in a search with the checker's looser bounds"),
            };
        }
        Proof::new(found.trace, property.cases(), &model.absent())
    });
    Ok((Outcome { vacuous, ..Outcome::new(verdict, found.stats, start) }, proof))
}

/// Runs the paper's algorithm on `inputs` with a checker of your own, whatever engine is asked for.
pub fn verify_with(
    model: &Ensemble,
    inputs: &InputBox,
    checker: &impl Checker,
    options: &VerifyOptions,
) -> Result<Outcome> {
    let start = Instant::now();
    inputs.check_fits(model.inputs())?;
    let root = VoteCell::new(model, inputs.clone(), checker, options.tree_order, options.seed);
    let found = search(vec![root], &[inputs], Aim::Witness, &mut Budget::starting_now(options));
    let verdict = conclude(model.into(), &found, |input, output| {
        if checker.check(&InputBox::point(input), &InputBox::point(output)) == Check::Fail {
            return Ok(false);
        }
        Err(Error::new(format!("the checker fails a box, but not the input {input:?} in it"))
            .fix("answer Fail only when every input in the box fails"))
    })?;
    Ok(Outcome::new(verdict, found.stats, start))
}

/// The verdict of a search. `replay` confirms a witness, and tells whether it is a tie.
fn conclude(
    model: Provable,
    found: &Found,
    replay: impl FnOnce(&[f64], &[f64]) -> Result<bool>,
) -> Result<Verdict> {
    Ok(match (found.unsafe_boxes.first(), found.stopped) {
        (Some(inputs), _) => {
            let input = inputs.middle();
            let output = model.predict(&input);
            Verdict::Violated(Witness { tie: replay(&input, &output)?, input, output })
        }
        (None, Some(reason)) => {
            Verdict::Unknown(Undecided { reason, proved_share: 1.0 - found.undecided_share })
        }
        (None, None) => Verdict::Holds,
    })
}

pub(super) fn engine_fault(input: &[f64]) -> Error {
    Error::new(format!("the search found {input:?} unsafe, but prediction does not confirm it"))
        .of_kind(ErrorKind::Internal)
        .fix("this is a fault in acasxu: please report it, and use the vote engine meanwhile")
}

/// Searches of one model that share one budget.
pub struct Query<'a> {
    pub model: Provable<'a>,
    pub options: VerifyOptions,
    pub budget: Budget,
}

impl<'a> Query<'a> {
    pub fn new(model: impl Into<Provable<'a>>, options: &VerifyOptions) -> Self {
        Self {
            model: model.into(),
            options: options.clone(),
            budget: Budget::starting_now(options),
        }
    }

    /// Looks for one box of inputs that violate their case.
    pub fn first_unsafe(&mut self, cases: &[Case]) -> Found {
        self.search(cases, Aim::Witness)
    }

    /// Lists all such inputs. The boxes are disjoint if those of the cases are.
    pub fn all_unsafe(&mut self, cases: &[Case]) -> Found {
        self.search(cases, Aim::Everything)
    }

    fn search(&mut self, cases: &[Case], aim: Aim) -> Found {
        self.model.search(cases, aim, &self.options, &mut self.budget)
    }
}
