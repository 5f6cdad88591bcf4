//! Sums of trees, rounded as prediction rounds them.

use crate::file::{Node, Reader};
use crate::geometry::{Cut, Range};
use crate::{Result, claim::Inequality, require};

#[derive(serde::Deserialize)]
pub struct Ensemble {
    pub inputs: usize,
    pub absent: Vec<bool>,
    trees: usize,
    meaning: String,
    labels: Vec<String>,
    input_names: Vec<String>,
    single_precision: bool,
    start: Vec<f64>,
    steps: Vec<Step>,
    /// Each tree's nodes, the outputs that it adds to, and what each leaf adds.
    #[serde(skip)]
    forest: Vec<(Vec<Node>, std::ops::Range<usize>, Vec<f64>)>,
}

/// An operation on the finished sums.
#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Multiply(f64),
    Divide(f64),
    Add(Vec<f64>),
    RoundToSingle,
}

type Bound = (Vec<Range>, bool, Option<Cut>);

impl Ensemble {
    pub fn read(mut self, file: &mut Reader) -> Result<Self> {
        let outputs = self.absent.len();
        let is_usable = |step: &Step| match step {
            Step::Multiply(by) | Step::Divide(by) => *by > 0.0,
            Step::Add(terms) => terms.len() == outputs,
            Step::RoundToSingle => true,
        };
        let is_plain = self.meaning == "costs" && self.labels.len() + self.input_names.len() == 0;
        require(is_plain, "its inputs or outputs may need reordering or a change of sign")?;
        require(self.start.len() == outputs && self.steps.iter().all(is_usable), "wrong sums")?;
        require(self.inputs > 0 && self.trees <= 1_000_000, "no input, or over a million trees")?;
        for _ in 0..self.trees {
            let first = file.count(outputs, "a tree's first output")?;
            let width = file.count(outputs - first, "a tree's width")?;
            let is_oblivious = file.count(1, "a tree's shape")? == 0;
            let nodes = file.tree(self.inputs, is_oblivious)?;
            let values = file.floats(nodes.len().div_ceil(2).saturating_mul(width))?;
            require(values.iter().all(|x| x.is_finite()), "a leaf is infinite")?;
            self.forest.push((nodes, first..first + width, values));
        }
        Ok(self)
    }

    /// The root of each tree.
    pub fn roots(&self) -> Vec<usize> {
        vec![0; self.forest.len()]
    }

    /// Moves each tree's root down past the cuts that leave all of a box on one side.
    pub fn descend(&self, sides: &[Range], roots: &mut [usize]) {
        for ((nodes, ..), root) in self.forest.iter().zip(roots) {
            while let Node::Branch((input, threshold), high) = nodes[*root] {
                match sides[input] {
                    Range { hi, .. } if hi <= threshold => *root += 1,
                    Range { lo, .. } if lo > threshold => *root = high,
                    _ => break,
                }
            }
        }
    }

