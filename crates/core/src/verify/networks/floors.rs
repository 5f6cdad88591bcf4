//! A network's part in an atlas: for each box, planes under each output less its likeliest rivals.
//!
//! So one bound answers for all the small boxes within it that a plane is clear of.

use std::rc::Rc;

use super::folded::{Bounds, Folded, Folder};
use super::goal::Goal;
use super::relaxed::{Floor, Relaxer};
use crate::model::Predictor;
use crate::model::network::{NetworkModel, Port};
use crate::property::{Condition, Inequality};
use crate::simd::{LANES, Simd, dispatch};
use crate::space::Interval;
use crate::verify::winners::{Bounder, Corners, Cut, Inputs, Outputs, each_bit};

/// A folded network grows with the square of its neurons.
const MOST_NEURONS: usize = 1024;

/// A network is folded anew when that spares this many rows. So it is after that many bounds too,
/// since its allowance for rounding shrinks with the box.
const SPARED_ROWS: usize = 32;
const OLDEST: u8 = 16;

/// With more neurons that may change sign, bounds are dear and rule out little. So such a box is halved
/// twice before it is bounded again.
const MANY_UNSTABLE: usize = 50;

/// Each output is compared with this many others. The pairs of five outputs then fill one vector.
const RIVALS: usize = 2;

pub(in crate::verify) struct Floors<'a> {
    model: &'a NetworkModel,
    folder: Folder,
    relaxer: Relaxer,
    /// Room for some pairs of outputs, and for a folding's values at a point.
    pairs: Vec<[u8; 2]>,
    values: Vec<f32>,
}

#[derive(Clone)]
pub(in crate::verify) struct Known {
    floors: Box<[Floor]>,
    outputs: Outputs,
    /// It is missing where the values are too large to bound.
    folding: Option<Folding>,
}

#[derive(Clone)]
struct Folding {
    folded: Rc<Folded>,
    /// How many bounds ago it was made.
    age: u8,
    /// On its rows, and how many of those may still change sign.
    bounds: Box<[Bounds]>,
    unstable: usize,
}

impl Known {
    /// The same for a half of its box, if new bounds on that would not pay.
    fn passed_on(&self) -> Option<Self> {
        let is_large = self.folding.as_ref()?.unstable > MANY_UNSTABLE;
        let mut same =
            (is_large && self.floors.first()?.worst[1].is_some()).then(|| self.clone())?;
        same.floors.iter_mut().for_each(|floor| floor.worst = [floor.worst[1], None]);
        Some(same)
    }

    /// The planes under `own` less another output.
    fn floors_of(&self, own: usize) -> impl Iterator<Item = &Floor> {
        self.floors.iter().filter(move |floor| usize::from(floor.output) == own)
    }

    /// The one that is likeliest to rule `own` out.
    fn best(&self, own: usize, part: &Corners) -> Option<&Floor> {
        let middle = [middle(part); 2];
        let heights = self.floors_of(own).map(|floor| (floor.least(&middle), floor));
        Some(heights.max_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }
}

impl<'a> Floors<'a> {
    /// `None` unless it is a small chain of ReLU layers, whose outputs share a unit, and
    /// whose values in `domain` are small enough to bound.
    pub fn new(model: &'a NetworkModel, domain: &[Interval]) -> Option<Self> {
        let (layers, ports) = (model.dense()?.layers(), model.output_ports());
        let neurons: usize = layers.iter().map(|layer| layer.biases.len()).sum();
        let fits = neurons <= MOST_NEURONS && model.input_ports().len() <= LANES;
        // The goal's rows are subtracted from one another, so it must scale them all alike. A row
        // whose bias it has clamped is too large to fold.
        let unit = |port: &Port| port.scaling.range.abs();
        let is_alike = ports.len() > 1 && ports.iter().all(|port| unit(port) == unit(&ports[0]));
        if !fits || !is_alike || model.outputs() > LANES {
            return None;
        }
        // A row for each output less the first, which leaves out most of the rounding that they share.
        let first = ports[0].position;
        let row = |own| match own != first && present(model) >> own & 1 == 1 {
            true => Inequality::at_most(own, first),
            false => Inequality { terms: Vec::new(), bound: 0.0, strict: false },
        };
        let clauses = vec![(0..model.outputs()).map(row).collect()];
        let folder = Folder::new(layers, &Goal::new(&Condition { clauses }, ports));
        let (relaxer, pairs, values) = Default::default();
        let mut floors = Self { model, folder, relaxer, pairs, values };
        floors.fold(None, &floors.corners(domain)).and(Some(floors))
    }

