//! What the firmware computes. Nothing here knows of a board, so the host runs and tests it too.
#![no_std]
#![forbid(unsafe_code)]

pub mod beacons;
pub mod machine;
mod tuned;

use regenmc::discrete::{self, Counts};
use regenmc::{ChainError, rand_core::SeedableRng};

/// A generator that suits 32-bit processors.
pub type Generator = rand_xoshiro::Xoshiro128PlusPlus;

/// The generator of a seed.
pub fn generator(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

/// Why a job stopped.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The sampler failed.
    #[error("locating the device: {0}")]
    Beacons(#[from] ChainError<beacons::Point>),
    /// The counts or the fit failed.
    #[error("learning the machine: {0}")]
    Machine(#[from] discrete::Error),
}

/// The results of the jobs.
#[derive(Debug, PartialEq)]
pub struct Results {
    /// Where the device is.
    pub fix: beacons::Fix,
    /// How the machine behaves.
    pub model: machine::Model,
}

impl Results {
    /// Runs each job to its end, with no ticks.
    pub fn in_one_go() -> Result<Self, Failure> {
        let fix = beacons::Fix::new(beacons::start(generator(1))?.run(beacons::TOURS)?);
        let mut counts = Counts::fixed();
        machine::readings(generator(2)).try_for_each(|state| counts.push(state))?;
        Ok(Self { fix, model: machine::Model::new(&counts)? })
    }

    /// The bits of every number.
    pub fn bits(&self) -> impl Iterator<Item = u32> {
        let beacons::Fix { north, x, log_evidence } = self.fix;
        let estimates = [north, x].into_iter().chain(log_evidence);
        let fix = estimates.flat_map(|e| [e.value, e.error.unwrap_or(-1.0)]);
        let model = self.model.transitions.into_iter().flatten().chain(self.model.shares);
        fix.chain(model).map(f32::to_bits)
    }
}
