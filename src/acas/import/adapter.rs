//! From a model's own order, units and sign to physical inputs and five costs.

use super::Outputs;
use crate::acas::{Advisory, Input};
use crate::error::Result;
use crate::model::ensemble::{Ensemble, Split, Step};
use crate::model::network::NetworkModel;
use crate::model::{OutputKind, Predictor, Scaling};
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

    /// The network that takes physical inputs and gives five costs.
    pub fn wrap(&self, network: NetworkModel) -> NetworkModel {
        let inputs = self.inputs.iter().map(|&input| (input.index(), self.input_scaling(input)));
        let outputs = self.advisories.iter().map(|each| (each.index(), self.cost_scaling()));
        network.with_inputs_at(inputs).with_outputs_at(outputs, Advisory::COUNT, self.kind())
    }

    /// The five costs for each of `rows`, which are in physical units.
    pub fn predict(&self, model: &dyn Predictor, rows: &[f64]) -> Result<Vec<f64>> {
        let own = |row: &[f64], input| self.input_scaling(input).normalised(row[input.index()]);
        let own_rows: Vec<f64> = (rows.chunks_exact(Input::COUNT))
            .flat_map(|row| self.inputs.iter().map(move |&input| own(row, input)))
            .collect();
        let own_outputs = model.predict_rows(&own_rows)?;
        let costs = own_outputs.chunks_exact(self.advisories.len()).flat_map(|outputs| {
            let mut costs = [f64::INFINITY; Advisory::COUNT];
            for (advisory, &output) in self.advisories.iter().zip(outputs) {
                if output.is_finite() {
                    costs[advisory.index()] = self.cost_scaling().physical(output);
                }
            }
            costs
        });
        Ok(costs.collect())
    }

    fn input_scaling(&self, input: Input) -> Scaling {
        if self.normalised_inputs { Scaling::of(input) } else { Scaling::NONE }
    }

    fn cost_scaling(&self) -> Scaling {
        match self.outputs {
            Outputs::Scores => Scaling::NEGATION,
            _ if self.normalised_costs => Scaling::COST,
            _ => Scaling::NONE,
        }
    }
}
