//! Training one region's model, with extra samples where they matter.

use std::borrow::Cow;

use acasxu_core::verify::{verify, violations};
use acasxu_core::{
    Dataset, Ensemble, Error, InputBox, Interval, Model, Predictor, Property, Provable, Result,
    Verdict, VerifyOptions, Witness, limits,
};
use serde::{Deserialize, Serialize};

use super::sampler::{Purpose, Sampler};
use super::{Advisory, Feature, Input, Region};
use crate::train::{FitContext, Learner, ModelLearner, check_range};

/// A budget in nodes finds the same counterexamples on every machine, as one in seconds would not.
const SEARCH_NODES: u64 = 20_000;

/// Half of the draws for a counterexample lie up to this share of each input's range outside it.
const SURROUNDINGS: f64 = 0.01;

/// Rows to train on beside the uniform ones. The test rows stay as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtraSamples {
    /// More uniform rows.
    pub uniform: usize,
    /// Rows inside each property's boxes.
    pub per_box: usize,
    /// Rows near the boundaries between advisories.
    pub near_boundaries: usize,
    /// How near, as a share of each input's range.
    pub boundary_step: f64,
    /// How often, at most, the model is verified and then trained again.
    pub rounds: usize,
    /// The rows that each round adds around the violations of each violated property.
    pub per_counterexample: usize,
}

impl Default for ExtraSamples {
    fn default() -> Self {
        Self {
            uniform: 0,
            per_box: 0,
            near_boundaries: 0,
            boundary_step: 0.04,
            rounds: 0,
            per_counterexample: 5000,
        }
    }
}

impl ExtraSamples {
    /// Refuses settings that cannot be drawn.
    pub fn check(&self) -> Result<()> {
        let most = limits::SAMPLES.max as usize;
        check_range("uniform", self.uniform, 0..=most)?;
        check_range("per_box", self.per_box, 0..=most)?;
        check_range("near_boundaries", self.near_boundaries, 0..=most)?;
        check_range("boundary_step", self.boundary_step, 1e-6..=0.5)?;
        check_range("rounds", self.rounds, 0..=100)?;
        check_range("per_counterexample", self.per_counterexample, 1..=most)
    }

    /// Whether the model depends on the properties that the sampler watches.
    pub fn uses_properties(&self) -> bool {
        self.per_box > 0 || self.rounds > 0
    }
}

/// The extra rows that a model was trained on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtraReport {
    /// Uniform rows.
    pub uniform: usize,
    /// Rows inside the properties' boxes.
    pub in_boxes: usize,
    /// Rows near the boundaries between advisories.
    pub near_boundaries: usize,
    /// Rows around counterexamples.
    pub around_counterexamples: usize,
    /// Rows at the states that training flights visited.
    #[serde(default)]
    pub visited: usize,
    /// Draws that were dropped because the oracle violated a property there.
    pub redraws: usize,
    /// For each round that led to another fit, the properties that were violated before it.
    pub rounds: Vec<Vec<String>>,
}

/// A model, and how it came about.
#[derive(Clone, Debug)]
pub struct Trained<M = Ensemble> {
    /// The last model that was fitted.
    pub model: M,
    /// The rows that were added for it.
    pub report: ExtraReport,
}

