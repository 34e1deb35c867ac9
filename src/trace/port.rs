//! The instructions by which a loop reads its operands and adds to its outputs.

use super::code::{Call, Instruction};
use super::frame::{Frame, Rows};
use super::graph::{MASK, Op};
use super::products::{combine, sum_chains};
use crate::Real;

/// A loop, and the slots around it.
pub(super) struct Port<'a, 'b, R: Real> {
    pub(super) call: &'a Call,
    pub(super) indices: &'a [u32],
    pub(super) outer: &'a mut Frame<'b, R>,
}

impl<R: Real> Port<'_, '_, R> {
    #[inline(never)]
    pub(super) fn exchange<const TILE: usize>(
        &mut self,
        instruction: &Instruction,
        rows: Rows,
        frame: Frame<R>,
    ) {
        R::with_instructions(
            #[inline(always)]
            || match instruction.op {
                Op::Shared | Op::Gather | Op::Dot => self.read::<TILE>(instruction, rows, frame),
                _ => self.add::<TILE>(instruction, rows, frame),
            },
        );
    }

    #[inline(always)]
    fn read<const TILE: usize>(&self, instruction: &Instruction, rows: Rows, frame: Frame<R>) {
        let (&Instruction { op, out, args }, Self { call, indices, outer }) = (instruction, self);
        let column = |start: u32| &indices[start as usize + rows.first..][..rows.count];
        let ([position, len, start], _) = call.leaves[args[2].at()];
        if op == Op::Dot {
            let (vector, starts) =
                (&call.operands[position as usize..][..len as usize], column(start));
            let (slots, numbers) = (&*outer.slots, frame.numbers);
            return combine::<R, TILE>(
                [starts.len(), vector.len()],
                |row, term| numbers[starts[row] as usize + term],
                |term| &slots[vector[term] as usize],
                #[inline(always)]
                |row, sum| frame.slots[out.at() + row] = sum,
                false,
            );
        }
        let positions = if op == Op::Shared { &[position] } else { column(position) };
        match len {
            MASK => gather(&mut frame.masks[out.at()..], outer.masks, &call.operands, positions),
            _ => gather(&mut frame.slots[out.at()..], outer.slots, &call.operands, positions),
        }
    }

    #[inline(always)]
    fn add<const TILE: usize>(&mut self, instruction: &Instruction, rows: Rows, frame: Frame<R>) {
        let (&Instruction { op, out, args: [a, b, c] }, count) = (instruction, rows.count);
        let (Self { call, indices, outer }, slots, numbers) = (self, &*frame.slots, frame.numbers);
        let column = |start: u32| &indices[start as usize + rows.first..][..count];
        let ([position, len, start], first_output) = call.leaves[out.at()];
        let (outputs, factor) = (&call.outputs[first_output..], R::splat(numbers[c.at()]));
        let outer = &mut *outer.slots;
        macro_rules! add {
            ($position:expr, $term:expr) => {{
                let (term, output) = ($term, &mut outer[outputs[$position as usize] as usize]);
                *output = R::times_plus(term, factor, *output);
            }};
        }
        match op {
            Op::Sum if a.step() == 0 => {
                add!(position, slots[a.at()] * R::Scalar::lit(count as f64))
            }
            Op::Sum => {
                let mut sum = slots[a.at()];
                for &term in &slots[a.at()..][1..count] {
                    sum += term;
                }
                add!(position, sum);
            }
            Op::SumChain => {
                add!(
                    position,
                    sum_chains(count, |row| [&slots[a.in_row(row)], &slots[b.in_row(row)]])
                );
            }
            Op::Scatter => {
                // Neighbours often share an operand, and adding to it in memory makes each wait.
                let mut row = 0;
                for run in column(position).chunk_by(|a, b| a == b) {
                    let mut sum = slots[a.in_row(row)];
                    for row in row + 1..row + run.len() {
                        sum += slots[a.in_row(row)];
                    }
                    add!(run[0], sum);
                    row += run.len();
                }
            }
            _ => {
                let starts = column(start);
                combine::<R, TILE>(
                    [len as usize, count],
                    |term, row| numbers[starts[row] as usize + term],
                    |row| &slots[a.in_row(row)],
                    #[inline(always)]
                    |term, sum| add!(position as usize + term, sum),
                    true,
                );
            }
        }
    }
}

#[inline(always)]
fn gather<T: Copy>(to: &mut [T], from: &[T], operands: &[u32], positions: &[u32]) {
    for (to, &position) in to.iter_mut().zip(positions) {
        *to = from[operands[position as usize] as usize];
    }
}
