//! The step that draws what the flights through one set of encounters came to.

use acasxu_core::{Error, Result, files};
use acasxu_domain::simulate::{CloseCall, Source};
use acasxu_domain::{NETWORK, Region, Simulation};
use acasxu_plot::{self as plot, Course, EncounterPicture, Layout};

use super::simulate::{covers, flyers, key, policy};
use super::task::{Action, Done, Task};
use super::work::Work;
use crate::operations::flight_pictures::encounter_title;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::report::phrases;
use crate::results::Results;

pub(super) fn tasks(study: &Study) -> impl Iterator<Item = Task<'_>> {
    study.config.flights.sources.iter().filter(|(_, at)| !flyers(study, at).is_empty()).map(
        |(source, regions)| {
            let names = flyers(study, regions);
            let mut needs: Vec<Key> = names.iter().map(|name| key(name, source)).collect();
            for name in names.iter().filter(|&&name| name != NETWORK) {
                needs.extend(regions.iter().map(|&region| Key::model(name, region)));
            }
            let words = format!("draw the encounters of {}", source.name());
            let own_key = Key::new(format!("encounters/{}", source.name()), None);
            let task = Task::new(Stage::Simulate, words, own_key, Draw { names, source, regions });
            let regions = if covers(study, regions) { regions.clone() } else { Vec::new() };
            Task { needs, regions, ..task }
        },
    )
}

struct Draw<'a> {
    names: Vec<&'a str>,
    source: &'a Source,
    regions: &'a [Region],
}

impl Draw<'_> {
    fn simulations(&self, journal: &Journal) -> Vec<Simulation> {
        let flown = |name: &&str| match journal.entry(&key(name, self.source))?.product {
            Product::Simulation(found) => Some(*found),
            _ => None,
        };
        self.names.iter().filter_map(flown).collect()
    }
}

impl Action for Draw<'_> {
    fn inputs(&self, study: &Study, journal: &Journal, _: Option<&Product>) -> Result<Inputs> {
        let flights = serde_json::to_vec(&self.simulations(journal)).map_err(Error::new)?;
        let inputs = Inputs::default().hash("the flights", &files::sha256(flights));
        self.regions.iter().try_fold(inputs, |all, &at| Ok(all.and(study.oracles.inputs(at)?)))
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (study, set, layout) = (work.study, self.source.name(), &Layout::default());
        let (demo, conditions) = (study.request.demo, &study.config.flights.conditions);
        let simulations = self.simulations(work.journal);
        let mut pictures = vec![
            ("separation".to_owned(), plot::separation_chart(&simulations, demo, layout)),
            ("nmacs".to_owned(), plot::nmac_map(&simulations, demo, layout)?),
        ];
        // An encounter that is the worst for several policies is drawn once.
        let mut worst: Vec<(Vec<&str>, &CloseCall, Vec<Course>)> = Vec::new();
        for each in &simulations {
            let Some(call) = each.worst.first() else { continue };
            match worst.iter_mut().find(|other| other.1.id == call.id) {
                Some((names, ..)) => names.push(&each.model),
                None => worst.push((vec![&each.model], call, Vec::new())),
            }
        }
        // One policy at a time, as each may have 45 models.
        for name in &self.names {
            let policy = policy(name, self.regions, study, work.journal)?;
            for (_, call, courses) in &mut worst {
                courses.push(Course::fly(&policy, &call.start, conditions)?);
            }
        }
        for (names, call, courses) in &worst {
            let labels = phrases::listed(names.iter().map(|name| plot::model_label(name, demo)));
            let title = format!("{}: the worst for {labels}", encounter_title(set, &call.id));
            let picture = EncounterPicture::new(title, &call.start, conditions, courses, demo);
            pictures.push((format!("worst-{}", names[0]), picture.draw(layout)));
        }

        let (folder, mut files) =
            (format!("maps/encounters/{}/", plot::file_stem(set)), Written::new());
        for (name, picture) in &pictures {
            let names =
                ["svg", "pdf"].map(|end| format!("{folder}{}.{end}", plot::file_stem(name)));
            files.extend(study.folder.write_through(&names, work.observer, |paths| {
                paths.iter().try_for_each(|path| picture.write(path))
            })?);
        }
        Ok(Done { product: Product::Files, files, words: folder })
    }

    fn report(&self, _: &Study, entry: Entry, results: &mut Results) {
        results.encounter_pictures.extend(entry.files.into_keys());
    }
}
