//! Sparse elimination with no subtraction. The state that adds the fewest entries goes first,
//! until the rest, the *core*, is better treated as dense.

use alloc::collections::{BTreeMap, BinaryHeap};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::mem::take;

use super::{Number, Rates, Wide};
use crate::Scalar;
use crate::discrete::{MAX_DENSE_STATES, Sparse, Table};

/// The entries that may be updated, and that may be added, beyond a multiple of those given.
const UPDATES: usize = 400_000_000;
const FILL: usize = 20_000_000;
/// How many dense updates take the time of one sparse update.
const DENSE_ADVANTAGE: usize = 500;

#[derive(Debug)]
struct Removal<F> {
    state: usize,
    pivot: Wide<F>,
    /// Bounds in `links` of the rates into the state, and then of the law of the next state.
    bounds: [usize; 3],
}

#[derive(Debug)]
pub struct Peeled<F> {
    removals: Vec<Removal<F>>,
    links: Vec<(usize, Wide<F>)>,
    /// In increasing order, so the sink is last.
    core: Vec<usize>,
    core_rates: Vec<(usize, usize, Wide<F>)>,
}

struct Graph<F> {
    rows: Vec<BTreeMap<u32, Wide<F>>>,
    /// May still list removed states.
    sources: Vec<Vec<u32>>,
    in_degree: Vec<usize>,
    added: usize,
    /// Room for `add_multiple`.
    unplaced: Vec<(usize, Wide<F>)>,
}

impl<F: Scalar> Graph<F> {
    fn add(&mut self, x: usize, y: usize, rate: Wide<F>) {
        let entry = self.rows[x].entry(y as u32).and_modify(|sum| *sum = *sum + rate);
        entry.or_insert_with(|| {
            self.sources[y].push(x as u32);
            self.in_degree[y] += 1;
            self.added += 1;
            rate
        });
    }

    /// Adds `factor` times the sorted `terms` to row x, but for its diagonal.
    fn add_multiple(&mut self, x: usize, factor: Wide<F>, terms: &[(usize, Wide<F>)]) {
        // Walking along the row beats searching it, unless it is a hub's.
        let walk = if self.rows[x].len() <= 8 * terms.len() { usize::MAX } else { 0 };
        let mut row = self.rows[x].iter_mut().take(walk).peekable();
        let mut rest = take(&mut self.unplaced);
        for &(y, term) in terms.iter().filter(|term| term.0 != x) {
            while row.next_if(|entry| (*entry.0 as usize) < y).is_some() {}
            match row.next_if(|entry| *entry.0 as usize == y) {
                Some((_, sum)) => *sum = *sum + factor * term,
                None => rest.push((y, factor * term)),
            }
        }
        rest.drain(..).for_each(|(y, rate)| self.add(x, y, rate));
        self.unplaced = rest;
    }

    fn cost(&self, x: usize) -> usize {
        self.in_degree[x].saturating_mul(self.rows[x].len())
    }

    fn remove(&mut self, state: usize, links: &mut Vec<(usize, Wide<F>)>) -> Removal<F> {
        let start = links.len();
        for x in take(&mut self.sources[state]).into_iter().map(|x| x as usize) {
            links.extend(self.rows[x].remove(&(state as u32)).map(|rate| (x, rate)));
        }
        let middle = links.len();
        let row = take(&mut self.rows[state]);
        let pivot = row.values().fold(Wide::zero(), |sum, &rate| sum + rate);
        links.extend(row.into_iter().map(|(y, rate)| (y as usize, rate / pivot)));
        links[middle..].iter().for_each(|&(y, _)| self.in_degree[y] -= 1);
        for &(x, into) in &links[start..middle] {
            self.add_multiple(x, into, &links[middle..]);
        }
        Removal { state, pivot, bounds: [start, middle, links.len()] }
    }
}

