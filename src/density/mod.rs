//! Log-densities: the target, and the references that a teleport draws from.

pub mod bounded;
pub mod cholesky;
pub mod draw;
pub(crate) mod elliptical;
mod gradient;
mod incomplete;
pub mod log_cdf;
pub mod log_pdf;
#[cfg(feature = "alloc")]
mod metric;
mod mixture;
pub(crate) mod scale;
pub mod special;
mod uniform;

pub use elliptical::{Normal, StudentT};
#[cfg(feature = "std")]
pub(crate) use gradient::by_duals;
pub use gradient::{Gradient, WithGradient};
#[cfg(feature = "alloc")]
pub use metric::{LowRank, Metric};
pub use mixture::{Component, Either, Mixture};
pub use scale::{Diagonal, Full, Isotropic, Scale};
pub use uniform::{FiniteSet, Uniform, UniformSet};

use crate::private::{Flag, Private};
use crate::real::{Mask, vectorized};
use crate::{Error, Noise, Real, Scalar, State};

/// A log-density on the states `X`, up to a constant; −∞ outside the support.
///
/// Any closure `Fn(&X) -> F` is one, and is called lane by lane. The fast form is a type with a
/// generic method, which computes all lanes at once. A generic `fn` passed by name is only a closure.
///
/// ```
/// use regenmc::{Density, Real};
///
/// struct Banana {
///     bend: f64,
/// }
///
/// impl Density<[f64; 2]> for Banana {
///     fn log_density<R: Real<Scalar = f64>>(&self, &[x, y]: &[R; 2]) -> R {
///         -(x.square() + (y - x.square() * self.bend).square()) * 0.5
///     }
/// }
/// assert_eq!(Banana { bend: 1.0 }.log_density(&[2.0, 4.0]), -2.0);
/// ```
///
/// An `R` may hold many values, so it has no `<` and no `if`: compare with [`Real::is_lt`] and choose
/// with [`Real::select`]. A constant goes to the right of an operator, or in [`Real::lit`].
///
/// ```
/// # use regenmc::{Density, Real};
/// struct Exponential;
///
/// impl Density<f64> for Exponential {
///     fn log_density<R: Real<Scalar = f64>>(&self, &x: &R) -> R {
///         R::select(x.is_lt(R::lit(0.0)), R::lit(f64::NEG_INFINITY), x * -2.0)
///     }
/// }
/// assert_eq!(Exponential.log_density(&-1.0), f64::NEG_INFINITY);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a log-density on `{X}`",
    note = "pass a closure with its argument's type written out, `|x: &{X}| -> {F}`, or a type that implements `regenmc::Density`"
)]
pub trait Density<X: State<F>, F: Scalar = f64> {
    /// The log-density at `x`.
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R;

    /// Checks, before a chain starts, that this density is defined on states shaped like `x`.
    fn validate(&self, x: &X) -> Result<(), Error> {
        let _ = x;
        Ok(())
    }

    /// The log-density in the `active` lanes, and anything in the others: what a chain calls. A
    /// target that wraps another passes it on, so that a closure is not called for idle lanes.
    /// `buffer` is any state of the right shape, for gathering one lane.
    #[inline(always)]
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, active: R::Mask, buffer: &mut X) -> R {
        let _ = (active, buffer);
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || self.log_density(x),
        )
    }

    /// Whether this is a [`Batched`](crate::Batched).
    #[doc(hidden)]
    const BATCHED: Flag = Flag(false);

    /// As [`Gradient::evaluate_gradient`], if this target is known to have a gradient of its own.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    #[inline(always)]
    fn own_gradient<R: Real<Scalar = F>>(
        &self,
        _x: &X::In<R>,
        _gradient: &mut X::In<R>,
        _active: R::Mask,
        _buffers: [&mut X; 2],
        _: Private,
    ) -> Option<R> {
        None
    }

    /// This target, if it is a [`Batched`](crate::Batched).
    #[cfg(feature = "std")]
    #[doc(hidden)]
    fn batched(&self, _: Private) -> Option<&dyn crate::batch::Erased<F>> {
        None
    }
}

impl<X: State<F>, F: Scalar, C: Fn(&X) -> F> Density<X, F> for C {
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        self.evaluate(x, R::Mask::ALL, &mut X::to_lane(x, 0))
    }

    #[inline(always)]
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, active: R::Mask, buffer: &mut X) -> R {
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || {
                // With no test in the loop, a simple closure is vectorised too.
                if active.all() {
                    return R::from_fn(|lane| self(X::lane(x, lane, buffer)));
                }
                R::from_fn(|lane| match active.lane(lane) {
                    true => self(X::lane(x, lane, buffer)),
                    false => F::lit(0.0),
                })
            },
        )
    }
}

/// A law φ that can be drawn from, and whose [`Density`] is normalised.
///
/// ```
/// use regenmc::{Density, Noise, Real, Reference};
///
/// struct Laplace;
///
/// impl Density<f64> for Laplace {
///     fn log_density<R: Real<Scalar = f64>>(&self, x: &R) -> R {
///         -x.abs() - std::f64::consts::LN_2
///     }
/// }
///
/// impl Reference<f64> for Laplace {
///     fn draw<R: Real<Scalar = f64>>(&self, x: &mut R, noise: &mut impl Noise<R>) {
///         *x = noise.exponential() - noise.exponential();
///     }
///
///     fn point(&self) -> Option<f64> {
///         Some(0.0)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reference on `{X}`",
    note = "a reference can be drawn from and is normalised: use one of `regenmc::density`, with a location of type `{X}`, or implement `regenmc::Reference`"
)]
pub trait Reference<X: State<F>, F: Scalar = f64>: Density<X, F> {
    /// Overwrites `x` with a draw, independent in each lane.
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>);

    /// Any state of the right shape, to size buffers by; `None` only if the law is not valid.
    fn point(&self) -> Option<X>;

    /// What a mixture stores of this law's `weight`, for `mixture_log_density`.
    #[doc(hidden)]
    #[inline(always)]
    fn mixture_coefficient(&self, weight: F, _: Private) -> F {
        weight.ln()
    }

    /// The log-density of a mixture of laws of this type.
    #[doc(hidden)]
    #[inline(always)]
    fn mixture_log_density<R: Real<Scalar = F>>(
        components: &[Component<Self, F>],
        x: &X::In<R>,
        _: Private,
    ) -> R
    where
        Self: Sized,
    {
        mixture::log_sum_exp(components, x)
    }

    /// Draws in each lane from the component whose index is in that lane of `chosen`.
    #[doc(hidden)]
    #[inline(always)]
    fn mixture_draw<R: Real<Scalar = F>>(
        components: &[Component<Self, F>],
        chosen: R,
        x: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        _: Private,
    ) where
        Self: Sized,
    {
        mixture::draw_each(components, chosen, x, noise);
    }
}

/// Checks that every entry is finite.
pub(crate) fn require_finite<F: Scalar>(name: &'static str, values: &[F]) -> Result<(), Error> {
    Error::require(!values.is_empty(), name, None, "of dimension 1 or more")?;
    let index = values.iter().position(|value| !value.is_finite());
    Error::require(index.is_none(), name, index, "finite")
}

/// Whether a stored logarithm is the one just computed, but for rounding.
fn agrees<F: Scalar>(stored: F, computed: F) -> bool {
    (stored - computed).abs() <= F::epsilon().sqrt() * (F::lit(1.0) + computed.abs())
}
