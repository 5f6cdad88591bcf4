//! What a property requires at one input, and what a model gives there, in words.

use acasxu_core::Property;
use acasxu_core::property::{Condition, Inequality};
use acasxu_formats::Shortest;

use crate::acas::{Advisory, Input};

/// Such as `SL` and `gives WR`. It is `None` if the property does not cover `input`.
pub fn required_and_given(
    property: &Property,
    input: &[f64],
    costs: &[f64],
) -> Option<(String, String)> {
    let covering = property.cases().iter().position(|case| case.inputs.contains(input));
    let case = property.violated_cases(input, costs).next().or(covering)?;
    let (unsafe_if, row) = (&property.full_cases()[case].violation, property.row(input, costs));
    let sharing = |cost: f64| names(|advisory| costs[advisory.index()] == cost, "and");
    if let Some(is_allowed) = allowed_at(unsafe_if, 0) {
        let lowest = costs[Advisory::chosen(costs).index()];
        let is_tie = unsafe_if.is_met_only_by_a_tie(costs);
        let given = if is_tie {
            format!("a tie of {}", sharing(lowest))
        } else {
            Advisory::chosen(costs).to_string()
        };
        return Some((
            names(|advisory| is_allowed[advisory.index()], "or"),
            format!("gives {given}"),
        ));
    }
    if let Some(is_allowed) = allowed_at(unsafe_if, Advisory::COUNT - 1) {
        let barred = names(|advisory| !is_allowed[advisory.index()], "or");
        let highest = sharing(costs.iter().copied().fold(f64::NEG_INFINITY, f64::max));
        return Some((format!("that {barred} is not the worst"), format!("ranks {highest} worst")));
    }
    let is_met = |clause: &&Vec<Inequality>| clause.iter().all(|part| part.is_met(&row));
    let clause = unsafe_if.clauses.iter().find(is_met).or(unsafe_if.clauses.first())?;
    let ways_out: Vec<String> = clause.iter().map(|part| inequality(&part.negated())).collect();
    let is_named = |advisory: &Advisory| {
        clause.iter().flat_map(|part| &part.terms).any(|term| term.0 == advisory.index())
    };
    let value = |advisory: Advisory| match costs[advisory.index()] {
        f64::INFINITY => format!("no {advisory}"),
        cost => format!("{advisory} = {}", crate::numbers::precise(cost)),
    };
    let values: Vec<String> = Advisory::ALL.into_iter().filter(is_named).map(value).collect();
    (!values.is_empty()).then(|| (ways_out.join(" or "), format!("gives {}", values.join(", "))))
}

/// Which advisories may stand at this place in the order of costs, if nothing else matters.
fn allowed_at(unsafe_if: &Condition, place: usize) -> Option<[bool; Advisory::COUNT]> {
    const N: usize = Advisory::COUNT;
    let compares_two =
        |part: &Inequality| part.is_comparison() && part.terms.iter().all(|term| term.0 < N);
    if !unsafe_if.inequalities().all(compares_two) {
        return None;
    }
    let mut allowed = [None; N];
    for code in 0..N.pow(N as u32) {
        let places: [usize; N] = std::array::from_fn(|at| code / N.pow(at as u32) % N);
        if (0..N).all(|each| places.contains(&each)) {
            let is_safe = !unsafe_if.is_met(&places.map(|each| each as f64));
            let advisory = places.iter().position(|&each| each == place)?;
            if *allowed[advisory].get_or_insert(is_safe) != is_safe {
                return None;
            }
        }
    }
    let allowed = allowed.map(|each| each == Some(true));
    (allowed.contains(&true) && allowed.contains(&false)).then_some(allowed)
}

/// Such as `COC, WL or WR`.
fn names(is_named: impl Fn(Advisory) -> bool, and: &str) -> String {
    let named = Advisory::ALL.into_iter().filter(|&advisory| is_named(advisory));
    joined_by(and, named)
}

/// Such as `a, b and c`, where `word` is `and`.
pub fn joined_by<T: ToString>(word: &str, items: impl IntoIterator<Item = T>) -> String {
    match &Vec::from_iter(items.into_iter().map(|item| item.to_string()))[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {word} {last}", most.join(", ")),
        few => few.concat(),
    }
}

/// An inequality on costs, which the inputs follow.
pub fn inequality(inequality: &Inequality) -> String {
    worded(inequality, |at| match at.checked_sub(Advisory::COUNT) {
        Some(input) => Input::ALL[input].to_string(),
        None => Advisory::ALL[at].to_string(),
    })
}

/// An inequality on inputs.
pub fn constraint(inequality: &Inequality) -> String {
    worded(inequality, |input| Input::ALL[input].to_string())
}

fn worded(inequality: &Inequality, name: impl Fn(usize) -> String) -> String {
    let (bound, equal) = (inequality.bound, if inequality.strict { "" } else { "=" });
    match inequality.terms[..] {
        [(only, -1.0)] => format!("{} >{equal} {}", name(only), Shortest(0.0 - bound)),
        [(a, weight), (b, _)] if inequality.is_comparison() => {
            let (a, b) = if weight > 0.0 { (a, b) } else { (b, a) };
            format!("{} <{equal} {}", name(a), name(b))
        }
        ref terms => {
            let term = |&(output, weight): &(usize, f64)| match weight {
                1.0 => name(output),
                weight => format!("{}*{}", Shortest(weight), name(output)),
            };
            let sum = terms.iter().map(term).collect::<Vec<_>>().join(" + ");
            format!("{sum} <{equal} {}", Shortest(bound))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_requirement_is_said_beside_what_the_model_gives() {
        let all = super::super::built_in();
        for (number, costs, required, given) in [
            (9, [3.0, 2.0, 1.0, 4.0, 5.0], "SL", "gives WR"),
            (9, [3.0, 2.0, 2.0, 1.0, 5.0], "SL", "gives SL"),
            (9, [3.0, 2.0, 2.0, 1.0, 1.0], "SL", "gives a tie of SL and SR"),
            (7, [3.0, 2.0, 2.0, 1.0, 5.0], "COC, WL or WR", "gives SL"),
            (2, [9.0, 2.0, 2.0, 1.0, 5.0], "that COC is not the worst", "ranks COC worst"),
            (1, [1612.5, 2.0, 2.0, 1.0, 5.0], "COC <= 1500", "gives COC = 1612.5"),
        ] {
            let property = &all[number - 1].property;
            let input = property.boxes().next().unwrap().middle();
            let said = required_and_given(property, &input, &costs).unwrap();
            assert_eq!((&*said.0, &*said.1), (required, given));
        }
    }
}
