//! A model and a property as one SMT-LIB query, for a solver to check from outside.
//!
//! It shares no code with the verifier. Its sums are in real numbers, so it is the same question
//! only where the model's own sums do not round.

use acasxu_core::model::ensemble::Step;
use acasxu_core::{Ensemble, Node, Property, Tree};
use num_rational::BigRational;
use num_traits::Signed;

use super::vnnlib::{condition, joined};

/// A query that is `sat` if `model` violates `property`, and `unsat` if not.
pub fn write(model: &Ensemble, property: &Property) -> String {
    let mut lines = vec![
        "; sat: the property is violated. unsat: it holds. Sums are exact, with no rounding."
            .into(),
        "(set-logic QF_LRA)".to_owned(),
    ];
    lines.extend((0..model.inputs()).map(|input| format!("(declare-const X_{input} Real)")));
    for output in (0..model.outputs()).filter(|&output| !model.absent()[output]) {
        let adding = model.trees().iter().filter(|tree| tree.outputs().contains(&output));
        let trees = adding.map(|tree| format!("\n    {}", choice(tree, output)));
        let start = exact(model.summation().start[output]);
        let sum = joined("+", [start].into_iter().chain(trees));
        let value = model.summation().steps.iter().fold(sum, |value, step| match step {
            Step::Multiply(factor) => format!("(* {} {value})", exact(*factor)),
            Step::Divide(divisor) => format!("(/ {value} {})", exact(*divisor)),
            Step::Add(terms) => format!("(+ {} {value})", exact(terms[output])),
            Step::RoundToSingle => value,
        });
        lines.push(format!("(define-fun Y_{output} () Real {value})"));
    }
    let cases = property.cases().iter().map(|case| {
        let sides = case.inputs.iter().enumerate();
        let bounds =
            sides.map(|(x, side)| format!("(<= {} X_{x} {})", exact(side.lo), exact(side.hi)));
        joined(
            "and",
            bounds.chain([condition(&case.violation.without_absent(model.absent()), exact)]),
        )
    });
    lines.push(format!("(assert {})", joined("or", cases)));
    lines.push("(check-sat)\n".to_owned());
    lines.join("\n")
}

/// What `tree` adds to `output`, as nested `ite` terms.
fn choice(tree: &Tree, output: usize) -> String {
    let mut text = String::new();
    // `None` closes the bracket of a branch whose two sides are written.
    let mut pending = vec![Some(Tree::ROOT)];
    while let Some(next) = pending.pop() {
        text += &match next.map(|node| tree.node(node)) {
            Some(Node::Branch { split, low, high }) => {
                pending.extend([None, Some(high), Some(low)]);
                match split.threshold {
                    all if all.is_infinite() => format!(" (ite {}", all > 0.0),
                    threshold => format!(" (ite (<= X_{} {})", split.input, exact(threshold)),
                }
            }
            Some(Node::Leaf(leaf)) => {
                format!(" {}", exact(tree.leaf(leaf)[output - tree.outputs().start]))
            }
            None => ")".to_owned(),
        };
    }
    text
}

/// The exact value of a finite float.
fn exact(value: f64) -> String {
    let ratio = BigRational::from_float(value).unwrap_or_default();
    let size = match ratio.is_integer() {
        true => format!("{}.0", ratio.numer().abs()),
        false => format!("(/ {}.0 {}.0)", ratio.numer().abs(), ratio.denom()),
    };
    if ratio.is_negative() { format!("(- {size})") } else { size }
}
