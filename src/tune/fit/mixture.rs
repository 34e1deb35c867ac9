//! A reference in a few dimensions: a mixture with as many components as the target needs.
//!
//! Each round weighs draws of the mixture, and fits it to them again. Once that gains nothing, scouts
//! look for long tours. Every place where they found some stays in the sample, so that the mixture
//! grows along all tails at once.

use alloc::vec;
use alloc::vec::Vec;

use libm::exp;

use super::em::{Cloud, Cluster, Fit};
use super::growth::{effective_size, usable_dof};
use super::metric::centre_and_spread;
use super::{Fitted, Part, local, seeds, with_teleport};
use crate::ChainError;
use crate::density::Metric;
use crate::kernel::fitted::moves::walk_size;
use crate::real::LANES;
use crate::tune::Gait;
use crate::tune::algebra::median;
use crate::tune::chains::{Chains, Task, Trial, most_calls};
use crate::tune::constant::Constant;
use crate::tune::probe::{Failure, Probe};
use crate::tune::region::Region;
use crate::tune::scouts::{self, WEIGH};
use crate::tune::search::{Found, NEGLIGIBLE};

/// Beyond this dimension a split needs too many draws.
pub(in crate::tune) const MAX_DIMENSION: usize = 32;
/// The share of a budget at which fitting ends.
const SHARE: f64 = 0.75;
const MAX_ROUNDS: u32 = 40;
/// The most peaks whose bells are so bad that they get a warm-up.
const MAX_WARM_UPS: usize = 8;
/// The draws in a round for each parameter of the mixture, and the fewest and the most.
const DRAWS: (usize, usize, usize) = (8, 2048, 16_384);
/// With shorter tours than this, a better fit would gain little.
const SHORT_TOUR: f64 = 1.5;
/// A round gains if it shortens tours by this factor, or changes log Z by that much.
const GAIN: (f64, f64) = (1.07, 0.1);
/// With a smaller share of effective draws than this, chains help to find the mass.
const FEW_DRAWS: f64 = 0.2;
/// One mode with no more clusters than this is still about a bell.
const FEW_CLUSTERS: usize = 4;
/// No draw may outweigh the mean by more, or it would become a cluster.
const MAX_WEIGHT: f64 = 20.0;
/// The share of the sample that the scouts' finds have.
const TAILS: f64 = 0.35;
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
/// Fitting ends when the draws times the parameters, summed over the rounds, pass this: a few seconds.
const MOST_WORK: usize = 800_000_000;
/// Trajectories stick in a shape that takes more clusters than this, and up to that dimension a walk
/// does better there.
const INTRICATE: (usize, usize) = (64, 10);
/// The most degrees of freedom once tours have been long, with one more for each coordinate.
const HEAVY_TAILS: f64 = 2.0;
/// The share of the reference that covers the whole target with heavy tails, and how much wider it is.
/// The second covers the tails of a skewed bell, which spares a dear target the trajectories.
const GUARDS: [(f64, f64); 2] = [(0.035, 1.5), (0.15, 2.2)];
/// A call of more operations than this is dear.
const DEAR: f64 = 2500.0;
/// The share that covers the region.
const REGION: f64 = 0.015;
/// The share of the mass that is spread evenly over the clusters, once tours are short and before.
const EVEN: [f64; 2] = [0.05, 0.2];

/// Weights that sum to one, from their logarithms.
fn normalised(log_weights: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let highest = log_weights.clone().fold(f64::MIN, f64::max);
    let weights: Vec<f64> = log_weights.map(|log_weight| exp(log_weight - highest)).collect();
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    crate::tune::algebra::scaled(weights, total.recip())
}

fn part(cluster: &Cluster) -> Part {
    let Cluster { weight, centre, shape } = cluster.clone();
    Part { weight, centre, metric: Metric::Dense(shape) }
}

/// The mixture so far.
struct Sketch {
    fit: Fit,
    /// One cluster over the target, and one over the region.
    whole: Fit,
    region: Cluster,
    log_c: f64,
}

impl Sketch {
    /// P₂ with this mixture, with that share of its mass spread `even`ly, and one of the [`GUARDS`].
    fn kernel(&self, even: f64, (share, factor): (f64, f64)) -> Result<Trial, Failure> {
        let Fit { clusters, dof } = self.fit.evened(even);
        // Far heavier tails than the target's would only find where its code overflows.
        let wide_dof =
            if dof <= 2.0 { 1.0 } else { usable_dof(4.0, self.region.centre.len()).min(dof) };
        let wide = [(share, &self.whole.clusters[0].widened(factor)), (REGION, &self.region)];
        let wide = wide.map(|(weight, cluster)| Part { weight, ..part(cluster) });
        let parts: Vec<_> = clusters.iter().map(part).collect();
        with_teleport((&parts, dof), (&wide, wide_dof), self.log_c)
    }

