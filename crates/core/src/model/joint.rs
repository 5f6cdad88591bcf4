//! Several models as one, for a query that compares them.

use std::sync::Arc;

use super::ensemble::{Ensemble, Split, Step, Summation};
use super::network::NetworkModel;
use super::{Model, OutputKind, Predictor};
use crate::error::Result;

impl Model {
    /// The model whose inputs are those of `parts`, one after another, and so are its outputs.
    ///
    /// It can be proved if all are piecewise linear networks, or all are ensembles that add up their
    /// leaves in the same way. Otherwise it can be searched.
    pub fn beside(parts: Vec<Self>) -> Self {
        let networks = parts.iter().map(|part| match part {
            Self::Network(network) => Some(network),
            _ => None,
        });
        let networks = networks.collect::<Option<Vec<_>>>();
        let ensembles = parts.iter().map(Self::ensemble).collect::<Option<Vec<_>>>();
        let joint = networks.and_then(|all| NetworkModel::beside(&all)).map(Self::Network);
        let joint = joint.or_else(|| trees_beside(&ensembles?).map(Self::Ensemble));
        joint.unwrap_or_else(|| Self::Function(Arc::new(Beside(parts))))
    }
}

fn trees_beside(parts: &[&Ensemble]) -> Option<Ensemble> {
    let (first, rest) = parts.split_first()?;
    let (mut trees, mut sum) = (first.trees().to_vec(), first.summation().clone());
    let mut inputs = first.inputs();
    for part in rest {
        let Summation { precision, start, steps } = part.summation();
        if (sum.precision, sum.steps.len()) != (*precision, steps.len()) {
            return None;
        }
        for pair in sum.steps.iter_mut().zip(steps) {
            match pair {
                (Step::Add(all), Step::Add(more)) => all.extend(more),
                (ours, theirs) if ours == theirs => {}
                _ => return None,
            }
        }
        for tree in part.trees() {
            let mut tree = tree.clone().for_output(sum.start.len() + tree.outputs().start);
            tree.map_splits(|split| Split { input: inputs + split.input, ..split });
            trees.push(tree);
        }
        sum.start.extend(start);
        inputs += part.inputs();
    }
    let has_scores = parts.iter().any(|part| part.kind() == OutputKind::Scores);
    let kind = if has_scores { OutputKind::Scores } else { OutputKind::Costs };
    let absent = parts.iter().flat_map(|part| part.absent()).copied().collect();
    Ensemble::with_summation(inputs, trees, sum, kind).ok()?.with_absent(absent).ok()
}

struct Beside(Vec<Model>);

impl Predictor for Beside {
    fn inputs(&self) -> usize {
        self.0.iter().map(Predictor::inputs).sum()
    }

    fn outputs(&self) -> usize {
        self.0.iter().map(Predictor::outputs).sum()
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        predict_beside(&self.0, false, rows)
    }
}

/// For each row, the outputs of each of `parts` for its share of the inputs, and then the row itself
/// if it `echoes`.
pub(super) fn predict_beside(
    parts: &[impl Predictor],
    echoes: bool,
    rows: &[f64],
) -> Result<Vec<f64>> {
    let rows = rows.chunks_exact(parts.iter().map(Predictor::inputs).sum());
    let (mut first, mut each) = (0, Vec::new());
    for part in parts {
        let own = rows.clone().flat_map(|row| &row[first..][..part.inputs()]);
        each.push((part.predict_rows(&Vec::from_iter(own.copied()))?, part.outputs()));
        first += part.inputs();
    }
    let mut outputs = Vec::new();
    for (number, row) in rows.enumerate() {
        each.iter().for_each(|(all, width)| outputs.extend(&all[number * width..][..*width]));
        outputs.extend(if echoes { row } else { &[] });
    }
    Ok(outputs)
}
