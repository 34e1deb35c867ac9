//! A reference in a few dimensions: a mixture with as many components as the target needs.
//!
//! Each round weighs draws of the mixture, and fits it to them again. Once that gains nothing, each
//! round also [looks](Looks) for long tours.

use alloc::vec::Vec;

use libm::exp;

use super::constant::Constant;
use super::sketch::{Sketch, part};
use super::tails::{Looks, TAILS};
use super::{Fitted, Part, local, sketch};
use crate::cluster::Cloud;
use crate::cluster::growth::effective_size;
use crate::kernel::fitted::moves::{Gait, walk_size};
use crate::probe::chains::{Chains, Task, Trial, most_calls};
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};
use crate::real::LANES;
use crate::search::{Found, NEGLIGIBLE};
use crate::{ChainError, Real, Withheld};

/// Beyond this dimension a split needs too many draws.
pub(crate) const MAX_DIMENSION: usize = 32;
/// The share of a budget at which fitting ends.
pub(super) const SHARE: f64 = 0.75;
const MAX_ROUNDS: u32 = 40;
/// The draws in a round for each parameter of the mixture, and the fewest and the most.
const DRAWS: (usize, usize, usize) = (8, 2048, 16_384);
/// With shorter tours than this, more clusters would gain little. One bell is still moved and sized
/// to the draws, down to the second number.
const SHORT_TOUR: f64 = 1.5;
const SHORTEST_TOUR: f64 = 1.25;
/// A round gains if it shortens tours by this factor, or changes log Z by that much.
const GAIN: (f64, f64) = (1.07, 0.1);
/// With a smaller share of effective draws than this, chains help to find the mass.
const FEW_DRAWS: f64 = 0.2;
/// One mode with no more clusters than this is still about a bell.
const FEW_CLUSTERS: usize = 4;
/// No draw may outweigh the mean by more, or it would become a cluster.
const MAX_WEIGHT: f64 = 20.0;
/// Fitting ends when the draws times the parameters, summed over the rounds, pass this: a few seconds.
const MOST_WORK: usize = 800_000_000;
/// Trajectories stick in a shape that takes more clusters than this, and up to that dimension a walk
/// does better there.
const INTRICATE: (usize, usize) = (64, 10);
/// A call of more operations than this is dear.
const DEAR: f64 = 2500.0;

/// Weights that sum to one, from their logarithms.
pub(super) fn normalised(log_weights: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let highest = log_weights.clone().fold(f64::MIN, f64::max);
    let weights: Vec<f64> = log_weights.map(|log_weight| exp(log_weight - highest)).collect();
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    crate::probe::algebra::scaled(weights, total.recip())
}

/// A kernel, and what some draws of its reference show.
pub(super) struct Round {
    /// It has the best c.
    pub(super) kernel: Trial,
    pub(super) constant: Constant,
    /// With log(w/c) as their marks.
    pub(super) draws: Chains,
    pub(super) weights: Vec<f64>,
    /// The same, with none so large that its draw would become a cluster.
    capped: Vec<f64>,
    /// How many draws of equal weight they are worth.
    effective: f64,
    /// Whether the target seems to be one skewed bell.
    pub(super) one_bell: bool,
    /// How many scouts it calls for.
    pub(super) scouts: usize,
}

impl Round {
    fn new(
        mut kernel: Trial,
        count: usize,
        one_bell: bool,
        probe: &mut Probe,
    ) -> Result<Self, Failure> {
        let mut draws = Chains::drawn(count, &kernel, probe)?;
        let Constant { log_c, mean_tour, log_z } =
            Constant::of(&draws.marks).ok_or(ChainError::NoScale)?;
        draws.marks.iter_mut().for_each(|mark| *mark -= log_c);
        let constant =
            Constant { log_c: log_c + kernel.log_c(), mean_tour, log_z: log_z + kernel.log_c() };
        kernel.set_log_c(constant.log_c);
        let few = mean_tour < SHORT_TOUR || (one_bell && is_dear(probe));
        let scouts = if few { 0 } else { (8 * parameters(probe)).clamp(256, 512) };
        let scouts = scouts.clamp(2 * LANES, 2 * crowd(count)).next_multiple_of(2 * LANES);
        let (weights, cap) = (normalised(draws.marks.iter().copied()), MAX_WEIGHT / count as f64);
        let capped = normalised(weights.iter().map(|weight| libm::log(weight.min(cap))));
        let effective = effective_size(weights.iter().copied());
        Ok(Self { kernel, constant, draws, weights, capped, effective, one_bell, scouts })
    }

    /// That of coordinate `i` under the target.
    fn kurtosis(&self, i: usize) -> f64 {
        let moment = |centre: f64, power| -> f64 {
            let weighed = self.draws.rows().zip(&self.weights).filter(|draw| *draw.1 > 0.0);
            weighed.map(|(row, weight)| weight * Real::powi(row[i] - centre, power)).sum()
        };
        let mean = moment(0.0, 1);
        moment(mean, 4) / moment(mean, 2).square()
    }

