//! Operators that only move values: they choose and order neurons, and compute nothing.

use acasxu_core::Result;
use acasxu_core::model::network::NeuronId;

use super::arrays::{Array, axis, axis_order, size};
use super::proto::Operator;
use super::row::{Row, need};

/// No tensor of a network within the limit on weights has more values.
pub(super) const MOST_VALUES: usize = 1 << 22;

/// The neuron for each value of one row.
pub(super) type Neurons = Array<NeuronId>;

/// An axis of a tensor of this `rank`, unless it is the one that counts several rows.
pub(super) fn own_axis(row: &Row, stored: i64, rank: usize) -> Option<usize> {
    axis(stored, rank).filter(|&at| at < rank && (at > 0 || row.batch == 1))
}

/// What `operator` gives for `input`, which is the value that `row` stands for.
pub(super) fn moved(
    row: &mut Row,
    operator: &Operator,
    input: &Neurons,
) -> Result<Option<Vec<Neurons>>> {
    let rank = input.shape.len();
    let along = own_axis(row, operator.int("axis").unwrap_or(0), rank);
    let outputs = match &*operator.op_type {
        "Slice" => vec![need!(sliced(row, operator, input)?)],
        "Gather" => {
            let (at, indices) = (need!(along), need!(row.argument(operator, 1)?));
            let length = input.shape[at];
            let place = |&index: &f64| axis(index as i64, length).filter(|&place| place < length);
            let places: Vec<usize> = need!(indices.values.iter().map(place).collect());
            let shape = [&input.shape[..at], &indices.shape, &input.shape[at + 1..]].concat();
            need!((size(&shape) <= MOST_VALUES).then_some(()));
            vec![Array { shape, ..input.picked(at, &places) }]
        }
        "Split" => {
            let (at, count) = (need!(along), operator.output.len());
            let (length, mut lengths) =
                (input.shape[at] as i64, need!(row.numbers(operator, "split", 1)?));
            if lengths.is_empty() {
                let most = input.shape[at].div_ceil(count) as i64;
                lengths = (0..count as i64).map(|part| most.min(length - part * most)).collect();
            }
            let fits = lengths.iter().all(|each| (1..=length).contains(each));
            need!(
                (fits && lengths.len() == count && lengths.iter().sum::<i64>() == length)
                    .then_some(())
            );
            let mut places = 0..;
            let part = |&length: &i64| {
                input.picked(at, &Vec::from_iter(places.by_ref().take(length as usize)))
            };
            lengths.iter().map(part).collect()
        }
        _ if row.reshape(operator)?.is_some() => {
            vec![Array { shape: row.shape.clone(), values: input.values.clone() }]
        }
        "Transpose" => {
            let order =
                axis_order(operator, rank).filter(|it| row.batch == 1 || it.first() == Some(&0));
            vec![input.transposed(&need!(order))]
        }
        _ => return Ok(None),
    };
    Ok(outputs.iter().all(|each| !each.values.is_empty()).then_some(outputs))
}

fn sliced(row: &Row, operator: &Operator, input: &Neurons) -> Result<Option<Neurons>> {
    let list = |name, place| row.numbers(operator, name, place);
    let (starts, ends) = (need!(list("starts", 1)?), need!(list("ends", 2)?));
    let (mut axes, mut steps) = (need!(list("axes", 3)?), need!(list("steps", 4)?));
    if axes.is_empty() {
        axes = (0..starts.len() as i64).collect();
    }
    if steps.is_empty() {
        steps = vec![1; starts.len()];
    }
    need!(([ends.len(), axes.len(), steps.len()] == [starts.len(); 3]).then_some(()));
    let (mut part, mut seen) = (input.clone(), Vec::new());
    for (number, (&stored, &step)) in axes.iter().zip(&steps).enumerate() {
        let at = need!(
            axis(stored, input.shape.len())
                .filter(|at| *at < input.shape.len() && !seen.contains(at))
        );
        let length = (input.shape[at] * if at == 0 { row.batch } else { 1 }) as i64;
        let [start, end] =
            [starts[number], ends[number]].map(|n| if n < 0 { n + length } else { n });
        let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
        let places: Vec<i64> = match step {
            1.. => (start.clamp(0, length)..end.clamp(0, length)).step_by(stride).collect(),
            // ONNX Runtime reads the largest end as the front, against the specification.
            ..=-1 if ends[number] < i32::MAX.into() => (end.clamp(-1, length - 1) + 1
                ..=start.clamp(0, length - 1))
                .rev()
                .step_by(stride)
                .collect(),
            _ => return Ok(None),
        };
        if !places.iter().copied().eq(0..length) {
            need!(own_axis(row, stored, input.shape.len()).filter(|_| !places.is_empty()));
            part = part.picked(at, &Vec::from_iter(places.iter().map(|&place| place as usize)));
        }
        seen.push(at);
    }
    Ok(Some(part))
}
