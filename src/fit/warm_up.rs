//! Chains that learn the shape of one mode as they go.
//!
//! They run in windows, and after each the metric is fitted to their draws, until it settles.

use alloc::vec;
use alloc::vec::Vec;

use super::metric::Shape;
use super::{Part, local};
use crate::density::Metric;
use crate::density::scale::{colour, colour_transposed, squared_distance};
use crate::kernel::StepCounts;
use crate::kernel::fitted::moves::Gait;
use crate::probe::algebra::{add_multiple, centre_and_spread, dot, median};
use crate::probe::chains::{Chains, Controller};
use crate::probe::{Failure, Probe, algebra};
use crate::{ChainError, Real};

pub(crate) const CHAINS: usize = 64;
/// The draws of each chain in a short window, and in the two that finish a warm-up: by a walk, and
/// with gradients, which tell more.
const SHORT_WINDOW: usize = 12;
const LAST_WINDOWS: [[usize; 2]; 2] = [[24, 48], [13, 24]];
const MAX_SHORT_WINDOWS: usize = 32;
/// A width that changes by less than this factor in a window has settled.
const SETTLED: f64 = 1.4;
/// So has a mean that moves by less than this many standard deviations.
const DRIFT: f64 = 0.75;
/// Draws that spread over this many of the region's scales, and go on, show an improper target.
const RUNAWAY: f64 = 1e9;
/// The fewest chains that count as a group. Fewer may be strays in a heavy tail.
const MIN_GROUP: usize = 4;
/// A chain is stuck if its squared jumps sum to less than this share of the median.
const STUCK: f64 = 0.05;
/// Windows stop growing when the variance of log w is below this, or not below that share of the last.
const SHARP: f64 = 2.0;
const SHARPER: f64 = 0.8;
/// The most coordinates in the draws of such a window, and the most operations for them.
const MAX_WINDOW: usize = 1 << 22;
const MOST: f64 = 2e10;
/// The length of a trajectory in standard deviations: a normal's draws are then nearly independent.
const TRAJECTORY: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Method {
    Walk,
    Mala,
    Hmc,
}

impl Method {
    /// The best acceptance rate. It lies above the textbooks' since the shrunken steps of the
    /// default jitter are mostly accepted.
    pub(crate) fn acceptance(self) -> f64 {
        match self {
            Self::Walk => 0.33,
            Self::Mala => 0.62,
            Self::Hmc => 0.8,
        }
    }

    /// The steps between two draws, about what a well-tuned kernel needs to forget a point.
    pub(crate) fn thinning(self, dimension: usize) -> u32 {
        match self {
            Self::Walk => 4 + 2 * dimension as u32,
            Self::Mala => (3.0 + 2.0 * libm::cbrt(dimension as f64)) as u32,
            Self::Hmc => 1,
        }
    }
}

/// Which metric a warm-up uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Diagonal,
    Dense,
    /// With the correlations, where they repay their cost in a step.
    Thrifty,
    /// With all that are found, as a reference needs.
    Exact,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    pub(crate) method: Method,
    pub(crate) acceptance: f64,
    pub(crate) form: Form,
    /// Whether chains that are stuck, as in a funnel, are moved to the others.
    pub(crate) rescues: bool,
}

/// A warm-up, as far as it has come.
pub(crate) struct Warm {
    recipe: Recipe,
    pub(crate) chains: Chains,
    /// Those of the last window.
    pub(crate) draws: Chains,
    pub(crate) shape: Shape,
    pub(crate) metric: Metric,
    pub(crate) size: f64,
    /// The length of a trajectory, and the most steps in it.
    trajectory: (f64, u32),
    /// The median log-density in the last window.
    level: f64,
    /// The variance of log w in it, where φ is the normal law of the window before.
    misfit: f64,
    /// Whether the means, the widths and the log-densities have stopped changing.
    pub(crate) settled: bool,
    /// Whether the chains form groups that never met, in separate modes.
    pub(crate) apart: bool,
}

