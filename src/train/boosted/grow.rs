//! Choosing a tree's splits.

use rayon::prelude::*;

use super::Boosted;
use super::bins::Borders;
use super::gains::{self, Entry, Gains, Sample, Slope};
use super::outline::{Cut, Fork};

/// Fewer rows than this are not worth another thread.
const PARALLEL_ROWS: usize = 4096;

/// The rows that end in one leaf of the tree so far.
struct Cell {
    entries: Vec<Entry>,
    gains: Vec<Gains>,
}

struct Search<'a> {
    slopes: &'a [Slope],
    inputs: usize,
    l2: f32,
}

impl<'a> Search<'a> {
    fn new(slopes: &'a [Slope], borders: &Borders, settings: &Boosted) -> Self {
        Self { slopes, inputs: borders.inputs(), l2: settings.l2.max(1e-3) as f32 }
    }

    fn cell(&self, entries: Vec<Entry>) -> Cell {
        Cell { gains: gains::of(&entries, self.slopes, self.inputs, self.l2), entries }
    }

    /// The cells on the low and the high side of `cut`.
    fn halves(&self, mut entries: Vec<Entry>, cut: Cut) -> [Cell; 2] {
        let mut high = vec![Entry::default(); entries.len()];
        let mut highs = 0;
        // Each entry is written to both sides and kept on one, which needs no branch.
        for at in 0..entries.len() {
            let entry = entries[at];
            (entries[at - highs], high[highs]) = (entry, entry);
            highs += usize::from(entry.bins[usize::from(cut.input) % entry.bins.len()] > cut.bin);
        }
        entries.truncate(entries.len() - highs);
        high.truncate(highs);
        if entries.len().min(highs) < PARALLEL_ROWS {
            return [self.cell(entries), self.cell(high)];
        }
        rayon::join(|| self.cell(entries), || self.cell(high)).into()
    }
}

impl Cell {
    fn is_parted_by(&self, cut: Cut) -> bool {
        let Gains { first, gains } = &self.gains[usize::from(cut.input)];
        (*first..first + gains.len()).contains(&usize::from(cut.bin))
    }
}

/// Every cut with its gain, in the order of inputs and bins.
fn cuts(gains: &[Gains]) -> impl Iterator<Item = (Cut, f32)> {
    gains.iter().zip(0..).flat_map(|(Gains { first, gains }, input)| {
        gains.iter().zip(*first..).map(move |(&gain, bin)| (Cut { input, bin: bin as u8 }, gain))
    })
}

fn best(cuts: impl Iterator<Item = (Cut, f32)>) -> Option<(Cut, f32)> {
    cuts.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// One cut for each level: the one that gains most over all leaves together.
pub(super) fn oblivious(sample: Sample, borders: &Borders, settings: &Boosted) -> Vec<Cut> {
    let search = Search::new(&sample.slopes, borders, settings);
    let mut cells = vec![search.cell(sample.entries)];
    let mut chosen: Vec<Cut> = Vec::with_capacity(settings.depth);
    loop {
        let none = |input| Gains { first: 0, gains: vec![0.0; borders.count(input)] };
        let mut totals: Vec<Gains> = (0..borders.inputs()).map(none).collect();
        for cell in &cells {
            for (total, Gains { first, gains }) in totals.iter_mut().zip(&cell.gains) {
                total.gains.iter_mut().skip(*first).zip(gains).for_each(|(sum, gain)| *sum += gain);
            }
        }
        let Some((cut, _)) = best(cuts(&totals).filter(|(cut, _)| !chosen.contains(cut))) else {
            return chosen;
        };
        chosen.push(cut);
        if chosen.len() == settings.depth {
            return chosen;
        }
        let (parted, whole): (Vec<_>, _) = cells.into_iter().partition(|c| c.is_parted_by(cut));
        let halves: Vec<_> =
            parted.into_par_iter().map(|c| search.halves(c.entries, cut)).collect();
        cells = whole;
        cells.extend(halves.into_iter().flatten());
    }
}

/// A leaf that has a cut worth making.
struct Bud {
    node: usize,
    depth: usize,
    cut: Cut,
    gain: f32,
    entries: Vec<Entry>,
}

/// A tree of up to `leaves` leaves, grown where the gain is greatest.
pub(super) fn best_first(
    sample: Sample,
    borders: &Borders,
    leaves: usize,
    settings: &Boosted,
) -> Vec<Fork> {
    let search = Search::new(&sample.slopes, borders, settings);
    let bud = |Cell { entries, gains }, node, depth| {
        let (cut, gain) = best(cuts(&gains))?;
        (gain > 0.0 && depth < settings.depth).then_some(Bud { node, depth, cut, gain, entries })
    };
    let mut nodes = vec![Fork::Leaf(0)];
    let mut buds = Vec::from_iter(bud(search.cell(sample.entries), 0, 0));
    let mut grown = 1;
    while grown < leaves && !buds.is_empty() {
        // Several of the best at once, so that threads can share the work.
        let count = grown.div_ceil(4).min(leaves - grown).min(buds.len());
        buds.sort_by(|a, b| a.gain.total_cmp(&b.gain));
        let opening = buds.split_off(buds.len() - count);
        let first_child = nodes.len();
        for Bud { node, cut, .. } in &opening {
            let branch = Fork::Branch { cut: *cut, low: nodes.len() as u32 };
            let leaf = std::mem::replace(&mut nodes[*node], branch);
            nodes.extend([leaf, Fork::Leaf(grown as u16)]);
            grown += 1;
        }
        if grown < leaves {
            let open = |(number, Bud { depth, cut, entries, .. })| {
                let ([low, high], node) = (search.halves(entries, cut), first_child + 2 * number);
                [bud(low, node, depth + 1), bud(high, node + 1, depth + 1)]
            };
            let opened: Vec<_> = opening.into_par_iter().enumerate().map(open).collect();
            buds.extend(opened.into_iter().flatten().flatten());
        }
    }
    nodes
}
