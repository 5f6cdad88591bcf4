//! The step that maps the speeds at which one model, or the oracle, is proved never to collide.

use acasxu_core::Result;
use acasxu_domain::{NETWORK, Region};
use acasxu_plot::{self as plot, Layout};

use super::simulate::{covers, flyers, policy};
use super::task::{Action, Done, Task};
use super::work::Work;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product};
use crate::pipeline::study::Study;
use crate::results::Results;

fn regions(study: &Study) -> Vec<Region> {
    study.config.reaches.settings.regions()
}

pub(super) fn tasks(study: &Study) -> impl Iterator<Item = Task<'_>> {
    let is_asked = |name: &&str| study.config.reaches.models.iter().any(|asked| asked == name);
    let needed = regions(study);
    let covered = if covers(study, &needed) { needed.clone() } else { Vec::new() };
    flyers(study, &needed).into_iter().filter(is_asked).map(move |name| {
        let key = Key::new(format!("reach/{name}"), None);
        let task = Task::new(Stage::Reach, format!("reach {name}"), key, Prove { name });
        let needs = needed.iter().filter(|_| name != NETWORK).map(|&at| Key::model(name, at));
        Task { needs: needs.collect(), regions: covered.clone(), ..task }
    })
}

/// The line that says what a run for `goal` cannot map.
pub(crate) fn skipped_reaches(study: &Study, goal: Stage) -> Option<String> {
    let regions = regions(study);
    let able = if covers(study, &regions) { flyers(study, &regions) } else { Vec::new() };
    let asked = study.config.reaches.models.iter().map(String::as_str);
    let list = Vec::from_iter(asked.filter(|name| !able.contains(name))).join(", ");
    let needed =
        if study.config.reaches.settings.vertical { "all regions" } else { "the regions *_1" };
    ([Stage::Reach, Stage::Report].contains(&goal) && !list.is_empty())
        .then(|| format!("no map of the speeds for {list} (the proof needs {needed})"))
}

struct Prove<'a> {
    name: &'a str,
}

impl Action for Prove<'_> {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        let settings = &study.config.reaches.settings;
        let [v_own, v_int] = settings.speeds()?.map(plot::speeds);
        let inputs = (study.reading_inputs(self.name))
            .value("reach.v_own", v_own)
            .value("reach.v_int", v_int)
            .value("reach.vertical", settings.vertical.to_string())
            .value(
                "reach.guard",
                settings.guard.map_or("none".into(), |it| it.margin().to_string()),
            )
            .value(
                "reach.timeout",
                settings.time_limit().map_or("none".into(), |it| format!("{it:?}")),
            );
        regions(study)
            .into_iter()
            .try_fold(inputs, |all, at| Ok(all.and(study.oracles.inputs(at)?)))
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let study = work.study;
        let policy = policy(self.name, &regions(study), study, work.journal)?;
        let settings = &study.config.reaches.settings;
        let map = settings.survey(&policy, &study.request.cancel, &|share| work.advance(share))?;
        let picture = plot::speed_map(&map, study.request.demo, &Layout::default());
        let stem = plot::file_stem(self.name);
        let names = ["svg", "png", "pdf"].map(|end| format!("maps/reach/{stem}.{end}"));
        let files = study.folder.write_through(&names, work.observer, |paths| {
            paths.iter().try_for_each(|path| picture.write(path))
        })?;
        let words = format!("{}, {} proved", map.verdict.name(), plot::speed_shares(&map)[0]);
        Ok(Done { product: Product::Reach(map.into()), files, words })
    }

    fn report(&self, _: &Study, entry: Entry, results: &mut Results) {
        if let Product::Reach(map) = entry.product {
            results.reach.push(*map);
            results.reach_pictures.extend(entry.files.into_keys());
        }
    }
}
