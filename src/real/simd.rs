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

/// Whether any set but the baseline can be chosen. Where not, none other is compiled.
#[cfg(feature = "alloc")]
pub(crate) const DISPATCH: bool =
    cfg!(all(feature = "simd", any(target_arch = "x86", target_arch = "x86_64")));

impl InstructionSet {
    /// The widest set of this processor; the baseline without the feature `simd`.
    pub fn detect() -> Self {
        #[cfg(all(feature = "simd", any(target_arch = "x86", target_arch = "x86_64")))]
        match fearless_simd::Level::new() {
            level if level.as_avx512().is_some() => return Self::Avx512,
            level if level.as_avx2().is_some() => return Self::Avx2,
            _ => {}
        }
        Self::Baseline
    }
}

/// Runs `work` compiled for `SET`, an [`InstructionSet`] no wider than the detected one.
///
/// Each instance calls `work` from one place only, so that the compiler inlines it however large.
#[cfg(feature = "alloc")]
#[inline(always)]
pub(crate) fn with_instructions<const SET: u8, T>(work: impl FnOnce() -> T) -> T {
    #[cfg(all(feature = "simd", any(target_arch = "x86", target_arch = "x86_64")))]
    {
        use fearless_simd::{Level, Simd};
        const DETECTED: &str = "lanes exist only for a detected instruction set";
        if const { SET == InstructionSet::Avx512 as u8 } {
            return Level::new().as_avx512().expect(DETECTED).vectorize(work);
        } else if const { SET == InstructionSet::Avx2 as u8 } {
            return Level::new().as_avx2().expect(DETECTED).vectorize(work);
        }
    }
    work()
}

/// Runs `work` in the instruction set of `R`, compiled beside the methods of `Owner`.
///
/// A user's generic method gets wide instructions only if it is inlined here. LLVM inlines a
/// function with one caller, but only within a codegen unit, and rustc puts a provided trait method
/// in the unit of its `Self`. So users need no `#[inline]`.
#[inline(always)]
pub(crate) fn vectorized<R: Real, Owner: ?Sized, T>(owner: &Owner, work: impl FnOnce() -> T) -> T {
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
