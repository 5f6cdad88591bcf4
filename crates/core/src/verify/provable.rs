//! The models that can be proved, and the engine for each.

use super::derived::{self, Inner};
use super::networks::Network;
use super::options::{Budget, Engine, VerifyOptions};
use super::search::{Aim, Found, search};
use super::trees::fast::{FastCell, Setting};
use super::trees::reach::bound_outputs;
use super::trees::vote::VoteCell;
use crate::error::{Error, ErrorKind, Result};
use crate::model::ensemble::Ensemble;
use crate::model::{DerivedModel, Model, OutputKind, Predictor};
use crate::property::Case;
use crate::space::{InputBox, Interval};

/// A model for which there is a complete engine.
#[derive(Clone, Copy)]
pub enum Provable<'a> {
    Trees(&'a Ensemble),
    Network(Network<'a>),
    /// Its inner model is one of the others.
    Derived(&'a DerivedModel),
}

impl<'a> From<&'a Ensemble> for Provable<'a> {
    fn from(ensemble: &'a Ensemble) -> Self {
        Self::Trees(ensemble)
    }
}

impl<'a> Provable<'a> {
    /// `None` if the model can only be searched for violations.
    pub fn of(model: &'a Model) -> Option<Self> {
        match model {
            Model::Ensemble(ensemble) => Some(Self::Trees(ensemble)),
            Model::Network(network) => Network::new(network).map(Self::Network),
            Model::Function(_) => None,
            Model::Derived(derived) => Self::of(derived.inner()).map(|_| Self::Derived(derived)),
        }
    }

    /// What is left once its inputs have been derived.
    fn core(self) -> Self {
        let Self::Derived(derived) = self else { return self };
        Self::of(derived.inner()).expect("the inner model can be proved")
    }

    /// The same, for a `purpose` that cannot do without proofs.
    pub fn needed_for(purpose: &str, model: &'a Model) -> Result<Self> {
        Self::of(model).ok_or_else(|| {
            let what = match model.core() {
                Model::Network(_) => "a graph that needs ONNX Runtime",
                _ => "a function",
            };
            Error::new(format!(
                "it is {what}, and {purpose} needs trees or a piecewise linear network"
            ))
            .of_kind(ErrorKind::Unsupported)
            .fix("use such a model; this one can still be searched for violations")
        })
    }

    pub fn predictor(self) -> &'a dyn Predictor {
        match self {
            Self::Trees(ensemble) => ensemble,
            Self::Network(network) => network.model,
            Self::Derived(derived) => derived,
        }
    }

    pub fn inputs(self) -> usize {
        self.predictor().inputs()
    }

    pub fn outputs(self) -> usize {
        self.predictor().outputs()
    }

    pub fn predict(self, input: &[f64]) -> Vec<f64> {
        match self {
            Self::Trees(ensemble) => ensemble.predict(input),
            Self::Network(network) => network.predict(input),
            Self::Derived(derived) => self.core().predict(&Vec::from_iter(derived.derive(input))),
        }
    }

    pub fn absent(self) -> Vec<bool> {
        match self {
            Self::Trees(ensemble) => ensemble.absent().to_vec(),
            Self::Network(network) => network.model.absent(),
            Self::Derived(_) => self.core().absent(),
        }
    }

    pub fn kind(self) -> OutputKind {
        match self {
            Self::Trees(ensemble) => ensemble.kind(),
            Self::Network(network) => network.model.kind(),
            Self::Derived(_) => self.core().kind(),
        }
    }

    /// Whether its engine decides even a margin of zero. If not, it allows for rounding.
    pub fn is_decided_exactly(self) -> bool {
        matches!(self.core(), Self::Trees(_))
    }

    /// Whether its outputs change only at faces along the axes, so that boxes can list violations.
    pub fn is_stepwise(self) -> bool {
        matches!(self, Self::Trees(_))
    }

    /// Bounds on each output over a box, without any search.
    pub fn bound_outputs(self, inputs: &InputBox) -> Vec<Interval> {
        match self {
            Self::Trees(ensemble) => bound_outputs(ensemble, inputs),
            Self::Network(network) => network.bound_outputs(inputs),
            Self::Derived(derived) => self.core().bound_outputs(&derived.enclose(inputs)),
        }
    }

    /// The same, but a large network's are infinite if the time of `budget` runs out.
    pub(super) fn bound_outputs_in_time(self, inputs: &InputBox, budget: &Budget) -> Vec<Interval> {
        match self {
            Self::Trees(_) => self.bound_outputs(inputs),
            Self::Network(network) => network.bound_outputs_in_time(inputs, budget),
            Self::Derived(model) => {
                self.core().bound_outputs_in_time(&model.enclose(inputs), budget)
            }
        }
    }

    pub(super) fn search(
        self,
        cases: &[Case],
        aim: Aim,
        options: &VerifyOptions,
        budget: &mut Budget,
    ) -> Found {
        let VerifyOptions { engine, tree_order, seed, .. } = *options;
        let model = match self {
            Self::Trees(ensemble) => ensemble,
            Self::Network(network) => return network.search(cases, &[], aim, seed, budget),
            Self::Derived(model) => {
                let core = self.core();
                let search = &|cases: &[Case], aim, budget: &mut Budget| {
                    core.search(cases, aim, options, budget)
                };
                let inner = Inner { search, is_stepwise: core.is_stepwise() };
                return derived::search_derived(model, &inner, cases, aim, budget);
            }
        };
        let origins = Case::boxes(cases);
        let each =
            cases.iter().map(|case| (&case.inputs, case.violation.without_absent(model.absent())));
        match engine {
            Engine::Fast => {
                let root = |(inputs, violation)| {
                    FastCell::Whole(Setting { model, inputs, aim, seed }, violation)
                };
                search(each.map(root).collect(), &origins, aim, budget)
            }
            Engine::Vote => {
                let root = |(inputs, violation): (&InputBox, _)| {
                    VoteCell::new(model, inputs.clone(), Box::new(violation), tree_order, seed)
                };
                search(each.map(root).collect(), &origins, aim, budget)
            }
        }
    }
}