/// Whether the chains that made some successive `draws` form groups that never met.
fn is_split(draws: &Chains, dimension: usize) -> bool {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); CHAINS * dimension];
    for all in draws.points.chunks(ranges.len()) {
        ranges
            .iter_mut()
            .zip(all)
            .for_each(|(range, &x)| *range = (x.min(range.0), x.max(range.1)));
    }
    (0..dimension).any(|i| has_gap(ranges.iter().skip(i).step_by(dimension).copied().collect()))
}

/// Whether a gap parts two groups among the chains' `ranges` of one coordinate.
fn has_gap(mut ranges: Vec<(f64, f64)>) -> bool {
    ranges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut reach = f64::NEG_INFINITY;
    ranges.iter().enumerate().any(|(below, &(low, high))| {
        let gap = low > reach;
        reach = reach.max(high);
        gap && below.min(CHAINS - below) >= MIN_GROUP
    })
}

impl Warm {
    /// The leapfrog steps follow the step size, since the acceptance rate depends on the length too.
    pub(crate) fn gait(&self, size: f64) -> Gait {
        let (length, most) = self.trajectory;
        match self.recipe.method {
            Method::Walk => Gait::Walk,
            Method::Mala => Gait::Leapfrog(1),
            Method::Hmc => Gait::Leapfrog((libm::round(length / size) as u32).clamp(1, most)),
        }
    }

    /// Finds the step size, in that many `more` rounds than a rough one takes. Then takes that many
    /// `draws` of each chain, and returns what the chains did for them.
    fn sample(
        &mut self,
        more: u32,
        draws: usize,
        probe: &mut Probe,
    ) -> Result<StepCounts, Failure> {
        let part =
            Part { weight: 1.0, centre: self.shape.centre.clone(), metric: self.metric.clone() };
        let (base, mut chains) = (local(&[part], 1.0)?, core::mem::take(&mut self.chains));
        let kernel = |size| base.with_moves(self.gait(size), size);
        let (goal, steps) = (self.recipe.acceptance, self.recipe.method.thinning(probe.dimension));
        let controller = Controller { kernel: &kernel, goal, largest: 1e3, steps };
        let (mut size, mut all, mut counts) = (self.size, Chains::default(), StepCounts::default());
        controller.search(&mut size, more, &mut chains, probe)?;
        for _ in 0..draws {
            counts += controller.round(&mut size, 0.5, &mut chains, probe)?.1;
            all.append(chains.clone());
        }
        (self.size, self.chains, self.draws) = (size, chains, all);
        Ok(counts)
    }

    /// Fits the metric to that many `draws` of each chain, and returns the largest factor by which a
    /// width changed.
    fn window(&mut self, draws: usize, probe: &mut Probe) -> Result<f64, Failure> {
        let (counts, d) = (self.sample(0, draws, probe)?, probe.dimension);
        let gradients = (self.recipe.method != Method::Walk).then_some(&self.draws.gradients[..]);
        // Early on, chains may only be on their way.
        self.apart = draws > SHORT_WINDOW && is_split(&self.draws, d);
        let before = self.shape.centre.clone();
        let change = self.shape.update(&self.draws.points, gradients).ok_or(ChainError::NoScale)?;
        // In many dimensions chains can crawl along a ridge with hardly a change in the log-density. A walk's
        // means cannot show that, since strays move them.
        let Shape { centre, spreads, .. } = &self.shape;
        let drifts = self.recipe.method != Method::Walk
            && (0..d).any(|i| (centre[i] - before[i]).abs() > DRIFT * spreads[i]);
        let (level, spread) = centre_and_spread(self.draws.values.clone());
        self.settled = change < SETTLED && !drifts && (level - self.level).abs() <= spread / 2.0;
        self.level = level;

        let whole =
            self.shape.metric(self.recipe.form == Form::Dense).ok_or(ChainError::NoScale)?;
        let gain = if self.recipe.method == Method::Hmc {
            libm::sqrt(self.shape.gain())
        } else {
            self.shape.gain()
        };
        let correlated = match self.recipe.form {
            // The rest of a step takes some ten operations for each coordinate.
            Form::Thrifty => gain > 1.1 + whole.operations() as f64 / (10 * d) as f64,
            form => form != Form::Diagonal,
        };
        self.metric =
            if correlated { whole } else { self.shape.diagonal().ok_or(ChainError::NoScale)? };
        if change < 2.0 {
            // Trajectories that leave the support do so at any step size: more steps would not help.
            let blocked = counts.divergences * 2 > counts.proposed - counts.accepted;
            let steps = self.gait(self.size).gradients();
            let width = if correlated { 1.0 } else { libm::sqrt(self.shape.elongation) };
            self.trajectory =
                (TRAJECTORY * width, if blocked { steps.max(16) } else { (4 * steps).min(256) });
        }
        Ok(change)
    }

