//! Linear lower bounds on the inputs, and shrinking a box by them.

use std::sync::Arc;

/// `slopes · input + offset`.
#[derive(Clone, Debug, Default)]
pub(super) struct Plane {
    pub slopes: Vec<f32>,
    pub offset: f32,
}

impl Plane {
    /// Roughly its value at the centre of a box.
    #[inline(always)]
    pub fn at_centre(&self, sides: &[[f32; 2]]) -> f32 {
        let terms = self.slopes.iter().zip(sides).map(|(slope, [lo, hi])| slope * 0.5 * (lo + hi));
        self.offset + terms.sum::<f32>()
    }

    /// Roughly how far it rises from the centre of a box to a corner.
    #[inline(always)]
    pub fn rise(&self, sides: &[[f32; 2]]) -> f32 {
        self.slopes.iter().zip(sides).map(|(slope, [lo, hi])| slope.abs() * 0.5 * (hi - lo)).sum()
    }

    /// Whether it is roughly at most zero throughout a box, and so tells nothing more.
    #[inline(always)]
    pub fn is_clear_of(&self, sides: &[[f32; 2]]) -> bool {
        self.at_centre(sides) + self.rise(sides) < 0.0
    }

    /// Adds `multiples` of `walls`, none of them negative. Within `sides` it is then at most the
    /// exact sum, and so still at most zero wherever all of them are.
    pub fn add(&mut self, walls: &[Arc<Self>], multiples: &[f64], sides: &[[f32; 2]]) {
        let sum = |own: f32, of_wall: &dyn Fn(&Self) -> f32| {
            let terms = walls.iter().zip(multiples).map(|(wall, m)| m * f64::from(of_wall(wall)));
            let (sum, size) = terms
                .fold((own.into(), own.abs().into()), |(sum, size): (f64, f64), term| {
                    (sum + term, size + term.abs())
                });
            // Far more than double precision loses.
            (sum, size * 1e-10)
        };
        let (offset, mut lost) = sum(self.offset, &|wall| wall.offset);
        for (input, (slope, [lo, hi])) in self.slopes.iter_mut().zip(sides).enumerate() {
            let (exact, error) = sum(*slope, &|wall| wall.slopes[input]);
            *slope = exact as f32;
            lost += ((exact - f64::from(*slope)).abs() + error) * f64::from(lo.abs().max(hi.abs()));
        }
        self.offset = ((offset - lost) as f32).next_down();
    }

    /// Shrinks a box around the inputs where this is at most zero. Returns whether any are left.
    #[inline(always)]
    pub fn shrink(&self, sides: &mut [[f32; 2]]) -> bool {
        let (mut least, mut size) = (f64::from(self.offset), f64::from(self.offset.abs()));
        for (&slope, &[lo, hi]) in self.slopes.iter().zip(&*sides) {
            let term = f64::from(slope) * f64::from(if slope < 0.0 { hi } else { lo });
            (least, size) = (least + term, size + term.abs());
        }
        // Far more than double precision loses, here and below.
        let room = size * 1e-9 - least;
        if !room.is_finite() || room < 0.0 {
            return !room.is_finite();
        }
        for (&slope, [lo, hi]) in self.slopes.iter().zip(sides) {
            // Rounding to the nearest `f32` passes over none.
            let reach = room / f64::from(slope);
            if slope > 0.0 {
                *hi = hi.min((f64::from(*lo) + reach) as f32);
            } else if slope < 0.0 {
                *lo = lo.max((f64::from(*hi) + reach) as f32);
            }
        }
        true
    }
}
