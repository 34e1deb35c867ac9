//! The reverse sweep, added to the graph that it differentiates.
//!
//! Ties and kinks go as for dual numbers: `min` and `max` follow their first operand, and |x| has
//! slope 1 at 0.

use alloc::vec;
use alloc::vec::Vec;

use super::data::{Data, append};
use super::graph::{Graph, Id, Loop, Node, Op, Role, Sink};

/// Whether a constant factor can be put off, or gathered with others, with no risk to the range of
/// an `f32`.
pub(super) fn moderate(factor: f64) -> bool {
    (1e-9..=1e9).contains(&factor.abs())
}

/// The derivative of the output by a node. Its constant factor waits, since a sum or a sink can
/// often take that at no cost.
#[derive(Clone, Copy)]
struct Adjoint {
    factor: f64,
    node: Id,
}

/// The derivative of `output` by each of the first `dimension` nodes.
pub(super) fn gradient(
    graph: &mut Graph,
    data: &mut Data,
    output: Id,
    dimension: usize,
) -> Vec<Id> {
    let mut sweep = Sweep::new(graph, output);
    for id in (0..sweep.adjoints.len() as Id).rev() {
        match sweep.graph[id] {
            Node { op: Op::Call, args } => sweep.call(id, args[0] as usize, data),
            _ => sweep.visit(id),
        }
    }
    (0..dimension as Id).map(|input| sweep.finished(input)).collect()
}

/// The sinks that give the derivative of a row's value by each operand of its loop.
pub(super) fn of_row(body: &mut Graph, value: Id) -> Vec<Sink> {
    let mut sweep = Sweep::new(body, value);
    for id in (0..sweep.adjoints.len() as Id).rev() {
        sweep.visit(id);
        if let (Op::Gather | Op::Dot, Some(adjoint)) = (sweep.graph[id].op, sweep.adjoint(id)) {
            sweep.sink(id, adjoint);
        }
    }
    sweep.sinks
}

struct Sweep<'a> {
    graph: &'a mut Graph,
    adjoints: Vec<Option<Adjoint>>,
    sinks: Vec<Sink>,
    zero: Id,
    one: Id,
}

impl<'a> Sweep<'a> {
    fn new(graph: &'a mut Graph, output: Id) -> Self {
        let (zero, one) = (graph.constant(0.0), graph.constant(1.0));
        graph.sweep = Some(graph.nodes.len());
        let adjoints = vec![None; graph.nodes.len()];
        let mut sweep = Self { graph, adjoints, sinks: Vec::new(), zero, one };
        sweep.add(output, Adjoint { factor: 1.0, node: one });
        sweep
    }

    fn adjoint(&self, id: Id) -> Option<Adjoint> {
        self.adjoints[id as usize]
    }

    /// The adjoint as one node.
    fn finished(&mut self, id: Id) -> Id {
        let Some(Adjoint { factor, node }) = self.adjoint(id) else { return self.zero };
        self.graph.add_multiple(None, factor, node)
    }

    fn sink(&mut self, leaf: Id, Adjoint { factor, node }: Adjoint) {
        self.sinks.push(Sink { node, factor, place: self.graph[leaf], first_output: 1 });
    }

    fn add(&mut self, id: Id, term: Adjoint) {
        self.adjoints[id as usize] = match (self.graph[id].op, self.adjoint(id)) {
            (Op::Constant | Op::Column, _) => None,
            // Summed over the rows in any case, so each term goes straight there.
            (Op::Shared, _) => return self.sink(id, term),
            (_, None) => Some(term),
            (_, Some(sum)) if sum.node == term.node && moderate(sum.factor + term.factor) => {
                Some(Adjoint { factor: sum.factor + term.factor, ..sum })
            }
            (_, Some(sum)) => {
                let (sum, term) = if sum.node == self.one { (term, sum) } else { (sum, term) };
                let ratio = term.factor / sum.factor;
                Some(Adjoint {
                    node: self.graph.add_multiple(Some(sum.node), ratio, term.node),
                    ..sum
                })
            }
        };
    }

    /// The chain rule's product.
    fn times(&mut self, adjoint: Adjoint, slope: Id) -> Adjoint {
        let Adjoint { factor, node } = adjoint;
        match self.graph[slope].value() {
            Some(k) if moderate(factor * k) => Adjoint { factor: factor * k, node },
            Some(k) if moderate(k) => {
                Adjoint { factor: k, node: self.graph.add_multiple(None, factor, node) }
            }
            _ if node == self.one => Adjoint { factor, node: slope },
            _ => Adjoint { factor, node: self.graph.push(Op::Chain, &[node, slope]) },
        }
    }

    fn add_times(&mut self, id: Id, adjoint: Adjoint, slope: Id) {
        if !matches!(self.graph[id].op, Op::Constant | Op::Column) {
            let term = self.times(adjoint, slope);
            self.add(id, term);
        }
    }

    /// Passes the adjoint to `yes` where `mask` holds, and to `no` elsewhere.
    fn choose(&mut self, adjoint: Adjoint, mask: Id, yes: Id, no: Id) {
        for (id, sides) in [(yes, [adjoint.node, self.zero]), (no, [self.zero, adjoint.node])] {
            let node = self.graph.push(Op::Select, &[mask, sides[0], sides[1]]);
            self.add(id, Adjoint { node, ..adjoint });
        }
    }

