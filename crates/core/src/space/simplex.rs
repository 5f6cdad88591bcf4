//! Small linear programs over a box, by the dual simplex method.
//!
//! Nothing here is exact. A caller treats the point as a guess, and the multipliers as advice that
//! it checks in its own arithmetic.

use super::Interval;

/// What counts as zero, in rows that are scaled to a largest entry of 1.
const TOLERANCE: f64 = 1e-11;

pub(crate) struct Solution {
    /// Whether no point of the box seems to meet all rows.
    pub is_infeasible: bool,
    pub point: Vec<f64>,
    /// One for each row, and none negative. The rows' sum under these shows that there is no point,
    /// or else, added to the costs, that none costs less.
    pub multipliers: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Variable {
    /// How far a row is from being broken.
    Slack(usize),
    /// How far an input is from one end of its side, from 0 to 1.
    Input { input: usize, from_top: bool },
}

/// Minimises `costs · x` within `sides`. Each of `rows` is a slope for each input and then an offset,
/// and must be at most zero.
pub(crate) fn minimise(costs: &[f64], rows: &[f64], sides: &[Interval]) -> Solution {
    let (inputs, width) = (sides.len(), sides.len() + 1);
    let count = rows.len() / width;
    // Each row gives its basic variable as a sum over the others, plus the last entry. The costs
    // come last, and stay at or above zero.
    let (mut table, mut scales) = (Vec::with_capacity(rows.len() + width), Vec::new());
    for row in rows.chunks_exact(width) {
        let along = row.iter().zip(sides).map(|(slope, side)| slope * side.width());
        let at_bottom = row.iter().zip(sides).map(|(slope, side)| slope * side.lo).sum::<f64>();
        let scale = along.clone().fold(1e-200, |most: f64, each| most.max(each.abs()));
        table.extend(along.chain([at_bottom + row[inputs]]).map(|entry| -entry / scale));
        scales.push(scale);
    }
    table.extend(costs.iter().zip(sides).map(|(cost, side)| cost * side.width()).chain([0.0]));
    let mut basic = Vec::from_iter((0..count).map(Variable::Slack));
    let mut others = Vec::new();
    for input in 0..inputs {
        let from_top = table[count * width + input] < 0.0;
        others.push(Variable::Input { input, from_top });
        for entries in table.chunks_exact_mut(width).filter(|_| from_top) {
            entries[inputs] += entries[input];
            entries[input] = -entries[input];
        }
    }
    let mut stuck = None;
    for _ in 0..20 + 4 * (inputs + count) {
        let excess = |row: usize| match (basic[row], table[row * width + inputs]) {
            (Variable::Input { .. }, value) if value > 1.0 => value - 1.0,
            (_, value) => -value,
        };
        let broken = (0..count).filter(|&row| excess(row) > TOLERANCE);
        let Some(row) = broken.max_by(|&a, &b| excess(a).total_cmp(&excess(b))) else { break };
        let own = &mut table[row * width..][..width];
        if let (Variable::Input { from_top, .. }, true) = (&mut basic[row], own[inputs] > 1.0) {
            *from_top = !*from_top;
            own.iter_mut().for_each(|entry| *entry = -*entry);
            own[inputs] += 1.0;
        }
        // Of columns that cost the same, the one with the largest entry is the steadiest.
        let ratio = |at: usize| (table[count * width + at] + 1e-200) / table[row * width + at];
        let useful = (0..inputs).filter(|at| table[row * width + at] > TOLERANCE);
        let Some(column) = useful.min_by(|&a, &b| ratio(a).total_cmp(&ratio(b))) else {
            stuck = Some(row);
            break;
        };
        pivot(&mut table, width, row, column);
        table[count * width..].iter_mut().for_each(|cost| *cost = cost.max(0.0));
        std::mem::swap(&mut basic[row], &mut others[column]);
    }
    let (mut point, mut multipliers) = (vec![0.0; inputs], vec![0.0; count]);
    let values = basic.iter().zip(table.chunks_exact(width).map(|entries| entries[inputs]));
    for (&variable, value) in values.chain(others.iter().zip(std::iter::repeat(0.0))) {
        if let Variable::Input { input, from_top } = variable {
            let (side, step) = (sides[input], value * sides[input].width());
            point[input] = side.nearest(if from_top { side.hi - step } else { side.lo + step });
        }
    }
    let (sign, row) = stuck.map_or((1.0, count), |row| (-1.0, row));
    let entries = others.iter().zip(table[row * width..].iter().map(|entry| sign * entry));
    for (&variable, entry) in entries.chain(stuck.map(|row| (&basic[row], 1.0))) {
        if let Variable::Slack(row) = variable {
            multipliers[row] =
                Some(entry / scales[row]).filter(|m| *m > 0.0 && m.is_finite()).unwrap_or(0.0);
        }
    }
    Solution { is_infeasible: stuck.is_some(), point, multipliers }
}

fn pivot(table: &mut [f64], width: usize, row: usize, column: usize) {
    let (before, rest) = table.split_at_mut(row * width);
    let (own, after) = rest.split_at_mut(width);
    let scale = -1.0 / std::mem::replace(&mut own[column], -1.0);
    own.iter_mut().for_each(|entry| *entry *= scale);
    for entries in before.chunks_exact_mut(width).chain(after.chunks_exact_mut(width)) {
        let factor = std::mem::take(&mut entries[column]);
        if factor != 0.0 {
            entries.iter_mut().zip(&*own).for_each(|(entry, own)| *entry += factor * own);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    /// A point that is feasible and multipliers that reach its cost prove each other optimal.
    #[test]
    fn the_multipliers_certify_the_answer() {
        let (mut random, mut infeasible) = (crate::random::stream(1, &[]), 0);
        for _ in 0..500 {
            let (inputs, count) = (random.gen_range(1..6), random.gen_range(1..7));
            let mut values =
                |count| Vec::from_iter((0..count).map(|_| random.gen_range(-3..4).into()));
            let (costs, rows): (Vec<f64>, Vec<f64>) =
                (values(inputs), values(count * (inputs + 1)));
            let found = minimise(&costs, &rows, &vec![Interval::new(-1.0, 2.0); inputs]);
            let at_point =
                |row: &[f64]| row.iter().zip(&found.point).map(|(a, x)| a * x).sum::<f64>();
            let mut sum = if found.is_infeasible { vec![0.0; inputs] } else { costs.clone() };
            sum.push(0.0);
            for (row, multiplier) in rows.chunks(inputs + 1).zip(&found.multipliers) {
                sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum += multiplier * entry);
                assert!(found.is_infeasible || at_point(row) + row[inputs] < 1e-9);
            }
            let least = sum[inputs] + sum[..inputs].iter().map(|a| (2.0 * a).min(-a)).sum::<f64>();
            let goal = if found.is_infeasible { 1e-9 } else { at_point(&costs) - 1e-9 };
            assert!(least > goal, "{costs:?} {rows:?}");
            infeasible += usize::from(found.is_infeasible);
        }
        assert!((50..450).contains(&infeasible));
    }
}
