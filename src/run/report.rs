//! The result of a run, as data and as a table.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display};

use super::block::BlockSums;
use super::monitor::Mixing;
use super::plan::DEFAULT_TOURS;
use super::progress::Identity;
use super::table::{self, magnitude, rounded};
use crate::estimate::error_bar::Unchecked;
use crate::estimate::mixing::{Scatter, Verdict};
use crate::kernel::{Goal, StepCounts, TunerVerdict};
use crate::{Estimate, Scalar, Withheld};

pub(super) const LOG_EVIDENCE: &str = "log_evidence";
/// The first word of every line that is no quantity's.
pub(super) const OWN_ROWS: &[&str] = &[
    "quantity",
    LOG_EVIDENCE,
    "tours",
    "mean_tour",
    "longest_tour",
    "batches",
    "steps",
    "density_calls",
    "acceptance_rate",
    "divergences",
    "far_nans",
    "landing_rate",
    "a1_violated",
];
/// The most rows that a reason names.
const MAX_NAMED: usize = 8;
/// How many standard errors the first half of the chains may lie from the whole.
const MAX_DRIFT: f64 = 4.0;

/// What a [`Run`](super::Run) found.
///
/// It prints as a table for people and for `awk`. A row starts with the name, the estimate and its
/// standard error, to two digits. `NA` stands for what is withheld, and lines that start with `#`
/// say why. How the run went comes last.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report<F = f64> {
    /// The mean of each quantity, with its name.
    pub means: Vec<(String, Estimate<F>)>,
    /// log Z; `None` with batch means.
    pub log_evidence: Option<Estimate<F>>,
    /// The number of tours, or of batches.
    pub tours: u64,
    /// The number of steps in them.
    pub steps: u64,
    /// The number of steps in the longest.
    pub longest_tour: u64,
    /// What the kernels did, first landings and any warm-up included.
    pub counts: StepCounts,
    /// One of the points in [`StepCounts::far_nans`].
    pub far_nan: Option<Vec<f64>>,
    /// Whether the run used up its budget before it reached the precision asked for.
    pub precision_missed: bool,
    /// Whether the run was cancelled, so that this holds only its first blocks.
    pub cancelled: bool,
    /// With batch means, the index of the coordinate that has mixed least, if that is too little.
    pub unmixed_coordinate: Option<usize>,
    /// The standard error of each row, trusted or not, which decides its digits.
    scales: Vec<F>,
    verdict: Option<TunerVerdict>,
}

impl<F: Scalar> Report<F> {
    pub(super) fn new(
        Identity { names, log_c, verdict, .. }: &Identity<F>,
        part: &BlockSums<F>,
        precision_missed: bool,
        cancelled: bool,
    ) -> Self {
        let BlockSums { totals, early, counts, far_nan, .. } = part;
        let mean = |index: usize| {
            let mean = totals.mean(&totals.quantities[index], early.is_some());
            // The first half's mean differs from the whole's by about the latter's error.
            let drifts = early.as_ref().is_some_and(|early| {
                let early = early.mean(&early.quantities[index], true);
                (early.value - mean.value).abs() > mean.error * F::lit(MAX_DRIFT)
            });
            mean.or(drifts.then_some(Withheld::Drift))
        };
        let means: Vec<_> = (0..names.len()).map(mean).collect();
        let (doubt, unmixed_coordinate) =
            if early.is_some() { judge(part, &means) } else { (None, None) };
        let log_evidence = log_c.map(|log_c| totals.log_evidence(log_c));
        // A doubt of the tuner comes first, since a longer run cannot cure it.
        let checked = |row: Unchecked<F>| match verdict.and_then(|verdict| verdict.doubt) {
            Some(reason) => Estimate { value: row.value, error: Err(reason), effective_size: None },
            None => row.or(doubt).checked(),
        };
        Self {
            scales: means.iter().chain(&log_evidence).map(|row| row.error).collect(),
            means: names.iter().cloned().zip(means.into_iter().map(checked)).collect(),
            log_evidence: log_evidence.map(checked),
            verdict: *verdict,
            unmixed_coordinate,
            tours: totals.tours,
            steps: totals.steps,
            longest_tour: totals.longest.truncate().into(),
            counts: *counts,
            far_nan: far_nan.clone(),
            precision_missed,
            cancelled,
        }
    }

    /// The row with this name, which may be `log_evidence`.
    pub fn get(&self, name: &str) -> Option<Estimate<F>> {
        self.rows().find(|row| row.0 == name).map(|row| row.1)
    }

