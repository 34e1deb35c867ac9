//! From a box or a prior to a mixture that is close to the target.
//!
//! A population is tempered from the base to the target, moving by draws of a mixture fitted to it
//! and by random walks. Rounds of importance sampling then refit the mixture, and a hunt looks for
//! the modes that it lacks. Where the target is no mixture of bells, `tails` and `umbrella` go on.

mod tails;
mod umbrella;

use alloc::vec;
use alloc::vec::Vec;

use libm::{exp, sqrt};

use super::climb::Known;
use super::em::{Cloud, Cluster, Fit};
use super::growth::{Detail, effective_size, usable_dof};
use super::population::{Population, Powers, normalised};
use super::probe::{self, Failure, Probe, Streams};
use super::{FittedMixture, TuneError, findings};
use crate::density::Full;
use crate::density::scale::colour;
use crate::{Error, Mixture, Scalar, StudentT, Vector};

/// The shares of the planned calls for tempering, one hunt, one round and the pilot.
const TEMPERING: f64 = 0.42;
const HUNT: f64 = 0.16;
const ROUND: f64 = 0.085;
pub(super) const PILOT: f64 = 0.09;

/// A fit is rough if its largest importance weights exceed their mean by this factor.
const ROUGH: f64 = 2.6;
/// Modes are in pieces if they have this many clusters each.
const PIECES: usize = 3;
/// No draw may outweigh the mean by more, or it would become a cluster.
const MAX_WEIGHT: f64 = 20.0;
const MAX_ROUNDS: usize = 12;
const MAX_HUNTS: usize = 4;

/// Draws of a mixture, and its log-density at each.
type Jumps = (Population, Vec<f64>);

pub(super) struct Search<'a> {
    pub(super) probe: Probe<'a>,
    /// The calls to spend if all goes well.
    planned: f64,
    population: Population,
    pub(super) fit: Fit,
    /// The extent of the base, and of the population.
    base: Cluster,
    whole: Fit,
    /// The random walk's step, in units of a cluster's width.
    step: f64,
    log_z: f64,
    /// Whether the last round's draws fitted badly in places.
    uneven: bool,
    /// Whether the modes are far from bells, and so take several clusters each.
    in_pieces: bool,
    /// Clusters for where the tours of `fit` alone would be long.
    tails: Vec<Cluster>,
}

impl<'a> Search<'a> {
    /// Searches with about `planned` calls.
    pub(super) fn run(probe: Probe<'a>, planned: f64) -> Result<Self, Failure> {
        let mut search = Self::start(probe, planned)?;
        let stages = 4.0 + 1.3 * search.probe.dimension as f64;
        match search.temper([Powers::BASE, Powers::TARGET], TEMPERING * planned, stages) {
            Err(TuneError::Budget { .. }) if search.ran_away() => return Err(TuneError::Improper),
            outcome => outcome?,
        }
        search.settle(1)?;
        for _ in 0..MAX_HUNTS {
            let calls = (HUNT * planned).min(search.spare() - ROUND * planned);
            let known = Known { fit: &search.fit, log_z: search.log_z };
            let found = if calls > 0.1 * HUNT * planned {
                known.hunt((0.9 * calls) as usize, &mut search.probe)?
            } else {
                vec![]
            };
            if !search.adopt(found)? {
                break;
            }
        }
        search.settle(2)?;
        // Weights can look even while a whole tail is missing, but then the modes are in pieces.
        let modes = findings::modes(&search.fit, true, &mut Streams::new(0)).len();
        search.in_pieces = search.fit.clusters.len() >= PIECES * modes;
        if search.is_rough() {
            search.cover_tails(Population::default())?;
            search.extend_tails()?;
        }
        Ok(search)
    }

    /// Whether the target is no mixture of a few bells.
    pub(super) fn is_rough(&self) -> bool {
        self.uneven || self.in_pieces
    }

    /// Whether half of the population is over 300 of the base's widths away from it.
    fn ran_away(&self) -> bool {
        let far = self.population.rows().filter(|row| self.base.squared_distance(row) > 1e5);
        2 * far.count() > self.population.len()
    }

    /// The calls left beyond those that the pilot needs.
    fn spare(&self) -> f64 {
        self.probe.left() as f64 - PILOT * self.planned
    }