    /// Whether the draws are enough to improve a bell that is good already.
    fn can_sharpen(&self, probe: &Probe) -> bool {
        self.constant.mean_tour > SHORTEST_TOUR
            && self.draws.len() >= 3 * DRAWS.0 * parameters(probe)
    }

    /// Whether it is clearly better than the round `before`.
    fn gains(&self, before: Constant) -> bool {
        let Constant { mean_tour, log_z, .. } = self.constant;
        mean_tour * GAIN.0 < before.mean_tour || (log_z - before.log_z).abs() > GAIN.1
    }

    /// Gives the kernel moves of the right size, as far as the budget allows, from a first `guess`.
    fn size_moves(
        &mut self,
        sketch: &Sketch,
        members: &Chains,
        guess: &mut f64,
        probe: &mut Probe,
    ) -> Result<(), Failure> {
        if probe.left_of(SHARE) > 100.0 * 128.0 {
            if self.one_bell && sketch.fit.clusters.len() > 1 {
                // A trajectory that leaves its chart is rejected, so the parts of one bell share one.
                let whole = part(&sketch.whole.clusters[0].widened(1.1));
                self.kernel.moves = local(&[whole], sketch.fit.dof)?.moves;
            }
            let mut some =
                members.resized(crowd(self.draws.len()).min(if self.one_bell { 64 } else { 128 }));
            let gait = super::moves::plain_gait(probe.dimension);
            self.kernel.moves = self.kernel.sized(gait, *guess, &mut some, probe)?;
            *guess = self.kernel.moves.size;
        }
        Ok(())
    }

    /// Fits the `sketch` to the draws, to the finds, and to the `members` as far as the draws are few.
    fn refit(&self, sketch: &mut Sketch, members: &Chains, looks: &Looks, probe: &mut Probe) {
        let (finds, effective) = (&looks.finds, self.effective);
        let rest = if finds.is_empty() { 1.0 } else { 1.0 - TAILS };
        let share = rest * effective / (effective + 0.5 * members.len() as f64);
        let weighed =
            self.draws.rows().zip(self.capped.iter().copied()).filter(|draw| draw.1 > 1e-11);
        let mut sample: Vec<_> = weighed.map(|(row, weight)| (row, share * weight)).collect();
        let groups = finds.iter().chain(finds.last()).map(|find| (find, looks.share()));
        for (chains, weight) in groups.chain([(members, rest - share)]) {
            sample.extend(chains.rows().map(|row| (row, weight / chains.len() as f64)));
        }
        if self.one_bell && self.constant.mean_tour < SHORT_TOUR {
            sketch.fit.improve(&Cloud::new(probe.dimension, sample), 2);
        } else {
            sketch.refit(&sample, !finds.is_empty(), probe);
        }
    }
}

/// Those of one cluster.
fn parameters(probe: &Probe) -> usize {
    (probe.dimension + 1) * (probe.dimension + 2) / 2
}

/// The members that go with that many `draws`.
fn crowd(draws: usize) -> usize {
    (draws / 8).next_multiple_of(LANES).min(1024)
}

fn is_dear(probe: &Probe) -> bool {
    probe.budget.is_some() || probe.cost() > DEAR
}

