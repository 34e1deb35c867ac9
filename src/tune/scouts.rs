//! The look for long tours, before a run can miss them.
//!
//! With w = π/φ, the law π·w² has its mass where tours are long, however rare that is under π.
//! Scouts move on it, and then take steps of P₂ to show how long they need to land.

use super::chains::{Chains, Task, Trial, most_calls};
use super::probe::{Failure, Probe};

/// The law of the scouts is π·min(w/c, e^CAP)^(POWER − 1). A region above the cap with 10⁻⁵ of the
/// target then has about half of them.
pub(super) const POWER: f64 = 3.0;
pub(super) const CAP: f64 = 6.0;
/// Below this log(w/c), the teleport alone ends a tour soon enough.
pub(super) const HARMLESS: f64 = 3.0;
/// Scouts move in this many parts, and are given their steps to land in as many.
const PARTS: u32 = 4;

/// Trajectories of up to this many steps count as short.
const SHORT: u32 = 2;

/// What some scouts found.
pub(super) struct Tails {
    /// The share of them that did not land in time.
    pub(super) stuck: f64,
    /// The share that ended at a thin place, which includes those.
    pub(super) reached: f64,
    /// The places on their way at which the reference was too thin.
    pub(super) thin: Chains,
}

/// The steps that it usually takes to land from a tail. A walk has to find the few coordinates that
/// are out there.
pub(super) fn usual_tour(kernel: &Trial, mean_tour: f64, dimension: usize) -> f64 {
    let walk = (dimension * dimension.min(30)) as f64 / f64::from(20 * kernel.repeats);
    if kernel.moves.gait.gradients() > 0 { mean_tour } else { mean_tour.max(walk) }
}

/// Moves the `scouts` to where tours are long, and gives them that many `steps` to land, or until only
/// the share `few` is left. It is `None` if that would pass this `share` of the budget.
pub(super) fn send(
    mut scouts: Chains,
    (kernel, steps, few): (&Trial, f64, f64),
    share: f64,
    probe: &mut Probe,
) -> Result<Option<Tails>, Failure> {
    // In all, enough moves to cross the target a few times.
    let moves = if kernel.moves.gait.gradients() > 0 { 8 } else { 8 + 3 * probe.dimension as u32 };
    let affords = |chains: &Chains, task, probe: &Probe| {
        (chains.len() as u64 * most_calls(kernel, task)) as f64 <= probe.left_of(share)
    };
    let (mut thin, mut stuck) = (Chains::default(), Chains::default());
    for part in 0..PARTS {
        let task = Task::Tilted { moves, power: POWER, cap: CAP };
        if !affords(&scouts, task, probe) {
            return Ok(None);
        }
        scouts.advance(kernel, task, probe)?;
        stuck = scouts.select((0..scouts.len()).filter(|&index| scouts.marks[index] > HARMLESS));
        thin.append(stuck.clone());
        // Where none has come near to a thin place, the reference has the heavier tails.
        if part > 0 && scouts.marks.iter().all(|&mark| mark < HARMLESS / 2.0) {
            break;
        }
    }
    let reached = stuck.len() as f64 / scouts.len() as f64;
    // A run lengthens short trajectories where that helps.
    let longer = super::length::longer(kernel).filter(|_| kernel.moves.gait.gradients() <= SHORT);
    let kernel = longer.as_ref().unwrap_or(kernel);
    let escape = Task::Escape(steps as u32 / PARTS + 1);
    for _ in 0..PARTS {
        if stuck.len() as f64 <= few * scouts.len() as f64 {
            break;
        } else if !affords(&stuck, escape, probe) {
            return Ok(None);
        }
        stuck.advance(kernel, escape, probe)?;
        stuck = stuck.select((0..stuck.len()).filter(|&index| stuck.marks[index] == 1.0));
    }
    Ok(Some(Tails { stuck: stuck.len() as f64 / scouts.len() as f64, reached, thin }))
}

#[test]
fn scouts_stick_only_where_the_reference_is_too_thin() {
    use super::testing::{Target, funnel, probe, squares};
    let [normal, funnel] =
        [&(|x: &alloc::vec::Vec<f64>| -0.5 * squares(x)) as Target, &|x| funnel(x)].map(|target| {
            let mut probe = probe(target, 3, false, 1);
            let (kernel, members) = super::fit::round(1.0, &mut probe);
            send(members, (&kernel, 20.0, 0.0), 1.0, &mut probe).unwrap().unwrap().stuck
        });
    assert!(normal == 0.0 && funnel > 0.5, "{normal} {funnel}");
}
