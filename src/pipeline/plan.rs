//! The steps of a region, what each depends on, and which are out of date.

use super::CUSTOM;
use super::config::{ModelSettings, Recipe, Trainer};
use super::event::{Stage, Step};
use super::journal::{Budget, Inputs, Journal, Product};
use super::study::{Study, applying};
use crate::acas::Region;
use crate::acas::specification::Specification;
use crate::error::{Error, Result};
use crate::files;
use crate::formats::data::samples::SampleFormat;
use crate::results::{Answer, ModelRecord};

/// Something to do in a region.
#[derive(Clone, Copy)]
pub(super) enum Task<'a> {
    Sample,
    WriteSamples(SampleFormat),
    Build(&'a ModelSettings),
    Evaluate(&'a ModelSettings),
    Verify(&'a ModelSettings, &'a Specification),
}

impl<'a> Task<'a> {
    /// Its name in the region's journal.
    pub fn id(self) -> String {
        match self {
            Self::Sample => "sample".into(),
            Self::WriteSamples(format) => format!("sample/{}", format.extension()),
            Self::Build(model) => model_id(&model.name),
            Self::Evaluate(model) => format!("evaluate/{}", model.name),
            Self::Verify(model, each) => format!("verify/{}/{}", model.name, each.property.name()),
        }
    }

    pub fn stage(self) -> Stage {
        match self {
            Self::Sample | Self::WriteSamples(_) => Stage::Sample,
            Self::Build(_) => Stage::Train,
            Self::Evaluate(_) => Stage::Evaluate,
            Self::Verify(..) => Stage::Verify,
        }
    }

    /// The name of the model that must be made first.
    pub fn needs_model(self) -> Option<&'a str> {
        match self {
            Self::Sample | Self::WriteSamples(_) => None,
            Self::Build(model) => model.original(),
            Self::Evaluate(model) | Self::Verify(model, _) => Some(&model.name),
        }
    }

    pub fn needs_samples(self) -> bool {
        match self {
            Self::Sample | Self::WriteSamples(_) | Self::Evaluate(_) => true,
            Self::Build(model) => matches!(model.recipe, Recipe::Train { .. }),
            Self::Verify(..) => false,
        }
    }

    pub fn step(self, region: Region, reason: String) -> Step {
        let action = match self {
            Self::Sample => "sample".into(),
            Self::WriteSamples(_) => "write samples".into(),
            Self::Build(ModelSettings { name, recipe, .. }) => match recipe {
                Recipe::Train { .. } => format!("train {name}"),
                Recipe::Import { .. } => format!("import {name}"),
                Recipe::Repair { from, .. } => format!("repair {from} as {name}"),
            },
            Self::Evaluate(model) => format!("evaluate {}", model.name),
            Self::Verify(model, _) => format!("verify {}", model.name),
        };
        let property = match self {
            Self::Verify(_, each) => Some(each.property.name().to_owned()),
            _ => None,
        };
        Step { stage: self.stage(), action, property, region: Some(region), reason }
    }
}

fn model_id(name: &str) -> String {
    format!("model/{name}")
}

/// The model of this name that was last made in the journal's region.
pub(super) fn model_in<'a>(journal: &'a Journal, name: &str) -> Option<&'a ModelRecord> {
    match journal.product(&model_id(name))? {
        Product::Model(record) => Some(record),
        _ => None,
    }
}

/// A region's tasks, sorted into those that are up to date and those that are not.
pub(super) struct RegionPlan<'a> {
    pub region: Region,
    pub journal: Journal,
    pub done: Vec<Task<'a>>,
    pub pending: Vec<(Task<'a>, Step)>,
}

impl RegionPlan<'_> {
    /// Whether the model of this name is still to be made.
    pub fn builds(&self, name: &str) -> bool {
        self.pending.iter().any(|(task, _)| matches!(task, Task::Build(new) if new.name == name))
    }
}

