//! The search for few inputs: each cell lists the leaves that it can reach, and is cut where the
//! cheapest leaves of its trees disagree.

use std::array::from_fn;
use std::sync::Arc;

use super::forest::Branch;
use super::goal::{Assessment, Totals};
use super::grid::Steps;
use super::{FastCell, Problem};
use crate::space::InputBox;
use crate::verify::options::jitter;
use crate::verify::search::Finding;

/// The most axes, and the most forms, that fit the vectors here.
const WIDTH: usize = 8;

type Costs = [i32; WIDTH];

/// A box, as the first and the last step of each axis.
#[derive(Clone, Copy)]
struct Extent {
    lo: [u16; WIDTH],
    hi: [u16; WIDTH],
}

/// The leaves, with the costs of the forms of some clauses.
struct Table<'a> {
    problem: Arc<Problem<'a>>,
    clauses: Vec<usize>,
    /// For each form, its place in a vector of costs.
    lanes: Vec<usize>,
    extents: Arc<[Extent]>,
    costs: Vec<Costs>,
}

pub(in crate::verify) struct DenseCell<'a> {
    table: Arc<Table<'a>>,
    extent: Extent,
    /// The leaves in reach of the trees whose choice still matters, tree after tree.
    live: Vec<u32>,
    /// Where each of those trees ends in `live`.
    ends: Vec<u32>,
    /// The cheapest and the dearest total of the other trees.
    settled: (Costs, Costs),
    /// The lanes of the undecided forms are all ones.
    undecided: Costs,
    assessment: Assessment,
}

impl Extent {
    fn side(mut self, axis: usize, rank: u16, high: bool) -> Self {
        if high {
            self.lo[axis] = rank + 1;
        } else {
            self.hi[axis] = rank;
        }
        self
    }

    fn meets(&self, other: &Self, axis: usize) -> bool {
        (self.lo[axis] <= other.hi[axis]) & (other.lo[axis] <= self.hi[axis])
    }
}

impl<'a> DenseCell<'a> {
    /// A cell of the whole box for each list of clauses, unless the problem is too wide.
    pub(super) fn roots(problem: &Arc<Problem<'a>>, searches: &[Vec<usize>]) -> Option<Vec<Self>> {
        let Problem { forest, grid, goal, .. } = &**problem;
        let too_many_forms = |clauses: &Vec<usize>| goal.forms_of(clauses).len() > WIDTH;
        if grid.whole().len() > WIDTH || searches.iter().any(too_many_forms) {
            return None;
        }
        let mut whole = Extent { lo: [0; WIDTH], hi: [0; WIDTH] };
        for (last, steps) in whole.hi.iter_mut().zip(grid.whole()) {
            *last = steps.hi.try_into().ok()?;
        }
        let mut of_forks: Vec<Extent> = Vec::with_capacity(forest.forks.len());
        let below = |of_forks: &[Extent], branch: Branch| {
            let cut = grid.cut_of(branch);
            of_forks[branch.fork as usize].side(cut.axis as usize, cut.rank as u16, branch.high)
        };
        for fork in &forest.forks {
            of_forks.push(fork.parent.map_or(whole, |branch| below(&of_forks, branch)));
        }
        let extents: Arc<[Extent]> = forest.leaves.iter().map(|&b| below(&of_forks, b)).collect();

        let root = |clauses: &Vec<usize>| {
            let mut lanes = vec![0; goal.forms.len()];
            let mut costs = vec![[0; WIDTH]; extents.len()];
            for (lane, form) in goal.forms_of(clauses).into_iter().enumerate() {
                lanes[form] = lane;
                costs
                    .iter_mut()
                    .zip(&goal.forms[form].costs)
                    .for_each(|(all, &one)| all[lane] = one);
            }
            let (problem, extents) = (Arc::clone(problem), Arc::clone(&extents));
            let all = Self {
                live: (0..extents.len() as u32).collect(),
                table: Arc::new(Table { problem, clauses: clauses.clone(), lanes, extents, costs }),
                extent: whole,
                ends: forest.trees.iter().map(|leaves| leaves.end as u32).collect(),
                settled: ([0; WIDTH], [0; WIDTH]),
                undecided: [-1; WIDTH],
                assessment: Assessment::Safe,
            };
            all.narrowed(whole, 0)
        };
        Some(searches.iter().map(root).collect())
    }

    pub(super) fn inputs(&self) -> InputBox {
        let Problem { setting, grid, .. } = &*self.table.problem;
        let Extent { lo, hi } = self.extent;
        grid.inputs(
            setting.inputs,
            lo.iter().zip(hi).map(|(&lo, hi)| Steps { lo: lo.into(), hi: hi.into() }),
        )
    }