/// With `hamiltonian`, a gradient is used for the moves even where a walk would do.
pub(crate) fn fit(
    found: &Found,
    region: &Region,
    hamiltonian: bool,
    probe: &mut Probe,
) -> Result<Fitted, Failure> {
    let (d, (mut sketch, mut members)) = (probe.dimension, sketch::first(found, region, probe)?);
    let funnel = found.has_funnel(region);
    let (mut looks, one_peak) = (Looks::new(funnel), found.heavy(NEGLIGIBLE).len() == 1 && !funnel);
    let (mut before, mut settled) = (None::<Constant>, members.len() == 0);
    let (mut size, mut work, mut rounds, mut bells_do) = (1.0, 0, 0, settled);
    let round = loop {
        let (clusters, rough) = (sketch.fit.clusters.len(), !looks.finds.is_empty());
        probe.has_gradient &= hamiltonian || !rough || clusters <= INTRICATE.0 || d > INTRICATE.1;
        // The first round may only have to confirm the bells.
        let fewest = if rounds == 0 { DRAWS.1 / 2 } else { DRAWS.1 };
        let wanted = (DRAWS.0 * parameters(probe) * clusters).clamp(fewest, DRAWS.2);
        let count = (wanted as f64).min(probe.left_of(SHARE) / 4.0).max(256.0) as usize;
        let one_bell = one_peak && !rough && clusters <= FEW_CLUSTERS;
        let guarded = one_bell && is_dear(probe) && !bells_do;
        let kernel = sketch.kernel(!(settled || bells_do) || rough, guarded)?;
        let mut round = Round::new(kernel, count, one_bell, probe)?;
        sketch.log_c = round.constant.log_c;
        if rounds == 0 {
            looks.mark_summit(&round);
        }
        let (missing, rng) =
            (crowd(count).saturating_sub(members.len()), &mut probe.streams.generator());
        members.append(round.draws.resampled(&round.capped, missing, rng));

        let short = round.constant.mean_tour < SHORT_TOUR;
        bells_do &= short && !rough;
        settled = (bells_do && !(one_bell && round.can_sharpen(probe)))
            || rough
            || before.is_some_and(|before| short || !round.gains(before));
        (before, rounds, work) =
            (Some(round.constant), rounds + 1, work + count * parameters(probe) * clusters);
        let last =
            rounds == MAX_ROUNDS || work > MOST_WORK || probe.left_of(SHARE) < 2.0 * count as f64;
        let few = round.effective < FEW_DRAWS * count as f64;
        if bells_do && !hamiltonian && (clusters > 1 || !probe.has_gradient) {
            // The moves only guard against long tours, so the cheapest will do.
            let typical = part(sketch.typical());
            let walk = Part { metric: typical.metric.scaled(walk_size(d))?, ..typical };
            round.kernel.moves = local(&[walk], sketch.fit.dof)?.with_moves(Gait::Walk, 1.0).moves;
        } else if settled || last || few {
            round.size_moves(&sketch, &members, &mut size, probe)?;
            let steps = Task::Steps(if round.kernel.moves.gait.gradients() == 0 {
                4 + d as u32
            } else {
                4
            });
            let calls = members.len() as u64 * most_calls(&round.kernel, steps);
            if !bells_do && (few || !one_bell) && (calls as f64) < probe.left_of(SHARE) / 4.0 {
                members.advance(&round.kernel, steps, probe)?;
            }
        }
        if (settled || last) && !looks.look((&round, &members), &mut sketch, last, probe)? {
            break round;
        }
        round.refit(&mut sketch, &members, &looks, probe);
    };
    // A budget that ends the fit before its first look leaves only a good fit to be trusted.
    let unseen = looks.due > 0 && looks.finds.is_empty() && round.constant.mean_tour > SHORT_TOUR;
    let Looks { mut finds, due, thin, missed, shoulder, .. } = looks;
    Ok(Fitted {
        kurtosis: (0..d).map(|i| round.kurtosis(i)).fold(0.0, f64::max),
        kernel: round.kernel,
        members,
        parts: sketch.fit.clusters.iter().map(part).collect(),
        mean_tour: round.constant.mean_tour,
        refits: finds.len() as u32,
        covered: due == 0,
        thin: if due == 0 && finds.is_empty() { thin } else { 1.0 },
        front: finds.pop().map(|find| (find, missed)),
        doubt: (shoulder || unseen || sketch.neglects_a_mode(probe)).then_some(Withheld::Neglected),
    })
}

#[test]
fn the_mixture_grows_down_a_funnel_and_leaves_a_bell_alone() {
    use crate::Density;
    use crate::probe::testing::{Target, cube, funnel, probe, squares};
    let fitted = |target: Target, seed| {
        let (mut region, mut probe) = (cube(3, 10.0), probe(target, 3, false, seed));
        let found = crate::search::search(&mut region, &mut probe).unwrap();
        fit(&found, &region, false, &mut probe).unwrap()
    };
    let bell = fitted(&|x| -squares(x), 1);
    assert!(bell.covered && bell.refits == 0 && bell.parts.len() == 1);
    // Below this typical point of the neck lies 0.1% of the mass.
    let neck = alloc::vec![-9.0, exp(-4.5), exp(-4.5)];
    for seed in 0..10 {
        let Fitted { kernel, covered, refits, .. } = fitted(&|x| funnel(x), seed);
        let teleport = kernel.jump.unwrap().teleport;
        let excess = funnel(&neck) - teleport.log_c() - teleport.reference().log_density(&neck);
        assert!(covered && refits > 0 && excess < super::scouts::HARMLESS, "{seed}: {excess}");
    }
}

#[test]
fn the_mixture_covers_a_light_but_wide_shoulder() {
    use crate::Density;
    use crate::probe::testing::{Target, bells, cube, probe, squares};
    let target: Target =
        &|x| bells(&x[..1], &[[0.99, 1.0, 0.0], [0.01, 10.0, 8.0]]) - 0.5 * squares(&x[1..]);
    for seed in 0..10 {
        let (mut region, mut probe) = (cube(3, 5.0), probe(target, 3, false, seed));
        let found = crate::search::search(&mut region, &mut probe).unwrap();
        let Fitted { kernel, doubt, .. } = fit(&found, &region, false, &mut probe).unwrap();
        let (far, teleport) = (alloc::vec![20.0, 0.0, 0.0], kernel.jump.unwrap().teleport);
        let excess = target(&far) - teleport.log_c() - teleport.reference().log_density(&far);
        assert!(doubt.is_none() && excess < super::scouts::HARMLESS / 2.0, "{seed}: {excess}");
    }
}
