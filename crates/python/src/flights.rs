//! Flights and maps.

use std::path::PathBuf;

use acasxu::operations::{self, Encounters, MapSettings, Plot, Simulate};
use acasxu::report::{search_table, simulation_table};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::keywords::{self, Keywords, Object, object};
use crate::policies::{Given, Opener};
use crate::properties::Named;
use crate::work;

#[pyclass(frozen, module = "acasxu._native")]
pub struct Flights {
    flights: operations::Flights,
    #[pyo3(get)]
    notes: Vec<String>,
}

#[pymethods]
impl Flights {
    /// Flies or searches. `table` has encounters as the text of a CSV file.
    #[new]
    fn new(
        mut policies: Vec<Given>,
        intruder: Option<Given>,
        table: Option<String>,
        opening: &Keywords<'_>,
        request: &Keywords<'_>,
        page: &Keywords<'_>,
    ) -> PyResult<Self> {
        let mut opener: Opener = keywords::read(opening)?;
        let (given, layout) = (table.map(Encounters::Table), layout(page)?);
        let mut request = Simulate { given, layout, ..keywords::read(request)? };
        let flights = work::run(page.py(), |caller| {
            let count = policies.len();
            policies.extend(intruder);
            let mut policies = opener.find_all(policies, caller)?;
            request.intruder = policies.drain(count..).next();
            request.run(&policies, &caller.control())
        })?;
        Ok(Self { notes: opener.news(&flights.notes), flights })
    }

    /// The results as `simulate --json` has them, and the notes under its table.
    fn results<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, Vec<String>)> {
        let operations::Flights { simulations, searches, .. } = &self.flights;
        Ok(match searches.is_empty() {
            true => (object(py, simulations)?, simulation_table(simulations).notes),
            false => (object(py, searches)?, search_table(searches).notes),
        })
    }

    fn draw(
        &self,
        policies: Vec<Given>,
        what: &str,
        opening: &Keywords<'_>,
        page: &Keywords<'_>,
    ) -> PyResult<Picture> {
        let (mut opener, layout) = (keywords::read::<Opener>(opening)?, layout(page)?);
        let drawn = work::run(page.py(), |caller| {
            self.flights.draw(&opener.find_all(policies, caller)?, &what.parse()?, &layout)
        });
        drawn.map(Picture)
    }
}

pub fn layout(page: &Keywords<'_>) -> PyResult<operations::Layout> {
    keywords::read::<MapSettings>(page)?.layout().or_raise()
}

#[pyfunction]
pub fn plot(
    policies: Vec<Given>,
    property: Option<Named>,
    output: Vec<PathBuf>,
    opening: &Keywords<'_>,
    library: &Keywords<'_>,
    map: &Keywords<'_>,
) -> PyResult<(Picture, Vec<String>)> {
    let (mut opener, property) = (keywords::read::<Opener>(opening)?, property.map(Into::into));
    let (map, library) = (keywords::read(map)?, keywords::read(library)?);
    let request = Plot { map, output, property, library, ..Plot::default() };
    let plotted = work::run(opening.py(), |caller| {
        let policies = opener.find_all(policies, caller)?;
        match request.run(&policies, &caller.control())? {
            plotted if plotted.picture.is_some() => Ok(plotted),
            _ => Plot { output: Vec::new(), ..request }.run(&policies, &caller.control()),
        }
    })?;
    let picture = plotted.picture.expect("with no files to write, a map is drawn");
    Ok((Picture(picture), opener.news(&plotted.notes)))
}

#[pyclass(frozen, module = "acasxu._native")]
pub struct Picture(pub operations::Picture);

#[pymethods]
impl Picture {
    fn svg(&self, py: Python<'_>) -> PyResult<&str> {
        work::run(py, |_| Ok(self.0.svg()))
    }

    fn png(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        work::run(py, |_| self.0.png())
    }

    fn write(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        work::run(py, |_| self.0.write(&path))
    }
}
