//! Training a network further, on its counterexamples, until it is proved.
//!
//! It needs no oracle. The network is held to its own outputs, and in the properties' boxes to the
//! nearest outputs that meet them with a margin. Each round adds the worst inputs that it finds.

use acasxu_core::property::{Case, Condition, Inequality};
use acasxu_core::random;
use acasxu_core::space::BoxIndex;
use acasxu_core::verify::Deadline;
use acasxu_core::{
    DerivedModel, Error, ErrorKind, InputBox, Model, NetworkModel, Predictor, Property, Provable,
    Result, StopReason, Verdict, VerifyOptions, verify,
};

use super::descent::{Loss, Schedule, Tile, descend, softmax};
use super::passes::TILE;
use super::search::{anywhere, worst_inputs};
use super::shape::{balanced, with_outputs};
use crate::train::FitContext;

const MOST_ROUNDS: usize = 30;
const SCHEDULE: Schedule =
    Schedule { steps: 600, batch_rows: 256, learning_rate: 0.001, is_new: false };

/// The rows in each property's boxes, beside the worst ones that the rounds find.
const BOX_ROWS: usize = 4000;

/// Each time that a property is violated, this much more is asked: a wider margin, with more force.
const INSISTENCE: f64 = 1.4;

/// The weight of the outputs' errors, beside that of the advisory's.
const OUTPUT_WEIGHT: f32 = 0.02;

/// A network that is proved to meet its properties.
pub struct Retrained {
    pub model: Model,
    /// How many rounds of training it took. With none it is the original.
    pub rounds: usize,
    /// For each property, inputs at which it was violated, row after row.
    pub witnesses: Vec<Vec<f64>>,
}

/// Trains the network of `original` until it meets `properties`. It changes as little as it can at
/// `anchors`, which lie row after row. The timeout of `options` counts once for each property.
pub fn retrain(
    original: &Model,
    properties: &[Property],
    anchors: &[f64],
    options: &VerifyOptions,
) -> Result<Retrained> {
    let Model::Network(network) = original.core() else { unreachable!("trees are patched") };
    properties.iter().try_for_each(|property| property.check_is_boxed("a repair"))?;
    let deadline = Deadline::for_each_of(properties.len(), options);
    let witnesses = vec![Vec::new(); properties.len()];
    let mut found = Retrained { model: original.clone(), rounds: 0, witnesses };
    let mut open = unproved(original, properties, &[], &deadline)?;
    if open.is_none() {
        return Ok(found);
    }

    let cases = Vec::from_iter(properties.iter().flat_map(Property::cases));
    let unit = unit_of(&original.predict_rows(anchors)?, original.outputs());
    let network = with_outputs(network, needed(&cases, &network.absent()), 4.0 * unit)?;
    let mut network = balanced(&network, &derived(original, anchors))?;
    let mut rows = Rows::new(original, network.clone(), properties, unit);
    let mut random = random::stream(0, &[]);
    rows.add(anchors)?;
    for property in properties {
        let inputs = (0..BOX_ROWS).flat_map(|_| anywhere(property, &mut random).1);
        rows.add(&Vec::from_iter(inputs))?;
    }
    // The properties that have been violated. The others are searched only at first.
    let mut suspects = Vec::new();
    loop {
        let mut violated = None;
        for (number, property) in properties.iter().enumerate() {
            let known = open.take_if(|open| open.0 == number);
            if found.rounds > 0 && known.is_none() && !suspects.contains(&number) {
                continue;
            }
            let (was_open, witness) = (known.is_some(), known.and_then(|known| known.1));
            let worst = worst_inputs(&found.model, property, witness, &mut random)?;
            if was_open || worst.witness.is_some() {
                found.witnesses[number].extend(worst.witness.into_iter().flatten());
                rows.demands[number] *= INSISTENCE;
                violated = Some(number);
                suspects.extend(violated.filter(|number| !suspects.contains(number)));
            }
            rows.add(&worst.rows)?;
        }
        // A proof costs far more than a search, so it is tried only when that finds nothing.
        let Some(number) = violated else {
            open = unproved(&found.model, properties, &suspects, &deadline)?;
            if open.is_none() {
                return Ok(found);
            }
            continue;
        };
        if found.rounds == MOST_ROUNDS {
            let name = properties[number].name();
            let cause = format!("{name} is not proved after {MOST_ROUNDS} rounds of training");
            return Err(Error::new(cause).of_kind(ErrorKind::OutOfBudget).fix(
                "check that some outputs can meet all the properties at once, or use a larger network",
            ));
        }
        deadline.check()?;
        let mut context = FitContext::new(found.rounds as u64);
        context.cancel = options.cancel.clone();
        network = descend(&network, &rows.inputs, &rows, &SCHEDULE, &context)?;
        (found.model, found.rounds) = (around_core(original, network.clone()), found.rounds + 1);
    }
}

