//! Special functions over [`Real`], for lanes and dual numbers as well as plain floats.
//!
//! Softplus and the sum of two exponentials are methods of [`Real`] itself.

use super::bounded::Logistic;
use crate::real::{Mask, Real};

/// ½ ln 2π.
pub(super) const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;
/// From here on, Stirling's series is exact to rounding.
pub(super) const STIRLING: f64 = 10.0;

/// `Real::select`, but a side that no lane takes is not computed. No lane's result depends on that.
macro_rules! choose {
    ($mask:expr, $yes:expr, $no:expr $(,)?) => {{
        let mask = $mask;
        let yes = if mask.maybe() { $yes } else { R::lit(0.0) };
        if (!mask).maybe() { R::select(mask, yes, $no) } else { yes }
    }};
}
pub(super) use choose;

/// Makes a long formula one call in wide instructions. Spelled out in a user's function, it could
/// make that too large to inline, and so a call for each operation.
macro_rules! wide {
    ($formula:expr) => {
        R::with_instructions(
            #[inline(always)]
            || $formula,
        )
    };
}
pub(super) use wide;

/// The polynomial with these coefficients, highest power first.
#[inline(always)]
pub(crate) fn polynomial<R: Real, const N: usize>(coefficients: &[f64; N], x: R) -> R {
    let mut sum = R::lit(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum * x + R::lit(coefficient);
    }
    sum
}

/// 1/(1 + e⁻ˣ).
#[inline(always)]
pub fn logistic<R: Real>(x: R) -> R {
    wide!(Logistic::new(x).p)
}

/// The logarithm of [`logistic`], accurate in both tails.
#[inline(always)]
pub fn ln_logistic<R: Real>(x: R) -> R {
    -(-x).softplus()
}

/// ln(p/(1 − p)), the inverse of [`logistic`].
#[inline(always)]
pub fn logit<R: Real>(p: R) -> R {
    p.ln() - (-p).ln_1p()
}

/// ln Σ exp(xᵢ), without overflow. Terms may be −∞, and so is the result for none.
///
/// ```
/// use regenmc::density::special::log_sum_exp;
///
/// assert_eq!(log_sum_exp(&[1000.0, f64::NEG_INFINITY, 1000.0]), 1000.0 + 2.0_f64.ln());
/// ```
#[inline(always)]
pub fn log_sum_exp<R: Real>(terms: &[R]) -> R {
    wide!({
        let (zero, absent) = (R::lit(0.0), R::lit(f64::NEG_INFINITY));
        let mut largest = absent;
        for &term in terms {
            largest = largest.max(term);
        }
        let shift = R::select(largest.is_finite(), largest, zero);
        let mut sum = zero;
        for &term in terms {
            sum += R::select(term.is_eq(absent), zero, (term - shift).exp());
        }
        R::select(sum.is_eq(zero), absent, shift + sum.ln())
    })
}

/// ln Γ(x) for x ≥ 0, and NaN below.
///
/// ```
/// use regenmc::density::special::ln_gamma;
///
/// assert_eq!(ln_gamma(1.0), 0.0);
/// assert!((ln_gamma(5.0) - 24.0_f64.ln()).abs() < 1e-15);
/// ```
#[inline(always)]
pub fn ln_gamma<R: Real>(x: R) -> R {
    wide!(choose!(
        x.is_ge(R::lit(STIRLING)),
        (x - R::lit(0.5)) * (x.ln() - R::lit(1.0)) + R::lit(LN_SQRT_TAU - 0.5) + stirling_error(x),
        ln_gamma_by_recurrence(x),
    ))
}

/// ln Γ(x) below [`STIRLING`], from its values between 1 and 2.
#[inline(always)]
fn ln_gamma_by_recurrence<R: Real>(x: R) -> R {
    /// The Chebyshev interpolant of ln Γ(1 + u) / (u(u − 1)) on [0, 1], in powers of u − ½.
    const QUOTIENT: [f64; 22] = [
        -7.760660152513446e-06,
        1.2140008083973407e-05,
        -8.355075869795273e-06,
        1.3186019073996835e-05,
        -2.7201673025504752e-05,
        4.30276814976503e-05,
        -6.614136022346414e-05,
        0.00010535512483785591,
        -0.0001689178215524898,
        0.00027131373861446925,
        -0.00043799307479613914,
        0.000711519067515296,
        -0.0011644145847310124,
        0.0019229163127905161,
        -0.0032120740737152814,
        0.005446457839126065,
        -0.009425622448525798,
        0.01679709863127416,
        -0.031308487501010646,
        0.06291140107456439,
        -0.14595989591430608,
        0.4831289505409809,
    ];
    let one = R::lit(1.0);
    let small = x.is_lt(one);
    let (mut u, mut product) = (R::select(small, x, x - one), R::select(small, x, one));
    for _ in 2..STIRLING as usize {
        let above = u.is_ge(one);
        product = R::select(above, product * u, product);
        u = R::select(above, u - one, u);
    }
    let ln_product = product.ln();
    u * (u - one) * polynomial(&QUOTIENT, u - R::lit(0.5))
        + R::select(small, -ln_product, ln_product)
}

