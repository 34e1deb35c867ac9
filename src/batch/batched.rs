//! Any batch target as a density, with its type erased.

use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::{self, Debug};
use core::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use super::points::Batch;
use super::spread::spread;
use super::{BatchError, BatchTarget, Evaluation, Lent, NO_GRADIENT, Untraced, has_own_gradient};
use crate::density::require_finite;
use crate::private::{Flag, Private};
use crate::real::{Mask, downcast};
use crate::trace::{Program, trace};
use crate::{Density, Error, Gradient, Real, Scalar, Vector};

/// A target whose type is erased: a traced density, one with its own gradient, or a
/// [`BatchTarget`] of yours.
///
/// It is a [`Density`] with a [`Gradient`] on the vectors `X`, so it goes wherever a
/// target does. Chains, runs and tuners are then compiled once for all models. A clone shares the
/// target.
///
/// ```
/// use regenmc::{Batched, Density, Gradient, Hmc, Real, Run};
///
/// /// A line through the points (i, y[i]), with unit noise.
/// struct Line(Vec<f64>);
///
/// impl Density<[f64; 2]> for Line {
///     fn log_density<R: Real<Scalar = f64>>(&self, &[a, b]: &[R; 2]) -> R {
///         let mut sum = R::lit(0.0);
///         for (i, &y) in self.0.iter().enumerate() {
///             sum -= (a + b * i as f64 - y).square() * 0.5;
///         }
///         sum
///     }
/// }
///
/// let target = Batched::traced(Line(vec![1.0, 3.0, 5.0]), &[0.0, 0.0])?;
/// let mut gradient = [0.0; 2];
/// assert_eq!(target.gradient(&[0.0, 0.0], &mut gradient), -17.5);
/// assert_eq!(gradient, [9.0, 13.0]);
///
/// let run = Run::batch_means(target, Hmc::new(0.3, 8)?, [0.0, 0.0]);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone)]
pub struct Batched<'a, X, F = f64> {
    source: Source<'a, F>,
    dimension: usize,
    evaluation: Evaluation,
    has_gradient: bool,
    failure: Arc<Mutex<Option<String>>>,
    state: PhantomData<X>,
}

