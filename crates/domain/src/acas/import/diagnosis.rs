//! Why an imported model might disagree with its oracle.

use acasxu_core::{Predictor, Result};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Adapter, Outputs, listed};
use crate::acas::{Advisory, Feature, Input};

const DRAWS: usize = 20_000;
/// How many rows of COC, and how many of turns, each guess is tried on.
const TRIAL_ROWS: usize = 400;
/// How much more often a later, less likely guess must be right.
const CLEAR_GAIN: f64 = 0.03;

/// A warning that names the likely cause, if `model` agrees with `oracle` less often than always
/// answering COC would. Both take physical units and give five costs.
pub fn diagnose(model: &dyn Predictor, oracle: &dyn Predictor) -> Result<Option<String>> {
    let all = Sample::draw(oracle)?;
    let is_clear = |advisory: &&Advisory| **advisory == Advisory::ClearOfConflict;
    let clear = all.advisories.iter().filter(is_clear).count() as f64 / DRAWS as f64;
    let agreement = all.agreement(model, &Guess::of(Adapter::none(), ""))?;
    if agreement >= clear {
        return Ok(None);
    }
    // Turns are rare, so on a fair sample any guess that makes the model answer COC would do well.
    let trial = all.balanced();
    let mut best = (0.0, Guess::of(Adapter::none(), ""));
    for guess in guesses() {
        let score = trial.agreement(model, &guess)?;
        if score > best.0 + CLEAR_GAIN {
            best = (score, guess);
        }
    }
    let mended = all.agreement(model, &best.1)?;
    let cause = if best.0 > 0.6 && mended > agreement && !best.1.cause.is_empty() {
        format!(
            "The likely cause is {}; it would then agree on {:.1}%",
            best.1.cause,
            100.0 * mended
        )
    } else {
        "No change of sign, order or units mends it: check those, its region and its training"
            .into()
    };
    Ok(Some(format!(
        "the model agrees with its oracle on {:.1}% of inputs, and always answering COC would on \
         {:.1}%. {cause}",
        100.0 * agreement,
        100.0 * clear
    )))
}

/// Another way to read the model.
struct Guess {
    adapter: Adapter,
    /// What to do to each input first.
    convert: fn(Input, f64) -> f64,
    cause: String,
}

impl Guess {
    fn of(adapter: Adapter, cause: impl Into<String>) -> Self {
        Self { adapter, convert: |_, value| value, cause: cause.into() }
    }
}

/// The likeliest first.
fn guesses() -> Vec<Guess> {
    let none = Adapter::none;
    let sign = "the sign: set outputs = \"scores\" if its highest output wins, or \"costs\" if its lowest does";
    let normalised =
        "the units: it seems to take normalised inputs, so set normalised_inputs = true";
    let physical = "the units: it seems to take physical inputs, so set normalised_inputs = false";
    let degrees = "the units: it seems to take angles in degrees, so train it on radians";
    let mut guesses = vec![
        Guess::of(none(), ""),
        Guess::of(Adapter { outputs: Outputs::Scores, ..none() }, sign),
        Guess::of(Adapter { normalised_inputs: true, ..none() }, normalised),
        Guess { convert: |input, x| input.scaling().physical(x), ..Guess::of(none(), physical) },
        Guess {
            convert: |input, x| {
                if matches!(input, Input::Theta | Input::Psi) { x.to_degrees() } else { x }
            },
            ..Guess::of(none(), degrees)
        },
    ];
    guesses.extend(orders(&Advisory::ALL).into_iter().map(|advisories| {
        let cause = format!(
            "the order of the advisories: as read now, its outputs seem to be {}, so set or correct \
             advisory_order",
            listed(&advisories)
        );
        Guess::of(Adapter { advisories, ..none() }, cause)
    }));
    guesses.extend(orders(&Feature::USUAL).into_iter().map(|inputs| {
        let order = listed(&inputs);
        let cause = format!(
            "the order of the inputs: as read now, it seems to take {order}, so set or correct \
             input_order"
        );
        Guess::of(Adapter { inputs, ..none() }, cause)
    }));
    let negated = |guess: &Guess| Guess {
        adapter: Adapter { outputs: Outputs::Scores, ..guess.adapter.clone() },
        convert: guess.convert,
        cause: format!("{}; and also {sign}", guess.cause),
    };
    let with_sign: Vec<Guess> = guesses[2..].iter().map(negated).collect();
    guesses.extend(with_sign);
    guesses
}

