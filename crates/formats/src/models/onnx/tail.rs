//! The operators that follow the trees. Each is reproduced exactly, or the graph is refused.

use acasxu_core::model::ensemble::{Precision, Step, damaged};
use acasxu_core::{Ensemble, Error, Result};

use super::classes::renaming;
use super::graph::{Graph, PASS_THROUGH};
use super::proto::{DOUBLE, FLOAT, Operator};
use super::row::Row;
use crate::models::link::Link;
use crate::models::source::{Meaning, SourceModel, unsupported};

pub(super) const OWN_FILE: &str = "import the file that the model's own library saves";

/// `ensemble` and then `step`, done in `precision`.
pub(super) fn rounded(ensemble: Ensemble, step: Step, precision: Precision) -> Result<Ensemble> {
    let steps = ensemble.summation().steps.len();
    let ensemble = ensemble.then(step)?;
    let rounds = precision == Precision::Single && ensemble.summation().steps.len() > steps;
    if rounds { ensemble.then(Step::RoundToSingle) } else { Ok(ensemble) }
}

fn cannot_follow(operator: &Operator) -> Error {
    let name = &operator.op_type;
    unsupported(format!("a `{name:.40}` operator after the trees is not supported")).fix(OWN_FILE)
}

/// A classifier picks its label itself, so what follows may only repackage its answers.
pub(super) fn check_after_classifier(graph: &Graph, classifier: &Operator) -> Result<()> {
    let is_one = |name: &String| {
        let values = graph.constants.get(name.as_str()).and_then(|tensor| tensor.values().ok());
        values.is_some_and(|values| values == [1.0])
    };
    for (place, output) in classifier.output.iter().enumerate() {
        let is_label = place == 0;
        let harmless = |operator: &&Operator| match &*operator.op_type {
            "Cast" if !is_label => {
                matches!(operator.int("to").map(|n| n as i32), Some(FLOAT | DOUBLE))
            }
            "Cast" | "ZipMap" => true,
            "Mul" | "Div" => operator.input.get(1).is_some_and(is_one),
            name => PASS_THROUGH.contains(&name) || is_label && renaming(graph, operator).is_some(),
        };
        if let Some(other) = graph.after(output).into_iter().find(|op| !harmless(op)) {
            return Err(cannot_follow(other));
        }
    }
    Ok(())
}

/// Refuses a graph that gives anything that its `trees` do not lead to.
pub(super) fn check_outputs(graph: &Graph, trees: &Operator) -> Result<()> {
    let later = trees.output.iter().flat_map(|output| graph.after(output));
    let given = Vec::from_iter(later.chain([trees]).flat_map(|operator| &operator.output));
    match graph.stored.output.iter().find(|output| !given.contains(&&output.name)) {
        None => Ok(()),
        Some(other) => Err(unsupported(format!(
            "its output `{:.40}` does not come from its trees",
            other.name
        ))
        .fix("export the trees alone")),
    }
}

/// A regressor's outputs on their way through the rest of the graph.
pub(super) struct Tail<'a> {
    pub ensemble: Ensemble,
    pub precision: Precision,
    /// The rising function that the outputs have been through. We keep the values before it.
    pub link: Option<Link>,
    pub row: Row<'a>,
    /// Our own files add an infinity to each absent output.
    pub is_ours: bool,
}

impl<'a> Tail<'a> {
    pub fn follow(mut self, trees: &'a Operator) -> Result<SourceModel> {
        let graph = self.row.graph;
        let (chain, last) = graph.chain(&trees.output[0])?;
        let picks = |operator: &Operator| matches!(&*operator.op_type, "ArgMax" | "ArgMin");
        let mut ends = graph.users(last).to_vec();
        for (value, operator) in chain {
            if picks(operator) {
                ends.push(operator);
            } else if ends.iter().any(|end| picks(end) && end.output[0] == value) {
                return Err(cannot_follow(operator));
            } else {
                self = self.through(value, operator)?;
            }
        }
        if let Some(other) =
            ends.iter().find(|end| !picks(end) || self.row.axis_across(end).is_none())
        {
            return Err(cannot_follow(other));
        }
        if ends.is_empty() && !graph.is_output(last) {
            return Err(damaged("the trees do not lead to an output of the graph"));
        }
        let squashed =
            self.link.is_some_and(|link| link != Link::Exp) && self.ensemble.outputs() > 1;
        let link = self.link;
        let source = match ends.first().map(|end| &*end.op_type) {
            Some("ArgMin") if self.link.is_none() => {
                SourceModel { is_ours: false, ..SourceModel::new(self.ensemble, Meaning::Costs) }
            }
            Some("ArgMax") => SourceModel::new(self.ensemble, Meaning::ClassScores),
            None if squashed => SourceModel::new(self.ensemble, Meaning::ClassScores),
            _ => SourceModel::regression(self.ensemble, link),
        };
        Ok(SourceModel { link, ..source })
    }

    fn through(mut self, value: &'a str, operator: &Operator) -> Result<Self> {
        self.row.arrive(value);
        let is_arithmetic = matches!(&*operator.op_type, "Add" | "Mul" | "Div");
        let operand = match is_arithmetic && self.link.is_none() {
            true => self.row.operand(operator, value)?.unwrap_or_default(),
            false => Vec::new(),
        };
        let factor = operand.first().filter(|&&by| by > 0.0 && operand.iter().all(|&x| x == by));
        let linked = |tail: Self, link| {
            let link = tail.link.map_or(link, |_| Link::Other("several functions in a row"));
            Ok(Self { link: Some(link), ..tail })
        };
        let step = match &*operator.op_type {
            name if PASS_THROUGH.contains(&name) && self.row.reshape(operator)?.is_some() => {
                return Ok(self);
            }
            "Exp" => return linked(self, Link::Exp),
            "Sigmoid" => return linked(self, Link::Sigmoid),
            "Softmax" if self.row.axis_across(operator).is_some() => {
                return linked(self, Link::Softmax);
            }
            "Cast" if operator.int("to") == Some(DOUBLE.into()) => {
                return Ok(Self { precision: Precision::Double, ..self });
            }
            "Cast" if operator.int("to") == Some(FLOAT.into()) => {
                self.precision = Precision::Single;
                Step::RoundToSingle
            }
            "Mul" if let Some(&by) = factor => Step::Multiply(by),
            "Div" if let Some(&by) = factor => Step::Divide(by),
            "Add" if !operand.is_empty() => {
                let terms = operand;
                if self.is_ours && terms.iter().all(|term| term.is_infinite() || *term == 0.0) {
                    let absent = terms.iter().map(|term| term.is_infinite()).collect();
                    return Ok(Self { ensemble: self.ensemble.with_absent(absent)?, ..self });
                }
                Step::Add(terms)
            }
            _ => return Err(cannot_follow(operator)),
        };
        Ok(Self { ensemble: rounded(self.ensemble, step, self.precision)?, ..self })
    }
}
