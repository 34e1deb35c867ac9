//! The interpreter. It is compiled here once for each type of number, and not for each density.

use alloc::vec;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use super::code::{Call, Code, Instruction, Stage};
use super::data::Data;
use super::frame::{Frame, Rows};
use crate::Real;
use crate::real::instructions::{Baseline, Instructions};
use crate::real::{Lanes, Mask};

/// The values of one evaluation. A mask has the number of a slot, and leaves that slot unused.
pub(super) struct Scratch<R: Real> {
    pub(super) slots: Vec<R>,
    masks: Vec<R::Mask>,
}

impl<R: Real> Scratch<R> {
    pub(super) fn new(slots: usize) -> Self {
        Self { slots: vec![R::lit(0.0); slots], masks: vec![Mask::NONE; slots] }
    }
}

/// Runs code on the [`Scratch`] of one type of number.
pub(super) type Machine = fn(&Code, &Data, &mut dyn Any);

/// The machine for a type of number, if that is a plain float or lanes of them.
#[inline(never)]
pub(super) fn machine(number: TypeId) -> Option<Machine> {
    fn of<R: Real, const TILE: usize>(number: TypeId) -> Option<Machine> {
        (number == TypeId::of::<R>()).then_some(run::<R, TILE>)
    }
    // A tile of outputs of a matrix product has to fit in the registers.
    fn lanes<I: Instructions, const SINGLE: usize, const DOUBLE: usize>(
        number: TypeId,
    ) -> Option<Machine> {
        of::<Lanes<f32, I>, SINGLE>(number).or(of::<Lanes<f64, I>, DOUBLE>(number))
    }
    let found = of::<f32, 4>(number).or(of::<f64, 4>(number)).or(lanes::<Baseline, 1, 1>(number));
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    let found =
        found
            .or(lanes::<fearless_simd::Avx2, 2, 1>(number))
            .or(lanes::<fearless_simd::Avx512, 4, 4>(number));
    found
}

fn run<R: Real, const TILE: usize>(code: &Code, data: &Data, scratch: &mut dyn Any) {
    let Some(Scratch::<R> { slots, masks }) = scratch.downcast_mut() else { return };
    let frame = &mut Frame { slots, masks, numbers: data.numbers.slice() };
    for stage in &code.stages {
        match stage {
            Stage::Straight(code) => straight::<R, TILE>(code, frame),
            Stage::Loop(call) => looped::<R, TILE>(call, &data.starts, frame),
        }
    }
}

#[inline(never)]
fn straight<R: Real, const TILE: usize>(code: &[Instruction], frame: &mut Frame<R>) {
    R::with_instructions(
        #[inline(always)]
        || {
            let (zero, mut frame) = (R::lit(0.0), frame.reborrow());
            // Where the registers hold only one value, keeping it there spills the others.
            let mut last = zero;
            for instruction in code {
                frame.compute(instruction, Rows::ONE, zero, (TILE > 1).then_some(&mut last));
            }
        },
    );
}

#[inline(never)]
fn looped<R: Real, const TILE: usize>(call: &Call, starts: &[u32], frame: &mut Frame<R>) {
    R::with_instructions(
        #[inline(always)]
        || {
            let (zero, mut frame) = (R::lit(0.0), frame.reborrow());
            for &slot in &call.outputs {
                frame.slots[slot as usize] = zero;
            }
            straight::<R, TILE>(&call.prologue, &mut frame.reborrow());
            for first in (0..call.rows).step_by(call.block) {
                let count = call.block.min(call.rows - first);
                let rows = Rows { first, count, lists: Some(&call.slots) };
                for instruction in &call.body {
                    if instruction.op.joins_rows() {
                        frame.reborrow().join::<TILE>(instruction, rows, call, starts);
                    } else {
                        frame.compute(instruction, rows, zero, None);
                    }
                }
            }
        },
    );
}
