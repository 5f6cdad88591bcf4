//! A map's files: its picture, or the numbers behind it as CSV.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result, files};
use acasxu_domain::{Advisory, Input, Policy};

use super::draw::{Format, Picture};
use super::extent::settled;
use super::map::Map;
use super::models;
use super::sheet::{check_map, draw_map};
use super::words::DEMO_NOTICE;

/// How many rows of cells are held in memory at a time.
const ROWS_AT_ONCE: usize = 64;

/// Writes a map to each of `paths`, in the format that the extension names. It returns the
/// picture, unless all of them are tables.
pub fn write_map(map: &Map, policies: &[Policy], paths: &[PathBuf]) -> Result<Option<Picture>> {
    let formats: Vec<Format> = paths.iter().map(|path| Format::of(path)).collect::<Result<_>>()?;
    check_map(map, &models::names(policies), &formats)?;
    let map = &settled(map, policies)?;
    check_map(map, &models::names(policies), &formats)?;
    let is_drawn = paths.is_empty() || formats.iter().any(|&format| format != Format::Csv);
    let picture = is_drawn.then(|| draw_map(map, policies)).transpose()?;
    paths.iter().zip(formats).try_for_each(|(path, format)| match &picture {
        Some(picture) if format != Format::Csv => picture.write(path),
        _ => {
            let mut failure = None;
            let written = files::write_with(path, |out| {
                let rows = write_cells(map, policies, out, path);
                rows.map_err(|error| io::Error::other(failure.insert(error).clone()))
            });
            failure.map_or(written, Err)
        }
    })?;
    Ok(picture)
}

/// A row for each model and cell.
fn write_cells(map: &Map, policies: &[Policy], out: &mut dyn Write, path: &Path) -> Result<()> {
    let (names, slices) = (map.chosen(&models::names(policies))?, map.slices());
    let first = map.plane_of_csv(slices[0]);

    let mut csv = csv::Writer::from_writer(out);
    let failed = |error: csv::Error| match error.kind() {
        csv::ErrorKind::Io(error) => files::write_error(path, error),
        _ => Error::new(error),
    };
    let position = if first.is_from_above() { 2 } else { 0 };
    let mut header = vec!["model", "region"];
    header.extend(&[first.x.axis.name(), first.y.axis.name()][..position]);
    header.extend(Input::ALL.map(Input::name).into_iter().chain(Advisory::ALL.map(Advisory::name)));
    header.extend(["advisory"].into_iter().chain(models::is_demo(policies).then_some("note")));
    csv.write_record(header).map_err(failed)?;

    let number = |value: f64| if value.is_finite() { value.to_string() } else { String::new() };
    let panels = (0..names.len()).flat_map(|model| slices.iter().map(move |s| (model, s)));
    for (place, &slice) in panels {
        let (name, label) = (&names[place], map.labels().get(place).unwrap_or(&names[place]));
        let Some(model) = models::model_of(policies, name, slice.region)? else { continue };
        let labels = [files::csv_text(label), slice.region.map(String::from).unwrap_or_default()];
        let plane = map.plane_of_csv(slice);
        let (xs, ys) = plane.grid_lines();
        for (ys, top) in ys.chunks(ROWS_AT_ONCE).zip((0..).step_by(ROWS_AT_ONCE)) {
            let answers = plane.sample_rows(&model, top..top + ys.len(), |_, costs| *costs)?;
            let places = ys.iter().flat_map(|&y| xs.iter().map(move |&x| (x, y)));
            for ((x, y), costs) in places.zip(answers) {
                let mut row = labels.to_vec();
                row.extend([x, y].into_iter().take(position).chain(plane.point(x, y)).map(number));
                row.extend(costs.unwrap_or([f64::NAN; Advisory::COUNT]).map(number));
                row.push(costs.map_or("", |costs| Advisory::chosen(&costs).name()).to_owned());
                row.extend(models::is_demo(policies).then(|| DEMO_NOTICE.to_owned()));
                csv.write_record(row).map_err(failed)?;
            }
        }
    }
    csv.flush().map_err(|error| files::write_error(path, &error))
}
