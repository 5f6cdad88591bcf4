//! What VoTE and Silva files have in common: trees whose leaves have a value for every output.

use super::source::each_tree;
use crate::error::Result;
use crate::model::ensemble::{Tree, damaged};

/// The tree with each leaf's class counts divided by their sum.
pub(super) fn shares(counts: &Tree) -> Result<Tree> {
    let total = |leaf| counts.leaf(leaf).iter().sum::<f64>();
    if (0..counts.leaf_count()).any(|leaf| total(leaf) == 0.0 || !total(leaf).is_finite()) {
        return Err(damaged("a leaf's class counts cannot be normalised: they add up to zero"));
    }
    counts.with_leaves(counts.outputs(), |leaf, row| {
        let total = total(leaf);
        row.iter_mut().zip(counts.leaf(leaf)).for_each(|(share, count)| *share = count / total);
    })
}

/// The trees to add up, given which of the stored ones hold class counts; and the stored trees, if
/// all of them do.
pub(super) fn normalise(
    stored: Vec<Tree>,
    are_counts: &[bool],
) -> Result<(Vec<Tree>, Option<Vec<Tree>>)> {
    if !are_counts.contains(&true) {
        return Ok((stored, None));
    }
    let trees =
        each_tree(
            &stored,
            |number, tree| {
                if are_counts[number] { shares(tree) } else { Ok(tree.clone()) }
            },
        )?;
    Ok((trees, (!are_counts.contains(&false)).then_some(stored)))
}