    /// 32 points spread over the target.
    pub(super) fn members<X: Vector<F>, F: Scalar>(&self) -> Vec<X> {
        self.population.thinned(32).rows().map(probe::to_vector).collect()
    }

    pub(super) fn affords_round(&self) -> bool {
        self.spare() >= ROUND * self.planned
    }

    /// Draws from the base until the population is full of points inside the support.
    fn start(mut probe: Probe<'a>, planned: f64) -> Result<Self, Failure> {
        let d = probe.dimension;
        let size = ((planned / (60.0 + 15.0 * d as f64)) as usize).min(1 << 16);
        if size < 10 * (d + 2) {
            return Err(TuneError::Budget { budget: probe.budget });
        }
        let (mut inside, mut base) = (Population::default(), None);
        while inside.len() < size / 4 && probe.calls + size as u64 <= probe.budget / 4 {
            let batch =
                Population::at(probe.problem.draw_base(size, &mut probe.streams), &mut probe)?;
            inside.extend(&batch, (0..size).filter(|&index| batch.log_target[index].is_finite()));
            base = base.or_else(|| Some(extent(&batch, d)));
        }
        let Some(base) = base.filter(|_| inside.len() > 0) else {
            return Err(TuneError::NoSupport { tried: probe.calls });
        };
        let fit = Fit { clusters: vec![base.clone()], dof: usable_dof(f64::MAX, d) };
        let population = inside.select((0..inside.len()).cycle().take(size));
        let whole = Fit { dof: 4.0, ..fit.clone() };
        let step = 2.0 / sqrt(d as f64);
        Ok(Self {
            probe,
            planned,
            population,
            fit,
            base,
            whole,
            step,
            log_z: f64::NAN,
            uneven: false,
            in_pieces: false,
            tails: Vec::new(),
        })
    }

    /// Takes the population along a path, in about that many stages and calls.
    fn temper(&mut self, path: [Powers; 2], calls: f64, stages: f64) -> Result<(), Failure> {
        let (mut beta, mut stages_left, end) = (0.0, stages, self.probe.calls as f64 + calls);
        while beta < 1.0 {
            let weights;
            (beta, weights) = self.population.cool(path, beta);
            let calls = (end - self.probe.calls as f64) / stages_left;
            stages_left = (stages_left - 1.0).max(3.0);
            self.stage(path[0].towards(path[1], beta), &weights, calls)?;
        }
        Ok(())
    }

    /// Fits the mixture to the weighted population, resamples that, and moves it with about `calls`.
    fn stage(&mut self, powers: Powers, weights: &[f64], calls: f64) -> Result<Jumps, Failure> {
        let (d, size) = (self.probe.dimension, self.population.len());
        let sample: Vec<_> = self.population.rows().zip(weights.iter().copied()).collect();
        self.whole.improve(&Cloud::new(d, sample.iter().copied()), 2);
        // Afresh, as the clusters of one stage need not suit the next.
        self.fit.clusters.clone_from(&self.whole.clusters);
        self.fit.grow(&sample, &self.base, Detail::COARSE, &mut self.probe.streams);
        self.population =
            self.population.resample(weights, size, &mut self.probe.streams.generator());
        let sweeps = ((calls / size as f64) as usize).clamp(2, 40);
        self.sweep(powers, sweeps.div_ceil(2).min(4), sweeps)
    }

    /// Moves the population `sweeps` times: first by `jumps` draws of the mixture, then by random
    /// walks.
    fn sweep(&mut self, powers: Powers, jumps: usize, sweeps: usize) -> Result<Jumps, Failure> {
        let (d, size) = (self.probe.dimension, self.population.len());
        // Light clusters need draws too, to be fitted well.
        let mixture = self
            .mixture::<Vec<f64>, f64>(&self.fit.evened(0.3))
            .map_err(|_| TuneError::Improper)?;
        let mut log_mixture = probe::log_densities(&mixture, &self.population.points, d);
        let (mut draws, mut log_draws) = (Population::default(), Vec::new());
        for _ in 0..jumps {
            let points = probe::draws(&mixture, &self.base.centre, size, &mut self.probe.streams);
            let at_draws = probe::log_densities(&mixture, &points, d);
            let proposals = Population::at(points, &mut self.probe)?;
            let rng = &mut self.probe.streams.generator();
            let moved =
                self.population.accept(&proposals, powers, |i| log_mixture[i] - at_draws[i], rng);
            for index in (0..size).filter(|&index| moved[index]) {
                log_mixture[index] = at_draws[index];
            }
            draws.extend(&proposals, 0..size);
            log_draws.extend(at_draws);
        }
        // Keeping a member's first shape is not quite reversible, which only a run must be.
        let cloud = Cloud::new(d, self.population.rows().map(|row| (row, 1.0)));
        let labels = self.fit.assign(&cloud, &mut self.probe.streams);
        for _ in jumps..sweeps {
            let shape = |index: usize| &self.fit.clusters[labels[index].0].shape;
            self.population.walk(shape, &mut self.step, powers, &mut self.probe)?;
        }
        Ok((draws, log_draws))
    }

