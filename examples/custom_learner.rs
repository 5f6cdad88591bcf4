//! Runs the pipeline with a learner of our own, beside the built-in one.
//!
//!     cargo run --release --example custom_learner              # on the demo policy
//!     cargo run --release --example custom_learner -- NETWORKS  # on the networks in that folder

use acasxu::{
    Dataset, Ensemble, FitContext, Input, Learner, OutputKind, Pipeline, Result, Split, Tree,
};

/// A lookup table over the signs of the two angles and a few ranges, with each cell's mean costs.
#[derive(Debug)]
struct CostTable {
    /// Where the table's cells end, in feet.
    ranges: Vec<f64>,
}

impl Learner for CostTable {
    fn fit(&self, data: &Dataset, _context: &FitContext<'_>) -> Result<Ensemble> {
        let split = |input: Input, threshold| Split { input: input.index(), threshold };
        let mut splits = vec![split(Input::Theta, 0.0), split(Input::Psi, 0.0)];
        splits.extend(self.ranges.iter().map(|&feet| split(Input::Rho, feet)));

        // In an oblivious tree, split `i` gives bit `i` of the leaf's number.
        let leaf_of = |row: &[f32]| {
            let high = splits.iter().map(|split| f64::from(row[split.input]) > split.threshold);
            high.enumerate().map(|(bit, high)| usize::from(high) << bit).sum::<usize>()
        };
        let width = data.outputs();
        let mut counts = vec![0.0; 1 << splits.len()];
        let mut means = vec![0.0; counts.len() * width];
        for row in 0..data.len() {
            let leaf = leaf_of(data.row(row));
            counts[leaf] += 1.0;
            for (mean, &cost) in means[leaf * width..].iter_mut().zip(data.costs(row)) {
                *mean += (f64::from(cost) - *mean) / counts[leaf];
            }
        }
        let tree = Tree::oblivious(splits, means, width)?;
        Ensemble::new(data.inputs(), width, vec![tree], OutputKind::Costs)
    }
}

fn main() -> Result<()> {
    let pipeline = match std::env::args_os().nth(1) {
        Some(folder) => Pipeline::new().networks(folder),
        None => Pipeline::new().demo(true),
    };
    let results = pipeline
        .out("data/custom-learner")
        .set("regions", "1_1")
        .set("sample.count", 40_000)
        .model("table", CostTable { ranges: vec![1000.0, 2500.0, 5000.0, 10_000.0, 20_000.0] })
        .run()?;

    results.notice.iter().for_each(|notice| println!("{notice}"));
    for model in &results.models {
        let accuracy = model.evaluation.as_ref().map_or(f64::NAN, |found| found.accuracy);
        println!("{} in {}: accuracy {accuracy:.4}", model.name, model.region);
        for record in results.verdicts_on(&model.name) {
            println!("  {} {}", record.property, record.verdict.name());
        }
    }
    println!("The maps and the report are in data/custom-learner.");
    Ok(())
}
