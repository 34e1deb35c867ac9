//! Rebuilds a recording with loops in place of its rows.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use std::collections::HashMap;

use super::adjoint::{self, moderate};
use super::data::{Data, append};
use super::graph::{Graph, Id, Loop, Node, Op, Role, Sink};
use super::quadratic;
use super::record::Recording;
use super::rounding::delicate;
use super::rows::{self, Addend, Group, Sum};

/// A graph whose first nodes are the inputs, with its outputs and its data.
pub(super) struct Rolled {
    pub(super) graph: Graph,
    pub(super) outputs: Vec<Id>,
    pub(super) data: Data,
}

/// The recording with loops, unless more than `limit` nodes stay outside them.
pub(super) fn roll(recording: Recording, limit: usize) -> Option<Rolled> {
    let mut sums = rows::sums(&recording);
    let needed = needed(&recording, &sums);
    if needed.iter().filter(|&&needed| needed).count() > limit {
        return None;
    }
    let Recording { nodes, outputs, numbers, vectors } = recording;
    let mut matrices = vec![Vec::new(); vectors.len()];
    let needed = || (0..).zip(&nodes).filter(|&(id, _)| needed[id as usize]);
    for (id, node) in needed().filter(|(_, node)| node.op == Op::Dot) {
        matrices[node.args[0] as usize].push((id, node.args[1]));
    }
    let (delicate, mut divisions) = (delicate(&nodes), HashMap::<Id, usize>::new());
    for (_, node) in needed().filter(|(_, node)| node.op == Op::Div) {
        *divisions.entry(node.args[1]).or_default() += 1;
    }

    let data = Data { numbers, starts: Vec::new(), positions: Vec::new() };
    let mut builder = Builder { graph: Graph::default(), data, vectors, new: HashMap::new() };
    for (id, &node) in needed() {
        let new = match (sums.remove(&id), node.op, node.value()) {
            (Some(sum), ..) => builder.sum(sum),
            (_, _, Some(value)) => builder.graph.constant(value),
            (_, Op::Dot, _) => {
                builder
                    .product(node.args[0], core::mem::take(&mut matrices[node.args[0] as usize]));
                continue;
            }
            (_, Op::Div, _) if !delicate[id as usize] => {
                let [a, b] = [0, 1].map(|i| builder.new[&node.args[i]]);
                quotient(&mut builder.graph, &builder.data, [a, b], divisions[&node.args[1]] > 1)
            }
            _ => builder.graph.simplified(node.map(|id| builder.new[&id])),
        };
        builder.new.insert(id, new);
    }
    let outputs = outputs.iter().map(|id| builder.new[id]).collect();
    Some(Rolled { outputs, graph: builder.graph, data: builder.data })
}

/// The nodes that stay outside the loops.
fn needed(recording: &Recording, sums: &BTreeMap<Id, Sum>) -> Vec<bool> {
    let mut needed: Vec<_> = recording.nodes.iter().map(|node| node.op == Op::Input).collect();
    for &id in recording.vectors.iter().flatten().chain(&recording.outputs) {
        needed[id as usize] = true;
    }
    for (id, node) in recording.nodes.iter().enumerate().rev() {
        if !needed[id] {
            continue;
        }
        let Some(Sum { groups, rest }) = sums.get(&(id as Id)) else {
            node.operands().iter().for_each(|&id| needed[id as usize] = true);
            continue;
        };
        rest.iter().for_each(|addend| needed[addend.node as usize] = true);
        for group in groups {
            let gathered = group.shape.iter().filter(|node| node.op == Op::Gather);
            gathered.flat_map(|&leaf| group.column(leaf)).for_each(|id| needed[id as usize] = true);
        }
    }
    needed
}

struct Builder {
    graph: Graph,
    data: Data,
    vectors: Vec<Vec<Id>>,
    /// The new node of each old one.
    new: HashMap<Id, Id>,
}

impl Builder {
    fn vector(&self, index: u32) -> impl Iterator<Item = Id> {
        self.vectors[index as usize].iter().map(|id| self.new[id])
    }

