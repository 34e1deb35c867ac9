//! Batch targets: from closures, from gradients by hand, and of a user's own.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use regenmc::batch::{BatchError, BatchTarget, Evaluation, Untraced};
use regenmc::density::WithGradient;
use regenmc::rand_core::SeedableRng;
use regenmc::{Batched, Chain, Generator, Mala, MetropolisHastings, RandomWalk, Tuner};

use crate::density;

/// A standard normal in the plane, which is lost beyond `reach`.
struct Remote {
    largest_batch: AtomicUsize,
    reach: f64,
}

impl Remote {
    fn new(reach: f64) -> Self {
        Self { largest_batch: AtomicUsize::new(0), reach }
    }
}

impl BatchTarget for &Remote {
    fn dimension(&self) -> usize {
        2
    }

    fn log_densities(&self, points: &[f64], values: &mut [f64]) -> Result<(), BatchError> {
        self.largest_batch.fetch_max(values.len(), Relaxed);
        for (x, value) in points.chunks(2).zip(values) {
            *value = -0.5 * (x[0] * x[0] + x[1] * x[1]);
        }
        if points.iter().any(|x| x.abs() > self.reach) { Err("no route".into()) } else { Ok(()) }
    }
}

#[test]
fn each_source_gives_the_same_values_for_any_size_of_batch() {
    let (closure, origin) = (|x: &Vec<f64>| -x[0] * x[0] - x[1], vec![0.0; 2]);
    let by_hand = WithGradient::new(closure, |x: &Vec<f64>, g| *g = vec![-2.0 * x[0], -1.0]);
    let traced = Batched::traced(density!(|x| -x[0].square() - x[1]), &origin).unwrap();
    let by_hand = Batched::with_gradient(by_hand, &origin).unwrap();
    assert_eq!(by_hand.evaluation(), Evaluation::Direct);
    for target in [Batched::new(traced.clone()), traced, by_hand] {
        for count in [0, 1, 31, 32, 70] {
            let points: Vec<_> = (0..2 * count).map(|i| i as f64).collect();
            let (mut values, mut gradients) = (vec![0.0; count], points.clone());
            target.gradients(&points, &mut values, &mut gradients).unwrap();
            for ((x, value), gradient) in points.chunks(2).zip(&values).zip(gradients.chunks(2)) {
                assert_eq!((*value, gradient), (closure(&x.to_vec()), &[-2.0 * x[0], -1.0][..]));
            }
        }
        let error = target.log_densities(&[0.0; 3], &mut [0.0; 2]).unwrap_err();
        assert_eq!(error.to_string(), "the slice of points has length 3: give it length 4");
        assert!(target.gradients(&[0.0; 2], &mut [0.0], &mut [0.0; 3]).is_err());
    }
}

#[test]
fn the_tuner_sends_whole_batches_and_says_how_they_are_evaluated() {
    let remote = Remote::new(f64::INFINITY);
    let closure = |x: &Vec<f64>| -0.5 * (x[0] * x[0] + x[1] * x[1]);
    let targets = [
        (Batched::new(&remote), ""),
        (Batched::traced(closure, &vec![0.0; 2]).unwrap(), "directly, since it is a closure"),
        (
            Batched::traced(
                density!(|x| (x[0].square() + x[1].square()) * R::lit(-0.5)),
                &vec![0.0; 2],
            )
            .unwrap(),
            "traced",
        ),
    ];
    for (target, words) in targets {
        let evaluation = target.evaluation();
        let frozen = Tuner::in_box(target, vec![-5.0; 2], vec![5.0; 2]).unwrap().tune().unwrap();
        assert_eq!(frozen.findings.evaluation, evaluation);
        assert!(frozen.findings.to_string().contains(words), "{}", frozen.findings);
        let log_z = frozen.run().means().unwrap().log_evidence.unwrap();
        assert!((log_z.value - std::f64::consts::TAU.ln()).abs() < 4.5 * log_z.error.unwrap());
    }
    assert!(remote.largest_batch.load(Relaxed) > 256);
}

#[test]
fn a_failure_stops_the_chain_and_keeps_its_cause() {
    let (remote, rng) = (Remote::new(2.0), Generator::seed_from_u64(1));
    let target = Batched::new(&remote);
    let walk = MetropolisHastings::new(RandomWalk::new(1.0).unwrap());
    let mut chain = Chain::new(target.clone(), walk, vec![0.0; 2], rng.clone()).unwrap();
    let error = chain.by_ref().take(1000).find_map(Result::err).unwrap();
    assert!(error.to_string().contains("`Batched::take_failure`"), "{error}");
    assert_eq!(target.take_failure().as_deref(), Some("no route"));
    assert!(chain.state().iter().all(|x| x.abs() <= 2.0));

    let error =
        Tuner::in_box(target.clone(), vec![-5.0; 2], vec![5.0; 2]).unwrap().tune().unwrap_err();
    assert!(error.to_string().contains("`Batched::take_failure`"), "{error}");
    let error = Chain::new(target, walk, vec![0.0; 3], rng).unwrap_err();
    assert_eq!(error.to_string(), "the state has length 3: give it length 2");
}

#[test]
fn a_gradient_kernel_refuses_a_target_without_one() {
    let target = Batched::traced(|x: &Vec<f64>| -x[0] * x[0], &vec![0.0]).unwrap();
    assert_eq!(target.evaluation(), Evaluation::Untraced(Untraced::PlainFloats));
    let chain = Chain::new(target, Mala::new(1.0).unwrap(), vec![0.0], Generator::seed_from_u64(1));
    let error = chain.unwrap_err();
    assert!(error.to_string().contains("with a gradient"), "{error}");
}
