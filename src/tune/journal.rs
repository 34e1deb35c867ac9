//! The values that a tuning has been given, from which it can be taken up again.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt::{self, Debug, Display};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rand_core::{Rng, SeedableRng};

use crate::Batched;
use crate::batch::{BatchError, BatchTarget, Erased, Evaluation};

/// The most numbers in a journal. Any later values are computed again.
const MAX_NUMBERS: usize = 1 << 22;
/// The values that a resumed tuning computes again, to see that the density has not changed.
const CHECKS: u32 = 4;

/// How far a [`Tuner`](super::Tuner) has come, and what its target has returned.
///
/// Tuning is deterministic, so those values are all that it needs to [resume](super::Tuner::resume).
/// With the feature `serde` a journal can be saved. It holds the first 2²² numbers, and none of a
/// traced target, which is computed again.
#[derive(Clone, Default, PartialEq)]
pub struct Journal {
    pub(crate) calls: u64,
    /// By a hash of each point: the bits of the log-density there, and of any gradient.
    pub(crate) entries: BTreeMap<u64, Vec<u64>>,
}

impl Journal {
    /// The density calls so far, those of any tuning that this one resumed included.
    pub fn calls(&self) -> u64 {
        self.calls
    }
}

impl Display for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tuning: {} density calls", self.calls)
    }
}

impl Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").field("calls", &self.calls).finish_non_exhaustive()
    }
}

/// A journal at work.
pub(super) struct Open {
    pub(super) journal: Journal,
    checks: u32,
    /// Whether a value that was computed again differed.
    pub(super) foreign: bool,
}

pub(super) struct Shared(Mutex<Open>);

impl Shared {
    pub(super) fn new(journal: Journal) -> Self {
        let checks = if journal.entries.is_empty() { 0 } else { CHECKS };
        Self(Mutex::new(Open { journal, checks, foreign: false }))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Open> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A target that looks in a journal first, and writes to it.
pub(super) struct Journaled<'a>(pub(super) Batched<'a, Vec<f64>>, pub(super) &'a Shared);

fn key(point: &[f64], with_gradient: bool) -> u64 {
    let mix =
        |hash: u64, x: &f64| rand_xoshiro::SplitMix64::seed_from_u64(hash ^ x.to_bits()).next_u64();
    point.iter().fold(with_gradient.into(), mix)
}

impl Journaled<'_> {
    /// `gradients` is empty if none are wanted.
    fn evaluate(
        &self,
        points: &[f64],
        values: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), BatchError> {
        let (Self(target, shared), d) = (self, self.dimension());
        let (wanted, width) = (!gradients.is_empty(), gradients.len() / values.len().max(1));
        let mut write = |index: usize, entry: &[u64]| {
            let places = core::iter::once(&mut values[index])
                .chain(&mut gradients[index * width..][..width]);
            places.zip(entry).for_each(|(place, &bits)| *place = f64::from_bits(bits));
        };
        let (mut missing, mut rows, mut open) = (Vec::new(), Vec::new(), shared.lock());
        for (index, point) in points.chunks(d).enumerate() {
            let (key, Open { journal, checks, .. }) = (key(point, wanted), &mut *open);
            match journal.entries.get(&key).filter(|entry| entry.len() == 1 + width) {
                Some(entry) if *checks == 0 || !f64::from_bits(entry[0]).is_finite() => {
                    write(index, entry)
                }
                known => {
                    *checks -= u32::from(known.is_some());
                    missing.push((index, key));
                    rows.extend_from_slice(point);
                }
            }
        }
        drop(open);

        let mut slopes = alloc::vec![0.0; missing.len() * width];
        let found = if wanted {
            target.values_with_gradients(&rows, &mut slopes)
        } else {
            target.values(&rows)
        };
        if found.contains(&f64::INFINITY) && target.has_failed() {
            return Err("the batch target failed".into());
        }
        let open = &mut *shared.lock();
        for (k, (index, key)) in missing.into_iter().enumerate() {
            let entry: Vec<u64> = found[k..=k]
                .iter()
                .chain(&slopes[k * width..][..width])
                .map(|x| x.to_bits())
                .collect();
            write(index, &entry);
            if open.journal.entries.len() * (1 + width) < MAX_NUMBERS {
                open.foreign |= open
                    .journal
                    .entries
                    .insert(key, entry.clone())
                    .is_some_and(|old| old[0] != entry[0]);
            }
        }
        Ok(())
    }
}

impl BatchTarget for Journaled<'_> {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn log_densities(&self, points: &[f64], values: &mut [f64]) -> Result<(), BatchError> {
        self.evaluate(points, values, &mut [])
    }

    fn has_gradient(&self) -> bool {
        self.0.has_gradient()
    }

    fn gradients(
        &self,
        points: &[f64],
        values: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), BatchError> {
        self.evaluate(points, values, gradients)
    }

    fn evaluation(&self) -> Evaluation {
        self.0.evaluation()
    }
}
