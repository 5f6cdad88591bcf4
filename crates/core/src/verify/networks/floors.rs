//! A network's part in an atlas: for each box, a plane under the difference of each two outputs.
//!
//! So one bound answers for all the small boxes within it that a plane is clear of.

use std::rc::Rc;

use super::folded::{Folded, Folder};
use super::goal::Goal;
use super::relaxed::{Floor, Relaxer};
use crate::model::network::NetworkModel;
use crate::model::{Predictor, lowest};
use crate::property::{Condition, Inequality};
use crate::simd::{LANES, Simd, dispatch};
use crate::space::Interval;
use crate::verify::winners::{Bounder, Corners, Cut, Inputs, Outputs, each_bit};

/// A folded network grows with the square of its neurons.
const MOST_NEURONS: usize = 1024;

/// A network is folded anew when half its rows are no longer needed. So it is after this many
/// halvings too, since its allowance for rounding shrinks with the box.
const OLDEST: u8 = 6;

pub(in crate::verify) struct Floors<'a> {
    model: &'a NetworkModel,
    folder: Folder,
    relaxer: Relaxer,
    /// Some pairs of outputs, by their numbers.
    pairs: Vec<usize>,
}

pub(in crate::verify) struct Known {
    /// For each ordered pair of `outputs`, a plane under the first less the second.
    floors: Box<[Floor]>,
    outputs: Outputs,
    /// It is missing where the values are too large to bound.
    folding: Option<Folding>,
}

#[derive(Clone)]
struct Folding {
    folded: Rc<Folded>,
    /// The outputs whose pairs it has, and how many halvings ago it was made.
    outputs: Outputs,
    age: u8,
    /// On its rows.
    bounds: Box<[[f32; 2]]>,
}

/// All ordered pairs of different `outputs`.
fn pairs(outputs: Outputs) -> impl Iterator<Item = (usize, usize)> {
    let others = move |own: usize| each_bit(outputs & !(1 << own));
    each_bit(outputs).flat_map(move |own| others(own).map(move |other| (own, other)))
}

/// How many of `outputs` come before this one.
fn rank(outputs: Outputs, output: usize) -> usize {
    (outputs & ((1 << output) - 1)).count_ones() as usize
}

/// Finds where the pairs of `some` outputs are among those of `all`.
fn number_pairs(some: Outputs, all: Outputs, numbers: &mut Vec<usize>) {
    let others = all.count_ones() as usize - 1;
    numbers.clear();
    for (own, other) in pairs(some) {
        numbers.push(rank(all, own) * others + rank(all & !(1 << own), other));
    }
}

impl Known {
    /// The planes under `own` less each other output.
    fn floors_of(&self, own: usize) -> &[Floor] {
        let others = self.outputs.count_ones() as usize - 1;
        &self.floors[rank(self.outputs, own) * others..][..others]
    }

    /// The one that is likeliest to rule `own` out.
    fn best(&self, own: usize, [lo, hi]: &Corners) -> &Floor {
        let middle = [std::array::from_fn(|at| 0.5 * (lo[at] + hi[at])); 2];
        let heights = self.floors_of(own).iter().map(|floor| (floor.least(&middle), floor));
        heights.max_by(|a, b| a.0.total_cmp(&b.0)).expect("it has a rival").1
    }
}

impl<'a> Floors<'a> {
    /// `None` unless it is a small chain of ReLU layers, with two outputs to compare.
    pub fn new(model: &'a NetworkModel) -> Option<Self> {
        let (layers, ports) = (model.dense()?.layers(), model.output_ports());
        let neurons: usize = layers.iter().map(|layer| layer.biases.len()).sum();
        let fits = neurons <= MOST_NEURONS && model.input_ports().len() <= LANES;
        if !fits || model.outputs() > Outputs::BITS as usize || ports.len() < 2 {
            return None;
        }
        let clause = pairs(present(model)).map(|(own, other)| Inequality::at_most(own, other));
        let goal = Goal::new(&Condition { clauses: vec![clause.collect()] }, ports);
        let folder = Folder::new(layers, &goal);
        Some(Self { model, folder, relaxer: Relaxer::default(), pairs: Vec::new() })
    }

    fn fold(
        &mut self,
        old: Option<&Folding>,
        outputs: Outputs,
        whole: &Corners,
    ) -> Option<Folding> {
        number_pairs(outputs, present(self.model), &mut self.pairs);
        let sides = &sides(whole)[..self.model.input_ports().len()];
        let old = old.map(|old| (&*old.folded, &old.bounds[..]));
        let (folded, bounds) = dispatch!(Folder::fold(&mut self.folder, old, sides, &self.pairs))?;
        Some(Folding { folded: Rc::new(folded), outputs, age: 0, bounds })
    }

