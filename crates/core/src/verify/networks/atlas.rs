//! Where each output of a network may be the lowest: a tree of boxes that grows where it is asked.
//!
//! Each box is bounded once, and keeps a plane for each output that it could not rule out. So one
//! pass through the network answers for all the small boxes within it that the planes are clear of.

use super::Network;
use super::bounds::{Bounded, Bounds, Known};
use super::clauses::Clauses;
use super::goal::Goal;
use super::plane::Plane;
use crate::model::lowest;
use crate::property::Condition;
use crate::simd::{Simd, dispatch};
use crate::space::InputBox;

/// One question may have this many boxes bounded, and is then answered with yes.
const BOXES_PER_QUESTION: u32 = 1000;

/// The tree is begun again at this size.
const MOST_BYTES: usize = 96 << 20;

type Sides = Vec<[f32; 2]>;

pub(in crate::verify) struct Atlas<'a> {
    network: Network<'a>,
    /// For each output, where it is the lowest or ties for that.
    goals: Vec<Goal>,
    domain: Sides,
    /// The root comes first.
    nodes: Vec<Node>,
    bytes_per_node: usize,
    bounds: Bounds,
    clauses: Clauses,
}

/// A box of the `f32` values that the network is given.
struct Node {
    /// The outputs that are not ruled out.
    contenders: Vec<Contender>,
    /// What its halves inherit, while one of them is still to be bounded.
    known: Known,
    cut: Option<Cut>,
}

struct Contender {
    output: usize,
    /// At most zero wherever in the box this output is the lowest.
    plane: Plane,
    /// The input whose halving would help most to rule it out.
    worst: Option<usize>,
}

#[derive(Clone, Copy)]
struct Cut {
    input: usize,
    /// The highest value of the lower half.
    at: f32,
    halves: [Option<u32>; 2],
}

struct Question {
    output: usize,
    /// The box of the node that is being visited, and the part of it that is asked about.
    node: Sides,
    asked: Sides,
    boxes_left: u32,
}

impl<'a> Atlas<'a> {
    /// `wins` has one clause for each output, or none if it is absent.
    pub fn new(network: Network<'a>, wins: &[Condition], domain: &InputBox) -> Self {
        let neurons: usize = network.layers.layers().iter().map(|layer| layer.biases.len()).sum();
        Self {
            network,
            goals: wins.iter().map(|it| Goal::new(it, network.model.output_ports())).collect(),
            domain: network.sides(domain),
            nodes: Vec::new(),
            bytes_per_node: 400 + 4 * neurons,
            bounds: Bounds::default(),
            clauses: Clauses::default(),
        }
    }

    /// `inputs` must lie within the domain.
    pub fn may_win(&mut self, inputs: &InputBox, output: usize) -> bool {
        let node = self.domain.clone();
        if self.nodes.is_empty() || self.nodes.len() * self.bytes_per_node > MOST_BYTES {
            let all = Vec::from_iter(0..self.goals.len());
            self.nodes = vec![self.bound(&Known::nothing(self.network.layers), &all, &node)];
        }
        let asked = self.network.sides(inputs);
        self.visit(0, &mut Question { output, node, asked, boxes_left: BOXES_PER_QUESTION })
    }

    fn visit(&mut self, number: usize, question: &mut Question) -> bool {
        let node = &self.nodes[number];
        let Some(own) = node.contenders.iter().find(|it| it.output == question.output) else {
            return false;
        };
        let cut = match node.cut {
            Some(cut) => cut,
            None => {
                let mut left = question.asked.clone();
                if !own.plane.shrink(&mut left) {
                    return false;
                }
                if question.boxes_left == 0 || self.seems_to_win(node, own, left) {
                    return true;
                }
                let Some(input) = own.worst else { return true };
                let [lo, hi] = question.node[input];
                let at = lo.midpoint(hi).min(hi.next_down()).max(lo);
                *self.nodes[number].cut.insert(Cut { input, at, halves: [None; 2] })
            }
        };
        let (node, asked) = (question.node[cut.input], question.asked[cut.input]);
        let halves = [[node[0], cut.at], [cut.at.next_up(), node[1]]];
        let found = halves.into_iter().enumerate().any(|(half, [lo, hi])| {
            question.node[cut.input] = [lo, hi];
            question.asked[cut.input] = [asked[0].max(lo), asked[1].min(hi)];
            asked[0] <= hi && lo <= asked[1] && self.visit_half(number, half, question)
        });
        (question.node[cut.input], question.asked[cut.input]) = (node, asked);
        found
    }

