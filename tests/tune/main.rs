//! The tuner, against known answers. `benches/tuner.rs` measures coverage over many seeds.

#[path = "../../examples/common/mod.rs"]
mod common;
mod exported;
mod failures;
#[path = "../../benches/common/hard.rs"]
mod hard;
mod kinds;
mod length;
#[cfg(feature = "json")]
mod saved;

use std::f64::consts::TAU;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use common::normal_mixture::{Component, NormalMixture};
use common::{eight_schools, sensors, twenty_modes};
use regenmc::run::Coordinates;
use regenmc::tune::{self, FittedKernel, Frozen};
use regenmc::{
    Chain, ChainError, Density, Generator, Gradient, Real, Report, Scalar, Tuner, Uniform,
    rand_core::SeedableRng,
};

/// One type of target for most tests, since each type is compiled apart.
type Target<'a> = &'a (dyn Fn(&Vec<f64>) -> f64 + Sync);
type Tuned<'a> = Result<
    Frozen<regenmc::Batched<'a, Vec<f64>>, FittedKernel<Vec<f64>>, Vec<f64>>,
    ChainError<Vec<f64>>,
>;

fn tuned(target: Target<'_>, dimension: usize, budget: Option<u64>) -> Tuned<'_> {
    let tuner = Tuner::in_box(target, vec![-1.0; dimension], vec![11.0; dimension])?.seed(1);
    if let Some(budget) = budget { tuner.budget(budget) } else { tuner }.tune()
}

/// Each row has an error bar and lies within 4 of them, after allowing for the truth's own error.
#[track_caller]
fn assert_right<F: Scalar>(report: &Report<F>, truth: &[(&str, f64)], own_error: f64) {
    for &(name, value) in truth {
        let estimate = report.get(name).unwrap();
        let error = estimate.error.unwrap_or_else(|reason| panic!("{name}: {reason}")).as_f64();
        assert!(
            (estimate.value.as_f64() - value).abs() < 4.0 * error.hypot(own_error),
            "{name}\n{report}"
        );
    }
}

#[test]
fn twenty_modes_are_found_within_the_calls_reported() {
    let (mixture, calls) = (NormalMixture::twenty_modes(), AtomicU64::new(0));
    let counted = |x: &Vec<f64>| {
        calls.fetch_add(1, Relaxed);
        mixture.log_density::<f64>(x)
    };
    let frozen = tuned(&counted, 2, None).unwrap();
    assert_eq!(frozen.findings.density_calls, calls.swap(0, Relaxed));
    assert!(frozen.findings.density_calls <= 150_000);
    for mean in twenty_modes::MEANS {
        let near = |mode: &tune::Mode| {
            (mode.location[0] - mean[0]).hypot(mode.location[1] - mean[1]) < 0.05
        };
        assert!(frozen.findings.modes.iter().any(near), "{mean:?}");
    }
    let report = frozen.run().estimate(twenty_modes::NAMES, Coordinates).unwrap();
    assert_eq!(report.counts.density_calls, calls.load(Relaxed));
    let truth = [
        ("x1", 4.478),
        ("x2", 4.905),
        ("x1^2", 25.60468),
        ("x2^2", 33.91964),
        ("log_evidence", 0.0),
    ];
    assert_right(&report, &truth, 0.0);
}

#[test]
fn a_narrow_mode_is_found_beside_a_wide_one() {
    let mode = |weight, sd, at| Component { weight, sd, mean: vec![at; 5] };
    let mixture = NormalMixture::new(vec![mode(3.0, 1.0, 3.0), mode(1.0, 0.2, 9.0)]);
    let target = |x: &Vec<f64>| mixture.log_density::<f64>(x);
    let frozen = tuned(&target, 5, None).unwrap();
    assert_eq!(frozen.findings.modes.len(), 2);
    assert_right(&frozen.run().means().unwrap(), &[("x1", 4.5), ("log_evidence", 4_f64.ln())], 0.0);
}

#[test]
fn both_ends_of_a_funnel_are_reached() {
    let funnel = |x: &Vec<f64>| {
        let squares: f64 = x[1..].iter().map(|x| x * x).sum();
        -x[0] * x[0] / 18.0 - 0.5 * squares * (-x[0]).exp() - 2.0 * x[0]
    };
    let ends = |x: &Vec<f64>| [f64::from(x[0] < -6.0), f64::from(x[0] > 6.0)];
    let report = tuned(&funnel, 5, None).unwrap().run().estimate(["neck", "mouth"], ends).unwrap();
    let (tail, log_z) = (0.022750132, 2.5 * TAU.ln() + 3_f64.ln());
    assert_right(&report, &[("neck", tail), ("mouth", tail), ("log_evidence", log_z)], 0.0);
}

#[test]
fn the_box_does_not_cut_the_target() {
    let frozen = tuned(&|x| -0.5 * (x[0] - 14.0).powi(2), 1, None).unwrap();
    assert_right(
        &frozen.run().means().unwrap(),
        &[("x1", 14.0), ("log_evidence", 0.5 * TAU.ln())],
        0.0,
    );
}

#[test]
fn a_guess_far_from_the_mass_will_do() {
    let target: Target = &|x| -0.5 * ((x[0] - 1e5).powi(2) + (x[1] * 1e3).powi(2));
    let frozen =
        Tuner::from_guess(target, vec![0.0; 2]).unwrap().effective_draws(20_000).tune().unwrap();
    let report = frozen.run().means().unwrap();
    assert_right(&report, &[("x1", 1e5), ("log_evidence", (TAU * 1e-3).ln())], 0.0);
    assert!((20_000.0..50_000.0).contains(&report.means[0].1.effective_size.unwrap()));
}

#[test]
fn eight_schools_tune_from_their_prior() {
    let frozen = Tuner::from_prior(eight_schools::Posterior, eight_schools::Prior)
        .unwrap()
        .seed(1)
        .tune()
        .unwrap();
    let report = frozen.run().estimate(eight_schools::NAMES, eight_schools::quantities).unwrap();
    assert_right(
        &report,
        &[("mu", 4.396821), ("tau", 3.597705), ("log_evidence", -31.311347)],
        0.0,
    );
}

#[test]
fn the_sensor_density_has_its_published_value() {
    let x = [0.5748, 0.9069, 0.0991, 0.3651, 0.2578, 0.1350, 0.8546, 0.0392];
    assert!((sensors::Sensors.log_density::<f64>(&x) + 22.628512).abs() < 1e-6);
}

#[test]
fn the_constant_for_a_flat_reference_is_the_best_one() {
    let square = Uniform::new(twenty_modes::LOW, twenty_modes::HIGH).unwrap();
    let teleport = tune::teleport(&twenty_modes::TwentyModes, square, 400_000, 1).unwrap();
    // The criterion is flat there: this moves the mean tour of 78 by under 1%.
    assert!((teleport.log_c() - 3.77).abs() < 0.15, "{}", teleport.log_c());
}

#[cfg(feature = "rayon")]
#[test]
fn threads_do_not_change_the_kernel() {
    let ring: Target = &|x| -8.0 * ((x[0] - 5.0).hypot(x[1] - 5.0) - 3.0).powi(2);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| tuned(ring, 2, Some(60_000))).unwrap()
    });
    assert_eq!((one.kernel, one.findings), (three.kernel, three.findings));
}

