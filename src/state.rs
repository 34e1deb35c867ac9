//! What a chain stands on: a float, a vector of floats, or anything else.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::fmt::Debug;

use crate::Error;
use crate::real::{Mask, Real, Scalar};

/// A point of the state space of a chain that computes in the float `F`.
///
/// Floats, arrays of floats and `Vec`s of floats are [`Vector`]s, and run in lanes. Integers,
/// `bool`, arrays and `Vec`s of those, pairs and triples run one at a time, and so does any type
/// named in [`state!`](crate::state!).
///
/// A state may take up to 256 KiB, as `[f64; 32768]` does, or 80 KiB in a debug build. What a `Vec`
/// holds does not count.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state of a chain that computes in `{F}`",
    note = "the floats of a vector and the log-density must have the same type",
    note = "a trait's float is `f64` unless it is named, as in `impl Density<[f32; 2], f32>`",
    note = "declare a type of your own with `regenmc::state!(MyType);`"
)]
pub trait State<F: Scalar = f64>: Clone + Debug + Send + Sync + 'static {
    /// This state with each coordinate an `R`: `[R; D]` for `[F; D]`, and `Self` for a state that
    /// is no [`Vector`].
    type In<R: Real<Scalar = F>>: Clone + Debug + Send + Sync + 'static;

    /// Whether `In<R>` holds one state for each lane. If not, it meets only `R = F`.
    const IN_LANES: bool;

    /// This state in every lane.
    fn splat<R: Real<Scalar = F>>(&self) -> Self::In<R>;

    /// The state in one lane, copied to `buffer` if it has to be gathered.
    fn lane<'a, R: Real<Scalar = F>>(
        x: &'a Self::In<R>,
        lane: usize,
        buffer: &'a mut Self,
    ) -> &'a Self;

    /// The state in one lane, as a new value.
    fn to_lane<R: Real<Scalar = F>>(x: &Self::In<R>, lane: usize) -> Self;

    /// Overwrites the state in one lane.
    fn set_lane<R: Real<Scalar = F>>(x: &mut Self::In<R>, lane: usize, value: &Self);

    /// Copies `y` to `x` in the lanes of `mask`.
    fn assign_if<R: Real<Scalar = F>>(x: &mut Self::In<R>, mask: R::Mask, y: &Self::In<R>);

    /// The coordinates that checks of mixing, borders and floats look at: those of a [`Vector`], and
    /// none of any other state.
    #[inline(always)]
    fn floats<R: Real<Scalar = F>>(_: &Self::In<R>) -> &[R] {
        &[]
    }

    /// The same, to write to.
    #[inline(always)]
    fn floats_mut<R: Real<Scalar = F>>(_: &mut Self::In<R>) -> &mut [R] {
        &mut []
    }

    /// The lanes in which a coordinate is NaN.
    fn has_nan<R: Real<Scalar = F>>(x: &Self::In<R>) -> R::Mask;

    /// The lanes in which no coordinate is NaN or infinite.
    #[inline(always)]
    fn all_finite<R: Real<Scalar = F>>(_: &Self::In<R>) -> R::Mask {
        Mask::ALL
    }

    /// The state in the one lane of a plain float, which is that state itself.
    fn from_plain(x: &Self::In<F>) -> &Self;

    /// The converse of [`from_plain`](Self::from_plain).
    fn as_plain(&self) -> &Self::In<F>;
}

/// Checks that a state is small enough to be passed by value, as errors and builders pass it.
#[inline(always)]
pub(crate) fn require_small<X>() -> Result<(), Error> {
    // Without optimisation each move is a copy.
    let most = if cfg!(debug_assertions) { 80 << 10 } else { 256 << 10 };
    let cure =
        "at most 256 KiB, or 80 KiB in a debug build, to fit the stack: keep its data in a Vec";
    Error::require(size_of::<X>() <= most, "the state", None, cure)
}

/// The vector with these coordinates, rounded to its float.
#[cfg(feature = "std")]
pub(crate) fn convert<X: Vector<F>, F: Scalar>(row: &[impl Scalar]) -> X {
    X::to_lane(&X::build(row.len(), |i| F::lit(row[i].as_f64())), 0)
}

