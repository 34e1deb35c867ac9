//! Branch-free elementary functions for lanes of `f32` and `f64`.
//!
//! The polynomials are Chebyshev fits on the reduced ranges. Multiply-adds are fused, in software
//! where need be, so every instruction set gives the same bits.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

use super::instructions::{Instructions, op};
use super::{LANES, Lanes, Mask, Real, Scalar, in_parts};

/// The constants of one float type.
struct Format {
    fraction_bits: u32,
    bias: u32,
    /// ln 2 in two parts, the first so short that its integer multiples are exact.
    ln_2: [f64; 2],
    exp: &'static [f64],
    /// The even and odd parts of the numerator of a Padé approximant of eʳ.
    pade: [&'static [f64]; 2],
    /// (2 atanh s − 2s)/s³ in s², for |s| up to 0.172, and up to 1/3.
    ln: &'static [f64],
    wide_ln: &'static [f64],
    sin: &'static [f64],
    cos: &'static [f64],
    /// π/2 in three floats, and the largest angle that they reduce accurately.
    quarter_turn: [f64; 3],
    max_angle: f64,
}

#[rustfmt::skip]
const SINGLE: Format = Format {
    fraction_bits: 23,
    bias: 127,
    ln_2: [355.0 / 512.0, -2.1219444e-4],
    exp: &[0.5, 0.16666577, 0.041666555, 0.008363179, 0.0013926184],
    ln: &[0.66666685, 0.39988758, 0.29580986],
    pade: [&[1.0, 0.1], &[0.5, 1.0 / 120.0]],
    wide_ln: &[0.6666664, 0.40007561, 0.2823662, 0.26851498],
    sin: &[-0.16666665, 0.008332748, -0.0001958789],
    cos: &[-0.5, 0.04166665, -0.0013887589, 2.4463788e-5],
    quarter_turn: [FRAC_PI_2, -4.371138828673793e-8, -1.7151245100058819e-15],
    max_angle: 131_072.0,
};

#[rustfmt::skip]
const DOUBLE: Format = Format {
    fraction_bits: 52,
    bias: 1023,
    ln_2: [0.6931471803691238, 1.9082149292705877e-10],
    exp: &[
        0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062,
        0.0013888888917213717, 0.00019841269863053618, 2.4801521295954376e-5,
        2.7557268459997064e-6, 2.7620088445409746e-7, 2.510038549551032e-8,
    ],
    ln: &[
        0.666666666666667, 0.3999999999989889, 0.28571428626253836, 0.22222211089379496,
        0.1818289243253687, 0.15331611722055008, 0.14617807153417325,
    ],
    pade: [&[1.0, 5.0 / 44.0, 1.0 / 792.0, 1.0 / 665280.0], &[0.5, 1.0 / 66.0, 1.0 / 15840.0]],
    wide_ln: &[
        0.6666666666666666, 0.40000000000014585, 0.2857142856710876, 0.22222222717427864,
        0.18181789436132859, 0.15385570064958623, 0.13314144209654935, 0.12001072809590713,
        0.08800738486144674, 0.1616404561194353,
    ],
    sin: &[
        -0.16666666666666666, 0.008333333333330948, -0.00019841269836758574,
        2.755731610255244e-6, -2.5051131845003624e-8, 1.5918129294866608e-10,
    ],
    cos: &[
        -0.5, 0.04166666666666664, -0.0013888888888880775, 2.480158729369346e-5,
        -2.7557315566341895e-7, 2.0875886738047052e-9, -1.1367998654022494e-11,
    ],
    quarter_turn: [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
    max_angle: 1e12,
};

impl Format {
    #[inline(always)]
    const fn of<F>() -> &'static Self {
        if size_of::<F>() == 4 { &SINGLE } else { &DOUBLE }
    }

    /// The float whose unit in the last place is 1.
    #[inline(always)]
    const fn whole(&self) -> f64 {
        (1_u64 << self.fraction_bits) as f64
    }

    /// Where the exponent field of 2ᵏ⁻¹ is 0, which flushes eˣ to 0, and a little past overflow.
    #[inline(always)]
    const fn exp_range(&self) -> (f64, f64) {
        ((1.0 - self.bias as f64) * LN_2, (self.bias as f64 + 1.25) * LN_2)
    }

    /// The float with the bits that `bits` makes of those of `x`.
    #[inline(always)]
    fn with_bits<F: Scalar>(&self, x: f64, bits: impl Fn(u64) -> u64) -> F {
        let single = f32::from_bits(bits((x as f32).to_bits().into()) as u32);
        F::lit(if size_of::<F>() == 4 { single.into() } else { f64::from_bits(bits(x.to_bits())) })
    }
}

/// Σ cᵢxⁱ as two interleaved Horner chains, which halves the latency.
#[inline(always)]
fn polynomial<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
    c: &[f64],
) -> Lanes<F, I, N> {
    let n = c.len();
    let (mut high, mut low) = (x.number(c[n - 1]), x.number(c[n - 2]));
    let x2 = x.square();
    for i in (0..n - 2).rev() {
        (high, low) = match n {
            ..5 => (high.mul_add(x, low), x.number(c[i])),
            _ => (low, high.mul_add(x2, x.number(c[i]))),
        };
    }
    high.mul_add(x, low)
}

