//! Random walks on real vectors.

use super::Proposal;
use crate::density::scale::colour;
use crate::density::{Diagonal, Full, Isotropic, Scale};
use crate::noise::{GAPPED, NORMAL, SHRINKAGE, UNIFORM};
use crate::private::Private;
use crate::{Error, Noise, Real, Scalar, Vector};

/// The symmetric proposal y = x + Lz, with a [`Scale`] L.
///
/// By default each zᵢ is uniform with variance 1, which is cheaper than a normal draw. In one
/// dimension it is uniform on ±(0.5, 1.43), which wastes no steps on tiny moves. One step in eight
/// is then multiplied by 2⁻ᵏ, with k uniform on 1…8, so that too large a scale does not make the
/// chain stick. These steps are bounded: use [`gaussian`](Self::gaussian) ones to reach every point
/// in one move. In the lanes of a run, z has single precision and exact symmetry.
///
/// For a target with standard deviation σ in d dimensions, a scale near 2.3σ/√d is best.
///
/// ```
/// use regenmc::RandomWalk;
///
/// let round = RandomWalk::new(0.5)?;
/// let stretched = RandomWalk::diagonal([0.1, 10.0])?.gaussian();
/// let tilted = RandomWalk::with_covariance([[1.0, 0.9], [0.9, 1.0]])?;
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RandomWalk<S = Isotropic, const GAUSSIAN: bool = false>(S);

impl<F: Scalar> RandomWalk<Isotropic<F>> {
    /// With one scale for all coordinates.
    pub fn new(scale: F) -> Result<Self, Error> {
        Isotropic::new(scale).map(Self)
    }
}

impl<X> RandomWalk<Diagonal<X>> {
    /// With a scale for each coordinate.
    pub fn diagonal<F: Scalar>(scales: X) -> Result<Self, Error>
    where
        X: Vector<F>,
    {
        Diagonal::new(scales).map(Self)
    }
}

impl<M: AsMut<[X]>, X> RandomWalk<Full<M, X>> {
    /// With the covariance LLᵀ of a step, given by rows.
    pub fn with_covariance<F: Scalar>(covariance: M) -> Result<Self, Error>
    where
        X: Vector<F>,
    {
        Full::new(covariance).map(Self)
    }
}

impl<S> RandomWalk<S> {
    /// With a ready scale, such as a `const` one. A chain checks it when it starts.
    pub const fn from_scale(scale: S) -> Self {
        Self(scale)
    }

    /// The same walk with standard normal z.
    pub fn gaussian(self) -> RandomWalk<S, true> {
        RandomWalk(self.0)
    }
}

impl<S, const GAUSSIAN: bool> RandomWalk<S, GAUSSIAN> {
    /// The scale L.
    pub const fn scale(&self) -> &S {
        &self.0
    }
}

impl<S: Scale<F>, X: Vector<F>, F: Scalar, const GAUSSIAN: bool> Proposal<X, F>
    for RandomWalk<S, GAUSSIAN>
{
    #[inline(always)]
    fn propose<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        y: &mut X::In<R>,
        noise: &mut impl Noise<R>,
    ) -> R {
        let (x, y) = (X::slice(x), X::slice_mut(y));
        let shrinkage = if GAUSSIAN { R::lit(1.0) } else { noise.coarse::<SHRINKAGE>(Private) };
        // A diagonal scale needs only one pass.
        let diagonal = self.0.inverse_row(1).0.is_empty() && self.0.stretches().is_empty();
        let dimension = x.len();
        for (i, (y, &x)) in y.iter_mut().zip(x).enumerate() {
            let scale = if diagonal { self.0.diagonal(i) } else { F::lit(1.0) };
            let step = match GAUSSIAN {
                true => noise.coarse::<NORMAL>(Private) * scale,
                false => increment(dimension, scale, shrinkage, noise),
            };
            *y = if diagonal { x + step } else { step };
        }
        if !diagonal {
            colour(&self.0, y);
            for (y, &x) in y.iter_mut().zip(x) {
                *y += x;
            }
        }
        // Adding −0, unlike 0, is no operation, so the correction compiles away.
        R::lit(-0.0)
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        self.0.validate(x.coordinates().len())
    }

    fn is_tuned(&self) -> bool {
        S::TUNED
    }
}

/// One coordinate of the default step. In more dimensions than one, a gap would forbid moves along
/// an axis, and so along any narrow valley that runs near one.
#[inline(always)]
pub(crate) fn increment<R: Real>(
    dimension: usize,
    scale: R::Scalar,
    shrinkage: R,
    noise: &mut impl Noise<R>,
) -> R {
    const SQRT_12: f64 = 3.464_101_615_137_754_4;
    if dimension == 1 {
        return noise.coarse::<GAPPED>(Private) * (shrinkage * scale);
    }
    (noise.coarse::<UNIFORM>(Private) - R::Scalar::lit(0.5))
        * (shrinkage * (scale * R::Scalar::lit(SQRT_12)))
}
