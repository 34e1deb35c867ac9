//! Limits for the binomial law, and the tail of χ².

use libm::{exp, log, log1p, sqrt};

use crate::estimate::normal_quantile;

/// The log-odds of success at which at most `successes` have probability `tail`: the upper limit
/// of Clopper and Pearson (1934). Working in log-odds keeps limits near 0 and near 1 accurate.
pub(super) fn binomial_upper_log_odds(successes: u64, failures: u64, tail: f64) -> f64 {
    if failures == 0 {
        return f64::INFINITY;
    }
    let (k, m) = (successes as f64, failures as f64);
    let (centre, spread) = (log((k + 1.0) / m), sqrt(1.0 / (k + 1.0) + 1.0 / m));
    let reach = -normal_quantile(tail) * spread;
    if successes.min(failures) > 1_000_000 {
        // The normal limit is then right to a thousandth of the width.
        return centre + reach;
    }
    let mut log_odds = centre + log1p(reach);
    for _ in 0..200 {
        let odds = exp(log_odds);
        let (below, below_moment) = series(|j| (k - j) / ((m + j + 1.0) * odds));
        let (above, above_moment) = series(|j| (m - j) * odds / (k + j + 1.0));
        let (within, all) = (1.0 + below, 1.0 + below + above);
        // The slope of the log of the tail is E[X | X ≤ k] − E[X].
        let slope = -below_moment / within - (above_moment - below_moment) / all;
        let step = (log(tail * all / within) / slope).clamp(-spread, spread);
        log_odds += step;
        if step.abs() < 1e-7 * spread {
            break;
        }
    }
    log_odds
}

/// Σtⱼ and Σj·tⱼ over j ≥ 1, where t₀ = 1, tⱼ₊₁ = tⱼ·ratio(j), and the ratios fall.
fn series(ratio: impl Fn(f64) -> f64) -> (f64, f64) {
    let (mut term, mut j, mut sum, mut moment) = (1.0, 0.0, 0.0, 0.0);
    while term > 1e-17 * sum {
        term *= ratio(j);
        j += 1.0;
        (sum, moment) = (sum + term, moment + j * term);
    }
    (sum, moment)
}

/// The probability that a χ² variable with `degrees` degrees of freedom exceeds `statistic`.
#[cfg(feature = "alloc")]
pub(super) fn chi_squared_tail(statistic: f64, degrees: u64) -> f64 {
    let (a, x) = (degrees as f64 / 2.0, statistic / 2.0);
    if degrees > 100_000_000 {
        // Wilson and Hilferty's cube root is then more accurate than the series.
        let variance = 1.0 / (9.0 * a);
        return 0.5 * libm::erfc((libm::cbrt(x / a) - 1.0 + variance) / sqrt(2.0 * variance));
    }
    let term = |a: f64| exp(a * log(x) - x - libm::lgamma(a + 1.0));
    if x < a {
        return 1.0 - term(a) * (1.0 + series(|j| x / (a + j + 1.0)).0);
    }
    // Q(a, x) = Q(a − 1, x) + term(a − 1), down to Q(0, x) = 0 or Q(½, x) = erfc √x.
    let base = if degrees % 2 == 1 { libm::erfc(sqrt(x)) } else { 0.0 };
    base + term(a) * series(|j| if a - j >= 1.0 { (a - j) / x } else { 0.0 }).0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: f64, expected: f64, tolerance: f64) {
        assert!((found / expected - 1.0).abs() < tolerance, "{found} is not {expected}");
    }

    // The expected values in this module are SciPy's.
    #[test]
    fn binomial_limits() {
        let upper = |k, m, tail| 1.0 / (1.0 + exp(-binomial_upper_log_odds(k, m, tail)));
        assert_close(upper(0, 1, 0.025), 0.975, 1e-10);
        assert_close(upper(0, 10, 1e-12), 0.9369042655519807, 1e-10);
        assert_close(upper(3, 7, 0.025), 0.6524528500599973, 1e-10);
        assert_close(upper(99, 1, 0.005), 0.9999498758380223, 1e-10);
        assert_close(upper(362, 186, 0.025), 0.7001830519760603, 1e-10);
        assert_close(upper(2, 1_000_000_000_000, 0.025), 7.224687667690605e-12, 1e-07);
        assert_close(upper(2000000, 3_000_000, 0.025), 0.4004295643967998, 1e-06);
    }

    #[cfg(feature = "alloc")]
    #[test]
    fn chi_squared_tails() {
        assert_eq!(chi_squared_tail(0.0, 3), 1.0);
        assert_close(chi_squared_tail(3.84, 1), 0.05004352124870519, 1e-12);
        assert_close(chi_squared_tail(0.5, 1), 0.47950012218695337, 1e-12);
        assert_close(chi_squared_tail(6.0, 2), 0.04978706836786395, 1e-12);
        assert_close(chi_squared_tail(2.0, 7), 0.9598403687301016, 1e-12);
        assert_close(chi_squared_tail(300.0, 5), 1.0015302305957817e-62, 1e-12);
        assert_close(chi_squared_tail(1050.0, 1_000), 0.13247405682147703, 1e-10);
        assert_close(chi_squared_tail(200030000.0, 200_000_000), 0.06681259720803061, 1e-06);
    }
}