    /// Over a box that reaches only leaves under `roots`: each output's range, whether `clause` is
    /// ruled out, and the first cut of the tree that varies most in the clause's outputs.
    pub fn bound(&self, sides: &[Range], roots: &[usize], clause: &[Inequality]) -> Bound {
        // Every operation is monotone, so the ends of a range are rounded just as the sum is.
        let mut sums = Vec::from_iter(self.start.iter().copied().map(Range::point));
        // How far each sum is from the exact one of its start and its leaves.
        let mut drifts = vec![Range::point(0.0); sums.len()];
        // At most what those exact sums give on the left side of each inequality.
        let mut least = Vec::from_iter(clause.iter().map(|each| cost(each, 0, &self.start)));
        let is_named = |y| clause.iter().any(|each| each.terms.iter().any(|term| term.0 == y));
        let (mut sides, mut leaves, mut widest) = (sides.to_vec(), Vec::new(), (0.0, None));
        for ((nodes, outputs, values), &root) in self.forest.iter().zip(roots) {
            leaves.clear();
            let fork = reach(nodes, root, &mut sides, &mut leaves);
            let rows = leaves.iter().map(|leaf| &values[leaf * outputs.len()..][..outputs.len()]);
            let matters = |each: &Inequality| each.terms.iter().any(|it| outputs.contains(&it.0));
            for (least, inequality) in least.iter_mut().zip(clause).filter(|it| matters(it.1)) {
                let costs = rows.clone().map(|row| cost(inequality, outputs.start, row));
                *least = (*least + costs.fold(f64::INFINITY, f64::min)).next_down();
            }
            for (place, y) in outputs.clone().enumerate() {
                let lo = rows.clone().fold(f64::INFINITY, |lo, row| lo.min(row[place]));
                let hi = rows.clone().fold(lo, |hi, row| hi.max(row[place]));
                let sum = Range { lo: sums[y].lo + lo, hi: sums[y].hi + hi };
                (sums[y], drifts[y]) = rounded(sum, drifts[y], self.single_precision);
                widest = if hi - lo > widest.0 && is_named(y) { (hi - lo, fork) } else { widest };
            }
        }
        // A step scales the exact sums and the drifts alike, and its terms count as drift.
        for step in &self.steps {
            let scale = |x: f64| match step {
                Step::Multiply(by) => x * by,
                Step::Divide(by) => x / by,
                _ => x,
            };
            least.iter_mut().for_each(|least| *least = scale(*least).next_down());
            for (y, (sum, drift)) in sums.iter_mut().zip(&mut drifts).enumerate() {
                let term = if let Step::Add(terms) = step { terms[y] } else { -0.0 };
                let moved = drift.around(scale).plus(Range::point(term));
                let is_single = matches!(step, Step::RoundToSingle);
                (*sum, *drift) = rounded(sum.through(|x| scale(x) + term), moved, is_single);
            }
        }
        let fails = |(each, least): (&Inequality, f64)| {
            let terms = each.terms.iter().map(|&(y, weight)| drifts[y].around(|x| x * weight));
            terms.fold(Range::point(least), Range::plus).lo > each.bound
                || each.is_met_within(&sums) == Some(false)
        };
        let is_finite = sums.iter().all(|sum| sum.size().is_finite());
        let is_safe = is_finite && clause.iter().zip(least).any(fails);
        (sums, is_safe, widest.1)
    }
}

/// Allows for the rounding of one operation in `f64`, and rounds again if `is_single`.
fn rounded(sum: Range, drift: Range, is_single: bool) -> (Range, Range) {
    let sum = if is_single { sum.through(|x| f64::from(x as f32)) } else { sum };
    // Well above 2⁻²⁴ + 2⁻⁵³ or 2⁻⁵³ of the result, and above what underflow can lose.
    let error = if is_single { 7e-8 * sum.size() + 1e-44 } else { 1.3e-16 * sum.size() + 1e-300 };
    (sum, drift.plus(Range { lo: -error, hi: error }))
}

/// Lists the leaves under the node `at` that a box reaches. Returns the first cut that divides it.
fn reach(nodes: &[Node], at: usize, sides: &mut [Range], leaves: &mut Vec<usize>) -> Option<Cut> {
    let mut first = None;
    match nodes[at] {
        Node::Leaf(leaf) => leaves.push(leaf),
        Node::Branch(cut @ (input, threshold), high) => {
            let whole = sides[input];
            for (next, part) in [at + 1, high].into_iter().zip(whole.split(threshold)) {
                sides[input] = part;
                first = if part.lo > part.hi { first } else { reach(nodes, next, sides, leaves) };
            }
            sides[input] = whole;
            first = if whole.lo <= threshold && threshold < whole.hi { Some(cut) } else { first };
        }
    }
    first
}

/// At most what `values`, which are for the outputs from `first` on, add to an inequality's sum.
fn cost(inequality: &Inequality, first: usize, values: &[f64]) -> f64 {
    let product = |&(y, weight): &(usize, f64)| Some(weight * values.get(y.checked_sub(first)?)?);
    let products = inequality.terms.iter().filter_map(product);
    products.fold(0.0, |sum, product: f64| (sum + product.next_down()).next_down())
}
