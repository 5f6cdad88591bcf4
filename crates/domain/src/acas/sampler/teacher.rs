//! Any model as an oracle, whose answers must survive being stored as finite `f32` costs.

use std::sync::Arc;

use acasxu_core::model::{Scaling, lowest};
use acasxu_core::{DerivedModel, Model, OutputKind, Predictor, Result};

/// The `oracle` as it is sampled. A network that has every advisory needs no change.
pub fn for_sampling(oracle: &Model) -> Model {
    match oracle.core().ensemble().is_some() || oracle.absent().contains(&true) {
        true => Model::Function(Arc::new(InSingles(oracle.clone()))),
        false => oracle.clone(),
    }
}

struct InSingles(Model);

impl Predictor for InSingles {
    fn inputs(&self) -> usize {
        self.0.inputs()
    }

    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let (mut all, absent) = (self.0.predict_rows(rows)?, self.0.absent());
        for costs in all.chunks_exact_mut(absent.len()) {
            let best = lowest(costs);
            // Far enough to lose, and near enough not to swamp a regression.
            let given = costs.iter().zip(&absent).filter(|(_, absent)| !**absent);
            let worst = given.fold(costs[best], |worst, (&cost, _)| worst.max(cost));
            let never = worst + (worst - costs[best]).max(1.0);
            let least = costs[best] as f32;
            for (at, (cost, &absent)) in costs.iter_mut().zip(&absent).enumerate() {
                let single = if absent { never } else { *cost } as f32;
                // Of equal costs the first wins, so rounding must make no tie before the best.
                *cost = if at < best && single == least { single.next_up() } else { single }.into();
            }
        }
        Ok(all)
    }
}

/// The `model` of one region, marked as giving scores: it learned costs that were only an order.
pub fn as_scores(model: Model) -> Model {
    match model {
        Model::Ensemble(trees) => Model::Ensemble(trees.with_kind(OutputKind::Scores)),
        Model::Network(network) => {
            let places = network.output_ports().iter().map(|port| (port.position, Scaling::NONE));
            let (places, outputs) = (Vec::from_iter(places), network.outputs());
            Model::Network(network.with_outputs_at(places.into_iter(), outputs, OutputKind::Scores))
        }
        Model::Derived(own) => {
            let inner = as_scores(own.inner().clone());
            Model::Derived(DerivedModel::new(inner, own.derivations().to_vec(), own.inputs()))
        }
        Model::Function(_) => model,
    }
}