    /// Computes all at once the rows of a matrix that are in no sum's loop.
    fn product(&mut self, vector: u32, rows: Vec<(Id, u32)>) {
        if rows.is_empty() {
            return;
        }
        let operands: Vec<_> = self.vector(vector).collect();
        let starts = append(&mut self.data.starts, rows.iter().map(|row| row.1));
        let dot = Node::new(Op::Dot, &[0, operands.len() as u32, starts]);
        let place =
            Node::new(Op::Gather, &[append(&mut self.data.positions, 0..rows.len() as u32)]);
        let mut body = Graph::default();
        let sinks = vec![Sink { node: body.node(dot), factor: 1.0, place, first_output: 0 }];
        let (role, count) = (Role::Product(dot), rows.len());
        let first =
            self.graph.call(Loop { role, rows: count, operands, outputs: count, body, sinks });
        self.new.extend(rows.iter().map(|row| row.0).zip(first..));
    }

    fn sum(&mut self, Sum { groups, rest }: Sum) -> Id {
        let mut sum = None;
        for mut group in groups {
            let points = quadratic::compress(&mut group, &mut self.data.numbers, &self.vectors);
            for group in points.iter().chain([&group]).filter(|group| group.rows > 0) {
                let rows = self.sum_of_rows(group);
                let output = self.graph.call(rows);
                sum = Some(self.graph.add_multiple(sum, 1.0, output));
            }
        }
        for Addend { node, weight } in rest {
            sum = Some(self.graph.add_multiple(sum, weight.into(), self.new[&node]));
        }
        sum.unwrap_or_else(|| self.graph.constant(0.0))
    }

    fn sum_of_rows(&mut self, group: &Group) -> Loop {
        let (mut body, mut leaves, mut new) = (Graph::default(), Leaves::default(), Vec::new());
        let mut varies = Vec::new();
        for (&node, delicate) in group.shape.iter().zip(delicate(&group.shape)) {
            let own = if node.op.varies_by_row() {
                leaves.get(self, node, group)
            } else {
                node.map(|id| new[id as usize])
            };
            body.mark_varying(&mut varies);
            new.push(match own {
                _ if delicate => body.simplified(own),
                Node { op: Op::Div, args: [a, b, _] } => {
                    quotient(&mut body, &self.data, [a, b], !varies[b as usize])
                }
                _ => regrouped(&mut body, &varies, own).unwrap_or_else(|| body.simplified(own)),
            });
        }
        let root = new[new.len() - 1];
        self.hoist(&mut body, root, &mut leaves);
        let mut sinks = value_sinks(&mut body, root);
        sinks.extend(adjoint::of_row(&mut body, root));
        let (operands, rows) = (leaves.operands, group.rows);
        Loop { role: Role::Sum, rows, outputs: 1 + operands.len(), operands, body, sinks }
    }

    /// Moves what is the same for all rows out of the `body`, so that no row differentiates it.
    fn hoist(&mut self, body: &mut Graph, root: Id, leaves: &mut Leaves) {
        let (uses, mut varies) = (body.uses([root].into_iter()), Vec::new());
        body.mark_varying(&mut varies);
        let (mut outer, mut wanted) = (vec![0; uses.len()], vec![root]);
        for (id, &node) in body.nodes.iter().enumerate().filter(|&(id, _)| uses[id] > 0) {
            match node.op {
                _ if varies[id] => wanted.extend(node.operands()),
                Op::Shared => outer[id] = node.args[0],
                _ => outer[id] = self.graph.node(node.map(|id| outer[id as usize])),
            }
        }
        for id in wanted.into_iter().map(|id| id as usize) {
            if !varies[id] && body.nodes[id].op != Op::Constant {
                body.nodes[id] = Node::new(Op::Shared, &[leaves.position(outer[id])]);
            }
        }
    }
}

/// a/b. Division is slow, so a divisor that is a constant or `recurs` gives way to its reciprocal.
fn quotient(graph: &mut Graph, data: &Data, [a, b]: [Id; 2], recurs: bool) -> Id {
    let reciprocal = match graph[b].value().map(|k| data.numbers.reciprocal(k)) {
        Some(Some(k)) => graph.constant(k),
        None if recurs => {
            let one = graph.constant(1.0);
            graph.push(Op::Div, &[one, b])
        }
        _ => return graph.push(Op::Div, &[a, b]),
    };
    graph.simplified(Node::new(Op::Mul, &[a, reciprocal]))
}

