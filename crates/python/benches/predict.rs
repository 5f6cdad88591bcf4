//! The Rust side of `overhead.py`. For each line of input, such as `predict 1000000`, it does that
//! work on the model and prints the seconds.

use std::hint::black_box;
use std::time::Instant;

use acasxu::operations::{self, VerifyRequest};
use acasxu::{ImportOptions, Input, Specification};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [model, rows] = [1, 2].map(|at| std::env::args().nth(at).unwrap_or_default());
    let model = acasxu::load_model(model.as_ref(), &ImportOptions::default())?.model;
    let bytes = std::fs::read(rows)?;
    let rows = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes));
    let phi1 = Specification::built_in().remove(0).property;
    for line in std::io::stdin().lines() {
        let (line, start) = (line?, Instant::now());
        match line.strip_prefix("predict ").map(str::parse::<usize>) {
            Some(count) => {
                black_box(operations::predict(&model, &rows[..count? * Input::COUNT])?);
            }
            None => {
                black_box(operations::verify(&model, &phi1, &VerifyRequest::default())?);
            }
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
