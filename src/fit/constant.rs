//! The constant c that gives the shortest tours.

use alloc::vec::Vec;

use libm::{exp, log};

/// Fewer of the largest weights than this say too little about those above them.
const SUPPORT: usize = 8;

/// What the weights of some draws of φ show.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constant {
    /// The c that maximises φ(min(w, c))²/c.
    pub(crate) log_c: f64,
    /// Z/(cA²), where A = φ(min(1, w/c)).
    pub(crate) mean_tour: f64,
    pub(crate) log_z: f64,
}

impl Constant {
    /// From log w at each draw; `None` if all are −∞. The criterion is convex between two weights,
    /// so its maximum is at one of them.
    pub(crate) fn of(log_weights: &[f64]) -> Option<Self> {
        let draws = log_weights.len() as f64;
        let mut sorted: Vec<f64> = log_weights.iter().copied().filter(|w| w.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let (mut best, mut below, mut log_c) = (None::<(f64, f64)>, 0.0, *sorted.first()?);
        for (rank, &log_weight) in sorted.iter().enumerate() {
            // Σw/c over the weights up to this one.
            below = below * exp(log_c - log_weight) + 1.0;
            log_c = log_weight;
            let score = log_c + 2.0 * log((below + (sorted.len() - 1 - rank) as f64) / draws);
            let supported = sorted.len() - rank > SUPPORT.min(sorted.len() / 2);
            if supported && best.is_none_or(|best| score > best.0) {
                best = Some((score, log_c));
            }
        }
        let log_z = log_c + log(below / draws);
        best.map(|(score, log_c)| Self { log_c, mean_tour: exp(log_z - score), log_z })
    }
}
