//! CatBoost's own binary file: `CBM1`, a length, and a FlatBuffer.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Node, Result, Split, Tree, limits};

use super::flatbuffer::FlatTable;
use super::{Info, Model, add_input, unsupported_features};
use crate::models::json::{self, Real};
use crate::models::source::{SourceModel, each_tree};
use crate::models::threshold;

pub const MAGIC: &[u8] = b"CBM1";

/// The positions of the fields in CatBoost's schema, table by table.
mod field {
    pub const TREES: usize = 1;
    pub const INFO: usize = 2;

    pub const KEY: usize = 0;
    pub const VALUE: usize = 1;

    pub const OUTPUTS: usize = 0;
    pub const TREE_SPLITS: usize = 1;
    pub const TREE_SIZES: usize = 2;
    pub const FLOAT_FEATURES: usize = 5;
    pub const LEAF_VALUES: usize = 8;
    pub const STEPS: usize = 10;
    pub const NODE_VALUES: usize = 11;
    pub const SCALE: usize = 14;
    pub const BIAS: usize = 15;
    pub const BIASES: usize = 16;
    pub const OTHER_FEATURES: [(usize, &str); 3] =
        [(4, "categorical"), (12, "text"), (18, "embedding")];

    pub const FLAT_INDEX: usize = 2;
    pub const BORDERS: usize = 3;
    pub const NAME: usize = 4;
}

pub fn read(bytes: &[u8]) -> Result<SourceModel> {
    let (length, rest) = bytes[MAGIC.len()..].split_first_chunk().ok_or_else(json::cut_short)?;
    let buffer = rest.get(..u32::from_le_bytes(*length) as usize).ok_or_else(json::cut_short)?;
    let root = FlatTable::root(buffer)?;
    let stored = root.table(field::TREES)?;
    for (field, kind) in field::OTHER_FEATURES {
        if !stored.tables(field)?.is_empty() {
            return Err(unsupported_features(kind));
        }
    }
    let (input_names, splits) = features(stored, buffer.len())?;
    let outputs = stored.scalar(field::OUTPUTS)?.map_or(0, index);
    limits::OUTPUTS.check(outputs)?;
    let number = |field, default| Ok(stored.scalar(field)?.map_or(default, f64::from_le_bytes));
    let mut bias = stored.vector(field::BIASES, f64::from_le_bytes)?;
    if bias.is_empty() {
        bias = vec![number(field::BIAS, 0.0)?; outputs];
    }
    if bias.len() != outputs {
        return Err(damaged("the bias does not have one value for each output"));
    }
    let (trees, scale) = (trees(stored, splits, outputs)?, number(field::SCALE, 1.0)?);
    Model { input_names, trees, scale, bias, info: info(root)? }.into_source()
}

fn index(bytes: [u8; 4]) -> usize {
    u32::from_le_bytes(bytes) as usize
}

/// The inputs' names, and the splits that trees refer to: every border of every input, in order.
fn features(stored: FlatTable, file_bytes: usize) -> Result<(Vec<String>, Vec<Split>)> {
    let (mut names, mut splits) = (Vec::new(), Vec::new());
    for feature in stored.tables(field::FLOAT_FEATURES)? {
        let input = feature.scalar(field::FLAT_INDEX)?.map_or(usize::MAX, index);
        add_input(&mut names, input, feature.text(field::NAME)?.to_owned())?;
        let borders = feature.vector(field::BORDERS, f32::from_le_bytes)?;
        let split = |border| Split { input, threshold: threshold::single_at_most(border) };
        splits.extend(borders.into_iter().map(split));
        if splits.len() > file_bytes {
            return Err(damaged("there are more borders than the file can hold"));
        }
    }
    Ok((names, splits))
}

