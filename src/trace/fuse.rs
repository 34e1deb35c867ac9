//! Chooses each node's instruction, which takes in the nodes that nothing else uses where it can.
//!
//! An instruction costs far more in loads, stores and dispatch than in arithmetic.

use alloc::vec::Vec;

use super::graph::{Graph, Id, Node, Op};
use super::rounding::delicate;

pub(super) struct Fuser<'a> {
    graph: &'a Graph,
    uses: Vec<u8>,
    varies: Vec<bool>,
    delicate: Vec<bool>,
}

impl<'a> Fuser<'a> {
    /// For the nodes that lead to the `roots`.
    pub(super) fn new(graph: &'a Graph, roots: impl Iterator<Item = Id>) -> Self {
        let (uses, mut varies) = (graph.uses(roots), Vec::new());
        graph.mark_varying(&mut varies);
        let mut delicate = delicate(&graph.nodes[..graph.sweep.unwrap_or(uses.len())]);
        delicate.resize(uses.len(), false);
        Self { graph, uses, varies, delicate }
    }

    pub(super) fn varies(&self, id: Id) -> bool {
        self.varies[id as usize]
    }

    pub(super) fn uses(&self, id: Id) -> usize {
        self.uses[id as usize].into()
    }

    fn is_number(&self, id: Id) -> bool {
        matches!(self.graph[id].op, Op::Constant | Op::Column)
    }

    /// The operation and the operands of `id`, if it can be a part of its `user`.
    fn part(&self, id: Id, user: Id) -> Option<(Op, Id, Id)> {
        let Node { op, args: [a, b, _] } = self.graph[id];
        (self.uses[id as usize] == 1 && self.varies(id) == self.varies(user)).then_some((op, a, b))
    }

    /// The same if it is a product, with a plain number last.
    fn factors(&self, id: Id, user: Id) -> Option<(Op, Id, Id)> {
        let (op, a, b) = self.part(id, user).filter(|it| matches!(it.0, Op::Mul | Op::Chain))?;
        Some(if self.is_number(a) { (op, b, a) } else { (op, a, b) })
    }

    /// The instruction that sums a node over the rows.
    pub(super) fn sum(&self, id: Id) -> Node {
        match self.factors(id, id) {
            _ if matches!(self.graph[id].op, Op::SumLn | Op::SumLogAddExp) => self.graph[id],
            // A square cannot be 0 times ∞, so the chain rule's product serves for it.
            Some((op, a, b)) if self.varies(id) && (op == Op::Chain || a == b) => {
                Node::new(Op::SumChain, &[a, b])
            }
            _ => Node::new(Op::Sum, &[id]),
        }
    }

    /// The instruction for a node, and the node of its plain number.
    pub(super) fn instruction(&self, id: Id) -> (Node, Option<Id>) {
        let node @ Node { op, args: [a, b, _] } = self.graph[id];
        let plain = |op, operands: &[Id]| (Node::new(op, operands), None);
        let with = |op, operands: &[Id], number| (Node::new(op, operands), Some(number));
        let factors = |product| self.factors(product, id).filter(|_| !self.delicate[id as usize]);
        let fused = match op {
            Op::Add => factors(b).map(|f| (f, a, false)).or(factors(a).map(|f| (f, b, false))),
            Op::Sub => factors(b).map(|f| (f, a, true)),
            _ => None,
        };
        if let Some(((product, x, y), sum, subtract)) = fused {
            let op = |ops: [Op; 2]| ops[usize::from(subtract)];
            return match (
                product,
                self.factors(x, id).filter(|it| !subtract && !self.is_number(it.2)),
            ) {
                (Op::Chain, _) => plain(op([Op::ChainAdd, Op::SubChain]), &[x, y, sum]),
                _ if !self.is_number(y) => plain(op([Op::MulAdd, Op::SubMul]), &[x, y, sum]),
                (_, Some((Op::Mul, u, v))) => with(Op::MulScaleAdd, &[u, v, sum], y),
                (_, Some((_, u, v))) => with(Op::ChainScaleAdd, &[u, v, sum], y),
                _ => with(op([Op::ScaleAdd, Op::SubScale]), &[x, sum], y),
            };
        }
        match op {
            Op::Constant | Op::Column => with(Op::Constant, &[], id),
            Op::Add | Op::Mul if self.is_number(a) || self.is_number(b) => {
                let (x, k) = if self.is_number(b) { (a, b) } else { (b, a) };
                with(if op == Op::Add { Op::Shift } else { Op::Scale }, &[x], k)
            }
            Op::Mul => {
                let gap = |gap, factor| match self.part(gap, id)? {
                    // A difference with a product in it is a fused instruction already.
                    (Op::Sub, x, y) => match self.instruction(gap).0.op {
                        Op::Sub => Some(plain(Op::GapMul, &[x, y, factor])),
                        Op::Reflect => Some(with(Op::ReflectMul, &[y, factor], x)),
                        _ => None,
                    },
                    _ => None,
                };
                gap(a, b).or_else(|| gap(b, a)).unwrap_or((node, None))
            }
            Op::Sub if self.is_number(a) => with(Op::Reflect, &[b], a),
            Op::Sub => match factors(a) {
                Some((Op::Mul, x, k)) if self.is_number(k) => with(Op::ScaleSub, &[x, b], k),
                Some((Op::Mul, x, y)) => plain(Op::MulSub, &[x, y, b]),
                _ if self.is_number(b) => with(Op::Unshift, &[a], b),
                _ => (node, None),
            },
            _ => (node, None),
        }
    }
}
