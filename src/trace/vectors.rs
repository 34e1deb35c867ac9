//! The lists of nodes that rows of data multiply.
//!
//! The first time that one node follows another in a sum of products, they are linked. A list is
//! then its first node and its length, and a row costs nothing but its coefficients.

use alloc::vec::Vec;
use std::collections::HashMap;

use super::graph::Id;
use super::rows::MIN_ROWS;

/// The fewest terms that repay a `Dot`.
const MIN_TERMS: u32 = 3;

/// Nodes that follow one another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Vector {
    pub(super) first: Id,
    pub(super) last: Id,
    pub(super) len: u32,
}

#[derive(Clone, Copy, Default)]
struct Link {
    next: Option<Id>,
    follows: bool,
}

#[derive(Default)]
pub(super) struct Vectors {
    links: Vec<Link>,
    /// For each vector, how many rows have had it, and then its index in `lists`.
    seen: HashMap<Vector, (usize, Option<u32>)>,
    pub(super) lists: Vec<Vec<Id>>,
}

impl Vectors {
    /// The vector with `id` at its end, unless either end is linked to another node.
    #[inline(always)]
    pub(super) fn extended(&mut self, vector: Vector, id: Id) -> Option<Vector> {
        let (last, next) = (vector.last as usize, id as usize);
        if self.links.len() <= last.max(next) {
            self.links.resize(last.max(next) + 1, Link::default());
        }
        if self.links[last].next.is_none() && !self.links[next].follows && last != next {
            (self.links[last].next, self.links[next].follows) = (Some(id), true);
        }
        (self.links[last].next == Some(id)).then_some(Vector {
            last: id,
            len: vector.len + 1,
            ..vector
        })
    }

    pub(super) fn next(&self, id: Id) -> Option<Id> {
        self.links.get(id as usize)?.next
    }

    /// Counts a row, and gives the vector's index once there are enough for a matrix. A weighted sum
    /// over the data has a vector too, but only once.
    pub(super) fn index(&mut self, vector: Vector) -> Option<u32> {
        if vector.len < MIN_TERMS {
            return None;
        }
        let (rows, index) = self.seen.entry(vector).or_default();
        *rows += 1;
        if *rows == MIN_ROWS {
            *index = Some(self.lists.len() as u32);
            let nodes =
                core::iter::successors(Some(vector.first), |&id| self.links[id as usize].next);
            self.lists.push(nodes.take(vector.len as usize).collect());
        }
        *index
    }
}
