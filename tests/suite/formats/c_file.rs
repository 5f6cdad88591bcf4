//! `convert --to c`: the file is compiled, and must give the costs of `predict` bit for bit.

use std::f64::consts::FRAC_PI_4;
use std::process::Command;

use acasxu::operations::{self, Control, Convert, SaveOptions};
use acasxu::{Ensemble, ImportOptions, Input, InputBox, Model, OutputKind, Policy, Predictor};
use acasxu::{Region, Specification, Split, Tree};
use acasxu_core::model::network::Layer;
use acasxu_core::model::{Derivation, Wave, lowest};
use acasxu_core::random::{self, Random};
use rand::Rng;

use super::saved_networks::random_network;
use super::{Folder, case, fixture};
use crate::support::{Exited, networks, repository};

/// The five inputs, the previous advisory and tau.
type Row = [f64; 7];

/// `policy.c` in a folder, compiled.
struct Compiled<'a>(&'a Folder);

impl<'a> Compiled<'a> {
    fn try_new(folder: &Folder, flags: &str) -> Exited {
        let mut cc = Command::new("cc");
        cc.current_dir(folder.path("")).arg(repository("tests/suite/formats/c_driver.c"));
        cc.args("-std=c99 -Wall -Wextra -Werror -pedantic -I. -o driver".split(' '));
        Exited::of(cc.args(flags.split(' ')).arg("-lm"))
    }

    fn new(folder: &'a Folder, flags: &str) -> Self {
        Self::try_new(folder, flags).exits(0);
        Self(folder)
    }

    /// The size of its tables, and what the driver gives for each row.
    fn run(&self, rows: &[Row]) -> (usize, Vec<[f64; 8]>) {
        let bytes = Vec::from_iter(rows.as_flattened().iter().flat_map(|x| x.to_ne_bytes()));
        let input = std::fs::File::open(self.0.write("rows", bytes)).unwrap();
        let output = Command::new(self.0.path("driver")).stdin(input).output().unwrap().stdout;
        let values = Vec::from_iter(output.as_chunks().0.iter().copied().map(f64::from_ne_bytes));
        assert_eq!(values.len(), 1 + 8 * rows.len());
        (values[0] as usize, values[1..].as_chunks().0.to_vec())
    }

    #[track_caller]
    fn assert_is(&self, model: &Model, rows: &[Row]) {
        let own = Vec::from_iter(rows.iter().flat_map(|row| &row[..model.inputs()]).copied());
        let costs = model.predict_rows(&own).unwrap();
        for ((row, found), costs) in rows.iter().zip(self.run(rows).1).zip(costs.chunks(5)) {
            let is_same = |(a, b): (&f64, &f64)| a == b || a.is_nan() && b.is_nan();
            assert!(found[1..6].iter().zip(costs).all(is_same), "{row:?}: {found:?}, {costs:?}");
            let advisory = Some(lowest(costs)).filter(|&best| costs[best] < f64::INFINITY);
            assert_eq!(found[0], advisory.map_or(-1.0, |best| best as f64), "{row:?}");
        }
    }
}

/// `count` random rows, and rows on both sides of every threshold and every property's faces.
fn rows(model: &Model, region: Region, count: usize) -> Vec<Row> {
    let random = &mut random::stream(7, &[region.index() as u64]);
    let within = |sides: &InputBox, random: &mut Random| -> Row {
        let mut row = [0.0; 7];
        for input in Input::ALL {
            let side = sides[input.index()].intersect(input.domain());
            row[input.index()] = side.lo + side.width() * random.r#gen::<f64>();
        }
        row[5..].copy_from_slice(&region.values());
        row
    };
    let domain = Input::domain_box();
    let mut rows = Vec::from_iter((0..count).map(|_| within(&domain, random)));
    let mut around = |mut row: Row, input: usize, value: f64| {
        for value in [value.next_down(), value, value.next_up()] {
            row[input] = value;
            rows.extend(value.is_finite().then_some(row));
        }
    };
    let splits = model.core().ensemble().map(Ensemble::distinct_splits).unwrap_or_default();
    for Split { input, threshold } in splits {
        let mut row = within(&domain, random);
        match if let Model::Derived(own) = model {
            own.derivations()[input]
        } else {
            Derivation::Input(input)
        } {
            Derivation::Input(5) | Derivation::Constant(_) => {}
            Derivation::Input(input) => around(row, input, threshold),
            Derivation::Wave { wave, angle, radius: Some(radius) } => {
                let factor = Derivation::Wave { wave, angle, radius: None }.at(&row);
                around(row, radius, threshold / factor);
            }
            Derivation::Wave { wave, angle, .. } => {
                row[angle] = if wave == Wave::Sine { threshold.asin() } else { threshold.acos() };
                around(row, angle, row[angle]);
            }
        }
    }
    for each in Specification::built_in() {
        for sides in each.property.boxes() {
            for (input, side) in sides.iter().enumerate() {
                for face in [side.lo, side.hi, 1e300, -1e30] {
                    around(within(sides, random), input, face);
                }
            }
        }
    }
    rows
}

