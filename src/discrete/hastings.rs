//! The exact matrices of the kernels: Metropolis–Hastings and the teleport.

use super::error::{ensure, parameter, same_size};
use super::linear::{Number, Wide};
use super::stationary::{balance_tolerance, check_two_way};
use super::storage::{admit_dense, tabulate};
use super::table::{check_law, sum};
use super::{Error, Irreducible, Matrix, Reversible, Storage, Table};
use crate::Scalar;
use crate::kernel::Acceptance;

/// The target π̃, up to a constant: one positive weight for each state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weights<'a, F> {
    /// π̃ itself.
    Linear(&'a [F]),
    /// log π̃.
    Log(&'a [F]),
}

impl<F: Scalar> Weights<'_, F> {
    /// The number of states, if every weight is valid.
    fn checked_len(self) -> Result<usize, Error> {
        let (values, floor) = match self {
            Self::Linear(values) => (values, F::lit(0.0)),
            Self::Log(values) => (values, F::lit(f64::NEG_INFINITY)),
        };
        let bad = values.iter().position(|&value| !(value > floor && value.is_finite()));
        bad.map_or(Ok(values.len()), |state| Err(Error::BadWeight { state }))
    }

    fn log(self, x: usize) -> F {
        match self {
            Self::Linear(weights) => weights[x].ln(),
            Self::Log(logs) => logs[x],
        }
    }

    /// log u for the step x → y, with a ratio within rounding of 1 counted as 1.
    fn log_hastings(self, x: usize, y: usize, forth: F, back: F) -> F {
        let selection = Wide::of(back) / Wide::of(forth);
        let (log_ratio, size) = match self {
            Self::Linear(w) => ((selection * Wide::of(w[y]) / Wide::of(w[x])).ln(), F::lit(0.0)),
            Self::Log(l) => ((l[y] - l[x]) + selection.ln(), l[x].abs() + l[y].abs()),
        };
        let rounding = F::epsilon() * (size + F::lit(16.0));
        let is_one = log_ratio.abs() <= rounding.min(balance_tolerance::<F>() * F::lit(0.25));
        if is_one { F::lit(0.0) } else { log_ratio }
    }
}

impl<F: Scalar, S: Storage, C, B> Matrix<F, S, C, B> {
    /// The Metropolis–Hastings matrix that selects with this matrix Q and accepts by `rule`.
    ///
    /// It is periodic only if Q is periodic and every step is accepted.
    ///
    /// ```
    /// use regenmc::discrete::{Matrix, Weights};
    /// use regenmc::kernel::{Barker, Metropolis};
    ///
    /// let swap = Matrix::new([[0.0, 1.0], [1.0, 0.0]])?;
    /// let uniform = Weights::Linear(&[1.0, 1.0]);
    /// assert_eq!(swap.metropolis_hastings(uniform, Metropolis)?.period(), 2);
    /// assert_eq!(swap.metropolis_hastings(uniform, Barker)?.get(0, 0), 0.5);
    /// # Ok::<(), regenmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a weight is invalid, Q is reducible or has a one-way step, the rule is not balanced, or
    /// an entry underflows.
    pub fn metropolis_hastings(
        &self,
        weights: Weights<'_, F>,
        rule: impl Acceptance,
    ) -> Result<Matrix<F, S, Irreducible, Reversible>, Error> {
        self.accept(weights, |_, _, log_ratio| rule.log_probability(log_ratio))
    }

    /// The same with the acceptance probabilities ρ(x, y) given outright.
    ///
    /// # Errors
    /// As [`metropolis_hastings`](Self::metropolis_hastings). Wherever Q(x, y) > 0 and x ≠ y, ρ
    /// must lie in (0, 1], with ρ(x, y)π(x)Q(x, y) = ρ(y, x)π(y)Q(y, x).
    pub fn metropolis_hastings_with(
        &self,
        weights: Weights<'_, F>,
        acceptance: impl Fn(usize, usize) -> F,
    ) -> Result<Matrix<F, S, Irreducible, Reversible>, Error> {
        self.accept(weights, |x, y, _| {
            let rho = acceptance(x, y);
            let is_one = (rho - F::lit(1.0)).abs() <= F::epsilon() * F::lit(16.0);
            if is_one { F::lit(0.0) } else { rho.ln() }
        })
    }

