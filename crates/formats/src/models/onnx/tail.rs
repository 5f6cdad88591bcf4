//! The operators that follow the trees. Each is reproduced exactly, or the graph is refused.

use acasxu_core::model::ensemble::{Precision, Step, damaged};
use acasxu_core::{Ensemble, Error, Result};

use super::classes::renaming;
use super::graph::{Graph, PASS_THROUGH, broadcast};
use super::proto::{DOUBLE, FLOAT, Operator};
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
    let harmless = |operator: &&Operator| match &*operator.op_type {
        "Cast" | "ZipMap" => true,
        "Mul" | "Div" => operator.input.get(1).is_some_and(is_one),
        name => PASS_THROUGH.contains(&name) || renaming(graph, operator).is_some(),
    };
    let mut after = classifier.output.iter().flat_map(|output| graph.after(output));
    after.find(|op| !harmless(op)).map_or(Ok(()), |op| Err(cannot_follow(op)))
}

/// A regressor's outputs on their way through the rest of the graph.
pub(super) struct Tail<'a> {
    pub ensemble: Ensemble,
    pub precision: Precision,
    /// The rising function that the outputs have been through. We keep the values before it.
    pub link: Option<&'a str>,
    /// Our own files add an infinity to each absent output.
    pub is_ours: bool,
}

impl<'a> Tail<'a> {
    pub fn follow(mut self, graph: &Graph<'a>, trees: &'a Operator) -> Result<SourceModel> {
        let (chain, last) = graph.chain(&trees.output[0])?;
        let picks = |operator: &Operator| {
            matches!(&*operator.op_type, "ArgMax" | "ArgMin")
                && operator.int("select_last_index").unwrap_or(0) == 0
        };
        let mut ends = graph.users(last).to_vec();
        for (value, operator) in chain {
            if picks(operator) {
                ends.push(operator);
            } else if ends.iter().any(|end| picks(end) && end.output[0] == value) {
                return Err(cannot_follow(operator));
            } else {
                self = self.through(graph, value, operator)?;
            }
        }
        if let Some(other) = ends.iter().find(|end| !picks(end)) {
            return Err(cannot_follow(other));
        }
        if ends.is_empty() && !graph.is_output(last) {
            return Err(damaged("the trees do not lead to an output of the graph"));
        }
        let squashed = self.link.is_some_and(|link| link != "Exp") && self.ensemble.outputs() > 1;
        Ok(match ends.first().map(|end| &*end.op_type) {
            Some("ArgMin") if self.link.is_none() => {
                SourceModel::new(self.ensemble, Meaning::Costs)
            }
            Some("ArgMax") => SourceModel::new(self.ensemble, Meaning::ClassScores),
            None if squashed => SourceModel::new(self.ensemble, Meaning::ClassScores),
            _ => SourceModel::regression(self.ensemble, self.link),
        })
    }

    fn through(mut self, graph: &Graph, value: &str, operator: &'a Operator) -> Result<Self> {
        let operand = graph.operand(operator, value).filter(|_| self.link.is_none());
        let operand = || operand.ok_or_else(|| cannot_follow(operator))?.values();
        let step = match &*operator.op_type {
            name if PASS_THROUGH.contains(&name) => return Ok(self),
            name @ ("Exp" | "Sigmoid" | "Softmax") => return Ok(Self { link: Some(name), ..self }),
            "Cast" if operator.int("to") == Some(DOUBLE.into()) => {
                return Ok(Self { precision: Precision::Double, ..self });
            }
            "Cast" if operator.int("to") == Some(FLOAT.into()) => {
                self.precision = Precision::Single;
                Step::RoundToSingle
            }
            "Mul"
                if let [by] = operand()?[..]
                    && by > 0.0 =>
            {
                Step::Multiply(by)
            }
            "Div"
                if let [by] = operand()?[..]
                    && by > 0.0 =>
            {
                Step::Divide(by)
            }
            "Add" if let Some(terms) = broadcast(operand()?, self.ensemble.outputs()) => {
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
