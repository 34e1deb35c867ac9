//! Sensor positions: the model of Ihler et al. (2005), with the simulated data of Tak, Meng and
//! van Dyk (2018). Two of six sensors in the plane are known, and the rest have N(0, 10²) priors. A
//! pair at distance d is observed with probability exp(−d²/(2·0.3²)), and then reads N(d, 0.02²).
//!
//! By importance sampling, log Z = −37.930 ± 0.003, E[x1] = 0.279 ± 0.001, E[y1] = 0.740 ± 0.001
//! and E[x4] = 0.408 ± 0.003.

use std::f64::consts::TAU;

use regenmc::{Density, Real};

const KNOWN: [[f64; 2]; 2] = [[0.5, 0.3], [0.3, 0.7]];
/// Two sensors, counted from 0, and their reading.
const OBSERVED: [(usize, usize, f64); 7] = [
    (0, 3, 0.9266),
    (0, 4, 0.6103),
    (0, 5, 0.3631),
    (1, 2, 0.2970),
    (1, 3, 0.8524),
    (2, 4, 0.2995),
    (2, 5, 0.5656),
];
const UNOBSERVED: [(usize, usize); 7] = [(0, 1), (0, 2), (1, 4), (1, 5), (2, 3), (3, 4), (3, 5)];
const RANGE: f64 = 0.3;
const NOISE: f64 = 0.02;

pub const LOW: [f64; 8] = [-1.0; 8];
pub const HIGH: [f64; 8] = [2.0; 8];
pub const NAMES: [&str; 8] = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"];

pub struct Sensors;

impl Density<[f64; 8]> for Sensors {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &[R; 8]) -> R {
        let mut at = [
            [x[0], x[1]],
            [x[2], x[3]],
            [x[4], x[5]],
            [x[6], x[7]],
            [R::lit(0.0); 2],
            [R::lit(0.0); 2],
        ];
        (at[4], at[5]) = (KNOWN[0].map(R::lit), KNOWN[1].map(R::lit));
        let squared =
            |i: usize, j: usize| (at[i][0] - at[j][0]).square() + (at[i][1] - at[j][1]).square();
        let decay = -0.5 / (RANGE * RANGE);

        let normaliser = -8.0 * (10.0 * TAU.sqrt()).ln() - 7.0 * (NOISE * TAU.sqrt()).ln();
        let mut sum = x.iter().fold(R::lit(normaliser), |sum, x| sum - x.square() * 0.005);
        for (i, j, reading) in OBSERVED {
            let squared = squared(i, j);
            sum += squared * decay - (squared.sqrt() - reading).square() * (0.5 / (NOISE * NOISE));
        }
        let mut unseen = R::lit(1.0);
        for (i, j) in UNOBSERVED {
            unseen *= -(squared(i, j) * decay).exp_m1();
        }
        sum + unseen.ln()
    }
}
