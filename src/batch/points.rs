//! A batch of points, and its way into and out of lanes.

use alloc::vec::Vec;

use super::{BatchError, BatchTarget};
use crate::density::by_duals;
use crate::real::instructions::dispatch;
use crate::real::{InstructionSet, Lanes};
use crate::state::convert;
use crate::trace::{Points, Program};
use crate::{Density, Error, Gradient, Real, Scalar, Vector};

/// Points, and the places for what is found at them.
pub(super) struct Batch<'a, F> {
    dimension: usize,
    points: &'a [F],
    values: &'a mut [F],
    gradients: Option<&'a mut [F]>,
    /// Whether it comes from one chain on plain floats. Any other goes in lanes whatever its size, so
    /// that no value depends on how points are shared out.
    pub(super) plain: bool,
}

/// Evaluates `$work` with `$R` as lanes if they are `$worthwhile`, and else as the plain float.
macro_rules! with_number {
    ($worthwhile:expr, |$R:ident| $work:expr) => {
        if $worthwhile {
            dispatch!(InstructionSet::detect(), |I| {
                type $R<F> = Lanes<F, I>;
                $work
            })
        } else {
            type $R<F> = F;
            $work
        }
    };
}

impl<'a, F: Scalar> Batch<'a, F> {
    pub(super) fn new(
        dimension: usize,
        points: &'a [F],
        values: &'a mut [F],
        gradients: Option<&'a mut [F]>,
    ) -> Result<Self, Error> {
        Error::require(dimension > 0, "the batch target", None, "of dimension 1 or more")?;
        let length = dimension * values.len();
        Error::require_length("the slice of points", length, points.len())?;
        let found = gradients.as_ref().map_or(length, |gradients| gradients.len());
        Error::require_length("the slice of gradients", length, found)?;
        Ok(Self { dimension, points, values, gradients, plain: false })
    }

