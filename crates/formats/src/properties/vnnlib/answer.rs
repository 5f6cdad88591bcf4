//! A verifier's answer, as VNN-COMP writes it for VNN-LIB 1.0 and as the standard does for 2.0.

use super::Tensor;

pub enum Reply<'a> {
    Sat { input: &'a [f64], output: &'a [f64] },
    Unsat,
    TimedOut,
    Unknown,
}

/// The answer to a query that declared these `tensors`. One in version 1.0 has none.
pub fn answer(reply: Reply, tensors: &[Tensor]) -> String {
    match reply {
        Reply::Sat { input, output } if tensors.is_empty() => {
            let named = |letter: char, values: &[f64]| {
                Vec::from_iter((0..).zip(values).map(|(at, x)| format!("({letter}_{at} {x})")))
            };
            format!("sat\n({})", [named('X', input), named('Y', output)].concat().join("\n "))
        }
        Reply::Sat { input, output } => {
            let mut lines = vec!["sat".to_owned()];
            for Tensor { declaration, is_input, elements, .. } in tensors {
                let values = &(if *is_input { input } else { output })[elements.clone()];
                lines.push(declaration.clone());
                lines.extend(values.iter().map(f64::to_string));
            }
            lines.join("\n")
        }
        Reply::Unsat => "unsat".into(),
        Reply::TimedOut if !tensors.is_empty() => "timed-out".into(),
        Reply::TimedOut | Reply::Unknown => "unknown".into(),
    }
}
