//! The eigenvalues of one block, each with its error.
//!
//! A solver gives the exact eigenvalues of a matrix that is off by rounding. Where the block is not
//! symmetric, the effect is measured: it is solved again with noise that is `GAIN` times as large.
//! Unlike a condition number, that also judges multiple and defective eigenvalues.

use alloc::vec;
use alloc::vec::Vec;

use faer::{Mat, Side, c64};
use libm::{pow, sqrt};
use rand_core::SeedableRng;

use super::balance::{by_law, by_sums, scaled};
use super::blocks::Block;
use super::{Question, Rate, Spectrum, TOLERANCE};
use crate::discrete::stationary::{check_two_way, imbalances};
use crate::{Generator, Noise};

/// The solver's rounding error in each entry, relative to the largest, with a margin.
const ROUNDING: f64 = 8.0 * f64::EPSILON;
const GAIN: f64 = 1000.0;
/// A doubt so small that no unlucky noise explains it, and no other scales are worth trying.
const CLEAR: f64 = TOLERANCE / 1000.0;

impl Block {
    /// The unit in which the block is solved.
    fn size(&self) -> f64 {
        self.diagonal.iter().copied().fold(f64::MIN_POSITIVE, f64::max)
    }

    fn matrix(&self, steps: impl Iterator<Item = (usize, usize, f64)>) -> Mat<f64> {
        let (states, size) = (self.diagonal.len(), self.size());
        let mut a = Mat::zeros(states, states);
        self.diagonal.iter().enumerate().for_each(|(x, rate)| a[(x, x)] = rate / size);
        steps.for_each(|(x, y, p)| a[(x, y)] = -p / size);
        a
    }

    /// From the eigenvalues of a [`matrix`](Self::matrix), and their errors beyond plain rounding.
    fn spectrum(&self, values: &[c64], error: impl Fn(usize) -> f64) -> Spectrum {
        let size = self.size();
        let rounding = f64::EPSILON * (2.0 * size * sqrt(values.len() as f64) + self.shift);
        let stationary = self.stationary.then(|| nearest(values, c64::new(0.0, 0.0)).0);
        let others = (0..values.len()).filter(|&i| Some(i) != stationary);
        let rate =
            |i| Rate { value: values[i] * size + self.shift, error: rounding + error(i) * size };
        Spectrum::new(others.map(rate).collect())
    }
}

/// The spectrum of a block that is reversible up to rounding, and so similar to a symmetric one.
pub(super) fn solve_reversible(block: &Block) -> Option<Spectrum> {
    let steps = &block.steps;
    check_two_way(steps).ok()?;
    let imbalance = imbalances(steps).map(|pair| pair.2).fold(0.0, f64::max);
    if imbalance > (64.0 * block.epsilon).clamp(1e-10, 1e-5) {
        return None;
    }
    let a = block.matrix(steps.entries().map(|(x, y, p)| (x, y, sqrt(p) * sqrt(steps.get(y, x)))));
    let values = a.self_adjoint_eigenvalues(Side::Lower).ok()?;
    let values = Vec::from_iter(values.into_iter().map(|re| c64::new(re, 0.0)));
    // What is left out is skew, and so moves the real parts only to second order.
    Some(block.spectrum(&values, |_| imbalance * imbalance))
}

/// The spectrum of any block, with the scales that leave less doubt.
pub(super) fn solve(block: &Block, question: Question) -> Option<Spectrum> {
    let scales = by_law(&block.steps)?;
    let first = solve_scaled(block, &scales, question);
    if first.as_ref().is_some_and(|first| first.doubt(question) <= CLEAR) {
        return first;
    }
    let second = solve_scaled(block, &by_sums(&block.steps, scales), question);
    first.into_iter().chain(second).min_by(|a, b| a.doubt(question).total_cmp(&b.doubt(question)))
}

fn solve_scaled(block: &Block, scales: &[f64], question: Question) -> Option<Spectrum> {
    let a = block.matrix(scaled(&block.steps, scales));
    let (values, level) = (eigenvalues(&a)?, GAIN * ROUNDING * a.norm_max());
    let (mut moves, mut noisy_gap, mut found) = (vec![0.0_f64; values.len()], 1.0_f64, None);
    for (seed, sign) in [(1, 1.0), (1, -1.0), (2, 1.0), (2, -1.0)] {
        let mut rng = Generator::seed_from_u64(seed);
        let noisy = |x, y| a[(x, y)] + sign * level * Noise::<f64>::normal(&mut rng);
        let noisy = eigenvalues(&Mat::from_fn(a.nrows(), a.ncols(), noisy))?;
        for (i, (&before, &after)) in values.iter().zip(&noisy).enumerate() {
            moves[i] = moves[i].max(nearest(&noisy, before).1);
            let (origin, distance) = nearest(&values, after);
            moves[origin] = moves[origin].max(distance);
        }
        noisy_gap = noisy_gap.min(block.spectrum(&noisy, |_| 0.0).gap());
        let found = found.insert(block.spectrum(&values, |i| error(&values, i, moves[i])));
        if sign < 0.0 {
            // Noise of both signs spreads the eigenvalues beyond the true ones, so however wrong
            // the inner ones are, they do not reach past this.
            found.least_gap = found.least_gap.max(noisy_gap.min(found.gap()));
        }
        let doubt = found.doubt(question);
        if doubt <= CLEAR || (sign < 0.0 && doubt > TOLERANCE) {
            break;
        }
    }
    found
}

fn eigenvalues(a: &Mat<f64>) -> Option<Vec<c64>> {
    let finite = |values: &Vec<c64>| values.iter().all(|z| z.re.is_finite() && z.im.is_finite());
    a.eigenvalues().ok().filter(finite)
}

/// The error of the eigenvalue at `index`, which the noise moved by `moved`.
///
/// A cluster of k eigenvalues spreads as the k-th root of the noise at worst, so in a large one a
/// small move can mean a large error. The cluster is the largest that its own error would cover.
fn error(values: &[c64], index: usize, moved: f64) -> f64 {
    let mut cluster = values.len();
    loop {
        let error = 4.0 * moved / (pow(GAIN, 1.0 / cluster as f64) - 1.0);
        let squares = values.iter().map(|z| (z - values[index]).norm_sqr());
        let near = squares.filter(|&square| square <= 4.0 * error * error);
        match near.clone().count() {
            covered if covered < cluster => cluster = covered,
            // The true eigenvalues lie within the cluster as the noise has spread it.
            _ => return error.min(sqrt(near.fold(0.0, f64::max)) + moved),
        }
    }
}

/// The index of the value nearest to `z`, and its distance.
pub(super) fn nearest(values: &[c64], z: c64) -> (usize, f64) {
    let squares = values.iter().map(|value| (value - z).norm_sqr()).enumerate();
    let (index, square) = squares.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 0.0));
    (index, sqrt(square))
}
