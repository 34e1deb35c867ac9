//! The one accumulator behind every estimate, for one lane or many.

use super::moments::{Largest, Ratio, Sum, Weight};
use crate::kernel::Visit;
use crate::real::Mask;
use crate::{Real, Scalar};

/// The sums of one quantity f.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moments<R> {
    pub(crate) ratio: Ratio<R>,
    /// Σ(f − centre)² over steps, for the variance under π.
    pub(crate) spread: Sum<R>,
    pub(crate) largest: Largest<R>,
}

impl<R: Real> Moments<R> {
    #[inline(always)]
    pub(crate) fn zero() -> Self {
        let largest = Largest { d: R::lit(0.0), w: R::lit(0.0) };
        Self { ratio: Ratio::zero(), spread: Sum::zero(), largest }
    }

    /// Adds `value` to the open tours of the `active` lanes. The `first` one becomes the centre.
    #[inline(always)]
    pub(super) fn observe(&mut self, value: R, active: R::Mask, first: bool) {
        if first {
            self.ratio.centre = R::select(active, value, R::lit(0.0));
        }
        let centred = self.ratio.add(value, active);
        self.spread += centred.square();
    }

    /// Ends the tours of `mask`, which have this `length`.
    #[inline(always)]
    pub(super) fn close(&mut self, mask: R::Mask, length: R) {
        let d = self.ratio.close(mask, length);
        self.largest.offer(Largest { d, w: length });
    }

    /// Moves the centre to the estimate.
    #[inline(always)]
    pub(super) fn settle(&mut self, length: &Weight<R>) {
        let mean = self.ratio.centre + self.ratio.offset(length);
        self.shift(self.ratio.step_to(mean), length);
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn shift(&mut self, delta: R, length: &Weight<R>) {
        let before = self.ratio.d + self.ratio.open;
        self.ratio.shift(delta, length);
        self.spread += -delta * (before + self.ratio.d + self.ratio.open);
        self.spread.carry();
        self.largest.d -= delta * self.largest.w;
    }
}

/// Whether the centres move after that many steps: often while the estimates still do, and then as
/// often as `f32` sums need a carry.
#[inline(always)]
pub(super) fn settles(clock: u64) -> bool {
    clock.is_multiple_of(1024) || (clock >= 4 && clock & (clock - 1) == 0)
}

/// The two averages in Z = c·φ(a)/π(β).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Evidence<R> {
    pub(crate) attempts: Weight<R>,
    pub(crate) landing: Ratio<R>,
    pub(crate) offers: Weight<R>,
    pub(crate) beta: Ratio<R>,
    /// With d and w of `landing` before those of `beta`: Σdd, Σdw, Σwd and Σww.
    pub(crate) cross: [Sum<R>; 4],
}

impl<R: Real> Evidence<R> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn attempt(&mut self, probability: R, mask: R::Mask) {
        self.attempts.count(mask);
        self.landing.add(probability, mask);
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn shift(&mut self, landing: R, beta: R) {
        let [dd, dw, wd, ww] = &mut self.cross;
        *dd += -landing * wd.value();
        *dw += -landing * ww.value();
        *dd += -beta * dw.value();
        *wd += -beta * ww.value();
        for sum in &mut self.cross {
            sum.carry();
        }
        self.landing.shift(landing, &self.attempts);
        self.beta.shift(beta, &self.offers);
    }

    #[inline(always)]
    fn recentre(&mut self, landing: R, beta: R) {
        self.shift(self.landing.step_to(landing), self.beta.step_to(beta));
    }
}

/// Sums over tours, or batches, with the [`Moments`] of each quantity stored in `S`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tally<R, S> {
    pub(crate) quantities: S,
    pub(crate) length: Weight<R>,
    pub(crate) evidence: Evidence<R>,
    pub(crate) longest: R,
    pub(crate) tours: u64,
    pub(crate) steps: u64,
    /// Calls of `observe`.
    pub(crate) clock: u64,
}

impl<R: Real, S: AsRef<[Moments<R>]> + AsMut<[Moments<R>]>> Tally<R, S> {
    #[inline(always)]
    pub(crate) fn new(quantities: S) -> Self {
        Self {
            quantities,
            length: Weight::zero(),
            evidence: Evidence {
                attempts: Weight::zero(),
                landing: Ratio::zero(),
                offers: Weight::zero(),
                beta: Ratio::zero(),
                cross: [Sum::zero(), Sum::zero(), Sum::zero(), Sum::zero()],
            },
            longest: R::lit(0.0),
            tours: 0,
            steps: 0,
            clock: 0,
        }
    }

    /// Opens the first tour in the lanes that have just landed.
    #[inline(always)]
    pub(crate) fn begin(&mut self, visit: &Visit<R>) {
        let Evidence { landing, beta, .. } = &mut self.evidence;
        landing.centre = R::select(visit.landed, visit.landing_probability, landing.centre);
        beta.centre = R::select(visit.landed, visit.beta, beta.centre);
        self.evidence.attempts.count(visit.landed);
    }

