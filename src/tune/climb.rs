//! The hunt for modes that tempering missed.
//!
//! Tempering loses a narrow mode, whose mass is tiny until the end. But its slopes reach far. So
//! this takes the points where the target is highest above the known modes' Gaussian slopes, and
//! climbs from them, keeping at each stage only those that the known modes still explain least.

use alloc::vec;
use alloc::vec::Vec;
use core::f64::consts::TAU;

use libm::{exp, log, sqrt};

use super::em::{Cloud, Cluster, Fit};
use super::growth::MIN_WEIGHT;
use super::population::{Population, step};
use super::probe::{Failure, Probe};

const STAGES: usize = 6;
/// Points screened at a time.
const BATCH: usize = 1 << 15;
/// A peak is new if the target is this many nats above the fit there.
const MIN_EXCESS: f64 = 2.0;
const MAX_NEW: usize = 24;

/// The known modes.
pub(super) struct Known<'a> {
    pub(super) fit: &'a Fit,
    pub(super) log_z: f64,
}

impl Known<'_> {
    /// For each member its cluster, and by how many nats the target exceeds the fit with `dof`.
    fn excess(&self, points: &Population, dof: f64, probe: &mut Probe) -> Vec<(usize, f64)> {
        let cloud = Cloud::new(probe.dimension, points.rows().map(|row| (row, 1.0)));
        let labels = Fit { dof, ..self.fit.clone() }.assign(&cloud, &mut probe.streams);
        let excess = |((label, log_fit), log_target)| (label, log_target - self.log_z - log_fit);
        labels.into_iter().zip(points.log_target.iter().copied()).map(excess).collect()
    }

    /// The `count` members that are least explained, each with its cluster.
    fn strangest(
        &self,
        points: &Population,
        count: usize,
        probe: &mut Probe,
    ) -> Vec<(usize, usize)> {
        let excess = self.excess(points, f64::INFINITY, probe);
        let log_volumes: Vec<f64> = self.fit.clusters.iter().map(Cluster::log_volume).collect();
        // Errors of the fit grow with the depth that it predicts.
        let score = |index: usize| {
            let (label, excess) = excess[index];
            let depth = excess + self.log_z - points.log_target[index] - log_volumes[label];
            excess / (depth.abs() + 10.0)
        };
        let inside = (0..points.len()).filter(|&index| points.log_target[index].is_finite());
        let mut scores: Vec<_> = inside.map(|index| (score(index), index)).collect();
        scores.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        scores.iter().take(count).map(|&(_, index)| (index, excess[index].0)).collect()
    }

    /// Clusters for the new modes that about `calls` density calls find. Their weights are relative
    /// to the known mass.
    pub(super) fn hunt(&self, calls: usize, probe: &mut Probe) -> Result<Vec<Cluster>, Failure> {
        let count = (calls / 3 / STAGES / first_steps(probe)).clamp(1, 4 * BATCH);
        let mut climbers = Population::default();
        let mut left = calls * 2 / 3;
        while left > 0 {
            let size = left.min(BATCH.max(2 * count));
            let batch = Population::at(probe.problem.draw_base(size, &mut probe.streams), probe)?;
            climbers.extend(&batch, 0..size);
            climbers =
                climbers.select(self.strangest(&climbers, count, probe).iter().map(|best| best.0));
            left -= size;
        }
        self.climb(climbers, probe)
    }

    /// Clusters for the new modes above `climbers`. Each stage keeps half as many for twice as long.
    pub(super) fn climb(
        &self,
        mut climbers: Population,
        probe: &mut Probe,
    ) -> Result<Vec<Cluster>, Failure> {
        let (d, clusters) = (probe.dimension, &self.fit.clusters);
        // The cluster whose shape each climber steps in, and the size of its steps.
        let mut gaits: Vec<(usize, f64)> = Vec::new();
        for stage in 0..STAGES {
            let count = if stage == 0 { climbers.len() } else { climbers.len().div_ceil(2) };
            let kept = self.strangest(&climbers, count, probe);
            let fresh = |index, label: usize| {
                (
                    label,
                    (1.0 + 0.3 * sqrt(clusters[label].squared_distance(climbers.row(index))))
                        / d as f64,
                )
            };
            gaits = kept
                .iter()
                .map(|&(i, label)| gaits.get(i).copied().unwrap_or_else(|| fresh(i, label)))
                .collect();
            climbers = climbers.select(kept.iter().map(|best| best.0));
            for _ in 0..first_steps(probe) << stage {
                let propose = |i: usize, rng: &mut _, y: &mut Vec<_>| {
                    step(&clusters[gaits[i].0].shape, gaits[i].1, climbers.row(i), y, rng);
                };
                let proposals =
                    Population::at(probe.streams.rows(gaits.len(), d, &propose), probe)?;
                // Rechenberg's rule: keep the size at which about a quarter of the steps rise.
                let change = exp(1.0 / sqrt(d as f64 + 1.0));
                for (index, (_, size)) in gaits.iter_mut().enumerate() {
                    if proposals.log_target[index] > climbers.log_target[index] {
                        climbers.adopt(&proposals, index);
                        *size *= change;
                    } else {
                        *size /= sqrt(sqrt(change)) * 1.05;
                    }
                }
            }
        }
        self.peaks(&climbers, probe)
    }

    /// A cluster for each distinct peak that the fit lacks, from the highest down.
    fn peaks(&self, climbers: &Population, probe: &mut Probe) -> Result<Vec<Cluster>, Failure> {
        let (d, excess) = (probe.dimension as f64, self.excess(climbers, self.fit.dof, probe));
        let mut order: Vec<_> =
            (0..climbers.len()).filter(|&index| excess[index].1 > MIN_EXCESS).collect();
        order.sort_by(|&a, &b| climbers.log_target[b].total_cmp(&climbers.log_target[a]));
        let mut found: Vec<Cluster> = Vec::new();
        for index in order {
            let (x, log_peak) = (climbers.row(index), climbers.log_target[index]);
            if found.len() < MAX_NEW
                && found.iter().all(|new| new.squared_distance(x) > 2.0 * d + 8.0)
            {
                let like =
                    Cluster { centre: x.to_vec(), ..self.fit.clusters[excess[index].0].clone() };
                let Some(new) = sized(like, log_peak, probe)? else { break };
                let log_mass = log_peak + 0.5 * d * log(TAU) + new.log_volume() - self.log_z;
                found.push(Cluster { weight: exp(log_mass.min(20.0)), ..new });
            }
        }
        found.retain(|new| new.weight >= MIN_WEIGHT);
        Ok(found)
    }
}

