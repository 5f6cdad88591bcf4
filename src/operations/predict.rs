//! A model's answers for many rows.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::acas::encounters::{self, Strays};
use crate::acas::{Advisory, Input};
use crate::error::{Error, Result};
use crate::files::csv_cell;
use crate::formats::data::batches::Batches;
use crate::formats::data::table::CsvReader;
use crate::formats::{Content, Shortest};
use crate::model::{Model, Predictor, lowest};

/// Fewer rows than this do not repay waking another thread.
const FEWEST_BATCH_ROWS: usize = 1024;

/// This bounds the memory that a model takes for its own work.
const MOST_BATCH_VALUES: usize = 1 << 21;

const LINES_AT_ONCE: usize = 256;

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
    on_all_threads(model, rows)
}

/// Each thread gets few, large batches, since free-form trees are faster the more rows they sort.
fn on_all_threads(model: &dyn Predictor, rows: &[f64]) -> Result<Vec<f64>> {
    let inputs = model.inputs().max(1);
    let batches = rows.len().div_ceil(MOST_BATCH_VALUES).max(1);
    let batches = batches.next_multiple_of(rayon::current_num_threads());
    let batch_rows = (rows.len() / inputs).div_ceil(batches).max(FEWEST_BATCH_ROWS);
    let outputs = rows.par_chunks(batch_rows * inputs).map(|batch| model.predict_rows(batch));
    Ok(outputs.collect::<Result<Vec<_>>>()?.concat())
}

/// The values to show for a row of outputs, and the class that it gets.
type Answer<'a> = Box<dyn Fn(&[f64]) -> (Vec<f64>, Option<usize>) + Sync + 'a>;

/// A model's answers for the rows of a table, as CSV. Each batch is answered as it is read.
pub(crate) struct Answers<'a> {
    path: PathBuf,
    rows: Batches,
    model: &'a dyn Predictor,
    answer: Answer<'a>,
    /// Until it has been given.
    header: Option<String>,
    classes: Vec<String>,
    strays: Option<Strays>,
    /// What was assumed of the table's columns.
    pub assumed: Vec<String>,
}

impl<'a> Answers<'a> {
    /// The costs and the advisory for each row of physical inputs in the table at `path`.
    /// For a model of all regions, each row has `previous` and `tau` too.
    pub fn of_advisories(model: &'a Model, path: &Path) -> Result<Self> {
        let (table, mut assumed) = (CsvReader::open(path, Input::COUNT)?, Vec::new());
        let columns = encounters::columns(&table, &mut assumed).and_then(|mut columns| {
            if model.takes_region() {
                columns.extend(encounters::region_columns(&table)?);
            }
            Ok(columns)
        });
        let columns = columns.map_err(|error| error.in_file(path))?;
        let classes = Advisory::ALL.map(|advisory| advisory.to_string()).to_vec();
        Ok(Self {
            path: path.into(),
            rows: Batches::new(table, columns),
            model,
            answer: Box::new(|costs| (costs.to_vec(), Some(lowest(costs)))),
            header: Some(classes.join(",") + ",advisory\n"),
            classes,
            strays: Some(Strays::default()),
            assumed,
        })
    }

    /// The scores and the label that the model's own library gives. Its inputs are the columns
    /// that have their names, or else the first ones.
    pub fn of_library(content: &'a Content, path: &Path) -> Result<Self> {
        let (model, answer, names, classes): (&dyn Predictor, Answer, _, _) = match content {
            Content::Trees(source) => {
                let answer = Box::new(|outputs: &[f64]| source.library_answer(outputs));
                (&source.ensemble, answer, &source.input_names, source.class_names())
            }
            Content::Network(file) => {
                let answer = Box::new(|outputs: &[f64]| (outputs.to_vec(), file.class_of(outputs)));
                (file.dense()?, answer, &file.input_names, file.class_names()?)
            }
        };
        let (table, mut assumed) = (CsvReader::open(path, model.inputs())?, Vec::new());
        let columns = encounters::named_or_first(&table, names, model.inputs(), &mut assumed);
        let columns = columns.map_err(|error| error.in_file(path))?;
        let (scores, class) = answer(&vec![0.0; model.outputs()]);
        let header = (0..scores.len()).map(|output| format!("s{output}"));
        let header: Vec<String> = header.chain(class.map(|_| "label".into())).collect();
        Ok(Self {
            path: path.into(),
            rows: Batches::new(table, columns),
            model,
            answer,
            header: Some(header.join(",") + "\n"),
            classes: classes.iter().map(|class| csv_cell(class)).collect(),
            strays: None,
            assumed,
        })
    }

    /// The lines for the next rows, with the header before the first. None at the end.
    pub fn next_lines(&mut self) -> Result<Option<String>> {
        let batch = self.rows.next_batch().map_err(|error| error.in_file(&self.path))?;
        if batch.lines.is_empty() {
            return Ok(self.header.take());
        }
        self.strays.iter_mut().for_each(|strays| strays.count(&batch));
        let Self { model, answer, classes, .. } = &*self;
        let outputs = on_all_threads(*model, &batch.values)?;
        let lines = outputs.par_chunks(LINES_AT_ONCE * model.outputs()).map(|outputs| {
            let mut lines = String::new();
            for outputs in outputs.chunks(model.outputs()) {
                let (values, class) = answer(outputs);
                values.iter().for_each(|&value| _ = write!(lines, "{},", Shortest(value)));
                match class {
                    Some(class) => lines += &classes[class],
                    None => _ = lines.pop(),
                }
                lines.push('\n');
            }
            lines
        });
        let lines: String = lines.collect();
        Ok(Some(self.header.take().unwrap_or_default() + &lines))
    }

    /// What a user should know of the rows that have been answered.
    pub fn notes(&self) -> Vec<String> {
        self.rows.notes().into_iter().chain(self.strays.as_ref().and_then(Strays::note)).collect()
    }
}
