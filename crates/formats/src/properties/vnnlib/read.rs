//! Reading VNN-LIB 1.0, and the part of 2.0 that speaks of one network.

use std::collections::HashMap;

use acasxu_core::model::ensemble::Precision;
use acasxu_core::property::{Case, Condition, Inequality};
use acasxu_core::space::last_float_where;
use acasxu_core::{Error, InputBox, Interval, Property, Relation, Result, limits};

use super::expression::{self, Expression};
use super::{Query, Tensor, is_single};

const SUPPORTED: &str = "use `and`, `or` and `not` over bounds on single inputs and linear \
                         comparisons of outputs, for one network";

pub fn recognises(text: &str) -> bool {
    text.trim_start().starts_with([';', '('])
}

pub fn parse(name: &str, text: &str) -> Result<Query> {
    read(name, text).map_err(|error| error.or_fix(SUPPORTED))
}

fn read(name: &str, text: &str) -> Result<Query> {
    let mut names = Names::default();
    let mut asserted = Vec::new();
    for command in &expression::parse(text)? {
        match command.call() {
            Some(("assert", [formula])) => {
                asserted.push(names.formula(formula, false)?);
                Ok(())
            }
            Some(("declare-const", [name, kind])) => names.declare_const(&name.word, &kind.word),
            Some(("declare-fun", [name, arguments, kind])) if arguments.items.is_empty() => {
                names.declare_const(&name.word, &kind.word)
            }
            Some(("declare-network", [_, parts @ ..])) => names.declare_network(parts),
            Some(("vnnlib-version" | "set-logic" | "set-info" | "check-sat" | "get-model", _)) => {
                Ok(())
            }
            Some((other, _)) => Err(Error::new(format!("this `{other}` is not understood"))),
            None => Err(Error::new(format!("`{}` is not a command", command.word))),
        }
        .map_err(|error| error.at_line(command.line))?;
    }
    let singles = Vec::from_iter((0..names.inputs).map(|at| is_single(&names.tensors, true, at)));
    let (mut cases, mut places) = (Vec::<Case>::new(), HashMap::new());
    for alternative in all_of(asserted)? {
        let Some(inputs) = alternative.inputs(&singles)? else { continue };
        if alternative.outputs.is_empty() {
            return Err(Error::new("some inputs are called unsafe whatever the outputs are")
                .fix("assert which outputs are unsafe; the file may have been cut short"));
        }
        let place = *places.entry(inputs.bits()).or_insert(cases.len());
        if place == cases.len() {
            cases.push(Case { inputs, violation: Condition { clauses: Vec::new() } });
        }
        let clauses = &mut cases[place].violation.clauses;
        clauses.push(alternative.outputs);
        limits::CLAUSES.check(clauses.len())?;
    }
    if cases.is_empty() {
        return Err(Error::new("no input meets the bounds, so the property says nothing")
            .fix("make each lower bound at most the upper one"));
    }
    let property = Property::from_cases(name.to_owned(), cases, names.outputs)?;
    Ok(Query { property, tensors: names.tensors })
}

/// One way to be unsafe: all of these bounds and inequalities are met.
#[derive(Clone, Default)]
struct Alternative {
    bounds: Vec<(usize, Interval)>,
    outputs: Vec<Inequality>,
}

impl Alternative {
    /// Its box, unless that is empty. The inputs that are `singles` take only `f32` values.
    fn inputs(&self, singles: &[bool]) -> Result<Option<InputBox>> {
        let everything = Interval::new(f64::NEG_INFINITY, f64::INFINITY);
        let mut inputs = InputBox::new(vec![everything; singles.len()]);
        for &(input, bound) in &self.bounds {
            inputs[input] = inputs[input].intersect(bound);
        }
        for (side, _) in inputs.iter_mut().zip(singles).filter(|(_, is_single)| **is_single) {
            let (lo, hi) = (side.lo as f32, side.hi as f32);
            side.lo = f64::from(if f64::from(lo) < side.lo { lo.next_up() } else { lo }) + 0.0;
            side.hi = f64::from(if f64::from(hi) > side.hi { hi.next_down() } else { hi });
        }
        if inputs.is_empty() {
            return Ok(None);
        }
        match inputs.iter().position(|side| side.lo.is_infinite() || side.hi.is_infinite()) {
            Some(input) => {
                Err(Error::new(format!("input {input} lacks a lower or an upper bound"))
                    .fix("assert both for every input"))
            }
            None => Ok(Some(inputs)),
        }
    }
}

