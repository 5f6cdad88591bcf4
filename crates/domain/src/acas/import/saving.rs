//! An ACAS Xu network as it is saved.

use acasxu_core::model::Derivation;
use acasxu_core::{Error, Model, Result};
use acasxu_formats::{NetworkFacts, Provenance, Settled};

use crate::acas::{Advisory, Feature, Region, features_of};

/// What a file must say of `model`, a network, for it to be read as the same model again.
pub fn network_facts(model: &Model, region: Option<Region>, demo: bool) -> Result<NetworkFacts> {
    let provenance = Provenance { region: region.map(String::from), demo };
    Ok(NetworkFacts {
        input_names: Feature::names(&inputs(model, region)?),
        labels: Advisory::ALL.map(|advisory| advisory.name().into()).into(),
        highest_wins: false,
        settled: Some(Settled { kind: model.kind(), provenance }),
    })
}

/// Unlike trees, a network keeps the inputs that its region has fixed.
fn inputs(model: &Model, region: Option<Region>) -> Result<Vec<Feature>> {
    let Model::Derived(derived) = model else { return Ok(Feature::USUAL.into()) };
    let values = region.into_iter().flat_map(Region::values);
    let mut fixed = Vec::from_iter(Feature::OF_REGION.into_iter().zip(values));
    let mut free = features_of(model).into_iter();
    let feature = |derivation: &Derivation| match *derivation {
        Derivation::Constant(value) => {
            Some(fixed.remove(fixed.iter().position(|&(_, own)| own == value)?).0)
        }
        _ => free.next(),
    };
    derived.derivations().iter().map(feature).collect::<Option<_>>().ok_or_else(|| {
        Error::new("the network's `previous` and `tau` are fixed for a region that is not named")
            .fix("save it with that region, or save the model of all regions")
    })
}
