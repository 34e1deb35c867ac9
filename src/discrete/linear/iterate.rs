//! Iteration on the chain of jumps, made lazy so that a period does no harm. It runs in `f64`.

use alloc::vec;
use alloc::vec::Vec;
use core::mem::{swap, take};

use rand_core::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::{Number, Wide};
use crate::Scalar;
use crate::discrete::error::ensure;
use crate::discrete::{Error, Sparse, Table};

/// The relative error to reach in every entry.
const TOLERANCE: f64 = 1e-11;
const STAY: f64 = 0.25;

/// For each state, what turns its rates into the probabilities of the lazy chain.
fn scales<F: Scalar>(rates: &Table<F, Sparse>) -> Vec<f64> {
    let leaving = |x| rates.kept(x, 0).map(|(_, rate)| rate.as_f64()).sum::<f64>();
    (0..rates.states()).map(|x| (1.0 - STAY) / leaving(x)).collect()
}

/// Sweeps until the error is within tolerance, as long as each round of `patience` sweeps quarters
/// it. The first round is exempt, since the error says little before the chain has mixed.
fn converge(patience: usize, mut sweep: impl FnMut() -> f64) -> Result<(), Error> {
    let mut previous = None;
    loop {
        let mut error = f64::INFINITY;
        for _ in 0..patience {
            error = sweep();
            if error <= TOLERANCE {
                return Ok(());
            }
        }
        let progress = previous.is_none_or(|previous| error < previous / 4.0);
        ensure(progress, Error::NotConverged { residual: error as f32 })?;
        previous = Some(error.min(f64::MAX));
    }
}

/// The larger of two errors, where NaN is the largest.
fn worse(a: f64, b: f64) -> f64 {
    if a > b || a.is_nan() { a } else { b }
}

/// The states, each followed where possible by its likeliest successor.
fn downstream_order<F: Scalar>(rates: &Table<F, Sparse>) -> Vec<usize> {
    let (mut order, mut placed) = (Vec::new(), vec![false; rates.states()]);
    for start in 0..rates.states() {
        let mut next = Some(start).filter(|&x| !placed[x]);
        while let Some(x) = next {
            order.push(x);
            placed[x] = true;
            let open = rates.kept(x, 0).filter(|step| !placed[step.0]);
            next = open.reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|step| step.0);
        }
    }
    order
}

/// Gauss–Seidel: each state in turn passes on the mass that waits in it, so one sweep carries mass
/// along a whole run of likely steps. A share of what waited before the sweep is held back.
///
/// A nearly split chain has a tiny residual at many wrong laws, so two starts must also agree.
pub(super) fn law<F: Scalar>(
    rates: &Table<F, Sparse>,
    patience: usize,
) -> Result<Vec<Wide<F>>, Error> {
    let (size, scales, order) = (rates.states(), scales(rates), downstream_order(rates));
    let mut rng = SplitMix64::seed_from_u64(0);
    let uneven: Vec<_> = (0..size).map(|_| f64::from(rng.next_u32()) + 1.0).collect();
    let mean = uneven.iter().sum::<f64>() / size as f64;
    let mut waiting: Vec<_> = uneven.into_iter().map(|mass| [1.0, mass / mean]).collect();
    let (mut flows, mut held) = (vec![0.0; size], waiting.clone());
    converge(patience, || {
        held.copy_from_slice(&waiting);
        let mut error = 0.0;
        for &x in &order {
            let flow = take(&mut waiting[x]);
            for (y, rate) in rates.kept(x, 0) {
                let p = rate.as_f64() * scales[x] / (1.0 - STAY);
                waiting[y] = [waiting[y][0] + p * flow[0], waiting[y][1] + p * flow[1]];
            }
            let change = (flow[0] - flows[x]).abs() / (1.0 - STAY);
            error = worse(error, change.max((flow[0] - flow[1]).abs()) / flow[0]);
            flows[x] = flow[0];
        }
        for (new, old) in waiting.as_flattened_mut().iter_mut().zip(held.as_flattened()) {
            *new = (1.0 - STAY) * *new + STAY * old;
        }
        error
    })?;
    let masses = || flows.iter().zip(&scales).map(|(flow, scale)| flow * scale);
    let total = masses().sum::<f64>();
    Ok(masses().map(|mass| Wide::of(F::lit(mass / total))).collect())
}

/// Sums the series h = Σ Lᵏb, and bounds its tail, so the time follows the mixing of the chain and
/// not the far longer wait for the sink.
///
/// Let e = Lᵏ(chance of absorption). If lo·e ≤ Lᵏb ≤ hi·e everywhere, then that holds at every
/// later step, and the tail lies between lo and hi times the chance Lᵏ1 of surviving so far.
pub(super) fn solve<F: Scalar>(
    rates: &Table<F, Sparse>,
    values: &mut [F],
    patience: usize,
) -> Result<(), Error> {
    let (sink, scales) = (rates.states() - 1, scales(rates));
    let signed = values[..sink].iter().any(|&b| b < F::lit(0.0));
    let start =
        |x: usize| [values[x].as_f64() * scales[x], rates.get(x, sink).as_f64() * scales[x], 1.0];
    let mut terms: Vec<_> = (0..sink).map(start).chain([[0.0; 3]]).collect();
    let (mut next, mut sums, mut ratio) = (terms.clone(), vec![0.0; sink], 0.0);
    converge(patience, || {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for x in 0..sink {
            sums[x] += terms[x][0];
            next[x] = rates.kept(x, 0).fold(terms[x].map(|term| term * STAY), |sum, (y, rate)| {
                let p = rate.as_f64() * scales[x];
                core::array::from_fn(|i| sum[i] + p * terms[y][i])
            });
            // A state that has seen neither b nor the sink gives 0/0, which these pass over.
            (low, high) = (low.min(next[x][0] / next[x][1]), high.max(next[x][0] / next[x][1]));
        }
        swap(&mut terms, &mut next);
        ratio = (low + high) / 2.0;
        let sizes = || sums.iter().zip(&terms).map(|(sum, term)| (sum + ratio * term[2]).abs());
        // Where signs differ an entry may cancel to nothing, and is judged against the largest.
        let floor = if signed { sizes().fold(0.0, worse) } else { 0.0 }.max(f64::MIN_POSITIVE);
        let errors =
            sizes().zip(&terms).map(|(size, term)| (high - low) * term[2] / (size + floor));
        errors.fold(0.0, worse)
    })?;
    (0..sink).for_each(|x| values[x] = F::lit(sums[x] + ratio * terms[x][2]));
    values[sink] = F::lit(0.0);
    Ok(())
}