    /// Every row: the quantities, and then `log_evidence`.
    pub fn rows(&self) -> impl Iterator<Item = (&str, Estimate<F>)> {
        let means = self.means.iter().map(|(name, estimate)| (name.as_str(), *estimate));
        means.chain(self.log_evidence.map(|estimate| (LOG_EVIDENCE, estimate)))
    }

    /// The mean number of steps in a tour.
    pub fn mean_tour(&self) -> f64 {
        self.steps as f64 / self.tours as f64
    }

    /// The share of proposed moves that were accepted, if there were any.
    pub fn acceptance_rate(&self) -> Option<f64> {
        rate(self.counts.accepted, self.counts.proposed)
    }

    /// The share of teleport attempts that landed, if there were any.
    pub fn landing_rate(&self) -> Option<f64> {
        rate(self.counts.landings, self.counts.attempts)
    }

    fn facts(&self) -> Vec<(&str, String)> {
        let mut facts = Vec::new();
        if self.log_evidence.is_some() {
            facts.push(("tours", self.tours.to_string()));
            facts.push(("mean_tour", format!("{:.2}", self.mean_tour())));
            facts.push(("longest_tour", self.longest_tour.to_string()));
        } else {
            facts.push(("batches", self.tours.to_string()));
        }
        facts.push(("steps", self.steps.to_string()));
        facts.push(("density_calls", self.counts.density_calls.to_string()));
        facts.extend(self.acceptance_rate().map(|rate| ("acceptance_rate", format!("{rate:.3}"))));
        if self.counts.divergences > 0 {
            facts.push(("divergences", self.counts.divergences.to_string()));
        }
        if self.counts.far_nans > 0 {
            facts.push(("far_nans", self.counts.far_nans.to_string()));
        }
        if let Some(rate) = self.landing_rate() {
            facts.push(("landing_rate", format!("{rate:.3}")));
            facts.push(("a1_violated", if self.counts.a1_violated { "yes" } else { "no" }.into()));
        }
        facts
    }

    /// Each reason for which an error bar is withheld, with its rows.
    fn reasons(&self) -> Vec<(Withheld, Vec<String>)> {
        let mut reasons: Vec<(_, Vec<_>)> = Vec::new();
        for (name, reason) in self.rows().filter_map(|(name, row)| Some((name, row.error.err()?))) {
            match reasons.iter_mut().find(|known| known.0 == reason) {
                Some((_, names)) => names.push(printable(name)),
                None => reasons.push((reason, alloc::vec![printable(name)])),
            }
        }
        reasons
    }
}

/// Why a run by batch means can have no error bar, and the coordinate to blame.
fn judge<F: Scalar>(
    part: &BlockSums<F>,
    means: &[Unchecked<F>],
) -> (Option<Withheld>, Option<usize>) {
    let (BlockSums { totals, counts, .. }, mixing) = (part, part.mixing.as_ref());
    // Blocks stored in version 1 were not watched, and leave only the quantities to judge by.
    let watched = mixing.and_then(Mixing::verdict).filter(Verdict::is_informed);
    let mut verdict = watched.unwrap_or_else(|| Verdict::new(&Scatter::zero(), totals.tours));
    means.iter().for_each(|mean| mean.inform(&mut verdict, totals.tours));
    let doubt = (verdict.doubt(counts.blew_up, totals.longest))
        .or(mixing.is_some_and(Mixing::drifts).then_some(Withheld::Drift))
        .or(mixing.is_some_and(|mixing| !mixing.settled).then_some(Withheld::Unsettled));
    (doubt, verdict.unmixed())
}

fn rate(successes: u64, tries: u64) -> Option<f64> {
    (tries > 0).then(|| successes as f64 / tries as f64)
}

/// A value with no error bar: to four digits or to two of its untrusted error, whichever are more.
fn unchecked<F: Scalar>(value: F, error: F) -> String {
    if error > F::epsilon() * value.abs() && error.is_finite() {
        let (value, error) = (value.as_f64(), error.as_f64());
        rounded(value, (magnitude(value) - 3).min(magnitude(error) - 1))
    } else {
        format!("{value:?}")
    }
}

/// `name` with any control character escaped: version 1 of the stored form allowed them.
fn printable(name: &str) -> String {
    let escaped = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    name.chars().map(escaped).collect()
}

