//! Sums of autocorrelations, by the initial monotone sequence of Geyer (1992).

use alloc::vec::Vec;

/// Enough batches to know an error to a few percent, and few enough to need no FFT.
const BATCHES: usize = 4096;

/// 1 + 2 Σ ρ(t) for a series of this length, ended as Stan and ArviZ end it.
///
/// `None` if `rho` lacks a lag that the sum needs.
pub(super) fn autocorrelation_time(
    length: usize,
    rho: impl Fn(usize) -> Option<f64>,
) -> Option<f64> {
    let (mut even, mut odd) = (1.0, rho(1)?);
    let (mut sum, mut smallest) = (0.0, f64::INFINITY);
    let mut lag = 2;
    while lag + 2 < length && even + odd > 0.0 {
        smallest = smallest.min(even + odd);
        sum += smallest;
        (even, odd) = (rho(lag)?, rho(lag + 1)?);
        lag += 2;
    }
    let last = if even > 0.0 || even + odd >= 0.0 { even } else { 0.0 };
    Some(2.0 * sum - 1.0 + last)
}

/// `count / time`, but at most n log₁₀ n: a time near zero is mostly noise.
pub(super) fn effective_size(count: usize, time: f64) -> f64 {
    count as f64 / time.max(1.0 / libm::log10(count as f64))
}

/// The effective size for the mean of residuals that sum to zero and have this variance.
///
/// The sum runs over batches of the draws, laid end to end. So no draw is left out, slow mixing
/// shows as correlation between batches, and so do chains that disagree.
pub(super) fn effective_draws(values: &[f64], variance: f64, residual: impl Fn(f64) -> f64) -> f64 {
    let batches = values.chunks(values.len().div_ceil(BATCHES));
    let sums: Vec<f64> = batches.map(|batch| batch.iter().map(|&x| residual(x)).sum()).collect();
    let product = |lag: usize| sums.iter().zip(&sums[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let squares = product(0);
    let time = autocorrelation_time(sums.len(), |lag| Some(product(lag) / squares));
    let inflation = squares / (variance * values.len() as f64);
    effective_size(values.len(), time.unwrap_or(f64::INFINITY) * inflation)
}
