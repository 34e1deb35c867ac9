//! Acceptance rules are balanced probabilities, and the draws that they meet are in range.
#![no_main]

use regenmc::check::{self, Bytes};
use regenmc::kernel::{Acceptance, Barker, Metropolis};
use regenmc::{Noise, Scalar};
use regenmc_fuzz::{Number, in_both_floats};

in_both_floats!(Number, run);

fn run<F: Scalar>(log_ratio: &Number, mut rng: Bytes) {
    let log_ratio: F = log_ratio.get();
    let (metropolis, barker) =
        (Metropolis.log_probability(log_ratio), Barker.log_probability(log_ratio));
    if log_ratio.is_nan() {
        assert!(metropolis.is_nan() && barker.is_nan(), "a rule hides a NaN");
    } else {
        check::balance(&Metropolis, log_ratio).unwrap();
        check::balance(&Barker, log_ratio).unwrap();
        assert!(barker <= metropolis && metropolis <= F::lit(0.0));
    }

    let [uniform, exponential, normal]: [F; 3] = [rng.uniform(), rng.exponential(), rng.normal()];
    assert!(F::lit(0.0) < uniform && uniform < F::lit(1.0), "uniform draw {uniform:?}");
    assert!(F::lit(0.0) < exponential && exponential.is_finite() && normal.is_finite());
}
