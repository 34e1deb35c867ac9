//! From a graph to instructions on slots.
//!
//! One pass goes backwards. It fuses a product into the sum that alone uses it, takes a slot at a
//! value's last use, and frees that where the value is made.

use alloc::vec;
use alloc::vec::Vec;

use super::data::Numbers;
use super::graph::{Graph, Id, Loop, Node, Op, Role, Sink};
use super::rounding::delicate;

/// The most rows that an instruction takes at a time, which pays for its dispatch.
const MAX_BLOCK: usize = 16;
/// The slots of 32 `f64` that leave room for the data in a first-level cache of 32 kB.
const CACHED_SLOTS: usize = 112;

/// A place among the slots or the numbers. If it steps, each row has the next one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place(u32);

impl Place {
    fn new(at: u32, steps: bool) -> Self {
        Self(at << 1 | u32::from(steps))
    }

    #[inline(always)]
    pub(super) fn at(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline(always)]
    pub(super) fn step(self) -> usize {
        (self.0 & 1) as usize
    }

    #[inline(always)]
    pub(super) fn in_row(self, row: usize) -> usize {
        self.at() + self.step() * row
    }
}

/// The operands come first, and the last place is that of any plain number. For a sink, `out` is
/// an index into [`Call::leaves`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub(super) op: Op,
    pub(super) out: Place,
    pub(super) args: [Place; 3],
}

/// A loop, with slots of its own.
#[derive(Debug, Default)]
pub(super) struct Call {
    pub(super) rows: usize,
    pub(super) block: usize,
    /// What is the same for all rows.
    pub(super) prologue: Vec<Instruction>,
    pub(super) body: Vec<Instruction>,
    /// What reads operands or adds to outputs, with the first of those outputs.
    pub(super) leaves: Vec<([u32; 3], usize)>,
    /// These two are slots outside the loop.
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
    /// The slots outside the loops, and the most that a loop needs after them.
    pub(super) slots: usize,
    pub(super) loop_slots: usize,
}

impl Code {
    /// Without `derivatives`, a loop gives only its sum.
    pub(super) fn new(
        graph: &Graph,
        outputs: &[Id],
        derivatives: bool,
        numbers: &mut Numbers,
    ) -> Self {
        let mut pass = Pass::new(graph, outputs.iter().copied(), false, numbers);
        let outputs = outputs.iter().map(|&id| pass.slot(id).at() as u32).collect();
        let (mut stages, mut loop_slots) = (Vec::new(), 0);
        for id in (0..graph.nodes.len() as Id).rev() {
            match graph[id] {
                Node { op: Op::Input | Op::Output, .. } => {}
                Node { op: Op::Call, args } => {
                    let rows = &graph.loops[args[0] as usize];
                    if let Some((call, slots)) = pass.call(id, rows, derivatives) {
                        stages.extend([Stage::Straight(pass.take(false)), Stage::Loop(call)]);
                        loop_slots = loop_slots.max(slots);
                    }
                }
                _ => pass.emit(id),
            }
        }
        stages.push(Stage::Straight(pass.take(false)));
        stages.retain(|stage| !matches!(stage, Stage::Straight(code) if code.is_empty()));
        stages.reverse();
        let inputs = (0..).zip(&graph.nodes).take_while(|(_, node)| node.op == Op::Input);
        let inputs = inputs.map(|(id, _)| pass.slot(id).at() as u32).collect();
        Self { stages, inputs, outputs, slots: pass.counts[0] as usize, loop_slots }
    }

    /// The arithmetic that one point takes, with a term of a `Dot` as one operation.
    pub(super) fn operations(&self) -> u64 {
        let stage = |stage: &Stage| match stage {
            Stage::Straight(code) => code.len() as u64,
            Stage::Loop(Call { rows, prologue, body, leaves, .. }) => {
                let cost = |instruction: &Instruction| match instruction.op {
                    Op::Dot => leaves[instruction.args[2].at()].0[1].into(),
                    Op::TransposedDot => leaves[instruction.out.at()].0[1].into(),
                    _ => 1,
                };
                prologue.len() as u64 + *rows as u64 * body.iter().map(cost).sum::<u64>()
            }
        };
        self.stages.iter().map(stage).sum()
    }
}

/// The backward pass over one graph. What varies by row and what does not each have their own
/// instructions and their own slots, at index 1 and 0.
struct Pass<'a> {
    graph: &'a Graph,
    numbers: &'a mut Numbers,
    in_loop: bool,
    uses: Vec<u8>,
    varies: Vec<bool>,
    delicate: Vec<bool>,
    slots: Vec<Option<Place>>,
    counts: [u32; 2],
    free: [Vec<Place>; 2],
    code: [Vec<Instruction>; 2],
    leaves: Vec<([u32; 3], usize)>,
}

