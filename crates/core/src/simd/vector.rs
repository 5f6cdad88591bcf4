//! Eight values in a register, with operations that give the same bits on every processor.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::{LANES, Lanes};

pub trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn store(self) -> Lanes;

    /// The greater value of each lane; `other` if either is NaN.
    fn max(self, other: Self) -> Self;

    /// The lesser value of each lane; `other` if either is NaN.
    fn min(self, other: Self) -> Self;

    fn abs(self) -> Self;

    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;

    /// `negative` in each lane whose sign bit is set, and `positive` elsewhere.
    fn by_sign(self, negative: Self, positive: Self) -> Self;

    /// One in each lane that equals that of `other`, and zero elsewhere.
    #[allow(dead_code)]
    fn equals(self, other: Self) -> Self;

    /// Lane `j` of vector `i` becomes lane `i` of vector `j`.
    fn transpose(vectors: [Self; LANES]) -> [Self; LANES];

    /// Bit `i` is set where lane `i` is not zero.
    #[allow(dead_code)]
    fn nonzero(self) -> u8;

    /// Moves the low nine bits of each lane to its sign and exponent.
    #[allow(dead_code)]
    fn low_bits_as_exponent(self) -> Self;
}

/// Whether the processor's own `max` and `min` treat NaN and the two zeros as ours must.
const X86: bool = cfg!(target_arch = "x86_64");

impl<S: Simd> Vector for f32x8<S> {
    #[inline(always)]
    fn store(self) -> Lanes {
        Lanes(self.to_array())
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        if X86 { SimdBase::max(self, other) } else { self.simd_gt(other).select(self, other) }
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        if X86 { SimdBase::min(self, other) } else { self.simd_lt(other).select(self, other) }
    }

    #[inline(always)]
    fn abs(self) -> Self {
        SimdBase::abs(self)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self.mul_add_precise(factor, term)
    }

    #[inline(always)]
    fn by_sign(self, negative: Self, positive: Self) -> Self {
        self.is_sign_negative().select(negative, positive)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        self.simd_eq(other).select(Self::splat(self.simd, 1.0), Self::splat(self.simd, 0.0))
    }

    #[inline(always)]
    fn transpose(mut v: [Self; LANES]) -> [Self; LANES] {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = v[0].simd.level().as_avx2() {
            transpose_avx2(avx2, &mut v);
            return v;
        }
        for _ in 0..LANES.ilog2() {
            let before = v;
            for i in 0..LANES / 2 {
                (v[2 * i], v[2 * i + 1]) = before[i].interleave(before[i + LANES / 2]);
            }
        }
        v
    }

    #[inline(always)]
    fn nonzero(self) -> u8 {
        self.simd_ne(0.0).to_bitmask() as u8
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        Self::from_bits(self.to_bits() << 23)
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Half the shuffles of the general way, since most stay within a half of a register.
    #[inline(always)]
    fn transpose_avx2(_avx2: Avx2, vectors: &mut [f32x8<impl Simd>; LANES]) {
        use std::arch::x86_64::*;
        let mut v = [_mm256_setzero_ps(); LANES];
        for i in 0..LANES {
            v[i] = bytemuck::cast(vectors[i].to_array());
        }
        // Two rounds of interleaving transpose each 4 by 4 quarter.
        for i in [0, 1, 4, 5] {
            let (a, b) = (v[i], v[i + 2]);
            (v[i], v[i + 2]) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        }
        for i in [0, 2, 4, 6] {
            let (a, b) = (v[i], v[i + 1]);
            (v[i], v[i + 1]) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        }
        for i in [0, 1, 2, 3] {
            let (a, b) = (v[i], v[i + 4]);
            *vectors[i] = bytemuck::cast(_mm256_permute2f128_ps::<0x20>(a, b));
            *vectors[i + 4] = bytemuck::cast(_mm256_permute2f128_ps::<0x31>(a, b));
        }
    }
);

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use rand::Rng;
    use rand::seq::SliceRandom;

    use super::{LANES, Lanes, Vector};
    use crate::simd::{Simd, dispatch, on_every_path};

    /// NaN is one value here, since processors differ in its sign.
    fn bits(lanes: Lanes) -> [u32; LANES] {
        lanes.0.map(|x| if x.is_nan() { u32::MAX } else { x.to_bits() })
    }

    #[inline(always)]
    fn every_operation<S: Simd>(simd: S, a: &Lanes, b: &Lanes) -> ([Lanes; 10], u8) {
        let (a, b) = (simd.load(a), simd.load(b));
        let (fused, by_sign) = (a.mul_add(b, a), a.by_sign(a, b));
        let all =
            [a + b, a - b, a * b, a / b, a.max(b), a.min(b), a.abs(), fused, by_sign, a.equals(b)];
        (all.map(Vector::store), a.nonzero())
    }

    fn by_definition(a: f32, b: f32) -> [f32; 10] {
        let pick = |first: bool| if first { a } else { b };
        let (max, min, by_sign) = (pick(a > b), pick(a < b), pick(a.is_sign_negative()));
        [a + b, a - b, a * b, a / b, max, min, a.abs(), a.mul_add(b, a), by_sign, f32::from(a == b)]
    }

    #[test]
    fn every_path_gives_the_bits_of_scalar_arithmetic() {
        on_every_path(|| {
            let mut random = crate::random::stream(1, &[]);
            let edges = [0.0, -0.0, 1.0, 1e-40, f32::MAX, f32::NEG_INFINITY, f32::NAN];
            let mut value = |_| match random.gen_bool(0.3) {
                true => *edges.choose(&mut random).unwrap(),
                false => random.gen_range(-80.0..80.0),
            };
            for _ in 0..1000 {
                let (a, b) = (Lanes(from_fn(&mut value)), Lanes(from_fn(&mut value)));
                let (found, nonzero) = dispatch!(every_operation(&a, &b));
                let expected = from_fn(|k| Lanes(from_fn(|i| by_definition(a.0[i], b.0[i])[k])));
                assert_eq!(found.map(bits), expected.map(bits), "{a:?} and {b:?}");
                assert_eq!(from_fn(|i| nonzero >> i & 1 == 1), a.0.map(|x| x != 0.0));
            }
        });
    }

    #[test]
    fn every_path_transposes() {
        fn transposed<S: Simd>(simd: S, rows: [Lanes; LANES]) -> [Lanes; LANES] {
            Vector::transpose(rows.map(|row| simd.load(&row))).map(Vector::store)
        }
        let grid = |down, across| from_fn(|i| Lanes(from_fn(|j| (i * down + j * across) as f32)));
        assert_eq!(on_every_path(|| dispatch!(transposed(grid(8, 1)))), [grid(1, 8); 3]);
    }
}
