//! The equivalence classes of a box: its parts in which every tree keeps to one leaf.

use super::reach::Walker;
use crate::error::Result;
use crate::model::ensemble::Ensemble;
use crate::space::InputBox;

/// A box of inputs that all reach the same leaves.
#[derive(Clone, Debug, PartialEq)]
pub struct EquivalenceClass {
    /// The inputs.
    pub inputs: InputBox,
    /// What the model predicts for each of them.
    pub output: Vec<f64>,
}

/// The equivalence classes of `inputs`, which are disjoint and cover it.
///
/// They are made one at a time, since a large box can have astronomically many.
///
/// ```
/// # use acasxu_core::*;
/// # fn example(model: &Ensemble, inputs: &InputBox) -> Result<()> {
/// for class in equivalence_classes(model, inputs)?.take(10) {
///     println!("{:?} gives {:?}", class.inputs, class.output);
/// }
/// # Ok(()) }
/// ```
pub fn equivalence_classes<'a>(
    model: &'a Ensemble,
    inputs: &InputBox,
) -> Result<impl Iterator<Item = EquivalenceClass> + use<'a>> {
    inputs.check_fits(model.inputs())?;
    let mut pending = vec![(inputs.clone(), 0)];
    Ok(std::iter::from_fn(move || {
        loop {
            let (inputs, trees_done) = pending.pop()?;
            let Some(tree) = model.trees().get(trees_done) else {
                return Some(EquivalenceClass { output: model.predict(&inputs.middle()), inputs });
            };
            let parts = Walker::within(inputs).parts(tree);
            pending.extend(parts.into_iter().rev().map(|part| (part, trees_done + 1)));
        }
    }))
}
