//! Uniform laws, on a box or on a finite set.

use core::ops::Range;

use super::{Density, Reference, require_finite};
use crate::real::Mask;
use crate::{Error, Noise, Real, Scalar, State, Vector, noise};

/// The uniform law on a closed box.
///
/// ```
/// use regenmc::{Density, Uniform};
///
/// let square = Uniform::new([0.0, 0.0], [1.0, 1.0])?;
/// assert_eq!(square.log_density::<f64>(&[0.5, 2.0]), f64::NEG_INFINITY);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uniform<X, F = f64> {
    pub(crate) low: X,
    pub(crate) high: X,
    log_density: F,
}

impl<X: Vector<F>, F: Scalar> Uniform<X, F> {
    /// The box between two corners.
    pub fn new(low: X, high: X) -> Result<Self, Error> {
        let (lows, highs) = (low.coordinates(), high.coordinates());
        require_finite("the box's lower corner", lows)?;
        require_finite("the box's upper corner", highs)?;
        Error::require_length("the box's upper corner", lows.len(), highs.len())?;
        let mut log_density = F::lit(0.0);
        for (i, (&low, &high)) in lows.iter().zip(highs).enumerate() {
            let valid = low < high && (high - low).is_finite();
            Error::require(
                valid,
                "the box's upper corner",
                Some(i),
                "above the lower one, by a finite width",
            )?;
            log_density -= (high - low).ln();
        }
        Ok(Self { low, high, log_density })
    }

    #[inline(always)]
    fn sides(&self) -> impl Iterator<Item = (&F, &F)> {
        self.low.coordinates().iter().zip(self.high.coordinates())
    }
}

impl<X: Vector<F>, F: Scalar> Density<X, F> for Uniform<X, F> {
    #[inline(always)]
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        let mut inside = R::Mask::ALL;
        for (x, (&low, &high)) in X::slice(x).iter().zip(self.sides()) {
            inside = inside & x.is_ge(R::splat(low)) & x.is_le(R::splat(high));
        }
        R::select(inside, R::splat(self.log_density), R::lit(f64::NEG_INFINITY))
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        Error::require_length("the box", x.coordinates().len(), self.low.coordinates().len())
    }
}

impl<X: Vector<F>, F: Scalar> Reference<X, F> for Uniform<X, F> {
    #[inline(always)]
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>) {
        for (x, (&low, &high)) in X::slice_mut(x).iter_mut().zip(self.sides()) {
            *x = (noise.uniform() * (high - low) + low).min(R::splat(high));
        }
    }

    fn point(&self) -> Option<X> {
        Some(self.low.clone())
    }
}

/// What a [`UniformSet`] draws from: an array, a slice, a `Vec` or a range of integers.
pub trait FiniteSet {
    /// The type of the members.
    type Member;
    /// The number of members.
    fn size(&self) -> usize;
    /// The member at a position.
    fn member(&self, position: usize) -> Option<Self::Member>;
    /// How many members equal `x`.
    fn multiplicity(&self, x: &Self::Member) -> usize;
}

macro_rules! list {
    ([$($generics:tt)*] $list:ty) => {
        impl<X: Clone + PartialEq, $($generics)*> FiniteSet for $list {
            type Member = X;

            fn size(&self) -> usize {
                self.len()
            }

            fn member(&self, position: usize) -> Option<X> {
                self.get(position).cloned()
            }

            fn multiplicity(&self, x: &X) -> usize {
                self.iter().filter(|member| *member == x).count()
            }
        }
    };
}
list!([const N: usize] [X; N]);
list!([] & [X]);
#[cfg(feature = "alloc")]
list!([] alloc::vec::Vec<X>);

impl<X: PartialOrd> FiniteSet for Range<X>
where
    Self: Iterator<Item = X> + Clone,
{
    type Member = X;

    fn size(&self) -> usize {
        self.size_hint().1.unwrap_or(0)
    }

    fn member(&self, position: usize) -> Option<X> {
        self.clone().nth(position)
    }

    fn multiplicity(&self, x: &X) -> usize {
        self.contains(x).into()
    }
}

/// The uniform law on a finite set. A member listed twice has twice the mass.
///
/// The density takes constant time on a range, and one pass over a list.
///
/// ```
/// use regenmc::{Density, UniformSet};
///
/// let die = UniformSet::new(1..7_u8)?;
/// assert_eq!(die.log_density::<f64>(&7), f64::NEG_INFINITY);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UniformSet<S>(pub(crate) S);

impl<S: FiniteSet> UniformSet<S> {
    /// The law on a set that is not empty.
    pub fn new(set: S) -> Result<Self, Error> {
        Error::require(set.size() > 0, "the size of the set", None, "from 1 to usize::MAX")?;
        Ok(Self(set))
    }

    fn log_mass<F: Scalar>(&self, x: &S::Member) -> F {
        match self.0.multiplicity(x) {
            0 => F::lit(f64::NEG_INFINITY),
            count => (F::from_count(count as u64) / F::from_count(self.0.size() as u64)).ln(),
        }
    }
}

impl<S: FiniteSet<Member = X>, X: State<F>, F: Scalar> Density<X, F> for UniformSet<S> {
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        (|x: &X| self.log_mass::<F>(x)).log_density(x)
    }

    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, active: R::Mask, buffer: &mut X) -> R {
        (|x: &X| self.log_mass::<F>(x)).evaluate(x, active, buffer)
    }
}

impl<S: FiniteSet<Member = X>, X: State<F>, F: Scalar> Reference<X, F> for UniformSet<S> {
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>) {
        for lane in 0..R::WIDTH {
            if let Some(member) = self.0.member(noise::index(noise.rng(), self.0.size())) {
                X::set_lane::<R>(x, lane, &member);
            }
        }
    }

    fn point(&self) -> Option<X> {
        self.0.member(0)
    }
}
