//! Umbrella sampling, which extends the mixture along all of the target's tails at once.
//!
//! A population tempered to long tours follows one tail and loses the others. Here the mixture is
//! fitted to the target as that would be if every cluster had the same mass, so the outermost
//! clusters grow and split like any other.

use alloc::vec::Vec;

use super::Search;
use crate::tune::TuneError;
use crate::tune::em::{Cloud, Cluster, Fit};
use crate::tune::growth::Detail;
use crate::tune::population::{Population, normalised};
use crate::tune::probe::{self, Failure};

/// A fit with more clusters has too few draws for each, and costs too much to extend.
const MAX_CLUSTERS: usize = 48;
const MAX_ROUNDS: usize = 40;
/// The rounds without progress that end the extension.
const PATIENCE: usize = 4;
/// Clusters with less of the mass are not raised to the others' level, so the extension ends there.
const LIGHT: f64 = 1e-4;

impl Search<'_> {
    /// Adds the extended mixture to the fit, and covers what that still leaves. Unless the modes are
    /// in pieces, it gives up early when it finds nothing.
    pub(super) fn extend_tails(&mut self) -> Result<(), Failure> {
        if self.fit.clusters.len() > MAX_CLUSTERS {
            return Ok(());
        }
        let mut fit = self.fit.clone();
        fit.clusters
            .extend(self.tails.iter().map(|tail| Cluster { weight: LIGHT, ..tail.clone() }));
        fit.normalise();
        let (mut outer, mut patience) =
            (None, if self.in_pieces { 2 * PATIENCE } else { PATIENCE / 2 });
        for _ in 0..MAX_ROUNDS {
            if patience == 0 || !self.affords_round() {
                break;
            }
            let (points, progress) = self.umbrella_round(&mut fit)?;
            patience = if progress { PATIENCE.max(patience - 1) } else { patience - 1 };
            outer = (progress || self.in_pieces || outer.is_some()).then_some(points);
        }
        let Some(outer) = outer else { return Ok(()) };
        // The old clusters stay, since their tails are wider than those of their pieces.
        self.fit.clusters.extend(fit.clusters);
        self.fit.normalise();
        self.cover_tails(outer)
    }

    /// Refits once. Returns points of the flattened target, and whether there is more to do.
    fn umbrella_round(&mut self, fit: &mut Fit) -> Result<(Population, bool), Failure> {
        let (d, count) =
            (self.probe.dimension, (super::ROUND * self.planned).min(32_768.0) as usize);
        let mut flat = fit.clone();
        flat.clusters.iter_mut().for_each(|cluster| cluster.weight = cluster.weight.min(LIGHT));
        flat.normalise();
        let heavy_tailed = |fit: &Fit| {
            let fit = Fit { dof: fit.dof.min(4.0), ..fit.clone() };
            self.mixture::<Vec<f64>, f64>(&fit).map_err(|_| TuneError::NoReference)
        };
        let (proposal, natural) = (heavy_tailed(&flat)?, heavy_tailed(fit)?);
        let points = probe::draws(&proposal, &self.base.centre, count, &mut self.probe.streams);
        let draws = Population::at(points, &mut self.probe)?;
        let [masses, weights] = [proposal, natural].map(|mixture| {
            let log_mixture = probe::log_densities(&mixture, &draws.points, d);
            normalised(draws.log_target.iter().zip(log_mixture).map(|(p, q)| p - q)).0
        });

        let (sample, streams) = (super::capped(&draws, &weights), &mut self.probe.streams);
        flat.grow(&sample, &self.base, Detail::FINE, streams);
        let labels = flat.assign(&Cloud::new(d, draws.rows().map(|row| (row, 1.0))), streams);
        flat.clusters.iter_mut().for_each(|cluster| cluster.weight = 0.0);
        for (&(label, _), mass) in labels.iter().zip(&masses) {
            flat.clusters[label].weight += mass;
        }
        flat.normalise();

        let cap = super::MAX_WEIGHT / count as f64;
        let leaks = weights.iter().zip(&masses).any(|(&w, &mass)| w > cap && mass > 0.1 * LIGHT);
        let progress = leaks || flat.clusters.len() > fit.clusters.len();
        *fit = flat;
        Ok((
            draws.resample(&weights, self.population.len().div_ceil(24), &mut streams.generator()),
            progress,
        ))
    }
}
