//! Queries about two networks, or about one network twice, as VNN-LIB 2.0 declares them.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Model, Predictor, Result, files};
use acasxu_domain::acas::specification::read_comparison;
use acasxu_domain::{Policy, Region};
use acasxu_formats::properties::vnnlib::{self, Network};

use super::control::Control;
use super::raw::{self, RawModel};
use super::verify::{Checked, VerifyRequest, verify};
use super::verify_policy::{Verification, Verify, raw_answer};
use crate::results::Answer;

/// Whether `word` can stand for a network of a query, as in `f=model.onnx`. A region cannot.
pub fn is_network_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        && word.parse::<Region>().is_err()
}

impl Verify {
    /// The files of its properties, if one of them declares several networks.
    pub(super) fn comparisons(&self) -> Result<Option<Vec<PathBuf>>> {
        let files = raw::files_of(&self.property)?.unwrap_or_default();
        // A pipe can be read only once. What is wrong with a file is left to its reader.
        let text = |file: &PathBuf| file.is_file().then(|| files::read_text(file).ok())?;
        let names = |file| text(file).map(|text| vnnlib::network_names(&text)).unwrap_or_default();
        let declared = Vec::from_iter(files.iter().map(names));
        let is_wanted = self.networks.len() > 1 || declared.iter().any(|names| names.len() > 1);
        if let [(name, _), ..] = &self.networks[..]
            && (files.is_empty()
                || !is_wanted && declared.iter().any(|names| *names != [name.as_str()]))
        {
            return Err(Error::new(format!(
                "a model is named `{name}`, and no query declares that network"
            ))
            .fix(
                "give a VNN-LIB 2.0 file that does with --property, or give one model with no name",
            ));
        }
        Ok(is_wanted.then_some(files))
    }

    /// Answers the query in each of `files`.
    pub(super) fn compare(
        &self,
        policy: &Policy,
        files: &[PathBuf],
        control: &Control,
    ) -> Result<Verification> {
        if self.violations || self.boxes.is_some() || self.oracle.policy.is_some() {
            return Err(Error::new(
                "--violations, --boxes and --oracle are for properties of one network",
            )
            .fix("leave them out"));
        }
        self.check_count(files.len())?;
        let mut found = Verification::default();
        for file in files {
            let mut checked = match self.raw {
                true => self.compare_raw(policy, file, control, &mut found)?,
                false => self.compare_acas_xu(policy, file, control, &mut found)?,
            };
            if self.proof.is_some() && checked.record.verdict == Answer::Holds {
                checked.record.no_proof =
                    Some("the checker takes only properties of one network".into());
            }
            found.verdicts.push(checked);
            control.advance(1, files.len() as u64);
        }
        Ok(found)
    }

    fn compare_raw(
        &self,
        policy: &Policy,
        file: &Path,
        control: &Control,
        found: &mut Verification,
    ) -> Result<Checked> {
        self.check_raw()?;
        let query = [raw::read_query(file).map_err(|error| error.in_file(file))?];
        let (networks, mut parts) = (&query[0].networks, Vec::new());
        let policies = self.policies(policy, networks).map_err(|error| error.in_file(file))?;
        for (at, (policy, network)) in policies.iter().zip(networks).enumerate() {
            raw::check_for_queries(policy)?;
            let source = policy.single()?.1;
            let own = RawModel::load(source, &query, at)?;
            policy.tell(&own.loaded.notes, &mut found.notes);
            parts.push(fitting(own.whole(), network).map_err(|error| source.locate(error))?);
        }
        let (model, name) = (Model::beside(parts), name_of(networks, &policies));
        let search = self.search.options(&model, &control.cancel)?;
        found.raw_inputs = Some(model.inputs());
        let request = VerifyRequest { name: &name, search, ..Default::default() };
        let checked = RawModel::of(model).verify(&query[0], &request)?;
        found.vnncomp = self.vnncomp.then(|| raw_answer(&checked, &query[0].tensors));
        Ok(Checked { networks: networks.clone(), ..checked })
    }

