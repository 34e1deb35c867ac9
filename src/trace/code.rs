//! From a graph to instructions on slots.
//!
//! One pass goes backwards. It takes a slot at a value's last use, and frees that where the value is
//! made.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::data::Data;
use super::fuse::Fuser;
use super::graph::{Graph, Id, Loop, Node, Op, Role, Sink};

/// The most rows that an instruction takes at a time, which pays for its dispatch.
const MAX_BLOCK: usize = 32;
/// The slots of 32 `f64` that leave room for the data in a first-level cache of 32 kB.
const CACHED_SLOTS: usize = 112;

/// In straight code, marks an operand that the instruction before made, and a result that only the next
/// one reads. Those can stay in registers, and so need not wait for memory.
pub(super) const PASSED: u32 = 1 << 31;

/// A place in a list. If it steps, each row of a loop has the next one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place(pub(super) u32);

impl Place {
    fn new(at: u32, steps: bool) -> Self {
        Self(at << 1 | u32::from(steps))
    }

    #[inline(always)]
    pub(super) fn steps(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    pub(super) fn in_row(self, row: usize) -> usize {
        (self.0 >> 1) as usize + usize::from(self.steps()) * row
    }
}

/// `out` and the operands are slots, or in a loop's body each a [`Place`] in [`Call::slots`]. A
/// product with a matrix keeps its `Dot`'s data in their stead.
#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction<S = u32> {
    pub(super) op: Op,
    pub(super) out: S,
    pub(super) args: [S; 3],
    pub(super) number: Place,
}

impl Instruction<Slot> {
    fn map(self, mut new: impl FnMut(Slot) -> u32) -> Instruction {
        let Self { op, out, args, number } = self;
        Instruction { op, out: new(out), args: args.map(new), number }
    }
}

/// Where a value is, while code is being made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// One of a pass's own, which may vary by row.
    Own(bool, u32),
    /// A loop's operand: the operation and the datum of a `Shared` or a `Gather`.
    Operand(Op, u32),
    /// The same among its outputs, from the last number on.
    Output(Op, u32, u32),
    /// No slot, but a datum.
    Datum(u32),
}

/// A loop.
#[derive(Debug, Default)]
pub(super) struct Call {
    pub(super) rows: usize,
    pub(super) block: usize,
    /// What is the same for all rows, as straight code.
    pub(super) prologue: Vec<Instruction>,
    pub(super) body: Vec<Instruction>,
    /// Lists with a slot for each row of a block, or of the loop. So no operand is ever copied.
    pub(super) slots: Vec<u32>,
    pub(super) operands: Vec<u32>,
    pub(super) outputs: Vec<u32>,
}

#[derive(Debug)]
pub(super) enum Stage {
    Straight(Vec<Instruction>),
    Loop(Call),
}

/// A program for some outputs of a graph.
#[derive(Debug)]
pub(super) struct Code {
    pub(super) stages: Vec<Stage>,
    /// The slots of the coordinates, and of the results.
    pub(super) inputs: Vec<u32>,
    pub(super) outputs: Vec<u32>,
    pub(super) slots: usize,
}

impl Code {
    /// Without `derivatives`, a loop gives only its sum.
    pub(super) fn new(graph: &Graph, outputs: &[Id], derivatives: bool, data: &mut Data) -> Self {
        let mut pass = Pass::new(graph, outputs.iter().copied(), false, data);
        let outputs = outputs.iter().map(|&id| pass.slot(id).index()).collect();
        let (mut stages, mut pool) = (Vec::new(), Vec::new());
        let straight = |pass: &mut Pass| Stage::Straight(pass.take(false, Slot::index));
        for id in (0..graph.nodes.len() as Id).rev() {
            match graph[id] {
                Node { op: Op::Input | Op::Output, .. } => {}
                Node { op: Op::Call, args } => {
                    let rows = &graph.loops[args[0] as usize];
                    if let Some(call) = pass.call(id, rows, derivatives, &mut pool) {
                        stages.extend([straight(&mut pass), Stage::Loop(call)]);
                    }
                }
                _ => pass.emit(id),
            }
        }
        stages.push(straight(&mut pass));
        stages.retain(|stage| !matches!(stage, Stage::Straight(code) if code.is_empty()));
        stages.reverse();
        let inputs = (0..).zip(&graph.nodes).take_while(|(_, node)| node.op == Op::Input);
        let inputs = inputs.map(|(id, _)| pass.slot(id).index()).collect();
        Self { stages, inputs, outputs, slots: pass.counts[0] as usize }
    }

