//! `acasxu evaluate`.

use std::path::PathBuf;

use super::flags::Typed;
use super::model_options::ModelOptions;
use super::run::{self, Stage, StageArgs};
use super::{Exit, output};
use crate::acas::Region;
use crate::error::{Error, Result};
use crate::operations::evaluate::{TEST_ROWS, against_oracle};
use crate::operations::oracle;
use crate::report::evaluation_text;
use crate::results::DEMO_NOTICE;

/// Measure one model against its oracle, or with no MODEL, the study's models
#[derive(clap::Args)]
#[command(after_help = "\
With a MODEL, the rows are the test rows of the default study, and --samples counts them.

Examples:
  acasxu evaluate model.json --region 1_1    accuracy and recall
  acasxu evaluate --regions 1_1,2_9          the pipeline's stage")]
pub(super) struct Args {
    /// A model in any supported format, a folder of them, or a path with {region} in it
    model: Option<PathBuf>,

    /// The model's region [default: as its file says]
    #[arg(long, conflicts_with = "regions")]
    region: Option<Region>,

    /// The network to compare with [default: the region's, in --networks or ./networks]
    #[arg(long, value_name = "FILE", requires = "model")]
    oracle: Option<PathBuf>,

    /// Print the figures as JSON
    #[arg(long, requires = "model")]
    json: bool,

    #[command(flatten)]
    reading: Typed<ModelOptions>,

    #[command(flatten)]
    stage: Typed<StageArgs>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let Some(path) = &args.model else {
        if let Some(flag) = args.reading.flags().next() {
            return Err(Error::new(format!("--{flag} needs a MODEL"))
                .fix("name a model file, or put the key beside `import` in the config"));
        }
        let mut stage = StageArgs::clone(&args.stage);
        stage.regions = stage.regions.or(args.region.map(String::from));
        return run::run_stage(Stage::Evaluate, stage);
    };
    args.stage.check_only_for_one_model(&["networks", "samples", "demo"])?;
    let rows = args.stage.samples.as_deref().map_or(Ok(TEST_ROWS), |text| {
        text.replace(['_', ','], "").parse().ok().filter(|&rows| rows > 0).ok_or_else(|| {
            Error::new(format!("`--samples {text}` is not a count")).fix("give one, such as 100000")
        })
    })?;
    let loaded = args.reading.load(path, args.region)?;
    let region = loaded.region.ok_or_else(|| {
        let error = Error::new("the model does not say which region it serves");
        error.in_file(path).fix("name it, as in --region 1_1")
    })?;
    let demo = (loaded.demo || args.stage.demo) && args.oracle.is_none();
    let networks = args.stage.networks.as_deref();
    let oracle = oracle::chosen(args.oracle.as_deref(), Some(region), demo, networks)?;
    let oracle = oracle.ok_or_else(|| {
        Error::new(format!("there is no network for region {region} in ./networks"))
            .fix("run `acasxu fetch`, or name a folder with --networks")
    })?;
    let (evaluation, warning) = against_oracle(&loaded.model, &oracle, region, rows)?;
    demo.then(|| output::note(DEMO_NOTICE));
    warning.iter().for_each(output::warn);
    match args.json {
        true => output::print_json(&serde_json::json!({
            "model": path.to_string_lossy(), "region": region, "demo": demo, "test_rows": rows,
            "evaluation": evaluation, "notes": loaded.notes, "warning": warning,
        })),
        false => {
            output::print(evaluation_text::describe(&path.to_string_lossy(), region, &evaluation))
        }
    }
    .map(|()| Exit::Done)
}