fn all_of(parts: Vec<Vec<Alternative>>) -> Result<Vec<Alternative>> {
    let mut all = vec![Alternative::default()];
    for part in parts {
        let count = all.len().saturating_mul(part.len());
        let longest = |list: &[Alternative]| {
            list.iter().map(|each| each.bounds.len() + each.outputs.len()).max().unwrap_or(0)
        };
        limits::COMPARISONS.check(count * (longest(&all) + longest(&part)))?;
        all = all.into_iter().flat_map(|have| std::iter::repeat_n(have, part.len())).collect();
        for (have, more) in all.iter_mut().zip(part.iter().cycle()) {
            have.bounds.extend_from_slice(&more.bounds);
            have.outputs.extend_from_slice(&more.outputs);
        }
    }
    Ok(all)
}

fn any_of(parts: Vec<Vec<Alternative>>) -> Result<Vec<Alternative>> {
    let sizes = parts.iter().flatten().map(|each| each.bounds.len() + each.outputs.len());
    limits::COMPARISONS.check(sizes.sum::<usize>())?;
    Ok(parts.concat())
}

#[derive(Clone, Copy)]
enum Variable {
    Input(usize),
    Output(usize),
}

/// A weighted sum of variables, and a constant.
#[derive(Default)]
struct Sum {
    terms: Vec<(Variable, f64)>,
    constant: f64,
}

impl Sum {
    fn plus(mut self, factor: f64, other: Self) -> Self {
        self.terms.extend(other.terms.into_iter().map(|(name, weight)| (name, factor * weight)));
        self.constant += factor * other.constant;
        self
    }

    /// What it takes for the sum to have this relation to zero.
    fn compared(&self, relation: Relation) -> Result<Alternative> {
        let output = |&(name, weight): &(Variable, f64)| match name {
            Variable::Output(output) => Some((output, weight)),
            Variable::Input(_) => None,
        };
        let bound = 0.0 - self.constant;
        if let Some(terms) = self.terms.iter().map(output).collect::<Option<Vec<_>>>() {
            let outputs = vec![relation.inequality(&terms, bound)?];
            return Ok(Alternative { bounds: Vec::new(), outputs });
        }
        let [(Variable::Input(input), weight)] = self.terms[..] else {
            return Err(Error::new("an input is compared with another variable"));
        };
        let inequality = relation.inequality(&[(0, weight)], bound)?;
        let is_upper = inequality.terms[0].1 > 0.0;
        let last = last_float_where(|x| inequality.is_met(&[x]) == is_upper);
        let side = match is_upper {
            true => Interval::new(f64::NEG_INFINITY, last),
            false => Interval::new(last.next_up() + 0.0, f64::INFINITY),
        };
        Ok(Alternative { bounds: vec![(input, side)], outputs: Vec::new() })
    }
}

/// The variables declared so far.
#[derive(Default)]
struct Names {
    variables: HashMap<String, Variable>,
    inputs: usize,
    outputs: usize,
    tensors: Vec<Tensor>,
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

