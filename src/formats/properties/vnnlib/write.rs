//! Writing properties as VNN-LIB 1.0, and results as the competition does.

use crate::property::{Condition, Inequality, Property};
use crate::space::InputBox;

pub(crate) fn write(property: &Property, comments: &[&str]) -> String {
    let comments = comments.iter().flat_map(|comment| comment.lines());
    let mut lines: Vec<String> = comments.map(|line| format!("; {line}")).collect();
    lines.push(String::new());
    lines.extend((0..property.inputs()).map(|input| format!("(declare-const X_{input} Real)")));
    lines.extend((0..property.outputs()).map(|output| format!("(declare-const Y_{output} Real)")));
    lines.push(String::new());

    let cases = property.cases();
    let assert = |formula: String| format!("(assert {formula})");
    let unsafe_outputs = |violation| condition(violation, |x| x.to_string());
    if cases.iter().any(|case| case.violation != cases[0].violation) {
        let each = cases.iter().map(|case| {
            joined("and", bounds(&case.inputs).chain([unsafe_outputs(&case.violation)]))
        });
        lines.push(assert(joined("or", each)));
    } else {
        // Many readers take only the competition's own layout: the inputs, then the outputs.
        match cases {
            [case] => lines.extend(bounds(&case.inputs).map(assert)),
            _ => {
                lines.push(assert(joined("or", property.boxes().map(|b| joined("and", bounds(b))))))
            }
        }
        lines.push(assert(unsafe_outputs(&cases[0].violation)));
    }
    lines.join("\n") + "\n"
}

fn bounds(inputs: &InputBox) -> impl Iterator<Item = String> {
    inputs.iter().enumerate().flat_map(|(input, side)| {
        [format!("(>= X_{input} {})", side.lo), format!("(<= X_{input} {})", side.hi)]
    })
}

/// A condition on `Y_0`, `Y_1`, …, with each number written by `number`.
pub(crate) fn condition(condition: &Condition, number: fn(f64) -> String) -> String {
    let clause = |clause: &Vec<Inequality>| {
        joined("and", clause.iter().map(|part| inequality(part, number)))
    };
    joined("or", condition.clauses.iter().map(clause))
}

fn inequality(inequality: &Inequality, number: fn(f64) -> String) -> String {
    let Inequality { terms, bound, strict } = inequality;
    let equal = if *strict { "" } else { "=" };
    match terms[..] {
        [(output, 1.0)] => format!("(<{equal} Y_{output} {})", number(*bound)),
        [(output, -1.0)] => format!("(>{equal} Y_{output} {})", number(0.0 - bound)),
        [(a, 1.0), (b, -1.0)] if *bound == 0.0 => format!("(<{equal} Y_{a} Y_{b})"),
        _ => {
            let terms = terms.iter().map(|&(y, weight)| format!("(* {} Y_{y})", number(weight)));
            format!("(<{equal} {} {})", joined("+", terms), number(*bound))
        }
    }
}

/// `operator` applied to `parts`. No parts make an `and` true and an `or` false.
pub(crate) fn joined(operator: &str, parts: impl Iterator<Item = String>) -> String {
    let parts: Vec<String> = parts.collect();
    match (operator, &parts[..]) {
        (_, []) => (operator == "and").to_string(),
        ("or", [_, _, ..]) => format!("(or\n    {}\n)", parts.join("\n    ")),
        ("or" | "+", [only]) => only.clone(),
        _ => format!("({operator} {})", parts.join(" ")),
    }
}

/// `sat`, then the witness.
pub(crate) fn answer(input: &[f64], output: &[f64]) -> String {
    let named = |letter: char, values: &[f64]| -> Vec<String> {
        values.iter().enumerate().map(|(index, x)| format!("({letter}_{index} {x})")).collect()
    };
    format!("sat\n({})", [named('X', input), named('Y', output)].concat().join("\n "))
}
