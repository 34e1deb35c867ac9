//! A batch of points, and its way into and out of lanes.

use super::{BatchError, BatchTarget};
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

    /// Evaluates a density one point at a time, and any gradient by dual numbers. Each traced density
    /// is compiled for this too, where lanes would cost most of the time that tracing saves.
    pub(super) fn one_by_one<X: Vector<F>>(self, density: &impl Density<X, F>, shape: &X) {
        let mut buffer = shape.clone();
        self.fill::<X, F>(shape, |x, active, gradient| match gradient {
            Some(gradient) => by_duals(density, x, gradient),
            None => density.evaluate(x, active, &mut buffer),
        });
    }

    pub(super) fn wants_gradients(&self) -> bool {
        self.gradients.is_some()
    }

    /// Evaluates a target with a gradient, in lanes unless there is one point, or an array so long
    /// that its lanes might not fit the stack.
    pub(super) fn in_lanes<X: Vector<F>>(self, target: &impl Gradient<X, F>, shape: &X) {
        let (alone, rng) = (self.values.len() == 1 || size_of::<X>() > 4096, noise::stream(0, 0));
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