/// (2ᵏ⁻¹, r), where x = k ln 2 + r. The power is halved to reach the largest floats.
#[inline(always)]
fn exp_parts<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> (Lanes<F, I, N>, Lanes<F, I, N>) {
    let format = Format::of::<F>();
    // Adding this rounds to k, and leaves the exponent of 2ᵏ⁻¹ in the low bits.
    let round = x.number(1.5 * format.whole() + f64::from(format.bias - 1));
    let shifted = x.mul_add(x.number(LOG2_E), round);
    let k = shifted - round;
    let r = k.mul_add(x.number(-format.ln_2[1]), k.mul_add(x.number(-format.ln_2[0]), x));
    (shifted.map::<{ op::SHIFT_LEFT }>(&shifted), r)
}

/// (2ᵏ⁻¹, eʳ − 1), for x brought into the range of the float.
#[inline(always)]
fn exp_reduced<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> (Lanes<F, I, N>, Lanes<F, I, N>) {
    let (min, max) = Format::of::<F>().exp_range();
    let (half_power, r) = exp_parts(x.max(x.number(min)).min(x.number(max)));
    (half_power, r.square().mul_add(polynomial(r, Format::of::<F>().exp), r))
}

#[inline(always)]
pub(super) fn exp<F: Scalar, I: Instructions, const N: usize>(x: Lanes<F, I, N>) -> Lanes<F, I, N> {
    let (half_power, p) = exp_reduced(x);
    p.mul_add(x.number(2.0), x.number(2.0)) * half_power
}

#[inline(always)]
pub(super) fn exp_m1<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> Lanes<F, I, N> {
    let (half_power, p) = exp_reduced(x);
    let scaled = p.mul_add(half_power, half_power - F::lit(0.5)) * F::lit(2.0);
    // Halving would round a subnormal.
    Real::select(half_power.is_eq(x.number(0.5)), p, scaled)
}

/// k ln 2 + ln(1 + f), for 1 + f in [1/√2, √2], as 2 atanh(f/(2 + f)).
#[inline(always)]
fn ln_reduced<F: Scalar, I: Instructions, const N: usize>(
    k: Lanes<F, I, N>,
    f: Lanes<F, I, N>,
) -> Lanes<F, I, N> {
    let s = f / (f + F::lit(2.0));
    let z = s.square();
    s.mul_add(z.mul_add(polynomial(z, Format::of::<F>().ln), s.number(2.0)), k * F::lit(LN_2))
}

