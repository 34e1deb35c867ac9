//! Finds the rows in each long sum, and groups those that differ only in their data.
//!
//! A row is an addend with the nodes that nothing else uses. Its shape is the graph of those, with a
//! cell in place of each constant and of each node from outside.

use alloc::collections::{BTreeMap, BinaryHeap};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::HashTable;

use super::graph::{Id, Node, Op, mix};
use super::record::Recording;

/// Fewer rows of one shape do not repay a loop.
pub(super) const MIN_ROWS: usize = 8;
/// A shorter sum is arithmetic within a row.
const MIN_ADDENDS: u8 = 16;
/// The most addends in one row, as in `sum += y * eta; sum -= eta.softplus()`.
const MAX_JOINED: u32 = 8;

/// A term of a sum, which may occur in it several times.
#[derive(Clone, Copy)]
pub(super) struct Addend {
    pub(super) node: Id,
    pub(super) weight: i32,
}

/// Rows of one shape.
pub(super) struct Group {
    /// Its last node is the row's value. A `Column`, `Gather` or `Dot` names a cell first; a `Dot`
    /// then names its vector.
    pub(super) shape: Vec<Node>,
    pub(super) rows: usize,
    /// Row by row: a number's bits, a node, or where a row of a matrix starts.
    pub(super) cells: Vec<u64>,
}

impl Group {
    pub(super) fn column(&self, leaf: Node) -> impl Iterator<Item = u64> + Clone {
        self.cells[leaf.args[0] as usize..].iter().copied().step_by(self.cells.len() / self.rows)
    }

    /// Whether a leaf's cell is the same in all rows.
    pub(super) fn is_fixed(&self, leaf: Node) -> bool {
        self.column(leaf).all(|cell| cell == self.cells[leaf.args[0] as usize])
    }
}

/// A long sum, as groups of rows and the addends that are in none.
pub(super) struct Sum {
    pub(super) groups: Vec<Group>,
    pub(super) rest: Vec<Addend>,
}

/// The long sums that have a group or a repeated addend, by their nodes.
pub(super) fn sums(recording: &Recording) -> BTreeMap<Id, Sum> {
    let owners = Owners::of(recording);
    let sums = owners.sums.iter().map(|(root, addends)| (*root, owners.group(addends.clone())));
    let repeats = |sum: &Sum| sum.rest.iter().any(|addend| addend.weight.abs() > 1);
    sums.filter(|(_, sum)| !sum.groups.is_empty() || repeats(sum)).collect()
}

/// The first and last of the addends that depend on a node.
#[derive(Clone, Copy, PartialEq)]
struct Span(u32, u32);

impl Span {
    const UNUSED: Self = Self(u32::MAX, 0);
    /// That of a node which is needed outside any row.
    const SHARED: Self = Self(0, u32::MAX);

    fn cover(&mut self, other: Self) {
        *self = Self(self.0.min(other.0), self.1.max(other.1));
    }

    fn is_short(self) -> bool {
        self.0 <= self.1 && self.1 - self.0 < MAX_JOINED
    }
}

/// Which addends each node belongs to.
struct Owners<'a> {
    nodes: &'a [Node],
    spans: Vec<Span>,
    /// Those of all long sums, in turn.
    addends: Vec<Addend>,
    sums: Vec<(Id, Range<u32>)>,
    /// For each addend, how many of those after it share a row with it.
    reach: Vec<u8>,
}

impl<'a> Owners<'a> {
    fn of(recording: &'a Recording) -> Self {
        let nodes = &recording.nodes[..];
        let mut sizes = Sizes::of(recording);
        let spans = vec![Span::UNUSED; nodes.len()];
        let mut owners =
            Self { nodes, spans, addends: Vec::new(), sums: Vec::new(), reach: Vec::new() };
        recording.outputs.iter().for_each(|&id| owners.spans[id as usize] = Span::SHARED);
        let mut multiplied = vec![false; recording.vectors.len()];
        for (id, node) in nodes.iter().enumerate().rev() {
            let span = owners.spans[id];
            if span == Span::UNUSED {
                continue;
            }
            // Of a sum within a sum, the longer becomes the loop.
            if let Some(addends) = sizes.take_addends(nodes, id as Id)
                && (!span.is_short() || addends.len() > owners.sum_of(span.0).len())
            {
                owners.open(id as Id, addends);
                continue;
            }
            node.operands().iter().for_each(|&operand| owners.spans[operand as usize].cover(span));
            if node.op == Op::Dot
                && !core::mem::replace(&mut multiplied[node.args[0] as usize], true)
            {
                recording.vectors[node.args[0] as usize]
                    .iter()
                    .for_each(|&id| owners.spans[id as usize] = Span::SHARED);
            }
            if span.is_short() && !matches!(node.op, Op::Input | Op::Constant) {
                owners.join(span);
            }
        }
        owners
    }

