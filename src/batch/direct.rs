//! Densities as batch targets, by their own code.

use core::marker::PhantomData;

use super::{BatchError, BatchTarget, Evaluation, NO_GRADIENT, Untraced};
use crate::density::by_duals;
use crate::real::InstructionSet;
use crate::run::parallel::{Job, in_lanes};
use crate::{Density, Error, Gradient, Noise, Real, Scalar, Vector, noise};

/// Points, and the places for what is found at them.
pub(super) struct Batch<'a, F> {
    points: &'a [F],
    values: &'a mut [F],
    gradients: Option<&'a mut [F]>,
}

impl<'a, F: Scalar> Batch<'a, F> {
    pub(super) fn new(
        dimension: usize,
        points: &'a [F],
        values: &'a mut [F],
        gradients: Option<&'a mut [F]>,
    ) -> Result<Self, Error> {
        let length = dimension * values.len();
        Error::require_length("the slice of points", length, points.len())?;
        let found = gradients.as_ref().map_or(length, |gradients| gradients.len());
        Error::require_length("the slice of gradients", length, found)?;
        Ok(Self { points, values, gradients })
    }

    /// Takes as many points at a time as `R` has lanes, as states like `shape`. `evaluate` gets
    /// them with their mask, and the place for their gradient if that is wanted.
    fn fill<X: Vector<F>, R: Real<Scalar = F>>(
        mut self,
        shape: &X,
        mut evaluate: impl FnMut(&X::In<R>, R::Mask, Option<&mut X::In<R>>) -> R,
    ) {
        let dimension = shape.coordinates().len();
        let mut x = shape.splat::<R>();
        let mut gradient = self.gradients.as_ref().map(|_| x.clone());
        let lanes = R::from_fn(|lane| F::from_count(lane as u64));
        for (first, values) in (0..).step_by(R::WIDTH).zip(self.values.chunks_mut(R::WIDTH)) {
            let span = first * dimension..(first + values.len()) * dimension;
            for (lane, point) in self.points[span.clone()].chunks(dimension).enumerate() {
                X::slice_mut(&mut x).iter_mut().zip(point).for_each(|(x, &p)| x.set_lane(lane, p));
            }
            let found = evaluate(&x, lanes.is_lt(R::lit(values.len() as f64)), gradient.as_mut());
            values.iter_mut().enumerate().for_each(|(lane, value)| *value = found.lane(lane));
            let Some((all, gradient)) = self.gradients.as_mut().zip(gradient.as_ref()) else {
                continue;
            };
            for (lane, own) in all[span].chunks_mut(dimension).enumerate() {
                own.iter_mut().zip(X::slice(gradient)).for_each(|(out, g)| *out = g.lane(lane));
            }
        }
    }

    pub(super) fn send(self, target: &dyn BatchTarget<F>) -> Result<(), BatchError> {
        match self.gradients {
            Some(gradients) => target.gradients(self.points, self.values, gradients),
            None => target.log_densities(self.points, self.values),
        }
    }

    /// Evaluates a target with a gradient, in lanes unless there is one point.
    pub(super) fn in_lanes<X: Vector<F>>(self, target: &impl Gradient<X, F>, shape: &X) {
        let (alone, rng) = (self.values.len() == 1, noise::stream(0, 0));
        let job = (self, target, shape);
        if alone {
            job.run::<F>(rng)
        } else {
            in_lanes::<X, F, _>(InstructionSet::detect(), rng, job)
        }
    }
}

impl<T: Gradient<X, F>, X: Vector<F>, F: Scalar> Job<F> for (Batch<'_, F>, &T, &X) {
    type Output = ();

    fn run<R: Real<Scalar = F>>(self, _: impl Noise<R>) {
        let (batch, target, shape) = self;
        let mut buffers = [shape.clone(), shape.clone()];
        batch.fill::<X, R>(shape, |x, active, gradient| match gradient {
            Some(gradient) => target.evaluate_gradient(x, gradient, active, &mut buffers),
            None => target.evaluate(x, active, &mut buffers[0]),
        });
    }
}

/// A density with a gradient of its own.
pub(super) struct ByHand<T, X, F> {
    pub(super) target: T,
    pub(super) shape: X,
    pub(super) float: PhantomData<F>,
}

impl<T: Gradient<X, F> + Send + Sync, X: Vector<F>, F: Scalar> BatchTarget<F> for ByHand<T, X, F> {
    fn dimension(&self) -> usize {
        self.shape.coordinates().len()
    }

    fn log_densities(&self, points: &[F], values: &mut [F]) -> Result<(), BatchError> {
        Batch::new(self.dimension(), points, values, None)?.in_lanes(&self.target, &self.shape);
        Ok(())
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn gradients(
        &self,
        points: &[F],
        values: &mut [F],
        gradients: &mut [F],
    ) -> Result<(), BatchError> {
        let batch = Batch::new(self.dimension(), points, values, Some(gradients))?;
        batch.in_lanes(&self.target, &self.shape);
        Ok(())
    }
}

/// A density that could not be traced. Every traced one is compiled for this case too, so it takes
/// plain floats only: lanes would cost most of the time that tracing saves the compiler.
pub(super) struct Fallback<T, X, F> {
    pub(super) density: T,
    pub(super) shape: X,
    pub(super) reason: Untraced,
    pub(super) float: PhantomData<F>,
}

impl<T: Density<X, F> + Send + Sync, X: Vector<F>, F: Scalar> BatchTarget<F> for Fallback<T, X, F> {
    fn dimension(&self) -> usize {
        self.shape.coordinates().len()
    }

    fn log_densities(&self, points: &[F], values: &mut [F]) -> Result<(), BatchError> {
        let mut buffer = self.shape.clone();
        Batch::new(self.dimension(), points, values, None)?
            .fill::<X, F>(&self.shape, |x, active, _| {
                self.density.evaluate(x, active, &mut buffer)
            });
        Ok(())
    }

    fn has_gradient(&self) -> bool {
        self.reason != Untraced::PlainFloats
    }

    fn gradients(
        &self,
        points: &[F],
        values: &mut [F],
        gradients: &mut [F],
    ) -> Result<(), BatchError> {
        if !self.has_gradient() {
            return Err(NO_GRADIENT.into());
        }
        let batch = Batch::new(self.dimension(), points, values, Some(gradients))?;
        batch.fill::<X, F>(&self.shape, |x, _, gradient| {
            gradient.map_or(F::lit(f64::NAN), |gradient| by_duals(&self.density, x, gradient))
        });
        Ok(())
    }

    fn evaluation(&self) -> Evaluation {
        Evaluation::Untraced(self.reason)
    }
}