    #[cfg(feature = "rayon")]
    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    /// Each point as a batch of its own.
    #[cfg(feature = "rayon")]
    pub(super) fn into_points(self) -> impl Iterator<Item = Batch<'a, F>> {
        let Self { dimension, plain, .. } = self;
        let mut gradients = self.gradients.map(|all| all.chunks_mut(dimension));
        self.points.chunks(dimension).zip(self.values.chunks_mut(1)).map(move |(points, values)| {
            let gradients = gradients.as_mut().and_then(Iterator::next);
            Batch { dimension, points, values, gradients, plain }
        })
    }

    pub(super) fn has_gradients(&self) -> bool {
        self.gradients.is_some()
    }

    pub(super) fn send(self, target: &dyn BatchTarget<F>) -> Result<(), BatchError> {
        match self.gradients {
            Some(gradients) => target.gradients(self.points, self.values, gradients),
            None => target.log_densities(self.points, self.values),
        }
    }

    pub(super) fn run(self, program: &Program) {
        with_number!(!self.plain, |R| self.in_parts::<R<F>>(|part| program.evaluate(part)));
    }

    /// Evaluates a target with a gradient, on states like `shape`. The lanes of a long array might
    /// not fit the stack.
    pub(super) fn in_lanes<X: Vector<F>>(self, target: &impl Gradient<X, F>, shape: &X) {
        with_number!(!self.plain && size_of::<X>() <= 4096, |R| self.on::<X, R<F>>(target, shape));
    }

    /// Evaluates a density one point at a time, and any gradient by dual numbers. Each traced density
    /// is compiled for this too, where lanes would cost most of the time that tracing saves.
    pub(super) fn one_by_one<X: Vector<F>>(self, density: &impl Density<X, F>, shape: &X) {
        let mut buffer = shape.clone();
        self.through_states::<X, F>(shape, |x, active, gradient| match gradient {
            Some(gradient) => by_duals(density, x, gradient),
            None => density.evaluate(x, active, &mut buffer),
        });
    }

    /// Evaluates a closure with its gradient, one point at a time.
    pub(super) fn with_own_gradient<X: Vector<F>>(self, target: &impl Gradient<X, F>, shape: &X) {
        self.on::<X, F>(target, shape);
    }

    fn on<X: Vector<F>, R: Real<Scalar = F>>(self, target: &impl Gradient<X, F>, shape: &X) {
        let mut buffers = [shape.clone(), shape.clone()];
        self.through_states::<X, R>(shape, |x, active, gradient| match gradient {
            Some(gradient) => target.evaluate_gradient(x, gradient, active, buffers.each_mut()),
            None => target.evaluate(x, active, &mut buffers[0]),
        });
    }

    /// Hands `evaluate` this batch in the float `G`.
    pub(super) fn rounded<G: Scalar>(
        self,
        evaluate: impl FnOnce(Batch<G>) -> Result<(), BatchError>,
    ) -> Result<(), BatchError> {
        let (points, mut values): (Vec<G>, Vec<G>) = (convert(self.points), convert(self.values));
        let mut gradients: Option<Vec<G>> = self.gradients.as_deref().map(convert);
        let Self { dimension, plain, .. } = self;
        let (points, slopes) = (&points[..], gradients.as_deref_mut());
        evaluate(Batch { dimension, points, values: &mut values, gradients: slopes, plain })?;
        let places = self.values.iter_mut().chain(self.gradients.into_iter().flatten());
        for (place, found) in places.zip(values.iter().chain(gradients.iter().flatten())) {
            *place = F::lit(found.as_f64());
        }
        Ok(())
    }

    /// Hands `evaluate` states like `shape`, their mask, and the place for any gradient.
    #[inline(never)]
    fn through_states<X: Vector<F>, R: Real<Scalar = F>>(
        self,
        shape: &X,
        mut evaluate: impl FnMut(&X::In<R>, R::Mask, Option<&mut X::In<R>>) -> R,
    ) {
        let mut x = shape.splat::<R>();
        let mut gradient = self.has_gradients().then(|| x.clone());
        let lanes = R::from_fn(|lane| F::from_count(lane as u64));
        self.in_parts(|part| {
            X::slice_mut::<R>(&mut x).iter_mut().enumerate().for_each(|(i, x)| part.load(i, x));
            let value =
                evaluate(&x, lanes.is_lt(R::lit(part.values.len() as f64)), gradient.as_mut());
            let slopes = gradient.iter().flat_map(X::slice::<R>);
            slopes.enumerate().for_each(|(i, slope)| part.store(i, slope));
            Some(value)
        });
    }

    /// Takes the values from `evaluate`, for as many points at a time as `R` has lanes.
    fn in_parts<R: Real<Scalar = F>>(self, mut evaluate: impl FnMut(&mut Batch<F>) -> Option<R>) {
        let (dimension, length) = (self.dimension, self.dimension * R::WIDTH);
        let mut gradients = self.gradients.map(|all| all.chunks_mut(length));
        for (points, values) in self.points.chunks(length).zip(self.values.chunks_mut(R::WIDTH)) {
            let gradients = gradients.as_mut().and_then(Iterator::next);
            let found =
                evaluate(&mut Batch { dimension, points, values, gradients, plain: self.plain });
            let found = found.unwrap_or(R::lit(f64::NAN));
            values.iter_mut().enumerate().for_each(|(lane, value)| *value = found.lane(lane));
        }
    }
}

/// A batch that fits the lanes. Those left over repeat its last point.
impl<R: Real> Points<R> for Batch<'_, R::Scalar> {
    #[inline(always)]
    fn want_gradient(&self) -> bool {
        self.has_gradients()
    }

    #[inline(always)]
    fn load(&self, i: usize, x: &mut R) {
        let mut at = i;
        for lane in 0..R::WIDTH {
            x.set_lane(lane, self.points[at]);
            at += if lane + 1 < self.values.len() { self.dimension } else { 0 };
        }
    }

    #[inline(always)]
    fn store(&mut self, i: usize, slope: &R) {
        let Some(gradients) = &mut self.gradients else { return };
        for lane in 0..self.values.len() {
            gradients[lane * self.dimension + i] = slope.lane(lane);
        }
    }
}
