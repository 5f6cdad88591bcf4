//! Shares of a set of boxes, by volume.

use super::deadline::Deadline;
use crate::property::each_piece;
use crate::space::{InputBox, Interval};

/// Volume over the inputs that the boxes leave free, so that a box with a fixed input has some.
/// Beside a box with more free inputs it has none.
pub struct Measure<'a> {
    boxes: &'a [&'a InputBox],
    /// Sides are measured against this box's, since a product of many widths would overflow.
    unit: &'a InputBox,
    total: f64,
}

impl<'a> Measure<'a> {
    /// The measure under which the shares of `boxes` add up to 1. There must be at least one.
    pub fn over(boxes: &'a [&'a InputBox]) -> Self {
        let most_free = |a: &'a InputBox, b| if free(b) > free(a) { b } else { a };
        let unit = boxes.iter().copied().fold(boxes[0], most_free);
        Self { boxes, unit, total: boxes.iter().map(|inputs| volume(inputs, unit)).sum() }
    }

    /// The share of `part`, which lies within the boxes.
    pub fn share(&self, part: &InputBox) -> f64 {
        volume(part, self.unit) / self.total
    }

    /// At most the share of all the boxes together, which is less than 1 where they overlap.
    /// It is that share itself unless `deadline` passes.
    pub fn union(&self, deadline: &Deadline) -> f64 {
        let mut sum = 0.0;
        let add = |piece, _| {
            sum += self.share(&piece);
            Ok(())
        };
        match each_piece(self.boxes, &|| deadline.check(), add) {
            Ok(()) => sum,
            Err(_) => self.boxes.iter().map(|inputs| self.share(inputs)).fold(sum, f64::max),
        }
    }
}

fn free(inputs: &InputBox) -> usize {
    inputs.iter().filter(|side| side.lo < side.hi).count()
}

fn volume(inputs: &InputBox, unit: &InputBox) -> f64 {
    let length = |side: &Interval| if side.lo < side.hi { side.width().min(f64::MAX) } else { 1.0 };
    if free(inputs) < free(unit) {
        return 0.0;
    }
    inputs.iter().zip(unit.iter()).map(|(side, unit)| length(side) / length(unit)).product()
}