/// (k, f) with x = 2ᵏ(1 + f) and 1 + f in [1/√2, √2), for a positive normal x.
#[inline(always)]
fn reduce<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> (Lanes<F, I, N>, Lanes<F, I, N>) {
    let format = Format::of::<F>();
    let add = |a: Lanes<F, I, N>, b: F| a.map::<{ op::WRAPPING_ADD }>(&x.constant(b));
    let one = u64::from(format.bias) << format.fraction_bits;
    let shifted = add(x, format.with_bits(FRAC_1_SQRT_2, |bits| one - bits));
    let exponent = add(shifted.map::<{ op::SHIFT_RIGHT }>(&shifted), F::lit(format.whole()));
    let fraction_mask = x.constant(format.with_bits(0.0, |_| (1 << format.fraction_bits) - 1));
    let significand = add(shifted.map::<{ op::AND }>(&fraction_mask), F::lit(FRAC_1_SQRT_2));
    (exponent - F::lit(format.whole() + f64::from(format.bias)), significand - F::lit(1.0))
}

/// ln x, for a positive normal x.
#[inline(always)]
pub(crate) fn ln_normal<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> Lanes<F, I, N> {
    let (k, f) = reduce(x);
    ln_reduced(k, f)
}

/// `value` where x is normal, positive and finite, and elsewhere ln x.
#[inline(always)]
fn with_limits<F: Scalar, I: Instructions, const N: usize>(
    value: Lanes<F, I, N>,
    x: Lanes<F, I, N>,
) -> Lanes<F, I, N> {
    let subnormal = x.is_lt(x.constant(F::min_positive()));
    let usual = !subnormal & x.is_finite();
    if usual.all() {
        return value;
    }
    // Zero and negative arguments are common outside a support, so only subnormals are slow.
    let zero = x.number(0.0);
    let below = Real::select(x.is_eq(zero), x.number(f64::NEG_INFINITY), x.number(f64::NAN));
    let limits = Real::select(usual, value, Real::select(subnormal, below, x));
    let tiny = subnormal & x.is_gt(zero);
    if tiny.any() { Real::select(tiny, Lanes(x.0.map(F::ln), x.1), limits) } else { limits }
}

#[inline(always)]
pub(super) fn ln<F: Scalar, I: Instructions, const N: usize>(x: Lanes<F, I, N>) -> Lanes<F, I, N> {
    with_limits(ln_normal(x), x)
}

#[inline(always)]
pub(super) fn ln_1p<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> Lanes<F, I, N> {
    let sum = x + F::lit(1.0);
    let (k, f) = reduce(sum);
    let f = Real::select(k.is_eq(x.number(0.0)), x, f);
    // Here x is the answer, and halving it could round a subnormal.
    Real::select(sum.is_eq(x.number(1.0)), x, with_limits(ln_reduced(k, f), sum))
}

/// e/(2c + e) for e = exp(−|x|), which as a Padé quotient needs no division of its own.
#[inline(always)]
pub(super) fn share<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
    c: f64,
) -> Lanes<F, I, N> {
    let format = Format::of::<F>();
    let (half_power, r) = exp_parts((-x.abs()).max(x.number(format.exp_range().0)));
    let r2 = r.square();
    let (even, odd) = (polynomial(r2, format.pade[0]), polynomial(r2, format.pade[1]));
    let (above, below) = (r.mul_add(odd, even), (-r).mul_add(odd, even));
    let above = above * half_power;
    above / if c == 1.0 { above + below } else { below.mul_add(x.number(c), above) }
}

/// max(x, 0) + 2 atanh(e/(2 + e)), in two passes so that no part waits for its own division.
#[inline(always)]
pub(super) fn softplus<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> Lanes<F, I, N> {
    let mut ratio = x;
    in_parts!(x.1, ratio.0, |x| share(x, 1.0));
    // ε² is lost in the series, and keeps the square from an underflow, which is slow.
    let mut series = ratio.mul_add(ratio, x.constant(F::epsilon().square()));
    in_parts!(x.1, series.0, |z| z
        .mul_add(polynomial(z, Format::of::<F>().wide_ln), z.number(2.0)));
    ratio.mul_add(series, x.max(x.number(0.0)))
}

/// (sin x, cos x), for |x| ≤ π/4.
#[inline(always)]
pub(crate) fn sin_cos_reduced<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
) -> (Lanes<F, I, N>, Lanes<F, I, N>) {
    let (format, z) = (Format::of::<F>(), x.square());
    (
        (x * z).mul_add(polynomial(z, format.sin), x),
        z.mul_add(polynomial(z, format.cos), x.number(1.0)),
    )
}