#[cfg(feature = "rayon")]
#[test]
fn a_slow_closure_is_called_from_all_threads_at_once() {
    let (now, most) = (AtomicU64::new(0), [AtomicU64::new(0), AtomicU64::new(0)]);
    let stage = std::sync::atomic::AtomicUsize::new(0);
    let slow: Target = &|x| {
        most[stage.load(Relaxed)].fetch_max(now.fetch_add(1, Relaxed) + 1, Relaxed);
        std::thread::sleep(std::time::Duration::from_micros(200));
        now.fetch_sub(1, Relaxed);
        -x[0] * x[0]
    };
    rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap().install(|| {
        let run = tuned(slow, 1, Some(8000)).unwrap().run();
        stage.store(1, Relaxed);
        run.tours(500).means().unwrap();
    });
    assert_eq!(most.map(AtomicU64::into_inner), [8, 8]);
}

/// Two modes, at ±2 in the first coordinate.
#[derive(Clone, Copy)]
struct Wells;

impl Density<[f32; 2], f32> for Wells {
    fn log_density<R: Real<Scalar = f32>>(&self, &[x, y]: &[R; 2]) -> R {
        ((x - 2.0).square() * -2.0).log_add_exp((x + 2.0).square() * -2.0) - y.square() * 0.5
    }
}

