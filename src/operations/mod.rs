//! One function for each thing that a user asks for. Each returns data, and none prints.
//!
//! The command line and the pipeline are built on these. Long ones stop when their
//! [`Cancel`](crate::Cancel) is cancelled, with an error of that kind.
//!
//! ```
//! use acasxu::operations::{self, MapOptions, SampleOptions, SaveOptions};
//! use acasxu::{Boosted, FitContext, Learner, Model};
//! # let folder = tempfile::tempdir().unwrap();
//! # let folder = folder.path();
//!
//! let region = "1_1".parse()?;
//! let oracle = operations::demo_oracle(region);
//! let samples = operations::sample(&oracle, region, &SampleOptions::new(4000))?;
//!
//! let mut learner = Boosted::default();
//! (learner.trees, learner.depth) = (10, 5);
//! let model = Model::Ensemble(learner.fit(&samples.train, &FitContext::new(1))?);
//! assert!(operations::evaluate(&model, &samples.test)?.accuracy > 0.7);
//! operations::save(&model, &folder.join("1_1.acasxu"), &SaveOptions::default())?;
//!
//! let map = MapOptions::default().set("psi", "90deg").set("resolution", 60);
//! let models = [("oracle", oracle.into()), ("trees", model.into())];
//! operations::plot(&models, &map)?.write(&folder.join("map.svg"))?;
//! # Ok::<(), acasxu::Error>(())
//! ```

pub(crate) mod evaluate;
pub(crate) mod flight_pictures;
pub(crate) mod model_files;
pub(crate) mod oracle;
pub(crate) mod plot;
pub(crate) mod predict;
pub(crate) mod proofs;
pub(crate) mod properties;
pub(crate) mod range;
pub(crate) mod raw;
pub(crate) mod repair;
pub(crate) mod robustness;
pub(crate) mod save;
pub(crate) mod simulate;
pub(crate) mod verify;
pub(crate) mod witness_map;

pub use evaluate::evaluate;
pub use flight_pictures::plot_encounter;
pub use oracle::{SampleOptions, demo_oracle, oracle, sample};
pub use plot::{MapOptions, plot};
pub use predict::predict;
pub use proofs::ProofFolder;
pub use save::{SaveOptions, Saved, save};
pub use simulate::{Encounters, SimulateOptions, simulate};
pub use verify::{Checked, VerifyRequest, verify};

pub use crate::acas::sampler::Samples;
pub use crate::formats::Target as ModelFormat;
pub use crate::plot::Picture;
