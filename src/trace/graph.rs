//! Expressions as a graph, in which equal subexpressions are one node.

use alloc::vec::Vec;
use core::ops::Index;

use hashbrown::HashTable;

/// A node's position. Its operands all come before it.
pub(super) type Id = u32;

/// What a node computes, or an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Op {
    // Without operands.
    /// A coordinate of the point.
    Input,
    Constant,
    /// A row of a matrix of data, times a vector of nodes.
    Dot,
    /// A [`Loop`], whose outputs are the nodes that follow it.
    Call,
    /// In a loop: the row's number in a column of data.
    Column,
    /// In a loop: one of its operands, the same for all rows.
    Shared,
    /// In a loop: the operand that the row names.
    Gather,

    // With one.
    Output,
    Neg,
    Abs,
    Sqrt,
    Exp,
    ExpM1,
    Ln,
    Ln1p,
    Sin,
    Cos,
    Softplus,
    IsNan,
    IsFinite,
    Not,
    // These are only instructions. The first four take a plain number k besides.
    /// a + k
    Shift,
    /// a − k
    Unshift,
    /// k − a
    Reflect,
    /// a·k
    Scale,
    Sum,
    /// A sum of logarithms, taken as the logarithm of a product.
    SumLn,
    TransposedDot,

    // With two.
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Atan2,
    LogAddExp,
    /// The share of the smaller term in `LogAddExp`.
    LesserShare,
    /// A product in the chain rule, which is 0 if either factor is, whatever the other. So an
    /// infinity or a NaN in a branch that was not taken stays there.
    Chain,
    Lt,
    Le,
    Eq,
    And,
    Or,
    // These are only instructions.
    /// a·k + b
    ScaleAdd,
    /// a·k − b
    ScaleSub,
    /// b − a·k
    SubScale,
    /// (k − a)·b
    ReflectMul,
    SumChain,

    // With three.
    Select,
    /// The share of a in `LogAddExp` of a and b, given their `LesserShare`.
    Share,
    // These are only instructions.
    /// a·b + c
    MulAdd,
    /// a·b − c
    MulSub,
    /// c − a·b
    SubMul,
    /// (a − b)·c
    GapMul,
    /// a·b·k + c
    MulScaleAdd,
    ChainAdd,
    SubChain,
    ChainScaleAdd,
    /// A sum of `LogAddExp`, from the same operands as `Share`, with one logarithm for many rows.
    SumLogAddExp,
}

impl Op {
    /// Whether it is a leaf that differs between the rows of a loop.
    pub(super) fn varies_by_row(self) -> bool {
        matches!(self, Self::Column | Self::Gather | Self::Dot)
    }

    pub(super) fn gives_mask(self) -> bool {
        use Op::*;
        matches!(self, IsNan | IsFinite | Not | Lt | Le | Eq | And | Or)
    }

    /// Whether, as an instruction, it is long or rare, and so a call.
    pub(super) fn is_apart(self) -> bool {
        use Op::*;
        (Sqrt..=IsNan).contains(&self) || matches!(self, Atan2 | LogAddExp | LesserShare | Share)
    }

    /// Whether, as an instruction, it takes the rows of a block together.
    #[inline(always)]
    pub(super) fn joins_rows(self) -> bool {
        use Op::*;
        matches!(self, Dot | TransposedDot | Sum | SumChain | SumLn | SumLogAddExp)
    }

    pub(super) fn arity(self) -> usize {
        [Self::Output, Self::Add, Self::Select].into_iter().filter(|&first| self >= first).count()
    }
}

/// An operation and its operands. A node without any keeps its own data in `args`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub(super) op: Op,
    pub(super) args: [u32; 3],
}

impl Node {
    pub(super) fn new(op: Op, given: &[u32]) -> Self {
        Self { op, args: core::array::from_fn(|i| given.get(i).copied().unwrap_or(0)) }
    }

    pub(super) fn constant(value: f64) -> Self {
        Self::new(Op::Constant, &[value.to_bits() as u32, (value.to_bits() >> 32) as u32])
    }

    pub(super) fn value(&self) -> Option<f64> {
        let bits = u64::from(self.args[0]) | u64::from(self.args[1]) << 32;
        (self.op == Op::Constant).then(|| f64::from_bits(bits))
    }

    pub(super) fn operands(&self) -> &[Id] {
        &self.args[..self.op.arity()]
    }

    fn latest_operand(&self) -> Option<Id> {
        self.operands().iter().copied().max()
    }

    /// The same operation on other operands.
    pub(super) fn map(mut self, mut new: impl FnMut(Id) -> Id) -> Self {
        self.args[..self.op.arity()].iter_mut().for_each(|id| *id = new(*id));
        self
    }

    pub(super) fn hash(&self) -> u64 {
        self.args.iter().fold(self.op as u64, |hash, &word| mix(hash, word.into()))
    }
}

/// One step of a hash that is quick, since a trace takes millions.
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
}

