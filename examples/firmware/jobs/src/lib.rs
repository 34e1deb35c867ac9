//! What the firmware computes. Nothing here knows of a board, so the host runs and tests it too.
#![no_std]
#![forbid(unsafe_code)]

pub mod beacons;
pub mod machine;
pub mod tuned;

use beacons::{Fix, Point, Posterior, ROUTE};
use regenmc::{ChainError, rand_core::SeedableRng};

/// A generator that suits 32-bit processors.
pub type Generator = rand_xoshiro::Xoshiro128PlusPlus;

/// The generator of a seed.
pub fn generator(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

/// The results of the jobs.
#[derive(Debug, PartialEq)]
pub struct Results {
    /// Where the device is at each point of its route.
    pub fixes: [Option<Fix>; ROUTE.len()],
    /// How the machine behaves.
    pub model: machine::Model,
}

impl Results {
    /// Runs each job to its end with no ticks, and each fix with that many `tours`.
    pub fn in_one_go(tours: u64) -> Result<Self, ChainError<Point>> {
        let (mut radio, mut fixes) = (generator(3), [None; ROUTE.len()]);
        let mut locator = beacons::locator(beacons::search()?, generator(1));
        for (fix, position) in fixes.iter_mut().zip(ROUTE) {
            locator.retarget(Posterior::measured_at(position, &mut radio));
            while !locator.advance(u32::MAX, tours)? {}
            *fix = Some(Fix::new(&locator));
        }
        let mut watcher = machine::Watcher::new()?;
        machine::readings(generator(2)).try_for_each(|state| watcher.push(state))?;
        Ok(Self { fixes, model: watcher.model()? })
    }

    /// The bits of every number.
    pub fn bits(&self) -> impl Iterator<Item = u32> {
        self.fixes.into_iter().flatten().flat_map(Fix::bits).chain(self.model.bits())
    }
}
