//! What a graph does to its inputs before the trees.

use acasxu_core::model::ensemble::{Precision, damaged};
use acasxu_core::{Ensemble, Error, Result};

use super::graph::{Graph, broadcast};
use super::proto::{DOUBLE, FLOAT, Operator};
use super::row::Row;
use crate::models::scaler::{self, Step};
use crate::models::source::unsupported;

pub(super) struct Scaler {
    steps: Vec<Step>,
    /// Of the values that the trees are given.
    pub precision: Precision,
}

fn precision_of(kind: i64) -> Option<Precision> {
    [(FLOAT, Precision::Single), (DOUBLE, Precision::Double)]
        .into_iter()
        .find_map(|(known, precision)| (kind == i64::from(known)).then_some(precision))
}

fn cannot_fold(operator: &Operator) -> Error {
    unsupported(format!(
        "a `{:.40}` operator changes the inputs before the trees, which is not supported",
        operator.op_type
    ))
    .fix("only shift each input and scale it by a positive factor, or export the trees alone")
}

impl Scaler {
    pub fn before(graph: &Graph, trees: &Operator) -> Result<Self> {
        let mut scaler = Self { steps: Vec::new(), precision: graph.types()[0] };
        scaler.round();
        let (chain, _) = graph.chain(graph.input)?;
        let Some(end) = chain.iter().position(|(_, operator)| std::ptr::eq(*operator, trees))
        else {
            let before = trees.input.first().and_then(|value| graph.maker(value));
            return match before {
                Some(operator) => Err(cannot_fold(operator)),
                None if trees.input.first().is_some_and(|value| value == graph.input) => Ok(scaler),
                None => Err(damaged("the trees do not take the input")),
            };
        };
        for &(value, operator) in &chain[..end] {
            scaler.take(graph, value, operator)?;
        }
        Ok(scaler)
    }

    fn take(&mut self, graph: &Graph, value: &str, operator: &Operator) -> Result<()> {
        let each = |values: Vec<f64>, lowest: f64| {
            let values = graph.inputs.and_then(|inputs| broadcast(values, inputs));
            let is_usable = |value: &f64| *value > lowest && value.is_finite();
            values
                .filter(|values| values.iter().all(is_usable))
                .ok_or_else(|| cannot_fold(operator))
        };
        let terms = |values| each(values, f64::NEG_INFINITY);
        let negated = |values| Ok::<_, Error>(terms(values)?.iter().map(|term| -term).collect());
        let mut row = Row::new(graph, vec![1, graph.inputs.unwrap_or(1)], 1);
        let mut operand = || row.operand(operator, value)?.ok_or_else(|| cannot_fold(operator));
        match &*operator.op_type {
            "Identity" => {}
            // It fills in missing values, and finite inputs have none.
            "Imputer" if operator.float("replaced_value_float").is_some_and(f32::is_nan) => {}
            "Cast" => {
                let to = operator.int("to").and_then(precision_of);
                self.precision = to.ok_or_else(|| cannot_fold(operator))?;
            }
            "Add" => self.steps.push(Step::Add(terms(operand()?)?)),
            "Sub" => self.steps.push(Step::Add(negated(operand()?)?)),
            "Mul" => self.steps.push(Step::Multiply(each(operand()?, 0.0)?)),
            "Div" => self.steps.push(Step::Divide(each(operand()?, 0.0)?)),
            "Scaler" => {
                self.steps.push(Step::Add(negated(operator.reals("offset")?)?));
                self.round();
                self.steps.push(Step::Multiply(each(operator.reals("scale")?, 0.0)?));
                self.precision = Precision::Single;
            }
            _ => return Err(cannot_fold(operator)),
        }
        self.round();
        acasxu_core::limits::NESTING.check(self.steps.len())
    }

    /// An `f64` has over twice an `f32`'s digits, so one operation in it and then this rounding
    /// gives what the operation gives in `f32`.
    fn round(&mut self) {
        if self.precision == Precision::Single {
            self.steps.push(Step::RoundToSingle);
        }
    }

    /// The trees that do on the graph's inputs what `ensemble` does on the scaled ones.
    pub fn fold_into(&self, ensemble: Ensemble) -> Result<Ensemble> {
        let only_rounds = self.steps.iter().all(|step| matches!(step, Step::RoundToSingle));
        if only_rounds && self.precision == Precision::Single {
            return Ok(ensemble);
        }
        scaler::fold(&self.steps, ensemble)
    }
}
