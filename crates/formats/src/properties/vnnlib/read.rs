//! Reading VNN-LIB 1.0 and 2.0.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use acasxu_core::property::{Case, Condition, Inequality, Polytope};
use acasxu_core::space::last_float_where;
use acasxu_core::{Error, InputBox, Interval, Property, Relation, Result, limits};

use super::expression::{self, Expression};
use super::names::{Names, Variable};
use super::{Query, is_single};

const SUPPORTED: &str = "use `and`, `or` and `not` over linear comparisons of inputs and outputs";

/// Until all outputs are declared, an input counts as an output with this added to its number.
const FIRST_INPUT: usize = limits::OUTPUTS.max as usize;

pub fn recognises(text: &str) -> bool {
    text.trim_start().starts_with([';', '('])
}

/// The names of the networks that `text` declares, if it is VNN-LIB at all.
pub fn network_names(text: &str) -> Vec<String> {
    let commands = text.contains("declare-network").then(|| expression::parse(text).ok());
    let name = |command: &Expression| match command.call()? {
        ("declare-network", [name, ..]) => Some(name.word.clone()),
        _ => None,
    };
    commands.iter().flatten().flatten().filter_map(name).collect()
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
            Some(("declare-network", [name, parts @ ..])) => {
                names.declare_network(&name.word, parts)
            }
            Some(("vnnlib-version" | "set-logic" | "set-info" | "check-sat" | "get-model", _)) => {
                Ok(())
            }
            Some((other, _)) => Err(Error::new(format!("this `{other}` is not understood"))),
            None => Err(Error::new(format!("`{}` is not a command", command.word))),
        }
        .map_err(|error| error.at_line(command.line))?;
    }
    let singles = Vec::from_iter((0..names.inputs).map(|at| is_single(&names.tensors, true, at)));
    let (mut cases, mut places) = (Vec::<(Case, Polytope)>::new(), HashMap::new());
    for Alternative { bounds, constraints, mut outputs } in all_of(asserted)? {
        let inputs = box_of(&bounds, &singles);
        let key = (inputs.bits(), Vec::from_iter(constraints.iter().map(bits)));
        let place = match places.entry(key) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let region = region(inputs, constraints, &singles)?;
                let violation = Condition { clauses: Vec::new() };
                let place = region.is_some().then_some(cases.len());
                cases.extend(
                    region.map(|(inputs, polytope)| (Case { inputs, violation }, polytope)),
                );
                *new.insert(place)
            }
        };
        let Some(place) = place else { continue };
        if outputs.is_empty() {
            return Err(Error::new("some inputs are called unsafe whatever the outputs are")
                .fix("assert which outputs are unsafe; the file may have been cut short"));
        }
        let terms = outputs.iter_mut().flat_map(|part| &mut part.terms);
        terms
            .filter(|term| term.0 >= FIRST_INPUT)
            .for_each(|term| term.0 -= FIRST_INPUT - names.outputs);
        let clauses = &mut cases[place].0.violation.clauses;
        clauses.push(outputs);
        limits::CLAUSES.check(clauses.len())?;
    }
    if cases.is_empty() {
        return Err(Error::new("no input meets the bounds, so the property says nothing")
            .fix("make each lower bound at most the upper one, and let the constraints agree"));
    }
    let property = Property::from_related_cases(name.to_owned(), cases, names.outputs)?;
    Ok(Query { property, tensors: names.tensors, networks: names.networks })
}

/// One way to be unsafe: all of these bounds and inequalities are met.
#[derive(Clone, Default)]
struct Alternative {
    bounds: Vec<(usize, Interval)>,
    /// On several inputs.
    constraints: Vec<Inequality>,
    /// On outputs, and perhaps on inputs too.
    outputs: Vec<Inequality>,
}

impl Alternative {
    fn size(&self) -> usize {
        let constraints = self.constraints.iter().map(|each| each.terms.len()).sum::<usize>();
        self.bounds.len() + constraints + self.outputs.len()
    }
}

