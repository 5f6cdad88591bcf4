//! How far a model's rounded arithmetic can stray from the same sums in real numbers.

use crate::model::ensemble::{Precision, Step, Summation};

/// Sums of multiples of this are exact even in `f32`, while they stay under [`EXACT_BELOW`].
pub(super) const QUANTUM: f64 = 1.0 / 1024.0;
const EXACT_BELOW: f64 = 8192.0;

/// One output as `scale * sum + offset`, where the sum is that of its start and its leaves.
#[derive(Clone, Copy, Debug)]
pub(in crate::verify) struct Arithmetic {
    pub scale: f64,
    pub offset: f64,
    /// At least the total size of all that is added, on the output's scale.
    pub size: f64,
    /// At least the distance between the predicted output and the real-number one.
    pub error: f64,
    /// Whether the sum is a multiple of [`QUANTUM`] that is computed without rounding.
    pub exact_sum: bool,
}

impl Arithmetic {
    pub fn starting_at(start: f64) -> Self {
        Self {
            scale: 1.0,
            offset: 0.0,
            size: start.abs(),
            error: 0.0,
            exact_sum: is_quantised(start),
        }
    }

    /// Adds a tree that gives one of `leaves`.
    pub fn add_one_of(&mut self, leaves: &[f64], precision: Precision) {
        let larger =
            |largest: f64, leaf: &f64| if leaf.abs() > largest { leaf.abs() } else { largest };
        self.size += leaves.iter().fold(0.0, larger);
        self.exact_sum =
            self.exact_sum && self.size < EXACT_BELOW && leaves.iter().copied().all(is_quantised);
        self.round(precision);
    }

    /// Applies the steps that follow the last tree.
    pub fn finish(&mut self, summation: &Summation, output: usize) {
        for step in &summation.steps {
            match step {
                Step::Multiply(_) | Step::Divide(_) => {
                    for part in [&mut self.scale, &mut self.offset, &mut self.size, &mut self.error]
                    {
                        *part = step.apply(output, *part);
                    }
                }
                Step::Add(terms) => {
                    self.offset += terms[output];
                    self.size += terms[output].abs();
                }
                Step::RoundToSingle => self.round(Precision::Single),
            }
            self.round(Precision::Double);
            if !(1e-100..1e100).contains(&self.scale) {
                self.error = f64::INFINITY;
            }
        }
    }

    /// Allows for one rounding. The relative error is twice the true one, which covers rounding
    /// twice and the rounding of this bound itself; the absolute one covers underflow.
    fn round(&mut self, precision: Precision) {
        let (relative, absolute) = match precision {
            Precision::Single => (f64::from(f32::EPSILON), f64::from(f32::MIN_POSITIVE)),
            Precision::Double => (f64::EPSILON, 1e-280),
        };
        self.error += relative * (self.size + self.error) + absolute;
    }
}

fn is_quantised(value: f64) -> bool {
    let quanta = value / QUANTUM;
    value.abs() < EXACT_BELOW && f64::from(quanta as i32) == quanta
}
