//! Small random models and properties that sit on the edges where a verifier goes wrong.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::OutputKind;
use crate::model::ensemble::{Ensemble, Node, Precision, Split, Step, Summation, Tree};
use crate::property::{Case, Condition, Inequality, Property, Relation, Requirement};
use crate::space::{InputBox, Interval};

const THRESHOLDS: [f64; 8] = [-1.0, -0.0, 0.0, 0.1, 0.5, 1.0, 1.0000000000000002, 2.0];

/// Ties, sums that round, sums that cancel, and differences far below the spread.
const LEAVES: [&[f64]; 5] = [
    &[0.0, 0.0, 1.0, 1.0, 2.0, -1.0],
    &[0.0, 0.1, 0.2, 0.3, -0.1, 0.7],
    &[1e16, -1e16, 1.0, 0.0, -1.0, 3.0],
    &[16777216.0, -16777216.0, 1.0, 0.5, 0.0, 1.5],
    &[1.0, 1.0000000000000002, 1.00000001, 0.0, 1e-300, 1e-9],
];

pub(crate) struct Random {
    source: Xoshiro256PlusPlus,
    pub inputs: usize,
    pub outputs: usize,
    /// One of [`LEAVES`], or none for any real number.
    leaves: Option<&'static [f64]>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        let mut source = Xoshiro256PlusPlus::seed_from_u64(seed);
        // Past eight inputs the fast engine searches in its other way.
        let inputs = if seed.is_multiple_of(4) { 10 } else { source.gen_range(1..=3) };
        let (outputs, leaves) =
            (source.gen_range(2..=5), LEAVES.get(source.gen_range(0..7)).copied());
        Self { source, inputs, outputs, leaves }
    }

    /// With leaves of ordinary size.
    pub fn tame(seed: u64) -> Self {
        Self { leaves: LEAVES[..2].get(seed as usize % 3).copied(), ..Self::new(seed) }
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.source.gen_range(0..end)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn values(&mut self, count: usize) -> Vec<f64> {
        let mut one = || match self.leaves {
            Some(leaves) => self.pick(leaves),
            None => self.source.gen_range(-1.0..1.0),
        };
        (0..count).map(|_| one()).collect()
    }

    fn split(&mut self) -> Split {
        let input = self.below(self.inputs);
        // Few thresholds for many inputs, so that every cell can still be visited.
        let is_plain = self.inputs > 3 && input > 0;
        Split { input, threshold: if is_plain { 0.5 } else { self.pick(&THRESHOLDS) } }
    }

    fn tree(&mut self) -> Tree {
        let width = self.pick(&[1, self.outputs, self.outputs]);
        let tree = if self.below(2) == 0 {
            let splits: Vec<Split> = (0..self.below(5)).map(|_| self.split()).collect();
            let values = self.values(width << splits.len());
            Tree::oblivious(splits, values, width)
        } else {
            let mut nodes = vec![Node::Leaf(0)];
            for leaf in 1..=self.below(8) {
                let leaves: Vec<usize> =
                    (0..nodes.len()).filter(|&n| matches!(nodes[n], Node::Leaf(_))).collect();
                let (grown, low) = (self.pick(&leaves), nodes.len());
                nodes.extend([nodes[grown], Node::Leaf(leaf)]);
                nodes[grown] = Node::Branch { split: self.split(), low, high: low + 1 };
            }
            Tree::new(&nodes, &self.values(width * nodes.len()), width)
        };
        tree.unwrap().for_output(self.below(self.outputs - width + 1))
    }

    pub fn model(&mut self) -> Ensemble {
        let count = if self.inputs > 3 { 6 + self.below(12) } else { self.below(9) };
        let trees = (0..count).map(|_| self.tree()).collect();
        let mut summation = Summation::plain(self.outputs);
        summation.precision = self.pick(&[Precision::Single, Precision::Double]);
        if self.below(3) == 0 {
            summation.start =
                self.values(self.outputs).iter().map(|&x| summation.add(x, 0.0)).collect();
        }
        for _ in 0..self.below(3) {
            summation.steps.push(match self.below(4) {
                0 => Step::Multiply(self.pick(&[0.1, 3.0])),
                1 => Step::Divide(self.pick(&[7.0, 0.3])),
                2 => Step::Add(self.values(self.outputs)),
                _ => Step::RoundToSingle,
            });
        }
        let model = Ensemble::with_summation(self.inputs, trees, summation, OutputKind::Costs);
        let kept = self.below(self.outputs);
        let absent = (0..self.outputs).map(|output| output != kept && self.below(8) == 0).collect();
        model.unwrap().with_absent(absent).unwrap()
    }

    /// A threshold, or the float on either side of one.
    pub fn edge(&mut self) -> f64 {
        let threshold = self.pick(&THRESHOLDS);
        self.pick(&[threshold, threshold.next_up(), threshold.next_down(), threshold + 0.25])
    }

    pub fn inputs(&mut self) -> InputBox {
        let choices = if self.inputs > 3 { 40 } else { 6 };
        InputBox::new((0..self.inputs).map(|_| {
            match (self.below(choices), self.edge(), self.edge()) {
                (0, a, _) => Interval::point(a),
                (1..=3, a, b) => Interval::new(a.min(b), a.max(b)),
                _ => Interval::new(-2.0, 3.0),
            }
        }))
    }

    pub fn some_outputs(&mut self) -> Vec<usize> {
        let mut all: Vec<usize> = (0..self.outputs).collect();
        all.shuffle(&mut self.source);
        all.truncate(1 + self.below(self.outputs - 1));
        all
    }

    pub fn ranking(&mut self) -> Requirement {
        use Requirement::{HighestAmong, LowestAmong, NotHighest, NotLowest};
        self.pick(&[LowestAmong, NotLowest, HighestAmong, NotHighest])(self.some_outputs())
    }

    /// An inequality whose bound is a value that the outputs take, often their most extreme one.
    fn inequality(&mut self, outputs: &[Vec<f64>]) -> Inequality {
        let relation = self.pick(&[Relation::Below, Relation::AtMost]);
        if self.below(3) == 0 {
            let a = self.below(self.outputs);
            let b = (a + 1 + self.below(self.outputs - 1)) % self.outputs;
            return relation.inequality(&[(a, 1.0), (b, -1.0)], 0.0).unwrap();
        }
        let weights = [1.0, -1.0, 1.0, -1.0, 0.3, -2.0];
        let terms: Vec<_> =
            self.some_outputs().into_iter().map(|y| (y, self.pick(&weights))).collect();
        let sums =
            outputs.iter().map(|output| terms.iter().map(|&(y, weight)| weight * output[y]).sum());
        let mut sums: Vec<f64> = sums.filter(|sum: &f64| sum.is_finite()).chain([0.0]).collect();
        let any = self.pick(&sums);
        sums.sort_by(f64::total_cmp);
        relation
            .inequality(&terms, self.pick(&[sums[0], sums[0], sums[0].next_down(), any]))
            .unwrap()
    }

    pub fn property(&mut self, model: &Ensemble) -> Property {
        let count = self.pick(&[1, 1, 1, 2, 3]);
        let mut case = || {
            let inputs = self.inputs();
            let cells = super::cells(model, &[&inputs]);
            let outputs: Vec<Vec<f64>> =
                cells.iter().map(|cell| model.predict(&cell.middle())).collect();
            let violation = if self.below(3) == 0 {
                self.ranking().violation(self.outputs).unwrap()
            } else {
                let lengths: Vec<usize> =
                    (0..self.pick(&[1, 1, 2, 5])).map(|_| self.pick(&[1, 1, 2, 3])).collect();
                let mut clause = |length| (0..length).map(|_| self.inequality(&outputs)).collect();
                Condition { clauses: lengths.into_iter().map(&mut clause).collect() }
            };
            Case { inputs, violation }
        };
        let cases = (0..count).map(|_| case()).collect();
        Property::from_cases("random".into(), cases, self.outputs).unwrap()
    }
}