/// The same, where all that is known of the vector's type is a state of its `shape`.
#[cfg(feature = "std")]
pub(crate) fn reshaped<X: State<F>, F: Scalar>(shape: &X, row: &[F]) -> X {
    let mut x = shape.splat::<F>();
    X::floats_mut::<F>(&mut x).iter_mut().zip(row).for_each(|(x, &value)| *x = value);
    X::to_lane(&x, 0)
}

/// A real vector: a float, an array of floats or a `Vec` of floats.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector of `{F}`",
    note = "this needs a state that is `{F}`, `[{F}; D]` or `Vec<{F}>`"
)]
pub trait Vector<F: Scalar = f64>: State<F> {
    /// The coordinates of `x`.
    fn slice<R: Real<Scalar = F>>(x: &Self::In<R>) -> &[R];

    /// The coordinates of `x`, to write to.
    fn slice_mut<R: Real<Scalar = F>>(x: &mut Self::In<R>) -> &mut [R];

    /// The vector whose coordinate `i` is `f(i)`. Only a `Vec` heeds `dimension`.
    fn build<R: Real<Scalar = F>>(dimension: usize, f: impl FnMut(usize) -> R) -> Self::In<R>;

    /// The coordinates of a plain vector.
    fn coordinates(&self) -> &[F];

    /// The coordinates of a plain vector, to write to.
    fn coordinates_mut(&mut self) -> &mut [F];
}

macro_rules! vector {
    ([$($generics:tt)*] $state:ty, $lanes:ty, $slice:expr, $slice_mut:expr,
     |$dimension:pat_param, $f:ident| $build:expr) => {
        impl<F: Scalar, $($generics)*> State<F> for $state {
            type In<R: Real<Scalar = F>> = $lanes;
            const IN_LANES: bool = true;

            #[inline(always)]
            fn splat<R: Real<Scalar = F>>(&self) -> $lanes {
                let x = Vector::coordinates(self);
                <Self as Vector<F>>::build(x.len(), |i| R::splat(x.get(i).copied().unwrap_or(F::lit(0.0))))
            }

            #[inline(always)]
            fn lane<'a, R: Real<Scalar = F>>(
                x: &'a $lanes,
                lane: usize,
                buffer: &'a mut Self,
            ) -> &'a Self {
                if let Some(plain) = (x as &dyn core::any::Any).downcast_ref() {
                    return plain;
                }
                for (out, x) in Vector::coordinates_mut(buffer).iter_mut().zip($slice(x)) {
                    *out = x.lane(lane);
                }
                buffer
            }

            #[inline(always)]
            fn to_lane<R: Real<Scalar = F>>(x: &$lanes, lane: usize) -> Self {
                let x: &[R] = $slice(x);
                <Self as Vector<F>>::build(x.len(), |i| x.get(i).map_or(F::lit(0.0), |x| x.lane(lane)))
            }

            #[inline(always)]
            fn set_lane<R: Real<Scalar = F>>(x: &mut $lanes, lane: usize, value: &Self) {
                for (x, value) in $slice_mut(x).iter_mut().zip($slice(value)) {
                    x.set_lane(lane, *value);
                }
            }

            #[inline(always)]
            fn assign_if<R: Real<Scalar = F>>(x: &mut $lanes, mask: R::Mask, y: &$lanes) {
                if R::WIDTH > 1 || mask.any() {
                    for (x, y) in $slice_mut(x).iter_mut().zip($slice(y)) {
                        *x = R::select(mask, *y, *x);
                    }
                }
            }

            #[inline(always)]
            fn floats<R: Real<Scalar = F>>(x: &$lanes) -> &[R] {
                $slice(x)
            }

            #[inline(always)]
            fn floats_mut<R: Real<Scalar = F>>(x: &mut $lanes) -> &mut [R] {
                $slice_mut(x)
            }

            #[inline(always)]
            fn has_nan<R: Real<Scalar = F>>(x: &$lanes) -> R::Mask {
                let mut nan = R::Mask::NONE;
                for x in $slice(x) {
                    nan = nan | x.is_nan();
                }
                nan
            }

            #[inline(always)]
            fn all_finite<R: Real<Scalar = F>>(x: &$lanes) -> R::Mask {
                $crate::real::all_finite($slice(x))
            }

            #[inline(always)]
            fn from_plain(x: &Self) -> &Self {
                x
            }

            #[inline(always)]
            fn as_plain(&self) -> &Self {
                self
            }
        }

        impl<F: Scalar, $($generics)*> Vector<F> for $state {
            #[inline(always)]
            fn slice<R: Real<Scalar = F>>(x: &$lanes) -> &[R] {
                $slice(x)
            }

            #[inline(always)]
            fn slice_mut<R: Real<Scalar = F>>(x: &mut $lanes) -> &mut [R] {
                $slice_mut(x)
            }

            #[inline(always)]
            fn build<R: Real<Scalar = F>>($dimension: usize, $f: impl FnMut(usize) -> R) -> $lanes {
                $build
            }

            #[inline(always)]
            fn coordinates(&self) -> &[F] {
                $slice(self)
            }

            #[inline(always)]
            fn coordinates_mut(&mut self) -> &mut [F] {
                $slice_mut(self)
            }
        }
    };
}

