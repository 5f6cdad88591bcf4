//! What VoTE and Silva files have in common: trees whose leaves have a value for every output.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Result, Tree};

use super::source::each_tree;

/// The tree with each leaf's class counts divided by their sum.
pub(super) fn shares(counts: &Tree) -> Result<Tree> {
    let totals: Vec<f64> = (0..counts.leaf_count()).map(|n| counts.leaf(n).iter().sum()).collect();
    if totals.iter().any(|total| *total == 0.0 || !total.is_finite()) {
        return Err(damaged("a leaf's class counts cannot be normalised: they add up to zero"));
    }
    map_leaves(counts, |leaf, count| count / totals[leaf])
}

/// The tree with `change` applied to each value, which is given its leaf's number too.
pub(super) fn map_leaves(tree: &Tree, change: impl Fn(usize, f64) -> f64) -> Result<Tree> {
    tree.with_leaves(tree.outputs(), |leaf, row| {
        row.iter_mut().zip(tree.leaf(leaf)).for_each(|(new, &old)| *new = change(leaf, old));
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
    let as_added =
        |n: usize, tree: &Tree| if are_counts[n] { shares(tree) } else { Ok(tree.clone()) };
    let trees = each_tree(&stored, as_added)?;
    Ok((trees, (!are_counts.contains(&false)).then_some(stored)))
}
