//! Which outputs may be the lowest, asked of very many small boxes of one model.

mod atlas;

use super::networks::Floors;
use super::options::VerifyOptions;
use super::provable::Provable;
use super::query::Query;
use super::trees::leaves::Leaves;
use crate::model::DerivedModel;
use crate::property::{Case, Condition, Inequality};
use crate::space::{InputBox, Interval};
use atlas::Atlas;
pub use atlas::{Bits, each_bit};
pub(super) use atlas::{Bounder, Corners, Cut, Inputs, Outputs};

/// Where no atlas fits, the nodes that the search of one box may take. Its answer is then yes.
const NODES_PER_SEARCH: u64 = 400;

/// Remembers what it proves, so that questions about neighbouring boxes cost little.
pub struct Winners<'a> {
    domain: InputBox,
    memory: Memory<'a>,
}

enum Memory<'a> {
    Network(Box<Atlas<Floors<'a>>>),
    Trees(Box<Atlas<Leaves>>),
    Derived(&'a DerivedModel, Box<Winners<'a>>),
    /// The model's own engine is asked about each box.
    None(Provable<'a>),
}

impl<'a> Winners<'a> {
    /// For boxes within `domain`, which must be finite.
    pub fn new(model: Provable<'a>, domain: InputBox) -> Self {
        let memory = match model {
            Provable::Network(network) => Floors::new(network.model, &domain)
                .map(|it| Memory::Network(Atlas::new(it, &domain).into())),
            Provable::Trees(trees) => {
                Leaves::new(trees, &domain).map(|it| Memory::Trees(Atlas::new(it, &domain).into()))
            }
            Provable::Derived(model) => Provable::of(model.inner()).map(|inner| {
                Memory::Derived(model, Self::new(inner, model.enclose(&domain)).into())
            }),
        };
        Self { domain, memory: memory.unwrap_or(Memory::None(model)) }
    }

    /// The memory of what it remembers. That grows with the questions, until it is told to `forget`.
    pub fn bytes(&self) -> usize {
        match &self.memory {
            Memory::Network(atlas) => atlas.bytes(),
            Memory::Trees(atlas) => atlas.bytes(),
            Memory::Derived(_, inner) => inner.bytes(),
            Memory::None(_) => 0,
        }
    }

    pub fn forget(&mut self) {
        match &mut self.memory {
            Memory::Network(atlas) => atlas.forget(),
            Memory::Trees(atlas) => atlas.forget(),
            Memory::Derived(_, inner) => inner.forget(),
            Memory::None(_) => {}
        }
    }

    /// For up to 64 `boxes`, one after another, whether `output` may be the lowest in each.
    ///
    /// A no is a proof that at every input of the box, prediction gives some other output a strictly
    /// lower value. A yes may only mean that this was too hard to prove: each more `effort` halves
    /// the least volume that a large model is bounded over, which at 0 is that of the box.
    pub fn may_win(&mut self, boxes: &[Interval], output: usize, effort: i32) -> Bits {
        let each = boxes.chunks(self.domain.len());
        assert!(each.len() <= Bits::BITS as usize, "too many boxes are asked about at once");
        let (mut inside, mut outside) = (0, 0);
        for (bit, inputs) in each.clone().enumerate() {
            let mut sides = inputs.iter().zip(self.domain.iter());
            let is_inside = sides.all(|(own, all)| all.lo <= own.lo && own.hi <= all.hi);
            *(if is_inside { &mut inside } else { &mut outside }) |= 1 << bit;
        }
        let found = match &mut self.memory {
            Memory::Network(atlas) => atlas.may_win(each, inside, output, effort),
            Memory::Trees(atlas) => atlas.may_win(each, inside, output, effort),
            Memory::Derived(model, inner) => {
                let derived = |inputs| model.derivations().iter().map(move |it| it.over(inputs));
                inner.may_win(&Vec::from_iter(each.flat_map(derived)), output, effort)
            }
            Memory::None(model) => each.enumerate().fold(0, |found, (bit, inputs)| {
                found | Bits::from(inside >> bit & 1 == 1 && search(*model, inputs, output)) << bit
            }),
        };
        found | outside
    }
}

/// Whether the model's engine fails to prove that `output` never wins or ties in `inputs`.
fn search(model: Provable, inputs: &[Interval], output: usize) -> bool {
    let others = (0..model.outputs()).filter(|&other| other != output);
    let clause = others.map(|other| Inequality::at_most(output, other)).collect();
    let violation = Condition { clauses: vec![clause] }.without_absent(&model.absent());
    let inputs = InputBox::new(inputs.iter().copied());
    if violation.is_met(&model.predict(&inputs.middle())) {
        return true;
    }
    let options = VerifyOptions::default().with_node_budget(NODES_PER_SEARCH);
    let mut query = Query::new(model, &options);
    query.budget.parallel = false;
    let found = query.first_unsafe(&[Case { inputs, violation }]);
    found.stopped.is_some() || !found.unsafe_boxes.is_empty()
}
