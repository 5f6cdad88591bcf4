//! The smallest amounts to add to outputs so that they avoid an unsafe condition.

use microlp::{ComparisonOp, OptimizationDirection, Problem};

use crate::error::{Error, Result};
use crate::model::lowest;
use crate::property::{Condition, Inequality};
use crate::space::Interval;

/// How many choices of inequalities are tried for one box.
const MAX_ATTEMPTS: usize = 100_000;
/// How far past its bound a sum must be able to go, to count as strictly past it.
const STRICTLY: f64 = 1e-6;

/// Whether any outputs at all avoid `violation`.
pub(super) fn is_avoidable(violation: &Condition, outputs: usize) -> Result<bool> {
    let gap = |part: &Inequality| if part.strict { 0.0 } else { STRICTLY };
    Ok(solve(violation, &vec![Interval::point(0.0); outputs], gap)?.is_some())
}

/// Amounts that take all outputs within `bounds` clear of `violation`, with `gap` to spare.
pub(super) fn avoiding(
    violation: &Condition,
    bounds: &[Interval],
    gap: f64,
) -> Result<Option<Vec<f64>>> {
    solve(violation, bounds, |_| gap)
}

fn solve(
    violation: &Condition,
    bounds: &[Interval],
    gap: impl Fn(&Inequality) -> f64,
) -> Result<Option<Vec<f64>>> {
    let constraints = |clause| {
        let mut constraints: Vec<Constraint> = <[Inequality]>::iter(clause)
            .map(|part| Constraint::new(part, bounds, gap(part)))
            .collect();
        constraints.sort_by(|a, b| a.needed.total_cmp(&b.needed));
        constraints
    };
    let clauses: Vec<Vec<Constraint>> =
        violation.clauses.iter().map(|clause| constraints(clause)).collect();
    let best = lowest(&bounds.iter().map(|side| side.middle()).collect::<Vec<_>>());
    // Depth first over one constraint for each clause, the cheapest first.
    let mut pending = vec![(Vec::<&Constraint>::new(), vec![0.0; bounds.len()])];
    for _ in 0..MAX_ATTEMPTS {
        let Some((chosen, mut shift)) = pending.pop() else { return Ok(None) };
        if chosen.last().is_some_and(|constraint| !constraint.is_met_by(&shift)) {
            let Some(larger) = smallest(&chosen, bounds.len(), best) else { continue };
            shift = larger;
        }
        let Some(next) = clauses.get(chosen.len()) else { return Ok(Some(shift)) };
        // A clause that an earlier choice falsifies leaves nothing to choose.
        let settled = next.iter().position(|constraint| chosen.contains(&constraint));
        let choices = settled.map_or(&next[..], |at| &next[at..=at]);
        pending.extend(
            choices
                .iter()
                .rev()
                .map(|constraint| ([&chosen[..], &[constraint]].concat(), shift.clone())),
        );
    }
    Err(Error::new("the requirements leave too many alternatives to repair")
        .fix("repair with fewer or simpler properties"))
}

/// One way to falsify a clause: the weighted sum of the shifts must reach `needed`.
#[derive(PartialEq)]
struct Constraint {
    terms: Vec<(usize, f64)>,
    needed: f64,
}

impl Constraint {
    fn new(inequality: &Inequality, bounds: &[Interval], gap: f64) -> Self {
        let size = inequality.terms.iter().map(|term| term.1.abs()).fold(0.0, f64::max);
        let terms: Vec<_> =
            inequality.terms.iter().map(|&(y, weight)| (y, weight / size)).collect();
        let least =
            |&(y, weight): &(usize, f64)| (weight * bounds[y].lo).min(weight * bounds[y].hi);
        let spare = gap * terms.len() as f64;
        Self {
            needed: inequality.bound / size + spare - terms.iter().map(least).sum::<f64>(),
            terms,
        }
    }

    fn is_met_by(&self, shift: &[f64]) -> bool {
        self.terms.iter().map(|&(output, weight)| weight * shift[output]).sum::<f64>()
            >= self.needed
    }
}

/// The shifts that meet all `constraints` and do least to displace the `best` output.
fn smallest(constraints: &[&Constraint], outputs: usize, best: usize) -> Option<Vec<f64>> {
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let mut up_and_down = |output: usize| {
        let weights = if output == best { [100.0, 2.0] } else { [1.0, 3.0] };
        weights.map(|weight| problem.add_var(weight, (0.0, f64::INFINITY)))
    };
    let moves: Vec<_> = (0..outputs).map(&mut up_and_down).collect();
    for Constraint { terms, needed } in constraints {
        let signed = |&(y, weight): &(usize, f64)| [(moves[y][0], weight), (moves[y][1], -weight)];
        problem.add_constraint(
            terms.iter().flat_map(signed).collect::<Vec<_>>(),
            ComparisonOp::Ge,
            *needed,
        );
    }
    let solution = problem.solve().ok()?.into_solution().ok()?;
    Some(
        moves.iter().map(|&[up, down]| solution.var_value(up) - solution.var_value(down)).collect(),
    )
}