fn load(path: std::path::PathBuf) -> Model {
    acasxu::load_model(&path, &ImportOptions { all_trees: true, ..Default::default() })
        .unwrap()
        .model
}

/// It alerts from a theta of 0 on, by the threshold that a repair would use.
fn from_zero() -> Model {
    let split = Split { input: 1, threshold: 0_f64.next_down() };
    let leaves = vec![0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.1];
    let tree = Tree::oblivious(vec![split], leaves, 5).unwrap();
    Model::Ensemble(Ensemble::new(5, 5, vec![tree], OutputKind::Costs).unwrap())
}

/// One deep tree of which most leaves are all zeros, in runs of any length.
fn mostly_zeros() -> Model {
    let split = |level: usize| {
        let side = Input::ALL[level % 5].domain();
        Split { input: level % 5, threshold: side.lo + side.width() * [0.5, 0.3][level / 5] }
    };
    let is_stored = |leaf: usize| leaf / 32 != 2 && leaf * leaf % 7 < 2;
    let values = (0..5 << 8).map(|at| if is_stored(at / 5) { (at % 13) as f64 } else { 0.0 });
    let tree = Tree::oblivious((0..8).map(split).collect(), values.collect(), 5).unwrap();
    Model::Ensemble(Ensemble::new(5, 5, vec![tree], OutputKind::Costs).unwrap())
}

/// Every shape of tree, way of summing and kind of input, each in a region of its own.
fn all_kinds() -> Vec<(Region, Model)> {
    let files = [
        fixture("cb_multiclass.cbm.gz"),
        fixture("cb_names_given.json.gz"),
        fixture("xgb3_early_stopped.json.gz"),
        fixture("lgb_zero_as_missing.txt.gz"),
        fixture("sk_forest_names.onnx.gz"),
        fixture("version-1.acasxu"),
        fixture("dense.nnet"),
        case("named_classes.onnx"),
        case("cartesian_inputs.json.gz"),
        case("cosine_input.json"),
        case("all_regions.json.gz"),
    ];
    let made = [
        from_zero(),
        mostly_zeros(),
        random_network("v_int,rho,psi,theta,v_own", &[33, 6, 17], 1),
        random_network("tau,x,y,cos_psi,sin_psi,previous,v_own", &[10], 2),
    ];
    let placed = Region::all().step_by(3).zip(files.map(load).into_iter().chain(made));
    placed.map(|(region, model)| (region, model.in_region(region).unwrap())).collect()
}

/// Writes `policy.c`, and gives the size that is stated for its tables.
fn convert(folder: &Folder, policy: &Policy) -> usize {
    let request = Convert { output: folder.path("policy.c"), ..Convert::default() };
    request.run(policy, &Control::default()).unwrap().files[0].memory.unwrap()
}

fn assert_all_kinds_agree(flags: &str, count: usize) {
    let (folder, models) = (Folder::new(), all_kinds());
    let memory = convert(&folder, &Policy::new("all", models.clone()));
    let compiled = Compiled::new(&folder, flags);
    assert_eq!(compiled.run(&[]).0, memory);
    for (region, model) in &models {
        compiled.assert_is(model, &rows(model, *region, count));
    }
}

#[test]
fn every_kind_of_model_gives_its_costs() {
    assert_all_kinds_agree("-O2", 300);
}

#[test]
#[ignore = "needs a few seconds for a million rows"]
fn every_kind_of_model_gives_its_costs_however_it_is_optimised() {
    assert_all_kinds_agree("-std=gnu11 -O3 -march=native -ffp-contract=fast", 72_000);
    assert_all_kinds_agree("-O0 -Wconversion -Wshadow -Wdouble-promotion", 300);
}

#[test]
#[ignore = "needs ../shared"]
fn the_published_networks_give_their_costs() {
    let folder = Folder::new();
    let policy = operations::network_policy(Some(&networks()));
    convert(&folder, &policy);
    let compiled = Compiled::new(&folder, "-O2");
    for region in Region::all() {
        let model = policy.model(Some(region)).unwrap().unwrap();
        compiled.assert_is(&model, &rows(&model, region, 500));
    }
}