    /// Refits the mixture to its own weighted draws and to the population, which random walks carry
    /// where those are too few. Returns the draws' effective number.
    pub(super) fn round(&mut self) -> Result<f64, Failure> {
        let size = self.population.len();
        let sweeps = ((ROUND * self.planned) as usize / size).clamp(2, 60);
        let jumps = (sweeps * 3 / 4).clamp(1, (32_768 / size).clamp(3, 12));
        let (draws, log_draws) = self.sweep(Powers::TARGET, jumps, sweeps)?;
        let (weights, log_z) =
            normalised(draws.log_target.iter().zip(&log_draws).map(|(p, q)| p - q));
        let large = weights.iter().filter(|&&weight| weight * draws.len() as f64 > ROUGH).count();
        (self.log_z, self.uneven) = (log_z, large > 2 + draws.len() / 4000);
        let effective = effective_size(weights.iter().copied());

        let share = effective / (effective + 0.5 * size as f64);
        let mut sample = capped(&draws, &weights);
        sample.iter_mut().for_each(|point| point.1 *= share);
        sample.extend(self.population.rows().map(|row| (row, (1.0 - share) / size as f64)));

        self.whole.improve(&Cloud::new(self.probe.dimension, sample.iter().copied()), 2);
        self.fit.choose_tails(&sample);
        self.fit.grow(&sample, &self.base, Detail::FINE, &mut self.probe.streams);
        Ok(effective)
    }

    /// Takes at least `least` rounds if it can, and more until the mass found stops changing.
    fn settle(&mut self, least: usize) -> Result<(), Failure> {
        let (mut history, first_log_z) = (Vec::new(), self.log_z);
        for round in 0..MAX_ROUNDS {
            if !self.affords_round() && self.log_z.is_finite() {
                break;
            }
            let (before, effective) = (self.log_z, self.round()?);
            let steady = before.is_nan() || (self.log_z - before).abs() < 0.1;
            if round + 1 >= least && steady && effective > 0.02 * self.population.len() as f64 {
                return Ok(());
            }
            history.push((self.log_z, self.whole.clusters[0].log_volume()));
            // Only an improper target gains mass round after round while its extent runs away.
            if let [.., (first, start), _, _, _, _, (last, end)] = history[..]
                && last > first + 3.0
                && (end - start).abs() > 10.0
            {
                return Err(TuneError::Improper);
            }
        }
        // A budget may pay for one round only, which then must not have multiplied the mass.
        let unsettled = history.len() > 1 || self.log_z > first_log_z + 1.0;
        if unsettled && self.ran_away() { Err(TuneError::Improper) } else { Ok(()) }
    }

    /// Adds clusters, if there are any, and fits them.
    fn adopt(&mut self, found: Vec<Cluster>) -> Result<bool, Failure> {
        let mass: f64 = found.iter().map(|cluster| cluster.weight).sum();
        self.fit.clusters.extend(found);
        self.fit.normalise();
        // A round or a second hunt for a sliver of the mass is not worth the calls.
        let worth = mass > 1e-3 && self.affords_round();
        if worth {
            self.round()?;
        }
        Ok(worth)
    }

    /// The reference. A rough fit gets heavier tails, and more weight on its light clusters.
    pub(super) fn reference<X: Vector<F>, F: Scalar>(&self) -> Result<FittedMixture<X, F>, Error> {
        let mut fit = self.fit.evened(if self.is_rough() { 0.3 } else { 0.05 });
        if self.is_rough() {
            fit.dof = fit.dof.min(usable_dof(4.0, self.probe.dimension));
        }
        let share = 0.4 / self.tails.iter().map(|cluster| cluster.weight).sum::<f64>();
        fit.clusters.extend(
            self.tails
                .iter()
                .map(|cluster| Cluster { weight: share * cluster.weight, ..cluster.clone() }),
        );
        fit.normalise();
        self.mixture(&fit)
    }

