//! Growing a classification tree (CART). The rows are sorted once by each input, and stay sorted
//! as they are parted, so that each level takes time in proportion to them.

use std::hint::select_unpredictable;
use std::ops::Range;

use acasxu_core::{Cancel, Dataset, Node, Result, Split, Tree};

use super::{DecisionTree, Impurity};

/// A split must lower the impurity by more than this, which is more than rounding can. The sums of
/// Gini's terms are exact.
fn least_gain(impurity: Impurity) -> f64 {
    if matches!(impurity, Impurity::Gini) { 1e-14 } else { 1e-10 }
}

/// One input of one row.
#[derive(Clone, Copy, Default)]
struct Entry {
    value: f32,
    /// The row's place in the sample.
    place: u32,
}

struct Growth<'a> {
    settings: &'a DecisionTree,
    inputs: &'a [usize],
    outputs: usize,
    cancel: &'a Cancel,
    /// For each input, the entries of one node after another, and in each by value.
    columns: Vec<Vec<Entry>>,
    spare: Vec<Entry>,
    /// By place.
    labels: Vec<u8>,
    goes_low: Vec<bool>,
    /// For each count `n` of rows with one label, `n²` or `n ln n`.
    terms: Vec<f64>,
    nodes: Vec<Node>,
}

/// A tree for these `rows` and `inputs` of `data`, whose leaves give -1 for their label.
pub(super) fn grow(
    settings: &DecisionTree,
    data: &Dataset,
    rows: &[usize],
    inputs: &[usize],
    cancel: &Cancel,
) -> Result<Tree> {
    let column = |&input: &usize| {
        let entry = |(&row, place)| Entry { value: data.row(row)[input], place };
        let mut entries = Vec::from_iter(rows.iter().zip(0..).map(entry));
        entries.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        entries
    };
    let term = |count: usize| match (settings.impurity, count as f64) {
        (Impurity::Gini, n) => n * n,
        (Impurity::Entropy, n) => n * libm::log(n.max(1.0)),
    };
    let outputs = data.outputs();
    let mut growth = Growth {
        settings,
        inputs,
        outputs,
        cancel,
        columns: inputs.iter().map(column).collect(),
        spare: vec![Entry::default(); rows.len()],
        labels: rows.iter().map(|&row| data.labels()[row]).collect(),
        goes_low: vec![false; rows.len()],
        terms: (0..=rows.len()).map(term).collect(),
        nodes: vec![Node::Leaf(0)],
    };
    growth.nodes[0] = growth.node(0..rows.len(), 0)?;
    let vote = |at: usize| if at / outputs == at % outputs { -1.0 } else { 0.0 };
    Tree::new(&growth.nodes, &Vec::from_iter((0..outputs * outputs).map(vote)), outputs)
}

impl Growth<'_> {
    /// The node for the `own` entries of each column. A leaf's number is its label.
    fn node(&mut self, own: Range<usize>, depth: usize) -> Result<Node> {
        self.cancel.check()?;
        let mut counts = vec![0; self.outputs];
        self.columns[0][own.clone()].iter().for_each(|entry| counts[self.label(entry)] += 1);
        let commonest = (0..self.outputs).rev().max_by_key(|&label| counts[label]).unwrap_or(0);
        let may_split = depth < self.settings.depth && counts[commonest] < own.len();
        let best = may_split.then(|| self.best_split(own.clone(), &counts)).flatten();
        let Some((column, middle)) = best else { return Ok(Node::Leaf(commonest)) };
        let [below, above] = [middle - 1, middle].map(|at| self.columns[column][at].value.into());
        let split = Split { input: self.inputs[column], threshold: f64::midpoint(below, above) };
        self.part(own.clone(), column, middle);
        let low = self.node(own.start..middle, depth + 1)?;
        let high = self.node(middle..own.end, depth + 1)?;
        // Only two leaves with one label can be equal.
        if low == high {
            return Ok(low);
        }
        self.nodes.extend([low, high]);
        Ok(Node::Branch { split, low: self.nodes.len() - 2, high: self.nodes.len() - 1 })
    }

    fn label(&self, entry: &Entry) -> usize {
        self.labels[entry.place as usize].into()
    }

    /// A constant less the impurity, summed over so many `rows`, whose terms have this `sum`.
    fn purity(&self, sum: f64, rows: usize) -> f64 {
        match self.settings.impurity {
            Impurity::Gini => sum / rows as f64,
            Impurity::Entropy => sum - self.terms[rows],
        }
    }

    /// The column whose split is purest, and its first entry that goes high; of several, the first.
    fn best_split(&self, own: Range<usize>, counts: &[usize]) -> Option<(usize, usize)> {
        let (rows, fewest, terms) = (own.len(), self.settings.min_leaf_rows, &self.terms);
        let whole: f64 = counts.iter().map(|&count| terms[count]).sum();
        let least_gain = least_gain(self.settings.impurity) * rows as f64;
        let (mut purest, mut best) = (self.purity(whole, rows) + least_gain, None);
        let mut low_counts = vec![0; counts.len()];
        for (column, entries) in self.columns.iter().enumerate() {
            let (mut low_sum, mut high_sum) = (0.0, whole);
            low_counts.fill(0);
            for (pair, lows) in entries[own.clone()].windows(2).zip(1..) {
                let label = self.label(&pair[0]);
                let (low, high) = (low_counts[label], counts[label] - low_counts[label]);
                low_counts[label] += 1;
                low_sum += terms[low + 1] - terms[low];
                high_sum -= terms[high] - terms[high - 1];
                let purity = self.purity(low_sum, lows) + self.purity(high_sum, rows - lows);
                let is_allowed = pair[0].value < pair[1].value && lows.min(rows - lows) >= fewest;
                if purity > purest && is_allowed {
                    (purest, best) = (purity, Some((column, own.start + lows)));
                }
            }
        }
        best
    }

    /// In each column, moves to the front the rows that lie before `middle` in this `column`.
    fn part(&mut self, own: Range<usize>, column: usize, middle: usize) {
        for at in own.clone() {
            self.goes_low[self.columns[column][at].place as usize] = at < middle;
        }
        let (lows, spare) = (middle - own.start, &mut self.spare[..own.len()]);
        for entries in &mut self.columns {
            let (entries, mut low) = (&mut entries[own.clone()], 0);
            for (at, &entry) in entries.iter().enumerate() {
                let goes_low = self.goes_low[entry.place as usize];
                spare[select_unpredictable(goes_low, low, lows + at - low)] = entry;
                low += usize::from(goes_low);
            }
            entries.copy_from_slice(spare);
        }
    }
}