fn first_steps(probe: &Probe) -> usize {
    1 + probe.dimension * 2 / 3
}

/// `cluster`, as wide as the peak at its centre, unless the budget is spent. On a normal peak of the
/// same width, the log-density at a typical draw is lower by half the dimension.
fn sized(
    mut cluster: Cluster,
    log_peak: f64,
    probe: &mut Probe,
) -> Result<Option<Cluster>, Failure> {
    const PAIRS: usize = 5;
    let (d, mut rng) = (probe.dimension, probe.streams.generator());
    for _ in 0..4 {
        if probe.left() < 2 * PAIRS as u64 {
            return Ok(None);
        }
        let mut points = vec![0.0; 2 * PAIRS * d];
        for pair in points.chunks_mut(2 * d) {
            let (forth, back) = pair.split_at_mut(d);
            step(&cluster.shape, 1.0, &cluster.centre, forth, &mut rng);
            back.iter_mut()
                .zip(&*forth)
                .zip(&cluster.centre)
                .for_each(|((b, f), c)| *b = 2.0 * c - f);
        }
        let values = probe.log_target(&points)?;
        let mut drops: Vec<f64> =
            values.chunks(2).map(|pair| log_peak - 0.5 * (pair[0] + pair[1])).collect();
        drops.sort_by(f64::total_cmp);
        cluster =
            cluster.widened(sqrt((0.5 * d as f64 / drops[PAIRS / 2].max(1e-9)).clamp(0.01, 9.0)));
    }
    Ok(Some(cluster))
}
