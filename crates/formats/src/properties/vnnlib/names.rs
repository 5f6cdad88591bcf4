//! The variables and the networks that a query declares.

use std::collections::HashMap;

use acasxu_core::model::ensemble::Precision;
use acasxu_core::{Error, Result, limits};

use super::expression::Expression;
use super::{Network, Tensor};

/// The most networks in a query.
const MOST_NETWORKS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Variable {
    Input(usize),
    Output(usize),
}

/// The variables declared so far.
#[derive(Default)]
pub(super) struct Names {
    pub variables: HashMap<String, Variable>,
    pub inputs: usize,
    pub outputs: usize,
    pub tensors: Vec<Tensor>,
    pub networks: Vec<Network>,
}

impl Names {
    fn declare(&mut self, name: String, variable: Variable) -> Result<()> {
        match variable {
            Variable::Input(input) => {
                limits::INPUTS.check(input.saturating_add(1))?;
                self.inputs = self.inputs.max(input + 1);
            }
            Variable::Output(output) => {
                limits::OUTPUTS.check(output.saturating_add(1))?;
                self.outputs = self.outputs.max(output + 1);
            }
        }
        self.variables.insert(name, variable);
        Ok(())
    }

    pub fn declare_const(&mut self, name: &str, kind: &str) -> Result<()> {
        if !self.networks.is_empty() {
            return Err(both_versions());
        } else if !kind.eq_ignore_ascii_case("real") {
            return Err(unknown_type(name, kind).fix("declare it as Real"));
        }
        let numbered = name.split_once('_').and_then(|(kind, n)| Some((kind, n.parse().ok()?)));
        match numbered {
            Some(("X", number)) => self.declare(name.to_owned(), Variable::Input(number)),
            Some(("Y", number)) => self.declare(name.to_owned(), Variable::Output(number)),
            _ => Err(Error::new(format!("`{name}` is neither an input nor an output"))
                .fix("name inputs X_0, X_1, … and outputs Y_0, Y_1, …")),
        }
    }

    pub fn declare_network(&mut self, name: &str, parts: &[Expression]) -> Result<()> {
        if self.networks.is_empty() && !self.variables.is_empty() {
            return Err(both_versions());
        } else if self.networks.iter().any(|other| other.name == name) {
            return Err(Error::new(format!("a second network is named `{name}`")).fix("rename it"));
        } else if self.networks.len() == MOST_NETWORKS {
            return Err(Error::new(format!(
                "more than {MOST_NETWORKS} networks are declared, which is the limit"
            ))
            .fix("split the query"));
        }
        let (inputs, outputs, tensors) = (self.inputs, self.outputs, self.tensors.len());
        let (mut like, mut equal_to) = (Vec::new(), None);
        for part in parts {
            if let Some((relation @ ("equal-to" | "isomorphic-to"), [other])) = part.call() {
                let at = self.networks.iter().position(|each| each.name == other.word);
                let at = at.ok_or_else(|| {
                    part.error(format!("no network `{}` is declared before this one", other.word))
                        .fix("declare it first")
                })?;
                like.push(at);
                if relation == "equal-to"
                    && equal_to.replace(self.networks[at].equal_to.unwrap_or(at)).is_some()
                {
                    return Err(part.error("a network is equal to two others").fix("name one"));
                }
                continue;
            }
            let (variable, first, tensor): (fn(usize) -> Variable, _, _) = match part.call() {
                Some(("declare-input", tensor)) => (Variable::Input, self.inputs, tensor),
                Some(("declare-output", tensor)) => (Variable::Output, self.outputs, tensor),
                _ => {
                    return Err(part
                        .error("a network can declare only inputs, outputs and what it is like")
                        .fix("use declare-input, declare-output, equal-to and isomorphic-to"));
                }
            };
            let is_input = matches!(variable(0), Variable::Input(_));
            let [name, kind, shape, in_graph @ ..] = tensor else {
                return Err(part.error("a tensor needs a name, a type and a shape"));
            };
            let precision = match &*kind.word.to_lowercase() {
                "real" => None,
                "float32" => Some(Precision::Single),
                "float64" => Some(Precision::Double),
                _ => return Err(unknown_type(&name.word, &kind.word).at_line(part.line)),
            };
            if first > if is_input { inputs } else { outputs } && !in_graph.is_empty() {
                return Err(part
                    .error("tensors cannot be matched by their names in the graph")
                    .fix(
                        "declare them in the order of the graph's own, and leave those names out",
                    ));
            }
            let names = elements(&name.word, &shape.word)?;
            self.tensors.push(Tensor {
                declaration: format!("{} {} {}", name.word, kind.word, shape.word),
                is_input,
                elements: first..first + names.len(),
                precision,
            });
            for (offset, element) in names.into_iter().enumerate() {
                if self.variables.contains_key(&element) {
                    return Err(part
                        .error(format!("`{}` is declared twice", name.word))
                        .fix("give each tensor a name of its own"));
                }
                self.declare(element, variable(first + offset))?;
            }
        }
        let (inputs, outputs, tensors) =
            (inputs..self.inputs, outputs..self.outputs, tensors..self.tensors.len());
        let own = Network { name: name.into(), inputs, outputs, tensors, equal_to };
        if let Some(other) =
            like.iter().map(|&at| &self.networks[at]).find(|it| it.shape() != own.shape())
        {
            return Err(Error::new(format!(
                "`{name}` is declared to be like `{}`, but has other numbers of inputs or outputs",
                other.name
            ))
            .fix("declare the same for both"));
        }
        self.networks.push(own);
        Ok(())
    }
}

fn both_versions() -> Error {
    Error::new("the file has both `declare-network` and single variables").fix("use one of the two")
}

fn unknown_type(name: &str, kind: &str) -> Error {
    Error::new(format!("`{name}` has the type `{kind:.40}`, which cannot be verified"))
        .fix("declare it as float32, float64 or real, if the model takes all such numbers")
}

/// The names of a tensor's elements in row-major order: `X[0,0]`, `X[0,1]`, …
fn elements(name: &str, shape: &str) -> Result<Vec<String>> {
    let not_a_shape = || Error::new(format!("`{shape}` is not a shape")).fix("write it like [1,5]");
    let sizes =
        shape.strip_prefix('[').and_then(|s| s.strip_suffix(']')).ok_or_else(not_a_shape)?;
    if sizes.is_empty() {
        return Ok(vec![name.to_owned()]);
    }
    limits::NESTING.check(sizes.split(',').count())?;
    let mut indices = vec![String::new()];
    for size in sizes.split(',') {
        let size: usize = size.parse().map_err(|_| not_a_shape())?;
        limits::INPUTS.check(indices.len().saturating_mul(size))?;
        let longer = |index: String| (0..size).map(move |last| format!("{index},{last}"));
        indices = indices.into_iter().flat_map(longer).collect();
    }
    Ok(indices.iter().map(|index| format!("{name}[{}]", &index[1..])).collect())
}
