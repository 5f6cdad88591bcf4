//! What can be proved of a model.

use acasxu::operations::{self, Checked, Range, Repair, Robustness, Row, Search, Verify};
use acasxu::report::verdict_text;
use acasxu::{Interval, Policy, Predictor, Provable};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde::Serialize;

use crate::arrays::{bytes, values};
use crate::keywords::{self, Keywords, Object, object};
use crate::models::Model;
use crate::policies::{Given, Opener, operate};
use crate::properties::{Named, Property, sources};
use crate::work;

/// What was found, whether it is about a whole policy, and the notes.
type Found<T> = (Vec<T>, bool, Vec<String>);

/// A verdict's record, and its text.
type Verdict<'py> = (Object<'py>, String);

/// The verdicts, and the answer of `vnncomp`.
#[pyfunction]
pub fn verify<'py>(
    given: Given,
    oracle: Option<Given>,
    properties: Vec<Named>,
    opening: &Keywords<'py>,
    request: &Keywords<'py>,
    with_stats: bool,
) -> PyResult<(Found<Verdict<'py>>, Option<String>)> {
    let (py, mut opener) = (opening.py(), keywords::read::<Opener>(opening)?);
    let request = Verify { property: sources(properties), ..keywords::read(request)? };
    let found = work::run(py, |caller| {
        let (policy, oracle, networks) = opener.open_networks(given, oracle, caller)?;
        Verify { oracle, networks, ..request }.run(&policy, &caller.control())
    })?;
    let each = |checked: &Checked| {
        Ok((object(py, &checked.record)?, verdict_text::verdict(checked, &found, with_stats)))
    };
    let verdicts = found.verdicts.iter().map(each).collect::<PyResult<_>>()?;
    Ok(((verdicts, found.is_per_region, opener.news(&found.notes)), found.vnncomp))
}

/// The ends of each side of each violating box, and the other figures.
#[pyfunction]
pub fn violations<'py>(
    model: &Model,
    property: &Property,
    search: &Keywords<'py>,
) -> PyResult<(Bound<'py, PyByteArray>, Object<'py>)> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        #[serde(flatten)]
        search: Search,
    }
    let (py, Request { search }) = (search.py(), keywords::read(search)?);
    let found = work::run(py, |caller| {
        let provable = Provable::needed_for("a list of violations", &model.loaded)?;
        let options = search.options(&model.loaded, &caller.cancel)?;
        acasxu::violations(provable, &property.0.property, &options)
    })?;
    let sides = found.boxes.iter().flat_map(|inputs| inputs.iter());
    let ends = Vec::from_iter(sides.flat_map(|side| [side.lo, side.hi]));
    let figures =
        (found.complete, found.share, found.estimate, found.worst_margin, found.worst_input);
    Ok((bytes(py, &ends), object(py, &figures)?))
}

#[pyfunction]
pub fn ranges<'py>(
    given: Given,
    property: Option<Named>,
    opening: &Keywords<'py>,
    request: &Keywords<'py>,
) -> PyResult<(Object<'py>, Vec<String>)> {
    let request = Range { property: property.map(Into::into), ..keywords::read(request)? };
    let (found, opener) = operate(given, opening, |policy, control| request.run(policy, control))?;
    Ok((object(opening.py(), &found.ranges)?, opener.news(&found.notes)))
}

/// Each repaired model, with what `repair --json` says of it.
#[pyfunction]
pub fn repair<'py>(
    given: Given,
    oracle: Option<Given>,
    properties: Vec<Named>,
    opening: &Keywords<'py>,
    request: &Keywords<'py>,
) -> PyResult<Found<(Model, Object<'py>)>> {
    let (py, mut opener) = (opening.py(), keywords::read::<Opener>(opening)?);
    let request = Repair { property: sources(properties), ..keywords::read(request)? };
    let found = work::run(py, |caller| {
        let (policy, oracle) = opener.open_with_oracle(given, oracle, caller)?;
        Repair { oracle, ..request }.run(&policy, &caller.control())
    })?;
    let each = |repaired: operations::Repaired| {
        let record = object(py, &repaired)?;
        Ok((Model::new(&repaired.file, repaired.model), record))
    };
    let models = found.models.into_iter().map(each).collect::<PyResult<_>>()?;
    Ok((models, found.is_per_region, opener.news(&found.notes)))
}

/// A model that picks one of its classes, with any number of inputs.
#[pyclass(frozen, module = "acasxu._native")]
pub struct Classifier(Policy, acasxu_formats::Classifier, Opener);

#[derive(Serialize)]
struct Stability<'a> {
    label: Option<&'a str>,
    answer: &'a str,
    outcome: &'static str,
    seconds: f64,
    radius: Option<Interval>,
    witness: Option<&'a [f64]>,
}

#[pymethods]
impl Classifier {
    #[new]
    fn new(given: Given, opening: &Keywords<'_>) -> PyResult<Self> {
        let read = |policy: &Policy, _: &operations::Control| {
            Ok((policy.clone(), operations::classifier(policy)?))
        };
        let ((policy, classifier), opener) = operate(given, opening, read)?;
        Ok(Self(policy, classifier, opener))
    }

    /// The names of its inputs, if it has any, and their count.
    fn inputs(&self) -> (Vec<String>, usize) {
        (self.1.input_names.clone(), self.1.model.inputs())
    }

    /// The counts, a row for each sample, and the notes.
    fn robustness<'py>(
        &self,
        samples: Option<(Object<'py>, Vec<String>)>,
        request: &Keywords<'py>,
    ) -> PyResult<(Object<'py>, Object<'py>, Vec<String>)> {
        let given = samples.map(|(rows, labels)| values(&rows).map(|rows| (rows, labels)));
        let (py, given) = (request.py(), given.transpose()?);
        let request = Robustness { given, keep_witnesses: true, ..keywords::read(request)? };
        let found = work::run(py, |caller| request.run_on(&self.0, &self.1, &caller.control()))?;
        let rows = found.rows.iter().map(|row: &Row| Stability {
            label: row.label.map(|class| &*found.classes[class]),
            answer: &found.classes[row.answer],
            outcome: row.outcome(),
            seconds: row.seconds,
            radius: row.radius.map(|radius| radius.bounds),
            witness: row.witness.as_deref(),
        });
        let rows = object(py, &Vec::from_iter(rows))?;
        Ok((object(py, &found.counts)?, rows, self.2.news(&found.counts.notes)))
    }
}
