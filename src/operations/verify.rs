//! The verdict on a property, and how bad a violation is.

use std::sync::Mutex;
use std::time::Duration;

use super::proofs::{ProofFolder, ProofWriter};
use crate::acas::Region;
use crate::error::Result;
use crate::model::{Model, Predictor};
use crate::property::Property;
use crate::results::{Answer, VerdictRecord, ViolationRecord, WitnessRecord};
use crate::verify::{self, Outcome, VerifyOptions, Violations};

/// What [`verify`] is to do beside giving a verdict, and what to call the model in it.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct VerifyRequest<'a> {
    /// The model's name or file.
    pub name: &'a str,
    /// The region that it serves.
    pub region: Option<Region>,
    /// The engine and the budget.
    pub search: VerifyOptions,
    /// If set, a violation is measured, with this engine and budget. The verdict's time counts.
    pub measure: Option<VerifyOptions>,
    /// If set, a witness is tried on this model too.
    pub oracle: Option<&'a Model>,
    /// What was assumed in reading the model: [`LoadedModel::notes`](crate::LoadedModel::notes).
    pub notes: &'a [String],
    /// If set, a proof of a `holds` is written there. The folder must be this model's.
    pub proofs: Option<&'a ProofFolder>,
}

/// The result of [`verify`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The verdict as `verify --json` prints it.
    pub record: VerdictRecord,
    /// The verdict as the engine gave it.
    pub outcome: Outcome,
    /// Where the property is violated, if that was measured.
    pub violations: Option<Violations>,
}

/// Proves or refutes `property` for a model of any kind.
///
/// ```
/// use acasxu::operations::{VerifyRequest, demo_oracle, verify};
///
/// let mut request = VerifyRequest::default();
/// request.search = request.search.with_node_budget(1000);
/// let phi1 = &acasxu::Specification::built_in()[0].property;
/// let checked = verify(&demo_oracle("1_1".parse()?), phi1, &request)?;
/// // The demo policy is code, which can only be searched.
/// assert_eq!(checked.record.verdict, acasxu::Answer::Unknown);
/// # Ok::<(), acasxu::Error>(())
/// ```
pub fn verify(model: &Model, property: &Property, request: &VerifyRequest) -> Result<Checked> {
    let writer = request.proofs.map(|folder| &folder.writer);
    let (mut checked, proof) = verify_and_prove(model, property, request, writer)?;
    if let Some(folder) = request.proofs {
        folder.add(property, proof, &mut checked.record)?;
    }
    Ok(checked)
}

/// [`verify`] for a caller that stores the proof's file itself.
pub(crate) fn verify_and_prove(
    model: &Model,
    property: &Property,
    request: &VerifyRequest,
    writer: Option<&ProofWriter>,
) -> Result<(Checked, Option<Vec<u8>>)> {
    if let Some(region) = request.region.filter(|_| model.takes_region()) {
        return verify_and_prove(&model.in_region(region)?, property, request, writer);
    }
    model.check_has_region()?;
    let measure = request.measure.as_ref().map(verify::Deadline::starting_now);
    let is_wanted = writer.is_some_and(|writer| writer.model.is_ok());
    let (outcome, proof) = match verify::Subject::of(model) {
        Some(subject) => verify::prove(subject, property, &request.search, is_wanted)?,
        None => {
            let (kind, absent) = (model.kind(), model.absent());
            (verify::falsify_knowing(model, kind, &absent, property, &request.search)?, None)
        }
    };
    let mut record = VerdictRecord::new(request.name, request.region, property.name(), &outcome);
    record.notes = request.notes.to_vec();
    let mut violations = None;
    if let Some(witness) = &mut record.witness {
        request.oracle.iter().try_for_each(|oracle| try_on_oracle(witness, oracle, property))?;
        if let Some(options) = &measure.map(|deadline| deadline.rest()) {
            let subject = verify::Subject::needed_for("a list of violations", model)?;
            let found = violations.insert(verify::measure_violations(subject, property, options)?);
            record.violation = Some(ViolationRecord::new(found));
            options.cancel.check()?;
        }
    }
    request.search.cancel.check()?;
    let writer = writer.filter(|_| record.verdict == Answer::Holds);
    let file = writer.map(|writer| writer.file(property, proof)).transpose();
    record.no_proof = file.as_ref().err().map(|&why| why.into());
    Ok((Checked { record, outcome, violations }, file.unwrap_or_default()))
}

/// Records whether `oracle` violates `property` at the witness too.
pub(crate) fn try_on_oracle(
    witness: &mut WitnessRecord,
    oracle: &Model,
    property: &Property,
) -> Result<()> {
    let costs = oracle.predict_rows(&witness.input)?;
    witness.oracle_violates = Some(property.is_violated_by(&witness.input, &costs));
    Ok(())
}

/// The time for a query that a user asks: a minute, unless they have set a budget.
pub(crate) fn usual_timeout(given: Option<Duration>, node_budget: Option<u64>) -> Option<Duration> {
    given.or(node_budget.is_none().then_some(Duration::from_secs(60)))
}

/// [`verify`] for each of `properties`, several at once.
pub(crate) fn verify_each(
    model: &Model,
    properties: &[Property],
    request: &VerifyRequest,
) -> Result<Vec<Checked>> {
    let mut results: Vec<Option<Result<Checked>>> = properties.iter().map(|_| None).collect();
    let queue = Mutex::new(properties.iter().zip(&mut results));
    let work = || {
        for (property, result) in std::iter::from_fn(|| queue.lock().ok()?.next()) {
            *result = Some(verify(model, property, request));
        }
    };
    // Each query gets a thread of its own. A thread of the pool that waited for its search could
    // take up another whole query, and the first would run out of time through no fault of its own.
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(properties.len()) {
            scope.spawn(work);
        }
    });
    results.into_iter().flatten().collect()
}
