//! The tracker that fits its own kernel, and chains whose data change.

#[path = "../../benches/common/devices.rs"]
mod devices;

use std::cell::Cell;
use std::f64::consts::{LN_2, TAU};

use devices::{Beacons, Calibration, Readings, TOURS, score};
use regenmc::embedded::{Search, Tracker};
use regenmc::kernel::Fingerprint;
use regenmc::rand_core::SeedableRng;
use regenmc::*;

type Point = [f32; 2];
/// One type of target for most tests, since each type is compiled apart.
type Target<'a> = &'a dyn Fn(&Point) -> f32;
type Any<'a> = Tracker<Target<'a>, Generator, fn(&Point) -> Point, 2, 2, f32>;

const OUTSIDE: f32 = f32::NEG_INFINITY;

fn rng(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

fn square() -> Search<2, f32> {
    Search::in_box([-5.0; 2], [5.0; 2]).unwrap()
}

fn tracker(target: Target, search: Search<2, f32>, seed: u64) -> Any {
    Tracker::new(target, search, rng(seed), |x| *x)
}

fn finish(tracker: &mut Any, tours: u64) -> Result<(), ChainError<Point>> {
    while !tracker.advance(u32::MAX, tours)? {}
    Ok(())
}

/// The distance of an estimate from the exact value, in standard errors.
fn distance(estimate: Estimate<f32>, exact: f64) -> f64 {
    (f64::from(estimate.value) - exact).abs() / f64::from(estimate.error.unwrap())
}

/// A round normal law with mass 2π.
fn bell(&[x, y]: &Point, [east, north]: Point, sd: f32) -> f32 {
    -0.5 * ((x - east).powi(2) + (y - north).powi(2)) / (sd * sd) - 2.0 * sd.ln()
}

#[test]
fn changing_readings_get_error_bars_that_cover() {
    const SETS: u64 = 20;
    for score in [score::<Calibration>(SETS, false, 7), score::<Beacons>(SETS, false, 7)] {
        assert!(score.calls[0].iter().all(|&calls| calls < TOURS), "{score:?}");
        for distances in &score.distances {
            // At rates of 5%, more than four of 20 happen once in 400.
            let missed = distances.iter().filter(|z| z.abs() > 1.96).count();
            assert!(distances.len() >= 16 && missed <= 4, "{score:?}");
            assert!(distances.iter().all(|z| z.abs() < 5.0), "{score:?}");
        }
    }
}

#[test]
fn edges_ridges_and_odd_scales_have_their_mean_and_mass() {
    let cases: [(Target, f64, f64); 8] = [
        (&|&[x, y]| -(x - 1.0).abs() - 10.0 * (y - x).abs(), 1.0, 0.4_f64.ln()),
        (&|&[x, y]| -0.5 * x * x - 2.0 * (y - x * x).powi(2), 0.0, (0.5 * TAU).ln()),
        (&|&[x, y]| if x > 0.0 { -x - 0.5 * y * y } else { OUTSIDE }, 1.0, 0.5 * TAU.ln()),
        (&|&[x, y]| if x.abs() < 1.0 && y.abs() < 0.5 { 0.0 } else { OUTSIDE }, 0.0, LN_2),
        (&|&[x, y]| -0.5 * (x - 1.0).powi(2) - 0.5e6 * (y - x).powi(2), 1.0, (TAU * 1e-3).ln()),
        (&|x| bell(x, [1.0, 2.0], 1e-3), 1.0, TAU.ln()),
        (&|x| bell(x, [90.0, 0.0], 100.0), 90.0, TAU.ln()),
        // NaN for x < 0.
        (&|&[x, y]| 2.0 * x.ln() - x - 0.5 * y * y, 3.0, LN_2 + 0.5 * TAU.ln()),
    ];
    for (case, (target, mean, log_z)) in cases.into_iter().enumerate() {
        let mut tracker = tracker(target, square(), 1);
        finish(&mut tracker, TOURS).unwrap();
        assert!(distance(tracker.means()[0], mean) < 4.0, "{case}");
        assert!(distance(tracker.log_evidence().unwrap(), log_z) < 4.0, "{case}");
    }
}

#[test]
fn a_chain_of_five_coordinates_in_f64_has_its_mass() {
    let links = |x: &[f64; 5]| x.windows(2).map(|x| (x[1] - x[0]).powi(2)).sum::<f64>();
    let target = |x: &[f64; 5]| -0.5 * (x[0] - 1.0).powi(2) - 200.0 * links(x);
    let search = Search::in_box([-5.0; 5], [5.0; 5]).unwrap().room::<1>();
    let mut tracker = Tracker::new(target, search, rng(1), |x| [x[4]]);
    while !tracker.advance(1000, TOURS).unwrap() {}
    let ([mean], log_z) = (tracker.means(), tracker.log_evidence().unwrap());
    assert!((mean.value - 1.0).abs() < 4.0 * mean.error.unwrap());
    let exact = 2.5 * TAU.ln() + 4.0 * 0.05_f64.ln();
    assert!((log_z.value - exact).abs() < 4.0 * log_z.error.unwrap());
    // With the wrong correlations, tours would be thousands of steps long.
    assert!(tracker.counts().proposed < 2 * TOURS);
}

#[test]
fn a_narrow_mode_beside_a_wide_one_is_found_in_five_dimensions() {
    let bell = |x: &[f64; 5], at: f64, sd: f64| {
        -0.5 * x.iter().map(|x| ((x - at) / sd).powi(2)).sum::<f64>() - 5.0 * sd.ln()
    };
    // They have equal mass, but the narrow one's basin is a ball with 0.1% of the box.
    let target = |x: &[f64; 5]| {
        let (wide, narrow) = (bell(x, -3.0, 0.8), bell(x, 3.0, 0.2));
        wide.max(narrow) + (-(wide - narrow).abs()).exp().ln_1p()
    };
    for seed in 0..10 {
        let search = Search::in_box([-10.0; 5], [10.0; 5]).unwrap();
        let mut tracker = Tracker::new(target, search, rng(seed), |x| [x[0]]);
        while !tracker.advance(1000, 2000).unwrap() {}
        let [mean] = tracker.means();
        assert!(mean.value.abs() < 4.0 * mean.error.unwrap(), "{seed}: {mean:?}");
    }
}

#[test]
fn ticks_keep_to_their_calls_and_give_the_same_bits() {
    let calls = Cell::new(0);
    let target = |x: &Point| {
        calls.set(calls.get() + 1);
        Beacons([6.1, 4.4]).log_density(x)
    };
    let [whole, divided @ ..] = [u32::MAX, 1, 2, 7].map(|most| {
        let (mut tracker, mut all) = (tracker(&target, square(), 1), 0);
        while {
            let has_landed = tracker.log_evidence().is_some();
            let done = tracker.advance(most, 500).unwrap();
            assert!(calls.get() <= if has_landed { most.max(2) } else { most });
            all += u64::from(calls.take());
            !done
        } {}
        assert_eq!(all, tracker.counts().density_calls);
        (tracker.means(), tracker.log_evidence(), all)
    });
    assert!(divided.iter().all(|result| *result == whole));
}

#[test]
fn a_search_that_is_crowded_or_cut_short_withholds() {
    let comb: Target = &|&[x, y]| 5.0 * (3.0 * x).cos() - 0.1 * x * x - y * y;
    let two: Target = &|x| bell(x, [-2.0; 2], 0.3).log_add_exp(bell(x, [2.0; 2], 0.3));
    let pole: Target = &|&[x, y]| if x > 0.0 { -0.9 * x.ln() - x - y * y } else { OUTSIDE };
    for (target, search, reason) in [
        (comb, square(), Withheld::TooManyModes),
        (two, square().budget(500), Withheld::UnfinishedSearch),
        (pole, square(), Withheld::Neglected),
    ] {
        let mut tracker = tracker(target, search, 1);
        finish(&mut tracker, 20).unwrap();
        assert_eq!((tracker.withheld(), tracker.kernel().err()), (Some(reason), Some(reason)));
        let [x, y] = tracker.means();
        assert!([x, y, tracker.log_evidence().unwrap()].iter().all(|e| e.error == Err(reason)));
    }
    let mut tracker = tracker(two, square().starts(1), 1);
    finish(&mut tracker, 0).unwrap();
    assert_eq!(tracker.modes().map(|mode| mode.hits).sum::<u32>(), 64);
    assert!(tracker.modes().all(|mode| (mode.share - 0.5).abs() < 0.01));
    Chain::new(two, *tracker.kernel().unwrap(), [2.0; 2], rng(1)).unwrap().step().unwrap();
}

#[cfg(feature = "alloc")]
#[test]
fn the_fitted_kernel_runs_in_lanes() {
    let (target, search) = (Beacons([6.1, 4.4]), Search::in_box([-10.0; 2], [10.0; 2]).unwrap());
    let mut tracker = Tracker::new(target, search, rng(1), Beacons::quantities);
    while !tracker.advance(u32::MAX, 0).unwrap() {}
    let report = Run::new(target, *tracker.kernel().unwrap()).tours(TOURS).means().unwrap();
    let [_, x, log_z] = target.exact();
    assert!(distance(report.means[0].1, x) < 4.0);
    assert!(distance(report.log_evidence.unwrap(), log_z) < 4.0);
}

#[test]
fn the_last_fit_leads_to_a_mode_that_no_start_reaches() {
    let with_second =
        |sd| move |x: &Point| bell(x, [0.0; 2], 1.0).log_add_exp(bell(x, [3.0, 0.0], sd));
    let (wide, narrow) = (with_second(0.5), with_second(0.002));
    let mut cold = tracker(&narrow, square(), 1);
    finish(&mut cold, 0).unwrap();
    assert_eq!(cold.modes().count(), 1);

    let mut warm = tracker(&wide, square(), 1);
    let between = [0.2, 0.05, 0.01].map(with_second);
    for target in between.iter().chain([&narrow]) {
        finish(&mut warm, 0).unwrap();
        warm.retarget(target);
    }
    finish(&mut warm, TOURS).unwrap();
    assert!(distance(warm.means()[0], 1.5) < 4.0);
}

#[test]
fn a_bad_target_is_an_error_after_which_a_good_one_works() {
    let good: Target = &|x| bell(x, [1.0; 2], 1.0);
    let cases: [(Target, &str); 7] = [
        (&|_| OUTSIDE, "-inf at all"),
        (&|_| f32::INFINITY, "NaN or +inf"),
        (&|x| if x[0] > 1.5 { f32::NAN } else { good(x) }, "NaN or +inf"),
        (&|x| -x[0] * x[0], "improper"),
        (&|x| -good(x), "improper"),
        (&|x| good(x).max(-20.0), "improper"),
        (&|x| bell(x, [4.0; 2], 1e-6), "too far apart"),
    ];
    let mut tracker = tracker(good, square(), 1);
    for (target, cause) in cases {
        tracker.retarget(target);
        let message = finish(&mut tracker, 1000).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert!(tracker.means()[0].error.is_err());
    }
    tracker.retarget_in(good, square().budget(3));
    assert!(matches!(finish(&mut tracker, 1), Err(ChainError::Budget { budget: 3, .. })));
    tracker.retarget_in(good, square());
    finish(&mut tracker, TOURS).unwrap();
    assert!(distance(tracker.means()[0], 1.0) < 4.0);
    for high in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(Search::in_box([0.0; 2], [1.0, high]).is_err());
    }
}

