//! R-hat and effective sample sizes, after Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).

use alloc::vec::Vec;
use core::ops::Range;

use super::autocovariance::lagged_products;
use super::column::interpolate;
use super::geyer::{autocorrelation_time, effective_size};
use super::ranks::{Ranked, normal_score, sorted};
use super::{Column, memory};
use crate::AnyError;

/// Rank-normalised split R-hat, and bulk and tail effective sample sizes.
///
/// For chains of one length these are ArviZ's figures, except that ArviZ counts every draw as
/// effective for a quantile that no draw exceeds. Chains of different lengths are each split
/// at their own middle and weighted by length, and empty ones are skipped.
///
/// ```
/// use regenmc::estimate::Column;
///
/// let wave = |offset: f64| (0..500).map(|i| offset + f64::from(i * i).sin()).collect::<Vec<_>>();
/// let apart = Column::new("mu", [wave(0.0), wave(3.0)])?.diagnostics()?;
/// assert!(apart.r_hat > 1.5 && apart.bulk_ess < 10.0);
/// # Ok::<(), regenmc::AnyError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The larger R-hat of the draws and of their distances from the median. Above 1.01, the
    /// chains, or the halves of one, disagree.
    pub r_hat: f64,
    /// The effective sample size of the normal scores, which speaks for the centre.
    pub bulk_ess: f64,
    /// The smaller effective sample size of the 5% and 95% quantiles. Where one of those is the
    /// largest value, it is that of the share of draws below that value.
    pub tail_ess: f64,
}

impl Column {
    /// R-hat and the effective sample sizes.
    ///
    /// # Errors
    /// If the draws are constant, overall or in every half chain, or a chain has one to three.
    pub fn diagnostics(&self) -> Result<Diagnostics, AnyError> {
        self.check_varies()?;
        let halves = self.halves()?;
        let values = self.values();
        let mut sorted = sorted(values)?;
        let tails = [0.05, 0.95].map(|p| interpolate(values.len(), p, |rank| sorted[rank].value));

        // The middle draw of an odd chain is in neither half, and takes no rank.
        let mut scores = memory::zeros(values.len())?;
        if halves.iter().map(Range::len).sum::<usize>() < values.len() {
            halves.iter().for_each(|half| scores[half.clone()].fill(1.0));
            sorted.retain(|entry| scores[entry.index] == 1.0);
        }

        score(&sorted, &mut scores);
        let bulk = Variances::new(&scores, &halves);
        let (bulk_r_hat, bulk_ess) = (bulk.r_hat(), bulk.effective_size()?);

        score_distances(&sorted, &mut scores);
        // If all distances are equal their R-hat is NaN, which `max` passes over.
        let r_hat = bulk_r_hat.max(Variances::new(&scores, &halves).r_hat());

        // A cut with every draw on one side says nothing, so ties at an end move it just inside.
        let (least, most) = (sorted[0].value, sorted[sorted.len() - 1].value);
        let [low, high] = tails.map(|level| {
            let level = level.max(least).min(most.next_down());
            scores.iter_mut().zip(values).for_each(|(score, &x)| *score = f64::from(x <= level));
            Variances::new(&scores, &halves).effective_size()
        });
        Ok(Diagnostics { r_hat, bulk_ess, tail_ess: low?.min(high?) })
    }

    /// The autocorrelation at lags 0 to `max_lag`, or to the last lag of the longest chain.
    ///
    /// Each chain is centred on its own mean, and the chains' sums are pooled.
    ///
    /// ```
    /// use regenmc::estimate::Column;
    ///
    /// let rho = Column::new("x", [[1.0, -1.0, 1.0, -1.0]])?.autocorrelation(1)?;
    /// assert!((rho[1] + 0.75).abs() < 1e-12);
    /// # Ok::<(), regenmc::AnyError>(())
    /// ```
    ///
    /// # Errors
    /// If the draws are constant, overall or in every chain.
    pub fn autocorrelation(&self, max_lag: usize) -> Result<Vec<f64>, AnyError> {
        self.check_varies()?;
        let chains: Vec<_> = self.spans().filter(|span| !span.is_empty()).collect();
        self.check_moves(&chains)?;
        let centre = self.centre();
        let residuals = self.values().iter().map(|&x| centre.residual(x));
        let residuals = memory::collect(self.values().len(), residuals)?;
        let chains = Variances::new(&residuals, &chains);
        let products = lagged_products(&chains.series, max_lag.min(chains.longest - 1) + 1)?;
        Ok(products.iter().map(|product| product / products[0]).collect())
    }

