//! How well a model agrees with its oracle on samples that it never saw.

use std::time::Instant;

use acasxu_core::model::lowest;
use acasxu_core::{Dataset, Error, OutputKind, Predictor, Result};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::acas::{Advisory, Input};

/// Encounters closer than this hold half of the alerts and a small share of uniform samples.
pub(crate) const CLOSE_RANGE_FEET: f32 = 5000.0;

const BATCH_ROWS: usize = 16_384;

/// A model's answers on a test set.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// The position of each row's advisory.
    pub advisories: Vec<u8>,
    /// On one thread.
    pub rows_per_second: f64,
    /// The mean absolute error of the costs, if the outputs are costs and none is absent.
    pub cost_error: Option<f64>,
}

/// Asks `model`, whose outputs are of this `kind`, about every row of `test`.
pub fn advisories(model: &dyn Predictor, kind: OutputKind, test: &Dataset) -> Result<Predictions> {
    let shapes = [(model.inputs(), model.outputs()), (test.inputs(), test.outputs())];
    if test.is_empty() || shapes != [(Input::COUNT, Advisory::COUNT); 2] {
        return Err(Error::new("the model cannot be evaluated on these samples")
            .fix("give at least one sample, and five inputs and five outputs to both"));
    }
    let ask = |(batch, rows): (usize, &[f32])| {
        let rows: Vec<f64> = rows.iter().copied().map(f64::from).collect();
        let start = Instant::now();
        let outputs = model.predict_rows(&rows)?;
        let seconds = start.elapsed().as_secs_f64();
        let outputs = outputs.as_chunks::<{ Advisory::COUNT }>().0.iter();
        let truths = (batch * BATCH_ROWS..).map(|row| test.costs(row));
        let pairs = outputs.clone().zip(truths).flat_map(|(found, truth)| found.iter().zip(truth));
        let errors = pairs.map(|(found, &truth)| (found - f64::from(truth)).abs());
        let error: f64 = if kind == OutputKind::Costs { errors.sum() } else { 0.0 };
        Ok((outputs.map(|costs| lowest(costs) as u8).collect(), seconds, error))
    };
    let batches = test.rows().par_chunks(BATCH_ROWS * Input::COUNT).enumerate();
    let batches: Vec<(Vec<u8>, f64, f64)> = batches.map(ask).collect::<Result<_>>()?;
    let seconds: f64 = batches.iter().map(|batch| batch.1).sum();
    let error: f64 = batches.iter().map(|batch| batch.2).sum();
    Ok(Predictions {
        advisories: batches.into_iter().flat_map(|batch| batch.0).collect(),
        rows_per_second: test.len() as f64 / seconds.max(1e-9),
        cost_error: (kind == OutputKind::Costs && error.is_finite())
            .then(|| error / (test.len() * Advisory::COUNT) as f64),
    })
}

/// A model's agreement with the oracle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The share of rows where the model gives the oracle's advisory.
    pub accuracy: f64,
    /// The accuracy of always giving the oracle's commonest advisory.
    pub majority_share: f64,
    /// For each advisory by name, the accuracy on the rows where the oracle gives it, if it does.
    pub recall: IndexMap<String, Option<f64>>,
    /// The lowest of those.
    pub worst_recall: f64,
    /// The accuracy on rows with `rho` under 5,000 ft, if there are any.
    pub close_range_accuracy: Option<f64>,
    /// How much more the model's advisory costs under the oracle than the best one, on average.
    pub mean_extra_cost: f64,
    /// The mean absolute error of the five costs, for a model that gives real costs.
    pub mean_cost_error: Option<f64>,
    /// Counts of rows: by the oracle's advisory, then by the model's.
    pub confusion: [[usize; Advisory::COUNT]; Advisory::COUNT],
    /// The speed of prediction on one thread.
    pub rows_per_second: f64,
}

impl Evaluation {
    /// Measures `model`, whose outputs are of this `kind`, on `test`.
    pub fn measure(model: &dyn Predictor, kind: OutputKind, test: &Dataset) -> Result<Self> {
        Ok(Self::of(&advisories(model, kind, test)?, test))
    }

