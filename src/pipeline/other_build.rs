//! `report` and `plot` on results that another build made. They are shown as they were stored,
//! since bringing them up to date would be a new run.

use acasxu_core::secrets::without_passwords;
use acasxu_core::{Error, Result, files};

use super::config::{self, Override};
use super::event::{Observer, Stage};
use super::finished::Finished;
use super::last::{self, RESULTS};
use super::reports;
use super::run::RunOutcome;
use super::study::Study;
use crate::results::{RELEASE, Results};

/// The stored results, if `goal` is to show them as they are.
pub(super) fn results(study: &Study, goal: Stage) -> Result<Option<Results>> {
    if !study.request.keeps_models || goal < Stage::Plot {
        return Ok(None);
    }
    let stored = last::results(&study.folder).ok();
    let Some(results) = stored.filter(|all| all.release() != RELEASE) else { return Ok(None) };
    let is_used =
        |set: &Override| set.key == "regions" || goal == Stage::Plot && set.key.starts_with("map");
    for set in study.request.overrides.iter().filter(|set| !is_used(set)) {
        if config::is_changed_by(&results.config, set)? {
            let error = Error::new(format!(
                "acasxu {} made these results, so {} would need a new run",
                results.release(),
                set.origin
            ));
            return Err(error.in_file(study.out()).fix("leave it out, or use `acasxu run`"));
        }
    }
    Ok(Some(results))
}

/// Writes the reports on `results`, or draws the config's maps of their models.
pub(super) fn show(
    study: &Study,
    mut results: Results,
    goal: Stage,
    observer: Observer,
) -> Result<RunOutcome> {
    let folder = &study.folder;
    reports::check_replaceable(study)?;
    let _lock = folder.lock(&study.request.cancel, observer)?;
    if goal == Stage::Plot {
        results.maps = draw_maps(study, observer)?;
    } else {
        let text = files::read_text(&folder.path(RESULTS))?;
        folder.write(RESULTS, without_passwords(&text).as_bytes(), observer)?;
        reports::write_documents(study, &results, observer)?;
    }
    Ok(RunOutcome { results, reported: true, refused: None })
}

fn draw_maps(study: &Study, observer: Observer) -> Result<Vec<String>> {
    let Finished { results, policies, .. } = Finished::open(study)?;
    let mut regions = results.regions();
    regions.retain(|region| study.regions.contains(region));
    let mut drawn = Vec::new();
    for (_, map) in &study.config.maps {
        if map.regions().iter().any(|region| regions.contains(region)) {
            let names = Vec::from_iter(map.file_names().iter().map(|name| format!("maps/{name}")));
            let draw = |paths: &[_]| acasxu_plot::write_map(map, &policies, paths).map(drop);
            study.folder.write_through(&names, observer, draw)?;
            drawn.extend(names);
        }
    }
    Ok(drawn)
}
