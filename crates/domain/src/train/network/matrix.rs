//! Small matrices, and the one product that all of training is made of.
//!
//! Each sum is a chain of fused multiply-adds in the order of its terms. A vector holds sixteen
//! sums and never parts of one, so every instruction set gives the same bits.

use acasxu_core::simd::{LANES, Lanes, Line, Simd, Vector, dispatch};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

const LINE: usize = 2 * LANES;

/// The rows of a product whose sums are in registers at once.
const BLOCK: usize = 4;

/// Values row after row. Both sides are padded to whole lines, with values that no sum reads.
#[derive(Clone)]
pub(super) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    lines: Vec<Line>,
}

/// What becomes of the sums of a product.
#[derive(Clone, Copy)]
pub(super) enum Finish<'a> {
    Store,
    /// They are added to what is there.
    Add,
    Relu,
    /// They are zero wherever this matrix is not positive.
    Masked(&'a Matrix),
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let lines = rows.next_multiple_of(LINE) * columns.div_ceil(LINE);
        Self { rows, columns, lines: vec![Line::default(); lines] }
    }

    pub fn from_fn(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for row in 0..rows {
            matrix.row_mut(row).iter_mut().zip(0..).for_each(|(to, at)| *to = value(row, at));
        }
        matrix
    }

    fn stride(&self) -> usize {
        self.columns.div_ceil(LINE)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[row * self.stride() * LINE..][..self.columns]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let first = row * self.stride() * LINE;
        &mut bytemuck::cast_slice_mut(&mut self.lines)[first..][..self.columns]
    }

    /// All rows with their padding, for work on one value at a time.
    pub fn values_mut(&mut self) -> &mut [f32] {
        let used = self.rows * self.stride();
        bytemuck::cast_slice_mut(&mut self.lines[..used])
    }

    /// Makes this `left` times `right`. If the two differ in rows, the last are left out.
    pub fn multiply(&mut self, left: &Self, right: &Self, finish: Finish<'_>) {
        assert!(left.columns == right.rows && right.columns == self.columns);
        dispatch!(multiply(left, right, self, finish));
    }

    pub fn times(&self, right: &Self) -> Self {
        let mut product = Self::zeros(self.rows, right.columns);
        product.multiply(self, right, Finish::Store);
        product
    }

    /// Makes this the transpose of `other`.
    pub fn transpose(&mut self, other: &Self) {
        assert!((self.rows, self.columns) == (other.columns, other.rows));
        dispatch!(transpose(other, self));
    }

    pub fn transposed(&self) -> Self {
        let mut transposed = Self::zeros(self.columns, self.rows);
        transposed.transpose(self);
        transposed
    }
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, left: &Matrix, right: &Matrix, to: &mut Matrix, finish: Finish<'_>) {
    let (zero, stride, terms) = (f32x16::splat(simd, 0.0), to.stride(), left.columns);
    for first in (0..to.rows.min(left.rows)).step_by(BLOCK) {
        let factors =
            [left.row(first), left.row(first + 1), left.row(first + 2), left.row(first + 3)];
        for line in 0..stride {
            let mut sums = [zero; BLOCK];
            for (term, lines) in (0..terms).zip(right.lines.chunks_exact(stride)) {
                let values = lines[line].get(simd);
                for row in 0..BLOCK {
                    let factor = f32x16::splat(simd, factors[row][term]);
                    sums[row] = values.mul_add_precise(factor, sums[row]);
                }
            }
            for (row, sum) in sums.into_iter().enumerate() {
                let at = (first + row) * stride + line;
                let value = match finish {
                    Finish::Store => sum,
                    Finish::Add => sum + to.lines[at].get(simd),
                    Finish::Relu => sum.simd_gt(zero).select(sum, zero),
                    Finish::Masked(by) => by.lines[at].get(simd).simd_gt(zero).select(sum, zero),
                };
                to.lines[at].set(value);
            }
        }
    }
}

#[inline(always)]
fn transpose<S: Simd>(simd: S, from: &Matrix, to: &mut Matrix) {
    let (across, down) = (2 * from.stride(), 2 * to.stride());
    let source: &[Lanes] = bytemuck::cast_slice(&from.lines);
    let target: &mut [Lanes] = bytemuck::cast_slice_mut(&mut to.lines);
    for row in 0..from.rows.div_ceil(LANES) {
        for column in 0..from.columns.div_ceil(LANES) {
            let mut square = [simd.splat(0.0); LANES];
            for (at, vector) in square.iter_mut().enumerate() {
                *vector = simd.load(&source[(row * LANES + at) * across + column]);
            }
            for (at, vector) in Vector::transpose(square).into_iter().enumerate() {
                target[(column * LANES + at) * down + row] = vector.store();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use acasxu_core::simd::on_every_path;

    use super::*;

    #[test]
    fn every_path_gives_the_product_of_the_definition() {
        let wave = |row: usize, column: usize| ((7 * row + 3 * column) as f32).sin();
        for (rows, terms, columns) in [(1, 1, 1), (5, 33, 17), (18, 6, 64)] {
            let (left, right) =
                (Matrix::from_fn(rows, terms, wave), Matrix::from_fn(columns, terms, wave));
            let sum = |row, column| {
                (0..terms).fold(0.0, |sum, at| wave(row, at).mul_add(wave(column, at), sum))
            };
            let expected = Matrix::from_fn(rows, columns, sum);
            for found in on_every_path(|| left.times(&right.transposed())) {
                assert!((0..rows).all(|row| found.row(row) == expected.row(row)));
            }
        }
    }
}