    #[inline(always)]
    fn relax<S: Simd>(
        simd: S,
        this: &mut Self,
        folding: &mut Folding,
        part: &Corners,
    ) -> Box<[Floor]> {
        let sides = &sides(part)[..this.model.input_ports().len()];
        this.relaxer.relax(simd, &folding.folded, &mut folding.bounds, sides);
        let mut floors = Vec::with_capacity(this.pairs.len());
        for some in this.pairs.chunks(LANES) {
            this.relaxer.floors(simd, &folding.folded, some, sides, &mut floors);
        }
        floors.into()
    }
}

/// Its coordinates are the `f32` values that the network is given.
impl Bounder for Floors<'_> {
    type Known = Known;

    fn outputs(&self) -> Outputs {
        present(self.model)
    }

    fn corners(&self, inputs: &[Interval]) -> Corners {
        let mut corners = [[0.0; LANES]; 2];
        for (at, port) in self.model.input_ports().iter().enumerate() {
            [corners[0][at], corners[1][at]] = port.inside_over(inputs[port.position]);
        }
        corners
    }

    fn bound(
        &mut self,
        known: Option<&Known>,
        outputs: Outputs,
        part: &Corners,
    ) -> (Outputs, Known) {
        let inherited = known.and_then(|known| known.folding.clone());
        let mut folding = inherited.or_else(|| self.fold(None, outputs, part));
        let floors = match &mut folding {
            Some(folding) => {
                folding.age = folding.age.saturating_add(1);
                number_pairs(outputs, folding.outputs, &mut self.pairs);
                dispatch!(Self::relax(self, folding, part))
            }
            None => pairs(outputs).map(|_| Floor::NONE).collect(),
        };
        let known = Known { floors, outputs, folding };
        let open = each_bit(outputs).filter(|&own| !self.rules_out(&known, own, part));
        (open.fold(0, |all, own| all | 1 << own), known)
    }

    fn rules_out(&self, known: &Known, output: usize, part: &Corners) -> bool {
        known.floors_of(output).iter().any(|floor| floor.least(part) > 0.0)
    }

    /// Whether it is the lowest at the likeliest corner.
    fn seems_to_win(&self, known: &Known, output: usize, part: &Corners) -> bool {
        let slopes = known.best(output, part).slopes;
        let corner: Inputs = std::array::from_fn(|at| part[usize::from(slopes[at] < 0.0)][at]);
        let mut rivals = each_bit(known.outputs & !(1 << output));
        if rivals.all(|rival| self.rules_out(known, rival, &[corner; 2])) {
            return true;
        }
        let mut inputs = vec![0.0; self.model.inputs()];
        for (port, inside) in self.model.input_ports().iter().zip(corner) {
            inputs[port.position] = port.outside(inside);
        }
        self.model.predict_rows(&inputs).is_ok_and(|costs| lowest(&costs) == output)
    }

    fn cut(
        &mut self,
        known: &mut Known,
        output: usize,
        outputs: Outputs,
        whole: &Corners,
    ) -> Option<Cut> {
        let &Floor { worst, slopes, .. } = known.best(output, whole);
        let (input, folding) = (worst?, known.folding.as_mut()?);
        let unstable = folding.bounds.iter().filter(|[lo, hi]| *lo < 0.0 && *hi > 0.0).count();
        if folding.age >= OLDEST || 2 * unstable < folding.bounds.len() {
            *folding = self.fold(Some(folding), outputs, whole)?;
        }
        let [lo, hi] = whole.map(|corner| corner[usize::from(input)]);
        let at = lo.midpoint(hi).min(hi.next_down()).max(lo);
        Some(Cut { input, at, is_upper_first: slopes[usize::from(input)] < 0.0 })
    }

    fn bytes(known: &Known) -> usize {
        let folded =
            |it: &Folding| if Rc::strong_count(&it.folded) == 1 { it.folded.bytes() } else { 0 };
        let folding = known.folding.as_ref().map_or(0, |it| size_of_val(&*it.bounds) + folded(it));
        size_of_val(&*known.floors) + folding + 32
    }
}

fn present(model: &NetworkModel) -> Outputs {
    model.output_ports().iter().fold(0, |all, port| all | 1 << port.position)
}

fn sides([lo, hi]: &Corners) -> [[f32; 2]; LANES] {
    std::array::from_fn(|at| [lo[at], hi[at]])
}
