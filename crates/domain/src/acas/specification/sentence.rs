//! One requirement in words, such as `advisory is COC or WL` or `COC - WL <= 20`.

use acasxu_core::{Error, Relation, Requirement, Result};

use crate::acas::Advisory;
use crate::acas::units::signed_terms;

const EXAMPLES: &str = "write it like `advisory is SR`, `advisory is not SL or SR`, \
                        `COC is not highest` or `COC - 2*WL <= 1500`";

const RELATIONS: [(&str, Relation); 6] = [
    ("<=", Relation::AtMost),
    ("≤", Relation::AtMost),
    (">=", Relation::AtLeast),
    ("≥", Relation::AtLeast),
    ("<", Relation::Below),
    (">", Relation::Above),
];

pub(super) fn parse(text: &str) -> Result<Requirement> {
    let compared = RELATIONS.iter().find_map(|&(sign, relation)| {
        text.split_once(sign).map(|(left, right)| (left, relation, right))
    });
    match compared {
        Some((left, relation, right)) => inequality(left, relation, right),
        None => ranking(text),
    }
    .map_err(|error| error.within(format!("in `{text}`")).or_fix(EXAMPLES))
}

fn ranking(text: &str) -> Result<Requirement> {
    let spaced = text.to_lowercase().replace(',', " ");
    let words: Vec<&str> = spaced.split_whitespace().filter(|&word| word != "the").collect();
    if words.contains(&"nor") && !words.iter().any(|word| ["not", "neither"].contains(word)) {
        return Err(Error::new("`nor` has no `not` or `neither` with it"));
    }
    Ok(match words[..] {
        ["advisory", "is", "not", "one", "of", ref list @ ..]
        | ["advisory", "is", "not" | "neither", ref list @ ..] => {
            Requirement::NotLowest(advisories(list)?)
        }
        ["advisory", "is", "one", "of", ref list @ ..]
        | ["advisory", "is", ref list @ ..]
        | [ref list @ .., "is", "lowest"] => Requirement::LowestAmong(advisories(list)?),
        [ref list @ .., "is", "not", "lowest"] => Requirement::NotLowest(advisories(list)?),
        [ref list @ .., "is", "highest"] => Requirement::HighestAmong(advisories(list)?),
        [ref list @ .., "is", "not", "highest"] => Requirement::NotHighest(advisories(list)?),
        _ => return Err(Error::new("this is not a requirement")),
    })
}

fn advisories(words: &[&str]) -> Result<Vec<usize>> {
    let names = words.iter().filter(|word| !["or", "nor"].contains(word));
    names.map(|name| name.parse().map(Advisory::index)).collect()
}

fn inequality(left: &str, relation: Relation, right: &str) -> Result<Requirement> {
    let (mut terms, left_constant) = weighted_sum(left)?;
    let (subtracted, right_constant) = weighted_sum(right)?;
    terms.extend(subtracted.into_iter().map(|(output, weight)| (output, -weight)));
    Ok(Requirement::Linear(terms, relation, right_constant - left_constant))
}

/// The `(output, weight)` terms and the constant of a sum such as `COC - 2*WL + 10`.
pub fn weighted_sum(text: &str) -> Result<(Vec<(usize, f64)>, f64)> {
    let (mut terms, mut constant) = (Vec::new(), 0.0);
    for term in signed_terms(text.replace('−', "-").trim()) {
        let sign = if term.starts_with('-') { -1.0 } else { 1.0 };
        let unsigned = term.trim_start_matches(['+', '-']).trim_start();
        let number = unsigned.trim_end_matches(char::is_alphabetic);
        let name = &unsigned[number.len()..];
        let size = match number.trim_end_matches([' ', '*']) {
            "" if !name.is_empty() => 1.0,
            number => number.parse::<f64>().map_err(|_| {
                Error::new(format!("`{term}` is not a number, an advisory or their product"))
            })?,
        };
        match name {
            "" => constant += sign * size,
            name => terms.push((name.parse::<Advisory>()?.index(), sign * size)),
        }
    }
    Ok((terms, constant))
}

#[cfg(test)]
mod tests {
    use Requirement::*;

    use super::*;

    #[test]
    fn each_kind_of_sentence_is_read() {
        for (text, meaning) in [
            ("advisory is SR", LowestAmong(vec![4])),
            ("the advisory is one of COC, WL", LowestAmong(vec![0, 1])),
            ("advisory is neither SL nor SR", NotLowest(vec![3, 4])),
            ("advisory is not SL or SR", NotLowest(vec![3, 4])),
            ("WL is not lowest", NotLowest(vec![1])),
            ("WL or WR is highest", HighestAmong(vec![1, 2])),
            ("COC is not the highest", NotHighest(vec![0])),
            ("COC + 1 < 2*WL - 1e-1", Linear(vec![(0, 1.0), (1, -2.0)], Relation::Below, -1.1)),
            ("-3 >= -SR", Linear(vec![(4, 1.0)], Relation::AtLeast, 3.0)),
        ] {
            assert_eq!(parse(text), Ok(meaning), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in [
            "",
            "advisory is up",
            "COC nor WL is lowest",
            "advisory is COC nor WL",
            "COC = 3",
            "1 < COC < 2",
            "COC <= ",
            "COC WL < 1",
            "COC - - WL < 0",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
