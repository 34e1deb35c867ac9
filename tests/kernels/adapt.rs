//! Adaptation, on targets whose shape is known.

use regenmc::density::Scale;
use regenmc::tune::adapt::{Frozen, Metric, Tuning};
use regenmc::{Chain, ChainError, Kernel, Run, Scalar};

use crate::models::{Model, banana_waves, moments, waves};
use crate::{assert_covers, rng};

/// Runs the frozen kernel on a `Model::Normal`, and checks the first and last coordinates, the
/// acceptance rate and the steps for an effective draw.
fn assert_tuned<K: Kernel<Model, Vec<F>, F>, F: Scalar>(
    frozen: Frozen<Model, K, Vec<F>, F>,
    acceptance: f64,
    most_steps_per_draw: f64,
) {
    let Frozen { target, kernel, start, settled, .. } = frozen;
    let Model::Normal { first, ratio, .. } = target else { unreachable!() };
    assert!(settled, "{target:?}");
    let last = start.len() - 1;
    let (a, b) = (F::lit(first), F::lit(first * ratio.powi(last as i32)));
    let steps = (2000.0 * most_steps_per_draw) as u64;
    let mut chain = Chain::new(target, kernel, start, rng(1)).unwrap();
    let estimates = chain.batch_means(steps, |x| moments(x[0] / a, x[last] / b)).unwrap();
    let rate = chain.counts().accepted as f64 / chain.counts().proposed as f64;
    let size = estimates[0].effective_size.unwrap().min(estimates[1].effective_size.unwrap());
    let steps_per_draw = steps as f64 / size.as_f64();
    assert_covers(&estimates, &[3.0, 3.0, 10.0, 10.0]);
    assert!((rate - acceptance).abs() < 0.07, "{target:?} accepts {rate}");
    assert!(steps_per_draw < most_steps_per_draw, "{target:?} takes {steps_per_draw} steps");
}

/// In five dimensions: round, scales from 10⁻⁴ to 10⁴, very correlated, and both.
const NORMALS: [Model; 4] = [
    Model::correlated(0.0),
    Model::Normal { first: 1e-4, ratio: 100.0, rho: 0.0 },
    Model::correlated(0.999),
    Model::Normal { first: 1e4, ratio: 0.01, rho: 0.999 },
];

#[test]
fn a_walk_mixes_as_on_a_round_normal() {
    for target in NORMALS {
        // At its best scale, a walk on a round normal takes about 3.3 steps for each dimension.
        assert_tuned(Tuning::random_walk(target, vec![0.0; 5]).freeze().unwrap(), 0.33, 33.0);
    }
}

#[test]
fn gradient_kernels_mix_as_on_a_round_normal() {
    for target in NORMALS {
        assert_tuned(Tuning::mala(target, vec![0.0; 5]).freeze().unwrap(), 0.62, 8.0);
        assert_tuned(Tuning::hmc(target, vec![0.0_f32; 5]).freeze().unwrap(), 0.8, 3.0);
    }
}

#[test]
fn the_run_takes_the_seed_of_the_tuning() {
    let tuning = Tuning::random_walk(Model::correlated(0.0), vec![0.0; 2]);
    let frozen = tuning.seed(7).freeze().unwrap();
    let seeded =
        Run::batch_means(frozen.target, frozen.kernel.clone(), frozen.start.clone()).seed(7);
    assert_eq!(frozen.run().steps(1024).means().unwrap(), seeded.steps(1024).means().unwrap());
}

#[test]
fn a_start_far_in_the_tail_is_left_behind() {
    let (target, start) = (Model::correlated(0.9), [1e4, -1e4, 0.0, 300.0, 1e4]);
    assert_tuned(Tuning::random_walk(target, start.to_vec()).freeze().unwrap(), 0.33, 33.0);
    assert_tuned(Tuning::hmc(target, start.map(|x| x as f32).to_vec()).freeze().unwrap(), 0.8, 3.0);
}

#[test]
fn the_metric_is_dense_only_where_that_pays_or_is_asked_for() {
    let tuning = |rho| Tuning::hmc(Model::correlated(rho), vec![0.0_f32; 8]);
    let [round, tilted, forced, forbidden] =
        [tuning(0.0), tuning(0.9), tuning(0.0).dense(true), tuning(0.9).dense(false)]
            .map(|tuning| tuning.freeze().unwrap());
    let dense = [&round, &tilted, &forced, &forbidden]
        .map(|frozen| !matches!(frozen.kernel.metric(), Metric::Diagonal(_)));
    assert_eq!(dense, [false, true, true, false]);
    // Longer trajectories make up for the diagonal metric.
    assert!(forbidden.kernel.steps() > 3 * tilted.kernel.steps());
    assert_tuned(forbidden, 0.8, 3.0);
}

#[test]
fn targets_that_are_not_normal_are_sampled() {
    let cases = [(Model::Banana, banana_waves()), (Model::Exponential, [0.5; 4])];
    for (target, truths) in cases {
        let frozen = Tuning::hmc(target, vec![1.0_f32; 2]).freeze().unwrap();
        assert!(frozen.kernel.steps() <= 32, "{frozen:?}");
        let mut chain = Chain::new(target, frozen.kernel, frozen.start, rng(2)).unwrap();
        assert_covers(&chain.batch_means(200_000, |x| waves(x)).unwrap(), &truths);
    }
}

#[test]
fn an_infinite_variance_does_not_inflate_the_scale() {
    let frozen = Tuning::random_walk(Model::Cauchy, vec![0.0; 2]).freeze().unwrap();
    // A normal with the same central 68% has σ = 1.84, and its best step is 2.3σ/√2 = 3.
    let scale: f64 = frozen.kernel.proposal().scale().diagonal(0);
    assert!(frozen.settled && (1.5..6.0).contains(&scale), "{frozen:?}");
}

#[test]
fn the_seed_alone_decides_the_kernel() {
    let tune = |seed| {
        let frozen = Tuning::random_walk(Model::Banana, vec![0.0; 2]).seed(seed).freeze().unwrap();
        (frozen.kernel, frozen.start, frozen.findings)
    };
    assert_eq!(tune(1), tune(1));
    assert_ne!(tune(1), tune(2));
    #[cfg(feature = "rayon")]
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| tune(1)), tune(1));
    }
}

#[test]
fn bad_input_names_its_cause() {
    let walk = |target, start: &[f64]| Tuning::random_walk(target, start.to_vec());
    let message = |tuning: Tuning<_, _, _>| tuning.freeze().unwrap_err().to_string();
    for target in [Model::Flat, Model::Ridge] {
        assert!(message(walk(target, &[0.0; 2])).contains("improper"));
        let error = Tuning::hmc(target, vec![0.0_f32; 2]).freeze().unwrap_err();
        assert!(error.to_string().contains("improper"), "{error}");
    }
    let error = walk(Model::Exponential, &[-1.0]).freeze().unwrap_err();
    assert_eq!(error, ChainError::OutsideSupport(vec![-1.0]));
    assert!(message(walk(Model::Cauchy, &[])).contains("dimension 1 or more"));
    assert!(message(walk(Model::Cauchy, &[f64::NAN])).contains("the start at index 0"));
    assert!(message(walk(Model::Cauchy, &[0.0]).acceptance(1.0)).contains("acceptance rate"));
    assert!(message(walk(Model::Cauchy, &[0.0; 3000]).dense(true)).contains("diagonal"));
}
