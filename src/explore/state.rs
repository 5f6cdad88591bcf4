//! What the page needs to know of a view, besides its pictures.

use std::collections::BTreeMap;

use acasxu_core::Result;
use acasxu_domain::Input;
use acasxu_plot as plot;
use form_urlencoded::Serializer;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::view::View;
use super::{Explorer, links};

#[derive(Default, Serialize)]
pub(super) struct State {
    /// The value of each control, in feet, radians and seconds.
    controls: Value,
    /// The pictures to show, each with the name to save it under.
    pictures: BTreeMap<&'static str, String>,
    flight: Option<Flight>,
    /// The model that the witness is against, if one is shown.
    violator: Option<String>,
    /// Each key of the address that was left out, with the reason.
    unfit: IndexMap<String, String>,
}

#[derive(Serialize)]
struct Flight {
    last_second: usize,
    /// The second that the picture gives for the closest approach of all.
    closest_second: usize,
    /// The ends of x and then of y in a panel of tracks, in feet.
    extent: [f64; 4],
}

impl State {
    /// That of the keys of `query` that fit the run. A link may have been made for another one.
    pub fn of_what_fits(explorer: &Explorer, query: &str) -> Result<Self> {
        Self::of(explorer, query).or_else(|_| {
            let mut keys = IndexMap::<_, _>::from_iter(form_urlencoded::parse(query.as_bytes()));
            // The kind of view decides which speeds are allowed.
            keys.sort_by_cached_key(|key, _| key != "view");
            let (mut kept, mut unfit) = (String::new(), IndexMap::new());
            for (key, value) in keys {
                let more =
                    Serializer::for_suffix(kept.clone(), 0).append_pair(&key, &value).finish();
                match explorer.view(&more).and_then(|view| view.check()) {
                    Ok(()) => kept = more,
                    Err(error) => {
                        let why = error.message();
                        let why = why.strip_prefix(&format!("{key}: ")).unwrap_or(why);
                        unfit.insert(key.into(), why.into());
                    }
                }
            }
            Ok(Self { unfit, ..Self::of(explorer, &kept)? })
        })
    }

    fn of(explorer: &Explorer, query: &str) -> Result<Self> {
        let mut view = explorer.view(query)?;
        view.check()?;
        // The controls must follow the address even where the run cannot fly it.
        let courses = view.is_flight.then(|| explorer.fly(&mut view).ok()).flatten();
        let View { start, models, region, second, .. } = &view;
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
        let mut state = Self { controls, ..Self::default() };
        if !view.is_flight {
            let (region, reach) = (region.to_string(), format!("{:.0}kft", view.reach / 1000.0));
            state
                .pictures
                .insert("map", name(&["map", &region, &models, &view.show, &slice, &reach]));
            let witness = view.witness_in_view().and(view.witness.as_ref());
            state.violator = witness.map(|verdict| verdict.model.clone());
            if let Some(witness) = witness.and_then(links::witness_name) {
                let zoom = format!("zoom{:.0}", view.zoom);
                state.pictures.insert("witness", name(&["witness", &witness, &models, &zoom]));
            }
            return Ok(state);
        }
        let (rho, theta) = (Input::Rho, start.theta.to_degrees());
        let (tau, turn) = (start.tau, start.intruder_turn.to_degrees());
        let from = format!("{rho}{:.0}-theta{theta:.0}-{slice}-tau{tau}-turn{turn:.1}", start.rho);
        for picture in ["encounter", "moment"] {
            state.pictures.insert(picture, name(&[picture, &models, &from, &format!("{second}s")]));
        }
        state.flight = courses.map(|courses| {
            let [x, y] = explorer.encounter(&view, &courses).extent();
            let closest = courses.iter().min_by_key(|course| course.closest_feet().to_bits());
            Flight {
                last_second: courses.iter().map(plot::Course::last_second).max().unwrap_or(0),
                closest_second: closest.map_or(0, plot::Course::closest_second),
                extent: [x.lo, x.hi, y.lo, y.hi],
            }
        });
        Ok(state)
    }
}
