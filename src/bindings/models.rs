//! Reading, asking and saving models.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;
use serde::Deserialize;
use serde_json::json;

use super::{json, keywords};
use crate::acas::import::{ImportOptions, LoadedModel, input_names, what_region_gives};
use crate::acas::{Region, encounters};
use crate::error::{Error, Result};
use crate::files::Stream;
use crate::formats::data::table::CsvReader;
use crate::formats::models::parts::Parts;
use crate::formats::{self, Content};
use crate::model::{Model, Predictor};
use crate::operations::{self, ModelFormat, SaveOptions};

/// A model as its library has it, with the options for reading it.
#[derive(Clone)]
pub struct Source {
    pub(super) content: Content,
    pub(super) options: ImportOptions,
    path: Option<PathBuf>,
}

impl Source {
    /// The model in a file.
    pub fn of_file(path: PathBuf, options: &str) -> Result<Self> {
        let options: ImportOptions = keywords(options)?;
        let (_, content) = formats::read_model(&path, options.reading())?;
        Ok(Self { content, options, path: Some(path) })
    }

    /// A fitted model: its description, and its file's bytes or its arrays.
    pub fn of_parts(
        parts: &str,
        file: Vec<u8>,
        arrays: &[Vec<f64>],
        options: &str,
    ) -> Result<Self> {
        let options: ImportOptions = keywords(options)?;
        let content = keywords::<Parts>(parts)?.read(file, arrays, options.reading())?;
        Ok(Self { content, options, path: None })
    }

    /// For each row, what its library's `predict` gives: the outputs, or the class's position.
    pub fn library_answers(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let model: &dyn Predictor = match &self.content {
            Content::Trees(source) => &source.ensemble,
            Content::Network(file) => file.dense()?,
        };
        let answer = |outputs: &[f64]| {
            let class = match &self.content {
                Content::Trees(source) => source.library_answer(outputs).1,
                Content::Network(file) => file.class_of(outputs),
            };
            class.map_or_else(|| outputs.to_vec(), |class| vec![class as f64])
        };
        Ok(operations::predict(model, rows)?.chunks(model.outputs()).flat_map(answer).collect())
    }

    /// The same as an ACAS Xu model.
    pub fn load(self, name: String) -> Result<Loaded> {
        let loaded = LoadedModel::of(self.content, &self.options);
        let LoadedModel { model, region, demo, notes, .. } = in_file(loaded, &self.path)?;
        Ok(Loaded { model: model.into(), name, region, demo, notes })
    }

    pub(super) fn blame<T>(&self, result: Result<T>) -> Result<T> {
        in_file(result, &self.path)
    }
}

fn in_file<T>(result: Result<T>, path: &Option<PathBuf>) -> Result<T> {
    result.map_err(|error| path.iter().fold(error, Error::in_file))
}

/// An ACAS Xu model, with what is known about it.
#[derive(Clone)]
pub struct Loaded {
    pub(super) model: Arc<Model>,
    pub(super) name: String,
    pub(super) region: Option<Region>,
    pub(super) demo: bool,
    pub(super) notes: Vec<String>,
}

impl Loaded {
    /// A region's network, or the demo policy.
    pub fn oracle(region: &str, networks: &Path, demo: bool) -> Result<Self> {
        let region = region.parse()?;
        let (model, name) = match demo {
            true => (operations::demo_oracle(region), "demo"),
            false => (operations::oracle(region, networks)?, crate::plot::NETWORK),
        };
        let (model, name) = (model.into(), name.into());
        Ok(Self { model, name, region: Some(region), demo, notes: Vec::new() })
    }

    /// The same model for use in `region`, with a note if it was made for another.
    pub fn in_region(&self, region: &str) -> Result<Self> {
        let (mut placed, asked) = (self.clone(), region.parse()?);
        if self.model.takes_region() {
            placed.model = self.model.in_region(asked)?.into();
            placed.notes.push(what_region_gives(asked));
        } else if let Some(own) = self.region.filter(|&own| own != asked) {
            placed.notes.push(format!("the model was made for region {own}, not {asked}"));
        }
        Ok(Self { region: Some(asked), ..placed })
    }

    /// Its name, kind, size, region and notes.
    pub fn facts(&self) -> Result<String> {
        let Self { model, name, region, demo, notes } = self;
        let (kind, parameters) = match model.core() {
            Model::Network(network) => ("network", Some(network.parameters())),
            Model::Function(_) => ("function", None),
            _ => ("ensemble", None),
        };
        let trees = model.core().ensemble().map(|ensemble| ensemble.trees().len());
        json(&json!({
            "name": name, "kind": kind, "trees": trees, "parameters": parameters,
            "outputs": model.kind(), "region": region, "demo": demo, "notes": notes,
        }))
    }

    /// The costs for `rows`.
    pub fn predict(&self, rows: &[f64]) -> Result<Vec<f64>> {
        self.model.check_has_region()?;
        operations::predict(&*self.model, rows)
    }

    /// Writes it, and gives what a user should know of the file.
    pub fn save(&self, path: &Path, options: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Keywords {
            to: Option<String>,
            highest_wins: bool,
        }
        let Keywords { to, highest_wins } = keywords(options)?;
        let format = to.map(|name| {
            ModelFormat::from_str(&name, true).map_err(|_| {
                Error::new(format!("`{name}` is not a format"))
                    .fix("use native, vote, silva or onnx")
            })
        });
        let (format, region, demo) = (format.transpose()?, self.region, self.demo);
        let options = SaveOptions { format, region, demo, highest_wins };
        let saved = operations::save(&self.model, path, &options)?;
        let lost = |cause| format!("verdicts do not carry over to the file: {cause}");
        Ok(saved.lost().iter().map(lost).chain(saved.notes.iter().cloned()).collect())
    }
}

/// Where a frame has the inputs, as the header of a table would tell.
pub struct Columns {
    /// For each input, its column.
    pub places: Vec<usize>,
    /// For each input, what turns its column's unit into the base unit.
    pub factors: Vec<f64>,
    /// What was assumed.
    pub notes: Vec<String>,
}

impl Columns {
    /// Finds a model's inputs, given their names and count, or else ACAS Xu's five.
    pub fn of(header: &[String], wanted: Option<(Vec<String>, usize)>) -> Result<Self> {
        let mut text = csv::WriterBuilder::new();
        let mut text = text.quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        text.write_record(header).map_err(Error::new)?;
        text.write_record(header.iter().map(|_| "1")).map_err(Error::new)?;
        let bytes = text.into_inner().map_err(Error::new)?;
        let mut table = CsvReader::of(Stream::of(std::io::Cursor::new(bytes)))?;

        let mut notes = Vec::new();
        let columns = match wanted.filter(|(names, _)| *names != input_names()) {
            None => encounters::columns(&table, &mut notes)?,
            Some((names, count)) => encounters::named_or_first(&table, &names, count, &mut notes)?,
        };
        let ones = table.next_row()?.ok_or_else(|| Error::new("the frame has no columns"))?;
        let factors = columns.iter().map(|column| column.value(&table, &ones));
        let factors = factors.collect::<Result<_>>()?;
        Ok(Self { places: columns.iter().map(|column| column.place).collect(), factors, notes })
    }
}
