//! Long arrays, from threads with the default stack of 2 MiB.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use regenmc::run::Coordinates;
use regenmc::tune::adapt::Tuning;
use regenmc::*;

use crate::Outcome;
use crate::models::{rng, with_threads};

const D: usize = 4000;

fn first_two(x: &[f64]) -> f64 {
    -0.5 * (x[0] * x[0] + x[1] * x[1])
}

fn walk() -> MetropolisHastings<RandomWalk<density::Isotropic>> {
    MetropolisHastings::new(RandomWalk::new(1.0).unwrap())
}

#[test]
fn an_array_gives_the_bits_of_a_vec() -> Outcome {
    fn draws<X: Vector>(start: X) -> (Report, Vec<(usize, f64)>) {
        let run = Run::batch_means(|x: &X| first_two(x.coordinates()), walk(), start).steps(512);
        let (start, mut draws) = (|| run.start(["x"], Coordinates).unwrap(), Vec::new());
        let report = start().stream(1, |chain, x| {
            draws.push((chain, x[0]));
            Ok::<_, u8>(())
        });
        assert!(matches!(start().stream(1, |_, _| Err(7)), Err(StreamError::Sink(7))));
        assert_eq!(start().finish().ok(), report.clone().ok());
        (report.unwrap(), draws)
    }
    let expected = draws(vec![0.0; D]);
    assert_eq!(draws([0.0; D]), expected);
    assert_eq!(with_threads(1, || draws([0.0; D])), expected);
    Ok(())
}

#[test]
fn a_tuning_has_room() {
    // A whole tuning in so many dimensions would take minutes.
    let calls = AtomicU32::new(0);
    let target = |_: &[f64; D]| if calls.fetch_add(1, Relaxed) < 500 { 0.0 } else { f64::INFINITY };
    let error = Tuning::random_walk(target, [0.0; D]).freeze().err();
    assert!(matches!(error, Some(ChainError::Defect { .. })));
}

#[test]
fn a_state_beyond_the_limit_is_refused() {
    type Huge = [u8; 300_000];
    #[derive(Clone)]
    struct Stay;

    impl Proposal<Huge> for Stay {
        fn propose<R: Real<Scalar = f64>>(
            &self,
            _: &Huge,
            _: &mut Huge,
            _: &mut impl Noise<R>,
        ) -> R {
            R::lit(0.0)
        }
    }

    // The main thread's stack: what is built here by value does not fit a smaller one.
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(|| {
        let (flat, kernel) = (|_: &Huge| 0.0, MetropolisHastings::new(Stay));
        let run = Run::batch_means(flat, kernel.clone(), [0; 300_000]);
        let errors = [
            run.estimate(["x"], |_: &Huge| 0.0).err(),
            Chain::new(flat, kernel, [0; 300_000], rng(1)).err(),
        ];
        errors.iter().all(|error| error.as_ref().unwrap().to_string().contains("in a Vec"))
    });
    assert!(thread.unwrap().join().unwrap());
}
