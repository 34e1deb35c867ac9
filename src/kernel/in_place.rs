//! Changing one lane's state through code that knows only plain states.

use core::any::Any;
use core::marker::PhantomData;

use crate::{Noise, Real, State};

/// `x` itself, unless it holds several lanes. The test folds away at compile time.
#[inline(always)]
pub(super) fn plain_mut<X: State<R::Scalar>, R: Real>(x: &mut X::In<R>) -> Option<&mut X> {
    (x as &mut dyn Any).downcast_mut()
}

/// Lets `edit` change the state in one lane, through `buffer` if it has to be gathered.
#[inline(always)]
pub(super) fn edit_lane<X: State<R::Scalar>, R: Real, T>(
    x: &mut X::In<R>,
    lane: usize,
    buffer: &mut X,
    edit: impl FnOnce(&mut X) -> T,
) -> T {
    if let Some(plain) = plain_mut::<X, R>(x) {
        return edit(plain);
    }
    X::lane(x, lane, buffer);
    let result = edit(buffer);
    X::set_lane(x, lane, buffer);
    result
}

/// One lane's noise, out of the noise `N` of the lanes `R`.
pub(super) struct LaneOf<'a, N, R>(&'a mut N, usize, PhantomData<R>);

impl<'a, N: Noise<R>, R: Real> LaneOf<'a, N, R> {
    #[inline(always)]
    pub(super) fn new(noise: &'a mut N, lane: usize) -> Self {
        Self(noise, lane, PhantomData)
    }
}

macro_rules! from_lane {
    ($($law:ident)*) => {$(
        #[inline(always)]
        fn $law(&mut self) -> R::Scalar {
            self.0.$law().lane(self.1)
        }
    )*};
}

impl<N: Noise<R>, R: Real> Noise<R::Scalar> for LaneOf<'_, N, R> {
    from_lane!(uniform normal exponential gapped shrinkage);

    #[inline(always)]
    fn rng(&mut self) -> &mut impl rand_core::Rng {
        self.0.rng()
    }
}