#[test]
fn fitting_and_running_allocate_nothing() {
    let counted = allocation_counter::measure(|| {
        let search = Search::in_box(Beacons::BOX[0], Beacons::BOX[1]).unwrap();
        finish(&mut tracker(&|x| Beacons([6.1, 4.4]).log_density(x), search, 1), 100).unwrap();
    });
    assert_eq!(counted.count_total, 0);
}

fn by_hand<'a>(log_c: f32) -> impl Kernel<Target<'a>, Point, f32> + kernel::Regenerating {
    let teleport = Teleport::new(StudentT::new([0.0; 2], 2.0, 4.0).unwrap(), log_c).unwrap();
    MetropolisHastings::new(RandomWalk::new(1.6).unwrap()).then(teleport)
}

#[test]
fn the_first_landing_goes_by_ticks_with_the_same_bits() {
    let calls = Cell::new(0);
    let target: Target = &|x| {
        calls.set(calls.get() + 1);
        bell(x, [1.0; 2], 1.0)
    };
    let chain = |log_c| Chain::new(target, by_hand(log_c), [0.0; 2], rng(1)).unwrap();
    let mut whole = chain(8.0).tours(|x| *x).unwrap();
    assert!(calls.take() > 50);

    let mut divided = chain(8.0).tours_by_ticks(1 << 20, |x| *x).unwrap();
    while !divided.has_landed() {
        assert_eq!(calls.take(), 1);
        divided.advance(1, 20).unwrap();
    }
    assert_eq!(divided.run(20).unwrap(), whole.run(20).unwrap());

    let mut hopeless = chain(80.0).tours_by_ticks(100, |x| *x).unwrap();
    assert_eq!(hopeless.advance(100, 1), Ok(false));
    assert_eq!(hopeless.advance(1, 1), Err(ChainError::NoLanding { limit: 100 }));
}

