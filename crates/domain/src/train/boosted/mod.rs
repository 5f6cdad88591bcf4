//! Gradient boosting with a vector of values in each leaf.
//!
//! Most rows are soon settled, so a tree is grown on a pool that is drawn by the size of each
//! row's gradient and weighted to stay unbiased. All rows catch up with the new trees only when the
//! pool is drawn again. Every sum is taken over fixed parts in a fixed order.

mod bins;
mod draw;
mod gains;
mod grow;
mod leaves;
mod loss;
mod part;
mod rows;
mod sample;
mod settings;
mod structure;

pub use settings::{Boosted, Objective, RowCount};

use acasxu_core::model::ensemble::Summation;
use acasxu_core::simd::LANES;
use acasxu_core::{Dataset, Ensemble, Error, Result, random};

use self::bins::Borders;
use self::draw::Draw;
use self::loss::{Loss, Outputs};
use self::rows::TrainingRows;
use self::sample::Sample;
use self::structure::{Fitted, Structure};
use super::{FitContext, Learner, check_not_empty};

/// A row's bins fill one word, and its scores one vector.
const MAX_INPUTS: usize = 8;

/// In units of class score. Past this, the squares of sums of gradients could overflow.
const LARGEST_COST: f64 = 1e10;

/// In the same units. Leaves are left as they are if fixed point would round them by more.
const COARSEST_UNIT: f64 = 1e-3;

impl Learner for Boosted {
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble> {
        self.check()?;
        check_not_empty(data)?;
        if data.inputs() > MAX_INPUTS || data.outputs() > LANES {
            let cause = format!("boosting takes at most {MAX_INPUTS} inputs and {LANES} outputs");
            return Err(Error::new(cause).fix("use another learner for this data"));
        }
        let is_of_costs = self.objective == Objective::Costs;
        let scale = if is_of_costs { self.cost_scale } else { 1.0 };
        let mut costs = (0..data.len()).flat_map(|row| data.costs(row));
        let is_huge = |cost: &&f32| f64::from(cost.abs()) > LARGEST_COST * scale;
        if is_of_costs && let Some(cost) = costs.find(is_huge) {
            return Err(Error::new(format!("a cost is {cost:e}, which is too large to fit"))
                .fix("scale the costs down, or raise `cost_scale`"));
        }
        let borders = Borders::new(data, self.bins);
        let outputs = Outputs::new(data, self);
        let mut all = TrainingRows::new(data, &borders, &outputs);
        let (mut pool, mut sample) = (TrainingRows::default(), Sample::default());
        let mut fitted: Vec<Fitted> = Vec::with_capacity(self.trees);
        let mut caught_up = 0;
        let mut random = random::stream(context.seed, &[]);
        for number in 0..self.trees {
            context.cancel.check()?;
            let loss = Loss::for_tree(number, &outputs, self);
            if number % self.redraw_every == 0 {
                all.advance(&fitted[caught_up..], loss);
                caught_up = number;
                pool.draw(&all, self.leaf_rows.or_all(), &mut random);
            }
            pool.advance(&fitted[caught_up.max(number.saturating_sub(1))..], loss);
            let draws = Draw::each(&pool, self.split_rows.or_all(), &mut random);
            let (pairs, entries) = sample.of(&pool, draws, loss, number);
            let search = grow::Search { pairs, borders: &borders, settings: self };
            let structure = match self.leaves {
                None => Structure::Oblivious(grow::oblivious(&search, entries)),
                Some(leaves) => Structure::Free(grow::best_first(&search, entries, leaves)),
            };
            let values = leaves::fit(&pool, &structure, loss, self);
            fitted.push(Fitted { structure, values });
            context.progress((number + 1) as f64 / self.trees as f64);
        }
        drop((all, pool, sample));

        let trees =
            fitted.iter().map(|tree| tree.finish(&borders, &outputs)).collect::<Result<_>>();
        let start = outputs.costs(&outputs.start).collect();
        let summation = Summation { start, ..Summation::plain(0) };
        Ensemble::with_summation(data.inputs(), trees?, summation, outputs.kind)?
            .with_absent(outputs.absent())?
            .in_fixed_point(COARSEST_UNIT * scale)
    }
}

#[cfg(test)]
mod tests {
    use acasxu_core::{Node, Split, simd};
    use rand::Rng;

    use super::*;

    /// Enough rows for several parts.
    fn waves() -> Dataset {
        let mut random = random::stream(1, &[]);
        let mut data = Dataset::new(&["x", "y"], &["a", "b", "c", "d", "e"]).unwrap();
        for _ in 0..9000 {
            let [x, y]: [f32; 2] = random.r#gen();
            let costs = [1.0, 2.0, 3.0, 5.0, 8.0].map(|k: f32| (k * x + 3.0 * y * y + k).sin());
            data.push(&[x, y], &costs).unwrap();
        }
        data
    }

    fn small() -> Boosted {
        let (leaf_rows, split_rows) = (RowCount::About(3000), RowCount::About(1000));
        Boosted { trees: 7, depth: 9, redraw_every: 3, leaf_rows, split_rows, ..Boosted::default() }
    }

    #[test]
    fn a_seed_gives_the_same_model_on_every_path_and_thread_count() {
        let data = waves();
        let free = Boosted { leaves: Some(40), ..small() };
        for settings in [small(), free, Boosted { objective: Objective::Costs, ..small() }] {
            let fit = |seed| settings.fit(&data, &FitContext::new(seed)).unwrap();
            let model = fit(1);
            assert!(simd::on_every_path(|| fit(1)).iter().all(|other| *other == model));
            assert!(model != fit(2));
        }
    }

    #[test]
    fn trees_have_the_size_asked_for_and_zeros_where_no_input_goes() {
        let data = waves();
        let model = small().fit(&data, &FitContext::new(1)).unwrap();
        assert_eq!(model.trees().len(), 7);
        for tree in model.trees() {
            let splits: Vec<Split> = tree.splits().collect();
            let around = |input| {
                let own = splits.iter().filter(move |split| split.input == input);
                own.map(|split| split.threshold).chain([2.0])
            };
            let corners = around(0).flat_map(|x| around(1).map(move |y| [x, y]));
            let reached: Vec<usize> = corners.map(|input| tree.leaf_of(&input)).collect();
            let mut unreached = (0..512).filter(|leaf| !reached.contains(leaf));
            assert!(splits.len() == 9 && reached.len() < 512);
            assert!(unreached.all(|leaf| tree.leaf(leaf).iter().all(|value| value.to_bits() == 0)));
        }
        let free = Boosted { leaves: Some(20), ..small() }.fit(&data, &FitContext::new(1)).unwrap();
        assert_eq!(free.trees()[0].leaf_count(), 20);
    }

    #[test]
    fn one_stump_takes_the_newton_step() {
        let mut data = Dataset::new(&["x"], &["a", "b"]).unwrap();
        for x in (0..100).map(|x| x as f32) {
            data.push(&[x], &[x, 49.5]).unwrap();
        }
        let settings = Boosted { trees: 1, depth: 1, ..Boosted::default() };
        let model = settings.fit(&data, &FitContext::new(1)).unwrap();
        let tree = &model.trees()[0];
        assert!(matches!(tree.node(0), Node::Branch { split, .. } if split.threshold == 49.5));
        // Fifty rows at even odds: a gradient of 25, and a curvature of 25 along (1, -1).
        let step = 0.5 * 25.0 / (25.0 + 3.0);
        for (found, expected) in tree.values().iter().zip([-step, step, step, -step]) {
            assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
        }
    }
}
