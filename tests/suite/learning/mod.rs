//! Oracles, sampling and training.

mod extra_samples;
mod learners;
mod oracles;
mod sampling;
mod scripts;

use acasxu::{Dataset, Input, InputBox, Interval, Property, Region, Requirement};
use acasxu_domain::acas::oracle;

fn region(name: &str) -> Region {
    name.parse().unwrap()
}

fn demo() -> acasxu::Model {
    oracle::demo(region("1_1"))
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

/// The inputs of each row.
fn inputs(data: &Dataset) -> impl Iterator<Item = Vec<f64>> {
    data.rows().chunks(data.inputs()).map(widened)
}

/// A property of the part of the domain that has these sides.
fn property(name: &str, sides: &[(Input, f64, f64)], requirement: &Requirement) -> Property {
    let mut inputs: InputBox = Input::domain_box();
    for &(input, lo, hi) in sides {
        inputs[input.index()] = Interval::new(lo, hi);
    }
    Property::new(name, [inputs], requirement, 5).unwrap()
}
