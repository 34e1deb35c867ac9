//! The posterior among reversible matrices (Trendelkamp-Schroer, Wu, Paul and Noé 2015), whose
//! prior gives each flow that was seen a flat logarithm, and the others none.
//!
//! With the s and u of [`reversible`](super::reversible), the flows are independent given u:
//! Gamma(s(x, y))/(exp uₓ + exp u_y). And u alone has the convex objective of the estimate as its
//! energy. So only u needs a Markov chain. It is nearly normal, and moves by Hamiltonian Monte
//! Carlo that integrates the normal part exactly, so that successive draws are nearly independent.

use alloc::vec;
use alloc::vec::Vec;
use core::f64::consts::FRAC_PI_2;

use libm::{exp, log, sincos, sqrt};
use rand_core::{Rng, SeedableRng};

use super::reversible::{Likeliest, busiest};
use crate::density::bounded::Logistic;
use crate::discrete::passage::Stopped;
use crate::discrete::storage::Layout;
use crate::discrete::{Error, Sparse, Table};
use crate::{Generator, Noise};

const WARM_UP: usize = 8;
const MAX_LEAPS: usize = 32;
/// The least gamma draw, and the largest move of u from the estimate. What is possible thus stays
/// possible. Only counts far below 1 come near either.
const FLOOR: f64 = 1e-100;
const REACH: f64 = 100.0;

/// A pair x < y with s(x, y) > 0.
struct Link {
    states: [usize; 2],
    /// Where P(x, y) and P(y, x) lie in a draw.
    slots: [usize; 2],
    count: f64,
    /// σ(uₓ − u_y) and its complement, at the estimate.
    shares: [f64; 2],
    /// The root of its term in the Hessian there.
    stiffness: f64,
}

impl Link {
    /// The shares, not yet normalised, after u has moved by the logarithm of `factors`.
    fn weights(&self, factors: &[f64]) -> [f64; 2] {
        [self.shares[0] * factors[self.states[0]], self.shares[1] * factors[self.states[1]]]
    }
}

pub(crate) struct ReversiblePosterior {
    links: Vec<Link>,
    /// By state, the counts of staying and of leaving.
    stays: Vec<f64>,
    leaves: Vec<f64>,
    hessian: Table<f64, Sparse>,
    pinned: usize,
    /// The fewest steps of a trajectory.
    leaps: usize,
}

impl ReversiblePosterior {
    pub fn new(counts: &Table<f64, Sparse>) -> Result<Self, Error> {
        let Likeliest { symmetric, u } = Likeliest::new(counts)?;
        let hessian = symmetric.try_map(|x, y, count| {
            let Logistic { p, q, .. } = Logistic::new(u[x] - u[y]);
            Ok((count * p * q).max(f64::MIN_POSITIVE))
        })?;
        let slot = |x, y| symmetric.storage.slot(x, y).unwrap_or(0);
        let link = |(x, y, count): (usize, usize, f64)| {
            let Logistic { p, q, .. } = Logistic::new(u[x] - u[y]);
            let (slots, stiffness) = ([slot(x, y), slot(y, x)], sqrt(hessian.get(x, y)));
            Link { states: [x, y], slots, count, shares: [p, q], stiffness }
        };
        let links = symmetric.entries().filter(|(x, y, _)| x < y).map(link).collect();
        let states = 0..counts.states();
        let stays = states.clone().map(|x| counts.get(x, x)).collect();
        let leaving = |x| counts.row(x).filter(|cell| cell.0 != x).map(|cell| cell.1).sum();
        let (leaves, pinned) = (states.map(leaving).collect(), busiest(counts));
        let mut posterior = Self { links, stays, leaves, hessian, pinned, leaps: 1 };
        while posterior.leaps < MAX_LEAPS && posterior.acceptance()? < 0.9 {
            posterior.leaps *= 2;
        }
        Ok(posterior)
    }

    fn acceptance(&self) -> Result<f64, Error> {
        let mut rng = Generator::seed_from_u64(0);
        let mut walk = self.walk(&mut rng)?;
        (0..16).try_fold(0.0, |mean, _| Ok(mean + walk.glide(&mut rng)? / 16.0))
    }