impl Gradient<[f32; 2], f32> for Wells {}

#[test]
fn a_gradient_gives_hamiltonian_moves() {
    let frozen = Tuner::in_box(Wells, [-5.0; 2], [5.0; 2])
        .unwrap()
        .budget(100_000)
        .tune_with_gradient()
        .unwrap();
    assert!(frozen.findings.density_calls <= 100_000);
    let report = frozen.run().estimate(["x", "y", "x^2"], Coordinates).unwrap();
    assert_right(&report, &[("x", 0.0), ("x^2", 4.25), ("log_evidence", TAU.ln())], 0.0);
    assert!(report.acceptance_rate().unwrap() > 0.6);
}

#[test]
fn the_exported_kernel_takes_the_same_steps() {
    let frozen = Tuner::in_box(Wells, [-5.0; 2], [5.0; 2]).unwrap().budget(20_000).tune().unwrap();
    if std::env::var_os("REGENMC_BLESS").is_some() {
        return std::fs::write("tests/tune/exported.rs", frozen.to_rust()).unwrap();
    }
    let current = frozen.to_rust().lines().eq(include_str!("exported.rs").lines());
    assert!(current, "set REGENMC_BLESS=1 to write exported.rs again");
    let rng = Generator::seed_from_u64(1);
    // The export has the tuned teleport, after a walk with one shape in place of the tuned moves.
    let kernel = exported::kernel().unwrap();
    let tuned = regenmc::Compose::then(kernel.first, frozen.kernel.teleport().unwrap());
    let ours = Chain::new(Wells, tuned, [0.0; 2], rng.clone()).unwrap();
    let theirs = Chain::new(Wells, kernel, [0.0; 2], rng.clone()).unwrap();
    assert!(ours.take(1000).eq(theirs.take(1000)));
    // A walk of the best size on a normal law in two dimensions accepts about 0.38 of its moves.
    let mut walk = Chain::new(Wells, kernel.first, [2.0, 0.0], rng).unwrap();
    let accepted = (0..2000).filter(|_| walk.step().unwrap().accepted).count();
    assert!((600..1000).contains(&accepted), "{accepted}");
}

#[test]
fn the_exported_kernel_refuses_another_target() {
    let refusal = |target: &dyn Fn(&[f32; 2]) -> f32| {
        let (kernel, rng) = (exported::kernel().unwrap(), Generator::seed_from_u64(1));
        Chain::new(target, kernel, [0.0; 2], rng).err().map(|error| error.to_string())
    };
    let own = |x: &[f32; 2]| Wells.log_density::<f32>(x);
    assert_eq!(refusal(&own), None);
    let moved = |&[x, y]: &[f32; 2]| own(&[x, if x < 0.0 { y + 8.0 } else { y }]);
    let added =
        |&[x, y]: &[f32; 2]| own(&[x, y]).log_add_exp(-(x - 8.0).powi(2) - (y + 8.0).powi(2));
    let nudged = |&[x, y]: &[f32; 2]| own(&[x + 0.05, y]);
    for message in [refusal(&moved), refusal(&added), refusal(&nudged)] {
        assert!(message.unwrap().contains("embedded::Tracker"));
    }
}
