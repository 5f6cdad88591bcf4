//! The exact range of one cost, and of a difference of two, for a nearby intruder on the left.
//!
//!     cargo run --example output_range [MODEL]

mod small_model;

use acasxu::{Advisory, Input, Interval, Result, VerifyOptions, output_range};

fn main() -> Result<()> {
    let mut inputs = Input::domain_box();
    inputs[Input::Rho.index()] = Interval::new(4000.0, 6000.0);
    inputs[Input::Theta.index()] = Interval::new(0.2, 0.4);
    let model = small_model::load()?;
    let (clear, right) = (Advisory::ClearOfConflict.index(), Advisory::StrongRight.index());
    for (name, terms) in
        [("COC", &[(clear, 1.0)][..]), ("COC - SR", &[(clear, 1.0), (right, -1.0)])]
    {
        let range = output_range(&model, &inputs, terms, &VerifyOptions::default())?;
        println!(
            "{name}: {} to {}, highest at {:?}",
            range.bounds.lo, range.bounds.hi, range.highest_at
        );
    }
    Ok(())
}
