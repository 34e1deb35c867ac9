//! MALA and HMC against closed forms.

use regenmc::check::{self, Trials};
use regenmc::density::WithGradient;
use regenmc::real::InstructionSet;
use regenmc::run::Coordinates;
use regenmc::{
    Chain, ChainError, Compose, Defect, Density, Error, Gradient, Hmc, Kernel, Mala,
    MetropolisHastings, Noise, RandomWalk, Real, Run, Scalar, StudentT, Teleport,
};

use crate::models::{Model, banana_draw, banana_waves, moments, waves};
use crate::{assert_covers, rng};

fn samples_the_banana<F: Scalar>(kernel: impl Kernel<Model, Vec<F>, F>, reversible: bool) {
    let start = vec![F::lit(0.0); 2];
    let trials = Trials::new(1).count(30_000);
    let place = |x: &Vec<F>| [x[0], x[1]];
    trials.invariance(&Model::Banana, &kernel, banana_draw, place).unwrap();
    if reversible {
        trials.reversibility(&Model::Banana, &kernel, banana_draw, place).unwrap();
    }
    check::cache(&Model::Banana, &kernel, start.clone(), rng(1), 300).unwrap();

    let mut chain = Chain::new(Model::Banana, kernel, start, rng(1)).unwrap();
    assert_covers(&chain.batch_means(200_000, |x| waves(x)).unwrap(), &banana_waves());
    assert_eq!(chain.log_density(), Model::Banana.log_density::<F>(chain.state()));
}

fn every_metric<F: Scalar>() {
    let row = |row: [f64; 2]| row.map(F::lit).to_vec();
    let hmc = Hmc::new(F::lit(0.6), 4).unwrap();
    samples_the_banana(hmc, true);
    samples_the_banana(hmc.with_covariance(vec![row([1.0, 0.5]), row([0.5, 2.0])]).unwrap(), true);
    samples_the_banana(Mala::new(F::lit(1.0)).unwrap().with_scales(row([0.7, 1.3])).unwrap(), true);
    // The walk moves the chain away from the point whose gradient is cached.
    let walk = MetropolisHastings::new(RandomWalk::new(F::lit(1.5)).unwrap());
    samples_the_banana(walk.then(Mala::new(F::lit(1.0)).unwrap()), false);
}

#[test]
fn every_metric_keeps_the_target() {
    every_metric::<f32>();
    every_metric::<f64>();
}

#[test]
fn lanes_step_as_plain_floats_do() {
    let kernel = Hmc::new(0.9, 3).unwrap();
    for target in [Model::Banana, Model::Exponential] {
        check::lanes(&target, &kernel, vec![1.0; 2], rng(1), 30).unwrap();
    }
    let closures = plain(|x| x.ln() - x, |x, g| *g = 1.0 / x - 1.0);
    check::lanes(&closures, &kernel, 1.0, rng(1), 30).unwrap();
}

type Plain = WithGradient<fn(&f64) -> f64, fn(&f64, &mut f64)>;

fn plain(density: fn(&f64) -> f64, gradient: fn(&f64, &mut f64)) -> Plain {
    WithGradient::new(density, gradient)
}

#[test]
fn mala_takes_the_steps_of_its_formula() {
    let (target, step) = (plain(|x| -x.powi(4), |x, g| *g = -4.0 * x.powi(3)), 0.9);
    let kernel = Mala::new(step).unwrap().without_jitter();
    let mut chain = Chain::new(target, kernel, 0.3, rng(2)).unwrap();
    let mean = |x: f64| x - 2.0 * step * step * x.powi(3);
    let log_flow = |x: f64, y: f64| -x.powi(4) - 0.5 * ((y - mean(x)) / step).powi(2);
    let mut noise = rng(2);
    for _ in 0..1000 {
        let x = *chain.state();
        let y = mean(x) + step * Noise::<f64>::normal(&mut noise);
        let accepted = log_flow(y, x) - log_flow(x, y) > -Noise::<f64>::exponential(&mut noise);
        assert_eq!(chain.step().unwrap().accepted, accepted);
        assert!((chain.state() - if accepted { y } else { x }).abs() < 1e-12);
    }
    // The start and its gradient, and then one call a step.
    assert_eq!(chain.counts().density_calls, 1002);
}

#[test]
fn the_true_covariance_makes_a_narrow_normal_round() {
    let rho = 0.9999_f64;
    let covariance = (0..3).map(|i: i32| (0..3).map(|j| rho.powi((i - j).abs())).collect());
    let hmc = Hmc::new(0.5, 4).unwrap();
    let dense = hmc.with_covariance::<Vec<_>, Vec<f64>>(covariance.collect()).unwrap();
    let mut chain = Chain::new(Model::correlated(rho), dense, vec![3.0; 3], rng(3)).unwrap();
    let estimates = chain.batch_means(20_000, |x| moments(x[0], x[1])).unwrap();
    assert_covers(&estimates, &[3.0, 3.0, 10.0, 10.0]);
    assert!(estimates[0].effective_size.unwrap() > 10_000.0, "{estimates:?}");
}