    /// The arithmetic that one point takes, with a term of a `Dot` as one operation.
    pub(super) fn operations(&self) -> u64 {
        let cost = |instruction: &Instruction| match instruction.op {
            Op::Dot | Op::TransposedDot => instruction.args[1].into(),
            _ => 1,
        };
        let stage = |stage: &Stage| match stage {
            Stage::Straight(code) => code.len() as u64,
            Stage::Loop(Call { rows, prologue, body, .. }) => {
                prologue.len() as u64 + *rows as u64 * body.iter().map(cost).sum::<u64>()
            }
        };
        self.stages.iter().map(stage).sum()
    }
}

impl Slot {
    fn index(self) -> u32 {
        let (Self::Own(_, at) | Self::Operand(_, at) | Self::Output(_, at, _) | Self::Datum(at)) =
            self;
        at
    }
}

/// The backward pass over one graph. What varies by row and what does not each have their own
/// instructions and their own slots, at index 1 and 0.
struct Pass<'a> {
    graph: &'a Graph,
    data: &'a mut Data,
    in_loop: bool,
    fuser: Fuser<'a>,
    slots: Vec<Option<u32>>,
    counts: [u32; 2],
    free: [Vec<u32>; 2],
    code: [Vec<Instruction<Slot>>; 2],
}

impl<'a> Pass<'a> {
    fn new(
        graph: &'a Graph,
        roots: impl Iterator<Item = Id>,
        in_loop: bool,
        data: &'a mut Data,
    ) -> Self {
        let (fuser, slots) = (Fuser::new(graph, roots), vec![None; graph.nodes.len()]);
        let (counts, free, code) = Default::default();
        Self { graph, data, in_loop, fuser, slots, counts, free, code }
    }

    /// The instructions so far, in the order in which they run.
    fn take(&mut self, varying: bool, mut new: impl FnMut(Slot) -> u32) -> Vec<Instruction> {
        self.code[usize::from(varying)].drain(..).rev().map(|it| it.map(&mut new)).collect()
    }

    fn slot(&mut self, id: Id) -> Slot {
        if let Node { op: op @ (Op::Shared | Op::Gather), args } = self.graph[id] {
            return Slot::Operand(op, args[0]);
        }
        let varies = self.fuser.varies(id);
        let (free, count) =
            (&mut self.free[usize::from(varies)], &mut self.counts[usize::from(varies)]);
        let slot = self.slots[id as usize]
            .get_or_insert_with(|| free.pop().unwrap_or_else(|| next(count)));
        Slot::Own(varies, *slot)
    }

    /// The instruction, with slots for its operands.
    fn push(&mut self, varying: bool, node: Node, out: Slot, number: Place) {
        let mut args = node.args.map(Slot::Datum);
        for (arg, &id) in args.iter_mut().zip(node.operands()) {
            *arg = self.slot(id);
        }
        self.code[usize::from(varying)].push(Instruction { op: node.op, out, args, number });
    }

    fn constant(&mut self, value: f64) -> Place {
        Place::new(self.data.numbers.push(value), false)
    }

    /// Makes a node, if a later instruction needs it.
    fn emit(&mut self, id: Id) {
        let (Some(out), varies) = (self.slots[id as usize], self.fuser.varies(id)) else { return };
        // What the prologue makes must last for all rows.
        if varies || !self.in_loop {
            self.free[usize::from(varies)].push(out);
        }
        let (node, number) = self.fuser.instruction(id);
        let number = number.map_or(Place::default(), |id| match self.graph[id].value() {
            Some(value) => self.constant(value),
            None => Place::new(self.graph[id].args[0], true),
        });
        let (mut out, passed) = (Slot::Own(varies, out), Slot::Own(varies, out | PASSED));
        if let Some(next) = self.code[0].last_mut()
            && !(self.in_loop || next.op.is_apart() || node.op.is_apart() || node.op.gives_mask())
        {
            let uses = next.args.iter_mut().filter(|arg| **arg == out);
            if uses.map(|arg| *arg = passed).count() == self.fuser.uses(id) {
                out = passed;
            }
        }
        self.push(varies, node, out, number);
    }