#[derive(Clone)]
enum Source<'a, F> {
    Program(Arc<Program>),
    Code(Arc<Code<'a, F>>),
    Users(Arc<dyn BatchTarget<F> + 'a>),
    /// Another `Batched`, and whether that is a user's own.
    Inner(bool, Arc<dyn Relay<F> + 'a>),
}

type Code<'a, F> = dyn Fn(Batch<F>) + Send + Sync + 'a;

impl<'a, X: Vector<F>, F: Scalar> Batched<'a, X, F> {
    /// Traces `density`: calls it once with symbols for numbers, and turns what it did into a
    /// program for its value and its gradient. The program holds a copy of the data.
    ///
    /// `point` gives the dimension. The program is checked against the density there and near it,
    /// so a point inside the support is best. What cannot be traced, such as a closure, is
    /// evaluated directly, and [`evaluation`](Self::evaluation) says why.
    ///
    /// # Errors
    /// If the density refuses the point's shape, or does more than 2²⁸ operations, more than 2²⁶
    /// outside products with a matrix of data, or more than 2²³ outside sums over rows.
    pub fn traced(
        density: impl Density<X, F> + Send + Sync + 'a,
        point: &X,
    ) -> Result<Self, Error> {
        require_point(&density, point)?;
        Ok(Self::with_trace(trace(&density, point)?, density, point))
    }

    fn with_trace(
        trace: Result<Program, Untraced>,
        density: impl Density<X, F> + Send + Sync + 'a,
        point: &X,
    ) -> Self {
        let (dimension, shape) = (point.coordinates().len(), point.clone());
        match trace {
            Ok(program) => Self::of_program(program, dimension),
            Err(reason) => {
                let code =
                    Source::Code(Arc::new(spread(move |batch| batch.one_by_one(&density, &shape))));
                Self::of(code, dimension, Evaluation::Untraced(reason), reason < Untraced::TooLong)
            }
        }
    }

    /// Any `density`, with the best gradient that it has: its own, that of its trace, or none.
    pub(crate) fn automatic(
        density: impl Density<X, F> + Send + Sync + 'a,
        point: &X,
    ) -> Result<Self, Error> {
        let (dimension, shape) = (require_point(&density, point)?, point.clone());
        let parts = density.batched(Private).map(Erased::on_vectors).map(|inner| {
            let program =
                if let Source::Program(it) = &inner.source { Some(it.clone()) } else { None };
            (program, inner.is_users(), inner.evaluation, inner.has_gradient, inner.failure)
        });
        if let Some((program, users, evaluation, has_gradient, failure)) = parts {
            let state = PhantomData;
            let source = match program {
                Some(program) => Source::Program(program),
                None => Source::Inner(users, Arc::new(Owner(density, state))),
            };
            return Ok(Self { source, dimension, evaluation, has_gradient, failure, state });
        }
        if has_own_gradient(&density, point) {
            let code = move |batch: Batch<F>| {
                batch.with_own_gradient(&Lent { target: &density, program: None }, &shape);
            };
            return Ok(Self::of(
                Source::Code(Arc::new(spread(code))),
                dimension,
                Evaluation::Direct,
                true,
            ));
        }
        let trace = trace(&density, point).unwrap_or(Err(Untraced::TooLong));
        Ok(Self::with_trace(trace, density, point))
    }

    /// A `target` with its own gradient, which may already be a `Batched`.
    pub(crate) fn of_gradient(
        target: impl Gradient<X, F> + Send + Sync + 'a,
        point: &X,
    ) -> Result<Self, Error> {
        if has_own_gradient(&target, point) || target.batched(Private).is_some() {
            let batched = Self::automatic(target, point)?;
            return if batched.has_gradient { Ok(batched) } else { Err(NO_GRADIENT) };
        }
        Self::with_gradient(target, point)
    }

    /// The same for a borrowed one.
    pub(crate) fn lend_gradient(
        target: &'a (impl Gradient<X, F> + Sync),
        point: &X,
    ) -> Result<Self, Error> {
        let (dimension, shape) = (require_point(target, point)?, point.clone());
        if let Some(inner) = target.batched(Private) {
            return Ok(inner.on_vectors().retyped());
        }
        let code = Source::Code(Arc::new(move |batch| batch.in_lanes(target, &shape)));
        Ok(Self::of(code, dimension, Evaluation::Direct, true))
    }

    /// The same target on other vectors.
    pub(crate) fn retyped<Y>(self) -> Batched<'a, Y, F> {
        let Self { source, dimension, evaluation, has_gradient, failure, .. } = self;
        Batched { source, dimension, evaluation, has_gradient, failure, state: PhantomData }
    }

    /// The same target, at points that are rounded to its float.
    pub(crate) fn into_f64(self) -> Batched<'a, Vec<f64>> {
        let Self { dimension, evaluation, has_gradient, .. } = self;
        let failure = self.failure.clone();
        let source = match &self.source {
            Source::Program(program) if downcast::<f64, F>(&0.0).is_some() => {
                Source::Program(program.clone())
            }
            _ => Source::Inner(self.is_users(), Arc::new(Rounded(self.retyped::<Vec<F>>()))),
        };
        Batched { source, dimension, evaluation, has_gradient, failure, state: PhantomData }
    }

    /// A target with a gradient of its own, on states shaped like `point`. It is not traced.
    pub fn with_gradient(
        target: impl Gradient<X, F> + Send + Sync + 'a,
        point: &X,
    ) -> Result<Self, Error> {
        let (dimension, shape) = (require_point(&target, point)?, point.clone());
        let code = Source::Code(Arc::new(move |batch| batch.in_lanes(&target, &shape)));
        Ok(Self::of(code, dimension, Evaluation::Direct, true))
    }

    /// A batch target of your own. A run sends it up to 32 points at a time from each thread.
    pub fn new(target: impl BatchTarget<F> + 'a) -> Self {
        let (dimension, evaluation, has_gradient) =
            (target.dimension(), target.evaluation(), target.has_gradient());
        Self::of(Source::Users(Arc::new(target)), dimension, evaluation, has_gradient)
    }

    pub(crate) fn of_program(program: Program, dimension: usize) -> Self {
        let evaluation = Evaluation::Traced { operations: program.operations() };
        Self::of(Source::Program(Arc::new(program)), dimension, evaluation, true)
    }

    fn of(
        source: Source<'a, F>,
        dimension: usize,
        evaluation: Evaluation,
        has_gradient: bool,
    ) -> Self {
        let (failure, state) = (Arc::default(), PhantomData);
        Self { source, dimension, evaluation, has_gradient, failure, state }
    }

    /// How it computes its values.
    pub fn evaluation(&self) -> Evaluation {
        self.evaluation
    }

    /// Takes the message of the batch target's last failure in a chain, a run or a tuner, which stopped
    /// there with an error. Keep a clone to ask.
    pub fn take_failure(&self) -> Option<String> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// The log-density in the `active` lanes, and its gradient if there is a place for it.
    #[inline]
    fn at<R: Real<Scalar = F>>(
        &self,
        x: &[R],
        mut gradient: Option<&mut [R]>,
        active: R::Mask,
    ) -> R {
        if let Source::Program(program) = &self.source
            && x.len() == self.dimension
            && let Some(value) = program.evaluate(&mut (x, gradient.as_deref_mut()))
        {
            return value;
        }
        self.by_rows(x, gradient, active)
    }

    #[inline(never)]
    fn by_rows<R: Real<Scalar = F>>(
        &self,
        x: &[R],
        gradient: Option<&mut [R]>,
        active: R::Mask,
    ) -> R {
        let lanes: Vec<_> = (0..R::WIDTH).filter(|&lane| active.lane(lane)).collect();
        let points: Vec<_> =
            lanes.iter().flat_map(|&lane| x.iter().map(move |x| x.lane(lane))).collect();
        let mut gradients = vec![F::lit(f64::NAN); gradient.as_ref().map_or(0, |_| points.len())];
        let values = self.or_infinite(lanes.len(), |values| {
            let gradients = gradient.is_some().then_some(&mut gradients[..]);
            let mut batch = Batch::new(self.dimension, &points, values, gradients)?;
            batch.plain = R::WIDTH == 1;
            self.send(batch)
        });
        let mut value = R::lit(0.0);
        lanes.iter().zip(values).for_each(|(&lane, found)| value.set_lane(lane, found));
        if let Some(gradient) = gradient {
            for (&lane, own) in lanes.iter().zip(gradients.chunks(x.len().max(1))) {
                gradient.iter_mut().zip(own).for_each(|(out, &g)| out.set_lane(lane, g));
            }
        }
        value
    }

    /// The `count` values that `evaluate` writes. If it fails they are +∞, which stops any chain:
    /// a NaN might pass for an overflow far from the mass.
    fn or_infinite(
        &self,
        count: usize,
        evaluate: impl FnOnce(&mut [F]) -> Result<(), BatchError>,
    ) -> Vec<F> {
        let mut values = vec![F::lit(f64::INFINITY); count];
        if count > 0
            && let Err(error) = evaluate(&mut values)
        {
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error.to_string());
            values.fill(F::lit(f64::INFINITY));
        }
        values
    }

    fn send(&self, batch: Batch<F>) -> Result<(), BatchError> {
        match &self.source {
            _ if batch.has_gradients() && !self.has_gradient => return Err(NO_GRADIENT.into()),
            Source::Users(target) => batch.send(&**target)?,
            Source::Inner(_, inner) => inner.relay(batch)?,
            Source::Code(code) => code(batch),
            Source::Program(program) => batch.run(program),
        }
        Ok(())
    }
}

