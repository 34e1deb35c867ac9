//! A traced density, ready to run on any thread.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::cell::RefCell;

use thread_local::ThreadLocal;

use super::code::Code;
use super::data::Data;
use super::machine::{Scratch, machine};
use super::record::Recording;
use super::{adjoint, roll};
use crate::Real;

/// The most operations outside any loop. Each may hold 256 bytes on each thread.
const MAX_UNROLLED: usize = 1 << 23;

/// Where a program's coordinates come from and its derivatives go, with one point in each lane.
pub(crate) trait Points<R> {
    fn want_gradient(&self) -> bool;
    fn load(&self, i: usize, x: &mut R);
    fn store(&mut self, i: usize, slope: &R);
}

impl<R: Real> Points<R> for (&[R], Option<&mut [R]>) {
    #[inline(always)]
    fn want_gradient(&self) -> bool {
        self.1.is_some()
    }

    #[inline(always)]
    fn load(&self, i: usize, x: &mut R) {
        *x = self.0[i];
    }

    #[inline(always)]
    fn store(&mut self, i: usize, slope: &R) {
        if let Some(out) = self.1.as_mut().and_then(|gradient| gradient.get_mut(i)) {
            *out = *slope;
        }
    }
}

/// A log-density and its gradient, as instructions.
#[derive(Debug)]
pub(crate) struct Program {
    value: Code,
    gradient: Code,
    data: Data,
    /// Each thread's [`Scratch`] for each type of number that it has met.
    scratch: ThreadLocal<RefCell<Vec<Box<dyn Any + Send>>>>,
}

impl Program {
    /// The program of a recording, unless that is too long. It is differentiated if it is given its
    /// `dimension`. If not, its other outputs take the place of the gradient.
    pub(super) fn new(recording: Recording, dimension: Option<usize>) -> Option<Self> {
        let roll::Rolled { mut graph, mut outputs, mut data } =
            roll::roll(recording, MAX_UNROLLED)?;
        let value = Code::new(&graph, &outputs[..1], false, &mut data);
        if let Some(dimension) = dimension {
            let slopes = adjoint::gradient(&mut graph, &mut data, outputs[0], dimension);
            outputs.extend(slopes);
        }
        let gradient = Code::new(&graph, &outputs, dimension.is_some(), &mut data);
        data.shrink_to_fit();
        Some(Self { value, gradient, data, scratch: ThreadLocal::new() })
    }

    /// The operations that the value and the gradient take together.
    pub(crate) fn operations(&self) -> u64 {
        self.gradient.operations()
    }

    /// The log-density at the `points`, which get their gradient too if they want it. `R` must have
    /// the program's float. There is none if `R` is neither that float nor lanes of it.
    #[inline]
    pub(crate) fn evaluate<R: Real>(&self, points: &mut impl Points<R>) -> Option<R> {
        let machine = machine(TypeId::of::<R>())?;
        let code = if points.want_gradient() { &self.gradient } else { &self.value };
        let mut all = self.scratch.get_or_default().borrow_mut();
        if !all.iter().any(|scratch| scratch.is::<Scratch<R>>()) {
            all.push(Box::new(Scratch::<R>::new(self.value.slots.max(self.gradient.slots))));
        }
        let scratch = all.iter_mut().find_map(|scratch| scratch.downcast_mut::<Scratch<R>>())?;
        R::with_instructions(
            #[inline(always)]
            || {
                for (i, &slot) in code.inputs.iter().enumerate() {
                    points.load(i, &mut scratch.slots[slot as usize]);
                }
                machine(code, &self.data, scratch);
                for (i, &slot) in code.outputs[1..].iter().enumerate() {
                    points.store(i, &scratch.slots[slot as usize]);
                }
                Some(scratch.slots[code.outputs[0] as usize])
            },
        )
    }
}
