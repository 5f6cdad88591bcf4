//! The boxes around one second of flight.

use super::*;

#[test]
fn the_boxes_hold_each_second_that_the_simulator_flies() {
    let (mut random, policies) = (random::stream(1, &[]), Advisory::ALL.map(always));
    for number in 0..20_000 {
        let (advisory, parts) = (Advisory::ALL[number % 5], random.gen_range(1..4));
        let speeds = [100.0, 0.0].map(|least| {
            let lo = random.gen_range(least..1100.0);
            Interval::new(lo, lo + [0.0, 100.0][random.gen_range(0..2)])
        });
        let [v_own, v_int] = speeds.map(|side| within(side, &mut random));
        // Many are next to the edge of a slice, or to where an angle wraps.
        let mut angle = || {
            let turns = within(Interval::new(-120.0, 119.0), &mut random).round();
            (turns + within(Interval::new(1e-7, 1.0 - 1e-7), &mut random)) * WEAK_TURN
        };
        let (theta, psi) = (angle(), angle());
        let flown = fly(
            &policies[number % 5],
            [random.gen_range(500.0..3000.0), theta, psi, v_own, v_int],
            1,
        );
        let framed = Framed::new(psi, speeds, parts);
        let slice = Slice::all(speeds, parts).nth(framed.part).unwrap();
        let [(from, heading), (to, after)] = [0, 1].map(|at| framed.state(&flown.moments[at]));
        assert_eq!(heading_before(after, advisory), heading);
        // So a sector is the same whichever aircraft is the faster.
        assert_eq!(heading, ((-psi).rem_euclid(TAU) / WEAK_TURN) as usize);
        let movement = slice.movement(heading, advisory);
        assert!((0..2).all(|axis| movement[axis].contains(to[axis] - from[axis])), "{number}");
        let size = [0.0, 250.0, 2000.0][number % 3];
        let area = from.map(|at| {
            let lo = at - within(Interval::new(0.0, size), &mut random);
            Interval::new(lo, lo + size)
        });
        let is_around = |sides: [Interval; 5]| {
            sides.iter().zip(flown.moments[0].inputs).all(|(side, input)| side.contains(input))
        };
        assert!(slice.view(heading).inputs(Polar::of(area)).any(is_around), "{number}");
        let pixel = [9.0, 16.0, 40.0][number % 3];
        let [(tile, start), (from, end)] = [from, to].map(|place| {
            let at = place.map(|feet| (feet / pixel).floor() as i32);
            (at.map(|at| at.div_euclid(TILE)), Pixels::square(at.map(|at| at.rem_euclid(TILE)), 1))
        });
        let mut reached = Vec::new();
        steps_back(slice, pixel, heading, advisory).take(from, &end, &mut reached);
        assert!(
            reached.iter().any(|it| it.0 == tile && start.without(&it.1).is_empty()),
            "{number}"
        );
    }
}

#[test]
fn the_danger_has_each_place_from_which_a_true_arc_grazes_500_feet() {
    let mut random = random::stream(2, &[]);
    for number in 0..20_000 {
        let (advisory, heading) = (Advisory::ALL[number % 5], random.gen_range(0..HEADINGS));
        let speeds = [Interval::new([1200.0, 1000.0][number % 2], 1200.0), Interval::point(0.0)];
        let (v_own, time) =
            (within(speeds[0], &mut random), within(Interval::new(0.0, 1.0), &mut random));
        let (start, rate) = (heading as f64 * WEAK_TURN, advisory.turn_rate().to_radians());
        let along = |step| start + rate * time * (f64::from(step) + 0.5) / 50.0;
        let bearing = random.gen_range(0.0..TAU);
        let place = [f64::cos, f64::sin].map(|wave| {
            (0..50).map(|step| wave(along(step)) * v_own * time / 50.0).sum::<f64>()
                + 499.99 * wave(bearing)
        });
        let danger = Slice::all(speeds, 1).next().unwrap().danger(heading, advisory, false);
        assert!((0..2).all(|axis| danger.hull()[axis].contains(place[axis])), "{number}");
        for size in [0.0, 30.0] {
            assert_ne!(danger.covers(place.map(|at| Interval::new(at, at + size))), Some(false));
        }
    }
}