fn info(root: FlatTable) -> Result<Info> {
    let mut info = Info::default();
    for entry in root.tables(field::INFO)? {
        let value = || entry.text(field::VALUE);
        match entry.text(field::KEY)? {
            "class_params" | "multiclass_params" => info.class_params = json::parse(value()?)?,
            "params" => info.params = json::parse(value()?)?,
            "binclass_probability_threshold" => {
                let probability = value()?.parse().unwrap_or(f64::NAN);
                info.binclass_probability_threshold = Some(Real(probability));
            }
            _ => {}
        }
    }
    Ok(info)
}

/// The arrays in which all trees lie one after another.
struct Arrays<'a> {
    splits: Vec<Split>,
    /// For each level of an oblivious tree, or each node of another, its place in `splits`.
    tests: Vec<usize>,
    /// For each node, how far ahead its low and high children are. Zero ends the path here.
    steps: Vec<[usize; 2]>,
    /// For each node at which a path ends, where its values begin.
    node_values: Vec<usize>,
    values: &'a [[u8; 8]],
    outputs: usize,
}

fn trees(stored: FlatTable, splits: Vec<Split>, outputs: usize) -> Result<Vec<Tree>> {
    let step = |[a, b, c, d]: [u8; 4]| [[a, b], [c, d]].map(|s| usize::from(u16::from_le_bytes(s)));
    let arrays = Arrays {
        splits,
        tests: stored.vector(field::TREE_SPLITS, index)?,
        steps: stored.vector(field::STEPS, step)?,
        node_values: stored.vector(field::NODE_VALUES, index)?,
        values: stored.items(field::LEAF_VALUES)?.0,
        outputs,
    };
    let (mut first_test, mut first_value) = (0, 0);
    each_tree(stored.vector(field::TREE_SIZES, index)?, |_, size| {
        let tree = if arrays.steps.is_empty() {
            arrays.oblivious(first_test, size, first_value)?
        } else {
            arrays.nested(first_test, size)?
        };
        first_test += size;
        first_value += tree.values().len();
        Ok(tree)
    })
}

fn part<T>(all: &[T], first: usize, count: usize) -> Result<&[T]> {
    let part = all.get(first..).and_then(|rest| rest.get(..count));
    part.ok_or_else(|| damaged("it refers to a split or a value that does not exist"))
}

impl Arrays<'_> {
    fn values(&self, first: usize, count: usize) -> Result<impl Iterator<Item = f64>> {
        Ok(part(self.values, first, count)?.iter().copied().map(f64::from_le_bytes))
    }

    fn split(&self, test: usize) -> Result<Split> {
        Ok(part(&self.splits, part(&self.tests, test, 1)?[0], 1)?[0])
    }

    fn oblivious(&self, first_test: usize, depth: usize, first_value: usize) -> Result<Tree> {
        limits::OBLIVIOUS_DEPTH.check(depth)?;
        let splits = (0..depth).map(|level| self.split(first_test + level));
        let values = self.values(first_value, self.outputs << depth)?;
        Tree::oblivious(splits.collect::<Result<_>>()?, values.collect(), self.outputs)
    }

    fn nested(&self, first: usize, size: usize) -> Result<Tree> {
        let steps = part(&self.steps, first, size)?;
        let node_values = part(&self.node_values, first, size)?;
        limits::LEAF_VALUES.check(size * self.outputs)?;
        // Node `size + n` is the leaf for the paths that end at stored node `n`.
        let mut nodes = vec![Node::Leaf(0); 2 * size];
        let mut values = Vec::new();
        for (number, (&step, &first_value)) in steps.iter().zip(node_values).enumerate() {
            if step.contains(&0) {
                nodes[size + number] = Node::Leaf(values.len() / self.outputs.max(1));
                values.extend(self.values(first_value, self.outputs)?);
            }
            if step.iter().any(|ahead| number + ahead >= size) {
                return Err(damaged("a link leads to a node that does not exist"));
            }
            let [low, high] = step.map(|ahead| number + if ahead == 0 { size } else { ahead });
            nodes[number] = match step {
                [0, 0] => nodes[size + number],
                _ => Node::Branch { split: self.split(first + number)?, low, high },
            };
        }
        Tree::new(&nodes, &values, self.outputs)
    }
}
