//! Finds the peaks: climbs in waves until their [count](crate::peak::count) has finished, and
//! then hunts.

pub(crate) mod bell;
pub(crate) mod coverage;
mod found;
mod hunt;
pub(crate) mod peaks;
pub(crate) mod proper;
mod rays;
mod valleys;
mod wave;

use coverage::Coverage;
pub(crate) use found::Found;
use libm::log;

use crate::batch::Evaluation;
pub(crate) use crate::peak::count::FEWEST_STARTS;
use crate::peak::count::{RARE_MASS, reach};
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};
use crate::{ChainError, Real};

/// The starts that are made if they take under [`USUAL`]: where most reach the best peak, and where not.
/// The second number is made in any case if it takes under [`CHEAP`].
const USUAL_STARTS: [u64; 2] = [256, 1024];
/// The starts that a budget must allow where some heavy mode has a small basin.
const OWED_STARTS: u64 = 512;
/// Operations that hardly count, those for the usual starts, and those for a search that the count
/// keeps going.
const CHEAP: f64 = 3e7;
const USUAL: f64 = 1e9;
const MOST: f64 = 4e10;
/// The calls of a short run, which a search may take too.
const SHORTEST_RUN: f64 = 12_000.0;
/// The shares of a budget for the usual starts, and for the whole count.
const USUAL_SHARE: f64 = 1.0 / 3.0;
pub(crate) const MOST_SHARE: f64 = 0.6;
/// The climbs that go ahead of the first wave where gradients are by differences.
const AHEAD: usize = 4;
/// The draws of the region that may all miss the support, and the coordinates in them.
const BLIND: (u64, u64) = (1 << 22, 1 << 26);
/// The coordinates of the climbs that go side by side, and of all landmarks: they bound the memory.
const SIDE_BY_SIDE: usize = 1 << 17;
const MAX_LANDMARKS: usize = 1 << 16;
/// A peak this many nats lighter than the heaviest is left out.
pub(crate) const NEGLIGIBLE: f64 = 16.0;
/// A peak that is this much narrower than the region may be the end of a funnel.
pub(crate) const NARROW: f64 = 1e-4;
/// The most bells in a reference.
pub(crate) const MAX_BELLS: usize = 2048;
/// The most hunts that may find heavy modes. A mode that only a hunt found may have others like it,
/// so that many more in a row must then find none.
const MAX_HUNTS: usize = 8;
const EMPTY_HUNTS: usize = 6;

/// The height below which a mode would be light beside that `log_mass`, even if it filled a region with
/// these `scales`.
fn floor(log_mass: f64, scales: &[f64]) -> f64 {
    log_mass - NEGLIGIBLE - scales.iter().map(|scale| log(10.0 * scale)).sum::<f64>()
}

/// The operations that a search spends freely. Without a program their number is a guess, so it is
/// generous.
fn cheap(probe: &Probe) -> f64 {
    if matches!(probe.target.evaluation(), Evaluation::Traced { .. }) { CHEAP } else { USUAL }
}

/// Up to `count` draws inside the support, a quarter of all draws from a region three times as wide.
/// Each is marked with its reach. It stops after `most_calls`.
fn starts(
    count: usize,
    most_calls: f64,
    region: &mut Region,
    probe: &mut Probe,
) -> Result<Chains, Failure> {
    let (mut inside, mut rng, before) = (Chains::default(), probe.streams.generator(), probe.calls);
    while inside.len() < count {
        let tried = (probe.calls - before) as f64;
        let needed = (count - inside.len()) as f64 * (tried + 1.0) / (inside.len() + 1) as f64;
        let size = needed.min((SIDE_BY_SIDE / probe.dimension) as f64).min(most_calls - tried);
        if size < 1.0 {
            break;
        }
        let mut more = Chains::at(region.draws(size as usize, reach, &mut rng), probe)?;
        let kept = more.len().min(count - inside.len());
        let marks = more.marks.drain(..kept).map(|index| reach(index as usize)).collect();
        inside.append(Chains { marks, ..more.select(0..kept) });
    }
    Ok(inside)
}

