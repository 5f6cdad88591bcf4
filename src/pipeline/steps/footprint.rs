//! Memory: how many regions fit in it at once, and how much of it one verification takes.

use std::process::{Command, Stdio};

use acasxu_core::{Dataset, Result, memory};
use acasxu_domain::{Advisory, Feature, Input, Region};

use crate::pipeline::config::{ModelSettings, Recipe};
use crate::pipeline::event::{Event, Observer, Stage};
use crate::pipeline::study::Study;
use crate::results::{MEMORY_SEARCH_SECONDS, ModelRecord};

const ROW_BYTES: u64 = Dataset::row_bytes(Input::COUNT, Advisory::COUNT);
/// What `boosted` was measured to hold for each training row. Other learners hold more.
const LEARNER_BYTES: u64 = 60;

/// How many regions may be in progress together. It is an error if not even one fits.
pub(crate) fn regions_at_once(study: &Study, goal: Stage, observer: Observer) -> Result<usize> {
    let (count, models) = (study.config.sample.count.0, &study.config.models);
    let train = (count as f64 * study.config.sample.train_fraction) as u64;
    let training = |model: &ModelSettings| {
        let Recipe::Train { extra, inputs, .. } = &model.recipe else { return None };
        let visited = model.encounters.as_ref().map_or(0, |training| training.rows());
        let more = (extra.uniform + extra.near_boundaries + extra.per_box) as u64 + visited;
        // Extra rows are added to a copy of the others.
        let copied = if more > 0 { ROW_BYTES } else { 0 };
        let derived = Dataset::row_bytes(inputs.len(), Advisory::COUNT);
        let copied = copied + if *inputs == Feature::USUAL { 0 } else { derived };
        Some(((train + more) * (LEARNER_BYTES + copied), more, model.name.clone()))
    };
    let largest = models.iter().filter(|_| goal > Stage::Sample).filter_map(training).max();
    let (learning, more, name) = largest.unwrap_or_default();
    let bytes = count * ROW_BYTES + learning;
    let key = if more > count { vec!["model", &name, "sample"] } else { vec!["sample", "count"] };
    memory::check(bytes, format_args!("the {} samples of one region", count + more))
        .map_err(|error| study.config.document.locate(&key, error))?;
    let threads = rayon::current_num_threads();
    let wanted = threads.min(study.regions.len()).max(1);
    match (2..=wanted).rfind(|&regions| memory::fits(regions as u64 * bytes)).unwrap_or(1) {
        at_once if at_once == wanted => Ok(threads),
        at_once => {
            let note = format!("memory is short, so regions are taken {at_once} at a time");
            observer(Event::Note(&note));
            Ok(at_once)
        }
    }
}

/// The peak memory of a process that reads `model` and verifies one property on one thread, which
/// is how the paper measures it. This process cannot tell, as it also holds samples and models.
pub(super) fn of_verifying(
    study: &Study,
    model: &ModelRecord,
    region: Region,
    property: &str,
) -> Option<u64> {
    let settings = &study.config.verify;
    let program = study.request.program.as_ref().filter(|_| settings.measure_memory)?;
    let file = study.property_paths.get(property).map(std::path::absolute).transpose().ok()?;
    let longest = settings.timeout.0.map_or(f64::MAX, |time| time.as_secs_f64());
    let mut command = Command::new(program);
    command.current_dir(study.out()).env_remove("ACASXU_NETWORKS").env("NO_COLOR", "1");
    command.args(["verify", &model.file, "--threads=1", "--peak-memory", "--property"]);
    command.arg(file.unwrap_or(property.into())).arg(format!("--region={region}"));
    command.arg(format!("--engine={}", serde_json::to_value(settings.engine).ok()?.as_str()?));
    command.arg(format!("--timeout={}", longest.min(MEMORY_SEARCH_SECONDS)));
    command.args(settings.node_budget.map(|nodes| format!("--node-budget={}", nodes.0)));
    let said = command.stdout(Stdio::null()).output().ok()?.stderr;
    let last = str::from_utf8(&said).ok()?.lines().last()?;
    last.strip_prefix("peak memory: ")?.strip_suffix(" bytes")?.parse().ok()
}
