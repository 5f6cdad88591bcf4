//! The path for any processor, which also defines what the others must compute.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

use super::{LANES, Lanes, Simd, Vector};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

#[derive(Clone, Copy)]
pub(crate) struct Array([f32; LANES]);

impl Simd for Portable {
    type Vector = Array;

    #[inline(always)]
    fn splat(self, value: f32) -> Array {
        Array([value; LANES])
    }

    #[inline(always)]
    fn load(self, lanes: &Lanes) -> Array {
        Array(lanes.0)
    }

    #[inline(always)]
    fn above(self, bytes: &[u8; 64], threshold: u8) -> u64 {
        bytes.iter().rev().fold(0, |mask, &byte| mask << 1 | u64::from(byte > threshold))
    }
}

impl Vector for Array {
    #[inline(always)]
    fn store(self) -> Lanes {
        Lanes(self.0)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(from_fn(|i| if self.0[i] > other.0[i] { self.0[i] } else { other.0[i] }))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(from_fn(|i| if self.0[i] < other.0[i] { self.0[i] } else { other.0[i] }))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.map(f32::abs))
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(from_fn(|i| self.0[i].mul_add(factor.0[i], term.0[i])))
    }

    #[inline(always)]
    fn by_sign(self, negative: Self, positive: Self) -> Self {
        Self(from_fn(|i| if self.0[i].is_sign_negative() { negative.0[i] } else { positive.0[i] }))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(from_fn(|i| f32::from(self.0[i] == other.0[i])))
    }

    #[inline(always)]
    fn transpose(vectors: [Self; LANES]) -> [Self; LANES] {
        from_fn(|i| Self(from_fn(|j| vectors[j].0[i])))
    }

    #[inline(always)]
    fn nonzero(self) -> u8 {
        self.0.iter().rev().fold(0, |mask, &lane| mask << 1 | u8::from(lane != 0.0))
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        Self(from_fn(|i| f32::from_bits(self.0[i].to_bits() << 23)))
    }
}

macro_rules! operator {
    ($operator:ident, $method:ident) => {
        impl $operator for Array {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);
