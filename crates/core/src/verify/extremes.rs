//! Optimising over a box: maximum margins, and exact ranges.

use super::climb::Climb;
use super::deadline::Deadline;
use super::options::VerifyOptions;
use super::provable::Provable;
use super::query::{Query, engine_fault};
use super::remainder::Remainder;
use super::verdict::StopReason;
use crate::error::{Error, Result};
use crate::property::{Case, Condition, Relation};
use crate::random;
use crate::space::{InputBox, Interval, last_float_where};

const LARGEST_WEIGHT: f64 = 1e200;
/// A network's largest margin is found to within this many allowances for rounding.
const ALLOWANCES: f64 = 4.0;
/// The samples spent on improving each input that a search of a network finds.
const CLIMB: u64 = 2048;
/// For trees, the best input within this share of each side is looked for, with so many nodes.
const NEARBY: f64 = 1.0 / 8.0;
const NEARBY_NODES: u64 = 4000;

/// The values that a weighted sum of outputs takes over a box.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputRange {
    /// No value lies outside these bounds. An end that no `f64` can hold is rounded outward.
    pub bounds: Interval,
    /// The lowest and the highest value found. For trees they equal `bounds`, unless the budget
    /// ran out. For a network they differ by a few allowances for rounding.
    pub reached: Interval,
    /// An input that gives the lowest value found.
    pub lowest_at: Vec<f64>,
    /// An input that gives the highest value found.
    pub highest_at: Vec<f64>,
    /// Whether a larger budget would not narrow it.
    pub is_finished: bool,
}

impl OutputRange {
    /// Whether both ends were proved.
    pub fn is_exact(&self) -> bool {
        self.bounds == self.reached
    }
}

/// The range over `inputs` of a sum of `(output, weight)` terms: `[(0, 1.0)]` for one output, or
/// `[(0, 1.0), (3, -1.0)]` for a difference. The two ends share the timeout of `options`, and each
/// has its node budget.
///
/// ```
/// # use acasxu_core::*;
/// # fn example(model: &Ensemble, inputs: &InputBox) -> Result<()> {
/// let lead = [(0, 1.0), (3, -1.0)];
/// let range = output_range(model, inputs, &lead, &VerifyOptions::default())?;
/// println!("output 0 exceeds output 3 by at most {}", range.bounds.hi);
/// # Ok(()) }
/// ```
pub fn output_range<'a>(
    model: impl Into<Provable<'a>>,
    inputs: &InputBox,
    terms: &[(usize, f64)],
    options: &VerifyOptions,
) -> Result<OutputRange> {
    let model = model.into();
    inputs.check_fits(model.inputs())?;
    if let Some((output, _)) = terms.iter().find(|term| model.absent().get(term.0) != Some(&false))
    {
        return Err(Error::new(format!(
            "the model never gives output {output}, so it has no range"
        ))
        .fix("ask for outputs that the model has"));
    }
    if terms.iter().any(|term| term.1.abs() > LARGEST_WEIGHT) {
        return Err(Error::new("a weight is so large that the sum could overflow")
            .fix(format!("keep weights under {LARGEST_WEIGHT:e}")));
    }
    let end = |relation: &Relation, options: &VerifyOptions| {
        let violation = Condition::of(relation.inequality(terms, 0.0)?);
        let case = Case { inputs: inputs.clone(), violation };
        maximum_margin(&mut Query::new(model, options), &[case], 0.0)
    };
    let relations = [Relation::AtMost, Relation::AtLeast];
    let mut ends =
        Deadline::starting_now(options).share(&relations, end, |found| found.is_finished)?;
    let (below, above) = (ends.remove(0), ends.remove(0));
    Ok(OutputRange {
        bounds: Interval::new(0.0 - below.margin.hi, above.margin.hi),
        reached: Interval::new(0.0 - below.margin.lo, above.margin.lo),
        is_finished: below.is_finished && above.is_finished,
        lowest_at: below.input,
        highest_at: above.input,
    })
}

/// The largest margin by which the condition of any of some cases is met.
pub struct MaximumMargin {
    /// From the margin at `input` to one that is proved never to be passed.
    pub margin: Interval,
    pub input: Vec<f64>,
    /// Whether the budget sufficed.
    pub is_finished: bool,
}