/// The number of the first property that is not proved, and its witness unless rounding hides
/// that. The `suspects` are tried first.
fn unproved(
    model: &Model,
    properties: &[Property],
    suspects: &[usize],
    deadline: &Deadline,
) -> Result<Option<(usize, Option<Vec<f64>>)>> {
    let model = Provable::needed_for("a repair", model)?;
    let others = (0..properties.len()).filter(|number| !suspects.contains(number));
    for number in suspects.iter().copied().chain(others) {
        let (property, options) = (&properties[number], deadline.rest());
        match verify(model, property, &options)?.verdict {
            Verdict::Holds => {}
            Verdict::Violated(witness) => return Ok(Some((number, Some(witness.input)))),
            Verdict::Unknown(why) if why.reason == StopReason::Rounding => {
                return Ok(Some((number, None)));
            }
            Verdict::Unknown(why) => {
                options.cancel.check()?;
                let cause = format!("{} could not be proved: {}", property.name(), why.reason);
                let error = Error::new(cause).of_kind(ErrorKind::OutOfBudget);
                return Err(error.fix("allow a longer timeout, or more nodes"));
            }
        }
    }
    Ok(None)
}

/// The absent outputs for lack of which some case is violated whatever the others are.
fn needed(cases: &[&Case], absent: &[bool]) -> impl Iterator<Item = usize> + use<> {
    let mut needed = vec![false; absent.len()];
    for Case { violation, .. } in cases {
        if violation.without_absent(absent).clauses.iter().any(Vec::is_empty) {
            let terms = violation.inequalities().flat_map(|part| &part.terms);
            terms.for_each(|&(output, weight)| needed[output] |= weight < 0.0);
        }
    }
    (0..absent.len()).filter(move |&output| needed[output])
}

/// A difference between outputs that is small for this model: a tenth of the rows have their best
/// two outputs within four times as much.
fn unit_of(outputs: &[f64], width: usize) -> f64 {
    let gap = |row: &[f64]| {
        let mut row = row.to_vec();
        row.sort_by(f64::total_cmp);
        Some(row.get(1)? - row[0]).filter(|gap| gap.is_normal())
    };
    let mut gaps = Vec::from_iter(outputs.chunks(width).filter_map(gap));
    gaps.sort_by(f64::total_cmp);
    gaps.get(gaps.len() / 10).map_or(1.0, |gap| gap / 4.0)
}

/// What the network of `model` is given for `rows`.
fn derived(model: &Model, rows: &[f64]) -> Vec<f64> {
    let Model::Derived(own) = model else { return rows.into() };
    rows.chunks(model.inputs()).flat_map(|row| own.derive(row)).collect()
}

/// `model` with another network.
fn around_core(model: &Model, network: NetworkModel) -> Model {
    let network = Model::Network(network);
    let Model::Derived(own) = model else { return network };
    Model::Derived(DerivedModel::new(network, own.derivations().into(), model.inputs()))
}

/// The rows to train on, and the loss on them.
struct Rows<'a> {
    original: &'a Model,
    /// The original's network, with the outputs that it needs.
    start: NetworkModel,
    index: BoxIndex<'a>,
    /// What violates each case, and the number of its property.
    conditions: Vec<(Condition, usize)>,
    unit: f64,
    /// For each property, by how many units a row is to meet it, and the weight of a lack of that.
    demands: Vec<f64>,
    inputs: Vec<f64>,
    /// For each row, the score that each output of the last layer should have.
    targets: Vec<f32>,
    /// For each row, the conditions that it must not meet.
    rules: Vec<Vec<usize>>,
}

