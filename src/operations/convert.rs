//! Writing a model, or each model of a policy, in another format.

use std::path::{Path, PathBuf};

use acasxu_core::{Predictor, Result, files};
use acasxu_domain::acas::import::{ImportOptions, Reading, as_advisory_source, has_reading};
use acasxu_domain::{ModelSource, Notes, Policy, Region};
use acasxu_formats::{Content, NetworkFile, SourceModel, Target};
use serde::{Deserialize, Serialize};

use super::control::Control;
use super::save::{SaveOptions, Saved, export, export_network, save, target_by_name};
use super::values::one_of;
use super::{c_file, destination, raw};

/// A request to write a model in another format, and to check that it is still the same function.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Convert {
    /// The file to write, gzipped if its name ends in .gz. For a whole policy, a folder or a path with {region} in it; in C, one file holds it all
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,

    /// The format to write. Native is our own, which holds any model exactly [default: by the name
    /// of OUT]
    #[arg(long, value_name = "FORMAT")]
    #[arg(value_parser = one_of::<Target>(&["native", "vote", "silva", "onnx", "nnet", "c"]))]
    pub to: Option<Target>,

    /// Keep the model's own order and sign, even if it is an ACAS Xu model
    #[arg(long)]
    pub raw: bool,

    /// Negate the costs, so that the highest score wins. Silva needs that
    #[arg(long)]
    pub highest_wins: bool,

    /// In C, add a guard, which overrules the policy to keep this many feet of separation
    #[arg(long, value_name = "FT")]
    pub guard: Option<acasxu_domain::Guard>,
}

/// One file that was written, as `convert --json` prints it.
#[derive(Serialize)]
pub struct Converted {
    /// The model's region, if it was picked by that.
    pub region: Option<Region>,
    /// The file.
    pub file: String,
    /// Whether it is proved to be the same function on every finite input.
    pub exact: bool,
    /// If not, what the format could not hold. Verdicts then do not carry over.
    pub lost: Vec<String>,
    /// If not, on how many inputs the two were compared.
    pub probes: Option<usize>,
    /// The largest difference between their outputs there.
    pub largest_difference: Option<f64>,
    /// At how many of those inputs the answer is another.
    pub changed_answers: Option<usize>,
    /// For C, the bytes that its tables take once it is compiled.
    pub memory: Option<usize>,
}

/// The result of a [`Convert`].
#[derive(Default, Serialize)]
pub struct Conversions {
    /// One for each model.
    pub files: Vec<Converted>,
    /// What was assumed, and what a reader of the new files cannot learn from them.
    pub notes: Notes,
}

impl Convert {
    /// Converts each model of `policy`.
    pub fn run(&self, policy: &Policy, control: &Control) -> Result<Conversions> {
        let _output = files::reserve([&self.output]);
        self.raw.then(|| raw::check(policy)).transpose()?;
        let extension = self.to.unwrap_or(Target::Native).extension();
        // Any model can be converted, so its region is sought only if the file is named after it.
        let is_by_region = destination::is_by_region(&self.output);
        let is_guarded = self.guard.is_some();
        let policy = &if is_by_region || is_guarded { policy.placed()? } else { policy.clone() };
        let mut found = Conversions::default();
        if self.target(&self.output).is_ok_and(|target| target == Target::C) {
            c_file::check(self.raw, self.highest_wins)?;
            if policy.is_per_region() && !is_by_region {
                destination::check_distinct(policy, &self.output)?;
                let saved =
                    c_file::of_policy(policy, self.guard, &self.output, &mut found.notes, control)?;
                self.record(&saved, None, &self.output, &mut found);
                return Ok(found);
            }
        }
        if is_guarded {
            return Err(acasxu_core::Error::new("--guard is for a whole policy in one C file")
                .fix("convert a policy with at least the regions *_1 to one C file, as in -o policy.c"));
        }
        let paths = destination::paths(policy, &self.output, extension)?;
        for ((region, source), path) in policy.sources().into_iter().zip(&paths) {
            control.cancel.check()?;
            let saved = self.convert(source, region, path).map_err(|error| source.locate(error))?;
            policy.tell(&saved.assumed, &mut found.notes);
            self.record(&saved, region, path, &mut found);
            control.advance(1, paths.len() as u64);
        }
        Ok(found)
    }

    fn target(&self, path: &Path) -> Result<Target> {
        self.to.map_or_else(|| target_by_name(path), Ok)
    }

    fn record(&self, saved: &Saved, region: Option<Region>, path: &Path, found: &mut Conversions) {
        let output = self.output.display();
        found.notes.extend(saved.notes.iter().map(|note| format!("{output}: {note}")));
        let deviation = saved.loss.as_ref().map(|loss| &loss.deviation);
        found.files.push(Converted {
            region,
            file: path.display().to_string(),
            exact: deviation.is_none(),
            lost: saved.lost().to_vec(),
            probes: deviation.map(|found| found.probes),
            largest_difference: deviation.map(|found| found.largest),
            changed_answers: deviation.map(|found| found.changed),
            memory: saved.memory,
        });
    }

    fn convert(&self, source: &ModelSource, region: Option<Region>, to: &Path) -> Result<Saved> {
        let target = self.target(to)?;
        if self.raw || region.is_none() && source.has_content() && target != Target::C {
            match source.content()?.1 {
                Content::Trees(trees) => {
                    let trees = if self.raw { *trees } else { as_costs(*trees, &source.options)? };
                    return export(trees, target, self.highest_wins, to);
                }
                Content::Network(file) if self.raw => return self.as_it_is(*file, target, to),
                Content::Network(mut file) if !source.options.adapts() && !has_reading(&file) => {
                    file.notes.push(kept(NOT_ACAS_XU));
                    return self.as_it_is(*file, target, to);
                }
                Content::Network(_) => {}
            }
        }
        let (model, highest_wins) = (source.load_for(region)?, self.highest_wins);
        let (format, region, demo) = (Some(target), region.or(model.region), model.demo);
        let saved = save(&model, to, &SaveOptions { format, region, demo, highest_wins })?;
        let assumed = if source.has_content() { model.notes.clone() } else { Vec::new() };
        Ok(Saved { assumed, ..saved })
    }

    fn as_it_is(&self, file: NetworkFile, target: Target, to: &Path) -> Result<Saved> {
        let dense = file.dense().map_err(|error| error.fix("keep its own ONNX file"))?;
        let network = file.open([dense.inputs(), dense.outputs()])?;
        let mut saved = export_network(network, file.facts(), target, self.highest_wins, to)?;
        saved.notes.extend(file.link.map(|_| {
            "the file ends with the last layer, before any softmax; the same class wins".into()
        }));
        Ok(Saved { assumed: file.notes, ..saved })
    }
}

const NOT_ACAS_XU: &str = "it is not read as an ACAS Xu model (`acasxu inspect` says why)";

fn kept(why: &str) -> String {
    format!("{why}, so its own order and sign are kept")
}

/// An ACAS Xu model as five costs of physical inputs, and any other model as it is.
fn as_costs(mut trees: SourceModel, options: &ImportOptions) -> Result<SourceModel> {
    let why = match Reading::of_trees(&trees, options) {
        Ok(reading) if !options.adapts() && !reading.is_usual() => {
            "it has other inputs than the usual five"
        }
        Err(_) if !options.adapts() => NOT_ACAS_XU,
        _ => return as_advisory_source(trees, options),
    };
    trees.notes.push(kept(why));
    Ok(trees)
}
