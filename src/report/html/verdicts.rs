//! The grid of regions by properties, and the card that each cell leads to.

use acasxu_core::Interval;
use acasxu_domain::{Advisory, Input, NETWORK, Region, numbers};
use acasxu_plot as plot;

use super::pictures::{Album, Picture};
use crate::results::{Answer, PropertyRecord, Results, VerdictRecord};

/// How a verdict is shown. Each has its own sign and pattern, so none relies on colour.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mark {
    pub class: &'static str,
    pub sign: char,
    pub words: &'static str,
}

impl Mark {
    const HOLDS: Self = Self { class: "proved", sign: '✓', words: "holds" };
    const VIOLATED: Self = Self { class: "violated", sign: '✗', words: "violated" };
    const VACUOUS: Self = Self { class: "vacuous", sign: '○', words: "vacuous" };
    const UNKNOWN: Self = Self { class: "unknown", sign: '?', words: "unknown" };

    /// Each with what it means.
    pub const KEY: [(Self, &'static str); 4] = [
        (Self::HOLDS, "no input in the property’s box violates it"),
        (Self::VACUOUS, "it holds, but says nothing of what the model learned"),
        (Self::VIOLATED, "there is a witness, and running the model on it confirms that"),
        (Self::UNKNOWN, "the search ended with neither a proof nor a witness"),
    ];

    fn of(verdict: &VerdictRecord) -> Self {
        match verdict.verdict {
            Answer::Holds if verdict.vacuous => Self::VACUOUS,
            Answer::Holds => Self::HOLDS,
            Answer::Violated => Self::VIOLATED,
            Answer::Unknown => Self::UNKNOWN,
        }
    }
}

/// All that is known of one verdict.
pub(super) struct Card<'a> {
    /// Its place among the verdicts, which its anchor is named after.
    pub number: usize,
    pub mark: Mark,
    /// Whether it is among the models' violations, which are shown without being asked for.
    pub is_listed: bool,
    pub title: String,
    pub description: &'a str,
    /// What is required at the witness, and what the model gives.
    pub fault: Option<&'a str>,
    pub facts: Vec<String>,
    /// The witness: each input's name, its exact value, and that value for people.
    pub inputs: Vec<(Input, f64, String)>,
    /// Each advisory with its output there, and whether it is the one given.
    pub outputs: Vec<(Advisory, String, bool)>,
    pub picture: Option<Picture>,
    pub command: Option<&'a str>,
    /// The command that checks its proof.
    pub check: Option<String>,
}

impl<'a> Card<'a> {
    pub fn all(results: &'a Results, album: &mut Album) -> Vec<Self> {
        let card = |(number, verdict): (usize, &'a VerdictRecord)| {
            let property = results.properties.iter().find(|p| p.name == verdict.property);
            let inputs = verdict.witness.iter().flat_map(|w| Input::ALL.into_iter().zip(&w.input));
            Self {
                number,
                mark: Mark::of(verdict),
                is_listed: verdict.witness.is_some() && number < results.verdicts.len(),
                title: title(verdict, results),
                description: property.map_or("", |property| &property.description),
                fault: verdict.witness.as_ref().and_then(|witness| witness.fault.as_deref()),
                facts: facts(verdict, results),
                inputs: inputs.map(|(input, &x)| (input, x, plot::quantity(input, x))).collect(),
                outputs: outputs(verdict),
                picture: verdict.map.as_deref().and_then(|svg| album.in_all_formats(svg)),
                command: verdict.command.as_deref(),
                check: verdict.proof.as_deref().and_then(check_command),
            }
        };
        results.all_verdicts().enumerate().map(card).collect()
    }
}

fn check_command(proof: &str) -> Option<String> {
    shlex::try_join(["acasxu-check", proof.rsplit_once('/')?.0]).ok()
}

fn title(verdict: &VerdictRecord, results: &Results) -> String {
    let region = verdict.region.map_or(String::new(), |region| format!(" in {region}"));
    format!("{}{region}, {}", results.property_label(&verdict.property), verdict.model)
}

fn outputs(verdict: &VerdictRecord) -> Vec<(Advisory, String, bool)> {
    let Some(witness) = &verdict.witness else { return Vec::new() };
    let given = acasxu_core::model::lowest(&witness.costs());
    let output = |(advisory, cost): (Advisory, &Option<f64>)| {
        let cost = cost.map_or("never advised".to_owned(), |cost| format!("{cost:.6}"));
        (advisory, cost, advisory.index() == given)
    };
    Advisory::ALL.into_iter().zip(&witness.output).map(output).collect()
}

