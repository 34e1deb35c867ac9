//! What a run estimates the means of.

use crate::real::vectorized;
use crate::{Error, Real, Scalar, State, Vector};

/// Functions of the state, several at once.
///
/// Any closure from `&X` to a float, an array or a `Vec` will do, and is called lane by lane. As
/// with a [`Density`](crate::Density), the fast form is a type.
///
/// ```
/// use regenmc::{Quantities, Real};
///
/// struct Radius;
///
/// impl Quantities<[f64; 2]> for Radius {
///     fn evaluate<R: Real<Scalar = f64>>(&self, &[x, y]: &[R; 2], values: &mut [R]) {
///         values[0] = (x.square() + y.square()).sqrt();
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give quantities of a `{X}`",
    note = "pass a closure with its argument's type written out, such as `|x: &{X}| [a, b]`, whose values are `{F}`"
)]
pub trait Quantities<X: State<F>, F: Scalar = f64> {
    /// Writes one value for each name that the run was given.
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, values: &mut [R]);

    /// The same, where only the `active` lanes matter. `buffer` is any state.
    #[doc(hidden)]
    #[inline(always)]
    fn evaluate_where<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        values: &mut [R],
        _: R::Mask,
        _: &mut X,
    ) -> Result<(), Error> {
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || self.evaluate(x, values),
        );
        Ok(())
    }
}

impl<X: State<F>, F: Scalar, V: Vector<F>, C: Fn(&X) -> V> Quantities<X, F> for C {
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, values: &mut [R]) {
        let all = crate::real::Mask::ALL;
        if self.evaluate_where(x, values, all, &mut X::to_lane(x, 0)).is_err() {
            values.fill(R::lit(f64::NAN));
        }
    }

    #[inline(always)]
    fn evaluate_where<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        values: &mut [R],
        active: R::Mask,
        buffer: &mut X,
    ) -> Result<(), Error> {
        use crate::real::Mask;
        #[inline(always)]
        fn store<R: Real>(values: &mut [R], lane: usize, own: &[R::Scalar]) -> Result<(), Error> {
            Error::require_length("the list of names", own.len(), values.len())?;
            for (value, &own) in values.iter_mut().zip(own) {
                value.set_lane(lane, own);
            }
            Ok(())
        }
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || {
                // With no test in the loop, a simple closure is vectorised too.
                if active.all() {
                    for lane in 0..R::WIDTH {
                        store(values, lane, self(X::lane(x, lane, buffer)).coordinates())?;
                    }
                } else {
                    for lane in (0..R::WIDTH).filter(|&lane| active.lane(lane)) {
                        store(values, lane, self(X::lane(x, lane, buffer)).coordinates())?;
                    }
                }
                Ok(())
            },
        )
    }
}

/// The coordinates of a vector, and then their squares, for as many names as there are.
#[derive(Clone, Copy, Debug)]
pub struct Coordinates;

impl<X: Vector<F>, F: Scalar> Quantities<X, F> for Coordinates {
    #[inline(always)]
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, values: &mut [R]) {
        let x = X::slice(x);
        for (value, &x) in values.iter_mut().zip(x) {
            *value = x;
        }
        for (value, &x) in values.iter_mut().skip(x.len()).zip(x) {
            *value = x.square();
        }
    }

    #[inline(always)]
    fn evaluate_where<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        values: &mut [R],
        _: R::Mask,
        _: &mut X,
    ) -> Result<(), Error> {
        let fits = values.len() <= 2 * X::slice(x).len();
        Error::require(fits, "the names", None, "no more than the coordinates and their squares")?;
        Quantities::<X, F>::evaluate(self, x, values);
        Ok(())
    }
}
