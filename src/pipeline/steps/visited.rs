//! Where the states that a model's training flights visited are kept: a NumPy file for each region.
//! Beside it is the model that flew last, if training goes on from that.

use std::io;

use acasxu_core::{Error, Model, Result, files};
use acasxu_domain::acas::import::load_model;
use acasxu_domain::acas::sampler::Point;
use acasxu_domain::simulate::training::Plane;
use acasxu_domain::{Input, Region};
use acasxu_formats::data::npy;
use acasxu_formats::models::native;

use crate::pipeline::config::ModelSettings;
use crate::pipeline::store::Key;
use crate::pipeline::study::Study;

/// The step whose states the model of `region` is trained on, if it has one.
pub(super) fn key(settings: &ModelSettings, region: Region) -> Option<Key> {
    let plane = Plane::of(region);
    let key = Key::new(format!("encounters/{}/{}", settings.name, plane.words()), None);
    (settings.encounters.as_ref()?.rounds_of(plane) > 0).then_some(key)
}

pub(super) fn file(settings: &ModelSettings, region: Region) -> String {
    format!("encounters/{}/{region}.npy", settings.name)
}

pub(super) fn model_file(settings: &ModelSettings, region: Region) -> String {
    format!("encounters/{}/{region}.{}", settings.name, native::EXTENSION)
}

/// The model that the last fit goes on from. The first round is the teacher's, and leaves none.
pub(super) fn last_model(
    study: &Study,
    settings: &ModelSettings,
    region: Region,
) -> Result<Option<Model>> {
    let rounds = settings.encounters.as_ref().map_or(0, |all| all.rounds_of(Plane::of(region)));
    if rounds < 2 || !settings.goes_on() {
        return Ok(None);
    }
    let path = study.folder.path(&model_file(settings, region));
    Ok(Some(load_model(&path, &Default::default())?.model))
}

/// The stored states of `region`.
pub(super) fn read(study: &Study, settings: &ModelSettings, region: Region) -> Result<Vec<Point>> {
    if key(settings, region).is_none() {
        return Ok(Vec::new());
    }
    let path = study.folder.path(&file(settings, region));
    let values = npy::values(&files::read_stored(&path)?).ok_or_else(|| {
        Error::new("it is damaged").in_file(&path).fix("remove it, and run again")
    })?;
    Ok(values.as_chunks().0.to_vec())
}

pub(super) fn encode(states: &[Point]) -> io::Result<Vec<u8>> {
    let (mut bytes, values) = (Vec::new(), states.as_flattened().iter().copied());
    npy::write(&mut bytes, [states.len(), Input::COUNT], values).map(|()| bytes)
}
