//! Locates a moving device from noisy ranges to two beacons, in metres.
//!
//! The beacons lie on the x axis, so the ranges fit a point and its mirror image equally well. Only
//! the prior favours one side, and a random walk alone would stay on the side where it began.

use regenmc::embedded::{Search, Tracker};
use regenmc::rand_core::Rng;
use regenmc::{Density, Error, Estimate, Noise, Real};

/// East and north.
pub type Point = [f32; 2];

/// Each beacon's x.
const BEACONS: [f32; 2] = [-3.0, 3.0];
const RANGE_SD: f32 = 0.25;
/// The device is mostly about this far from its dock.
const DOCK: Point = [0.0, 1.5];
const ROAM_SD: f32 = 4.0;

/// Where the device is at each fix, which the tracker does not see.
pub const ROUTE: [Point; 3] = [[1.5, 4.1], [-0.5, 2.5], [-2.5, -4.5]];
/// Enough for the probability of a side to have a standard error of 0.005.
pub const TOURS: u64 = 13_000;

/// The posterior of the device's position.
#[derive(Clone, Copy, Debug)]
pub struct Posterior {
    /// The range measured to each beacon.
    pub ranges: [f32; 2],
}

impl Posterior {
    /// The readings for which the kernel in `tuned` was made.
    pub const SURVEYED: Self = Self { ranges: [6.1, 4.4] };

    /// Stands in for the radio of a device at this position.
    pub fn measured_at([x, y]: Point, rng: &mut impl Noise<f32>) -> Self {
        let distance = |beacon: f32| ((x - beacon).square() + y.square()).sqrt();
        Self { ranges: BEACONS.map(|beacon| distance(beacon) + RANGE_SD * rng.normal()) }
    }
}

impl Density<Point, f32> for Posterior {
    fn log_density<R: Real<Scalar = f32>>(&self, &[x, y]: &[R; 2]) -> R {
        let roamed = (x - DOCK[0]).square() + (y - DOCK[1]).square();
        let mut sum = roamed * (-0.5 / (ROAM_SD * ROAM_SD));
        for (&beacon, &range) in BEACONS.iter().zip(&self.ranges) {
            let distance = ((x - beacon).square() + y.square()).sqrt();
            sum += (distance - range).square() * (-0.5 / (RANGE_SD * RANGE_SD));
        }
        sum
    }
}

/// Whether a position is north of the beacons, and its x.
pub fn quantities(&[x, y]: &Point) -> [f32; 2] {
    [if y > 0.0 { 1.0 } else { 0.0 }, x]
}

/// A tracker in two dimensions for two quantities, with a generator `G`.
pub type Locator<G> = Tracker<Posterior, G, fn(&Point) -> [f32; 2], 2, 2, f32>;

/// Where the device may be.
pub fn search() -> Result<Search<2, f32>, Error> {
    Search::in_box([-10.0; 2], [10.0; 2])
}

/// A locator that waits for its first ranges.
pub fn locator<G: Rng>(search: Search<2, f32>, rng: G) -> Locator<G> {
    Tracker::new(Posterior::SURVEYED, search, rng, quantities)
}

/// What one set of ranges says of the position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix {
    /// The probability that the device is north of the beacons.
    pub north: Estimate<f32>,
    /// The mean of x.
    pub x: Estimate<f32>,
    /// log Z, which is low if the ranges contradict each other or the prior.
    pub log_evidence: Option<Estimate<f32>>,
}

impl Fix {
    /// Reads the estimates of a locator that has finished.
    pub fn new(locator: &Locator<impl Rng>) -> Self {
        let [north, x] = locator.means();
        Self { north, x, log_evidence: locator.log_evidence() }
    }

    /// The bits of every number.
    pub fn bits(self) -> impl Iterator<Item = u32> {
        let estimates = [self.north, self.x].into_iter().chain(self.log_evidence);
        estimates.flat_map(|e| [e.value, e.error.unwrap_or(-1.0)]).map(f32::to_bits)
    }
}
