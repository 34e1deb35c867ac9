//! Weighted mixtures of references.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::marker::PhantomData;

use super::{Density, Reference, agrees};
use crate::private::Private;
use crate::real::Mask;
use crate::{Error, Noise, Real, Scalar, State};

/// A law of a [`Mixture`], with its share of the mass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component<L, F = f64> {
    law: L,
    weight: F,
    coefficient: F,
}

impl<L, F: Copy> Component<L, F> {
    /// A component for a `const`, from what its accessors gave. A chain checks it when it starts.
    pub const fn from_parts(law: L, weight: F, coefficient: F) -> Self {
        Self { law, weight, coefficient }
    }

    /// A component whose weight is already its share.
    #[cfg(feature = "std")]
    pub(crate) fn new<X: State<F>>(law: L, weight: F) -> Self
    where
        L: Reference<X, F>,
        F: Scalar,
    {
        Self { coefficient: law.mixture_coefficient(weight, Private), law, weight }
    }

    /// The law.
    pub const fn law(&self) -> &L {
        &self.law
    }

    /// The share of the mass.
    pub const fn weight(&self) -> F {
        self.weight
    }

    /// The weight, in the form that the mixture's log-density uses.
    pub const fn coefficient(&self) -> F {
        self.coefficient
    }
}

/// A weighted mixture of laws `L`, whose [`Component`]s are stored in `C`.
///
/// Mix laws of two types with [`Either`]. Weights are non-negative and need not sum to one. A
/// mixture of Student t laws is fastest where neighbours share their degrees of freedom, and those
/// plus the dimension are even.
///
/// ```
/// use regenmc::{Density, Mixture, Normal};
///
/// let modes = Mixture::new([(3.0, Normal::new(-4.0, 0.5)?), (7.0, Normal::new(4.0, 1.0)?)])?;
/// assert!(modes.log_density(&4.0) > modes.log_density(&0.0));
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mixture<C, L, F = f64> {
    components: C,
    law: PhantomData<(L, F)>,
}

impl<L, F: Scalar, const K: usize> Mixture<[Component<L, F>; K], L, F> {
    /// The mixture of a fixed number of (weight, law) pairs.
    pub fn new<X: State<F>>(laws: [(F, L); K]) -> Result<Self, Error>
    where
        L: Reference<X, F>,
    {
        Self::normalised(laws.map(|(weight, law)| Component::from_parts(law, weight, weight)))
    }
}

#[cfg(feature = "alloc")]
impl<L, F: Scalar> Mixture<Vec<Component<L, F>>, L, F> {
    /// The mixture of any number of (weight, law) pairs.
    pub fn from_laws<X: State<F>>(laws: impl IntoIterator<Item = (F, L)>) -> Result<Self, Error>
    where
        L: Reference<X, F>,
    {
        let laws = laws.into_iter().map(|(weight, law)| Component::from_parts(law, weight, weight));
        Self::normalised(laws.collect())
    }
}

impl<C, L, F> Mixture<C, L, F> {
    /// The mixture of ready components, such as a borrowed `const` array. A chain checks them when
    /// it starts.
    pub const fn from_components(components: C) -> Self {
        Self { components, law: PhantomData }
    }
}

impl<C: AsRef<[Component<L, F>]>, L, F: Scalar> Mixture<C, L, F> {
    /// The components.
    pub fn components(&self) -> &[Component<L, F>] {
        self.components.as_ref()
    }

    fn total_weight(&self) -> Result<F, Error> {
        let mut total = F::lit(0.0);
        for (i, &Component { weight, .. }) in self.components().iter().enumerate() {
            let valid = weight >= F::lit(0.0) && weight.is_finite();
            Error::require(valid, "the weight", Some(i), "finite and not negative")?;
            total += weight;
        }
        let valid = total > F::lit(0.0) && total.is_finite();
        Error::require(valid, "the sum of the weights", None, "positive and finite")?;
        Ok(total)
    }

    fn normalised<X: State<F>>(components: C) -> Result<Self, Error>
    where
        C: AsMut<[Component<L, F>]>,
        L: Reference<X, F>,
    {
        let mut mixture = Self::from_components(components);
        let total = mixture.total_weight()?;
        for component in mixture.components.as_mut() {
            component.weight /= total;
            component.coefficient = component.law.mixture_coefficient(component.weight, Private);
        }
        mixture.point().map_or(Ok(()), |x| mixture.validate(&x))?;
        Ok(mixture)
    }
}

