//! The result of sampling a model.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt::{self, Debug};

use super::pass::Closure;
use super::target::Facts;
use crate::estimate::Draws;
use crate::run::parallel::in_threads;
use crate::tune::Findings;
use crate::{AnyError, Estimate, Report};

/// What the posterior says of one parameter or derived quantity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The mean over every step of the run, with its Monte Carlo error and effective size.
    pub mean: Estimate,
    /// The standard deviation of the draws.
    pub sd: f64,
    /// Their 2.5% quantile.
    pub low: f64,
    /// Their median.
    pub median: f64,
    /// Their 97.5% quantile.
    pub high: f64,
}

/// The posterior of a model. It keeps the model, and so borrows the data that the model does.
///
/// It prints as a table in which a row starts with a name, its mean and that mean's error. Long
/// vectors are abridged, except by `{:#}`. Lines that start with `#` are remarks.
#[derive(Clone)]
pub struct Posterior<'a> {
    pub(super) model: Arc<Closure<'a>>,
    pub(super) facts: Facts,
    pub(super) summaries: Vec<Summary>,
    pub(super) seed: u64,
    findings: Findings,
    report: Report,
    draws: Draws<f64>,
}

impl<'a> Posterior<'a> {
    pub(super) fn new(
        model: Arc<Closure<'a>>,
        facts: Facts,
        findings: Findings,
        report: Report,
        chains: Vec<Vec<f64>>,
        seed: u64,
    ) -> Result<Self, AnyError> {
        let mut draws = Draws::new(&facts.names)?;
        chains.into_iter().try_for_each(|chain| draws.push_chain(chain))?;
        let summaries = in_threads(0..facts.names.len(), |row| {
            let column = draws.column_at(row)?;
            let [low, median, high] = column.quantiles([0.025, 0.5, 0.975])?;
            let (mean, sd) = (report.means[row].1, column.standard_deviation());
            Ok(Summary { mean, sd, low, median, high })
        });
        let summaries = summaries.into_iter().collect::<Result<_, AnyError>>()?;
        Ok(Self { model, facts, summaries, seed, findings, report, draws })
    }

    /// The row with this name, such as `sigma` or `b[1]`.
    pub fn get(&self, name: &str) -> Option<Summary> {
        self.rows().find(|row| row.0 == name).map(|row| row.1)
    }

    /// Every parameter and derived quantity, in the order of the model.
    pub fn rows(&self) -> impl Iterator<Item = (&str, Summary)> {
        self.facts.names.iter().map(String::as_str).zip(self.summaries.iter().copied())
    }

    /// The draws, with a column for each row: for other quantiles, diagnostics, CSV and plots.
    pub fn draws(&self) -> &Draws<f64> {
        &self.draws
    }

    /// A copy of the draws with these names. The name of a vector gives all of its entries.
    ///
    /// # Errors
    /// If a name is unknown or repeated.
    pub fn draws_of(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Draws<f64>, AnyError> {
        let mut columns = Vec::new();
        for name in names {
            match self.facts.layout.find(name.as_ref()).filter(|group| !group.rows.is_empty()) {
                Some(group) => {
                    columns.extend(group.rows.iter().map(|&row| self.facts.names[row].clone()))
                }
                None => columns.push(name.as_ref().into()),
            }
        }
        self.draws.select(columns)
    }

    /// The logarithm of the evidence: the probability, or density, of the data under the model.
    ///
    /// # Errors
    /// If a prior is flat, or the run had no tours.
    pub fn log_evidence(&self) -> Result<Estimate, AnyError> {
        if self.facts.has_flat_prior {
            let cure = "a prior is flat: make every prior proper, or compare models by `loo`";
            return Err(AnyError::NoEvidence(cure));
        }
        let cure = "the run was by batch means: compare models by `loo`";
        self.report.log_evidence.ok_or(AnyError::NoEvidence(cure))
    }

    /// The logarithm of this model's evidence over the `other`'s, with its Monte Carlo error. Above 0,
    /// the data favour this one.
    ///
    /// # Errors
    /// If either has no evidence, or they observe different data.
    pub fn log_bayes_factor(&self, other: &Posterior) -> Result<Estimate, AnyError> {
        let (own, others) = (self.log_evidence()?, other.log_evidence()?);
        if self.facts.data.zip(other.facts.data).is_some_and(|(own, others)| own != others) {
            return Err(AnyError::DifferentData);
        }
        let error = own.error.and_then(|own| Ok(libm::hypot(own, others.error?)));
        Ok(Estimate { value: own.value - others.value, error, effective_size: None })
    }

    /// The report of the run, with its counts of tours, steps and density calls. Its log Z is the
    /// integral of the density, which with a flat prior is no evidence.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// What the tuner found. Its points are in free coordinates.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }
}

impl Debug for Posterior<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Posterior").field("report", &self.report).finish_non_exhaustive()
    }
}
