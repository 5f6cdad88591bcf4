//! Finding the policy that a user names. Every command and Python go through this.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result};
use acasxu_domain::acas::policy::{DEMO, REGION};
use acasxu_domain::{ImportOptions, NETWORK, Policy, Region};
use serde::Deserialize;

use super::config::{self, Request};
use super::store::Folder;
use super::{last, stored, usual_config};
use crate::operations::{Oracle, Regions, demo_policy, network_policy};

const HEADING: &str = "Finding models";

/// Where the models that have names are, and which of their regions are wanted.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default)]
pub struct Lookup {
    /// The region to work on, such as 1_1 [default: the model's own, or all]
    #[arg(long, value_name = "REGION", conflicts_with = "regions", help_heading = HEADING)]
    pub region: Option<Regions>,

    /// Several regions to work on, such as 1_1,2_9 or '3_*'
    #[arg(long, value_name = "LIST", help_heading = HEADING)]
    pub regions: Option<Regions>,

    /// The study's settings [default: ./pipeline.toml, or else the built-in ones]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    pub config: Option<PathBuf>,

    /// The study's output folder [default: `out` in the config]
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    pub out: Option<PathBuf>,

    /// A folder that holds the ONNX networks, so that none is downloaded
    #[arg(long, value_name = "DIR", env = "ACASXU_NETWORKS", help_heading = HEADING)]
    pub networks: Option<PathBuf>,
}

/// What a model's name stands for. A path that exists wins over a name.
#[derive(PartialEq)]
enum Kind {
    Path,
    Network,
    Demo,
    OfRun,
}

impl Kind {
    fn of(name: &Path) -> Self {
        let text = name.to_string_lossy();
        match &*text {
            _ if name.symlink_metadata().is_ok() || text.contains(REGION) => Self::Path,
            NETWORK => Self::Network,
            DEMO => Self::Demo,
            _ if text.contains(|c| c == '.' || std::path::is_separator(c)) => Self::Path,
            _ => Self::OfRun,
        }
    }
}

impl Lookup {
    /// The regions that are wanted, if any are named.
    pub fn wanted_regions(&self) -> Option<&[Region]> {
        self.region.as_ref().or(self.regions.as_ref()).map(|regions| &regions.0[..])
    }

    /// The part of `policy` that serves the wanted regions.
    pub fn narrow(&self, policy: Policy) -> Result<Policy> {
        self.wanted_regions().map(|regions| policy.select(regions)).unwrap_or(Ok(policy))
    }

    /// The policy that `name` stands for, in the wanted regions. The name is a file, a folder, a
    /// path with `{region}` in it, `network`, `demo`, or the name of a model in the output folder.
    /// `reading` says how to read the files at a path.
    pub fn open(&self, name: &Path, reading: &ImportOptions) -> Result<Policy> {
        self.narrow(self.find(name, reading)?)
    }

    /// As [`Self::open`], with all the regions that it has.
    pub fn find(&self, name: &Path, reading: &ImportOptions) -> Result<Policy> {
        match Kind::of(name) {
            Kind::Path => Policy::at_path(name, reading),
            Kind::Network => Ok(network_policy(self.networks.as_deref())),
            Kind::Demo => Ok(demo_policy()),
            Kind::OfRun => self.of_run(name),
        }
    }

    /// The oracle that is `given`, or else the usual one.
    pub fn oracle(&self, given: Option<Policy>) -> Oracle {
        Oracle { policy: given, networks: self.networks.clone() }
    }

    /// Refuses `reading` if none of the models with these `names` is a file. An oracle takes none.
    pub fn check_reading<'a>(
        names: impl IntoIterator<Item = &'a Path>,
        reading: &ImportOptions,
    ) -> Result<()> {
        let has_path = names.into_iter().any(|name| Kind::of(name) == Kind::Path);
        if *reading != ImportOptions::default() && !has_path {
            return Err(Error::new(
                "the flags for reading a model are for files, and none is named",
            )
            .fix("leave them out: `network`, `demo` and the models of a run need none"));
        }
        Ok(())
    }

    /// Refuses `reading`, `config` and `out` if none of the models with these `names` uses them.
    pub fn check_used<'a>(
        &self,
        mut names: impl Iterator<Item = &'a Path> + Clone,
        reading: &ImportOptions,
    ) -> Result<()> {
        Self::check_reading(names.clone(), reading)?;
        let flag = self.config.as_ref().map(|_| "config").or(self.out.as_ref().map(|_| "out"));
        match flag.filter(|_| !names.any(|name| Kind::of(name) == Kind::OfRun)) {
            Some(flag) => {
                Err(Error::new(format!("--{flag} finds the models of a run, and none is named"))
                    .fix("leave it out, or give a model by its name in the run, such as `paper`"))
            }
            None => Ok(()),
        }
    }

    /// Which release made the run's models, if another did and one of `names` is among them.
    pub fn release_note<'a>(&self, mut names: impl Iterator<Item = &'a Path>) -> Option<String> {
        names.find(|name| Kind::of(name) == Kind::OfRun)?;
        last::results(&self.folder().ok()?).ok()?.release_note()
    }

    fn folder(&self) -> Result<Folder> {
        let (config, out) = (self.config.clone().or_else(usual_config), self.out.clone());
        Ok(Folder::new(config::out(&Request { config, out, ..Request::default() })?))
    }

    fn of_run(&self, name: &Path) -> Result<Policy> {
        let folder = self.folder()?;
        let results = folder.path(last::RESULTS).exists().then(|| last::results(&folder));
        let policies = stored::policies(folder.root(), &results.transpose()?.unwrap_or_default())?;
        let names = [acasxu_plot::names(&policies), vec![NETWORK.into(), DEMO.into()]].concat();
        policies.into_iter().find(|policy| name == &policy.name).ok_or_else(|| {
            let out = folder.root().display();
            Error::new(format!("there is no such file, and no model of this name in {out}"))
                .of_kind(acasxu_core::error::ErrorKind::Io)
                .in_file(name)
                .fix(format!("check the path, or use one of: {}", names.join(", ")))
        })
    }
}
