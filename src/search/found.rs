//! The peaks that a search has found, with their masses and the count of the climbs that reached them.

use alloc::vec::Vec;

use libm::{exp, log};

use super::coverage::Coverage;
use super::peaks::{Atlas, Peak};
use super::wave::{End, Ending, Known, climb};
use super::{MAX_BELLS, NARROW, NEGLIGIBLE, bell, floor};
use crate::Real;
use crate::cluster::{Cluster, Fit};
use crate::peak::climb::MAX_COMPASS;
use crate::peak::count::{OFTEN, RARE_MASS, has_finished};
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};

/// The most peaks that climbs look out for.
const KNOWN: usize = 32;
/// A basin with less than this share of the starts is small.
const SMALL_BASIN: f64 = 0.15;

/// What a search found.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) atlas: Atlas,
    /// The peaks that have a bell, heaviest first.
    pub(crate) peaks: Vec<Peak>,
    /// Those at which the climbs found no top.
    pub(crate) singular: Vec<Peak>,
    pub(crate) coverage: Coverage,
}

impl Found {
    pub(crate) fn log_mass(&self, peak: &Peak) -> f64 {
        self.atlas.bell(peak).map_or(f64::NEG_INFINITY, |bell| bell.log_mass)
    }

    /// The logarithm of the mass of all bells.
    pub(crate) fn log_z(&self) -> f64 {
        self.peaks.iter().map(|peak| self.log_mass(peak)).fold(f64::NEG_INFINITY, Real::log_add_exp)
    }

    /// The bells within this many nats of all the mass.
    pub(crate) fn heavy(&self, nats: f64) -> &[Peak] {
        let least = self.log_z() - nats;
        &self.peaks[..self.peaks.partition_point(|peak| self.log_mass(peak) > least)]
    }

    /// Whether some climbs found no top, or the heaviest peak is narrow enough to end a funnel.
    pub(crate) fn has_funnel(&self, region: &Region) -> bool {
        let heaviest = self.peaks.first().and_then(|peak| self.atlas.bell(peak));
        !self.singular.is_empty() || heaviest.is_some_and(|bell| bell.is_narrower(NARROW, region))
    }

    /// Whether most climbs reach the heaviest peak, as they do on an ordinary posterior.
    pub(super) fn is_plain(&self) -> bool {
        self.peaks.first().is_some_and(|best| 2 * best.hits > self.coverage.starts)
    }

    /// Whether some heavy mode draws few of the climbs.
    pub(super) fn has_small_basin(&self) -> bool {
        let Coverage { rarest, starts, .. } = self.coverage;
        self.peaks.len() > 1 && (rarest as f64) < SMALL_BASIN * starts as f64
    }

    /// The heavy bells as a mixture.
    pub(crate) fn fit(&self, dof: f64) -> Fit {
        let log_z = self.log_z();
        let bells = self.heavy(NEGLIGIBLE).iter().filter_map(|peak| self.atlas.bell(peak));
        let clusters =
            bells.take(MAX_BELLS).map(|bell| Cluster::of(exp(bell.log_mass - log_z), bell));
        Fit { clusters: clusters.collect(), dof }
    }

