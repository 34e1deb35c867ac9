//! Scales whose form is chosen at run time.

use alloc::vec::Vec;

use super::scale::{PASS, Triangle, passes};
use super::{Diagonal, Full, Scale};
use crate::{Error, Scalar};

/// The scale that a tuner found: LLᵀ is about the target's covariance, or for a random walk that of
/// a step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Metric<F = f64> {
    /// One scale for each coordinate.
    Diagonal(Diagonal<Vec<F>>),
    /// A full covariance.
    Dense(Full<Vec<Vec<F>>, Vec<F>>),
    /// One scale for each coordinate, and the few directions that differ from those.
    LowRank(LowRank<F>),
}

/// A diagonal scale, after a stretch along some orthonormal directions. It costs the dimension times
/// the number of directions.
#[derive(Clone, Debug, PartialEq)]
pub struct LowRank<F = f64> {
    pub(crate) diagonal: Diagonal<Vec<F>>,
    stretches: Vec<[F; PASS]>,
}

impl<F: Scalar> LowRank<F> {
    /// From the scale of each coordinate, and each direction with its factor.
    #[cfg(feature = "std")]
    pub(crate) fn new(scales: Vec<F>, directions: &[(F, Vec<F>)]) -> Result<Self, Error> {
        let (dimension, mut stretches) = (scales.len(), Vec::new());
        for (k, (factor, direction)) in directions.iter().enumerate() {
            Error::require_length("a direction", dimension, direction.len())?;
            let valid = *factor >= F::min_positive() && factor.is_finite();
            Error::require(valid, "the stretch", Some(k), "positive and finite")?;
            let orthonormal = directions[..=k].iter().enumerate().all(|(j, (_, other))| {
                let dot: f64 = direction.iter().zip(other).map(|(a, b)| (*a * *b).as_f64()).sum();
                (dot - f64::from(j == k)).abs() <= F::epsilon().sqrt().as_f64()
            });
            Error::require(orthonormal, "the direction", Some(k), "orthonormal to the others")?;
        }
        for pass in directions.chunks(PASS) {
            // A pass is filled up with directions of length 0.
            stretches.push(core::array::from_fn(|k| pass.get(k).map_or(F::lit(1.0), |way| way.0)));
            stretches.extend((0..dimension).map(|i| {
                core::array::from_fn(|k| pass.get(k).map_or(F::lit(0.0), |way| way.1[i]))
            }));
        }
        Ok(Self { diagonal: Diagonal::new(scales)?, stretches })
    }

    /// Each direction, with the factor by which it is stretched.
    pub fn directions(&self) -> Vec<(F, Vec<F>)> {
        let mut all = Vec::new();
        for (factors, rows) in passes(self, self.diagonal.scales.len()) {
            all.extend((0..PASS).map(|k| (factors[k], rows.iter().map(|row| row[k]).collect())));
        }
        all.retain(|(_, direction): &(F, Vec<F>)| direction.iter().any(|&u| u != F::lit(0.0)));
        all
    }
}

impl<F: Scalar> Scale<F> for LowRank<F> {
    #[inline(always)]
    fn diagonal(&self, i: usize) -> F {
        self.diagonal.diagonal(i)
    }
}

impl<F: Scalar> Triangle<F> for LowRank<F> {
    #[inline(always)]
    fn inverse_row(&self, i: usize) -> (&[F], F) {
        self.diagonal.inverse_row(i)
    }

    #[inline(always)]
    fn stretches(&self) -> &[[F; PASS]] {
        &self.stretches
    }

    fn validate(&self, dimension: usize) -> Result<(), Error> {
        Triangle::<F>::validate(&self.diagonal, dimension)
    }
}

macro_rules! any {
    ($metric:expr, $scale:ident => $value:expr) => {
        match $metric {
            Metric::Diagonal($scale) => $value,
            Metric::Dense($scale) => $value,
            Metric::LowRank($scale) => $value,
        }
    };
}

impl<F: Scalar> Scale<F> for Metric<F> {
    const TUNED: bool = true;

    #[inline(always)]
    fn diagonal(&self, i: usize) -> F {
        any!(self, scale => scale.diagonal(i))
    }
}

impl<F: Scalar> Triangle<F> for Metric<F> {
    #[inline(always)]
    fn inverse_row(&self, i: usize) -> (&[F], F) {
        any!(self, scale => scale.inverse_row(i))
    }

    #[inline(always)]
    fn stretches(&self) -> &[[F; PASS]] {
        any!(self, scale => Triangle::<F>::stretches(scale))
    }

    fn validate(&self, dimension: usize) -> Result<(), Error> {
        any!(self, scale => Triangle::<F>::validate(scale, dimension))
    }
}

#[cfg(feature = "std")]
impl<F: Scalar> Metric<F> {
    /// This metric, `factor` times as wide, in the float `G`.
    pub(crate) fn scaled<G: Scalar>(&self, factor: f64) -> Result<Metric<G>, Error> {
        let times = |row: &[F], by: f64| row.iter().map(|x| G::lit(x.as_f64() * by)).collect();
        Ok(match self {
            Self::Diagonal(scale) => Metric::Diagonal(Diagonal::new(times(&scale.scales, factor))?),
            Self::Dense(scale) => {
                let rows = scale.whitening().iter().map(|row| times(row, factor.recip()));
                let dense = Metric::Dense(Full::from_whitening(rows.collect()));
                dense.validate(scale.whitening().len()).map(|()| dense)?
            }
            Self::LowRank(LowRank { diagonal, stretches }) => Metric::LowRank(LowRank {
                diagonal: Diagonal::new(times(&diagonal.scales, factor))?,
                stretches: stretches.iter().map(|row| row.map(|x| G::lit(x.as_f64()))).collect(),
            }),
        })
    }

    /// The multiplications that it takes to apply this to a vector.
    pub(crate) fn operations(&self) -> usize {
        match self {
            Self::Diagonal(scale) => scale.scales.len(),
            Self::Dense(scale) => scale.whitening().len() * (scale.whitening().len() + 1) / 2,
            Self::LowRank(scale) => scale.diagonal.scales.len() + 2 * PASS * scale.stretches.len(),
        }
    }
}
