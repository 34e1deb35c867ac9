//! Exact reductions of an eigenvalue problem to smaller and better conditioned ones.
//!
//! A *reset* is a step to y that every other state takes with probability at least v(y). Taking the
//! resets out lowers every eigenvalue of I − P but the first by Σv (Brauer's theorem). What is left
//! often falls into classes, and then has the eigenvalues of their diagonal blocks.

use alloc::vec;
use alloc::vec::Vec;

use super::solve::{nearest, solve, solve_reversible};
use super::{Question, Spectrum, gap};
use crate::discrete::table::sum;
use crate::discrete::{Classes, Dense, Table};

/// A diagonal block of I − P.
pub(super) struct Block {
    /// The probabilities of the steps inside it. They are irreducible, and have no diagonal.
    pub steps: Table<f64, Dense>,
    /// The probability of leaving each state. It is summed from the steps, so that a chain that
    /// rarely moves loses nothing.
    pub diagonal: Vec<f64>,
    /// The total of the resets, to be added to each eigenvalue.
    pub shift: f64,
    /// Whether its eigenvalue 0 is that of the stationary law.
    pub stationary: bool,
    /// The relative rounding error of the matrix as it was given.
    pub epsilon: f64,
}

/// The spectrum of an irreducible matrix, unless a decomposition fails.
pub(super) fn spectrum(p: &Table<f64, Dense>, epsilon: f64, ask: Question) -> Option<Spectrum> {
    let states = p.states();
    let none = vec![0.0; states];
    // Taking resets out would spoil reversibility, which serves better.
    if let Some(found) = solve_reversible(&blocks(p, &none, 0.0, epsilon).next()?) {
        return Some(found);
    }
    let mut resets = vec![f64::INFINITY; states];
    for x in 0..states {
        p.kept(x, 0).filter(|step| step.0 != x).for_each(|(y, p)| resets[y] = resets[y].min(p));
    }
    let without_resets = |slack| {
        let mut whole = Spectrum::new(Vec::new());
        for block in blocks(p, &resets, slack, epsilon) {
            let part = solve_reversible(&block).or_else(|| solve(&block, ask))?;
            whole.least_gap = whole.least_gap.min(part.least_gap);
            whole.rates.extend(part.rates);
        }
        Some(whole)
    };
    let mut found = without_resets(0.0)?;

    // Resets that differ by rounding were meant to be equal, so the answer must not hang on that.
    let slack = 8.0 * epsilon;
    if p.entries().any(|(x, y, p)| x != y && p > resets[y] && p - resets[y] <= slack * p) {
        let meant = without_resets(slack)?;
        found.least_gap = found.least_gap.min(meant.least_gap);
        let values = Vec::from_iter(meant.rates.iter().map(|rate| rate.value));
        for rate in &mut found.rates {
            let distance = match ask {
                Question::Gap => (meant.gap() - gap(rate.value)).max(0.0),
                Question::Eigenvalues => nearest(&values, rate.value).1,
            };
            rate.error += distance;
        }
    }
    Some(found)
}

/// The blocks that remain without the `resets`, and without steps within a relative `slack` of one.
fn blocks(
    p: &Table<f64, Dense>,
    resets: &[f64],
    slack: f64,
    epsilon: f64,
) -> impl Iterator<Item = Block> {
    let states = p.states();
    // A row's excess over 1 would swamp the gap of a chain that is nearly periodic.
    let totals = Vec::from_iter((0..states).map(|x| sum(p.row(x).map(|step| step.1))));
    let steps = p.entries().filter(|&(x, y, p)| x != y && p - resets[y] > slack * p);
    let steps = steps.map(|(x, y, p)| (x, y, (p - resets[y]) / totals[x]));
    let steps = Table::<f64, Dense>::collect(states, steps);
    let (classes, shift) = (Classes::of(&steps), sum(resets.iter().copied()));
    let stationary = classes.iter().position(|class| class.is_closed());
    (0..classes.count()).map(move |class| {
        let members = Vec::from_iter(classes.class(class).states());
        let row = |(i, &x): (usize, &usize)| {
            let members = &members;
            steps.row(x).filter_map(move |(y, p)| Some((i, members.binary_search(&y).ok()?, p)))
        };
        Block {
            steps: Table::collect(members.len(), members.iter().enumerate().flat_map(row)),
            diagonal: members.iter().map(|&x| sum(steps.row(x).map(|step| step.1))).collect(),
            shift,
            stationary: stationary == Some(class),
            epsilon,
        }
    })
}
