//! Locates a device from noisy ranges to two beacons, in metres.
//!
//! The beacons lie on the x axis, so the ranges fit a point and its mirror image equally well. Only
//! the previous fix favours one side, and a random walk alone would stay on the side where it began.

use regenmc::rand_core::Rng;
use regenmc::{Chain, ChainError, Density, Estimate, Estimator, Real, Tours};

use crate::tuned;

/// East and north.
pub type Point = [f32; 2];

/// Each beacon's x, and the range measured to it.
const READINGS: [(f32, f32); 2] = [(-3.0, 6.1), (3.0, 4.4)];
const RANGE_SD: f32 = 0.25;
const PREVIOUS_FIX: Point = [0.0, 1.5];
const DRIFT_SD: f32 = 4.0;

/// Enough for the probability of a side to within 0.01.
pub const TOURS: u64 = 10_000;
/// The most steps of a tour, and the most draws for the first landing.
const LIMIT: u32 = 10_000;

/// The posterior of the device's position.
#[derive(Clone, Copy, Debug)]
pub struct Posterior;

impl Density<Point, f32> for Posterior {
    fn log_density<R: Real<Scalar = f32>>(&self, &[x, y]: &[R; 2]) -> R {
        let drift = (x - PREVIOUS_FIX[0]).square() + (y - PREVIOUS_FIX[1]).square();
        let mut sum = drift * (-0.5 / (DRIFT_SD * DRIFT_SD));
        for &(beacon, range) in &READINGS {
            let distance = ((x - beacon).square() + y.square()).sqrt();
            sum += (distance - range).square() * (-0.5 / (RANGE_SD * RANGE_SD));
        }
        sum
    }
}

/// The tours of the posterior under the tuned P₂, with a generator `G` and two quantities `H`.
pub type Started<G, H> =
    Result<Tours<Chain<Posterior, tuned::Kernel, Point, G, f32>, H, 2, f32>, ChainError<Point>>;

/// Checks the parameters in flash and finds the first landing.
pub fn start<G: Rng>(rng: G) -> Started<G, impl Fn(&Point) -> [f32; 2]> {
    let quantities = |&[x, y]: &Point| [if y > 0.0 { 1.0 } else { 0.0 }, x];
    Chain::new(Posterior, tuned::kernel()?, PREVIOUS_FIX, rng)?.tours_with_limit(LIMIT, quantities)
}

/// What the tours say of the position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix {
    /// The probability that the device is north of the beacons.
    pub north: Estimate<f32>,
    /// The mean of x.
    pub x: Estimate<f32>,
    /// log Z, which is low if the ranges contradict each other or the previous fix.
    pub log_evidence: Option<Estimate<f32>>,
}

impl Fix {
    /// Reads the estimates of the chain from [`start`].
    pub fn new(estimator: &Estimator<2, f32>) -> Self {
        let [north, x] = estimator.means();
        Self { north, x, log_evidence: estimator.log_evidence() }
    }
}
