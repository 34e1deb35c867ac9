//! The transition matrix of a kernel on a finite space, read from the kernel itself.

use alloc::vec;
use alloc::vec::Vec;

use super::Failure;
use super::branches::branches;
use crate::kernel::{Site, Walker};
use crate::{Density, Error, Kernel, Scalar, State};

const MAX_STATES: usize = 1024;

/// The transition probabilities of a kernel, from [`transitions`].
#[derive(Clone, Debug, PartialEq)]
pub struct Transitions<X> {
    states: Vec<X>,
    law: Vec<f64>,
    rows: Vec<Vec<f64>>,
    tolerance: f64,
}

/// Finds the transition probabilities of `kernel` among `states`, up to 1,024 of them, which must
/// be the target's support. They are exact but for the rounding of the float.
///
/// It feeds the kernel scripted noise, and bisects on each draw to find where the outcome changes.
/// So a step must choose by comparing draws with thresholds, as all the kernels of this crate do:
/// `random_range` will do, and `next_u32() % n` will not. It may take up to 64 draws and 65,536
/// branches.
///
/// Moves that are always rejected all look alike, and a rare move among them can hide from
/// bisection. So each row must also predict 1,024 random steps, and is searched again until it does:
/// in a row, a hidden probability of 0.01 escapes once in 30,000.
///
/// ```
/// use regenmc::{Teleport, UniformSet, check};
///
/// let target = |&x: &usize| [1.0_f64, 2.0, 7.0][x].ln();
/// let kernel = Teleport::new(UniformSet::new(0..3)?, 6.0_f64.ln())?;
/// let matrix = check::transitions(&target, &kernel, &[0, 1, 2])?;
/// matrix.reversibility()?;
/// assert!((matrix.rows()[2][0] - 1.0 / 21.0).abs() < 1e-14);
/// # Ok::<(), check::Failure<usize>>(())
/// ```
pub fn transitions<T: Density<X, F>, X: State<F> + PartialEq, F: Scalar>(
    target: &T,
    kernel: &impl Kernel<T, X, F>,
    states: &[X],
) -> Result<Transitions<X>, Failure<X>> {
    let fits = (1..=MAX_STATES).contains(&states.len());
    Error::require(fits, "the number of states", None, "from 1 to 1024")?;
    let position = |x: &X| states.iter().position(|state| state == x);
    let (mut rows, mut log_weights) = (Vec::new(), Vec::new());
    for (index, from) in states.iter().enumerate() {
        let mut start = Site::<X, F>::nowhere(target, from.clone())?;
        let workspace = kernel.workspace::<F>(target, from)?;
        start.start(target)?;
        Error::require(position(from) == Some(index), "the state", Some(index), "listed once")?;
        log_weights.push(start.log_density.as_f64());

        let mut defect = Ok(());
        let found = branches(&mut |script| {
            let mut site = start.clone();
            let mut walker = Walker { target, site: &mut site };
            kernel.step(&mut walker, &mut workspace.clone(), script, true);
            if defect.is_ok() {
                defect = site.status();
            }
            // The counts tell apart branches that end in the same state.
            (X::from_plain(&site.position).clone(), site.counts)
        });
        defect?;
        let mut row = vec![0.0; states.len()];
        for branch in found.ok_or_else(|| Failure::Unresolved(from.clone()))? {
            let to = &branch.outcome.0;
            let unlisted = || Failure::Unlisted { from: from.clone(), to: to.clone() };
            row[position(to).ok_or_else(unlisted)?] += branch.probability();
        }
        rows.push(row);
    }

    let highest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights = log_weights.iter().map(|log_weight| libm::exp(log_weight - highest));
    let total: f64 = weights.clone().sum();
    let size = log_weights.iter().fold(1.0_f64, |size, log_weight| size.max(log_weight.abs()));
    Ok(Transitions {
        states: states.to_vec(),
        law: weights.map(|weight| weight / total).collect(),
        rows,
        tolerance: F::epsilon().as_f64() * (32.0 + 8.0 * size),
    })
}

impl<X: Clone> Transitions<X> {
    /// The matrix P by rows, in the order of the states. Rows sum to one.
    pub fn rows(&self) -> &[Vec<f64>] {
        &self.rows
    }

    /// The target π, normalised over the states.
    pub fn law(&self) -> &[f64] {
        &self.law
    }

    /// The absolute error in a probability that rounding can explain. It grows with |log π̃|.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// Checks that πP = π.
    pub fn invariance(&self) -> Result<(), Failure<X>> {
        let states = 0..self.states.len();
        let masses =
            states.clone().map(|y| (y, self.law[y], states.clone().map(|x| self.flow(x, y)).sum()));
        let change = |&(_, before, after): &(usize, f64, f64)| (after - before).abs();
        let worst = masses.max_by(|a, b| change(a).total_cmp(&change(b)));
        worst.filter(|mass| change(mass) > self.tolerance).map_or(Ok(()), |(y, before, after)| {
            Err(Failure::NotInvariant { state: self.states[y].clone(), before, after })
        })
    }

    /// Checks that π(x)P(x, y) = π(y)P(y, x) for all x and y, which implies invariance.
    pub fn reversibility(&self) -> Result<(), Failure<X>> {
        for (x, from) in self.states.iter().enumerate() {
            for (y, to) in self.states.iter().enumerate().skip(x + 1) {
                let (forth, back) = (self.flow(x, y), self.flow(y, x));
                let rounding = self.tolerance * self.law[x].max(self.law[y]) + f64::MIN_POSITIVE;
                if (forth - back).abs() > rounding {
                    let (from, to) = (from.clone(), to.clone());
                    return Err(Failure::NotReversible { from, to, forth, back });
                }
            }
        }
        Ok(())
    }

    fn flow(&self, x: usize, y: usize) -> f64 {
        self.law[x] * self.rows[x][y]
    }
}
