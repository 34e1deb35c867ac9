//! The tuner's settings, and the way from a user's types to the stages and back.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::ControlFlow;

use super::entry::Start;
use super::frozen::judge;
use super::pipeline::Wishes;
use super::{Frozen, Journal, entry};
use crate::batch::Erased;
use crate::density::require_finite;
use crate::kernel::fitted::FittedKernel;
use crate::state::convert;
use crate::{
    Batched, ChainError, Density, Error, Generator, Gradient, Reference, Scalar, Uniform, Vector,
};

/// Beyond this, the draws of a warm-up take gigabytes.
const MAX_DIMENSION: usize = 2048;

/// Finds a target's modes, and fits a kernel and the length of its run to them.
///
/// It takes up to 2,048 dimensions, and traces the target for a gradient if it can. The result has
/// the same bits for any number of threads.
///
/// ```
/// use regenmc::Tuner;
///
/// let target = |x: &f64| -2.0 * (x.abs() - 4.0).powi(2);
/// let frozen = Tuner::in_box(target, -10.0, 10.0)?.seed(1).tune()?;
/// assert_eq!(frozen.findings.modes.len(), 2);
/// println!("{}", frozen.run().means()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Nothing drawn while tuning can enter an estimate, since only a [`Frozen`] kernel runs:
///
/// ```compile_fail,E0599
/// # let target = |x: &f64| -2.0 * (x.abs() - 4.0).powi(2);
/// regenmc::Tuner::in_box(target, -10.0, 10.0)?.seed(1).run();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a tuner does nothing until `tune` is called"]
pub struct Tuner<T, B, X, F = f64, C = fn(&Journal) -> ControlFlow<()>> {
    target: T,
    origin: Origin<B, X>,
    /// A point of the region, which gives the dimension.
    point: X,
    wishes: Wishes,
    callback: Option<C>,
    saved: Option<Journal>,
    float: PhantomData<F>,
}

/// Where the search begins.
#[derive(Clone, Debug)]
enum Origin<B, X> {
    Box([X; 2]),
    Prior(B),
    Guess,
}

impl<T: Density<X, F>, X: Vector<F>, F: Scalar> Tuner<T, Uniform<X, F>, X, F> {
    /// Searches the box between two corners, and around it. The box does not cut the target.
    pub fn in_box(target: T, low: X, high: X) -> Result<Self, Error> {
        let Uniform { low, high, .. } = Uniform::new(low, high)?;
        let mut centre = low.clone();
        for (x, &high) in centre.coordinates_mut().iter_mut().zip(high.coordinates()) {
            *x += (high - *x) * F::lit(0.5);
        }
        Self::new(target, Origin::Box([low, high]), centre)
    }

    /// Searches around a `guess` inside the support: in each coordinate, up to twice its size to
    /// either side, and at least 2.
    pub fn from_guess(target: T, guess: X) -> Result<Self, Error> {
        require_finite("the guess", guess.coordinates())?;
        Self::new(target, Origin::Guess, guess)
    }
}

impl<T: Density<X, F>, B: Reference<X, F>, X: Vector<F>, F: Scalar> Tuner<T, B, X, F> {
    /// Searches where `prior` has its mass. The target is the whole posterior, prior included.
    pub fn from_prior(target: T, prior: B) -> Result<Self, Error> {
        let empty = Error::Parameter { name: "the prior", index: None, requirement: "not empty" };
        let point = prior.point().ok_or(empty)?;
        prior.validate(&point)?;
        Self::new(target, Origin::Prior(prior), point)
    }

    fn new(target: T, origin: Origin<B, X>, point: X) -> Result<Self, Error> {
        let fits = (1..=MAX_DIMENSION).contains(&point.coordinates().len());
        let cure = "from 1 to 2,048 for the tuner; beyond, use `tune::adapt::Tuning`";
        Error::require(fits, "the dimension", None, cure)?;
        target.validate(&point)?;
        let wishes = Wishes::default();
        Ok(Self { target, origin, point, wishes, callback: None, saved: None, float: PhantomData })
    }
}

