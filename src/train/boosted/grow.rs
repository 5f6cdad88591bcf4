//! Choosing a tree's splits.

use rayon::prelude::*;

use super::bins::Borders;
use super::gains::{self, Gains, Histogram};
use super::sample::{Entry, GradientPair};
use super::structure::{Cut, Fork};
use super::{Boosted, MOST_INPUTS};

/// A leaf with this many rows keeps its histograms, so that only its smaller half is counted anew.
const KEEPS_HISTOGRAMS: usize = 300;

/// The rows that end in one leaf of the tree so far.
struct LeafRows {
    entries: Vec<Entry>,
    histograms: Option<Vec<Histogram>>,
    gains: Vec<Gains>,
}

pub(super) struct Search<'a> {
    pub pairs: &'a [GradientPair],
    pub borders: &'a Borders,
    pub settings: &'a Boosted,
}

impl Search<'_> {
    fn count(&self, entries: &[Entry]) -> Vec<Histogram> {
        gains::histograms(entries, self.pairs, self.borders.inputs())
    }

    fn rows(&self, entries: Vec<Entry>, histograms: Option<Vec<Histogram>>) -> LeafRows {
        let histograms = histograms.unwrap_or_else(|| self.count(&entries));
        let gains = gains::of(&histograms, self.settings.split_l2 as f32);
        let histograms = (entries.len() >= KEEPS_HISTOGRAMS).then_some(histograms);
        LeafRows { entries, histograms, gains }
    }

    /// The rows on the low and the high side of `cut`, which must part the rows.
    fn halves(
        &self,
        LeafRows { mut entries, histograms, .. }: LeafRows,
        cut: Cut,
    ) -> [LeafRows; 2] {
        let mut high = vec![Entry::default(); entries.len()];
        let mut highs = 0;
        // Each entry is written to both sides and kept on one, which needs no branch.
        let input = usize::from(cut.input) % MOST_INPUTS;
        for first in (0..entries.len()).step_by(64) {
            let span = first..entries.len().min(first + 64);
            let goes_high = |sides: u64, e: &Entry| sides << 1 | u64::from(e.bins[input] > cut.bin);
            let mut sides = entries[span.clone()].iter().rev().fold(0, goes_high);
            for at in span {
                let entry = entries[at];
                (entries[at - highs], high[highs]) = (entry, entry);
                highs += (sides & 1) as usize;
                sides >>= 1;
            }
        }
        entries.truncate(entries.len() - highs);
        high.truncate(highs);
        let mut halves = [(entries, None), (high, None)];
        if let Some(mut larger) = histograms {
            let small = usize::from(highs < halves[0].0.len());
            let smaller = self.count(&halves[small].0);
            gains::subtract(&mut larger, &smaller, &halves[1 - small].0);
            (halves[small].1, halves[1 - small].1) = (Some(smaller), Some(larger));
        }
        halves.map(|(entries, histograms)| self.rows(entries, histograms))
    }
}

impl LeafRows {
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
pub(super) fn oblivious(search: &Search<'_>, entries: Vec<Entry>) -> Vec<Cut> {
    let Search { borders, settings, .. } = search;
    let mut level = vec![search.rows(entries, None)];
    let mut chosen: Vec<Cut> = Vec::with_capacity(settings.depth);
    loop {
        let none = |input| Gains { first: 0, gains: vec![0.0; borders.count(input)] };
        let mut totals: Vec<Gains> = (0..borders.inputs()).map(none).collect();
        for rows in &level {
            for (total, Gains { first, gains }) in totals.iter_mut().zip(&rows.gains) {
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
        let (parted, whole): (Vec<_>, _) = level.into_iter().partition(|c| c.is_parted_by(cut));
        let halves: Vec<_> = parted.into_par_iter().map(|c| search.halves(c, cut)).collect();
        level = whole;
        level.extend(halves.into_iter().flatten());
    }
}

/// A leaf that has a cut worth making.
struct Candidate {
    node: usize,
    depth: usize,
    cut: Cut,
    gain: f32,
    rows: LeafRows,
}

/// A tree of up to `leaves` leaves, grown where the gain is greatest.
pub(super) fn best_first(search: &Search<'_>, entries: Vec<Entry>, leaves: usize) -> Vec<Fork> {
    let candidate = |mut rows: LeafRows, node, depth| {
        let (cut, gain) = best(cuts(&std::mem::take(&mut rows.gains)))?;
        let is_worth_it = gain > 0.0 && depth < search.settings.depth;
        is_worth_it.then_some(Candidate { node, depth, cut, gain, rows })
    };
    let mut nodes = vec![Fork::Leaf(0)];
    let mut candidates = Vec::from_iter(candidate(search.rows(entries, None), 0, 0));
    let mut grown = 1;
    while grown < leaves && !candidates.is_empty() {
        // Several of the best at once, so that threads can share the work.
        let count = grown.div_ceil(4).min(leaves - grown).min(candidates.len());
        candidates.sort_by(|a, b| a.gain.total_cmp(&b.gain));
        let opening = candidates.split_off(candidates.len() - count);
        let first_child = nodes.len();
        for Candidate { node, cut, .. } in &opening {
            let branch = Fork::Branch { cut: *cut, low: nodes.len() as u32 };
            let leaf = std::mem::replace(&mut nodes[*node], branch);
            nodes.extend([leaf, Fork::Leaf(grown as u16)]);
            grown += 1;
        }
        if grown < leaves {
            let open = |(number, Candidate { depth, cut, rows, .. })| {
                let ([low, high], node) = (search.halves(rows, cut), first_child + 2 * number);
                [candidate(low, node, depth + 1), candidate(high, node + 1, depth + 1)]
            };
            let opened: Vec<_> = opening.into_par_iter().enumerate().map(open).collect();
            candidates.extend(opened.into_iter().flatten().flatten());
        }
    }
    nodes
}
