//! How much each input may change, as users write it.

use std::path::Path;

use acasxu_core::space::Circle;
use acasxu_core::verify::Noise;
use acasxu_core::{Error, InputBox, Interval, Predictor, Result, files};
use acasxu_domain::acas::names;
use acasxu_domain::acas::units::range_ends;
use acasxu_domain::{Feature, Input};
use acasxu_formats::Classifier;
use acasxu_formats::data::labelled::Labelled;

use super::Robustness;

const EPSILON_FIX: &str =
    "give one number, one for each input, or some by name: rho=50ft,theta=1deg";

impl Robustness {
    pub(super) fn noise(
        &self,
        classifier: &Classifier,
        data: &Labelled,
        are_encounters: bool,
    ) -> Result<Noise> {
        let given = self.epsilon.as_deref().unwrap_or("1");
        let epsilon = match Path::new(given) {
            file if given.parse::<f64>().is_err() && file.is_file() => {
                epsilon(&files::read_text(file)?, classifier).map_err(|error| error.in_file(file))
            }
            _ => epsilon(given, classifier),
        };
        let epsilon = epsilon.map_err(|error| error.within("--epsilon").or_fix(EPSILON_FIX))?;
        let (clip, circles) =
            (self.clip(classifier)?, self.circles(classifier, data, are_encounters));
        Ok(Noise { epsilon, clip, circles, ties_change: !self.ties_stable })
    }

    /// The model's angles. Five inputs alone do not make a model one of ACAS Xu, so the flags must
    /// speak of those inputs, or some sample must be an encounter.
    fn circles(
        &self,
        classifier: &Classifier,
        data: &Labelled,
        are_encounters: bool,
    ) -> Vec<Circle> {
        let inputs =
            Vec::from_iter((0..classifier.model.inputs()).map(|at| acas_input(classifier, at)));
        let circle = |(at, input): (usize, &Option<Input>)| {
            Some(Circle { input: at, ..(*input)?.circle()? })
        };
        let circles = Vec::from_iter(inputs.iter().enumerate().filter_map(circle));
        let is_encounter = |sample: usize| {
            inputs.iter().zip(data.row(sample)).all(|(input, x)| {
                input.is_none_or(|input| input.circle().is_some() || input.domain().contains(x))
            })
        };
        let given = self.epsilon.as_deref().unwrap_or_default().to_lowercase();
        let speaks_of_angles =
            ["theta", "psi", "θ", "ψ", "deg", "°", "rad"].iter().any(|word| given.contains(word));
        let wraps = match self.clip.as_deref() {
            Some(clip) => clip == "domain",
            None => are_encounters || speaks_of_angles || (0..data.len()).any(is_encounter),
        };
        if wraps { circles } else { Vec::new() }
    }

    fn clip(&self, classifier: &Classifier) -> Result<InputBox> {
        let inputs = 0..classifier.model.inputs();
        let side = |input: usize| match self.clip.as_deref() {
            None => Some(Interval::FINITE),
            Some("domain") => acas_input(classifier, input).map(Input::domain),
            Some(range) => {
                let [lo, hi] = range_ends(range);
                let side = Interval::new(lo.parse().ok()?, hi.parse().ok()?);
                (side.lo < side.hi).then(|| side.intersect(Interval::FINITE))
            }
        };
        inputs.map(side).collect::<Option<Vec<_>>>().map(InputBox::new).ok_or_else(|| {
            Error::new("--clip is not a range for this model")
                .fix("write it like 0..255; `domain` needs the five inputs of ACAS Xu")
        })
    }
}

fn epsilon(text: &str, classifier: &Classifier) -> Result<Vec<f64>> {
    let inputs = classifier.model.inputs();
    let items: Vec<&str> =
        text.split([',', ';', '\t', '\n']).map(str::trim).filter(|item| !item.is_empty()).collect();
    let value = |input: usize, text: &str| {
        let value = match acas_input(classifier, input) {
            Some(input) => input.dimension().parse(text)?,
            None => text
                .trim()
                .parse()
                .map_err(|_| Error::new(format!("`{text:.40}` is not a number")))?,
        };
        let is_usable = (0.0..=f64::MAX).contains(&value);
        is_usable
            .then_some(value)
            .ok_or_else(|| Error::new(format!("{text} is negative or not finite")))
    };
    if !text.contains('=') {
        if items.len() != 1 && items.len() != inputs {
            return Err(Error::new(format!(
                "there are {} values for {inputs} inputs",
                items.len()
            )));
        }
        return (0..inputs)
            .zip(items.iter().cycle())
            .map(|(input, item)| value(input, item))
            .collect();
    }
    let mut epsilon = vec![0.0; inputs];
    for item in items {
        let (name, text) =
            item.split_once('=').ok_or_else(|| Error::new(format!("`{item}` has no name")))?;
        let is_named = |&input: &usize| {
            classifier.input_names.get(input).is_some_and(|own| own == name.trim())
                || acas_input(classifier, input).is_some_and(|own| name.parse() == Ok(own))
        };
        let input = (0..inputs).find(is_named);
        let input = input.ok_or_else(|| {
            Error::new(format!("the model has no input `{name}`"))
                .fix("name its own inputs, or add --region for the physical ones of ACAS Xu")
        })?;
        epsilon[input] = value(input, text)?;
    }
    Ok(epsilon)
}

/// Which of ACAS Xu's inputs this one is, in its base unit: by its name, or else by its position
/// among five, unless its name speaks against that.
pub(super) fn acas_input(classifier: &Classifier, input: usize) -> Option<Input> {
    let by_position = (classifier.model.inputs() == Input::COUNT).then(|| Input::ALL[input]);
    let Some(name) = classifier.input_names.get(input) else { return by_position };
    match names::feature(name) {
        Some(Feature::Plain(input)) => Some(input),
        Some(_) => None,
        None => by_position.filter(|&input| {
            names::contradiction(std::slice::from_ref(name), &[input], false).is_none()
                && names::other_unit(name, input).is_none()
        }),
    }
}
