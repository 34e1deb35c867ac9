//! The instructions that compute each row apart from the others.

use super::code::{Instruction, PASSED, Place};
use super::graph::Op;
use super::products::chain_add;
use crate::Real;
use crate::private::Private;

/// The rows of a loop that an instruction takes, and the loop's lists of slots.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) first: usize,
    pub(super) count: usize,
    /// Outside a loop there are none, and an instruction names its slots itself.
    pub(super) lists: Option<&'a [u32]>,
}

impl<'a> Rows<'a> {
    pub(super) const ONE: Self = Self { first: 0, count: 1, lists: None };

    /// A slot without its mark.
    #[inline(always)]
    fn index(self, slot: u32) -> usize {
        (if self.lists.is_some() { slot } else { slot & !PASSED }) as usize
    }

    /// An operand's slot in each row.
    #[inline(always)]
    pub(super) fn slots(self, operand: &'a u32) -> &'a [u32] {
        match self.lists {
            Some(lists) => &lists[Place(*operand).in_row(self.first)..][..self.count],
            None => &core::slice::from_ref(operand)[..self.count],
        }
    }
}

pub(super) struct Frame<'a, R: Real> {
    pub(super) slots: &'a mut [R],
    pub(super) masks: &'a mut [R::Mask],
    pub(super) numbers: &'a [R::Scalar],
}

/// Defines a macro that stores a value for each row, given names for its operands and, after `;`,
/// for its plain number.
macro_rules! for_rows {
    ($d:tt $each:ident, $frame:ident, $instruction:ident, $rows:ident, $last:ident) => {
        macro_rules! access {
            (slots[$d at:expr]) => {
                match &$last {
                    None => $frame.slots[$rows.index($d at)],
                    // A choice between two places would keep `last` in memory.
                    Some(last) => {
                        let mut value = **last;
                        if let Some(slot) = $frame.slots.get($d at as usize) {
                            value = *slot;
                        }
                        value
                    }
                }
            };
            (slots[$d at:expr] = $d value:expr) => {{
                let value = $d value;
                match &mut $last {
                    None => $frame.slots[$rows.index($d at)] = value,
                    Some(last) => {
                        if let Some(slot) = $frame.slots.get_mut($d at as usize) {
                            *slot = value;
                        }
                        **last = value;
                    }
                }
            }};
            (masks[$d at:expr] $d(= $d value:expr)?) => {
                $frame.masks[$d at as usize] $d(= $d value)?
            };
        }
        macro_rules! $each {
            ($d to:ident <- $d($d name:ident: $d from:ident),* $d(; $d k:ident)? => $d value:expr) => {{
                let (out, _args) = ($rows.slots(&$instruction.out), &mut $instruction.args.iter());
                $d(let $d name = $rows.slots(_args.next().unwrap_or(&0));)*
                let _number = $instruction.number;
                for row in 0..$rows.count {
                    $d(let $d name = access!($d from[$d name[row]]);)*
                    $d(let $d k = $frame.numbers[_number.in_row($rows.first + row)];)?
                    access!($d to[out[row]] = $d value);
                }
            }};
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

    /// `zero` spares looking up the instruction set for each constant. A `last` takes each result, and
    /// stands for the slots that are [`PASSED`].
    #[inline(always)]
    pub(super) fn compute(
        &mut self,
        instruction: &Instruction,
        rows: Rows,
        zero: R,
        mut last: Option<&mut R>,
    ) {
        for_rows!($ each, self, instruction, rows, last);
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
            Op::ReflectMul => each!(|x, y; k| (zero.constant(k) - x) * y),
            Op::GapMul => each!(|x, y, z| (x - y) * z),
            Op::MulScaleAdd => each!(|x, y, z; k| (x * y).times_plus(zero.constant(k), z)),
            Op::ChainScaleAdd => {
                each!(|x, y, z; k| chain_add(x, y, zero).times_plus(zero.constant(k), z));
            }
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
            _ => {
                self.reborrow().compute_apart(instruction, rows);
                // So it need not outlive the call.
                if let Some(last) = last {
                    *last = zero;
                }
            }
        }
    }

    /// The long and the rare instructions, compiled once for loops and for straight code.
    #[inline(never)]
    fn compute_apart(self, instruction: &Instruction, rows: Rows) {
        R::with_instructions(
            #[inline(always)]
            || {
                let mut last = None::<&mut R>;
                for_rows!($ each, self, instruction, rows, last);
                match instruction.op {
                    Op::Sqrt => each!(|x| x.sqrt()),
                    Op::Exp => each!(|x| x.exp()),
                    Op::ExpM1 => each!(|x| x.exp_m1()),
                    Op::Ln => each!(|x| x.ln()),
                    Op::Ln1p => each!(|x| x.ln_1p()),
                    Op::Sin => each!(|x| x.sin()),
                    Op::Cos => each!(|x| x.cos()),
                    Op::Softplus => each!(|x| x.softplus()),
                    Op::Atan2 => each!(|x, y| x.atan2(y)),
                    Op::LogAddExp => each!(|x, y| x.log_add_exp(y)),
                    Op::LesserShare => each!(|x, y| (x - y).lesser_share(Private)),
                    Op::Share => each!(|x, y, lesser| {
                        R::select(x.is_lt(y), lesser, x.constant(Real::lit(1.0)) - lesser)
                    }),
                    Op::IsNan => each!(masks <- x: slots => x.is_nan()),
                    op => unreachable!("{op:?} is no instruction of a frame"),
                }
            },
        );
    }
}
