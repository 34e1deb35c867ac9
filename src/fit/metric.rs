//! A metric learnt from draws, by estimates that heavy tails and stray chains do not upset.

use alloc::vec;
use alloc::vec::Vec;

use super::fisher;
use super::warm_up::CHAINS;
use crate::cluster::{Direction, dense};
use crate::density::{Diagonal, Full, LowRank, Metric};
use crate::probe::algebra::{Rows, add_multiple, centre_and_spread, dot, product};

/// Draws, one coordinate to a column. The first and second halves are from different chains.
type Columns = Vec<Vec<f64>>;

/// The `rows` of successive draws as columns, in which each chain's draws are together.
fn columns(rows: &[f64], dimension: usize) -> Columns {
    let chain = |chain: usize| rows.chunks(dimension).skip(chain).step_by(CHAINS);
    (0..dimension).map(|i| (0..CHAINS).flat_map(chain).map(|row| row[i]).collect()).collect()
}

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
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    /// About the standard deviation of each coordinate.
    pub(crate) scales: Vec<f64>,
    correlations: Correlations,
    /// The largest variance in any direction, in units of the scales.
    pub(crate) elongation: f64,
    /// The centre and the spread of the last draws.
    pub(crate) centre: Vec<f64>,
    pub(crate) spreads: Vec<f64>,
    /// The mean gradient at them, which would be 0 if they were typical of a smooth target.
    pub(crate) slope: Vec<f64>,
}

#[derive(Clone, Debug)]
enum Correlations {
    /// The rows of L⁻¹, from draws alone.
    Whitening(Rows),
    /// What gradients have shown.
    Directions(Vec<Direction>),
}

impl Shape {
    /// A first guess. Draws alone can learn correlations only if it has a `whitening`.
    pub(crate) fn new(scales: Vec<f64>, whitening: Option<Rows>) -> Self {
        let correlations =
            whitening.map_or(Correlations::Directions(Vec::new()), Correlations::Whitening);
        let (centre, slope) = (vec![0.0; scales.len()], Vec::new());
        Self { spreads: scales.clone(), scales, correlations, elongation: 1.0, centre, slope }
    }

    /// Learns from the rows of successive `draws` and any `gradients` at them, and returns the largest factor by which a
    /// width has changed; `None` if they have no shape.
    pub(crate) fn update(&mut self, draws: &[f64], gradients: Option<&[f64]>) -> Option<f64> {
        let (before, mut factors) = ([self.scales.clone(), self.spreads.clone()], Vec::new());
        if let Some(gradients) = gradients {
            let known = if let Correlations::Directions(known) = &self.correlations {
                &known[..]
            } else {
                &[]
            };
            let found = fisher::estimate(draws, gradients, &self.scales, known)?;
            self.elongation = found.directions.iter().fold(1.0, |most, (by, _)| most.max(by * by));
            self.correlations = Correlations::Directions(found.directions);
            (self.scales, self.centre, self.spreads, self.slope) =
                (found.scales, found.centre, found.spreads, found.slope);
        } else {
            let mut draws = columns(draws, self.scales.len());
            if let Correlations::Whitening(whitening) = &mut self.correlations {
                factors = refine(whitening, &draws)?;
            }
            self.centre = draws
                .iter()
                .map(|column| column.iter().sum::<f64>() / column.len() as f64)
                .collect();
            self.scales = standardise(&mut draws, |i| self.scales[i]);
            (self.spreads, self.elongation) = (self.scales.clone(), largest_variance(&draws));
        }
        let now = self.scales.iter().chain(&self.spreads);
        factors.extend(now.zip(before.iter().flatten()).map(|(new, old)| new / old));
        Some(factors.into_iter().fold(1.0, |most, factor| factor.max(1.0 / factor).max(most)))
    }

    /// About how many times fewer steps a random walk needs with the correlations: the longest
    /// direction's variance times the mean precision, both in units of the scales.
    pub(crate) fn gain(&self) -> f64 {
        let dimension = self.scales.len() as f64;
        let precision: f64 = match &self.correlations {
            Correlations::Whitening(rows) => {
                let entries = rows.iter().flat_map(|row| row.iter().zip(&self.scales));
                entries.map(|(w, scale)| (w * scale) * (w * scale)).sum()
            }
            Correlations::Directions(all) => {
                dimension + all.iter().map(|(by, _)| 1.0 / (by * by) - 1.0).sum::<f64>()
            }
        };
        self.elongation * precision / dimension
    }

    pub(crate) fn diagonal(&self) -> Option<Metric> {
        Diagonal::new(self.scales.clone()).ok().map(Metric::Diagonal)
    }

    /// The metric with its correlations: dense if that is asked for, and else in the cheapest form.
    pub(crate) fn metric(&self, as_dense: bool) -> Option<Metric> {
        match &self.correlations {
            Correlations::Whitening(rows) => {
                Some(Metric::Dense(Full::from_whitening(rows.clone())))
            }
            Correlations::Directions(all) if all.is_empty() && !as_dense => self.diagonal(),
            Correlations::Directions(all) => {
                let full = (as_dense || 4 * all.len() > self.scales.len())
                    .then(|| dense(&self.scales, all));
                let low_rank = || LowRank::new(self.scales.clone(), all).ok().map(Metric::LowRank);
                full.flatten().map(Metric::Dense).or_else(low_rank)
            }
        }
    }
}

/// Corrects L⁻¹ by the covariance of the draws that it whitens, and returns their scales. Shrinking
/// that covariance then leans to the old shape, so a tight correlation, once learnt, stays.
fn refine(whitening: &mut Vec<Vec<f64>>, columns: &Columns) -> Option<Vec<f64>> {
    let mut whitened = product(whitening, columns);
    let scales = standardise(&mut whitened, |_| 1.0);
    for (row, scale) in whitening.iter_mut().zip(&scales) {
        row.iter_mut().for_each(|w| *w /= scale);
    }
    let correction = Full::<_, Vec<f64>>::new(correlations(&whitened)).ok()?;
    *whitening = product(correction.whitening(), whitening);
    Some(scales)
}
