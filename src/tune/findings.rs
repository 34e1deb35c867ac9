//! What the tuner found.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt::{self, Display};

use super::em::{Cloud, Fit};
use super::probe::Streams;
use crate::density::scale::colour_around;
use crate::{Generator, Noise};

/// Lighter modes are not listed.
const MIN_WEIGHT: f64 = 1e-4;

/// A separate peak of the fitted mixture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mode {
    /// Its share of the mass, roughly: only a run gives estimates with error bars.
    pub weight: f64,
    /// The centre of its highest component.
    pub location: Vec<f64>,
}

/// The points far from the mass at which the log-density was NaN, and counted as −∞.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FarNans {
    /// How many there were.
    pub count: u64,
    /// How many of them lay inside the box, if the search had one.
    pub in_box: Option<u64>,
    /// One of them, inside the box if any was.
    pub point: Vec<f64>,
}

impl Display for FarNans {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NaN counted as zero density at {} points far from the mass", self.count)?;
        if let Some(count) = self.in_box {
            write!(f, ", {count} of them inside the box")?;
        }
        write!(f, ", such as {:?}", self.point)
    }
}

/// What tuning found and what it cost. It prints as lines that start with `#`, to stand above a
/// [`Report`](crate::Report).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The modes with at least 0.01% of the mass, heaviest first. Those that overlap count as one.
    pub modes: Vec<Mode>,
    /// The mean length of a tour, as predicted from pilot draws.
    pub mean_tour: f64,
    /// Evaluations of the target, the pilot's included.
    pub density_calls: u64,
    /// How often a pilot run found long tours and the reference was fitted again, at most 3.
    pub refits: u32,
    /// Whether the last pilot run still found long tours, so that error bars may be withheld.
    pub long_tours: bool,
    /// Where the log-density was NaN, if anywhere.
    pub far_nans: Option<FarNans>,
    /// Whether the target was traced, and if it was to be, why not.
    #[cfg(feature = "std")]
    pub evaluation: crate::batch::Evaluation,
}

/// Groups the clusters that overlap.
pub(super) fn modes(fit: &Fit, rough: bool, streams: &mut Streams) -> Vec<Mode> {
    const DRAWS: usize = 256;
    // Two equal normal modes 3 standard deviations apart share a tenth of their draws. The pieces
    // of a thin curved mode, which make a fit rough, share far less.
    let overlap = if rough { 0.01 } else { 0.1 };

    let (clusters, d) = (&fit.clusters, fit.clusters[0].centre.len());
    let draw = |index: usize, rng: &mut Generator, row: &mut Vec<f64>| {
        row.fill_with(|| rng.normal());
        colour_around(&clusters[index / DRAWS].shape, row, &clusters[index / DRAWS].centre);
    };
    let points = streams.rows(clusters.len() * DRAWS, d, &draw);
    let labels = fit.assign(&Cloud::new(d, points.chunks(d).map(|row| (row, 1.0))), streams);

    let mut group: Vec<usize> = (0..clusters.len()).collect();
    for (k, labels) in labels.chunks(DRAWS).enumerate() {
        let mut shares = vec![0.0; clusters.len()];
        labels
            .iter()
            .filter(|label| label.0 != k)
            .for_each(|label| shares[label.0] += 1.0 / DRAWS as f64);
        let (most, all) = (shares.iter().copied().fold(0.0, f64::max), shares.iter().sum::<f64>());
        for (other, &share) in shares.iter().enumerate() {
            // A light cluster joins only its nearest, so that it cannot bridge two modes.
            let peer = clusters[k].weight > 0.1 * clusters[other].weight;
            if (peer && share > overlap) || (share == most && all > 2.0 * overlap) {
                let (from, to) = (group[k], group[other]);
                group.iter_mut().filter(|group| **group == from).for_each(|group| *group = to);
            }
        }
    }
    let height = |k: &usize| libm::log(clusters[*k].weight) - clusters[*k].log_volume();
    let mode = |label: usize| {
        let members = || (0..clusters.len()).filter(|&k| group[k] == label);
        let highest = members().max_by(|a, b| height(a).total_cmp(&height(b)))?;
        let weight = members().map(|k| clusters[k].weight).sum();
        (weight >= MIN_WEIGHT).then(|| Mode { weight, location: clusters[highest].centre.clone() })
    };
    let mut modes: Vec<_> = (0..clusters.len()).filter_map(mode).collect();
    modes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    modes
}

impl Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let Self { modes, mean_tour, density_calls, refits, long_tours, far_nans, .. } = self;
        write!(
            f,
            "# tuning: {density_calls} density calls, mean tour {mean_tour:.2}, refits {refits}, modes {}",
            modes.len()
        )?;
        for Mode { weight, location } in modes.iter().take(SHOWN) {
            write!(f, "\n# mode of weight {weight:.4} at")?;
            for x in location.iter().take(SHOWN) {
                if (0.01..1e5).contains(&x.abs()) {
                    write!(f, " {x:.3}")
                } else {
                    write!(f, " {x:.2e}")
                }?;
            }
            f.write_str(if location.len() > SHOWN { " ..." } else { "" })?;
        }
        if modes.len() > SHOWN {
            write!(f, "\n# and {} lighter modes", modes.len() - SHOWN)?;
        }
        #[cfg(feature = "std")]
        if self.evaluation != crate::batch::Evaluation::Direct {
            write!(f, "\n# {}", self.evaluation)?;
        }
        if let Some(far_nans) = far_nans {
            write!(f, "\n# {far_nans}")?;
        }
        if *long_tours {
            f.write_str("\n# the pilot run still found long tours: a larger budget may help")?;
        }
        Ok(())
    }
}
