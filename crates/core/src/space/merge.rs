//! Listing the same inputs in fewer boxes.

use std::cmp::Ordering;

use super::{InputBox, Interval};

/// The inputs of disjoint `boxes` in fewer boxes: two that share a whole face become one.
/// It takes one input at a time, until it `is_late`.
pub(crate) fn merge_boxes(mut boxes: Vec<InputBox>, is_late: impl Fn() -> bool) -> Vec<InputBox> {
    for axis in (0..boxes.first().map_or(0, |first| first.len())).take_while(|_| !is_late()) {
        let across = |a: &InputBox, b: &InputBox| {
            let differs = |&input: &usize| input != axis && a[input] != b[input];
            (0..a.len()).find(differs).map_or(Ordering::Equal, |input| order(a[input], b[input]))
        };
        boxes.sort_unstable_by(|a, b| across(a, b).then(order(a[axis], b[axis])));
        boxes.dedup_by(|next, kept| {
            let touches = kept[axis].hi.next_up() == next[axis].lo && across(kept, next).is_eq();
            if touches {
                kept[axis].hi = next[axis].hi;
            }
            touches
        });
    }
    boxes
}

fn order(a: Interval, b: Interval) -> Ordering {
    [a.lo, a.hi].partial_cmp(&[b.lo, b.hi]).unwrap_or(Ordering::Equal)
}
