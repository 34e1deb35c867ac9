//! Run-time choice of the instruction set.

use super::Real;

/// The vector instructions that lanes are compiled for. All of them give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum InstructionSet {
    /// Whatever the target always has, such as SSE2 or NEON.
    Baseline,
    /// x86 AVX2.
    Avx2,
    /// x86 AVX-512, as of Ice Lake and Zen 4.
    Avx512,
}

#[cfg(feature = "alloc")]
impl InstructionSet {
    /// The widest set of this processor; the baseline without the feature `simd`.
    pub(crate) fn detect() -> Self {
        #[cfg(all(feature = "simd", target_arch = "x86_64"))]
        match fearless_simd::Level::new() {
            level if level.as_avx512().is_some() => return Self::Avx512,
            level if level.as_avx2().is_some() => return Self::Avx2,
            _ => {}
        }
        Self::Baseline
    }
}

/// Runs `work` in the instruction set of the lanes `R`. A kernel wraps its step in this, with itself
/// as the `owner` and `#[inline(always)]` on the closure. It changes the speed and nothing else.
#[inline(always)]
pub fn vectorized<R: Real, Owner: ?Sized, T>(owner: &Owner, work: impl FnOnce() -> T) -> T {
    // A user's generic method gets wide instructions only if it is inlined here. LLVM inlines a
    // function with one caller, but only within a codegen unit, and rustc puts a provided trait
    // method in the unit of its `Self`. So users need no `#[inline]`.
    trait Beside {
        #[inline(never)]
        fn beside<R: Real, T>(&self, work: impl FnOnce() -> T) -> T {
            R::with_instructions(work)
        }
    }
    impl<Owner: ?Sized> Beside for Owner {}

    if const { R::WIDTH == 1 } { shared(work) } else { Owner::beside::<R, T>(owner, work) }
}

/// Runs `work`. Flash is scarce, so with no operating system the compiler may keep one copy of it
/// for all callers; the same attribute elsewhere has the same reason.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn shared<T>(work: impl FnOnce() -> T) -> T {
    work()
}