impl<T, B, X, F, C> Tuner<T, B, X, F, C>
where
    T: Density<X, F>,
    B: Reference<X, F>,
    X: Vector<F>,
    F: Scalar,
    C: FnMut(&Journal) -> ControlFlow<()>,
{
    /// Sets the seed, which is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { wishes: Wishes { seed, ..self.wishes }, ..self }
    }

    /// Sets the most density calls for the whole job: tuning, and then [`Frozen::run`]. Tuning never
    /// passes it, and the run is sized to end well within the rest. It must finish the tours that it has
    /// begun, but stops with an error if one block of them takes the whole budget.
    ///
    /// The search may take 60% of them, so a large budget lets it go on where it would give up.
    pub fn budget(self, calls: u64) -> Self {
        Self { wishes: Wishes { budget: Some(calls), ..self.wishes }, ..self }
    }

    /// Has the run end once each quantity has that many effective draws, and there are some thousands
    /// of tours. By default it gives 10,000, and more where they are nearly free.
    pub fn effective_draws(self, draws: u64) -> Self {
        Self { wishes: Wishes { effective_draws: Some(draws), ..self.wishes }, ..self }
    }

    /// Calls `callback` on this thread after each batch of density calls. It can show the
    /// [`Journal`], save it now and then, and cancel the tuning with `Break`.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use regenmc::Tuner;
    ///
    /// let tuner = Tuner::in_box(|x: &f64| -0.5 * x * x, -5.0, 5.0)?.budget(10_000);
    /// let mut saved = None;
    /// let cancelled = tuner.clone().on_progress(|journal| {
    ///     saved = Some(journal.clone());
    ///     if journal.calls() > 2_000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    /// });
    /// assert!(cancelled.tune().is_err());
    /// assert_eq!(tuner.clone().resume(saved.unwrap()).tune()?.kernel, tuner.tune()?.kernel);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn on_progress<D: FnMut(&Journal) -> ControlFlow<()>>(
        self,
        callback: D,
    ) -> Tuner<T, B, X, F, D> {
        let Self { target, origin, point, wishes, saved, float, .. } = self;
        Tuner { target, origin, point, wishes, callback: Some(callback), saved, float }
    }

    /// Takes from `saved` the values that an earlier tuning of this target was given. With the same
    /// settings it then calls the density only past the place where that one stopped, and four times
    /// to see that the density has not changed.
    pub fn resume(self, saved: Journal) -> Self {
        Self { saved: Some(saved), ..self }
    }

    /// Tunes. The target becomes a [`Batched`], so that nothing else is compiled for it.
    #[allow(clippy::type_complexity, reason = "an alias would hide the result from readers")]
    pub fn tune<'a>(
        self,
    ) -> Result<Frozen<Batched<'a, X, F>, FittedKernel<X, F>, X, F>, ChainError<X>>
    where
        T: Send + Sync + 'a,
    {
        self.tune_as(Batched::automatic)
    }

    /// Tunes with the target's own [`Gradient`] in place of a trace, and always with Hamiltonian moves.
    #[allow(clippy::type_complexity, reason = "an alias would hide the result from readers")]
    pub fn tune_with_gradient<'a>(
        self,
    ) -> Result<Frozen<Batched<'a, X, F>, FittedKernel<X, F>, X, F>, ChainError<X>>
    where
        T: Gradient<X, F> + Send + Sync + 'a,
    {
        Self { wishes: Wishes { hamiltonian: true, ..self.wishes }, ..self }
            .tune_as(Batched::of_gradient)
    }

    #[allow(clippy::type_complexity, reason = "it is the result of `tune`")]
    fn tune_as<'a>(
        self,
        batched: fn(T, &X) -> Result<Batched<'a, X, F>, Error>,
    ) -> Result<Frozen<Batched<'a, X, F>, FittedKernel<X, F>, X, F>, ChainError<X>> {
        let Self { target, origin, point, wishes, mut callback, saved, .. } = self;
        let target = batched(target, &point)?;
        let (plain, row) = (target.on_vectors(), |x: &X| -> Vec<f64> { convert(x.coordinates()) });
        let mut x = point.splat::<F>();
        let start = match &origin {
            Origin::Box(corners) => Start::Box(corners.each_ref().map(row)),
            Origin::Prior(prior) => {
                Start::Prior(Box::new(move |row: &mut [f64], rng: &mut Generator| {
                    prior.draw::<F>(&mut x, rng);
                    row.iter_mut().zip(X::slice::<F>(&x)).for_each(|(to, x)| *to = x.as_f64());
                }))
            }
            Origin::Guess => Start::Guess(row(&point)),
        };
        let (callback, epsilon) = (callback.as_mut().map(|it| it as _), F::epsilon().as_f64());
        let (tuned, trail) =
            entry::tune(plain.clone().into_f64(), epsilon, start, wishes, (callback, saved));
        let members = tuned.as_ref().map(|tuned| &tuned.members[..]);
        let calls =
            judge(members, &plain, &trail).map_err(|error| error.map(|point| convert(&point)))?;
        let mut tuned = tuned.map_err(|error| error.map(|point| convert(&point)))?;
        tuned.findings.density_calls += calls;
        drop(plain);
        let mut frozen = Frozen::new(
            target,
            tuned.kernel.convert()?,
            &tuned.members[0],
            tuned.findings,
            wishes.seed,
        );
        frozen.budget = wishes.budget;
        Ok(frozen)
    }
}
