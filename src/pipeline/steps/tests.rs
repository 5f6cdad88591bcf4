//! Steps of one region that follow a step of several.

use std::path::Path;
use std::sync::Mutex;

use acasxu_core::{Error, Result};

use super::plan::{Plan, all_tasks};
use super::runner::carry_out;
use super::task::{Action, Done, Task};
use super::work::Work;
use crate::pipeline::config::{Override, Part, Request};
use crate::pipeline::event::{Event, Stage};
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::results::Results;

/// Writes a text to a file, and fails if the text is empty.
struct Note(String, &'static str);

impl Action for Note {
    fn inputs(&self, _: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        Ok(Inputs::default().value("text", self.1))
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let text = Some(self.1).filter(|text| !text.is_empty()).ok_or(Error::new("no text"))?;
        let hash = work.study.folder.write(&self.0, text.as_bytes(), work.observer)?;
        let files = Written::from([(self.0.clone(), hash)]);
        Ok(Done { product: Product::Files, files, words: String::new() })
    }

    fn report(&self, _: &Study, _: Entry, _: &mut Results) {}
}

/// The steps that finish, but for the study's own, when `pool` needs the model of each region
/// and each region's `follow` needs `pool`.
fn finished(out: &Path, part: Part, trees: &str, pooled: &'static str) -> Vec<String> {
    let sets = ["regions=1_1,3_3", "sample.count=500", "model.paper.depth=2", "map=[]", trees];
    let overrides = sets.map(|set| Override::parse(set).unwrap()).into();
    let request =
        Request { demo: true, out: Some(out.into()), overrides, part, ..Request::default() };
    let study = Study::new(request).unwrap();
    let regions = &study.config.regions.0;
    let pool = Key::new("test/pool".into(), None);
    let mut tasks = all_tasks(&study);
    tasks.push(Task {
        regions: regions.clone(),
        needs: regions.iter().map(|&region| Key::model("paper", region)).collect(),
        ..Task::new(Stage::Evaluate, "pool".into(), pool.clone(), Note("pool".into(), pooled))
    });
    for &region in regions {
        let (key, note) = (Key::new("test/follow".into(), region), Note(region.into(), "next"));
        tasks.push(Task {
            needs: vec![pool.clone()],
            ..Task::new(Stage::Evaluate, "follow".into(), key, note)
        });
    }
    let steps = Mutex::new(Vec::new());
    let hear = |event: Event<'_>| match event {
        Event::Finished(step, "") => steps.lock().unwrap().push(step.to_string()),
        Event::Failed(step, _) => steps.lock().unwrap().push(format!("{step} failed")),
        _ => {}
    };
    let plan = Plan::of(tasks, &study, Some(Stage::Evaluate)).unwrap();
    carry_out(&[(&study, &plan)], 2, &hear).unwrap();
    let mut steps = steps.into_inner().unwrap();
    // Regions finish in any order.
    steps
        .chunk_by_mut(|a, b| a.starts_with("follow") && b.starts_with("follow"))
        .for_each(<[_]>::sort);
    steps
}

#[test]
fn steps_wait_for_a_step_of_several_regions_and_rerun_only_if_it_gave_something_else() {
    let folder = tempfile::tempdir().unwrap();
    let run = |part, trees: u8, pooled| {
        finished(folder.path(), part, &format!("model.paper.trees={trees}"), pooled)
    };
    let all = ["pool", "follow 1_1", "follow 3_3"];
    for number in [1, 2] {
        assert!(run(Part::Shard { number, of: 2 }, 1, "a").is_empty());
    }
    assert_eq!(run(Part::Gather, 1, "a"), all);
    assert!(run(Part::Whole, 1, "a").is_empty());
    assert_eq!(run(Part::Whole, 2, "a"), ["pool"]);
    assert_eq!(run(Part::Whole, 2, ""), ["pool failed"]);
    assert_eq!(run(Part::Whole, 2, "b"), all);
}