/// Fits `learner` to `uniform` and to the `extra` rows that `sampler` draws.
/// `progress` hears the share of the work that is done.
pub fn train(
    learner: &dyn Learner,
    uniform: &Dataset,
    sampler: &Sampler<'_>,
    extra: &ExtraSamples,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Trained> {
    let fit = |data: &Dataset, context: &FitContext| fit(learner, &Feature::USUAL, data, context);
    let Trained { model, report } =
        train_by(&fit, &Feature::USUAL, uniform, sampler, extra, None, progress)?;
    Ok(Trained { model: model.trees("training")?.clone(), report })
}

/// What makes a model of samples.
pub type Fit<'a> = dyn Fn(&Dataset, &FitContext) -> Result<Model> + 'a;

/// The model that `learner` makes of `data`, whose columns are `inputs`.
pub fn fit(
    learner: &(impl ModelLearner + ?Sized),
    inputs: &[Feature],
    data: &Dataset,
    context: &FitContext,
) -> Result<Model> {
    let model = learner.fit_model(data, context)?;
    let (own, outputs) = (model.inputs(), model.outputs());
    if (own, outputs) != (inputs.len(), Advisory::COUNT) {
        return Err(Error::new(format!(
            "the learner gave a model with {own} inputs and {outputs} outputs"
        ))
        .fix("give it the dataset's own, and mark unseen advisories as absent"));
    }
    crate::acas::model_taking(inputs, model)
}

/// As [`train`], where `fit` is given `inputs` in place of the usual five. The first round
/// may go on from the model `last`.
pub fn train_by(
    fit: &Fit,
    inputs: &[Feature],
    uniform: &Dataset,
    sampler: &Sampler<'_>,
    extra: &ExtraSamples,
    mut last: Option<Model>,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Trained<Model>> {
    extra.check()?;
    let mut data = Cow::Borrowed(uniform);
    let mut report = ExtraReport::default();
    if extra.uniform + extra.per_box + extra.near_boundaries > 0 {
        report = add_before_training(data.to_mut(), sampler, extra)?;
    }
    loop {
        let round = report.rounds.len();
        let progress = |share| progress((round as f64 + share) / (extra.rounds + 1) as f64);
        let mut context = FitContext::new(sampler.seed_for(&[Purpose::Learner as u64]));
        (context.cancel, context.last) = (sampler.cancel.clone(), last.as_ref());
        let mut model =
            fit(&*derived(&data, inputs, sampler.region)?, &context.with_progress(&progress))?;
        if model.takes_region() {
            model = model.in_region(sampler.region)?;
        }
        if round == extra.rounds {
            return Ok(Trained { model, report });
        }
        let (mut violated, before) = (Vec::new(), data.len());
        for (property, number) in sampler.properties.iter().zip(0..) {
            let boxes = around_violations(&model, property)?;
            if !boxes.is_empty() {
                let place = [Purpose::Counterexamples as u64, round as u64, number];
                let count = extra.per_counterexample;
                report.redraws +=
                    sampler.add_from_boxes(data.to_mut(), count, &boxes, &place)?.redraws();
                violated.push(property.name().to_owned());
            }
        }
        if data.len() == before {
            return Ok(Trained { model, report });
        }
        report.around_counterexamples += data.len() - before;
        report.rounds.push(violated);
        last = Some(model);
    }
}

fn add_before_training(
    data: &mut Dataset,
    sampler: &Sampler<'_>,
    extra: &ExtraSamples,
) -> Result<ExtraReport> {
    let mut redraws = sampler.add_uniform(data, extra.uniform, Purpose::MoreUniform)?.redraws();
    let uniform_rows = data.len();
    redraws +=
        sampler.add_near_boundaries(data, extra.near_boundaries, extra.boundary_step)?.redraws();
    let near_boundaries = data.len() - uniform_rows;
    for (property, number) in sampler.properties.iter().zip(0..) {
        let boxes: Vec<InputBox> = property.boxes().cloned().collect();
        let place = [Purpose::Boxes as u64, number];
        redraws += sampler.add_from_boxes(data, extra.per_box, &boxes, &place)?.redraws();
    }
    let in_boxes = data.len() - uniform_rows - near_boundaries;
    let uniform = extra.uniform;
    Ok(ExtraReport { uniform, in_boxes, near_boundaries, redraws, ..ExtraReport::default() })
}

/// Boxes where `model` violates `property`, each also with its surroundings.
fn around_violations(model: &Model, property: &Property) -> Result<Vec<InputBox>> {
    let model = Provable::needed_for("training on counterexamples", model)?;
    let options = VerifyOptions::default().with_node_budget(SEARCH_NODES);
    let found = match verify(model, property, &options)?.verdict {
        // Boxes fill a network's slanted violations slowly, and it learns well from their surroundings.
        Verdict::Violated(Witness { input, .. })
            if !model.is_decided_exactly() || property.relates_inputs() =>
        {
            let own = property.boxes().filter(|sides| sides.contains(&input));
            return Ok(own.take(1).flat_map(|sides| nested(&input, sides)).collect());
        }
        Verdict::Violated(Witness { input, .. }) => {
            // The list may be cut short, and then the witness is all that is sure to be there.
            let mut boxes = violations(model, property, &options)?.boxes;
            boxes.push(InputBox::new(input.into_iter().map(Interval::point)));
            boxes
        }
        Verdict::Holds | Verdict::Unknown(_) => Vec::new(),
    };
    let widened = |inputs: &InputBox| {
        InputBox::new(inputs.iter().zip(Input::ALL).map(|(side, input)| {
            let margin = SURROUNDINGS * input.domain().width();
            Interval::new(side.lo - margin, side.hi + margin)
        }))
    };
    Ok(found.into_iter().flat_map(|inputs| [widened(&inputs), inputs]).collect())
}

/// Ever smaller parts of `sides` around `witness`, from the whole on.
fn nested(witness: &[f64], sides: &InputBox) -> [InputBox; 4] {
    [1.0, 0.2, 0.04, 0.008].map(|share| {
        InputBox::new(sides.iter().zip(witness).map(|(side, at)| {
            let reach = share * side.width();
            Interval::new(side.nearest(at - reach), side.nearest(at + reach))
        }))
    })
}

/// The rows of `data` with `inputs` in place of the five.
fn derived<'a>(data: &'a Dataset, inputs: &[Feature], region: Region) -> Result<Cow<'a, Dataset>> {
    if inputs == Feature::USUAL {
        return Ok(Cow::Borrowed(data));
    }
    let names = Feature::names(inputs);
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let (mut all, mut values) =
        (Dataset::new(&names, &Advisory::ALL.map(Advisory::name))?, Vec::new());
    all.reserve(data.len());
    for row in 0..data.len() {
        let five = Input::ALL.map(|input| f64::from(data.row(row)[input.index()]));
        values.clear();
        values.extend(inputs.iter().map(|input| input.at(five, region) as f32));
        all.push(&values, data.costs(row))?;
    }
    Ok(Cow::Owned(all))
}
