//! Traced targets in chains and runs, and a gradient kernel written outside the crate.

use regenmc::check::Trials;
use regenmc::density::log_pdf;
use regenmc::kernel::{Metropolis, Walker};
use regenmc::rand_core::SeedableRng;
use regenmc::real::{InstructionSet, vectorized};
use regenmc::{
    Batched, Chain, Error, Estimate, Generator, Gradient, Hmc, Kernel, Mala, Noise, Real, Run,
    Scalar, State,
};

use crate::density;

const ROWS: u64 = 40;
/// The rows' counts are 0, 1, 2, 3, 4 in turn.
const EVENTS: f64 = 2.0 * ROWS as f64;

/// The logarithm of a Poisson rate with a flat prior, and an angle with a von Mises law.
fn target<F: Scalar>() -> Batched<'static, Vec<F>, F> {
    let model = density!(|x| (0..ROWS).fold(x[0] + x[1].cos() - x[1].square(), |sum, i| {
        let exposure = R::lit(0.5 + i as f64 / (ROWS - 1) as f64);
        sum + log_pdf::poisson(i % 5, x[0].exp() * exposure)
    }));
    Batched::traced(model, &vec![F::lit(0.0); 2]).unwrap()
}

#[track_caller]
fn assert_is_the_mean_rate<F: Scalar>(found: Estimate<F>) {
    // The rate is Gamma(events + 1, total exposure).
    let gap = found.value.as_f64() - (EVENTS + 1.0) / ROWS as f64;
    assert!(gap.abs() < 4.5 * found.error.unwrap().as_f64(), "{found:?}");
}

fn samples<F: Scalar>() {
    let (start, scales) = (vec![F::lit(0.5); 2], vec![F::lit(0.11), F::lit(0.6)]);
    let mala = Mala::new(F::lit(1.2)).unwrap().with_scales(scales.clone()).unwrap();
    let mut chain = Chain::new(target(), mala, start.clone(), Generator::seed_from_u64(1)).unwrap();
    assert_is_the_mean_rate(chain.batch_means(40_000, |x| [x[0].exp()]).unwrap()[0]);
    assert_eq!(allocation_counter::measure(|| _ = chain.step().unwrap()).count_total, 0);

    let hmc = Hmc::new(F::lit(0.6), 3).unwrap().with_scales(scales).unwrap();
    let run = Run::batch_means(target(), hmc, start).steps(1 << 16);
    let report = |threads, set| {
        let estimate =
            || run.clone().instruction_set(set).estimate(["rate"], |x: &Vec<F>| x[0].exp());
        with_threads(threads, estimate).unwrap()
    };
    let first = report(1, InstructionSet::Baseline);
    assert_is_the_mean_rate(first.means[0].1);
    assert_eq!(report(2, InstructionSet::Avx2), first);
    assert_eq!(report(5, InstructionSet::Avx512), first);

    // Both budgets make the same blocks, and the first run makes this thread's slots.
    let allocations = |steps| {
        let run = run.clone().steps(steps);
        allocation_counter::measure(|| drop(run.means().unwrap())).count_total
    };
    let [_, short, long] = with_threads(1, || [1 << 12, 1 << 12, 1 << 15].map(allocations));
    assert_eq!(short, long);
}

fn with_threads<T: Send>(_count: usize, work: impl FnOnce() -> T + Send) -> T {
    #[cfg(feature = "rayon")]
    let work =
        || rayon::ThreadPoolBuilder::new().num_threads(_count).build().unwrap().install(work);
    work()
}

#[test]
fn gradient_kernels_give_the_answer_with_the_same_bits_everywhere() {
    samples::<f32>();
    samples::<f64>();
}

/// The Langevin move, from public items alone. A `correction` of 1 is the right one.
struct Langevin {
    correction: f64,
}

impl<T: Gradient<f64>> Kernel<T, f64> for Langevin {
    type Workspace<R: Real<Scalar = f64>> = ();

    fn workspace<R: Real<Scalar = f64>>(&self, _: &T, _: &f64) -> Result<(), Error> {
        Ok(())
    }

    fn step<R: Real<Scalar = f64>>(
        &self,
        walker: &mut Walker<T, f64, R>,
        _: &mut (),
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        vectorized::<R, _, _>(self, || {
            let (x, mut here, mut there) = (*walker.position(), 0.0.splat::<R>(), 0.0.splat::<R>());
            walker.evaluate_gradient(&x, &mut here, active);
            let z = noise.normal();
            let y = x + here * 0.5 + z;
            let candidate = walker.evaluate_gradient(&y, &mut there, active);
            let back = z + (here + there) * 0.5;
            let correction = (z.square() - back.square()) * (0.5 * self.correction);
            let log_ratio = candidate.log_density() - walker.log_density() + correction;
            let accepted = walker.accept(&Metropolis, log_ratio, candidate.inside(), noise, active);
            walker.move_to(&candidate, accepted);
        });
    }
}

#[test]
fn an_outside_kernel_gets_gradients_from_the_walker() {
    let target = Batched::traced(regenmc::Normal::new(1.0, 0.8).unwrap(), &0.0).unwrap();
    let draw = |rng: &mut Generator| 1.0 + 0.8 * Noise::<f64>::normal(rng);
    let trial = |correction| {
        Trials::new(1).count(30_000).invariance(&target, &Langevin { correction }, draw, |&x| [x])
    };
    trial(1.0).unwrap();
    trial(0.0).unwrap_err();
}
