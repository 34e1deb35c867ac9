//! The twenty modes of Liang and Wong (2001): equal weights, each N(mean, 0.1²·I), normalised.
//!
//! Exactly, E[x1] = 4.478, E[x2] = 4.905, E[x1²] = 25.60468, E[x2²] = 33.91964 and log Z = 0.

use std::f64::consts::TAU;

use regenmc::kernel::Then;
use regenmc::{Compose, Density, Error, MetropolisHastings, RandomWalk, Real, Teleport, Uniform};

#[rustfmt::skip]
pub const MEANS: [[f64; 2]; 20] = [
    [2.18, 5.76], [8.67, 9.59], [4.24, 8.48], [8.41, 1.68], [3.93, 8.82],
    [3.25, 3.47], [1.70, 0.50], [4.59, 5.60], [6.91, 5.81], [6.87, 5.40],
    [5.41, 2.65], [2.70, 7.88], [4.98, 3.70], [1.14, 2.39], [8.33, 9.50],
    [4.93, 1.50], [1.83, 0.09], [2.26, 0.31], [5.54, 6.86], [1.69, 8.11],
];
const VARIANCE: f64 = 0.01;

/// The corners of a box that holds every mode.
pub const LOW: [f64; 2] = [-1.0; 2];
pub const HIGH: [f64; 2] = [11.0; 2];

/// The names of the first four quantities of `regenmc::run::Coordinates`.
pub const NAMES: [&str; 4] = ["x1", "x2", "x1^2", "x2^2"];

#[derive(Clone, Copy, Debug)]
pub struct TwentyModes;

impl Density<[f64; 2]> for TwentyModes {
    fn log_density<R: Real<Scalar = f64>>(&self, &[x, y]: &[R; 2]) -> R {
        let mut nearest = R::lit(f64::INFINITY);
        for [a, b] in MEANS {
            nearest = nearest.min((x - a).square() + (y - b).square());
        }
        // Relative to the largest term, so that the sum cannot underflow.
        let mut sum = R::lit(0.0);
        for [a, b] in MEANS {
            sum += ((nearest - ((x - a).square() + (y - b).square())) * (0.5 / VARIANCE)).exp();
        }
        (sum * (1.0 / (20.0 * TAU * VARIANCE))).ln() - nearest * (0.5 / VARIANCE)
    }
}

pub type P0 = MetropolisHastings<RandomWalk>;
pub type P2 = Then<P0, Teleport<Uniform<[f64; 2]>>>;

/// A random walk that suits one mode.
pub fn p0() -> Result<P0, Error> {
    Ok(MetropolisHastings::new(RandomWalk::new(0.16)?))
}

/// That walk, and then a teleport from anywhere in the box. The mean tour is 78 steps.
pub fn p2() -> Result<P2, Error> {
    Ok(p0()?.then(Teleport::new(Uniform::new(LOW, HIGH)?, 3.77)?))
}
