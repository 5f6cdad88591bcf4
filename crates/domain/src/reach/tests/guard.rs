//! The proof of the guard.

use super::*;

#[test]
fn a_guard_is_proved_only_with_a_margin_that_leaves_500_feet() {
    let all = [[100.0, 1200.0], [0.0, 1200.0]];
    let with =
        |margin| survey(&always(ClearOfConflict).guarded(Guard::new(margin).unwrap()), all, false);
    assert_eq!(with(510.0).unwrap().verdict, Answer::Holds);
    assert!(with(509.0).unwrap_err().to_string().contains("510 ft or more"));
}

#[test]
fn every_start_has_the_escape_that_the_inequality_promises() {
    let mut random = random::stream(4, &[]);
    let (miss, mut least) = (1000.0, f64::MAX);
    for number in 0..4000 {
        let v_own = within(Input::OwnSpeed.domain(), &mut random);
        assert!(guarded::starts_can_miss_by(miss, Interval::point(v_own), 1200.0));
        // Every other one could end in formation.
        let (psi, v_int) = match number % 2 {
            0 => (random.gen_range(-PI..PI), within(Input::IntruderSpeed.domain(), &mut random)),
            _ => (f64::from(random.gen_range(-1..2)) * PI / 2.0, v_own),
        };
        let theta = collision_bearing(psi, v_own, v_int) + random.gen_range(-0.06..0.06);
        let path = Path::new(&[60_760.0 - v_own - v_int, theta, psi, v_own, v_int]);
        let each = [ClearOfConflict, StrongLeft, StrongRight].map(|first| path.widest(first));
        least = least.min(each.into_iter().fold(0.0, f64::max));
    }
    assert!(
        least > miss && !guarded::starts_can_miss_by(least, Interval::point(100.0), 1200.0),
        "{least}"
    );
}

/// It advises whatever leaves the narrowest escape.
struct Hostile;

impl Predictor for Hostile {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> acasxu_core::Result<Vec<f64>> {
        let costs = |row: &[f64; 5]| Advisory::ALL.map(|first| Path::new(row).widest(first));
        Ok(rows.as_chunks().0.iter().flat_map(costs).collect())
    }
}

#[test]
fn the_least_margin_keeps_the_arcs_apart_against_a_hostile_policy() {
    let hostile = policy(&vec![Model::Function(std::sync::Arc::new(Hostile)); 5]);
    let guarded = hostile.guarded(Guard::new(guarded::least_margin()).unwrap());
    let closest =
        |at| fly(&guarded, EncounterSet::Aimed.encounter(1, at).inputs(), 200).outcome.closest;
    // An arc is within 7.9 ft of its chord.
    assert!((508.0..511.0).contains(&(0..20).map(closest).fold(f64::MAX, f64::min)));
}