#[test]
fn jitter_breaks_a_period() {
    // Six leapfrog steps of size 1 turn a standard normal's phase by exactly 2π.
    let (target, hmc) = (plain(|x| -0.5 * x * x, |x, g| *g = -x), Hmc::new(1.0, 6).unwrap());
    let mut stuck = Chain::new(target, hmc.without_jitter(), 0.5, rng(4)).unwrap();
    assert!((stuck.nth(100).unwrap().unwrap() - 0.5).abs() < 1e-9);
    let mut chain = Chain::new(target, hmc, 0.5, rng(4)).unwrap();
    assert_covers(&chain.batch_means(50_000, |x| [*x, x * x]).unwrap(), &[0.0, 1.0]);
}

#[test]
fn divergences_are_counted_and_keep_the_target() {
    let outside_is_nan = plain(|x| x.ln() - x, |x, g| *g = 1.0 / x - 1.0);
    let mut chain = Chain::new(outside_is_nan, Hmc::new(1.0, 3).unwrap(), 1.0, rng(5)).unwrap();
    assert_covers(&chain.batch_means(100_000, |x| [*x, x * x]).unwrap(), &[2.0, 6.0]);
    assert!(chain.counts().divergences > 1000);

    let normal = plain(|x| -0.5 * x * x, |x, g| *g = -x);
    for (step_size, divergences) in [(1.0, 0), (3.0, 100)] {
        let kernel = Hmc::new(step_size, 1000).unwrap().without_jitter();
        let mut chain = Chain::new(normal, kernel, 1.0, rng(5)).unwrap();
        assert!(chain.nth(99).unwrap().unwrap().is_finite());
        assert_eq!(chain.counts().divergences, divergences);
    }
}

#[test]
fn a_broken_gradient_is_an_error_that_leaves_the_state() {
    /// Drops a constant from the log-density.
    struct Shifted;
    impl Density<f64> for Shifted {
        fn log_density<R: Real<Scalar = f64>>(&self, x: &R) -> R {
            -x.square() - 0.572
        }
    }
    impl Gradient<f64> for Shifted {
        fn gradient<R: Real<Scalar = f64>>(&self, x: &R, gradient: &mut R) -> R {
            *gradient = *x * -2.0;
            -x.square()
        }
    }
    fn fails(target: impl Gradient<f64>) {
        let mut chain = Chain::new(target, Mala::new(0.5).unwrap(), 1.0, rng(6)).unwrap();
        for _ in 0..2 {
            let defect = ChainError::Defect { defect: Defect::Gradient, point: 1.0 };
            assert_eq!((chain.step(), *chain.state()), (Err(defect), 1.0));
        }
    }
    fails(Shifted);
    fails(plain(|x| -x * x, |_, g| *g = f64::NAN));
}

#[test]
fn parameters_are_checked() {
    for step_size in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let message = Mala::new(step_size).unwrap_err().to_string();
        assert_eq!(message, "the step size must be positive and finite");
    }
    assert!(Hmc::new(0.1, 0).is_err());
    assert!(Hmc::new(0.1, 1).unwrap().with_covariance([[1.0, 2.0], [2.0, 1.0]]).is_err());
    let short = Mala::new(0.1).unwrap().with_scales(vec![1.0]).unwrap();
    let error = Chain::new(Model::Banana, short, vec![0.0; 2], rng(7)).unwrap_err();
    assert!(matches!(error, ChainError::Invalid(Error::Dimension { expected: 2, found: 1, .. })));
}

#[test]
fn hmc_then_a_teleport_runs_in_lanes() {
    let run = |target| {
        let teleport = Teleport::new(StudentT::new(vec![0.0; 2], 2.0, 4.0).unwrap(), 0.0).unwrap();
        Run::new(target, Hmc::new(0.5, 3).unwrap().then(teleport)).seed(8).tours(20_000)
    };
    let names = ["x", "y", "x^2", "y^2"];
    let tau = std::f64::consts::TAU;
    for (target, truths, diverges) in [
        (Model::correlated(0.0), [3.0, 3.0, 10.0, 10.0, tau.ln()], false),
        (Model::Exponential, [1.0, 1.0, 2.0, 2.0, 0.0], true),
    ] {
        let report = run(target).estimate(names, Coordinates).unwrap();
        assert_covers(&report.rows().map(|row| row.1).collect::<Vec<_>>(), &truths);
        assert_eq!(report.to_string().contains("\ndivergences "), diverges);
        let narrow = run(target).instruction_set(InstructionSet::Baseline);
        assert_eq!(narrow.estimate(names, Coordinates).unwrap(), report);
    }
}