/// sin(x + `quarters`·π/2), by Cody and Waite's reduction. `exact` takes the angles beyond it.
#[inline(always)]
fn shifted_sine<F: Scalar, I: Instructions, const N: usize>(
    x: Lanes<F, I, N>,
    quarters: f64,
    exact: fn(F) -> F,
) -> Lanes<F, I, N> {
    let format = Format::of::<F>();
    let round = x.number(1.5 * format.whole());
    let k = x.mul_add(x.number(FRAC_2_PI), round) - round;
    let mut r = x;
    for part in format.quarter_turn {
        r = k.mul_add(x.number(-part), r);
    }
    let (sin, cos) = sin_cos_reduced(r);
    let k = k + F::lit(quarters);
    // k modulo 4, from −2 to 2.
    let quadrant = (k.mul_add(x.number(0.25), round) - round).mul_add(x.number(-4.0), k);
    let sign = x.number(1.0) - quadrant.abs();
    let value = Real::select(sign.is_eq(x.number(0.0)), cos * quadrant, sin * sign);
    let far = x.abs().is_gt(x.number(format.max_angle));
    #[cfg(feature = "serde")]
    let far = if super::former::in_use() { Mask::ALL } else { far };
    if far.any() { Real::select(far, Lanes(x.0.map(exact), x.1), value) } else { value }
}

#[inline(always)]
pub(super) fn sin<F: Scalar, I: Instructions, const N: usize>(x: Lanes<F, I, N>) -> Lanes<F, I, N> {
    shifted_sine(x, 0.0, F::sin)
}

#[inline(always)]
pub(super) fn cos<F: Scalar, I: Instructions, const N: usize>(x: Lanes<F, I, N>) -> Lanes<F, I, N> {
    shifted_sine(x, 1.0, F::cos)
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::real::instructions::Plain;

    /// Each function is within 3 epsilon of `libm`'s, relatively, and has the same limits.
    fn is_accurate<F: Scalar>(mut any: impl FnMut(u64) -> F, max: F) {
        type Pair<F> = (&'static str, fn(Lanes<F, Plain>) -> Lanes<F, Plain>, fn(f64) -> f64);
        let pairs: [Pair<F>; 7] = [
            ("exp", exp, Real::exp),
            ("exp_m1", exp_m1, Real::exp_m1),
            ("ln", ln, Real::ln),
            ("ln_1p", ln_1p, Real::ln_1p),
            ("softplus", softplus, Real::softplus),
            ("sin", sin, Real::sin),
            ("cos", cos, Real::cos),
        ];
        let mut rng = crate::Generator::seed_from_u64(1);
        let limits = [0.0, 1.0, max.as_f64(), f64::INFINITY, f64::NAN].map(F::lit);
        let mut points = Vec::from_iter(limits.iter().flat_map(|&x| [x, -x]));
        for _ in 0..50_000 {
            points.push(any(rng.random()));
            points.extend([1.0, 4.0, 100.0, 750.0].map(|r| F::lit(rng.random_range(-r..r))));
            // Where sine and cosine vanish, all rests on the reduction.
            let quarters = libm::pow(Format::of::<F>().max_angle, rng.random()).round();
            points.push(F::lit(quarters * FRAC_PI_2));
        }
        for (name, ours, exact) in pairs {
            for &row in points.as_chunks().0 {
                for (x, got) in row.into_iter().zip(ours(Lanes(row, Plain)).0) {
                    let want = F::lit(exact(x.as_f64()));
                    let bound = F::epsilon() * want.abs() * F::lit(3.0);
                    let close = want.is_finite() && (got - want).abs() <= bound;
                    let flushed =
                        got.abs() <= want.abs() && want.abs() < F::min_positive() * F::lit(2.0);
                    let same = got == want || (got.is_nan() && want.is_nan());
                    assert!(same || close || flushed, "{name}({x:?}) = {got:?}, not {want:?}");
                }
            }
        }
    }

    #[test]
    fn functions_are_accurate() {
        is_accurate(f64::from_bits, f64::MAX);
        is_accurate(|bits| f32::from_bits(bits as u32), f32::MAX);
    }
}