impl<'a> Rows<'a> {
    fn new(
        original: &'a Model,
        start: NetworkModel,
        properties: &'a [Property],
        unit: f64,
    ) -> Self {
        let absent = start.absent();
        let conditions = properties.iter().enumerate().flat_map(|(number, property)| {
            let absent = &absent;
            property.cases().iter().map(move |case| (case.violation.without_absent(absent), number))
        });
        Self {
            original,
            start,
            index: BoxIndex::new(properties.iter().flat_map(Property::boxes)),
            conditions: conditions.collect(),
            unit,
            demands: vec![1.0; properties.len()],
            inputs: Vec::new(),
            targets: Vec::new(),
            rules: Vec::new(),
        }
    }

    fn add(&mut self, rows: &[f64]) -> Result<()> {
        let inputs = derived(self.original, rows);
        let mut outputs = self.start.predict_rows(&inputs)?;
        let each = rows.chunks(self.original.inputs());
        for (row, outputs) in each.zip(outputs.chunks_mut(self.start.outputs())) {
            let rules = Vec::from_iter(self.index.meeting(&InputBox::point(row)));
            for _ in 0..20 {
                let Some((part, lack, _)) = self.most_lacking(&rules, outputs) else { break };
                let length: f64 = part.terms.iter().map(|term| term.1 * term.1).sum();
                for &(output, weight) in &part.terms {
                    outputs[output] += weight * lack / length;
                }
            }
            let ports = self.start.output_ports().iter();
            self.targets.extend(ports.map(|port| (-outputs[port.position] / self.unit) as f32));
            self.rules.push(rules);
        }
        self.inputs.extend(inputs);
        Ok(())
    }

    /// If `outputs` lack the margin, the sum that has to rise most, and by how much, and the demand.
    /// Of each clause only the inequality that is nearest to failing counts.
    fn most_lacking(&self, rules: &[usize], outputs: &[f64]) -> Option<(&Inequality, f64, f64)> {
        let nearest = rules.iter().flat_map(|&rule| {
            let (condition, property) = &self.conditions[rule];
            let demand = self.demands[*property];
            let lack =
                move |part| (part, Inequality::slack(part, outputs) + demand * self.unit, demand);
            let clauses = condition.clauses.iter();
            clauses.filter_map(move |all| all.iter().map(lack).min_by(|a, b| a.1.total_cmp(&b.1)))
        });
        nearest.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|most| most.1 > 1e-3 * self.unit)
    }
}

impl Loss for Rows<'_> {
    fn unit(&self) -> f64 {
        self.unit
    }

    fn derive(&self, rows: &[u32; TILE], scores: &mut [Tile]) {
        let (ports, before) = (self.start.output_ports(), scores.to_vec());
        let target = |at| rows.map(|row| self.targets[row as usize * ports.len() + at]);
        let targets = Vec::from_iter((0..ports.len()).map(target));
        let mut chances = targets.clone();
        softmax(&mut chances);
        softmax(scores);
        for (number, errors) in scores.iter_mut().enumerate() {
            for at in 0..TILE {
                let error = (before[number][at] - targets[number][at]).clamp(-10.0, 10.0);
                errors[at] += OUTPUT_WEIGHT * error - chances[number][at];
            }
        }
        let mut outputs = vec![0.0; self.start.outputs()];
        for (at, &row) in rows.iter().enumerate() {
            for (port, scores) in ports.iter().zip(&before) {
                outputs[port.position] = -self.unit * f64::from(scores[at]);
            }
            let Some((part, lack, demand)) = self.most_lacking(&self.rules[row as usize], &outputs)
            else {
                continue;
            };
            let largest = part.terms.iter().map(|term| term.1.abs()).fold(0.0, f64::max);
            let force = 2.0 * demand * (lack / (demand * self.unit)).min(2.0) / largest;
            for (port, errors) in ports.iter().zip(&mut *scores) {
                let own = part.terms.iter().filter(|term| term.0 == port.position);
                errors[at] += own.map(|term| (force * term.1) as f32).sum::<f32>();
            }
        }
    }
}
