//! A covariance from draws and the gradients at them.
//!
//! The Σ with Σ·cov(∇log π)·Σ = cov(x) minimises the Fisher divergence from π, as in nutpie. It is
//! exact for a normal target from d + 1 draws, however they are spread. This keeps its diagonal, and
//! the directions that differ from that.

use alloc::vec;
use alloc::vec::Vec;

use libm::{log, sqrt};

use crate::Real;
use crate::cluster::Direction;
use crate::probe::algebra::{
    Rows, add_multiple, dot, eigen, identity, median, orthonormal, product, products, root, rows,
    scaled, transposed,
};
use crate::product::add_product;

/// No width exceeds that of the draws by more. Where the gradient is constant, as towards an edge,
/// the estimate would be infinite.
const ROOM: f64 = 2.0;
/// A draw counts for less once its squared length, or its gradient's, is this many times the median.
const STRAY: f64 = 9.0;
/// Up to this dimension all directions are tried. Beyond, half as many again as were kept before,
/// and a few more, up to the last number.
const ALL_DIRECTIONS: usize = 64;
const TRIED: (usize, usize) = (24, 256);
/// A direction is kept if its width differs from its scales' by this much, in the logarithm.
const DIFFERENT: f64 = 0.1;
/// Added to both covariances, relative to their diagonals, so that a direction with no spread stays.
const RIDGE: f64 = 1e-10;
/// The draws that are multiplied at a time, which stay in the cache.
const PART: usize = 128;

pub(super) struct Geometry {
    pub(super) scales: Vec<f64>,
    pub(super) directions: Vec<Direction>,
    /// The means of the draws, their standard deviations, and the means of the gradients.
    pub(super) centre: Vec<f64>,
    pub(super) spreads: Vec<f64>,
    pub(super) slope: Vec<f64>,
}

/// Weights that sum to one, and are low for the strays among some `draws` with their `gradients`.
fn weights(draws: &[f64], gradients: &[f64], scales: &[f64]) -> Vec<f64> {
    let d = scales.len();
    let few = draws.chunks(d).step_by((draws.len() / d).div_ceil(15) | 1);
    let middle: Vec<f64> = (0..d).map(|i| median(few.clone().map(|x| x[i]).collect())).collect();
    let (inverses, mut gaps) =
        (scales.iter().map(|scale| scale.recip()).collect::<Vec<_>>(), vec![0.0; d]);
    let mut squares = |rows: &[f64], centre: &[f64], units: &[f64]| -> Vec<f64> {
        let square = |row: &[f64]| {
            for (gap, ((x, centre), unit)) in gaps.iter_mut().zip(row.iter().zip(centre).zip(units))
            {
                *gap = (x - centre) * unit;
            }
            dot(&gaps, &gaps)
        };
        rows.chunks(d).map(square).collect()
    };
    let (far, steep) =
        (squares(draws, &middle, &inverses), squares(gradients, &vec![0.0; d], scales));
    let limits = [&far, &steep].map(|squares| STRAY * median(squares.clone()));
    let weight = |(far, steep): (&f64, &f64)| f64::min(limits[0] / far, limits[1] / steep).min(1.0);
    let weights: Vec<f64> = far.iter().zip(&steep).map(weight).collect();
    let total: f64 = weights.iter().sum();
    scaled(weights, total.recip())
}

/// The draws or the gradients, as rows end to end.
struct Sample<'a> {
    rows: &'a [f64],
    weights: &'a [f64],
    means: Vec<f64>,
    spreads: Vec<f64>,
    /// The factor that standardises each coordinate.
    units: Vec<f64>,
}

impl<'a> Sample<'a> {
    fn new(rows: &'a [f64], weights: &'a [f64]) -> Self {
        let d = rows.len() / weights.len();
        let (mut means, mut squares) = (vec![0.0; d], vec![0.0; d]);
        rows.chunks(d)
            .zip(weights)
            .for_each(|(row, &weight)| add_multiple(&mut means, weight, row));
        for (row, weight) in rows.chunks(d).zip(weights) {
            for ((sum, x), mean) in squares.iter_mut().zip(row).zip(&means) {
                *sum += weight * (x - mean).square();
            }
        }
        let spreads = squares.into_iter().map(sqrt).collect();
        Self { rows, weights, means, spreads, units: Vec::new() }
    }

    /// Adds row `k` to `sum`: centred, standardised, and times the root of its weight.
    fn add_row(&self, k: usize, sum: &mut [f64]) {
        let (row, root) = (&self.rows[k * sum.len()..], sqrt(self.weights[k]));
        for (sum, ((x, mean), unit)) in
            sum.iter_mut().zip(row.iter().zip(&self.means).zip(&self.units))
        {
            *sum += (x - mean) * unit * root;
        }
    }
}

