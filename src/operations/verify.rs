//! The verdict on a property, and how bad a violation is.

use acasxu_core::verify::{Deadline, Stats, Undecided, falsify, prove};
use acasxu_core::{
    Model, Outcome, OutputKind, Predictor, Property, Provable, Result, StopReason, Verdict,
    VerifyOptions, Violations,
};
use acasxu_domain::Region;
use acasxu_domain::acas::specification::is_phi1;
use acasxu_formats::properties::vnnlib::Network;

use super::proofs::{ProofFolder, ProofWriter};
use crate::results::{Answer, VerdictRecord, ViolationRecord, WitnessRecord};

/// Options for [`verify`].
#[derive(Clone, Default)]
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
pub struct Checked {
    /// The verdict as `verify --json` prints it.
    pub record: VerdictRecord,
    /// The verdict as the engine gave it.
    pub outcome: Outcome,
    /// Where the property is violated, if that was measured.
    pub violations: Option<Violations>,
    /// The networks that the property compares, if there are several. A witness has the inputs of
    /// one after another, and their outputs in the same order.
    pub networks: Vec<Network>,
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
    if request.measure.is_some() {
        property.check_is_boxed("a list of violations")?;
    }
    let measure = request.measure.as_ref().map(Deadline::starting_now);
    let is_wanted = writer.is_some_and(|writer| writer.model.is_ok());
    let (outcome, proof) = match Provable::of(model) {
        // The paper counts its own bound on a cost as met by class scores, vacuously.
        _ if model.kind() == OutputKind::Scores
            && property.bounds_a_value()
            && !is_phi1(property) =>
        {
            let (verdict, stats) = (unknown(StopReason::NoCosts), Stats::default());
            (Outcome { verdict, vacuous: None, stats, seconds: 0.0 }, None)
        }
        Some(subject) => prove(subject, property, &request.search, is_wanted)?,
        None => (falsify(model, property, &request.search)?, None),
    };
    let mut record = VerdictRecord::new(request.name, request.region, property.name(), &outcome);
    record.notes = request.notes.to_vec();
    let mut violations = None;
    if let Some(witness) = &mut record.witness {
        request.oracle.iter().try_for_each(|oracle| try_on_oracle(witness, oracle, property))?;
        if let Some(options) = &measure.map(|deadline| deadline.rest()) {
            let subject = Provable::needed_for("a list of violations", model)?;
            let found = violations.insert(acasxu_core::violations(subject, property, options)?);
            record.violation = Some(ViolationRecord::new(found));
            options.cancel.check()?;
        }
    }
    request.search.cancel.check()?;
    let writer = writer.filter(|_| record.verdict == Answer::Holds);
    let file = writer.map(|writer| writer.file(property, proof)).transpose();
    record.no_proof = file.as_ref().err().map(|&why| why.into());
    Ok((Checked { record, outcome, violations, networks: Vec::new() }, file.unwrap_or_default()))
}

pub(super) fn unknown(reason: StopReason) -> Verdict {
    Verdict::Unknown(Undecided { reason, proved_share: 0.0 })
}

/// Records whether `oracle` violates `property` at the witness too.
pub(super) fn try_on_oracle(
    witness: &mut WitnessRecord,
    oracle: &Model,
    property: &Property,
) -> Result<()> {
    let costs = oracle.predict_rows(&witness.input)?;
    witness.oracle_violates = Some(property.is_violated_by(&witness.input, &costs));
    Ok(())
}
