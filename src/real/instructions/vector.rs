//! The primitive operations in the vector instructions of `fearless_simd`.
//!
//! Each operation is a function of its own with the set's target features. It inlines into code
//! that has them too, and elsewhere is a short call that still uses wide instructions.

use core::any::Any;
use core::ops::Add;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd};

use super::op::*;
use super::{Instructions, Plain, Scalar};

/// A token of `fearless_simd`.
pub(crate) trait Token: Simd {
    /// Whether it has a fused multiply-add.
    const FUSES: bool;
    fn of(level: Level) -> Option<Self>;
    /// Where it is kept once detected. Each constant in lanes looks there, with one comparison.
    fn cache() -> &'static OnceLock<Self>;
}

macro_rules! tokens {
    ($($arch:literal $token:ident $of:ident $fuses:literal;)*) => {$(
        #[cfg(target_arch = $arch)]
        impl Token for fearless_simd::$token {
            const FUSES: bool = $fuses;
            #[inline(always)]
            fn of(level: Level) -> Option<Self> {
                level.$of()
            }
            #[inline(always)]
            fn cache() -> &'static OnceLock<Self> {
                static CACHE: OnceLock<fearless_simd::$token> = OnceLock::new();
                &CACHE
            }
        }
    )*};
}
tokens! {
    "x86_64" Sse2 as_sse2 false;
    "x86_64" Avx2 as_avx2 true;
    "x86_64" Avx512 as_avx512 true;
    "aarch64" Neon as_neon true;
}

/// Few processors have only SSE2, so its operations stay calls, which are quicker to compile.
#[inline(always)]
fn operation<S: Token, T>(simd: S, work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn call<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    if const { S::FUSES } { simd.vectorize(work) } else { call(work) }
}

#[inline(always)]
fn view<F: 'static, G: 'static, const N: usize>(x: &[F; N]) -> Option<&[G; N]> {
    (x as &dyn Any).downcast_ref()
}

