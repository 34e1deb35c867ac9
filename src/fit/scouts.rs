//! The look for long tours, before a run can miss them.
//!
//! With w = π/φ, the law π·w² has its mass where tours are long, however rare that is under π.
//! Scouts move on it, and then take steps of P₂ to show how long they need to land.

use alloc::vec::Vec;
use core::f64::consts::TAU;

use libm::{exp, log, sqrt};

use crate::cluster::Cluster;
use crate::density::scale::colour_around;
use crate::peak::count::RARE_MASS;
use crate::probe::chains::{Chains, Task, Trial, most_calls};
use crate::probe::{Failure, Probe};
use crate::search::{Found, bell::Bell, peaks::Peak};
use crate::{Density, Noise};

/// The law of the scouts is π·min(w/c, e^CAP)^(POWER − 1). A region above the cap with 10⁻⁵ of the
/// target then has about half of them.
pub(crate) const POWER: f64 = 3.0;
pub(crate) const CAP: f64 = 6.0;
/// Below this log(w/c), the teleport alone ends a tour soon enough.
pub(crate) const HARMLESS: f64 = 3.0;
/// Below this it may take fifty steps, but there is too little mass for that to matter.
const SHALLOW: f64 = 4.0;
/// Scouts move in this many parts, and are given their steps to land in as many.
const PARTS: u32 = 4;

/// Trajectories of up to this many steps count as short, and a shape of up to that many charts as simple.
pub(crate) const SHORT: u32 = 2;
pub(crate) const FEW_CHARTS: usize = 8;

/// The points that look for outlying mass, the logarithm of their farthest distance, and the share of
/// Z that counts as much. Their estimate is unbiased, so far less mass seldom passes for that.
const RAYS: usize = 256;
const REACH: f64 = 20.0;
const OUTLYING: f64 = 0.02;

/// The points that look for a shoulder: the first distance in widths, the ratio of each to the last,
/// and their number. It matters if it adds this share to a variance, which an exponential tail does not.
const STOPS: (f64, f64, usize) = (10.0, 1.6, 8);
const SHOULDER: f64 = 0.25;

/// Marks chains with their log(w/c).
pub(crate) const WEIGH: Task = Task::Tilted { moves: 0, power: 1.0, cap: 0.0 };

/// What some scouts found.
pub(crate) struct Tails {
    /// The share of them that did not land in time.
    pub(crate) stuck: f64,
    /// The share that ended at a thin place, which includes those.
    pub(crate) reached: f64,
    /// Whether no place that they came to was so thin that the teleport would need help.
    pub(crate) shallow: bool,
    /// The places on their way at which the reference was too thin.
    pub(crate) thin: Chains,
}

/// log(w/c) at the chain with this `index`.
pub(crate) fn excess(kernel: &Trial, chains: &Chains, index: usize) -> f64 {
    let Some(jump) = &kernel.jump else { return f64::INFINITY };
    let reference = jump.teleport.reference().log_density(&chains.row(index).to_vec());
    chains.values[index] - kernel.log_c() - reference
}

/// The steps that it usually takes to land from a tail. A walk has to find the few coordinates that
/// are out there.
pub(crate) fn usual_tour(kernel: &Trial, mean_tour: f64, dimension: usize) -> f64 {
    // A kernel with longer tours is of no use, and a fit that has gone astray can have any.
    let mean_tour = mean_tour.min(super::ladder::STUBBORN_TOUR);
    let walk = (dimension * dimension.min(30)) as f64 / f64::from(20 * kernel.repeats);
    if kernel.moves.gait.gradients() > 0 { mean_tour } else { mean_tour.max(walk) }
}

/// Moves the `scouts` to where tours are long, and gives them that many `steps` to land, or until only
/// the share `few` is left. It is `None` if that would pass this `share` of the budget.
pub(crate) fn send(
    mut scouts: Chains,
    (kernel, steps, few): (&Trial, f64, f64),
    share: f64,
    probe: &mut Probe,
) -> Result<Option<Tails>, Failure> {
    // In all, enough moves to cross the target a few times.
    let moves = if kernel.moves.gait.gradients() > 0 { 8 } else { 8 + 3 * probe.dimension as u32 };
    let affords = |chains: &Chains, task, probe: &Probe| {
        (chains.len() as u64 * most_calls(kernel, task)) as f64 <= probe.left_of(share)
    };
    let (mut thin, mut stuck) = (Chains::default(), Chains::default());
    let mut shallow = true;
    for part in 0..PARTS {
        let task = Task::Tilted { moves, power: POWER, cap: CAP };
        if !affords(&scouts, task, probe) {
            return Ok(None);
        }
        scouts.advance(kernel, task, probe)?;
        stuck = scouts.select((0..scouts.len()).filter(|&index| scouts.marks[index] > HARMLESS));
        thin.append(stuck.clone());
        shallow &= scouts.marks.iter().all(|&mark| mark < SHALLOW);
        // Where none has come near to a thin place, the reference has the heavier tails.
        if part > 0 && scouts.marks.iter().all(|&mark| mark < HARMLESS / 2.0) {
            break;
        }
    }
    let reached = stuck.len() as f64 / scouts.len() as f64;
    // A run lengthens short trajectories, which is enough for the tails of a simple shape.
    let plain = kernel.moves.gait.gradients() <= SHORT && kernel.moves.charts.len() <= FEW_CHARTS;
    let longer = super::moves::longer(kernel).filter(|_| plain);
    let kernel = longer.as_ref().unwrap_or(kernel);
    let escape = Task::Escape(steps as u32 / PARTS + 1);
    for _ in 0..PARTS {
        if stuck.len() as f64 <= few * scouts.len() as f64 {
            break;
        } else if !affords(&stuck, escape, probe) {
            return Ok(None);
        }
        stuck.advance(kernel, escape, probe)?;
        stuck = stuck.select((0..stuck.len()).filter(|&index| stuck.marks[index] == 1.0));
    }
    Ok(Some(Tails { stuck: stuck.len() as f64 / scouts.len() as f64, reached, shallow, thin }))
}

