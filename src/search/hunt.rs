//! The hunt for modes whose basins are too small for a count to reach.
//!
//! A narrow mode has slopes that reach far beyond its mass. So this screens single evaluations for
//! the points where the target is highest above the slopes of the known bells. In many
//! dimensions random points come near no such slope, so it also looks along the lines on which a
//! model's symmetries would put a mode.

use alloc::vec::Vec;

use super::bell::Bell;
use super::wave::End;
use super::{Found, NEGLIGIBLE, USUAL, cheap, rays};
use crate::cluster::{Cloud, Cluster, Fit};
use crate::peak::{STRANGE, strangeness};
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};

/// The share of a budget for one hunt.
const SHARE: f64 = 0.05;
/// The points in a hunt where they are cheap: it finds a basin of 10⁻⁴ of the region 99 times
/// in 100. Beyond that dimension no such basin is worth the calls.
const SCREENED: f64 = 48_000.0;
pub(super) const MAX_DIMENSION: usize = 32;
/// Points screened at a time.
const BATCH: usize = 1 << 12;
/// The points that are kept to climb from.
const KEPT: usize = 32;
/// A coordinate is loose if a bell is this wide in it, in the region's scales. Up to that many such get a
/// hunt of their own.
const LOOSE: (f64, usize) = (0.25, 4);
/// The modes that get lines, the points on a line, and how far it reaches in the region's scales.
const LINED: usize = 4;
const STOPS: usize = 24;
const REACH: f64 = 3.0;
/// A climb from a ray gets this many steps more, since the counted ones say little of its way.
const FAR: usize = 256;

/// The starts of one hunt beside what has been `found`, and the most calls for the climbs from them.
pub(super) fn starts(
    found: &mut Found,
    region: &mut Region,
    probe: &mut Probe,
) -> Result<(Chains, f64), Failure> {
    let (d, calls) = (probe.dimension, probe.calls);
    let affordable = SHARE * probe.scope * probe.budget.map_or(f64::INFINITY, |all| all as f64);
    let tops: Vec<_> =
        found.heavy(NEGLIGIBLE).iter().map(|peak| &found.atlas.landmarks[peak.top].end).collect();
    let mut starts = on_lines(&tops, (0.2 * affordable).min(USUAL / probe.cost()), region, probe)?;
    if d <= MAX_DIMENSION {
        let fit = found.fit(f64::INFINITY);
        let cost = probe.cost() + (200 + 30 * d + fit.clusters.len() * (50 + d * d)) as f64;
        let operations = if found.is_plain() { cheap(probe) } else { USUAL };
        let pinned =
            found.atlas.bell(&found.peaks[0]).map_or(Vec::new(), |bell| pinned(bell, region));
        // On a line, a tenth as many points lie closer than they do in a plane.
        let most = if pinned.len() + 1 == d { SCREENED / 10.0 } else { SCREENED };
        let mut hunts = alloc::vec![(SCREENED.min(operations / cost), &[][..])];
        hunts.extend((!pinned.is_empty()).then(|| (most.min(USUAL / cost), &pinned[..])));
        for &(count, pinned) in &hunts {
            let count = count.min(0.8 * affordable / hunts.len() as f64) as usize;
            starts.append(strangest((&fit, found.log_z()), count, (region, pinned), probe)?);
        }
    }
    let far = match found.atlas.bell(&found.peaks[0]) {
        Some(bell) => rays::starts(bell, &region.scales, affordable, probe)?,
        None => Chains::default(),
    };
    found.coverage.screened += probe.calls - calls;
    // A budget takes fewer of these climbs, since one that is cut short finds nothing. Each may take
    // as many calls as a few of the counted ones did.
    let each = calls as f64 / found.coverage.starts as f64;
    let first =
        |all: Chains| all.select(0..all.len().min((1.0 + 0.5 * affordable / each) as usize));
    let (mut starts, far) = (first(starts), first(far));
    let step = if probe.has_gradient { 1 } else { d + 1 };
    let most = 3.0 * each * (starts.len() + far.len()) as f64 + (FAR * step * far.len()) as f64;
    starts.append(far);
    Ok((starts, most.min(2.0 * SHARE * probe.left_of(1.0))))
}

