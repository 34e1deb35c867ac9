//! The results that the firmware must reproduce, checked against exact ones.

use std::cell::Cell;
use std::convert::Infallible;

use jobs::beacons::{self, Fix, Posterior};
use jobs::{Results, generator, machine};
use regenmc::rand_core::{Rng, TryRng, utils};
use regenmc::{Density, Estimate};

/// P(north), the mean of x and log Z, by the midpoint rule. Cells are a fifth of the posterior's
/// width, so its error is that of rounding.
fn quadrature() -> [f64; 3] {
    const CELL: f64 = 0.04;
    let axis = || (-300..300).map(|i| (f64::from(i) + 0.5) * CELL);
    let (mut mass, mut north, mut moment) = (0.0, 0.0, 0.0);
    for (x, y) in axis().flat_map(|x| axis().map(move |y| (x, y))) {
        let density = f64::from(Posterior.log_density::<f32>(&[x as f32, y as f32])).exp();
        mass += density;
        north += if y > 0.0 { density } else { 0.0 };
        moment += x * density;
    }
    [north / mass, moment / mass, (mass * CELL * CELL).ln()]
}

/// Whether `exact` is within four standard errors.
fn covers(estimate: Estimate<f32>, exact: f64) -> bool {
    (f64::from(estimate.value) - exact).abs() < 4.0 * f64::from(estimate.error.unwrap())
}

#[test]
fn the_fix_agrees_with_quadrature() {
    let Results { fix, .. } = Results::in_one_go().unwrap();
    let [north, x, log_evidence] = quadrature();
    assert!(covers(fix.north, north), "{fix:?}, not {north}");
    assert!(covers(fix.x, x), "{fix:?}, not {x}");
    assert!(covers(fix.log_evidence.unwrap(), log_evidence), "{fix:?}, not {log_evidence}");
    // The error bar is narrow enough to expose a sampler that treats the sides alike.
    assert!(!covers(fix.north, 0.5));
}

#[test]
fn the_model_agrees_with_the_machine() {
    let model = Results::in_one_go().unwrap().model;
    // The solution of πP = π.
    let shares = [9.0 / 31.0, 20.0 / 31.0, 2.0 / 31.0];
    for (from, row) in machine::TRUTH.iter().enumerate() {
        let visits = shares[from] * machine::READINGS as f32;
        for (p, estimate) in row.iter().zip(model.transitions[from]) {
            assert!((estimate - p).abs() <= 4.0 * (p * (1.0 - p) / visits).sqrt(), "{model:?}");
        }
        let inflow: f32 = (0..3).map(|x| model.shares[x] * model.transitions[x][from]).sum();
        assert!((inflow - model.shares[from]).abs() < 4.0 * f32::EPSILON, "{model:?}");
    }
    assert!((model.shares.iter().sum::<f32>() - 1.0).abs() < 4.0 * f32::EPSILON);
}

#[test]
fn ticks_of_any_length_give_the_same_bits() {
    let whole = Results::in_one_go().unwrap().fix;
    for steps in [1, 7, 1000] {
        let mut tours = beacons::start(generator(1)).unwrap();
        while !tours.advance(steps, beacons::TOURS).unwrap() {}
        assert_eq!(Fix::new(tours.estimator()), whole);
    }
}

/// A broken generator, which repeats three words and counts its calls.
struct Stuck<'a> {
    words: &'a Cell<[u32; 3]>,
    calls: &'a Cell<usize>,
}

impl TryRng for Stuck<'_> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.words.get()[self.calls.replace(self.calls.get() + 1) % 3])
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

#[test]
fn a_step_is_bounded_whatever_the_generator_gives() {
    // The most words of a normal, an exponential and a gamma draw, and then of a step.
    let (normal, exponential) = (64, 33);
    let gamma = 32 * (normal + exponential) + exponential;
    let bound = (3 + exponential) + (3 + gamma + 2 * normal);

    let (words, calls) = (&Cell::new([0x1000_0080; 3]), &Cell::new(0));
    let mut tours = beacons::start(Stuck { words, calls }).unwrap();
    let (mut rng, mut most) = (generator(3), 0);
    for _ in 0..20_000 {
        // Words with many bits set fall at the edges of the ziggurats, and are rejected.
        words.set([(); 3].map(|()| rng.next_u32() | rng.next_u32() | rng.next_u32()));
        calls.set(0);
        tours.advance(1, u64::MAX).unwrap();
        most = most.max(calls.get());
    }
    assert!(most <= bound, "{most} of {bound} words");
    assert!(most > 5 * exponential, "no step used up the tries of its five ziggurat draws");
}
