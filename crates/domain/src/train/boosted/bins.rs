//! Cutting each input into at most 256 ranges, so that a value becomes a byte.

use acasxu_core::Dataset;
use acasxu_core::space::Ladder;
use rayon::prelude::*;

use super::MAX_INPUTS;

/// The borders are placed by at most about this many rows.
const SURVEYED_ROWS: usize = 100_000;

/// The bins of one row.
pub(super) type Bins = [u8; MAX_INPUTS];

/// For each input, the highest value of every bin but the last.
pub(super) struct Borders(Vec<Ladder>);

impl Borders {
    /// Borders at quantiles. Half of the weight goes to the rows without the commonest label, so
    /// that bins are narrow where the label changes.
    pub fn new(data: &Dataset, bins: usize) -> Self {
        let counts = data.label_counts();
        let commonest = (0..counts.len()).max_by_key(|&label| counts[label]).unwrap_or(0);
        let others = data.len() - counts[commonest];
        let is_other = |&row: &usize| usize::from(data.labels()[row]) != commonest;
        let every = |rows: usize| rows.div_ceil(SURVEYED_ROWS / 2).max(1);
        let any_rows: Vec<usize> = (0..data.len()).step_by(every(data.len())).collect();
        let other_rows: Vec<usize> =
            (0..data.len()).filter(is_other).step_by(every(others)).collect();
        let of_input = |input| {
            let mut values = Vec::new();
            for rows in [&any_rows, &other_rows] {
                // A handful of rows must not take half of the borders.
                let weight = 1.0 / rows.len().max(bins) as f64;
                // Plain numbers sort faster, and leave `quantiles` only two runs to merge.
                let mut own = Vec::from_iter(rows.iter().map(|&row| data.row(row)[input]));
                own.sort_unstable_by(f32::total_cmp);
                values.extend(own.into_iter().map(|value| (value, weight)));
            }
            Ladder::new(quantiles(values, bins))
        };
        Self((0..data.inputs()).into_par_iter().map(of_input).collect())
    }

    pub fn inputs(&self) -> usize {
        self.0.len()
    }

    /// How many borders `input` has.
    pub fn count(&self, input: usize) -> usize {
        self.0[input].thresholds().len()
    }

    /// The highest value in `bin`.
    pub fn border(&self, input: usize, bin: u8) -> f64 {
        self.0[input].thresholds()[usize::from(bin)]
    }

    /// The bins of each row of `data`.
    pub fn bins(&self, data: &Dataset) -> Vec<Bins> {
        let of_row = |row: &[f32]| {
            let bins = self.0.iter().zip(row).map(|(borders, &x)| borders.rank(x.into()) as u64);
            bins.rfold(0, |later, bin| later << 8 | bin).to_le_bytes()
        };
        data.rows().par_chunks_exact(self.inputs()).with_min_len(4096).map(of_row).collect()
    }
}

/// Borders that share the weight evenly among `bins`, as far as equal values allow.
fn quantiles(mut values: Vec<(f32, f64)>, bins: usize) -> Vec<f64> {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut borders = Vec::new();
    let mut unbinned: f64 = values.iter().map(|value| value.1).sum();
    let mut in_bin = 0.0;
    for (&(value, weight), &(next, _)) in values.iter().zip(&values[1..]) {
        in_bin += weight;
        let left = bins - borders.len();
        if value < next && left > 1 && in_bin * left as f64 >= unbinned {
            borders.push(value.midpoint(next).min(next.next_down()).into());
            unbinned -= std::mem::take(&mut in_bin);
        }
    }
    borders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn borders_part_unequal_values_evenly() {
        let borders = |values: &[f32], bins| {
            quantiles(values.iter().map(|&value| (value, 1.0)).collect(), bins)
        };
        assert_eq!(borders(&[5.0, 0.0, 1.0, 2.0, 3.0, 4.0], 3), [1.5, 3.5]);
        assert_eq!(borders(&[0.0, 0.0, 0.0, 0.0, 1.0, 2.0], 3), [0.5, 1.5]);
        assert_eq!(borders(&[1.0, 1f32.next_up()], 256), [1.0]);
        assert_eq!(borders(&[7.0; 9], 256), [0.0; 0]);
    }
}
