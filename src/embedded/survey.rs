//! The search for modes, one density call at a time: climbs from the box, until their
//! [count](crate::peak::count) has finished, with a [hunt](super::hunt) after each of the first.

use super::gauge::{Bell, Flaw, Gauge};
use super::hunt::Hunt;
use super::{Search, along, on_axis};
use crate::density::scale::{log_determinant, squared_distance};
use crate::peak::climb::{Climb, Ending};
use crate::peak::count::{FEWEST_STARTS, OFTEN, has_finished};
use crate::peak::{FLOOR, LEVEL, STOPS, noise};
use crate::{ChainError, Noise, Scalar, Withheld};

/// A climb has reached a known mode within this squared distance, in units of its bell.
const CORE: f64 = 0.05;
/// The tails are looked at this many of the box's scales away, and that many times farther again.
const FAR: f64 = 1e6;
const LN_FAR: f64 = 13.8;

/// A mode that a [`Tracker`](super::Tracker) found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peak<const D: usize, F = f64> {
    /// The highest point.
    pub point: [F; D],
    /// A rough share of the mass, from the height and the curvature.
    pub share: F,
    /// The climbs from the box that ended here.
    pub hits: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mode<const D: usize, F> {
    pub(super) bell: Bell<D, F>,
    pub(super) share: F,
    pub(super) hits: u32,
    /// Whether the last fit or a hunt led to it. That was no luck, so the count leaves it out.
    led: bool,
}

/// What a climb wants next.
#[derive(Clone, Debug)]
enum Want<const D: usize, F> {
    Value,
    /// The forward difference along an axis.
    Slope(usize, [F; D]),
    /// It has ended, and seeks a valley between itself and a mode, at one of the [`STOPS`].
    Valley(usize, usize),
}

#[derive(Clone, Debug)]
enum Task<const D: usize, F> {
    Start,
    Climb(Climb<[F; D], F>, Want<D, F>),
    Hunt(Hunt<D, F>),
    /// The bell for the mode with this index.
    Gauge(usize, Gauge<D, F>),
    /// One of four far points on each axis, with the log-density at the one before.
    Tails(usize, F),
    /// The density does not fall away along this axis.
    Improper(usize),
    Done,
}

#[derive(Clone, Debug)]
pub(super) struct Survey<const D: usize, F, const M: usize> {
    pub(super) search: Search<D, F, M>,
    modes: [Option<Mode<D, F>>; M],
    /// The tops of the last fit, and how many of them and of the box's points have been tried.
    seeds: [Option<[F; D]>; M],
    seeded: usize,
    drawn: u32,
    /// Whether this climb began at a random point of the box.
    counted: bool,
    /// The counted climbs, and their number when the rule is next applied.
    starts: u32,
    due: u32,
    pub(super) calls: u32,
    pub(super) doubt: Option<Withheld>,
    task: Task<D, F>,
}

impl<const D: usize, F: Scalar, const M: usize> Survey<D, F, M> {
    // Apart, it is built where it will stay.
    #[inline(never)]
    pub(super) fn new(search: Search<D, F, M>) -> Self {
        Self {
            search,
            modes: [None; M],
            seeds: [None; M],
            seeded: 0,
            drawn: 0,
            counted: true,
            starts: 0,
            due: search.starts,
            calls: 0,
            doubt: Some(Withheld::UnfinishedSearch),
            task: Task::Start,
        }
    }

    /// Begins again, from the modes of the last search that finished.
    pub(super) fn restart(&mut self) {
        for (seed, mode) in self.seeds.iter_mut().zip(&mut self.modes) {
            let top = mode.take().map(|mode| mode.bell.top);
            *seed = if self.doubt.is_none() { top } else { *seed };
        }
        (self.starts, self.due, self.calls) = (0, self.search.starts, 0);
        (self.seeded, self.drawn) = (0, 0);
        (self.doubt, self.task) = (Some(Withheld::UnfinishedSearch), Task::Start);
    }

    pub(super) fn modes(&self) -> impl Iterator<Item = &Mode<D, F>> {
        self.modes.iter().map_while(Option::as_ref)
    }

    /// Checks that it has ended with something to fit.
    pub(super) fn require_a_mode(&self) -> Result<(), ChainError<[F; D]>> {
        let (budget, least) = (self.calls.into(), FEWEST_STARTS * 4 * (D as u64 + 1));
        match (self.modes().next(), &self.task) {
            (_, &Task::Improper(coordinate)) => Err(ChainError::Improper { coordinate }),
            (Some(_), _) => Ok(()),
            (None, Task::Start) if budget >= least => Err(ChainError::NoSupport { tried: budget }),
            (None, _) => Err(ChainError::Budget { budget, least: least.max(2 * budget) }),
        }
    }

