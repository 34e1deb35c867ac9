//! The draws of the workload `D5`.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use regenmc::Generator;
use regenmc::estimate::Draws;

/// Four chains of two columns, each with autocorrelation 0.9.
pub fn autoregressive(length: usize) -> Draws<f64> {
    let mut rng = Generator::seed_from_u64(1);
    let mut draws = Draws::numbered(2).unwrap();
    for _ in 0..4 {
        draws.add_chain();
        let mut state = [0.0; 2];
        for _ in 0..length {
            state = state.map(|x| 0.9 * x + rng.sample::<f64, _>(StandardNormal));
            draws.push(&state).unwrap();
        }
    }
    draws
}
