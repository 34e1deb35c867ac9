//! Follows the climbs that ran out of rounds in a thin, curved valley.
//!
//! One that goes down a funnel soon stands far above every peak, at a place too narrow to hold any mass.
//! Any other may be on its way to a mode, and the chains that stand in for it would not keep to the valley.

use alloc::vec::Vec;

use libm::log;

use super::bell::{Bell, bells};
use super::wave::{End, Ending, climb};
use super::{Found, MOST_SHARE};
use crate::peak::LEVEL;
use crate::peak::count::RARE_MASS;
use crate::probe::algebra::scaled;
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};

/// The highest of them that go on, and the most times that they do.
const FOLLOWED: usize = 4;
const MAX_LEGS: usize = 16;
/// One is dropped once a leg takes it less than this share of the way to the best peak.
const HEADWAY: f64 = 0.02;
/// Their first steps are this much shorter than from a start, so that they do not leap out.
const CAUTION: f64 = 1e-3;
/// A climb that is this many nats above the best peak may be in a funnel.
const FUNNEL: f64 = 50.0;

/// Those of the `ends` that are not in a funnel, as judged by the `best` peak and the mass of all.
fn outside_funnels(
    mut ends: Vec<End>,
    (best, log_z): (f64, f64),
    region: &Region,
    probe: &mut Probe,
) -> Result<Vec<End>, Failure> {
    let is_high = |end: &mut End| end.value >= best + FUNNEL && end.ending != Ending::Converged;
    let high: Vec<End> = ends.extract_if(.., is_high).collect();
    let bells = bells(&high.iter().collect::<Vec<_>>(), &region.scales, probe)?;
    let is_heavy = |(_, bell): &(End, Bell)| bell.least_log_mass() > log_z + log(RARE_MASS);
    ends.splice(..0, high.into_iter().zip(bells).filter(is_heavy).map(|pair| pair.0));
    Ok(ends)
}

/// Takes in the peaks that they reach. If some are still on their way, the search has not finished.
pub(super) fn follow(found: &mut Found, region: &Region, probe: &mut Probe) -> Result<(), Failure> {
    let end = |top: usize| &found.atlas.landmarks[top].end;
    let Some(best) = found.peaks.first().map(|peak| end(peak.top).value) else { return Ok(()) };
    let ends = found.singular.iter().map(|peak| end(peak.top));
    let (high, low): (Vec<_>, Vec<_>) = ends
        .filter(|end| end.ending == Ending::Endless)
        .partition(|end| end.value >= best + FUNNEL);
    let ends = high.into_iter().take(FOLLOWED).chain(low.into_iter().take(FOLLOWED)).cloned();
    let (scales, known, mut legs) =
        (scaled(region.scales.clone(), CAUTION), (best, found.log_z()), 0);
    probe.on_peaks = true;
    let mut slow = outside_funnels(ends.collect(), known, region, probe)?;
    slow.truncate(FOLLOWED);
    while !slow.is_empty() && legs < MAX_LEGS {
        let (ends, whole) =
            climb(&Chains::of(&slow), (&scales, None), probe.left_of(MOST_SHARE), probe)?;
        let mut ends = outside_funnels(ends, known, region, probe)?;
        let goes_on = |end: &mut End| {
            let least = LEVEL.max(HEADWAY * (best - end.value));
            !whole || (end.ending != Ending::Converged && end.value - end.start.1 > least)
        };
        slow = ends.extract_if(.., goes_on).collect();
        ends.retain(|end| end.ending != Ending::Endless);
        found.add(ends, false, region, probe)?;
        legs += 1;
    }
    probe.on_peaks = false;
    found.coverage.finished &= slow.is_empty();
    Ok(())
}
