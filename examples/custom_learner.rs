//! Runs the pipeline with a learner of our own, beside the built-in one.
//!
//!     cargo run --release --example custom_learner              # on the demo policy
//!     cargo run --release --example custom_learner -- NETWORKS  # on the networks in that folder

use acasxu::{
    Dataset, Ensemble, FitContext, Input, Learner, OutputKind, Pipeline, Result, Split, Tree,
};

/// A table over the signs of both angles and a few ranges. Each cell gives its commonest advisory.
#[derive(Debug)]
struct LookupTable {
    /// Where the table's cells end, in feet.
    ranges: Vec<f64>,
}

impl Learner for LookupTable {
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
        // The lowest output wins, so each row is a vote of minus one for its advisory.
        let mut votes = vec![0.0; width << splits.len()];
        for (row, &label) in data.labels().iter().enumerate() {
            votes[leaf_of(data.row(row)) * width + usize::from(label)] -= 1.0;
        }
        let tree = Tree::oblivious(splits, votes, width)?;
        Ensemble::new(data.inputs(), width, vec![tree], OutputKind::Scores)?
            .with_absent(data.absent())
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
        .model("table", LookupTable { ranges: vec![1000.0, 2500.0, 5000.0, 10_000.0, 20_000.0] })
        .run()?;

    results.notice.iter().for_each(|notice| println!("{notice}"));
    for model in &results.models {
        let accuracy = model.evaluation.as_ref().map_or(f64::NAN, |found| found.accuracy);
        println!("{} in {}: accuracy {accuracy:.4}", model.name, model.region);
        for record in results.verdicts_on(&model.name) {
            let vacuous = if record.vacuous { " (vacuous)" } else { "" };
            println!("  {} {}{vacuous}", record.property, record.verdict.name());
        }
    }
    println!("The maps and the report are in data/custom-learner.");
    Ok(())
}
