//! Eigenvalues, from `faer`, that are right to 1% or refused. The work is in `f64`.
//!
//! Far from a normal matrix, rounding moves eigenvalues by far more than ε. So `blocks` takes out
//! what the structure gives exactly, `balance` brings the rest closer to normal, and `solve`
//! measures how far each eigenvalue can still be trusted.

mod balance;
mod blocks;
pub(super) mod leading;
pub(super) mod pcca;
mod solve;

use alloc::vec::Vec;

use faer::c64;

use super::error::{ensure, within};
use super::{Aperiodic, Dense, Error, IsIrreducible, Matrix, Storage, Table};
use crate::Scalar;

/// The work grows as the cube of the states, and takes minutes at this size.
const MAX_STATES: usize = 4_000;
/// The largest relative error of an answer.
const TOLERANCE: f64 = 0.01;

impl<F: Scalar, S: Storage, C: IsIrreducible, B: 'static> Matrix<F, S, C, B> {
    /// The eigenvalues as (real part, imaginary part), by falling modulus. Needs the feature `faer`.
    ///
    /// Each is right to 0.01, which is 1% of the largest. Those of a reversible matrix
    /// are real, and right to rounding.
    ///
    /// # Errors
    /// If there are more than 4,000 states, or rounding could move an eigenvalue further than
    /// that. The [`spectral_gap`](Self::spectral_gap) may then still be known.
    pub fn eigenvalues(&self) -> Result<Vec<(F, F)>, Error> {
        let others = self.spectrum(Question::Eigenvalues)?.rates;
        let others = others.iter().map(|rate| (1.0 - rate.value.re, rate.value.im));
        Ok([(1.0, 0.0)].into_iter().chain(others).map(|z| (F::lit(z.0), F::lit(z.1))).collect())
    }

    /// The absolute spectral gap, 1 − |λ₂|, to 1%: 0 for a periodic chain. Needs the feature `faer`.
    ///
    /// # Errors
    /// If there are more than 4,000 states, or rounding could move the gap by more than 1%.
    pub fn spectral_gap(&self) -> Result<F, Error> {
        if self.period() > 1 {
            return Ok(F::lit(0.0));
        }
        let gap = self.spectrum(Question::Gap)?.gap();
        ensure(gap >= F::min_positive().as_f64(), Error::NarrowFloat { what: "spectral gap" })?;
        Ok(F::lit(gap))
    }

    fn spectrum(&self, question: Question) -> Result<Spectrum, Error> {
        within("states in an eigenvalue problem", self.states(), MAX_STATES)?;
        let entries = self.table.entries().map(|(x, y, p)| (x, y, p.as_f64()));
        answer(&Table::collect(self.states(), entries), F::epsilon().as_f64(), question)
    }
}

impl<F: Scalar, S: Storage, B: 'static> Matrix<F, S, Aperiodic, B> {
    /// One over the [`spectral_gap`](Self::spectral_gap). Needs the feature `faer`.
    ///
    /// # Errors
    /// As `spectral_gap`.
    pub fn relaxation_time(&self) -> Result<F, Error> {
        self.spectral_gap().map(F::recip)
    }
}

/// Not generic, so that `faer` is compiled once and not in each user's crate. The entries of `p`
/// were rounded to a relative `epsilon`.
fn answer(p: &Table<f64, Dense>, epsilon: f64, question: Question) -> Result<Spectrum, Error> {
    let what = match question {
        Question::Gap => "spectral gap",
        Question::Eigenvalues => "spectrum",
    };
    let found = blocks::spectrum(p, epsilon, question);
    let mut found = found
        .filter(|found| found.doubt(question) <= TOLERANCE)
        .ok_or(Error::Unresolved { what })?;
    found.rates.sort_by(|a, b| gap(a.value).total_cmp(&gap(b.value)));
    Ok(found)
}

/// What must be right.
#[derive(Clone, Copy)]
enum Question {
    Gap,
    Eigenvalues,
}

/// An eigenvalue 1 − λ of I − P, which unlike λ keeps its digits when the chain rarely moves.
#[derive(Clone, Copy)]
struct Rate {
    value: c64,
    error: f64,
}

/// Eigenvalues other than the stationary law's, of a matrix or of one of its blocks.
struct Spectrum {
    rates: Vec<Rate>,
    /// A lower limit on the true gap.
    least_gap: f64,
}

impl Spectrum {
    fn new(rates: Vec<Rate>) -> Self {
        let least_gap = rates.iter().map(|rate| gap(rate.value) - rate.error).fold(1.0, f64::min);
        Self { rates, least_gap }
    }

    fn gap(&self) -> f64 {
        self.rates.iter().map(|rate| gap(rate.value)).fold(1.0, f64::min)
    }

    /// The error that the answer may have, relative to the gap or to the eigenvalue 1.
    fn doubt(&self, question: Question) -> f64 {
        let rates = self.rates.iter();
        match question {
            Question::Gap if self.least_gap <= 0.0 => f64::INFINITY,
            Question::Gap => {
                let most = rates.map(|rate| gap(rate.value) + rate.error).fold(1.0, f64::min);
                (most - self.gap()).max(self.gap() - self.least_gap) / self.least_gap
            }
            Question::Eigenvalues => rates.map(|rate| rate.error).fold(0.0, f64::max),
        }
    }
}

/// 1 − |1 − z|, without cancellation for small z.
fn gap(z: c64) -> f64 {
    (z.re * (2.0 - z.re) - z.im * z.im) / (1.0 + libm::hypot(1.0 - z.re, z.im))
}