impl<'a> Pass<'a> {
    fn new(
        graph: &'a Graph,
        roots: impl Iterator<Item = Id>,
        in_loop: bool,
        numbers: &'a mut Numbers,
    ) -> Self {
        let mut uses = vec![0_u8; graph.nodes.len()];
        roots.for_each(|id| uses[id as usize] = uses[id as usize].saturating_add(1));
        for (id, node) in graph.nodes.iter().enumerate().rev() {
            let operands = match node.op {
                _ if uses[id] == 0 => continue,
                Op::Call => &graph.loops[node.args[0] as usize].operands,
                _ => node.operands(),
            };
            operands.iter().for_each(|&id| uses[id as usize] = uses[id as usize].saturating_add(1));
        }
        let mut varies = Vec::with_capacity(uses.len());
        for node in &graph.nodes {
            let inherited = node.operands().iter().any(|&id| varies[id as usize]);
            varies.push(inherited || node.op.varies_by_row());
        }
        let mut delicate = delicate(&graph.nodes[..graph.sweep.unwrap_or(uses.len())]);
        delicate.resize(uses.len(), false);
        let (slots, (free, code, leaves)) = (vec![None; uses.len()], Default::default());
        Self {
            graph,
            numbers,
            in_loop,
            uses,
            varies,
            delicate,
            slots,
            counts: [0; 2],
            free,
            code,
            leaves,
        }
    }

    /// The instructions so far, in the order in which they run.
    fn take(&mut self, varying: bool) -> Vec<Instruction> {
        self.code[usize::from(varying)].drain(..).rev().collect()
    }

    fn slot(&mut self, id: Id) -> Place {
        let varies = self.varies[id as usize];
        *self.slots[id as usize].get_or_insert_with(|| {
            self.free[usize::from(varies)].pop().unwrap_or_else(|| {
                self.counts[usize::from(varies)] += 1;
                Place::new(self.counts[usize::from(varies)] - 1, varies)
            })
        })
    }

    /// What the prologue makes must last for all rows.
    fn release(&mut self, slot: Place) {
        if slot.step() == 1 || !self.in_loop {
            self.free[slot.step()].push(slot);
        }
    }

    /// The place among the numbers of a node that is one.
    fn number(&mut self, id: Id) -> Option<Place> {
        match self.graph[id] {
            Node { op: Op::Column, args } => Some(Place::new(args[0], true)),
            node => node.value().map(|value| Place::new(self.numbers.push(value), false)),
        }
    }

    fn is_number(&self, id: Id) -> bool {
        matches!(self.graph[id].op, Op::Constant | Op::Column)
    }

    /// The factors of `id`, with a plain number last, if it is a product that only `user` needs.
    fn factors(&self, id: Id, varying: bool) -> Option<(Op, Id, Id)> {
        let Node { op: op @ (Op::Mul | Op::Chain), args: [a, b, _] } = self.graph[id] else {
            return None;
        };
        let fits = self.uses[id as usize] == 1 && self.varies[id as usize] == varying;
        fits.then(|| if self.is_number(a) { (op, b, a) } else { (op, a, b) })
    }

    /// The instruction for a node: its operation, its operands, and the node of its plain number.
    fn select(&self, id: Id) -> (Op, [Id; 3], Option<Id>) {
        let Node { op, args: args @ [a, b, _] } = self.graph[id];
        let factors = |product| {
            self.factors(product, self.varies[id as usize]).filter(|_| !self.delicate[id as usize])
        };
        let fused = match op {
            Op::Add => factors(b).map(|f| (f, a, false)).or(factors(a).map(|f| (f, b, false))),
            Op::Sub => factors(b).map(|f| (f, a, true)),
            _ => None,
        };
        if let Some(((product, x, y), sum, subtract)) = fused {
            let op = |ops: [Op; 2]| ops[usize::from(subtract)];
            return match product {
                Op::Chain => (op([Op::ChainAdd, Op::SubChain]), [x, y, sum], None),
                _ if self.is_number(y) => (op([Op::ScaleAdd, Op::SubScale]), [x, sum, 0], Some(y)),
                _ => (op([Op::MulAdd, Op::SubMul]), [x, y, sum], None),
            };
        }
        match op {
            Op::Constant | Op::Column => (Op::Constant, args, Some(id)),
            Op::Add | Op::Mul if self.is_number(a) || self.is_number(b) => {
                let (x, k) = if self.is_number(b) { (a, b) } else { (b, a) };
                (if op == Op::Add { Op::Shift } else { Op::Scale }, [x, 0, 0], Some(k))
            }
            Op::Sub if self.is_number(a) => (Op::Reflect, [b, 0, 0], Some(a)),
            Op::Sub => match factors(a) {
                Some((Op::Mul, x, k)) if self.is_number(k) => (Op::ScaleSub, [x, b, 0], Some(k)),
                Some((Op::Mul, x, y)) => (Op::MulSub, [x, y, b], None),
                _ if self.is_number(b) => (Op::Unshift, [a, 0, 0], Some(b)),
                _ => (op, args, None),
            },
            _ => (op, args, None),
        }
    }

