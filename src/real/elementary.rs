//! Branch-free elementary functions, which the compiler vectorises.
//!
//! The polynomials are Chebyshev fits on the reduced ranges. Nothing is fused, so every instruction
//! set gives the same bits.

/// Σ cᵢxⁱ as two interleaved Horner chains, which halves the latency.
#[inline(always)]
fn polynomial<F, const N: usize>(x: F, c: [F; N]) -> F
where
    F: Copy + core::ops::Add<Output = F> + core::ops::Mul<Output = F>,
{
    let x2 = x * x;
    let mut chains = [c[N - 2], c[N - 1]];
    if N % 2 == 1 {
        chains = [c[N - 1], c[N - 2]];
    }
    let mut i = N - 2;
    while i > 0 {
        i -= 1;
        chains[i % 2] = chains[i % 2] * x2 + c[i];
    }
    chains[0] + chains[1] * x
}

macro_rules! elementary {
    ($module:ident, $float:ident, $bits:ident, $signed:ident,
     ln_2: $ln_2:expr, exp: $exp:expr, ln: $ln:expr, sin: $sin:expr, cos: $cos:expr,) => {
        pub(crate) mod $module {
            use core::$float::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, SQRT_2};

            use super::polynomial;

            const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
            const ONE: $bits = (1.0 as $float).to_bits();
            /// Adding this rounds to an integer, and leaves that integer in the low bits.
            const ROUND: $float = ((3 as $bits) << (FRACTION - 1)) as $float;
            /// ln 2 in two parts, the first so short that its integer multiples are exact.
            const LN_2_PARTS: [$float; 2] = $ln_2;
            const EXP_MIN: $float = ($float::MIN_EXP + 1) as $float * LN_2;
            const EXP_MAX: $float = ($float::MAX_EXP as $float + 0.25) * LN_2;

            /// (2ᵏ⁻¹, eʳ − 1), where x = k ln 2 + r. The power is halved to reach the largest floats.
            #[inline(always)]
            fn exp_parts(x: $float) -> ($float, $float) {
                let shifted = x * LOG2_E + ROUND;
                let k = shifted - ROUND;
                let r = x - k * LN_2_PARTS[0] - k * LN_2_PARTS[1];
                let power = (shifted.to_bits() << FRACTION).wrapping_add(ONE - (1 << FRACTION));
                ($float::from_bits(power), r + r * r * polynomial(r, $exp))
            }

            #[inline(always)]
            fn exp_below_overflow(x: $float) -> $float {
                let (half_power, p) = exp_parts(x);
                if x < EXP_MIN { 0.0 } else { (p + p + 2.0) * half_power }
            }

            #[inline(always)]
            pub(crate) fn exp(x: $float) -> $float {
                exp_below_overflow(if x > EXP_MAX { EXP_MAX } else { x })
            }

            #[inline(always)]
            pub(crate) fn exp_m1(x: $float) -> $float {
                let (half_power, p) = exp_parts(x.clamp(EXP_MIN, EXP_MAX));
                (p * half_power + (half_power - 0.5)) * 2.0
            }

            /// ln(2ᵏ(1 + f)), for 1 + f in [1/√2, √2], from the series of atanh.
            #[inline(always)]
            fn ln_reduced(k: $float, f: $float) -> $float {
                let s = f / (f + 2.0);
                let z = s * s;
                k * LN_2 + (f - s * (f - z * polynomial(z, $ln)))
            }

            /// (k, f) of [`ln_reduced`], for a positive normal x.
            #[inline(always)]
            fn reduce(x: $float) -> ($float, $float) {
                let k = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as $signed >> FRACTION;
                let m = $float::from_bits(x.to_bits().wrapping_sub((k as $bits) << FRACTION));
                ($float::from_bits(ROUND.to_bits().wrapping_add(k as $bits)) - ROUND, m - 1.0)
            }

            /// ln x, for a positive normal x.
            #[inline(always)]
            pub(crate) fn ln_normal(x: $float) -> $float {
                let (k, f) = reduce(x);
                ln_reduced(k, f)
            }

            /// `value` if x is positive and finite, and otherwise ln x.
            #[inline(always)]
            fn with_ln_limits(x: $float, value: $float) -> $float {
                let below = if x == 0.0 { $float::NEG_INFINITY } else { $float::NAN };
                let above = if x == $float::INFINITY { x } else { value };
                if x > 0.0 { above } else { below }
            }

            #[inline(always)]
            pub(crate) fn ln(x: $float) -> $float {
                let subnormal = x < $float::MIN_POSITIVE;
                let (k, f) = reduce(if subnormal { x / $float::EPSILON } else { x });
                with_ln_limits(x, ln_reduced(if subnormal { k - FRACTION as $float } else { k }, f))
            }

            #[inline(always)]
            pub(crate) fn ln_1p(x: $float) -> $float {
                let (k, f) = reduce(x + 1.0);
                with_ln_limits(x + 1.0, ln_reduced(k, if k == 0.0 { x } else { f }))
            }

            #[inline(always)]
            pub(crate) fn softplus(x: $float) -> $float {
                let e = exp_below_overflow(-x.abs());
                let (k, f) = if e > SQRT_2 - 1.0 { (1.0, e * 0.5 - 0.5) } else { (0.0, e) };
                (if x > 0.0 { x } else { 0.0 }) + ln_reduced(k, f)
            }

            /// (sin x, cos x), for |x| ≤ π/4.
            #[inline(always)]
            pub(crate) fn sin_cos_reduced(x: $float) -> ($float, $float) {
                let z = x * x;
                (x + x * z * polynomial(z, $sin), 1.0 + z * polynomial(z, $cos))
            }

            /// The square root, which IEEE 754 fixes to the bit; only `std` has it as an instruction.
            #[inline(always)]
            pub(crate) fn sqrt(x: $float) -> $float {
                #[cfg(feature = "std")]
                return x.sqrt();
                #[cfg(not(feature = "std"))]
                crate::Real::sqrt(x)
            }
        }
    };
}

