//! Where a program may not round otherwise than the density's code.
//!
//! Code counts on 1 − x/x being 0 and no less, since a logarithm of it would be NaN. A fused product
//! or a reciprocal can break that, so neither is used just before a root, a logarithm or a comparison.

use alloc::vec;
use alloc::vec::Vec;

use super::graph::{Node, Op};

/// How many operations before one of those keep their rounding. All that lead to it would be most of
/// any recurrence.
const DEPTH: u8 = 3;

/// For each node, whether it must round as it was written.
pub(super) fn delicate(nodes: &[Node]) -> Vec<bool> {
    let mut depths = vec![0_u8; nodes.len()];
    for (id, node) in nodes.iter().enumerate().rev() {
        let depth = match node.op {
            Op::Sqrt | Op::Ln | Op::Ln1p | Op::Lt | Op::Le | Op::Eq => DEPTH,
            Op::Neg => depths[id],
            // A square is not negative, however its operand was rounded.
            Op::Mul if node.args[0] == node.args[1] => 0,
            Op::Add | Op::Sub | Op::Mul | Op::Div => depths[id].saturating_sub(1),
            _ => 0,
        };
        node.operands().iter().for_each(|&id| depths[id as usize] = depths[id as usize].max(depth));
    }
    depths.into_iter().map(|depth| depth > 0).collect()
}