    fn sum_of(&self, addend: u32) -> Range<u32> {
        self.sums[self.sums.partition_point(|sum| sum.1.end <= addend)].1.clone()
    }

    /// Numbers the addends of a sum. One that occurs again gains weight instead.
    fn open(&mut self, root: Id, addends: Vec<Addend>) {
        let start = self.addends.len() as u32;
        self.spans[root as usize] = Span::SHARED;
        for addend in addends {
            let (next, span) = (self.addends.len() as u32, &mut self.spans[addend.node as usize]);
            match self.addends.get_mut(span.1 as usize).filter(|_| span.1 >= start) {
                Some(same) if same.node == addend.node && same.weight.signum() == addend.weight => {
                    same.weight += addend.weight;
                }
                _ => {
                    span.cover(Span(next, next));
                    self.addends.push(addend);
                }
            }
        }
        self.reach.resize(self.addends.len(), 0);
        self.sums.push((root, start..self.addends.len() as u32));
    }

    /// Puts neighbours that share a node in one row, unless they are alike, and so two rows.
    fn join(&mut self, Span(first, last): Span) {
        let op = |addend: u32| self.nodes[self.addends[addend as usize].node as usize].op;
        if (first..last).any(|addend| op(addend) != op(last)) && self.sum_of(first).contains(&last)
        {
            let reach = &mut self.reach[first as usize];
            *reach = (*reach).max((last - first) as u8);
        }
    }

    /// The addends of the row that starts with `first`.
    fn row(&self, first: u32) -> Range<u32> {
        let mut end = first + 1;
        for addend in first..first + MAX_JOINED {
            end = end.max(addend + 1 + u32::from(self.reach[addend as usize]));
            if end == addend + 1 {
                return first..end;
            }
        }
        first..first + 1
    }

    fn group(&self, addends: Range<u32>) -> Sum {
        let hash = |shape: &[Node]| shape.iter().fold(0, |hash, node| mix(hash, node.hash()));
        // With each group, the addends of its first rows, in case no more come.
        let (mut groups, mut known) = (Vec::<(Group, Vec<Addend>)>::new(), HashTable::new());
        let (mut row, mut first) = (Row::default(), addends.start);
        while first < addends.end {
            let own = self.row(first);
            first = own.end;
            row.read(self, own.clone());
            let same = |&index: &usize| groups[index].0.shape == row.shape;
            let entry = known.entry(hash(&row.shape), same, |&index| hash(&groups[index].0.shape));
            let index = *entry.or_insert(groups.len()).get();
            if index == groups.len() {
                let group = Group { shape: row.shape.clone(), rows: 0, cells: Vec::new() };
                groups.push((group, Vec::new()));
            }
            let (group, early) = &mut groups[index];
            group.rows += 1;
            group.cells.extend(&row.cells);
            if group.rows < MIN_ROWS {
                early.extend(&self.addends[own.start as usize..own.end as usize]);
            }
        }
        let (long, short): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|(group, _)| group.rows >= MIN_ROWS);
        Sum {
            groups: long.into_iter().map(|(group, _)| group).collect(),
            rest: short.into_iter().flat_map(|(_, addends)| addends).collect(),
        }
    }
}

/// The shape and the cells of one row, with the buffers that finding them takes.
#[derive(Default)]
struct Row {
    shape: Vec<Node>,
    cells: Vec<u64>,
    pending: BinaryHeap<Id>,
    /// The row's own nodes in order, each with its place in the shape.
    own: Vec<(Id, Id)>,
}

