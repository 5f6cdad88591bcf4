//! Accuracy, recall and confusion, a row for each region.

use acasxu_domain::{Advisory, Region};

use crate::results::{ModelRecord, Results};

pub(super) struct Accuracy<'a> {
    pub model: &'a str,
    pub rows: Vec<Row>,
    /// The position of the row with the lowest accuracy.
    pub worst: usize,
}

pub(super) struct Row {
    pub region: Region,
    pub accuracy: f64,
    pub majority_share: String,
    /// The recall of each advisory, where the oracle gives it.
    pub recall: Vec<Option<f64>>,
    /// For each advisory of the oracle, how often the model gave each.
    pub confusion: Vec<(Advisory, [usize; Advisory::COUNT])>,
}

impl<'a> Accuracy<'a> {
    /// `None` if the model has not been evaluated.
    pub fn of(results: &'a Results, model: &'a str) -> Option<Self> {
        let rows: Vec<Row> = results.models_named(model).filter_map(Row::of).collect();
        let worst =
            (0..rows.len()).min_by(|&a, &b| rows[a].accuracy.total_cmp(&rows[b].accuracy))?;
        Some(Self { model, rows, worst })
    }
}

impl Row {
    fn of(record: &ModelRecord) -> Option<Self> {
        let evaluation = record.evaluation.as_ref()?;
        let recall = |advisory: Advisory| evaluation.recall.get(advisory.name()).copied().flatten();
        Some(Self {
            region: record.region,
            accuracy: evaluation.accuracy,
            majority_share: format!("{:.4}", evaluation.majority_share),
            recall: Advisory::ALL.map(recall).into(),
            confusion: Advisory::ALL.into_iter().zip(evaluation.confusion).collect(),
        })
    }
}
