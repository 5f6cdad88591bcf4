//! The trees' part in an atlas: for each box, the leaves that it reaches.
//!
//! An output is ruled out if it is above a likely winner even when each tree gives its worst leaf.

use super::fast::Arithmetic;
use super::reach::{Visit, Walker};
use crate::model::ensemble::Ensemble;
use crate::simd::{LANES, Lanes, Simd, Vector, dispatch};
use crate::space::{InputBox, Interval};
use crate::verify::winners::{Bounder, Corners, Cut, Outputs, each_bit};

/// An `f32` has room for the middle of every bin up to this one.
const MOST_BINS: usize = 1 << 22;

/// No more leaves than this are listed, which take 70 MB.
const MOST_LEAVES: usize = 1 << 20;

/// While the leaves of an output add up to less, no sum or difference overflows an `f32`.
const LARGEST: f64 = 1e30;

/// The leaves that the domain reaches. A coordinate is the number of a *bin*, which is how many
/// thresholds lie below the input. A box ends half way through its last bin, so that it has a volume.
pub(in crate::verify) struct Leaves {
    /// For each input, in order.
    thresholds: Vec<Vec<f64>>,
    outputs: Outputs,
    /// For each input and each leaf, its first bin and its last.
    bins: Vec<Vec<[u32; 2]>>,
    /// For each leaf, its tree and what it adds to each output.
    trees: Vec<u32>,
    values: Vec<Lanes>,
    start: [f64; LANES],
    /// More than rounding can move an output: in prediction, and in the sums that are made here.
    error: f64,
    kept: Vec<u32>,
}

pub(in crate::verify) struct Known {
    /// Those of the trees that have several in the box, tree after tree.
    leaves: Box<[u32]>,
    /// What the other trees give, and the sum of their sizes.
    settled: [f64; LANES],
    size: f64,
    /// The output that the others are compared with.
    likeliest: u8,
    cut: Option<Cut>,
}

impl Leaves {
    /// `None` if the model has too many inputs, outputs or leaves, or huge values.
    pub fn new(model: &Ensemble, domain: &InputBox) -> Option<Self> {
        if model.inputs() > LANES || model.outputs() > LANES {
            return None;
        }
        let (summation, mut walker) = (model.summation(), Walker::within(domain.clone()));
        let (mut thresholds, mut sides) = (vec![vec![]; domain.len()], vec![vec![]; domain.len()]);
        let (mut trees, mut values) = (Vec::new(), Vec::<[f64; LANES]>::new());
        let mut sums =
            Vec::from_iter(summation.start.iter().map(|&it| Arithmetic::starting_at(it)));
        for (tree, number) in model.trees().iter().zip(0..) {
            let first = values.len();
            walker.walk(tree, |visit, inputs| match visit {
                Visit::Fork(split) => thresholds[split.input].push(split.threshold),
                Visit::Leaf(leaf) => {
                    sides.iter_mut().zip(inputs.iter()).for_each(|(all, &side)| all.push(side));
                    trees.push(number);
                    values.push(std::array::from_fn(|output| tree.value(leaf, output)));
                }
                Visit::Turn | Visit::Join => {}
            });
            for output in tree.outputs() {
                let own = Vec::from_iter(values[first..].iter().map(|leaf| leaf[output]));
                sums[output].add_one_of(&own, summation.precision);
            }
            (values.len() <= MOST_LEAVES).then_some(())?;
        }
        for own in &mut thresholds {
            own.sort_unstable_by(f64::total_cmp);
            own.dedup();
            (own.len() < MOST_BINS).then_some(())?;
        }
        let (mut start, mut scales, mut error) = ([0.0; LANES], [0.0; LANES], 0.0);
        for (output, sum) in sums.iter_mut().enumerate() {
            sum.finish(summation, output);
            (start[output], scales[output]) =
                (summation.start[output] * sum.scale + sum.offset, sum.scale);
            let own = (model.trees().len() + summation.steps.len() + 8) as f64;
            error += sum.error + own * (f64::EPSILON * sum.size + f64::from(f32::MIN_POSITIVE));
        }
        sums.iter().all(|sum| sum.size < LARGEST).then_some(())?;
        let bins = sides
            .iter()
            .zip(&thresholds)
            .map(|(sides, thresholds)| sides.iter().map(|&side| bins(thresholds, side)).collect());
        let scaled =
            |leaf: &[f64; LANES]| Lanes(std::array::from_fn(|at| (leaf[at] * scales[at]) as f32));
        let present = (0..model.outputs()).filter(|&output| !model.absent()[output]);
        Some(Self {
            bins: bins.collect(),
            thresholds,
            outputs: present.fold(0, |all, output| all | 1 << output),
            trees,
            values: values.iter().map(scaled).collect(),
            start,
            error,
            kept: Vec::new(),
        })
    }