    fn fold(&mut self, old: Option<&Folding>, whole: &Corners) -> Option<Folding> {
        let sides = &sides(whole)[..self.model.input_ports().len()];
        let old = old.map(|old| (&*old.folded, &old.bounds[..]));
        let (folded, bounds) = dispatch!(Folder::fold(&mut self.folder, old, sides))?;
        Some(Folding { unstable: folded.neurons(), folded: Rc::new(folded), age: 0, bounds })
    }

    /// About what each output is at `point`, less the same for all.
    fn estimate(&mut self, folded: &Folded, point: &Inputs) -> Inputs {
        let point = &point[..self.model.input_ports().len()];
        dispatch!(Folded::estimate(folded, point, &mut self.values))
    }

    /// Pairs each of `outputs` with those that are lowest in the middle of `part`.
    fn pair_with_rivals(&mut self, folded: &Folded, outputs: Outputs, part: &Corners) {
        let mut rivals = outputs;
        if outputs.count_ones() as usize > RIVALS + 1 {
            let costs = self.estimate(folded, &middle(part));
            while rivals.count_ones() as usize > RIVALS {
                let dearest = each_bit(rivals).max_by(|&a, &b| costs[a].total_cmp(&costs[b]));
                rivals &= !(1 << dearest.unwrap_or(0));
            }
        }
        self.pairs.clear();
        for own in each_bit(outputs) {
            self.pairs.extend(each_bit(rivals & !(1 << own)).map(|rival| [own as u8, rival as u8]));
        }
    }

    #[inline(always)]
    fn relax<S: Simd>(
        simd: S,
        this: &mut Self,
        folding: &mut Folding,
        part: &Corners,
    ) -> Box<[Floor]> {
        let (sides, folded) = (&sides(part)[..this.model.input_ports().len()], &*folding.folded);
        folding.unstable = this.relaxer.relax(simd, folded, &mut folding.bounds, sides);
        folding.age = folding.age.saturating_add(1);
        this.relaxer.floors(simd, folded, sides, &this.pairs)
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
        if let Some(known) = known.and_then(Known::passed_on) {
            return (outputs, known);
        }
        let inherited = known.and_then(|known| known.folding.clone());
        let mut folding = inherited.or_else(|| self.fold(None, part));
        let floors = folding.as_mut().map_or_else(Box::default, |folding| {
            self.pair_with_rivals(&folding.folded, outputs, part);
            dispatch!(Self::relax(self, folding, part))
        });
        let clear = floors.iter().filter(|floor| floor.least(part) > 0.0);
        let open = clear.fold(outputs, |open, floor| open & !(1 << floor.output));
        (open, Known { floors, outputs: open, folding })
    }

    fn rules_out(&self, known: &Known, output: usize, part: &Corners) -> bool {
        known.floors_of(output).any(|floor| floor.least(part) > 0.0)
    }

    /// Whether it is the lowest at the likeliest corner.
    fn seems_to_win(&mut self, known: &Known, output: usize, part: &Corners) -> bool {
        let (Some(best), Some(folding)) = (known.best(output, part), &known.folding) else {
            return false;
        };
        let corner = std::array::from_fn(|at| part[usize::from(best.slopes[at] < 0.0)][at]);
        let mut rivals = each_bit(known.outputs & !(1 << output));
        if rivals.all(|rival| self.rules_out(known, rival, &[corner; 2])) {
            return true;
        }
        let costs = self.estimate(&folding.folded, &corner);
        each_bit(known.outputs).all(|other| costs[output] <= costs[other])
    }

    fn cut(
        &mut self,
        known: &mut Known,
        output: usize,
        _: Outputs,
        whole: &Corners,
    ) -> Option<Cut> {
        let &Floor { worst, slopes, .. } = known.best(output, whole)?;
        let (input, folding) = (worst[0]?, known.folding.as_mut()?);
        if folding.age >= OLDEST || folding.folded.neurons() >= folding.unstable + SPARED_ROWS {
            *folding = self.fold(Some(folding), whole)?;
        }
        let [lo, hi] = whole.map(|corner| corner[usize::from(input)]);
        let at = lo.midpoint(hi).min(hi.next_down()).max(lo);
        (lo < hi).then(|| Cut { input, at, is_upper_first: slopes[usize::from(input)] < 0.0 })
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

fn middle([lo, hi]: &Corners) -> Inputs {
    std::array::from_fn(|at| 0.5 * (lo[at] + hi[at]))
}

fn sides([lo, hi]: &Corners) -> [[f32; 2]; LANES] {
    std::array::from_fn(|at| [lo[at], hi[at]])
}
