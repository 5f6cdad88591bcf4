//! From a model's own order, units and sign to physical inputs and five costs.

use super::Outputs;
use crate::acas::scaling::Scaling;
use crate::acas::{Advisory, Input};
use crate::model::ensemble::{Ensemble, Split, Step};
use crate::error::Result;
use crate::model::{OutputKind, Predictor};
use crate::space::last_float_where;

/// How a model differs from one that takes the five inputs and gives the five costs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Adapter {
    /// The input in each of its columns.
    pub inputs: Vec<Input>,
    pub normalised_inputs: bool,
    /// The advisory for each of its outputs.
    pub advisories: Vec<Advisory>,
    pub outputs: Outputs,
    pub normalised_costs: bool,
}

impl Adapter {
    /// One that changes nothing.
    pub fn none() -> Self {
        Self {
            inputs: Input::ALL.into(),
            normalised_inputs: false,
            advisories: Advisory::ALL.into(),
            outputs: Outputs::Costs,
            normalised_costs: false,
        }
    }

    pub fn kind(&self) -> OutputKind {
        if self.outputs == Outputs::Costs { OutputKind::Costs } else { OutputKind::Scores }
    }

    /// The ensemble that gives exactly what [`Self::predict`] gives for `ensemble`.
    pub fn rewrite(&self, ensemble: Ensemble) -> Result<Ensemble> {
        let mut ensemble = ensemble.map_splits(|Split { input, mut threshold }| {
            let input = self.inputs[input];
            if self.normalised_inputs {
                threshold = last_float_where(|x| Scaling::of(input).normalised(x) <= threshold);
            }
            Split { input: input.index(), threshold }
        })?;
        if self.outputs == Outputs::Scores {
            ensemble = ensemble.negated();
        }
        if self.normalised_costs {
            let means = vec![Scaling::COST.mean; ensemble.outputs()];
            ensemble =
                ensemble.then(Step::Multiply(Scaling::COST.range))?.then(Step::Add(means))?;
        }
        let places: Vec<usize> = self.advisories.iter().map(|advisory| advisory.index()).collect();
        Ok(ensemble.with_outputs_at(&places, Advisory::COUNT)?.with_kind(self.kind()))
    }

    /// The five costs for each of `rows`, which are in physical units.
    pub fn predict(&self, model: &dyn Predictor, rows: &[f64]) -> Result<Vec<f64>> {
        let own_value = |row: &[f64], input: Input| match row[input.index()] {
            value if self.normalised_inputs => Scaling::of(input).normalised(value),
            value => value,
        };
        let own_rows: Vec<f64> = (rows.chunks_exact(Input::COUNT))
            .flat_map(|row| self.inputs.iter().map(move |&input| own_value(row, input)))
            .collect();
        let own_outputs = model.predict_rows(&own_rows)?;
        let costs = own_outputs.chunks_exact(self.advisories.len()).flat_map(|outputs| {
            let mut costs = [f64::INFINITY; Advisory::COUNT];
            for (advisory, &output) in self.advisories.iter().zip(outputs) {
                costs[advisory.index()] = self.cost(output);
            }
            costs
        });
        Ok(costs.collect())
    }

    fn cost(&self, output: f64) -> f64 {
        let negate = self.outputs == Outputs::Scores && output.is_finite();
        let cost = if negate { 0.0 - output } else { output };
        if self.normalised_costs { Scaling::COST.physical(cost) } else { cost }
    }
}
