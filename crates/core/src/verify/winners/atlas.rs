//! Where each output of a model may be the lowest: a tree of boxes that grows where it is asked.

use crate::simd::LANES;
use crate::space::Interval;

/// One question may have this much worked out, and what is left of it is answered with yes. That
/// limits its time too, since a larger model has more to remember of each box.
const BYTES_PER_QUESTION: usize = 48 << 20;

/// Until the tree has this many nodes, any effort is made. So a simple model is known exactly.
const FREE_NODES: usize = 1000;

/// A bit for each of several boxes.
pub type Bits = u64;

/// A bit for each output.
pub(in crate::verify) type Outputs = u8;

/// A coordinate for each input, then zeros.
pub(in crate::verify) type Inputs = [f32; LANES];

/// A box, as its lowest corner and its highest.
pub(in crate::verify) type Corners = [Inputs; 2];

/// The positions of the bits that are set.
pub fn each_bit(bits: impl Into<Bits>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        bit
    })
}

#[derive(Clone, Copy)]
pub(in crate::verify) struct Cut {
    pub input: u8,
    /// The highest coordinate of the lower half. Neither half is empty.
    pub at: f32,
    /// Whether the upper half is the likelier to hold a yes, which ends the work on its box.
    pub is_upper_first: bool,
}

/// What an atlas needs of a model. Only `corners`, `bound` and `rules_out` bear on soundness.
pub(in crate::verify) trait Bounder {
    /// What is known of a box, and so of its parts.
    type Known;

    /// The outputs that are not absent.
    fn outputs(&self) -> Outputs;

    /// A box in its own coordinates.
    fn corners(&self, inputs: &[Interval]) -> Corners;

    /// Which of `outputs` may win or tie in a part of a `known` box, where no other one does.
    fn bound(
        &mut self,
        known: Option<&Self::Known>,
        outputs: Outputs,
        part: &Corners,
    ) -> (Outputs, Self::Known);

    /// Whether it is plain, with no new bound, that `output` neither wins nor ties in `part`.
    fn rules_out(&self, _known: &Self::Known, _output: usize, _part: &Corners) -> bool {
        false
    }

    /// Whether there is no use in trying to rule it out there.
    fn seems_to_win(&mut self, _known: &Self::Known, _output: usize, _part: &Corners) -> bool {
        false
    }

    /// Where to cut a box so as to rule out `output`, of these `outputs`.
    fn cut(
        &mut self,
        known: &mut Self::Known,
        output: usize,
        outputs: Outputs,
        whole: &Corners,
    ) -> Option<Cut>;

    /// The memory that is freed with `known`.
    fn bytes(known: &Self::Known) -> usize;
}

pub(in crate::verify) struct Atlas<B: Bounder> {
    bounder: B,
    domain: Corners,
    /// The root comes first.
    nodes: Vec<Node>,
    /// For each node, until it has both halves. A node with one contender needs none.
    known: Vec<Option<B::Known>>,
    bytes: usize,
    /// The boxes of the latest question.
    boxes: Vec<Corners>,
}

#[derive(Clone, Copy)]
struct Node {
    /// The outputs that are not ruled out.
    contenders: Outputs,
    cut: Option<Cut>,
    /// The number of each half, or 0 until that is bounded.
    halves: [u32; 2],
}

struct Question {
    output: usize,
    /// The boxes for which the answer is yes.
    found: Bits,
    /// A box around all of them.
    hull: Corners,
    /// The box of the node that is being visited.
    node: Corners,
    /// No node is halved that has less of an asked box's volume than this.
    finest: f32,
    bytes_left: usize,
}

impl Question {
    fn spend(&mut self, bytes: usize) {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
    }
}

fn lower(a: &Inputs, b: &Inputs) -> Inputs {
    std::array::from_fn(|at| if a[at] < b[at] { a[at] } else { b[at] })
}

fn higher(a: &Inputs, b: &Inputs) -> Inputs {
    std::array::from_fn(|at| if a[at] < b[at] { b[at] } else { a[at] })
}

