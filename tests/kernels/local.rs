//! Local moves, on the Ising model and on a real vector.

use rand::RngExt;
use regenmc::check;
use regenmc::kernel::{Local, LocalDensity};
use regenmc::proposal::LocalProposal;
use regenmc::rand_core::Rng;
use regenmc::{Chain, ChainError, Defect, Density, Noise, Real, Run, Scalar};

use crate::lattice::{Flip, Ising, Lattice};
use crate::models::Model;
use crate::{SIGMAS, assert_covers, rng, score};

fn exact_matrix<F: Scalar>() {
    let states: Vec<_> = (0..16).map(|bits| Lattice::new(2, |i| bits >> i & 1 == 1)).collect();
    let matrix =
        check::transitions::<_, _, F>(&Ising { beta: 0.2 }, &Local::new(Flip), &states).unwrap();
    matrix.reversibility().unwrap();
    // One flip of four, which turns four bonds.
    assert!((matrix.rows()[0][1] - (-1.6_f64).exp() / 4.0).abs() < matrix.tolerance());
}

#[test]
fn flips_are_exactly_reversible() {
    exact_matrix::<f32>();
    exact_matrix::<f64>();
}

#[test]
fn a_small_lattice_agrees_with_enumeration() {
    for beta in [0.1, 0.44] {
        let (ising, kernel) = (Ising { beta }, Local::new(Flip).sweep(16).unwrap());
        let run = Run::batch_means(ising, kernel, Lattice::new(4, |_| true)).steps(100_000);
        let report = run.estimate(["energy", "magnetisation"], Lattice::observe).unwrap();
        let estimates = [report.means[0].1, report.means[1].1];
        assert_covers(&estimates, &ising.enumerate());
        assert!(score(estimates[0], Ising { beta: beta + 0.02 }.enumerate()[0]) > SIGMAS);
    }
}

#[test]
fn the_cache_does_not_drift_in_single_precision() {
    let (ising, start) = (Ising { beta: 0.31 }, Lattice::new(128, |i| i % 3 == 0));
    let kernel = Local::new(Flip).sweep(1000).unwrap();
    let mut chain = Chain::<_, _, _, _, f32>::new(ising, kernel, start, rng(1)).unwrap();
    for _ in 0..1500 {
        chain.step().unwrap();
        let fresh = -0.31 * 128.0 * 128.0 * chain.state().observe()[0];
        // A few units in the last place, after some 800,000 additions.
        assert!((f64::from(chain.log_density()) - fresh).abs() < 1e-3);
    }
    // The start, and each power of two among the accepted moves.
    assert_eq!(chain.counts().density_calls, u64::from(chain.counts().accepted.ilog2()) + 2);
}

/// Multiplies one coordinate by a log-normal factor, and states this multiple of its correction.
struct Rescale(f64);

impl LocalProposal<Vec<f64>> for Rescale {
    type Move = (usize, f64);

    fn propose(&self, x: &Vec<f64>, rng: &mut impl Rng) -> (Self::Move, f64) {
        let (index, log_factor): (_, f64) = (rng.random_range(0..x.len()), rng.normal());
        ((index, x[index] * log_factor.exp()), self.0 * log_factor)
    }

    fn apply(&self, x: &mut Vec<f64>, (index, value): Self::Move) {
        x[index] = value;
    }
}

/// Independent exponentials, which state this multiple of their change.
struct Exponentials(f64);

impl Density<Vec<f64>> for Exponentials {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        Model::Exponential.log_density(x)
    }
}

impl LocalDensity<Vec<f64>, (usize, f64)> for Exponentials {
    fn change(&self, x: &Vec<f64>, &(index, value): &(usize, f64)) -> f64 {
        self.0 * (x[index] - value)
    }
}

#[test]
fn a_vector_moves_in_lanes_with_its_correction() {
    let kernel = |correction| Local::new(Rescale(correction)).sweep(3).unwrap();
    check::cache(&Exponentials(1.0), &kernel(1.0), vec![1.0; 3], rng(2), 300).unwrap();
    check::lanes(&Exponentials(1.0), &kernel(1.0), vec![1.0; 3], rng(2), 30).unwrap();
    let run = |change, correction| {
        Run::batch_means(Exponentials(change), kernel(correction), vec![1.0; 3])
            .steps(100_000)
            .means()
    };
    let means: Vec<_> = run(1.0, 1.0).unwrap().rows().map(|row| row.1).collect();
    assert_covers(&means, &[1.0; 3]);
    assert!(score(run(1.0, 0.8).unwrap().means[0].1, 1.0) > SIGMAS);
    assert!(matches!(run(0.9, 1.0), Err(ChainError::Defect { defect: Defect::Change, .. })));
}

#[test]
fn a_wrong_change_is_an_error_at_once() {
    for change in [0.5, f64::NAN] {
        let kernel = Local::new(Rescale(1.0));
        let mut chain = Chain::new(Exponentials(change), kernel, vec![1.0; 3], rng(3)).unwrap();
        let error = chain.by_ref().take(10).find_map(Result::err).unwrap();
        assert!(matches!(error, ChainError::Defect { defect: Defect::Change, .. }));
        assert_eq!(chain.log_density(), Exponentials(1.0).log_density::<f64>(chain.state()));
    }
    assert!(Local::new(Flip).sweep(0).is_err());
}

#[cfg(feature = "serde")]
#[test]
fn a_checkpoint_keeps_what_the_sum_rounded_off() {
    let (ising, start) = (Ising { beta: 0.31 }, Lattice::new(32, |_| true));
    let kernel = Local::new(Flip).sweep(100).unwrap();
    let mut chain = Chain::<_, _, _, _, f32>::new(ising, kernel, start, rng(4)).unwrap();
    let mut resumed = chain.clone();
    for _ in 0..200 {
        resumed.restore(resumed.checkpoint().unwrap()).unwrap();
        assert_eq!(resumed.step(), chain.step());
        assert_eq!(resumed.log_density(), chain.log_density());
    }
}
