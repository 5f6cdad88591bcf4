//! A proof that two ensembles are the same function, however their trees are laid out.

use super::reachable::{PathBox, Turn};
use super::{Ensemble, Node, Precision, Step, Tree};
use crate::error::Result;

impl Ensemble {
    /// Whether both give equal outputs for every finite input.
    ///
    /// `true` is a proof: each output takes equal terms, in the same order, through the same
    /// arithmetic. `false` means only that this is not so.
    pub fn is_same_function(&self, other: &Self) -> Result<bool> {
        if (self.inputs, &self.absent) != (other.inputs, &other.absent) {
            return Ok(false);
        }
        if (&self.summation, &self.trees) == (&other.summation, &other.trees) {
            return Ok(true);
        }
        if [self, other].iter().any(|e| e.summation.precision == Precision::Single)
            && self.summation != other.summation
        {
            return Ok(false);
        }
        let (ours, theirs) = (Terms::of(self)?, Terms::of(other)?);
        Ok((0..self.outputs()).filter(|&output| !self.absent[output]).all(|output| {
            let (a, b) = (ours.trees_for(output), theirs.trees_for(output));
            ours.steps_for(output) == theirs.steps_for(output)
                && a.len() == b.len()
                && a.iter().zip(b).all(|(&a, b)| a == b || trees_agree(a, b, output))
        }))
    }
}

struct Terms<'a> {
    trees: Vec<Tree>,
    steps: &'a [Step],
}

impl<'a> Terms<'a> {
    fn of(ensemble: &'a Ensemble) -> Result<Self> {
        let (trees, steps) = ensemble.as_plain_sum()?;
        let trees = trees.into_iter().map(|tree| tree.reachable()).collect::<Result<_>>()?;
        Ok(Self { trees, steps })
    }

    /// The trees that ever add anything but zero to `output`.
    fn trees_for(&self, output: usize) -> Vec<&Tree> {
        let adds = |tree: &&Tree| {
            tree.outputs().contains(&output)
                && (0..tree.leaf_count()).any(|leaf| tree.value(leaf, output) != 0.0)
        };
        self.trees.iter().filter(adds).collect()
    }

    fn steps_for(&self, output: usize) -> Vec<Step> {
        let own = |step: &Step| match step {
            Step::Add(terms) => (terms[output] != 0.0).then(|| Step::Add(vec![terms[output]])),
            Step::Multiply(by) | Step::Divide(by) if *by == 1.0 => None,
            other => Some(other.clone()),
        };
        self.steps.iter().filter_map(own).collect()
    }
}

/// Walks both trees together through every cell in which neither has a choice left.
fn trees_agree(a: &Tree, b: &Tree, output: usize) -> bool {
    let mut cell = PathBox::default();
    let mut pending = vec![(Tree::ROOT, Tree::ROOT, Turn::START)];
    while let Some((in_a, in_b, turn)) = pending.pop() {
        cell.take(turn);
        let (in_a, node_a) = cell.descend(in_a, |number| a.node(number));
        let (in_b, node_b) = cell.descend(in_b, |number| b.node(number));
        match (node_a, node_b) {
            (Node::Branch { split, .. }, _) | (_, Node::Branch { split, .. }) => {
                pending.extend(cell.turns(split).map(|turn| (in_a, in_b, turn)));
            }
            (Node::Leaf(x), Node::Leaf(y)) if a.value(x, output) == b.value(y, output) => {}
            _ => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ensemble::{Split, Summation};
    use crate::model::predictor::OutputKind;

    fn grid(inputs: [usize; 2], threshold: f64, values: [f64; 4]) -> Tree {
        Tree::oblivious(inputs.map(|input| Split { input, threshold }).into(), values.into(), 1)
            .unwrap()
    }

    fn sum(trees: Vec<Tree>, summation: Summation) -> Ensemble {
        Ensemble::with_summation(2, trees, summation, OutputKind::Costs).unwrap()
    }

    #[test]
    fn layout_does_not_matter_but_one_ulp_does() {
        let same = |a: &Tree, b| {
            let [a, b] = [a.clone(), b].map(|tree| sum(vec![tree], Summation::plain(1)));
            a.is_same_function(&b).unwrap()
        };
        let tree = grid([0, 1], 1.0, [1.0, 2.0, 3.0, 4.0]);
        assert!(same(&tree, grid([1, 0], 1.0, [1.0, 3.0, 2.0, 4.0])));
        assert!(!same(&tree, grid([1, 0], 1.0, [1.0, 2.0, 3.0, 4.0])));
        assert!(!same(&tree, grid([0, 1], 1.0f64.next_up(), [1.0, 2.0, 3.0, 4.0])));
        assert!(!same(&tree, grid([0, 1], 1.0, [1.0, 2.0, 3.0, 4.0f64.next_up()])));
    }

    #[test]
    fn the_order_and_precision_of_the_sum_matter() {
        let (tree, bias) = (grid([0, 1], 1.0, [0.1; 4]), Tree::constant(&[0.3]).unwrap());
        let plain = Summation::plain(1);
        let bias_last = sum(vec![tree.clone(); 2], plain.clone().then(Step::Add(vec![0.3])));
        let same = |trees: [&Tree; 3], summation| {
            bias_last.is_same_function(&sum(trees.map(Tree::clone).into(), summation)).unwrap()
        };
        assert!(same([&tree, &tree, &bias], plain.clone()));
        assert!(!same([&bias, &tree, &tree], plain.clone()));
        assert!(!same([&tree, &tree, &bias], Summation { precision: Precision::Single, ..plain }));
    }
}
