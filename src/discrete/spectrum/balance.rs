//! Diagonal similarities a(x, y)·exp(uₓ − u_y), which keep the eigenvalues and change their
//! condition. The scales u are logarithms, since a drift spreads them beyond the range of a float.

use alloc::vec;
use alloc::vec::Vec;

use libm::{exp, log};

use crate::discrete::linear::{Solver, law};
use crate::discrete::table::sum;
use crate::discrete::{Dense, Table};

const MAX_STEPS: usize = 50;

/// The entries after the similarity.
pub(super) fn scaled(
    steps: &Table<f64, Dense>,
    scales: &[f64],
) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
    steps.entries().map(|(x, y, p)| (x, y, exp(log(p) + (scales[x] - scales[y]))))
}

/// The scales √π, which suit the slow modes of a chain that circulates.
pub(super) fn by_law(steps: &Table<f64, Dense>) -> Option<Vec<f64>> {
    let law = law::<f64, Dense>(steps.states(), steps.entries()).ok()?;
    Some(law.iter().map(|p| p.ln() / 2.0).collect())
}

/// The scales that minimise the sum of the entries, which suit a chain that drifts against a wall.
///
/// This is Osborne's balancing in the 1-norm. His iteration needs some n² sweeps to cross a line of
/// states, so Newton's method takes its place, starting from `scales`.
pub(super) fn by_sums(steps: &Table<f64, Dense>, mut scales: Vec<f64>) -> Vec<f64> {
    let total = |scales: &[f64]| sum(scaled(steps, scales).map(|entry| entry.2));
    for _ in 0..MAX_STEPS {
        let Some(step) = newton_step(steps, &scales) else { break };
        let before = total(&scales);
        let mut trials = (0..40).map(|halvings| {
            let moved =
                scales.iter().zip(&step).map(|(u, step)| u + libm::scalbn(*step, -halvings));
            Vec::from_iter(moved)
        });
        let Some(better) = trials.find(|scales| total(scales) < before) else { break };
        scales = better;
        if total(&scales) > before * (1.0 - 1e-12) {
            break;
        }
    }
    scales
}

/// The Hessian is a graph Laplacian. A slight leak from every state to a sink makes it regular.
fn newton_step(steps: &Table<f64, Dense>, scales: &[f64]) -> Option<Vec<f64>> {
    let sink = steps.states();
    let (mut descent, mut leaks) = (vec![0.0; sink + 1], vec![f64::MIN_POSITIVE; sink]);
    for (x, y, entry) in scaled(steps, scales) {
        (descent[x], descent[y]) = (descent[x] - entry, descent[y] + entry);
        (leaks[x], leaks[y]) = (leaks[x] + 1e-12 * entry, leaks[y] + 1e-12 * entry);
    }
    // Links that are too weak to matter would only underflow in the elimination.
    let links = scaled(steps, scales).filter(|&(x, y, entry)| entry > leaks[x].min(leaks[y]));
    let links = links.flat_map(|(x, y, entry)| [(x, y, entry), (y, x, entry)]);
    let hessian = links.chain((0..sink).map(|x| (x, sink, leaks[x])));
    Solver::<f64, Dense>::new(sink + 1, hessian).solve(&mut descent).ok()?;
    Some(descent)
}