elementary! {
    double, f64, u64, i64,
    ln_2: [0.6931471803691238, 1.9082149292705877e-10],
    exp: [
        0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062,
        0.0013888888917213717, 0.00019841269863053618, 2.4801521295954376e-5,
        2.7557268459997064e-6, 2.7620088445409746e-7, 2.510038549551032e-8,
    ],
    ln: [
        0.666666666666667, 0.3999999999989889, 0.28571428626253836, 0.22222211089379496,
        0.1818289243253687, 0.15331611722055008, 0.14617807153417325,
    ],
    sin: [
        -0.16666666666666666, 0.008333333333330948, -0.00019841269836758574,
        2.755731610255244e-6, -2.5051131845003624e-8, 1.5918129294866608e-10,
    ],
    cos: [
        -0.5, 0.04166666666666664, -0.0013888888888880775, 2.480158729369346e-5,
        -2.7557315566341895e-7, 2.0875886738047052e-9, -1.1367998654022494e-11,
    ],
}

elementary! {
    single, f32, u32, i32,
    ln_2: [355.0 / 512.0, -2.1219444e-4],
    exp: [0.5, 0.16666577, 0.041666555, 0.008363179, 0.0013926184],
    ln: [0.66666685, 0.39988758, 0.29580986],
    sin: [-0.16666665, 0.008332748, -0.0001958789],
    cos: [-0.5, 0.04166665, -0.0013887589, 2.4463788e-5],
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use crate::Real;

    /// Each function is within 3 epsilon of `libm`'s, relatively, and has the same limits.
    macro_rules! accuracy {
        ($module:ident, $float:ident) => {
            #[test]
            fn $module() {
                use super::$module::*;
                type Pair = (&'static str, fn($float) -> $float, fn(f64) -> f64);
                let quarter = core::f64::consts::FRAC_PI_4 as $float;
                let pairs: [Pair; 7] = [
                    ("exp", exp, Real::exp),
                    ("exp_m1", exp_m1, Real::exp_m1),
                    ("ln", ln, Real::ln),
                    ("ln_1p", ln_1p, Real::ln_1p),
                    ("softplus", softplus, Real::softplus),
                    ("sin", |x| sin_cos_reduced(x).0, Real::sin),
                    ("cos", |x| sin_cos_reduced(x).1, Real::cos),
                ];
                let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
                let limits = [0.0, 1.0, $float::MAX, $float::INFINITY, $float::NAN];
                let mut points = alloc::vec::Vec::from_iter(limits.iter().flat_map(|&x| [x, -x]));
                for _ in 0..50_000 {
                    points.push($float::from_bits(rng.random()));
                    points.extend([1.0, 4.0, 100.0, 750.0].map(|r| rng.random_range(-r..r)));
                }
                for (name, ours, exact) in pairs {
                    let reduced = matches!(name, "sin" | "cos");
                    for &x in points.iter().filter(|x| !reduced || x.abs() <= quarter) {
                        let (got, want) = (ours(x), exact(x as f64) as $float);
                        let bound = 3.0 * $float::EPSILON * want.abs();
                        let flushed = got == 0.0 && want.abs() < 4.1 * $float::MIN_POSITIVE;
                        let close = want.is_finite() && (got - want).abs() <= bound;
                        let same = got == want || (got.is_nan() && want.is_nan());
                        assert!(same || close || flushed, "{name}({x:e}) = {got:e}, not {want:e}");
                    }
                }
            }
        };
    }
    accuracy!(double, f64);
    accuracy!(single, f32);
}
