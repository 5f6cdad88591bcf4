//! Choosing the instruction set.
//!
//! Each set compiles a kernel again, so x86-64 gets no more than pay: SSE2, AVX2, and for a few
//! kernels AVX-512. Arm needs only NEON, which all its 64-bit processors have.

/// Calls a kernel with the best [`Simd`](super::Simd) up to AVX2 as its first argument.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! dispatch {
    ($($kernel:ident)::+ ($($argument:expr),* $(,)?)) => {
        match $crate::simd::level().as_avx2() {
            Some(simd) => fearless_simd::Simd::vectorize(
                simd,
                #[inline(always)]
                || $($kernel)::+(simd, $($argument),*),
            ),
            None => $($kernel)::+($crate::simd::level().as_sse2().expect("x86-64 has SSE2"), $($argument),*),
        }
    };
}

#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! dispatch {
    ($($kernel:ident)::+ ($($argument:expr),* $(,)?)) => {
        fearless_simd::dispatch!(
            fearless_simd::Level::new(),
            simd => $($kernel)::+(simd, $($argument),*)
        )
    };
}
pub use dispatch;

/// As [`dispatch!`], for a kernel that is measurably faster with AVX-512.
#[macro_export]
macro_rules! dispatch_wide {
    ($kernel:ident ($($argument:expr),* $(,)?)) => {
        'path: {
            #[cfg(target_arch = "x86_64")]
            if let Some(simd) = $crate::simd::level().as_avx512() {
                break 'path fearless_simd::Simd::vectorize(
                    simd,
                    #[inline(always)]
                    || $kernel(simd, $($argument),*),
                );
            }
            break 'path $crate::simd::dispatch!($kernel($($argument),*));
        }
    };
}
pub use dispatch_wide;

/// The best instructions that the processor has and `ACASXU_SIMD` allows.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn level() -> fearless_simd::Level {
    static LEVEL: std::sync::LazyLock<fearless_simd::Level> =
        std::sync::LazyLock::new(|| at_most(&std::env::var("ACASXU_SIMD").unwrap_or_default()));
    #[cfg(any(test, feature = "testing"))]
    if let Some(name) = THREAD_PATH.get() {
        return at_most(name);
    }
    *LEVEL
}

#[cfg(target_arch = "x86_64")]
fn at_most(name: &str) -> fearless_simd::Level {
    use fearless_simd::Level;
    match (name, Level::new().as_avx2()) {
        ("portable", _) => Level::baseline(),
        ("avx2", Some(avx2)) => Level::Avx2(avx2),
        _ => Level::new(),
    }
}

#[cfg(any(test, feature = "testing"))]
thread_local! {
    static THREAD_PATH: std::cell::Cell<Option<&'static str>> = const { std::cell::Cell::new(None) };
}

#[cfg(any(test, feature = "testing"))]
fn on_path<T: Send>(name: &'static str, threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.start_handler(move |_| THREAD_PATH.set(Some(name))).build().unwrap().install(work)
}

/// Does `work` on the baseline's instructions, with this many threads.
#[cfg(any(test, feature = "testing"))]
pub fn portably<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    on_path("portable", threads, work)
}

/// What `work` gives on each path that the processor has, each with another number of threads.
#[cfg(any(test, feature = "testing"))]
pub fn on_every_path<T: Send>(work: impl Fn() -> T + Sync) -> [T; 3] {
    [portably(1, &work), on_path("avx2", 2, &work), on_path("best", 3, &work)]
}