    /// Moves the chains that hardly moved in the last window to where others stand, and says whether
    /// there were any.
    fn rescue(&mut self) -> bool {
        let stride = |k: usize| {
            algebra::squared_distance(
                self.draws.row(k),
                self.draws.row(k - CHAINS),
                &self.shape.scales,
            )
        };
        let way =
            |chain: usize| (chain + CHAINS..self.draws.len()).step_by(CHAINS).map(stride).sum();
        let ways: Vec<f64> = (0..CHAINS).map(way).collect();
        let least = STUCK * median(ways.clone());
        self.chains = self.chains.select((0..CHAINS).filter(|&chain| ways[chain] >= least));
        let any = self.chains.len() < CHAINS;
        self.chains = self.chains.resized(CHAINS);
        any
    }

    /// Makes the metric accurate, once the draws are typical.
    pub(crate) fn finish(&mut self, probe: &mut Probe) -> Result<(), Failure> {
        let windows = LAST_WINDOWS[usize::from(self.recipe.method != Method::Walk)];
        windows.into_iter().try_for_each(|draws| self.judged_window(draws, probe))
    }

    /// A window, whose draws also show how well the normal law of the shape before it fits.
    fn judged_window(&mut self, draws: usize, probe: &mut Probe) -> Result<(), Failure> {
        let old = self.normal();
        self.window(draws, probe)?;
        // An odd stride meets every chain.
        let every = (self.draws.len() / 256 - 1) | 1;
        let weight = |k: usize| {
            self.draws.values[k * every]
                + 0.5 * squared_distance(&old.metric, self.draws.row(k * every), &old.centre)
        };
        self.misfit = centre_and_spread((0..256).map(weight).collect()).1.square();
        Ok(())
    }

    /// Takes ever longer windows, for as long as each makes the normal law of this shape fit the next
    /// one's draws much better.
    pub(crate) fn sharpen(&mut self, probe: &mut Probe) -> Result<(), Failure> {
        let (mut before, d) = (f64::INFINITY, probe.dimension);
        while self.misfit >= SHARP
            && self.misfit <= SHARPER * core::mem::replace(&mut before, self.misfit)
        {
            let draws = 2 * self.draws.len() / CHAINS;
            let calls = (CHAINS * draws) as f64
                * f64::from(
                    self.recipe.method.thinning(d) * (1 + self.gait(self.size).gradients()),
                );
            if CHAINS * draws * d > MAX_WINDOW
                || calls * probe.cost() > MOST
                || calls > probe.left_of(0.7)
            {
                break;
            }
            self.judged_window(draws, probe)?;
        }
        Ok(())
    }

    /// The normal law that the last window shows.
    pub(crate) fn normal(&self) -> Part {
        let (mut centre, mut shift) = (self.shape.centre.clone(), self.shape.slope.clone());
        // On a normal law, Σ times the mean gradient leads from the draws' mean to the true one. If it
        // leads much farther than their noise, the mass leans on an edge.
        colour_transposed(&self.metric, &mut shift);
        if dot(&shift, &shift) < 0.05 + 8.0 * centre.len() as f64 / self.draws.len() as f64 {
            colour(&self.metric, &mut shift);
            add_multiple(&mut centre, 1.0, &shift);
        }
        Part { weight: 1.0, centre, metric: self.metric.clone() }
    }