/// The coordinates in which a `bell` is narrow, each with its value at the centre, if that leaves a few
/// others. The depth in those would hide a mode that lies beside the bell in these.
fn pinned(bell: &Bell, region: &Region) -> Vec<(usize, f64)> {
    let is_narrow = |&(i, _): &(usize, f64)| bell.widths[i] < LOOSE.0 * region.scales[i];
    let narrow: Vec<_> = bell.centre.iter().copied().enumerate().filter(is_narrow).collect();
    if (1..=LOOSE.1).contains(&(bell.centre.len() - narrow.len())) { narrow } else { Vec::new() }
}

/// Of `count` draws of the region, those that the normal laws of `fit`, with the mass e^`log_z`,
/// explain least. Some coordinates may be `pinned` to a value.
fn strangest(
    (fit, log_z): (&Fit, f64),
    count: usize,
    (region, pinned): (&mut Region, &[(usize, f64)]),
    probe: &mut Probe,
) -> Result<Chains, Failure> {
    let log_volumes: Vec<f64> = fit.clusters.iter().map(Cluster::log_volume).collect();
    let (d, mut rng, mut best) = (probe.dimension, probe.streams.generator(), Vec::new());
    let mut least = STRANGE;
    for first in (0..count).step_by(BATCH) {
        let mut points = region.scatter(BATCH.min(count - first), &mut rng);
        for row in points.chunks_exact_mut(d) {
            pinned.iter().for_each(|&(i, x)| row[i] = x);
        }
        let (values, rows) = (probe.values(&points)?, points.chunks_exact(d));
        let labels =
            fit.assign(&Cloud::new(d, rows.clone().map(|row| (row, 1.0))), &mut probe.streams);
        for (((label, log_fit), value), row) in labels.into_iter().zip(values).zip(rows) {
            let score = strangeness(value - log_z - log_fit, (log_fit + log_volumes[label]).abs());
            if score > least {
                let rank = best.partition_point(|other: &(f64, f64, Vec<f64>)| other.0 >= score);
                best.insert(rank, (score, value, row.to_vec()));
                best.truncate(KEPT);
                least = best.get(KEPT - 1).map_or(STRANGE, |last| last.0);
            }
        }
    }
    let (values, rows): (_, Vec<_>) = best.into_iter().map(|(_, value, row)| (value, row)).unzip();
    Ok(Chains { points: rows.concat(), values, ..Chains::default() })
}

/// The summits of the target along some lines through the first few `tops`, as far as `most_calls` go.
///
/// The lines lead through the region's centre, through 0, along its diagonal, and along each axis.
fn on_lines(
    tops: &[&End],
    most_calls: f64,
    region: &Region,
    probe: &mut Probe,
) -> Result<Chains, Failure> {
    let (d, centre, scales) = (probe.dimension, &region.centre, &region.scales);
    let tops = &tops[..tops.len().min(LINED)];
    let lines = ((3 + d) * tops.len()).min((most_calls / STOPS as f64) as usize);
    let place = |k: usize, row: &mut [f64]| {
        let (top, line) = (&tops[k / STOPS % tops.len()].point, k / STOPS / tops.len());
        let t = (k % STOPS) as f64 / (STOPS / 2) as f64 - 1.0;
        row.copy_from_slice(top);
        match line {
            0 => row
                .iter_mut()
                .zip(centre)
                .for_each(|(x, centre)| *x = centre + 2.0 * t * (*x - centre)),
            1 => row.iter_mut().for_each(|x| *x *= 2.0 * t),
            2 => row.iter_mut().zip(scales).for_each(|(x, scale)| *x += REACH * t * scale),
            _ => row[line - 3] += REACH * t * scales[line - 3],
        }
    };
    // These lines lead through special points, such as a pole at 0.
    probe.on_peaks = true;
    let values = probe.values_at(lines * STOPS, &place)?;
    probe.on_peaks = false;
    let is_summit = |&k: &usize| {
        let beside =
            [k.wrapping_sub(1), k + 1].into_iter().filter(|other| other / STOPS == k / STOPS);
        // The top itself is on each of its lines.
        let own = k % STOPS == if k / STOPS / tops.len() < 2 { STOPS * 3 / 4 } else { STOPS / 2 };
        !own && beside.into_iter().all(|other| values[k] > values[other] + 0.1)
    };
    let mut summits: Vec<usize> = (0..values.len()).filter(is_summit).collect();
    summits.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let mut found = Chains::default();
    for k in summits.into_iter().take(KEPT / 2) {
        found.points.resize((found.len() + 1) * d, 0.0);
        place(k, &mut found.points[found.values.len() * d..]);
        found.values.push(values[k]);
    }
    Ok(found)
}