/// Climbs until the count shows that little can be missing, or the calls end.
fn count(region: &mut Region, probe: &mut Probe) -> Result<Found, Failure> {
    let d = probe.dimension;
    // A climb does its own work once for each gradient.
    let cost = probe.cost()
        + (1000.0 + 100.0 * d as f64) / if probe.has_gradient { 1.0 } else { d as f64 };
    let usual = (USUAL / cost).min(probe.left_of(USUAL_SHARE * probe.scope));
    let mut most = if probe.budget.is_some() { probe.left_of(MOST_SHARE) } else { MOST / cost };

    let blind = (BLIND.0.min(BLIND.1 / d as u64) as f64).min(most);
    let mut wave = starts(FEWEST_STARTS as usize, blind, region, probe)?;
    if wave.len() == 0 {
        return Err(ChainError::NoSupport { tried: probe.calls });
    }
    wave.append(starts(FEWEST_STARTS as usize - wave.len(), 0.9 * most - blind, region, probe)?);
    let mut found = Found::default();
    loop {
        let first = found.coverage.starts == 0;
        // Where gradients are dear a few climbs go ahead, so that the others can stop early.
        let ahead = if first && !probe.has_gradient { AHEAD.min(wave.len()) } else { 0 };
        let mut whole = true;
        for part in [0..ahead, ahead..wave.len()].into_iter().filter(|part| !part.is_empty()) {
            let marks = wave.marks[part.clone()].to_vec();
            let starts = Chains { marks, ..wave.select(part) };
            whole =
                whole && found.explore(&starts, probe.left_of(MOST_SHARE), true, region, probe)?;
        }
        // Climbs that were cut short are not counted, nor those beside them, which would be the quick ones.
        if !whole {
            let budget = probe.budget.unwrap_or(0);
            return if first {
                Err(ChainError::Budget { budget, least: 3 * budget })
            } else {
                found.coverage.finished &= !found.has_small_basin();
                Ok(found)
            };
        }
        if first {
            proper::require_proper(&found, &wave, region, probe)?;
            // However dear a climb is, a few modes must be able to be reached often enough.
            most = most
                .max(8.0 * probe.calls as f64)
                .min(probe.calls as f64 + probe.left_of(MOST_SHARE));
        }
        let Coverage { starts: made, finished, .. } = found.coverage;
        let fitting = |calls: f64| ((calls / probe.calls as f64 - 1.0) * made as f64) as u64;
        let wanted = (made + fitting((cheap(probe) / cost).max(SHORTEST_RUN)))
            .clamp(USUAL_STARTS[usize::from(!found.is_plain())], USUAL_STARTS[1]);
        let due = |calls: f64| wanted.saturating_sub(made).min(fitting(calls));
        // A few starts pass the count most easily when they miss a small basin. So where they show
        // that basins can be small, a budget may not cut them that far.
        let owed = if found.has_small_basin() {
            due(USUAL / cost).min(OWED_STARTS.saturating_sub(made))
        } else {
            0
        };
        let due = due(usual).max(owed.min(fitting(0.95 * most)));
        // A wave waits for its slowest climb, so a few more are not worth one.
        let more = match finished {
            true if owed == 0 && 4 * due < made => 0,
            true => due,
            false => due.max(made / 2).min(fitting(0.95 * most)),
        };
        if more < FEWEST_STARTS / 4
            || found.atlas.landmarks.len() > MAX_LANDMARKS.min(SIDE_BY_SIDE * 32 / d)
        {
            found.coverage.finished &= owed < FEWEST_STARTS / 4;
            return Ok(found);
        }
        let more = (more as usize).min(SIDE_BY_SIDE / d).min(4096).max(FEWEST_STARTS as usize / 4);
        wave = starts(more, most - probe.calls as f64, region, probe)?;
    }
}