fn facts(verdict: &VerdictRecord, results: &Results) -> Vec<String> {
    let oracle = plot::model_label(NETWORK, results.demo);
    let is_alike = |other: &&VerdictRecord| {
        other.region == verdict.region && other.property == verdict.property
    };
    let of_oracle = results.oracle_verdicts.iter().find(is_alike);
    let witness = verdict.witness.as_ref();
    let kind = if verdict.verdict == Answer::Unknown { "Unknown" } else { "Vacuous" };
    let facts = [
        verdict.reason.as_ref().map(|reason| format!("{kind}: {reason}.")),
        verdict.proved_share.map(|share| {
            format!("It is proved on {} of its box.", numbers::share(Interval::point(share)))
        }),
        verdict.violation.as_ref().map(|measured| {
            format!("It is violated on {} of its box.", numbers::share(measured.share))
        }),
        witness
            .filter(|w| w.tie)
            .map(|_| "The witness is a tie, which counts as a violation.".into()),
        witness.and_then(|witness| witness.oracle_violates).map(|violates| match violates {
            true => format!("The {oracle} violates the property at the witness too."),
            false => format!("The {oracle} meets the property at the witness."),
        }),
        of_oracle.and_then(|other| match (other.model == verdict.model, other.verdict) {
            (false, Answer::Holds) => Some(format!("It holds for the {oracle} of this region.")),
            (false, Answer::Violated) => {
                Some(format!("The {oracle} of this region has a witness against it."))
            }
            _ => None,
        }),
        verdict.proof.as_ref().map(|file| format!("Its proof is {file}.")),
        verdict.no_proof.as_ref().map(|why| format!("No proof was written, as {why}.")),
        Some(format!(
            "The search took {} and {}.",
            numbers::duration(verdict.seconds),
            numbers::counted(verdict.stats.nodes as usize, "node")
        )),
    ];
    facts.into_iter().flatten().collect()
}

/// What is known of one property in one region.
pub(super) enum Cell {
    /// The number of its verdict.
    Verdict(usize),
    NotChecked,
    DoesNotApply,
}

/// A region, with a cell for each property.
type Row = (Region, Vec<Cell>);

/// The verdicts on one model.
pub(super) struct Grid<'a> {
    pub model: &'a str,
    /// How it did in flight, if it flew.
    pub nmacs: Option<String>,
    /// How many verdicts have each mark. The vacuous ones are among those that hold.
    pub tally: Vec<(Mark, usize)>,
    /// The rows, in blocks that share a previous advisory.
    pub blocks: Vec<Vec<Row>>,
}

impl<'a> Grid<'a> {
    pub fn of(results: &'a Results, model: &'a str) -> Self {
        let verdicts: Vec<_> =
            results.all_verdicts().enumerate().filter(|v| v.1.model == model).collect();
        let cell = |region, property: &PropertyRecord| {
            let found = verdicts
                .iter()
                .find(|(_, v)| v.region == Some(region) && v.property == property.name);
            match found {
                Some(&(number, _)) => Cell::Verdict(number),
                None if results.applies(property, region) => Cell::NotChecked,
                None => Cell::DoesNotApply,
            }
        };
        let row = |&region: &Region| {
            (region, results.properties.iter().map(|property| cell(region, property)).collect())
        };
        let regions = results.regions();
        let blocks = regions.chunk_by(|a, b| a.previous_advisory() == b.previous_advisory());
        let count = |mark: Mark| {
            let counts = |given| given == mark || (given, mark) == (Mark::VACUOUS, Mark::HOLDS);
            verdicts.iter().filter(|(_, verdict)| counts(Mark::of(verdict))).count()
        };
        Self {
            model,
            nmacs: super::encounters::nmacs(results, model),
            tally: Mark::KEY.map(|(mark, _)| (mark, count(mark))).into(),
            blocks: blocks.map(|regions| regions.iter().map(row).collect()).collect(),
        }
    }

    pub fn has_verdicts(&self) -> bool {
        self.tally.iter().any(|&(_, count)| count > 0)
    }
}
