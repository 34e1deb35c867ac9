//! From operations on symbols to a graph, with each row of a design matrix as one node.
//!
//! Nothing tells when a symbol is dropped, so every node stays. A product with a constant, and a sum
//! of such products, therefore get no node until something else is done with them.

use alloc::boxed::Box;
use alloc::vec::Vec;
use std::collections::HashMap;

use hashbrown::HashTable;

use super::data::Numbers;
use super::graph::{Graph, Id, Node, Op, mix};
use super::rows::MIN_ROWS;
use super::vectors::{Vector, Vectors};

/// How often a constant gets a node of its own before its uses share one. Literals in a loop soon
/// share, and so does what the rows compute from them. Data that are equal by chance seldom do,
/// which would make rows differ in shape.
const COPIES: u32 = MIN_ROWS as u32 - 2;
/// The latest combinations, whose nodes are remembered.
const MEMORY: usize = 1024;
/// A combination that is used when this many newer ones exist has outlived its row.
const OLD: u32 = 256;
/// The partial sums of a combination with this many terms are remembered.
const LONG: u32 = 16;

/// What a symbol is to its recorder.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Constant(f64),
    Node(Id),
    Combination(Combination),
}

/// A node, if there is one, plus a vector times constant coefficients.
#[derive(Clone, Copy)]
pub(super) struct Combination {
    /// Tells it from all others.
    serial: u32,
    base: Option<Id>,
    vector: Vector,
    /// The first coefficient. With more, all are among the numbers, from `row` on.
    leading: f64,
    row: u32,
    /// Whether those numbers were there before, as when one row of data meets several vectors.
    borrowed: bool,
}

/// A finished trace. The inputs are its first nodes.
pub(super) struct Recording {
    pub(super) nodes: Vec<Node>,
    pub(super) outputs: Vec<Id>,
    pub(super) numbers: Numbers,
    /// A `Dot` holds the index of one of these, and where its row starts among the numbers.
    pub(super) vectors: Vec<Vec<Id>>,
}

impl Recording {
    /// For each node, whether an output depends on it.
    pub(super) fn used(&self) -> Vec<bool> {
        let mut used = alloc::vec![false; self.nodes.len()];
        self.outputs.iter().for_each(|&id| used[id as usize] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let operands = match node.op {
                _ if !used[id] => continue,
                Op::Dot => &self.vectors[node.args[0] as usize],
                _ => node.operands(),
            };
            operands.iter().for_each(|&operand| used[operand as usize] = true);
        }
        used
    }
}

/// The base, the first node and the row of a sum.
type SumKey = (Option<Id>, Id, u32);

pub(super) struct Recorder {
    graph: Graph,
    numbers: Numbers,
    vectors: Vectors,
    last_row: u32,
    serial: u32,
    memory: Box<[(u32, Id); MEMORY]>,
    /// The nodes of old combinations, such as scaled coefficients, which must stay the same.
    kept: HashTable<(u32, Id)>,
    /// Without them a cumulative sum would take quadratic time.
    partial_sums: HashMap<SumKey, Vec<(Id, Id)>>,
}

impl Recorder {
    pub(super) fn new(dimension: usize, numbers: Numbers) -> Self {
        let mut graph = Graph::default();
        (0..dimension as u32).for_each(|index| _ = graph.append(Node::new(Op::Input, &[index])));
        Self {
            graph,
            numbers,
            vectors: Vectors::default(),
            last_row: 0,
            serial: 0,
            memory: Box::new([(0, 0); MEMORY]),
            kept: HashTable::new(),
            partial_sums: HashMap::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.graph.nodes.len()
    }

    pub(super) fn finish<'a>(mut self, outputs: impl Iterator<Item = &'a Form>) -> Recording {
        let outputs = outputs.map(|output| self.node(output)).collect();
        let mut nodes = self.graph.nodes;
        nodes.shrink_to_fit();
        Recording { nodes, outputs, numbers: self.numbers, vectors: self.vectors.lists }
    }

    /// Records `op` on as many of the `operands` as it takes, which are not all constants.
    #[inline(always)]
    pub(super) fn apply(&mut self, op: Op, operands: [&Form; 3], result: &mut Form) {
        let [a, b, _] = operands;
        let product = |form: &Form| match *form {
            Form::Combination(Combination { base: None, vector, leading, .. }) => {
                (vector.len == 1).then_some((vector.first, leading))
            }
            _ => None,
        };
        match (op, a, b, product(a), product(b)) {
            (Op::Mul, x, &Form::Constant(k), ..) | (Op::Mul, &Form::Constant(k), x, ..) => {
                let id = self.node(x);
                *result = self.begin(None, id, k);
            }
            (Op::Add, sum, _, _, Some((id, k))) | (Op::Add, _, sum, Some((id, k)), _) => {
                self.extend(sum, id, k, result);
            }
            (Op::Sub, sum, _, _, Some((id, k))) => self.extend(sum, id, -k, result),
            _ => *result = Form::Node(self.plain(op, operands)),
        }
    }

    fn plain(&mut self, op: Op, operands: [&Form; 3]) -> Id {
        let mut ids = [0; 3];
        for (id, &form) in ids[..op.arity()].iter_mut().zip(&operands) {
            *id = self.node(form);
        }
        let negated = |id: Id| (self.graph[id].op == Op::Neg).then(|| self.graph[id].args[0]);
        match (op, negated(ids[0]), negated(ids[1])) {
            (Op::Neg, Some(x), _) => x,
            // The same bits as x − x, as on a distance matrix's diagonal, but no ∞ − ∞ in the slope.
            (Op::Sub, ..) if ids[0] == ids[1] => {
                let zero = self.constant(0.0);
                let product = self.graph.push(Op::Mul, &[ids[0], zero]);
                self.graph.push(Op::Abs, &[product])
            }
            (Op::Add, _, Some(x)) => self.graph.push(Op::Sub, &[ids[0], x]),
            (Op::Sub, _, Some(x)) => self.graph.push(Op::Add, &[ids[0], x]),
            _ => self.graph.push(op, &ids),
        }
    }

