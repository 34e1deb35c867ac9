//! The instructions that take the rows of a block together: sums over them, and products with a matrix.

use core::cell::Cell;

use super::code::{Call, Instruction, Place};
use super::frame::{Frame, Rows};
use super::graph::Op;
use super::products::{combine, sum_chains};
use crate::real::Mask;
use crate::{Real, Scalar};

impl<R: Real> Frame<'_, R> {
    #[inline(never)]
    pub(super) fn join<const TILE: usize>(
        self,
        instruction: &Instruction,
        rows: Rows,
        call: &Call,
        starts: &[u32],
    ) {
        R::with_instructions(
            #[inline(always)]
            || match instruction.op {
                Op::Dot | Op::TransposedDot => {
                    let starts = &starts[instruction.args[2] as usize + rows.first..];
                    self.multiply::<TILE>(instruction, rows, call, &starts[..rows.count]);
                }
                _ => self.sum(instruction, rows),
            },
        );
    }

    /// A product with the rows of a matrix that have these `starts` among the numbers.
    #[inline(always)]
    fn multiply<const TILE: usize>(
        self,
        Instruction { op, out, args: [a, len, _], number }: &Instruction,
        rows: Rows,
        call: &Call,
        starts: &[u32],
    ) {
        let (slots, len) = (Cell::from_mut(self.slots).as_slice_of_cells(), *len as usize);
        let numbers = self.numbers;
        if *op == Op::Dot {
            let (vector, out) = (&call.operands[*a as usize..][..len], rows.slots(out));
            return combine::<R, _, TILE>(
                [starts.len(), len],
                #[inline(always)]
                |row| {
                    let entries = &numbers[starts[row] as usize..][..len];
                    move |term: usize| entries[term]
                },
                #[inline(always)]
                |term| slots[vector[term] as usize].get(),
                #[inline(always)]
                |row, sum| slots[out[row] as usize].set(sum),
                false,
            );
        }
        let (vector, out) = (rows.slots(a), &call.outputs[*out as usize..][..len]);
        let factor = R::splat(self.numbers[number.in_row(0)]);
        combine::<R, _, TILE>(
            [len, starts.len()],
            |term| move |row: usize| numbers[starts[row] as usize + term],
            #[inline(always)]
            |row| slots[vector[row] as usize].get(),
            #[inline(always)]
            |term, sum| {
                let output = &slots[out[term] as usize];
                output.set(sum.times_plus(factor, output.get()));
            },
            true,
        );
    }

    /// Adds each row's term to its output.
    #[inline(always)]
    fn sum(self, Instruction { op, out, args: [a, b, c], number }: &Instruction, rows: Rows) {
        let (factor, outputs) = (R::splat(self.numbers[number.in_row(0)]), rows.slots(out));
        // Neighbours often share an output, and adding to it in memory would make each wait.
        macro_rules! runs {
            (|$($list:ident),*; $slots:ident| $sum:expr) => {{
                $(let $list = rows.slots($list);)*
                let mut start = 0;
                while let Some(&output) = outputs.get(start) {
                    let mut end = if Place(*out).steps() { start + 1 } else { outputs.len() };
                    while outputs.get(end) == Some(&output) {
                        end += 1;
                    }
                    let ($slots, $($list),*) = (&*self.slots, $(&$list[start..end]),*);
                    let (sum, output) = ($sum, &mut self.slots[output as usize]);
                    (*output, start) = (sum.times_plus(factor, *output), end);
                }
            }};
        }
        match op {
            Op::Sum => runs!(|a; slots| {
                let mut sum = slots[a[0] as usize];
                for &slot in &a[1..] {
                    sum += slots[slot as usize];
                }
                sum
            }),
            Op::SumChain => runs!(|a, b; slots| {
                sum_chains(factor, a.len(), |row| [a, b].map(|list| &slots[list[row] as usize]))
            }),
            Op::SumLn => runs!(|a; slots| sum_ln(slots, a)),
            _ => runs!(|a, b, c; slots| sum_log_add_exp(slots, [a, b, c])),
        }
    }
}

/// Σ ln x, as the logarithm of the product in each lane where that stays among the normal floats.
#[inline(always)]
fn sum_ln<R: Real>(slots: &[R], x: &[u32]) -> R {
    let (mut product, mut least) = (R::lit(1.0), R::lit(1.0));
    for &slot in x {
        product *= slots[slot as usize];
        least = least.min(product);
    }
    let sound = product.is_finite() & least.is_ge(least.constant(Scalar::min_positive()));
    or_by_rows(sound, product.ln(), x.len(), &|row| slots[x[row] as usize].ln())
}

/// Σ ln(eᵃ + eᵇ), as Σ max(a, b) − ln Π(1 − s), where s is the share of the lesser.
#[inline(always)]
fn sum_log_add_exp<R: Real>(slots: &[R], [a, b, s]: [&[u32]; 3]) -> R {
    // The product and 1 less it are kept apart, so that small shares keep their digits.
    let (mut sum, mut product, mut rest) = (R::lit(0.0), R::lit(1.0), R::lit(0.0));
    for ((&a, &b), &s) in a.iter().zip(b).zip(s) {
        let share = slots[s as usize];
        sum += slots[a as usize].max(slots[b as usize]);
        (rest, product) = (share.times_plus(product, rest), (-share).times_plus(product, product));
    }
    sum += (rest / product).ln_1p();
    let term = |row: usize| slots[a[row] as usize].log_add_exp(slots[b[row] as usize]);
    or_by_rows(!sum.is_nan(), sum, a.len(), &term)
}

/// `sum` where it is `sound`, and elsewhere the sum of `count` terms.
#[inline(always)]
fn or_by_rows<R: Real>(sound: R::Mask, sum: R, count: usize, term: &dyn Fn(usize) -> R) -> R {
    #[cold]
    fn by_rows<R: Real>(count: usize, term: &dyn Fn(usize) -> R) -> R {
        (0..count).fold(R::lit(0.0), |sum, row| sum + term(row))
    }
    if sound.all() { sum } else { R::select(sound, sum, by_rows(count, term)) }
}
