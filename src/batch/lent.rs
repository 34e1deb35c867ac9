//! A borrowed target, with whatever gradient can be had for it.

use super::Erased;
use crate::private::Private;
use crate::real::Mask;
use crate::trace::Program;
use crate::{Density, Error, Gradient, Real, Scalar, Vector};

/// Whether `target` is known to have a gradient of its own. No point is evaluated.
pub(crate) fn has_own_gradient<X: Vector<F>, F: Scalar>(
    target: &impl Density<X, F>,
    x: &X,
) -> bool {
    let (mut gradient, mut buffers) = (x.splat::<F>(), [x.clone(), x.clone()]);
    target
        .own_gradient::<F>(x.as_plain(), &mut gradient, false, buffers.each_mut(), Private)
        .is_some()
}

pub(crate) struct Lent<'a, T> {
    pub(crate) target: &'a T,
    /// Its trace, which then gives the values too.
    pub(crate) program: Option<&'a Program>,
}

impl<T: Density<X, F>, X: Vector<F>, F: Scalar> Density<X, F> for Lent<'_, T> {
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        self.target.log_density(x)
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        self.target.validate(x)
    }

    #[inline(never)]
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, active: R::Mask, buffer: &mut X) -> R {
        let traced = self.program.and_then(|program| program.evaluate(&mut (X::slice(x), None)));
        traced.unwrap_or_else(|| self.target.evaluate(x, active, buffer))
    }

    #[inline(never)]
    fn own_gradient<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
        buffers: [&mut X; 2],
        _: Private,
    ) -> Option<R> {
        match self.program {
            Some(program) => program.evaluate(&mut (X::slice(x), Some(X::slice_mut(gradient)))),
            None => self.target.own_gradient(x, gradient, active, buffers, Private),
        }
    }

    fn batched(&self, _: Private) -> Option<&dyn Erased<F>> {
        self.target.batched(Private)
    }
}

/// With no gradient, the value is NaN.
impl<T: Density<X, F>, X: Vector<F>, F: Scalar> Gradient<X, F> for Lent<'_, T> {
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
        self.own_gradient(x, gradient, active, buffers, Private).unwrap_or(R::lit(f64::NAN))
    }
}
