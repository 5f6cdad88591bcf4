//! The range of outputs over boxes.

use std::slice::from_ref;

use acasxu_core::space::product;
use acasxu_core::verify::{Deadline, output_range};
use acasxu_core::{
    Error, InputBox, Interval, Model, OutputKind, OutputRange, Predictor, Provable, Result,
    VerifyOptions,
};
use acasxu_domain::acas::specification::{Side, weighted_sum};
use acasxu_domain::acas::units::range_ends;
use acasxu_domain::{Advisory, Input, Notes, Policy, Specification};
use serde::{Deserialize, Serialize};

use super::control::Control;
use super::properties::{PropertyLibrary, PropertySource};
use super::search::Search;

/// A request for the range of outputs, or of sums of them, over boxes.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Range {
    /// What to bound, such as COC or 'COC - SR' [default: each output]
    #[arg(value_name = "OUTPUT")]
    pub sums: Vec<String>,

    /// Limit one input: rho=1500..1800, v_own=980.. or psi=180deg [default: its whole domain]
    #[arg(long = "box", value_name = "INPUT=RANGE")]
    pub sides: Vec<String>,

    /// Use the boxes of this property
    #[arg(long, short, value_name = "NAME|FILE")]
    #[serde(skip)]
    pub property: Option<PropertySource>,

    /// Where properties are found by name.
    #[command(flatten)]
    #[serde(flatten)]
    pub library: PropertyLibrary,

    /// The engine, and the budget for all the ranges together.
    #[command(flatten)]
    #[serde(flatten)]
    pub search: Search,
}

/// The result of a [`Range`], as `range --json` prints it.
#[derive(Serialize)]
pub struct Ranges {
    /// One for each box and each sum.
    pub ranges: Vec<RangeRecord>,
    /// What was assumed.
    pub notes: Notes,
}

/// The range of one sum of outputs over one box.
#[derive(Serialize)]
pub struct RangeRecord {
    /// The sum, as it was written.
    pub output: String,
    /// The box.
    #[serde(rename = "box")]
    pub inputs: InputBox,
    /// Whether both bounds are reached.
    pub exact: bool,
    /// Whether the budget sufficed. A network's range is then exact but for its rounding.
    pub finished: bool,
    /// The sum is proved to lie within these.
    pub bounds: Interval,
    /// Its values at `lowest_at` and `highest_at`.
    pub reached: Interval,
    /// The input at which the lowest value was found.
    pub lowest_at: Vec<f64>,
    /// The input at which the highest value was found.
    pub highest_at: Vec<f64>,
}

impl Range {
    /// Proves the ranges for the one model of `policy`.
    pub fn run(&self, policy: &Policy, control: &Control) -> Result<Ranges> {
        let (model, mut notes) = (policy.load_single()?.1, Notes::new());
        let source = policy.sources()[0].1;
        Provable::needed_for("a range", &model).map_err(|error| source.locate(error))?;
        policy.tell(&model.notes, &mut notes);
        if model.kind() == OutputKind::Scores {
            let note = "the outputs are negated class scores and not costs, so only their differences have meaning";
            notes.insert(note.into());
        }
        let chosen = self.property.iter().map(|one| self.library.choose(from_ref(one), &mut notes));
        let boxes = boxes(&chosen.collect::<Result<Vec<_>>>()?.concat(), &self.sides)?;
        let options = self.search.options(&model, &control.cancel)?;
        Ok(Ranges { ranges: ranges(&model, &self.sums, &boxes, &options)?, notes })
    }
}

/// A box to find ranges over.
#[derive(PartialEq)]
struct RangeBox {
    written: InputBox,
    /// The boxes meant: more than one if an angle crosses its seam.
    parts: Vec<InputBox>,
}

