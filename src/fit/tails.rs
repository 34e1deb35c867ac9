//! Follows the tails in which a mixture is too thin.
//!
//! Every place where scouts found long tours stays in the sample, so that the mixture grows along all
//! tails at once.

use alloc::vec::Vec;

use super::mixture::{Round, SHARE, normalised};
use super::scouts;
use super::scouts::{CAP, HARMLESS, POWER, WEIGH};
use super::sketch::Sketch;
use crate::probe::algebra::median;
use crate::probe::chains::{Chains, Task, Trial, most_calls};
use crate::probe::{Failure, Probe};
use crate::real::LANES;

/// The share of the sample that the scouts' finds have.
pub(super) const TAILS: f64 = 0.35;
/// Where log(w/c) is above this, a region is neglected: a run may never land in it.
const NEGLECTED: f64 = 5.0;
/// A tour is long if it takes this many times the mean.
const LONG: f64 = 16.0;
/// The share of the scouts that Hamiltonian moves may leave in a harmless tail for that long.
const STRAGGLERS: f64 = 0.02;
/// If more of the first scouts than this end at thin places, the mixture follows them in any case.
const MOSTLY: f64 = 0.6;
/// A run seldom meets a long tour with this much of the mass, and is not moved by missing it.
const NEGLIGIBLE_MASS: f64 = 1e-5;

/// What the looks for long tours have shown so far.
pub(super) struct Looks {
    /// The thin places that each look found, if it found any.
    pub(super) finds: Vec<Chains>,
    /// The looks that must yet find nothing.
    pub(super) due: u32,
    /// The share of the last scouts that came to thin places.
    pub(super) thin: f64,
    /// The mass in the long tours of the last find that was weighed.
    pub(super) missed: f64,
    /// Whether the last look found a shoulder.
    pub(super) shoulder: bool,
    /// Few find the way into a funnel, so with any sign of one, one scout that sticks is enough.
    strict: bool,
    /// The highest of the first draws that have some mass. In a funnel they lie in the neck, which few
    /// scouts walk into.
    summit: Chains,
    /// The kernel of a find that has yet to be weighed, and the share of its scouts that stuck.
    unweighed: Option<(Trial, f64)>,
}

impl Looks {
    pub(super) fn new(strict: bool) -> Self {
        Self {
            finds: Vec::new(),
            due: 1,
            thin: 1.0,
            missed: 0.0,
            shoulder: false,
            strict,
            summit: Chains::default(),
            unweighed: None,
        }
    }

    /// Takes note of the first round, whose draws come from the bells of the peaks.
    pub(super) fn mark_summit(&mut self, Round { draws, weights, .. }: &Round) {
        let matters = |&k: &usize| weights[k] * LANES as f64 > NEGLIGIBLE_MASS;
        let mut order: Vec<_> = (0..draws.len()).filter(matters).collect();
        order.sort_by(|&a, &b| draws.values[b].total_cmp(&draws.values[a]));
        self.summit = draws.select(order.into_iter().take(LANES));
    }

    /// The share of the sample for each find. The latest counts twice, since the mixture has yet to reach it.
    pub(super) fn share(&self) -> f64 {
        TAILS / (self.finds.len() + 1) as f64
    }

    fn keep(&mut self, find: Chains, sketch: &mut Sketch, probe: &mut Probe) {
        sketch.extend(&find, self.share(), probe);
        self.finds.push(find);
    }

