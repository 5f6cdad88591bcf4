//! The steps that draw a region's samples, and that write them to files.

use acasxu_core::Result;
use acasxu_domain::Region;
use acasxu_domain::acas::sampler::Samples;
use acasxu_formats::data::samples::SampleFormat;

use super::task::{Action, Done, Task};
use super::work::Work;
use crate::pipeline::event::{Event, Stage};
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::results::{Results, SampleRecord};

pub(super) fn tasks(study: &Study) -> Vec<Task<'_>> {
    let mut tasks = Vec::new();
    for region in Region::all() {
        tasks.push(Task::new(Stage::Sample, "sample".into(), Key::samples(region), Draw(region)));
        if let Some(format) = study.config.sample.write {
            let key = Key::new(format!("sample/{}", format.extension()), region);
            let task = Task::new(Stage::Sample, "write samples".into(), key, Write(region, format));
            tasks.push(Task { uses_samples: true, ..task });
        }
    }
    tasks
}

struct Draw(Region);

impl Action for Draw {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        study.sample_inputs(self.0)
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let Samples { train, test, report } = &*work.samples(self.0)?;
        let record = SampleRecord { region: self.0, report: report.clone(), files: Vec::new() };
        let words = match &report.from {
            Some(_) => format!("{} rows, {} held out", train.len() + test.len(), test.len()),
            None => format!("{} rows, {} redrawn", train.len() + test.len(), report.redraws),
        };
        for note in &report.notes {
            (work.observer)(Event::Note(&format!("the rows of {}: {note}", self.0)));
        }
        Ok(Done { product: Product::Samples(record.into()), files: Written::new(), words })
    }

    fn report(&self, _: &Study, entry: Entry, results: &mut Results) {
        if let Product::Samples(record) = entry.product {
            results.samples.push(*record);
        }
    }
}

struct Write(Region, SampleFormat);

impl Action for Write {
    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let Self(region, format) = *self;
        let Samples { train, test, .. } = &*work.samples(region)?;
        let mark = if work.study.request.demo { ".demo-not-acas-xu" } else { "" };
        let name = |half| format!("samples/{region}{mark}.{half}.{}", format.extension());
        let names = ["train", "test"].map(name);
        names.iter().try_for_each(|name| work.study.check_is_no_source(name, region))?;
        let files = work.study.folder.write_through(&names, work.observer, |paths| {
            format.write(&paths[0], train)?;
            format.write(&paths[1], test)
        })?;
        Ok(Done { product: Product::Files, files, words: names.join(", ") })
    }

    fn report(&self, _: &Study, entry: Entry, results: &mut Results) {
        if let Some(record) = results.samples.iter_mut().find(|record| record.region == self.0) {
            record.files.extend(entry.files.into_keys());
        }
    }

    fn inputs(&self, _: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        Ok(Inputs::default())
    }
}
