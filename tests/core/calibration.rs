//! 95% intervals cover 95% of the time.

use regenmc::*;

use crate::models::*;

pub const SEEDS: u64 = 1000;

/// A unimodal, a bimodal and a bounded target, with a step and a reference for each.
pub fn problems<F: Scalar>(c_over_z: f64) -> [(Line, P2<F>); 3] {
    [
        (GAUSS, 2.0, student(0.0, 1.0)),
        (Line::Bimodal, 1.0, student(0.0, 4.0)),
        (Line::Beta, 0.3, uniform(0.0, 1.0)),
    ]
    .map(|(target, step, law)| (target, p2(step, law, target.truth()[2] + libm::log(c_over_z))))
}

/// Of one estimate over many seeds, how often it had an interval and how often that missed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub shown: u64,
    pub missed: u64,
}

impl Coverage {
    pub fn of<F: Scalar>(target: Line, run: impl Fn(u64) -> Vec<Estimate<F>>) -> [Self; 3] {
        let mut rows = [Self::default(); 3];
        for seed in 0..SEEDS {
            for ((row, estimate), truth) in rows.iter_mut().zip(run(seed)).zip(target.truth()) {
                if let Ok((low, high)) = estimate.interval() {
                    row.shown += 1;
                    row.missed += u64::from(truth < low.as_f64() || high.as_f64() < truth);
                }
            }
        }
        rows
    }

    /// Whether most seeds show an interval, and 5% of those miss.
    pub fn is_nominal(self) -> bool {
        self.shown > SEEDS / 2 && self.excess(self.shown).abs() <= 1.0
    }

    /// The misses beyond 5% of `runs`, in units of a band of four binomial standard deviations.
    pub fn excess(self, runs: u64) -> f64 {
        (self.missed as f64 - 0.05 * runs as f64) / (4.0 * libm::sqrt(0.05 * 0.95 * runs as f64))
    }
}

fn assert_nominal<F: Scalar>(problem: usize, c_over_z: f64) {
    let (target, kernel) = problems::<F>(c_over_z)[problem];
    let rows = Coverage::of(target, |seed| by_tours(target, kernel, 2000, seed).unwrap().into());
    assert!(rows.iter().all(|row| row.is_nominal()), "{rows:?}");
}

#[test]
fn unimodal_with_c_too_large() {
    assert_nominal::<f32>(0, 5.0);
}

#[test]
fn bimodal_with_c_right() {
    assert_nominal::<f64>(1, 1.0);
}

#[test]
fn bounded_with_c_too_small() {
    assert_nominal::<f64>(2, 0.2);
}

#[test]
fn the_band_rejects_error_bars_that_are_a_fifth_too_small_or_half_too_large() {
    let (target, kernel) = problems::<f64>(1.0)[0];
    let runs: Vec<_> =
        (0..SEEDS).map(|seed| by_tours(target, kernel, 2000, seed).unwrap()).collect();
    for factor in [0.8, 1.0, 1.5] {
        let scaled = |mut estimate: Estimate| {
            estimate.error = estimate.error.map(|error| error * factor);
            estimate
        };
        let rows = Coverage::of(target, |seed| runs[seed as usize].map(scaled).into());
        assert!(rows.iter().all(|row| row.is_nominal() == (factor == 1.0)), "{factor}: {rows:?}");
    }
}