vector!([] F, R, core::slice::from_ref, core::slice::from_mut, |_, f| { f }(0));
vector!(
    [const D: usize] [F; D], [R; D], <[_; D]>::as_slice, <[_; D]>::as_mut_slice,
    |_, f| core::array::from_fn(f)
);
#[cfg(feature = "alloc")]
vector!([] Vec<F>, Vec<R>, Vec::as_slice, Vec::as_mut_slice, |n, f| (0..n).map(f).collect());

/// Declares a type of your own as a [`State`], for `f32` and `f64`.
///
/// The type must be `Clone + Debug + Send + Sync + 'static`. Generic parameters go first, in
/// brackets, and a float may follow: `state!([F: Scalar] Particle<F>, F)`.
///
/// ```
/// #[derive(Clone, Debug)]
/// struct Tour(Vec<usize>);
/// regenmc::state!(Tour);
///
/// let target = |tour: &Tour| -(tour.0[0] as f64);
/// # fn density(_: impl regenmc::Density<Tour>) {}
/// # density(target);
/// ```
#[macro_export]
macro_rules! state {
    ([$($generics:tt)*] $state:ty, $float:ty) => {
        impl<$($generics)*> $crate::State<$float> for $state {
            type In<R: $crate::Real<Scalar = $float>> = Self;
            const IN_LANES: bool = false;

            fn splat<R: $crate::Real<Scalar = $float>>(&self) -> Self {
                ::core::clone::Clone::clone(self)
            }

            fn lane<'a, R: $crate::Real<Scalar = $float>>(
                x: &'a Self,
                _: usize,
                _: &'a mut Self,
            ) -> &'a Self {
                x
            }

            fn to_lane<R: $crate::Real<Scalar = $float>>(x: &Self, _: usize) -> Self {
                ::core::clone::Clone::clone(x)
            }

            fn set_lane<R: $crate::Real<Scalar = $float>>(x: &mut Self, _: usize, value: &Self) {
                ::core::clone::Clone::clone_from(x, value);
            }

            fn assign_if<R: $crate::Real<Scalar = $float>>(x: &mut Self, mask: R::Mask, y: &Self) {
                if $crate::real::Mask::any(mask) {
                    ::core::clone::Clone::clone_from(x, y);
                }
            }

            fn has_nan<R: $crate::Real<Scalar = $float>>(_: &Self) -> R::Mask {
                $crate::real::Mask::NONE
            }

            #[inline]
            fn from_plain(x: &Self) -> &Self {
                x
            }

            #[inline]
            fn as_plain(&self) -> &Self {
                self
            }
        }
    };
    ([$($generics:tt)*] $state:ty) => {
        $crate::state!([$($generics)*] $state, f32);
        $crate::state!([$($generics)*] $state, f64);
    };
    ($state:ty) => {
        $crate::state!([] $state);
    };
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        state!($integer);
        state!([const D: usize] [$integer; D]);
        #[cfg(feature = "alloc")]
        state!(Vec<$integer>);
    )*};
}
integers!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

state!([A: Clone + Debug + Send + Sync + 'static, B: Clone + Debug + Send + Sync + 'static] (A, B));
state!([
    A: Clone + Debug + Send + Sync + 'static,
    B: Clone + Debug + Send + Sync + 'static,
    C: Clone + Debug + Send + Sync + 'static
] (A, B, C));