/// What hands a batch on to a [`Batched`] that it holds.
trait Relay<F>: Send + Sync {
    fn relay(&self, batch: Batch<F>) -> Result<(), BatchError>;
}

/// A density that is a [`Batched`].
struct Owner<T, X>(T, PhantomData<X>);

impl<T: Density<X, F> + Send + Sync, X: Vector<F>, F: Scalar> Relay<F> for Owner<T, X> {
    fn relay(&self, batch: Batch<F>) -> Result<(), BatchError> {
        self.0.batched(Private).map_or(Ok(()), |inner| inner.on_vectors().send(batch))
    }
}

struct Rounded<'a, F>(Batched<'a, Vec<F>, F>);

impl<F: Scalar> Relay<f64> for Rounded<'_, F> {
    fn relay(&self, batch: Batch<f64>) -> Result<(), BatchError> {
        batch.rounded(|batch| self.0.send(batch))
    }
}

/// The dimension of a point that suits the density.
fn require_point<X: Vector<F>, F: Scalar>(
    density: &impl Density<X, F>,
    point: &X,
) -> Result<usize, Error> {
    require_finite("the point", point.coordinates())?;
    density.validate(point).map(|()| point.coordinates().len())
}

impl<X: Vector<F>, F: Scalar> BatchTarget<F> for Batched<'_, X, F> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn log_densities(&self, points: &[F], values: &mut [F]) -> Result<(), BatchError> {
        self.send(Batch::new(self.dimension, points, values, None)?)
    }

    fn has_gradient(&self) -> bool {
        self.has_gradient
    }

    fn gradients(
        &self,
        points: &[F],
        values: &mut [F],
        gradients: &mut [F],
    ) -> Result<(), BatchError> {
        self.send(Batch::new(self.dimension, points, values, Some(gradients))?)
    }

    fn evaluation(&self) -> Evaluation {
        self.evaluation
    }
}