    #[inline(always)]
    fn begin(&mut self, base: Option<Id>, first: Id, leading: f64) -> Form {
        let vector = Vector { first, last: first, len: 1 };
        self.issue(Combination { serial: 0, base, vector, leading, row: 0, borrowed: false })
    }

    #[inline(always)]
    fn issue(&mut self, combination: Combination) -> Form {
        self.serial += 1;
        Form::Combination(Combination { serial: self.serial, ..combination })
    }

    /// `sum` + `k`·`id`.
    #[inline(always)]
    fn extend(&mut self, sum: &Form, id: Id, k: f64, result: &mut Form) {
        if let Form::Combination(sum) = sum
            && let Some(longer) = self.lengthen(*sum, id, k)
        {
            return *result = self.issue(longer);
        }
        let base = match *sum {
            Form::Constant(0.0) => None,
            // Row after row gets a term, as from a matrix by columns. These sums are used no more.
            Form::Combination(sum) if self.is_old(sum) && sum.vector.len <= 2 => {
                Some(self.combine(sum, false))
            }
            _ => Some(self.node(sum)),
        };
        *result = self.begin(base, id, k);
    }

    /// The combination with one more term, if its nodes stay a vector and its coefficients side by
    /// side.
    #[inline(always)]
    fn lengthen(&mut self, mut sum: Combination, id: Id, k: f64) -> Option<Combination> {
        let len = sum.vector.len;
        sum.vector = self.vectors.extended(sum.vector, id)?;
        if len == 1 {
            sum.borrowed = self.numbers.get(self.last_row) == Some(sum.leading);
            if !sum.borrowed {
                self.last_row = self.numbers.push(sum.leading);
            }
            sum.row = self.last_row;
        }
        match self.numbers.get(sum.row + len) {
            Some(next) if next == k => {}
            None => _ = self.numbers.push(k),
            Some(_) if sum.borrowed => {
                self.last_row = self.numbers.len();
                for at in sum.row..sum.row + len {
                    self.numbers.push(self.numbers.get(at)?);
                }
                self.numbers.push(k);
                (sum.row, sum.borrowed) = (self.last_row, false);
            }
            Some(_) => return None,
        }
        Some(sum)
    }

    fn node(&mut self, form: &Form) -> Id {
        match *form {
            Form::Constant(value) => self.constant(value),
            Form::Node(id) => id,
            Form::Combination(sum) if self.is_old(sum) => {
                let hash = |serial: u32| mix(0, serial.into());
                let kept = self.kept.find(hash(sum.serial), |kept| kept.0 == sum.serial).copied();
                kept.map(|kept| kept.1).unwrap_or_else(|| {
                    let id = self.recall(sum);
                    self.kept
                        .insert_unique(hash(sum.serial), (sum.serial, id), |kept| hash(kept.0));
                    id
                })
            }
            Form::Combination(sum) => self.recall(sum),
        }
    }

    fn is_old(&self, sum: Combination) -> bool {
        self.serial - sum.serial > OLD
    }

    fn recall(&mut self, sum: Combination) -> Id {
        let place = sum.serial as usize % MEMORY;
        if self.memory[place].0 != sum.serial {
            self.memory[place] = (sum.serial, self.combine(sum, true));
        }
        self.memory[place].1
    }

    fn constant(&mut self, value: f64) -> Id {
        let copy = |copy| {
            let Node { op, args: [low, high, _] } = Node::constant(value);
            Node { op, args: [low, high, copy] }
        };
        self.graph.find(copy(COPIES)).unwrap_or_else(|| {
            let fresh = (0..COPIES).map(copy).find(|&node| self.graph.find(node).is_none());
            self.graph.node(fresh.unwrap_or(copy(COPIES)))
        })
    }

    /// The node of a combination. Unless its coefficients may be `shared`, each gets a new node.
    fn combine(&mut self, sum: Combination, shared: bool) -> Id {
        let Combination { base, vector, leading, row, .. } = sum;
        let add = |graph: &mut Graph, sum: Option<Id>, term| {
            sum.map_or(term, |sum| graph.push(Op::Add, &[sum, term]))
        };
        if let Some(index) = self.vectors.index(vector) {
            let dot = self.graph.append(Node::new(Op::Dot, &[index, row]));
            return add(&mut self.graph, base, dot);
        }
        let (key, long) = ((base, vector.first, row), vector.len >= LONG);
        // Each term's node, and the sum up to it.
        let mut terms =
            if long { self.partial_sums.remove(&key).unwrap_or_default() } else { Vec::new() };
        let mut last = terms.last().copied();
        for position in terms.len() as u32..vector.len {
            let id = last.and_then(|(id, _)| self.vectors.next(id)).unwrap_or(vector.first);
            let k = self.numbers.get(row + position).filter(|_| position > 0).unwrap_or(leading);
            let k = if shared { self.constant(k) } else { self.graph.append(Node::constant(k)) };
            let term = self.graph.push(Op::Mul, &[id, k]);
            last = Some((id, add(&mut self.graph, last.map(|last| last.1).or(base), term)));
            terms.extend(last.filter(|_| long));
        }
        let (_, sum) = terms.get(vector.len as usize - 1).copied().or(last).unwrap_or_default();
        if long {
            self.partial_sums.insert(key, terms);
        }
        sum
    }
}
