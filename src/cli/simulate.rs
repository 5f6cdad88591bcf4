//! `acasxu simulate`.

use std::path::PathBuf;

use acasxu_core::{Error, Result, files};
use serde_json::json;

use super::flags::{FOR_PIPELINE, Flags, NEEDS_MODEL};
use super::layout::LayoutArgs;
use super::model_options::{MODEL_HELP, ModelOptions, Reading};
use super::{Exit, output, progress, run};
use crate::operations::{Encounters, FlightSettings, Simulate};
use crate::pipeline::{Lookup, Stage, StageOptions};
use crate::report;
use crate::results::DEMO_NOTICE;

const EXAMPLES: &str = "\
Each policy is compared with the oracle if that is among them, or else with the first.

Examples:
  acasxu simulate                                 the study's models and the networks
  acasxu simulate network data/models/paper       100,000 collision courses each, compared
  acasxu simulate 'mine/{region}.json' --encounters all --noise rho=100ft,theta=1deg --delay 3
  acasxu simulate network --encounters slow --guard 1000      with a guard too, as network+guard
  acasxu simulate paper --intruder network --v-own 100,300    both aircraft follow a policy
  acasxu simulate network --search --v-own 100,300 --rows found.csv
  acasxu simulate network data/models/paper --encounters found.csv -o worst.pdf";

/// Fly policies against an intruder, and count their near mid-air collisions (NMACs)
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[arg(value_name = "POLICY", help = MODEL_HELP)]
    policies: Vec<PathBuf>,

    /// Equip the other aircraft with this policy. The two do not coordinate
    #[arg(long, value_name = "POLICY")]
    intruder: Option<PathBuf>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    request: Simulate,

    #[command(flatten)]
    layout: LayoutArgs,

    #[command(flatten)]
    models: ModelOptions,

    #[command(flatten)]
    stage: StageOptions,
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    let Args { policies: mut names, intruder, json, mut request, layout, models, stage } = args;
    let is_stage = !request.search && request.rows.is_none() && request.output.is_empty();
    if names.is_empty() && intruder.is_some() {
        return Err(Error::new("--intruder needs a POLICY for ownship").fix("name one before it"));
    }
    if names.is_empty() {
        flags.refuse::<Reading>(&[], NEEDS_MODEL)?;
    }
    if names.is_empty() && is_stage {
        return run_stage(&request.settings, models.lookup, stage, json, flags);
    }
    let why = ["cannot be chosen here: the encounters decide the regions", "leave it out"];
    flags.refuse::<Lookup>(&["config", "out", "networks"], why)?;
    let policies = if names.is_empty() {
        run::open(models.lookup, stage, flags)?.policies
    } else {
        flags.refuse::<StageOptions>(&[], FOR_PIPELINE)?;
        names.extend(intruder.clone());
        let mut policies = models.find_all(&names)?;
        request.intruder = intruder.and_then(|_| policies.pop());
        policies
    };
    request.layout = layout.settings().layout()?;
    if request.search {
        request.rows.get_or_insert_with(|| files::unused_name("collisions", "csv"));
    }
    let flights = progress::count("flights", |control| request.run(&policies, control))?;
    output::notes(&flights.notes);
    flights.demo.then(|| output::note(DEMO_NOTICE));
    let (simulations, searches, notes) = (&flights.simulations, &flights.searches, &flights.notes);
    match (request.search, json) {
        (false, true) => output::print_json(&json!({ "simulations": simulations, "notes": notes })),
        (false, false) => output::print_table(&report::simulation_table(simulations)),
        (true, true) => output::print_json(&json!({ "searches": searches, "notes": notes })),
        (true, false) => output::print_table(&report::search_table(searches)),
    }?;
    if let Some(path) = request.rows.filter(|_| request.search) {
        output::note(format_args!("the collisions are in {}", path.display()));
    }
    request
        .output
        .iter()
        .for_each(|at| output::note(format_args!("the picture is in {}", at.display())));
    Ok(Exit::Done)
}

/// The pipeline's stage, with the flags as keys of `[simulate]`.
fn run_stage(
    settings: &FlightSettings,
    mut lookup: Lookup,
    mut stage: StageOptions,
    json: bool,
    flags: &Flags,
) -> Result<Exit> {
    let why = [
        "has no effect on the pipeline's stage",
        "name a POLICY, add --search or -o, or leave it out",
    ];
    let keys = ["encounters", "count", "seed", "taus", "noise", "delay", "v-own", "v-int", "guard"];
    flags.refuse::<Simulate>(&keys, why)?;
    flags.refuse::<LayoutArgs>(&[], why)?;
    let mut names = settings.encounter_names();
    for name in &mut names {
        // A path in the config would be taken from the config's folder.
        if let Encounters::File(path) = Encounters::named(name)? {
            *name = std::path::absolute(path).map_err(Error::new)?.display().to_string();
        }
    }
    let encounters = settings.encounters.as_ref().map(|_| names);
    let keys = toml::Table::try_from(FlightSettings { encounters, ..settings.clone() });
    stage
        .set
        .extend(keys.map_err(Error::new)?.iter().map(|(key, to)| format!("simulate.{key}={to}")));
    if stage.demo && lookup.wanted_regions().is_none() {
        // The demo's usual regions are too scattered to fly.
        lookup.regions = Some("*_1".parse()?);
    }
    let request = run::request(Some(Stage::Simulate), lookup, stage);
    run::execute(&request, json, |all| {
        output::print_json(&json!({ "simulations": all.simulations }))
    })
}