#[test]
fn the_nearest_tau_picks_the_region_and_what_has_no_answer_gives_minus_one() {
    let (folder, model) = (Folder::new(), from_zero());
    convert(
        &folder,
        &Policy::new("some", ["1_1", "2_3", "5_9"].map(|at| (at.parse().unwrap(), model.clone()))),
    );
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let cases = [
        (0.0, -7.0, 0.0, 4),
        (0.0, 0.5, -1.0, 0),
        (0.0, 0.51, 0.0, -1),
        (1.0, 3.0, 0.0, -1),
        (1.0, 3.01, 0.0, 4),
        (1.0, 7.5, -0.0, 4),
        (4.0, 1e9, 0.0, 4),
        (5.0, 0.0, 0.0, -1),
        (-1.0, 0.0, 0.0, -1),
        (0.0, nan, 0.0, -1),
        (4.0, inf, 0.0, -1),
        (0.0, 0.0, nan, -1),
        (0.0, 0.0, -inf, -1),
    ];
    let rows = cases.map(|(previous, tau, theta, _)| [9.0, theta, 0.0, 9.0, 9.0, previous, tau]);
    let found = Compiled::new(&folder, "-O1").run(&rows).1;
    assert_eq!(Vec::from_iter(found.iter().map(|row| row[0] as i32)), cases.map(|case| case.3));
    for flags in ["-ffast-math", "-freciprocal-math", "-ffinite-math-only"] {
        assert!(Compiled::try_new(&folder, &format!("-E {flags}")).stderr.contains("rounding"));
    }
}

#[test]
fn a_single_model_takes_previous_and_tau_only_as_its_inputs() {
    let (folder, region) = (Folder::new(), "3_3".parse().unwrap());
    for path in [case("all_regions.json.gz"), fixture("version-2.acasxu")] {
        let ran = folder.run("convert", &[&path], "-o policy.c").exits(0);
        assert!(ran.stdout.contains("of memory") && ran.stderr.contains("-ffast-math"));
        let model = load(path);
        let mut rows = rows(&model, region, 300);
        rows.iter_mut()
            .zip(0..100)
            .for_each(|(row, n)| row[5..].copy_from_slice(&[n % 5, n].map(f64::from)));
        if !model.takes_region() {
            rows[0][5..].copy_from_slice(&[-3.0, f64::NAN]);
        }
        Compiled::new(&folder, "-O1").assert_is(&model, &rows);
    }
}

#[test]
fn sines_and_cosines_are_ours_to_the_last_place() {
    let (folder, random) = (Folder::new(), &mut random::stream(3, &[]));
    let model = random_network("x,y", &[], 1);
    operations::save(&model, &folder.path("policy.c"), &SaveOptions::default()).unwrap();
    let rows = Vec::from_iter((0..60_000).map(|n| {
        let centre = FRAC_PI_4 * f64::from(random.gen_range(-12..12) * [1, 1, 9001][n % 3]);
        let angle = centre + random.gen_range(-1.0..1.0) * 0.5_f64.powi(random.gen_range(0..56));
        [0.0, angle, 0.0, 0.0, 0.0, 0.0, 0.0]
    }));
    for (row, found) in rows.iter().zip(Compiled::new(&folder, "-O2").run(&rows).1) {
        let ours = |wave| Derivation::Wave { wave, angle: 1, radius: None }.at(row);
        assert_eq!(found[6..], [Wave::Sine, Wave::Cosine].map(ours), "{}", row[1]);
    }
}

#[test]
fn what_has_no_advisory_in_c_is_refused() {
    let (folder, model) = (Folder::new(), fixture("dense.nnet"));
    folder.run("convert", &[&model], "--raw -o a.c").fails_with(&["leave out --raw"]);
    folder.run("convert", &[&model], "--highest-wins -o a.c").fails_with(&["--highest-wins"]);
    folder.run("convert", &[&fixture("softmax.onnx")], "-o a.c").fails_with(&["softmax.onnx"]);
    let layer = Layer { inputs: 5, weights: vec![0.1; 25], biases: vec![0.0; 5], relu: false };
    let double = Model::Network(acasxu::NetworkModel::of_double_layers(vec![layer]).unwrap());
    let refusal = operations::save(&double, &folder.path("a.c"), &SaveOptions::default()).err();
    assert!(refusal.unwrap().to_string().contains("double precision"));
    folder.run("convert", &[], "demo -o a.c").fails_with(&["trees and dense networks"]);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}
