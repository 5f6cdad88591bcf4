//! LightGBM's `dump_model`: trees as nested objects.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Node, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Model, Nodes, categorical, linear_leaves, split};
use crate::models::json::{Json, Real};
use crate::models::source::{SourceModel, each_tree};

#[derive(Deserialize)]
struct File {
    max_feature_idx: usize,
    num_tree_per_iteration: usize,
    #[serde(default)]
    feature_names: Vec<String>,
    #[serde(default)]
    objective: String,
    #[serde(default)]
    average_output: bool,
    #[serde(default)]
    pandas_categorical: serde_json::Value,
    tree_info: Vec<StoredTree>,
}

#[derive(Deserialize)]
struct StoredTree {
    tree_structure: NestedNode,
}

#[derive(Deserialize)]
struct NestedNode {
    split_feature: Option<usize>,
    threshold: Option<Threshold>,
    #[serde(default)]
    decision_type: String,
    #[serde(default)]
    default_left: bool,
    #[serde(default)]
    missing_type: String,
    left_child: Option<Box<Self>>,
    right_child: Option<Box<Self>>,
    leaf_value: Option<Real>,
    leaf_const: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Threshold {
    Number(Real),
    Categories(IgnoredAny),
}

pub fn read(json: &Json) -> Result<SourceModel> {
    let file: File = json.parse()?;
    let trees = each_tree(file.tree_info, |_, stored| {
        let (mut tree, mut values) = (Nodes::default(), Vec::new());
        stored.tree_structure.flatten(&mut tree, &mut values)?;
        tree.build(&values)
    })?;
    let model = Model {
        last_input: file.max_feature_idx,
        input_names: file.feature_names,
        outputs: file.num_tree_per_iteration,
        objective: file.objective,
        averaged: file.average_output,
        categories: file.pandas_categorical,
        trees,
    };
    model.into_source()
}

impl NestedNode {
    /// Returns its own number. The JSON parser has bounded the depth.
    fn flatten(self, tree: &mut Nodes, values: &mut Vec<f64>) -> Result<usize> {
        let number = tree.nodes.len();
        tree.nodes.push(Node::Leaf(values.len()));
        match (self.split_feature, self.threshold, self.left_child, self.right_child) {
            _ if self.leaf_const.is_some() => return Err(linear_leaves()),
            _ if self.decision_type == "==" => return Err(categorical()),
            (Some(input), Some(Threshold::Number(stored)), Some(left), Some(right))
                if self.decision_type == "<=" =>
            {
                if self.missing_type == "Zero" {
                    tree.zero_is_missing.push((number, self.default_left));
                }
                let (low, high) = (left.flatten(tree, values)?, right.flatten(tree, values)?);
                tree.nodes[number] = Node::Branch { split: split(input, stored.0), low, high };
            }
            (None, None, None, None) if let Some(value) = self.leaf_value => values.push(value.0),
            _ => return Err(damaged("a node has neither a value nor a split with two sides")),
        }
        Ok(number)
    }
}
