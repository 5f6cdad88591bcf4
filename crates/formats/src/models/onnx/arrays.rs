//! Constants, and the shapes that values take on their way.

use super::proto::Operator;

/// Numbers or neurons in row-major order.
#[derive(Clone)]
pub(super) struct Array<T = f64> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

/// How many values a shape holds.
pub(super) fn size(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, &length| size.saturating_mul(length))
}

impl Array {
    pub fn list(values: Vec<f64>) -> Self {
        Self { shape: vec![values.len()], values }
    }

    pub fn map(mut self, change: impl Fn(f64) -> f64) -> Self {
        self.values.iter_mut().for_each(|value| *value = change(*value));
        self
    }
}

impl<T: Copy + Default> Array<T> {
    /// With only these `places` along `axis`, in this order.
    pub fn picked(&self, axis: usize, places: &[usize]) -> Self {
        let (inner, mut shape) = (size(&self.shape[axis + 1..]), self.shape.clone());
        let blocks = self.values.chunks(inner * shape[axis]);
        let values =
            blocks.flat_map(|block| places.iter().flat_map(|at| &block[at * inner..][..inner]));
        shape[axis] = places.len();
        Self { shape, values: values.copied().collect() }
    }

    /// `parts` one after another along `axis`, if their other axes agree.
    pub fn joined(parts: &[Self], axis: usize) -> Option<Self> {
        let mut shape = parts.first()?.shape.clone();
        let fits = |part: &Self| {
            let is_same = |at: usize| at == axis || part.shape[at] == shape[at];
            part.shape.len() == shape.len() && (0..shape.len()).all(is_same)
        };
        (axis < shape.len() && parts.iter().all(fits)).then_some(())?;
        shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
        let mut values = Vec::new();
        for (block, part) in
            (0..size(&shape[..axis])).flat_map(|at| parts.iter().map(move |it| (at, it)))
        {
            let length = size(&part.shape[axis..]);
            values.extend(&part.values[block * length..][..length]);
        }
        Some(Self { shape, values })
    }

    /// Its value for each place of `shape`, by NumPy's broadcasting, unless that would need more
    /// places. `shape` gains the leading axes that it lacks.
    pub fn spread(&self, shape: &mut Vec<usize>) -> Option<Vec<T>> {
        let rank = shape.len().max(self.shape.len());
        let padded = |shape: &[usize]| [&vec![1; rank - shape.len()][..], shape].concat();
        let (own, wanted) = (padded(&self.shape), padded(shape));
        if own.iter().zip(&wanted).any(|(&own, &wanted)| own != 1 && own != wanted) {
            return None;
        }
        let stride = |axis: usize| if own[axis] == 1 { 0 } else { size(&own[axis + 1..]) };
        *shape = wanted;
        Some(self.gathered(shape, (0..rank).map(stride).collect()))
    }

    /// With its axes in another `order`.
    pub fn transposed(&self, order: &[usize]) -> Self {
        let shape: Vec<usize> = order.iter().map(|&axis| self.shape[axis]).collect();
        if let (&[rows, columns], [1, 0]) = (&self.shape[..], order) {
            // A few rows at a time, so that a large matrix is read and written in whole lines.
            let mut values = vec![T::default(); self.values.len()];
            for first in (0..rows).step_by(32) {
                for (column, turned) in values.chunks_exact_mut(rows).enumerate() {
                    for (value, row) in turned[first..].iter_mut().zip(first..first + 32) {
                        *value = self.values[row * columns + column];
                    }
                }
            }
            return Self { shape, values };
        }
        let strides = order.iter().map(|&axis| size(&self.shape[axis + 1..])).collect();
        Self { values: self.gathered(&shape, strides), shape }
    }

    /// The values for `shape`, where a step along each axis is that many places in our own.
    fn gathered(&self, shape: &[usize], strides: Vec<usize>) -> Vec<T> {
        let value = |mut at: usize| {
            let mut place = 0;
            for (length, stride) in shape.iter().zip(&strides).rev() {
                place += at % length * stride;
                at /= length;
            }
            self.values[place]
        };
        (0..size(shape)).map(value).collect()
    }
}

/// The order of axes that a `Transpose` gives.
pub(super) fn axis_order(operator: &Operator, rank: usize) -> Option<Vec<usize>> {
    let mut order: Vec<usize> = operator.ints("perm").iter().map(|&axis| axis as usize).collect();
    if order.is_empty() {
        order = (0..rank).rev().collect();
    }
    (order.len() == rank && (0..rank).all(|axis| order.contains(&axis))).then_some(order)
}

/// An axis that may be counted from the end.
pub(super) fn axis(stored: i64, rank: usize) -> Option<usize> {
    usize::try_from(if stored < 0 { stored + rank as i64 } else { stored }).ok()
}

/// The shape after an operator that keeps all values in their order, given its axes or its shape.
pub(super) fn reshaped(operator: &Operator, list: Vec<i64>, shape: &[usize]) -> Option<Vec<usize>> {
    let (rank, width) = (shape.len(), size(shape));
    let is_listed = |at: usize, rank: usize| list.iter().any(|&n| axis(n, rank) == Some(at));
    let new: Vec<usize> = match &*operator.op_type {
        "Identity" | "Dropout" => shape.to_vec(),
        "Flatten" => {
            let (rows, row) =
                shape.split_at_checked(axis(operator.int("axis").unwrap_or(1), rank)?)?;
            vec![size(rows), size(row)]
        }
        "Squeeze" => {
            let goes =
                |at: usize| if list.is_empty() { shape[at] == 1 } else { is_listed(at, rank) };
            (0..rank).filter(|&at| !goes(at)).map(|at| shape[at]).collect()
        }
        "Unsqueeze" if list.len() <= 8 => {
            let (rank, mut old) = (rank + list.len(), shape.iter().copied());
            let length = |at| if is_listed(at, rank) { Some(1) } else { old.next() };
            (0..rank).map(length).collect::<Option<_>>()?
        }
        "Reshape" => {
            let length = |(at, &length): (usize, &i64)| match length {
                0 if operator.int("allowzero").unwrap_or(0) == 0 => shape.get(at).copied(),
                -1 => Some(1),
                _ => length.try_into().ok(),
            };
            let mut new: Vec<usize> = list.iter().enumerate().map(length).collect::<Option<_>>()?;
            if let Some(free) = list.iter().position(|&length| length == -1) {
                new[free] = width.checked_div(size(&new))?;
            }
            new
        }
        "Transpose" => {
            let order = axis_order(operator, rank)?;
            let keeps_order = order.iter().filter(|&&axis| shape[axis] > 1).is_sorted();
            keeps_order.then(|| order.iter().map(|&axis| shape[axis]).collect())?
        }
        _ => return None,
    };
    (size(&new) == width).then_some(new)
}
