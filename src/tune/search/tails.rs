//! Clusters for where tours would be long.
//!
//! With w = π/φ, the law π·w² has its mass on the states of long tours. A population tempered to it
//! finds them, however rare they are under π, and draws around it tell how much of π they hold.

use alloc::vec;
use alloc::vec::Vec;

use libm::exp;
use rand_core::Rng;

use super::{Jumps, Search};
use crate::tune::TuneError;
use crate::tune::climb::Known;
use crate::tune::em::Cloud;
use crate::tune::population::{Population, Powers};
use crate::tune::probe::{Failure, Probe, Streams};

/// The share of the planned calls for one pass, and the sweeps that it takes.
const PASS: f64 = 0.07;
const SWEEPS: f64 = 80.0;
const MAX_PASSES: usize = 12;
/// The stages that a pass stays at π·w², so that the population can creep along a narrowing tail.
const CREEP: usize = 4;
/// Where log w is above this, a region is neglected: a run may never land in it.
const NEGLECTED: f64 = 5.0;
/// Missing this much of the target moves an estimate by less than its error.
const NEGLIGIBLE_MASS: f64 = 2e-4;
/// After so much was missed, one pass that finds nothing is not believed.
const ALARMING_MASS: f64 = 2e-2;

impl Search<'_> {
    /// Refits for the points at which tours were long, and for any new mode above them.
    pub(in crate::tune) fn mend(&mut self, points: Vec<f64>) -> Result<(), Failure> {
        let stuck = Population::at(points, &mut self.probe)?;
        let known = Known { fit: &self.fit, log_z: self.log_z };
        let found = known.climb(stuck.clone(), &mut self.probe)?;
        self.adopt(found)?;
        self.cover_tails(stuck)
    }

    /// Adds clusters until the reference neglects next to none of the target. The search for such
    /// places starts from the population and from `front`.
    pub(super) fn cover_tails(&mut self, mut front: Population) -> Result<(), Failure> {
        let (mut neglected, mut clean_passes_due) = (0.0, 1);
        for _ in 0..MAX_PASSES {
            match self.pass(&mut front)? {
                Some(mass) => neglected = mass,
                // What was missed between bells is a bell, which the last pass covered whole.
                None if !self.in_pieces => return Ok(()),
                None => {}
            }
            if neglected > ALARMING_MASS {
                clean_passes_due = 2;
            } else if neglected <= NEGLIGIBLE_MASS {
                clean_passes_due -= 1;
            }
            if clean_passes_due == 0 {
                return Ok(());
            }
        }
        // A run might see no long tour at all, and then report the rest with confidence.
        Err(TuneError::NoReference)
    }

    /// Adds clusters where tours are long, and returns the mass that was neglected before, if the
    /// calls were enough to tell. It leaves in `front` the points that it reached.
    fn pass(&mut self, front: &mut Population) -> Result<Option<f64>, Failure> {
        // The usual share is too few members in one or two dimensions.
        let calls = (PASS * self.planned).max((0.2 * self.planned).min(20_000.0));
        let (d, size) =
            (self.probe.dimension, ((calls / SWEEPS) as usize).min(self.population.len()));
        let budget = self.spare().clamp(0.0, 3.0 * calls) as u64;
        if size < 4 * (d + 2) || (budget as f64) < calls {
            return Ok(None);
        }
        let tilt = Some((self.reference().map_err(|_| TuneError::NoReference)?, self.log_z));
        let streams = Streams::new(self.probe.streams.generator().next_u64());
        let probe = Probe { streams, calls: 0, budget, tilt, ..self.probe };
        let mut population = self.population.thinned(size);
        population.extend(front, 0..front.len());
        population.rebase(&probe);
        let (fit, base, whole) = (self.fit.clone(), self.base.clone(), self.whole.clone());
        let mut copy = Search { probe, population, fit, base, whole, tails: Vec::new(), ..*self };
        let outcome = copy.tilt(calls);
        self.probe.calls += copy.probe.calls;
        let neglected = match outcome {
            Err(TuneError::Budget { .. }) => None,
            outcome => Some(outcome?),
        };

        let Search { population, mut fit, .. } = copy;
        let weight = 1.0 / population.len() as f64;
        fit.improve(&Cloud::new(d, population.rows().map(|row| (row, weight))), 3);
        self.tails.extend(fit.evened(0.3).clusters.iter().map(|cluster| cluster.widened(1.3)));
        *front = population.thinned(size / 4);
        Ok(neglected)
    }

    /// Takes the population to π·w² in about `calls`, and returns the neglected mass.
    fn tilt(&mut self, calls: f64) -> Result<f64, Failure> {
        self.temper([Powers::TARGET, Powers::TILTED], 0.5 * calls, 4.0)?;
        let size = self.population.len();
        let (even, mut most) = (vec![1.0 / size as f64; size], 0.0_f64);
        for _ in 0..CREEP {
            let jumps = self.stage(Powers::TILTED, &even, 0.6 * calls / CREEP as f64)?;
            most = most.max(self.neglected(&jumps));
        }
        Ok(most)
    }

    /// The neglected mass, by importance sampling.
    fn neglected(&self, (draws, log_draws): &Jumps) -> f64 {
        let weight = |i: usize| exp(draws.log_target[i] - self.log_z - log_draws[i]);
        let inside = (0..draws.len()).filter(|&i| draws.log_base[i] > NEGLECTED);
        inside.map(weight).sum::<f64>() / draws.len() as f64
    }
}