pub(crate) fn cells<F: Scalar>(name: &str, estimate: Estimate<F>, scale: F) -> [String; 6] {
    let (name, missing) = (printable(name), || String::from("NA"));
    let (Ok(error), Ok((low, high))) = (estimate.error, estimate.interval()) else {
        return [
            name,
            unchecked(estimate.value, scale),
            missing(),
            missing(),
            missing(),
            missing(),
        ];
    };
    let place = magnitude(error.as_f64()) - 1;
    let [value, error, low, high] =
        [estimate.value, error, low, high].map(|x| rounded(x.as_f64(), place));
    let size = estimate.effective_size.map_or_else(missing, |size| format!("{:.0}", size.as_f64()));
    [name, value, error, low, high, size]
}

impl<F: Scalar> Display for Report<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header =
            ["quantity", "mean", "error", "mean_low", "mean_high", "ess"].map(String::from);
        let scales = self.scales.iter().copied().chain(core::iter::repeat(F::lit(0.0)));
        let rows = self.rows().zip(scales).map(|((name, row), scale)| cells(name, row, scale));
        let table: Vec<_> = [header].into_iter().chain(rows).collect();
        table::write(f, &table)?;
        for (reason, names) in self.reasons() {
            let (named, others) = names.split_at(names.len().min(MAX_NAMED));
            write!(f, "\n# {}", named.join(", "))?;
            if !others.is_empty() {
                write!(f, " and {} more", others.len())?;
            }
            write!(f, " {} no error bar: {reason}", if names.len() == 1 { "has" } else { "have" })?;
        }
        if let Some(index) = self.unmixed_coordinate {
            write!(f, "\n# the coordinate at index {index} has mixed least")?;
        }
        let checked = self.verdict.filter(|verdict| verdict.tails_checked);
        let enough = checked.map_or(DEFAULT_TOURS, |verdict| verdict.tours.min(DEFAULT_TOURS));
        if self.log_evidence.is_some() && self.tours < enough {
            write!(f, "\n# fewer than {enough} tours: a rare long tour may have gone unseen")?;
        }
        match self.verdict.filter(|_| checked.is_none()) {
            Some(TunerVerdict { doubt: Some(_), .. }) => {}
            Some(_) if self.log_evidence.is_some() => {
                write!(
                    f,
                    "\n# the tuner could not afford to look for long tours: raise its budget"
                )?;
            }
            Some(_) => {
                write!(f, "\n# no teleport landed, so this is by batch means, with no log Z")?
            }
            None => {}
        }
        let least = self.means.iter().filter_map(|row| row.1.effective_size).reduce(F::min);
        if self.cancelled {
            write!(f, "\n# the run was cancelled: these are its first blocks only")?;
        } else if let Some(Goal { draws, .. }) = self.verdict.and_then(|verdict| verdict.goal)
            && least.is_some_and(|least| least.as_f64() < draws as f64)
        {
            write!(f, "\n# the run reached its limit before {draws} effective draws of each row")?;
        }
        // A tuner has looked for what they could hide.
        if self.counts.divergences > 0 && checked.is_none() {
            write!(
                f,
                "\n# divergent trajectories can hide part of the target: lower the step size, or \
                 map bounded and funnel-shaped parameters"
            )?;
        }
        if let Some(point) = &self.far_nan {
            write!(f, "\n# NaN far from the mass counted as zero density, as at {point:?}")?;
        }
        if self.precision_missed {
            write!(f, "\n# the precision was not reached: allow a larger multiple of the budget")?;
        }
        writeln!(f)?;
        for (name, value) in self.facts() {
            debug_assert!(OWN_ROWS.contains(&name));
            write!(f, "\n{name:<16} {value}")?;
        }
        Ok(())
    }
}

#[test]
fn errors_get_two_digits_and_estimates_match() {
    let row = |value, error| {
        let [_, value, error, ..] =
            cells("x", Estimate { value, error: Ok(error), effective_size: None }, error);
        [value, error]
    };
    assert_eq!(row(4.47812, 0.01149), ["4.478", "0.011"]);
    assert_eq!(row(4.47812, 0.0996), ["4.48", "0.10"]);
    assert_eq!(row(-0.00004, 0.012), ["0.000", "0.012"]);
    assert_eq!(row(123_456.0, 2345.0), ["123500", "2300"]);
    assert_eq!(row(1.2345e-20, 3.21e-23), ["1.2345e-20", "3.2e-23"]);
}
