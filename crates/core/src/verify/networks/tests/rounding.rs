//! Networks on which rounding changes the answer.

use super::*;

#[test]
fn bounds_hold_in_every_order_of_summation() {
    for seed in 0..60 {
        let random = &mut random::stream(seed, &[2]);
        let widths = if seed % 5 == 0 { &[3, 9][..] } else { &[3, 12, 12, 2] };
        let layers = random_layers(widths, [0.5, 30.0, 3000.0][seed as usize % 3], random);
        let model = NetworkModel::of_layers(layers.clone()).unwrap();
        let corner: [f32; 3] = std::array::from_fn(|_| random.gen_range(-1.0..1.0));
        let width = [0.0, 1e-6, 0.01, 1.0][seed as usize % 4];
        let inputs = InputBox::new(corner.map(|x| Interval::new(x.into(), (x + width).into())));
        let bounds = subject(&model).bound_outputs(&inputs);
        for _ in 0..50 {
            let input = corner.map(|x| x + width * random.gen_range(-0.5..1.5f32).clamp(0.0, 1.0));
            let outputs = in_any_order(&layers, &input, random);
            assert!(bounds.iter().zip(&outputs).all(|(bound, &y)| bound.contains(y)), "{seed}");
        }
    }
}

#[test]
fn large_weights_that_cancel_are_not_proved_as_on_real_numbers() {
    // On real numbers this is (x + 10⁸) − 10⁸ − x = 0. In floats the first x is lost.
    let first = layer(1, &[1.0, 0.0, 1.0], &[1e8, 1e8, 0.0], true);
    let model =
        NetworkModel::of_layers(vec![first, layer(3, &[-1.0, 1.0, 1.0], &[0.0], false)]).unwrap();
    assert_eq!(verdict(&model, &[[1.0, 3.0]], at_least(0, 0.5)).name(), "violated");
    assert_eq!(verdict(&model, &[[1.0, 3.0]], at_least(0, 1000.0)), Verdict::Holds);
}

#[test]
fn many_small_terms_that_are_each_lost_are_allowed_for() {
    // On real numbers this is 1 + 200 × 2⁻²⁴, far from 1 beside any one rounding.
    let small = layer(1, &[0.0; 200], &[f32::EPSILON / 2.0; 200], true);
    let model =
        NetworkModel::of_layers(vec![small, layer(200, &[1.0; 200], &[1.0], false)]).unwrap();
    let at_most_one = Inequality { terms: vec![(0, 1.0)], bound: 1.0, strict: false };
    assert_eq!(verdict(&model, &[[0.0, 1.0]], at_most_one).name(), "violated");
}

#[test]
fn a_violation_in_another_order_of_summation_is_unknown() {
    // Prediction adds 2²⁴ − 2²⁴ − 1 = −1, as real numbers do. From the right it is 0.
    let big = 16_777_216.0;
    let layers = vec![
        layer(1, &[0.0; 3], &[big, big, 1.0], true),
        layer(3, &[1.0, -1.0, -1.0], &[0.0], false),
    ];
    let model = NetworkModel::of_layers(layers).unwrap();
    let Verdict::Unknown(undecided) = verdict(&model, &[[0.0, 1.0]], at_least(0, -0.5)) else {
        panic!()
    };
    assert_eq!(undecided.reason, StopReason::Rounding);
}

#[test]
fn a_spike_one_float_wide_is_found() {
    // The box ends short of the spike, but its end is rounded onto it.
    let (at, steep) = (0.7f32, 1.0 / f32::EPSILON * 2.0);
    let distance = layer(1, &[1.0, -1.0], &[-at, at], true);
    let model =
        NetworkModel::of_layers(vec![distance, layer(2, &[-steep, -steep], &[1.0], true)]).unwrap();
    for end in [1.0, f64::from(at) - 2e-8] {
        let Verdict::Violated(witness) = verdict(&model, &[[0.0, end]], at_least(0, 0.9)) else {
            panic!()
        };
        assert_eq!(witness.input[0] as f32, at);
    }
    let never_negative = Inequality { terms: vec![(0, 1.0)], bound: 0.0, strict: true };
    assert_eq!(verdict(&model, &[[0.0, 1.0]], never_negative), Verdict::Holds);
}

fn clamped_line(outputs: Scaling) -> NetworkModel {
    let model = NetworkModel::of_layers(vec![layer(1, &[1.0], &[0.0], false)]).unwrap();
    model
        .with_units([(Scaling { mean: 10.0, range: -4.0 }, Interval::new(2.0, 18.0))], outputs)
        .unwrap()
}

#[test]
fn clamping_and_scaling_are_part_of_the_proof() {
    // 7 + (x − 10) / 2, for x clamped to 2..18.
    let model = clamped_line(Scaling { mean: 7.0, range: -2.0 });
    assert_eq!(verdict(&model, &[[0.0, 100.0]], at_least(0, 11.01)), Verdict::Holds);
    assert_eq!(verdict(&model, &[[0.0, 100.0]], at_least(0, 11.0)).name(), "violated");
    let above_nine = property(&model, &[[0.0, 100.0]], vec![vec![at_least(0, 9.0)]]);
    let found = violations(subject(&model), &above_nine, &VerifyOptions::default()).unwrap();
    assert!(found.share.contains(0.86) && found.share.width() < 1e-4, "{:?}", found.share);
    assert!((found.worst_margin.lo - 2.0).abs() < 1e-9 && found.worst_margin.width() < 1e-3);

    // Beside this mean, outputs are rounded to whole numbers: 0.6 becomes 1.
    let mean = 2f64.powi(52);
    let coarse = clamped_line(Scaling { mean, range: -1.0 });
    assert_eq!(verdict(&coarse, &[[0.0, 12.4]], at_least(0, mean + 1.0)).name(), "violated");
}

#[test]
fn values_that_could_overflow_are_never_proved() {
    let layers =
        vec![layer(1, &[1e30, 1e30], &[0.0; 2], true), layer(2, &[1e30, -1e30], &[0.0], false)];
    let model = NetworkModel::of_layers(layers).unwrap();
    for sides in [[1.0, 2.0], [-1e300, 1e300]] {
        let Verdict::Unknown(undecided) = verdict(&model, &[sides], at_least(0, 1.0)) else {
            panic!()
        };
        assert!(matches!(undecided.reason, StopReason::TooLarge | StopReason::NodeBudget));
    }
    // On real numbers this is about 10¹⁰. In floats its first layer is infinite.
    let layers = vec![layer(1, &[3e38], &[0.0], true), layer(1, &[1e-29], &[0.0], false)];
    let model = NetworkModel::of_layers(layers).unwrap();
    assert_ne!(verdict(&model, &[[3.0, 4.0]], at_least(0, 1e12)), Verdict::Holds);
    let line = clamped_line(Scaling::NONE);
    assert_eq!(verdict(&line, &[[0.0, 1.0]], at_least(0, 1e300)), Verdict::Holds);
    assert_eq!(verdict(&line, &[[0.0, 1.0]], at_least(0, -1e300)).name(), "violated");
}
