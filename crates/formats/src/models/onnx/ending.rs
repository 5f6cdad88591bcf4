//! What a graph makes of the scores of its dense layers: probabilities, or a label.

use super::classes::{picks, renaming};
use super::graph::{Graph, PASS_THROUGH};
use super::proto::{DOUBLE, FLOAT, Operator};
use super::row::{Row, Step, need};
use crate::models::link::Link;

/// What one output of the graph is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Given {
    Scores(Option<Link>),
    Label,
}

/// Whether the layers end before `operator`, which is given this `row`.
pub(super) fn starts_at(operator: &Operator, row: &Row) -> bool {
    picks(operator) || operator.op_type == "Sigmoid" && row.width() == 1
}

/// The probability `p`, if `operator` joins `1 - p` and `p`, as scikit-learn does for two classes.
pub(super) fn paired<'a>(graph: &Graph, operator: &'a Operator) -> Option<&'a str> {
    let ("Concat", [first, second]) = (&*operator.op_type, &operator.input[..]) else {
        return None;
    };
    let rest = graph.maker(first).filter(|rest| rest.op_type == "Sub")?;
    let [whole, part] = &rest.input[..] else { return None };
    let is_one = graph.constants.get(whole.as_str())?.values().is_ok_and(|one| one == [1.0]);
    (is_one && part == second).then_some(second)
}

impl Given {
    /// Follows `operator`, if that keeps the order of the scores or only names the winner.
    pub fn take(&mut self, row: &mut Row, value: &str, operator: &Operator) -> Step {
        let name = operator.op_type.as_str();
        let Self::Scores(link) = *self else {
            let renames = renaming(row.graph, operator).is_some();
            let repackages = name == "Cast" || PASS_THROUGH.contains(&name);
            return Ok((renames || repackages && operator.input[0] == value).then_some(()));
        };
        let is_pair = matches!(link, Some(Link::Pair));
        let further = Some(Link::Other("operators that follow its softmax"));
        *self = Self::Scores(match (name, link) {
            ("Cast", _) => {
                need!(operator.int("to").filter(|&to| [FLOAT, DOUBLE].contains(&(to as i32))));
                link
            }
            _ if PASS_THROUGH.contains(&name) && operator.input[0] == value => {
                return row.reshape(operator);
            }
            ("Sigmoid", None) if row.width() == 1 => Some(Link::Sigmoid),
            ("Concat", Some(Link::Sigmoid)) => {
                let at = need!(row.axis_across(operator));
                row.shape[at] = 2;
                Some(Link::Pair)
            }
            (_, Some(Link::Sigmoid)) => return Ok(None),
            ("ArgMin", _) if is_pair => return Ok(None),
            ("ArgMax" | "ArgMin", _) => {
                *self = Self::Label;
                return Ok(row.axis_across(operator).map(drop));
            }
            ("ZipMap", _) => need!(row.axis_across(operator).map(|_| link)),
            _ if is_pair => return Ok(None),
            ("Softmax", None) => need!(row.axis_across(operator).map(|_| Some(Link::Softmax))),
            ("LogSoftmax", None) => {
                need!(row.axis_across(operator).map(|_| Some(Link::LogSoftmax)))
            }
            ("Log", Some(Link::Softmax)) | ("Exp", Some(Link::LogSoftmax)) => further,
            // The other norm divides by the highest score, which may be negative.
            ("Normalizer", Some(_)) if matches!(operator.text("norm"), Some("L1" | "L2")) => {
                further
            }
            ("Softmax" | "LogSoftmax", _) => need!(row.axis_across(operator).map(|_| further)),
            _ => return Ok(None),
        });
        Ok(Some(()))
    }
}
