//! From operations on symbols to a graph, with each row of a design matrix as one node.
//!
//! Nothing tells when a symbol is dropped, so every node stays. A product with a constant, and a sum
//! of such products, therefore get no node until something else is done with them.

use alloc::boxed::Box;
use alloc::vec::Vec;
use std::collections::{HashMap, HashSet};

use super::data::Numbers;
use super::graph::{Graph, Id, Node, Op};
use super::rows::MIN_ROWS;

/// The fewest terms in a [`Op::Dot`]. Any two nodes are evenly spaced, so two show nothing.
const MIN_TERMS: u32 = 3;
/// How often a constant gets a node of its own before its uses share one. Literals in a loop soon
/// share, and so does what the rows compute from them. Data that are equal by chance seldom do,
/// which would make rows differ in shape.
const COPIES: u32 = MIN_ROWS as u32 - 2;
/// The combinations whose nodes are remembered.
const MEMORY: usize = 1024;

/// What a symbol is to its recorder.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Constant(f64),
    Node(Id),
    Combination(Combination),
}

/// Evenly spaced nodes, such as some of the inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Vector {
    first: Id,
    /// It wraps around, to go backwards.
    stride: u32,
    pub(super) len: u32,
}

impl Vector {
    fn at(self, position: u32) -> Id {
        self.first.wrapping_add(self.stride.wrapping_mul(position))
    }

    pub(super) fn nodes(self) -> impl Iterator<Item = Id> {
        (0..self.len).map(move |position| self.at(position))
    }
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
    pub(super) output: Id,
    pub(super) numbers: Numbers,
    /// A `Dot` holds the index of one of these, and where its row starts among the numbers.
    pub(super) vectors: Vec<Vector>,
}

pub(super) struct Recorder {
    graph: Graph,
    numbers: Numbers,
    vectors: Vec<Vector>,
    /// For each vector, how many combinations have had it, and then its index.
    seen: HashMap<Vector, (usize, Option<u32>)>,
    last_row: u32,
    serial: u32,
    memory: Box<[(u32, Id); MEMORY]>,
    divisors: HashSet<Id>,
}

