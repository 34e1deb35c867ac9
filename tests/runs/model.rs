//! One type of run for each float, since every other type is compiled anew.

use std::ops::ControlFlow;

use regenmc::kernel::Then;
use regenmc::run::{Estimation, Progress};
use regenmc::{Compose, MetropolisHastings, RandomWalk, Run, Scalar, Teleport, Uniform};

pub type Target<F> = fn(&F) -> F;
pub type P0<F> = MetropolisHastings<RandomWalk<regenmc::density::Isotropic<F>>>;
pub type P2<F> = Then<P0<F>, Teleport<Uniform<F, F>, F>>;
pub type TestRun<F = f64> = Run<Target<F>, P2<F>, F, F>;

pub fn normal<F: Scalar>(x: &F) -> F {
    x.square() * F::lit(-0.5)
}

/// Landings are uniform on [−1, 1], so they have E[x²] = 1/3 where the target has 1.
pub fn kernel<F: Scalar>(step: f64) -> P2<F> {
    let reference = Uniform::new(F::lit(-1.0), F::lit(1.0)).unwrap();
    let p0 = MetropolisHastings::new(RandomWalk::new(F::lit(step)).unwrap());
    p0.then(Teleport::new(reference, F::lit(-1.0)).unwrap())
}

pub fn by_tours<F: Scalar>(target: Target<F>) -> TestRun<F> {
    Run::new(target, kernel(2.0)).seed(5).tours(20_000)
}

pub fn by_batches<F: Scalar>(target: Target<F>) -> TestRun<F> {
    Run::batch_means(target, kernel(2.0), F::lit(0.0)).seed(5).steps(51_200)
}

/// By tours, by steps and with batch means.
pub fn fixed_budgets<F: Scalar>() -> [TestRun<F>; 3] {
    [by_tours(normal), by_tours(normal).steps(150_000), by_batches(normal)]
}

pub fn moments<F: Scalar>(x: &F) -> [F; 2] {
    [*x, x.square()]
}

pub fn start<F: Scalar>(run: &TestRun<F>) -> Estimation<'_, F, F> {
    start_with(run, moments)
}

pub fn start_with<F: Scalar>(run: &TestRun<F>, f: fn(&F) -> [F; 2]) -> Estimation<'_, F, F> {
    run.start(["x", "x^2"], f).unwrap()
}

/// The progress after each block.
pub fn history<F: Scalar>(run: &TestRun<F>) -> Vec<Progress<F>> {
    let mut history = Vec::new();
    let watched = start(run).on_progress(|progress| {
        history.push(progress.clone());
        ControlFlow::Continue(())
    });
    watched.finish().unwrap();
    history
}

pub fn cancel_after<F: Scalar>(blocks: u64) -> impl FnMut(&Progress<F>) -> ControlFlow<()> {
    move |progress| match progress.done() < blocks {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    }
}

/// Checks that `work` gives the same outside a pool and inside pools of several sizes.
pub fn in_any_threads<T: PartialEq + Send>(work: impl Fn() -> T + Sync) -> T {
    let expected = work();
    #[cfg(feature = "rayon")]
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(&work) == expected, "{threads} threads differ");
    }
    expected
}