    fn push(&mut self, varying: bool, op: Op, out: Place, operands: [Id; 3], last: Option<Place>) {
        let mut args = [Place::default(), Place::default(), last.unwrap_or_default()];
        for (arg, &id) in args[..op.arity()].iter_mut().zip(&operands) {
            *arg = self.slot(id);
        }
        self.code[usize::from(varying)].push(Instruction { op, out, args });
    }

    fn leaf(&mut self, node: Node, first_output: u32) -> Place {
        self.leaves.push((node.args, first_output as usize));
        Place::new(self.leaves.len() as u32 - 1, false)
    }

    /// Makes a node, if a later instruction needs it.
    fn emit(&mut self, id: Id) {
        let Some(out) = self.slots[id as usize] else { return };
        self.release(out);
        let (op, operands, number) = self.select(id);
        let last = match op {
            Op::Shared | Op::Gather | Op::Dot => Some(self.leaf(self.graph[id], 0)),
            _ => number.and_then(|id| self.number(id)),
        };
        self.push(self.varies[id as usize], op, out, operands, last);
    }

    fn sink(&mut self, Sink { node, factor, place, first_output }: Sink) {
        let (op, operands) = match (place.op, self.factors(node, true)) {
            // A square cannot be 0 times ∞, so the chain rule's product serves for it.
            (Op::Shared, Some((op, a, b))) if op == Op::Chain || a == b => {
                (Op::SumChain, [a, b, 0])
            }
            (Op::Shared, _) => (Op::Sum, [node, 0, 0]),
            (Op::Gather, _) => (Op::Scatter, [node, 0, 0]),
            _ => (Op::TransposedDot, [node, 0, 0]),
        };
        let (out, factor) = (self.leaf(place, first_output), self.numbers.push(factor));
        self.push(true, op, out, operands, Some(Place::new(factor, false)));
    }

    /// The loop at this node and the slots that it needs of its own, if any output is needed.
    fn call(&mut self, id: Id, rows: &Loop, derivatives: bool) -> Option<(Call, usize)> {
        let count = if derivatives || rows.role != Role::Sum { rows.outputs } else { 1 };
        let outputs = || (id + 1..).take(count);
        outputs().find_map(|id| self.slots[id as usize])?;
        // The loop writes its outputs while it reads its operands, so they share no slot.
        let outputs: Vec<_> = outputs().map(|id| self.slot(id)).collect();
        let operands = rows.operands.iter().map(|&id| self.slot(id).at() as u32).collect();
        outputs.iter().for_each(|&slot| self.release(slot));
        let outputs = outputs.iter().map(|slot| slot.at() as u32).collect();

        // One block size with and without derivatives, so that the sum has the same bits.
        let mut pass = body(rows, true, self.numbers);
        let block = (CACHED_SLOTS / pass.counts[1].max(1) as usize).clamp(2, MAX_BLOCK);
        if !derivatives {
            pass = body(rows, false, self.numbers);
        }
        let (prologue, mut body, [fixed, varying]) =
            (pass.take(false), pass.take(true), pass.counts);
        for Instruction { op, out, args } in &mut body {
            for slot in args[..op.arity()].iter_mut().chain([out]).filter(|slot| slot.step() == 1) {
                *slot = Place::new(fixed + (slot.at() * block) as u32, true);
            }
        }
        let call =
            Call { rows: rows.rows, block, prologue, body, leaves: pass.leaves, operands, outputs };
        Some((call, fixed as usize + varying as usize * block))
    }
}

/// The pass over a loop's body, with each sink right after its node.
fn body<'a>(rows: &'a Loop, derivatives: bool, numbers: &'a mut Numbers) -> Pass<'a> {
    let mut sinks = rows.sinks.clone();
    sinks.retain(|sink| derivatives || sink.first_output == 0);
    sinks.sort_by_key(|sink| sink.node);
    let mut pass = Pass::new(&rows.body, sinks.iter().map(|sink| sink.node), true, numbers);
    for id in (0..rows.body.nodes.len() as Id).rev() {
        while let Some(sink) = sinks.pop_if(|sink| sink.node == id) {
            pass.sink(sink);
        }
        pass.emit(id);
    }
    pass
}
