//! The range of outputs over boxes.

use serde::Serialize;

use crate::acas::specification::{Specification, read_side, weighted_sum};
use crate::acas::{Advisory, Input};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::space::{InputBox, Interval};
use crate::verify::{OutputRange, VerifyOptions, output_range};

/// The range of one sum of outputs over one box, as `range --json` prints it.
#[derive(Serialize)]
pub(crate) struct RangeRecord {
    pub output: String,
    #[serde(rename = "box")]
    pub inputs: InputBox,
    pub exact: bool,
    pub bounds: Interval,
    pub reached: Interval,
    pub lowest_at: Vec<f64>,
    pub highest_at: Vec<f64>,
}

/// The range of each of `sums`, such as `COC - SR`, over each box. With none, of each output.
pub(crate) fn ranges(
    model: &Model,
    sums: &[String],
    boxes: &[InputBox],
    options: &VerifyOptions,
) -> Result<Vec<RangeRecord>> {
    let ensemble = model.trees("a range")?;
    let present = Advisory::ALL.into_iter().filter(|advisory| !model.absent()[advisory.index()]);
    let each_output: Vec<String> = present.map(|advisory| advisory.to_string()).collect();
    let mut records = Vec::new();
    for inputs in boxes {
        for sum in if sums.is_empty() { &each_output } else { sums } {
            let range = terms(sum)
                .and_then(|terms| output_range(ensemble, inputs, &terms, options))
                .map_err(|error| error.within(format!("in `{sum}`")))?;
            options.cancel.check()?;
            let (output, inputs, exact) = (sum.clone(), inputs.clone(), range.is_exact());
            let OutputRange { bounds, reached, lowest_at, highest_at } = range;
            let record =
                RangeRecord { output, inputs, exact, bounds, reached, lowest_at, highest_at };
            records.push(record);
        }
    }
    Ok(records)
}

fn terms(sum: &str) -> Result<Vec<(usize, f64)>> {
    match weighted_sum(sum).map_err(|error| error.or_fix("write it like `COC - 2*SR`"))? {
        (terms, 0.0) => Ok(terms),
        _ => Err(Error::new("there is a constant").fix("leave it out, and add it to the range")),
    }
}

/// The boxes of `properties`, or else the domain, with `sides` such as `rho=1500..1800` put in.
pub(crate) fn boxes(properties: &[Specification], sides: &[String]) -> Result<Vec<InputBox>> {
    let mut boxes =
        Vec::from_iter(properties.iter().flat_map(|each| each.property.boxes()).cloned());
    boxes.extend(properties.is_empty().then(Input::domain_box));
    for given in sides {
        let (name, range) = given.split_once('=').ok_or_else(|| {
            Error::new(format!("`--box {given}` has no `=`")).fix("write it like rho=1500..1800")
        })?;
        let (lo, hi) = range.split_once("..").unwrap_or((range, range));
        let [lo, hi] = [lo, hi].map(|end| Some(end).filter(|end| !end.trim().is_empty()));
        let input: Input = name.parse()?;
        let side = read_side(input, lo, hi)?;
        boxes.iter_mut().for_each(|inputs| inputs[input.index()] = side);
    }
    boxes.dedup();
    Ok(boxes)
}
