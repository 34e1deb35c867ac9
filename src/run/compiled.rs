//! Runs of a fitted kernel, which are compiled once and not for each target.
//!
//! The target and the quantities lose their types, and the states become `Vec`s. For `f64` the loop
//! is then the one in this library.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

use super::block::Outcome;
use super::estimation::Worker;
use super::plan::Work;
use super::record::Recorder;
use super::{Quantities, Run};
use crate::kernel::fitted::FittedKernel;
use crate::private::Private;
use crate::real::instructions::dispatch;
use crate::real::{InstructionSet, Lanes, Mask, downcast};
use crate::state::reshaped;
use crate::{Batched, Error, Real, Scalar, State};

pub(crate) type Plain<'a, F> = Run<Batched<'a, Vec<F>, F>, FittedKernel<Vec<F>, F>, Vec<F>, F>;

/// The coordinates, the values and the active lanes of any type of lanes, and a plain state.
type Call<'a> = (&'a dyn Any, &'a mut dyn Any, &'a dyn Any, &'a mut dyn Any);
type Evaluate<'a> = dyn Fn(Call) -> Result<(), Error> + Sync + 'a;

/// Quantities with their type erased.
struct AnyQuantities<'a>(Box<Evaluate<'a>>);

impl<F: Scalar> Quantities<Vec<F>, F> for AnyQuantities<'_> {
    fn evaluate<R: Real<Scalar = F>>(&self, x: &Vec<R>, values: &mut [R]) {
        let mut own = values.to_vec();
        match self.evaluate_into(x, &mut own, Mask::ALL, &mut Vec::to_lane(x, 0), Private) {
            Ok(()) => values.copy_from_slice(&own),
            Err(_) => values.fill(R::lit(f64::NAN)),
        }
    }

    fn evaluate_into<R: Real<Scalar = F>>(
        &self,
        x: &Vec<R>,
        values: &mut Vec<R>,
        active: R::Mask,
        buffer: &mut Vec<F>,
        _: Private,
    ) -> Result<(), Error> {
        (self.0)((x, values, &active, buffer))
    }
}

fn untyped<'a, X: State<F>, F: Scalar>(
    quantities: impl Quantities<X, F> + Sync + 'a,
    shape: X,
    set: InstructionSet,
) -> AnyQuantities<'a> {
    #[inline(never)]
    fn at<X: State<R::Scalar>, R: Real>(
        quantities: &impl Quantities<X, R::Scalar>,
        shape: &X,
        (x, values, active, buffer): Call,
    ) -> Option<Result<(), Error>> {
        let (values, &active) = (values.downcast_mut::<Vec<R>>()?, active.downcast_ref()?);
        let mut typed;
        let x = match x.downcast_ref::<X::In<R>>() {
            Some(x) => x,
            None => {
                typed = shape.splat::<R>();
                X::floats_mut(&mut typed).copy_from_slice(x.downcast_ref::<Vec<R>>()?);
                &typed
            }
        };
        let mut spare = None;
        let buffer = buffer.downcast_mut().unwrap_or_else(|| spare.insert(shape.clone()));
        Some(quantities.evaluate_where(x, values, active, buffer))
    }
    AnyQuantities(Box::new(move |call| {
        dispatch!(set, |I| at::<X, Lanes<F, I>>(&quantities, &shape, call)).unwrap_or(Err(FLOAT))
    }))
}

const FLOAT: Error = Error::Parameter {
    name: "the float of a tuned run",
    index: None,
    requirement: "f64, or a type of another size",
};

/// The worker of a `run`, for states like `shape`.
pub(super) fn worker<'a, X: State<F>, F: Scalar>(
    run: Plain<'a, F>,
    shape: X,
    quantities: impl Quantities<X, F> + Sync + 'a,
    count: usize,
) -> Result<Worker<'a, X, F>, Error> {
    let quantities = untyped(quantities, shape.clone(), run.instruction_set);
    let typed = move |outcome: Outcome<Vec<F>, F>| {
        outcome.map_err(|error| Box::new(error.map(|point| reshaped(&shape, &point))))
    };
    // Only a constant keeps the loop from being compiled here too, and no constant names a type.
    if const { size_of::<F>() != 8 } {
        let point = run.origin()?.0;
        return Ok(Box::new(move |stream, work, recorder| {
            typed(run.block(&point, &quantities, count, (stream, work), recorder))
        }));
    }
    downcast::<f64, F>(&0.0).ok_or(FLOAT)?;
    let (shape, kernel) = (crate::state::convert(&run.origin()?.0), run.kernel.convert()?);
    let run = run.with(run.target.clone().into_f64(), kernel, |start| crate::state::convert(start));
    Ok(Box::new(move |stream, work, recorder| {
        let outcome = match recorder.map(Recorder::into_parts) {
            None => block(&run, &shape, &quantities, count, (stream, work), None),
            Some((every, first, sink)) => {
                let mut own = Vec::new();
                let mut sink = |lane, draw: &[f64]| {
                    own.clear();
                    own.extend(draw.iter().map(|&x| F::lit(x)));
                    sink(lane, &own)
                };
                let recorder = Some(Recorder::new(every, first, &mut sink));
                block(&run, &shape, &quantities, count, (stream, work), recorder)
            }
        };
        let same = (Box::new(outcome) as Box<dyn Any>).downcast();
        typed(*same.map_err(|_| super::boxed(FLOAT))?)
    }))
}

#[inline(never)]
#[allow(clippy::ptr_arg, reason = "the state is a `Vec`")]
fn block(
    run: &Plain<f64>,
    shape: &Vec<f64>,
    quantities: &AnyQuantities,
    count: usize,
    task: (u64, Work),
    recorder: Option<Recorder<f64>>,
) -> Outcome<Vec<f64>, f64> {
    run.block(shape, quantities, count, task, recorder)
}
