//! What is on screen, as the address states it.

use crate::acas::units::{Dimension, Quantity};
use crate::acas::{Input, Region};
use crate::error::{Error, Result};
use crate::plot::{self, List, Map, MapSettings};
use crate::results::{Results, VerdictRecord};

const USUAL_CELLS: usize = 600;
const MOST_CELLS: usize = 2400;
/// A map reaches this many times further ahead than to the side, as the paper's does.
const ELONGATION: f64 = 3.0;
const USUAL_REACH: f64 = 30_000.0;

pub(super) struct View {
    pub region: Region,
    pub models: Vec<String>,
    pub witness: Option<VerdictRecord>,
    /// The place to read the costs at, as shares of a panel's width and height.
    pub pointer: (f64, f64),
    /// How far ahead and behind the map goes, in feet.
    reach: f64,
    cells: usize,
    show: String,
    /// The heading and the speeds.
    fixed: MapSettings,
}

impl View {
    /// Reads a query string. What it leaves out is as in the paper's figure, for the first models.
    pub fn parse(query: &str, results: &Results, names: &[String]) -> Result<Self> {
        let no_run = || Error::new("the run has no model").fix("train one with `acasxu run`");
        let mut view = Self {
            region: *results.regions().first().ok_or_else(no_run)?,
            models: vec![
                names.first().ok_or_else(no_run)?.clone(),
                names[names.len().min(2) - 1].clone(),
            ],
            witness: None,
            pointer: (0.5, 0.5),
            reach: USUAL_REACH,
            cells: USUAL_CELLS,
            show: "advisory".to_owned(),
            fixed: MapSettings::default(),
        };
        for (key, value) in form_urlencoded::parse(query.as_bytes()) {
            view.set(&key, &value, results).map_err(|error| error.within(&key))?;
        }
        view.models.dedup();
        view.map()?.chosen(names)?;
        Ok(view)
    }

    fn set(&mut self, key: &str, value: &str, results: &Results) -> Result<()> {
        let quantity = || Some(Quantity::WithUnit(value.to_owned()));
        let share = || value.parse().ok().filter(|share| (0.0..=1.0).contains(share));
        let unfit = |wanted: &str| {
            Error::new(format!("`{value}` does not fit")).fix(format!("give {wanted}"))
        };
        match key {
            "region" => self.region = value.parse()?,
            "a" => self.models[0] = value.to_owned(),
            "b" => self.models[1] = value.to_owned(),
            "show" => self.show = value.to_owned(),
            "psi" => self.fixed.psi = quantity(),
            "v_own" => self.fixed.v_own = quantity(),
            "v_int" => self.fixed.v_int = quantity(),
            "reach" => self.reach = Dimension::Distance.parse(value)?,
            "across" => self.pointer.0 = share().ok_or_else(|| unfit("0 to 1"))?,
            "up" => self.pointer.1 = share().ok_or_else(|| unfit("0 to 1"))?,
            "cells" => {
                let cells = value.parse().ok().filter(|cells| (1..=MOST_CELLS).contains(cells));
                self.cells = cells.ok_or_else(|| unfit(&format!("1 to {MOST_CELLS}")))?;
            }
            "witness" => {
                let named =
                    results.verdicts.iter().find(|v| witness_name(v).is_some_and(|n| n == value));
                self.witness = Some(named.ok_or_else(|| unfit("a witness of this run"))?.clone());
            }
            _ => return Err(Error::new("the page has no such setting").fix("leave it out")),
        }
        Ok(())
    }

    pub fn map(&self) -> Result<Map> {
        let mut show = vec![self.show.clone()];
        if self.show == "advisory" && self.models.len() > 1 {
            show.push("disagreement".to_owned());
        }
        let map = Map::new(&MapSettings {
            region: Some(self.region),
            models: Some(List::Several(self.models.clone())),
            x_range: Some(List::One(Quantity::Bare(self.reach))),
            y_range: Some(List::One(Quantity::Bare(self.reach / ELONGATION))),
            resolution: Some(List::One(self.cells)),
            show: Some(List::Several(show)),
            ..self.fixed.clone()
        })?;
        Ok(map.marking(self.witness.as_ref().and_then(witness_input)))
    }
}

fn witness_input(verdict: &VerdictRecord) -> Option<[f64; Input::COUNT]> {
    verdict.witness.as_ref()?.input.as_slice().try_into().ok()
}

/// What the address calls the witness of a verdict, if it has one.
fn witness_name(verdict: &VerdictRecord) -> Option<String> {
    verdict.witness.as_ref()?;
    Some(plot::witness_stem(&verdict.model, verdict.region?, &verdict.property))
}

/// The query of the view through a verdict's witness, with the oracle to compare.
pub(super) fn witness_query(verdict: &VerdictRecord) -> Option<String> {
    let input = witness_input(verdict)?;
    let (rho, theta) = (input[Input::Rho.index()], input[Input::Theta.index()]);
    let reach = 1.3 * rho * theta.cos().abs().max(ELONGATION * theta.sin().abs());
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.append_pair("region", &verdict.region?.to_string());
    query.append_pair("a", plot::NETWORK).append_pair("b", &verdict.model);
    for fixed in [Input::Psi, Input::OwnSpeed, Input::IntruderSpeed] {
        query.append_pair(fixed.name(), &fixed.domain().nearest(input[fixed.index()]).to_string());
    }
    query.append_pair("reach", &((reach / 1000.0).ceil().max(1.0) * 1000.0).to_string());
    Some(query.append_pair("witness", &witness_name(verdict)?).finish())
}