    /// `fit` and two wide components with heavy tails: one over the population and one over the base.
    fn mixture<X: Vector<F>, F: Scalar>(&self, fit: &Fit) -> Result<FittedMixture<X, F>, Error> {
        let Fit { clusters, dof } = fit;
        // Far heavier tails than the target's would only find where its code overflows.
        let wide_dof =
            if *dof <= 2.0 { 1.0 } else { usable_dof(4.0, self.probe.dimension).min(*dof) };
        let wide = self.whole.clusters[0].widened(1.5);
        let laws = clusters.iter().map(|cluster| (0.95 * cluster.weight, cluster, *dof));
        let laws = laws.chain([(0.035, &wide, wide_dof), (0.015, &self.base, wide_dof)]).map(
            |(weight, cluster, dof)| {
                let rows =
                    cluster.shape.whitening().iter().map(|row| probe::to_vector(row)).collect();
                let law = StudentT::with_scale(
                    probe::to_vector(&cluster.centre),
                    Full::from_whitening(rows),
                    F::lit(dof),
                );
                Ok((F::lit(weight), law?))
            },
        );
        Mixture::from_laws(laws.collect::<Result<Vec<_>, Error>>()?)
    }

    /// The random walk: the clusters' mean shape and width, sized on the population with `calls`.
    pub(super) fn walk(&mut self, calls: usize) -> Result<Cluster, Failure> {
        let d = self.probe.dimension;
        let heaviest = self.fit.clusters.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
        let mut mean =
            Fit { clusters: heaviest.into_iter().cloned().collect(), dof: f64::INFINITY };
        mean.clusters[0].centre.fill(0.0);
        let log_volume: f64 =
            self.fit.clusters.iter().map(|cluster| cluster.weight * cluster.log_volume()).sum();
        // These points have the covariance of their cluster, at the mean volume.
        let mut axes = Vec::new();
        for cluster in &self.fit.clusters {
            let length = sqrt(d as f64) * exp((log_volume - cluster.log_volume()) / d as f64);
            for (axis, sign) in (0..d).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
                let mut point = vec![0.0; d];
                point[axis] = sign * length;
                colour(&cluster.shape, &mut point);
                axes.push((point, cluster.weight));
            }
        }
        mean.improve(&Cloud::new(d, axes.iter().map(|(point, weight)| (&point[..], *weight))), 4);

        const SWEEPS: usize = 8;
        let count = (calls / SWEEPS).clamp(1, self.population.len().min(1024));
        let (mut walkers, mut step) = (self.population.thinned(count), self.step);
        for _ in 0..SWEEPS {
            walkers.walk(
                |_| &mean.clusters[0].shape,
                &mut step,
                Powers::TARGET,
                &mut self.probe,
            )?;
        }
        Ok(mean.clusters[0].widened(step))
    }
}

/// The draws that matter, with `weights` that sum to one again after the largest are cut.
fn capped<'a>(draws: &'a Population, weights: &[f64]) -> Vec<(&'a [f64], f64)> {
    let cap = MAX_WEIGHT / draws.len() as f64;
    let total: f64 = weights.iter().map(|weight| weight.min(cap)).sum();
    let weighted = draws.rows().zip(weights).filter(|draw| *draw.1 > 1e-9 * cap);
    weighted.map(|(row, weight)| (row, weight.min(cap) / total)).collect()
}

/// A cluster over the points, from quantiles, which a prior with no variance also has.
fn extent(points: &Population, dimension: usize) -> Cluster {
    let axis = |axis: usize| {
        let mut values: Vec<f64> = points.rows().map(|row| row[axis]).collect();
        values.sort_by(f64::total_cmp);
        let [low, middle, high] = [1, 5, 9].map(|tenth| values[values.len() * tenth / 10]);
        (middle, 0.4 * (high - low))
    };
    let (centre, scales): (Vec<_>, Vec<_>) = (0..dimension).map(axis).unzip();
    Cluster::diagonal(centre, &scales)
}