    /// The heaviest peaks that are single points, at which a climb may stop early.
    fn known(&self) -> Vec<Known<'_>> {
        let plain = |peak: &Peak| {
            let (top, bell) = (&self.atlas.landmarks[peak.top].end, self.atlas.bell(peak)?);
            let regular = bell.definite != Some(false);
            (regular && self.atlas.ridge(peak).is_none()).then_some((top, bell))
        };
        self.peaks.iter().take(KNOWN).filter_map(plain).collect()
    }

    /// Climbs from some `starts` with at most that many calls, and takes in the ends. Says whether
    /// the calls were enough.
    pub(super) fn explore(
        &mut self,
        starts: &Chains,
        most_calls: f64,
        counted: bool,
        region: &Region,
        probe: &mut Probe,
    ) -> Result<bool, Failure> {
        probe.on_peaks = true;
        let (mut ends, whole) =
            climb(starts, (&region.scales, Some(&self.known())), most_calls, probe)?;
        ends.retain(|end| counted || end.ending != Ending::Endless);
        if whole || !counted {
            self.coverage.starts += if counted { starts.len() as u64 } else { 0 };
            self.add(ends, counted, region, probe)?;
        }
        probe.on_peaks = false;
        Ok(whole)
    }

    /// Takes in the ends of some climbs, weighs the new peaks, and counts again.
    pub(super) fn add(
        &mut self,
        ends: Vec<End>,
        counted: bool,
        region: &Region,
        probe: &mut Probe,
    ) -> Result<(), Failure> {
        self.atlas.add(ends, counted, region, probe)?;
        let peaks = self.atlas.peaks();

        // A peak that would be light even if it filled the region needs no bell.
        let mut least = f64::NEG_INFINITY;
        for batch in peaks.chunks(32) {
            let end = |peak: &Peak| &self.atlas.landmarks[peak.top].end;
            let regular = |peak: &&Peak| !self.atlas.is_singular(peak, region);
            let matters = |peak: &&Peak| regular(peak) && end(peak).value > least;
            let new: Vec<_> = batch
                .iter()
                .filter(|peak| self.atlas.bell(peak).is_none())
                .filter(matters)
                .collect();
            let ends: Vec<_> = new.iter().map(|peak| end(peak)).collect();
            for (peak, bell) in new.iter().zip(bell::bells(&ends, &region.scales, probe)?) {
                self.atlas.landmarks[peak.top].bell = Some(bell);
            }
            let regular = batch.iter().filter(|peak| !self.atlas.is_singular(peak, region));
            let heaviest =
                regular.map(|peak| self.log_mass(peak)).fold(f64::NEG_INFINITY, f64::max);
            least = least.max(floor(heaviest, &region.scales));
        }
        // Nor does it need chains, however sharp it is, if it is a top.
        let needs_chains = |peak: &Peak| {
            let end = &self.atlas.landmarks[peak.top].end;
            self.atlas.is_singular(peak, region)
                && (end.ending == Ending::Endless || end.value > least)
        };
        let (mut singular, mut peaks): (Vec<_>, Vec<_>) = peaks.into_iter().partition(needs_chains);
        // Where most climbs go down a funnel, some stop on the way, each at a place of its own.
        if 2 * singular.iter().map(|peak| peak.hits).sum::<u64>() > self.coverage.starts {
            let narrow = |peak: &Peak| {
                self.atlas.bell(peak).is_none_or(|bell| bell.is_narrower(NARROW, region))
            };
            singular.extend(peaks.extract_if(.., |peak| peak.hits < OFTEN && narrow(peak)));
        }
        // With no compass search to confirm it, a rare stall below a true top is no peak, and its bell
        // would have any mass.
        let end = |peak: &Peak| &self.atlas.landmarks[peak.top].end;
        if probe.dimension > MAX_COMPASS
            && let Some(top) = peaks.iter().position(|peak| !end(peak).is_stalled())
        {
            singular.extend(
                peaks.extract_if(top.., |peak| peak.hits < OFTEN && end(peak).is_stalled()),
            );
        }
        // Chains will follow the climbs that found no top, so those count as one more mode.
        // The count speaks for the region itself, unless most of the support lies beyond it.
        let (starts, own) =
            (self.coverage.starts, peaks.iter().chain(&singular).map(|peak| peak.own_hits).sum());
        let among = if 2 * own > starts { own } else { starts };
        let is_lone = |peak: &&Peak| peak.hits == 1 && (peak.own_hits == 1 || among == starts);
        let lone = peaks.iter().filter(is_lone).count() as u64;
        peaks.retain(|peak| self.atlas.bell(peak).is_some());
        peaks.sort_by(|a, b| self.log_mass(b).total_cmp(&self.log_mass(a)));
        (self.peaks, self.singular) = (peaks, singular);

        if counted {
            let log_z = self.log_z();
            let share = |peak: &Peak| exp(self.log_mass(peak) - log_z);
            let modes = self.peaks.iter().map(|peak| (peak.hits, share(peak)));
            let topless: u64 = self.singular.iter().map(|peak| peak.hits).sum();
            let rarest = self.heavy(-log(RARE_MASS)).iter().map(|peak| peak.hits).min();
            let finished = has_finished(starts, (lone * starts).div_ceil(among.max(1)), modes);
            self.coverage = Coverage {
                lone,
                topless,
                rarest: rarest.unwrap_or(topless),
                finished,
                ..self.coverage
            };
        }
        Ok(())
    }
}