/// A [`Batched`] on any vectors, as the rest of the crate finds it behind a [`Density`].
pub trait Erased<F: Scalar>: BatchTarget<F> {
    /// The log-densities at the `points`, or +∞ after a failure.
    fn values(&self, points: &[F]) -> Vec<F>;

    /// The same, and their `gradients`.
    fn values_with_gradients(&self, points: &[F], gradients: &mut [F]) -> Vec<F>;

    fn on_vectors(&self) -> Batched<'_, Vec<F>, F>;

    fn has_failed(&self) -> bool;

    /// Whether it is a user's own, which may have its own threads.
    fn is_users(&self) -> bool;
}

impl<X: Vector<F>, F: Scalar> Erased<F> for Batched<'_, X, F> {
    fn values(&self, points: &[F]) -> Vec<F> {
        self.or_infinite(points.len() / self.dimension, |values| self.log_densities(points, values))
    }

    fn values_with_gradients(&self, points: &[F], gradients: &mut [F]) -> Vec<F> {
        let evaluate = |values: &mut [F]| self.gradients(points, values, gradients);
        self.or_infinite(points.len() / self.dimension, evaluate)
    }

    fn on_vectors(&self) -> Batched<'_, Vec<F>, F> {
        self.clone().retyped()
    }

    fn has_failed(&self) -> bool {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    fn is_users(&self) -> bool {
        matches!(self.source, Source::Users(_) | Source::Inner(true, _))
    }
}

impl<X: Vector<F>, F: Scalar> Density<X, F> for Batched<'_, X, F> {
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        self.at(X::slice(x), None, Mask::ALL)
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        Error::require_length("the state", self.dimension, x.coordinates().len())
    }

    #[inline]
    fn evaluate<R: Real<Scalar = F>>(&self, x: &X::In<R>, active: R::Mask, _: &mut X) -> R {
        self.at(X::slice(x), None, active)
    }

    const BATCHED: Flag = Flag(true);

    #[inline]
    fn own_gradient<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
        buffers: [&mut X; 2],
        _: Private,
    ) -> Option<R> {
        self.has_gradient.then(|| match active.any() {
            true => self.evaluate_gradient(x, gradient, active, buffers),
            false => R::lit(0.0),
        })
    }

    fn batched(&self, _: Private) -> Option<&dyn Erased<F>> {
        Some(self)
    }
}

impl<X: Vector<F>, F: Scalar> Gradient<X, F> for Batched<'_, X, F> {
    fn gradient<R: Real<Scalar = F>>(&self, x: &X::In<R>, gradient: &mut X::In<R>) -> R {
        self.at(X::slice(x), Some(X::slice_mut(gradient)), Mask::ALL)
    }

    #[inline]
    fn evaluate_gradient<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        gradient: &mut X::In<R>,
        active: R::Mask,
        _: [&mut X; 2],
    ) -> R {
        self.at(X::slice(x), Some(X::slice_mut(gradient)), active)
    }
}

impl<X: Vector<F>, F: Scalar> Debug for Batched<'_, X, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut target = f.debug_struct("Batched");
        target.field("dimension", &self.dimension).field("evaluation", &self.evaluation).finish()
    }
}
