//! Large sparse problems. A chain that mixes fast yields to iteration. One that mixes slowly has
//! narrow passages, so that elimination usually adds few entries.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::OnceCell;

use super::gth::{self, Factors};
use super::peel::Peeled;
use super::{Number, Rates, Wide, iterate};
use crate::Scalar;
use crate::discrete::classes::spread;
use crate::discrete::{Dense, Error, Sparse, Table};

/// The sweeps in which an iteration must quarter its error, where elimination is cheap and not.
const BRIEF: usize = 80;
const PATIENT: usize = 1_000;
/// The states of a dense core that elimination can well afford.
const WIDE: usize = 500;

type Eliminated<F> = (Peeled<F>, Factors<F, Dense>);

#[derive(Debug)]
pub struct System<F: Scalar> {
    rates: Table<F, Sparse>,
    /// Set once an iteration has failed; `None` if elimination failed too.
    eliminated: OnceCell<Option<Eliminated<F>>>,
}

impl<F: Scalar> System<F> {
    pub(super) fn new(size: usize, rates: impl Rates<F>) -> Self {
        let rates = Table::collect(size, rates.filter(|(x, y, _)| x != y));
        Self { rates, eliminated: OnceCell::new() }
    }

    /// How long to iterate before elimination is tried.
    fn patience(&self) -> Option<usize> {
        let rates = &self.rates;
        let (size, entries) = (rates.states(), rates.flat().len());
        let links = || rates.entries().filter(|&(x, y, _)| x < y || rates.get(y, x) == F::lit(0.0));
        // What is nearly a tree is eliminated at once.
        if entries <= 3 * size && links().count() <= size + WIDE {
            return None;
        }
        // The states at one distance from a start are about as many as elimination must join.
        let (mut depth, mut widths) = (vec![0; size], vec![0; size]);
        let enter = |x: usize, y: usize, _| {
            depth[y] = depth[x] + 1;
            widths[depth[y]] += 1;
            true
        };
        spread(rates, |x| x == 0, enter);
        Some(if widths.iter().skip(3).any(|&width| width > WIDE) { PATIENT } else { BRIEF })
    }

    pub(super) fn law(&self) -> Result<Vec<Wide<F>>, Error> {
        let first = self.patience().map(|patience| (patience, iterate::law(&self.rates, patience)));
        if let Some((_, Ok(law))) = first {
            return Ok(law);
        }
        match (Peeled::new(&self.rates), first) {
            (Some(peeled), _) => {
                Ok(peeled.law(&gth::law::<F, _, Dense>(peeled.core_size(), peeled.core_rates())))
            }
            (None, Some((PATIENT, failure))) => failure,
            (None, _) => iterate::law(&self.rates, PATIENT),
        }
    }

    pub(super) fn solve(&self, values: &mut [F]) -> Result<(), Error> {
        let values = &mut values[..self.rates.states()];
        let patience = self.eliminated.get().is_none().then(|| self.patience()).flatten();
        if patience.is_some_and(|patience| iterate::solve(&self.rates, values, patience).is_ok()) {
            return Ok(());
        }
        let eliminated = self.eliminated.get_or_init(|| {
            let peeled = Peeled::new(&self.rates)?;
            let core = Factors::new(peeled.core_size(), peeled.core_rates());
            Some((peeled, core))
        });
        let Some((peeled, core)) = eliminated else {
            return iterate::solve(&self.rates, values, PATIENT);
        };
        let mut wide: Vec<_> = values.iter().map(|&b| Wide::of(b)).collect();
        peeled.solve(&mut wide, |values| core.solve(values));
        values.iter_mut().zip(wide).for_each(|(value, h)| *value = h.narrow());
        Ok(())
    }
}
