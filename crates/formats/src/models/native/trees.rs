//! One tree in the native format.

use acasxu_core::model::ensemble::{Shape, damaged};
use acasxu_core::{Node, Result, Split, Tree, limits};

use crate::models::json::cut_short;
use crate::models::preorder::{self, Preorder};

const OBLIVIOUS: usize = 0;
const NODES: usize = 1;

/// How the values of a run are stored. It is the low two bits of the run's count.
const ZEROS: usize = 0;
const SINGLES: usize = 1;
const DOUBLES: usize = 2;
const NEGATIVE_ZEROS: usize = 3;

/// Seven bits to a byte, the lowest first. The top bit says that more follow.
pub fn put_count(bytes: &mut Vec<u8>, mut count: usize) {
    while count >= 0x80 {
        bytes.push(count as u8 | 0x80);
        count >>= 7;
    }
    bytes.push(count as u8);
}

pub(super) fn put_tree(bytes: &mut Vec<u8>, tree: &Tree) {
    put_count(bytes, tree.outputs().start);
    put_count(bytes, tree.outputs().len());
    if let Shape::Oblivious(splits) = tree.shape() {
        put_count(bytes, OBLIVIOUS);
        put_count(bytes, splits.len());
        splits.iter().for_each(|split| put_count(bytes, split.input));
        put_values(bytes, &Vec::from_iter(splits.iter().map(|split| split.threshold)));
    } else {
        // Low sides first, which is also the order in which a tree numbers its leaves.
        put_count(bytes, NODES);
        let split = |node| if let Node::Branch { split, .. } = node { Some(split) } else { None };
        put_shape(bytes, preorder::nodes(tree).map(split));
    }
    put_values(bytes, tree.values());
}

/// The split of each node, or `None` for a leaf.
pub fn put_shape(bytes: &mut Vec<u8>, nodes: impl Iterator<Item = Option<Split>>) {
    let mut thresholds = Vec::new();
    for node in nodes {
        put_count(bytes, node.map_or(0, |split| split.input + 1));
        thresholds.extend(node.map(|split| split.threshold));
    }
    put_values(bytes, &thresholds);
}

pub fn put_values(bytes: &mut Vec<u8>, values: &[f64]) {
    let storage = |&value: &f64| match value {
        0.0 if value.is_sign_positive() => ZEROS,
        0.0 => NEGATIVE_ZEROS,
        _ if f64::from(value as f32) == value => SINGLES,
        _ => DOUBLES,
    };
    for run in values.chunk_by(|a, b| storage(a) == storage(b)) {
        put_count(bytes, run.len() << 2 | storage(&run[0]));
        match storage(&run[0]) {
            SINGLES => bytes.extend(run.iter().flat_map(|&value| (value as f32).to_le_bytes())),
            DOUBLES => bytes.extend(run.iter().flat_map(|value| value.to_le_bytes())),
            _ => {}
        }
    }
}

/// The bytes that are still to be read.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(cut_short)
    }

    pub fn count(&mut self) -> Result<usize> {
        let mut count = 0_u64;
        for shift in (0..35).step_by(7) {
            let byte = self.take(1)?[0];
            count |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(count as usize);
            }
        }
        Err(damaged("a count is too long"))
    }

    pub fn tree(&mut self) -> Result<Tree> {
        let (first_output, width) = (self.count()?, self.count()?);
        limits::OUTPUTS.check(width)?;
        let tree = match self.count()? {
            OBLIVIOUS => self.oblivious(width)?,
            NODES => self.nodes(width)?,
            other => return Err(damaged(format!("{other} is not a shape of tree"))),
        };
        Ok(tree.for_output(first_output))
    }

    fn oblivious(&mut self, width: usize) -> Result<Tree> {
        let depth = self.count()?;
        limits::OBLIVIOUS_DEPTH.check(depth)?;
        let inputs: Vec<usize> = (0..depth).map(|_| self.count()).collect::<Result<_>>()?;
        let levels = inputs.into_iter().zip(self.values(depth)?);
        let splits = levels.map(|(input, threshold)| Split { input, threshold }).collect();
        Tree::oblivious(splits, self.values(width << depth)?, width)
    }

    fn nodes(&mut self, width: usize) -> Result<Tree> {
        let mut builder = Preorder::default();
        while !builder.is_whole() {
            let split = self.count()?.checked_sub(1).map(|input| Split { input, threshold: 0.0 });
            builder.push(split)?;
        }
        let (mut nodes, leaves) = builder.finish();
        let splits = nodes.iter_mut().filter_map(|node| match node {
            Node::Branch { split, .. } => Some(split),
            Node::Leaf(_) => None,
        });
        splits.zip(self.values(leaves - 1)?).for_each(|(split, value)| split.threshold = value);
        Tree::new(&nodes, &self.values(leaves * width)?, width)
    }

    fn values(&mut self, count: usize) -> Result<Vec<f64>> {
        limits::LEAF_VALUES.check(count)?;
        // Zeros are never written, so a small file cannot fill the memory with them.
        let mut values = vec![0.0; count];
        let mut rest = values.as_mut_slice();
        while !rest.is_empty() {
            let head = self.count()?;
            let run = rest.split_off_mut(..head >> 2);
            let run = run.ok_or_else(|| damaged("a run of values is longer than its tree"))?;
            match head & 3 {
                SINGLES => self.fill(run, |bytes| f32::from_le_bytes(bytes).into())?,
                DOUBLES => self.fill(run, f64::from_le_bytes)?,
                NEGATIVE_ZEROS => run.fill(-0.0),
                _ => {}
            }
        }
        Ok(values)
    }

    fn fill<const N: usize>(
        &mut self,
        run: &mut [f64],
        value: impl Fn([u8; N]) -> f64,
    ) -> Result<()> {
        let stored = self.take(N * run.len())?.as_chunks().0;
        run.iter_mut().zip(stored).for_each(|(place, &bytes)| *place = value(bytes));
        Ok(())
    }
}
