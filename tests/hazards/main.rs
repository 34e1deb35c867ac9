//! Overflow, bounds and coarse floats: each answer is right, or is an error that names the cause.

mod coarse;
mod cut_off;
mod limits;
mod modes;
mod nan;
mod poles;

use regenmc::density::WithGradient;
use regenmc::tune::adapt::Tuning;
use regenmc::tune::{FittedKernel, Frozen};
use regenmc::{Chain, ChainError, Compose, Defect, Generator, MetropolisHastings, RandomWalk};
use regenmc::{Report, Scalar, StudentT, Teleport, Tuner, rand_core::SeedableRng};

/// One type of target for each float, since each type compiles the whole pipeline again.
type Target<'a, F = f64> = &'a (dyn Fn(&Vec<F>) -> F + Sync);
type Tuned<'a, F> = Frozen<regenmc::Batched<'a, Vec<F>, F>, FittedKernel<Vec<F>, F>, Vec<F>, F>;
type Outcome<T, F = f64> = Result<T, ChainError<Vec<F>>>;

fn tune<'a, F: Scalar>(
    target: Target<'a, F>,
    sides: &[[F; 2]],
    seed: u64,
) -> Outcome<Tuned<'a, F>, F> {
    let corner = |end: usize| sides.iter().map(|side| side[end]).collect();
    Tuner::in_box(target, corner(0), corner(1))?.seed(seed).tune()
}

fn tuned_run<F: Scalar>(target: Target<F>, sides: &[[F; 2]], seed: u64) -> Outcome<Report<F>, F> {
    tune(target, sides, seed)?.run().means()
}

fn adapted_walk(target: Target, start: &[f64]) -> Outcome<Report> {
    Tuning::random_walk(target, start.to_vec()).seed(1).freeze()?.run().steps(400_000).means()
}

fn adapted_hmc(target: Target, start: &[f64]) -> Outcome<Report> {
    let differences = |x: &Vec<f64>, gradient: &mut Vec<f64>| {
        for (i, slope) in gradient.iter_mut().enumerate() {
            let (mut y, step) = (x.clone(), 1e-7);
            y[i] += step;
            *slope = (target(&y) - target(x)) / step;
            *slope = if slope.is_finite() { *slope } else { 0.0 };
        }
    };
    let tuning = Tuning::hmc(WithGradient::new(target, differences), start.to_vec());
    tuning.seed(1).freeze()?.run().steps(100_000).means()
}

type ByHand<F> = regenmc::kernel::Then<
    MetropolisHastings<RandomWalk<regenmc::density::Isotropic<F>>>,
    Teleport<StudentT<Vec<F>, regenmc::density::Isotropic<F>, F>, F>,
>;

/// A walk and a Cauchy reference of one `scale`, for a normalised target.
fn by_hand<F: Scalar>(centre: &[F], scale: F) -> ByHand<F> {
    let reference = StudentT::new(centre.to_vec(), scale, F::lit(1.0)).unwrap();
    let walk = MetropolisHastings::new(RandomWalk::new(scale).unwrap());
    walk.then(Teleport::new(reference, F::lit(0.0)).unwrap())
}

/// log Z and its error, from one chain with that kernel.
fn chain_evidence<F: Scalar>(target: Target<F>, centre: &[F], scale: F) -> Outcome<[f64; 2], F> {
    let chain =
        Chain::new(target, by_hand(centre, scale), centre.to_vec(), Generator::seed_from_u64(1))?;
    let estimate = chain.tours(|_| [])?.run(20_000)?.log_evidence().unwrap();
    Ok([estimate.value, estimate.error.unwrap()].map(F::as_f64))
}

#[track_caller]
fn assert_right<F: Scalar>(report: Outcome<Report<F>, F>, truth: &[(&str, f64)]) -> Report<F> {
    let report = report.unwrap();
    for &(name, value) in truth {
        let estimate = report.get(name).unwrap();
        let error = estimate.error.unwrap_or_else(|reason| panic!("{name}: {reason}")).as_f64();
        assert!((estimate.value.as_f64() - value).abs() < 4.0 * error, "{name}\n{report}");
    }
    report
}

/// The point of a `defect`, which must have ended the work.
#[track_caller]
fn stopped_by<T, F: Scalar>(outcome: Outcome<T, F>, expected: Defect) -> Vec<F> {
    match outcome {
        Err(ChainError::Defect { defect, point }) if defect == expected => point,
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("no error"),
    }
}
