//! One row of inputs on its way through a graph: its shape, and the constants that it meets.

use std::cell::Cell;
use std::collections::HashMap;

use acasxu_core::Result;

use super::arrays::{Array, axis, axis_order, reshaped, size};
use super::graph::Graph;
use super::proto::{DOUBLE, FLOAT, INT32, INT64, Operator};

/// How many operators may take part in working out one constant.
const LONGEST_DETOUR: usize = 64;

/// Lists that are cut and joined are shapes, and no shape is longer.
const LONGEST_LIST: usize = 32;

/// Stops a walk if there is no value.
macro_rules! need {
    ($value:expr) => {
        match $value {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}
pub(super) use need;

/// `None` at an operator that we cannot show to do what we would do for it.
pub(super) type Step = Result<Option<()>>;

#[derive(Clone)]
pub(super) struct Row<'a> {
    pub graph: &'a Graph<'a>,
    pub shape: Vec<usize>,
    /// How many rows the graph takes at once. If several, they lie along the first axis, which is
    /// 1 in `shape`, and no step may mix them.
    pub batch: usize,
    /// The whole shape of each value that it has been, since a `Shape` may ask.
    earlier: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Row<'a> {
    pub fn new(graph: &'a Graph<'a>, shape: Vec<usize>, batch: usize) -> Self {
        Self { graph, shape, batch, earlier: HashMap::new() }
    }

    pub fn width(&self) -> usize {
        size(&self.shape)
    }

    fn whole_shape(&self) -> Vec<usize> {
        let mut shape = self.shape.clone();
        shape.iter_mut().take(1).for_each(|rows| *rows *= self.batch);
        shape
    }

    /// Notes that the row is now this `value` of the graph.
    pub fn arrive(&mut self, value: &'a str) {
        self.earlier.insert(value, self.whole_shape());
    }

    /// Follows an operator that keeps all values in their order.
    pub fn reshape(&mut self, operator: &Operator) -> Step {
        let setting = need!(self.setting(operator, &Cell::new(LONGEST_DETOUR))?);
        let mut shape = need!(reshaped(operator, setting, &self.whole_shape()));
        if self.batch > 1 {
            *need!(shape.first_mut().filter(|rows| **rows == self.batch)) = 1;
        }
        self.shape = shape;
        Ok(Some(()))
    }

    /// The value of `constant` that each place of the row meets.
    pub fn spread(&mut self, constant: &Array) -> Option<Vec<f64>> {
        let keeps_rows_first = self.batch == 1 || constant.shape.len() <= self.shape.len();
        keeps_rows_first.then(|| constant.spread(&mut self.shape))?
    }

    /// For each place of the row, the constant that an arithmetic `operator` applies to `value`,
    /// as in `value - constant`.
    pub fn operand(&mut self, operator: &Operator, value: &str) -> Result<Option<Vec<f64>>> {
        let place = match &operator.input[..] {
            [first, _] if first == value => 1,
            [_, _] if matches!(&*operator.op_type, "Add" | "Mul") => 0,
            _ => return Ok(None),
        };
        let constant = need!(self.argument(operator, place)?);
        Ok(self.spread(&constant))
    }

    /// The axis along which `operator` works, if that takes in the whole row and no other row.
    pub fn axis_across(&self, operator: &Operator) -> Option<usize> {
        // Before version 13 a softmax ran over its axis and all that follow.
        let flattens = operator.op_type.ends_with("Softmax") && self.graph.opset < 13;
        let usual = if operator.op_type.starts_with("ArgM") { 0 } else { -1 };
        let stated = operator.int("axis").unwrap_or(if flattens { 1 } else { usual });
        let at = axis(stated, self.shape.len()).filter(|&at| at < self.shape.len())?;
        let length = if flattens { size(&self.shape[at..]) } else { self.shape[at] };
        (length == self.width() && (at > 0 || self.batch == 1)).then_some(at)
    }

    /// The constant that `operator` takes in this place, if it takes one there.
    pub fn argument(&self, operator: &Operator, place: usize) -> Result<Option<Array>> {
        self.constant(need!(operator.input.get(place)), &Cell::new(LONGEST_DETOUR))
    }

    /// The whole numbers that `operator` is given as the attribute `name`, or later in this `place`.
    /// The list is empty if it is given neither way.
    pub fn numbers(
        &self,
        operator: &Operator,
        name: &str,
        place: usize,
    ) -> Result<Option<Vec<i64>>> {
        if operator.input.get(place).is_none_or(String::is_empty) {
            return Ok(Some(operator.ints(name).to_vec()));
        }
        let list = need!(self.argument(operator, place)?);
        Ok(Some(list.values.iter().map(|&n| n as i64).collect()))
    }

    /// The axes or the shape that `operator` is given: an attribute, or later its second input.
    fn setting(&self, operator: &Operator, steps: &Cell<usize>) -> Result<Option<Vec<i64>>> {
        let takes_one = matches!(&*operator.op_type, "Reshape" | "Squeeze" | "Unsqueeze");
        match operator.input.get(1).filter(|name| takes_one && !name.is_empty()) {
            Some(name) => self.list(name, steps),
            None => Ok(Some([operator.ints("axes"), operator.ints("shape")].concat())),
        }
    }

    fn list(&self, name: &str, steps: &Cell<usize>) -> Result<Option<Vec<i64>>> {
        let list = self.constant(name, steps)?.filter(is_list);
        Ok(list.map(|list| list.values.iter().map(|&n| n as i64).collect()))
    }

    fn constant(&self, name: &str, steps: &Cell<usize>) -> Result<Option<Array>> {
        if let Some(tensor) = self.graph.constants.get(name) {
            let shape = tensor.dims.iter().map(|&length| length as usize).collect();
            return Ok(Some(Array { values: tensor.values()?, shape }));
        }
        steps.set(need!(steps.get().checked_sub(1)));
        let operator = need!(self.graph.maker(name));
        let first = || self.constant(need!(operator.input.first()), steps);
        Ok(match (&*operator.op_type, operator.int("to").map(|to| to as i32)) {
            ("Constant", _) => literal(operator),
            ("Shape", _) => self.shape_of(operator),
            ("Cast", Some(DOUBLE)) => first()?,
            ("Cast", Some(FLOAT)) => first()?.map(|array| array.map(|x| f64::from(x as f32))),
            ("Cast", Some(INT32)) => first()?.map(|array| array.map(|x| f64::from(x as i32))),
            ("Cast", Some(INT64)) => first()?.map(|array| array.map(f64::trunc)),
            ("Transpose", _) => {
                let array = need!(first()?);
                axis_order(operator, array.shape.len()).map(|order| array.transposed(&order))
            }
            ("Concat" | "Gather" | "Slice", _) => self.list_of_lists(operator, steps)?,
            ("Identity" | "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze", _) => {
                let (array, setting) = (need!(first()?), need!(self.setting(operator, steps)?));
                reshaped(operator, setting, &array.shape).map(|shape| Array { shape, ..array })
            }
            _ => None,
        })
    }

    fn shape_of(&self, operator: &Operator) -> Option<Array> {
        let name = operator.input.first()?.as_str();
        let lengths: Vec<f64> = match self.graph.constants.get(name) {
            Some(tensor) => tensor.dims.iter().map(|&length| length as f64).collect(),
            None => self.earlier.get(name)?.iter().map(|&length| length as f64).collect(),
        };
        let [start, end] = [("start", 0), ("end", i64::MAX)];
        let [start, end] = [start, end].map(|(name, usual)| operator.int(name).unwrap_or(usual));
        Some(sliced(&lengths, start, end))
    }

    /// As exporters put a shape together from the parts of another.
    fn list_of_lists(&self, operator: &Operator, steps: &Cell<usize>) -> Result<Option<Array>> {
        let mut lists = Vec::new();
        for name in &operator.input {
            lists.push(need!(self.constant(name, steps)?.filter(is_list)));
        }
        let values = Vec::from_iter(lists.iter().map(|list| &list.values[..]));
        let attributes = ["starts", "ends"].map(|name| operator.ints(name));
        Ok(match (&*operator.op_type, &values[..], attributes) {
            ("Concat", ..) => Some(Array::list(values.concat())),
            ("Gather", [all, places], _) => {
                let each = |&at: &f64| all.get(axis(at as i64, all.len())?).copied();
                let values = places.iter().map(each).collect::<Option<_>>();
                values.map(|values| Array { values, shape: lists[1].shape.clone() })
            }
            ("Slice", [all], [&[start], &[end]]) => Some(sliced(all, start, end)),
            (
                "Slice",
                [all, [start], [end]] | [all, [start], [end], _] | [all, [start], [end], _, [1.0]],
                _,
            ) => Some(sliced(all, *start as i64, *end as i64)),
            _ => None,
        })
    }
}

fn is_list(array: &Array) -> bool {
    array.shape.len() <= 1 && array.values.len() <= LONGEST_LIST
}

/// Either end may be counted from the back, or lie beyond the list.
fn sliced(list: &[f64], start: i64, end: i64) -> Array {
    let [start, end] = [start, end].map(|at| axis(at, list.len()).unwrap_or(0).min(list.len()));
    Array::list(list[start..end.max(start)].to_vec())
}

/// A `Constant` that holds its numbers in another form than a tensor.
fn literal(operator: &Operator) -> Option<Array> {
    let [attribute] = &operator.attribute[..] else { return None };
    let one = |value| Array { shape: Vec::new(), values: vec![value] };
    Some(match &*attribute.name {
        "value_float" => one(attribute.f.unwrap_or(0.0).into()),
        "value_int" => one(attribute.i.unwrap_or(0) as f64),
        "value_floats" => Array::list(attribute.floats.iter().map(|&x| x.into()).collect()),
        "value_ints" => Array::list(attribute.ints.iter().map(|&n| n as f64).collect()),
        _ => return None,
    })
}
