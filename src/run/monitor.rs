//! Watches the lanes of a run by batch means mix.

use alloc::vec;
use alloc::vec::Vec;

use crate::estimate::mixing::{Batch, Scatter, Verdict};
use crate::{Real, Scalar};

/// How many standard errors the first half of the chains may lie from the whole in any one of many
/// coordinates.
const MAX_DRIFT: f64 = 5.0;

/// The finished batches of the log-density, and then of each coordinate.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Survey<F> {
    pub(crate) batches: u64,
    pub(crate) scatters: Vec<Scatter<F>>,
}

impl<F: Scalar> Survey<F> {
    fn add(&mut self, batches: u64, scatters: impl Iterator<Item = Scatter<F>>) {
        for (mine, theirs) in self.scatters.iter_mut().zip(scatters) {
            mine.merge(self.batches, &theirs, batches);
        }
        self.batches += batches;
    }
}

/// What one block, or several, show of how the chains mix.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mixing<F> {
    pub(crate) whole: Survey<F>,
    /// The first half of each chain.
    pub(crate) early: Survey<F>,
    /// False if the kernel comes from a tuning that did not settle.
    pub(crate) settled: bool,
}

impl<F: Scalar> Mixing<F> {
    pub(super) fn merge(&mut self, other: &Self) {
        for (mine, theirs) in [(&mut self.whole, &other.whole), (&mut self.early, &other.early)] {
            mine.add(theirs.batches, theirs.scatters.iter().copied());
        }
        self.settled &= other.settled;
    }

    pub(super) fn verdict(&self) -> Option<Verdict<F>> {
        let (log_density, coordinates) = self.whole.scatters.split_first()?;
        let mut verdict = Verdict::new(log_density, self.whole.batches);
        coordinates.iter().enumerate().for_each(|(index, x)| verdict.coordinate(index, x));
        Some(verdict)
    }

    pub(super) fn drifts(&self) -> bool {
        self.whole.scatters.iter().zip(&self.early.scatters).any(|(whole, early)| {
            let error = whole.between.sqrt() / F::from_count(self.whole.batches);
            // A running mean rounds at each batch.
            let rounding = F::epsilon() * F::lit(4.0) * whole.mean.abs();
            (early.mean - whole.mean).abs() > (error + rounding) * F::lit(MAX_DRIFT)
        })
    }
}

/// The open batch of each lane, and the finished ones of all.
pub(super) struct Monitor<R: Real> {
    open: Vec<Batch<R>>,
    pub(super) survey: Survey<R::Scalar>,
}

impl<R: Real> Monitor<R> {
    pub(super) fn new(dimension: usize) -> Self {
        let survey = Survey { batches: 0, scatters: vec![Scatter::zero(); 1 + dimension] };
        Self { open: vec![Batch::zero(); 1 + dimension], survey }
    }

    /// Adds a state to the open batches.
    #[inline(never)]
    pub(super) fn look(&mut self, coordinates: &[R], log_density: &R, weight: R::Scalar) {
        R::with_instructions(
            #[inline(always)]
            || {
                let values = core::iter::once(log_density).chain(coordinates);
                for (batch, &value) in self.open.iter_mut().zip(values) {
                    batch.add(value, weight);
                }
            },
        );
    }

    pub(super) fn end_batch(&mut self) {
        for lane in 0..R::WIDTH {
            self.survey.add(1, self.open.iter().map(|batch| batch.lane(lane)));
        }
        self.open.fill(Batch::zero());
    }
}
