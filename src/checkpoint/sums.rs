//! The stored forms of the accumulator and the counts.
//!
//! A tour has a weight w, such as its length, and for each average d = Σ(value − centre). A pair of
//! numbers stands for their exact sum.

use alloc::vec::Vec;

use super::{CheckpointError, Number, form};
use crate::Scalar;
use crate::estimate::moments::{Largest, Ratio, Sum, Weight};
use crate::estimate::tally::{Evidence, Moments, Tally, Totals};
use crate::kernel::StepCounts;

type Pair = [Number; 2];

fn pair<F: Scalar>(sum: Sum<F>) -> Pair {
    [sum.high, sum.low].map(Number::of)
}

fn sum<F: Scalar>([high, low]: Pair) -> Sum<F> {
    Sum { high: high.get(), low: low.get() }
}

form!(WeightForm {
    /// w in the unfinished tour.
    open: Number,
    w: Pair,
    w2: Pair,
    w4: Number,
});

impl WeightForm {
    fn of<F: Scalar>(Weight { open, w, w2, w4 }: Weight<F>) -> Self {
        Self { open: Number::of(open), w: pair(w), w2: pair(w2), w4: Number::of(w4) }
    }

    fn get<F: Scalar>(&self) -> Result<Weight<F>, CheckpointError> {
        let counts = [self.open.0, self.w[0].0 + self.w[1].0];
        let valid = counts.iter().all(|count| count.is_finite() && *count >= 0.0);
        CheckpointError::require(valid, "a count is negative or not finite")?;
        Ok(Weight { open: self.open.get(), w: sum(self.w), w2: sum(self.w2), w4: self.w4.get() })
    }
}

form!(RatioForm {
    centre: Number,
    /// d in the unfinished tour.
    open: Number,
    d: Number,
    dw: Number,
    d2: Pair,
    dw3: Number,
    d2w2: Number,
    d3w: Number,
    d4: Number,
});

impl RatioForm {
    fn of<F: Scalar>(Ratio { centre, open, d, dw, d2, fourth }: Ratio<F>) -> Self {
        let [centre, open, d, dw] = [centre, open, d, dw].map(Number::of);
        let [dw3, d2w2, d3w, d4] = fourth.map(Number::of);
        Self { centre, open, d, dw, d2: pair(d2), dw3, d2w2, d3w, d4 }
    }

    fn get<F: Scalar>(&self) -> Ratio<F> {
        let [centre, open, d, dw] = [self.centre, self.open, self.d, self.dw].map(Number::get);
        let fourth = [self.dw3, self.d2w2, self.d3w, self.d4].map(Number::get);
        Ratio { centre, open, d, dw, d2: sum(self.d2), fourth }
    }
}

form!(QuantityForm {
    by_tour: RatioForm,
    /// Σ(value − centre)² over steps.
    squares: Pair,
    /// d and w of the tour whose d is farthest from 0.
    #[serde(default, with = "super::version::since_2")]
    largest: Option<[Number; 2]>,
});

form!(SumsForm {
    tours: u64,
    steps: u64,
    /// Steps, counting once those that lanes took together.
    rounds: u64,
    longest_tour: Number,
    length: WeightForm,
    quantities: Vec<QuantityForm>,
    attempts: WeightForm,
    landing_probability: RatioForm,
    offers: WeightForm,
    attempt_probability: RatioForm,
    /// With d and w of the landing before those of the attempt: Σdd, Σdw, Σwd and Σww.
    cross: [Pair; 4],
});

impl SumsForm {
    pub(super) fn of<F: Scalar>(tally: &Tally<F, impl AsRef<[Moments<F>]>>) -> Self {
        let Tally { quantities, length, evidence, longest, tours, steps, clock } = tally;
        let Evidence { attempts, landing, offers, beta, cross } = *evidence;
        let quantity = |&Moments { ratio, spread, largest }: &Moments<F>| QuantityForm {
            by_tour: RatioForm::of(ratio),
            squares: pair(spread),
            largest: Some([largest.d, largest.w].map(Number::of)),
        };
        Self {
            tours: *tours,
            steps: *steps,
            rounds: *clock,
            longest_tour: Number::of(*longest),
            length: WeightForm::of(*length),
            quantities: quantities.as_ref().iter().map(quantity).collect(),
            attempts: WeightForm::of(attempts),
            landing_probability: RatioForm::of(landing),
            offers: WeightForm::of(offers),
            attempt_probability: RatioForm::of(beta),
            cross: cross.map(pair),
        }
    }

    pub(super) fn get<F: Scalar>(&self) -> Result<Totals<F>, CheckpointError> {
        self.get_in(Ok)
    }

    /// With the sums of the quantities in what `store` makes of them.
    pub(super) fn get_in<F: Scalar, S>(
        &self,
        store: impl FnOnce(Vec<Moments<F>>) -> Result<S, CheckpointError>,
    ) -> Result<Tally<F, S>, CheckpointError> {
        CheckpointError::require(self.tours <= self.steps, "there are more tours than steps")?;
        let quantity = |form: &QuantityForm| {
            let [d, w] = form.largest.map_or([F::lit(0.0); 2], |pair| pair.map(Number::get));
            Moments {
                ratio: form.by_tour.get(),
                spread: sum(form.squares),
                largest: Largest { d, w },
            }
        };
        Ok(Tally {
            quantities: store(self.quantities.iter().map(quantity).collect())?,
            length: self.length.get()?,
            evidence: Evidence {
                attempts: self.attempts.get()?,
                landing: self.landing_probability.get(),
                offers: self.offers.get()?,
                beta: self.attempt_probability.get(),
                cross: self.cross.map(sum),
            },
            longest: self.longest_tour.get(),
            tours: self.tours,
            steps: self.steps,
            clock: self.rounds,
        })
    }
}

form!(CountsForm {
    density_calls: u64,
    proposed: u64,
    accepted: u64,
    divergences: u64,
    attempts: u64,
    landings: u64,
    a1_violated: bool,
    #[serde(default, with = "super::version::since_2")]
    blew_up: bool,
    #[serde(default, with = "super::version::since_2")]
    far_nans: u64,
    #[serde(default, with = "super::version::since_2")]
    effort: u32,
});

/// Copies each count to the other type, and does not compile if one is left out.
macro_rules! convert {
    ($from:ident => $to:ident) => {
        impl From<&$from> for $to {
            fn from(counts: &$from) -> Self {
                Self {
                    density_calls: counts.density_calls,
                    proposed: counts.proposed,
                    accepted: counts.accepted,
                    divergences: counts.divergences,
                    blew_up: counts.blew_up,
                    attempts: counts.attempts,
                    landings: counts.landings,
                    a1_violated: counts.a1_violated,
                    far_nans: counts.far_nans,
                    effort: counts.effort,
                }
            }
        }
    };
}
convert!(StepCounts => CountsForm);
convert!(CountsForm => StepCounts);
