//! A model's answers for many rows.

use std::path::PathBuf;
use std::sync::Arc;

use acasxu_core::model::lowest;
use acasxu_core::{Error, NetworkModel, Predictor, Result};
use acasxu_domain::acas::encounters::{self, Strays};
use acasxu_domain::{Advisory, Input, LoadedModel, Notes, Policy};
use acasxu_formats::data::batches::Batches;
use acasxu_formats::data::table::CsvReader;
use acasxu_formats::{Content, NetworkFile, SourceModel};
use rayon::prelude::*;

use super::raw;

/// Fewer rows than this do not repay waking another thread.
const MIN_BATCH_ROWS: usize = 1024;

/// This bounds the memory that a model takes for its own work.
const MAX_BATCH_VALUES: usize = 1 << 21;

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
    let batches = rows.len().div_ceil(MAX_BATCH_VALUES).max(1);
    let batches = batches.next_multiple_of(rayon::current_num_threads());
    let batch_rows = (rows.len() / inputs).div_ceil(batches).max(MIN_BATCH_ROWS);
    let outputs = rows.par_chunks(batch_rows * inputs).map(|batch| model.predict_rows(batch));
    Ok(outputs.collect::<Result<Vec<_>>>()?.concat())
}

/// How the outputs of a model become the cells of a row.
enum Answerer {
    /// The five costs, and the advisory.
    AcasXu(Arc<LoadedModel>),
    /// The scores and the label that the model's own library gives.
    Trees(Box<SourceModel>),
    Network(Box<NetworkFile>, NetworkModel),
}

impl Answerer {
    fn of_library(content: Content) -> Result<Self> {
        Ok(match content {
            Content::Trees(source) => Self::Trees(source),
            Content::Network(file) => {
                let network = file.open_as_it_is()?;
                Self::Network(file, network)
            }
        })
    }

    fn model(&self) -> &dyn Predictor {
        match self {
            Self::AcasXu(loaded) => &loaded.model,
            Self::Trees(source) => &source.ensemble,
            Self::Network(_, network) => network,
        }
    }

    /// The values to show for a row of outputs, and the class that it gets.
    fn answer(&self, outputs: &[f64]) -> (Vec<f64>, Option<usize>) {
        match self {
            Self::AcasXu(_) => (outputs.to_vec(), Some(lowest(outputs))),
            Self::Trees(source) => source.library_answer(outputs),
            Self::Network(file, _) => (outputs.to_vec(), file.class_of(outputs)),
        }
    }
}

/// For each row, what the model's own library predicts: the outputs, or the class's position.
pub fn library_answers(content: Content, rows: &[f64]) -> Result<Vec<f64>> {
    let answerer = Answerer::of_library(content)?;
    let answer = |outputs: &[f64]| {
        answerer.answer(outputs).1.map_or_else(|| outputs.to_vec(), |class| vec![class as f64])
    };
    let model = answerer.model();
    Ok(predict(model, rows)?.chunks(model.outputs()).flat_map(answer).collect())
}

/// A request for a model's answer to each row of a table.
#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Predict {
    /// A CSV file of rho, theta, psi, v_own and v_int in feet, radians and ft/s, or - for standard input
    pub inputs: PathBuf,

    /// Take any model, and print the scores and the label that its own library would
    #[arg(long)]
    pub raw: bool,
}

/// The result of a [`Predict`]. Each batch of rows is answered as it is read.
pub struct Answers {
    /// The name of each value in an answer, and last that of its class, if it has one.
    pub columns: Vec<String>,
    /// The name of each class.
    pub classes: Vec<String>,
    /// What was assumed of the model.
    pub notes: Notes,
    path: PathBuf,
    rows: Batches,
    answerer: Answerer,
    strays: Option<Strays>,
}

impl Predict {
    /// Opens the table for the one model of `policy`. For a model of all regions, each row has
    /// `previous` and `tau` too.
    pub fn run(&self, policy: &Policy) -> Result<Answers> {
        let ((region, source), path) = (policy.single()?, &self.inputs);
        let mut notes = Notes::new();
        let answerer = match self.raw {
            true => {
                let content = raw::check(policy).and_then(|()| source.content_to_show())?.1;
                Answerer::of_library(content).map_err(|error| source.locate(error))?
            }
            false => Answerer::AcasXu(source.load_for(region)?),
        };
        let model = answerer.model();
        let table = CsvReader::open(path, if self.raw { model.inputs() } else { Input::COUNT })?;
        let mut as_named = |names: &[String], own_notes: &[String]| {
            policy.tell(own_notes, &mut notes);
            encounters::named_or_first(&table, names, model.inputs())
        };
        let (places, classes) = match &answerer {
            Answerer::AcasXu(loaded) => {
                policy.tell(&loaded.notes, &mut notes);
                notes.extend(
                    loaded.demo.then(|| "the model learned the demo policy, not ACAS Xu".into()),
                );
                let places = encounters::columns(&table).and_then(|mut places| {
                    if loaded.takes_region() {
                        places.extend(encounters::region_columns(&table)?);
                    }
                    Ok(places)
                });
                (places, Advisory::ALL.map(|advisory| advisory.to_string()).to_vec())
            }
            Answerer::Trees(file) => (as_named(&file.input_names, &file.notes), file.class_names()),
            Answerer::Network(file, network) => {
                let classes = file.class_names(file.classes().unwrap_or(network.outputs()));
                (as_named(&file.input_names, &file.notes), classes)
            }
        };
        let (scores, class) = answerer.answer(&vec![0.0; model.outputs()]);
        let columns = match self.raw {
            true => (0..scores.len())
                .map(|at| format!("s{at}"))
                .chain(class.map(|_| "label".into()))
                .collect(),
            false => [classes.clone(), vec!["advisory".into()]].concat(),
        };
        let rows = Batches::new(table, places.map_err(|error| error.in_file(path))?);
        let strays = (!self.raw).then(Strays::default);
        Ok(Answers { columns, classes, notes, path: path.clone(), rows, answerer, strays })
    }
}

impl Answers {
    /// The text for the next rows, which `write` makes of each one's values and class on all
    /// threads. It is `None` at the end.
    pub fn next_text(
        &mut self,
        write: impl Fn(&mut String, &[f64], Option<usize>) + Sync,
    ) -> Result<Option<String>> {
        let batch = self.rows.next_batch().map_err(|error| error.in_file(&self.path))?;
        if batch.lines.is_empty() {
            return Ok(None);
        }
        if let Some(strays) = &mut self.strays {
            strays.count(&batch).map_err(|error| error.in_file(&self.path))?;
        }
        let (answerer, model) = (&self.answerer, self.answerer.model());
        let outputs = on_all_threads(model, &batch.values)?;
        let parts = outputs.par_chunks(LINES_AT_ONCE * model.outputs()).map(|outputs| {
            let mut text = String::new();
            for (values, class) in outputs.chunks(model.outputs()).map(|row| answerer.answer(row)) {
                write(&mut text, &values, class);
            }
            text
        });
        Ok(Some(parts.collect()))
    }

    /// What a user should know of the rows that have been answered.
    pub fn notes_on_rows(&self) -> Notes {
        let notes =
            self.rows.notes().into_iter().chain(self.strays.as_ref().and_then(Strays::note));
        notes.map(|note| format!("{}: {note}", self.path.display())).collect()
    }
}
