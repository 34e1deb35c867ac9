//! The primitive operations of lanes: one float at a time, or in vector instructions.

use core::fmt::Debug;

use super::{Scalar, downcast};

/// The operations of [`Instructions::map`] and [`Instructions::compare`].
pub(super) mod op {
    pub const ADD: u8 = 0;
    pub const SUB: u8 = 1;
    pub const MUL: u8 = 2;
    pub const DIV: u8 = 3;
    pub const MIN: u8 = 4;
    pub const MAX: u8 = 5;
    pub const NEG: u8 = 6;
    pub const ABS: u8 = 7;
    pub const SQRT: u8 = 8;
    // These act on the bits of an `f32` or `f64`. Shifts are by the length of its fraction.
    pub const AND: u8 = 9;
    pub const WRAPPING_ADD: u8 = 10;
    pub const SHIFT_LEFT: u8 = 11;
    pub const SHIFT_RIGHT: u8 = 12;

    pub const LT: u8 = 0;
    pub const LE: u8 = 1;
    pub const EQ: u8 = 2;
    pub const IS_NAN: u8 = 3;
    pub const IS_FINITE: u8 = 4;
}
use op::*;

/// The operations on bits, for integers and vectors of integers alike.
macro_rules! on_bits {
    ($op:expr, $float:ident, $a:expr, $b:expr, $add:expr) => {
        match $op {
            AND => $a & $b,
            SHIFT_LEFT => $a << ($float::MANTISSA_DIGITS - 1),
            SHIFT_RIGHT => $a >> ($float::MANTISSA_DIGITS - 1),
            _ => $add($a, $b),
        }
    };
}

/// Proof that the processor has an instruction set. The provided methods need none.
pub(crate) trait Instructions: Copy + Debug + Send + Sync + 'static {
    /// Whether all lanes of a few values already fill its registers.
    const CRAMPED: bool = false;

    /// The proof. Call it only for a set that was detected.
    fn get() -> Self;

    /// Runs `work` compiled for this set.
    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline]
    fn splat<F: Scalar, const N: usize>(self, value: F) -> [F; N] {
        [value; N]
    }

    /// `b` has a float for each lane, or one for all.
    #[inline]
    fn map<F: Scalar, const N: usize, const M: usize, const OP: u8>(
        self,
        a: &[F; N],
        b: &[F; M],
    ) -> [F; N] {
        let mut out = *a;
        for (i, a) in out.iter_mut().enumerate() {
            let b = b[i % M];
            *a = match OP {
                ADD => *a + b,
                SUB => *a - b,
                MUL => *a * b,
                DIV => *a / b,
                MIN => a.min(b),
                MAX => a.max(b),
                NEG => -*a,
                ABS => a.abs(),
                SQRT => a.sqrt(),
                _ => map_bits::<F, OP>(*a, b).unwrap_or(*a),
            };
        }
        out
    }

    /// a·b + c for `f32` or `f64`, rounded once with or without an instruction for it.
    #[inline(never)]
    fn mul_add<F: Scalar, const N: usize>(self, a: &[F; N], b: &[F; N], c: &[F; N]) -> [F; N] {
        core::array::from_fn(|i| {
            let [a, b, c] = [a[i], b[i], c[i]].map(F::as_f64);
            let single = size_of::<F>() == 4;
            F::lit(if single {
                libm::fmaf(a as f32, b as f32, c as f32).into()
            } else {
                libm::fma(a, b, c)
            })
        })
    }

    /// (a − b)·c + d, where the last two operations are those of `mul_add`.
    #[inline(always)]
    fn sub_mul_add<F: Scalar, const N: usize>(self, [a, b, c, d]: [&[F; N]; 4]) -> [F; N] {
        self.mul_add(&self.map::<F, N, N, SUB>(a, b), c, d)
    }

    /// Bit `i` of the result is for lane `i`.
    #[inline]
    fn compare<F: Scalar, const N: usize, const OP: u8>(self, a: &[F; N], b: &[F; N]) -> u32 {
        (0..N).fold(0, |mask, i| {
            let holds = match OP {
                LT => a[i] < b[i],
                LE => a[i] <= b[i],
                EQ => a[i] == b[i],
                IS_NAN => a[i].is_nan(),
                _ => a[i].is_finite(),
            };
            mask | u32::from(holds) << i
        })
    }

    #[inline]
    fn select<F: Scalar, const N: usize>(self, mask: u32, yes: &[F; N], no: &[F; N]) -> [F; N] {
        core::array::from_fn(|i| if mask >> i & 1 == 1 { yes[i] } else { no[i] })
    }
}