/// Returns `$body` if `F` is `f32` or `f64`, with that type as `$float`, its vector as `V` and
/// the arrays viewed as such.
macro_rules! natively {
    ($simd:ident, [$($array:ident),*], |$float:ident| $body:expr) => {
        natively!(@ f32 f32s $simd, [$($array),*], $float $body);
        natively!(@ f64 f64s $simd, [$($array),*], $float $body);
    };
    (@ $native:ident $vector:ident $simd:ident, [$($array:ident),*], $float:ident $body:expr) => {
        if const { size_of::<F>() == size_of::<$native>() } {
            #[allow(unused)]
            type $float = $native;
            type V<S> = <S as Simd>::$vector;
            if let ($(Some($array),)*) = ($(view::<F, $native, _>($array),)*) {
                // By `move`, two references travel in registers, and their arrays are not copied.
                return operation($simd, #[inline(always)] move || $body);
            }
        }
    };
}

/// The array whose vector from lane `$i` on is `$value`.
macro_rules! vectors {
    ($float:ident, |$i:ident| $value:expr) => {{
        let mut out = [0.0 as $float; N];
        for $i in (0..N / V::<S>::LEN).map(|chunk| chunk * V::<S>::LEN) {
            let value: V<S> = $value;
            value.store_slice(&mut out[$i..][..V::<S>::LEN]);
        }
        *view(&out).expect("the float was matched")
    }};
}

#[inline(always)]
fn load<S: Simd, V: SimdBase<S>>(simd: S, array: &[V::Element], first: usize) -> V {
    match array {
        &[one] => V::splat(simd, one),
        _ => V::from_slice(simd, &array[first..][..V::LEN]),
    }
}

impl<S: Token> Instructions for S {
    const CRAMPED: bool = size_of::<S::f64s>() == 32;

    #[inline(always)]
    fn get() -> Self {
        let detect =
            || S::of(Level::new()).expect("lanes exist only for a detected instruction set");
        *S::cache().get_or_init(detect)
    }

    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        self.vectorize(work)
    }

    #[inline]
    fn splat<F: Scalar, const N: usize>(self, value: F) -> [F; N] {
        let values = &[value];
        natively!(self, [values], |Float| vectors!(Float, |i| load(self, values, i)));
        [value; N]
    }

    #[inline]
    fn map<F: Scalar, const N: usize, const M: usize, const OP: u8>(
        self,
        a: &[F; N],
        b: &[F; M],
    ) -> [F; N] {
        natively!(self, [a, b], |Float| vectors!(Float, |i| {
            let (a, b): (V<S>, V<S>) = (load(self, a, i), load(self, b, i));
            match OP {
                ADD => a + b,
                SUB => a - b,
                MUL => a * b,
                DIV => a / b,
                // On x86 the vectors' own `min` and `max` give their second operand for NaN and for
                // ±0, as ours must. Elsewhere that is unspecified.
                MIN if cfg!(target_arch = "x86_64") => b.min(a),
                MAX if cfg!(target_arch = "x86_64") => b.max(a),
                MIN => b.simd_lt(a).select(b, a),
                MAX => a.simd_lt(b).select(b, a),
                NEG => -a,
                ABS => a.abs(),
                SQRT => a.sqrt(),
                _ => V::<S>::from_bits(on_bits!(OP, Float, a.to_bits(), b.to_bits(), Add::add)),
            }
        }));
        Plain.map::<F, N, M, OP>(a, b)
    }

    #[inline]
    fn mul_add<F: Scalar, const N: usize>(self, a: &[F; N], b: &[F; N], c: &[F; N]) -> [F; N] {
        if const { S::FUSES } {
            natively!(self, [a, b, c], |Float| vectors!(Float, |i| {
                let [a, b, c]: [V<S>; 3] = [load(self, a, i), load(self, b, i), load(self, c, i)];
                a.mul_add_precise(b, c)
            }));
        }
        Plain.mul_add(a, b, c)
    }

    /// One vector at a time: all differences beside all sums overflow AVX2's registers.
    #[inline]
    fn sub_mul_add<F: Scalar, const N: usize>(self, [a, b, c, d]: [&[F; N]; 4]) -> [F; N] {
        if const { S::FUSES } {
            natively!(self, [a, b, c, d], |Float| vectors!(Float, |i| {
                let gap = load::<S, V<S>>(self, a, i) - load::<S, V<S>>(self, b, i);
                gap.mul_add_precise(load::<S, V<S>>(self, c, i), load::<S, V<S>>(self, d, i))
            }));
        }
        Plain.sub_mul_add([a, b, c, d])
    }

    #[inline]
    fn compare<F: Scalar, const N: usize, const OP: u8>(self, a: &[F; N], b: &[F; N]) -> u32 {
        natively!(self, [a, b], |Float| {
            // Gathering the bits costs most, and a finite sum shows that there is no need.
            if const { OP == IS_NAN || OP == IS_FINITE } {
                let mut sum: V<S> = load(self, a, 0);
                for i in (1..N / V::<S>::LEN).map(|chunk| chunk * V::<S>::LEN) {
                    sum = load::<S, V<S>>(self, a, i) + sum;
                }
                if sum.is_finite().all_true() {
                    return if OP == IS_NAN { 0 } else { u32::MAX >> (32 - N) };
                }
            }
            let mut mask = 0;
            for i in (0..N / V::<S>::LEN).map(|chunk| chunk * V::<S>::LEN) {
                let (a, b): (V<S>, V<S>) = (load(self, a, i), load(self, b, i));
                let holds = match OP {
                    LT => a.simd_lt(b),
                    LE => a.simd_le(b),
                    EQ => a.simd_eq(b),
                    IS_NAN => a.is_nan(),
                    _ => a.is_finite(),
                };
                // With plain shifts, the compiler gathers these four bytes in a slow vector.
                mask = (mask | holds.to_bitmask() as u32).rotate_right(V::<S>::LEN as u32);
            }
            mask >> (32 - N)
        });
        Plain.compare::<F, N, OP>(a, b)
    }

    #[inline]
    fn select<F: Scalar, const N: usize>(self, mask: u32, yes: &[F; N], no: &[F; N]) -> [F; N] {
        natively!(self, [yes, no], |Float| vectors!(Float, |i| {
            let (yes, no): (V<S>, V<S>) = (load(self, yes, i), load(self, no, i));
            if const { Self::CRAMPED } {
                // A true select becomes a masked store, which is very slow on Zen 2 and 3.
                let bits: <V<S> as SimdFloat<S>>::Bits = load(self, Float::spread(mask >> i), 0);
                V::<S>::from_bits((yes.to_bits() ^ no.to_bits()) & bits ^ no.to_bits())
            } else {
                <V<S> as SimdBase<S>>::Mask::from_bitmask(self, (mask >> i).into()).select(yes, no)
            }
        }));
        Plain.select(mask, yes, no)
    }
}

trait Spread<Bits> {
    /// The low bits of `mask`, each repeated over one lane of a 256-bit vector.
    fn spread(mask: u32) -> &'static [Bits];
}

macro_rules! spread {
    ($($float:ident $bits:ident $lanes:literal;)*) => {$(
        impl Spread<$bits> for $float {
            #[inline(always)]
            fn spread(mask: u32) -> &'static [$bits] {
                #[repr(align(32))]
                struct Table([[$bits; $lanes]; 1 << $lanes]);
                static TABLE: Table = {
                    let (mut table, mut cell) = ([[0; $lanes]; 1 << $lanes], 0);
                    while cell < $lanes << $lanes {
                        let (mask, lane) = (cell / $lanes, cell % $lanes);
                        table[mask][lane] = $bits::MAX * (mask >> lane & 1) as $bits;
                        cell += 1;
                    }
                    Table(table)
                };
                &TABLE.0[mask as usize % (1 << $lanes)]
            }
        }
    )*};
}
spread!(f32 u32 8; f64 u64 4;);
