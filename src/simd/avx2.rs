//! The path for x86-64 processors with AVX2 and FMA.
//!
//! An [`Avx2`] comes only from [`Avx2::detect`], and a [`Register`] only from an [`Avx2`]. Holding
//! either proves that the instructions are there, which is all that the intrinsics ask.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, Div, Mul, Sub};

use super::{LANES, Lanes, Simd, Vector};

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

#[derive(Clone, Copy)]
pub(crate) struct Register(__m256);

impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("fma");
        (found && !super::portable_only()).then_some(Self(()))
    }

    /// Runs `kernel`, which is compiled for these instructions as far as it is inlined.
    #[inline(always)]
    pub fn run<T>(self, kernel: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,fma")]
        fn with_features<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { with_features(kernel) }
    }
}

impl Simd for Avx2 {
    type Vector = Register;

    #[inline(always)]
    fn splat(self, value: f32) -> Register {
        // SAFETY: `self` proves AVX2.
        Register(unsafe { _mm256_set1_ps(value) })
    }

    #[inline(always)]
    fn load(self, lanes: &Lanes) -> Register {
        // SAFETY: both types are eight `f32`.
        Register(unsafe { transmute::<Lanes, __m256>(*lanes) })
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: a prefetch reads nothing and never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn above(self, bytes: &[u8; 64], threshold: u8) -> u64 {
        // SAFETY: `self` proves AVX2, and any 64 bytes are two vectors of integers.
        unsafe {
            let [low, high] = transmute::<[u8; 64], [__m256i; 2]>(*bytes);
            let threshold = _mm256_set1_epi8(threshold.cast_signed());
            let low = _mm256_cmpeq_epi8(_mm256_min_epu8(low, threshold), low);
            let high = _mm256_cmpeq_epi8(_mm256_min_epu8(high, threshold), high);
            let (low, high) = (_mm256_movemask_epi8(low), _mm256_movemask_epi8(high));
            !(u64::from(low.cast_unsigned()) | u64::from(high.cast_unsigned()) << 32)
        }
    }
}

impl Vector for Register {
    #[inline(always)]
    fn store(self) -> Lanes {
        // SAFETY: both types are eight `f32`.
        unsafe { transmute::<__m256, Lanes>(self.0) }
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_max_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_min_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn abs(self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0) })
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        // SAFETY: `self` proves FMA.
        Self(unsafe { _mm256_fmadd_ps(self.0, factor.0, term.0) })
    }

    #[inline(always)]
    fn by_sign(self, negative: Self, positive: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_blendv_ps(positive.0, negative.0, self.0) })
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe {
            _mm256_and_ps(_mm256_cmp_ps::<_CMP_EQ_OQ>(self.0, other.0), _mm256_set1_ps(1.0))
        })
    }

    #[inline(always)]
    fn transpose(mut v: [Self; LANES]) -> [Self; LANES] {
        // SAFETY: the registers prove AVX2.
        unsafe {
            // Two rounds of interleaving transpose each 4 by 4 quarter.
            for i in [0, 1, 4, 5] {
                let (a, b) = (v[i].0, v[i + 2].0);
                (v[i].0, v[i + 2].0) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            }
            for i in [0, 2, 4, 6] {
                let (a, b) = (v[i].0, v[i + 1].0);
                (v[i].0, v[i + 1].0) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            }
            for i in [0, 1, 2, 3] {
                let (a, b) = (v[i].0, v[i + 4].0);
                v[i].0 = _mm256_permute2f128_ps::<0x20>(a, b);
                v[i + 4].0 = _mm256_permute2f128_ps::<0x31>(a, b);
            }
        }
        v
    }

    #[inline(always)]
    fn nonzero(self) -> u8 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_NEQ_UQ>(self.0, _mm256_setzero_ps())) as u8
        }
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(self.0))) })
    }
}

macro_rules! operator {
    ($operator:ident, $method:ident, $intrinsic:ident) => {
        impl $operator for Register {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `self` proves AVX2.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
}
operator!(Add, add, _mm256_add_ps);
operator!(Sub, sub, _mm256_sub_ps);
operator!(Mul, mul, _mm256_mul_ps);
operator!(Div, div, _mm256_div_ps);
