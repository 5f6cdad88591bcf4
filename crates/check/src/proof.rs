//! A proof states a claim, and advises where to cut its boxes. Every bound is computed here, so
//! wrong advice can only get a true claim rejected.

use std::time::{Duration, Instant};

use crate::claim::{Inequality, among_present};
use crate::file::{Node, Reader};
use crate::{Result, geometry::Range, model::Model, require};

const INPUTS: [&str; 5] = ["rho", "theta", "psi", "v_own", "v_int"];
const ADVISORIES: [&str; 5] = ["COC", "WL", "WR", "SL", "SR"];

/// The claim that no input in the box of a case meets any of its clauses, with the advice.
pub struct Proof<'a> {
    model: &'a Model,
    claim: Claim,
    trees: Vec<Vec<Node>>,
}

#[derive(serde::Deserialize)]
struct Claim {
    property: String,
    model_checksum: u32,
    /// Whether inputs and outputs are shown by their names in ACAS Xu, or by number.
    acas_xu: bool,
    cases: Vec<Case>,
}

#[derive(serde::Deserialize)]
struct Case {
    inputs: Vec<Range>,
    clauses: Vec<Clause>,
}

#[derive(serde::Deserialize)]
struct Clause {
    inequalities: Vec<Inequality>,
    /// The tree of cuts that is advised for it.
    tree: usize,
}

impl<'a> Proof<'a> {
    /// Reads the content of a `.proof` file, and confirms that its claim fits `model`.
    pub fn read(bytes: &[u8], model: &'a Model) -> Result<Self> {
        let (mut file, claim) = Reader::open::<Claim>(bytes, b"\x89ACASPF\n")?;
        require(claim.model_checksum == model.checksum, "it was written for another model")?;
        let (count, outputs) = (file.count(1_000_000, "the number of trees")?, model.absent.len());
        let trees = (0..count).map(|_| file.tree(model.inputs, false)).collect::<Result<_>>()?;
        require(file.rest.is_empty(), "it goes on after its end")?;
        require(claim.cases.iter().any(|case| !case.clauses.is_empty()), "it claims nothing")?;
        require(!claim.acas_xu || [model.inputs, outputs] == [5; 2], "the model is not ACAS Xu")?;
        for Case { inputs: sides, clauses } in &claim.cases {
            let is_box = sides.len() == model.inputs && sides.iter().all(|it| it.lo <= it.hi);
            require(is_box, "a box is empty, or has the wrong number of inputs")?;
            for Clause { inequalities, tree } in clauses {
                let mut terms = inequalities.iter().flat_map(|each| &each.terms);
                let length = inequalities.len() + terms.clone().count();
                require(length <= 200, "a clause has over 200 inequalities and terms")?;
                require(terms.all(|term| term.0 < outputs), "a term names an unknown output")?;
                require(*tree < count, "a clause names a tree that is not there")?;
            }
        }
        Ok(Self { model, claim, trees })
    }

    /// Shows that the claim is true, and returns the number of cells that this took.
    ///
    /// A cell is dropped only if it is empty or safe. Otherwise it gives way to both of its
    /// halves, so the cells cover the box whatever the cuts are.
    pub fn check(&self, timeout: Duration) -> Result<usize> {
        let Self { model, claim: Claim { cases, .. }, trees } = self;
        let searches = cases.iter().flat_map(|case| case.clauses.iter().map(|c| (&case.inputs, c)));
        let size = searches.clone().count() + trees.iter().map(Vec::len).sum::<usize>();
        let (start, mut cells) = (Instant::now(), 0);
        for (inputs, Clause { inequalities, tree }) in searches {
            let Some(clause) = among_present(inequalities, &model.absent) else { continue };
            let mut pending = vec![(0, 0, model.cell(inputs))];
            while let Some((node, depth, mut cell)) = pending.pop() {
                cells += 1;
                require(cells <= 100_000 + 32 * size, "it leaves too much cutting to the checker")?;
                require(start.elapsed() < timeout, "the time ran out: see --timeout")?;
                // Where the advice cuts a cell, the search could not show it safe.
                let may_wait = depth % 8 != 0 && matches!(trees[*tree][node], Node::Branch(..));
                let (false, own) = model.examine(&mut cell, &clause, may_wait) else { continue };
                let (cut, next) = if let Node::Branch(cut, high) = trees[*tree][node] {
                    (cut, [node + 1, high])
                } else {
                    // The advice ends here, so we cut on by ourselves unless that is hopeless.
                    let input = model.middle(&cell, inputs);
                    let at = Vec::from_iter(model.predict(&input)?.into_iter().map(Range::point));
                    if clause.iter().all(|each| each.is_met_within(&at) == Some(true)) {
                        return Err(format!("the claim is false at the input {input:?}"));
                    }
                    let stuck = || format!("the claim cannot be shown near the input {input:?}");
                    (own.filter(|_| depth < 2200).ok_or_else(stuck)?, [node; 2])
                };
                for (node, side) in next.into_iter().zip(cell.sides[cut.0].split(cut.1)) {
                    cell.sides[cut.0] = side;
                    pending.extend((side.lo <= side.hi).then(|| (node, depth + 1, cell.clone())));
                }
            }
        }
        Ok(cells)
    }

    /// The claim in words. Its numbers read back exactly.
    pub fn claim(&self) -> String {
        let Self { model, claim: Claim { property, acas_xu, cases, .. }, .. } = self;
        let input = |at: usize| if *acas_xu { INPUTS[at].into() } else { format!("X_{at}") };
        let output = |at: usize| if *acas_xu { ADVISORIES[at].into() } else { format!("Y_{at}") };
        let mut text = format!("  the claim, which it calls {property:?}:\n");
        for Case { inputs: sides, clauses } in cases {
            let side = |(at, &Range { lo, hi })| format!("{lo:?} <= {} <= {hi:?}", input(at));
            let sides = Vec::from_iter(sides.iter().enumerate().map(side));
            text += &format!("    where {}\n", sides.join("\n      and "));
            for Clause { inequalities, .. } in clauses {
                let clause = Vec::from_iter(inequalities.iter().map(|each| each.written(output)));
                text += &format!("    never {}\n", clause.join(" and "));
            }
        }
        for absent in (0..model.absent.len()).filter(|&at| model.absent[at]) {
            text += &format!("    {} is absent, and so above all numbers\n", output(absent));
        }
        text
    }
}