    pub(super) fn examine(self) -> Finding<FastCell<'a>> {
        match &self.assessment {
            Assessment::Safe => Finding::Safe,
            Assessment::Unsafe => Finding::Unsafe(self.inputs()),
            Assessment::TooClose(remaining) => {
                self.table.problem.setting.too_close(self.inputs(), remaining.clone())
            }
            &Assessment::Open { form, .. } => {
                let (axis, rank) = self.choose_cut(self.table.lanes[form]);
                let mut halves = [false, true]
                    .map(|high| self.narrowed(self.extent.side(axis, rank, high), axis));
                if halves[1].chance() > halves[0].chance() {
                    halves.reverse();
                }
                Finding::Split(halves.map(FastCell::Dense).into())
            }
        }
    }

    fn chance(&self) -> f64 {
        match self.assessment {
            Assessment::Safe => f64::NEG_INFINITY,
            Assessment::Open { chance, .. } => chance,
            Assessment::Unsafe | Assessment::TooClose(_) => f64::INFINITY,
        }
    }

    fn trees(&self) -> impl Iterator<Item = &[u32]> {
        let mut start = 0;
        self.ends
            .iter()
            .map(move |&end| &self.live[std::mem::replace(&mut start, end as usize)..end as usize])
    }

    /// The cell for `extent`, which differs from this one's only along `axis`.
    fn narrowed(&self, extent: Extent, axis: usize) -> Self {
        let Table { problem, clauses, lanes, extents, costs } = &*self.table;
        let mut live = vec![0; self.live.len()];
        let mut ends = Vec::with_capacity(self.ends.len());
        let (mut settled, mut open) = (self.settled, ([0; WIDTH], [0; WIDTH]));
        let mut start = 0;
        for leaves in self.trees() {
            let mut end = start;
            for &leaf in leaves {
                live[end] = leaf;
                end += usize::from(extents[leaf as usize].meets(&extent, axis));
            }
            let (mut least, mut most) = ([i32::MAX; WIDTH], [0; WIDTH]);
            for &leaf in &live[start..end] {
                let cost = &costs[leaf as usize];
                least = from_fn(|lane| least[lane].min(cost[lane]));
                most = from_fn(|lane| most[lane].max(cost[lane]));
            }
            let differences: Costs =
                from_fn(|lane| (least[lane] ^ most[lane]) & self.undecided[lane]);
            let sums = if differences == [0; WIDTH] {
                &mut settled
            } else {
                ends.push(end as u32);
                start = end;
                &mut open
            };
            *sums = (
                from_fn(|lane| sums.0[lane] + least[lane]),
                from_fn(|lane| sums.1[lane] + most[lane]),
            );
        }
        live.truncate(start);

        let totals = |form: usize| {
            let lane = lanes[form];
            let (lowest, highest) =
                (settled.0[lane] + open.0[lane], settled.1[lane] + open.1[lane]);
            Totals { lowest: lowest.into(), highest: highest.into() }
        };
        let mut undecided = [0; WIDTH];
        let assessment = problem.goal.assess(clauses, totals, |form| undecided[lanes[form]] = -1);
        Self { table: Arc::clone(&self.table), extent, live, ends, settled, undecided, assessment }
    }

    /// Each tree votes for the faces of its cheapest leaf, with the weight of its spread. The axis
    /// with the most votes is cut at the face nearest to their centre.
    fn choose_cut(&self, lane: usize) -> (usize, u16) {
        let Table { problem, extents, costs, .. } = &*self.table;
        let (mut votes, mut moments) = ([0.0_f32; WIDTH], [0.0_f32; WIDTH]);
        let mut cheapest_leaves = Vec::with_capacity(self.ends.len());
        for leaves in self.trees() {
            let (mut cheapest, mut most) = (u64::MAX, 0);
            for &leaf in leaves {
                let cost = costs[leaf as usize][lane];
                cheapest = cheapest.min((cost as u64) << 32 | u64::from(leaf));
                most = most.max(cost);
            }
            let spread = (most - (cheapest >> 32) as i32) as f32;
            let leaf = &extents[cheapest as u32 as usize];
            cheapest_leaves.push(leaf);
            for axis in 0..WIDTH {
                let below = if leaf.lo[axis] > self.extent.lo[axis] { spread } else { 0.0 };
                let above = if leaf.hi[axis] < self.extent.hi[axis] { spread } else { 0.0 };
                votes[axis] += below + above;
                moments[axis] +=
                    below * (f32::from(leaf.lo[axis]) - 1.0) + above * f32::from(leaf.hi[axis]);
            }
        }
        let weight =
            |axis: usize| f64::from(votes[axis]) * (1.0 + jitter(problem.setting.seed, axis) / 8.0);
        let axis =
            (1..WIDTH).fold(0, |best, axis| if weight(axis) > weight(best) { axis } else { best });
        let centre = moments[axis] / votes[axis];
        let inside = self.extent.lo[axis]..self.extent.hi[axis];
        let faces =
            cheapest_leaves.iter().flat_map(|leaf| [leaf.lo[axis].wrapping_sub(1), leaf.hi[axis]]);
        let nearest = faces
            .filter(|rank| inside.contains(rank))
            .min_by_key(|&rank| (f32::from(rank) - centre).abs().to_bits());
        (axis, nearest.expect("an open form varies in some tree, whose leaves have faces"))
    }
}
