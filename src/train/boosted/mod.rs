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
mod outline;
mod sample;
mod settings;
mod table;

pub use settings::{Boosted, Objective, RowCount};

use self::bins::Borders;
use self::loss::{Loss, Outputs};
use self::outline::{Fitted, Outline};
use self::table::Table;
use super::{FitContext, Learner, check_not_empty};
use crate::dataset::Dataset;
use crate::ensemble::{Ensemble, Summation};
use crate::error::{Error, Result};
use crate::random;
use crate::simd::LANES;

/// A row's bins fill one word, and its scores one vector.
const MOST_INPUTS: usize = 8;

impl Learner for Boosted {
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble> {
        self.check()?;
        check_not_empty(data)?;
        if data.inputs() > MOST_INPUTS || data.outputs() > LANES {
            let cause = format!("boosting takes at most {MOST_INPUTS} inputs and {LANES} outputs");
            return Err(Error::new(cause).fix("use another learner for this data"));
        }
        let borders = Borders::new(data, self.bins);
        let outputs = Outputs::new(data, self);
        let mut all = Table::new(data, &borders, &outputs);
        let (mut pool, mut chosen, mut slopes) = (Table::default(), Table::default(), Vec::new());
        let mut fitted: Vec<Fitted> = Vec::with_capacity(self.trees);
        let mut caught_up = 0;
        let mut random = random::stream(context.seed, &[]);
        for number in 0..self.trees {
            let loss = Loss::for_tree(number, &outputs, self);
            if number % self.redraw_every == 0 {
                all.advance(&fitted[caught_up..], loss);
                caught_up = number;
                draw::rows(&all, self.leaf_rows.or_all(), loss.lanes, &mut random, &mut pool);
            } else {
                pool.advance(&fitted[number - 1..], loss);
            }
            draw::rows(&pool, self.split_rows.or_all(), loss.lanes, &mut random, &mut chosen);
            let entries = sample::entries(&chosen, loss, &mut slopes);
            let search = grow::Search { slopes: &slopes, borders: &borders, settings: self };
            let outline = match self.leaves {
                None => Outline::Oblivious(grow::oblivious(&search, entries)),
                Some(leaves) => Outline::Free(grow::best_first(&search, entries, leaves)),
            };
            let values = leaves::fit(&pool, &outline, loss, self);
            fitted.push(Fitted { outline, values });
            context.progress((number + 1) as f64 / self.trees as f64);
        }
        drop((all, pool, chosen, slopes));

        let trees =
            fitted.iter().map(|tree| tree.finish(&borders, &outputs)).collect::<Result<_>>();
        let start = outputs.costs(&outputs.start).collect();
        let summation = Summation { start, ..Summation::plain(0) };
        Ensemble::with_summation(data.inputs(), trees?, summation, outputs.kind)?
            .with_absent(outputs.absent())
    }
}
