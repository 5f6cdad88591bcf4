//! The step that checks one property of one model, and looks into a violation.

use super::config::ModelSettings;
use super::folder::Written;
use super::journal::Product;
use super::work::{Done, Work};
use crate::error::Result;
use crate::model::Model;
use crate::model::Predictor;
use crate::plot::{self, Violation};
use crate::property::Property;
use crate::results::{VerdictRecord, ViolationRecord};
use crate::verify::{self, Engine, StopReason, Verdict, VerifyOptions};

impl Work<'_> {
    pub fn verify(&mut self, model: &ModelSettings, property: &Property) -> Result<Done> {
        let subject = self.model(&model.name)?;
        let options = self.study.config.verify_options();
        let outcome = match subject.ensemble() {
            Some(ensemble) => verify::verify(ensemble, property, &options)?,
            None => verify::falsify(&*subject, property, &options)?,
        };
        let mut record =
            VerdictRecord::new(&model.name, Some(self.region), property.name(), &outcome);
        let mut files = Written::new();
        if let Some(witness) = &mut record.witness {
            let costs = self.oracle()?.predict_rows(&witness.input)?;
            witness.oracle_violates = Some(property.is_violated_by(&witness.input, &costs));
            record.violation = self.measure(&subject, property)?;
            files = self.draw(&Violation {
                name: &model.name,
                subject: &subject,
                region: Some(self.region),
                property,
                input: &witness.input,
                demo: self.study.demo,
            })?;
            record.map = files.keys().find(|name| name.ends_with(".svg")).cloned();
        }
        let spent = match outcome.verdict {
            Verdict::Unknown(undecided) if undecided.reason != StopReason::CheckerUnsure => {
                Some(self.study.budget())
            }
            _ => None,
        };
        let vacuous = if record.vacuous { " (vacuous)" } else { "" };
        let words = format!("{}{vacuous}", record.verdict.name());
        Ok(Done { product: Product::Verdict(record.into(), spent), files, words })
    }

    /// The budget is in nodes alone, so that the bounds are the same on every machine.
    fn measure(&self, subject: &Model, property: &Property) -> Result<Option<ViolationRecord>> {
        let nodes = self.study.config.verify.measure_nodes.0;
        let (Some(ensemble), 1..) = (subject.ensemble(), nodes) else { return Ok(None) };
        let options = VerifyOptions {
            engine: Engine::Fast,
            timeout: None,
            node_budget: Some(nodes),
            ..self.study.config.verify_options()
        };
        let found = verify::violations(ensemble, property, &options)?;
        Ok(Some(ViolationRecord::new(&found)))
    }

    fn draw(&self, violation: &Violation) -> Result<Written> {
        let stem = plot::witness_stem(violation.name, self.region, violation.property.name());
        let names = ["svg", "png"].map(|extension| format!("maps/witnesses/{stem}.{extension}"));
        let picture = plot::witness_map(violation)?;
        self.study.folder.write_through(&names, self.observer, |paths| {
            paths.iter().try_for_each(|path| picture.write(path))
        })
    }
}