/// Every order of `items`.
fn orders<T: Copy>(items: &[T]) -> Vec<Vec<T>> {
    let Some((&last, others)) = items.split_last() else { return vec![Vec::new()] };
    let insertions = |order: Vec<T>| {
        (0..=order.len()).rev().map(move |at| [&order[..at], &[last], &order[at..]].concat())
    };
    orders(others).into_iter().flat_map(insertions).collect()
}

struct Sample {
    rows: Vec<[f64; Input::COUNT]>,
    /// The oracle's.
    advisories: Vec<Advisory>,
}

impl Sample {
    fn draw(oracle: &dyn Predictor) -> Result<Self> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut draw = |input: Input| random.gen_range(input.domain().lo..input.domain().hi);
        let rows: Vec<_> = (0..DRAWS).map(|_| Input::ALL.map(&mut draw)).collect();
        let costs = oracle.predict_rows(rows.as_flattened())?;
        Ok(Self { rows, advisories: costs.chunks(Advisory::COUNT).map(Advisory::chosen).collect() })
    }

    /// As many rows of COC as of turns.
    fn balanced(&self) -> Self {
        let all = self.rows.iter().copied().zip(self.advisories.iter().copied());
        let (clear, turns): (Vec<_>, Vec<_>) =
            all.partition(|row| row.1 == Advisory::ClearOfConflict);
        let count = turns.len().clamp(1, TRIAL_ROWS);
        let (rows, advisories) =
            clear.into_iter().take(count).chain(turns.into_iter().take(count)).unzip();
        Self { rows, advisories }
    }

    fn agreement(&self, model: &dyn Predictor, guess: &Guess) -> Result<f64> {
        let convert =
            |row: &[f64; Input::COUNT]| Input::ALL.map(|i| (guess.convert)(i, row[i.index()]));
        let costs = guess
            .adapter
            .predict(model, &self.rows.iter().flat_map(convert).collect::<Vec<_>>())?;
        let answers = costs.chunks(Advisory::COUNT).map(Advisory::chosen);
        let agreed =
            answers.zip(&self.advisories).filter(|(answer, truth)| answer == *truth).count();
        Ok(agreed as f64 / self.rows.len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Turns away from a near intruder, and harder when it is very near.
    struct Policy;

    impl Predictor for Policy {
        fn inputs(&self) -> usize {
            5
        }

        fn outputs(&self) -> usize {
            5
        }

        fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
            let costs = |row: &[f64]| {
                let (near, side) = (1.0 - row[0] / 9e3, row[1].signum());
                [
                    0.0,
                    side / 9.0 - near,
                    -side / 9.0 - near,
                    0.5 + side / 9.0 - 2.0 * near,
                    0.5 - side / 9.0 - 2.0 * near,
                ]
            };
            Ok(rows.chunks(5).flat_map(costs).collect())
        }
    }

    struct Misread(Adapter);

    impl Predictor for Misread {
        fn inputs(&self) -> usize {
            5
        }

        fn outputs(&self) -> usize {
            5
        }

        fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
            self.0.predict(&Policy, rows)
        }
    }

    #[test]
    fn each_kind_of_misreading_is_named() {
        let warning = |adapter| diagnose(&Misread(adapter), &Policy).unwrap();
        let says = |adapter, words| assert!(warning(adapter).unwrap().contains(words), "{words}");
        let none = Adapter::none;
        assert_eq!(warning(none()), None);
        says(Adapter { outputs: Outputs::Scores, ..none() }, "cause is the sign");
        says(Adapter { normalised_inputs: true, ..none() }, "normalised_inputs = false");
        let mut swapped = none();
        swapped.inputs.swap(0, 1);
        says(swapped, "it seems to take theta, rho");
        let mut reversed = none();
        reversed.advisories.reverse();
        says(reversed, "seem to be SR, SL, WR, WL, COC");
    }
}
