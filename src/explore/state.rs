//! What the page needs to know of a view, besides its pictures.

use std::collections::BTreeMap;

use acasxu_core::Result;
use acasxu_domain::Input;
use acasxu_plot as plot;
use serde::Serialize;
use serde_json::{Value, json};

use super::view::View;
use super::{Explorer, links};

#[derive(Serialize)]
pub(super) struct State {
    /// The value of each control, in feet, radians and seconds.
    controls: Value,
    /// The pictures to show, each with the name to save it under.
    pictures: BTreeMap<&'static str, String>,
    flight: Option<Flight>,
}

#[derive(Serialize)]
struct Flight {
    last_second: usize,
    /// The second before the closest approach of the policy that came closest.
    closest_second: usize,
    /// The ends of x and then of y in a panel of tracks, in feet.
    extent: [f64; 4],
}

impl State {
    pub fn of(explorer: &Explorer, view: &View) -> Result<Self> {
        let View { start, models, region, second, .. } = view;
        let controls = json!({
            "view": if view.is_flight { "encounter" } else { "maps" },
            "region": region, "a": models.first(), "b": models.last(), "show": view.show,
            "reach": view.reach, "zoom": view.zoom, "second": second, "tau": start.tau,
            "rho": start.rho, "theta": start.theta, "psi": start.psi, "turn": start.intruder_turn,
            "v_own": start.v_own, "v_int": start.v_int,
        });
        let name = |parts: &[&str]| plot::file_safe(&parts.join("-"));
        let (models, psi) = (models.join("-"), start.psi.to_degrees());
        let slice = format!("psi{psi:.0}-own{:.0}-int{:.0}", start.v_own, start.v_int);
        let mut state = Self { controls, pictures: BTreeMap::new(), flight: None };
        if !view.is_flight {
            view.map()?;
            let (region, reach) = (region.to_string(), format!("{:.0}kft", view.reach / 1000.0));
            state
                .pictures
                .insert("map", name(&["map", &region, &models, &view.show, &slice, &reach]));
            let witness = view.witness_in_view().and(view.witness.as_ref());
            if let Some(witness) = witness.and_then(links::witness_name) {
                let zoom = format!("zoom{:.0}", view.zoom);
                state.pictures.insert("witness", name(&["witness", &witness, &models, &zoom]));
            }
            return Ok(state);
        }
        let (rho, theta) = (Input::Rho, start.theta.to_degrees());
        let from = format!("{rho}{:.0}-theta{theta:.0}-{slice}-tau{}", start.rho, start.tau);
        for picture in ["encounter", "moment"] {
            state.pictures.insert(picture, name(&[picture, &models, &from, &format!("{second}s")]));
        }
        // The controls must follow the address even where the run cannot fly it.
        state.flight = explorer.courses(view).ok().map(|courses| {
            let [x, y] = explorer.encounter(view, &courses).extent();
            let closest = |course: &&plot::Course| course.trace.outcome.closest.to_bits();
            Flight {
                last_second: courses.iter().map(plot::Course::last_second).max().unwrap_or(0),
                closest_second: courses
                    .iter()
                    .min_by_key(closest)
                    .map_or(0, |c| c.closest_time() as usize),
                extent: [x.lo, x.hi, y.lo, y.hi],
            }
        });
        Ok(state)
    }
}
