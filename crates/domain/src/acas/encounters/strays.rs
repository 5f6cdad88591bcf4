//! Rows outside the inputs' domain: those in other units, and those that only lie beyond it.

use std::f64::consts::PI;

use acasxu_core::{Error, Result};
use acasxu_formats::data::batches::Batch;

use crate::acas::Input;

/// Normalised, standardised and 0-to-1 values stay below this, and own speed starts at 100 ft/s.
const LARGEST_SCALED: f64 = 10.0;

/// An angle up to this lies just outside the domain. A larger one is counted in another way.
const LARGEST_ANGLE: f64 = 1.1 * PI;

/// Refuses a row of the five inputs that has been scaled for a learner.
pub fn check_not_scaled(row: &[f64]) -> Result<()> {
    let [rho, v_own, v_int] =
        [Input::Rho, Input::OwnSpeed, Input::IntruderSpeed].map(|i| row[i.index()]);
    if [rho, v_own, v_int].iter().all(|value| value.abs() < LARGEST_SCALED) {
        return Err(Error::new(format!(
            "rho, v_own and v_int are {rho}, {v_own} and {v_int}, which look normalised or scaled"
        ))
        .fix("give the rows in physical units: feet, radians and feet a second"));
    }
    Ok(())
}

/// Refuses a row of the five inputs that is not in feet, radians from -π to π, and feet a second.
pub fn check_units(row: &[f64]) -> Result<()> {
    check_not_scaled(row)?;
    for (input, &value) in Input::ALL.into_iter().zip(row) {
        if input.circle().is_some() && value.abs() > LARGEST_ANGLE {
            return Err(Error::new(format!(
                "{input} is {value}, which is not from -π to π radians"
            ))
            .fix(format!(
                "if it is in degrees, head its column `{input} (deg)`; if it goes round to a \
                     whole turn, take one turn off"
            )));
        }
        if input.circle().is_none() && value < -0.05 * input.domain().width() {
            return Err(Error::new(format!("{input} is {value}, and cannot be negative"))
                .fix(format!("give it in {}, or remove the row", input.dimension().base_unit())));
        }
    }
    Ok(())
}

/// A tally of the rows that lie outside the inputs' domain.
#[derive(Default)]
pub struct Strays {
    rows: usize,
    outside: usize,
    /// Its line, the input at fault and its value.
    first: Option<(usize, Input, f64)>,
}

impl Strays {
    /// Counts those of `batch`, and refuses one that is in other units.
    pub fn count(&mut self, batch: &Batch) -> Result<()> {
        for (row, &line) in
            batch.values.chunks(batch.values.len() / batch.lines.len()).zip(&batch.lines)
        {
            check_units(row).map_err(|error| error.at_line(line))?;
            let stray = Input::ALL.into_iter().find(|i| !i.domain().contains(row[i.index()]));
            self.rows += 1;
            self.outside += usize::from(stray.is_some());
            self.first = self.first.or(stray.map(|input| (line, input, row[input.index()])));
        }
        Ok(())
    }

    pub fn are_most(&self) -> bool {
        2 * self.outside > self.rows
    }

    pub fn note(&self) -> Option<String> {
        let (line, input, value) = self.first?;
        let (domain, unit) = (input.domain(), input.dimension().base_unit());
        Some(format!(
            "{} of {} rows lie outside the inputs' domain; on line {line}, {input} is {value}, \
             not from {} to {} {unit}",
            self.outside, self.rows, domain.lo, domain.hi
        ))
    }
}