impl Study {
    pub(super) fn plan_regions(
        &self,
        regions: &[Region],
        stage: Stage,
        forced: &[Stage],
    ) -> Result<Vec<RegionPlan<'_>>> {
        use rayon::prelude::*;
        regions.par_iter().map(|&region| self.plan_region(region, stage, forced)).collect()
    }

    fn plan_region(
        &self,
        region: Region,
        stage: Stage,
        forced: &[Stage],
    ) -> Result<RegionPlan<'_>> {
        let journal = Journal::open(&self.folder, &region.to_string())?;
        let mut plan = RegionPlan { region, journal, done: Vec::new(), pending: Vec::new() };
        for task in self.tasks(region, stage) {
            let reason = match task.needs_model().filter(|name| plan.builds(name)) {
                Some(_) if plan.journal.get(&task.id()).is_none() => {
                    Some(plan.journal.why_absent().into())
                }
                Some(name) => Some(format!("model {name} is made again")),
                None => self.reason(task, region, &plan.journal, forced).unwrap_or_else(|error| {
                    Some(error.to_string().lines().next().unwrap_or_default().into())
                }),
            };
            match reason {
                Some(reason) => plan.pending.push((task, task.step(region, reason))),
                None => plan.done.push(task),
            }
        }
        Ok(plan)
    }

    /// What `stage` asks for in a region, each task after those that it needs.
    fn tasks(&self, region: Region, stage: Stage) -> Vec<Task<'_>> {
        let asks_for = |part| stage == part || stage == Stage::Report;
        let is_wanted = |model: &&ModelSettings| match stage {
            Stage::Fetch | Stage::Sample => false,
            Stage::Plot => model.serves(region) && self.is_mapped(&model.name, region),
            _ => model.serves(region),
        };
        let mut tasks = Vec::new();
        for model in self.config.models.iter().filter(is_wanted) {
            tasks.push(Task::Build(model));
            if asks_for(Stage::Evaluate) {
                tasks.push(Task::Evaluate(model));
            }
            if asks_for(Stage::Verify) {
                let applying = applying(&self.specifications, region);
                tasks.extend(applying.map(|each| Task::Verify(model, each)));
            }
        }
        let writes = self.config.sample.write.filter(|_| asks_for(Stage::Sample));
        tasks.splice(..0, writes.map(Task::WriteSamples));
        if stage == Stage::Sample || tasks.iter().any(|task| task.needs_samples()) {
            tasks.insert(0, Task::Sample);
        }
        tasks
    }

    /// Why `task` must run, given that the models in the journal are up to date.
    pub(super) fn reason(
        &self,
        task: Task<'_>,
        region: Region,
        journal: &Journal,
        forced: &[Stage],
    ) -> Result<Option<String>> {
        let (id, budget) = (task.id(), self.budget());
        let before = journal.product(&id);
        if before.is_none() {
            return Ok(Some(journal.why_absent().into()));
        }
        let inputs = self.inputs(task, region, journal, before)?;
        Ok(journal.reason(&id, &inputs, &self.folder).or_else(|| match before {
            Some(Product::Verdict(_, Some(spent))) if budget.exceeds(spent) => {
                Some("it was unknown, and the budget has grown".into())
            }
            _ => forced.contains(&task.stage()).then(|| "--force".into()),
        }))
    }

    pub(super) fn budget(&self) -> Budget {
        let options = self.config.verify_options();
        Budget { seconds: options.timeout.map(|t| t.as_secs_f64()), nodes: options.node_budget }
    }

    /// All that `task` depends on. A violation depends on more than other verdicts do, so what
    /// the task gave is taken into account.
    pub(super) fn inputs(
        &self,
        task: Task<'_>,
        region: Region,
        journal: &Journal,
        product: Option<&Product>,
    ) -> Result<Inputs> {
        let mut inputs = Inputs::new();
        if let Some(name) = task.needs_model() {
            let hash = model_in(journal, name).map(|model| model.sha256.as_str());
            inputs = inputs.hash(format!("model {name}"), hash.unwrap_or_default());
        }
        if task.needs_samples() {
            inputs = inputs.and(self.sample_inputs(region)?);
        }
        Ok(match task {
            Task::Sample | Task::WriteSamples(_) => inputs,
            Task::Build(model) => inputs.and(self.model_inputs(model, region)?),
            Task::Evaluate(model) => inputs.and(reading_inputs(model)),
            Task::Verify(model, specification) => {
                let inputs = inputs
                    .and(reading_inputs(model))
                    .and(property_inputs([specification], "property"))
                    .value("seed", self.config.seed)
                    .settings("verify.engine", &self.config.verify.engine);
                match product {
                    Some(Product::Verdict(record, _)) if record.verdict == Answer::Violated => {
                        inputs
                            .and(self.oracles.inputs(region)?)
                            .value("verify.measure_nodes", self.config.verify.measure_nodes.0)
                    }
                    _ => inputs,
                }
            }
        })
    }

    fn sample_inputs(&self, region: Region) -> Result<Inputs> {
        Ok(property_inputs(applying(&self.rejected, region), "rejected property")
            .and(self.oracles.inputs(region)?)
            .value("seed", self.config.seed)
            .value("sample.count", self.config.sample.count.0)
            .value("sample.train_fraction", self.config.sample.train_fraction))
    }

    /// What a model depends on, apart from its samples and the model that it repairs.
    pub(super) fn model_inputs(&self, model: &ModelSettings, region: Region) -> Result<Inputs> {
        let key = format!("model.{}", model.name);
        let properties = || property_inputs(applying(&self.specifications, region), "property");
        let inputs = Inputs::default().value("--demo", self.demo);
        Ok(match &model.recipe {
            Recipe::Repair { .. } => inputs.and(properties()),
            Recipe::Import { pattern, options } => {
                let hash = self.hashes.of(&self.path(pattern, region))?;
                inputs.hash("the imported file", &hash).settings(&key, options)
            }
            Recipe::Train { learner, trainer, extra } => {
                let mut inputs = inputs
                    .value(format!("{key}.learner"), learner)
                    .settings(&format!("{key}.sample"), extra);
                if extra.uses_properties() {
                    inputs = inputs.and(properties());
                }
                if learner == CUSTOM {
                    let program = std::env::current_exe().map_err(Error::new)?;
                    inputs = inputs.hash("the program", &self.hashes.of(&program)?);
                }
                match trainer {
                    Trainer::Linked(_, settings) => inputs.settings(&key, settings),
                    Trainer::Command(command, options) => {
                        for name in command.watched(&self.config.base, region) {
                            let hash = self.hashes.of(&self.config.base.join(&name))?;
                            inputs = inputs.hash(name, &hash);
                        }
                        inputs.settings(&key, command).settings(&key, options)
                    }
                }
            }
        })
    }
}

/// A network is stored as it came, so its file alone does not say which function it is.
pub(super) fn reading_inputs(model: &ModelSettings) -> Inputs {
    match &model.recipe {
        Recipe::Import { options, .. } => {
            Inputs::default().settings(&format!("model.{}", model.name), options)
        }
        _ => Inputs::default(),
    }
}

/// Only what a property means counts, not how its file words it.
fn property_inputs<'a>(all: impl IntoIterator<Item = &'a Specification>, role: &str) -> Inputs {
    all.into_iter().fold(Inputs::default(), |inputs, Specification { property, .. }| {
        let meaning = files::sha256(format!("{:?}", property.cases()));
        inputs.hash(format!("{role} {}", property.name()), &meaning)
    })
}