/// The range of each of `sums`, such as `COC - SR`, over each box. With none, of each output.
/// The timeout is for all of them together.
fn ranges(
    model: &Model,
    sums: &[String],
    boxes: &[RangeBox],
    options: &VerifyOptions,
) -> Result<Vec<RangeRecord>> {
    let (provable, deadline) =
        (Provable::needed_for("a range", model)?, Deadline::starting_now(options));
    let present = Advisory::ALL.into_iter().filter(|advisory| !model.absent()[advisory.index()]);
    let each_output: Vec<String> = present.map(|advisory| advisory.to_string()).collect();
    let parts = || boxes.iter().flat_map(|each| &each.parts);
    let Some(hull) = InputBox::hull(parts()) else { return Ok(Vec::new()) };
    // Bounds that take no search hold in every box, and serve those for which no time is left.
    let no_search = options.with_node_budget(0);
    let read = |text| {
        let sum = terms(text).and_then(|terms| {
            let outer = output_range(provable, &hull, &terms, &no_search)?.bounds;
            Ok(Sum { text, terms, outer })
        });
        sum.map_err(|error| error.within(format!("in `{text}`")))
    };
    let sums = if sums.is_empty() { &each_output } else { sums };
    let sums: Vec<Sum> = sums.iter().map(|text| read(text)).collect::<Result<_>>()?;

    let range = |&(sum, inputs): &(&Sum, &InputBox), options: &VerifyOptions| {
        options.cancel.check()?;
        match deadline.is_past() && hull != *inputs {
            true => sum.unsearched(model, inputs),
            false => output_range(provable, inputs, &sum.terms, options),
        }
    };
    let pairs = || boxes.iter().flat_map(|each| sums.iter().map(move |sum| (sum, each)));
    let jobs = pairs().flat_map(|(sum, each)| each.parts.iter().map(move |part| (sum, part)));
    let mut found =
        deadline.share(&Vec::from_iter(jobs), range, |range| range.is_finished)?.into_iter();
    options.cancel.check()?;
    let record = |(sum, each): (&Sum, &RangeBox)| {
        let range = found.by_ref().take(each.parts.len()).reduce(union)?;
        let (output, inputs, exact) = (sum.text.to_owned(), each.written.clone(), range.is_exact());
        let OutputRange { bounds, reached, lowest_at, highest_at, is_finished: finished } = range;
        Some(RangeRecord {
            output,
            inputs,
            exact,
            finished,
            bounds,
            reached,
            lowest_at,
            highest_at,
        })
    };
    Ok(pairs().filter_map(record).collect())
}

/// A weighted sum of outputs.
struct Sum<'a> {
    text: &'a str,
    terms: Vec<(usize, f64)>,
    /// Bounds on it in all the boxes.
    outer: Interval,
}

impl Sum<'_> {
    fn unsearched(&self, model: &Model, inputs: &InputBox) -> Result<OutputRange> {
        let middle = inputs.middle();
        let outputs = model.predict_rows(&middle)?;
        let value = self.terms.iter().map(|&(output, weight)| weight * outputs[output]).sum();
        let reached = Interval::point(self.outer.nearest(value));
        Ok(OutputRange {
            bounds: self.outer,
            reached,
            lowest_at: middle.clone(),
            highest_at: middle,
            is_finished: false,
        })
    }
}

fn union(a: OutputRange, b: OutputRange) -> OutputRange {
    OutputRange {
        is_finished: a.is_finished && b.is_finished,
        bounds: a.bounds.hull(b.bounds),
        reached: a.reached.hull(b.reached),
        lowest_at: if b.reached.lo < a.reached.lo { b.lowest_at } else { a.lowest_at },
        highest_at: if b.reached.hi > a.reached.hi { b.highest_at } else { a.highest_at },
    }
}

fn terms(sum: &str) -> Result<Vec<(usize, f64)>> {
    match weighted_sum(sum).map_err(|error| error.or_fix("write it like `COC - 2*SR`"))? {
        (terms, 0.0) => Ok(terms),
        _ => Err(Error::new("there is a constant").fix("leave it out, and add it to the range")),
    }
}

/// The boxes of `properties`, or else the domain, with `sides` such as `rho=1500..1800` put in.
fn boxes(properties: &[Specification], sides: &[String]) -> Result<Vec<RangeBox>> {
    properties.iter().try_for_each(|each| each.property.check_is_boxed("a range"))?;
    let mut set: Vec<(usize, Side)> = Vec::new();
    for given in sides {
        let (name, range) = given.split_once('=').ok_or_else(|| {
            Error::new(format!("`--box {given}` has no `=`")).fix("write it like rho=1500..1800")
        })?;
        let [lo, hi] = range_ends(range).map(|end| Some(end).filter(|end| !end.is_empty()));
        let input: Input = name.parse()?;
        set.push((input.index(), Side::read(input, lo, hi)?));
    }
    let with_sides = |mut written: InputBox| {
        let mut parts = Vec::from_iter(written.iter().map(|&side| vec![side]));
        for (input, side) in &set {
            (written[*input], parts[*input]) = (side.written, side.parts.clone());
        }
        RangeBox { written, parts: product(&parts) }
    };
    let own = properties.iter().flat_map(|each| each.property.boxes()).cloned();
    let mut boxes =
        Vec::from_iter(own.chain(properties.is_empty().then(Input::domain_box)).map(with_sides));
    boxes.dedup();
    Ok(boxes)
}
