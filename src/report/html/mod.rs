//! `report.html`: one file that opens offline, and reads the same without its script.

mod accuracy;
pub(crate) mod columns;
mod encounters;
pub(crate) mod gaps;
mod pictures;
pub(crate) mod terms;
mod verdicts;

use std::ops::Range;
use std::path::Path;

use acasxu_core::{Error, Result};
use acasxu_domain::acas::networks;
use acasxu_domain::{Advisory, NETWORK};
use acasxu_plot as plot;
use askama::Template;
use base64::Engine;
use sha2::{Digest, Sha256};

use super::Table;
use crate::results::{DEMO_NOTICE, Results};
use accuracy::Accuracy;
use encounters::SetPictures;
use gaps::Gaps;
use pictures::{Album, Picture};
use terms::Explained;
use verdicts::{Card, Cell, Grid, Mark};

const SCRIPT: &str = include_str!("../../../templates/report.js");

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    results: &'a Results,
    notice: Option<&'a str>,
    oracle: &'a str,
    caveats: Vec<String>,
    failures: Option<String>,
    /// How many verdicts have a proof, and the command that checks those.
    proofs: Option<(String, String)>,
    table_3: Table,
    violations: Table,
    samples: Table,
    /// The tables that compare models.
    tables: Vec<Table>,
    properties: Vec<Explained<'a>>,
    /// The properties of each grid of verdicts, where all would not fit across a sheet of paper.
    bands: Vec<Range<usize>>,
    gaps: Gaps<'a>,
    grids: Vec<Grid<'a>>,
    cards: Vec<Card<'a>>,
    accuracies: Vec<Accuracy<'a>>,
    maps: Vec<Picture>,
    flights: Table,
    /// Each set of encounters, and what it is.
    set_meanings: Vec<(&'a str, &'static str)>,
    sets: Vec<SetPictures>,
    reach: Table,
    speed_maps: Vec<Picture>,
    /// Whose model `paper` is.
    provenance: Option<String>,
    has_published_networks: bool,
    script: &'a str,
    /// The hash by which the page's policy allows that script and no other.
    script_hash: String,
}

/// The report on `results`, whose pictures are files under `out`.
pub(crate) fn render(results: &Results, out: &Path) -> Result<String> {
    let mut album = Album::new(out);
    let models = results.model_names();
    let properties = terms::properties(results);
    let widths = Vec::from_iter(properties.iter().map(|each| each.label.chars().count().max(3)));
    // A browser hashes a script with plain line ends, whatever a checkout on Windows has.
    let script = &SCRIPT.replace('\r', "");
    let tables = [super::comparison(results), super::repair_table(results)];
    let mut grids = Vec::from_iter(
        models
            .iter()
            .chain(results.has_oracle().then_some(&NETWORK))
            .map(|model| Grid::of(results, model)),
    );
    grids.retain(|grid| grid.has_verdicts() || grid.nmacs.is_some());
    let report = Report {
        results,
        notice: results.demo.then_some(DEMO_NOTICE),
        oracle: if results.has_oracle() {
            plot::model_label(NETWORK, results.demo)
        } else {
            "table"
        },
        caveats: super::caveats(results),
        failures: (!results.failures.is_empty()).then(|| super::failure_list(&results.failures)),
        proofs: super::text::proofs(results),
        table_3: super::table_3(results),
        violations: super::violation_table(results),
        samples: super::sample_table(results),
        tables: tables.into_iter().filter(|table| !table.rows.is_empty()).collect(),
        properties,
        bands: columns::bands("After COC".len(), &widths),
        gaps: Gaps::of(results),
        set_meanings: terms::sets([results]),
        grids,
        maps: album.pictures(&results.maps),
        flights: super::simulation_table(&results.simulations),
        provenance: super::verdict_tables::whose_model(results).map(|it| it.replace('`', "")),
        has_published_networks: (results.networks.iter())
            .any(|(&region, hash)| hash == networks::sha256(region)),
        reach: super::reach_table(&results.reach),
        speed_maps: album.pictures(&results.reach_pictures),
        script,
        script_hash: base64::engine::general_purpose::STANDARD.encode(Sha256::digest(script)),
        sets: SetPictures::all(results, &mut album),
        cards: Card::all(results, &mut album),
        accuracies: models.iter().filter_map(|model| Accuracy::of(results, model)).collect(),
    };
    report.render().map_err(Error::new)
}