/// With M the sum of some `samples` and B a `basis`, this is BMᵀM if it is to be `whole`, and else BMᵀMBᵀ.
fn moments(samples: &[&Sample], basis: &Rows, whole: bool) -> Rows {
    let (d, count, rank) = (samples[0].means.len(), samples[0].weights.len(), basis.len());
    let (axes, columns) = (transposed(&basis.concat(), d), if whole { d } else { rank });
    let (mut sums, mut part) = (vec![0.0; rank * columns], Vec::new());
    for first in (0..count).step_by(PART) {
        part.clear();
        part.resize(PART.min(count - first) * d, 0.0);
        for (row, k) in part.chunks_mut(d).zip(first..) {
            samples.iter().for_each(|sample| sample.add_row(k, row));
        }
        let mut along = vec![0.0; part.len() / d * rank];
        add_product(&mut along, &part, &axes, rank);
        add_product(
            &mut sums,
            &transposed(&along, rank),
            if whole { &part } else { &along },
            columns,
        );
    }
    rows(&sums, columns)
}

/// A basis of the directions in which x + ∇log π varies most. It does not vary at all where the
/// target is standard normal.
fn subspace(samples: [&Sample; 2], known: &[Direction]) -> Rows {
    let (dimension, count) = (samples[0].means.len(), samples[0].weights.len());
    let rank = (TRIED.0 + known.len() * 3 / 2).min(TRIED.1).min(count / 4);
    if dimension <= ALL_DIRECTIONS.max(rank) {
        return identity(dimension);
    }
    let draw = |k: usize| {
        let mut row = vec![0.0; dimension];
        // Each is of another chain, as far as there are such.
        samples.iter().for_each(|sample| sample.add_row(k * ((count / rank - 1) | 1), &mut row));
        row
    };
    let first = known.iter().map(|direction| direction.1.clone()).chain((0..rank).map(draw));
    let iterate = |basis: Rows| orthonormal(moments(&samples, &basis, true));
    iterate(iterate(orthonormal(first.take(rank).collect())))
}

/// The estimate from `draws` and `gradients`, which are rows end to end, after one with these `scales`
/// and `known` directions.
pub(super) fn estimate(
    draws: &[f64],
    gradients: &[f64],
    scales: &[f64],
    known: &[Direction],
) -> Option<Geometry> {
    let weights = weights(draws, gradients, scales);
    let [mut draws, mut gradients] = [draws, gradients].map(|rows| Sample::new(rows, &weights));
    for (i, previous) in scales.iter().enumerate() {
        let (spread, steepness) = (draws.spreads[i], gradients.spreads[i]);
        // A coordinate that has not moved is below the float's resolution.
        let moved = spread > 4.0 * f64::EPSILON * draws.means[i].abs();
        let scale =
            if moved { sqrt(spread / steepness).min(ROOM * spread) } else { 16.0 * previous };
        draws.spreads[i] = if moved { spread } else { scale };
        draws.units.push(scale.recip());
        gradients.units.push(scale);
    }

    let basis = subspace([&draws, &gradients], known);
    let covariance = |sample: &Sample| {
        let mut matrix = moments(&[sample], &basis, false);
        matrix.iter_mut().enumerate().for_each(|(i, row)| row[i] += RIDGE * (row[i] + 1.0));
        matrix
    };
    // With cov(x) = AᵀA, cov(g) = BᵀB and A·cov(g)·Aᵀ = VΛVᵀ, Σ = AᵀV·Λ^−½·VᵀA.
    let (a, b) = (root(covariance(&draws))?, root(covariance(&gradients))?);
    let halve = |(value, vector): (f64, Vec<f64>)| scaled(vector, sqrt(sqrt(value)).recip());
    let inner: Rows = eigen(products(&b, &a)).into_iter().map(halve).collect();
    let width = |(variance, vector): (f64, Vec<f64>)| {
        let spread: f64 = a.iter().map(|row| dot(row, &vector).square()).sum();
        (sqrt(variance).min(ROOM * sqrt(spread)), vector)
    };
    let all = eigen(product(&inner, &a)).into_iter().map(width);
    let (factors, vectors): (Vec<f64>, Rows) =
        all.filter(|pair| log(pair.0).abs() > DIFFERENT).unzip();
    let directions = factors.into_iter().zip(product(&vectors, &basis)).collect();
    let (Sample { means: centre, spreads, .. }, Sample { means: slope, units: scales, .. }) =
        (draws, gradients);
    Some(Geometry { scales, directions, centre, spreads, slope })
}

#[test]
fn a_few_draws_give_the_direction_in_which_a_normal_law_is_narrow() {
    use crate::Noise;
    // The precision is I + 24·uuᵀ, so the law is 5 times narrower along u. The draws are not from it.
    let (d, mut rng) = (100, crate::noise::stream(1, 0));
    let draws: Vec<f64> = (0..256 * d).map(|_| rng.normal()).collect();
    let gradient =
        |x: &[f64]| x.iter().map(|own| -own - 0.24 * x.iter().sum::<f64>()).collect::<Vec<_>>();
    let gradients: Vec<f64> = draws.chunks(d).flat_map(gradient).collect();
    let found = estimate(&draws, &gradients, &vec![1.0; d], &[]).unwrap();
    let (factor, u) = found.directions.iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    let width = factor * found.scales.iter().sum::<f64>() / d as f64;
    assert!((width - 0.2).abs() < 0.02 && 0.1 * u.iter().sum::<f64>().abs() > 0.99, "{width}");
}
