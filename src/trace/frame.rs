//! The instructions that compute within one set of slots.

use super::code::{Instruction, Place};
use super::graph::Op;
use super::products::chain_add;
use crate::Real;

/// The rows of a loop that an instruction takes. Outside a loop there is one.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub(super) first: usize,
    pub(super) count: usize,
}

impl Rows {
    pub(super) const ONE: Self = Self { first: 0, count: 1 };
}

pub(super) struct Frame<'a, R: Real> {
    pub(super) slots: &'a mut [R],
    pub(super) masks: &'a mut [R::Mask],
    pub(super) numbers: &'a [R::Scalar],
}

/// Defines a macro that stores a value for each row, given names for its operands and, after `;`,
/// for its plain number.
macro_rules! for_rows {
    ($d:tt $each:ident, $frame:ident, $instruction:ident, $rows:ident) => {
        let &Instruction { out, args: places, .. } = $instruction;
        macro_rules! $each {
            ($d to:ident <- $d($d name:ident: $d from:ident),* $d(; $d k:ident)? => $d value:expr) => {
                for row in 0..$rows.count {
                    let _places = &mut places.into_iter().map(|place: Place| place.in_row(row));
                    $d(let $d name = $frame.$d from[_places.next().unwrap_or(0)];)*
                    $d(let $d k = $frame.numbers[places[2].in_row($rows.first + row)];)?
                    $frame.$d to[out.at() + row] = $d value;
                }
            };
            (|$d($d name:ident),* $d(; $d k:ident)?| $d value:expr) => {
                $each!(slots <- $d($d name: slots),* $d(; $d k)? => $d value)
            };
        }
    };
}

impl<R: Real> Frame<'_, R> {
    /// A copy, whose fields the compiler can keep in registers.
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Frame<'_, R> {
        Frame { slots: self.slots, masks: self.masks, numbers: self.numbers }
    }

    /// `zero` spares looking up the instruction set for each constant.
    #[inline(always)]
    pub(super) fn compute(&mut self, instruction: &Instruction, rows: Rows, zero: R) {
        for_rows!($ each, self, instruction, rows);
        match instruction.op {
            Op::Constant => each!(slots <- ; k => zero.constant(k)),
            Op::Neg => each!(|x| -x),
            Op::Shift => each!(|x; k| x + k),
            Op::Unshift => each!(|x; k| x - k),
            Op::Reflect => each!(|x; k| zero.constant(k) - x),
            Op::Scale => each!(|x; k| x * k),
            Op::Add => each!(|x, y| x + y),
            Op::Sub => each!(|x, y| x - y),
            Op::Mul => each!(|x, y| x * y),
            Op::Chain => each!(|x, y| chain_add(x, y, zero)),
            Op::ScaleAdd => each!(|x, y; k| x.times_plus(zero.constant(k), y)),
            Op::ScaleSub => each!(|x, y; k| x.times_plus(zero.constant(k), -y)),
            Op::SubScale => each!(|x, y; k| x.times_plus(zero.constant(-k), y)),
            Op::MulAdd => each!(|x, y, z| x.times_plus(y, z)),
            Op::MulSub => each!(|x, y, z| x.times_plus(y, -z)),
            Op::SubMul => each!(|x, y, z| (-x).times_plus(y, z)),
            Op::ChainAdd => each!(|x, y, z| chain_add(x, y, z)),
            Op::SubChain => each!(|x, y, z| chain_add(-x, y, z)),
            Op::Abs => each!(|x| x.abs()),
            Op::Div => each!(|x, y| x / y),
            Op::Min => each!(|x, y| x.min(y)),
            Op::Max => each!(|x, y| x.max(y)),
            Op::IsFinite => each!(masks <- x: slots => x.is_finite()),
            Op::Lt => each!(masks <- x: slots, y: slots => x.is_lt(y)),
            Op::Le => each!(masks <- x: slots, y: slots => x.is_le(y)),
            Op::Eq => each!(masks <- x: slots, y: slots => x.is_eq(y)),
            Op::Select => each!(slots <- m: masks, x: slots, y: slots => R::select(m, x, y)),
            Op::Not => each!(masks <- m: masks => !m),
            Op::And => each!(masks <- m: masks, n: masks => m & n),
            Op::Or => each!(masks <- m: masks, n: masks => m | n),
            _ => self.reborrow().compute_apart(instruction, rows),
        }
    }

    /// The long and the rare instructions, compiled once for loops and for straight code.
    #[inline(never)]
    fn compute_apart(self, instruction: &Instruction, rows: Rows) {
        for_rows!($ each, self, instruction, rows);
        R::with_instructions(
            #[inline(always)]
            || match instruction.op {
                Op::Sqrt => each!(|x| x.sqrt()),
                Op::Exp => each!(|x| x.exp()),
                Op::ExpM1 => each!(|x| x.exp_m1()),
                Op::Ln => each!(|x| x.ln()),
                Op::Ln1p => each!(|x| x.ln_1p()),
                Op::Sin => each!(|x| x.sin()),
                Op::Cos => each!(|x| x.cos()),
                Op::Softplus => each!(|x| x.softplus()),
                Op::SoftplusSlope => each!(|y| -(-y).exp_m1()),
                Op::Atan2 => each!(|x, y| x.atan2(y)),
                Op::LogAddExp => each!(|x, y| x.log_add_exp(y)),
                Op::LesserShare => each!(|x, y| {
                    let odds = (-(x - y).abs()).exp();
                    odds / (odds + R::Scalar::lit(1.0))
                }),
                Op::IsNan => each!(masks <- x: slots => x.is_nan()),
                op => unreachable!("{op:?} is no instruction of a frame"),
            },
        );
    }
}
