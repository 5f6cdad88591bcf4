//! Which outputs may be the lowest, asked of very many small boxes of one model.

use super::networks::Atlas;
use super::options::VerifyOptions;
use super::provable::Provable;
use super::query::Query;
use crate::property::{Case, Condition, Inequality};
use crate::space::{InputBox, Interval};

/// The nodes that the search of one box may take. Its answer is then yes.
const NODES_PER_SEARCH: u64 = 400;

/// A block is halved while it is this many times as wide as the box that is asked about.
const BLOCK_WIDTHS: f64 = 4.0;

const MOST_BLOCKS: usize = 1 << 20;

/// Remembers what it proves, so that questions about neighbouring boxes cost little.
pub struct Winners<'a> {
    domain: InputBox,
    memory: Memory<'a>,
}

enum Memory<'a> {
    Network(Box<Atlas<'a>>),
    Blocks(Blocks<'a>),
}

impl<'a> Winners<'a> {
    /// For boxes within `domain`, which must be finite.
    pub fn new(model: Provable<'a>, domain: InputBox) -> Self {
        let (outputs, absent) = (0..model.outputs(), model.absent());
        let wins = Vec::from_iter(outputs.clone().map(|own| {
            let others = outputs.clone().filter(|&other| other != own);
            let clause = others.map(|other| Inequality::at_most(own, other)).collect();
            Condition { clauses: vec![clause] }.without_absent(&absent)
        }));
        let memory = match model {
            Provable::Network(network) => {
                Memory::Network(Atlas::new(network, &wins, &domain).into())
            }
            _ => Memory::Blocks(Blocks { model, wins, blocks: Vec::new() }),
        };
        Self { domain, memory }
    }

    /// A no is a proof that at every one of `inputs`, prediction gives some other output a strictly
    /// lower value. A yes may only mean that this was too hard to prove.
    pub fn may_win(&mut self, inputs: &InputBox, output: usize) -> bool {
        if self.domain.intersect(inputs).as_ref() != Some(inputs) {
            return true;
        }
        match &mut self.memory {
            Memory::Network(atlas) => atlas.may_win(inputs, output),
            Memory::Blocks(blocks) => blocks.may_win(&self.domain, inputs, output),
        }
    }
}

/// For any model: its own engine is asked about large blocks before it is about a small box.
struct Blocks<'a> {
    model: Provable<'a>,
    /// For each output, where it is the lowest or ties for that.
    wins: Vec<Condition>,
    /// The domain comes first.
    blocks: Vec<Block>,
}

struct Block {
    /// For each output, what the engine has answered.
    may_win: Vec<Option<bool>>,
    /// The input at whose middle it is halved, and the position of the first half.
    halves: Option<(usize, usize)>,
}

impl Blocks<'_> {
    fn may_win(&mut self, domain: &InputBox, inputs: &InputBox, output: usize) -> bool {
        if self.blocks.is_empty() || self.blocks.len() > MOST_BLOCKS {
            self.blocks.clear();
            self.add_block();
        }
        !self.rules_out(0, &mut domain.clone(), inputs, output) && self.search(inputs, output)
    }

    fn add_block(&mut self) {
        self.blocks.push(Block { may_win: vec![None; self.wins.len()], halves: None });
    }

    /// Whether `output` is ruled out in the part of `inputs` that lies in this block of `sides`.
    fn rules_out(
        &mut self,
        number: usize,
        sides: &mut InputBox,
        inputs: &InputBox,
        output: usize,
    ) -> bool {
        let answer = self.blocks[number].may_win[output];
        let answer = answer.unwrap_or_else(|| self.search(sides, output));
        self.blocks[number].may_win[output] = Some(answer);
        if !answer {
            return true;
        }
        if self.blocks[number].halves.is_none() {
            let ratio = |at: usize| sides[at].width() / inputs[at].width();
            let wide = (0..sides.len()).filter(|&at| (BLOCK_WIDTHS..1e9).contains(&ratio(at)));
            let Some(input) = wide.max_by(|&a, &b| ratio(a).total_cmp(&ratio(b))) else {
                return false;
            };
            self.blocks[number].halves = Some((input, self.blocks.len()));
            (0..2).for_each(|_| self.add_block());
        }
        let (input, first) = self.blocks[number].halves.expect("it has been halved");
        let whole = sides[input];
        let halves = <[Interval; 2]>::from(whole.split(whole.middle()));
        let is_ruled_out = halves.into_iter().zip(first..).all(|(half, number)| {
            sides[input] = half;
            half.intersect(inputs[input]).is_empty()
                || self.rules_out(number, sides, inputs, output)
        });
        sides[input] = whole;
        is_ruled_out
    }

    fn search(&self, inputs: &InputBox, output: usize) -> bool {
        let violation = self.wins[output].clone();
        if violation.is_met(&self.model.predict(&inputs.middle())) {
            return true;
        }
        let options = VerifyOptions::default().with_node_budget(NODES_PER_SEARCH);
        let mut query = Query::new(self.model, &options);
        query.budget.parallel = false;
        let found = query.first_unsafe(&[Case { inputs: inputs.clone(), violation }]);
        found.stopped.is_some() || !found.unsafe_boxes.is_empty()
    }
}