/// Finds the largest margin, to within `tolerance` of its size, by asking for ever larger ones.
/// There must be at least one case.
pub(crate) fn maximum_margin(
    query: &mut Query,
    cases: &[Case],
    tolerance: f64,
) -> Result<MaximumMargin> {
    let model = query.model;
    let alike: Vec<(Condition, &[Case])> = cases
        .chunk_by(|a, b| a.violation == b.violation)
        .map(|alike| (alike[0].violation.without_absent(&model.absent()), alike))
        .collect();
    let least_not_passed =
        |condition: &Condition, is_passed: &dyn Fn(&Condition) -> bool| match last_float_where(
            |margin| is_passed(&condition.by_more_than(margin)),
        ) {
            f64::NEG_INFINITY => f64::NEG_INFINITY,
            passed => passed.next_up() + 0.0,
        };
    let margin_at = |input: &[f64]| {
        let output = model.predict(input);
        let covering = alike.iter().filter(|each| each.1.iter().any(|c| c.inputs.contains(input)));
        let each = covering.map(|each| least_not_passed(&each.0, &|more| more.is_met(&output)));
        each.fold(f64::NEG_INFINITY, f64::max)
    };
    let hull = InputBox::hull(Case::boxes(cases)).expect("there is a case");
    let budget = query.budget.clone();
    let bounds = model.bound_outputs_in_time(&hull, &budget);
    let ceiling = |condition: &Condition, bounds: &[Interval]| {
        least_not_passed(condition, &|more| more.over(bounds) != Some(false))
    };
    // How far the margin that can be proved at one input is above the one that is predicted.
    let allowance_at = |input: &[f64], margin: f64| {
        let bounds = model.bound_outputs_in_time(&InputBox::point(input), &budget);
        let covering = alike.iter().filter(|each| each.1.iter().any(|c| c.inputs.contains(input)));
        covering.map(|each| ceiling(&each.0, &bounds) - margin).fold(0.0, f64::max)
    };
    // An infinite margin cannot be reached by steps, so the search starts at the highest ceiling.
    let ceilings = alike.iter().map(|each| (ceiling(&each.0, &bounds), &each.1[0]));
    let (ceiling, first) = ceilings.rev().max_by(|a, b| a.0.total_cmp(&b.0)).expect("as above");
    let mut input = first.inputs.middle();
    let at_the_start = margin_at(&input);
    let mut margin = Interval::new(at_the_start, ceiling);
    let (mut stride, mut allowances, mut is_new) = (0.0_f64, ALLOWANCES, true);
    // A proof of a loose bound is wasted if the search ends in time. So while most of the time is
    // left, each search asks only whether the best input so far can be beaten.
    let mut is_direct = query.options.node_budget.is_none();
    if is_direct && let (Some(end), Some(time)) = (budget.deadline, query.options.timeout) {
        query.budget.deadline = end.checked_sub(time / 4);
    }
    // Each later target is above the margin of a witness, so what its search proved still holds.
    let mut remainder = Remainder::default();
    let is_resumed = matches!(cases, [case] if case.violation.clauses.len() == 1);
    let is_finished = loop {
        if (is_direct || !model.is_decided_exactly()) && std::mem::take(&mut is_new) {
            let higher = climb_from(query, cases, &input)?;
            if margin_at(&higher) > margin.lo {
                (margin.lo, input) = (margin_at(&higher), higher);
            }
        }
        if is_direct && query.budget.is_late() {
            (is_direct, query.budget.deadline) = (false, budget.deadline);
        }
        let mut close_enough = margin.lo + tolerance * margin.lo.abs();
        if !model.is_decided_exactly() {
            let resolution = allowances * allowance_at(&input, margin.lo);
            if resolution.is_infinite() && budget.is_late() {
                break false;
            }
            close_enough = close_enough.max(margin.lo + resolution);
            // A loose bound is worth having if the budget runs out. It is cheaper to prove only
            // while it is loose beside the differences between margins, or once the direct search
            // has shown that the tightest is out of reach.
            let rise = query.options.node_budget.map_or(0.0, |_| margin.lo - at_the_start);
            let spread = rise.max(16.0 * resolution);
            stride =
                Some(margin.width().min(f64::MAX) / 16.0).filter(|&s| s > spread).unwrap_or(0.0);
        }
        if margin.hi <= margin.lo || margin.hi <= close_enough {
            break true;
        } else if query.budget.is_late() {
            break false;
        }
        let loose = (margin.lo + stride).min(margin.middle());
        let target = if is_direct { close_enough } else { loose.max(close_enough) };
        let target = target.min(margin.hi.next_down());
        let stricter = alike.iter().flat_map(|(condition, cases)| {
            let violation = condition.by_more_than(target);
            cases
                .iter()
                .map(move |c| Case { inputs: c.inputs.clone(), violation: violation.clone() })
        });
        let found = match Vec::from_iter(stricter) {
            stricter if is_resumed => remainder.search(query, &stricter),
            stricter => query.first_unsafe(&stricter),
        };
        if let Some(inputs) = found.unsafe_boxes.first() {
            remainder.keep(&found);
            input = inputs.middle();
            let reached = margin_at(&input);
            if reached <= target {
                return Err(engine_fault(&input));
            }
            stride = 2.0 * (reached - margin.lo);
            (margin.lo, is_new) = (reached, true);
        } else if found.stopped.is_none() {
            margin.hi = target;
            stride = 0.0;
        } else if found.stopped == Some(StopReason::Rounding) && allowances < 1e9 {
            allowances *= 4.0;
        } else if is_direct && query.budget.is_late() {
            stride = margin.width().min(f64::MAX) / 16.0;
        } else {
            break false;
        }
    };
    Ok(MaximumMargin { margin, input, is_finished })
}

/// An input of `cases` whose margin is about that of `input` or larger.
fn climb_from(query: &Query, cases: &[Case], input: &[f64]) -> Result<Vec<f64>> {
    let case = cases.iter().find(|case| case.inputs.contains(input)).unwrap_or(&cases[0]);
    if query.model.is_decided_exactly() {
        let near = |(side, &x): (&Interval, &f64)| {
            let reach = NEARBY * side.width().min(f64::MAX);
            side.intersect(Interval::new(x - reach, x + reach))
        };
        let inputs = InputBox::new(case.inputs.iter().zip(input).map(near));
        let mut nearby = Query::new(query.model, &query.options.with_node_budget(NEARBY_NODES));
        nearby.budget.deadline = query.budget.deadline;
        return Ok(maximum_margin(&mut nearby, &[Case { inputs, ..case.clone() }], 0.0)?.input);
    }
    let random = random::stream(query.options.seed, &[]);
    let mut climb = Climb::new(query.model.predictor(), case, random);
    climb.consider(input)?;
    climb.run(CLIMB, CLIMB / 8, |_| query.budget.is_late())?;
    Ok(climb.best.map_or_else(|| input.to_vec(), |peak| peak.input))
}
