//! Gradients of log-densities, by hand or by dual numbers.

use super::Density;
use crate::real::dual::{Dual, PARTIALS};
use crate::real::{Mask, vectorized};
use crate::{Error, Real, Scalar, State, Vector};

/// A [`Density`] with a gradient, for [`Mala`](crate::Mala) and [`Hmc`](crate::Hmc).
///
/// An empty `impl` differentiates the log-density by forward-mode dual numbers, in one pass for
/// every four coordinates. That needs no allocator. With `std`, `Batched::traced` is much faster
/// in more than a few dimensions, and needs no `impl`.
///
/// ```
/// use regenmc::{Density, Gradient, Real};
///
/// struct Bowl;
///
/// impl Density<[f64; 2]> for Bowl {
///     fn log_density<R: Real<Scalar = f64>>(&self, &[x, y]: &[R; 2]) -> R {
///         -x.square() - y.powi(4)
///     }
/// }
///
/// impl Gradient<[f64; 2]> for Bowl {}
///
/// let mut gradient = [0.0; 2];
/// assert_eq!(Bowl.gradient(&[1.0, 2.0], &mut gradient), -17.0);
/// assert_eq!(gradient, [-2.0, -32.0]);
/// ```
///
/// A closure cannot be differentiated, and needs [`WithGradient`]:
///
/// ```
/// # use regenmc::{*, density::WithGradient};
/// let target = WithGradient::new(|x: &f64| -0.5 * x * x, |x: &f64, g: &mut f64| *g = -x);
/// let run = Run::batch_means(target, Mala::new(1.0)?, 0.0);
/// # Ok::<(), Error>(())
/// ```
///
/// ```compile_fail,E0277
/// # use regenmc::*;
/// let target = |x: &f64| -0.5 * x * x;
/// let run = Run::batch_means(target, Mala::new(1.0)?, 0.0);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no gradient on `{X}`",
    note = "for a type that implements `Density`, add `impl Gradient<{X}, {F}> for MyType {{}}`",
    note = "for a closure, give the gradient too: `regenmc::density::WithGradient::new(..)`"
)]
pub trait Gradient<X: Vector<F>, F: Scalar = f64>: Density<X, F> {
    /// Overwrites all of `gradient` with that of the log-density at `x`, and returns the
    /// log-density, with the same constant as [`log_density`](Density::log_density).
    #[inline(always)]
    fn gradient<R: Real<Scalar = F>>(&self, x: &X::In<R>, gradient: &mut X::In<R>) -> R {
        by_duals(self, x, gradient)
    }

    /// The same in the `active` lanes, and anything in the others, as with
    /// [`evaluate`](Density::evaluate). A kernel calls it through its
    /// [`Walker`](crate::kernel::Walker::evaluate_gradient).
    #[inline(always)]
    fn evaluate_gradient<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
        buffers: [&mut X; 2],
    ) -> R {
        let _ = (active, buffers);
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || self.gradient(x, gradient),
        )
    }
}

/// The log-density and its gradient, in one pass on dual numbers for every few coordinates.
#[inline(always)]
pub(crate) fn by_duals<X: Vector<F>, F: Scalar, R: Real<Scalar = F>>(
    density: &(impl Density<X, F> + ?Sized),
    x: &X::In<R>,
    gradient: &mut X::In<R>,
) -> R {
    let x = X::slice(x);
    let mut duals = X::build(x.len(), |i| Dual::constant(x[i]));
    let mut log_density = R::lit(f64::NAN);
    for (pass, partials) in X::slice_mut(gradient).chunks_mut(PARTIALS).enumerate() {
        seed(X::slice_mut(&mut duals), pass, R::lit(1.0));
        let result: Dual<F, R> = density.log_density(&duals);
        seed(X::slice_mut(&mut duals), pass, R::lit(0.0));
        for (out, partial) in partials.iter_mut().zip(&result.partials) {
            *out = *partial;
        }
        log_density = result.value;
    }
    log_density
}

/// Sets the derivative of each coordinate of this pass with respect to itself.
#[inline(always)]
fn seed<F, R: Real>(duals: &mut [Dual<F, R>], pass: usize, slope: R) {
    for (k, dual) in duals.iter_mut().skip(pass * PARTIALS).take(PARTIALS).enumerate() {
        if let Some(partial) = dual.partials.get_mut(k) {
            *partial = slope;
        }
    }
}

/// A log-density, and a closure that writes its gradient to its second argument.
///
/// The closure is called lane by lane, only inside the support, and finds that argument zeroed. See
/// [`Gradient`] for an example.
#[derive(Clone, Copy, Debug)]
pub struct WithGradient<T, G> {
    density: T,
    gradient: G,
}

impl<T, G> WithGradient<T, G> {
    /// Pairs a log-density with its gradient.
    pub const fn new<X>(density: T, gradient: G) -> Self
    where
        G: Fn(&X, &mut X),
    {
        Self { density, gradient }
    }

    /// The log-density and the gradient in the `active` lanes. `clear` zeroes a gradient.
    #[inline(always)]
    pub(crate) fn lane_by_lane<X: State<R::Scalar>, R: Real>(
        &self,
        x: &X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
        [point, own]: [&mut X; 2],
        clear: impl Fn(&mut X),
    ) -> R
    where
        T: Density<X, R::Scalar>,
        G: Fn(&X, &mut X),
    {
        let log_density: R = self.density.evaluate(x, active, point);
        let inside = active & log_density.is_finite();
        for lane in (0..R::WIDTH).filter(|&lane| inside.lane(lane)) {
            clear(own);
            (self.gradient)(X::lane(x, lane, point), own);
            X::set_lane(gradient, lane, own);
        }
        log_density
    }
}

impl<T: Density<X, F>, G: Fn(&X, &mut X), X: State<F>, F: Scalar> Density<X, F>
    for WithGradient<T, G>
{
    #[inline(always)]
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        self.density.log_density(x)
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        self.density.validate(x)
    }

    #[inline(always)]
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, active: R::Mask, buffer: &mut X) -> R {
        self.density.evaluate(x, active, buffer)
    }

    #[cfg(feature = "std")]
    fn own_gradient<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
        buffers: [&mut X; 2],
        _: crate::private::Private,
    ) -> Option<R> {
        X::floats_mut(gradient).fill(R::lit(0.0));
        let zero = X::to_lane(gradient, 0);
        Some(self.lane_by_lane(x, gradient, active, buffers, |own| own.clone_from(&zero)))
    }
}

impl<T: Density<X, F>, G: Fn(&X, &mut X), X: Vector<F>, F: Scalar> Gradient<X, F>
    for WithGradient<T, G>
{
    fn gradient<R: Real<Scalar = F>>(&self, x: &X::In<R>, gradient: &mut X::In<R>) -> R {
        let mut buffers = [X::to_lane(x, 0), X::to_lane(x, 0)];
        self.evaluate_gradient(x, gradient, Mask::ALL, buffers.each_mut())
    }

    #[inline(always)]
    fn evaluate_gradient<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
        buffers: [&mut X; 2],
    ) -> R {
        let clear = |own: &mut X| own.coordinates_mut().fill(F::lit(0.0));
        self.lane_by_lane(x, gradient, active, buffers, clear)
    }
}