/// A product plus two terms that are the same for all rows, with those added first. The product is
/// rounded already, so that spoils no exact difference.
fn regrouped(body: &mut Graph, varies: &[bool], node: Node) -> Option<Id> {
    let split = |Node { op, args: [a, b, _] }| match op {
        Op::Add | Op::Sub if !varies[b as usize] => Some((a, op, b)),
        Op::Add if !varies[a as usize] => Some((b, op, a)),
        _ => None,
    };
    let (inner, op, second) = split(node)?;
    let (product, inner_op, first) = split(body[inner])?;
    (body[product].op == Op::Mul && varies[product as usize]).then(|| {
        let first = if inner_op == Op::Sub { body.push(Op::Neg, &[first]) } else { first };
        let both = body.push(op, &[first, second]);
        body.push(Op::Add, &[product, both])
    })
}

/// The leaves of a loop's body, and the operands that they refer to.
#[derive(Default)]
struct Leaves {
    operands: Vec<Id>,
    positions: HashMap<Id, u32>,
    /// By the kind of leaf, the vector of a `Dot`, and the cells.
    known: HashMap<(u8, u32, Vec<u64>), Node>,
}

impl Leaves {
    fn position(&mut self, operand: Id) -> u32 {
        *self.positions.entry(operand).or_insert_with(|| {
            self.operands.push(operand);
            self.operands.len() as u32 - 1
        })
    }

    /// What a leaf of the shape becomes. Cells that never change need no column, and equal
    /// columns are one.
    fn get(&mut self, builder: &mut Builder, leaf: Node, group: &Group) -> Node {
        let cells: Vec<_> = group.column(leaf).collect();
        let fixed = group.is_fixed(leaf);
        let key = (leaf.op as u8, leaf.args[1], cells);
        if let Some(&node) = self.known.get(&key) {
            return node;
        }
        let cells = key.2.iter().copied();
        let node = match (leaf.op, fixed) {
            (Op::Column, true) => Node::constant(f64::from_bits(key.2[0])),
            (Op::Column, false) => {
                Node::new(Op::Column, &[builder.data.numbers.extend(cells.map(f64::from_bits))])
            }
            (Op::Gather, _) => {
                if fixed {
                    // It names its node until `hoist` gives it a position.
                    return Node::new(Op::Shared, &[builder.new[&(key.2[0] as Id)]]);
                }
                let positions = cells.map(|id| self.position(builder.new[&(id as Id)]));
                Node::new(Op::Gather, &[append(&mut builder.data.positions, positions)])
            }
            _ => {
                let first = self.operands.len() as u32;
                self.operands.extend(builder.vector(leaf.args[1]));
                let starts = append(&mut builder.data.starts, cells.map(|start| start as u32));
                Node::new(Op::Dot, &[first, self.operands.len() as u32 - first, starts])
            }
        };
        if !fixed {
            self.known.insert(key, node);
        }
        node
    }
}

/// Sinks that add up to `root`. Its last sums, constant factors and logarithms cost less there than in
/// the body.
fn value_sinks(body: &mut Graph, root: Id) -> Vec<Sink> {
    let (uses, mut varies) = (body.uses([root].into_iter()), Vec::new());
    body.mark_varying(&mut varies);
    let (mut sinks, mut pending) = (Vec::new(), vec![(root, 1.0)]);
    while let Some((node, factor)) = pending.pop() {
        let Node { op, args: [a, b, _] } = body[node];
        let scaled = || body[b].value().map(|k| k * factor).filter(|&k| moderate(k));
        let place = Node::new(Op::Shared, &[0]);
        let mut sink = |node| sinks.push(Sink { node, factor, place, first_output: 0 });
        match op {
            _ if uses[node as usize] > 1 || !varies[node as usize] => sink(node),
            Op::Add => pending.extend([(a, factor), (b, factor)]),
            Op::Sub => pending.extend([(a, factor), (b, -factor)]),
            Op::Neg => pending.push((a, -factor)),
            Op::Mul if scaled().is_some() => pending.extend(scaled().map(|k| (a, k))),
            Op::Ln => sink(body.push(Op::SumLn, &[a])),
            Op::LogAddExp | Op::Softplus => {
                let operands = body.log_terms(body[node]);
                sink(body.push(Op::SumLogAddExp, &operands));
            }
            _ => sink(node),
        }
    }
    sinks
}
