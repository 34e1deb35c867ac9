//! What the tuner found.

use alloc::vec::Vec;
use core::fmt::{self, Display};

use super::em::{Cloud, Fit};
use super::probe::Streams;

/// A separate peak of the fitted mixture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mode {
    /// Its share of the mass, roughly: only a run gives estimates with error bars.
    pub weight: f64,
    /// The centre of its highest component.
    pub location: Vec<f64>,
}

/// What tuning found and what it cost. It prints as lines that start with `#`, to stand above a
/// [`Report`](crate::Report).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The modes, heaviest first.
    pub modes: Vec<Mode>,
    /// The mean length of a tour, as predicted from pilot draws.
    pub mean_tour: f64,
    /// Evaluations of the target, the pilot's included.
    pub density_calls: u64,
    /// How often a pilot run found long tours and the reference was fitted again, at most 3.
    pub refits: u32,
    /// Whether the last pilot run still found long tours, so that error bars may be withheld.
    pub long_tours: bool,
}

/// Groups the clusters that no valley separates.
pub(super) fn modes(fit: &Fit, streams: &mut Streams) -> Vec<Mode> {
    const STOPS: usize = 9;
    /// The depth of a valley, in nats.
    const VALLEY: f64 = 1.0;

    let clusters = &fit.clusters;
    let mut group: Vec<usize> = (0..clusters.len()).collect();
    let mut heights = Vec::new();
    for (k, cluster) in clusters.iter().enumerate() {
        let stop = |other: usize, stop: usize| -> Vec<f64> {
            let t = stop as f64 / (STOPS - 1) as f64;
            cluster
                .centre
                .iter()
                .zip(&clusters[other].centre)
                .map(|(a, b)| a + t * (b - a))
                .collect()
        };
        let points: Vec<_> = (0..(k + 1) * STOPS).map(|i| stop(i / STOPS, i % STOPS)).collect();
        let cloud = Cloud::new(cluster.centre.len(), points.iter().map(|point| (&point[..], 1.0)));
        let profiles = fit.assign(&cloud, streams);
        heights.push(profiles[0].1);
        // Each cluster joins at most one higher one, so a low bridge does not join two peaks.
        for (other, path) in profiles.chunks(STOPS).take(k).enumerate() {
            let (low, high) = if heights[k] < heights[other] { (k, other) } else { (other, k) };
            let joined = path.iter().all(|stop| stop.1 > heights[low] - VALLEY);
            if joined && group[low] == low && heights[low] < heights[high] {
                group[low] = high;
            }
        }
    }
    let mut weights = alloc::vec![0.0; clusters.len()];
    for (mut k, cluster) in clusters.iter().enumerate() {
        while group[k] != k {
            k = group[k];
        }
        weights[k] += cluster.weight;
    }
    let peaks = clusters.iter().zip(weights).filter(|peak| peak.1 > 0.0);
    let mut modes: Vec<_> =
        peaks.map(|(cluster, weight)| Mode { weight, location: cluster.centre.clone() }).collect();
    modes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    modes
}

impl Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let Self { modes, mean_tour, density_calls, refits, long_tours } = self;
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
        if *long_tours {
            f.write_str("\n# the pilot run still found long tours: a larger budget may help")?;
        }
        Ok(())
    }
}