impl Recorder {
    pub(super) fn new(dimension: usize, numbers: Numbers) -> Self {
        let mut graph = Graph::default();
        (0..dimension as u32).for_each(|index| _ = graph.append(Node::new(Op::Input, &[index])));
        Self {
            graph,
            numbers,
            vectors: Vec::new(),
            seen: HashMap::new(),
            last_row: 0,
            serial: 0,
            memory: Box::new([(0, 0); MEMORY]),
            divisors: HashSet::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.graph.nodes.len()
    }

    pub(super) fn finish(mut self, output: &Form) -> Recording {
        let output = self.node(output);
        let mut nodes = self.graph.nodes;
        nodes.shrink_to_fit();
        Recording { nodes, output, numbers: self.numbers, vectors: self.vectors }
    }

    /// Records `op` on as many of the `operands` as it takes, which are not all constants.
    #[inline(always)]
    pub(super) fn apply(&mut self, op: Op, operands: [&Form; 3]) -> Form {
        let [a, b, _] = operands;
        let product = |form: &Form| match *form {
            Form::Combination(Combination { base: None, vector, leading, .. }) => {
                (vector.len == 1).then_some((vector.first, leading))
            }
            _ => None,
        };
        match (op, a, b) {
            (Op::Mul, x, &Form::Constant(k)) | (Op::Mul, &Form::Constant(k), x) => self.scale(x, k),
            (Op::Div, _, &Form::Constant(k)) => match self.numbers.reciprocal(k) {
                Some(reciprocal) => self.scale(a, reciprocal),
                None => self.plain(op, operands),
            },
            (Op::Div, ..) => self.divide(a, b),
            _ => match (op, product(a), product(b)) {
                (Op::Add, _, Some((id, k))) => self.extend(a, id, k),
                (Op::Sub, _, Some((id, k))) => self.extend(a, id, -k),
                (Op::Add, Some((id, k)), _) => self.extend(b, id, k),
                _ => self.plain(op, operands),
            },
        }
    }

    fn plain(&mut self, op: Op, operands: [&Form; 3]) -> Form {
        let mut ids = [0; 3];
        for (id, &form) in ids[..op.arity()].iter_mut().zip(&operands) {
            *id = self.node(form);
        }
        let negated = |id: Id| (self.graph[id].op == Op::Neg).then(|| self.graph[id].args[0]);
        Form::Node(match (op, negated(ids[0]), negated(ids[1])) {
            (Op::Neg, Some(x), _) => x,
            // As for a scale written exp(x). Where that overflows, this is the better value.
            (Op::Ln, ..) if self.graph[ids[0]].op == Op::Exp => self.graph[ids[0]].args[0],
            (Op::Add, _, Some(x)) => self.graph.push(Op::Sub, &[ids[0], x]),
            (Op::Sub, _, Some(x)) => self.graph.push(Op::Add, &[ids[0], x]),
            _ => self.graph.push(op, &ids),
        })
    }

    /// Division is slow, so from its second use on a divisor gives way to its reciprocal.
    fn divide(&mut self, a: &Form, b: &Form) -> Form {
        let ids = [self.node(a), self.node(b)];
        if self.divisors.insert(ids[1]) || self.graph.find(Node::new(Op::Div, &ids)).is_some() {
            return Form::Node(self.graph.push(Op::Div, &ids));
        }
        let one = self.graph.constant(1.0);
        let reciprocal = self.graph.push(Op::Div, &[one, ids[1]]);
        Form::Node(self.graph.push(Op::Mul, &[ids[0], reciprocal]))
    }

    #[inline(always)]
    fn scale(&mut self, x: &Form, k: f64) -> Form {
        let id = self.node(x);
        self.begin(None, id, k)
    }

    #[inline(always)]
    fn begin(&mut self, base: Option<Id>, first: Id, leading: f64) -> Form {
        let vector = Vector { first, stride: 0, len: 1 };
        self.issue(Combination { serial: 0, base, vector, leading, row: 0, borrowed: false })
    }

    #[inline(always)]
    fn issue(&mut self, combination: Combination) -> Form {
        self.serial += 1;
        Form::Combination(Combination { serial: self.serial, ..combination })
    }

    /// `sum` + `k`·`id`.
    #[inline(always)]
    fn extend(&mut self, sum: &Form, id: Id, k: f64) -> Form {
        if let Form::Combination(sum) = sum
            && let Some(longer) = self.lengthen(*sum, id, k)
        {
            return self.issue(longer);
        }
        let base = (!matches!(sum, Form::Constant(0.0))).then(|| self.node(sum));
        self.begin(base, id, k)
    }

    /// The combination with one more term, if its nodes stay evenly spaced and its coefficients
    /// side by side.
    #[inline(always)]
    fn lengthen(&mut self, mut sum: Combination, id: Id, k: f64) -> Option<Combination> {
        let len = sum.vector.len;
        if len == 1 {
            sum.vector.stride = id.wrapping_sub(sum.vector.first);
            sum.borrowed = self.numbers.get(self.last_row) == Some(sum.leading);
            if !sum.borrowed {
                self.last_row = self.numbers.push(sum.leading);
            }
            sum.row = self.last_row;
        }
        if sum.vector.at(len) != id {
            return None;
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
        sum.vector.len += 1;
        Some(sum)
    }

    fn node(&mut self, form: &Form) -> Id {
        match *form {
            Form::Constant(value) => self.constant(value),
            Form::Node(id) => id,
            Form::Combination(sum) => {
                let place = sum.serial as usize % MEMORY;
                if self.memory[place].0 != sum.serial {
                    self.memory[place] = (sum.serial, self.combine(sum));
                }
                self.memory[place].1
            }
        }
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

    fn combine(&mut self, Combination { base, vector, leading, row, .. }: Combination) -> Id {
        let mut sum = base;
        let mut add = |graph: &mut Graph, term| {
            *sum.insert(sum.map_or(term, |sum| graph.push(Op::Add, &[sum, term])))
        };
        if let Some(index) = self.matrix_vector(vector) {
            let dot = self.graph.append(Node::new(Op::Dot, &[index, row]));
            return add(&mut self.graph, dot);
        }
        let mut last = 0;
        for (position, id) in (0..).zip(vector.nodes()) {
            let stored = self.numbers.get(row + position).filter(|_| position > 0);
            let k = self.constant(stored.unwrap_or(leading));
            let term = self.graph.push(Op::Mul, &[id, k]);
            last = add(&mut self.graph, term);
        }
        last
    }

    /// The vector's index, once so many rows have multiplied it that they make a matrix. A weighted
    /// sum over the data has a vector too, but only once.
    fn matrix_vector(&mut self, vector: Vector) -> Option<u32> {
        if vector.len < MIN_TERMS {
            return None;
        }
        let (rows, index) = self.seen.entry(vector).or_default();
        *rows += 1;
        if *rows == MIN_ROWS {
            *index = Some(self.vectors.len() as u32);
            self.vectors.push(vector);
        }
        *index
    }
}
