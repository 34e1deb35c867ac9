//! Whether the target has a finite integral.

use alloc::vec::Vec;

use libm::log;

use super::Found;
use super::wave::{End, climb};
use crate::ChainError;
use crate::peak::FLOOR;
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};

/// Two distances, in units of the region's scales, beyond the reach of any proper prior.
const FAR: [f64; 2] = [1e12, 1e27];
/// A ridge is followed for this many times the distance between two of its points.
const ALONG: f64 = 1e5;

/// Checks the target by what the first climbs have `found` from their `starts`.
pub(super) fn require_proper(
    found: &Found,
    starts: &Chains,
    region: &Region,
    probe: &mut Probe,
) -> Result<(), Failure> {
    let ends = || found.atlas.landmarks.iter().map(|landmark| &landmark.end);
    let runaways: Vec<usize> = ends().filter_map(|end| end.runaway(&region.scales)).collect();
    if 2 * runaways.len() > starts.len() {
        return Err(ChainError::Improper { coordinate: runaways[0] });
    }
    let Some(peak) = found.peaks.first() else {
        // The end of a funnel is an exception to every rule, but a start is not.
        let best = (0..starts.len()).max_by(|&a, &b| starts.values[a].total_cmp(&starts.values[b]));
        return best.map_or(Ok(()), |k| {
            require_decay((starts.row(k), starts.values[k]), &region.scales, probe)
        });
    };
    let top = &found.atlas.landmarks[peak.top].end;
    require_decay((&top.point, top.value), &region.scales, probe)?;
    require_end([top, found.atlas.farthest_rival(top, region, probe)], region, probe)
}

/// Checks that the density falls faster than 1/x along each axis through a `point` with this `value`.
/// By Fubini's theorem, a proper one does so on almost every such line.
pub(crate) fn require_decay(
    (point, value): (&[f64], f64),
    scales: &[f64],
    probe: &mut Probe,
) -> Result<(), Failure> {
    // The line through a peak itself may be an exception.
    let beside: Vec<f64> =
        (0..point.len()).map(|i| point[i] + 1e-12 * scales[i] * libm::cos(i as f64)).collect();
    for (group, scales) in scales.chunks(64).enumerate() {
        let mut points = Vec::new();
        for (k, scale) in scales.iter().enumerate() {
            for distance in [FAR[0], FAR[1], -FAR[0], -FAR[1]] {
                let at = points.len() + 64 * group + k;
                points.extend_from_slice(&beside);
                points[at] += distance * scale;
            }
        }
        let flat = |pair: &[f64]| {
            let least = (pair[0] - 1.01 * log(FAR[1] / FAR[0])).max(value - FLOOR);
            pair[0] > value - FLOOR && pair[1] > least && pair[0].is_finite()
        };
        if let Some(side) = probe.raw(&points, false)?.0.chunks(2).position(flat) {
            return Err(ChainError::Improper { coordinate: 64 * group + side / 2 });
        }
    }
    Ok(())
}

/// Checks that two ends of equal height do not lie on a straight ridge without end, as they do where
/// only the sum of two parameters is known.
fn require_end([top, rival]: [&End; 2], region: &Region, probe: &mut Probe) -> Result<(), Failure> {
    let length = region.squared_distance(&top.point, &rival.point);
    if length < 0.01 {
        return Ok(());
    }
    let gaps: Vec<f64> = rival.point.iter().zip(&top.point).map(|(a, b)| a - b).collect();
    let points: Vec<f64> = top.point.iter().zip(&gaps).map(|(x, gap)| x + ALONG * gap).collect();
    let start = Chains { values: probe.raw(&points, false)?.0, points, ..Chains::default() };
    if !start.values[0].is_finite() {
        return Ok(());
    }
    let (ends, _) = climb(&start, (&region.scales, None), 0.05 * probe.left_of(1.0), probe)?;
    let stayed =
        region.squared_distance(&ends[0].point, &top.point) > 0.01 * ALONG * ALONG * length;
    let size = |i: &usize| (gaps[*i] / region.scales[*i]).abs();
    match (0..gaps.len()).max_by(|a, b| size(a).total_cmp(&size(b))) {
        Some(coordinate) if stayed && ends[0].value > top.value - 5.0 => {
            Err(ChainError::Improper { coordinate })
        }
        _ => Ok(()),
    }
}
