//! The interpreter. It is compiled here once for each type of number, and not for each density.

use alloc::vec;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use super::code::{Call, Code, Instruction, Place, Stage};
use super::data::Data;
use super::graph::Op;
use super::products::{chain_add, combine, sum_chains};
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
    let (outer, inner) = slots.split_at_mut(code.slots);
    let (outer_masks, inner_masks) = masks.split_at_mut(code.slots);
    let (numbers, indices) = (data.numbers.slice(), &data.indices[..]);
    let none = Call::default();
    for stage in &code.stages {
        match stage {
            Stage::Straight(code) => {
                let frame =
                    Frame { numbers, indices, call: &none, outer: &mut [], outer_masks: &[] };
                execute::<R, TILE>(code, 1, 1, outer, outer_masks, frame);
            }
            Stage::Loop(call) => {
                let parts = [(&call.prologue, 1), (&call.body, call.rows)];
                let zero = R::lit(0.0);
                R::with_instructions(
                    #[inline(always)]
                    || call.outputs.iter().for_each(|&slot| outer[slot as usize] = zero),
                );
                for (code, rows) in parts {
                    let frame = Frame { numbers, indices, call, outer, outer_masks };
                    execute::<R, TILE>(code, rows, call.block, inner, inner_masks, frame);
                }
            }
        }
    }
}

/// What instructions reach beyond their own slots.
struct Frame<'a, R: Real> {
    numbers: &'a [R::Scalar],
    indices: &'a [u32],
    call: &'a Call,
    outer: &'a mut [R],
    outer_masks: &'a [R::Mask],
}

/// Runs `code` for that many `rows`, a `block` of them at a time.
#[inline(never)]
fn execute<R: Real, const TILE: usize>(
    code: &[Instruction],
    rows: usize,
    block: usize,
    slots: &mut [R],
    masks: &mut [R::Mask],
    mut frame: Frame<R>,
) {
    R::with_instructions(
        #[inline(always)]
        || {
            let zero = R::lit(0.0);
            for first in (0..rows).step_by(block) {
                let count = block.min(rows - first);
                for instruction in code {
                    step::<R, TILE>(instruction, first, count, zero, slots, masks, &mut frame);
                }
            }
        },
    );
}

