//! From a model's own order, units and sign to physical inputs and five costs.

use std::collections::HashMap;

use acasxu_core::model::Scaling;
use acasxu_core::model::ensemble::Step;
use acasxu_core::space::last_float_where;
use acasxu_core::{Ensemble, NetworkModel, OutputKind, Result, Split};

use super::{Outputs, Unit};
use crate::acas::COST_SCALING;
use crate::acas::{Advisory, Feature};

/// How a model differs from one that takes the five inputs and gives the five costs.
#[derive(Clone, Debug, PartialEq)]
pub struct Adapter {
    /// The input in each of its columns.
    pub inputs: Vec<Feature>,
    /// The unit of each column.
    pub units: Vec<Unit>,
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
            units: Feature::USUAL.map(Unit::base).into(),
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

    /// Each column's input and unit.
    pub fn columns(&self) -> impl Iterator<Item = (Feature, &Unit)> + Clone {
        self.inputs.iter().copied().zip(&self.units)
    }

    /// Whether it takes feet, radians and ft/s.
    pub fn has_base_units(&self) -> bool {
        self.columns().all(|(input, unit)| *unit == Unit::base(input))
    }

    /// Whether it takes the published networks' normalised inputs.
    pub fn is_normalised(&self) -> bool {
        let is_normalised = |(input, unit)| Unit::normalised(input).as_ref() == Ok(unit);
        !self.has_base_units() && self.columns().all(is_normalised)
    }

    /// Where the model's own `column` is among [`Self::features`], and how it is scaled.
    fn place(&self, column: usize) -> (usize, Scaling) {
        let feature = self.inputs[column];
        let place = self.features().iter().position(|&each| each == feature);
        (place.unwrap_or(column), self.units[column].scaling)
    }

    /// The ensemble of [`Self::features`] that gives five costs. Each threshold moves to the last
    /// physical value that the model, given it in its own unit, sends the low way.
    pub fn rewrite(&self, ensemble: Ensemble) -> Result<Ensemble> {
        let mut known = HashMap::new();
        let mut ensemble = ensemble.map_splits(|Split { input, mut threshold }| {
            let (input, scaling) = self.place(input);
            if scaling != Scaling::NONE {
                let moved = || last_float_where(|x| scaling.normalised(x) <= threshold);
                threshold = *known.entry((input, threshold.to_bits())).or_insert_with(moved);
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

    fn cost_scaling(&self) -> Scaling {
        match self.outputs {
            Outputs::Scores => Scaling::NEGATION,
            _ if self.normalised_costs => COST_SCALING,
            _ => Scaling::NONE,
        }
    }
}