    fn halves(&self) -> Result<Vec<Range<usize>>, AnyError> {
        let mut halves = Vec::new();
        for (chain, span) in self.spans().enumerate() {
            let half = span.len() / 2;
            match span.len() {
                0 => {}
                draws @ 1..4 => return Err(AnyError::ShortChain { chain, draws }),
                _ => halves.extend([span.start..span.start + half, span.end - half..span.end]),
            }
        }
        self.check_moves(&halves)?;
        Ok(halves)
    }

    fn check_moves(&self, spans: &[Range<usize>]) -> Result<(), AnyError> {
        let mut steps = spans.iter().flat_map(|span| self.values()[span.clone()].windows(2));
        let moves = steps.any(|step| step[0] != step[1]);
        if moves { Ok(()) } else { Err(AnyError::Stuck(self.name().into())) }
    }
}

/// Writes each value's normal score at its index.
fn score(sorted: &[Ranked], scores: &mut [f64]) {
    let mut before = 0;
    for ties in sorted.chunk_by(|a, b| a.value == b.value) {
        let score = normal_score(before, ties.len(), sorted.len());
        ties.iter().for_each(|entry| scores[entry.index] = score);
        before += ties.len();
    }
}

/// The same for distances from the median, which are two sorted runs and need only a merge.
fn score_distances(sorted: &[Ranked], scores: &mut [f64]) {
    let (mut below, mut above) = (sorted.len() / 2, sorted.len() / 2);
    let median = sorted[below - 1].value.midpoint(sorted[above].value);
    // Halved, a distance cannot overflow, so infinity can mark either end.
    let distance = |rank: usize| {
        sorted.get(rank).map_or(f64::INFINITY, |entry| (entry.value / 2.0 - median / 2.0).abs())
    };
    while above - below < sorted.len() {
        let done = below..above;
        let nearest = distance(below.wrapping_sub(1)).min(distance(above));
        while distance(below.wrapping_sub(1)) == nearest {
            below -= 1;
        }
        while distance(above) == nearest {
            above += 1;
        }
        let score = normal_score(done.len(), above - below - done.len(), sorted.len());
        for entry in sorted[below..done.start].iter().chain(&sorted[done.end..above]) {
            scores[entry.index] = score;
        }
    }
}

/// The analysis of variance of several series, weighted by length.
struct Variances<'a> {
    /// Each series with its mean.
    series: Vec<(&'a [f64], f64)>,
    count: usize,
    longest: usize,
    /// The variance within a series: W in the paper.
    within: f64,
    /// The variance of the target, if the series sample it: var⁺ in the paper.
    marginal: f64,
}

impl<'a> Variances<'a> {
    fn new(values: &'a [f64], spans: &[Range<usize>]) -> Self {
        let (mut count, mut longest, mut total, mut squares) = (0, 0, 0.0, 0.0);
        let mut series = Vec::with_capacity(spans.len());
        for values in spans.iter().map(|span| &values[span.clone()]) {
            let sum = sum_of(values, |x| x);
            let mean = sum / values.len() as f64;
            (count, longest, total) =
                (count + values.len(), longest.max(values.len()), total + sum);
            squares += sum_of(values, |x| (x - mean) * (x - mean));
            series.push((values, mean));
        }
        let (n, m) = (count as f64, series.len() as f64);
        let offsets = series.iter().map(|(values, mean)| (values.len() as f64, mean - total / n));
        let between = offsets.map(|(length, d)| length * d * d).sum::<f64>() * m / (m - 1.0);
        Self {
            series,
            count,
            longest,
            within: squares / (n - m),
            marginal: (squares + between) / n,
        }
    }

    fn r_hat(&self) -> f64 {
        libm::sqrt(self.marginal / self.within)
    }

    fn effective_size(&self) -> Result<f64, AnyError> {
        // Most sums end early, so compute few lags first.
        let mut lags = 256;
        loop {
            lags = self.longest.min(lags);
            let products = lagged_products(&self.series, lags)?;
            let covariance = |lag| Some(products.get(lag)? / self.count as f64);
            let rho = |lag| Some(1.0 - (self.within - covariance(lag)?) / self.marginal);
            if let Some(time) = autocorrelation_time(self.longest, rho) {
                return Ok(effective_size(self.count, time));
            }
            lags = lags.saturating_mul(64);
        }
    }
}

/// Σ f(x), in several running sums so that it vectorises.
fn sum_of(values: &[f64], f: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, &x)| *sum += f(x));
    }
    sums.into_iter().chain(rest.iter().map(|&x| f(x))).sum()
}