    /// The cluster in the middle of the mass by its volume, whose shape suits most of the others.
    fn typical(&self) -> &Cluster {
        let mut sorted: Vec<_> = self.fit.clusters.iter().map(|it| (it.log_volume(), it)).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut rest = 0.5;
        let middle = sorted.into_iter().find(|(_, cluster)| {
            rest -= cluster.weight;
            rest <= 0.0
        });
        middle.map_or(&self.fit.clusters[0], |middle| middle.1)
    }

    /// Adds clusters of their own for the places that scouts have `found`, with this `share` of the mass.
    fn extend(&mut self, found: &Chains, share: f64, probe: &mut Probe) {
        let d = probe.dimension;
        let sample: Vec<_> = found.rows().map(|row| (row, 1.0 / found.len() as f64)).collect();
        let axis = |i: usize| {
            let (centre, spread) = centre_and_spread(found.rows().map(|row| row[i]).collect());
            (centre, spread.max(1e-12 * self.region.centre[i].abs()).max(f64::MIN_POSITIVE.sqrt()))
        };
        let (centre, spreads): (_, Vec<f64>) = (0..d).map(axis).unzip();
        let mut own = Fit {
            clusters: vec![Cluster::diagonal(centre, &spreads)],
            dof: usable_dof(HEAVY_TAILS + d as f64, d),
        };
        own.grow(&sample, &self.region, &mut probe.streams);
        self.fit
            .clusters
            .extend(own.clusters.into_iter().map(|it| Cluster { weight: share * it.weight, ..it }));
        self.fit.normalise();
    }

    /// The tails of a `rough` target are heavy in any case.
    fn refit(&mut self, sample: &[(&[f64], f64)], rough: bool, probe: &mut Probe) {
        let d = probe.dimension;
        self.whole.improve(&Cloud::new(d, sample.iter().copied()), 2);
        if !rough || self.fit.clusters.len() < 16 {
            self.fit.choose_tails(sample);
        }
        if rough {
            self.fit.dof = self.fit.dof.min(usable_dof(HEAVY_TAILS + d as f64, d));
        }
        self.fit.grow(sample, &self.region, &mut probe.streams);
    }
}

/// The first mixture: the bells of the peaks, and clusters from chains where those are bad. It comes
/// with those chains.
fn first(found: &Found, region: &Region, probe: &mut Probe) -> Result<(Sketch, Chains), Failure> {
    let (d, wide) = (probe.dimension, Cluster::diagonal(region.centre.clone(), &region.scales));
    let (mut fit, heavy) = (found.fit(usable_dof(f64::MAX, d)), found.heavy(NEGLIGIBLE / 2.0));
    let heavy = &heavy[..heavy.len().min(8 * MAX_WARM_UPS)];
    let bells: Vec<_> = heavy.iter().filter_map(|peak| found.atlas.bell(peak)).collect();
    let bad = |(peaks, misfit): &(&[_], f64)| {
        *misfit > 2.0 + 0.5 * d as f64 || found.atlas.ridge(&peaks[0]).is_some()
    };
    let bad = heavy.chunks(1).zip(seeds::misfits(&bells, probe)?).filter(bad).map(|pair| pair.0);
    let groups = [&found.singular[..]]
        .into_iter()
        .filter(|peaks| !peaks.is_empty())
        .chain(bad.take(MAX_WARM_UPS));

    let mut members = Chains::default();
    for peaks in groups {
        // A warm-up takes some ten windows.
        let calls = 10 * 1000 * seeds::method(probe).thinning(d).max(5);
        if !fit.clusters.is_empty() && f64::from(calls) > probe.left_of(SHARE) {
            break;
        }
        let warm = seeds::warm(peaks, false, (found, region), probe)?;
        let sample: Vec<_> =
            warm.draws.rows().map(|row| (row, 1.0 / warm.draws.len() as f64)).collect();
        let mut own = Fit {
            clusters: vec![Cluster::diagonal(warm.shape.centre, &warm.shape.spreads)],
            dof: fit.dof,
        };
        own.improve(&Cloud::new(d, sample.iter().copied()), 4);
        fit.clusters.extend(own.clusters);
        members.append(warm.chains);
    }
    if fit.clusters.is_empty() {
        return Err(ChainError::NoScale);
    }
    fit.normalise();

    // These points have about the covariance of the mixture.
    let mut points = Vec::new();
    for (cluster, k) in
        fit.clusters.iter().flat_map(|cluster| (0..2 * d).map(move |k| (cluster, k)))
    {
        let mut point = vec![0.0; d];
        point[k / 2] = [-1.0, 1.0][k % 2] * libm::sqrt(d as f64);
        crate::density::scale::colour_around(&cluster.shape, &mut point, &cluster.centre);
        points.push((point, cluster.weight));
    }
    let heaviest = fit.clusters.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
    let mut whole = Fit { clusters: heaviest.into_iter().cloned().collect(), dof: f64::INFINITY };
    whole.improve(&Cloud::new(d, points.iter().map(|(point, weight)| (&point[..], *weight))), 2);
    whole.dof = 4.0;
    let log_c = members.values.iter().copied().fold(found.log_z(), f64::max);
    Ok((Sketch { fit, whole, region: wide, log_c }, members))
}