#[inline(always)]
fn map_bits<F: Scalar, const OP: u8>(a: F, b: F) -> Option<F> {
    if let Some((a, b)) = downcast::<_, (f32, f32)>(&(a, b)) {
        return downcast(&f32::from_bits(on_bits!(
            OP,
            f32,
            a.to_bits(),
            b.to_bits(),
            u32::wrapping_add
        )));
    }
    let (a, b) = downcast::<_, (f64, f64)>(&(a, b))?;
    downcast(&f64::from_bits(on_bits!(OP, f64, a.to_bits(), b.to_bits(), u64::wrapping_add)))
}

/// Plain loops, for any float on any processor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plain;

impl Instructions for Plain {
    #[inline(always)]
    fn get() -> Self {
        Self
    }
}

#[cfg(all(feature = "simd", target_arch = "aarch64"))]
pub(crate) type Baseline = fearless_simd::Neon;
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
pub(crate) type Baseline = fearless_simd::Sse2;
#[cfg(not(all(feature = "simd", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(crate) type Baseline = Plain;

/// Evaluates `$work` with the type `$I` of the processor's widest instructions, up to the `$set`.
macro_rules! dispatch {
    ($set:expr, |$I:ident| $work:expr) => {
        match $set.min($crate::real::InstructionSet::detect()) {
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            $crate::real::InstructionSet::Avx512 => {
                type $I = fearless_simd::Avx512;
                $work
            }
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            $crate::real::InstructionSet::Avx2 => {
                type $I = fearless_simd::Avx2;
                $work
            }
            _ => {
                type $I = $crate::real::instructions::Baseline;
                $work
            }
        }
    };
}
pub(crate) use dispatch;

#[cfg(all(feature = "simd", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod vector;

#[cfg(all(test, feature = "simd", target_arch = "x86_64"))]
#[test]
fn every_instruction_set_gives_the_plain_bits() {
    use super::{InstructionSet, Lanes, Real};

    fn results<F: Scalar, I: Instructions>() -> alloc::vec::Vec<Option<u64>> {
        let specials = [0.0, -0.0, 0.3, -7.5, 1e-42, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        // Finite lanes take a short cut, unless their sum overflows.
        let finite = [0.0, -0.0, 0.3, -7.5, 1e-42, 2.0, -90.0, 710.0];
        let large = [1e308, 3e38, 0.3, -7.5, -1e308, -3e38, 1.0, 2.0];
        let mut all = alloc::vec::Vec::new();
        for (values, half) in [(specials, 0), (specials, 4), (finite, 2), (large, 0)] {
            let a = Lanes::<F, I>::from_fn(|i| F::lit(values[i % 8]));
            let b = Lanes::<F, I>::from_fn(|i| F::lit(values[half + i / 8]));
            let masks = [a.is_lt(b), a.is_le(b), a.is_eq(b), a.is_nan(), a.is_finite()];
            let sums = [a + b, a - b, a * b, a / b, -a, a.min(b), a.max(b), a.abs(), a.sqrt()];
            let functions =
                [a.exp(), a.exp_m1(), a.ln(), a.ln_1p(), a.softplus(), a.log_add_exp(b)];
            let functions = [&functions[..], &[a.sin(), a.cos()]].concat();
            let chosen = masks.map(|mask| Real::select(mask, a, b));
            let values = sums.iter().chain(&functions).chain(&chosen).flat_map(|x| x.0);
            all.extend(values.map(|x| (!x.is_nan()).then(|| x.as_f64().to_bits())));
        }
        all
    }
    fn agrees<I: Instructions>() {
        assert_eq!(results::<f32, I>(), results::<f32, Plain>());
        assert_eq!(results::<f64, I>(), results::<f64, Plain>());
    }
    agrees::<Baseline>();
    if InstructionSet::detect() >= InstructionSet::Avx2 {
        agrees::<fearless_simd::Avx2>();
    }
    if InstructionSet::detect() >= InstructionSet::Avx512 {
        agrees::<fearless_simd::Avx512>();
    }
}