/// Does one instruction for `count` rows from the `first` on.
#[inline(always)]
fn step<R: Real, const TILE: usize>(
    &Instruction { op, out, args: [a, b, c] }: &Instruction,
    first: usize,
    count: usize,
    zero: R,
    slots: &mut [R],
    masks: &mut [R::Mask],
    Frame { numbers, indices, call, outer, outer_masks }: &mut Frame<R>,
) {
    let at = |place: Place, row: usize| place.at() + place.step() * row;
    /// Stores a value for each row. The names are of the operands, and after `;` of the number.
    macro_rules! each {
        ($to:ident <- $($name:ident: $from:ident[$place:ident]),* $(; $k:ident)? => $value:expr) => {
            for row in 0..count {
                $(let $name = $from[at($place, row)];)*
                $(let $k = numbers[at(c, first + row)];)?
                $to[out.at() + row] = $value;
            }
        };
        (|$x:ident $(; $k:ident)?| $value:expr) => { each!(slots <- $x: slots[a] $(; $k)? => $value) };
        (|$x:ident, $y:ident $(; $k:ident)?| $value:expr) => {
            each!(slots <- $x: slots[a], $y: slots[b] $(; $k)? => $value)
        };
        (|$x:ident, $y:ident, $z:ident| $value:expr) => {
            each!(slots <- $x: slots[a], $y: slots[b], $z: slots[c] => $value)
        };
    }
    let column = |start: u32| &indices[start as usize + first..][..count];
    match op {
        Op::Constant => each!(slots <- ; k => zero.constant(k)),
        Op::Neg => each!(|x| -x),
        Op::Abs => each!(|x| x.abs()),
        Op::Sqrt => each!(|x| x.sqrt()),
        Op::Exp => each!(|x| x.exp()),
        Op::ExpM1 => each!(|x| x.exp_m1()),
        Op::Ln => each!(|x| x.ln()),
        Op::Ln1p => each!(|x| x.ln_1p()),
        Op::Sin => each!(|x| x.sin()),
        Op::Cos => each!(|x| x.cos()),
        Op::Softplus => each!(|x| x.softplus()),
        Op::SoftplusSlope => each!(|y| -(-y).exp_m1()),
        Op::Shift => each!(|x; k| x + k),
        Op::Unshift => each!(|x; k| x - k),
        Op::Reflect => each!(|x; k| zero.constant(k) - x),
        Op::Scale => each!(|x; k| x * k),
        Op::Add => each!(|x, y| x + y),
        Op::Sub => each!(|x, y| x - y),
        Op::Mul => each!(|x, y| x * y),
        Op::Div => each!(|x, y| x / y),
        Op::Min => each!(|x, y| x.min(y)),
        Op::Max => each!(|x, y| x.max(y)),
        Op::Atan2 => each!(|x, y| x.atan2(y)),
        Op::Chain => each!(|x, y| chain_add(x, y, zero)),
        Op::ScaleAdd => each!(|x, y; k| x.times_plus(zero.constant(k), y)),
        Op::SubScale => each!(|x, y; k| x.times_plus(zero.constant(-k), y)),
        Op::MulAdd => each!(|x, y, z| x.times_plus(y, z)),
        Op::MulSub => each!(|x, y, z| x.times_plus(y, -z)),
        Op::SubMul => each!(|x, y, z| (-x).times_plus(y, z)),
        Op::ChainAdd => each!(|x, y, z| chain_add(x, y, z)),
        Op::SubChain => each!(|x, y, z| chain_add(-x, y, z)),
        Op::IsNan => each!(masks <- x: slots[a] => x.is_nan()),
        Op::IsFinite => each!(masks <- x: slots[a] => x.is_finite()),
        Op::Lt => each!(masks <- x: slots[a], y: slots[b] => x.is_lt(y)),
        Op::Le => each!(masks <- x: slots[a], y: slots[b] => x.is_le(y)),
        Op::Eq => each!(masks <- x: slots[a], y: slots[b] => x.is_eq(y)),
        Op::Not => each!(masks <- m: masks[a] => !m),
        Op::And => each!(masks <- m: masks[a], n: masks[b] => m & n),
        Op::Or => each!(masks <- m: masks[a], n: masks[b] => m | n),
        Op::Select => each!(slots <- m: masks[a], x: slots[b], y: slots[c] => R::select(m, x, y)),

        Op::Shared | Op::Gather => {
            let ([place, ..], _) = &call.leaves[c.at()];
            let positions =
                if op == Op::Shared { core::slice::from_ref(place) } else { column(*place) };
            for (to, &position) in (out.at()..).zip(positions) {
                let from = call.operands[position as usize] as usize;
                (slots[to], masks[to]) = (outer[from], outer_masks[from]);
            }
        }
        Op::Dot => {
            let ([position, len, start], _) = call.leaves[c.at()];
            let (vector, rows) =
                (&call.operands[position as usize..][..len as usize], column(start));
            combine::<R, TILE>(
                [count, vector.len()],
                zero,
                |row, term| numbers[rows[row] as usize + term],
                |term| &outer[vector[term] as usize],
                |row, sum| slots[out.at() + row] = sum,
                false,
            );
        }

        Op::Sum | Op::SumChain | Op::Scatter | Op::TransposedDot => {
            let ([position, len, start], first_output) = call.leaves[out.at()];
            let (outputs, factor) = (&call.outputs[first_output..], zero.constant(numbers[c.at()]));
            let mut add = |position: usize, term: R| {
                let output = &mut outer[outputs[position] as usize];
                *output = term.times_plus(factor, *output);
            };
            let slots = &*slots;
            match op {
                Op::Sum if a.step() == 0 => {
                    add(position as usize, slots[a.at()] * R::Scalar::lit(count as f64));
                }
                Op::Sum => {
                    let mut sum = zero;
                    for &term in &slots[a.at()..][..count] {
                        sum += term;
                    }
                    add(position as usize, sum);
                }
                Op::SumChain => {
                    let sum =
                        sum_chains(count, zero, |row| [a, b].map(|place| &slots[at(place, row)]));
                    add(position as usize, sum);
                }
                Op::Scatter => {
                    for (row, &position) in column(position).iter().enumerate() {
                        add(position as usize, slots[at(a, row)]);
                    }
                }
                _ => {
                    let rows = column(start);
                    combine::<R, TILE>(
                        [len as usize, count],
                        zero,
                        |term, row| numbers[rows[row] as usize + term],
                        |row| &slots[at(a, row)],
                        |term, sum| add(position as usize + term, sum),
                        true,
                    );
                }
            }
        }
        Op::Input | Op::Call | Op::Column | Op::Output => {}
    }
}
