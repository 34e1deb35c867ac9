//! The results that the firmware must reproduce, checked against exact ones.

use std::cell::Cell;
use std::convert::Infallible;

use jobs::beacons::{self, Fix, Posterior, ROUTE, TOURS};
use jobs::{Results, generator, machine, tuned};
use regenmc::rand_core::{Rng, TryRng, utils};
use regenmc::{Chain, Density, Estimate};

/// P(north), the mean of x and log Z, by the midpoint rule. Cells are a fifth of the posterior's
/// width, so its error is that of rounding.
fn quadrature(posterior: Posterior) -> [f64; 3] {
    const CELL: f64 = 0.04;
    let axis = || (-300..300).map(|i| (f64::from(i) + 0.5) * CELL);
    let (mut mass, mut north, mut moment) = (0.0, 0.0, 0.0);
    for (x, y) in axis().flat_map(|x| axis().map(move |y| (x, y))) {
        let density = f64::from(posterior.log_density::<f32>(&[x as f32, y as f32])).exp();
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
fn each_fix_agrees_with_quadrature() {
    let (Results { fixes, .. }, mut radio) = (Results::in_one_go(TOURS).unwrap(), generator(3));
    for (fix, position) in fixes.map(Option::unwrap).into_iter().zip(ROUTE) {
        let [north, x, log_evidence] = quadrature(Posterior::measured_at(position, &mut radio));
        assert!(covers(fix.north, north), "{fix:?}, not {north}");
        assert!(covers(fix.x, x), "{fix:?}, not {x}");
        assert!(covers(fix.log_evidence.unwrap(), log_evidence), "{fix:?}, not {log_evidence}");
        // The error bar is narrow enough to expose a sampler that treats the sides alike.
        assert!(!covers(fix.north, 0.5));
    }
}

#[test]
fn the_watcher_notices_the_change_and_learns_the_new_matrix() {
    let model = Results::in_one_go(0).unwrap().model;
    let change = machine::READINGS / 2;
    assert!((change..change + 200).contains(&model.alarm.unwrap()), "{model:?}");
    for (from, row) in machine::WORN.iter().enumerate() {
        // An exponential window has the variance of twice as many equal counts. The prior adds one.
        let visits = model.shares[from] * machine::WINDOW as f32;
        for (p, estimate) in row.iter().zip(model.transitions[from]) {
            let bound = 4.0 * (p * (1.0 - p) / (2.0 * visits)).sqrt() + 1.0 / visits;
            assert!((estimate - p).abs() <= bound, "{model:?}");
        }
        let inflow: f32 = (0..3).map(|x| model.shares[x] * model.transitions[x][from]).sum();
        assert!((inflow - model.shares[from]).abs() < 4.0 * f32::EPSILON, "{model:?}");
    }
    assert!((model.shares.iter().sum::<f32>() - 1.0).abs() < 4.0 * f32::EPSILON);
}

#[test]
fn ticks_of_any_length_give_the_same_bits() {
    let whole = Results::in_one_go(TOURS).unwrap().fixes[0];
    for calls in [1, 7, 1000] {
        let mut locator = beacons::locator(beacons::search().unwrap(), generator(1));
        locator.retarget(Posterior::measured_at(ROUTE[0], &mut generator(3)));
        while !locator.advance(calls, TOURS).unwrap() {}
        assert_eq!(Some(Fix::new(&locator)), whole);
    }
}

#[test]
fn the_exported_kernel_is_right_for_its_own_ranges_and_refuses_others() {
    let chain = |posterior| Chain::new(posterior, tuned::kernel()?, [0.0; 2], generator(1));
    let mut tours = chain(Posterior::SURVEYED).unwrap().tours(beacons::quantities).unwrap();
    assert!(covers(tours.run(TOURS).unwrap().means()[0], quadrature(Posterior::SURVEYED)[0]));
    assert!(chain(Posterior { ranges: [6.11, 4.4] }).is_err());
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
    let chain =
        Chain::new(Posterior::SURVEYED, tuned::kernel().unwrap(), [0.0; 2], Stuck { words, calls });
    let mut tours = chain.unwrap().tours(beacons::quantities).unwrap();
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
