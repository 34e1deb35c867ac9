//! Modes that the chains of a tuning find, and a run from one start would not.

use regenmc::density::log_pdf::{cauchy, normal};

use super::*;

#[test]
fn chains_in_separate_modes_withhold_every_row() {
    let target: Target = &|x| {
        let modes = 0.3 * normal(x[1], -4.0, 0.5).exp() + 0.7 * normal(x[1], 4.0, 0.5).exp();
        normal(x[0], 0.1 * x[1].signum(), 1.0) + modes.ln()
    };
    for seed in 0..3 {
        let frozen = Tuning::random_walk(target, vec![0.0; 2]).seed(seed).freeze().unwrap();
        assert!(!frozen.settled);
        assert!(frozen.run().means().unwrap().means.iter().all(|(_, row)| row.error.is_err()));
    }
}

#[test]
fn strays_in_a_heavy_tail_are_no_mode() {
    let target: Target = &|x| normal(x[0], 0.0, 1.0) + cauchy(x[1], 0.0, 1.0);
    for seed in 0..20 {
        assert!(Tuning::random_walk(target, vec![0.0; 2]).seed(seed).freeze().unwrap().settled);
    }
}
