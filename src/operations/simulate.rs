//! Flying policies through encounters, and searching for their collisions.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use acasxu_core::files::{self, Stream};
use acasxu_core::{Cancel, Error, Interval, Result};
use acasxu_domain::simulate::file::{self, Rows};
use acasxu_domain::simulate::search::{self, Found, Ranges};
use acasxu_domain::simulate::{Run, Source};
use acasxu_domain::{
    Conditions, Encounter, EncounterSet, Input, Notes, Policy, Region, Simulation,
};
use acasxu_formats::data::table::CsvReader;

/// Which encounters to fly.
#[derive(Clone, Debug, PartialEq)]
pub enum Encounters {
    /// The first `count` of a standard set.
    Set(EncounterSet),
    /// The rows of a CSV file.
    File(PathBuf),
    /// These, which results call `given`.
    List(Vec<Encounter>),
    /// The rows of this text in CSV, which results call `given` too.
    Table(String),
}

impl Encounters {
    /// The standard set of this name, or else the file.
    pub fn named(name: &str) -> Result<Self> {
        Self::named_in(name, Path::new(""))
    }

    pub(crate) fn named_in(name: &str, folder: &Path) -> Result<Self> {
        let path = folder.join(name);
        match name.parse() {
            Ok(set) => Ok(Self::Set(set)),
            Err(_) if name.contains(['.', '/']) || path.exists() => Ok(Self::File(path)),
            Err(error) => {
                Err(error.fix("use aimed, wide, turning, vertical or slow, or a CSV file"))
            }
        }
    }

    /// The encounters, and what was assumed in reading them.
    pub(crate) fn open(
        &self,
        count: u64,
        conditions: &Conditions,
    ) -> Result<(Source, Vec<String>)> {
        let (source, notes) = match self {
            Self::Set(set) => (Source::Set { set: *set, count }, Vec::new()),
            Self::File(path) => file::read(path)?,
            Self::Table(text) => {
                file::of_table("given", CsvReader::of(Stream::of(io::Cursor::new(text.clone())))?)?
            }
            Self::List(starts) => {
                let ids = (1..).map(|number: usize| number.to_string());
                (Source::list("given", ids.zip(starts.iter().copied()).collect()), Vec::new())
            }
        };
        source.check(conditions).map(|()| (source, notes))
    }
}

/// What [`simulate`] flies, and how.
#[derive(Clone, Debug)]
pub struct SimulateOptions {
    /// The default is the set `aimed`.
    pub encounters: Vec<Encounters>,
    /// How many of each standard set. The default is 100,000.
    pub count: u64,
    /// The seed of the sets and the noise. The default is 1.
    pub seed: u64,
    /// The seconds of tau that the regions `*_1` to `*_9` stand for.
    pub taus: [u32; 9],
    /// The standard deviation of the error in each input. The default is none.
    pub noise: [f64; Input::COUNT],
    /// The seconds from an advisory to the turn. The default is none.
    pub delay: u32,
    /// The own speeds that the standard sets are narrowed to.
    pub v_own: Option<Interval>,
    /// The same for the intruder's.
    pub v_int: Option<Interval>,
    /// The position of the policy that the others are compared with. The default is the first.
    pub baseline: usize,
    /// A CSV file to write with a row for each flight.
    pub rows: Option<PathBuf>,
    /// Stops the flights.
    pub cancel: Cancel,
}

impl Default for SimulateOptions {
    fn default() -> Self {
        let Conditions { seed, taus, noise, delay, v_own, v_int, .. } = Conditions::default();
        let (encounters, count) = (vec![Encounters::Set(EncounterSet::Aimed)], 100_000);
        let cancel = Cancel::default();
        Self {
            encounters,
            count,
            seed,
            taus,
            noise,
            delay,
            v_own,
            v_int,
            baseline: 0,
            rows: None,
            cancel,
        }
    }
}

impl SimulateOptions {
    /// Its encounters. What was assumed in reading them is added to `notes`.
    pub(super) fn sources(&self, notes: &mut Notes) -> Result<Vec<Source>> {
        let open = |encounters: &Encounters| {
            let (source, assumed) = encounters.open(self.count, &self.conditions()?)?;
            notes.extend(assumed.iter().map(|note| format!("{}: {note}", source.name())));
            Ok(source)
        };
        self.encounters.iter().map(open).collect()
    }