    fn accept(
        &self,
        weights: Weights<'_, F>,
        log_acceptance: impl Fn(usize, usize, F) -> F,
    ) -> Result<Matrix<F, S, Irreducible, Reversible>, Error> {
        let (states, zero) = (self.states(), F::lit(0.0));
        same_size(states, weights.checked_len()?)?;
        check_two_way(&self.table)?;
        self.classes().require_one()?;

        // Q(x, x) + ΣQ(1 − ρ) is exactly 0 where nothing is rejected; 1 − ΣQρ is not.
        let mut stay = tabulate::<_, S>(states, zero, |x| self.get(x, x));
        let mut outcome = Ok(());
        let mut both_ways = |x: usize, y: usize, forth: F| {
            let back = self.get(y, x);
            let log_ratio = weights.log_hastings(x, y, forth, back);
            let mut step = |from: usize, to, q: F, log_ratio| {
                let log_rho = log_acceptance(from, to, log_ratio);
                ensure(log_rho <= zero, Error::BadAcceptance { from, to })?;
                let p = if log_rho == zero { q } else { q * log_rho.exp() };
                ensure(p >= F::min_positive() || p == q, Error::Underflow { from, to })?;
                stay[from] -= q * log_rho.exp_m1();
                Ok((log_rho, (from, to, p)))
            };
            let (there, home) = (step(x, y, forth, log_ratio)?, step(y, x, back, -log_ratio)?);
            let balanced = (there.0 - home.0 - log_ratio).abs() <= balance_tolerance();
            ensure(balanced, Error::Unbalanced { from: x, to: y }).map(|()| [there.1, home.1])
        };
        let upper = self.table.entries().filter(|(x, y, _)| x < y);
        let steps =
            upper.map_while(|(x, y, q)| both_ways(x, y, q).map_err(|e| outcome = Err(e)).ok());
        let moves = Table::<F, S>::collect(states, steps.flatten());
        outcome?;
        let diagonal = (0..states).map(|x| (x, x, stay[x]));
        let table = Table::collect(states, moves.entries().chain(diagonal));
        Ok(Matrix::trusted(Matrix::normalized(table)?.table))
    }
}

impl<F: Scalar, S: Storage> Matrix<F, S> {
    /// The exact matrix of the guarded teleport P₁ with the `reference` law φ and the constant c.
    ///
    /// With w = π̃/φ, it attempts with probability min(1, c/w(x)), draws y from φ, and lands with
    /// probability min(1, w(y)/c). It is irreducible if φ is positive.
    ///
    /// ```
    /// use regenmc::discrete::{Matrix, Weights};
    /// use regenmc::kernel::Metropolis;
    ///
    /// let target = Weights::Linear(&[1.0, 2.0, 7.0]);
    /// let walk = Matrix::new([[0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]])?;
    /// let p0 = walk.metropolis_hastings(target, Metropolis)?;
    /// let p1 = Matrix::teleport(target, &[1.0 / 3.0; 3], 2.4_f64.ln())?;
    /// let p2 = p0.then(&p1)?.into_irreducible()?;
    /// assert!((p2.stationary_law()?[2] - 0.7).abs() < 1e-15);
    /// # Ok::<(), regenmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a weight is invalid, `reference` is not a law on the same states, `log_c` is not finite,
    /// there are too many states for a dense matrix, or an entry underflows.
    pub fn teleport(weights: Weights<'_, F>, reference: &[F], log_c: F) -> Result<Self, Error> {
        let (states, zero) = (weights.checked_len()?, F::lit(0.0));
        S::admit(states).and(admit_dense(states))?;
        check_law(reference, states)?;
        parameter(log_c.is_finite(), "`log_c`", "finite")?;

        let covered = || (0..states).filter(|&x| reference[x] > zero);
        // log(w/c), which is infinite where φ = 0.
        let mut level = S::vector(states, F::lit(f64::INFINITY));
        covered().for_each(|x| level[x] = (weights.log(x) - log_c) - reference[x].ln());
        let land =
            tabulate::<_, S>(states, zero, |y| reference[y].max(zero) * level[y].min(zero).exp());
        let fail = sum(covered().map(|y| -reference[y] * level[y].min(zero).exp_m1()));

        let mut outcome = Ok(());
        let rows = (0..states).map(|from| {
            let log_attempt = (-level[from]).min(zero);
            let (attempt, land) = (log_attempt.exp(), &land);
            let lost = |&to: &usize| reference[from] > zero && attempt * land[to] == zero;
            if let Some(to) = covered().filter(|&to| to != from).find(lost) {
                outcome = outcome.and(Err(Error::Underflow { from, to }));
            }
            let stay = (from, from, attempt * fail - log_attempt.exp_m1());
            covered().map(move |to| (from, to, attempt * land[to])).chain([stay])
        });
        let table = Table::collect(states, rows.flatten());
        outcome.and_then(|()| Self::normalized(table))
    }
}