    fn sink(&mut self, Sink { node, factor, place, first_output }: Sink, rows: usize) {
        let [position, len, starts] = place.args;
        let out = Slot::Output(place.op, position, first_output);
        if place.op == Op::Shared && !self.fuser.varies(node) {
            let (args, number) =
                ([self.slot(node), out, Slot::Datum(0)], self.constant(factor * rows as f64));
            return self.code[0].push(Instruction { op: Op::ScaleAdd, out, args, number });
        }
        let number = self.constant(factor);
        if place.op == Op::Dot {
            let product = Node::new(Op::TransposedDot, &[node, len, starts]);
            return self.push(true, product, Slot::Datum(first_output + position), number);
        }
        let sum = self.fuser.sum(node);
        self.push(true, sum, out, number);
        // Where neighbours seldom share an output, looking for those that do costs more than it saves.
        let runs = || self.data.positions[position as usize..][..rows].chunk_by(u32::eq).count();
        if let Some(add) =
            self.code[1].last_mut().filter(|_| place.op == Op::Gather && 2 * runs() > rows)
        {
            add.op = if sum.op == Op::Sum { Op::ScaleAdd } else { Op::ChainScaleAdd };
            add.args[sum.op.arity()] = out;
        }
    }

    /// The loop at this node, if any output is needed. Loops share a `pool` of slots for their own.
    fn call(
        &mut self,
        id: Id,
        rows: &Loop,
        derivatives: bool,
        pool: &mut Vec<u32>,
    ) -> Option<Call> {
        let count = if derivatives || rows.role != Role::Sum { rows.outputs } else { 1 };
        let outputs = || (id + 1..).take(count);
        outputs().find_map(|id| self.slots[id as usize])?;
        // The loop writes its outputs while it reads its operands, so they share no slot.
        let outputs: Vec<_> = outputs().map(|id| self.slot(id).index()).collect();
        let operands: Vec<_> = rows.operands.iter().map(|&id| self.slot(id).index()).collect();
        self.free[0].extend(&outputs);

        // One block size with and without derivatives, so that the sum has the same bits.
        let mut pass = body(rows, true, self.data);
        let block = (CACHED_SLOTS / pass.counts[1].max(1) as usize).clamp(2, MAX_BLOCK);
        if !derivatives {
            pass = body(rows, false, self.data);
        }
        let [fixed, varying] = pass.counts.map(|count| count as usize);
        pool.resize_with(pool.len().max(fixed + varying * block), || next(&mut self.counts[0]));
        let list = |slot| match slot {
            Slot::Own(varies, _) => &pool[if varies { fixed } else { 0 }..],
            Slot::Output(.., first) => &outputs[first as usize..],
            _ => &operands[..],
        };
        let one = |slot| match slot {
            Slot::Datum(datum) => datum,
            _ => list(slot)[slot.index() as usize],
        };
        let prologue = pass.take(false, one);
        let (mut slots, mut places) = (Vec::new(), BTreeMap::new());
        let mut place = |slot: Slot| {
            let (start, at) = (slots.len() as u32, slot.index() as usize);
            match slot {
                Slot::Datum(datum) => return datum,
                Slot::Own(true, _) => slots.extend(&list(slot)[at * block..][..block]),
                Slot::Operand(Op::Gather, _) | Slot::Output(Op::Gather, ..) => {
                    let positions = &pass.data.positions[at..][..rows.rows];
                    slots.extend(positions.iter().map(|&at| list(slot)[at as usize]));
                    return Place::new(start, true).0;
                }
                _ => slots.extend(core::iter::repeat_n(one(slot), block)),
            }
            Place::new(start, false).0
        };
        let mut known = |slot| *places.entry(slot).or_insert_with(|| place(slot));
        let body = pass.code[1].iter().rev().map(|it| it.map(&mut known)).collect();
        slots.shrink_to_fit();
        Some(Call { rows: rows.rows, block, prologue, body, slots, operands, outputs })
    }
}

/// A new slot, of which there were `count`.
fn next(count: &mut u32) -> u32 {
    core::mem::replace(count, *count + 1)
}

/// The pass over a loop's body, with each sink right after its node.
fn body<'a>(rows: &'a Loop, derivatives: bool, data: &'a mut Data) -> Pass<'a> {
    let mut sinks = rows.sinks.clone();
    sinks.retain(|sink| derivatives || sink.first_output == 0);
    sinks.sort_by_key(|sink| sink.node);
    let mut pass = Pass::new(&rows.body, sinks.iter().map(|sink| sink.node), true, data);
    for id in (0..rows.body.nodes.len() as Id).rev() {
        while let Some(sink) = sinks.pop_if(|sink| sink.node == id) {
            pass.sink(sink, rows.rows);
        }
        pass.emit(id);
    }
    pass
}
