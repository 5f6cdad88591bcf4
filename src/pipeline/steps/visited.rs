//! Where the states that a model's training flights visited are kept: a NumPy file for each region.

use std::io;

use npyz::WriterBuilder;

use crate::acas::sampler::Point;
use crate::acas::{Input, Region};
use crate::error::Result;
use crate::files;
use crate::pipeline::config::ModelSettings;
use crate::pipeline::store::Key;
use crate::pipeline::study::Study;
use crate::simulate::training::Plane;

/// The step whose states the model of `region` is trained on, if it has one.
pub(super) fn key(settings: &ModelSettings, region: Region) -> Option<Key> {
    let plane = Plane::of(region);
    let key = Key::new(format!("encounters/{}/{}", settings.name, plane.words()), None);
    (settings.encounters.as_ref()?.rounds_of(plane) > 0).then_some(key)
}

pub(super) fn file(settings: &ModelSettings, region: Region) -> String {
    format!("encounters/{}/{region}.npy", settings.name)
}

/// The stored states of `region`.
pub(super) fn read(study: &Study, settings: &ModelSettings, region: Region) -> Result<Vec<Point>> {
    if key(settings, region).is_none() {
        return Ok(Vec::new());
    }
    let path = study.folder.path(&file(settings, region));
    let values = npyz::NpyFile::new(&files::read_stored(&path)?[..]).and_then(|npy| npy.into_vec());
    let values: Vec<f32> = values.map_err(|error| files::read_error(&path, &error))?;
    Ok(values.as_chunks().0.to_vec())
}

pub(super) fn encode(states: &[Point]) -> io::Result<Vec<u8>> {
    let (mut bytes, shape) = (Vec::new(), [states.len() as u64, Input::COUNT as u64]);
    let options = npyz::WriteOptions::<f32>::new().default_dtype().shape(&shape);
    let mut writer = options.writer(&mut bytes).begin_nd()?;
    writer.extend(states.as_flattened().iter().copied())?;
    writer.finish().map(|()| bytes)
}