    /// Bounds the half first, if that is needed.
    fn visit_half(&mut self, parent: usize, half: usize, question: &mut Question) -> bool {
        let node = &mut self.nodes[parent];
        if let Some(number) = node.cut.and_then(|cut| cut.halves[half]) {
            return self.visit(number as usize, question);
        }
        let mut own = node.contenders.iter().filter(|it| it.output == question.output);
        if !own.any(|own| own.plane.shrink(&mut question.asked.clone())) {
            return false;
        }
        if question.boxes_left == 0 {
            return true;
        }
        question.boxes_left -= 1;
        let outputs = Vec::from_iter(node.contenders.iter().map(|it| it.output));
        let (known, number) = (std::mem::take(&mut node.known), self.nodes.len());
        let child = self.bound(&known, &outputs, &question.node);
        self.nodes.push(child);
        let node = &mut self.nodes[parent];
        let halves = &mut node.cut.as_mut().expect("it has halves").halves;
        halves[half] = Some(number as u32);
        if halves.contains(&None) {
            node.known = known;
        }
        self.visit(number, question)
    }

    /// Whether there is no use in trying to rule `own` out within `sides`. A wrong yes is safe.
    fn seems_to_win(&self, node: &Node, own: &Contender, sides: Sides) -> bool {
        let is_rival =
            |it: &Contender| it.output != own.output && it.plane.shrink(&mut sides.clone());
        if !node.contenders.iter().any(is_rival) {
            return true;
        }
        let ports = self.network.model.input_ports();
        let mut corner = vec![0.0; crate::Predictor::inputs(self.network.model)];
        for ((port, side), slope) in ports.iter().zip(sides).zip(&own.plane.slopes) {
            corner[port.position] = port.outside(side[usize::from(*slope < 0.0)]);
        }
        lowest(&self.network.predict(&corner)) == own.output
    }

    /// The node of `sides`, where `known` is true and only `outputs` may win.
    fn bound(&mut self, known: &Known, outputs: &[usize], sides: &[[f32; 2]]) -> Node {
        dispatch!(Self::bound_with(self, known, outputs, sides))
    }

    #[inline(always)]
    fn bound_with<S: Simd>(
        simd: S,
        atlas: &mut Self,
        known: &Known,
        outputs: &[usize],
        sides: &[[f32; 2]],
    ) -> Node {
        let Self { network, goals, bounds, clauses, .. } = atlas;
        let is_bounded = bounds.compute(simd, network.layers, known, sides, None) == Bounded::Yes;
        let mut contenders = Vec::new();
        for &output in outputs {
            let Some(clause) = goals[output].clauses.first() else { continue };
            let plane = if is_bounded && !clause.is_empty() {
                clauses.select(simd, &goals[output], &[0], bounds);
                clauses.rule_out(simd, bounds, sides);
                assert!(!bounds.is_late(), "a bound that was cut short must never rule out");
                if clauses.open.is_empty() {
                    continue;
                }
                clauses.plane.clone()
            } else {
                clauses.split_scores.clear(sides.len());
                Plane { slopes: vec![0.0; sides.len()], offset: -1.0 }
            };
            contenders.push(Contender { output, plane, worst: clauses.split_scores.worst(sides) });
        }
        // With no rival a box is never halved, and has nothing to hand down.
        let known = match contenders.len() {
            ..=1 => {
                contenders.iter_mut().for_each(|only| only.worst = None);
                Known::default()
            }
            _ if is_bounded => bounds.known(network.layers),
            _ => Known::nothing(network.layers),
        };
        Node { contenders, known, cut: None }
    }
}
