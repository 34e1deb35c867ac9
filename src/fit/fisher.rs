//! A covariance from draws and the gradients at them.
//!
//! The Σ with Σ·cov(∇log π)·Σ = cov(x) minimises the Fisher divergence from π, as in nutpie. It is
//! exact for a normal target from d + 1 draws, however they are spread. This keeps its diagonal, and
//! the directions that differ from that.

use alloc::vec;
use alloc::vec::Vec;

use libm::{log, sqrt};

use super::metric::Columns;
use crate::Real;
use crate::cluster::Direction;
use crate::probe::algebra::{
    Rows, add_multiple, dot, eigen, identity, median, orthonormal, product, products, root, scaled,
};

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

pub(super) struct Estimate {
    pub(super) scales: Vec<f64>,
    pub(super) directions: Vec<Direction>,
    /// The means of the draws, their standard deviations, and the means of the gradients.
    pub(super) centre: Vec<f64>,
    pub(super) spreads: Vec<f64>,
    pub(super) slope: Vec<f64>,
}

/// Weights that sum to one, and are low for the strays.
fn weights(draws: &Columns, gradients: &Columns, scales: &[f64]) -> Vec<f64> {
    let count = draws[0].len();
    let (mut far, mut steep) = (vec![0.0; count], vec![0.0; count]);
    for ((x, g), scale) in draws.iter().zip(gradients).zip(scales) {
        let (middle, inverse) =
            (median(x.iter().step_by(count.div_ceil(15)).copied().collect()), scale.recip());
        far.iter_mut().zip(x).for_each(|(sum, x)| *sum += ((x - middle) * inverse).square());
        steep.iter_mut().zip(g).for_each(|(sum, g)| *sum += (g * scale).square());
    }
    let limits = [&far, &steep].map(|squares| STRAY * median(squares.clone()));
    let weight = |(far, steep): (&f64, &f64)| f64::min(limits[0] / far, limits[1] / steep).min(1.0);
    let weights: Vec<f64> = far.iter().zip(&steep).map(weight).collect();
    let total: f64 = weights.iter().sum();
    scaled(weights, total.recip())
}

/// Centres and weighs a `column`, and returns its mean and its standard deviation.
fn centre(column: &mut [f64], weights: &[f64], roots: &[f64]) -> (f64, f64) {
    let mean = dot(column, weights);
    column.iter_mut().zip(roots).for_each(|(x, root)| *x = (*x - mean) * root);
    (mean, sqrt(dot(column, column)))
}

/// A basis of the directions in which x + ∇log π varies most. It does not vary at all where the
/// target is standard normal.
fn subspace(draws: &Columns, gradients: &Columns, known: &[Direction]) -> Rows {
    let (dimension, count) = (draws.len(), draws[0].len());
    let rank = (TRIED.0 + known.len() * 3 / 2).min(TRIED.1).min(count / 4);
    if dimension <= ALL_DIRECTIONS.max(rank) {
        return identity(dimension);
    }
    let mut residuals = draws.clone();
    residuals.iter_mut().zip(gradients).for_each(|(x, g)| add_multiple(x, 1.0, g));
    let draw = |k: usize| residuals.iter().map(|column| column[k * count / rank]).collect();
    let first = known.iter().map(|direction| direction.1.clone()).chain((0..rank).map(draw));
    let iterate = |basis: Rows| orthonormal(products(&product(&basis, &residuals), &residuals));
    iterate(iterate(orthonormal(first.take(rank).collect())))
}

/// The estimate from `draws` and `gradients`, after one with these `scales` and `known` directions.
pub(super) fn estimate(
    mut draws: Columns,
    mut gradients: Columns,
    scales: &[f64],
    known: &[Direction],
) -> Option<Estimate> {
    let weights = weights(&draws, &gradients, scales);
    let roots: Vec<f64> = weights.iter().map(|weight| sqrt(*weight)).collect();
    let [mut new_scales, mut centres, mut spreads, mut slope] = [(); 4].map(|()| Vec::new());
    for ((x, g), previous) in draws.iter_mut().zip(&mut gradients).zip(scales) {
        let ((mean, spread), (mean_slope, steepness)) =
            (centre(x, &weights, &roots), centre(g, &weights, &roots));
        // A coordinate that has not moved is below the float's resolution.
        let moved = spread > 4.0 * f64::EPSILON * mean.abs();
        let scale =
            if moved { sqrt(spread / steepness).min(ROOM * spread) } else { 16.0 * previous };
        x.iter_mut().for_each(|x| *x /= scale);
        g.iter_mut().for_each(|g| *g *= scale);
        new_scales.push(scale);
        centres.push(mean);
        spreads.push(if moved { spread } else { scale });
        slope.push(mean_slope);
    }

    let basis = subspace(&draws, &gradients, known);
    let covariance = |columns: &Columns| {
        let along = product(&basis, columns);
        let mut matrix = products(&along, &along);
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
    Some(Estimate { scales: new_scales, directions, centre: centres, spreads, slope })
}

#[test]
fn a_few_draws_give_the_direction_in_which_a_normal_law_is_narrow() {
    use crate::Noise;
    // The precision is I + 24·uuᵀ, so the law is 5 times narrower along u. The draws are not from it.
    let (d, mut rng) = (100, crate::noise::stream(1, 0));
    let draws: Columns = (0..d).map(|_| (0..256).map(|_| rng.normal()).collect()).collect();
    let along: Vec<f64> =
        (0..256).map(|k| 0.1 * draws.iter().map(|column| column[k]).sum::<f64>()).collect();
    let gradient =
        |column: &Vec<f64>| column.iter().zip(&along).map(|(x, along)| -x - 2.4 * along).collect();
    let gradients = draws.iter().map(gradient).collect();
    let found = estimate(draws, gradients, &vec![1.0; d], &[]).unwrap();
    let (factor, u) = found.directions.iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    let width = factor * found.scales.iter().sum::<f64>() / d as f64;
    assert!((width - 0.2).abs() < 0.02 && 0.1 * u.iter().sum::<f64>().abs() > 0.99, "{width}");
}