    /// A number and its copies that are guarded by a 1 share one division.
    fn reciprocal(&mut self, id: Id) -> Id {
        match self.graph[id] {
            Node { op: Op::Select, args: [mask, one, x] } if one == self.one => {
                let reciprocal = self.graph.push(Op::Div, &[one, x]);
                self.graph.push(Op::Select, &[mask, one, reciprocal])
            }
            _ => self.graph.push(Op::Div, &[self.one, id]),
        }
    }

    /// Passes the adjoint of `y` on to its operands.
    fn visit(&mut self, y: Id) {
        let Some(adjoint) = self.adjoint(y) else { return };
        let negated = |adjoint: Adjoint| Adjoint { factor: -adjoint.factor, ..adjoint };
        let Node { op, args: [a, b, c] } = self.graph[y];
        match op {
            Op::Neg => self.add(a, negated(adjoint)),
            Op::Add | Op::Sub => {
                self.add(a, adjoint);
                self.add(b, if op == Op::Add { adjoint } else { negated(adjoint) });
            }
            Op::Mul if a == b => {
                let (two, term) = (self.graph.constant(2.0), self.times(adjoint, a));
                self.add_times(a, term, two);
            }
            Op::Mul => {
                self.add_times(a, adjoint, b);
                self.add_times(b, adjoint, a);
            }
            Op::Div => {
                let reciprocal = self.reciprocal(b);
                let term = self.times(adjoint, reciprocal);
                self.add(a, term);
                self.add_times(b, negated(term), y);
            }
            Op::Atan2 => {
                let squares = [a, b].map(|id| self.graph.push(Op::Mul, &[id, id]));
                let norm = self.graph.push(Op::Add, &squares);
                let reciprocal = self.reciprocal(norm);
                let term = self.times(adjoint, reciprocal);
                self.add_times(a, term, b);
                self.add_times(b, negated(term), a);
            }
            Op::Sqrt => {
                let (half, reciprocal) = (self.graph.constant(0.5), self.reciprocal(y));
                let term = self.times(adjoint, reciprocal);
                self.add_times(a, term, half);
            }
            Op::LogAddExp | Op::Softplus => {
                let [a, b, lesser] = self.graph.log_terms(self.graph[y]);
                for (own, other) in [(a, b), (b, a)] {
                    let share = self.graph.push(Op::Share, &[own, other, lesser]);
                    self.add_times(own, adjoint, share);
                }
            }
            Op::Select => self.choose(adjoint, a, b, c),
            Op::Min | Op::Max => {
                let second = self.graph.push(Op::Lt, &if op == Op::Min { [b, a] } else { [a, b] });
                self.choose(adjoint, second, b, a);
            }
            _ => {
                if let Some(slope) = self.slope(op, a, y) {
                    self.add_times(a, adjoint, slope);
                }
            }
        }
    }

    /// The derivative of y = `op`(x), if that is a function of one number.
    fn slope(&mut self, op: Op, x: Id, y: Id) -> Option<Id> {
        Some(match op {
            Op::Abs => {
                let (negative, down) =
                    (self.graph.push(Op::Lt, &[x, self.zero]), self.graph.constant(-1.0));
                self.graph.push(Op::Select, &[negative, down, self.one])
            }
            Op::Exp => y,
            Op::ExpM1 => self.graph.push(Op::Exp, &[x]),
            Op::Ln => self.reciprocal(x),
            Op::Ln1p => {
                let sum = self.graph.push(Op::Add, &[x, self.one]);
                self.reciprocal(sum)
            }
            Op::Sin => self.graph.push(Op::Cos, &[x]),
            Op::Cos => {
                let sin = self.graph.push(Op::Sin, &[x]);
                self.graph.push(Op::Neg, &[sin])
            }
            _ => return None,
        })
    }

    /// Passes the adjoints of a loop's outputs on to its operands.
    fn call(&mut self, call: Id, index: usize, data: &mut Data) {
        let Loop { role, rows, ref operands, .. } = self.graph.loops[index];
        let operands = operands.clone();
        let (adjoint, slopes) = match role {
            Role::Sum => (self.adjoint(call + 1), call + 2),
            Role::Product(dot) => {
                let adjoints = (call + 1..).take(rows).map(|id| self.finished(id)).collect();
                let mut body = Graph::default();
                let node = body.push(Op::Gather, &[append(&mut data.positions, 0..rows as u32)]);
                let sinks = vec![Sink { node, factor: 1.0, place: dot, first_output: 0 }];
                let (role, outputs) = (Role::Transposed, operands.len());
                let transposed = Loop { role, rows, operands: adjoints, outputs, body, sinks };
                (Some(Adjoint { factor: 1.0, node: self.one }), self.graph.call(transposed))
            }
            Role::Transposed => return,
        };
        let Some(adjoint) = adjoint else { return };
        for (operand, slope) in operands.into_iter().zip(slopes..) {
            self.add_times(operand, adjoint, slope);
        }
    }
}
