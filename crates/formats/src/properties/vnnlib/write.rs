//! Writing properties as VNN-LIB 1.0, and results as the competition does.

use acasxu_core::property::{Case, Condition, Inequality};
use acasxu_core::{InputBox, Property};

pub fn write(property: &Property, comments: &[&str]) -> String {
    // Readers disagree on what ends a line, so a comment keeps nothing that might.
    let ends_a_line = |c: char| c.is_control() || c.is_whitespace();
    let comment = |text: &&str| format!("; {}", text.replace(ends_a_line, " ").trim_end());
    let mut lines: Vec<String> = comments.iter().map(comment).collect();
    lines.push(String::new());
    lines.extend((0..property.inputs()).map(|input| format!("(declare-const X_{input} Real)")));
    lines.extend((0..property.outputs()).map(|output| format!("(declare-const Y_{output} Real)")));
    lines.push(String::new());

    let cases = property.cases();
    let assert = |formula: String| format!("(assert {formula})");
    // Many readers take only a comparison, or an `or` of `and`s of them, in each assertion.
    let mut assert_any = |alternatives: Vec<Vec<String>>| match &alternatives[..] {
        [only] => lines.extend(only.iter().cloned().map(assert)),
        _ => {
            let each = alternatives.into_iter().map(|all| joined("and", all.into_iter()));
            lines.push(assert(joined("or", each)));
        }
    };
    let clause = |clause: &Vec<Inequality>| {
        Vec::from_iter(clause.iter().map(|part| inequality(part, |x| x.to_string())))
    };
    if cases.iter().any(|case| case.violation != cases[0].violation) {
        let each = cases.iter().flat_map(|Case { inputs, violation }| {
            violation.clauses.iter().map(move |all| bounds(inputs).chain(clause(all)).collect())
        });
        assert_any(each.collect());
    } else {
        assert_any(property.boxes().map(|inputs| bounds(inputs).collect()).collect());
        assert_any(cases[0].violation.clauses.iter().map(clause).collect());
    }
    lines.join("\n") + "\n"
}

/// Whether its file has only `<=` and `>=`, each between outputs or numbers.
pub fn is_plain(property: &Property) -> bool {
    let mut parts = property.cases().iter().flat_map(|case| case.violation.inequalities());
    parts.all(|part| !part.strict && (part.terms.len() == 1 || part.is_comparison()))
}

fn bounds(inputs: &InputBox) -> impl Iterator<Item = String> {
    inputs.iter().enumerate().flat_map(|(input, side)| {
        [format!("(>= X_{input} {})", side.lo), format!("(<= X_{input} {})", side.hi)]
    })
}

/// A condition on `Y_0`, `Y_1`, …, with each number written by `number`.
pub fn condition(condition: &Condition, number: fn(f64) -> String) -> String {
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
        [(a, weight), (b, _)] if inequality.is_comparison() => {
            let (low, high) = if weight > 0.0 { (a, b) } else { (b, a) };
            format!("(<{equal} Y_{low} Y_{high})")
        }
        _ => {
            let terms = terms.iter().map(|&(y, weight)| format!("(* {} Y_{y})", number(weight)));
            format!("(<{equal} {} {})", joined("+", terms), number(*bound))
        }
    }
}

/// `operator` applied to `parts`. No parts make an `and` true and an `or` false.
pub fn joined(operator: &str, parts: impl Iterator<Item = String>) -> String {
    let parts: Vec<String> = parts.collect();
    match (operator, &parts[..]) {
        (_, []) => (operator == "and").to_string(),
        ("or", [_, _, ..]) => format!("(or\n    {}\n)", parts.join("\n    ")),
        ("or" | "+", [only]) => only.clone(),
        _ => format!("({operator} {})", parts.join(" ")),
    }
}
