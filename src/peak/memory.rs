//! What a climb remembers of the curvature: an estimate H of the inverse of minus the Hessian.

#[cfg(feature = "std")]
use alloc::vec::Vec;

use super::{add_multiple, dot};
use crate::{Scalar, Vector};

/// The pairs that L-BFGS remembers.
const PAIRS: usize = 8;

/// A step s, the fall y of the gradient along it, and 1/sᵀy.
#[derive(Clone, Debug)]
pub(crate) struct Pair<V, F>(pub(super) V, pub(super) V, pub(super) F);

/// An estimate that begins from a diagonal of `variances`.
pub(crate) trait Memory<V, F> {
    fn new() -> Self;
    fn forget(&mut self);
    /// The pair last learnt, unless it has forgotten all.
    fn last(&self) -> Option<&Pair<V, F>>;
    /// The place for the next pair, which is made `like` a step if need be.
    fn next(&mut self, like: &V) -> &mut Pair<V, F>;
    /// Takes in the pair that was written there.
    fn learn(&mut self, variances: &[F]);
    /// Follows `variances` that have grown since.
    fn widen(&mut self, _variances: &[F]) {}
    /// Writes H times the `gradient`.
    fn aim(&self, gradient: &[F], variances: &[F], step: &mut [F]);
}

/// L-BFGS: the last few pairs, in a ring.
#[derive(Clone, Debug)]
pub(crate) struct Limited<V, F> {
    ring: [Option<Pair<V, F>>; PAIRS],
    next: usize,
    len: usize,
}

impl<V, F> Limited<V, F> {
    /// The pair with that many after it.
    fn get(&self, age: usize) -> Option<&Pair<V, F>> {
        self.ring[self.next.wrapping_sub(age + 1) % PAIRS].as_ref().filter(|_| age < self.len)
    }
}

fn blank<V: Clone, F: Scalar>(like: &V) -> Pair<V, F> {
    Pair(like.clone(), like.clone(), F::lit(0.0))
}

impl<V: Vector<F>, F: Scalar> Memory<V, F> for Limited<V, F> {
    fn new() -> Self {
        Self { ring: [const { None }; PAIRS], next: 0, len: 0 }
    }

    fn forget(&mut self) {
        self.len = 0;
    }

    fn last(&self) -> Option<&Pair<V, F>> {
        self.get(0)
    }

    fn next(&mut self, like: &V) -> &mut Pair<V, F> {
        self.ring[self.next % PAIRS].get_or_insert_with(|| blank(like))
    }

    fn learn(&mut self, _: &[F]) {
        (self.next, self.len) = (self.next + 1, PAIRS.min(self.len + 1));
    }

    /// The two-loop recursion.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn aim(&self, gradient: &[F], variances: &[F], step: &mut [F]) {
        let mut parts = [F::lit(0.0); PAIRS];
        step.iter_mut().zip(gradient).for_each(|(step, &slope)| *step = slope);
        for (age, part) in parts.iter_mut().enumerate() {
            let Some(Pair(s, y, scale)) = self.get(age) else { break };
            *part = *scale * dot(s.coordinates(), step);
            add_multiple(step, -*part, y.coordinates());
        }
        step.iter_mut().zip(variances).for_each(|(step, &variance)| *step *= variance);
        for (age, &part) in parts.iter().enumerate().rev() {
            let Some(Pair(s, y, scale)) = self.get(age) else { continue };
            add_multiple(step, part - *scale * dot(y.coordinates(), step), s.coordinates());
        }
    }
}

/// BFGS: the whole matrix. In a few dozen dimensions it takes less work, and far fewer rounds where
/// coordinates are correlated.
#[cfg(feature = "std")]
#[derive(Clone, Debug)]
pub(crate) struct Whole {
    /// H, in tiles of columns. It is empty until a pair is learnt.
    matrix: Vec<Tile>,
    pair: Option<Pair<Vec<f64>, f64>>,
}

#[cfg(feature = "std")]
const TILE: usize = 8;
#[cfg(feature = "std")]
type Tile = [f64; TILE];

#[cfg(feature = "std")]
impl Whole {
    /// The most coordinates.
    pub(crate) const MOST: usize = 48;

    #[inline(always)]
    fn times(&self, vector: &[f64]) -> [Tile; Self::MOST / TILE] {
        let mut product = [[0.0; TILE]; Self::MOST / TILE];
        for (out, rows) in product.iter_mut().zip(self.matrix.chunks_exact(vector.len())) {
            let mut sum = [0.0; TILE];
            for (row, x) in rows.iter().zip(vector) {
                sum = core::array::from_fn(|k| sum[k] + x * row[k]);
            }
            *out = sum;
        }
        product
    }
}

#[cfg(feature = "std")]
impl Memory<Vec<f64>, f64> for Whole {
    fn new() -> Self {
        Self { matrix: Vec::new(), pair: None }
    }

    fn forget(&mut self) {
        self.matrix.clear();
    }

    fn last(&self) -> Option<&Pair<Vec<f64>, f64>> {
        self.pair.as_ref().filter(|_| !self.matrix.is_empty())
    }

    fn next(&mut self, like: &Vec<f64>) -> &mut Pair<Vec<f64>, f64> {
        self.pair.get_or_insert_with(|| blank(like))
    }

    #[inline(always)]
    fn learn(&mut self, variances: &[f64]) {
        let d = variances.len();
        if self.matrix.is_empty() {
            self.matrix.resize(d * d.div_ceil(TILE), [0.0; TILE]);
            self.widen(variances);
        }
        let Some(Pair(s, y, inverse)) = &self.pair else { return };
        let (hy, mut padded) = (self.times(y), [[0.0; TILE]; Self::MOST / TILE]);
        padded.as_flattened_mut()[..d].copy_from_slice(s);
        let ratio = dot(y, &hy.as_flattened()[..d]) * inverse;
        // The update soon shrinks an H that is too large, but is slow to widen one (Al-Baali, 1998).
        let factor = ratio.recip().max(1.0);
        let (along, across) = ((1.0 + factor * ratio) * inverse, factor * inverse);
        for ((rows, s_tile), hy_tile) in self.matrix.chunks_exact_mut(d).zip(padded).zip(hy) {
            for ((row, s), hy) in rows.iter_mut().zip(s).zip(hy.as_flattened()) {
                let (a, b) = (along * s - across * hy, across * s);
                *row = core::array::from_fn(|k| factor * row[k] + (a * s_tile[k] - b * hy_tile[k]));
            }
        }
    }

    fn widen(&mut self, variances: &[f64]) {
        for (i, &variance) in variances.iter().enumerate() {
            let entry = &mut self.matrix[i / TILE * variances.len() + i][i % TILE];
            *entry = entry.max(variance);
        }
    }

    #[inline(always)]
    fn aim(&self, gradient: &[f64], variances: &[f64], step: &mut [f64]) {
        if self.matrix.is_empty() {
            (0..step.len()).for_each(|i| step[i] = gradient[i] * variances[i]);
        } else {
            step.copy_from_slice(&self.times(gradient).as_flattened()[..gradient.len()]);
        }
    }
}
