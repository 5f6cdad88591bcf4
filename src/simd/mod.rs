//! Eight `f32` lanes, on the best instructions that the processor has.
//!
//! A kernel is an `#[inline(always)]` function that is generic over [`Simd`], called through
//! [`dispatch!`]. Every path does the same IEEE operations in the same order and fuses only
//! [`Vector::mul_add`], so all give the same bits. Kernels use `for` loops where they touch vectors:
//! a closure that is not inlined would lose the instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

use std::ops::{Add, Div, Mul, Sub};

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2;
use bytemuck::{Pod, Zeroable};
pub(crate) use portable::Portable;

pub(crate) const LANES: usize = 8;

/// Eight values in memory, aligned for one load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    /// Up to eight `values`, then zeros.
    pub fn padded(values: impl IntoIterator<Item = f32>) -> Self {
        let mut lanes = Self::ZERO;
        lanes.0.iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
        lanes
    }
}

/// Proof that an instruction set is there, and the only way to make its vectors.
pub(crate) trait Simd: Copy {
    type Vector: Vector;

    fn splat(self, value: f32) -> Self::Vector;

    fn load(self, lanes: &Lanes) -> Self::Vector;

    /// Bit `i` is set where `bytes[i] > threshold`.
    fn above(self, bytes: &[u8; 64], threshold: u8) -> u64;

    /// Hints that the cache line at `address` is needed soon. Any address will do.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}
}

/// Eight values in a register.
pub(crate) trait Vector:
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
    fn equals(self, other: Self) -> Self;

    /// Lane `j` of vector `i` becomes lane `i` of vector `j`.
    fn transpose(vectors: [Self; LANES]) -> [Self; LANES];

    /// Bit `i` is set where lane `i` is not zero.
    fn nonzero(self) -> u8;

    /// Moves the low nine bits of each lane to its sign and exponent.
    fn low_bits_as_exponent(self) -> Self;
}

/// `e` to the power of each lane, from -80 to 80, to about one part in 10,000.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    // Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias.
    let rounder = simd.splat(12_582_912.0 + 127.0);
    let twos = x * simd.splat(std::f32::consts::LOG2_E);
    let whole = twos + rounder;
    let rest = twos - (whole - rounder);
    let cubic = (simd.splat(0.055_008_9) * rest + simd.splat(0.242_211)) * rest;
    ((cubic + simd.splat(0.693_282_9)) * rest + simd.splat(1.0)) * whole.low_bits_as_exponent()
}

/// Calls a kernel with the best [`Simd`] as its first argument.
macro_rules! dispatch {
    ($kernel:ident $(::$rest:ident)* ($($argument:expr),* $(,)?)) => {
        'path: {
            #[cfg(target_arch = "x86_64")]
            if let Some(simd) = $crate::simd::Avx2::detect() {
                break 'path simd.run(#[inline(always)] || $kernel$(::$rest)*(simd, $($argument),*));
            }
            break 'path $kernel$(::$rest)*($crate::simd::Portable, $($argument),*);
        }
    };
}
pub(crate) use dispatch;

/// Whether `ACASXU_SIMD=portable` rules out the processor's own instructions.
#[cfg(target_arch = "x86_64")]
fn portable_only() -> bool {
    static ASKED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        std::env::var_os("ACASXU_SIMD").is_some_and(|path| path == "portable")
    });
    #[cfg(test)]
    if PORTABLE_THREAD.get() {
        return true;
    }
    *ASKED
}

#[cfg(test)]
thread_local!(static PORTABLE_THREAD: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

/// Does `work` on the portable path, with this many threads.
#[cfg(test)]
pub(crate) fn portably<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.start_handler(|_| PORTABLE_THREAD.set(true)).build().unwrap().install(work)
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[inline(always)]
    fn every_operation<S: Simd>(simd: S, a: &Lanes, b: &Lanes, bytes: &[u8; 64]) -> Vec<u64> {
        let (a, b) = (simd.load(a), simd.load(b));
        let mut bits = vec![simd.above(bytes, bytes[9]), a.max(simd.splat(0.0)).nonzero().into()];
        let vectors = [a + b, a - b, a * b, a / b, a.max(b), b, exp(simd, a), a];
        let more = [a.equals(a.max(b)), a.min(b), a.abs(), a.mul_add(b, a), a.by_sign(a, b)];
        for v in Vector::transpose(vectors).into_iter().chain(more) {
            bits.extend(v.store().0.map(|lane| u64::from(lane.to_bits())));
        }
        bits
    }

    #[test]
    fn every_path_gives_the_same_bits() {
        let mut random = crate::random::stream(1, &[]);
        for _ in 0..1000 {
            let mut lanes = || Lanes(std::array::from_fn(|_| random.gen_range(-80.0..80.0)));
            let (a, b) = (lanes(), lanes());
            let bytes = std::array::from_fn(|_| random.r#gen());
            let expected = every_operation(Portable, &a, &b, &bytes);
            assert_eq!(dispatch!(every_operation(&a, &b, &bytes)), expected);
        }
    }

    #[test]
    fn the_exponential_is_close() {
        for x in (-8000..8000).map(|step| step as f32 / 100.0) {
            let ratio = exp(Portable, Portable.splat(x)).store().0[0] / x.exp();
            assert!((ratio - 1.0).abs() < 2e-4, "{x}: {ratio}");
        }
    }
}