    /// Adds one state's values to the tours of the `active` lanes.
    #[inline(always)]
    pub(crate) fn observe(&mut self, values: &[R], active: R::Mask) {
        let first = self.clock == 0;
        for (moments, &value) in self.quantities.as_mut().iter_mut().zip(values) {
            moments.observe(value, active, first);
        }
        self.length.count(active);
        self.steps += u64::from(active.count());
        self.clock += 1;
        if settles(self.clock) {
            self.settle();
        }
    }

    /// Moves each centre to its estimate.
    #[inline(never)]
    fn settle(&mut self) {
        R::with_instructions(
            #[inline(always)]
            || {
                for moments in self.quantities.as_mut() {
                    moments.settle(&self.length);
                }
                let Evidence { attempts, landing, offers, beta, .. } = &mut self.evidence;
                let means =
                    (landing.centre + landing.offset(attempts), beta.centre + beta.offset(offers));
                for weight in [attempts, offers, &mut self.length] {
                    weight.carry();
                }
                self.evidence.recentre(means.0, means.1);
            },
        );
    }

    /// Ends the tours of `mask`.
    #[inline(always)]
    pub(crate) fn close(&mut self, mask: R::Mask) {
        let length = self.length.close(mask);
        for moments in self.quantities.as_mut() {
            moments.close(mask, length);
        }
        self.longest = self.longest.max(length);
        self.tours += u64::from(mask.count());
    }

    /// Takes in the teleport's part of a step. A tour owns its opening landing, its failed attempts
    /// and every β offered.
    #[inline(always)]
    pub(crate) fn record(&mut self, visit: &Visit<R>) {
        let evidence = &mut self.evidence;
        evidence.offers.count(visit.offered);
        evidence.beta.add(visit.beta, visit.offered);
        evidence.attempt(visit.landing_probability, visit.attempted & !visit.landed);
        if visit.landed.any() {
            let (attempts, offers) =
                (evidence.attempts.close(visit.landed), evidence.offers.close(visit.landed));
            let landing = evidence.landing.close(visit.landed, attempts);
            let beta = evidence.beta.close(visit.landed, offers);
            evidence.cross[0] += landing * beta;
            evidence.cross[1] += landing * offers;
            evidence.cross[2] += attempts * beta;
            evidence.cross[3] += attempts * offers;
            evidence.attempt(visit.landing_probability, visit.landed);
            self.close(visit.landed);
        }
    }

    /// All lanes merged, in order. Each must stand at the end of a tour.
    #[cfg(feature = "alloc")]
    pub(crate) fn reduce(&self) -> Totals<R::Scalar> {
        let count = self.quantities.as_ref().len();
        let mut total = Tally::new(alloc::vec![Moments::zero(); count]);
        let mut part = total.clone();
        for lane in 0..R::WIDTH {
            for (one, all) in part.quantities.iter_mut().zip(self.quantities.as_ref()) {
                *one = Moments {
                    ratio: all.ratio.lane(lane),
                    spread: all.spread.lane(lane),
                    largest: all.largest.lane(lane),
                };
            }
            let Evidence { attempts, landing, offers, beta, cross } = &self.evidence;
            part.evidence = Evidence {
                attempts: attempts.lane(lane),
                landing: landing.lane(lane),
                offers: offers.lane(lane),
                beta: beta.lane(lane),
                cross: cross.each_ref().map(|sum| sum.lane(lane)),
            };
            (part.length, part.longest) = (self.length.lane(lane), self.longest.lane(lane));
            total.merge(&part);
        }
        Tally { tours: self.tours, steps: self.steps, ..total }
    }
}

/// A tally of one lane, for any number of quantities.
#[cfg(feature = "alloc")]
pub(crate) type Totals<F> = Tally<F, alloc::vec::Vec<Moments<F>>>;

impl<F: Scalar, S: AsRef<[Moments<F>]> + AsMut<[Moments<F>]>> Tally<F, S> {
    /// Adds the tours of `other`, which stands at the end of one.
    pub(crate) fn merge(&mut self, other: &Self) {
        for (mine, theirs) in self.quantities.as_mut().iter_mut().zip(other.quantities.as_ref()) {
            let mut theirs = *theirs;
            let centre = mine.ratio.common_centre(&self.length, &theirs.ratio, &other.length);
            mine.shift(mine.ratio.step_to(centre), &self.length);
            theirs.shift(theirs.ratio.step_to(centre), &other.length);
            mine.ratio.merge(&theirs.ratio);
            mine.spread.merge(&theirs.spread);
            mine.largest.offer(theirs.largest);
        }
        let (mine, mut theirs) = (&mut self.evidence, other.evidence);
        let landing = mine.landing.common_centre(&mine.attempts, &theirs.landing, &theirs.attempts);
        let beta = mine.beta.common_centre(&mine.offers, &theirs.beta, &theirs.offers);
        mine.recentre(landing, beta);
        theirs.recentre(landing, beta);
        mine.attempts.merge(&theirs.attempts);
        mine.landing.merge(&theirs.landing);
        mine.offers.merge(&theirs.offers);
        mine.beta.merge(&theirs.beta);
        for (mine, theirs) in mine.cross.iter_mut().zip(&theirs.cross) {
            mine.merge(theirs);
        }
        self.length.merge(&other.length);
        self.longest = self.longest.max(other.longest);
        self.tours += other.tours;
        self.steps += other.steps;
        self.clock += other.clock;
    }
}
