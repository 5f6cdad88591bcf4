//! Constants as the graph uses them, and the shapes that values take on their way.

use acasxu_core::Result;

use super::graph::Graph;
use super::proto::{DOUBLE, FLOAT, Operator};

/// How many operators may stand between a stored tensor and its use.
const LONGEST_DETOUR: usize = 8;

/// Numbers in row-major order.
pub(super) struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// How many values a shape holds.
pub(super) fn size(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, &length| size.saturating_mul(length))
}

impl Array {
    pub fn list(values: Vec<f64>) -> Self {
        Self { shape: vec![values.len()], values }
    }

    /// Its value for each place of `shape`, by NumPy's broadcasting, unless that would need more
    /// places. `shape` gains the leading axes that it lacks.
    pub fn spread(&self, shape: &mut Vec<usize>) -> Option<Vec<f64>> {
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
        let strides = order.iter().map(|&axis| size(&self.shape[axis + 1..])).collect();
        Self { values: self.gathered(&shape, strides), shape }
    }

    /// The values for `shape`, where a step along each axis is that many places in our own.
    fn gathered(&self, shape: &[usize], strides: Vec<usize>) -> Vec<f64> {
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

impl Graph<'_> {
    /// The constant that `operator` takes in this place, if it takes one there.
    pub fn argument(&self, operator: &Operator, place: usize) -> Result<Option<Array>> {
        self.argument_within(operator, place, LONGEST_DETOUR)
    }

    fn argument_within(&self, user: &Operator, at: usize, steps: usize) -> Result<Option<Array>> {
        let Some(name) = user.input.get(at) else { return Ok(None) };
        if let Some(tensor) = self.constants.get(name.as_str()) {
            let shape = tensor.dims.iter().map(|&length| length as usize).collect();
            return Ok(Some(Array { values: tensor.values()?, shape }));
        }
        let Some(operator) = self.maker(name).filter(|_| steps > 0) else { return Ok(None) };
        if operator.op_type == "Constant" {
            let mut values = operator.reals("value_floats")?;
            values.extend(operator.float("value_float").map(f64::from));
            values.extend(operator.ints("value_ints").iter().map(|&n| n as f64));
            return Ok(Some(Array::list(values)));
        }
        let Some(array) = self.argument_within(operator, 0, steps - 1)? else { return Ok(None) };
        Ok(match (&*operator.op_type, operator.int("to").map(|to| to as i32)) {
            ("Cast", Some(DOUBLE)) => Some(array),
            ("Cast", Some(FLOAT)) => {
                let values = array.values.iter().map(|&value| f64::from(value as f32)).collect();
                Some(Array { values, ..array })
            }
            ("Transpose", _) => {
                axis_order(operator, array.shape.len()).map(|o| array.transposed(&o))
            }
            _ => {
                let setting = self.argument_within(operator, 1, steps - 1)?;
                reshaped(operator, setting, &array.shape, 1).map(|shape| Array { shape, ..array })
            }
        })
    }
}

/// The order of axes that a `Transpose` gives.
fn axis_order(operator: &Operator, rank: usize) -> Option<Vec<usize>> {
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

/// The shape after an operator that keeps all values in their order, given its second argument.
/// The axis of a fixed `batch` of rows counts as 1.
pub(super) fn reshaped(
    operator: &Operator,
    setting: Option<Array>,
    shape: &[usize],
    batch: usize,
) -> Option<Vec<usize>> {
    let (rank, width) = (shape.len(), size(shape));
    let is_computed = setting.is_none() && operator.input.len() > 1;
    let attribute = || [operator.ints("axes"), operator.ints("shape")].concat();
    let list: Vec<i64> =
        setting.map_or_else(attribute, |array| array.values.iter().map(|&n| n as i64).collect());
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
        "Unsqueeze" if list.len() <= LONGEST_DETOUR => {
            let (rank, mut old) = (rank + list.len(), shape.iter().copied());
            let length = |at| if is_listed(at, rank) { Some(1) } else { old.next() };
            (0..rank).map(length).collect::<Option<_>>()?
        }
        // As `x.view(x.size(0), -1)` is exported.
        "Reshape" if is_computed => vec![1, width],
        "Reshape" => {
            let length = |(at, &length): (usize, &i64)| match length {
                0 => shape.get(at).copied(),
                -1 => Some(1),
                _ if at == 0 && length as usize == batch => Some(1),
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
