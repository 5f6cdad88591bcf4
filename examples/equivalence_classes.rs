//! The first parts of a box in which a model's outputs are constant.
//!
//!     cargo run --example equivalence_classes [MODEL]

mod small_model;

use acasxu::{Input, Interval, Result, equivalence_classes};

fn main() -> Result<()> {
    let mut inputs = Input::domain_box();
    inputs[Input::Rho.index()] = Interval::new(4000.0, 6000.0);
    let model = small_model::load()?;
    for class in equivalence_classes(&model, &inputs)?.take(10) {
        let [rho, theta] = [Input::Rho, Input::Theta].map(|input| class.inputs[input.index()]);
        println!("rho {rho:?}, theta {theta:?}, …: {:?}", class.output);
    }
    Ok(())
}
