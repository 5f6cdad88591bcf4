//! Cutting overlapping boxes into disjoint pieces.

use super::{Case, Condition};
use crate::error::Result;
use crate::limits;
use crate::space::InputBox;

/// Disjoint pieces that cover `boxes`, each with the positions of all the boxes that hold it.
pub(crate) fn pieces<'a>(
    boxes: impl IntoIterator<Item = &'a InputBox>,
) -> Result<Vec<(InputBox, Vec<usize>)>> {
    let mut pieces: Vec<(InputBox, Vec<usize>)> = Vec::new();
    for (position, next) in boxes.into_iter().enumerate() {
        let mut uncovered = vec![next.clone()];
        for (piece, holders) in std::mem::take(&mut pieces) {
            let Some(both) = piece.intersect(next) else {
                pieces.push((piece, holders));
                continue;
            };
            uncovered = uncovered.iter().flat_map(|part| part.without(&piece)).collect();
            pieces.extend(piece.without(next).into_iter().map(|part| (part, holders.clone())));
            pieces.push((both, [holders, vec![position]].concat()));
            limits::PIECES.check(pieces.len() + uncovered.len())?;
        }
        pieces.extend(uncovered.into_iter().map(|part| (part, vec![position])));
    }
    Ok(pieces)
}

/// Cases with disjoint boxes that the same inputs and outputs violate.
pub(crate) fn disjoint_cases(cases: &[Case]) -> Result<Vec<Case>> {
    let case = |(inputs, holders): (InputBox, Vec<usize>)| {
        let violation = Condition::any(holders.iter().map(|&at| cases[at].violation.clone()))?;
        Ok(Case { inputs, violation })
    };
    pieces(cases.iter().map(|case| &case.inputs))?.into_iter().map(case).collect()
}