    /// Where it wants the next value, unless it has ended.
    pub(super) fn trial(&self, rng: &mut impl Noise<F>) -> Option<[F; D]> {
        if self.calls >= self.search.budget {
            return None;
        }
        Some(match &self.task {
            Task::Start => match self.seeds.get(self.seeded) {
                Some(&Some(seed)) => seed,
                _ => self.search.draw(self.drawn, rng),
            },
            Task::Climb(climb, Want::Value) => core::array::from_fn(|i| climb.trial(i)),
            Task::Climb(climb, Want::Slope(axis, _)) => {
                along(climb.point, F::lit(1.0), &on_axis(*axis, self.difference(climb, *axis)))
            }
            Task::Climb(climb, Want::Valley(mode, stop)) => {
                let (bell, share) = (&self.modes.get(*mode)?.as_ref()?.bell, *STOPS.get(*stop)?);
                let share = F::from_count(share.into()) / F::lit(256.0);
                let share = if climb.value < bell.value { share } else { F::lit(1.0) - share };
                let way = along(bell.top, F::lit(-1.0), &climb.point);
                along(climb.point, share, &way)
            }
            Task::Hunt(_) if Hunt::<D, F>::IS_NEEDED => self.search.draw(0, rng),
            Task::Gauge(_, gauge) => gauge.trial(),
            Task::Tails(index, _) => {
                let (axis, top) = (index / 4, self.modes().next()?.bell.top);
                let near = if index & 2 == 0 { F::lit(FAR) } else { F::lit(-FAR) };
                let distance = if index & 1 == 0 { near } else { near * F::lit(FAR) };
                along(top, distance, &on_axis(axis, *self.search.scales.get(axis)?))
            }
            Task::Hunt(_) | Task::Improper(_) | Task::Done => return None,
        })
    }

    fn difference(&self, climb: &Climb<[F; D], F>, axis: usize) -> F {
        climb.difference(axis, &self.search.scales, F::epsilon())
    }

    /// Takes the `value` at the trial `point`: finite, or −∞.
    pub(super) fn see(&mut self, point: [F; D], value: F) {
        self.calls += 1;
        let scales = &self.search.scales;
        match &mut self.task {
            Task::Start => {
                self.counted = !matches!(self.seeds.get(self.seeded), Some(Some(_)));
                self.seeded += usize::from(!self.counted);
                self.drawn += u32::from(self.counted);
                self.climb_from(point, value);
            }
            Task::Hunt(hunt) if Hunt::<D, F>::IS_NEEDED => {
                let bells = self.modes.iter().flatten().map(|mode| &mode.bell);
                if let Some((point, value)) = hunt.see(point, value, bells) {
                    (self.counted, self.task) = (false, Task::Start);
                    self.climb_from(point, value);
                }
            }
            Task::Climb(climb, want) => {
                let noise = noise(F::epsilon(), climb.value);
                match want {
                    Want::Value if climb.see(value, noise, scales) => *want = Want::Slope(0, point),
                    Want::Value => {}
                    Want::Slope(axis, slopes) => {
                        let step = climb.difference(*axis, scales, F::epsilon());
                        if let Some(slope) = slopes.get_mut(*axis) {
                            *slope = (value - climb.value) / step;
                        }
                        *axis += 1;
                        if *axis < D {
                            return;
                        }
                        climb.learn(slopes, noise, scales);
                        *want = Want::Value;
                    }
                    Want::Valley(..) => return self.seek_valley(value),
                }
                self.locate();
            }
            Task::Gauge(index, gauge) => {
                let index = *index;
                if let (Some(bell), Some(slot)) =
                    (gauge.see(value, scales), self.modes.get_mut(index))
                {
                    let new = Mode { bell, share: F::lit(0.0), hits: 0, led: !self.counted };
                    slot.get_or_insert(new).bell = bell;
                    self.weigh();
                    self.count(index);
                }
            }
            Task::Tails(index, nearer) => {
                // A proper density falls faster than 1/x.
                let floor = self.modes[0].map_or(value, |mode| mode.bell.value) - F::lit(FLOOR);
                if *index & 1 == 1 && value > floor.max(*nearer - F::lit(LN_FAR)) {
                    self.task = Task::Improper(*index / 4);
                } else if *index + 1 == 4 * D {
                    (self.doubt, self.task) = (None, Task::Done);
                } else {
                    (*index, *nearer) = (*index + 1, value);
                }
            }
            Task::Hunt(_) | Task::Improper(_) | Task::Done => {}
        }
    }

