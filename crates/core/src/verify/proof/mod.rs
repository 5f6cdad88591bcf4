//! What a search leaves for an independent checker: for each clause, a tree of cuts.
//!
//! `docs/proofs.md` says how it is checked.

pub(super) mod trace;

use rustc_hash::FxHashMap;

use self::trace::Trace;
use crate::model::ensemble::Split;
use crate::property::{Case, Condition};

/// Where to cut the boxes of a property, so that each part can be shown safe.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// Each is its root, then all of the low side, then all of the high side. `None` is a leaf.
    pub trees: Vec<Vec<Option<Split>>>,
    /// For each case, the tree of each of its clauses.
    pub tree_of: Vec<Vec<usize>>,
    /// The most cuts above a leaf.
    pub depth: usize,
}

/// Why there is no proof of a property that holds.
pub type NoProof = &'static str;

impl Proof {
    /// From the trace of a search that found `cases` safe. It does not depend on the numbers of the
    /// nodes, and so not on the threads' timing.
    pub(super) fn new(trace: Trace, cases: &[Case], absent: &[bool]) -> Result<Self, NoProof> {
        trace.gap.map_or(Ok(()), Err)?;
        let nodes = cases.len() + trace.clauses.len() + 2 * trace.cuts.len();
        let mut place_of_cut = vec![u32::MAX; nodes];
        (0..).zip(&trace.cuts).for_each(|(place, cut)| place_of_cut[cut.0 as usize] = place);
        let own_roots: FxHashMap<_, _> =
            trace.clauses.iter().map(|&(case, clause, node)| ((case, clause), node)).collect();

        // All clauses that needed no cut share the first tree.
        let mut proof = Self { trees: vec![vec![None]], tree_of: Vec::new(), depth: 0 };
        let mut written = FxHashMap::default();
        let mut tree_from = |root: u32| {
            let cut_of = |node: u32| trace.cuts.get(place_of_cut[node as usize] as usize);
            let write = || {
                let (mut tree, mut pending) = (Vec::new(), vec![(root, 0)]);
                while let Some((node, depth)) = pending.pop() {
                    proof.depth = proof.depth.max(depth);
                    tree.push(cut_of(node).map(|&(_, split, low)| {
                        pending.extend([(low + 1, depth + 1), (low, depth + 1)]);
                        split
                    }));
                }
                proof.trees.push(tree);
                proof.trees.len() - 1
            };
            if cut_of(root).is_some() { *written.entry(root).or_insert_with(write) } else { 0 }
        };
        for (case, Case { violation, .. }) in cases.iter().enumerate() {
            // The engine never saw the clauses that absent outputs rule out.
            let mut places = 0..;
            let trees = violation.clauses.iter().map(|clause| {
                let alone = Condition { clauses: vec![clause.clone()] }.without_absent(absent);
                let place = alone.clauses.first().and_then(|_| places.next());
                let root = |place| own_roots.get(&(case, place)).copied().unwrap_or(case as u32);
                place.map(root).map_or(0, &mut tree_from)
            });
            proof.tree_of.push(trees.collect());
        }
        Ok(proof)
    }
}