impl<B: Bounder> Atlas<B> {
    pub fn new(bounder: B, domain: &[Interval]) -> Self {
        let domain = bounder.corners(domain);
        Self { bounder, domain, nodes: Vec::new(), known: Vec::new(), bytes: 0, boxes: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn forget(&mut self) {
        (self.nodes, self.known, self.bytes) = <_>::default();
    }

    /// For the `asked` of `boxes`, which must lie within the domain.
    pub fn may_win<'a>(
        &mut self,
        boxes: impl Iterator<Item = &'a [Interval]>,
        asked: Bits,
        output: usize,
        effort: i32,
    ) -> Bits {
        let node = self.domain;
        if self.nodes.is_empty() {
            self.add_node(None, &node);
        }
        self.boxes.clear();
        self.boxes.extend(boxes.map(|inputs| self.bounder.corners(inputs)));
        let around = |a: Corners, b: Corners| [lower(&a[0], &b[0]), higher(&a[1], &b[1])];
        let Some(hull) = each_bit(asked).map(|bit| self.boxes[bit]).reduce(around) else {
            return 0;
        };
        let (finest, bytes_left) = (0.5f32.powi(effort), BYTES_PER_QUESTION);
        let mut question = Question { output, found: 0, hull, node, finest, bytes_left };
        self.visit(0, asked, &mut question);
        question.found
    }

    /// Adds to what is found each of the `open` boxes that is not ruled out within this node.
    fn visit(&mut self, number: usize, mut open: Bits, question: &mut Question) {
        let Node { contenders, mut cut, halves } = self.nodes[number];
        if contenders >> question.output & 1 == 0 {
            return;
        }
        if cut.is_none() && contenders.count_ones() > 1 {
            open = self.unsettled(number, open, question, true);
            if let Some(known) = self.known[number].as_mut().filter(|_| open != 0) {
                let before = B::bytes(known);
                cut = self.bounder.cut(known, question.output, contenders, &question.node);
                self.bytes = self.bytes.saturating_sub(before) + B::bytes(known);
                question.spend(B::bytes(known).saturating_sub(before));
                self.nodes[number].cut = cut;
            }
        }
        let Some(Cut { input, at, is_upper_first }) = cut else { return question.found |= open };
        let input = usize::from(input);
        let meeting = match question.hull.map(|corner| corner[input] <= at) {
            [true, true] => [open, 0],
            [false, false] => [0, open],
            _ => each_bit(open).fold([0; 2], |[lower, upper], bit| {
                let [lo, hi] = [0, 1].map(|corner| self.boxes[bit][corner][input]);
                [lower | Bits::from(lo <= at) << bit, upper | Bits::from(hi > at) << bit]
            }),
        };
        for half in [is_upper_first, !is_upper_first].map(usize::from) {
            let open = meeting[half] & !question.found;
            if open != 0 {
                let end = if half == 0 { at } else { at.next_up() };
                let whole = std::mem::replace(&mut question.node[1 - half][input], end);
                match halves[half] {
                    0 => self.add_half(number, half, open, question),
                    number => self.visit(number as usize, open, question),
                }
                question.node[1 - half][input] = whole;
            }
        }
    }

    /// Bounds and visits a half, unless what is known of its parent settles the `open` boxes.
    fn add_half(&mut self, parent: usize, half: usize, open: Bits, question: &mut Question) {
        let open = self.unsettled(parent, open, question, false);
        if open == 0 {
            return;
        }
        let (number, before) = (self.nodes.len(), self.bytes);
        self.add_node(Some(parent), &question.node);
        question.spend(self.bytes - before);
        self.nodes[parent].halves[half] = number as u32;
        if let Some(known) = self.known[parent].take_if(|_| !self.nodes[parent].halves.contains(&0))
        {
            self.bytes -= B::bytes(&known).min(self.bytes);
        }
        self.visit(number, open, question);
    }

    fn add_node(&mut self, parent: Option<usize>, corners: &Corners) {
        let outputs = parent.map_or(self.bounder.outputs(), |parent| self.nodes[parent].contenders);
        let known = parent.and_then(|parent| self.known[parent].as_ref());
        let (contenders, known) = self.bounder.bound(known, outputs, corners);
        let known = Some(known).filter(|_| contenders.count_ones() > 1);
        self.bytes += size_of::<(Node, B::Known)>() + known.as_ref().map_or(0, B::bytes);
        self.nodes.push(Node { contenders, cut: None, halves: [0; 2] });
        self.known.push(known);
    }

    /// Those of the `open` boxes for which a finer bound is worth its cost. Each of the others is
    /// either ruled out by what is known of this node, or is added to what is found. It `may_try` the
    /// model at a point of each, which is not worth doing twice in one node.
    fn unsettled(
        &mut self,
        number: usize,
        open: Bits,
        question: &mut Question,
        may_try: bool,
    ) -> Bits {
        let known = self.known[number].as_ref().expect("it has rivals, and lacks a half");
        let (mut unsettled, [lo, hi]) = (0, question.node);
        let within = |[from, to]: &Corners| [higher(from, &lo), lower(to, &hi)];
        let hull = within(&question.hull);
        if open.count_ones() > 2 && self.bounder.rules_out(known, question.output, &hull) {
            return 0;
        }
        for bit in each_bit(open) {
            let ([from, to], part) = (&self.boxes[bit], within(&self.boxes[bit]));
            if self.bounder.rules_out(known, question.output, &part) {
                continue;
            }
            let wide = (0..LANES).filter(|&at| from[at] < to[at]);
            let volume: f32 = wide.map(|at| (hi[at] - lo[at]) / (to[at] - from[at])).product();
            // Once one box needs the finer bound, the others can wait for it too.
            let is_found = question.bytes_left == 0
                || volume < question.finest && self.nodes.len() >= FREE_NODES
                || may_try
                    && unsettled == 0
                    && self.bounder.seems_to_win(known, question.output, &part);
            *(if is_found { &mut question.found } else { &mut unsettled }) |= 1 << bit;
        }
        unsettled
    }
}