/// A key that equal inequalities share.
fn bits(Inequality { terms, bound, strict }: &Inequality) -> (Vec<(usize, u64)>, u64, bool) {
    (terms.iter().map(|term| (term.0, term.1.to_bits())).collect(), bound.to_bits(), *strict)
}

/// The box within `bounds`. The inputs that are `singles` take only `f32` values.
fn box_of(bounds: &[(usize, Interval)], singles: &[bool]) -> InputBox {
    let everything = Interval::new(f64::NEG_INFINITY, f64::INFINITY);
    let mut inputs = InputBox::new(vec![everything; singles.len()]);
    for &(input, bound) in bounds {
        inputs[input] = inputs[input].intersect(bound);
    }
    Polytope::new(Vec::new(), singles).narrow(&mut inputs);
    inputs
}

/// The polytope of `constraints` and a box around its part of `inputs`, unless that is empty.
fn region(
    mut inputs: InputBox,
    constraints: Vec<Inequality>,
    singles: &[bool],
) -> Result<Option<(InputBox, Polytope)>> {
    limits::CONSTRAINTS.check(constraints.len())?;
    let is_related = !constraints.is_empty();
    limits::RELATED_INPUTS.check(if is_related { inputs.len() } else { 0 })?;
    let polytope = Polytope::new(constraints, singles);
    if inputs.is_empty() || is_related && !polytope.enclose(&mut inputs) {
        return Ok(None);
    }
    match inputs.iter().position(|side| side.lo.is_infinite() || side.hi.is_infinite()) {
        Some(input) => Err(Error::new(format!("input {input} lacks a lower or an upper bound"))
            .fix("assert both for every input")),
        None => Ok(Some((inputs, polytope))),
    }
}

fn all_of(parts: Vec<Vec<Alternative>>) -> Result<Vec<Alternative>> {
    let mut all = vec![Alternative::default()];
    for part in parts {
        let count = all.len().saturating_mul(part.len());
        let longest = |list: &[Alternative]| list.iter().map(Alternative::size).max().unwrap_or(0);
        limits::COMPARISONS.check(count * (longest(&all) + longest(&part)))?;
        all = all.into_iter().flat_map(|have| std::iter::repeat_n(have, part.len())).collect();
        for (have, more) in all.iter_mut().zip(part.iter().cycle()) {
            have.bounds.extend_from_slice(&more.bounds);
            have.constraints.extend_from_slice(&more.constraints);
            have.outputs.extend_from_slice(&more.outputs);
        }
    }
    Ok(all)
}

fn any_of(parts: Vec<Vec<Alternative>>) -> Result<Vec<Alternative>> {
    let sizes = parts.iter().flatten().map(Alternative::size);
    limits::COMPARISONS.check(sizes.sum::<usize>())?;
    Ok(parts.concat())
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
        limits::RELATED_INPUTS
            .check(self.terms.iter().filter(|it| matches!(it.0, Variable::Input(_))).count())?;
        let numbered = self.terms.iter().map(|&(name, weight)| match name {
            Variable::Output(output) => (output, weight),
            Variable::Input(input) => (FIRST_INPUT + input, weight),
        });
        let mut inequality = relation.inequality(&Vec::from_iter(numbered), 0.0 - self.constant)?;
        if inequality.terms.iter().any(|term| term.0 < FIRST_INPUT) {
            return Ok(Alternative { outputs: vec![inequality], ..Default::default() });
        }
        inequality.terms.iter_mut().for_each(|term| term.0 -= FIRST_INPUT);
        if inequality.terms.len() > 1 {
            return Ok(Alternative { constraints: vec![inequality], ..Default::default() });
        }
        let input = std::mem::take(&mut inequality.terms[0].0);
        let is_upper = inequality.terms[0].1 > 0.0;
        let last = last_float_where(|x| inequality.is_met(&[x]) == is_upper);
        let side = match is_upper {
            true => Interval::new(f64::NEG_INFINITY, last),
            false => Interval::new(last.next_up() + 0.0, f64::INFINITY),
        };
        Ok(Alternative { bounds: vec![(input, side)], ..Default::default() })
    }
}

impl Names {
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
