//! From sums over tours to an estimate, and whether to trust its error bar.

use super::mixing::Verdict;
use super::tally::{Moments, Tally};
use crate::{Scalar, Withheld};

/// The least (Στ)²/Στ².
pub(super) const MIN_EFFECTIVE_TOURS: f64 = 100.0;
/// The least (Σr²)²/Σr⁴.
const MIN_EFFECTIVE_RESIDUALS: f64 = 30.0;
/// The least (Στ²)²/Στ⁴ at which the tours count as even, so that the next two apply.
const MIN_EFFECTIVE_LENGTHS: f64 = 100.0;
/// The most of Σr² that one long tour may hold.
const MAX_LONE_SHARE: f64 = 0.9;
/// The least (Σe²)² over the sum of the fourth powers of β's residuals.
const MIN_EFFECTIVE_OFFERS: f64 = 20.0;
/// How many more large residuals the error of log Z allows for, when it rests on a few.
const UNSEEN_RESIDUALS: f64 = 3.0;
/// The fewest effective draws in a batch, which keeps the variance's bias near 5% or less.
const MIN_DRAWS_PER_BATCH: f64 = 10.0;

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
}

/// An estimate with its plain standard error, and the verdict on it kept apart.
pub(crate) struct Unchecked<F> {
    pub(crate) value: F,
    pub(crate) error: F,
    pub(crate) effective_size: Option<F>,
    /// (Σr²)²/Σr⁴.
    residuals: F,
    pub(crate) doubt: Option<Withheld>,
}

impl<F: Scalar> Unchecked<F> {
    /// Tells `verdict` how slowly this mean of that many `batches` mixes. If a few batches decide
    /// that, it is a fact of this quantity's tails and not of the run.
    pub(crate) fn inform(&self, verdict: &mut Verdict<F>, batches: u64) {
        if let Some(size) = self.effective_size
            && self.residuals >= F::lit(MIN_EFFECTIVE_RESIDUALS)
        {
            verdict.quantity(size / F::from_count(batches));
        }
    }

    /// Adds a `doubt` to any that there is.
    pub(crate) fn or(self, doubt: Option<Withheld>) -> Self {
        Self { doubt: self.doubt.or(doubt), ..self }
    }

    pub(crate) fn checked(self) -> Estimate<F> {
        Estimate {
            value: self.value,
            error: self.doubt.map_or(Ok(self.error), Err),
            effective_size: self.effective_size.filter(|_| self.doubt.is_none()),
        }
    }
}

/// How many equal terms would have these sums of `squares` and of `fourths`.
fn effective<F: Scalar>(squares: F, fourths: F) -> F {
    squares / fourths * squares
}

/// Judges residuals by Σr⁴, and by whether their tails are `light`.
fn judge<F: Scalar>(fourths: F, light: bool) -> Option<Withheld> {
    if !(fourths.is_finite() && fourths * F::epsilon() > F::min_positive()) {
        Some(Withheld::OutOfRange)
    } else if light {
        None
    } else {
        Some(Withheld::HeavyTails)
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

    /// Whether the lengths of the tours show no heavy tail, as a neglected region would give them.
    fn has_even_tours(&self) -> bool {
        effective(self.length.w2.value(), self.length.w4) >= F::lit(MIN_EFFECTIVE_LENGTHS)
    }

    /// Whether the residuals would pass but for one long tour. That widens the interval by as much
    /// as it moves it; it takes several, or an extreme value, to point to larger ones unseen.
    fn has_lone_excursion(&self, Moments { ratio, spread, largest }: &Moments<F>) -> bool {
        let (squares, own) = (ratio.d2.value(), largest.d.square());
        let others = effective(squares - own, ratio.fourth[3] - own.square());
        self.has_even_tours()
            && largest.w >= squares / spread.value() * F::lit(2.0)
            && own <= squares * F::lit(MAX_LONE_SHARE)
            && others >= F::lit(MIN_EFFECTIVE_RESIDUALS)
    }

    /// The mean of a quantity: ΣY/Στ, with the error √(Σr²)/Στ, where r = Y − mean·τ.
    pub(crate) fn mean(&self, moments: &Moments<F>, batches: bool) -> Unchecked<F> {
        let (mut moments, steps) = (*moments, self.length.w.value());
        moments.shift(moments.ratio.d / steps, &self.length);
        let value = moments.ratio.centre;
        let squares = moments.ratio.d2.value().max(F::lit(0.0));
        let effective_size = moments.spread.value() / squares * steps;
        let short = effective_size < F::from_count(self.tours) * F::lit(MIN_DRAWS_PER_BATCH);
        let fourths = moments.ratio.fourth[3];
        let residuals = effective(squares, fourths);
        // A batch that stands out is a chain that stuck.
        let light = residuals >= F::lit(MIN_EFFECTIVE_RESIDUALS)
            || (!batches && self.has_lone_excursion(&moments));
        let doubt = self.doubt().or(if squares == F::lit(0.0) {
            Some(Withheld::NoVariation)
        } else if batches && short {
            Some(Withheld::ShortBatches)
        } else {
            judge(fourths, light)
        });
        let error = (squares.sqrt() / steps).max(F::epsilon() * value.abs());
        Unchecked { value, error, effective_size: Some(effective_size), residuals, doubt }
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
        let of_beta = (k.square() * beta.fourth[3].abs().sqrt()).square();
        let fourths = landing.fourth[3].abs() + of_beta;
        let residuals = effective(squares, fourths);

        let mut spread = squares.max(F::lit(0.0)).sqrt() / total;
        let floor = F::epsilon() * F::lit(1.0).max(log_c.abs()).max(value.abs());
        let mut doubt = self.doubt();
        if spread > floor || spread.is_nan() {
            // Only β can have a heavy tail. The a are independent and at most 1, so a few low ones
            // are rare events, whose count is uncertain but hides nothing larger.
            let least =
                if self.has_even_tours() { MIN_EFFECTIVE_OFFERS } else { MIN_EFFECTIVE_RESIDUALS };
            doubt = doubt.or(judge(fourths, effective(squares, of_beta) >= F::lit(least)));
            if doubt.is_none() && residuals < F::lit(MIN_EFFECTIVE_RESIDUALS) {
                spread *= (F::lit(1.0) + F::lit(UNSEEN_RESIDUALS) / residuals).sqrt();
            }
        }
        let error = (spread.square() + floor.square()).sqrt();
        Unchecked { value, error, effective_size: None, residuals, doubt }
    }
}