    pub(crate) fn conditions(&self) -> Result<Conditions> {
        let Self { seed, taus, noise, delay, v_own, v_int, .. } = *self;
        let conditions = Conditions { seed, taus, noise, delay, v_own, v_int, intruder: None };
        conditions.check().map(|()| conditions)
    }
}

/// Flies each policy through the same encounters, and gives a result for each set and policy.
/// They are the same at any number of threads.
///
/// ```
/// use acasxu::operations::{self, SimulateOptions};
/// use acasxu::{EncounterSet, Policy};
///
/// let regions = EncounterSet::Aimed.regions().into_iter();
/// let demo = Policy::new("demo", regions.map(|at| (at, operations::demo_oracle(at))));
/// let mut options = SimulateOptions::default();
/// options.count = 200;
/// let flown = &operations::simulate(&[demo], &options)?[0];
/// assert!(flown.unequipped_nmacs == 200 && flown.nmacs < 20);
/// # Ok::<(), acasxu::Error>(())
/// ```
pub fn simulate(policies: &[Policy], options: &SimulateOptions) -> Result<Vec<Simulation>> {
    let _outputs = files::reserve(&options.rows);
    let (sources, notes) = (options.sources(&mut Notes::new())?, &mut Notes::new());
    let conditions = &options.conditions()?;
    let regions = regions_of(&sources, conditions);
    let loaded = policies.iter().map(|policy| policy.load(&regions, notes));
    fly(&loaded.collect::<Result<Vec<_>>>()?, &sources, options, conditions, &|_| ())
}

/// Flies policies that are in memory. `progress` hears how many more flights have ended.
pub(super) fn fly(
    policies: &[Policy],
    sources: &[Source],
    options: &SimulateOptions,
    conditions: &Conditions,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<Simulation>> {
    let baseline = policies.get(options.baseline).ok_or_else(|| {
        Error::new("there is no policy to fly first").fix("give one, and count `baseline` from 0")
    })?;
    with_rows(&options.rows, |mut rows| {
        let mut all = Vec::new();
        for source in sources {
            let mut fly = |policy: &Policy, against: Option<&Simulation>| {
                let (baseline, cancel) = (against.map(|found| (baseline, found)), &options.cancel);
                let run = Run { policy, source, conditions, baseline, cancel, progress };
                let Some(rows) = &mut rows else { return run.fly(None) };
                run.fly(Some(&mut |flown| rows.add(policy.name(), source.name(), &flown)))
            };
            let first = fly(baseline, None)?;
            for (at, policy) in policies.iter().enumerate() {
                let is_baseline = at == options.baseline;
                all.push(if is_baseline { first.clone() } else { fly(policy, Some(&first))? });
            }
        }
        Ok(all)
    })
}

/// Searches `options.count` encounters for each policy's collisions, which go to `options.rows`.
pub(super) fn search(
    policies: &[Policy],
    ranges: &Ranges,
    options: &SimulateOptions,
    conditions: &Conditions,
) -> Result<Vec<Found>> {
    let search =
        |policy| search::search(policy, ranges, options.count, conditions, &options.cancel);
    let all: Vec<Found> = policies.iter().map(search).collect::<Result<_>>()?;
    with_rows(&options.rows, |rows| {
        let Some(rows) = rows else { return Ok(()) };
        let mut each = all.iter().flat_map(|of| of.collisions.iter().map(move |one| (of, one)));
        each.try_for_each(|(found, flown)| rows.add(&found.model, "search", flown))
    })?;
    Ok(all)
}

/// Does `work` with the table at `path`, which is kept only if the work ends well.
pub(super) fn with_rows<T>(
    path: &Option<PathBuf>,
    work: impl FnOnce(Option<&mut Rows<'_>>) -> Result<T>,
) -> Result<T> {
    let Some(path) = path else { return work(None) };
    let mut outcome = None;
    let written = files::write_with(path, |out: &mut (dyn Write + Send)| {
        let mut rows = Rows::new(out, path)?;
        match outcome.insert(work(Some(&mut rows))) {
            Ok(_) => rows.finish(),
            Err(_) => Err(io::ErrorKind::Interrupted.into()),
        }
    });
    let outcome = outcome.transpose()?;
    written.map(|()| outcome.expect("the file was filled"))
}

/// The regions that flights through any of `sources` may reach.
pub(crate) fn regions_of(sources: &[Source], conditions: &Conditions) -> Vec<Region> {
    let each = Vec::from_iter(sources.iter().flat_map(|source| source.regions(conditions)));
    Region::all().filter(|region| each.contains(region)).collect()
}