/// Finds the peaks of the target from a `region`.
pub(crate) fn search(region: &mut Region, probe: &mut Probe) -> Result<Found, Failure> {
    let mut found = count(region, probe)?;
    let d = probe.dimension;
    valleys::follow(&mut found, region, probe)?;
    let (mut finds, mut owed) = (0, 1);
    while owed > 0 && !found.peaks.is_empty() && found.coverage.finished {
        let before = found.log_z();
        let (starts, most) = hunt::starts(&mut found, region, probe)?;
        found.explore(&starts, most, false, region, probe)?;
        owed -= 1;
        if found.log_z() >= before + RARE_MASS {
            // Only random points make one hunt differ from the last.
            let varies = d <= hunt::MAX_DIMENSION && probe.budget.is_none();
            (finds, owed) = (finds + 1, if varies { EMPTY_HUNTS } else { 1 });
            found.coverage.finished &= finds < MAX_HUNTS;
        }
    }
    let left_out = found.peaks.iter().skip(MAX_BELLS).map(|peak| found.log_mass(peak));
    found.coverage.finished &=
        left_out.fold(f64::NEG_INFINITY, Real::log_add_exp) <= found.log_z() + log(RARE_MASS);
    Ok(found)
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::peaks::Atlas;
    use super::wave::{End, Ending};
    use super::*;
    use crate::peak::climb::MAX_COMPASS;
    use crate::peak::count::OFTEN;
    use crate::probe::testing::{Target, bells, cube, probe, squares, valley};

    fn found(target: Target, d: usize, budget: Option<u64>, seed: u64) -> Result<Found, Failure> {
        let mut probe = probe(target, d, false, seed);
        probe.budget = budget;
        search(&mut cube(d, 6.0), &mut probe)
    }

    /// About 40 peaks, of which the one at 0 has most of the mass.
    fn comb(x: &[f64]) -> f64 {
        if x[0].abs() > 6.0 {
            f64::NEG_INFINITY
        } else {
            8.0 * (20.0 * x[0]).cos() + 20.0 * (-200.0 * x[0] * x[0]).exp()
        }
    }

    #[test]
    fn the_count_goes_on_until_the_heavy_mode_is_reached_often() {
        for seed in 0..10 {
            let found = found(&|x| comb(x), 1, None, seed).unwrap();
            assert!(found.coverage.finished && found.coverage.rarest >= OFTEN);
            assert!(found.atlas.landmarks[found.peaks[0].top].end.point[0].abs() < 1e-3);
        }
    }

    #[test]
    fn a_search_that_the_budget_ends_has_not_finished() {
        let coverage = found(&|x| comb(x), 1, Some(5000), 1).unwrap().coverage;
        assert!(!coverage.finished && coverage.starts >= FEWEST_STARTS, "{coverage}");
    }

    #[test]
    fn light_peaks_beyond_the_region_do_not_keep_the_count_going() {
        let rough: Target =
            &|x| -x[0] * x[0] + if x[0].abs() > 7.0 { (4000.0 * x[0]).cos() } else { 0.0 };
        let found = found(rough, 1, None, 1).unwrap();
        assert!(found.atlas.peaks().len() > 20, "no peaks to disregard");
        assert!(found.coverage.finished && found.coverage.starts == USUAL_STARTS[1]);
    }

    #[test]
    fn a_rare_stall_is_no_peak_where_no_compass_confirms_it() {
        for (d, peaks) in [(MAX_COMPASS, 2), (MAX_COMPASS + 1, 1)] {
            let target: Target = &|x| bells(x, &[[1.0, 1.0, 0.0], [1.0, 1.0, 50.0]]);
            let (mut region, mut probe) = (cube(d, 2.0), probe(target, d, true, 1));
            let mut found = count(&mut region, &mut probe).unwrap();
            let (top, point) = (found.atlas.landmarks[0].end.clone(), alloc::vec![49.9; d]);
            let stall = End { value: target(&point), point, ending: Ending::Stalled, ..top };
            found.add(alloc::vec![stall], true, &region, &mut probe).unwrap();
            assert_eq!((found.peaks.len(), found.singular.len()), (peaks, 2 - peaks));
        }
    }

    #[test]
    fn the_ends_in_one_pole_do_not_hide_another() {
        let beta = crate::density::log_pdf::beta::<f64>;
        let corners: Target = &|x| beta(x[0], 0.75, 1.25) + beta(x[1], 0.11, 0.75);
        for seed in 0..5 {
            let mut region = Region::between(alloc::vec![0.0; 2], alloc::vec![1.0; 2]);
            let found = search(&mut region, &mut probe(corners, 2, false, seed)).unwrap();
            assert!(
                found.coverage.finished && found.coverage.starts < 10_000,
                "{}",
                found.coverage
            );
        }
    }

    #[test]
    fn a_shell_and_a_plateau_are_one_peak_each() {
        let shell: Target = &|x| -50.0 * (squares(x).sqrt() - 2.0).powi(2);
        let plateau: Target = &|x| -(squares(x) - 4.0).max(0.0);
        for target in [shell, plateau] {
            let found = found(target, 5, None, 1).unwrap();
            assert!(found.coverage.finished && found.heavy(10.0).len() == 1, "{}", found.coverage);
        }
    }

    #[test]
    fn the_hunt_finds_what_no_start_reaches() {
        let narrow: Target = &|x| bells(x, &[[1.0, 1.0, -2.0], [1.0, 0.01, 3.1]]);
        let mirrored: Target = &|x| bells(x, &[[1.0, 1.0, -2.0], [1.0, 0.5, 2.0]]);
        for (target, d) in [
            (&(|x: &Vec<f64>| narrow(&alloc::vec![x[0], -x[1] + 1.0])) as Target, 2),
            (mirrored, 40),
        ] {
            let found = found(target, d, None, 1).unwrap();
            assert!((found.log_z() - log(2.0)).abs() < 1e-3 && found.coverage.finished);
        }
    }

    #[test]
    fn a_narrow_coordinate_with_heavy_tails_does_not_blind_the_hunt() {
        let target: Target = &|x| {
            bells(&[x[0], 1.0 - x[1]], &[[1.0, 2.0, -2.0], [1.0, 0.01, 3.1]])
                - 1e3 * (x[2] * x[2]).ln_1p()
        };
        for seed in 0..10 {
            assert_eq!(found(target, 3, None, seed).unwrap().heavy(2.0).len(), 2, "{seed}");
        }
    }

    #[test]
    fn the_mode_at_the_end_of_a_thin_curved_valley_is_reached() {
        // The higher one stands above the other peak as a funnel would.
        for (height, seed) in [12.0, 70.0].into_iter().flat_map(|h| (0..5).map(move |s| (h, s))) {
            let found = found(&|x| valley(x, height, 5e-5), 2, None, seed).unwrap();
            let highest = found.atlas.landmarks.iter().map(|landmark| landmark.end.value);
            assert!(highest.fold(0.0, f64::max) > height - 1.0, "{height} {seed}");
            assert!(found.peaks.len() > 1, "{height} {seed}");
        }
    }

    #[test]
    fn a_sharp_peak_needs_chains_only_if_it_is_high_enough_to_matter() {
        for (height, singular) in [(-200.0, 0), (-5.0, 1)] {
            let target: Target = &|x| match x[0] < 4.0 {
                true => -squares(x),
                false => height - squares(&[(x[0] - 5.0) / 1e-13]),
            };
            let (mut region, mut probe) = (cube(1, 1.0), probe(target, 1, false, 1));
            let mut found = count(&mut region, &mut probe).unwrap();
            let top = found.atlas.landmarks[found.peaks[0].top].end.clone();
            let (point, widths) = (alloc::vec![5.0], alloc::vec![1e-13]);
            let spike = End { point, value: height, widths, ..top.clone() };
            found.atlas = Atlas::default();
            found.add(alloc::vec![top, spike], false, &region, &mut probe).unwrap();
            assert_eq!(found.singular.len(), singular, "{height}");
        }
    }

    #[test]
    fn a_mode_far_down_a_heavy_tail_is_found_among_many_loose_coordinates() {
        for (axis, seed) in [0, 10, 19].into_iter().flat_map(|axis| (0..3).map(move |s| (axis, s)))
        {
            // Cauchy's law on one axis, and a bell of about its mass a million widths out.
            let target: Target = &|x| {
                let t = x[axis] / 2.0;
                let far = -13.0 - 0.5 * (t / 1e5 - 10.0).powi(2);
                (-(t * t).ln_1p()).log_add_exp(far) - (squares(x) - x[axis] * x[axis]) / 8.0
            };
            assert_eq!(found(target, 20, None, seed).unwrap().heavy(4.0).len(), 2, "{axis} {seed}");
        }
    }

    #[test]
    fn rounding_far_down_a_heavy_tail_is_not_taken_for_a_mode() {
        // A negative binomial's shape, whose terms cancel to noise of hundreds of nats near e³⁶.
        let target: Target = &|x| {
            let r = x[0].exp();
            let row = |y: f64| {
                libm::lgamma(r + y) - libm::lgamma(r) + r * (r / (r + 4.0)).ln()
                    - y * (r + 4.0).ln()
            };
            [3.0, 5.0, 4.0, 2.0, 6.0, 7.0].map(row).iter().sum::<f64>() - x[0].cosh().ln()
        };
        for seed in 0..6 {
            let found = found(target, 1, None, seed).unwrap();
            let tops = found.atlas.landmarks.iter().map(|landmark| landmark.end.point[0]);
            assert!(tops.fold(0.0, f64::max) < 20.0, "{seed}");
        }
    }

    #[test]
    fn a_floor_that_stands_for_zero_is_proper_and_a_plateau_is_not() {
        assert!(found(&|x| (-x[0] * x[0]).max(-1e10), 1, None, 1).is_ok());
        let error = found(&|x| -x[0] * x[0] + (-x[1] * x[1]).max(-50.0), 2, None, 1).err();
        assert_eq!(error, Some(ChainError::Improper { coordinate: 1 }));
    }
}