impl<C, L, X, F> Density<X, F> for Mixture<C, L, F>
where
    C: AsRef<[Component<L, F>]>,
    L: Reference<X, F>,
    X: State<F>,
    F: Scalar,
{
    #[inline(always)]
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        L::mixture_log_density(self.components(), x, Private)
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        Error::require(
            agrees(self.total_weight()?, F::lit(1.0)),
            "the sum of the weights",
            None,
            "1",
        )?;
        for (i, Component { law, weight, coefficient }) in self.components().iter().enumerate() {
            law.validate(x)?;
            let fresh = law.mixture_coefficient(*weight, Private);
            Error::require(!fresh.is_nan(), "the law", Some(i), "of a scale and weight nearer 1")?;
            let valid = *coefficient == fresh || agrees(*coefficient / fresh, F::lit(1.0));
            Error::require(
                valid,
                "the coefficient",
                Some(i),
                "that of the weight: export it again",
            )?;
        }
        Ok(())
    }
}

impl<C, L, X, F> Reference<X, F> for Mixture<C, L, F>
where
    C: AsRef<[Component<L, F>]>,
    L: Reference<X, F>,
    X: State<F>,
    F: Scalar,
{
    #[inline(always)]
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>) {
        let u = noise.uniform();
        let (mut index, mut position, mut below) = (R::lit(0.0), F::lit(0.0), F::lit(0.0));
        // The last component with weight that starts below u, so rounding never picks an empty one.
        for component in self.components() {
            if component.weight > F::lit(0.0) {
                index = R::select(u.is_gt(R::splat(below)), R::splat(position), index);
            }
            below += component.weight;
            position += F::lit(1.0);
        }
        L::mixture_draw(self.components(), index, x, noise, Private);
    }

    fn point(&self) -> Option<X> {
        self.components().first()?.law.point()
    }
}

/// The law whose position is in one lane of `index`.
#[inline(always)]
pub(super) fn chosen<'a, L, R: Real>(
    components: &'a [Component<L, R::Scalar>],
    index: &R,
    lane: usize,
) -> Option<&'a L> {
    components.get(index.lane(lane).truncate() as usize).map(Component::law)
}

#[inline(always)]
pub(super) fn log_sum_exp<L: Density<X, R::Scalar>, X: State<R::Scalar>, R: Real>(
    components: &[Component<L, R::Scalar>],
    x: &X::In<R>,
) -> R {
    let absent = R::lit(f64::NEG_INFINITY);
    let (mut highest, mut sum) = (absent, R::lit(0.0));
    for component in components.iter().filter(|component| component.weight > Real::lit(0.0)) {
        let own: R = component.law.log_density(x);
        let (term, outside) = (own + component.coefficient, own.is_eq(absent));
        let (first, leads) = (highest.is_eq(absent), term.is_gt(highest));
        // Not `abs`, whose slope at a tie would disagree with `leads`.
        let gap = term - highest;
        let ratio = R::select(first | outside, R::lit(0.0), gap.min(-gap).exp());
        let leads = !outside & (first | leads);
        sum = R::select(leads, sum * ratio + R::lit(1.0), sum + ratio);
        highest = R::select(leads, term, highest);
    }
    R::select(highest.is_eq(absent), absent, highest + sum.ln())
}

#[inline(always)]
pub(super) fn draw_each<L: Reference<X, R::Scalar>, X: State<R::Scalar>, R: Real>(
    components: &[Component<L, R::Scalar>],
    index: R,
    x: &mut X::In<R>,
    noise: &mut impl Noise<R>,
) {
    let mut spare = None;
    for (position, component) in (0..).zip(components) {
        let mask = index.is_eq(R::splat(Scalar::from_count(position)));
        if mask.all() {
            return component.law.draw(x, noise);
        } else if mask.any() {
            let spare = spare.get_or_insert_with(|| x.clone());
            component.law.draw(spare, noise);
            X::assign_if::<R>(x, mask, spare);
        }
    }
}

/// One of two types of reference, so that a [`Mixture`] can hold both.
///
/// ```
/// use regenmc::{Mixture, Normal, StudentT, density::Either};
///
/// let core = Either::Left(Normal::new(0.0, 1.0)?);
/// let tails = Either::Right(StudentT::new(0.0, 10.0, 3.0)?);
/// let reference = Mixture::new([(0.9, core), (0.1, tails)])?;
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Either<A, B> {
    /// A law of the first type.
    Left(A),
    /// A law of the second type.
    Right(B),
}

macro_rules! either {
    ($value:expr, $law:ident => $body:expr) => {
        match $value {
            Either::Left($law) => $body,
            Either::Right($law) => $body,
        }
    };
}

impl<A: Density<X, F>, B: Density<X, F>, X: State<F>, F: Scalar> Density<X, F> for Either<A, B> {
    #[inline(always)]
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        either!(self, law => law.log_density(x))
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        either!(self, law => law.validate(x))
    }
}

impl<A: Reference<X, F>, B: Reference<X, F>, X: State<F>, F: Scalar> Reference<X, F>
    for Either<A, B>
{
    #[inline(always)]
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>) {
        either!(self, law => law.draw(x, noise));
    }

    fn point(&self) -> Option<X> {
        either!(self, law => law.point())
    }
}
