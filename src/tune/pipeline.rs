//! The stages of the tuner, in order.

use alloc::vec::Vec;

use super::length::Length;
use super::{Choice, Findings, Mode, length};
use crate::batch::BatchTarget;
use crate::density::scale::squared_distance;
use crate::fit::warm_up::CHAINS;
use crate::fit::{Fitted, Part, ladder, scouts};
use crate::kernel::{Advice, TunerVerdict};
use crate::probe::algebra::median;
use crate::probe::chains::{Chains, Trial};
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};
use crate::search::Found;
use crate::{ChainError, Withheld, fit, search};

/// Lighter modes are not listed.
const MIN_WEIGHT: f64 = 1e-4;
/// The rounds of a climb to an easy peak.
const EASY_CLIMB: f64 = 24.0;
/// Where no better fit can be had, error bars are withheld if this share of the scouts take that
/// many times the mean tour to land.
const TOO_MANY: f64 = 0.25;
const TOO_LONG: f64 = 32.0;
/// So they are if such tours hold this much of the mass, or the pilot's tours are that many times as
/// long as expected.
const TOO_MUCH: f64 = 5e-4;
const SINKING: f64 = 2.5;
/// With a smaller share, the findings do not speak of long tours.
const FEW: f64 = 0.1;
/// A run with fewer tours than this has next to no chance of an error bar.
const FEWEST_OF_USE: u64 = 200;

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wishes {
    pub(super) seed: u64,
    pub(super) budget: Option<u64>,
    pub(super) effective_draws: Option<u64>,
    pub(super) hamiltonian: bool,
}

pub(super) struct Tuned {
    pub(super) kernel: Trial,
    pub(super) findings: Findings,
    /// Points that are typical of the target.
    pub(super) members: Vec<Vec<f64>>,
}

/// Checks, before any call, that the budget would do for an easy target.
pub(super) fn require_feasible(wishes: Wishes, probe: &Probe) -> Result<(), Failure> {
    let valid = wishes.effective_draws.is_none_or(|draws| (1..=1 << 40).contains(&draws));
    crate::Error::require(valid, "the number of effective draws", None, "from 1 to 2^40")?;
    let d = probe.dimension as f64;
    let climbs =
        search::FEWEST_STARTS as f64 * EASY_CLIMB * if probe.has_gradient { 1.0 } else { d + 1.0 };
    let least = ((climbs + d * (d + 20.0)) / search::MOST_SHARE)
        .max(8.0 * length::overhead(probe.dimension));
    match (probe.budget, (least as u64).next_multiple_of(1000)) {
        (Some(budget), least) if budget < least => Err(ChainError::Budget { budget, least }),
        _ => Ok(()),
    }
}

/// The peaks, each with the weight of the `parts` to which it is nearest.
fn modes(found: &Found, parts: &[Part]) -> Vec<Mode> {
    let heavy = found.heavy(search::NEGLIGIBLE + parts[0].centre.len() as f64);
    let top = |peak: &search::peaks::Peak| found.atlas.landmarks[peak.top].end.point.clone();
    let mut places: Vec<_> = heavy.iter().take(search::MAX_BELLS).map(top).collect();
    if places.is_empty() {
        places.extend(
            parts
                .iter()
                .max_by(|a, b| a.weight.total_cmp(&b.weight))
                .map(|part| part.centre.clone()),
        );
    }
    let mut modes: Vec<_> =
        places.into_iter().map(|location| Mode { weight: 0.0, location }).collect();
    for part in parts {
        let distance = |mode: &Mode| squared_distance(&part.metric, &mode.location, &part.centre);
        let nearest =
            modes.iter_mut().map(|mode| (distance(mode), mode)).min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.into_iter().for_each(|(_, mode)| mode.weight += part.weight);
    }
    modes.retain(|mode| mode.weight >= MIN_WEIGHT);
    modes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    modes
}

/// Gives a fit its ladder, or takes its teleport away if none lands.
fn regenerate(
    Fitted { kernel, members, parts, mean_tour, doubt, .. }: &mut Fitted,
    probe: &mut Probe,
) -> Result<(), Failure> {
    *members = members.resized(CHAINS);
    let landing = ladder::anneal(kernel, members, probe)?;
    *mean_tour = landing.mean_tour;
    if !landing.serves {
        (kernel.jump, kernel.repeats) = (None, 1);
        // Chains from one start would stay in its mode.
        *doubt = doubt.or((parts.len() > 1).then_some(Withheld::Unsettled));
    }
    Ok(())
}

/// The share of scouts that the final kernel leaves stuck, if there is a teleport and the budget
/// allows a look. If they are too many, or stand for too much mass, that becomes the fit's doubt.
fn last_look(fitted: &mut Fitted, probe: &mut Probe) -> Result<Option<f64>, Failure> {
    let Fitted { kernel, members, mean_tour, covered, front, doubt, .. } = fitted;
    if kernel.jump.is_none() || *covered {
        return Ok(kernel.jump.as_ref().map(|_| 0.0));
    }
    let (scouts, mass) = front.as_ref().map_or((&*members, 0.0), |(found, mass)| (found, *mass));
    let steps = TOO_LONG * scouts::usual_tour(kernel, *mean_tour, probe.dimension);
    let Some(tails) = scouts::send(scouts.resized(CHAINS / 2), (kernel, steps, FEW), 0.85, probe)?
    else {
        // With no look at all, a curved tail passes for a bell.
        *doubt = doubt.or((front.is_none() || mass > TOO_MUCH).then_some(Withheld::Neglected));
        return Ok(None);
    };
    let neglects = tails.stuck >= TOO_MANY || (tails.stuck > FEW && tails.stuck * mass > TOO_MUCH);
    *doubt = doubt.or(neglects.then_some(Withheld::Neglected));
    Ok(Some(tails.stuck))
}