    /// Sets the step size to a few per cent.
    pub(crate) fn polish(&mut self, probe: &mut Probe) -> Result<(), Failure> {
        self.sample(16, 0, probe).map(drop)
    }
}

/// Warms up chains from some `starts` and a first guess of the `shape`, in a region with these `scales`.
pub(crate) fn warm_up(
    starts: &Chains,
    mut shape: Shape,
    (recipe, scales): (Recipe, &[f64]),
    probe: &mut Probe,
) -> Result<Warm, Failure> {
    shape.centre = starts.row(0).to_vec();
    let mut warm = Warm {
        recipe,
        chains: starts.resized(CHAINS),
        draws: Chains::default(),
        metric: shape.metric(false).ok_or(ChainError::NoScale)?,
        shape,
        size: 0.25,
        trajectory: (TRAJECTORY, 4),
        level: f64::NAN,
        misfit: f64::INFINITY,
        settled: false,
        apart: false,
    };
    for _ in 0..MAX_SHORT_WINDOWS {
        let change = warm.window(SHORT_WINDOW, probe)?;
        let spread = |i: usize| warm.shape.spreads[i] / scales[i];
        let widest = (0..scales.len()).max_by(|&a, &b| spread(a).total_cmp(&spread(b)));
        if let Some(coordinate) = widest.filter(|&i| spread(i) > RUNAWAY && change > SETTLED) {
            return Err(ChainError::Improper { coordinate });
        }
        let rescued = recipe.rescues && warm.rescue();
        if warm.settled && !rescued {
            break;
        }
    }
    Ok(warm)
}

#[test]
fn a_warm_up_learns_scales_that_differ_by_a_million() {
    use crate::density::Scale;
    use crate::probe::testing::{Target, probe};
    let target: Target = &|x| -0.5 * ((x[0] * 1e3).square() + (x[1] * 1e-3).square());
    for method in [Method::Walk, Method::Hmc] {
        let recipe = Recipe {
            method,
            acceptance: method.acceptance(),
            form: Form::Diagonal,
            rescues: false,
        };
        let mut probe = probe(target, 2, method == Method::Hmc, 1);
        let starts = Chains::at(vec![1.0; 2], &mut probe).unwrap();
        let mut warm =
            warm_up(&starts, Shape::new(vec![1.0; 2], None), (recipe, &[1.0; 2]), &mut probe)
                .unwrap();
        warm.finish(&mut probe).unwrap();
        let ratios = [warm.metric.diagonal(0) * 1e3, warm.metric.diagonal(1) * 1e-3];
        assert!(
            warm.settled && ratios.iter().all(|ratio| (0.85..1.15).contains(ratio)),
            "{ratios:?}"
        );
    }
}

#[test]
fn chains_that_do_not_move_are_rescued() {
    use crate::probe::testing::{Target, bells, probe};
    // One chain of eight begins in a spike that holds no mass.
    let target: Target = &|x| bells(x, &[[1.0, 1.0, 0.0], [1e-9, 1e-4, 30.0]]);
    for rescues in [false, true] {
        let recipe = Recipe { method: Method::Hmc, acceptance: 0.8, form: Form::Exact, rescues };
        let mut probe = probe(target, 2, true, 1);
        let starts = Chains::at([vec![0.0; 14], vec![30.0; 2]].concat(), &mut probe).unwrap();
        let warm =
            warm_up(&starts, Shape::new(vec![1.0; 2], None), (recipe, &[1.0; 2]), &mut probe)
                .unwrap();
        assert_eq!(warm.chains.rows().all(|x| x[0] < 10.0), rescues);
    }
}
