//! Follows the climbs that ran out of rounds in a thin, curved valley.
//!
//! One that goes down a funnel soon stands far above every peak. Any other may be on its way to a
//! mode, and the chains that stand in for it would not keep to the valley.

use alloc::vec::Vec;

use super::wave::{End, Ending, HEADWAY, climb};
use super::{Found, MOST_SHARE};
use crate::peak::LEVEL;
use crate::probe::algebra::scaled;
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};

/// The highest of them that go on, and the most times that they do.
const FOLLOWED: usize = 4;
const MAX_LEGS: usize = 16;
/// Their first steps are this much shorter than from a start, so that they do not leap out.
const CAUTION: f64 = 1e-3;
/// A climb that is this many nats above the best peak is taken to be in a funnel.
const FUNNEL: f64 = 50.0;

/// Takes in the peaks that they reach. If some are still on their way, the search has not finished.
pub(super) fn follow(found: &mut Found, region: &Region, probe: &mut Probe) -> Result<(), Failure> {
    let end = |top: usize| &found.atlas.landmarks[top].end;
    let Some(best) = found.peaks.first().map(|peak| end(peak.top).value) else { return Ok(()) };
    let is_slow = |end: &&End| end.ending == Ending::Endless && end.value < best + FUNNEL;
    let ends = found.singular.iter().map(|peak| end(peak.top)).filter(is_slow);
    let mut slow: Vec<End> = ends.take(FOLLOWED).cloned().collect();
    let (scales, mut legs) = (scaled(region.scales.clone(), CAUTION), 0);
    probe.on_peaks = true;
    while !slow.is_empty() && legs < MAX_LEGS {
        let (mut ends, whole) =
            climb(&Chains::of(&slow), (&scales, None), probe.left_of(MOST_SHARE), probe)?;
        ends.retain(|end| end.value < best + FUNNEL || end.ending == Ending::Converged);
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
