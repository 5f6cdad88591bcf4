//! `sweep.html`, and the same tables and charts as files for a paper.

use acasxu_core::{Error, Result};
use acasxu_domain::numbers::{self, NONE, counted};
use askama::Template;
use base64::Engine;
use indexmap::IndexSet;

use super::charts::Drawn;
use crate::report::html::gaps::Gaps;
use crate::report::html::terms::{self, Explained};
use crate::report::{self, Table, latex, markdown};
use crate::results::{DEMO_NOTICE, Failure, Results};
use crate::sweep::{Point, SweepResults, Values, words};

type Named = (&'static str, Table);

/// The failures of one point, each with the point in the name of its step.
pub(crate) fn failures_at(values: &Values, failures: &[Failure]) -> Vec<Failure> {
    let named = |failure: &Failure| Failure {
        step: format!("{} ({})", failure.step, words(values)),
        ..failure.clone()
    };
    failures.iter().map(named).collect()
}

/// What a reader must know before trusting the tables.
pub(crate) fn caveats(results: &SweepResults) -> IndexSet<String> {
    let mut caveats = IndexSet::new();
    let points = || results.points.iter();
    for model in IndexSet::<_>::from_iter(points().flat_map(Point::unfinished)) {
        let count = points().filter(|point| point.unfinished().any(|name| name == model)).count();
        let count = counted(count, "point");
        caveats.insert(format!("Model {model} is unfinished at {count}, and is left out there."));
    }
    caveats.extend(points().flat_map(|point| report::caveats(&point.results)));
    caveats
}

fn failures(results: &SweepResults) -> Option<String> {
    let all = results.points.iter().flat_map(|at| failures_at(&at.values, &at.results.failures));
    Some(Vec::from_iter(all)).filter(|all| !all.is_empty()).map(|all| report::failure_list(&all))
}

/// The name and the content of each table as LaTeX, of all as Markdown, and of each chart.
pub(crate) fn files(
    results: &SweepResults,
    tables: &[Named],
    charts: &[Drawn],
) -> Result<Vec<(String, Vec<u8>)>> {
    let (mut files, mut summary) = (Vec::new(), vec![format!("# {}", title(results))]);
    summary.extend(results.demo.then(|| format!("**{DEMO_NOTICE}**")));
    summary.extend(caveats(results).iter().map(|caveat| format!("> {}", markdown::note(caveat))));
    summary.extend(failures(results).as_deref().map(markdown::verbatim));
    for (name, table) in tables {
        let text = latex(table, &format!("sweep-{name}"), results.demo);
        files.push((format!("{name}.tex"), text.into()));
        summary.push(markdown::table(table));
    }
    files.push(("summary.md".into(), (summary.join("\n\n") + "\n").into()));
    for Drawn { name, picture, .. } in charts {
        let contents =
            [("svg", picture.svg().into()), ("pdf", picture.pdf()?), ("png", picture.png()?)];
        files.extend(contents.map(|(extension, bytes)| (format!("{name}.{extension}"), bytes)));
    }
    Ok(files)
}

fn title(results: &SweepResults) -> String {
    let points = counted(results.points.len(), "point");
    format!("{} of {points}", if results.demo { "Demo sweep" } else { "ACAS Xu sweep" })
}

#[derive(Template)]
#[template(path = "sweep.html")]
struct SweepPage<'a> {
    results: &'a SweepResults,
    title: String,
    warnings: Vec<String>,
    tables: &'a [Named],
    /// Each chart, and its SVG in Base64.
    charts: Vec<(&'a Drawn, String)>,
    /// Each property once, as the first point that has it states it.
    properties: Vec<Explained<'a>>,
    sets: Vec<(&'a str, &'static str)>,
    /// Why a table or a chart is missing.
    gaps: Vec<String>,
    has_oracle: bool,
    /// Where the charts' files are.
    folder: &'a str,
    /// The values of each point, its folder, and each model's accuracy and violations.
    points: Vec<(String, &'a str, Vec<[String; 3]>)>,
}

pub(crate) fn page(
    results: &SweepResults,
    tables: &[Named],
    charts: &[Drawn],
    folder: &str,
) -> Result<String> {
    let encoded =
        |chart: &Drawn| base64::engine::general_purpose::STANDARD.encode(chart.picture.svg());
    let notice = results.demo.then(|| DEMO_NOTICE.into());
    let each = || results.points.iter().map(|point| &point.results);
    let mut seen = IndexSet::new();
    let mut properties = Vec::from_iter(each().flat_map(terms::properties));
    properties.retain(|property| seen.insert(property.label.clone()));
    let page = SweepPage {
        properties,
        sets: terms::sets(each()),
        gaps: gaps(results, tables),
        has_oracle: each().any(Results::has_oracle),
        results,
        title: title(results),
        warnings: notice.into_iter().chain(failures(results)).chain(caveats(results)).collect(),
        tables,
        charts: charts.iter().map(|chart| (chart, encoded(chart))).collect(),
        folder,
        points: results
            .points
            .iter()
            .map(|at| (words(&at.values), &*at.folder, rows(at)))
            .collect(),
    };
    page.render().map_err(Error::new)
}

fn gaps(results: &SweepResults, tables: &[Named]) -> Vec<String> {
    let has = |wanted| tables.iter().any(|(name, _)| *name == wanted);
    let why = match (has("models"), has("verdicts"), has("seeds"), has("changes")) {
        (false, ..) => {
            return vec![
                "No model is finished at any point, so there is nothing to compare.".into(),
            ];
        }
        (_, false, ..) => {
            Some("There are no verdicts, as no property applies in the sweep’s regions.")
        }
        (.., false, _) => Some(
            "Each setting ran with one seed, so there is no spread over seeds. \
             `--vary seed=1,2,3` gives one.",
        ),
        (.., false) => Some("No verdict changes with the seed."),
        _ => None,
    };
    let flights = results.points.iter().flat_map(|point| Gaps::of(&point.results).flights());
    Vec::from_iter(IndexSet::<_>::from_iter(why.map(String::from).into_iter().chain(flights)))
}

fn rows(point: &Point) -> Vec<[String; 3]> {
    let row = |model: &String| match point.trial(model).map(|trial| trial.totals) {
        Some(all) => {
            [model.clone(), numbers::rate(all.accuracy), all.verdicts.violated.to_string()]
        }
        None => [model, NONE, NONE].map(String::from),
    };
    point.models.iter().map(row).collect()
}
