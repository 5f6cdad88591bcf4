//! Which input to halve: the one that adds most to the looseness of a bound.

use super::plane::Plane;
use super::stage::Stage;

/// The weight of a bound's own slopes. They matter once few neurons are unstable.
pub(super) const SLOPE_WEIGHT: f32 = 0.05;

#[derive(Default)]
pub(super) struct SplitScores {
    by_input: Vec<f32>,
    widths: Vec<f32>,
    /// Each input's part in the gaps of the stages so far, and the same as shares of 1.
    gaps: Vec<f32>,
    inherited: Vec<f32>,
    parts: Vec<f32>,
}

impl SplitScores {
    pub fn clear(&mut self, inputs: usize) {
        self.by_input.clear();
        self.by_input.resize(inputs, 0.0);
    }

    /// Shares out what the bound in `lane` of the last substitution lost, which gave `plane`.
    ///
    /// An unstable neuron costs its gap times its coefficient. The width of its bounds comes partly
    /// from the inputs, by slope times width, and partly from the gaps of the stages before it.
    #[inline(always)]
    pub fn add(&mut self, stages: &[Stage], lane: usize, plane: &Plane, sides: &[[f32; 2]]) {
        // With the usual count, the loops over the inputs are unrolled.
        match sides.len() {
            5 => self.share_out(stages, lane, plane, &sides[..5]),
            _ => self.share_out(stages, lane, plane, sides),
        }
    }

    #[inline(always)]
    fn share_out(&mut self, stages: &[Stage], lane: usize, plane: &Plane, sides: &[[f32; 2]]) {
        let inputs = sides.len();
        self.widths.clear();
        self.widths.extend(sides.iter().map(|[lo, hi]| hi - lo));
        for values in [&mut self.gaps, &mut self.inherited, &mut self.parts] {
            values.clear();
            values.resize(inputs, 0.0);
        }
        let (score, widths) = (&mut self.by_input[..inputs], &self.widths[..inputs]);
        let (gaps, parts) = (&mut self.gaps[..inputs], &mut self.parts[..inputs]);
        let inherited = &mut self.inherited[..inputs];
        for stage in stages {
            let lines = stage.relaxations.iter().zip(stage.slopes.chunks_exact(inputs));
            for (line, slopes) in lines.filter(|(line, _)| line.gap > 0.0) {
                let [lo, hi] = stage.bounds(line.place);
                let linear: f32 = slopes.iter().zip(widths).map(|(a, b)| a * b).sum();
                let (rest, mut total) = ((hi - lo - linear).max(0.0), 0.0);
                for input in 0..inputs {
                    parts[input] = slopes[input] * widths[input] + rest * inherited[input];
                    total += parts[input];
                }
                let gap = if total > 0.0 { line.gap / total } else { 0.0 };
                let cost = gap * line.coefficients.0[lane].abs();
                for input in 0..inputs {
                    score[input] += cost * parts[input];
                    gaps[input] += gap * parts[input];
                }
            }
            let total = gaps.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            inherited.iter_mut().zip(&*gaps).for_each(|(share, gap)| *share = gap / total);
        }
        for ((score, slope), width) in score.iter_mut().zip(&plane.slopes).zip(widths) {
            *score += SLOPE_WEIGHT * slope.abs() * width;
        }
    }

    /// Shares out an allowance for rounding. It shrinks with the bounds on all neurons, so each
    /// input is scored by how far it moves the `first` stage.
    #[inline(always)]
    pub fn add_allowance(&mut self, allowance: f32, first: &Stage) {
        self.parts.fill(0.0);
        for weights in first.weights.chunks_exact(first.columns()) {
            for ((part, weight), width) in self.parts.iter_mut().zip(weights).zip(&self.widths) {
                *part += width * weight.0.iter().map(|weight| weight.abs()).sum::<f32>();
            }
        }
        let total = self.parts.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        for (score, part) in self.by_input.iter_mut().zip(&self.parts) {
            *score += allowance * (part / total);
        }
    }

    /// Of the inputs that can be halved, the one with the highest score, or else the widest.
    pub fn worst(&self, sides: &[[f32; 2]]) -> Option<usize> {
        let key = |input: usize| {
            let score = Some(self.by_input[input]).filter(|score| score.is_finite());
            (score.unwrap_or(0.0), sides[input][1] - sides[input][0])
        };
        let free = (0..sides.len()).filter(|&input| sides[input][0] < sides[input][1]);
        free.reduce(|worst, next| if key(next) > key(worst) { next } else { worst })
    }
}
