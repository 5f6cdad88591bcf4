//! Vectors of `f32`, on the best instructions that the processor has.
//!
//! A kernel is an `#[inline(always)]` function that is generic over [`Simd`], called through
//! [`dispatch!`]. Every path does the same IEEE operations in the same order and fuses only
//! [`Vector::mul_add`], so all give the same bits. Kernels use `for` loops where they touch vectors:
//! a closure that is not inlined would lose the instruction set.

mod path;
mod vector;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, u8x64};
pub use path::*;
pub use vector::Vector;

pub const LANES: usize = 8;

/// Eight values in memory, aligned for one load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    /// Up to eight `values`, then zeros.
    pub fn padded(values: impl IntoIterator<Item = f32>) -> Self {
        let mut lanes = Self::ZERO;
        lanes.0.iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
        lanes
    }
}

/// Sixteen values in memory: a cache line, and one register of AVX-512.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [Lanes; 2]);

impl Line {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, bytemuck::cast_ref(self))
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, values: f32x16<S>) {
        values.store_array(bytemuck::cast_mut(self));
    }
}

/// Proof that an instruction set is there, and the only way to make its vectors.
pub trait Simd: fearless_simd::Simd {
    type Vector: Vector;

    fn splat(self, value: f32) -> Self::Vector;

    fn load(self, lanes: &Lanes) -> Self::Vector;

    /// Bit `i` is set where `bytes[i] > threshold`.
    #[inline(always)]
    fn above(self, bytes: &[u8; 64], threshold: u8) -> u64 {
        u8x64::load_array_ref(self, bytes).simd_gt(threshold).to_bitmask()
    }

    /// Hints that the cache line at `address` is needed soon. Any address will do.
    #[inline(always)]
    #[allow(unsafe_code, unused_variables)]
    fn prefetch<T>(self, address: *const T) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has this instruction, which reads nothing and never faults.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the same goes for this one on AArch64.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
        }
    }
}

impl<S: fearless_simd::Simd> Simd for S {
    type Vector = f32x8<S>;

    #[inline(always)]
    fn splat(self, value: f32) -> f32x8<S> {
        f32x8::splat(self, value)
    }

    #[inline(always)]
    fn load(self, lanes: &Lanes) -> f32x8<S> {
        f32x8::load_array_ref(self, &lanes.0)
    }
}
