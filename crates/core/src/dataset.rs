//! Rows of inputs, each with the oracle's costs.

use crate::error::{Error, Result};

/// A label is one byte.
const MAX_OUTPUTS: usize = 256;

/// Samples to train or test on. Values are `f32`, so that every learner sees the same numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    input_names: Vec<String>,
    output_names: Vec<String>,
    rows: Vec<f32>,
    costs: Vec<f32>,
    labels: Vec<u8>,
}

impl Dataset {
    /// A dataset with these columns and no rows.
    pub fn new(input_names: &[&str], output_names: &[&str]) -> Result<Self> {
        if input_names.is_empty() || !(1..=MAX_OUTPUTS).contains(&output_names.len()) {
            return Err(Error::new("a dataset cannot have these columns")
                .fix(format!("name at least one input, and from 1 to {MAX_OUTPUTS} outputs")));
        }
        let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
        Ok(Self {
            input_names: owned(input_names),
            output_names: owned(output_names),
            rows: Vec::new(),
            costs: Vec::new(),
            labels: Vec::new(),
        })
    }

    /// Adds a row. Its label is the position of its lowest cost; of several, the first.
    // In line, the widths of a caller's arrays are constants, and the copies are no calls.
    #[inline(always)]
    pub fn push(&mut self, input: &[f32], costs: &[f32]) -> Result<()> {
        let are_finite = |values: &[f32]| values.iter().fold(true, |all, x| all & x.is_finite());
        let fits = input.len() == self.inputs() && costs.len() == self.outputs();
        if !fits || !are_finite(input) || !are_finite(costs) {
            return Err(Error::new(format!("the input {input:?} has the costs {costs:?}"))
                .fix("every input and every cost must be one finite number"));
        }
        let lower = |best: (usize, f32), next: usize| {
            std::hint::select_unpredictable(costs[next] < best.1, (next, costs[next]), best)
        };
        self.labels.push((1..costs.len()).fold((0, costs[0]), lower).0 as u8);
        self.rows.extend_from_slice(input);
        self.costs.extend_from_slice(costs);
        Ok(())
    }

    /// Adds the rows of `other`, which has the same columns.
    pub fn append(&mut self, other: &Self) {
        self.rows.extend_from_slice(&other.rows);
        self.costs.extend_from_slice(&other.costs);
        self.labels.extend_from_slice(&other.labels);
    }

    /// Makes room for just this many more rows.
    pub fn reserve(&mut self, rows: usize) {
        self.rows.reserve_exact(rows * self.inputs());
        self.costs.reserve_exact(rows * self.outputs());
        self.labels.reserve_exact(rows);
    }

    /// The memory that one row takes.
    pub const fn row_bytes(inputs: usize, outputs: usize) -> u64 {
        ((inputs + outputs) * size_of::<f32>() + 1) as u64
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// How many inputs a row has.
    pub fn inputs(&self) -> usize {
        self.input_names.len()
    }

    /// How many costs a row has.
    pub fn outputs(&self) -> usize {
        self.output_names.len()
    }

    /// The names of the inputs, then those of the outputs.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.input_names.iter().chain(&self.output_names).map(String::as_str)
    }

    /// The inputs of all rows, row after row.
    pub fn rows(&self) -> &[f32] {
        &self.rows
    }

    /// The inputs of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.rows[row * self.inputs()..][..self.inputs()]
    }

    /// The costs of one row.
    #[inline]
    pub fn costs(&self, row: usize) -> &[f32] {
        &self.costs[row * self.outputs()..][..self.outputs()]
    }

    /// For each row, the output with the lowest cost.
    pub fn labels(&self) -> &[u8] {
        &self.labels
    }

    /// For each output, how many rows have it as their label.
    pub fn label_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.outputs()];
        self.labels.iter().for_each(|&label| counts[usize::from(label)] += 1);
        counts
    }

    /// For each output, whether no row has it as its label: the mask for
    /// [`Ensemble::with_absent`](crate::Ensemble::with_absent).
    pub fn absent(&self) -> Vec<bool> {
        self.label_counts().into_iter().map(|count| count == 0).collect()
    }
}