/// Draws of a kernel's reference with log(w/c) as their marks, for the best c, which it then has.
fn weigh(
    kernel: &mut Trial,
    count: usize,
    probe: &mut Probe,
) -> Result<(Chains, Option<Constant>), Failure> {
    let (mut draws, before) = (Chains::drawn(count, kernel, probe)?, kernel.log_c());
    let Some(mut constant) = Constant::of(&draws.marks) else { return Ok((draws, None)) };
    draws.marks.iter_mut().for_each(|mark| *mark -= constant.log_c);
    (constant.log_c, constant.log_z) = (constant.log_c + before, constant.log_z + before);
    kernel.set_log_c(constant.log_c);
    Ok((draws, Some(constant)))
}

/// The mass that an `old` kernel neglected, by the `weights` of some `draws`.
fn neglected(
    old: &Trial,
    draws: &Chains,
    weights: &[f64],
    probe: &mut Probe,
) -> Result<f64, Failure> {
    let inside: Vec<usize> = (0..draws.len()).filter(|&index| weights[index] > 0.0).collect();
    let mut draws = draws.select(inside.iter().copied());
    draws.advance(old, WEIGH, probe)?;
    Ok(inside
        .iter()
        .zip(draws.marks)
        .filter(|pair| pair.1 > NEGLECTED)
        .map(|pair| weights[*pair.0])
        .sum())
}

