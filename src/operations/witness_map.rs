//! Finding a violation, and drawing it.

use std::sync::Arc;

use super::verify::{VerifyRequest, verify};
use crate::acas::Region;
use crate::error::{Error, Result};
use crate::model::{Model, Predictor};
use crate::plot::{Layout, Picture, Violation, WitnessMap};
use crate::property::Property;
use crate::results::Answer;
use crate::verify::VerifyOptions;

/// Draws all of `models` around a witness against `property`: the `known` one if any of them
/// violates there, or else one of the first model that has any.
pub(crate) fn witness_map(
    models: &[(String, Arc<Model>)],
    region: Option<Region>,
    property: &Property,
    known: Option<&[f64]>,
    search: VerifyOptions,
    (layout, demo): (&Layout, bool),
) -> Result<Picture> {
    let shown: Vec<_> = models.iter().map(|(name, model)| (&**name, &**model)).collect();
    let draw = |name, subject, input: &[f64]| {
        let violation = Violation { name, subject, region, property, input, demo };
        WitnessMap::new(&violation, 1.0)?.draw(&shown, layout)
    };
    if let Some(input) = known {
        for &(name, subject) in &shown {
            if property.is_violated_by(input, &subject.predict_rows(input)?) {
                return draw(name, subject, input);
            }
        }
    }
    let mut verdicts = Vec::new();
    for &(name, subject) in &shown {
        let request = VerifyRequest { name, region, search, ..VerifyRequest::default() };
        let record = verify(subject, property, &request)?.record;
        if let Some(witness) = &record.witness {
            return draw(name, subject, &witness.input);
        }
        let verdict = if record.verdict == Answer::Holds { "holds" } else { "is unknown" };
        verdicts.push(format!("{verdict} for {name}"));
    }
    let (name, verdicts) = (property.name(), verdicts.join(", and "));
    Err(Error::new(format!("there is no witness to draw: {name} {verdicts}"))
        .fix("choose a property that `acasxu verify` finds violated"))
}