/// ln Γ(x) − (x − ½) ln x + x − ½ ln 2π, from [`STIRLING`] on.
#[inline(always)]
pub(super) fn stirling_error<R: Real>(x: R) -> R {
    const SERIES: [f64; 7] = [
        1.0 / 156.0,
        -691.0 / 360_360.0,
        1.0 / 1188.0,
        -1.0 / 1680.0,
        1.0 / 1260.0,
        -1.0 / 360.0,
        1.0 / 12.0,
    ];
    let inverse = x.recip();
    inverse * polynomial(&SERIES, inverse.square())
}

/// ln Γ(x + h) − ln Γ(x), without the cancellation of a large x.
#[inline(always)]
pub(super) fn ln_rising<R: Real>(x: R, h: R) -> R {
    let end = x + h;
    choose!(
        x.is_ge(R::lit(STIRLING)),
        (x - R::lit(0.5)) * (h / x).ln_1p()
            + h * (end.ln() - R::lit(1.0))
            + (stirling_error(end) - stirling_error(x)),
        ln_gamma(end) - ln_gamma(x),
    )
}

/// ln B(a, b) = ln Γ(a) + ln Γ(b) − ln Γ(a + b) for positive, finite a and b, and NaN for negative.
#[inline(always)]
pub fn ln_beta<R: Real>(a: R, b: R) -> R {
    wide!({
        let swap = b.is_lt(a);
        let (small, large) = (R::select(swap, b, a), R::select(swap, a, b));
        ln_gamma(small) - ln_rising(large, small)
    })
}

/// ln(1 − eˣ) for x ≤ 0, accurate at both ends.
#[inline(always)]
pub fn ln_1m_exp<R: Real>(x: R) -> R {
    wide!(choose!(
        x.is_gt(R::lit(-core::f64::consts::LN_2)),
        (-x.exp_m1()).ln(),
        (-x.exp()).ln_1p()
    ))
}

/// ln erfc(z) for z ≥ 0, also where erfc underflows.
#[inline(always)]
pub(super) fn ln_erfc<R: Real>(z: R) -> R {
    /// The Chebyshev interpolant of ln erfc(z) + z² − ln t for t = 2/(2 + z), in powers of 2t − 1.
    const REST: [f64; 28] = [
        -2.0464670329192375e-09,
        4.089222480896167e-09,
        1.2225710551260416e-08,
        -3.9356533447809914e-08,
        -1.711069646695314e-09,
        1.538760666928522e-07,
        -2.4404662375581676e-07,
        -1.6939237579995655e-07,
        1.2437191416721655e-06,
        -1.271343067023655e-06,
        -2.9430926821341833e-06,
        8.56191490492248e-06,
        1.3509102932957954e-07,
        -3.0187528842243815e-05,
        3.174616564355679e-05,
        7.140089189099235e-05,
        -0.00017430319942974635,
        -9.373500301998985e-05,
        0.0006736788382506061,
        -0.00014624686754045134,
        -0.002345812504982584,
        0.001758933558165434,
        0.008824938557327763,
        -0.009872689366406727,
        -0.046895610231182674,
        0.04734330684190473,
        0.6726432239776567,
        -0.6717940840566923,
    ];
    let t = (z * R::lit(0.5) + R::lit(1.0)).recip();
    t.ln() - z.square() + polynomial(&REST, t * R::lit(2.0) - R::lit(1.0))
}

/// ln I₀(x) − x for x ≥ 0, where I₀ is the modified Bessel function of the first kind.
#[inline(always)]
pub(super) fn ln_scaled_bessel_i0<R: Real>(x: R) -> R {
    /// ln(1 + r₁y(1 + r₂y(1 + …))).
    #[inline(always)]
    fn series<R: Real>(y: R, terms: u32, ratio: impl Fn(f64) -> f64) -> R {
        let mut sum = R::lit(0.0);
        for k in (1..=terms).rev() {
            sum = (sum + R::lit(1.0)) * y * R::lit(ratio(k.into()));
        }
        sum.ln_1p()
    }
    // At 20 the least term of the asymptotic series is below rounding.
    choose!(
        x.is_lt(R::lit(20.0)),
        series(x.square(), 36, |k| 0.25 / (k * k)) - x,
        series(x.recip(), 24, |k| (k - 0.5) * (k - 0.5) / (2.0 * k))
            - (x.ln() * R::lit(0.5) + R::lit(LN_SQRT_TAU)),
    )
}
