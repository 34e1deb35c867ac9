//! The number of components and their tails, chosen from the data.

use alloc::vec;
use alloc::vec::Vec;

use super::{Cloud, Cluster, Fit};
use crate::probe::{Streams, in_shares};
use crate::{Generator, Noise};

/// No split takes a fit past this, since every step of a run evaluates all clusters.
const MAX_CLUSTERS: usize = 128;
/// A split that gains this many nats for each of its own points separates two modes.
const SEPARATION_GAIN: f64 = 1.0;
/// Clusters with less of the mass are dropped.
pub(crate) const MIN_WEIGHT: f64 = 1e-6;

/// The most times over that one call splits a cluster.
const LEVELS: usize = 2;
/// The least gain of a split in nats for each point of the whole sample, short of a separation.
const GAIN: f64 = 0.006;

/// Points whose weights sum to one.
pub(crate) type Sample<'a> = [(&'a [f64], f64)];

pub(crate) fn effective_size(weights: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = weights.fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
    if squares > 0.0 { sum * sum / squares } else { 0.0 }
}

impl Fit {
    /// Splits clusters for as long as that pays. Distances are measured in the shape of `metric`.
    pub(crate) fn grow(&mut self, sample: &Sample, metric: &Cluster, streams: &mut Streams) {
        let cloud = Cloud::new(metric.centre.len(), sample.iter().copied());
        self.improve(&cloud, 3);
        let mut open = vec![true; self.clusters.len()];
        for _ in 0..LEVELS {
            let mut members = vec![Vec::new(); open.len()];
            for (&point, (label, _)) in sample.iter().zip(self.assign(&cloud, streams)) {
                members[label].push(point);
            }
            let generators = streams.split(open.len());
            let splits = in_shares(open.len(), 1, &|range| {
                let k = range.start;
                let parent = Fit { clusters: vec![self.clusters[k].clone()], dof: self.dof };
                open[k].then(|| parent.split(&members[k], metric, &mut generators(k)))?
            });
            let mut splits: Vec<_> =
                splits.into_iter().enumerate().filter_map(|(k, s)| Some((k, s?))).collect();
            splits.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
            splits.truncate(MAX_CLUSTERS.saturating_sub(open.len()));
            if splits.is_empty() {
                break;
            }
            open.fill(false);
            for (k, (_, children)) in splits {
                let weight = self.clusters[k].weight;
                let share =
                    |child: &Cluster| Cluster { weight: child.weight * weight, ..child.clone() };
                self.clusters[k] = share(&children.clusters[0]);
                self.clusters.push(share(&children.clusters[1]));
                open[k] = true;
                open.push(true);
            }
            self.improve(&cloud, 1);
        }
        self.improve(&cloud, 2);
        self.clusters.retain(|cluster| cluster.weight >= MIN_WEIGHT);
        self.normalise();
    }

    /// Two clusters in place of this fit's one, and the gain in log-likelihood, if that is more
    /// than their parameters would give by chance.
    fn split(
        mut self,
        members: &Sample,
        metric: &Cluster,
        rng: &mut Generator,
    ) -> Option<(f64, Fit)> {
        let d = metric.centre.len();
        let count = effective_size(members.iter().map(|member| member.1));
        if count < (4 * (d + 2)) as f64 {
            return None;
        }
        let cloud = Cloud::new(d, members.iter().copied());
        let before = self.improve(&cloud, 3);
        let parent = &self.clusters[0];

        // Two seedings as in k-means++, and one for a small cluster far away.
        let mut trials = Vec::new();
        for seeding in 0..3 {
            let shape = if seeding == 0 { metric } else { parent };
            let around = |centre: &[f64]| Cluster { centre: centre.to_vec(), ..shape.clone() };
            let first =
                around(if seeding < 2 { pick(members, |_| 1.0, rng) } else { &parent.centre });
            let distances: Vec<f64> =
                members.iter().map(|member| first.squared_distance(member.0)).collect();
            let reach = |i: usize| {
                if seeding < 2 { distances[i] } else { crate::Real::powi(distances[i], 4) }
            };
            let second = around(pick(members, reach, rng));
            let mut sides = [Vec::new(), Vec::new()];
            for (&member, &distance) in members.iter().zip(&distances) {
                sides[usize::from(second.squared_distance(member.0) < distance)].push(member);
            }
            if sides.iter().all(|side| side.len() >= 2 * (d + 2)) {
                let child = |side: Vec<(&[f64], f64)>| {
                    let (mut alone, weight) =
                        (self.clone(), side.iter().map(|member| member.1).sum());
                    alone.improve(&Cloud::new(d, side), 2);
                    Cluster { weight, ..alone.clusters.swap_remove(0) }
                };
                let mut pair = Fit { clusters: sides.map(child).into(), dof: self.dof };
                pair.normalise();
                trials.push((pair.improve(&cloud, 2), pair));
            }
        }
        let (_, mut pair) = trials.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let gain = pair.improve(&cloud, 4) - before;
        let per_point = gain / members.iter().map(|member| member.1).sum::<f64>();
        let parameters = ((d + 1) * (d + 2) / 2) as f64;
        let significant = per_point * count > 2.0 * parameters + 6.0;
        (significant && (gain > GAIN || per_point > SEPARATION_GAIN)).then_some((gain, pair))
    }

    /// Halves or doubles the degrees of freedom for as long as that fits better.
    pub(crate) fn choose_tails(&mut self, sample: &Sample) {
        let d = self.clusters[0].centre.len();
        let cloud = Cloud::new(d, sample.iter().copied());
        let mut best = self.improve(&cloud, 1);
        for factor in [0.5, 2.0] {
            loop {
                let mut other = Fit { dof: usable_dof(self.dof * factor, d), ..self.clone() };
                let score = if other.dof == self.dof { best } else { other.improve(&cloud, 2) };
                // Heavier tails are safer, so lighter ones must be clearly better.
                if score > best + if factor > 1.0 { 0.005 } else { 0.0 } {
                    (*self, best) = (other, score);
                } else {
                    break;
                }
            }
        }
    }
}

/// The nearest degrees of freedom below `dof` that are heavier than a normal's by a safe margin, and
/// that make the density a whole power if there are such.
pub(crate) fn usable_dof(dof: f64, dimension: usize) -> f64 {
    let dof = (dof as usize).clamp(1, (2 * dimension + 8).min(1000));
    (dof - if dof > 2 { (dof + dimension) % 2 } else { 0 }) as f64
}

/// A member, with probability proportional to its weight times `factor`.
fn pick<'a>(members: &Sample<'a>, factor: impl Fn(usize) -> f64, rng: &mut Generator) -> &'a [f64] {
    let chance = |i: usize| members[i].1 * factor(i);
    let mut rest = Noise::<f64>::uniform(rng) * (0..members.len()).map(chance).sum::<f64>();
    let found = (0..members.len()).find(|&i| {
        rest -= chance(i);
        rest <= 0.0
    });
    members[found.unwrap_or(0)].0
}
