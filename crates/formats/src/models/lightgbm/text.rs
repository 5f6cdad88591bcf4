//! LightGBM's `save_model`: blocks of `key=value` lines.

use std::collections::HashMap;
use std::str::FromStr;

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Node, Result, Tree, limits};

use super::{Model, Nodes, categorical, linear_leaves, split};
use crate::models::json::{self, cut_short};
use crate::models::source::{SourceModel, each_tree};

/// The bits of `decision_type`.
const CATEGORICAL: u8 = 0b0001;
const MISSING_GOES_LOW: u8 = 0b0010;
const MISSING_TYPE: u8 = 0b1100;
const ZERO_IS_MISSING: u8 = 0b0100;

pub fn recognises(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.next() == Some("tree") && words.next().is_some_and(|word| word.contains('='))
}

pub fn read(text: &str) -> Result<SourceModel> {
    let blocks = blocks(text)?;
    let (head, trees) = (&blocks[0], &blocks[1..]);
    if head.0.contains_key("tree_sizes") {
        head.exactly::<usize>("tree_sizes", trees.len())?;
    }
    let categories = text.lines().rev().find_map(|line| line.strip_prefix("pandas_categorical:"));
    let model = Model {
        last_input: head.one("max_feature_idx")?,
        input_names: head.list("feature_names")?,
        outputs: head.one("num_tree_per_iteration")?,
        objective: head.0.get("objective").map_or("", |(value, _)| value).to_owned(),
        averaged: head.0.contains_key("average_output"),
        categories: categories.map(json::parse).transpose()?.unwrap_or_default(),
        trees: each_tree(trees, |_, block| block.tree())?,
    };
    model.into_source()
}

/// For each key, its value and its line.
#[derive(Default)]
struct Block<'a>(HashMap<&'a str, (&'a str, usize)>);

/// The head of the file, and then each tree.
fn blocks(text: &str) -> Result<Vec<Block<'_>>> {
    let (mut blocks, mut block) = (Vec::new(), Block::default());
    for (line, number) in text.lines().map(str::trim).zip(1..).filter(|(l, _)| !l.is_empty()) {
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if key == "Tree" || key == "end of trees" {
            limits::TREES.check(blocks.len())?;
            blocks.push(std::mem::take(&mut block));
        }
        if key == "end of trees" {
            return Ok(blocks);
        }
        if block.0.insert(key, (value, number)).is_some() {
            return Err(damaged(format!("`{key:.40}` is given twice")).at_line(number));
        }
    }
    Err(cut_short())
}

impl Block<'_> {
    fn list<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        let &(value, line) =
            self.0.get(key).ok_or_else(|| damaged(format!("`{key}` is missing")))?;
        let parse = |word: &str| {
            word.parse().map_err(|_| damaged(format!("`{key}` has `{word:.40}`")).at_line(line))
        };
        value.split_ascii_whitespace().map(parse).collect()
    }

    fn exactly<T: FromStr>(&self, key: &str, count: usize) -> Result<Vec<T>> {
        let list = Some(self.list(key)?).filter(|list| list.len() == count);
        list.ok_or_else(|| damaged(format!("`{key}` does not have {count} entries")))
    }

    fn one(&self, key: &str) -> Result<usize> {
        Ok(self.exactly(key, 1)?[0])
    }

    fn tree(&self) -> Result<Tree> {
        if self.0.get("is_linear").is_some_and(|&(value, _)| value != "0") {
            return Err(linear_leaves());
        }
        let leaves: usize = self.one("num_leaves")?;
        let values: Vec<f64> = self.exactly("leaf_value", leaves)?;
        if leaves <= 1 {
            return Tree::constant(&values);
        }
        let branches = leaves - 1;
        let inputs: Vec<usize> = self.exactly("split_feature", branches)?;
        let thresholds: Vec<f64> = self.exactly("threshold", branches)?;
        let kinds: Vec<u8> = self.exactly("decision_type", branches)?;
        let left: Vec<i32> = self.exactly("left_child", branches)?;
        let right: Vec<i32> = self.exactly("right_child", branches)?;
        // Branches keep their numbers, and the leaves follow them.
        let link = |child: i32| match usize::try_from(child) {
            Ok(branch) if branch < branches => Ok(branch),
            Ok(_) => Err(damaged(format!("a link leads to node {child}, which does not exist"))),
            Err(_) => Ok(branches + !child as usize),
        };
        let mut tree = Nodes::default();
        tree.nodes.reserve(branches + leaves);
        for (n, &kind) in kinds.iter().enumerate() {
            if kind & CATEGORICAL != 0 {
                return Err(categorical());
            }
            if kind & MISSING_TYPE == ZERO_IS_MISSING {
                tree.zero_is_missing.push((n, kind & MISSING_GOES_LOW != 0));
            }
            let (low, high) = (link(left[n])?, link(right[n])?);
            tree.nodes.push(Node::Branch { split: split(inputs[n], thresholds[n]), low, high });
        }
        tree.nodes.extend((0..leaves).map(Node::Leaf));
        tree.build(&values)
    }
}
