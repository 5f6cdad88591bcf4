//! The values of one input, as a property file or a flag bounds them.

use std::f64::consts::{PI, TAU};

use acasxu_core::{Error, Interval, Result};

use super::check_side_meets_domain;
use crate::acas::Input;
use crate::acas::units::signed_terms;

/// An angle up to this far past a half turn, such as 3.1416, is pi rounded.
const ROUNDED_PI: f64 = PI + 1e-5;

/// Bare bounds past this, or further apart, are more likely degrees than radians.
const ROUNDED_TURN: f64 = TAU + 0.1;

/// An angle of more radians than this has too few digits left to be wrapped.
const LARGEST_ANGLE: f64 = 1e6;

/// The bounds on one input.
pub struct Side {
    pub written: Interval,
    /// The values meant. An angle's lie in its domain, with two parts if it crosses the seam.
    pub parts: Vec<Interval>,
}

impl Side {
    /// The values of `input` between two bounds with units. A missing bound is the domain's.
    pub fn read(input: Input, lo: Option<&str>, hi: Option<&str>) -> Result<Self> {
        let value = |text: Option<&str>| text.map(|text| input.dimension().parse(text)).transpose();
        if let Some(point) = lo.filter(|&text| lo == hi && could_be_a_range(input, text)) {
            return Err(Error::new(format!("`{point}` could be a range or a difference")).fix(
                "give a range as two bounds: `[low, high]` in a file, `low..high` in a flag",
            ));
        }
        let domain = input.domain();
        let written = match (value(lo)?, value(hi)?) {
            (Some(lo), Some(hi)) => Interval::new(lo, hi),
            (Some(lo), None) => Interval::new(lo, domain.hi.max(lo)),
            (None, Some(hi)) => Interval::new(domain.lo.min(hi), hi),
            (None, None) => domain,
        };
        if written.is_empty() {
            let Interval { lo, hi } = written;
            let seam = input.circle().map_or("", |_| ", and go on past the seam: 179deg to 181deg");
            return Err(Error::new(format!("{input} from {lo} to {hi} is empty"))
                .fix(format!("put the lower bound first{seam}")));
        }
        if input.circle().is_some() {
            let bare = [lo, hi].into_iter().flatten().filter_map(|end| end.trim().parse().ok());
            check_radians(input, written, bare)?;
        }
        let wrapped = Interval::new(-LARGEST_ANGLE, LARGEST_ANGLE);
        let can_wrap = lo.and(hi).is_some() && !written.intersect(wrapped).is_empty();
        let unrounded = |end: f64| if end.abs() <= ROUNDED_PI { domain.nearest(end) } else { end };
        let side = match input.circle() {
            Some(_) => Interval::new(unrounded(written.lo), unrounded(written.hi)),
            None => written,
        };
        if input.circle().is_none() || !can_wrap {
            check_side_meets_domain(input, side)
                .map_err(|error| error.fix("check the number and its unit"))?;
        }
        let mut parts = input.circle().map_or(vec![side], |circle| circle.parts(side));
        // One value on the seam is the same direction as its opposite, which a model can tell apart.
        if let (Some(_), &[Interval { lo, hi }]) = (input.circle(), &parts[..])
            && (lo >= TAU - ROUNDED_PI || hi <= ROUNDED_PI - TAU)
        {
            parts.push(Interval::new(-hi, -lo));
        }
        Ok(Self { written, parts })
    }
}

/// Refuses a `side` of an angle if one of its `bare` bounds, which have no unit, looks like degrees.
pub(super) fn check_radians(
    input: Input,
    side: Interval,
    bare: impl IntoIterator<Item = f64>,
) -> Result<()> {
    // A range such as -3.2 to 3.2 is the whole circle, generously rounded.
    let most = if side.width() > ROUNDED_TURN { 1.1 * PI } else { ROUNDED_TURN };
    let Some(end) = bare.into_iter().find(|end| end.abs() > most) else { return Ok(()) };
    let Interval { lo, hi } = side;
    Err(Error::new(format!("{input} from {lo} to {hi} goes past a whole turn in radians"))
        .fix(format!("if these are degrees, write each bound like \"{end}deg\"")))
}

/// Whether a side of `input` that is taken as it is written goes past the seam.
pub(super) fn passes_the_seam(input: Input, side: Interval) -> bool {
    input.circle().is_some() && side.lo.abs().max(side.hi.abs()) > ROUNDED_PI
}

/// Whether `text` is a value, a minus sign and a larger value, as in `0.2-0.4` or `20-40deg`.
fn could_be_a_range(input: Input, text: &str) -> bool {
    let text = text.trim().replace('−', "-");
    let [first, second] = signed_terms(&text)[..] else { return false };
    let Some(second) = second.strip_prefix('-') else { return false };
    let value = |text: &str| input.dimension().parse(text).ok();
    let number = |text: &str| value(text.trim_end_matches(|c: char| !c.is_ascii_digit()));
    let rises = |ends: Option<(f64, f64)>| ends.is_some_and(|(low, high)| low < high);
    rises(value(first).zip(value(second))) || rises(first.parse().ok().zip(number(second)))
}