#[cfg(test)]
mod tests {
    use acasxu_core::model::lowest;
    use acasxu_core::random;
    use rand::Rng;

    use super::*;

    /// The impurity of these labels, times their number.
    fn impurity(kind: Impurity, labels: &[u8]) -> f64 {
        let all = labels.len() as f64;
        let of_label = |&label: &u8| {
            let share = labels.iter().filter(|&&other| other == label).count() as f64 / all;
            if kind == Impurity::Gini { 1.0 - share } else { -share.ln() }
        };
        labels.iter().map(of_label).sum()
    }

    /// Checks each split against every other, and each leaf's label. Returns how many splits.
    fn check(
        settings: &DecisionTree,
        data: &Dataset,
        tree: &Tree,
        at: usize,
        rows: &[usize],
    ) -> usize {
        let labels = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| data.labels()[row]));
        let halves = |Split { input, threshold }| {
            let goes_low = |&row: &usize| f64::from(data.row(row)[input]) <= threshold;
            <[Vec<usize>; 2]>::from(rows.iter().copied().partition(goes_low))
        };
        let cost = |split| {
            let of_half = |half: Vec<usize>| match half.len() < settings.min_leaf_rows {
                true => f64::INFINITY,
                false => impurity(settings.impurity, &labels(&half)),
            };
            halves(split).map(of_half).iter().sum::<f64>()
        };
        match tree.node(at) {
            Node::Leaf(leaf) => {
                let count = |label| labels(rows).iter().filter(|&&it| it == label).count();
                assert_eq!(Some(count(lowest(tree.leaf(leaf)) as u8)), (0..3).map(count).max());
                0
            }
            Node::Branch { split, low, high } => {
                let others = (0..24).map(|k| Split { input: k % 2, threshold: (k / 2) as f64 });
                let least = others.map(cost).fold(f64::INFINITY, f64::min);
                assert!((cost(split) - least).abs() < 1e-9);
                let [lows, highs] = halves(split);
                1 + check(settings, data, tree, low, &lows)
                    + check(settings, data, tree, high, &highs)
            }
        }
    }

    #[test]
    fn each_split_is_the_best_and_each_leaf_has_its_commonest_label() {
        let mut random = random::stream(1, &[]);
        let mut data = Dataset::new(&["x", "y"], &["a", "b", "c"]).unwrap();
        for _ in 0..200 {
            let [x, y, noise] = [(); 3].map(|()| f32::from(random.gen_range(0..12_u8)));
            data.push(&[x, y], &[x, y, noise]).unwrap();
        }
        let rows = Vec::from_iter((0..150).map(|_| random.gen_range(0..200)));
        for (impurity, depth, min_leaf_rows) in
            [(Impurity::Gini, 64, 1), (Impurity::Entropy, 64, 4), (Impurity::Gini, 4, 7)]
        {
            let settings = DecisionTree { depth, min_leaf_rows, impurity };
            let tree = grow(&settings, &data, &rows, &[1, 0], &Cancel::default()).unwrap();
            assert!(check(&settings, &data, &tree, Tree::ROOT, &rows) > 3 && tree.depth() <= depth);
        }
    }
}
