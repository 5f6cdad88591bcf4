//! `acasxu predict`.

use std::fmt::Write;
use std::path::PathBuf;

use acasxu_core::Result;
use acasxu_core::files::csv_cell;
use acasxu_formats::Shortest;

use super::model_options::{MODEL_HELP, ModelOptions};
use super::{Exit, output};
use crate::operations::{Answers, Predict};

/// Print a model's costs and advisory for each row of a table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu predict model.json encounters.csv
  echo 5000,0.3,3.1,200,200 | acasxu predict model.json -
  acasxu predict data/models/paper encounters.csv --region 3_3
  acasxu predict --raw forest.onnx rows.csv")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,

    #[command(flatten)]
    request: Predict,

    /// Print a line of JSON for each row, in place of CSV
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    models: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let answers = args.request.run(&args.models.open(&args.model)?)?;
    output::notes(&answers.notes);
    let (columns, classes) = (answers.columns.clone(), answers.classes.clone());
    if args.json {
        return print(answers, String::new(), |line, values, class| {
            let cells = values.iter().map(|&value| value.into());
            let cells = cells.chain(class.map(|class| classes[class].as_str().into()));
            let row =
                indexmap::IndexMap::<_, serde_json::Value>::from_iter(columns.iter().zip(cells));
            _ = writeln!(line, "{}", serde_json::to_string(&row).expect("its keys are text"));
        });
    }
    let classes = Vec::from_iter(classes.iter().map(|class| csv_cell(class)));
    print(answers, columns.join(",") + "\n", |line, values, class| {
        values.iter().for_each(|&value| _ = write!(line, "{},", Shortest(value)));
        match class {
            Some(class) => *line += &classes[class],
            None => _ = line.pop(),
        }
        line.push('\n');
    })
}

/// Prints each batch as it is answered, for as long as anyone reads.
fn print(
    mut answers: Answers,
    mut header: String,
    line: impl Fn(&mut String, &[f64], Option<usize>) + Sync,
) -> Result<Exit> {
    let mut failure = None;
    output::print_with(|out| {
        while let Ok(text) = answers.next_text(&line).map_err(|error| failure = Some(error)) {
            out.write_all(std::mem::take(&mut header).as_bytes())?;
            let Some(text) = text else { break };
            out.write_all(text.as_bytes())?;
            out.flush()?;
        }
        Ok(())
    })?;
    output::notes(&answers.notes_on_rows());
    failure.map_or(Ok(Exit::Done), Err)
}
