//! What a policy advises in flight.

use std::sync::Arc;

use acasxu_core::{Error, Predictor, Result};

use crate::LoadedModel;
use crate::acas::{Advisory, Input, Policy, Region};

impl Policy {
    /// The model of `region`, which must give five costs for five inputs.
    pub(crate) fn shaped_model(&self, region: Region) -> Result<Arc<LoadedModel>> {
        let model = self.model(Some(region))?.ok_or_else(|| {
            Error::new(format!("{} has no model for region {region}", self.name))
                .fix("flights in plane need the five regions *_1, and `vertical` needs all 45")
        })?;
        if [model.inputs(), model.outputs()] != [Input::COUNT, Advisory::COUNT] {
            return Err(self.in_region(region, misshapen()));
        }
        Ok(model)
    }

    fn in_region(&self, region: Region, error: Error) -> Error {
        error.within(format_args!("{}, in region {region}", self.name))
    }

    /// The advisory for each of `rows`.
    pub(super) fn advise(
        &self,
        region: Region,
        rows: &[[f64; Input::COUNT]],
    ) -> Result<Vec<Advisory>> {
        let in_region = |error| self.in_region(region, error);
        let costs =
            self.shaped_model(region)?.predict_rows(rows.as_flattened()).map_err(in_region)?;
        if costs.len() != rows.len() * Advisory::COUNT {
            return Err(in_region(misshapen()));
        }
        if let Some(at) = costs.iter().position(|cost| cost.is_nan()) {
            let error = Error::new(format!("a cost is NaN at {:?}", rows[at / Advisory::COUNT]));
            return Err(in_region(
                error.fix("mend the model: with a NaN, no advisory is the lowest"),
            ));
        }
        // An absent advisory is infinite too, and must not win such a tie.
        let overflows = |costs: &[f64]| costs.iter().all(|&cost| cost == f64::INFINITY);
        if let Some(at) = costs.chunks_exact(Advisory::COUNT).position(overflows) {
            let error = Error::new(format!("every cost is infinite at {:?}", rows[at]));
            return Err(in_region(error.fix("mend the model: it gives no advisory there")));
        }
        Ok(costs.chunks_exact(Advisory::COUNT).map(Advisory::chosen).collect())
    }
}

fn misshapen() -> Error {
    Error::new("the model does not give five costs for five inputs")
        .fix("fly a model with the inputs and advisories of ACAS Xu")
}
