//! CatBoost's `save_model(format="json")`.

use std::collections::BTreeMap;

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Result, Split, Tree};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Info, Model, add_input, unsupported_features};
use crate::models::json::{Json, Real};
use crate::models::preorder::Preorder;
use crate::models::source::{SourceModel, each_tree};
use crate::models::threshold;

#[derive(Deserialize)]
struct File {
    features_info: Features,
    #[serde(default)]
    model_info: Info,
    oblivious_trees: Option<Vec<ObliviousTree>>,
    trees: Option<Vec<NestedNode>>,
    scale_and_bias: Option<(Real, Values)>,
}

#[derive(Deserialize)]
struct Features {
    #[serde(default)]
    float_features: Vec<FloatFeature>,
    #[serde(flatten)]
    others: BTreeMap<String, Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct FloatFeature {
    #[serde(default)]
    feature_id: String,
    feature_index: usize,
    flat_feature_index: usize,
}

#[derive(Deserialize)]
struct ObliviousTree {
    splits: Option<Vec<StoredSplit>>,
    leaf_values: Vec<Real>,
}

#[derive(Deserialize)]
struct StoredSplit {
    border: Option<Real>,
    float_feature_index: Option<usize>,
}

#[derive(Deserialize)]
struct NestedNode {
    split: Option<StoredSplit>,
    left: Option<Box<Self>>,
    right: Option<Box<Self>>,
    value: Option<Values>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or a list of numbers")]
enum Values {
    Several(Vec<Real>),
    One(Real),
}

pub fn read(json: &Json) -> Result<SourceModel> {
    let file: File = json.parse()?;
    let Features { float_features, others } = file.features_info;
    if let Some((kind, _)) = others.iter().find(|(_, features)| !features.is_empty()) {
        return Err(unsupported_features(kind.trim_end_matches("_features")));
    }
    let mut input_names = Vec::new();
    for FloatFeature { feature_id, feature_index, flat_feature_index } in float_features {
        if feature_index != flat_feature_index {
            return Err(unsupported_features("categorical"));
        }
        add_input(&mut input_names, feature_index, feature_id)?;
    }
    let trees = match (file.oblivious_trees, file.trees) {
        (Some(trees), None) => each_tree(trees, |_, tree| tree.build())?,
        (None, Some(trees)) => each_tree(trees, |_, root| root.build())?,
        _ => return Err(damaged("it needs either `oblivious_trees` or `trees`")),
    };
    let (scale, mut bias) = file.scale_and_bias.map_or((1.0, vec![]), |(s, b)| (s.0, b.into_vec()));
    let outputs = trees.first().map_or(bias.len(), |tree| tree.outputs().len());
    // Early releases store no bias, or a single zero, for several outputs.
    if bias.len() <= 1 && bias.iter().all(|&value| value == 0.0) {
        bias = vec![0.0; outputs];
    }
    if let Some(odd) = trees.iter().position(|tree| tree.outputs().len() != bias.len()) {
        let outputs = bias.len();
        return Err(damaged(format!("tree {odd} does not have {outputs} values for each leaf")));
    }
    Model { input_names, trees, scale, bias, info: file.model_info }.into_source()
}

impl ObliviousTree {
    fn build(self) -> Result<Tree> {
        let splits = self.splits.iter().flatten().map(StoredSplit::exact);
        let splits: Vec<Split> = splits.collect::<Result<_>>()?;
        acasxu_core::limits::OBLIVIOUS_DEPTH.check(splits.len())?;
        let width = self.leaf_values.len().div_ceil(1 << splits.len());
        Tree::oblivious(splits, Real::all(self.leaf_values), width)
    }
}

impl StoredSplit {
    fn exact(&self) -> Result<Split> {
        let (Some(input), Some(border)) = (self.float_feature_index, self.border) else {
            return Err(damaged("a split has no `float_feature_index` or no `border`"));
        };
        Ok(Split { input, threshold: threshold::single_at_most(border.single()) })
    }
}

impl NestedNode {
    fn build(self) -> Result<Tree> {
        let (mut nodes, mut leaves) = (Preorder::default(), Vec::new());
        self.flatten(&mut nodes, &mut leaves)?;
        let width = leaves[0].len();
        if leaves.iter().any(|leaf| leaf.len() != width) {
            return Err(damaged("the leaves differ in their number of values"));
        }
        Tree::new(&nodes.finish().0, &leaves.concat(), width)
    }

    /// The JSON parser has bounded the depth.
    fn flatten(self, nodes: &mut Preorder, leaves: &mut Vec<Vec<f64>>) -> Result<()> {
        nodes.push(self.split.as_ref().map(StoredSplit::exact).transpose()?)?;
        match (self.split, self.left, self.right, self.value) {
            (Some(_), Some(low), Some(high), _) => {
                low.flatten(nodes, leaves)?;
                high.flatten(nodes, leaves)?;
            }
            (None, None, None, Some(value)) => leaves.push(value.into_vec()),
            _ => return Err(damaged("a node has neither a value nor a split with two sides")),
        }
        Ok(())
    }
}

impl Values {
    fn into_vec(self) -> Vec<f64> {
        match self {
            Self::Several(values) => Real::all(values),
            Self::One(value) => vec![value.0],
        }
    }
}