impl<F: Scalar> Peeled<F> {
    /// `None` if the core is still too large when the budget is spent.
    pub(super) fn new(rates: &Table<F, Sparse>) -> Option<Self> {
        let (size, given) = (rates.states(), rates.flat().len());
        let mut graph = Graph {
            rows: vec![BTreeMap::new(); size],
            sources: vec![Vec::new(); size],
            in_degree: vec![0; size],
            added: 0,
            unplaced: Vec::new(),
        };
        rates.entries().for_each(|(x, y, rate)| graph.add(x, y, Wide::of(rate)));

        let mut queue: BinaryHeap<_> = (0..size - 1).map(|x| Reverse((graph.cost(x), x))).collect();
        let (mut removals, mut links) = (Vec::new(), Vec::new());
        let mut removed = vec![false; size];
        let mut budget = given.saturating_mul(8).saturating_add(UPDATES);
        while let Some(Reverse((cost, x))) = queue.pop() {
            if removed[x] || cost != graph.cost(x) {
                continue;
            }
            let left = size - removals.len();
            let fits = left <= MAX_DENSE_STATES;
            if fits && cost > left * left / DENSE_ADVANTAGE {
                break;
            }
            // Costs rarely fall, so there is no need to spend the budget to see that it is short.
            let needed = cost.saturating_mul(left.saturating_sub(MAX_DENSE_STATES).max(1));
            if needed > budget || graph.added > 3 * given + FILL {
                fits.then_some(())?;
                break;
            }
            budget -= cost;
            removed[x] = true;
            let removal = graph.remove(x, &mut links);
            let neighbours = links[removal.bounds[0]..].iter().filter(|link| link.0 + 1 != size);
            queue.extend(neighbours.map(|&(y, _)| Reverse((graph.cost(y), y))));
            removals.push(removal);
        }

        let core: Vec<_> = (0..size).filter(|&x| !removed[x]).collect();
        let mut place = vec![0; size];
        core.iter().enumerate().for_each(|(i, &x)| place[x] = i);
        let mut core_rates = Vec::new();
        for (i, &x) in core.iter().enumerate() {
            core_rates.extend(graph.rows[x].iter().map(|(&y, &rate)| (i, place[y as usize], rate)));
        }
        Some(Self { removals, links, core, core_rates })
    }

    pub(super) fn core_size(&self) -> usize {
        self.core.len()
    }

    pub(super) fn core_rates(&self) -> impl Rates<Wide<F>> {
        self.core_rates.iter().copied()
    }

    fn weigh(&self, start: usize, end: usize, values: &[Wide<F>]) -> Wide<F> {
        self.links[start..end].iter().fold(Wide::zero(), |sum, &(x, rate)| sum + values[x] * rate)
    }

    /// Extends the law of the core to every state.
    pub(super) fn law(&self, core_law: &[Wide<F>]) -> Vec<Wide<F>> {
        let mut law = vec![Wide::zero(); self.core.len() + self.removals.len()];
        self.core.iter().zip(core_law).for_each(|(&x, &p)| law[x] = p);
        for &Removal { state, pivot, bounds: [start, middle, _] } in self.removals.iter().rev() {
            law[state] = self.weigh(start, middle, &law) / pivot;
        }
        super::rescale(&mut law);
        law
    }

    pub(super) fn solve(&self, values: &mut [Wide<F>], solve_core: impl FnOnce(&mut [Wide<F>])) {
        for &Removal { state, pivot, bounds: [start, middle, _] } in &self.removals {
            values[state] = values[state] / pivot;
            for &(x, rate) in &self.links[start..middle] {
                values[x] = values[x] + rate * values[state];
            }
        }
        let mut core: Vec<_> = self.core.iter().map(|&x| values[x]).collect();
        solve_core(&mut core);
        self.core.iter().zip(core).for_each(|(&x, h)| values[x] = h);
        for &Removal { state, bounds: [_, middle, end], .. } in self.removals.iter().rev() {
            values[state] = values[state] + self.weigh(middle, end, values);
        }
    }
}