    pub fn of(predictions: &Predictions, test: &Dataset) -> Self {
        let mut confusion = [[0; Advisory::COUNT]; Advisory::COUNT];
        let (mut close, mut close_right, mut extra_cost) = (0, 0, 0.0);
        for (row, (&truth, &given)) in test.labels().iter().zip(&predictions.advisories).enumerate()
        {
            let (truth, given) = (usize::from(truth), usize::from(given));
            confusion[truth][given] += 1;
            extra_cost += f64::from(test.costs(row)[given]) - f64::from(test.costs(row)[truth]);
            if test.row(row)[Input::Rho.index()] < CLOSE_RANGE_FEET {
                close += 1;
                close_right += usize::from(truth == given);
            }
        }
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let of_all = |part| share(part, test.len()).unwrap_or(0.0);
        let totals: [usize; Advisory::COUNT] = confusion.map(|row| row.iter().sum());
        let right = Advisory::ALL.map(|advisory| confusion[advisory.index()][advisory.index()]);
        let recall =
            |a: Advisory| (a.name().to_owned(), share(right[a.index()], totals[a.index()]));
        let recall = IndexMap::from(Advisory::ALL.map(recall));
        Self {
            accuracy: of_all(right.iter().sum()),
            majority_share: of_all(totals.into_iter().max().unwrap_or(0)),
            worst_recall: recall.values().flatten().copied().fold(1.0, f64::min),
            recall,
            close_range_accuracy: share(close_right, close),
            mean_extra_cost: extra_cost / test.len().max(1) as f64,
            mean_cost_error: predictions.cost_error,
            confusion,
            rows_per_second: predictions.rows_per_second,
        }
    }

    /// For each advisory, the rows where the oracle gives it and the model does too, and all the
    /// rows where the oracle gives it.
    pub fn agreement(&self) -> [(Advisory, usize, usize); Advisory::COUNT] {
        Advisory::ALL.map(|advisory| {
            let row = self.confusion[advisory.index()];
            (advisory, row[advisory.index()], row.iter().sum())
        })
    }

    /// The share of the oracle's alerts, in all of these together, where the model gives the same.
    pub fn alert_agreement<'a>(all: impl IntoIterator<Item = &'a Self>) -> Option<f64> {
        let alerts = all.into_iter().flat_map(Self::agreement);
        let alerts = alerts.filter(|(advisory, ..)| *advisory != Advisory::ClearOfConflict);
        let (same, rows) = alerts.fold((0, 0), |sum, (_, same, rows)| (sum.0 + same, sum.1 + rows));
        (rows > 0).then(|| same as f64 / rows as f64)
    }

    /// The accuracy of always answering COC.
    pub fn clear_share(&self) -> f64 {
        let clear: usize = self.confusion[Advisory::ClearOfConflict.index()].iter().sum();
        clear as f64 / self.confusion.as_flattened().iter().sum::<usize>().max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use acasxu_core::{Ensemble, Split, Tree};

    use super::*;

    #[test]
    fn every_figure_matches_a_count_by_hand() {
        let mut test = Dataset::new(&["input"; 5], &["cost"; 5]).unwrap();
        let (clear, left) = ([0.0, 1.0, 2.0, 2.0, 2.0], [3.0, 0.0, 2.0, 2.0, 2.0]);
        for (rho, costs) in [(100.0, left), (4000.0, left), (5000.0, clear), (9000.0, clear)] {
            test.push(&[rho, 0.0, 0.0, 0.0, 0.0], &costs).unwrap();
        }
        test.push(&[9000.0; 5], &clear).unwrap();
        let values = [left, clear].as_flattened().iter().copied().map(f64::from).collect();
        let tree = Tree::oblivious(vec![Split { input: 0, threshold: 1000.0 }], values, 5).unwrap();
        let model = Ensemble::new(5, 5, vec![tree], OutputKind::Costs).unwrap();

        let found = Evaluation::measure(&model, OutputKind::Costs, &test).unwrap();
        assert_eq!((found.accuracy, found.majority_share, found.worst_recall), (0.8, 0.6, 0.5));
        assert_eq!(
            Vec::from_iter(found.recall.into_values()),
            [Some(1.0), Some(0.5), None, None, None]
        );
        assert_eq!(found.confusion[..2], [[3, 0, 0, 0, 0], [1, 1, 0, 0, 0]]);
        assert_eq!(found.close_range_accuracy, Some(0.5));
        assert_eq!((found.mean_extra_cost, found.mean_cost_error), (0.6, Some(4.0 / 25.0)));
        let as_scores = Evaluation::measure(&model, OutputKind::Scores, &test).unwrap();
        assert_eq!(as_scores.mean_cost_error, None);
    }
}
