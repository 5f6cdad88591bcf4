//! Whether the samples fit the model's units and sign, and `--clip`.

use acasxu_core::model::lowest;
use acasxu_core::verify::Noise;
use acasxu_core::{Error, Interval, Model, Predictor, Result};
use acasxu_domain::Input;
use acasxu_domain::acas::encounters::check_units;
use acasxu_formats::Classifier;
use acasxu_formats::data::labelled::Labelled;

use super::Robustness;
use super::noise::acas_input;

/// The place of each of ACAS Xu's inputs among the model's, if it has them all.
fn places(classifier: &Classifier) -> Option<Vec<usize>> {
    let inputs = 0..classifier.model.inputs();
    let place = |input| inputs.clone().find(|&at| acas_input(classifier, at) == Some(input));
    Input::ALL.into_iter().map(place).collect()
}

/// Whether the model takes encounters in physical units. Any classifier may have five inputs, so
/// something must speak for it: a region, the header, a network's scaling or the trees' splits.
pub(super) fn are_encounters(classifier: &Classifier, data: &Labelled, has_region: bool) -> bool {
    let Some(places) = places(classifier).filter(|_| !classifier.input_names.is_empty()) else {
        return false;
    };
    let splits = match &classifier.model {
        _ if has_region => return true,
        Model::Ensemble(trees) => trees.distinct_splits(),
        Model::Network(network) => {
            return data.is_named
                || network.input_ports().iter().any(|port| port.scaling.range > 100.0);
        }
        _ => return true,
    };
    let largest = |inputs: &[Input]| {
        let is_on = |at: usize| inputs.iter().any(|input| places[input.index()] == at);
        let sizes = splits.iter().filter(|s| is_on(s.input)).map(|split| split.threshold.abs());
        sizes.filter(|size| *size < 1e30).reduce(f64::max)
    };
    let in_radians = largest(&[Input::Theta, Input::Psi]).is_none_or(|angle| angle < 3.5);
    let in_feet = largest(&[Input::Rho, Input::OwnSpeed, Input::IntruderSpeed]);
    in_radians && in_feet.map_or(data.is_named, |size| size > 10.0)
}

/// Refuses a model whose sign was assumed, if the labels fit the other sign better.
pub(super) fn check_sign(classifier: &Classifier, data: &Labelled) -> Result<()> {
    const MOST_SAMPLES: usize = 1000;
    if !classifier.is_sign_assumed {
        return Ok(());
    }
    let (mut as_read, mut negated) = (0, 0);
    for sample in (0..data.len()).step_by(data.len().div_ceil(MOST_SAMPLES)) {
        let Some(label) = data.label(sample) else { continue };
        let costs = classifier.model.predict_rows(&data.row(sample))?;
        as_read += usize::from(lowest(&costs) == label);
        negated += usize::from(lowest(&Vec::from_iter(costs.iter().map(|cost| -cost))) == label);
    }
    if negated <= as_read {
        return Ok(());
    }
    Err(Error::new(format!(
        "it does not say which end of its outputs wins: the usual end fits {as_read} of the labels \
         that were tried, and the other fits {negated}"
    ))
    .fix("add --outputs costs if the lowest output wins, or --outputs scores if the highest does"))
}

impl Robustness {
    /// Refuses the first sample that is in other units than the model or `--clip` takes.
    pub(super) fn check_samples(
        &self,
        classifier: &Classifier,
        data: &Labelled,
        noise: &Noise,
        are_encounters: bool,
    ) -> Result<()> {
        let to_domain = self.clip.as_deref() == Some("domain");
        let places = places(classifier).filter(|_| are_encounters || to_domain);
        let range = self.clip.as_ref().filter(|_| !to_domain);
        let check = |row: Vec<f64>| {
            if let Some(places) = &places {
                check_units(&Vec::from_iter(places.iter().map(|&at| row[at])))?;
            }
            let Some(range) = range else { return Ok(()) };
            // Scaling a sample to the range may have rounded it past an end.
            let is_outside = |&(&x, side): &(&f64, &Interval)| {
                (side.nearest(x) - x).abs() > 1e-6 * side.nearest(x).abs().max(1.0)
            };
            match row.iter().zip(noise.clip.iter()).find(is_outside) {
                Some((x, _)) => Err(Error::new(format!("a value is {x}, outside --clip {range}"))
                    .fix("give the range that the samples lie in, or scale them to this one")),
                None => Ok(()),
            }
        };
        if places.is_none() && range.is_none() {
            return Ok(());
        }
        (0..data.len()).try_for_each(|at| check(data.row(at)).map_err(|e| data.locate(at, e)))
    }
}