/// The points far along the axes of a `cluster` at which the reference is thin, if they would add much
/// to a variance. A run can miss such a shoulder, and few scouts find the way there by themselves.
pub(crate) fn shoulders(
    kernel: &Trial,
    cluster: &Cluster,
    probe: &mut Probe,
) -> Result<Chains, Failure> {
    let (d, (first, ratio, stops)) = (probe.dimension, STOPS);
    let mut points = cluster.centre.clone();
    for k in 0..2 * d * stops {
        let mut point = alloc::vec![0.0; d];
        point[k / stops / 2] = [-first, first][k / stops % 2] * ratio.powi((k % stops) as i32);
        colour_around(&cluster.shape, &mut point, &cluster.centre);
        points.extend(point);
    }
    let mut points = Chains::at(points, probe)?;
    points.advance(kernel, WEIGH, probe)?;
    let top = points.values.iter().copied().fold(f64::MIN, f64::max);
    let thin = points.select((0..points.len()).filter(|&k| points.marks[k] > HARMLESS / 2.0));
    // A point t widths out stands for a stretch of t·ln(ratio), where the whole bell has √(2π).
    let variance = |(row, value): (&[f64], &f64)| {
        exp(value - top) * sqrt(cluster.squared_distance(row)).powi(3) * log(ratio) / sqrt(TAU)
    };
    let matters = thin.rows().zip(&thin.values).map(variance).sum::<f64>() > SHOULDER;
    Ok(if matters { thin } else { Chains::default() })
}

/// Whether the reference is far too thin at the end of some climb that holds mass but has no sound bell.
/// Only chains would have led it there, and they keep to no thin valley.
pub(crate) fn misses_an_end(kernel: &Trial, found: &Found) -> bool {
    let is_missed = |peak: &Peak| {
        let top = Chains::of([&found.atlas.landmarks[peak.top].end]);
        let is_heavy = |bell: &Bell| bell.least_log_mass() > kernel.log_c() + log(RARE_MASS);
        found.atlas.bell(peak).is_some_and(is_heavy) && excess(kernel, &top, 0) > CAP
    };
    kernel.jump.is_some() && !found.peaks.is_empty() && found.singular.iter().any(is_missed)
}

/// Whether points at every distance from a `centre`, in units of some `scales`, show much mass where
/// the reference is far too thin. No scout walks out to a wide mode that lies under a narrow one.
pub(crate) fn has_outlying_mass(
    kernel: &Trial,
    (centre, scales): (&[f64], &[f64]),
    probe: &mut Probe,
) -> Result<bool, Failure> {
    let count = RAYS.min((0.02 * probe.left_of(1.0)) as usize);
    if kernel.jump.is_none() || count == 0 {
        return Ok(false);
    }
    let (d, mut rng) = (probe.dimension as f64, probe.streams.generator());
    let log_radius = |k: usize| REACH * (k as f64 + 0.5) / count as f64;
    let mut points = Vec::new();
    for k in 0..count {
        let way: Vec<f64> = centre.iter().map(|_| rng.normal()).collect();
        let stretch = exp(log_radius(k)) / sqrt(way.iter().map(|z| z * z).sum());
        points.extend(way.iter().zip(centre).zip(scales).map(|((z, x), s)| x + stretch * z * s));
    }
    // A point at the radius r stands for r^d times this volume.
    let log_volume = log(2.0 * REACH / count as f64) + 0.5 * d * log(core::f64::consts::PI)
        - libm::lgamma(0.5 * d)
        + scales.iter().map(|scale| log(*scale)).sum::<f64>();
    let (points, mut mass) = (Chains::at(points, probe)?, 0.0);
    for k in (0..points.len()).filter(|&k| excess(kernel, &points, k) > CAP) {
        let level = points.values[k] - kernel.log_c();
        mass += exp(level + d * log_radius(points.marks[k] as usize) + log_volume);
    }
    Ok(mass > OUTLYING)
}

#[test]
fn scouts_stick_only_where_the_reference_is_too_thin() {
    use crate::probe::testing::{Target, funnel, probe, squares};
    let [normal, funnel] =
        [&(|x: &alloc::vec::Vec<f64>| -0.5 * squares(x)) as Target, &|x| funnel(x)].map(|target| {
            let mut probe = probe(target, 3, false, 1);
            let (kernel, members) = super::round(1.0, &mut probe);
            send(members, (&kernel, 20.0, 0.0), 1.0, &mut probe).unwrap().unwrap().stuck
        });
    assert!(normal == 0.0 && funnel > 0.5, "{normal} {funnel}");
}

#[test]
fn a_far_wider_mode_under_a_narrow_one_is_outlying() {
    use crate::probe::testing::{bells, probe};
    for (weight, outlying) in [(1e-9, false), (1.0, true)] {
        let target = |x: &alloc::vec::Vec<f64>| bells(x, &[[1.0, 1.0, 0.0], [weight, 1e6, 0.0]]);
        let mut probe = probe(&target, 2, false, 1);
        let (kernel, members) = super::round(1.0, &mut probe);
        let found = has_outlying_mass(&kernel, (members.row(0), &[1.0; 2]), &mut probe).unwrap();
        assert_eq!(found, outlying);
    }
}
