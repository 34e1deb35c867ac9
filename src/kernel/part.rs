//! The parts of a state that a [`Block`](super::Block) can move.

use core::any::Any;

use super::in_place::edit_lane;
use crate::{Error, Real, Scalar, State, Vector};

/// A part of the states `X`, which is a state itself.
pub trait Part<X: State<F>, F: Scalar> {
    /// The part, as a kernel sees it.
    type State: State<F>;

    /// Checks that states shaped like `x` have this part.
    fn validate(&self, x: &X) -> Result<(), Error>;

    /// A copy of the part. `x` stays as it is, and `buffer` is any state.
    fn get<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, buffer: &mut X) -> In<Self::State, R>;

    /// Overwrites the part.
    fn set<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, part: &In<Self::State, R>, buffer: &mut X);
}

pub(super) type In<X, R> = <X as State<<R as Real>::Scalar>>::In<R>;

/// Some coordinates of a vector: a `usize`, which a kernel sees as a float; an array of them, seen
/// as an array; or a `Range` or a `Vec` of them, seen as a `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name the coordinates of a block",
    note = "pass `2` or `[0, 3]`, or with the feature `alloc` a `Vec<usize>` or `4..10`"
)]
pub trait Indices: List {}

/// The private part of [`Indices`].
pub trait List {
    /// The vector of those coordinates.
    type Vector<F: Scalar>: Vector<F>;

    fn count(&self) -> usize;

    /// The index at a position below the count.
    fn at(&self, position: usize) -> usize;
}

macro_rules! indices {
    ([$($generics:tt)*] $indices:ty, $vector:ty, |$own:pat_param, $i:pat_param| $count:expr, $at:expr) => {
        impl<$($generics)*> Indices for $indices {}

        impl<$($generics)*> List for $indices {
            type Vector<F: Scalar> = $vector;

            #[inline(always)]
            fn count(&self) -> usize {
                let $own = self;
                $count
            }

            #[inline(always)]
            fn at(&self, $i: usize) -> usize {
                let $own = self;
                $at
            }
        }
    };
}

indices!([] usize, F, |_index, _| 1, *_index);
indices!([const N: usize] [usize; N], [F; N], |list, i| list.len(), list[i]);
#[cfg(feature = "alloc")]
indices!([] alloc::vec::Vec<usize>, alloc::vec::Vec<F>, |list, i| list.len(), list[i]);
#[cfg(feature = "alloc")]
indices!([] core::ops::Range<usize>, alloc::vec::Vec<F>, |span, i| span.len(), span.start + i);

/// The part of [`Block::coordinates`](super::Block::coordinates).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subvector<I>(pub(super) I);

impl<I: Indices, X: Vector<F>, F: Scalar> Part<X, F> for Subvector<I> {
    type State = I::Vector<F>;

    fn validate(&self, x: &X) -> Result<(), Error> {
        Error::require(self.0.count() > 0, "a block", None, "of one coordinate or more")?;
        // A mark on each coordinate that has been named.
        let mut marks = x.clone();
        marks.coordinates_mut().fill(F::lit(0.0));
        (0..self.0.count()).try_for_each(|position| {
            let mark = marks.coordinates_mut().get_mut(self.0.at(position));
            let new = mark.is_some_and(|mark| core::mem::replace(mark, F::lit(1.0)) < F::lit(1.0));
            let requirement = "below the state's dimension, and unlike the others";
            Error::require(new, "the block's coordinate", Some(position), requirement)
        })
    }

    #[inline(always)]
    fn get<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, _: &mut X) -> In<Self::State, R> {
        let x = X::slice(x);
        let entry = |position| x.get(self.0.at(position)).copied().unwrap_or(R::lit(f64::NAN));
        Self::State::build(self.0.count(), entry)
    }

    #[inline(always)]
    fn set<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, part: &In<Self::State, R>, _: &mut X) {
        let x = X::slice_mut(x);
        for (position, &value) in Self::State::slice(part).iter().enumerate() {
            if let Some(entry) = x.get_mut(self.0.at(position)) {
                *entry = value;
            }
        }
    }
}

/// The part of [`Block::field`](super::Block::field).
#[derive(Clone, Copy, Debug)]
pub struct Field<X, Y>(pub(super) fn(&mut X) -> &mut Y);

impl<X: State<F>, Y: State<F>, F: Scalar> Part<X, F> for Field<X, Y> {
    type State = Y;

    fn validate(&self, _: &X) -> Result<(), Error> {
        Ok(())
    }

    #[inline(always)]
    fn get<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, buffer: &mut X) -> Y::In<R> {
        let mut part = edit_lane::<X, R, _>(x, 0, buffer, |x| self.0(x).splat());
        for lane in 1..R::WIDTH {
            edit_lane::<X, R, _>(x, lane, buffer, |x| Y::set_lane(&mut part, lane, self.0(x)));
        }
        part
    }

    #[inline(always)]
    fn set<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, part: &Y::In<R>, buffer: &mut X) {
        for lane in 0..R::WIDTH {
            edit_lane::<X, R, _>(x, lane, buffer, |x| match (part as &dyn Any).downcast_ref() {
                Some(plain) => self.0(x).clone_from(plain),
                None => *self.0(x) = Y::to_lane(part, lane),
            });
        }
    }
}
