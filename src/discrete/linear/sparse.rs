//! Large sparse problems. A chain that mixes fast yields to iteration. One that mixes slowly has
//! narrow passages, so that elimination usually adds few entries.

use alloc::vec::Vec;
use core::cell::OnceCell;

use super::gth::{self, Factors};
use super::peel::Peeled;
use super::{Number, Rates, Wide, iterate};
use crate::Scalar;
use crate::discrete::{Dense, Error, Sparse, Table};

/// The sweeps in which an iteration must quarter its error, before and after elimination is tried.
const BRIEF: usize = 80;
const PATIENT: usize = 1_000;

type Eliminated<F> = (Peeled<F>, Factors<F, Dense>);

#[derive(Debug)]
pub struct System<F: Scalar> {
    rates: Table<F, Sparse>,
    /// Set once a brief iteration has failed; `None` if elimination failed too.
    eliminated: OnceCell<Option<Eliminated<F>>>,
}

impl<F: Scalar> System<F> {
    pub(super) fn new(size: usize, rates: impl Rates<F>) -> Self {
        let rates = Table::collect(size, rates.filter(|(x, y, _)| x != y));
        Self { rates, eliminated: OnceCell::new() }
    }

    /// Nearly a tree, which is eliminated at once.
    fn is_thin(&self) -> bool {
        self.rates.flat().len() <= 2 * self.rates.states()
    }

    pub(super) fn law(&self) -> Result<Vec<Wide<F>>, Error> {
        if let Some(Ok(law)) = (!self.is_thin()).then(|| iterate::law(&self.rates, BRIEF)) {
            return Ok(law);
        }
        let Some(peeled) = Peeled::new(&self.rates) else {
            return iterate::law(&self.rates, PATIENT);
        };
        Ok(peeled.law(&gth::law::<F, _, Dense>(peeled.core_size(), peeled.core_rates())))
    }

    pub(super) fn solve(&self, values: &mut [F]) -> Result<(), Error> {
        let values = &mut values[..self.rates.states()];
        let hopeful = self.eliminated.get().is_none() && !self.is_thin();
        if hopeful && iterate::solve(&self.rates, values, BRIEF).is_ok() {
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