    /// Weighs the last find by the draws of the `round` after it.
    fn weigh(&mut self, round: &Round, probe: &mut Probe) -> Result<(), Failure> {
        let Some(((old, stuck), find)) = self.unweighed.take().zip(self.finds.last()) else {
            return Ok(());
        };
        let inside: Vec<usize> =
            (0..round.draws.len()).filter(|&k| round.weights[k] > 0.0).collect();
        let (mut draws, mut find) =
            (round.draws.select(inside.iter().copied()), find.resized(2 * LANES));
        draws.advance(&old, WEIGH, probe)?;
        let neglected = inside.iter().zip(draws.marks).filter(|pair| pair.1 > NEGLECTED);
        self.missed = stuck * neglected.map(|pair| round.weights[*pair.0]).sum::<f64>();
        // The draws show that mass only if the mixture now reaches it.
        find.advance(&round.kernel, WEIGH, probe)?;
        let negligible = self.missed < NEGLIGIBLE_MASS && median(find.marks) < HARMLESS;
        // After a find that mattered, one look that finds nothing is not believed.
        self.due = if negligible { self.due - 1 } else { 2 };
        Ok(())
    }

    /// Looks at the kernel of a `round`, and extends the `sketch` to any find. Says whether the fit can
    /// go on, which after the `last` round it cannot.
    pub(super) fn look(
        &mut self,
        (round, members): (&Round, &Chains),
        sketch: &mut Sketch,
        last: bool,
        probe: &mut Probe,
    ) -> Result<bool, Failure> {
        self.weigh(round, probe)?;
        let (kernel, d) = (&round.kernel, probe.dimension);
        let shoulder = scouts::shoulders(kernel, sketch.typical(), probe)?;
        self.shoulder = shoulder.len() > 0;
        self.due = self.due.max(self.shoulder.into());
        if last || self.due == 0 {
            return Ok(false);
        } else if self.shoulder {
            // A few moves give the points the breadth of the target there.
            let mut find = shoulder.resized(4 * LANES);
            let spread = Task::Tilted { moves: 4 + 2 * d as u32, power: 1.0, cap: 0.0 };
            if (find.len() as u64 * most_calls(kernel, spread)) as f64 > probe.left_of(SHARE) {
                return Ok(false);
            }
            find.advance(kernel, spread, probe)?;
            self.keep(find, sketch, probe);
            return Ok(true);
        }

        let steps = LONG * scouts::usual_tour(kernel, round.constant.mean_tour, d);
        let first = self.finds.is_empty();
        let few = if probe.has_gradient && first && !self.strict { STRAGGLERS } else { 0.0 };
        let scouts = self.scouts(round, members, probe);
        let Some(tails) = scouts::send(scouts, (kernel, steps, few), SHARE + 0.05, probe)? else {
            return Ok(false);
        };
        if tails.stuck > few || (first && tails.reached > MOSTLY) {
            self.unweighed = Some((kernel.clone(), tails.stuck / tails.reached));
            self.keep(tails.thin, sketch, probe);
        } else {
            self.due -= 1;
            self.thin = if tails.shallow && (round.one_bell || probe.budget.is_some()) {
                0.0
            } else {
                tails.reached
            };
        }
        Ok(self.due > 0)
    }

    /// The starts of the scouts: where the weights are large, where they are small, at the last find,
    /// at any thin part of the summit, and among the `members`.
    fn scouts(
        &self,
        Round { kernel, draws, scouts: count, .. }: &Round,
        members: &Chains,
        probe: &mut Probe,
    ) -> Chains {
        let rng = &mut probe.streams.generator();
        let tilted = draws.marks.iter().map(|mark| mark + (POWER - 1.0) * mark.min(CAP));
        let mut scouts = draws.resampled(&normalised(tilted), count / 8, rng);
        // The way to a thin tail leads through the outermost clusters, where φ is far above π.
        let outer =
            draws.marks.iter().map(|&mark| if mark > -CAP { -mark } else { f64::NEG_INFINITY });
        scouts.append(draws.resampled(&normalised(outer), 3 * count / 8, rng));
        scouts.append(
            self.finds.last().map_or_else(Chains::default, |front| front.resized(3 * count / 8)),
        );
        let thin = |&k: &usize| scouts::excess(kernel, &self.summit, k) > HARMLESS;
        scouts.append(self.summit.select((0..self.summit.len()).filter(thin).take(count / 8)));
        scouts.append(members.resized(count - scouts.len()));
        scouts
    }
}
