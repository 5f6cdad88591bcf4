//! A model or a whole policy as one C file.

use std::path::Path;

use acasxu_core::{Error, Model, Result};
use acasxu_domain::{Guard, Notes, Policy, Region};
use acasxu_formats::c::{Program, Regions, SourceFile};

use super::control::Control;
use super::save::{LEARNED_DEMO, SaveOptions, Saved, write};

const FLAGS: &str = "verdicts carry over at any level of optimisation, but not with -ffast-math or \
    its parts, Clang's -ffp-contract=fast, or excess precision (x87)";

pub(super) fn of_model(model: &Model, path: &Path, options: &SaveOptions) -> Result<Saved> {
    let mut program = Program::default();
    program.add(model)?;
    let about = match options.region {
        _ if model.takes_region() => {
            "A model of all regions: `previous` and `tau` are its inputs".into()
        }
        Some(region) => format!("The model of region {region}: `previous` and `tau` are ignored"),
        None => "A single model: `previous` and `tau` are ignored".into(),
    };
    finish(program, None, None, &about, options.demo, path)
}

/// What was assumed in reading the models is added to `notes`.
pub(super) fn of_policy(
    policy: &Policy,
    guard: Option<Guard>,
    path: &Path,
    notes: &mut Notes,
    control: &Control,
) -> Result<Saved> {
    let (mut program, mut demo, sources) = (Program::default(), policy.demo, policy.sources());
    let of_first = Region::all().filter(|at| at.previous_advisory().index() == 0);
    let taus = of_first.map(|region| region.tau_seconds().into()).collect();
    let mut regions = Regions { taus, models: vec![None; Region::all().count()] };
    for &(region, source) in &sources {
        control.cancel.check()?;
        let model = source.load_for(region)?;
        let number = program.add(&model).map_err(|error| source.locate(error))?;
        region.into_iter().for_each(|region| regions.models[region.index()] = Some(number));
        policy.tell(&model.notes, notes);
        demo |= model.demo;
        control.advance(1, sources.len() as u64);
    }
    let about = format!(
        "A policy for {} of the 45 regions: `previous` and the nearest `tau` pick the model",
        sources.len()
    );
    finish(program, Some(&regions), guard, &about, demo, path)
}

/// Refuses the flags that would give `acasxu_advise` another meaning.
pub(super) fn check(raw: bool, highest_wins: bool) -> Result<()> {
    if raw || highest_wins {
        return Err(Error::new("the C file always takes physical inputs and gives the advisory")
            .fix("leave out --raw and --highest-wins"));
    }
    Ok(())
}

fn finish(
    program: Program,
    regions: Option<&Regions>,
    guard: Option<Guard>,
    about: &str,
    demo: bool,
    path: &Path,
) -> Result<Saved> {
    let subject = if demo { "The demo policy, which is not ACAS Xu" } else { "ACAS Xu advisories" };
    let mut about = format!("{subject}, as written by `acasxu convert`.\n{about}.");
    about.extend(guard.map(|guard| {
        let margin = guard.margin();
        format!("\nacasxu_advise has a guard of {margin} ft around it, and acasxu_costs has none.")
    }));
    let guard = guard.map(Guard::in_c);
    let SourceFile { text, memory } = program.finish(regions, guard.as_deref(), &about);
    write(path, text.as_bytes())?;
    let notes = [FLAGS].into_iter().chain(demo.then_some(LEARNED_DEMO)).map(String::from).collect();
    Ok(Saved { notes, memory: Some(memory), ..Saved::default() })
}
