//! Finding the boxes that meet another, without trying them all.

use std::ops::Range;

use super::InputBox;

/// A node with more boxes than this has two children.
const LEAF_BOXES: usize = 8;

/// A tree of bounding boxes.
pub struct BoxIndex<'a> {
    /// Each box with its position in the list that was given.
    boxes: Vec<(usize, &'a InputBox)>,
    /// Parents come before their children.
    nodes: Vec<Node>,
}

struct Node {
    hull: InputBox,
    boxes: Range<usize>,
    /// The second is next to it.
    first_child: Option<usize>,
}

impl<'a> BoxIndex<'a> {
    pub fn new(boxes: impl IntoIterator<Item = &'a InputBox>) -> Self {
        let mut boxes: Vec<(usize, &InputBox)> = boxes.into_iter().enumerate().collect();
        let node = |all: &[(usize, &InputBox)], boxes: Range<usize>| {
            let hull = InputBox::hull(all[boxes.clone()].iter().map(|each| each.1))?;
            Some(Node { hull, boxes, first_child: None })
        };
        let mut nodes = Vec::from_iter(node(&boxes, 0..boxes.len()));
        let mut next = 0;
        while let Some(Range { start, end }) = nodes.get(next).map(|node| node.boxes.clone()) {
            if end - start > LEAF_BOXES {
                let (input, middle) = (most_apart(&boxes[start..end]), start.midpoint(end));
                boxes[start..end].select_nth_unstable_by(middle - start, |a, b| {
                    a.1[input].middle().total_cmp(&b.1[input].middle())
                });
                nodes[next].first_child = Some(nodes.len());
                nodes
                    .extend([start..middle, middle..end].into_iter().flat_map(|r| node(&boxes, r)));
            }
            next += 1;
        }
        Self { boxes, nodes }
    }

    /// The positions of the boxes that share an input with `other`, in no set order.
    pub fn meeting<'b>(&'b self, other: &'b InputBox) -> impl Iterator<Item = usize> + 'b {
        let mut pending = Vec::from_iter(self.nodes.first());
        let leaves = std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    node if !node.hull.meets(other) => {}
                    &Node { first_child: Some(at), .. } => pending.extend(&self.nodes[at..at + 2]),
                    leaf => return Some(&self.boxes[leaf.boxes.clone()]),
                }
            }
        });
        leaves.flatten().filter(|each| each.1.meets(other)).map(|each| each.0)
    }
}

/// The input along which `boxes` lie furthest apart, for their size.
fn most_apart(boxes: &[(usize, &InputBox)]) -> usize {
    let apart = |&input: &usize| {
        let (mut lowest, mut highest, mut widths) = (f64::MAX, f64::MIN, f64::MIN_POSITIVE);
        for side in boxes.iter().map(|each| each.1[input]) {
            (lowest, highest) = (lowest.min(side.middle()), highest.max(side.middle()));
            widths += side.width();
        }
        (highest - lowest) / (widths + (highest - lowest))
    };
    let scores = (0..boxes[0].1.len()).map(|input| (apart(&input), input));
    scores.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1)
}
