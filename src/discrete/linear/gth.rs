//! Elimination with no subtraction (Grassmann, Taksar and Heyman 1985).
//!
//! Removing a state leaves the chain as seen on the later ones. The pivot is the rate of leaving
//! for those, summed and not taken from 1, so every result has a small relative error. Afterwards
//! row k holds the rates from k to each earlier state at the time of that state's removal, then
//! the pivot, then the law of the next later state.
//!
//! Underflow alone can spoil that. Where it may have, the work is repeated in [`Wide`] numbers.

use core::ops::Range;

use super::{Number, Rates, Wide, add_multiple, rescale, sum_pairs, total};
use crate::Scalar;
use crate::discrete::Storage;
use crate::discrete::storage::{Slots, tabulate};

/// Eliminates the states in `rows` from those rows alone.
#[inline(always)]
pub(super) fn eliminate<F: Scalar, T: Number<F>>(a: &mut [T], size: usize, rows: Range<usize>) {
    for k in rows.clone() {
        let Some((done, below)) = a.split_at_mut_checked((k + 1) * size) else { return };
        let Some([pivot, onward @ ..]) = done.get_mut(k * size + k..) else { return };
        let rate = total(onward);
        *pivot = rate;
        onward.iter_mut().for_each(|entry| *entry = *entry / rate);
        for start in (0..rows.end - k - 1).map(|row| row * size) {
            if let Some([into, rest @ ..]) = below.get_mut(start + k..start + size) {
                add_multiple(rest, *into, onward);
            }
        }
    }
}

/// Row k of the factors: before the pivot, the pivot, and after it.
fn parts<T: Copy>(a: &[T], size: usize, k: usize) -> Option<(&[T], T, &[T])> {
    let (before, rest) = a.get(k * size..(k + 1) * size)?.split_at_checked(k)?;
    rest.split_first().map(|(&pivot, after)| (before, pivot, after))
}

fn gather<F: Scalar, T: Number<F>, S: Storage>(size: usize, rates: impl Rates<T>) -> S::Entries<T> {
    let mut entries = S::entries(size * size, T::zero());
    let a = S::flat_mut(&mut entries);
    rates.for_each(|(x, y, rate)| a.update(x * size + y, |sum| sum + rate));
    entries
}

fn factor<F: Scalar, T: Number<F>, S: Storage>(size: usize, rates: impl Rates<T>) -> S::Entries<F> {
    let mut entries = gather::<F, F, S>(size, rates.map(|(x, y, rate)| (x, y, rate.narrow())));
    #[cfg(feature = "alloc")]
    if S::HEAP {
        super::blocked::eliminate(S::flat_mut(&mut entries), size, 0..size);
        return entries;
    }
    eliminate(S::flat_mut(&mut entries), size, 0..size);
    entries
}

fn factor_wide<F: Scalar, T: Number<F>, S: Storage>(
    size: usize,
    rates: impl Rates<T>,
) -> S::Entries<Wide<F>> {
    let mut entries = gather::<F, _, S>(size, rates.map(|(x, y, rate)| (x, y, rate.wide())));
    eliminate::<F, _>(S::flat_mut(&mut entries), size, 0..size);
    entries
}

/// The stationary law from the factors.
fn balance<F: Scalar, T: Number<F>, S: Storage>(a: &[T], size: usize) -> S::Vector<T> {
    let mut law = S::vector(size, T::zero());
    for k in (0..size).rev() {
        let Some((before, pivot, _)) = parts(a, size, k) else { continue };
        let Some([inflows @ .., own]) = law.as_mut().get_mut(..=k) else { continue };
        *own = if k + 1 == size { T::of(F::lit(1.0)) } else { *own / pivot };
        add_multiple(inflows, *own, before);
    }
    rescale(law.as_mut());
    law
}

/// Replaces b by h.
fn substitute<F: Scalar, T: Number<F>>(a: &[T], size: usize, values: &mut [T]) {
    for k in 0..size {
        let Some((before, pivot, _)) = parts(a, size, k) else { continue };
        let Some([earlier @ .., own]) = values.get_mut(..=k) else { continue };
        let collected = *own + sum_pairs(before, earlier, T::mul);
        *own = if k + 1 == size { T::zero() } else { collected / pivot };
    }
    for k in (0..size).rev() {
        let Some((_, _, after)) = parts(a, size, k) else { continue };
        let Some([own, later @ ..]) = values.get_mut(k..size) else { continue };
        *own = *own + sum_pairs(after, later, T::mul);
    }
}

/// Beside a flow of this size, the error of an underflow is lost in rounding.
fn smallest_safe_flow<F: Scalar>() -> F {
    F::min_positive() / F::epsilon()
}

pub(super) fn law<F: Scalar, T: Number<F>, S: Storage>(
    size: usize,
    rates: impl Rates<T>,
) -> S::Vector<Wide<F>> {
    let plain = || {
        let factors = factor::<F, T, S>(size, rates.clone());
        let law = balance::<F, F, S>(S::flat(&factors), size);
        let mut safe = law.as_ref().iter().zip(1..size).map(|(&p, next)| {
            let row = parts(S::flat(&factors), size, next - 1);
            row.is_some_and(|(_, pivot, _)| p * pivot >= smallest_safe_flow())
        });
        let wide = |x| law.as_ref().get(x).map_or(Wide::zero(), |&p| Wide::of(p));
        safe.all(|safe| safe).then(|| tabulate::<_, S>(size, Wide::zero(), wide))
    };
    plain()
        .unwrap_or_else(|| balance::<F, _, S>(S::flat(&factor_wide::<F, T, S>(size, rates)), size))
}

#[derive(Debug)]
pub enum Factors<F: Scalar, S: Storage> {
    Plain(usize, S::Entries<F>),
    Wide(usize, S::Entries<Wide<F>>),
}

impl<F: Scalar, S: Storage> Factors<F, S> {
    pub(super) fn new<T: Number<F>>(size: usize, rates: impl Rates<T>) -> Self {
        let factors = factor::<F, T, S>(size, rates.clone());
        let mut times = S::vector(size, F::lit(1.0));
        substitute::<F, F>(S::flat(&factors), size, times.as_mut());
        if times.as_ref().iter().all(|&time| time * smallest_safe_flow::<F>() <= F::lit(1.0)) {
            return Self::Plain(size, factors);
        }
        drop(factors);
        Self::Wide(size, factor_wide::<F, T, S>(size, rates))
    }

    pub(super) fn solve<T: Number<F>>(&self, values: &mut [T]) {
        fn through<F: Scalar, T: Number<F>, U: Number<F>, S: Storage>(
            (size, factors): (usize, &[U]),
            values: &mut [T],
        ) {
            let mut work = tabulate::<_, S>(size, U::zero(), |x| U::from_wide(values[x].wide()));
            substitute(factors, size, work.as_mut());
            (0..size).for_each(|x| values[x] = T::from_wide(work[x].wide()));
        }
        match self {
            Self::Plain(size, factors) => through::<F, T, _, S>((*size, S::flat(factors)), values),
            Self::Wide(size, factors) => through::<F, T, _, S>((*size, S::flat(factors)), values),
        }
    }
}
