//! What a run estimates the means of.

use alloc::string::String;
use alloc::vec::Vec;

use crate::private::Private;
use crate::real::{Mask, vectorized};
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

    /// Checks, before a run, that there is a value for each of the `names` at states shaped like `x`.
    fn validate(&self, _x: &X, _names: &[String]) -> Result<(), Error> {
        Ok(())
    }

    /// The same as `evaluate`, where only the `active` lanes matter. `buffer` is any state.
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

    /// The same, where the `values` keep a type that can be erased.
    #[doc(hidden)]
    #[inline(always)]
    #[allow(clippy::ptr_arg, reason = "a slice is no `Any`")]
    fn evaluate_into<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        values: &mut Vec<R>,
        active: R::Mask,
        buffer: &mut X,
        _: Private,
    ) -> Result<(), Error> {
        self.evaluate_where(x, values, active, buffer)
    }
}

impl<X: State<F>, F: Scalar, V: Vector<F>, C: Fn(&X) -> V> Quantities<X, F> for C {
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, values: &mut [R]) {
        let all = Mask::ALL;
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
///
/// More names than that are an error. A list that stops among the squares is more often a miscount,
/// so there each name must say that it is a square, as `x^2`, `x2`, `xx` and `x_squared` do for `x`.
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

    fn validate(&self, x: &X, names: &[String]) -> Result<(), Error> {
        let dimension = x.coordinates().len();
        let fits = names.len() <= 2 * dimension;
        Error::require(fits, "the names", None, "no more than the coordinates and their squares")?;
        let mut squares = names.iter().skip(dimension).zip(names);
        let stray = squares.position(|(square, name)| !names_square(square, name));
        let cure =
            "dropped, since the state has no such coordinate, or be named as a square, as in x^2";
        let index = stray.map(|stray| dimension + stray);
        Error::require(index.is_none() || names.len() == 2 * dimension, "the name", index, cure)
    }
}

fn names_square(square: &str, name: &str) -> bool {
    let lower = square.to_lowercase();
    let rest = square.strip_prefix(name).map(|rest| rest.trim_start_matches(['_', '*', '.']));
    ["^2", "**2", "²", "sq"].iter().any(|mark| lower.contains(mark))
        || rest.is_some_and(|rest| rest == "2" || rest == name)
}