    fn declare_const(&mut self, name: &str, kind: &str) -> Result<()> {
        if !kind.eq_ignore_ascii_case("real") {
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

    fn declare_network(&mut self, parts: &[Expression]) -> Result<()> {
        if !self.variables.is_empty() {
            return Err(Error::new("a second network is declared"));
        }
        for part in parts {
            let (variable, first, tensor): (fn(usize) -> Variable, _, _) = match part.call() {
                Some(("declare-input", tensor)) => (Variable::Input, self.inputs, tensor),
                Some(("declare-output", tensor)) => (Variable::Output, self.outputs, tensor),
                _ => return Err(part.error("a network can declare only inputs and outputs")),
            };
            let [name, kind, shape, in_graph @ ..] = tensor else {
                return Err(part.error("a tensor needs a name, a type and a shape"));
            };
            let precision = match &*kind.word.to_lowercase() {
                "real" => None,
                "float32" => Some(Precision::Single),
                "float64" => Some(Precision::Double),
                _ => return Err(unknown_type(&name.word, &kind.word).at_line(part.line)),
            };
            if first > 0 && !in_graph.is_empty() {
                return Err(part
                    .error("tensors cannot be matched by their names in the graph")
                    .fix(
                        "declare them in the order of the graph's own, and leave those names out",
                    ));
            }
            let names = elements(&name.word, &shape.word)?;
            self.tensors.push(Tensor {
                declaration: format!("{} {} {}", name.word, kind.word, shape.word),
                is_input: matches!(variable(0), Variable::Input(_)),
                elements: first..first + names.len(),
                precision,
            });
            for (offset, element) in names.into_iter().enumerate() {
                self.declare(element, variable(first + offset))?;
            }
        }
        Ok(())
    }

    /// The ways to meet `formula`, or to fail it if `negated`.
    fn formula(&self, formula: &Expression, negated: bool) -> Result<Vec<Alternative>> {
        let each = |parts: &[Expression]| -> Result<Vec<_>> {
            parts.iter().map(|part| self.formula(part, negated)).collect()
        };
        match formula.call() {
            Some(("not", [inner])) => self.formula(inner, !negated),
            Some(("and", parts @ [_, ..])) if negated => any_of(each(parts)?),
            Some(("and", parts @ [_, ..])) => all_of(each(parts)?),
            Some(("or", parts @ [_, ..])) if negated => all_of(each(parts)?),
            Some(("or", parts @ [_, ..])) => any_of(each(parts)?),
            Some((sign, [left, right])) => {
                let single = self.has_single(left) || self.has_single(right);
                let difference = self.sum(left, single)?.plus(-1.0, self.sum(right, single)?);
                let is = |relation| difference.compared(relation).map(|one| vec![one]);
                match (sign, negated) {
                    ("<", false) | (">=", true) => is(Relation::Below),
                    ("<=", false) | (">", true) => is(Relation::AtMost),
                    (">=", false) | ("<", true) => is(Relation::AtLeast),
                    (">", false) | ("<=", true) => is(Relation::Above),
                    ("=" | "==", false) | ("!=" | "distinct", true) => {
                        all_of(vec![is(Relation::AtMost)?, is(Relation::AtLeast)?])
                    }
                    ("=" | "==", true) | ("!=" | "distinct", false) => {
                        any_of(vec![is(Relation::Below)?, is(Relation::Above)?])
                    }
                    _ => Err(Error::new(format!("`{sign}` is not a comparison"))),
                }
            }
            _ => Err(Error::new("this is not a comparison of two terms, nor an `and` or `or`")),
        }
        .map_err(|error| error.at_line(formula.line))
    }

    /// Whether `term` has a variable that is declared as a `float32`.
    fn has_single(&self, term: &Expression) -> bool {
        match self.variables.get(&term.word) {
            Some(&Variable::Input(at)) => is_single(&self.tensors, true, at),
            Some(&Variable::Output(at)) => is_single(&self.tensors, false, at),
            None => term.items.iter().any(|item| self.has_single(item)),
        }
    }

    /// A constant has the type of the variables beside it, which may be `single`.
    fn sum(&self, term: &Expression, single: bool) -> Result<Sum> {
        let Some((operator, [first, rest @ ..])) = term.call() else {
            let number =
                if single { term.word.parse::<f32>().map(f64::from) } else { term.word.parse() };
            return match (self.variables.get(&term.word), number) {
                (Some(&name), _) => Ok(Sum { terms: vec![(name, 1.0)], constant: 0.0 }),
                (None, Ok(constant)) if constant.is_finite() => Ok(Sum { terms: vec![], constant }),
                _ => Err(term
                    .error(format!("`{}` is neither declared nor a finite number", term.word))
                    .fix("correct it, or declare it above")),
            };
        };
        let first = self.sum(first, single)?;
        match (operator, rest) {
            ("-", []) => return Ok(Sum::default().plus(-1.0, first)),
            ("+" | "-" | "*", _) => {}
            _ => return Err(term.error(format!("`{operator}` is not +, - or *"))),
        }
        rest.iter().try_fold(first, |total, next| match (operator, self.sum(next, single)?) {
            ("+", next) => Ok(total.plus(1.0, next)),
            ("-", next) => Ok(total.plus(-1.0, next)),
            (_, next) if total.terms.is_empty() => Ok(Sum::default().plus(total.constant, next)),
            (_, next) if next.terms.is_empty() => Ok(Sum::default().plus(next.constant, total)),
            _ => Err(term.error("two variables are multiplied")),
        })
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "(declare-const X_0 Real) (declare-const Y_0 Real) (declare-const Y_1 Real)";

    fn parse(name: &str, text: &str) -> Result<Property> {
        super::parse(name, text).map(|query| query.property)
    }

    #[test]
    fn both_versions_give_the_same_property() {
        let old = format!(
            "{HEAD} (assert (or (and (>= X_0 -1) (<= X_0 0)) (and (<= 2 X_0) (< X_0 3))))
             (assert (or (<= Y_0 Y_1) (> (+ Y_0 (* 2 Y_1)) (- 4))))"
        );
        let new = "(vnnlib-version <2.0>)
            (declare-network n (declare-input X float64 [1, 1]) (declare-output Y real [2]))
            (assert (or (and (>= X[0, 0] -1) (<= X[0,0] 0)) (and (>= X[0,0] 2) (< X[0,0] 3))))
            (assert (not (and (> Y[0] Y[1]) (<= (+ Y[0] (* Y[1] 2)) -4))))";
        let property = parse("p", &old).unwrap();
        assert_eq!(property, parse("p", new).unwrap());
        let as_functions = old.replace("declare-const", "declare-fun").replace(" Real", " () Real");
        assert_eq!(property, parse("p", &as_functions).unwrap());
        assert!(property.is_violated_by(&[2.0], &[-9.0, -9.0]));
        assert!(property.is_violated_by(&[0.0], &[1.0, -2.0]));
        assert!(!property.is_violated_by(&[0.0], &[0.0, -2.0]));
        assert!(!property.covers(&[3.0]) && !property.covers(&[1.0]));
    }

    #[test]
    fn what_cannot_be_checked_is_refused() {
        let bounded = "(assert (>= X_0 0)) (assert (<= X_0 1))";
        for (body, cause) in [
            (bounded.to_owned(), "whatever the outputs"),
            ("(assert (<= Y_0 1))".into(), "lacks a lower"),
            (format!("{bounded} (assert (>= X_0 2)) (assert (<= Y_0 1))"), "says nothing"),
            (format!("{bounded} (assert (<= Y_0 X_0))"), "another variable"),
            (format!("{bounded}\n(assert (<= Y_7 1))"), "line 2: `Y_7` is neither"),
            (format!("{bounded} (assert (<= (* Y_0 Y_1) 1))"), "multiplied"),
            (format!("{bounded} (assert (<= Y_0 1)"), "never closed"),
            ("(".repeat(100_000), "nesting"),
            ("(assert (or (<= Y_0 1) (<= Y_1 1)))".repeat(40), "limit"),
        ] {
            let error = parse("p", &format!("{HEAD} {body}")).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_bound_on_a_multiple_of_an_input_is_exact() {
        let side = |bounds: &str| {
            parse("p", &format!("{HEAD} (assert (and {bounds} (<= Y_0 1)))")).unwrap().cases()[0]
                .inputs[0]
        };
        // The nearest float is below a third, and above a tenth.
        let (tenth, third) = (0.1_f64, 1.0_f64 / 3.0);
        assert_eq!(side("(> (* 10 X_0) 1) (< (* 3 X_0) 1)"), Interval::new(tenth, third));
        assert_eq!(side("(>= X_0 0) (<= (* 10 X_0) 1)"), Interval::new(0.0, tenth.next_down()));
        assert_eq!(side("(>= (* 3 X_0) 1) (<= X_0 1)"), Interval::new(third.next_up(), 1.0));
    }
}
