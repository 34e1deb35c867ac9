//! A metric learnt from draws, by estimates that heavy tails and stray chains do not upset.

use alloc::vec;
use alloc::vec::Vec;

use super::adapt_step::IMPROPER;
use crate::density::scale::Triangle;
use crate::density::{Diagonal, Full, Scale};
use crate::{Error, Scalar};

/// The scale that [`Tuning`](super::adapt::Tuning) found: LLᵀ is about the target's covariance, or
/// for a random walk that of a step.
#[derive(Clone, Debug, PartialEq)]
pub enum Metric<F = f64> {
    /// One scale for each coordinate.
    Diagonal(Diagonal<Vec<F>>),
    /// A full covariance.
    Dense(Full<Vec<Vec<F>>, Vec<F>>),
}

macro_rules! either {
    ($metric:expr, $scale:ident => $value:expr) => {
        match $metric {
            Metric::Diagonal($scale) => $value,
            Metric::Dense($scale) => $value,
        }
    };
}

impl<F: Scalar> Scale<F> for Metric<F> {
    const TUNED: bool = true;

    #[inline(always)]
    fn diagonal(&self, i: usize) -> F {
        either!(self, scale => scale.diagonal(i))
    }
}

impl<F: Scalar> Triangle<F> for Metric<F> {
    #[inline(always)]
    fn inverse_row(&self, i: usize) -> (&[F], F) {
        either!(self, scale => scale.inverse_row(i))
    }

    fn validate(&self, dimension: usize) -> Result<(), Error> {
        either!(self, scale => Triangle::<F>::validate(scale, dimension))
    }
}

