//! Optimising over a box: maximum margins, and exact ranges.

use super::deadline::Deadline;
use super::options::VerifyOptions;
use super::query::{Query, engine_fault};
use crate::error::{Error, Result};
use crate::model::ensemble::Ensemble;
use crate::property::{Case, Condition, Relation};
use crate::space::{InputBox, Interval, last_float_where};

const LARGEST_WEIGHT: f64 = 1e200;

/// The values that a weighted sum of outputs takes over a box.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutputRange {
    /// No value lies outside these bounds. An end that no `f64` can hold is rounded outward.
    pub bounds: Interval,
    /// The lowest and the highest value found. They equal `bounds` unless the budget ran out.
    pub reached: Interval,
    /// An input that gives the lowest value found.
    pub lowest_at: Vec<f64>,
    /// An input that gives the highest value found.
    pub highest_at: Vec<f64>,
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
pub fn output_range(
    model: &Ensemble,
    inputs: &InputBox,
    terms: &[(usize, f64)],
    options: &VerifyOptions,
) -> Result<OutputRange> {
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
    let is_exact = |found: &MaximumMargin| found.margin.lo == found.margin.hi;
    let relations = [Relation::AtMost, Relation::AtLeast];
    let mut ends = Deadline::starting_now(options).share(&relations, end, is_exact)?;
    let (below, above) = (ends.remove(0), ends.remove(0));
    Ok(OutputRange {
        bounds: Interval::new(0.0 - below.margin.hi, above.margin.hi),
        reached: Interval::new(0.0 - below.margin.lo, above.margin.lo),
        lowest_at: below.input,
        highest_at: above.input,
    })
}

/// The largest margin by which the condition of any of some cases is met.
pub(crate) struct MaximumMargin {
    /// From the margin at `input` to one that is proved never to be passed.
    pub margin: Interval,
    pub input: Vec<f64>,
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
    let bounds = model.bound_outputs(&hull);
    let ceiling = |(condition, _): &(Condition, _)| {
        least_not_passed(condition, &|more| more.over(&bounds) != Some(false))
    };
    // An infinite margin cannot be reached by steps, so the search starts at the highest ceiling.
    let ceilings = alike.iter().map(|each| (ceiling(each), &each.1[0]));
    let (ceiling, first) = ceilings.rev().max_by(|a, b| a.0.total_cmp(&b.0)).expect("as above");
    let mut input = first.inputs.middle();
    let mut margin = Interval::new(margin_at(&input), ceiling);
    let mut stride = 0.0_f64;
    loop {
        let close_enough = margin.lo + tolerance * margin.lo.abs();
        if margin.hi <= margin.lo || margin.hi <= close_enough || query.budget.is_late() {
            break;
        }
        let target = (margin.lo + stride).min(margin.middle()).max(close_enough);
        let target = target.min(margin.hi.next_down());
        let stricter = alike.iter().flat_map(|(condition, cases)| {
            let violation = condition.by_more_than(target);
            cases
                .iter()
                .map(move |c| Case { inputs: c.inputs.clone(), violation: violation.clone() })
        });
        let found = query.first_unsafe(&Vec::from_iter(stricter));
        if let Some(inputs) = found.unsafe_boxes.first() {
            input = inputs.middle();
            let reached = margin_at(&input);
            if reached <= target {
                return Err(engine_fault(&input));
            }
            stride = 2.0 * (reached - margin.lo);
            margin.lo = reached;
        } else if found.stopped.is_none() {
            margin.hi = target;
            stride = 0.0;
        } else {
            break;
        }
    }
    Ok(MaximumMargin { margin, input })
}
