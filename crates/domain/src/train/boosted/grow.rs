//! Choosing a tree's splits.

use rayon::prelude::*;

use super::Boosted;
use super::bins::Borders;
use super::gains::{Gains, Histograms};
use super::sample::{Entries, GradientPair};
use super::structure::{Cut, Fork};

/// A leaf with this many rows keeps its histograms, so that only its smaller half is counted anew.
const KEEPS_HISTOGRAMS: usize = 300;

/// The rows that end in one leaf of the tree so far.
struct LeafRows<'a> {
    entries: Entries<'a>,
    histograms: Option<Histograms>,
    gains: Gains,
}

pub(super) struct Search<'a> {
    pub pairs: &'a [GradientPair],
    pub borders: &'a Borders,
    pub settings: &'a Boosted,
}

impl Search<'_> {
    fn count(&self, entries: &Entries<'_>) -> Histograms {
        Histograms::new(entries, self.pairs, self.borders.inputs())
    }

    fn rows<'a>(&self, entries: Entries<'a>, histograms: Histograms) -> LeafRows<'a> {
        let gains = histograms.gains(self.settings.split_l2 as f32);
        let histograms = (entries.len() >= KEEPS_HISTOGRAMS).then_some(histograms);
        LeafRows { entries, histograms, gains }
    }

    fn counted<'a>(&self, entries: Entries<'a>) -> LeafRows<'a> {
        let histograms = self.count(&entries);
        self.rows(entries, histograms)
    }

    /// The rows on the low and the high side of `cut`, which must part the rows.
    fn halves<'a>(&self, rows: LeafRows<'a>, cut: Cut) -> [LeafRows<'a>; 2] {
        let [low, high] = rows.entries.part(cut);
        let Some(mut all) = rows.histograms else { return [self.counted(low), self.counted(high)] };
        let high_is_smaller = high.len() < low.len();
        let (smaller, larger) = if high_is_smaller { (high, low) } else { (low, high) };
        let counted = self.count(&smaller);
        all.subtract(&counted, &larger);
        let (smaller, larger) = (self.rows(smaller, counted), self.rows(larger, all));
        if high_is_smaller { [larger, smaller] } else { [smaller, larger] }
    }
}

/// The cut that gains most, of those not `taken`; of several, the first.
fn best(gains: &Gains, taken: &[Cut]) -> Option<(Cut, f32)> {
    let mut best: Option<(Cut, f32)> = None;
    for input in 0..gains.inputs() {
        for (bin, &gain) in gains.bins(input).zip(gains.of(input)) {
            let cut = Cut { input: input as u8, bin: bin as u8 };
            if best.is_none_or(|best| gain > best.1) && !taken.contains(&cut) {
                best = Some((cut, gain));
            }
        }
    }
    best
}

/// One cut for each level: the one that gains most over all leaves together.
pub(super) fn oblivious(search: &Search<'_>, entries: Entries<'_>) -> Vec<Cut> {
    let Search { borders, settings, .. } = search;
    let mut level = vec![search.counted(entries)];
    let mut chosen: Vec<Cut> = Vec::with_capacity(settings.depth);
    loop {
        let mut totals = Gains::zeros(borders.inputs(), |input| 0..borders.count(input));
        level.iter().for_each(|rows| totals.add(&rows.gains));
        let Some((cut, _)) = best(&totals, &chosen) else { return chosen };
        chosen.push(cut);
        if chosen.len() == settings.depth {
            return chosen;
        }
        let is_parted =
            |rows: &mut LeafRows<'_>| rows.gains.bins(cut.input.into()).contains(&cut.bin.into());
        let parted: Vec<_> = level.extract_if(.., is_parted).collect();
        let halves: Vec<_> = parted.into_par_iter().map(|c| search.halves(c, cut)).collect();
        level.extend(halves.into_iter().flatten());
    }
}

/// A leaf that has a cut worth making.
struct Candidate<'a> {
    node: usize,
    depth: usize,
    cut: Cut,
    gain: f32,
    rows: LeafRows<'a>,
}

/// A tree of up to `leaves` leaves, grown where the gain is greatest.
pub(super) fn best_first<'a>(
    search: &Search<'_>,
    entries: Entries<'a>,
    leaves: usize,
) -> Vec<Fork> {
    let candidate = |rows: LeafRows<'a>, node, depth| {
        let (cut, gain) = best(&rows.gains, &[])?;
        let is_worth_it = gain > 0.0 && depth < search.settings.depth;
        is_worth_it.then(|| Box::new(Candidate { node, depth, cut, gain, rows }))
    };
    let mut nodes = vec![Fork::Leaf(0)];
    let mut candidates = Vec::from_iter(candidate(search.counted(entries), 0, 0));
    let mut grown = 1;
    while grown < leaves && !candidates.is_empty() {
        // Several of the best at once, so that threads can share the work.
        let count = grown.div_ceil(4).min(leaves - grown).min(candidates.len());
        candidates.sort_by(|a, b| a.gain.total_cmp(&b.gain));
        let opening = candidates.split_off(candidates.len() - count);
        let first_child = nodes.len();
        for Candidate { node, cut, .. } in opening.iter().map(Box::as_ref) {
            let branch = Fork::Branch { cut: *cut, low: nodes.len() as u32 };
            let leaf = std::mem::replace(&mut nodes[*node], branch);
            nodes.extend([leaf, Fork::Leaf(grown as u16)]);
            grown += 1;
        }
        if grown < leaves {
            let open = |(number, opening): (usize, Box<Candidate<'a>>)| {
                let Candidate { depth, cut, rows, .. } = *opening;
                let ([low, high], node) = (search.halves(rows, cut), first_child + 2 * number);
                [candidate(low, node, depth + 1), candidate(high, node + 1, depth + 1)]
            };
            let opened: Vec<_> = opening.into_par_iter().enumerate().map(open).collect();
            candidates.extend(opened.into_iter().flatten().flatten());
        }
    }
    nodes
}
