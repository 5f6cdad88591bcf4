//! Inputs that wrap around, as angles do.

use super::{InputBox, Interval};

/// An input whose values repeat, so that the two ends of its domain meet at a seam.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Circle {
    /// The input's position.
    pub input: usize,
    /// It is at least one period wide.
    pub domain: Interval,
    pub period: f64,
}

impl Circle {
    /// The one or two intervals of the domain that `side` stands for.
    pub fn parts(self, side: Interval) -> Vec<Interval> {
        let Self { domain, period, .. } = self;
        let moved = |side: Interval, by: f64| Interval::new(side.lo + by, side.hi + by);
        if side.width() >= period && side.intersect(domain) != side {
            return vec![domain];
        }
        let side = match side.intersect(domain).is_empty() {
            true => moved(side, -period * ((side.middle() - domain.middle()) / period).round()),
            false => side,
        };
        let beyond = match side {
            Interval { hi, .. } if hi > domain.hi => Some(moved(side, -period)),
            Interval { lo, .. } if lo < domain.lo => Some(moved(side, period)),
            _ => None,
        };
        [side].into_iter().chain(beyond).map(|part| part.intersect(domain)).collect()
    }

    /// The value in `side` that is closest to `x`, either way round.
    pub fn nearest(self, side: Interval, x: f64) -> f64 {
        let distance = |x: &f64| (side.nearest(*x) - x).abs();
        let turns = [x, x - self.period, x + self.period].into_iter();
        side.nearest(turns.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(x))
    }
}

/// A box for each way to pick one of the intervals that each input has.
pub fn product(sides: &[Vec<Interval>]) -> Vec<InputBox> {
    let mut boxes = vec![InputBox::new(sides.iter().map(|parts| parts[0]))];
    for (input, parts) in sides.iter().enumerate() {
        for_each_part(&mut boxes, input, parts);
    }
    boxes
}

/// Replaces each of `boxes` by one copy for each of the `parts` of an input.
pub(crate) fn for_each_part(boxes: &mut Vec<InputBox>, input: usize, parts: &[Interval]) {
    let earlier = boxes.len();
    for (number, &part) in parts.iter().enumerate() {
        if number > 0 {
            boxes.extend_from_within(..earlier);
        }
        boxes.iter_mut().rev().take(earlier).for_each(|inputs| inputs[input] = part);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_across_the_seam_has_a_part_on_each_side() {
        let circle = Circle { input: 0, domain: Interval::new(-180.0, 180.0), period: 360.0 };
        for (side, parts) in [
            ([-180.0, 180.0], vec![[-180.0, 180.0]]),
            ([179.0, 181.0], vec![[179.0, 180.0], [-180.0, -179.0]]),
            ([-190.0, 0.0], vec![[-180.0, 0.0], [170.0, 180.0]]),
            ([350.0, 370.0], vec![[-10.0, 10.0]]),
            ([270.0, 270.0], vec![[-90.0, -90.0]]),
            ([530.0, 541.0], vec![[170.0, 180.0], [-180.0, -179.0]]),
            ([0.0, 360.0], vec![[-180.0, 180.0]]),
        ] {
            assert_eq!(
                circle.parts(side.into()),
                Vec::from_iter(parts.into_iter().map(Into::into))
            );
        }
        assert_eq!(circle.nearest(Interval::new(-180.0, -170.0), 179.0), -180.0);
    }
}