    /// A chain of draws that has forgotten its start.
    pub fn walk(&self, rng: &mut Generator) -> Result<Walk<'_>, Error> {
        let solver = Stopped::new(&self.hessian, |x| x != self.pinned);
        let mut walk = Walk { posterior: self, solver, shift: vec![0.0; self.stays.len()] };
        (0..WARM_UP).try_for_each(|_| walk.draw(rng).map(drop))?;
        Ok(walk)
    }

    fn energy(&self, shift: &[f64], velocity: &[f64]) -> f64 {
        let factors = factors(shift);
        let term = |link: &Link| {
            let ([forth, back], [x, y]) = (link.weights(&factors), link.states);
            let speed = link.stiffness * (velocity[x] - velocity[y]);
            link.count * log(forth + back) + 0.5 * speed * speed
        };
        let linear: f64 = self.leaves.iter().zip(shift).map(|(count, u)| count * u).sum();
        self.links.iter().map(term).sum::<f64>() - linear
    }
}

fn factors(shift: &[f64]) -> Vec<f64> {
    shift.iter().map(|u| exp(u.clamp(-REACH, REACH))).collect()
}

pub(crate) struct Walk<'a> {
    posterior: &'a ReversiblePosterior,
    /// Inverts the Hessian, which is the mass matrix.
    solver: Stopped<f64, Sparse>,
    /// u less its estimate.
    shift: Vec<f64>,
}

impl Walk<'_> {
    /// Multiples of the rows of the next draw.
    pub fn draw(&mut self, rng: &mut Generator) -> Result<Table<f64, Sparse>, Error> {
        self.glide(rng)?;
        let ReversiblePosterior { links, stays, leaves, hessian, pinned, .. } = self.posterior;
        let mut gamma = |shape: f64| rng.gamma(shape).max(FLOOR);
        let (mut rows, factors) = (hessian.clone(), factors(&self.shift));
        for link in links {
            let [forth, back] = link.weights(&factors);
            let flow = gamma(link.count) / (forth + back);
            (rows.values[link.slots[0]], rows.values[link.slots[1]]) = (flow * forth, flow * back);
        }
        // A Gibbs step of u given the flows is nearly free, and serves the states with few counts.
        for (x, shift) in self.shift.iter_mut().enumerate() {
            if let Some(slot) = rows.storage.slot(x, x) {
                rows.values[slot] = gamma(stays[x]);
            }
            *shift += log(gamma(stays[x] + leaves[x]) / rows.row_mut(x).iter().sum::<f64>());
        }
        let origin = self.shift[*pinned];
        self.shift.iter_mut().for_each(|u| *u = (*u - origin).clamp(-REACH, REACH));
        Ok(rows)
    }

    /// One trajectory of about a quarter turn. Returns the probability of accepting it.
    fn glide(&mut self, rng: &mut Generator) -> Result<f64, Error> {
        let posterior = self.posterior;
        let mut momentum = vec![0.0; self.shift.len()];
        for link in &posterior.links {
            let push = link.stiffness * Noise::<f64>::normal(rng);
            momentum[link.states[0]] += push;
            momentum[link.states[1]] -= push;
        }
        let (mut shift, mut velocity) = (self.shift.clone(), self.solver.collect(|x| momentum[x])?);
        let before = posterior.energy(&shift, &velocity);
        // Far out in the tail of a state with few counts, only short steps are accepted.
        let leaps = posterior.leaps << rng.next_u32().leading_zeros().min(3);
        let step = FRAC_PI_2 / leaps as f64;
        let (sin, cos) = sincos(step);
        self.kick(&shift, &mut velocity, step / 2.0)?;
        for left in (0..leaps).rev() {
            for (u, v) in shift.iter_mut().zip(&mut velocity) {
                (*u, *v) = (cos * *u + sin * *v, cos * *v - sin * *u);
            }
            if !shift.iter().all(|u| u.abs() <= REACH) {
                return Ok(0.0);
            }
            self.kick(&shift, &mut velocity, if left == 0 { step / 2.0 } else { step })?;
        }
        let gain = before - posterior.energy(&shift, &velocity);
        if gain > -Noise::<f64>::exponential(rng) {
            self.shift = shift;
        }
        Ok(exp(gain.min(0.0)))
    }

    /// Applies what the normal approximation leaves of the force.
    fn kick(&self, shift: &[f64], velocity: &mut [f64], time: f64) -> Result<(), Error> {
        let (mut force, factors) = (self.posterior.leaves.clone(), factors(shift));
        for link in &self.posterior.links {
            let [forth, back] = link.weights(&factors);
            let scale = link.count / (forth + back);
            force[link.states[0]] -= scale * forth;
            force[link.states[1]] -= scale * back;
        }
        let pull = self.solver.collect(|x| force[x])?;
        (0..shift.len()).for_each(|x| velocity[x] += time * (pull[x] + shift[x]));
        Ok(())
    }
}
