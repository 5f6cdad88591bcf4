//! Cutting each input into at most 256 ranges, so that a value becomes a byte.

use acasxu_core::Dataset;
use rayon::prelude::*;

use super::MAX_INPUTS;

/// The borders are placed by at most about this many rows.
const SURVEYED_ROWS: usize = 100_000;

/// The bins of one row.
pub(super) type Bins = [u8; MAX_INPUTS];

/// For each input, the highest value of every bin but the last, then infinities.
pub(super) struct Borders(Vec<[f32; 256]>);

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
            quantiles(values, bins)
        };
        Self((0..data.inputs()).into_par_iter().map(of_input).collect())
    }

    pub fn inputs(&self) -> usize {
        self.0.len()
    }

    /// How many borders `input` has.
    pub fn count(&self, input: usize) -> usize {
        self.0[input].partition_point(|border| border.is_finite())
    }

    /// The highest value in `bin`.
    pub fn border(&self, input: usize, bin: u8) -> f32 {
        self.0[input][usize::from(bin)]
    }

    /// The bins of each row of `data`.
    pub fn bins(&self, data: &Dataset) -> Vec<Bins> {
        /// Binary searches side by side, so that none waits for its own loads.
        const SEARCHES: usize = 8;
        let (inputs, mut all) = (self.inputs(), vec![Bins::default(); data.len()]);
        let groups = all.par_chunks_mut(SEARCHES).zip(data.rows().par_chunks(SEARCHES * inputs));
        groups.with_min_len(512).for_each(|(bins, rows)| {
            for (input, borders) in self.0.iter().enumerate() {
                let values: [f32; SEARCHES] =
                    std::array::from_fn(|row| *rows.get(row * inputs + input).unwrap_or(&0.0));
                let mut found = [0; SEARCHES];
                for half in (0..u8::BITS).rev().map(|bit| 1 << bit) {
                    for (bin, &x) in found.iter_mut().zip(&values) {
                        let is_above = borders[(*bin + half - 1) % borders.len()] < x;
                        *bin = std::hint::select_unpredictable(is_above, *bin + half, *bin);
                    }
                }
                bins.iter_mut().zip(found).for_each(|(bins, bin)| bins[input] = bin as u8);
            }
        });
        all
    }
}

/// Borders that share the weight evenly among `bins`, as far as equal values allow.
fn quantiles(mut values: Vec<(f32, f64)>, bins: usize) -> [f32; 256] {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut borders = [f32::INFINITY; 256];
    let mut placed = 0;
    let mut unbinned: f64 = values.iter().map(|value| value.1).sum();
    let mut in_bin = 0.0;
    for (&(value, weight), &(next, _)) in values.iter().zip(&values[1..]) {
        in_bin += weight;
        if value < next && placed + 1 < bins && in_bin * (bins - placed) as f64 >= unbinned {
            borders[placed] = value.midpoint(next).min(next.next_down());
            placed += 1;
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
            let all = quantiles(values.iter().map(|&value| (value, 1.0)).collect(), bins);
            all.into_iter().filter(|border| border.is_finite()).collect::<Vec<_>>()
        };
        assert_eq!(borders(&[5.0, 0.0, 1.0, 2.0, 3.0, 4.0], 3), [1.5, 3.5]);
        assert_eq!(borders(&[0.0, 0.0, 0.0, 0.0, 1.0, 2.0], 3), [0.5, 1.5]);
        assert_eq!(borders(&[1.0, 1f32.next_up()], 256), [1.0]);
        assert_eq!(borders(&[7.0; 9], 256), [0.0; 0]);
    }
}
