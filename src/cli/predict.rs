//! `acasxu predict`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::model_options::{ModelOptions, tell};
use super::{Exit, output};
use crate::acas::Advisory;
use crate::acas::encounters::Encounters;
use crate::error::Result;
use crate::formats::data::table::Table;
use crate::formats::{self, Content, Shortest};
use crate::model::Predictor;

const BATCH_ROWS: usize = 1024;

/// Print a model's costs and advisory for each row of a table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu predict model.json encounters.csv
  echo 5000,0.3,3.1,200,200 | acasxu predict model.json -
  acasxu predict --raw forest.onnx rows.csv")]
pub(super) struct Args {
    /// A model in any supported format
    model: PathBuf,

    /// A CSV file of rho, theta, psi, v_own and v_int in feet, radians and ft/s, or - for standard input
    inputs: PathBuf,

    /// Take the first columns by position, and print the scores and label of the model's own library
    #[arg(long, conflicts_with_all = ModelOptions::ADAPTING)]
    raw: bool,

    #[command(flatten)]
    options: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    if args.raw { raw(&args) } else { advisories(&args) }.map(|()| Exit::Done)
}

fn advisories(args: &Args) -> Result<()> {
    let loaded = args.options.load(&args.model)?;
    if loaded.demo {
        output::note("the model learned the demo policy, not ACAS Xu");
    }
    let encounters = Encounters::read(&args.inputs)?;
    tell(&args.inputs, &encounters.notes);
    let costs = predict(&loaded.model, encounters.rows.as_flattened())?;
    output::print_with(|out| {
        writeln!(out, "{},advisory", Advisory::ALL.map(Advisory::name).join(","))?;
        let mut rows = costs.chunks(Advisory::COUNT);
        rows.try_for_each(|costs| write_row(out, costs, Some(Advisory::chosen(costs).name())))
    })
}

fn raw(args: &Args) -> Result<()> {
    let source = match formats::read_model(&args.model, args.options.import_options().reading())?.1
    {
        Content::Trees(source) => source,
        Content::Network(file) => {
            let network = file.into_dense().map_err(|error| error.in_file(&args.model))?;
            let outputs = predict_table(&network, &args.inputs)?;
            return print_raw(outputs.chunks(network.outputs()).map(|row| (row.to_vec(), None)));
        }
    };
    tell(&args.model, &source.notes);
    let outputs = predict_table(&source.ensemble, &args.inputs)?;
    let labels: Vec<String> = source.class_names().into_iter().map(quoted).collect();
    print_raw(outputs.chunks(source.ensemble.outputs()).map(|outputs| {
        let (scores, class) = source.library_answer(outputs);
        (scores, class.map(|class| labels[class].as_str()))
    }))
}

/// The outputs for the first columns of a table, which is never held whole.
fn predict_table(model: &dyn Predictor, path: &Path) -> Result<Vec<f64>> {
    let run = |mut table: Table| -> Result<Vec<f64>> {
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
        Ok(outputs)
    };
    run(Table::open(path)?).map_err(|error| error.in_file(path))
}

fn predict(model: &dyn Predictor, rows: &[f64]) -> Result<Vec<f64>> {
    let batches =
        rows.par_chunks(BATCH_ROWS * model.inputs()).map(|batch| model.predict_rows(batch));
    Ok(batches.collect::<Result<Vec<_>>>()?.concat())
}

fn print_raw<'a>(answers: impl Iterator<Item = (Vec<f64>, Option<&'a str>)>) -> Result<()> {
    output::print_with(|out| {
        for (number, (scores, label)) in answers.enumerate() {
            if number == 0 {
                let names = (0..scores.len()).map(|output| format!("s{output}"));
                let names: Vec<String> = names.chain(label.map(|_| "label".into())).collect();
                writeln!(out, "{}", names.join(","))?;
            }
            write_row(out, &scores, label)?;
        }
        Ok(())
    })
}

fn write_row(out: &mut dyn Write, values: &[f64], label: Option<&str>) -> io::Result<()> {
    for (at, &value) in values.iter().enumerate() {
        write!(out, "{}{}", if at == 0 { "" } else { "," }, Shortest(value))?;
    }
    match label {
        Some(label) => writeln!(out, ",{label}"),
        None => writeln!(out),
    }
}

fn quoted(label: String) -> String {
    if label.contains([',', '"', '\n']) {
        format!("\"{}\"", label.replace('"', "\"\""))
    } else {
        label
    }
}
