//! The built-in learners.

use acasxu::{Dataset, Evaluation, FitContext, Learner, OutputKind};
use acasxu_domain::train::{Boosted, DecisionTree, RandomForest};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn boosted(settings: &str) -> Boosted {
    toml::from_str(settings).unwrap()
}

fn every_learner() -> [Box<dyn Learner>; 5] {
    [
        Box::new(boosted(
            "trees = 25\ndepth = 6\nleaf_rows = 2000\nsplit_rows = 1000\nredraw_every = 3",
        )),
        Box::new(boosted(
            "trees = 15\nleaves = 24\nleaf_rows = 'all'\nsplit_rows = 'all'\nbins = 32",
        )),
        Box::new(boosted(
            "trees = 30\ndepth = 6\nobjective = 'costs'\nsplit_rows = 1000\nbins = 32",
        )),
        Box::new(toml::from_str::<DecisionTree>("depth = 7").unwrap()),
        Box::new(
            toml::from_str::<RandomForest>("trees = 7\ndepth = 7\nrow_fraction = 0.4").unwrap(),
        ),
    ]
}

/// Points in a square, labelled by the nearest of five centres.
fn five_cells(seed: u64) -> Dataset {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut data = Dataset::new(&["x", "y", "noise", "noise", "noise"], &["cost"; 5]).unwrap();
    for _ in 0..3000 {
        let row: [f32; 5] = random.r#gen();
        let centres = [(0.5, 0.5), (0.1, 0.3), (0.8, 0.1), (0.9, 0.7), (0.3, 0.9)];
        data.push(&row, &centres.map(|(x, y)| 20.0 * (row[0] - x).hypot(row[1] - y))).unwrap();
    }
    data
}

#[test]
fn every_learner_learns_every_label() {
    let (train, test) = (five_cells(1), five_cells(2));
    for (number, learner) in every_learner().iter().enumerate() {
        let model = learner.fit(&train, &FitContext::new(1)).unwrap();
        let found = Evaluation::measure(&model, model.kind(), &test).unwrap();
        assert!(found.accuracy > 0.9 && found.worst_recall > 0.8, "learner {number}: {found:?}");
    }
}

/// Points on a line, whose label is the first output below 50 and the third from there on.
fn two_of_three_labels(rows: u8) -> Dataset {
    let mut data = Dataset::new(&["x", "constant"], &["a", "b", "c"]).unwrap();
    for x in (0..rows).map(f32::from).cycle().take(usize::from(rows).pow(2).min(1000)) {
        data.push(&[x, 1.0], &[x, 200.0, 99.0 - x]).unwrap();
    }
    data
}

#[test]
fn an_unseen_label_is_an_absent_output_unless_costs_are_fitted() {
    for rows in [100, 1] {
        for learner in every_learner() {
            let model = learner.fit(&two_of_three_labels(rows), &FitContext::new(1)).unwrap();
            let costs = model.kind() == OutputKind::Costs;
            assert_eq!(model.absent(), [false, !costs, !costs && rows == 1]);
            let [low, high] = [10.0, 90.0].map(|x| model.predict(&[x, 1.0]));
            assert!(low[0] < low[2] && (high[2] < high[0]) == (rows > 1), "{low:?}, {high:?}");
        }
    }
}

#[test]
fn a_cost_model_gives_the_costs_in_their_own_units() {
    let learner = boosted("objective = 'costs'\ntrees = 60\ndepth = 5");
    let model = learner.fit(&two_of_three_labels(100), &FitContext::new(1)).unwrap();
    for x in [5.0, 30.0, 70.0, 95.0] {
        for (found, expected) in model.predict(&[x, 1.0]).into_iter().zip([x, 200.0, 99.0 - x]) {
            assert!((found - expected).abs() < 4.0, "{found} is not {expected}");
        }
    }
}

#[test]
fn one_large_cost_leaves_the_others_their_precision_and_a_huge_one_is_refused() {
    let fit = |large: f32| {
        let mut data = Dataset::new(&["x"], &["a", "b", "c"]).unwrap();
        for x in (0..1001).map(|row| row as f32 / 1000.0) {
            data.push(&[x], &[x, 1.0 - x, large]).unwrap();
        }
        boosted("objective = 'costs'\ntrees = 30\ndepth = 4").fit(&data, &FitContext::new(1))
    };
    let model = fit(1e9).unwrap();
    let [low, high] = [0.2, 0.8].map(|x| model.predict(&[x]));
    assert!(low[0] < low[1] && high[0] > high[1], "{low:?} {high:?}");
    assert!((low[0] + low[1] - 1.0).abs() < 0.01, "{low:?}");
    assert!(fit(1e37).unwrap_err().to_string().contains("too large to fit"));
}

#[test]
fn no_rows_are_an_error() {
    for learner in every_learner() {
        let error = learner.fit(&two_of_three_labels(0), &FitContext::new(1)).unwrap_err();
        assert!(error.to_string().contains("no samples"));
    }
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    let bad =
        ["trees = 0", "depth = 17", "leaves = 1", "learning_rate = nan", "l2 = -1.0", "bins = 257"];
    for setting in bad.into_iter().chain(["leaf_rows = 0", "redraw_every = 0", "cost_scale = 0.0"])
    {
        let key = setting.split(' ').next().unwrap();
        let error = boosted(setting).fit(&two_of_three_labels(9), &FitContext::new(1)).unwrap_err();
        assert!(error.to_string().contains(&format!("`{key}` is")), "{error}");
    }
    let error = toml::from_str::<Boosted>("split_rows = 'most'").unwrap_err();
    assert!(error.to_string().contains("a number of rows, or \"all\""), "{error}");
}

#[test]
fn extreme_settings_still_give_a_model() {
    let extremes = [
        "leaf_rows = 1\nsplit_rows = 1",
        "leaves = 65536\ndepth = 64\nsplit_rows = 1",
        "l2 = 0.0\nsplit_l2 = 0.001\nlearning_rate = 1.0\nmax_step = 100.0",
        "bins = 2\ndepth = 16",
        "objective = 'costs'\ncost_scale = 0.001\ncost_weight = 1000.0\nl2 = 0.0",
    ];
    for settings in extremes {
        let learner = boosted(&format!("trees = 8\n{settings}"));
        let model = learner.fit(&two_of_three_labels(100), &FitContext::new(1)).unwrap();
        assert!(
            model.trees().len() == 8 && model.predict(&[3.0, 1.0])[0].is_finite(),
            "{settings}"
        );
    }
}