/// The median of `values`, and half the width of their central 68%: for a normal law, μ and σ.
pub(super) fn centre_and_spread(mut values: Vec<f64>) -> (f64, f64) {
    let count = values.len() as f64;
    let mut quantile =
        |p: f64| *values.select_nth_unstable_by((p * count) as usize, f64::total_cmp).1;
    (quantile(0.5), (quantile(0.8413) - quantile(0.1587)) / 2.0)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Four sums side by side, since one is bound by the latency of addition.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = [0, 1, 2, 3].map(|k| sums[k] + a[k] * b[k]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn add_multiple(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}

/// Draws, one coordinate to a column. The first and second halves are from different chains.
pub(super) type Columns = Vec<Vec<f64>>;

/// Centres and scales each column, draws far points in, and returns the scales. A column that has
/// not moved is below the float's resolution, and gets a multiple of its `previous` scale.
fn standardise(columns: &mut Columns, previous: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut squares = vec![0.0; columns[0].len()];
    let mut scales = Vec::new();
    for (i, column) in columns.iter_mut().enumerate() {
        let (centre, spread) = centre_and_spread(column.clone());
        let scale = if spread > 0.0 { spread } else { 16.0 * previous(i) };
        for (x, square) in column.iter_mut().zip(&mut squares) {
            *x = (*x - centre) / scale;
            *square += *x * *x;
        }
        scales.push(scale);
    }
    // Shortening the whole vector keeps a tight correlation, which clipping its entries would not.
    let limit = 9.0 + 2.0 * columns.len() as f64;
    let weights: Vec<_> =
        squares.iter().map(|square| libm::sqrt(limit / square).min(1.0)).collect();
    for column in columns {
        column.iter_mut().zip(&weights).for_each(|(x, weight)| *x *= weight);
    }
    scales
}

/// The correlations of standardised columns, shrunk to 0 by the share of them that is noise, which
/// the difference of the two halves shows.
fn correlations(columns: &Columns) -> Vec<Vec<f64>> {
    let (dimension, half) = (columns.len(), columns[0].len() / 2);
    let norms: Vec<_> = columns.iter().map(|x| libm::sqrt(dot(x, x)).max(1.0)).collect();
    let mut rows = vec![vec![1.0; dimension]; dimension];
    let (mut noise, mut total) = (0.0, f64::MIN_POSITIVE);
    for (i, j) in (0..dimension).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let ((a, b), (c, d)) = (columns[i].split_at(half), columns[j].split_at(half));
        let [first, second] = [dot(a, c), dot(b, d)].map(|sum| sum / (norms[i] * norms[j]));
        rows[i][j] = first + second;
        noise += (first - second) * (first - second);
        total += (first + second) * (first + second);
    }
    let kept = (1.0 - noise / total).clamp(0.0, 0.999);
    for (i, j) in (0..dimension).flat_map(|i| (0..i).map(move |j| (i, j))) {
        rows[i][j] *= kept;
        rows[j][i] = rows[i][j];
    }
    rows
}

/// The largest variance of standardised columns in any direction. One half of the draws finds the
/// direction and the other measures it, so noise does not inflate it.
fn largest_variance(columns: &Columns) -> f64 {
    let half = columns[0].len() / 2;
    let project = |direction: &[f64], first: usize| {
        let mut projection = vec![0.0; half];
        for (&entry, column) in direction.iter().zip(columns) {
            add_multiple(&mut projection, entry, &column[first..]);
        }
        projection
    };
    let mut direction: Vec<_> = columns.iter().map(|column| column[0]).collect();
    for _ in 0..8 {
        let projection = project(&direction, 0);
        direction = columns.iter().map(|column| dot(&column[..half], &projection)).collect();
        let norm = libm::sqrt(dot(&direction, &direction));
        direction.iter_mut().for_each(|entry| *entry /= norm);
    }
    let projection = project(&direction, half);
    (dot(&projection, &projection) / half as f64).max(1.0)
}

/// What the draws so far say of the target's shape.
#[derive(Debug)]
pub(super) struct Shape {
    /// About the standard deviation of each coordinate.
    scales: Vec<f64>,
    /// The rows of L⁻¹, if a dense metric is an option.
    whitening: Option<Vec<Vec<f64>>>,
    /// The largest eigenvalue of the correlation matrix.
    pub(super) elongation: f64,
}

impl Shape {
    pub(super) fn round(dimension: usize, dense: bool) -> Self {
        let row = |i| (0..dimension).map(|j| f64::from(i == j)).collect();
        let whitening = dense.then(|| (0..dimension).map(row).collect());
        Self { scales: vec![1.0; dimension], whitening, elongation: 1.0 }
    }

    /// Learns from `columns`, and returns the largest factor by which a scale has changed.
    pub(super) fn update(&mut self, mut columns: Columns) -> Result<f64, Error> {
        let mut factors = Vec::new();
        if let Some(whitening) = &mut self.whitening {
            factors = refine(whitening, &columns)?;
        }
        let scales = standardise(&mut columns, |i| self.scales[i]);
        factors.extend(scales.iter().zip(&self.scales).map(|(new, old)| new / old));
        (self.scales, self.elongation) = (scales, largest_variance(&columns));
        Ok(factors.into_iter().fold(1.0, |most, factor| factor.max(1.0 / factor).max(most)))
    }

    /// About how many times fewer steps a random walk needs with the dense metric: the longest
    /// direction's variance times the mean precision, both in units of the scales.
    pub(super) fn dense_gain(&self) -> f64 {
        let entries = self.whitening.iter().flatten().flat_map(|row| row.iter().zip(&self.scales));
        let precision: f64 = entries.map(|(w, scale)| (w * scale) * (w * scale)).sum();
        self.elongation * precision / self.scales.len() as f64
    }

    /// The metric, times `factor`.
    pub(super) fn metric<F: Scalar>(&self, dense: bool, factor: F) -> Result<Metric<F>, Error> {
        // Only a flat direction spreads so far. It would go on until overflow held it, and settle.
        if self.scales.iter().any(|&scale| !F::lit(scale).square().is_finite()) {
            return Err(IMPROPER);
        }
        let shrunk = |row: &Vec<f64>| row.iter().map(|&w| F::lit(w) / factor).collect();
        let metric = match &self.whitening {
            Some(rows) if dense => {
                Metric::Dense(Full::from_whitening(rows.iter().map(shrunk).collect()))
            }
            _ => {
                let scales = self.scales.iter().map(|&scale| F::lit(scale) * factor).collect();
                Metric::Diagonal(Diagonal::new::<F>(scales)?)
            }
        };
        metric.validate(self.scales.len()).map(|()| metric)
    }
}

/// Corrects L⁻¹ by the covariance of the draws that it whitens, and returns their scales. Shrinking
/// that covariance then leans to the old shape, so a tight correlation, once learnt, stays.
fn refine(whitening: &mut Vec<Vec<f64>>, columns: &Columns) -> Result<Vec<f64>, Error> {
    let mut whitened = lower_product(whitening, columns);
    let scales = standardise(&mut whitened, |_| 1.0);
    for (row, scale) in whitening.iter_mut().zip(&scales) {
        row.iter_mut().for_each(|w| *w /= scale);
    }
    let correction = Full::<_, Vec<f64>>::new(correlations(&whitened)).map_err(|_| IMPROPER)?;
    *whitening = lower_product(correction.whitening(), whitening);
    Ok(scales)
}

/// The product of a lower-triangular matrix and any other, both given by rows.
fn lower_product(lower: &[Vec<f64>], other: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let row = |(i, factors): (usize, &Vec<f64>)| {
        let mut sum = vec![0.0; other[i].len()];
        for (&factor, term) in factors[..=i].iter().zip(other) {
            add_multiple(&mut sum, factor, term);
        }
        sum
    };
    lower.iter().enumerate().map(row).collect()
}
