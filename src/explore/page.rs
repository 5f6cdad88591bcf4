//! The explorer's one page.

use askama::Template;

use super::{Explorer, view};
use crate::acas::{Advisory, Region};
use crate::error::{Error, Result};
use crate::plot;

pub(super) const SCRIPT: &str = include_str!("../../templates/explore.js");
pub(super) const STYLE: &str =
    concat!(include_str!("../../templates/base.css"), include_str!("../../templates/explore.css"));

#[derive(Template)]
#[template(path = "explore.html")]
struct Page<'a> {
    notice: Option<&'a str>,
    regions: Vec<Region>,
    /// Each name with its label.
    models: Vec<(&'a str, &'a str)>,
    /// Each query with its label.
    witnesses: Vec<(String, String)>,
    advisories: [Advisory; Advisory::COUNT],
}

pub(super) fn render(Explorer { results, models, .. }: &Explorer) -> Result<String> {
    let witnesses = results.verdicts.iter().filter_map(|verdict| {
        let property = plot::property_symbol(&verdict.property);
        let label = format!("{property} in {}, {}", verdict.region?, verdict.model);
        Some((view::witness_query(verdict)?, label))
    });
    let page = Page {
        notice: models.demo.then_some(plot::DEMO_NOTICE),
        regions: results.regions(),
        models: models
            .names
            .iter()
            .map(|n| (n.as_str(), plot::model_label(n, models.demo)))
            .collect(),
        witnesses: witnesses.collect(),
        advisories: Advisory::ALL,
    };
    page.render().map_err(Error::new)
}
