//! Keeps the last few models in memory, so that a slider never waits for a file.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::acas::Region;
use crate::error::Result;
use crate::model::Model;
use crate::plot::Models;
use crate::simulate::Policy;

const KEPT: usize = 12;

type Key = (String, Option<Region>);

pub(super) fn remembering(Models { names, demo, load }: Models<'static>) -> Models<'static> {
    let recent: Mutex<VecDeque<(Key, Option<Arc<Model>>)>> = Mutex::default();
    let remembered = move |name: &str, region| {
        let key = (name.to_owned(), region);
        let mut recent = recent.lock().unwrap_or_else(PoisonError::into_inner);
        let place = recent.iter().position(|(kept, _)| *kept == key);
        let subject = match place.and_then(|place| recent.remove(place)) {
            Some((_, subject)) => subject,
            None => load(name, region)?,
        };
        recent.push_front((key, subject.clone()));
        recent.truncate(KEPT);
        Ok(subject)
    };
    Models { names, demo, load: Box::new(remembered) }
}

/// The two policies that were flown last. Out of plane, each may need more models than are kept.
#[derive(Default)]
pub(super) struct Policies(Mutex<VecDeque<Policy>>);

impl Policies {
    pub fn get(&self, name: &str, regions: &[Region], models: &Models) -> Result<Policy> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place = recent.iter().position(|policy| policy.name() == name);
        let kept = place.and_then(|place| recent.remove(place));
        let policy = Policy::load(name, regions, |region| {
            let known = kept.as_ref().and_then(|policy| policy.model(region)).cloned();
            known.map_or_else(|| (models.load)(name, Some(region)), |model| Ok(Some(model)))
        })?;
        recent.push_front(policy.clone());
        recent.truncate(2);
        Ok(policy)
    }
}