    /// Begins a climb, unless the `point` is outside the support.
    #[inline(always)]
    fn climb_from(&mut self, point: [F; D], value: F) {
        if value.is_finite() {
            let climb = Climb::new(point, value, &self.search.scales, false);
            self.task = Task::Climb(climb, Want::Slope(0, point));
        }
    }

    /// Stops a climb that has entered a known mode, and compares one that has ended with them all.
    fn locate(&mut self) {
        let Task::Climb(climb, _) = &self.task else { return };
        let has_entered = |mode: &Option<Mode<D, F>>| {
            mode.as_ref().is_some_and(|Mode { bell, .. }| {
                let level = F::lit(LEVEL) + noise(F::epsilon(), bell.value);
                (climb.value - bell.value).abs() < level
                    && squared_distance(&bell.scale, &climb.point, &bell.top) < F::lit(CORE)
            })
        };
        if let Some(index) = self.modes.iter().position(has_entered) {
            self.count(index);
        } else if climb.ending.is_some() {
            self.compare_with(0);
        }
    }

    /// Turns to the mode with this `index`. If there is none, valleys part the end from them all.
    fn compare_with(&mut self, index: usize) {
        match (self.modes.get(index), &mut self.task) {
            (Some(Some(_)), Task::Climb(_, want)) => *want = Want::Valley(index, 0),
            (Some(_), _) => self.measure(index),
            (None, _) => (self.doubt, self.task) = (Some(Withheld::TooManyModes), Task::Done),
        }
    }

    fn seek_valley(&mut self, value: F) {
        let Task::Climb(climb, Want::Valley(index, stop)) = &mut self.task else { return };
        let (index, Some(Some(Mode { bell, .. }))) = (*index, self.modes.get(*index)) else {
            return;
        };
        let low = climb.value.min(bell.value);
        let level = F::lit(LEVEL) + noise(F::epsilon(), low);
        *stop += 1;
        if value < low - level {
            self.compare_with(index + 1);
        } else if *stop == STOPS.len() && climb.value > bell.value + level {
            self.measure(index);
        } else if *stop == STOPS.len() {
            self.count(index);
        }
    }

    /// Makes the end of the climb the top of the mode with this `index`.
    fn measure(&mut self, index: usize) {
        let Task::Climb(climb, _) = &self.task else { return };
        let (scales, flaw) = (&self.search.scales, climb.ending == Some(Ending::Endless));
        let width = |i| climb.width(i, scales).max(self.difference(climb, i));
        let gauge = Gauge::new(climb.point, climb.value, flaw.then_some(Flaw::Topless), width);
        self.task = Task::Gauge(index, gauge);
    }

    /// The logarithm of the mass of all bells, but for the factor of the standard law.
    pub(super) fn weigh(&mut self) -> F {
        let (mut highest, mut sum) = (F::lit(f64::NEG_INFINITY), F::lit(0.0));
        for mode in self.modes.iter_mut().flatten() {
            mode.share = mode.bell.value + log_determinant(&mode.bell.scale, D);
            highest = highest.max(mode.share);
        }
        for mode in self.modes.iter_mut().flatten() {
            mode.share = (mode.share - highest).exp();
            sum += mode.share;
        }
        for mode in self.modes.iter_mut().flatten() {
            mode.share /= sum;
        }
        highest + sum.ln()
    }

    /// Ends a climb at the mode with this `index`, and applies the rule when it is due.
    fn count(&mut self, index: usize) {
        self.task = Task::Start;
        let (true, Some(Some(mode))) = (self.counted, self.modes.get_mut(index)) else { return };
        (mode.hits, self.starts) = (mode.hits + 1, self.starts + 1);
        if Hunt::<D, F>::IS_NEEDED && self.starts < self.search.starts {
            self.task = Task::Hunt(Hunt::new());
        }
        if self.starts < self.due {
            return;
        }
        // In waves, since a rule that is tried after every start passes by luck more often.
        self.due += self.due / 2;
        let hits = |mode: &Mode<D, F>| if mode.led { OFTEN } else { mode.hits.into() };
        let lone = self.modes().filter(|mode| hits(mode) == 1).count() as u64;
        let modes = self.modes().map(|mode| (hits(mode), mode.share));
        if has_finished(self.starts.into(), lone, modes) {
            self.task = Task::Tails(0, F::lit(0.0));
        }
    }
}
