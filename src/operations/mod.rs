//! What users ask for. The command line, the pipeline and Python are all built on this.
//!
//! Each command has a request, such as [`Verify`], whose fields are its flags. Its `run` takes a
//! [`Policy`](crate::Policy) and returns one result. Nothing here prints.
//!
//! ```
//! use acasxu::operations::{Control, Range};
//! # let folder = tempfile::tempdir().unwrap();
//! # let out = folder.path().to_owned();
//! # let study = acasxu::Pipeline::new().demo(true).out(&out).set("regions", "1_1");
//! # study.set("model.paper.trees", 3).set("sample.count", 2000).run_stage(acasxu::Stage::Train, |_| ())?;
//! let lookup = acasxu::Lookup { out: Some(out), ..Default::default() };
//! let policy = lookup.open("paper".as_ref(), &Default::default())?.select(&["1_1".parse()?])?;
//! let request = Range { sums: vec!["COC - SR".into()], ..Default::default() };
//! assert!(request.run(&policy, &Control::default())?.ranges[0].exact);
//! # Ok::<(), acasxu::Error>(())
//! ```
//!
//! The functions do the same work on models that are already in memory.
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

mod c_file;
mod comparison;
mod control;
mod convert;
mod destination;
mod differences;
pub(crate) mod evaluate;
pub(crate) mod flight_pictures;
mod flight_settings;
mod flights;
mod inspect;
mod linked;
mod naming;
mod oracle;
mod plot;
mod predict;
pub(crate) mod proofs;
pub(crate) mod properties;
mod range;
mod raw;
mod reach;
pub(crate) mod repair;
mod repair_network;
mod repair_policy;
mod robustness;
mod save;
mod search;
mod simulate;
pub(crate) mod values;
pub(crate) mod verify;
mod verify_policy;

pub use acasxu_domain::acas::policy::Notes;
pub use acasxu_domain::acas::sampler::Samples;
pub use acasxu_formats::Target as ModelFormat;
pub use acasxu_plot::{Layout, MapSettings, Picture};
pub use comparison::is_network_name;
pub use control::Control;
pub use convert::{Conversions, Convert, Converted};
pub use evaluate::{Evaluate, EvaluationRecord, Evaluations, evaluate};
pub use flight_pictures::{Drawing, plot_encounter};
pub use flight_settings::FlightSettings;
pub use flights::{Flights, Simulate};
pub use inspect::{Inspection, inspect};
pub use oracle::{Oracle, SampleOptions, demo_oracle, demo_policy, network_policy, oracle, sample};
pub use plot::{MapOptions, Plot, Plotted, plot};
pub use predict::{Answers, Predict, library_answers, predict};
pub use proofs::ProofFolder;
pub use properties::{PropertyLibrary, PropertySource};
pub use range::{Range, RangeRecord, Ranges};
pub use reach::{Reach, ReachSettings, Reached};
pub use repair::{Changes, Override};
pub use repair_policy::{Repair, Repaired, Repairs};
pub use robustness::{Counts, Radii, Robustness, Row, Stabilities, classifier};
pub use save::{SaveOptions, Saved, native_bytes, save};
pub use search::Search;
pub use simulate::{Encounters, SimulateOptions, simulate};
pub use values::{Count, Regions, Span, TimeLimit};
pub use verify::{Checked, VerifyRequest, verify};
pub use verify_policy::{Verification, Verify};
