//! A model's answers for many rows.

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use crate::acas::Advisory;
use crate::acas::encounters::Encounters;
use crate::error::{Error, Result};
use crate::formats::data::table::CsvReader;
use crate::formats::{Content, Shortest};
use crate::model::{Model, Predictor, lowest};

const BATCH_ROWS: usize = 1024;

/// The outputs for `rows`, row after row, computed on all threads.
///
/// ```
/// use acasxu::operations::{demo_oracle, predict};
///
/// let far_behind = [50_000.0, 3.1, 3.1, 300.0, 300.0];
/// let costs = predict(&demo_oracle("1_1".parse()?), &far_behind)?;
/// assert!(costs[1..].iter().all(|turn| costs[0] < *turn));
/// # Ok::<(), acasxu::Error>(())
/// ```
pub fn predict(model: &dyn Predictor, rows: &[f64]) -> Result<Vec<f64>> {
    let inputs = model.inputs();
    if !rows.len().is_multiple_of(inputs) || !rows.iter().all(|value| value.is_finite()) {
        return Err(Error::new(format!(
            "the values are not whole rows of {inputs} finite numbers"
        ))
        .fix("give every input of each row, and leave out rows with NaN or infinity"));
    }
    let batches = rows.par_chunks(BATCH_ROWS * inputs).map(|batch| model.predict_rows(batch));
    Ok(batches.collect::<Result<Vec<_>>>()?.concat())
}

/// Outputs for the rows of a table, and the class that each row gets.
pub(crate) struct Answers {
    header: Vec<String>,
    rows: Vec<(Vec<f64>, Option<usize>)>,
    classes: Vec<String>,
    /// What was assumed of the table.
    pub notes: Vec<String>,
}

impl Answers {
    /// The costs and the advisory for each row of physical inputs in the table at `path`.
    pub fn of_advisories(model: &Model, path: &Path) -> Result<Self> {
        let Encounters { rows, notes } = Encounters::read(path)?;
        let costs = predict(model, rows.as_flattened())?;
        let rows = costs.chunks(Advisory::COUNT).map(|row| (row.to_vec(), Some(lowest(row))));
        let classes = Advisory::ALL.map(|advisory| advisory.to_string()).to_vec();
        let header = [&classes[..], &["advisory".into()]].concat();
        Ok(Self { header, rows: rows.collect(), classes, notes })
    }

    /// The scores and the label that the model's own library gives for the first columns.
    pub fn of_library(content: Content, path: &Path) -> Result<Self> {
        let mut notes = Vec::new();
        let (rows, classes): (Vec<_>, _) = match content {
            Content::Trees(source) => {
                let outputs = first_columns(&source.ensemble, path, &mut notes)?;
                let rows = outputs.chunks(source.ensemble.outputs());
                (rows.map(|row| source.library_answer(row)).collect(), source.class_names())
            }
            Content::Network(file) => {
                let network = file.into_dense()?;
                let outputs = first_columns(&network, path, &mut notes)?;
                (
                    outputs.chunks(network.outputs()).map(|row| (row.to_vec(), None)).collect(),
                    vec![],
                )
            }
        };
        let header = rows.iter().take(1).flat_map(|(scores, class)| {
            (0..scores.len())
                .map(|output| format!("s{output}"))
                .chain(class.map(|_| "label".into()))
        });
        Ok(Self { header: header.collect(), rows, classes, notes })
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        if !self.header.is_empty() {
            table.write_record(&self.header)?;
        }
        for (values, class) in &self.rows {
            let values = values.iter().map(|&value| Shortest(value).to_string());
            table.write_record(values.chain(class.map(|class| self.classes[class].clone())))?;
        }
        table.flush()
    }
}

/// The outputs for the first columns of a table, which is never held whole.
fn first_columns(model: &dyn Predictor, path: &Path, notes: &mut Vec<String>) -> Result<Vec<f64>> {
    let mut run = |mut table: CsvReader| -> Result<Vec<f64>> {
        let columns = table.first_columns(model.inputs())?;
        let (mut rows, mut outputs) = (Vec::new(), Vec::new());
        while let Some(row) = table.next_row()? {
            for column in columns.clone() {
                rows.push(table.number(&row, column)?);
            }
            if rows.len() >= 1 << 20 {
                outputs.extend(predict(model, &std::mem::take(&mut rows))?);
            }
        }
        outputs.extend(predict(model, &rows)?);
        notes.extend(table.note());
        Ok(outputs)
    };
    run(CsvReader::open(path)?).map_err(|error| error.in_file(path))
}
