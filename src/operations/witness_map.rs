//! Finding a violation, and drawing it.

use std::sync::Arc;

use super::verify::{VerifyRequest, verify};
use crate::acas::Region;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::plot::{Layout, Picture, Violation, WitnessMap};
use crate::property::Property;
use crate::results::Answer;
use crate::verify::VerifyOptions;

/// Draws all of `models` around a witness of the first that violates `property`.
pub(crate) fn witness_map(
    models: &[(String, Arc<Model>)],
    region: Option<Region>,
    property: &Property,
    search: VerifyOptions,
    (layout, demo): (&Layout, bool),
) -> Result<Picture> {
    let mut verdicts = Vec::new();
    for (name, subject) in models {
        let request = VerifyRequest { name, region, search, ..VerifyRequest::default() };
        let record = verify(subject, property, &request)?.record;
        if let Some(witness) = &record.witness {
            let violation =
                Violation { name, subject, region, property, input: &witness.input, demo };
            let shown: Vec<_> = models.iter().map(|(name, model)| (&**name, &**model)).collect();
            return WitnessMap::new(&violation, 1.0)?.draw(&shown, layout);
        }
        let verdict = if record.verdict == Answer::Holds { "holds" } else { "is unknown" };
        verdicts.push(format!("{verdict} for {name}"));
    }
    let (name, verdicts) = (property.name(), verdicts.join(", and "));
    Err(Error::new(format!("there is no witness to draw: {name} {verdicts}"))
        .fix("choose a property that `acasxu verify` finds violated"))
}
