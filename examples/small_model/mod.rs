//! The model that the examples ask about, unless they are given a file.

use acasxu::{Ensemble, Error, ImportOptions, OutputKind, Result, Split, Tree, load_model};

/// The model named on the command line, or else two trees on `rho` and `theta`.
pub fn load() -> Result<Ensemble> {
    if let Some(path) = std::env::args_os().nth(1) {
        let loaded = load_model(path.as_ref(), &ImportOptions::default())?;
        return loaded.model.ensemble().cloned().ok_or_else(|| Error::new("it has no trees"));
    }
    let stump = |input, threshold, low: [f64; 5], high: [f64; 5]| {
        Tree::oblivious(vec![Split { input, threshold }], [low, high].concat(), 5)
    };
    let distance = stump(0, 5000.0, [9.0, 3.0, 3.0, 1.0, 1.0], [0.0, 2.0, 2.0, 4.0, 4.0])?;
    let bearing = stump(1, 0.0, [0.0, 0.0, 1.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0, 0.0])?;
    Ensemble::new(5, 5, vec![distance, bearing], OutputKind::Costs)
}
