//! Train, verify, repair, fly and draw models of the ACAS Xu collision-avoidance system.
//!
//! ACAS Xu tells an aircraft how to avoid an intruder. A model takes five [`Input`]s, in feet,
//! radians and feet a second. It gives a cost for each of five [`Advisory`]s, such as a strong left
//! turn, and the lowest cost wins. Each of 45 [`Region`]s has its own model, and a set of such
//! models is a [`Policy`].
//!
//! # Tutorial
//!
//! ## Train, verify, repair and fly
//!
//! An *oracle* labels the training rows. This example uses a toy oracle that needs no files. For
//! the published networks, call [`operations::oracle`] instead.
//!
//! ```
//! use acasxu::operations::{self, SampleOptions, SimulateOptions};
//! use acasxu::{Boosted, FitContext, Learner, Model, Policy, Region, Specification};
//! use acasxu::{Verdict, VerifyOptions, repair, verify};
//!
//! let learner = Boosted { trees: 10, depth: 5, ..Boosted::default() };
//! let options = VerifyOptions::default();
//! let mut models = Vec::new();
//!
//! // These five regions are enough while both aircraft are at the same height.
//! for name in ["1_1", "2_1", "3_1", "4_1", "5_1"] {
//!     // 1. Label random inputs with the oracle, and train on half of them.
//!     let region: Region = name.parse()?;
//!     let oracle = operations::demo_oracle(region);
//!     let samples = operations::sample(&oracle, region, &SampleOptions::new(4000))?;
//!     let trees = learner.fit(&samples.train, &FitContext::new(1))?;
//!
//!     // 2. Verify those of the ten standard properties that apply in this region.
//!     let standard = Specification::built_in().into_iter();
//!     let here = standard.filter(|each| each.regions.contains(&region));
//!     // The first, phi1, bounds a cost, and a classifier has only scores.
//!     let properties: Vec<_> = here.skip(1).map(|each| each.property).collect();
//!     for property in &properties {
//!         if let Verdict::Violated(witness) = verify(&trees, property, &options)?.verdict {
//!             println!("{name} violates {} at {:?}", property.name(), witness.input);
//!         }
//!     }
//!
//!     // 3. Repair adds trees that remove every violation.
//!     let repaired = repair(&trees, &properties, &options)?.model;
//!     for property in &properties {
//!         assert_eq!(verify(&repaired, property, &options)?.verdict, Verdict::Holds);
//!     }
//!     models.push((region, Model::Ensemble(repaired)));
//! }
//!
//! // 4. Fly the five models through 100 collision courses, and count the near collisions.
//! let flights = SimulateOptions { count: 100, ..SimulateOptions::default() };
//! let flown = &operations::simulate(&[Policy::new("mine", models)], &flights)?[0];
//! assert!(flown.nmacs < flown.unequipped_nmacs);
//! # Ok::<(), acasxu::Error>(())
//! ```
//!
//! ## Write a property of your own
//!
//! A [`Property`] is a [`Requirement`] on the outputs, with the boxes of inputs where it must be
//! met. Here the model is built by hand too, so that you can see why it fails on three quarters of
//! the box.
//!
//! ```
//! use acasxu::{Advisory, Ensemble, Input, Interval, OutputKind, Property, Requirement};
//! use acasxu::{Split, Tree, Verdict, VerifyOptions, repair, verify, violations};
//!
//! // One tree: a strong right turn within 500 ft, and no conflict beyond.
//! let near = Split { input: Input::Rho.index(), threshold: 500.0 };
//! let leaves = [[9.0, 5.0, 5.0, 5.0, 0.0], [0.0, 5.0, 5.0, 5.0, 9.0]];
//! let tree = Tree::oblivious(vec![near], leaves.concat(), Advisory::COUNT)?;
//! let model = Ensemble::new(Input::COUNT, Advisory::COUNT, vec![tree], OutputKind::Costs)?;
//!
//! // Within 2,000 ft it must turn.
//! let mut inputs = Input::domain_box();
//! inputs[Input::Rho.index()] = Interval::new(0.0, 2000.0);
//! let turns = Requirement::NotLowest(vec![Advisory::ClearOfConflict.index()]);
//! let property = Property::new("turns", [inputs], &turns, Advisory::COUNT)?;
//!
//! let options = VerifyOptions::default();
//! assert!(matches!(verify(&model, &property, &options)?.verdict, Verdict::Violated(_)));
//! assert!((violations(&model, &property, &options)?.share.lo - 0.75).abs() < 1e-9);
//!
//! let repaired = repair(&model, &[property.clone()], &options)?.model;
//! assert_eq!(verify(&repaired, &property, &options)?.verdict, Verdict::Holds);
//! # Ok::<(), acasxu::Error>(())
//! ```
//!
//! ## Where to go next
//!
//! - [`load_model`] reads a model from another tool, and [`Specification::load`] a property file.
//! - [`operations`] evaluates, saves and draws a model of any kind, and has each command's options.
//! - [`Pipeline`] runs a whole study, with [`Boosted`] or with a [`Learner`] of your own.

// Each group of modules imports only from the groups above it, and from the crates in `crates/`.
mod results;
mod sweep;
mod totals;

pub mod operations;

mod explore;
// The Python package needs these three. They may change in any release.
#[doc(hidden)]
pub mod report;

#[doc(hidden)]
pub mod pipeline;

#[doc(hidden)]
pub mod cli;

pub use acasxu_core::{
    Cancel, Check, Checker, Dataset, DerivedModel, Engine, Ensemble, EquivalenceClass, Error,
    ErrorKind, Estimate, InputBox, Interval, Model, NetworkModel, Node, Outcome, OutputKind,
    OutputRange, Predictor, Property, Provable, Relation, Repair, Requirement, Result, Split,
    Stats, StopReason, Tree, TreeOrder, Undecided, Verdict, VerifyOptions, Violations, Witness,
    equivalence_classes, falsify, output_range, verify_with, violations,
};
pub use acasxu_core::{repair::repair, verify::verify};
pub use acasxu_domain::acas::import::{ImportOptions, LoadedModel, Outputs, load_model};
pub use acasxu_domain::acas::sampler::SampleReport;
pub use acasxu_domain::acas::specification::Specification;
pub use acasxu_domain::acas::training::ExtraReport;
pub use acasxu_domain::acas::{Advisory, Input, Policy, Region};
pub use acasxu_domain::evaluate::Evaluation;
pub use acasxu_domain::reach::{SpeedCell, SpeedMap};
pub use acasxu_domain::simulate::{
    CloseCall, Comparison, Encounter, EncounterSet, Guard, Guarded, Histogram, NmacCell,
    Percentiles, Simulation,
};
pub use acasxu_domain::train::{Boosted, FitContext, Learner, Objective, RowCount};
pub use pipeline::{Event, Lookup, Pipeline, Stage, Step};
pub use results::{
    Answer, Failure, ModelRecord, PropertyRecord, RepairRecord, Results, SampleRecord,
    VerdictRecord, ViolationRecord, WitnessRecord,
};
