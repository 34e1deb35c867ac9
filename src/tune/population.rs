//! A population of points that follows a path of densities.

use alloc::vec::Vec;

use libm::{exp, sqrt};

use super::em::Shape;
use super::growth::effective_size;
use super::probe::{Failure, Probe};
use crate::density::scale::colour;
use crate::proposal::walk::increment;
use crate::{Generator, Noise};

/// The density base^`base`·π^`target`.
#[derive(Clone, Copy)]
pub(super) struct Powers {
    base: f64,
    target: f64,
}

impl Powers {
    pub(super) const BASE: Self = Self { base: 1.0, target: 0.0 };
    pub(super) const TARGET: Self = Self { base: 0.0, target: 1.0 };
    pub(super) const TILTED: Self = Self { base: 2.0, target: 1.0 };

    /// The powers a share β of the way to `end`.
    pub(super) fn towards(self, end: Self, beta: f64) -> Self {
        let between = |from: f64, to: f64| (1.0 - beta) * from + beta * to;
        Self { base: between(self.base, end.base), target: between(self.target, end.target) }
    }
}

/// Rows with their log-densities under the target and the base.
#[derive(Clone, Default)]
pub(super) struct Population {
    pub(super) points: Vec<f64>,
    pub(super) log_target: Vec<f64>,
    pub(super) log_base: Vec<f64>,
}

/// Weights that sum to one from their logarithms, and the logarithm of the mean before that.
pub(super) fn normalised(log_weights: impl Iterator<Item = f64>) -> (Vec<f64>, f64) {
    let mut weights: Vec<f64> = log_weights.collect();
    let highest = weights.iter().copied().fold(f64::MIN, f64::max);
    weights.iter_mut().for_each(|w| *w = exp(*w - highest));
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|w| *w /= total.max(f64::MIN_POSITIVE));
    let log_mean = highest + libm::log(total / weights.len() as f64);
    (weights, log_mean)
}

/// Overwrites `y` with x + size·Lz, where z is the random walk's default increment.
pub(super) fn step(shape: &Shape, size: f64, x: &[f64], y: &mut [f64], rng: &mut Generator) {
    let shrinkage: f64 = rng.shrinkage();
    y.fill_with(|| increment(x.len(), size, shrinkage, rng));
    colour(shape, y);
    y.iter_mut().zip(x).for_each(|(y, x)| *y += x);
}

impl Population {
    pub(super) fn at(points: Vec<f64>, probe: &mut Probe) -> Result<Self, Failure> {
        let mut population =
            Self { log_target: probe.log_target(&points)?, log_base: Vec::new(), points };
        population.rebase(probe);
        Ok(population)
    }

    /// Evaluates the base, which the probe may have changed.
    pub(super) fn rebase(&mut self, probe: &Probe) {
        self.log_base = probe.log_base(&self.points, &self.log_target);
    }

    pub(super) fn len(&self) -> usize {
        self.log_target.len()
    }

    pub(super) fn row(&self, index: usize) -> &[f64] {
        let dimension = self.points.len() / self.len();
        &self.points[index * dimension..][..dimension]
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.len()).map(|index| self.row(index))
    }

    /// Appends the members of `other` at `indices`.
    pub(super) fn extend(&mut self, other: &Self, indices: impl IntoIterator<Item = usize>) {
        for index in indices {
            self.points.extend_from_slice(other.row(index));
            self.log_target.push(other.log_target[index]);
            self.log_base.push(other.log_base[index]);
        }
    }

    pub(super) fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut selection = Self::default();
        selection.extend(self, indices);
        selection
    }

    /// `count` members at even intervals.
    pub(super) fn thinned(&self, count: usize) -> Self {
        self.select((0..count).map(|index| index * self.len() / count))
    }

    /// Replaces a member by that of `other` at the same index.
    pub(super) fn adopt(&mut self, other: &Self, index: usize) {
        let row = other.row(index);
        self.points[index * row.len()..][..row.len()].copy_from_slice(row);
        (self.log_target[index], self.log_base[index]) =
            (other.log_target[index], other.log_base[index]);
    }

    pub(super) fn tempered(&self, index: usize, powers: Powers) -> f64 {
        powers.base * self.log_base[index] + powers.target * self.log_target[index]
    }

    /// The next β on a path, which leaves an effective 60% of the members, and their weights there.
    pub(super) fn cool(&self, [from, to]: [Powers; 2], beta: f64) -> (f64, Vec<f64>) {
        let gaps = || (0..self.len()).map(|i| self.tempered(i, to) - self.tempered(i, from));
        let weights = |rise: f64| normalised(gaps().map(|gap| gap * rise)).0;
        let enough = |rise| effective_size(weights(rise).into_iter()) >= 0.6 * self.len() as f64;
        if enough(1.0 - beta) {
            return (1.0, weights(1.0 - beta));
        }
        // The first rise can be of any magnitude, so bisect its logarithm.
        let (mut low, mut high) = (if beta > 0.0 { beta * 1e-3 } else { 1e-300 }, 1.0 - beta);
        while high > low * 1.05 {
            let middle = sqrt(low) * sqrt(high);
            *(if enough(middle) { &mut low } else { &mut high }) = middle;
        }
        ((beta + low).min(1.0), weights(low))
    }

    /// `count` members drawn systematically by `weights`, which sum to one.
    pub(super) fn resample(&self, weights: &[f64], count: usize, rng: &mut Generator) -> Self {
        let mut due: f64 = rng.uniform();
        let mut indices = Vec::new();
        for (index, weight) in weights.iter().enumerate() {
            due += weight * count as f64;
            while due >= 1.0 {
                indices.push(index);
                due -= 1.0;
            }
        }
        self.select(indices.iter().copied().cycle().take(count))
    }

    /// A Metropolis–Hastings step of each member towards its own proposal, with the given log
    /// correction. Returns which ones moved.
    pub(super) fn accept(
        &mut self,
        proposals: &Self,
        powers: Powers,
        log_correction: impl Fn(usize) -> f64,
        rng: &mut Generator,
    ) -> Vec<bool> {
        let decide = |index| {
            let log_ratio = proposals.tempered(index, powers) - self.tempered(index, powers)
                + log_correction(index);
            let moves = log_ratio > -Noise::<f64>::exponential(rng);
            if moves {
                self.adopt(proposals, index);
            }
            moves
        };
        (0..proposals.len()).map(decide).collect()
    }

    /// A random-walk step of each member in its own shape. It moves `size` towards an acceptance
    /// rate that suits the dimension.
    pub(super) fn walk<'a>(
        &mut self,
        shape: impl Fn(usize) -> &'a Shape + Sync,
        size: &mut f64,
        powers: Powers,
        probe: &mut Probe,
    ) -> Result<(), Failure> {
        let propose = |i, rng: &mut _, y: &mut Vec<_>| step(shape(i), *size, self.row(i), y, rng);
        let proposals = Self::at(probe.streams.rows(self.len(), probe.dimension, &propose), probe)?;
        let moved = self.accept(&proposals, powers, |_| 0.0, &mut probe.streams.generator());
        let rate = moved.iter().filter(|&&moved| moved).count() as f64 / moved.len() as f64;
        // One step in eight is shrunk, and nearly always accepted.
        *size *= exp(2.0 * (rate - 0.33 - 0.05 / probe.dimension as f64));
        Ok(())
    }
}
