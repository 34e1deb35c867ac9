//! The two linear problems behind the analysis of a chain.
//!
//! Both take non-negative rates a(x, y) between `size` states and ignore the diagonal. The last
//! state is the *sink*, and every other leads to it. [`law`] finds the π that balances the flows
//! in and out of each state. A [`Solver`] finds the h with Σ a(x, y)(h(x) − h(y)) = b(x) that
//! vanishes at the sink: the total of b that the chain collects on its way there.

#[cfg(feature = "alloc")]
mod blocked;
mod gth;
#[cfg(feature = "alloc")]
mod iterate;
#[cfg(feature = "alloc")]
mod peel;
#[cfg(feature = "alloc")]
mod sparse;
mod wide;

pub(super) use wide::{Number, Wide};

use super::{Error, Storage};
use crate::Scalar;

/// Entries `(from, to, rate)`, which can be read more than once. Repeated entries add up.
pub(super) trait Rates<T>: Iterator<Item = (usize, usize, T)> + Clone {}
impl<T, I: Iterator<Item = (usize, usize, T)> + Clone> Rates<T> for I {}

/// Whether a sparse problem is not quicker to solve as a dense one, being small or well filled.
#[cfg(feature = "alloc")]
fn is_large<F: Scalar>(size: usize, rates: &impl Rates<F>) -> bool {
    // A narrower float is better off in `large`.
    let affordable = size <= 2_000 && F::epsilon().as_f64() <= f64::EPSILON;
    size > 256 && !(affordable && rates.clone().nth(size * size / 16).is_some())
}

/// In `f64` whatever the float: a million flows may meet in one state, and `f32` cannot sum those.
#[cfg(feature = "alloc")]
fn large<F: Scalar>(size: usize, rates: impl Rates<F>) -> sparse::System<f64> {
    sparse::System::new(size, rates.map(|(x, y, rate)| (x, y, rate.as_f64())))
}

/// The stationary law of irreducible rates.
pub(super) fn law<F: Scalar, S: Storage>(
    size: usize,
    rates: impl Rates<F>,
) -> Result<S::Vector<Wide<F>>, Error> {
    #[cfg(feature = "alloc")]
    if S::SPARSE && is_large(size, &rates) {
        let law = large(size, rates).law()?;
        return Ok(super::storage::tabulate::<_, S>(size, Wide::zero(), |x| law[x].cast()));
    }
    Ok(gth::law::<F, F, S>(size, rates))
}

/// Rates prepared for any number of right-hand sides.
#[derive(Debug)]
pub(super) enum Solver<F: Scalar, S: Storage> {
    Dense(gth::Factors<F, S>),
    #[cfg(feature = "alloc")]
    Sparse(alloc::boxed::Box<sparse::System<f64>>),
}

impl<F: Scalar, S: Storage> Solver<F, S> {
    pub(super) fn new(size: usize, rates: impl Rates<F>) -> Self {
        #[cfg(feature = "alloc")]
        if S::SPARSE && is_large(size, &rates) {
            return Self::Sparse(large(size, rates).into());
        }
        Self::Dense(gth::Factors::new(size, rates))
    }

    /// Replaces b by h, which is not finite where it overflows.
    pub(super) fn solve(&self, values: &mut [F]) -> Result<(), Error> {
        match self {
            Self::Dense(factors) => factors.solve(values),
            #[cfg(feature = "alloc")]
            Self::Sparse(system) => {
                let mut work = alloc::vec::Vec::from_iter(values.iter().map(|b| b.as_f64()));
                system.solve(&mut work)?;
                values.iter_mut().zip(work).for_each(|(value, h)| *value = F::lit(h));
            }
        }
        Ok(())
    }
}

/// The product of two square matrices, each held row by row in a buffer of storage `S`.
pub(super) fn multiply<F: Scalar, S: Storage>(size: usize, a: &[F], b: &[F]) -> S::Entries<F> {
    let mut entries = S::entries(size * size, F::lit(0.0));
    let c = S::flat_mut(&mut entries);
    #[cfg(feature = "alloc")]
    if S::HEAP && size > crate::product::WIDTH {
        crate::product::add_product(c, a, b, size);
        return entries;
    }
    for (c, a) in c.chunks_exact_mut(size).zip(a.chunks_exact(size)) {
        a.iter().zip(b.chunks_exact(size)).for_each(|(&a, b)| add_multiple(c, a, b));
    }
    entries
}

/// A dense matrix to a positive power. `mend` is given each row of each product.
#[cfg(feature = "std")]
pub(super) fn power(
    size: usize,
    a: &[f64],
    exponent: u64,
    mend: fn(&mut [f64]),
) -> alloc::vec::Vec<f64> {
    let times = |a: &[f64], b: &[f64]| {
        let mut product = multiply::<f64, super::Dense>(size, a, b);
        product.chunks_mut(size).for_each(mend);
        product
    };
    (0..exponent.ilog2()).rev().fold(a.to_vec(), |power, bit| {
        let square = times(&power, &power);
        if exponent >> bit & 1 == 1 { times(&square, a) } else { square }
    })
}

#[inline(always)]
pub(super) fn add_multiple<F: Scalar, T: Number<F>>(sums: &mut [T], factor: T, terms: &[T]) {
    if !factor.is_zero() {
        sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = *sum + factor * term);
    }
}

/// Σ term(aᵢ, bᵢ) in eight interleaved parts, which is faster and more accurate than in one.
#[inline(always)]
pub(super) fn sum_pairs<F: Scalar, T: Number<F>>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut parts = [T::zero(); 8];
    let mut add = |a: &[T], b: &[T]| {
        parts.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (&a, &b))| *sum = *sum + term(a, b));
    };
    a.iter().zip(b).for_each(|(a, b)| add(a, b));
    add(a_rest, b_rest);
    parts.into_iter().fold(T::zero(), |sum, part| sum + part)
}

#[cfg(feature = "std")]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs::<f64, f64>(a, b, |a, b| a * b)
}

#[inline(always)]
pub(super) fn total<F: Scalar, T: Number<F>>(terms: &[T]) -> T {
    sum_pairs(terms, terms, |term, _| term)
}

/// Divides a law by its sum, which is taken by halves to keep it accurate over millions of states.
pub(super) fn rescale<F: Scalar, T: Number<F>>(law: &mut [T]) {
    fn by_halves<F: Scalar, T: Number<F>>(terms: &[T]) -> T {
        match terms.split_at_checked(terms.len() / 2) {
            Some((first, second)) if first.len() > 128 => by_halves(first) + by_halves(second),
            _ => total(terms),
        }
    }
    let mass = by_halves(law);
    law.iter_mut().for_each(|p| *p = *p / mass);
}