    fn compare_acas_xu(
        &self,
        policy: &Policy,
        file: &Path,
        control: &Control,
        found: &mut Verification,
    ) -> Result<Checked> {
        let asked = read_comparison(file, self.library.vnnlib_units)?;
        let (networks, mut parts) = (asked.networks(), Vec::new());
        let policies = self.policies(policy, networks).map_err(|error| error.in_file(file))?;
        for policy in &policies {
            let own = policy.load_single()?.1;
            asked.check_sign(&own).map_err(|error| error.in_file(file))?;
            policy.tell(&own.notes, &mut found.notes);
            found.demo |= own.demo;
            parts.push(own.model.clone());
        }
        let (model, name) = (Model::beside(parts), name_of(networks, &policies));
        let search = self.search.options(&model, &control.cancel)?;
        let request = VerifyRequest { name: &name, search, ..Default::default() };
        let mut checked = verify(&model, &asked.property, &request)?;
        found.vnncomp =
            self.vnncomp.then(|| self.answer(&asked, &model, &mut checked)).transpose()?;
        Ok(Checked { networks: networks.into(), ..checked })
    }

    /// The policy for each of `networks`. One that was given with no name stands for the first.
    fn policies<'a>(
        &'a self,
        unnamed: &'a Policy,
        networks: &[Network],
    ) -> Result<Vec<&'a Policy>> {
        let needed = networks.iter().filter(|network| network.equal_to.is_none());
        let usage =
            Vec::from_iter(needed.map(|network| format!("{}=MODEL", network.name))).join(" ");
        let refuse = |cause: String| match networks {
            [] => Err(Error::new(cause)
                .fix("verify this property in a command of its own, with one model")),
            _ => Err(Error::new(cause)
                .fix(format!("give `{usage}`, or in Python a dict with those names"))),
        };
        for (at, (name, _)) in self.networks.iter().enumerate() {
            if !networks.iter().any(|network| network.name == *name) {
                return refuse(format!("it declares no network `{name}`"));
            } else if self.networks[..at].iter().any(|(other, _)| other == name) {
                return refuse(format!("two models are named `{name}`"));
            }
        }
        let mut policies: Vec<&Policy> = Vec::new();
        for Network { name, equal_to, .. } in networks {
            let given = self.networks.iter().find(|(own, _)| own == name).map(|(_, policy)| policy);
            let first = (self.networks.is_empty() && policies.is_empty()).then_some(unnamed);
            policies.push(match (given.or(first), *equal_to) {
                (Some(own), Some(at)) if !is_same_file(own, policies[at]) => {
                    return refuse(format!(
                        "`{name}` is declared equal to `{}`, so it takes no model of its own",
                        networks[at].name
                    ));
                }
                (_, Some(at)) => policies[at],
                (Some(own), None) => own,
                (None, None) => {
                    return refuse(format!("no model is given for the network `{name}`"));
                }
            });
        }
        if policies.is_empty() { refuse("it declares no network".into()) } else { Ok(policies) }
    }
}

fn is_same_file(a: &Policy, b: &Policy) -> bool {
    let file = |policy: &Policy| policy.single().ok()?.1.path()?.canonicalize().ok();
    file(a).is_some() && file(a) == file(b)
}

/// What a verdict calls the models, such as `f=old.onnx g=new.onnx`.
fn name_of(networks: &[Network], policies: &[&Policy]) -> String {
    let own = networks.iter().zip(policies).filter(|(network, _)| network.equal_to.is_none());
    Vec::from_iter(own.map(|(network, policy)| format!("{}={}", network.name, policy.given_as)))
        .join(" ")
}

fn fitting(model: Model, network: &Network) -> Result<Model> {
    let ([inputs, outputs], own) = (network.shape(), [model.inputs(), model.outputs()]);
    if own == [inputs, outputs] {
        return Ok(model);
    }
    Err(Error::new(format!(
        "`{}` is declared with {inputs} inputs and {outputs} outputs, but the model has {} and {}",
        network.name, own[0], own[1]
    ))
    .fix("give the model that the query was written for"))
}
