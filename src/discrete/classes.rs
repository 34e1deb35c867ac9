//! Communicating classes and their periods, in time linear in the entries and with no recursion.

use super::storage::Slots;
use super::{Error, Matrix, Storage, Table};
use crate::Scalar;

const NONE: usize = usize::MAX;

/// The communicating classes of a chain, numbered in the order of their smallest states.
///
/// ```
/// # use regenmc::discrete::Matrix;
/// let classes = Matrix::new([[0.0, 1.0, 0.0], [0.9, 0.0, 0.1], [0.0, 0.0, 1.0]])?.classes();
/// let transient = classes.iter().filter(|class| !class.is_closed());
/// assert!(transient.flat_map(|class| class.states()).eq([0, 1]));
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Classes<S: Storage> {
    count: usize,
    /// By state: its class, and the next state in that class.
    class: S::Vector<usize>,
    next: S::Vector<usize>,
    /// By class. The period is 0 where there is no cycle.
    first: S::Vector<usize>,
    period: S::Vector<usize>,
    closed: S::Vector<bool>,
}

/// States that all lead to one another.
#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    first: usize,
    next: &'a [usize],
    period: usize,
    closed: bool,
}

impl<'a> Class<'a> {
    /// The states, in increasing order.
    pub fn states(&self) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let next = self.next;
        core::iter::successors(Some(self.first), move |&x| Some(next.at(x)).filter(|&y| y != NONE))
    }

    /// Whether no step leaves the class. Its states are then recurrent, and otherwise transient.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// The greatest common divisor of the lengths of its cycles, if it has any.
    pub fn period(&self) -> Option<usize> {
        (self.period > 0).then_some(self.period)
    }
}

impl<S: Storage> Classes<S> {
    /// The number of classes: 1 for an irreducible chain.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of the class that holds `state`, if that is in range.
    pub fn class_of(&self, state: usize) -> Option<usize> {
        self.class.as_ref().get(state).copied()
    }

    /// The classes, in order.
    pub fn iter(&self) -> impl Iterator<Item = Class<'_>> {
        (0..self.count).map(|class| self.class(class))
    }

    pub(super) fn class(&self, class: usize) -> Class<'_> {
        Class {
            first: self.first.at(class),
            next: self.next.as_ref(),
            period: self.period.at(class),
            closed: self.closed.at(class),
        }
    }

    pub(super) fn require_one(&self) -> Result<(), Error> {
        if self.count == 1 {
            return Ok(());
        }
        let closed = self.iter().position(|class| class.closed).unwrap_or(0);
        let other = usize::from(closed == 0);
        Err(Error::Reducible { from: self.first.at(closed), to: self.first.at(other) })
    }

    pub(super) fn of<F: Scalar>(table: &Table<F, S>) -> Self {
        let states = table.states();
        let (root, depth) = search(table);
        let mut classes = Self {
            count: 0,
            class: S::vector(states, 0),
            next: S::vector(states, NONE),
            first: S::vector(states, 0),
            period: S::vector(states, 0),
            closed: S::vector(states, true),
        };
        let mut latest = S::vector(states, NONE);
        for x in 0..states {
            let previous = latest.at(root.at(x));
            if previous == NONE {
                classes.first.set(classes.count, x);
                classes.class.set(x, classes.count);
                classes.count += 1;
            } else {
                classes.next.set(previous, x);
                classes.class.set(x, classes.class.at(previous));
            }
            latest.set(root.at(x), x);
        }
        // A class is a subtree of the search, so each step inside it closes a walk whose length
        // is, up to multiples of the period, the step's mismatch in depth.
        for x in 0..states {
            let class = classes.class.at(x);
            let (mut period, mut closed) = (classes.period.at(class), classes.closed.at(class));
            for (y, _) in table.row(x) {
                if classes.class.at(y) != class {
                    closed = false;
                } else if period != 1 {
                    period = gcd(period, (depth.at(x) + 1).abs_diff(depth.at(y)));
                }
            }
            classes.period.set(class, period);
            classes.closed.set(class, closed);
        }
        classes
    }
}

impl<F: Scalar, S: Storage, C, B> Matrix<F, S, C, B> {
    /// The communicating classes. Every positive entry counts, however small.
    pub fn classes(&self) -> Classes<S> {
        Classes::of(&self.table)
    }
}

/// Tarjan's depth-first search: for each state, the root of its class and its depth in the tree.
fn search<F: Scalar, S: Storage>(table: &Table<F, S>) -> (S::Vector<usize>, S::Vector<usize>) {
    let states = table.states();
    let vector = |fill| S::vector(states, fill);
    let (mut root, mut depth, mut parent) = (vector(NONE), vector(0), vector(NONE));
    // Open states stand on a stack; `low` is the lowest place on it that a state is seen to reach.
    let (mut stack, mut place, mut low, mut height) = (vector(0), vector(NONE), vector(0), 0);
    let mut scanned = vector(0);

    for start in 0..states {
        let mut x = if place.at(start) == NONE { start } else { NONE };
        while x != NONE {
            if place.at(x) == NONE {
                stack.set(height, x);
                place.set(x, height);
                low.set(x, height);
                height += 1;
            }
            let (mut lowest, mut skip) = (low.at(x), scanned.at(x));
            let unseen = table.kept(x, skip).find(|&(y, p)| {
                skip += 1;
                if p > F::lit(0.0) && root.at(y) == NONE {
                    lowest = lowest.min(place.at(y));
                }
                p > F::lit(0.0) && place.at(y) == NONE
            });
            low.set(x, lowest);
            scanned.set(x, skip);
            if let Some((y, _)) = unseen {
                parent.set(y, x);
                depth.set(y, depth.at(x) + 1);
                x = y;
                continue;
            }
            if lowest == place.at(x) {
                (lowest..height).for_each(|place| root.set(stack.at(place), x));
                height = lowest;
            }
            x = parent.at(x);
            if x != NONE {
                low.update(x, |low| low.min(lowest));
            }
        }
    }
    (root, depth)
}

fn gcd(mut a: usize, mut b: usize) -> usize {
    while let Some(remainder) = a.checked_rem(b) {
        (a, b) = (b, remainder);
    }
    a
}

/// Breadth-first search from `seeds`. `enter(x, y, value)` is asked about steps to new states y.
pub(super) fn spread<F: Scalar, S: Storage>(
    table: &Table<F, S>,
    seeds: impl Fn(usize) -> bool,
    mut enter: impl FnMut(usize, usize, F) -> bool,
) -> S::Vector<bool> {
    let states = table.states();
    let (mut reached, mut queue) = (S::vector(states, false), S::vector(states, 0));
    let (mut head, mut tail) = (0, 0);
    for x in (0..states).filter(|&x| seeds(x)) {
        reached.set(x, true);
        queue.set(tail, x);
        tail += 1;
    }
    while head < tail && tail < states {
        let x = queue.at(head);
        head += 1;
        for (y, value) in table.row(x) {
            if !reached.at(y) && enter(x, y, value) {
                reached.set(y, true);
                queue.set(tail, y);
                tail += 1;
            }
        }
    }
    reached
}
