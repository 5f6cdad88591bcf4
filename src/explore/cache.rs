//! Keeps the last few models in memory, so that a slider never waits for a file.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::acas::Region;
use crate::model::Model;
use crate::plot::Models;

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