#[test]
fn a_new_target_refreshes_the_cache_and_the_estimates() {
    let first: Target = &|x| if x[0] < 0.0 { bell(x, [0.0; 2], 1.0) } else { OUTSIDE };
    let second: Target = &|x| if x[0] > 0.0 { bell(x, [0.0; 2], 1.0) } else { OUTSIDE };
    let lower: Target = &|x| first(x) - 5.0;
    let mut chain = Chain::new(first, by_hand(1.0), [-1.0, 0.0], rng(1)).unwrap();
    assert_eq!(chain.retarget(second), Err(ChainError::OutsideSupport([-1.0, 0.0])));
    assert_eq!(chain.log_density(), -0.5);
    chain.retarget(lower).unwrap();
    assert_eq!(chain.log_density(), -5.5);
    chain.retarget(first).unwrap();

    let mut tours = chain.tours(|x| *x).unwrap();
    tours.advance(1001, u64::MAX).unwrap();
    tours.retarget(second).unwrap();
    assert_eq!((tours.estimator().steps(), tours.has_landed()), (0, false));
    let estimator = tours.run(TOURS).unwrap();
    assert!(distance(estimator.means()[0], (4.0 / TAU).sqrt()) < 4.0);
    assert!(distance(estimator.log_evidence().unwrap(), (0.5 * TAU).ln()) < 4.0);
}

#[test]
fn tours_keep_their_target_if_the_kernel_refuses_the_new_one() {
    let (own, other): (Target, Target) = (&|x| bell(x, [0.0; 2], 1.0), &|x| bell(x, [0.1; 2], 1.0));
    let kernel = Fingerprint::new(&[([1.0, 1.0], -1.0)]).then(by_hand(1.0));
    let mut tours = Chain::new(own, kernel, [0.0; 2], rng(1)).unwrap().tours(|x| *x).unwrap();
    tours.run(10).unwrap();
    assert!(tours.retarget(other).unwrap_err().to_string().contains("embedded::Tracker"));
    assert_eq!(tours.estimator().tours(), 10);
    assert!(distance(tours.run(TOURS).unwrap().means()[0], 0.0) < 4.0);
}
