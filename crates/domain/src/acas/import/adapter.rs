//! From a model's own order, units and sign to physical inputs and five costs.

use acasxu_core::model::Scaling;
use acasxu_core::model::ensemble::Step;
use acasxu_core::space::last_float_where;
use acasxu_core::{Ensemble, NetworkModel, OutputKind, Predictor, Result, Split};

use super::Outputs;
use crate::acas::COST_SCALING;
use crate::acas::{Advisory, Feature, Input, Region};

/// How a model differs from one that takes the five inputs and gives the five costs.
#[derive(Clone, Debug, PartialEq)]
pub struct Adapter {
    /// The input in each of its columns.
    pub inputs: Vec<Feature>,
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
            inputs: Feature::USUAL.into(),
            normalised_inputs: false,
            advisories: Advisory::ALL.into(),
            outputs: Outputs::Costs,
            normalised_costs: false,
        }
    }

    pub fn kind(&self) -> OutputKind {
        if self.outputs == Outputs::Costs { OutputKind::Costs } else { OutputKind::Scores }
    }

    /// What the model takes once it is rewritten or wrapped. The five inputs are put in order.
    pub fn features(&self) -> &[Feature] {
        if Feature::are_usual(&self.inputs) { &Feature::USUAL } else { &self.inputs }
    }

    /// The networks' scaling has none for x and y, which cannot stay in feet beside the others.
    pub fn can_be_normalised(&self) -> bool {
        !self.inputs.iter().any(|input| matches!(input, Feature::X | Feature::Y))
    }

    /// Where the model's own `column` is among [`Self::features`], and how it is scaled.
    fn place(&self, column: usize) -> (usize, Scaling) {
        let feature = self.inputs[column];
        let place = self.features().iter().position(|&each| each == feature);
        (place.unwrap_or(column), self.input_scaling(feature))
    }

    /// The ensemble of [`Self::features`] that gives exactly what [`Self::predict`] does.
    pub fn rewrite(&self, ensemble: Ensemble) -> Result<Ensemble> {
        let mut ensemble = ensemble.map_splits(|Split { input, mut threshold }| {
            let (input, scaling) = self.place(input);
            if scaling != Scaling::NONE {
                threshold = last_float_where(|x| scaling.normalised(x) <= threshold);
            }
            Split { input, threshold }
        })?;
        if self.outputs == Outputs::Scores {
            ensemble = ensemble.negated();
        }
        if self.normalised_costs {
            let means = vec![COST_SCALING.mean; ensemble.outputs()];
            ensemble = ensemble.then(Step::Multiply(COST_SCALING.range))?.then(Step::Add(means))?;
        }
        let places: Vec<usize> = self.advisories.iter().map(|advisory| advisory.index()).collect();
        if self.outputs == Outputs::Scores {
            ensemble = ensemble.with_ties_kept_at(&places)?;
        }
        Ok(ensemble.with_outputs_at(&places, Advisory::COUNT)?.with_kind(self.kind()))
    }

    /// The network that takes [`Self::features`] in physical units, and gives five costs.
    pub fn wrap(&self, network: NetworkModel) -> NetworkModel {
        let inputs = (0..self.inputs.len()).map(|column| self.place(column));
        let outputs = self.advisories.iter().map(|each| (each.index(), self.cost_scaling()));
        network.with_inputs_at(inputs).with_outputs_at(outputs, Advisory::COUNT, self.kind())
    }

    /// The five costs for each of `rows`, which are the five inputs in the first region.
    pub fn predict(&self, model: &dyn Predictor, rows: &[f64]) -> Result<Vec<f64>> {
        let own = |row, input: Feature| {
            self.input_scaling(input).normalised(input.at(row, Region::FIRST))
        };
        let own_rows: Vec<f64> = (rows.as_chunks::<{ Input::COUNT }>().0.iter())
            .flat_map(|&row| self.inputs.iter().map(move |&input| own(row, input)))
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

    fn input_scaling(&self, feature: Feature) -> Scaling {
        match feature {
            Feature::Plain(input) if self.normalised_inputs => input.scaling(),
            _ => Scaling::NONE,
        }
    }

    fn cost_scaling(&self) -> Scaling {
        match self.outputs {
            Outputs::Scores => Scaling::NEGATION,
            _ if self.normalised_costs => COST_SCALING,
            _ => Scaling::NONE,
        }
    }
}