    /// The parts of `leaves` that belong to one tree.
    fn by_tree<'a>(&'a self, leaves: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        leaves.chunk_by(|&a, &b| self.trees[a as usize] == self.trees[b as usize])
    }

    /// What is known of a box that reaches the `kept` leaves of the trees that are not `settled`.
    #[inline(always)]
    fn bound_kept<S: Simd>(simd: S, this: &Self, known: &mut Known, outputs: Outputs) -> Outputs {
        let (mut leaves, mut typical) = (Vec::with_capacity(this.kept.len()), simd.splat(0.0));
        for own in this.by_tree(&this.kept) {
            let values = &this.values[own[own.len() / 2] as usize];
            if own.len() > 1 {
                leaves.extend_from_slice(own);
                typical = typical + simd.load(values);
                continue;
            }
            for (sum, &value) in known.settled.iter_mut().zip(&values.0) {
                *sum += f64::from(value);
                known.size += f64::from(value.abs());
            }
        }
        let typical =
            |output: &usize| known.settled[*output] + f64::from(typical.store().0[*output]);
        let likeliest = each_bit(outputs).min_by(|a, b| typical(a).total_cmp(&typical(b)));
        let likeliest = likeliest.expect("some output wins");
        let (mut least, mut sizes, mut trees) = (simd.splat(0.0), simd.splat(0.0), 0);
        for own in this.by_tree(&leaves) {
            let (mut worst, mut size) = (simd.splat(f32::INFINITY), simd.splat(0.0));
            for &leaf in own {
                let values = &this.values[leaf as usize];
                worst = worst.min(simd.load(values) - simd.splat(values.0[likeliest]));
                size = size.max(simd.load(values).abs());
            }
            (least, sizes, trees) = (least + worst, sizes + size, trees + 1);
        }
        let size: f64 = sizes.store().0.into_iter().map(f64::from).sum();
        // A leaf is rounded to `f32`, and then once for its difference and once for each tree.
        let share = f64::from(f32::EPSILON);
        let slack = this.error + share * (known.size + f64::from(trees + 4) * size);
        let gap = |output: usize| known.settled[output] - known.settled[likeliest];
        let is_out = |output| gap(output) + f64::from(least.store().0[output]) > slack;
        let open = each_bit(outputs).filter(|&output| output == likeliest || !is_out(output));
        let open = open.fold(0, |all, output| all | 1 << output);
        (known.leaves, known.likeliest) = (leaves.into(), likeliest as u8);
        open
    }
}

/// The first bin of `side` and its last.
fn bins(thresholds: &[f64], side: Interval) -> [u32; 2] {
    [side.lo, side.hi].map(|end| thresholds.partition_point(|&at| at < end) as u32)
}

impl Bounder for Leaves {
    type Known = Known;

    fn outputs(&self) -> Outputs {
        self.outputs
    }

    fn corners(&self, inputs: &[Interval]) -> Corners {
        let mut corners = [[0.0; LANES]; 2];
        for (at, (thresholds, &side)) in self.thresholds.iter().zip(inputs).enumerate() {
            let [first, last] = bins(thresholds, side);
            [corners[0][at], corners[1][at]] = [first as f32, last as f32 + 0.5];
        }
        corners
    }

    fn bound(
        &mut self,
        known: Option<&Known>,
        outputs: Outputs,
        part: &Corners,
    ) -> (Outputs, Known) {
        self.kept.clear();
        match known {
            Some(Known { leaves, cut: Some(Cut { input, .. }), .. }) => {
                // The part is a half, so only one of its sides is new.
                let [lo, hi] = part.map(|corner| corner[usize::from(*input)]);
                let (bins, first, last) =
                    (&self.bins[usize::from(*input)], lo.ceil() as u32, hi as u32);
                self.kept.resize(leaves.len(), 0);
                let mut count = 0;
                for &leaf in leaves {
                    self.kept[count] = leaf;
                    let [from, to] = bins[leaf as usize];
                    count += usize::from((from <= last) & (first <= to));
                }
                self.kept.truncate(count);
            }
            Some(known) => self.kept.extend(&known.leaves),
            None => self.kept.extend(0..self.trees.len() as u32),
        }
        let (settled, size) = known.map_or((self.start, 0.0), |known| (known.settled, known.size));
        let mut known = Known { leaves: [].into(), settled, size, likeliest: 0, cut: None };
        (dispatch!(Self::bound_kept(self, &mut known, outputs)), known)
    }

    /// Each tree blames the faces of its worst leaf, by how far that lies under its others.
    fn cut(
        &mut self,
        known: &mut Known,
        output: usize,
        outputs: Outputs,
        whole: &Corners,
    ) -> Option<Cut> {
        let likeliest = usize::from(known.likeliest);
        let other =
            if output == likeliest { each_bit(outputs & !(1 << output)).next()? } else { output };
        let gap = |leaf: u32| {
            self.values[leaf as usize].0[other] - self.values[leaf as usize].0[likeliest]
        };
        let (first, last) = (whole[0].map(|lo| lo.ceil() as u32), whole[1].map(|hi| hi as u32));
        let (mut scores, mut moments) = ([0.0f32; LANES], [0.0f32; LANES]);
        for own in self.by_tree(&known.leaves) {
            let (mut worst, mut sum) = ((f32::INFINITY, own[0]), 0.0);
            for &leaf in own {
                sum += gap(leaf);
                worst = if gap(leaf) < worst.0 { (gap(leaf), leaf) } else { worst };
            }
            let blame = (sum / own.len() as f32 - worst.0).max(1e-20);
            for (input, bins) in self.bins.iter().enumerate() {
                let ([from, to], width) = (bins[worst.1 as usize], last[input] - first[input] + 1);
                for edge in [from, to + 1] {
                    if first[input] < edge && edge <= last[input] {
                        // A face near the middle is the likeliest to be met by a cut.
                        let at = (edge - first[input]) as f32 / width as f32;
                        let weight = blame * at.min(1.0 - at);
                        scores[input] += weight;
                        moments[input] += weight * at;
                    }
                }
            }
        }
        let blamed = (0..self.bins.len()).filter(|&input| scores[input] > 0.0);
        let input = blamed.max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
        let width = (last[input] - first[input] + 1) as f32;
        let edge = first[input] + (moments[input] / scores[input] * width).round() as u32;
        let at = edge.clamp(first[input] + 1, last[input]) as f32 - 0.5;
        known.cut = Some(Cut { input: input as u8, at, is_upper_first: false });
        known.cut
    }

    fn bytes(known: &Known) -> usize {
        size_of_val(&*known.leaves) + 16
    }
}
