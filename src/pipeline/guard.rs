//! What a command refuses to do though the settings call for it. Nothing is written before this.

use acasxu_core::{Error, Result};

use super::event::Stage;
use super::steps::Plan;
use super::study::Study;
use super::{last, trust};

/// Refuses a `plan` that would lose a model, or start a program, which the user did not ask for.
pub(super) fn check(study: &Study, plan: &Plan, goal: Stage) -> Result<()> {
    let only_shows = study.request.keeps_models && goal >= Stage::Plot;
    let made = study.config.models.iter().map(|model| &model.name).filter(|name| plan.makes(name));
    for name in made.filter(|name| trust::starts_program(study, name)) {
        trust::check_model(study, name)?;
        if only_shows {
            let program = study.config.table()["model"][name].get("command");
            let program = program.map_or("Python".into(), ToString::to_string);
            let error = Error::new(format!(
                "training model {name} would start {program}, and this command starts no program"
            ));
            return Err(error.fix("train it with `acasxu run`, or add --last for the last results"));
        }
    }
    if study.request.keeps_models { check_models_kept(study, plan, only_shows) } else { Ok(()) }
}

/// An import or a repair is cheap to do again, so only `report` and `plot` keep those too.
fn check_models_kept(study: &Study, plan: &Plan, keeps_all: bool) -> Result<()> {
    let reported = last::results(&study.folder).unwrap_or_default().models;
    let mut lost = reported.into_iter().filter(|it| !plan.keeps(it)).chain(plan.replaced_models());
    let Some(model) = lost.find(|model| keeps_all || model.is_trained()) else { return Ok(()) };
    let why = plan.why_not_kept(&model).unwrap_or("these settings do not have it");
    let error = Error::new(format!(
        "this would replace model {} of region {}, or its results: {why}",
        model.name, model.region
    ));
    Err(error.in_file(study.out()).fix(match study.request.last {
        true => "make it again with `acasxu run --last`",
        false => {
            "add --last for the settings that made it, or replace it with `acasxu run`, \
             or choose another folder with --out"
        }
    }))
}
