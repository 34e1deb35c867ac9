//! Laws, models and their posteriors, against exact answers.
//!
//! `laws_reference.py` writes the tables of figures from SciPy, mpmath and ArviZ.

mod bad_input;
mod checks;
mod controls;
mod draws;
mod laws;
mod posteriors;
mod recipes;
#[path = "../results/table.rs"]
mod table;

use regenmc::model::Posterior;
use regenmc::{Estimate, Generator, rand_core::SeedableRng};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The tests compare some 200 estimates, so at this many errors one fails by chance once in 700.
const ERRORS: f64 = 4.5;

#[track_caller]
fn assert_estimate(name: &str, estimate: Estimate, exact: f64) {
    let error = estimate.error.unwrap_or_else(|reason| panic!("{name}: {reason}"));
    assert!((estimate.value - exact).abs() <= ERRORS * error, "{name}: {estimate:?} for {exact}");
}

/// Checks some means and the log evidence.
#[track_caller]
fn assert_exact(posterior: &Posterior, means: &[(&str, f64)], log_evidence: f64) {
    println!("{posterior}");
    for &(name, exact) in means {
        assert_estimate(name, posterior.get(name).unwrap().mean, exact);
    }
    assert_estimate("log_evidence", posterior.log_evidence().unwrap(), log_evidence);
}

fn rng(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}