/// The point whose log-density is the median of the chains'.
pub(super) fn typical(chains: &Chains) -> Vec<f64> {
    let mut order: Vec<usize> = (0..chains.len()).collect();
    order.sort_by(|&a, &b| chains.values[a].total_cmp(&chains.values[b]));
    chains.row(order[order.len() / 2]).to_vec()
}

pub(super) fn tune(
    region: &mut Region,
    wishes: Wishes,
    probe: &mut Probe,
) -> Result<Tuned, Failure> {
    probe.hazards.home = [region.centre.clone(), region.scales.clone()];
    let found = search::search(region, probe)?;
    // A gradient does not show an edge or a step, and in a few dimensions a walk is cheap.
    let rough = found
        .peaks
        .first()
        .and_then(|peak| found.atlas.bell(peak))
        .is_some_and(|bell| !bell.smooth);
    probe.has_gradient &=
        !rough || wishes.hamiltonian || probe.dimension > fit::mixture::MAX_DIMENSION;
    let mut fitted = match probe.dimension {
        ..=fit::mixture::MAX_DIMENSION => {
            fit::mixture::fit(&found, region, wishes.hamiltonian, probe)?
        }
        _ => fit::modes::fit(&found, region, probe)?,
    };
    if fitted.mean_tour > ladder::SHORT_TOUR {
        regenerate(&mut fitted, probe)?;
    }
    let mut pilot = super::pilot::choose_moves(&mut fitted, wishes.hamiltonian, probe)?;
    let stuck = last_look(&mut fitted, probe)?;
    let Fitted {
        mut kernel,
        members,
        parts,
        refits,
        mean_tour: expected,
        thin,
        doubt,
        kurtosis,
        ..
    } = fitted;
    // Chains that sink into a tail as they go land ever less often.
    let sinking =
        kernel.jump.is_some() && pilot.mean_tour > SINKING * expected.max(ladder::SHORT_TOUR);
    let start = typical(&members);
    let outlying = scouts::has_outlying_mass(&kernel, (&start, &region.scales), probe)?
        || scouts::misses_an_end(&kernel, &found);
    let doubt = doubt.or((sinking || outlying || pilot.sticks).then_some(Withheld::Neglected));
    let mean_tour = pilot.mean_tour;
    if doubt == Some(Withheld::Neglected) {
        // A run by tours would have to finish one that may never end.
        pilot.mean_tour = f64::INFINITY;
    }
    // With no error bars to give, the shortest run will do.
    let wanted = if pilot.mean_tour == mean_tour { wishes.effective_draws } else { Some(1) };
    let roughness = usize::from(thin > 0.0) + usize::from(refits > 0);
    let Length { steps, tours, goal } =
        Length::of((&kernel, pilot), wanted, (roughness, kurtosis), probe);
    if let Some(budget) = probe.budget.filter(|_| tours < FEWEST_OF_USE) {
        return Err(ChainError::Budget { budget, least: 2 * budget });
    }

    let doubt = (!found.coverage.finished).then_some(Withheld::UnfinishedSearch).or(doubt);
    // With no error bars to wait for, the planned steps will do.
    let goal = goal.filter(|_| doubt.is_none());
    let verdict = TunerVerdict { doubt, tails_checked: stuck.is_some(), steps, tours, goal };
    kernel.advice =
        Some(Advice { verdict, start: pilot.mean_tour.is_infinite().then(|| start.clone()) });
    let choice = Choice {
        by_tours: pilot.mean_tour.is_finite(),
        gait: kernel.moves.gait,
        repeats: kernel.repeats,
        components: kernel
            .jump
            .as_ref()
            .map_or(0, |jump| jump.teleport.reference().components().len()),
        levels: kernel.jump.as_ref().map_or(0, |jump| jump.ladder.len()),
        steps,
    };
    let findings = Findings {
        modes: modes(&found, &parts),
        search: Some(found.coverage),
        choice: Some(choice),
        mean_tour,
        density_calls: probe.calls,
        refits,
        long_tours: stuck.is_some_and(|stuck| stuck > FEW),
        withheld: doubt,
        far_nans: probe.hazards.far_nans.clone(),
        evaluation: BatchTarget::evaluation(&probe.target),
    };
    // A chain that began in a spike with no mass may still be there, and must not judge the NaNs round it.
    let least = median(members.values.clone()) - search::NEGLIGIBLE - probe.dimension as f64;
    let others = (0..members.len()).filter(|&k| members.values[k] >= least);
    let others = members.select(others).resized(CHAINS / 2);
    let members = [start].into_iter().chain(others.rows().map(<[f64]>::to_vec)).collect();
    Ok(Tuned { kernel, findings, members })
}
