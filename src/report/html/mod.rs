//! `report.html`: one file that opens offline, and reads the same without its one line of script.

mod accuracy;
mod encounters;
mod pictures;
mod verdicts;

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
use pictures::{Album, Picture};
use verdicts::{Card, Cell, Grid, Mark};

/// Escape closes a card.
const SCRIPT: &str = "addEventListener('keydown', ({ key }) => key == 'Escape' && \
    document.querySelector('.card:target .close')?.click())";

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
    /// Each property's symbol and description.
    properties: Vec<(String, &'a str)>,
    grids: Vec<Grid<'a>>,
    cards: Vec<Card<'a>>,
    accuracies: Vec<Accuracy<'a>>,
    maps: Vec<Picture>,
    flights: Table,
    sets: Vec<SetPictures<'a>>,
    reach: Table,
    speed_maps: Vec<Picture>,
    /// Whose model `paper` is.
    provenance: Option<String>,
    has_published_networks: bool,
    script: &'static str,
    /// The hash by which the page's policy allows that script and no other.
    script_hash: String,
}

/// The report on `results`, whose pictures are files under `out`.
pub(crate) fn render(results: &Results, out: &Path) -> Result<String> {
    let mut album = Album::new(out);
    let models = results.model_names();
    let properties = results.properties.iter();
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
        properties: properties
            .map(|p| (results.property_label(&p.name), &*p.description))
            .collect(),
        grids,
        maps: album.maps(&results.maps),
        flights: super::simulation_table(&results.simulations),
        provenance: super::verdict_tables::whose_model(results).map(|it| it.replace('`', "")),
        has_published_networks: (results.networks.iter())
            .any(|(&region, hash)| hash == networks::sha256(region)),
        reach: super::reach_table(&results.reach),
        speed_maps: album.maps(&results.reach_pictures),
        script: SCRIPT,
        script_hash: base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT)),
        cards: Card::all(results, &mut album),
        sets: SetPictures::all(results, &mut album),
        accuracies: models.iter().filter_map(|model| Accuracy::of(results, model)).collect(),
    };
    report.render().map_err(Error::new)
}
