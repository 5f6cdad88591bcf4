//! The numbers behind a map, as CSV: one row for each model and cell.

use std::io::Write;
use std::path::Path;

use super::map::Map;
use super::plane::Plane;
use super::{DEMO_NOTICE, Models};
use crate::acas::{Advisory, Input};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::{files, limits};

/// How many rows of cells are held in memory at a time.
const ROWS_AT_ONCE: usize = 64;

pub(super) fn write(map: &Map, models: &Models, path: &Path) -> Result<()> {
    let names = map.chosen(&models.names)?;
    let slices = map.slices();
    // A grid of panels has fewer cells in each, as it does when drawn.
    let columns = (slices.len() as f64).sqrt().ceil() as usize;
    let first = map.plane_of(slices[0], columns);
    limits::PIXELS
        .check((first.x.cells * first.y.cells).saturating_mul(slices.len() * names.len()))?;
    let rows = |out: &mut dyn Write| {
        let mut table = Table { csv: csv::Writer::from_writer(out), demo: models.demo, path };
        table.header(&first)?;
        for name in &names {
            for &slice in &slices {
                let Some(subject) = (models.load)(name, slice.region)? else { continue };
                let region = slice.region.map(String::from).unwrap_or_default();
                table.cells(
                    [files::csv_text(name), region],
                    &subject,
                    &map.plane_of(slice, columns),
                )?;
            }
        }
        table.csv.flush().map_err(|error| files::write_error(path, &error))
    };
    let mut failure = None;
    let written = files::write_with(path, |out| {
        rows(out).map_err(|error| std::io::Error::other(failure.insert(error).clone()))
    });
    failure.map_or(written, Err)
}

struct Table<'a> {
    csv: csv::Writer<&'a mut dyn Write>,
    demo: bool,
    path: &'a Path,
}

impl Table<'_> {
    fn header(&mut self, plane: &Plane) -> Result<()> {
        let mut names = vec!["model", "region"];
        if plane.is_from_above() {
            names.extend([plane.x.axis.name(), plane.y.axis.name()]);
        }
        names.extend(Input::ALL.map(Input::name));
        names.extend(Advisory::ALL.map(Advisory::name));
        names.push("advisory");
        names.extend(self.demo.then_some("note"));
        self.row(names)
    }

    fn cells(&mut self, labels: [String; 2], subject: &Model, plane: &Plane) -> Result<()> {
        let (xs, ys) = plane.grid_lines();
        let number = |value: f64| if value.is_finite() { value.to_string() } else { String::new() };
        for (band, ys) in ys.chunks(ROWS_AT_ONCE).enumerate() {
            let top = band * ROWS_AT_ONCE;
            let answers = plane.sample_rows(subject, top..top + ys.len(), |_, costs| *costs)?;
            let places = ys.iter().flat_map(|&y| xs.iter().map(move |&x| (x, y)));
            for ((x, y), costs) in places.zip(answers) {
                let mut row = labels.to_vec();
                if plane.is_from_above() {
                    row.extend([x, y].map(number));
                }
                row.extend(plane.point(x, y).map(number));
                row.extend(costs.unwrap_or([f64::NAN; Advisory::COUNT]).map(number));
                row.push(costs.map_or("", |costs| Advisory::chosen(&costs).name()).to_owned());
                row.extend(self.demo.then(|| DEMO_NOTICE.to_owned()));
                self.row(row)?;
            }
        }
        Ok(())
    }

    fn row(&mut self, fields: Vec<impl AsRef<[u8]>>) -> Result<()> {
        self.csv.write_record(fields).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(error) => files::write_error(self.path, error),
            _ => Error::new(error),
        })
    }
}