/// A graph that is being built.
#[derive(Default)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    /// For each node, the first that has it as its latest operand, or 0. Most nodes are found there,
    /// with none of the cache misses that a table of millions would cost.
    first_users: Vec<Id>,
    /// All other nodes that can be found.
    known: HashTable<Id>,
    pub(super) loops: Vec<Loop>,
    /// Where the nodes of the reverse sweep begin, if there is one.
    pub(super) sweep: Option<usize>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Graph {
    pub(super) fn find(&self, node: Node) -> Option<Id> {
        match node.latest_operand().map(|id| self.first_users[id as usize]) {
            Some(0) => None,
            Some(user) if self[user] == node => Some(user),
            _ => self.known.find(node.hash(), |&id| self[id] == node).copied(),
        }
    }

    /// The node, which is added unless it is there.
    pub(super) fn node(&mut self, node: Node) -> Id {
        self.find(node).unwrap_or_else(|| {
            let id = self.append(node);
            match node.latest_operand().map(|id| &mut self.first_users[id as usize]) {
                Some(user @ 0) => *user = id,
                _ => {
                    _ = self
                        .known
                        .insert_unique(node.hash(), id, |&id| self.nodes[id as usize].hash())
                }
            }
            id
        })
    }

    /// Adds a node that no other will equal.
    pub(super) fn append(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.first_users.push(0);
        self.nodes.len() as Id - 1
    }

    /// The same, without a factor of 1, a term of 0, a negated first term or a repeated mask, and with
    /// a constant factor last.
    pub(super) fn simplified(&mut self, node: Node) -> Id {
        let Node { op, args: [a, b, _] } = node;
        let value = |id| self.nodes.get(id as usize).and_then(Node::value);
        match (op, value(a), value(b)) {
            (Op::And | Op::Or, ..) if self[a].op == op && self[a].operands().contains(&b) => a,
            (Op::Mul, _, Some(1.0)) | (Op::Add | Op::Sub, _, Some(0.0)) => a,
            (Op::Mul, Some(1.0), _) | (Op::Add, Some(0.0), _) => b,
            (Op::Add, ..) if self[a].op == Op::Neg => self.push(Op::Sub, &[b, self[a].args[0]]),
            (Op::Mul, Some(_), None) => self.push(op, &[b, a]),
            _ => self.node(node),
        }
    }

    pub(super) fn push(&mut self, op: Op, args: &[u32]) -> Id {
        let mut node = Node::new(op, args);
        // The sweep has products of its own. With one more use a product would no longer be fused, and
        // the value would round otherwise than it does alone.
        if op == Op::Mul && self.sweep.is_some() {
            node.args[2] = 1;
        }
        self.node(node)
    }

    pub(super) fn constant(&mut self, value: f64) -> Id {
        self.node(Node::constant(value))
    }

    /// The two terms of a `LogAddExp` or a `Softplus`, and their `LesserShare`.
    pub(super) fn log_terms(&mut self, Node { op, args: [a, b, _] }: Node) -> [Id; 3] {
        let b = if op == Op::Softplus { self.constant(0.0) } else { b };
        [a, b, self.push(Op::LesserShare, &[a, b])]
    }

    /// How often each node is used on the way to the `roots`, up to 255.
    pub(super) fn uses(&self, roots: impl Iterator<Item = Id>) -> Vec<u8> {
        let mut uses = alloc::vec![0_u8; self.nodes.len()];
        roots.for_each(|id| uses[id as usize] = uses[id as usize].saturating_add(1));
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let operands = match node.op {
                _ if uses[id] == 0 => continue,
                Op::Call => &self.loops[node.args[0] as usize].operands,
                _ => node.operands(),
            };
            operands.iter().for_each(|&id| uses[id as usize] = uses[id as usize].saturating_add(1));
        }
        uses
    }

    /// Extends `varies`, which says of each node whether it differs between the rows of a loop.
    pub(super) fn mark_varying(&self, varies: &mut Vec<bool>) {
        for node in &self.nodes[varies.len()..] {
            let inherited = node.operands().iter().any(|&id| varies[id as usize]);
            varies.push(inherited || node.op.varies_by_row());
        }
    }

    /// `sum` + `factor`·`id`, where there may be no sum yet.
    pub(super) fn add_multiple(&mut self, sum: Option<Id>, factor: f64, id: Id) -> Id {
        let term = match (factor, sum) {
            (1.0, _) => id,
            (-1.0, Some(sum)) => return self.push(Op::Sub, &[sum, id]),
            _ if self[id].value() == Some(1.0) => self.constant(factor),
            _ => {
                let factor = self.constant(factor);
                self.push(Op::Mul, &[id, factor])
            }
        };
        sum.map_or(term, |sum| self.push(Op::Add, &[sum, term]))
    }

    /// Adds a call of the loop, and returns its first output.
    pub(super) fn call(&mut self, rows: Loop) -> Id {
        let call = self.append(Node::new(Op::Call, &[self.loops.len() as u32]));
        for _ in 0..rows.outputs {
            self.append(Node::new(Op::Output, &[call]));
        }
        self.loops.push(rows);
        call + 1
    }
}

/// A body that is computed for each row of some data. What its sinks get adds up to its outputs.
pub(super) struct Loop {
    pub(super) role: Role,
    pub(super) rows: usize,
    /// Nodes of the enclosing graph.
    pub(super) operands: Vec<Id>,
    pub(super) outputs: usize,
    pub(super) body: Graph,
    pub(super) sinks: Vec<Sink>,
}

/// What a loop's outputs are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A sum over the rows, and then its derivative by each operand. Each row is differentiated
    /// while its values are still in the cache, and nothing is kept of it.
    Sum,
    /// The product of a matrix, whose rows this `Dot` names, with the operands.
    Product(Node),
    /// Adjoints, which are not differentiated again.
    Transposed,
}

/// Adds `factor` times a node of a loop's body to the loop's outputs.
#[derive(Clone, Copy)]
pub(super) struct Sink {
    pub(super) node: Id,
    pub(super) factor: f64,
    /// The leaf whose operands' positions are those of the outputs: `Shared`, `Gather` or `Dot`.
    pub(super) place: Node,
    /// The output at position 0.
    pub(super) first_output: u32,
}