/// With `hamiltonian`, a gradient is used for the moves even where a walk would do.
pub(in crate::tune) fn fit(
    found: &Found,
    region: &Region,
    hamiltonian: bool,
    probe: &mut Probe,
) -> Result<Fitted, Failure> {
    let (d, (mut sketch, mut members)) = (probe.dimension, first(found, region, probe)?);
    let parameters = (d + 1) * (d + 2) / 2;
    let (mut finds, mut scouted) = (Vec::<Chains>::new(), None::<(Trial, f64)>);
    let (mut before, mut size) = (None::<Constant>, 1.0);
    let (mut looks_due, mut missed, mut settled) = (1, 0.0, members.len() == 0);
    let (mut work, mut thin) = (0, 1.0);
    let one_peak = found.heavy(NEGLIGIBLE).len() == 1 && !found.has_funnel(region);
    let dear = probe.budget.is_some() || probe.cost() > DEAR;
    for round in 1.. {
        let intricate = !finds.is_empty() && sketch.fit.clusters.len() > INTRICATE.0;
        probe.has_gradient &= hamiltonian || !intricate || d > INTRICATE.1;
        let wanted = (DRAWS.0 * parameters * sketch.fit.clusters.len()).clamp(DRAWS.1, DRAWS.2);
        let count = (wanted as f64).min(probe.left_of(SHARE) / 4.0).max(256.0) as usize;
        let one_bell = one_peak && finds.is_empty() && sketch.fit.clusters.len() <= FEW_CLUSTERS;
        let guard = GUARDS[usize::from(one_bell && dear && round > 1)];
        let mut kernel = sketch.kernel(EVEN[usize::from(!settled || !finds.is_empty())], guard)?;
        let (draws, constant) = weigh(&mut kernel, count, probe)?;
        let constant = constant.ok_or(ChainError::NoScale)?;
        let weights = normalised(draws.marks.iter().copied());
        sketch.log_c = constant.log_c;

        // Members that follow the target carry the fit where the draws are too few.
        let (crowd, rng) =
            ((count / 8).next_multiple_of(LANES).min(1024), &mut probe.streams.generator());
        let cap = MAX_WEIGHT / count as f64;
        let capped = normalised(weights.iter().map(|weight| libm::log(weight.min(cap))));
        members.append(draws.resampled(&capped, crowd.saturating_sub(members.len()), rng));
        let gains = |before: Constant| {
            constant.mean_tour * GAIN.0 < before.mean_tour
                || (constant.log_z - before.log_z).abs() > GAIN.1
        };
        let (short, effective) =
            (constant.mean_tour < SHORT_TOUR, effective_size(weights.iter().copied()));
        let bells_do = short && round == 1 && settled;
        settled = bells_do
            || (short && round > 1)
            || !finds.is_empty()
            || before.is_some_and(|before| !gains(before));
        before = Some(constant);
        work += count * parameters * sketch.fit.clusters.len();
        let mut last =
            round == MAX_ROUNDS || work > MOST_WORK || probe.left_of(SHARE) < 2.0 * count as f64;
        let moving = settled || last || effective < FEW_DRAWS * count as f64;
        if bells_do && !hamiltonian && (sketch.fit.clusters.len() > 1 || !probe.has_gradient) {
            // The moves only guard against long tours, so the cheapest will do.
            let walk = Part {
                metric: part(sketch.typical()).metric.scaled(walk_size(d))?,
                ..part(sketch.typical())
            };
            kernel.moves = local(&[walk], sketch.fit.dof)?.with_moves(Gait::Walk, 1.0).moves;
        } else if moving && probe.left_of(SHARE) > 100.0 * 128.0 {
            if one_bell && sketch.fit.clusters.len() > 1 {
                // A trajectory that leaves its chart is rejected, so a few parts of one bell share one.
                kernel.moves =
                    local(&[part(&sketch.whole.clusters[0].widened(1.1))], sketch.fit.dof)?.moves;
            }
            kernel.moves = kernel.sized(
                super::plain_gait(d),
                size,
                &mut members.resized(128.min(crowd)),
                probe,
            )?;
            size = kernel.moves.size;
        }
        let steps = Task::Steps(if kernel.moves.gait.gradients() == 0 { 4 + d as u32 } else { 4 });
        let calls = members.len() as u64 * most_calls(&kernel, steps);
        if moving && !bells_do && (calls as f64) < probe.left_of(SHARE) / 4.0 {
            members.advance(&kernel, steps, probe)?;
        }

        if let Some((old, stuck)) = scouted.take() {
            missed = stuck * neglected(&old, &draws, &weights, probe)?;
            // The draws show that mass only if the mixture now reaches it.
            let mut found =
                finds.last().map_or_else(Chains::default, |found| found.resized(2 * LANES));
            found.advance(&kernel, WEIGH, probe)?;
            let negligible = missed < NEGLIGIBLE_MASS && median(found.marks) < scouts::HARMLESS;
            // After a find that mattered, one look that finds nothing is not believed.
            looks_due = if negligible { looks_due - 1 } else { 2 };
        }
        let mut shoulder = Chains::default();
        if settled || last {
            shoulder = scouts::shoulders(&kernel, sketch.typical(), probe)?;
            looks_due = looks_due.max(u32::from(shoulder.len() > 0));
        }
        if shoulder.len() > 0 && !last {
            // A few moves give the points the breadth of the target there.
            let mut found = shoulder.resized(4 * LANES);
            let spread = Task::Tilted { moves: 4 + 2 * d as u32, power: 1.0, cap: 0.0 };
            last = (found.len() as u64 * most_calls(&kernel, spread)) as f64 > probe.left_of(SHARE);
            if !last {
                found.advance(&kernel, spread, probe)?;
                sketch.extend(&found, TAILS / (finds.len() + 1) as f64, probe);
                finds.push(found);
            }
        } else if settled && looks_due > 0 && !last {
            let tilted =
                draws.marks.iter().map(|mark| mark + (scouts::POWER - 1.0) * mark.min(scouts::CAP));
            let number = if short || (one_bell && dear) {
                2 * LANES
            } else {
                (8 * parameters).clamp(256, 512)
            };
            let number = number.min(2 * crowd).next_multiple_of(2 * LANES);
            let mut scouts = draws.resampled(&normalised(tilted), number / 8, rng);
            // The way to a thin tail leads through the outermost clusters, where φ is far above π.
            let outer = draws
                .marks
                .iter()
                .map(|&mark| if mark > -scouts::CAP { -mark } else { f64::NEG_INFINITY });
            scouts.append(draws.resampled(&normalised(outer), 3 * number / 8, rng));
            scouts.append(
                finds.last().map_or_else(Chains::default, |front| front.resized(3 * number / 8)),
            );
            scouts.append(members.resized(number - scouts.len()));

            let steps = LONG * scouts::usual_tour(&kernel, constant.mean_tour, d);
            // Few find the way into a funnel, so with any sign of one, one that sticks is enough.
            let few = if probe.has_gradient && finds.is_empty() && !found.has_funnel(region) {
                STRAGGLERS
            } else {
                0.0
            };
            match scouts::send(scouts, (&kernel, steps, few), SHARE + 0.05, probe)? {
                None => last = true,
                Some(tails)
                    if tails.stuck <= few && !(finds.is_empty() && tails.reached > MOSTLY) =>
                {
                    (looks_due, thin) =
                        (looks_due - 1, if tails.shallow && one_bell { 0.0 } else { tails.reached })
                }
                Some(tails) => {
                    sketch.extend(&tails.thin, TAILS / (finds.len() + 1) as f64, probe);
                    finds.push(tails.thin);
                    scouted = Some((kernel.clone(), tails.stuck / tails.reached));
                }
            }
        }
        if looks_due == 0 || last {
            let (parts, refits) =
                (sketch.fit.clusters.iter().map(part).collect(), finds.len() as u32);
            let (mean_tour, covered) = (constant.mean_tour, looks_due == 0);
            return Ok(Fitted {
                kernel,
                members,
                parts,
                mean_tour,
                refits,
                covered,
                thin: if covered && refits == 0 { thin } else { 1.0 },
                front: finds.pop().map(|found| (found, missed)),
                doubt: (shoulder.len() > 0).then_some(crate::Withheld::Neglected),
            });
        }

        let rest = if finds.is_empty() { 1.0 } else { 1.0 - TAILS };
        let share = rest * effective / (effective + 0.5 * members.len() as f64);
        let weighed = draws.rows().zip(capped).filter(|draw| draw.1 > 1e-9 * cap);
        let mut sample: Vec<_> = weighed.map(|(row, weight)| (row, share * weight)).collect();
        // The latest find counts twice, since the mixture has yet to reach it.
        let groups =
            finds.iter().chain(finds.last()).map(|find| (find, TAILS / (finds.len() + 1) as f64));
        for (chains, weight) in groups.chain([(&members, rest - share)]) {
            sample.extend(chains.rows().map(|row| (row, weight / chains.len() as f64)));
        }
        sketch.refit(&sample, !finds.is_empty(), probe);
    }
    unreachable!("the last round returns")
}

