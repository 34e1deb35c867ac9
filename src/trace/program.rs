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
    /// The program of a recording, unless that is too long.
    pub(super) fn new(recording: Recording, dimension: usize) -> Option<Self> {
        let roll::Rolled { mut graph, output, mut data } = roll::roll(recording, MAX_UNROLLED)?;
        let value = Code::new(&graph, &[output], false, &mut data.numbers);
        let mut outputs = adjoint::gradient(&mut graph, &mut data, output, dimension);
        outputs.insert(0, output);
        let gradient = Code::new(&graph, &outputs, true, &mut data.numbers);
        data.shrink_to_fit();
        Some(Self { value, gradient, data, scratch: ThreadLocal::new() })
    }

    /// The operations that the value and the gradient take together.
    pub(crate) fn operations(&self) -> u64 {
        self.gradient.operations()
    }

    /// The log-density at `x`, and its gradient if there is a place for it. `R` must have the
    /// program's float. There is none if `R` is neither that float nor lanes of it.
    #[inline]
    pub(crate) fn evaluate<R: Real>(&self, x: &[R], gradient: Option<&mut [R]>) -> Option<R> {
        let machine = machine(TypeId::of::<R>())?;
        let code = if gradient.is_some() { &self.gradient } else { &self.value };
        let mut all = self.scratch.get_or_default().borrow_mut();
        if !all.iter().any(|scratch| scratch.is::<Scratch<R>>()) {
            let slots = [&self.value, &self.gradient].map(|code| code.slots + code.loop_slots);
            all.push(Box::new(Scratch::<R>::new(slots[0].max(slots[1]))));
        }
        let scratch = all.iter_mut().find_map(|scratch| scratch.downcast_mut::<Scratch<R>>())?;
        R::with_instructions(
            #[inline(always)]
            || {
                for (&slot, x) in code.inputs.iter().zip(x) {
                    scratch.slots[slot as usize] = *x;
                }
                machine(code, &self.data, scratch);
                for (out, &slot) in gradient.into_iter().flatten().zip(&code.outputs[1..]) {
                    *out = scratch.slots[slot as usize];
                }
                Some(scratch.slots[code.outputs[0] as usize])
            },
        )
    }
}
