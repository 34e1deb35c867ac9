//! From sums over tours to an estimate, and whether to trust its error bar.

use core::fmt::{self, Display};

use super::tally::{Moments, Tally};
use crate::Scalar;

/// The least (Στ)²/Στ².
const MIN_EFFECTIVE_TOURS: f64 = 100.0;
/// The least (Σr²)²/Σr⁴.
const MIN_EFFECTIVE_RESIDUALS: f64 = 30.0;
/// The fewest effective draws in a batch, which keeps the variance's bias near 5% or less.
const MIN_DRAWS_PER_BATCH: f64 = 10.0;

/// Why an error bar cannot be trusted. Its `Display` gives the cure.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Withheld {
    /// There are too few tours, or a few long ones hold most of the steps.
    FewTours,
    /// A few tours or batches give most of the variance, which may be infinite.
    HeavyTails,
    /// The quantity never changed.
    NoVariation,
    /// The last tour has not ended.
    UnfinishedTour,
    /// The quantity's fourth power does not fit the float.
    OutOfRange,
    /// The batches are too short to be nearly independent.
    ShortBatches,
    /// The first and second halves of the chains disagree.
    Drift,
}

impl Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FewTours => {
                "there are too few tours, or a few long ones hold most steps; run more tours, or \
                 give the reference heavier tails and more weight where tours are long"
            }
            Self::HeavyTails => {
                "a few tours or batches give most of the variance, which may be infinite; run \
                 longer, give the reference heavier tails, or estimate a bounded quantity"
            }
            Self::NoVariation => {
                "the quantity never changed; run longer if it is a rare event, and shorten the \
                 step if the chain is stuck"
            }
            Self::UnfinishedTour => "the last tour has not ended; finish it first",
            Self::OutOfRange => "the quantity is too large or too small for the float; rescale it",
            Self::ShortBatches => {
                "the chain mixes too slowly for batches this short; run more steps, or tune the \
                 proposal"
            }
            Self::Drift => "the chains have not forgotten their start; warm up for longer",
        })
    }
}

crate::error::error!(Withheld);

/// An estimate with its standard error, or the reason why it has none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate<F = f64> {
    /// The estimate; NaN if there is nothing to average.
    pub value: F,
    /// Its standard error.
    pub error: Result<F, Withheld>,
    /// How many independent draws would give the same error. `None` for log Z, and where the
    /// error is withheld.
    pub effective_size: Option<F>,
}

impl<F: Scalar> Estimate<F> {
    /// The 95% confidence interval.
    pub fn interval(&self) -> Result<(F, F), Withheld> {
        let half = self.error? * F::lit(1.959963984540054);
        Ok((self.value - half, self.value + half))
    }

    pub(crate) fn withhold(self, reason: Withheld) -> Self {
        Self { value: self.value, error: Err(reason), effective_size: None }
    }
}

/// An estimate with its plain standard error, and the verdict on it kept apart.
pub(crate) struct Unchecked<F> {
    pub(crate) value: F,
    pub(crate) error: F,
    effective_size: Option<F>,
    doubt: Option<Withheld>,
}

impl<F: Scalar> Unchecked<F> {
    pub(crate) fn checked(self) -> Estimate<F> {
        let estimate = Estimate {
            value: self.value,
            error: Ok(self.error),
            effective_size: self.effective_size,
        };
        self.doubt.map_or(estimate, |reason| estimate.withhold(reason))
    }
}

/// Judges residuals by Σr² and Σr⁴.
fn judge<F: Scalar>(squares: F, fourths: F) -> Option<Withheld> {
    if !(fourths.is_finite() && fourths * F::epsilon() > F::min_positive()) {
        Some(Withheld::OutOfRange)
    } else if squares / fourths * squares < F::lit(MIN_EFFECTIVE_RESIDUALS) {
        Some(Withheld::HeavyTails)
    } else {
        None
    }
}

impl<F: Scalar, S> Tally<F, S> {
    fn doubt(&self) -> Option<Withheld> {
        let steps = self.length.w.value();
        if self.length.open > F::lit(0.0) {
            Some(Withheld::UnfinishedTour)
        } else if steps / self.length.w2.value() * steps >= F::lit(MIN_EFFECTIVE_TOURS) {
            None
        } else {
            Some(Withheld::FewTours)
        }
    }

    /// The mean of a quantity: ΣY/Στ, with the error √(Σr²)/Στ, where r = Y − mean·τ.
    pub(crate) fn mean(&self, moments: &Moments<F>, batches: bool) -> Unchecked<F> {
        let (mut moments, steps) = (*moments, self.length.w.value());
        moments.shift(moments.ratio.d / steps, &self.length);
        let value = moments.ratio.centre;
        let squares = moments.ratio.d2.value().max(F::lit(0.0));
        let effective_size = moments.spread.value() / squares * steps;
        let short = effective_size < F::from_count(self.tours) * F::lit(MIN_DRAWS_PER_BATCH);
        let doubt = self.doubt().or(if squares == F::lit(0.0) {
            Some(Withheld::NoVariation)
        } else if batches && short {
            Some(Withheld::ShortBatches)
        } else {
            judge(squares, moments.ratio.fourth[3])
        });
        let error = (squares.sqrt() / steps).max(F::epsilon() * value.abs());
        Unchecked { value, error, effective_size: Some(effective_size), doubt }
    }

    /// log Z = log c + log φ(a) − log π(β). A tour's residual e is that of a over ΣA, less that of β
    /// over ΣB.
    pub(crate) fn log_evidence(&self, log_c: F) -> Unchecked<F> {
        let mut sums = self.evidence;
        let (attempts, offers) = (sums.attempts.w.value(), sums.offers.w.value());
        sums.shift(sums.landing.d / attempts, sums.beta.d / offers);
        let (landing, beta) = (&sums.landing, &sums.beta);
        let value = log_c + (landing.centre / beta.centre).ln();

        // Residuals are scaled by ΣA and no more, so that their fourth powers stay in range.
        let total = landing.centre * attempts;
        let k = total / (beta.centre * offers);
        let squares =
            landing.d2.value() + k * (k * beta.d2.value() - sums.cross[0].value() * F::lit(2.0));
        // Minkowski's bound on Σe⁴, which is tight when either part dominates.
        let norm = |fourths: F| fourths.abs().sqrt().sqrt();
        let fourths = (norm(landing.fourth[3]) + k * norm(beta.fourth[3])).square().square();

        let spread = squares.max(F::lit(0.0)).sqrt() / total;
        let floor = F::epsilon() * F::lit(1.0).max(log_c.abs()).max(value.abs());
        let doubt = self.doubt().or(if spread <= floor { None } else { judge(squares, fourths) });
        Unchecked {
            value,
            error: (spread.square() + floor.square()).sqrt(),
            effective_size: None,
            doubt,
        }
    }
}