#[test]
fn the_mixture_grows_down_a_funnel_and_leaves_a_bell_alone() {
    use crate::tune::testing::{Target, cube, funnel, probe, squares};
    let fitted = |target: Target| {
        let (mut region, mut probe) = (cube(3, 10.0), probe(target, 3, false, 1));
        fit(
            &crate::tune::search::search(&mut region, &mut probe).unwrap(),
            &region,
            false,
            &mut probe,
        )
        .unwrap()
    };
    let (bell, funnel) = (fitted(&|x| -squares(x)), fitted(&|x| funnel(x)));
    assert!(bell.covered && bell.refits == 0 && bell.parts.len() == 1);
    // Below −9 lies 0.1% of the mass.
    assert!(funnel.covered && funnel.parts.iter().any(|part| part.centre[0] < -9.0));
}

#[test]
fn the_mixture_covers_a_light_but_wide_shoulder() {
    use crate::Density;
    use crate::tune::testing::{Target, bells, cube, probe, squares};
    let target: Target =
        &|x| bells(&x[..1], &[[0.99, 1.0, 0.0], [0.01, 10.0, 8.0]]) - 0.5 * squares(&x[1..]);
    for seed in 0..10 {
        let (mut region, mut probe) = (cube(3, 5.0), probe(target, 3, false, seed));
        let found = crate::tune::search::search(&mut region, &mut probe).unwrap();
        let Fitted { kernel, doubt, .. } = fit(&found, &region, false, &mut probe).unwrap();
        let (far, teleport) = (vec![20.0, 0.0, 0.0], kernel.jump.unwrap().teleport);
        let excess = target(&far) - teleport.log_c() - teleport.reference().log_density(&far);
        assert!(doubt.is_none() && excess < scouts::HARMLESS / 2.0, "{seed}: {excess}");
    }
}