impl Row {
    fn read(&mut self, owners: &Owners, range: Range<u32>) {
        let addends = &owners.addends[range.start as usize..range.end as usize];
        self.shape.clear();
        self.cells.clear();
        self.own.clear();
        self.pending.extend(addends.iter().map(|addend| addend.node));
        while let Some(id) = self.pending.pop() {
            let (node, Span(first, last)) = (owners.nodes[id as usize], owners.spans[id as usize]);
            let inside = range.contains(&first) && range.contains(&last);
            let new = self.own.last().is_none_or(|own| own.0 != id);
            if inside && new && !matches!(node.op, Op::Input | Op::Constant) {
                self.own.push((id, 0));
                self.pending.extend(node.operands());
            }
        }
        self.own.reverse();
        for index in 0..self.own.len() {
            let node = owners.nodes[self.own[index].0 as usize];
            let node = match node.op {
                Op::Dot => Node::new(Op::Dot, &[self.cell(node.args[1].into()), node.args[0]]),
                _ => node.map(|id| self.place(owners.nodes, id)),
            };
            self.own[index].1 = self.push(node);
        }
        let mut sum = None;
        for &Addend { node, weight } in addends {
            let factors =
                [self.place(owners.nodes, node), self.push(Node::constant(weight.into()))];
            let term = self.push(Node::new(Op::Mul, &factors));
            sum = Some(sum.map_or(term, |sum| self.push(Node::new(Op::Add, &[sum, term]))));
        }
    }

    fn push(&mut self, node: Node) -> Id {
        self.shape.push(node);
        self.shape.len() as Id - 1
    }

    fn cell(&mut self, content: u64) -> u32 {
        self.cells.push(content);
        self.cells.len() as u32 - 1
    }

    /// Where a node is in the shape. One that is not the row's own gets a cell for each use.
    fn place(&mut self, nodes: &[Node], id: Id) -> Id {
        if let Ok(index) = self.own.binary_search_by_key(&id, |own| own.0) {
            return self.own[index].1;
        }
        let leaf = match nodes[id as usize].value() {
            Some(value) => Node::new(Op::Column, &[self.cell(value.to_bits())]),
            None => Node::new(Op::Gather, &[self.cell(id.into())]),
        };
        self.push(leaf)
    }
}

/// For each node, its uses and the addends that it sums, both counted only as far as they matter.
struct Sizes {
    uses: Vec<u8>,
    addends: Vec<u8>,
}

impl Sizes {
    fn of(Recording { nodes, outputs, vectors, .. }: &Recording) -> Self {
        let mut uses = vec![0_u8; nodes.len()];
        outputs.iter().for_each(|&id| uses[id as usize] = 1);
        vectors.iter().flatten().for_each(|&id| uses[id as usize] = 2);
        for (id, node) in nodes.iter().enumerate().rev() {
            for &operand in node.operands() {
                let live = uses[id].min(1);
                uses[operand as usize] = uses[operand as usize].saturating_add(live);
            }
        }
        let mut sizes = Self { uses, addends: vec![1; nodes.len()] };
        for (id, node) in nodes.iter().enumerate() {
            if let Node { op: Op::Add | Op::Sub, args: [a, b, _] } = *node {
                sizes.addends[id] = sizes.as_part(a).saturating_add(sizes.as_part(b));
            }
        }
        sizes
    }

    /// The addends that a node gives to a sum that it is in.
    fn as_part(&self, id: Id) -> u8 {
        if self.uses[id as usize] == 1 { self.addends[id as usize] } else { 1 }
    }

    /// The addends of a long sum, from left to right. Its partial sums no longer count as long.
    fn take_addends(&mut self, nodes: &[Node], root: Id) -> Option<Vec<Addend>> {
        if self.addends[root as usize] < MIN_ADDENDS {
            return None;
        }
        let (mut addends, mut pending) = (Vec::new(), vec![(root, 1, true)]);
        while let Some((node, weight, partial)) = pending.pop() {
            if !partial {
                addends.push(Addend { node, weight });
                continue;
            }
            let Node { op, args: [a, b, _] } = nodes[node as usize];
            let (left, right) = (self.as_part(a), self.as_part(b));
            self.addends[node as usize] = 1;
            // The longer side is the sum so far, and a short one beside it is one addend.
            pending.push((a, weight, left > 1 && (left >= right || left >= MIN_ADDENDS)));
            let weight = if op == Op::Sub { -weight } else { weight };
            pending.push((b, weight, right > left || right >= MIN_ADDENDS));
        }
        addends.reverse();
        Some(addends)
    }
}
